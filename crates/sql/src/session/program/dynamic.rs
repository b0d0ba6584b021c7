//! PREPARE, EXECUTE and DEALLOCATE PREPARE: the protocol's prepared statements, under names.

use varve_syntax::ast::{Expr, Name};
use varve_types::{Charset, Collation, Result, SqlType, Value};

use super::sinks::Relay;
use crate::arena::Arena;
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::session::Session;

const MAX_NAME_BYTES: usize = 256;

impl Session {
    pub(super) fn prepare_named(&mut self, name: &str, text: &Expr<'_>) -> Result<Outcome> {
        if name.len() > MAX_NAME_BYTES {
            return Err(errors::name_too_long(name));
        }
        if self.state.programs.named_statements.contains_key(&name.to_lowercase()) {
            self.deallocate(name)?;
        }
        let (text, ty) = self.state.evaluate_typed(text, &[])?;
        let (from, to) =
            (ty.collation().map_or(Charset::Binary, Collation::charset), self.state.settings.client_charset);
        let sql = match text {
            Value::Bytes(text) => to.convert(&text, from).text.into_owned(),
            other => other.as_datum().to_text().into_bytes(),
        };
        let id = self.prepare(&sql)?.id;
        self.state.programs.named_statements.insert(name.to_lowercase(), id);
        Ok(Outcome::default())
    }

    pub(super) fn execute_named(
        &mut self,
        name: &str,
        arguments: &[Name<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let id = self.idle_statement(name, "EXECUTE")?;
        let (mut values, mut memory) = (Vec::new(), self.state.reservation());
        for name in arguments {
            let value =
                self.state.user_variables.borrow().get(name).cloned().unwrap_or((Value::Null, SqlType::Null));
            memory.grow(size_of::<Value>() + super::frame::heap_bytes(value.0.as_datum()))?;
            values.push(value);
        }
        let (arena, to) = (Arena::new(), self.state.settings.collation.charset());
        let params = values.iter().map(|(value, ty)| {
            let from = ty.collation().map_or(to, Collation::charset);
            Param::new(value.as_datum(), ty.collation() == Some(Collation::Binary))
                .converted(from, to, &arena)
        });
        let (params, mut relay) = (params.collect::<Vec<_>>(), Relay::to(sink));
        self.state.programs.executing.push(id);
        let outcome = self.execute_inside(id, &params, &mut relay);
        self.state.programs.executing.pop();
        for (place, value, ty) in relay.outputs {
            self.state.user_variables.borrow_mut().set(&arguments[place], value, ty)?;
        }
        outcome
    }

    pub(super) fn deallocate(&mut self, name: &str) -> Result<Outcome> {
        let id = self.idle_statement(name, "DEALLOCATE PREPARE")?;
        self.state.programs.named_statements.remove(&name.to_lowercase());
        self.close_statement(id);
        Ok(Outcome::default())
    }

    fn idle_statement(&self, name: &str, verb: &str) -> Result<u32> {
        let programs = &self.state.programs;
        match programs.named_statements.get(&name.to_lowercase()) {
            None => Err(errors::unknown_named_statement(name, verb)),
            Some(id) if programs.executing.contains(id) => Err(errors::recursive_statement()),
            Some(id) => Ok(*id),
        }
    }
}
