//! Binds JSON_TABLE, which is a lateral derived table.

use varve_expr::{Coercibility, JsonColumn, JsonRows, JsonSource, JsonTable};
use varve_syntax::ast;
use varve_types::{ColumnMeta, IntWidth, Result, SqlType};

use super::query::Bound;
use super::scope::Clause;
use super::{Binder, Column, Relation};

const ORDINALITY: SqlType = SqlType::Int { width: IntWidth::Big, unsigned: true };

impl<'a> Binder<'a> {
    pub(super) fn json_table(
        &mut self,
        table: &'a ast::JsonTable<'a>,
        parent: usize,
    ) -> Result<(Relation, Bound)> {
        self.open_scope(Some(parent))?.clause = Clause::Fields;
        self.scope().in_aggregate = true;
        let (document, mut columns) = (self.expr(&table.document)?, Vec::new());
        let rows = self.json_rows(&table.rows, &mut columns)?;
        self.shared.scopes.pop();
        Ok((
            Relation::JsonTable(JsonTable::new(document, rows, columns.len()).into()),
            Bound { columns, key: None },
        ))
    }

    /// Adds the columns, nested ones too, to `all`.
    fn json_rows(&mut self, rows: &'a ast::JsonRows<'a>, all: &mut Vec<Column>) -> Result<JsonRows> {
        let mut bound = JsonRows { path: self.expr(&rows.path)?, columns: Vec::new(), nested: Vec::new() };
        for column in &rows.columns {
            let (name, ty, source) = match column {
                ast::JsonColumn::Nested(nested) => {
                    bound.nested.push(self.json_rows(nested, all)?);
                    continue;
                }
                ast::JsonColumn::Ordinality(name) => (name, ORDINALITY, JsonSource::Ordinality),
                ast::JsonColumn::Path(column) => {
                    let path = self.expr(&column.path)?;
                    let source = match &column.responses {
                        Some([empty, error]) => {
                            JsonSource::Value([path, self.expr(empty)?, self.expr(error)?].into())
                        }
                        None => JsonSource::Exists(path),
                    };
                    (&column.name, crate::ddl::json_column_type(column, self.settings().collation)?, source)
                }
            };
            bound.columns.push(JsonColumn { name: name.to_string(), slot: all.len(), ty, source });
            let coercibility = if ty.is_string() { Coercibility::Implicit } else { Coercibility::Numeric };
            all.push(Column { meta: ColumnMeta::computed(&**name, ty, true), coercibility });
        }
        Ok(bound)
    }
}
