//! Binds LOAD DATA, as an INSERT whose assignments are those of its SET and whose rows come from a file.

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::TableDef;
use varve_syntax::ast;
use varve_types::access::Privileges;
use varve_types::temporal::TemporalKind;
use varve_types::{Charset, Result, SqlType, TextSize};

use super::scope::Named;
use super::{Binder, Insert, OnDuplicate, Relation};
use crate::exec::RowWriter;
use crate::files::Format;
use crate::{errors, rules};

pub(crate) struct Load {
    pub is_local: bool,
    pub file: Vec<u8>,
    pub format: Format,
    /// That of every field: text in the file's character set.
    pub field_type: SqlType,
    pub ignored_lines: u64,
    pub fields: Vec<LoadField>,
}

/// What takes a field of each row.
pub(crate) enum LoadField {
    Column {
        position: usize,
        /// The present time, which a TIMESTAMP NOT NULL takes for want of a value.
        now: Option<Expr>,
    },
    /// In lower case.
    Variable(String),
}

impl<'a> Binder<'a> {
    pub fn load(&mut self, load: &'a ast::Load<'a>) -> Result<Insert<Relation>> {
        let (state, dialect) = (self.arguments.state, self.arguments.dialect);
        let format = Format::new(&load.format, dialect)?;
        let collation =
            format.charset.map_or(state.database_collation(&state.settings), Charset::default_collation);
        let field_type = SqlType::Text { size: TextSize::Long, collation };
        self.shared.is_change = true;
        self.shared.change_needs =
            if load.replace { Privileges::INSERT | Privileges::DELETE } else { Privileges::INSERT };
        let bind = |binder: &mut Self| {
            binder.block().whole_row_input = Some(0);
            let names = binder.open_target(&load.table, None)?;
            if binder.inputs_under(0, "LOAD")?.len() > 1 {
                return Err(errors::not_updatable(&load.table.name, "LOAD"));
            }
            let table = binder.inserted_table();
            binder.note_change(0, &table);
            let fields = binder.load_fields(&load.fields, names, table.def(), field_type)?;
            let mut assignments = Vec::new();
            for ast::Assignment { column, value } in &load.assignments {
                let named = binder.target_named(column)?;
                let (_, column) = binder.target_column(named, "LOAD")?;
                assignments.push(binder.assignment(&table, column, value)?);
            }
            binder.check_not_in_subquery(&table)?;
            // As in MySQL, a column that has no default and is left out gets its type's zero, with no complaint.
            let is_omitted = |&at: &usize| {
                !table.def().columns[at].lacks_default()
                    && assignments.iter().all(|it| it.column != at)
                    && !fields
                        .iter()
                        .any(|it| matches!(it, LoadField::Column { position, .. } if *position == at))
            };
            let omitted = (0..table.def().columns.len()).filter(is_omitted).collect();
            let (is_local, ignored_lines, file) =
                (load.is_local, load.ignored_lines, dialect.as_sent(&load.file).into());
            let bound = Insert {
                writer: RowWriter::bind(Arc::clone(&table), binder)?,
                assignments,
                rows: 0,
                query: None,
                load: Some(Load { is_local, file, format, field_type, ignored_lines, fields }.into()),
                omitted,
                on_duplicate: if load.replace { OnDuplicate::Replace } else { OnDuplicate::Fail },
                check: binder.view_check(0),
            };
            binder.shared.scopes.pop();
            Ok(bound)
        };
        self.in_block(bind).map(|(bound, _)| bound)
    }

    /// With no list, the fields are the visible ones of the target's `columns`.
    fn load_fields(
        &mut self,
        listed: &[ast::LoadField<'_>],
        mut columns: Vec<Named>,
        table: &TableDef,
        field_type: SqlType,
    ) -> Result<Vec<LoadField>> {
        if listed.is_empty() {
            columns.retain(|&named| self.is_in_wildcard(named));
            return columns.into_iter().map(|named| self.loaded_column(named, table)).collect();
        }
        let field = |field: &ast::LoadField<'_>| match field {
            ast::LoadField::Column(name) => {
                self.target_named(name).and_then(|it| self.loaded_column(it, table))
            }
            ast::LoadField::Variable(name) => {
                self.shared.loaded_variables.insert(name.to_lowercase(), field_type);
                Ok(LoadField::Variable(name.to_lowercase()))
            }
        };
        listed.iter().map(field).collect()
    }

    fn loaded_column(&mut self, named: Named, table: &TableDef) -> Result<LoadField> {
        let (_, position) = self.target_column(named, "LOAD")?;
        let column = &table.columns[position];
        let now = match column.ty {
            SqlType::Temporal { kind: TemporalKind::Timestamp, digits } if !column.nullable => {
                Some(rules::bind(table, &format!("now({digits})"), self.arguments.state)?)
            }
            _ => None,
        };
        Ok(LoadField::Column { position, now })
    }
}
