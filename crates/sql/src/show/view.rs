//! What is shown of a view, which is found by binding its query.

use varve_store::ViewDef;
use varve_syntax::ast::{Statement, TableName};
use varve_syntax::{ViewText, print_query};
use varve_types::Result;

use super::create::{default_text, type_text};
use super::schema::column_headings;
use crate::bind::{Arguments, Binder, Dialect, Relation, select_all};
use crate::listing::Listing;
use crate::session::State;

pub(super) fn columns(name: &TableName<'_>, full: bool, state: &State) -> Result<Listing> {
    let mut listing = Listing::of_text(column_headings(full));
    let sql = select_all(state.database_of(name)?, &name.name);
    let Statement::Select(query, _) = varve_syntax::parse(sql.as_bytes(), state.settings.sql_mode)?.statement
    else {
        return Ok(listing);
    };
    let arguments = Arguments::new(sql.as_bytes(), &[], Dialect::of(&state.settings, false), state);
    let catalog = state.store().catalog();
    let (relation, shape) = Binder::new(arguments).top_query(&query)?;
    let outputs = if let Relation::Query(query) = &relation { &query.outputs[..] } else { &[] };
    for (at, column) in shape.columns.into_iter().enumerate() {
        let meta = column.meta;
        let origin = catalog.table(&meta.database, &meta.org_table).map(|table| table.def());
        let origin = origin.and_then(|table| Some(&table.columns[table.column_position(&meta.org_name)?]));
        let ty =
            origin.map_or_else(|| crate::ddl::computed_type(&meta, outputs.get(at)).to_string(), type_text);
        let default = match origin {
            Some(origin) => default_text(origin, &state.settings.time_zone),
            None => (!meta.nullable).then(|| meta.ty.zero().as_datum().to_text_as(&meta.ty)),
        };
        let null = if meta.nullable { "YES" } else { "NO" };
        if full {
            let collation =
                meta.ty.collation().filter(|it| *it != varve_types::Collation::Binary).map(|it| it.name());
            listing.push(&[
                &meta.name,
                &ty,
                &collation,
                &null,
                &"",
                &default,
                &"",
                &"select,insert,update,references",
                &"",
            ]);
        } else {
            listing.push(&[&meta.name, &ty, &null, &"", &default, &""]);
        }
    }
    Ok(listing)
}

/// The view's query with the database of each table, so that it means the same from any other.
pub(super) fn with_databases(def: &ViewDef, state: &State) -> Option<String> {
    let Statement::Select(query, _) = varve_syntax::parse(def.query.as_bytes(), def.sql_mode).ok()?.statement
    else {
        return None;
    };
    let (database, dialect) = (def.default_database.as_deref()?, Dialect::of(&state.settings, false));
    let arguments = Arguments::new(def.query.as_bytes(), &[], dialect, state);
    let mut binder = Binder::new(Arguments { database: Some(database), ..arguments });
    binder.resolution = Some(Box::default());
    binder.top_query(&query).ok()?;
    let (resolution, charset) = (&*binder.resolution?, def.collation.charset().name());
    print_query(&query, &[], ViewText { resolution, default_database: database, home: None, charset })
}
