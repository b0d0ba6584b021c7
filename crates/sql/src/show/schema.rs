//! The SHOW statements that describe databases and tables.

use varve_store::{Database, Estimate, Index, IndexKind, Store, Table};
use varve_types::temporal::TimeZone;

use super::create::{
    Quote, default_text, escaped, extra_text, next_auto_value, own_options, text_collation, type_text,
};
use crate::bind::column_meta;
use crate::listing::{Cell, Listing, NULL, NUMBER, TEXT};
use crate::system;

pub(super) fn tables(database: &Database, full: bool) -> Listing {
    let tables = database.tables.keys().map(|name| (&**name, "BASE TABLE"));
    let views = database.views.keys().map(|name| (&**name, "VIEW"));
    list_tables(&database.def.name, tables.chain(views).collect(), full)
}

pub(super) fn system_tables(full: bool) -> Listing {
    list_tables(
        system::DATABASE,
        system::TABLES.iter().map(|table| (table.name, "SYSTEM VIEW")).collect(),
        full,
    )
}

fn list_tables(database: &str, mut all: Vec<(&str, &str)>, full: bool) -> Listing {
    let heading = format!("Tables_in_{database}");
    let width = if full { 2 } else { 1 };
    let mut listing = Listing::of_text(&[&*heading, "Table_type"][..width]);
    all.sort_unstable();
    for (name, kind) in all {
        listing.push(&[&name as &dyn Cell, &kind][..width]);
    }
    listing
}

pub(super) fn column_headings(full: bool) -> &'static [&'static str] {
    match full {
        true => &["Field", "Type", "Collation", "Null", "Key", "Default", "Extra", "Privileges", "Comment"],
        false => &["Field", "Type", "Null", "Key", "Default", "Extra"],
    }
}

pub(super) fn columns(table: &Table, full: bool, zone: &TimeZone) -> Listing {
    let mut listing = Listing::of_text(column_headings(full));
    let def = table.def();
    for (position, column) in def.columns.iter().enumerate().filter(|(_, column)| !column.is_hidden) {
        let meta = column_meta(def, &def.name, position);
        let keys = [(meta.primary_key, "PRI"), (meta.unique_key, "UNI"), (meta.multiple_key, "MUL")];
        let key = keys.iter().find(|(applies, _)| *applies).map_or("", |(_, key)| *key);
        let default = default_text(column, zone);
        let null = if column.nullable { "YES" } else { "NO" };
        let extra = extra_text(column);
        let (name, ty) = (&column.name, type_text(column));
        if full {
            let collation = text_collation(column).map(|collation| collation.name());
            let privileges = "select,insert,update,references";
            listing.push(&[
                name,
                &ty,
                &collation,
                &null,
                &key,
                &default,
                &extra,
                &privileges,
                &column.comment,
            ]);
        } else {
            listing.push(&[name, &ty, &null, &key, &default, &extra]);
        }
    }
    listing
}

pub(super) fn no_indexes() -> Listing {
    Listing::new(&[
        ("Table", TEXT),
        ("Non_unique", NUMBER),
        ("Key_name", TEXT),
        ("Seq_in_index", NUMBER),
        ("Column_name", TEXT),
        ("Collation", TEXT),
        ("Cardinality", NUMBER),
        ("Sub_part", NUMBER),
        ("Packed", TEXT),
        ("Null", TEXT),
        ("Index_type", TEXT),
        ("Comment", TEXT),
        ("Index_comment", TEXT),
        ("Visible", TEXT),
        ("Expression", TEXT),
    ])
}

pub(super) fn indexes(table: &Table, store: &Store) -> Listing {
    let mut listing = no_indexes();
    let (def, rows) = (table.def(), size(table.clustered(), store).entries);
    for index in &def.indexes {
        let is_unique = index.kind != IndexKind::Plain;
        let Some(built) = table.indexes().iter().rfind(|built| built.name() == index.name) else { continue };
        let rows_per_key = store.rows_per_key(built);
        for (number, key) in (1_u64..).zip(&index.columns) {
            let column = &def.columns[key.position];
            listing.push(&[
                &def.name,
                &u64::from(!is_unique),
                &index.name,
                &number,
                &(!column.is_hidden).then_some(&*column.name),
                &if key.descending { "D" } else { "A" },
                &((rows as f64 / rows_per_key[number as usize - 1]).round() as u64),
                &key.prefix.map(u64::from),
                &NULL,
                &if column.nullable { "YES" } else { "" },
                &"BTREE",
                &"",
                &index.comment,
                &if index.is_visible { "YES" } else { "NO" },
                &column.expression().filter(|_| column.is_hidden).map(escaped),
            ]);
        }
    }
    listing
}

pub(super) fn table_status(database: &Database, store: &Store) -> Listing {
    let mut listing = Listing::new(&[
        ("Name", TEXT),
        ("Engine", TEXT),
        ("Version", NUMBER),
        ("Row_format", TEXT),
        ("Rows", NUMBER),
        ("Avg_row_length", NUMBER),
        ("Data_length", NUMBER),
        ("Max_data_length", NUMBER),
        ("Index_length", NUMBER),
        ("Data_free", NUMBER),
        ("Auto_increment", NUMBER),
        ("Create_time", TEXT),
        ("Update_time", TEXT),
        ("Check_time", TEXT),
        ("Collation", TEXT),
        ("Checksum", NUMBER),
        ("Create_options", TEXT),
        ("Comment", TEXT),
    ]);
    for (name, table) in &database.tables {
        let Estimate { entries, bytes } = size(table.clustered(), store);
        let index_bytes: u64 = table.secondary().iter().map(|index| size(index, store).bytes).sum();
        let option = |(name, value): (&String, &String)| format!("{}={value}", name.to_ascii_lowercase());
        let options: Vec<String> = table
            .def()
            .tuning
            .iter()
            .map(option)
            .chain(own_options(table.def(), Quote::of(varve_types::SqlMode::default())))
            .collect();
        listing.push(&[
            name,
            &"InnoDB",
            &10,
            &"Dynamic",
            &entries,
            &(bytes / entries.max(1)),
            &bytes,
            &0,
            &index_bytes,
            &0,
            &next_auto_value(table),
            &NULL,
            &NULL,
            &NULL,
            &table.def().collation.name(),
            &NULL,
            &options.join(" "),
            &table.def().comment,
        ]);
    }
    for name in database.views.keys() {
        let mut cells: [&dyn Cell; 18] = [&NULL; 18];
        (cells[0], cells[17]) = (name, &"VIEW");
        listing.push(&cells);
    }
    listing.rows.sort_by_cached_key(|row| row[0].as_datum().to_text());
    listing
}

fn size(index: &Index, store: &Store) -> Estimate {
    store.estimate(index, &[index.whole_range()])
}
