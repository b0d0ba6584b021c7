//! Microbenchmarks on sysbench's table: a load, reads, writes, the reads again, deletes and inserts.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use super::{Batches, expect, insert_rows, power_law, scattered};
use crate::client::Arg::{Int, Text};
use crate::client::{Client, write_statement};
use crate::error::Result;
use crate::runner::Actor;
use crate::session::Session;

/// Of a list of values, and of a range.
const WIDTH: usize = 100;
const LOAD_BATCH: u64 = 2000;
const HOT_SKEW: f64 = 0.99;
const POINTS_IN_TRANSACTION: usize = 10;
// Groups of digits in the columns `c` and `pad`.
const C: usize = 10;
const PAD: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Point,
    /// What is selected, and by which column.
    Points(&'static str, &'static str),
    HotPoints,
    Range(&'static str, &'static str),
    ReadOnly(u64),
    Scan,
    UpdateList,
    UpdateIndex,
    UpdateAny,
    UpdateOne,
    UpdateZipf,
    WriteOnly,
    ReadWrite,
    Delete,
    Insert,
}

const READS: [(&str, Kind); 15] = [
    ("point-query", Kind::Point),
    ("random-points", Kind::Points("c", "id")),
    ("hot-points", Kind::HotPoints),
    ("points-covered-pk", Kind::Points("id", "id")),
    ("points-notcovered-pk", Kind::Points("id, k, c, pad", "id")),
    ("points-covered-si", Kind::Points("k", "k")),
    ("points-notcovered-si", Kind::Points("k, c", "k")),
    ("range-covered-pk", Kind::Range("id", "id")),
    ("range-notcovered-pk", Kind::Range("id, c", "id")),
    ("range-covered-si", Kind::Range("k", "k")),
    ("range-notcovered-si", Kind::Range("k, c", "k")),
    ("read-only-10", Kind::ReadOnly(10)),
    ("read-only-100", Kind::ReadOnly(100)),
    ("read-only-10000", Kind::ReadOnly(10_000)),
    ("scan", Kind::Scan),
];
const WRITES: [(&str, Kind); 7] = [
    ("update-inlist", Kind::UpdateList),
    ("update-index", Kind::UpdateIndex),
    ("update-nonindex", Kind::UpdateAny),
    ("update-one", Kind::UpdateOne),
    ("update-zipf", Kind::UpdateZipf),
    ("write-only", Kind::WriteOnly),
    ("read-write", Kind::ReadWrite),
];

pub(super) fn timed_steps() -> impl Iterator<Item = (String, Kind)> {
    let named = |(name, kind): (&str, Kind)| (name.to_owned(), kind);
    let again = READS.map(|(name, kind)| (format!("{name}-after"), kind));
    let last = [("delete", Kind::Delete), ("insert", Kind::Insert)];
    READS.into_iter().chain(WRITES).map(named).chain(again).chain(last.map(named))
}

impl Kind {
    /// Its statements, with `#` for the table.
    fn templates(self) -> Vec<String> {
        let list = ["?"; WIDTH].join(",");
        let reads = [
            "SELECT c FROM # WHERE id = ?",
            "SELECT c FROM # WHERE id BETWEEN ? AND ?",
            "SELECT SUM(k) FROM # WHERE id BETWEEN ? AND ?",
            "SELECT c FROM # WHERE id BETWEEN ? AND ? ORDER BY c",
            "SELECT DISTINCT c FROM # WHERE id BETWEEN ? AND ? ORDER BY c",
        ];
        let writes @ [update_index, update, delete, insert] = [
            "UPDATE # SET k = k + 1 WHERE id = ?",
            "UPDATE # SET c = ? WHERE id = ?",
            "DELETE FROM # WHERE id = ?",
            "INSERT INTO # (id, k, c, pad) VALUES (?, ?, ?, ?)",
        ];
        match self {
            Self::Point => vec![reads[0].into()],
            Self::Points(columns, key) => vec![format!("SELECT {columns} FROM # WHERE {key} IN ({list})")],
            Self::HotPoints => Self::Points("c", "id").templates(),
            Self::Range(columns, key) => vec![format!("SELECT {columns} FROM # WHERE {key} BETWEEN ? AND ?")],
            Self::ReadOnly(_) => reads.map(String::from).into(),
            // PostgreSQL's LENGTH counts characters, which takes several times as long as the scan itself.
            Self::Scan => vec!["SELECT * FROM # WHERE OCTET_LENGTH(c) < 0".into()],
            Self::UpdateList => vec![format!("UPDATE # SET c = ? WHERE id IN ({list})")],
            Self::UpdateIndex => vec![update_index.into()],
            Self::UpdateAny | Self::UpdateOne | Self::UpdateZipf => vec![update.into()],
            Self::WriteOnly => writes.map(String::from).into(),
            Self::ReadWrite => [&reads[..], &writes].concat().into_iter().map(String::from).collect(),
            Self::Delete => vec![delete.into()],
            Self::Insert => vec![insert.into()],
        }
    }
}

struct Table {
    name: String,
    rows: u64,
    last_id: AtomicU64,
}

/// Groups of eleven digits, as sysbench writes them.
fn digits(rng: &mut Rng, groups: usize) -> String {
    let mut text = String::with_capacity(12 * groups);
    for _ in 0..groups {
        text.push_str(&itoa::Buffer::new().format(rng.u64(100_000_000_000..200_000_000_000))[1..]);
        text.push('-');
    }
    text.pop();
    text
}

impl Table {
    fn any_id(&self, rng: &mut Rng) -> u64 {
        rng.u64(1..=self.rows)
    }

    /// Inside the table, so that it has `width` rows unless the table has fewer.
    fn any_range(&self, rng: &mut Rng, width: u64) -> (u64, u64) {
        let width = width.min(self.rows);
        let first = rng.u64(1..=self.rows - width + 1);
        (first, first + width - 1)
    }

    /// It checks the rows unless others may be deleting them.
    fn read(
        &self,
        (client, rng): (&mut Client, &mut Rng),
        sql: &[String],
        width: u64,
        checks: bool,
    ) -> Result<()> {
        for _ in 0..POINTS_IN_TRANSACTION {
            client.run(&sql[0], &[Int(self.any_id(rng))])?;
        }
        for (at, sql) in sql[1..5].iter().enumerate() {
            let (first, last) = self.any_range(rng, width);
            let rows = client.run(sql, &[Int(first), Int(last)])?;
            if checks && at == 0 {
                expect("a range", rows, last - first + 1)?;
            }
        }
        Ok(())
    }

    fn write(&self, (client, rng): (&mut Client, &mut Rng), sql: &[String]) -> Result<()> {
        client.run(&sql[0], &[Int(self.any_id(rng))])?;
        client.run(&sql[1], &[Text(&digits(rng, C)), Int(self.any_id(rng))])?;
        let id = self.any_id(rng);
        client.run(&sql[2], &[Int(id)])?;
        self.insert((client, rng), &sql[3], id)
    }

    fn insert(&self, (client, rng): (&mut Client, &mut Rng), sql: &str, id: u64) -> Result<()> {
        let inserted = client
            .run(sql, &[Int(id), Int(self.any_id(rng)), Text(&digits(rng, C)), Text(&digits(rng, PAD))])?;
        expect("an INSERT", inserted, 1)
    }

    fn operate(&self, kind: Kind, sql: &[String], Actor { client, rng, .. }: &mut Actor) -> Result<()> {
        let (first, id) = (&sql[0], self.any_id(rng));
        match kind {
            Kind::UpdateAny | Kind::UpdateOne | Kind::UpdateZipf => {
                let id = match kind {
                    Kind::UpdateOne => 1,
                    Kind::UpdateZipf => scattered(power_law(rng, self.rows, HOT_SKEW), self.rows),
                    _ => id,
                };
                expect("an UPDATE", client.run(first, &[Text(&digits(rng, C)), Int(id)])?, 1)
            }
            Kind::Point => expect("a point query", client.run(first, &[Int(id)])?, 1),
            Kind::Points(..) => client.run(first, &[(); WIDTH].map(|()| Int(self.any_id(rng)))).map(drop),
            Kind::HotPoints => {
                let ids: [_; WIDTH] = std::array::from_fn(|at| Int(self.rows / 2 + at as u64));
                expect("a list of keys", client.run(first, &ids)?, WIDTH as u64)
            }
            Kind::Range(_, key) => {
                let (low, high) = self.any_range(rng, WIDTH as u64);
                let rows = client.run(first, &[Int(low), Int(high)])?;
                if key == "id" { expect("a range", rows, WIDTH as u64) } else { Ok(()) }
            }
            Kind::ReadOnly(width) => client.transaction(|client| self.read((client, rng), sql, width, true)),
            Kind::Scan => expect("a scan", client.run(first, &[])?, 0),
            Kind::UpdateList => {
                let value = digits(rng, C);
                let args: Vec<_> =
                    [Text(&value)].into_iter().chain((0..WIDTH).map(|_| Int(self.any_id(rng)))).collect();
                client.run(first, &args).map(drop)
            }
            Kind::UpdateIndex => expect("an UPDATE", client.run(first, &[Int(id)])?, 1),
            Kind::WriteOnly => client.transaction(|client| self.write((client, rng), sql)),
            Kind::ReadWrite => client.transaction(|client| {
                self.read((client, rng), sql, WIDTH as u64, false)?;
                self.write((client, rng), &sql[5..])
            }),
            Kind::Delete => client.run(first, &[Int(id)]).map(drop),
            Kind::Insert => self.insert((client, rng), first, self.last_id.fetch_add(1, Relaxed) + 1),
        }
    }
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (shape, mut client) = (&session.plan.shape, session.connect()?);
    let table =
        |number| Table { name: format!("sbtest{number}"), rows: shape.rows, last_id: shape.rows.into() };
    let tables: Vec<_> = (1..=shape.tables).map(table).collect();
    for Table { name, .. } in &tables {
        client.query(&format!(
            "CREATE TABLE {name} (id INT NOT NULL PRIMARY KEY, k INT NOT NULL, c CHAR(120) NOT NULL, pad CHAR(60) NOT NULL)"
        ))?;
    }
    let batches = Batches::new(shape.tables, 1..shape.rows + 1, LOAD_BATCH);
    session.load("load", batches.total(), &|actor| {
        let Some((at, ids)) = batches.take() else { return Ok(None) };
        let write_row = |id, rng: &mut Rng, out: &mut String| {
            let values =
                [Int(id), Int(tables[at].any_id(rng)), Text(&digits(rng, C)), Text(&digits(rng, PAD))];
            write_statement("(?,?,?,?)", &values, out);
        };
        insert_rows(actor, &tables[at].name, ids, write_row).map(Some)
    })?;
    let whole = Batches::new(shape.tables, 0..shape.rows, shape.rows);
    session.load("load-index", whole.total(), &|actor| {
        let Some(Table { name, rows, .. }) = whole.take().map(|(at, _)| &tables[at]) else { return Ok(None) };
        actor.client.query(&format!("CREATE INDEX {name}_k ON {name} (k)")).map(|_| Some(*rows))
    })?;
    for Table { name, .. } in &tables {
        client.analyze(name)?;
        // This brings the table into the cache, as far as it fits.
        client.query(&Kind::Scan.templates()[0].replace('#', name))?;
    }
    for (name, kind) in timed_steps() {
        let for_table =
            |table: &Table| kind.templates().iter().map(|sql| sql.replace('#', &table.name)).collect();
        let statements: Vec<Vec<String>> = tables.iter().map(for_table).collect();
        session.time(&name, &|actor| {
            let at = actor.rng.usize(..tables.len());
            tables[at].operate(kind, &statements[at], actor)
        })?;
    }
    Ok(())
}
