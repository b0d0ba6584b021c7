//! CREATE VIEW and ALTER VIEW. The query is kept as written, but for each `*`, which is spelled out
//! so that the view keeps its columns when its tables gain others.

use varve_store::{CheckOption, ViewAlgorithm, ViewDef, ViewSecurity, unknown_table};
use varve_syntax::ast::{self, CreateView, Span};
use varve_types::{Error, Result};

use super::{MAX_NAME_CHARS, SchemaChange, check_name};
use crate::bind::{Arguments, Binder, Dialect};
use crate::errors;
use crate::outcome::Outcome;

impl SchemaChange<'_> {
    pub fn create_view(mut self, create: &CreateView<'_>, sql: &[u8]) -> Result<Outcome> {
        let (state, name) = (self.state, &*create.name.name);
        check_name(name, errors::wrong_table_name)?;
        let database = state.database_named(create.name.database.as_deref())?;
        if create.must_exist && !database.views.contains_key(name) && !database.tables.contains_key(name) {
            return Err(unknown_table(&database.def.name, name));
        }
        if varve_syntax::parse(sql, state.settings.sql_mode)?.placeholders > 0 {
            return Err(errors::variable_in_view());
        }
        let mut binder = Binder::new(Arguments::new(sql, &[], Dialect::of(&state.settings, false), state));
        binder.wildcards = Some(Vec::new());
        let (_, bound) = binder.top_query(&create.query)?;
        if binder.shared.reads_variables {
            return Err(errors::variable_in_view());
        }
        if binder
            .shared
            .views
            .iter()
            .any(|view| view.def().database == database.def.name && view.def().name == name)
        {
            return Err(unknown_table(&database.def.name, name));
        }
        if let Some(table) =
            binder.shared.tables.iter().find(|it| crate::session::is_hidden_database(&it.def().database))
        {
            return Err(errors::temporary_in_view(&table.def().name));
        }
        if create.check_option.is_some() && !crate::bind::is_updatable(&create.query) {
            return Err(errors::check_option_misplaced(&database.def.name, name));
        }

        let usable = |(name, number): (String, usize)| match name.chars().count() {
            1..=MAX_NAME_CHARS if !name.ends_with(' ') => name,
            _ => format!("Name_exp_{number}"),
        };
        let mut columns: Vec<_> = bound.columns.into_iter().map(|column| column.meta).collect();
        columns
            .iter_mut()
            .zip(1..)
            .for_each(|(column, number)| column.name = usable((std::mem::take(&mut column.name), number)));
        create.columns.iter().try_for_each(|name| check_name(name, errors::wrong_column_name))?;
        crate::bind::rename(
            columns.iter_mut().collect(),
            &create.columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        )?;
        let def = ViewDef {
            database: database.def.name.clone(),
            name: name.to_owned(),
            columns: columns.into_iter().map(|column| column.name).collect(),
            query: spelled_out(sql, create.text, binder.wildcards.unwrap_or_default())?,
            default_database: state.database.clone(),
            sql_mode: state.settings.sql_mode,
            collation: state.settings.collation,
            check_option: match create.check_option {
                None => CheckOption::None,
                Some(ast::CheckOption::Local) => CheckOption::Local,
                Some(ast::CheckOption::Cascaded) => CheckOption::Cascaded,
            },
            algorithm: match create.algorithm {
                Some("MERGE") => ViewAlgorithm::Merge,
                Some("TEMPTABLE") => ViewAlgorithm::TempTable,
                _ => ViewAlgorithm::Undefined,
            },
            definer: state.user.clone(),
            security: if create.invoker_security { ViewSecurity::Invoker } else { ViewSecurity::Definer },
        };
        self.ddl.create_view(def, create.or_replace).map(|()| Outcome::default())
    }
}

fn spelled_out(sql: &[u8], text: Span, mut wildcards: Vec<(Span, String)>) -> Result<String> {
    wildcards.sort_by_key(|(span, _)| span.start);
    wildcards.dedup_by_key(|(span, _)| span.start);
    let (mut query, mut copied) = (Vec::new(), text.start);
    for (span, columns) in wildcards {
        query.extend_from_slice(Span { start: copied, end: span.start }.of(sql));
        let is_table_statement = span.of(sql).eq_ignore_ascii_case(b"TABLE");
        query.extend(
            if is_table_statement { format!("SELECT {columns} FROM") } else { format!(" {columns} ") }
                .bytes(),
        );
        copied = span.end;
    }
    query.extend_from_slice(Span { start: copied, end: text.end }.of(sql));
    String::from_utf8(query).map_err(|_| Error::unsupported("a view whose text is not UTF-8"))
}
