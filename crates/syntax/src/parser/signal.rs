//! SIGNAL, RESIGNAL and GET DIAGNOSTICS.

use varve_types::Result;

use super::Parser;
use crate::ast::{Condition, Expr, ExprKind, GetDiagnostics, Signal};
use crate::error::program as error;
use crate::lexer::Kind;

/// All but the first can be set.
const CONDITION_ITEMS: &[&str] = &[
    "RETURNED_SQLSTATE",
    "CATALOG_NAME",
    "CLASS_ORIGIN",
    "COLUMN_NAME",
    "CONSTRAINT_CATALOG",
    "CONSTRAINT_NAME",
    "CONSTRAINT_SCHEMA",
    "CURSOR_NAME",
    "MESSAGE_TEXT",
    "MYSQL_ERRNO",
    "SCHEMA_NAME",
    "SUBCLASS_ORIGIN",
    "TABLE_NAME",
];
const STATEMENT_ITEMS: &[&str] = &["NUMBER", "ROW_COUNT"];

impl<'a> Parser<'a> {
    pub(super) fn signal(&mut self, is_resignal: bool) -> Result<Signal<'a>> {
        let sql_state = if self.at_word("SQLSTATE") {
            Some(self.sql_state()?)
        } else if self.at_name() || !is_resignal {
            let name = self.name()?;
            let condition = self.locals.condition(&name)?;
            self.locals.used_conditions.push((name.to_lowercase(), condition.clone()));
            let Condition::SqlState(state) = condition else { return Err(error::signal_needs_state()) };
            Some(state)
        } else {
            None
        };
        let mut items: Vec<(&str, _)> = Vec::new();
        let mut has_more = self.eat_word("SET");
        while has_more {
            let item = self.item(&CONDITION_ITEMS[1..])?;
            if items.iter().any(|(earlier, _)| *earlier == item) {
                return Err(error::duplicate_item(item));
            }
            self.expect(Kind::Eq)?;
            items.push((item, self.simple_value()?));
            has_more = self.eat(Kind::Comma);
        }
        Ok(Signal { is_resignal, sql_state, items })
    }

    /// `SQLSTATE [VALUE] 'state'`
    pub(super) fn sql_state(&mut self) -> Result<String> {
        self.expect_word("SQLSTATE")?;
        self.eat_word("VALUE");
        let state = String::from_utf8_lossy(&self.string()?).into_owned();
        let is_valid = state.len() == 5
            && state.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            && !state.starts_with("00");
        if is_valid { Ok(state) } else { Err(error::bad_sql_state(state)) }
    }

    fn item(&mut self, names: &[&'static str]) -> Result<&'static str> {
        match names.iter().find(|name| self.at_word(name)) {
            Some(name) => Ok(self.take(name)),
            None => self.unexpected(),
        }
    }

    /// A literal or a variable.
    pub(super) fn simple_value(&mut self) -> Result<Expr<'a>> {
        if let Some(constant) = self.constant()? {
            return Ok(constant);
        }
        let start = self.token.span.start;
        let kind = match self.token.kind {
            Kind::UserVariable => ExprKind::UserVariable(self.user_variable()?.into()),
            Kind::AtAt => ExprKind::SystemVariable(self.system_variable()?.into()),
            _ => {
                let column = self.column_name()?;
                self.column_or_variable(column)?
            }
        };
        self.leaf(kind, start)
    }

    pub(super) fn get_diagnostics(&mut self) -> Result<GetDiagnostics<'a>> {
        let is_stacked = !self.eat_word("CURRENT") && self.eat_word("STACKED");
        self.expect_word("DIAGNOSTICS")?;
        let condition = self.clause(&["CONDITION"], Self::simple_value)?;
        let names = if condition.is_some() { CONDITION_ITEMS } else { STATEMENT_ITEMS };
        let items = self.list(|p| {
            let variable = if p.at(Kind::UserVariable) { p.simple_value()? } else { p.local_variable()? };
            p.expect(Kind::Eq)?;
            Ok((p.item(names)?, variable))
        })?;
        Ok(GetDiagnostics { is_stacked, condition, items })
    }
}
