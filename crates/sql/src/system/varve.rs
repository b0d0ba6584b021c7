//! The engine's sizes and counters, as tables.

use varve_store::engine::{Amplification, ReadCost, Size, Traffic};
use varve_types::access::Privileges;
use varve_types::{Result, SqlType};

use super::{Columns, NAME, OBJECT_NAME, Rows, SystemTable};
use crate::directory::Object;
use crate::listing::NUMBER;
use crate::session::State;

const RATIO: SqlType = SqlType::Double;

pub(super) static KEYSPACES: SystemTable = SystemTable {
    name: "VARVE_KEYSPACES",
    columns: &[
        &[
            ("KEYSPACE", NAME),
            ("COMPACTION", NAME),
            ("COMPRESSION", NAME),
            ("RUNS", NUMBER),
            ("DEBT_BYTES", NUMBER),
        ],
        SIZE,
        TRAFFIC,
        AMPLIFICATION,
    ],
    rows: keyspaces,
};

pub(super) static LEVELS: SystemTable = SystemTable {
    name: "VARVE_LEVELS",
    columns: &[&[("KEYSPACE", NAME), ("LEVEL", NUMBER), ("RUNS", NUMBER)], SIZE, TRAFFIC],
    rows: levels,
};

pub(super) static STALLS: SystemTable = SystemTable {
    name: "VARVE_STALLS",
    columns: &[&[("CAUSE", NAME), ("COMMITS", NUMBER), ("SECONDS", RATIO)]],
    rows: stalls,
};

pub(super) static TABLES: SystemTable = SystemTable {
    name: "VARVE_TABLES",
    columns: &[
        &[
            ("TABLE_SCHEMA", OBJECT_NAME),
            ("TABLE_NAME", OBJECT_NAME),
            ("INDEX_NAME", NAME),
            ("KEYSPACE", NAME),
        ],
        SIZE,
        TRAFFIC,
        AMPLIFICATION,
    ],
    rows: indexes,
};

fn keyspaces(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    for keyspace in state.store().engine().stats().keyspaces {
        let (strategy, compression) = (keyspace.options.strategy.name(), keyspace.options.compression.name());
        rows.cells(&[
            &keyspace.name,
            &strategy,
            &compression,
            &(keyspace.runs.len() as u64),
            &keyspace.debt_bytes,
        ]);
        rows.size(&keyspace.size)
            .traffic(&keyspace.traffic)
            .amplification(&keyspace.amplification)
            .end_row()?;
    }
    Ok(())
}

fn levels(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    for keyspace in state.store().engine().stats().keyspaces {
        for level in &keyspace.levels {
            rows.cells(&[&keyspace.name, &u64::from(level.level), &(level.runs as u64)]);
            rows.size(&level.size).traffic(&level.traffic).end_row()?;
        }
    }
    Ok(())
}

fn stalls(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    state.require_global(Privileges::PROCESS)?;
    let stalls = state.store().engine().stats().stalls;
    stalls
        .iter()
        .try_for_each(|it| rows.cells(&[&it.cause.name(), &it.commits, &it.time.as_secs_f64()]).end_row())
}

fn indexes(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    rows.describe_each(&rows.selection(), |object, rows| {
        let Object::Table(table) = object else { return Ok(()) };
        let (def, keyspace) = (table.def(), table.def().storage().keyspace_name());
        for index in table.indexes() {
            let stats = state.store().index_stats(index);
            rows.cells(&[&def.database, &def.name, &index.name(), &keyspace]);
            rows.size(&stats.size).traffic(&stats.traffic).amplification(&stats.amplification).end_row()?;
        }
        Ok(())
    })
}

const SIZE: Columns = &[
    ("FILES", NUMBER),
    ("BYTES", NUMBER),
    ("PLAIN_BYTES", NUMBER),
    ("VALUE_BYTES", NUMBER),
    ("INDEX_BYTES", NUMBER),
    ("ENTRIES", NUMBER),
    ("DELETIONS", NUMBER),
];

const TRAFFIC: Columns = &[
    ("WRITTEN_BYTES", NUMBER),
    ("FLUSH_BYTES", NUMBER),
    ("COMPACTION_READ_BYTES", NUMBER),
    ("COMPACTION_WRITTEN_BYTES", NUMBER),
    ("GETS", NUMBER),
    ("GET_COMPARISONS", RATIO),
    ("GET_FILTER_PROBES", RATIO),
    ("GET_BLOCKS", RATIO),
    ("GET_STORAGE_READS", RATIO),
    ("SEEKS", NUMBER),
    ("SEEK_COMPARISONS", RATIO),
    ("SEEK_FILTER_PROBES", RATIO),
    ("SEEK_BLOCKS", RATIO),
    ("SEEK_STORAGE_READS", RATIO),
    ("NEXTS", NUMBER),
    ("NEXT_COMPARISONS", RATIO),
    ("NEXT_FILTER_PROBES", RATIO),
    ("NEXT_BLOCKS", RATIO),
    ("NEXT_STORAGE_READS", RATIO),
];

const AMPLIFICATION: Columns = &[
    ("READ_AMPLIFICATION", RATIO),
    ("WRITE_AMPLIFICATION", RATIO),
    ("SPACE_AMPLIFICATION", RATIO),
    ("CACHE_AMPLIFICATION", RATIO),
];

impl Rows<'_> {
    fn size(&mut self, size: &Size) -> &mut Self {
        let Size { files, bytes, plain_bytes, value_bytes, index_bytes, entries, deletions, .. } = size;
        self.cells(&[files, bytes, plain_bytes, value_bytes, index_bytes, entries, deletions])
    }

    fn traffic(&mut self, traffic: &Traffic) -> &mut Self {
        let Traffic { written_bytes, flush_bytes, compaction_read_bytes, compaction_bytes, .. } = traffic;
        self.cells(&[written_bytes, flush_bytes, compaction_read_bytes, compaction_bytes]);
        self.reads(&traffic.gets).reads(&traffic.seeks).reads(&traffic.nexts)
    }

    /// Their number, and what one costs on average.
    fn reads(&mut self, cost: &ReadCost) -> &mut Self {
        let [comparisons, probes, blocks, reads] =
            [cost.comparisons, cost.filter_probes, cost.blocks, cost.storage_reads]
                .map(|total| rounded(total as f64 / cost.count as f64));
        self.cells(&[&cost.count, &comparisons, &probes, &blocks, &reads])
    }

    fn amplification(&mut self, of: &Amplification) -> &mut Self {
        self.cells(&[&rounded(of.read), &rounded(of.write), &rounded(of.space), &rounded(of.cache)])
    }
}

/// A ratio of nothing is NULL.
fn rounded(ratio: f64) -> Option<f64> {
    ratio.is_finite().then(|| (ratio * 1e6).round() / 1e6)
}
