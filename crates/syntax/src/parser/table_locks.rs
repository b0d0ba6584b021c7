//! LOCK TABLES and UNLOCK TABLES, and the TEMPORARY of CREATE and DROP.

use varve_types::Result;

use super::Parser;
use crate::ast::{Statement, TableLock};

impl<'a> Parser<'a> {
    /// A statement about what belongs to one session, if one begins here.
    pub(super) fn session_tables(&mut self) -> Result<Option<Statement<'a>>> {
        let (verb, next) = (self.keyword(), self.keyword_of(self.peek()));
        let rest: fn(&mut Self) -> Result<Statement<'a>> = match (verb.as_str(), next.as_str()) {
            ("LOCK", "TABLE" | "TABLES") => |p| Ok(Statement::LockTables(p.list(Self::table_lock)?)),
            ("UNLOCK", "TABLE" | "TABLES") => |_| Ok(Statement::UnlockTables),
            ("CREATE", "TEMPORARY") => |p| p.temporary(Self::create),
            ("DROP", "TEMPORARY") => |p| p.temporary(Self::drop),
            _ => return Ok(None),
        };
        self.advance();
        self.advance();
        rest(self).map(Some)
    }

    fn temporary(&mut self, rest: fn(&mut Self) -> Result<Statement<'a>>) -> Result<Statement<'a>> {
        if self.at_any(&["TABLE", "TABLES"]) {
            Ok(Statement::Temporary(rest(self)?.into()))
        } else {
            self.unexpected()
        }
    }

    fn table_lock(&mut self) -> Result<TableLock<'a>> {
        let (name, alias) = (self.table_name()?, self.table_alias()?);
        let for_writing = !self.eat_word("READ");
        if for_writing {
            self.expect_word("WRITE")?;
        } else {
            self.eat_word("LOCAL");
        }
        Ok(TableLock { name, alias, for_writing })
    }
}
