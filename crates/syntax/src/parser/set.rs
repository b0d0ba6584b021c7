//! SET.

use std::borrow::Cow;

use varve_types::Result;

use super::Parser;
use crate::ast::{
    Expr, ExprKind, IsolationLevel, Literal, Name, Scope, SetItem, SetTransaction, Statement, SystemVariable,
};
use crate::keywords::Keyword;
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn set(&mut self) -> Result<Statement<'a>> {
        if self.at_word("TRANSACTION") || self.at(Kind::Word) && self.is_word(self.peek(), "TRANSACTION") {
            return self.set_transaction();
        }
        // A scope holds for the assignments after it too.
        let mut scope = Scope::Session;
        Ok(Statement::Set(self.list(|p| p.set_item(&mut scope))?))
    }

    /// Consumes the name of a scope, if one is here.
    pub(super) fn scope(&mut self) -> Option<Scope> {
        let scope = match Keyword::of(self.token.span.of(self.sql)).as_str() {
            "SESSION" | "LOCAL" => Scope::Session,
            "GLOBAL" => Scope::Global,
            "PERSIST" => Scope::Persist,
            "PERSIST_ONLY" => Scope::PersistOnly,
            _ => return None,
        };
        self.take(Some(scope))
    }

    pub(super) fn set_item(&mut self, scope: &mut Scope) -> Result<SetItem<'a>> {
        if self.at(Kind::UserVariable) {
            let name = self.user_variable()?;
            self.expect_assign()?;
            return Ok(SetItem::User { name, value: self.expr()? });
        }
        if self.eat_word("NAMES") {
            return Ok(SetItem::Names {
                charset: self.charset_or_default()?,
                collation: self.clause(&["COLLATE"], Self::charset_or_default)?.flatten(),
            });
        }
        if self.eat_charset_keyword()? {
            return Ok(SetItem::CharacterSet(self.charset_or_default()?));
        }
        let variable = if self.at(Kind::AtAt) {
            self.system_variable()?
        } else {
            *scope = self.scope().unwrap_or(*scope);
            SystemVariable { scope: Some(*scope), name: self.variable_name()? }
        };
        self.expect_assign()?;
        Ok(SetItem::System { variable, value: self.setting()? })
    }

    pub(super) fn charset_or_default(&mut self) -> Result<Option<Name<'a>>> {
        if self.eat_word("DEFAULT") { Ok(None) } else { self.charset_name().map(Some) }
    }

    /// The value of a system variable, where a bare word means itself.
    fn setting(&mut self) -> Result<Expr<'a>> {
        let span = self.token.span;
        let is_word = self.at_name() || self.at_any(&["ON", "ALL", "BINARY", "ROW", "SYSTEM"]);
        if !is_word
            || self.at_local_variable()
            || !matches!(self.peek().kind, Kind::Comma | Kind::Semicolon | Kind::End)
        {
            return self.expr_or_default();
        }
        let word = match self.any_name()? {
            Cow::Borrowed(word) => Cow::Borrowed(word.as_bytes()),
            Cow::Owned(word) => Cow::Owned(word.into_bytes()),
        };
        Ok(Expr { kind: ExprKind::Literal(Literal::String(word)), span })
    }

    fn set_transaction(&mut self) -> Result<Statement<'a>> {
        let mut set = SetTransaction { scope: self.scope(), isolation: None, access: None };
        self.expect_word("TRANSACTION")?;
        self.list(|p| {
            if set.isolation.is_none() && p.eat_phrase(&["ISOLATION", "LEVEL"])? {
                set.isolation = Some(p.isolation_level()?);
            } else if set.access.is_none() {
                set.access = Some(p.access_mode()?);
            } else {
                return p.unexpected();
            }
            Ok(())
        })?;
        Ok(Statement::SetTransaction(set))
    }

    fn isolation_level(&mut self) -> Result<IsolationLevel> {
        if self.eat_word("SERIALIZABLE") {
            return Ok(IsolationLevel::Serializable);
        }
        if self.eat_phrase(&["REPEATABLE", "READ"])? {
            return Ok(IsolationLevel::RepeatableRead);
        }
        self.expect_word("READ")?;
        if self.eat_word("COMMITTED") {
            return Ok(IsolationLevel::ReadCommitted);
        }
        self.expect_word("UNCOMMITTED")?;
        Ok(IsolationLevel::ReadUncommitted)
    }
}
