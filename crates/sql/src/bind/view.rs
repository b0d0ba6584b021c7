//! What a view is like, which is found by binding its query.

use std::sync::Arc;

use varve_store::{View, ViewAlgorithm};
use varve_syntax::ast::Statement;
use varve_types::{ColumnMeta, Result};

use super::{Arguments, Binder, Bound, Dialect, Input, JoinKind, Member, Query, Relation, is_updatable};
use crate::session::State;
use crate::{ddl, errors};

pub(crate) struct ViewShape {
    /// Under the view's names, and with the types that a table would give them.
    pub columns: Vec<ColumnMeta>,
    pub is_updatable: bool,
}

/// Fails with error 1356 if the view names something that is gone.
pub(crate) fn view_shape(view: &Arc<View>, state: &State) -> Result<ViewShape> {
    let def = view.def();
    let invalid = || errors::invalid_view(&def.database, &def.name);
    let Statement::Select(query, _) = varve_syntax::parse(def.query.as_bytes(), def.sql_mode)?.statement
    else {
        return Err(invalid());
    };
    let dialect = Dialect { collation: def.collation, ..Dialect::of(&state.settings, false) };
    let arguments = Arguments::new(def.query.as_bytes(), &[], dialect, state);
    let mut binder = Binder::new(Arguments { database: def.default_database.as_deref(), ..arguments });
    binder.shared.open_views.push(Arc::clone(view));
    let (relation, Bound { columns, .. }) = binder
        .top_query(&query)
        .map_err(|error| if errors::is_of_names(&error) { invalid() } else { error })?;
    let bound = if let Relation::Query(bound) = &relation { Some(&**bound) } else { None };
    let columns = columns.into_iter().zip(&def.columns).enumerate().map(|(at, (column, name))| {
        let ty = ddl::computed_type(&column.meta, bound.and_then(|it| it.outputs.get(at)));
        ColumnMeta { name: name.clone(), ty, ..column.meta }
    });
    let is_mergeable = def.algorithm != ViewAlgorithm::TempTable && is_updatable(&query);
    Ok(ViewShape {
        columns: columns.collect(),
        is_updatable: is_mergeable && bound.is_some_and(has_changeable_rows),
    })
}

fn has_changeable_rows(query: &Query) -> bool {
    query.inputs.iter().any(|input| matches!(input, Input::Table(_)))
        && !query.from.members.iter().any(|member| matches!(member, Member::Nest(JoinKind::Left, _)))
}
