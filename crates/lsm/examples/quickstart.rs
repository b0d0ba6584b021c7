//! A tour of the engine: `cargo run -p varve-lsm --example quickstart`.

use varve_lsm::{Batch, Db, Direction, KeyspaceOptions, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let db = Db::open(folder.path(), Options::default())?;
    let fruit = db.keyspace("fruit", KeyspaceOptions::default())?;

    // A batch commits as a whole. By default it is synced before `write` returns.
    let mut batch = Batch::new();
    batch.put(fruit.id(), b"apple", b"green");
    batch.put(fruit.id(), b"pear", b"hard");
    batch.put(fruit.id(), b"plum", b"sour");
    db.write(&batch)?;

    let spring = db.snapshot();
    batch.clear();
    batch.put(fruit.id(), b"apple", b"red");
    batch.delete_range(fruit.id(), b"p", b"q");
    db.submit(&batch, b"harvest")?.wait()?;

    for (season, view) in [("spring", fruit.view_at(&spring)), ("autumn", fruit.view())] {
        let mut rows = view.iter(b"", None, Direction::Forward);
        while let Some((key, value)) = rows.next()? {
            println!("{season}: {} is {}", key.escape_ascii(), value.escape_ascii());
        }
    }

    let mut log = db.read_log(1);
    while let Some(commit) = log.next()? {
        println!(
            "commit {}: {} operations, note '{}'",
            commit.seq,
            commit.ops().count(),
            commit.note.escape_ascii()
        );
    }
    Ok(db.close()?)
}
