//! Indexes, with a row for each of their columns.

use varve_store::{Index, IndexKind};
use varve_types::Result;

use super::types::{BIGINT, INT, LONGTEXT, UINT, UNUSED, exact, varchar};
use super::{NAME, OBJECT, OBJECT_NAME, Rows, SystemTable, yes_or_no};
use crate::directory::Object;
use crate::listing::NULL;
use crate::show::create::escaped;

pub(crate) static STATISTICS: SystemTable = SystemTable {
    name: "STATISTICS",
    columns: &[
        OBJECT,
        &[
            ("NON_UNIQUE", INT),
            ("INDEX_SCHEMA", OBJECT_NAME),
            ("INDEX_NAME", NAME),
            ("SEQ_IN_INDEX", UINT),
            ("COLUMN_NAME", NAME),
            ("COLLATION", varchar(1)),
            ("CARDINALITY", BIGINT),
            ("SUB_PART", BIGINT),
            ("PACKED", UNUSED),
            ("NULLABLE", varchar(3)),
            ("INDEX_TYPE", exact(11)),
            ("COMMENT", varchar(8)),
            ("INDEX_COMMENT", exact(2048)),
            ("IS_VISIBLE", varchar(3)),
            ("EXPRESSION", LONGTEXT),
        ],
    ],
    rows: |_, rows| rows.describe_each(&rows.selection(), describe),
};

pub(crate) fn describe(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    let Object::Table(table) = object else { return Ok(()) };
    let (def, store, is_sampled) = (table.def(), rows.state.store(), rows.needs(&["CARDINALITY"]));
    let distinct_keys = |index: &Index| {
        let entries = store.estimate(table.clustered(), &[table.clustered().whole_range()]).entries as f64;
        store.rows_per_key(index).iter().map(|rows| (entries / rows).round() as u64).collect::<Vec<_>>()
    };
    for index in &def.indexes {
        let built = table.indexes().iter().rfind(|built| is_sampled && built.name() == index.name);
        let cardinalities = built.map(|built| distinct_keys(built)).unwrap_or_default();
        for (at, key) in index.columns.iter().enumerate() {
            let column = &def.columns[key.position];
            rows.object(object).cells(&[
                &u64::from(index.kind == IndexKind::Plain),
                &def.database,
                &index.name,
                &(at as u64 + 1),
                &(!column.is_hidden).then_some(&*column.name),
                &if key.descending { "D" } else { "A" },
                &cardinalities.get(at).copied(),
                &key.prefix.map(u64::from),
                &NULL,
                &if column.nullable { "YES" } else { "" },
                &"BTREE",
                &"",
                &index.comment,
                &yes_or_no(index.is_visible),
                &column.expression().filter(|_| column.is_hidden).map(escaped),
            ]);
            rows.end_row()?;
        }
    }
    Ok(())
}
