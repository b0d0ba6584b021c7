//! Writes what `bench/tpch.py` loads and runs. The data and the queries derive from the Transaction
//! Processing Performance Council's TPC-H specification, through the `tpchgen` crate.

mod queries;

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator, PartSuppGenerator,
    RegionGenerator, SupplierGenerator,
};

const USAGE: &str = "usage: varve-bench-tpch rows|queries SCALE FOLDER";
/// Each file is loaded as one transaction.
const ROWS_PER_FILE: usize = 100_000;

fn main() -> io::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [what, scale, folder] = &arguments[..] else { return Err(io::Error::other(USAGE)) };
    let scale: f64 = scale.parse().map_err(io::Error::other)?;
    let folder = Path::new(folder);
    fs::create_dir_all(folder)?;
    match what.as_str() {
        "rows" => write_tables(folder, scale),
        "queries" => queries::all(scale)
            .try_for_each(|(number, text)| fs::write(folder.join(format!("q{number}.sql")), text)),
        _ => Err(io::Error::other(USAGE)),
    }
}

fn write_tables(folder: &Path, scale: f64) -> io::Result<()> {
    write_table(folder, "region", RegionGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "nation", NationGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "supplier", SupplierGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "customer", CustomerGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "part", PartGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "partsupp", PartSuppGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "orders", OrderGenerator::new(scale, 1, 1).iter())?;
    write_table(folder, "lineitem", LineItemGenerator::new(scale, 1, 1).iter())
}

/// Writes `TABLE.00000`, `TABLE.00001` and so on: a row a line, with `|` between its fields.
fn write_table(folder: &Path, table: &str, mut rows: impl Iterator<Item = impl Display>) -> io::Result<()> {
    let mut text = Vec::new();
    for piece in 0.. {
        text.clear();
        for row in rows.by_ref().take(ROWS_PER_FILE) {
            write!(text, "{row}")?;
            // A row also ends in a separator, which PostgreSQL would take for one more field.
            text.pop();
            text.push(b'\n');
        }
        if text.is_empty() {
            break;
        }
        fs::write(folder.join(format!("{table}.{piece:05}")), &text)?;
    }
    Ok(())
}
