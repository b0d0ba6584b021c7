//! The Insert Benchmark, after Mark Callaghan's: purchases arrive in key order, and three secondary indexes take them at random.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use super::{Batches, expect, insert_rows, letters};
use crate::client::Arg::{Int, Text};
use crate::client::write_statement;
use crate::error::Result;
use crate::runner::Actor;
use crate::session::Session;

/// Rows a second, beside the queries.
pub(super) const RATES: [u64; 3] = [100, 500, 1000];
/// Rows in an INSERT: without the indexes, with them, and beside the queries.
const BATCHES: [u64; 3] = [100, 50, 10];
const INDEXES: [&str; 3] = ["price, customer", "register, price, customer", "price, sold_at, customer"];
const CENTS: Range<u64> = 1..50_000;
const REGISTERS: Range<u64> = 1..1000;
const CUSTOMERS: Range<u64> = 1..100_000;
const PRODUCTS: Range<u64> = 1..10_000;
const NOTE_LETTERS: usize = 10;
const QUERY_ROWS: u64 = 10;
/// In seconds since 1970. A hundred purchases are made in each.
const FIRST_SALE: u64 = 1_700_000_000;

pub(super) fn query_step(rate: u64) -> String {
    format!("q{rate}")
}

fn write_row(id: u64, rng: &mut Rng, out: &mut String) {
    let [register, customer, product, price] =
        [REGISTERS, CUSTOMERS, PRODUCTS, CENTS].map(|range| Int(rng.u64(range)));
    let values = [
        Int(id),
        Int(FIRST_SALE + id / 100),
        register,
        customer,
        product,
        price,
        Text(&letters(rng, NOTE_LETTERS)),
    ];
    write_statement("(?,?,?,?,?,?,?)", &values, out);
}

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let (shape, mut client) = (&session.plan.shape, session.connect()?);
    let tables: Vec<_> = (1..=shape.tables).map(|number| format!("purchases{number}")).collect();
    for name in &tables {
        client.query(&format!(
            "CREATE TABLE {name} (id BIGINT NOT NULL PRIMARY KEY, sold_at BIGINT NOT NULL, register INT NOT NULL, \
             customer INT NOT NULL, product INT NOT NULL, price INT NOT NULL, note VARCHAR(4000))"
        ))?;
    }
    let insert = |batches: &Batches, actor: &mut Actor| {
        batches.take().map(|(at, ids)| insert_rows(actor, &tables[at], ids, write_row)).transpose()
    };
    let (rows, count) = (shape.rows, shape.tables);
    let batches = Batches::new(count, 0..rows, BATCHES[0]);
    session.load("l.i0", batches.total(), &|actor| insert(&batches, actor))?;

    let whole = Batches::new(count, 0..rows, rows);
    session.load("l.x", whole.total(), &|Actor { client, .. }| {
        let Some(name) = whole.take().map(|(at, _)| &tables[at]) else { return Ok(None) };
        // Each as its manual advises: MySQL can build all three from one scan.
        let (add, create) = (
            INDEXES.map(|it| format!("ADD INDEX ({it})")),
            INDEXES.map(|it| format!("CREATE INDEX ON {name} ({it})")),
        );
        client
            .query(client.either(&format!("ALTER TABLE {name} {}", add.join(", ")), &create.join("; ")))
            .map(|_| Some(rows))
    })?;

    let all_rows = rows + shape.added_rows.unwrap_or(rows);
    let batches = Batches::new(count, rows..all_rows, BATCHES[1]);
    session.load("l.i1", batches.total(), &|actor| insert(&batches, actor))?;
    tables.iter().try_for_each(|name| client.analyze(name))?;

    let query_of = |name: &String| {
        INDEXES.map(|columns| {
            let first = columns.split(',').next().unwrap_or_default();
            format!("SELECT {columns} FROM {name} WHERE {first} >= ? ORDER BY {columns} LIMIT {QUERY_ROWS}")
        })
    };
    let queries: Vec<_> = tables.iter().map(query_of).collect();
    let query = |Actor { client, rng, number, .. }: &mut Actor| {
        let at = rng.usize(..INDEXES.len());
        // Not from the very end, so that there are rows enough.
        let from =
            rng.u64(..if INDEXES[at].starts_with("price") { CENTS.end } else { REGISTERS.end } / 10 * 9);
        expect("a range", client.run(&queries[(*number % count) as usize][at], &[Int(from)])?, QUERY_ROWS)
    };
    let batches = Batches::new(count, all_rows..i64::MAX as u64, BATCHES[2]);
    for rate in RATES {
        let (name, period) = (query_step(rate), Duration::from_secs_f64(BATCHES[2] as f64 / rate as f64));
        session.time_beside(
            &name,
            &query,
            Some((&format!("{name}-inserts"), period, &|actor| insert(&batches, actor))),
        )?;
    }
    Ok(())
}
