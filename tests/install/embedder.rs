//! A program outside the workspace, which counts its runs in `varve-lsm`.

use varve_lsm::{Batch, Db, Direction, KeyspaceOptions, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let db = Db::open(std::path::Path::new("runs"), Options::default())?;
    let runs = db.keyspace("runs", KeyspaceOptions::default())?;
    let (view, mut number) = (runs.view(), 1_u32);
    let mut earlier = view.iter(b"", None, Direction::Forward);
    while earlier.next()?.is_some() {
        number += 1;
    }
    let mut batch = Batch::new();
    batch.put(runs.id(), &number.to_be_bytes(), b"");
    db.write(&batch)?;
    println!("run {number}");
    Ok(db.close()?)
}
