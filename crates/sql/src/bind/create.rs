//! Binds the rows of CREATE TABLE ... SELECT, as an INSERT into a table that nobody else can see.

use std::sync::Arc;

use varve_store::Table;
use varve_syntax::ast::CreateSelect;
use varve_types::Result;

use super::{Assignment, Binder, Column, Insert, OnDuplicate, Relation};
use crate::errors;
use crate::exec::RowWriter;

impl<'a> Binder<'a> {
    /// Each of the query's columns goes to the table's column of the same name.
    pub fn fill(&mut self, table: &Arc<Table>, select: &'a CreateSelect<'a>) -> Result<Insert<Relation>> {
        self.shared.is_change = true;
        let (query, shape) = self.top_query(&select.query)?;
        let position = |Column { meta, .. }: &Column| {
            table
                .def()
                .column_position(&meta.name)
                .ok_or_else(|| errors::unknown_column(&meta.name, "field list"))
        };
        let given = shape.columns.iter().map(position).collect::<Result<Vec<_>>>()?;
        let mut insert = Insert {
            writer: RowWriter::bind(Arc::clone(table), self)?,
            assignments: given.iter().map(|&column| Assignment { column, value: None }).collect(),
            rows: 0,
            query: None,
            load: None,
            omitted: (0..table.def().columns.len()).filter(|at| !given.contains(at)).collect(),
            on_duplicate: if select.replace { OnDuplicate::Replace } else { OnDuplicate::Fail },
            check: None,
        };
        insert.take_from(query, &shape.columns).map(|()| insert)
    }
}
