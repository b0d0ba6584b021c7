//! `varve import`.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use varve_transfer::csv::{self, DateOrder, DecimalMark, Encoding, Import, ImportOptions, TableName, Way};

use crate::connect::Connect;
use crate::progress;

#[derive(Args)]
pub struct Arguments {
    /// The table, which must exist
    #[arg(value_name = "DATABASE.TABLE")]
    table: TableName,
    /// The CSV file, or - for standard input
    file: PathBuf,
    /// The file's encoding, such as windows-1250 [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME", value_parser = csv::encoding_named)]
    encoding: Option<&'static Encoding>,
    /// The character between cells, or "tab" [default: the header's]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
    /// Pass over this many lines at the start
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_lines: u64,
    /// The columns of a file that has no header, in order; one with no name is left out
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// Leave out the file's columns that the table does not have
    #[arg(long)]
    ignore_unknown_columns: bool,
    /// Leave out this many rows at the end, such as totals
    #[arg(long, value_name = "N")]
    footer_rows: Option<u8>,
    /// The text that stands for NULL [default: an empty cell]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Option<String>,
    /// Keep the spaces around text that is not in quotes
    #[arg(long)]
    keep_spaces: bool,
    /// The mark before a fraction [default: what the file's numbers show]
    #[arg(long, value_name = "MARK", value_parser = one_of::<DecimalMark>())]
    decimal: Option<DecimalMark>,
    /// The order of day, month and year [default: what the file's dates show]
    #[arg(long, value_name = "ORDER", value_parser = one_of::<DateOrder>())]
    date_order: Option<DateOrder>,
    /// A year of two digits is one of the hundred that start with this
    #[arg(long, value_name = "YEAR", value_parser = value_parser!(u32).range(1000..=9900))]
    years_from: Option<u32>,
    /// The zone of a TIMESTAMP that names none, and for a DATETIME that names one [default: the server's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    #[command(flatten, next_help_heading = "Connection")]
    connect: Connect,
}

fn one_of<W: Way + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::ALL.iter().map(|way| way.name()))
        .try_map(|name| W::ALL.iter().copied().find(|way| way.name() == name).ok_or("no such choice"))
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\r' | b'\n') => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or \"tab\""),
    }
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let (table, file) = (&arguments.table, &arguments.file);
    let options = ImportOptions {
        encoding: arguments.encoding,
        delimiter: arguments.delimiter,
        skip_lines: arguments.skip_lines,
        columns: arguments.columns,
        ignores_unknown_columns: arguments.ignore_unknown_columns,
        footer_rows: arguments.footer_rows,
        null: arguments.null,
        keeps_spaces: arguments.keep_spaces,
        decimal_mark: arguments.decimal,
        date_order: arguments.date_order,
        first_year: arguments.years_from,
        time_zone: arguments.time_zone,
    };
    let client = arguments.connect.endpoint()?.connect()?;
    let staged = progress::watch(|meter| Import::stage(client, table, file, &options, meter))?;
    let import = staged.map_err(|error| format!("nothing was imported: {error}"))?;
    import.notes.iter().for_each(|note| eprintln!("note: {note}"));
    let rows = csv::counted(import.rows, "row");
    // Whoever finds this as the last line knows that the import may have taken effect.
    eprintln!("Committing {rows}");
    match progress::watch(|meter| import.commit(meter))? {
        // A failure to say so must not pass for a failed import.
        Ok(()) => _ = writeln!(io::stderr(), "Imported {rows} into {table}"),
        Err(error @ csv::Error::CommitUnconfirmed(_)) => {
            return Err(format!("{error}; look at it before you import the file again").into());
        }
        Err(error) => return Err(format!("nothing was imported: {error}").into()),
    }
    Ok(())
}
