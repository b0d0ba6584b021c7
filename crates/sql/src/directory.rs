//! The databases and tables that a session is told of. SHOW and `information_schema` list nothing
//! but through here, and here nothing is listed that [`is_listed`] has not let through.

use std::collections::BTreeSet;
use std::sync::Arc;

use varve_store::{Catalog, DatabaseDef, Table, View};
use varve_syntax::ast::TableName;
use varve_types::access::Privileges;
use varve_types::{Collation, Result};

use crate::session::{State, is_hidden_database};
use crate::system::{self, SystemTable, mysql, performance};

/// Unless `mysql` is listed, `mysqldump --all-databases` dumps nothing and reports success.
const SYSTEM_DATABASES: [&str; 2] = [system::DATABASE, mysql::DATABASE];

/// Whether the session may learn that a database exists, or with `name` a table or view in it.
fn is_listed(state: &State, database: &str, name: Option<&str>) -> bool {
    let rights = state.rights();
    let sees_database =
        || rights.sees_database(database) || rights.global.has_any(Privileges::SHOW_DATABASES);
    !is_hidden_database(database) && name.map_or_else(sees_database, |name| rights.sees_table(database, name))
}

/// The only names that are of interest, which are then looked up. With `None`, all are.
pub(crate) type Names = Option<BTreeSet<String>>;

#[derive(Default)]
pub(crate) struct Selection {
    pub databases: Names,
    pub objects: Names,
}

/// Anything that can stand in a FROM clause by its name.
pub(crate) enum Object {
    Table(Arc<Table>),
    View(Arc<View>),
    System(&'static SystemTable),
}

impl Object {
    /// What a statement means by `name`, which may be a temporary table.
    pub fn named(name: &TableName<'_>, state: &State) -> Result<Self> {
        let database = state.database_of(name)?;
        if system::is_database(database) {
            return system::table_named(&name.name).map(Self::System);
        }
        if database == mysql::DATABASE {
            return mysql::table_named(&name.name).map(Self::System);
        }
        if database == performance::DATABASE {
            return performance::table_named(&name.name).map(Self::System);
        }
        match state.store().catalog().view(database, &name.name) {
            Some(view) => Ok(Self::View(Arc::clone(view))),
            None => state.table_named(Some(database), &name.name).map(Self::Table),
        }
    }

    pub fn database(&self) -> &str {
        match self {
            Self::Table(table) => &table.def().database,
            Self::View(view) => &view.def().database,
            Self::System(table) => table.database(),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Table(table) => &table.def().name,
            Self::View(view) => &view.def().name,
            Self::System(table) => table.name,
        }
    }
}

/// The definition of a database that a statement names, which may be one of the server's own.
pub(crate) fn database_named(name: Option<&str>, state: &State) -> Result<DatabaseDef> {
    let name = state.or_current(name)?;
    match SYSTEM_DATABASES.into_iter().find(|system| system.eq_ignore_ascii_case(name)) {
        Some(system) => Ok(system_database(system)),
        None => Ok(state.database_named(Some(name))?.def.clone()),
    }
}

fn system_database(name: &str) -> DatabaseDef {
    DatabaseDef { name: name.to_owned(), collation: Collation::SYSTEM }
}

/// In order of name.
pub(crate) fn databases(wanted: &Names, state: &State) -> Vec<DatabaseDef> {
    let catalog = state.store().catalog();
    let mut found: Vec<DatabaseDef> = match wanted {
        Some(names) => {
            names.iter().filter_map(|name| catalog.database(name)).map(|it| it.def.clone()).collect()
        }
        None => catalog.databases().map(|it| it.def.clone()).collect(),
    };
    let is_wanted = |name: &&str| wanted.as_ref().is_none_or(|names| names.contains(*name));
    found.extend(SYSTEM_DATABASES.into_iter().filter(is_wanted).map(system_database));
    found.retain(|database| is_listed(state, &database.name, None));
    found.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    found
}

/// In order of database and name, and all as they were at one moment.
pub(crate) fn objects<'a>(selection: &'a Selection, state: &'a State) -> impl Iterator<Item = Object> + 'a {
    let catalog = state.store().catalog();
    databases(&selection.databases, state)
        .into_iter()
        .flat_map(move |database| objects_in(&database.name, &selection.objects, &catalog))
        .filter(move |object| is_listed(state, object.database(), Some(object.name())))
}

fn objects_in(database: &str, wanted: &Names, catalog: &Catalog) -> Vec<Object> {
    let mut found: Vec<Object> = match (catalog.database(database), wanted) {
        (Some(database), Some(names)) => {
            let tables = names.iter().filter_map(|name| database.tables.get(name)).cloned();
            let views = names.iter().filter_map(|name| database.views.get(name)).cloned();
            tables.map(Object::Table).chain(views.map(Object::View)).collect()
        }
        (Some(database), None) => {
            let (tables, views) = (database.tables.values().cloned(), database.views.values().cloned());
            tables.map(Object::Table).chain(views.map(Object::View)).collect()
        }
        (None, _) if database == system::DATABASE => {
            let is_wanted = |table: &&SystemTable| wanted.as_ref().is_none_or(|it| it.contains(table.name));
            system::TABLES.iter().copied().filter(is_wanted).map(Object::System).collect()
        }
        (None, _) => Vec::new(),
    };
    found.sort_by(|a, b| a.name().cmp(b.name()));
    found
}
