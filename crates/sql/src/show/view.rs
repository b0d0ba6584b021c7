//! The columns of a view, which are found by binding its query.

use varve_syntax::ast::{Statement, TableName};
use varve_types::Result;

use super::create::{default_text, type_text};
use super::schema::column_headings;
use crate::bind::{Arguments, Binder, Dialect, select_all};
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
    for column in Binder::new(arguments).top_query(&query)?.1.columns {
        let meta = column.meta;
        let origin = catalog.table(&meta.database, &meta.org_table).map(|table| table.def());
        let origin = origin.and_then(|table| Some(&table.columns[table.column_position(&meta.org_name)?]));
        let ty = origin.map_or_else(|| meta.ty.to_string(), type_text);
        let default = origin.and_then(|origin| default_text(origin, &state.settings.time_zone));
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
