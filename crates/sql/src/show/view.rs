//! A view's query, for a reader who is in another database.

use varve_store::ViewDef;
use varve_syntax::ast::Statement;
use varve_syntax::{ViewText, print_query};

use crate::bind::{Arguments, Binder, Dialect};
use crate::session::State;

/// The view's query with the database of each table, so that it means the same from any other.
pub(crate) fn with_databases(def: &ViewDef, state: &State) -> Option<String> {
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
