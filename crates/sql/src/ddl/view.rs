//! CREATE VIEW and ALTER VIEW. The query is kept as canonical text, in which every name is qualified, so that the
//! view keeps its meaning when its tables gain columns. One that cannot be printed is kept as written, but for each `*`.

use std::collections::HashSet;

use varve_store::{CheckOption, ViewAlgorithm, ViewDef, ViewSecurity, unknown_table};
use varve_syntax::ast::{self, CreateView, ExprKind, QueryBody, SelectItem, Span, Statement};
use varve_syntax::{ViewText, print_query};
use varve_types::access::AccountName;
use varve_types::temporal::Clock;
use varve_types::{ColumnMeta, Error, Level, Result, SqlMode};

use super::{MAX_NAME_CHARS, SchemaChange, check_name};
use crate::bind::{Arguments, Binder, Dialect};
use crate::errors;
use crate::outcome::Outcome;
use crate::session::State;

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
        // ALTER VIEW keeps the definer unless it names one.
        let kept = database
            .views
            .get(name)
            .filter(|_| create.must_exist)
            .map(|old| AccountName::parse(&old.def().definer));
        let definer = state.chosen_definer(&create.definer.clone().or(kept))?;
        let mut binder = Binder::new(Arguments::new(sql, &[], Dialect::of(&state.settings, false), state));
        (binder.wildcards, binder.resolution) = (Some(Vec::new()), Some(Box::default()));
        let (_, bound) = binder.top_query(&create.query)?;
        state.authorize(&binder.shared.needs())?;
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
        let is_mergeable = crate::bind::is_updatable(&create.query);
        if create.check_option.is_some() && !is_mergeable {
            return Err(errors::check_option_misplaced(&database.def.name, name));
        }

        let (tables, views) = (binder.shared.tables.clone(), binder.shared.views.clone());
        self.ddl.rely_on(move |_| {
            !tables.iter().any(|it| it.is_retired()) && !views.iter().any(|it| it.is_retired())
        });

        let mut columns: Vec<_> = bound.columns.into_iter().map(|column| column.meta).collect();
        make_names_usable(&mut columns, &create.query);
        create.columns.iter().try_for_each(|name| check_name(name, errors::wrong_column_name))?;
        crate::bind::rename(
            columns.iter_mut().collect(),
            &create.columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        )?;
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let text = ViewText {
            resolution: &binder.resolution.unwrap_or_default(),
            default_database: state.database.as_deref().unwrap_or(&database.def.name),
            home: Some(&database.def.name),
            charset: state.settings.collation.charset().name(),
        };
        let canonical =
            print_query(&create.query, if create.columns.is_empty() { &names } else { &[] }, text)
                // Canonical text does not say which database a stored function is in.
                .filter(|_| binder.shared.functions.is_empty())
                .filter(|query| gives_columns(query, &database.def.name, &columns, state));
        if create.algorithm == Some("MERGE") && !is_mergeable {
            state.diagnostics.push(Level::Warning, errors::view_not_merged());
        }
        let is_self_naming = canonical.is_some() && create.columns.is_empty();
        let (query, default_database, sql_mode) = match canonical {
            Some(query) => (query, Some(database.def.name.clone()), SqlMode::default()),
            None => (
                spelled_out(sql, create.text, binder.wildcards.unwrap_or_default())?,
                state.database.clone(),
                state.settings.sql_mode,
            ),
        };
        let def = ViewDef {
            database: database.def.name.clone(),
            name: name.to_owned(),
            created: Some(state.now()),
            columns: names,
            is_self_naming,
            query,
            default_database,
            sql_mode,
            collation: state.settings.collation,
            check_option: match create.check_option {
                None => CheckOption::None,
                Some(ast::CheckOption::Local) => CheckOption::Local,
                Some(ast::CheckOption::Cascaded) => CheckOption::Cascaded,
            },
            algorithm: match create.algorithm {
                Some("MERGE") if is_mergeable => ViewAlgorithm::Merge,
                Some("TEMPTABLE") => ViewAlgorithm::TempTable,
                _ => ViewAlgorithm::Undefined,
            },
            definer: definer.to_string(),
            security: if create.invoker_security { ViewSecurity::Invoker } else { ViewSecurity::Definer },
        };
        self.ddl.create_view(def, create.or_replace).map(|()| Outcome::default())
    }
}

/// A name that the query left to chance is replaced if it cannot be a column's, or is another's too.
fn make_names_usable(columns: &mut [ColumnMeta], query: &ast::Query<'_>) {
    let items = if let QueryBody::Select(select) = &query.body { &select.items[..] } else { &[] };
    let is_generated = |at: usize| matches!(&items[at], SelectItem::Expr { expr, alias: None, .. } if !matches!(expr.kind, ExprKind::Column(_)));
    for (column, number) in columns.iter_mut().zip(1..) {
        if check_name(&column.name, errors::wrong_column_name).is_err() {
            column.name = format!("Name_exp_{number}");
        }
    }
    if items.len() != columns.len() {
        return;
    }
    let lower = |at: usize| columns[at].name.to_lowercase();
    let mut taken: HashSet<String> = (0..columns.len()).filter(|&at| !is_generated(at)).map(lower).collect();
    for at in (0..columns.len()).filter(|&at| is_generated(at)) {
        let written = columns[at].name.clone();
        for attempt in 0.. {
            if taken.insert(columns[at].name.to_lowercase()) {
                break;
            }
            let infix = if attempt == 0 { String::new() } else { format!("{attempt}_") };
            columns[at].name = format!("Name_exp_{infix}{written}").chars().take(MAX_NAME_CHARS).collect();
        }
    }
}

/// Whether `text` can be read back, within the parser's limits, as a query with these types.
fn gives_columns(text: &str, database: &str, columns: &[ColumnMeta], state: &State) -> bool {
    let Ok(Statement::Select(query, _)) =
        varve_syntax::parse(text.as_bytes(), SqlMode::default()).map(|it| it.statement)
    else {
        return false;
    };
    let arguments = Arguments::new(text.as_bytes(), &[], Dialect::of(&state.settings, false), state);
    let bound = Binder::new(Arguments { database: Some(database), ..arguments }).top_query(&query);
    bound.is_ok_and(|(_, bound)| bound.columns.iter().map(|it| it.meta.ty).eq(columns.iter().map(|it| it.ty)))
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
