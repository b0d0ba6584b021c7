//! FLUSH.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{Flush, Flushed, Statement};

impl<'a> Parser<'a> {
    pub(super) fn flush(&mut self) -> Result<Statement<'a>> {
        self.eat_any(&["LOCAL", "NO_WRITE_TO_BINLOG"]);
        if !self.eat_any(&["TABLE", "TABLES"]) {
            return Ok(Statement::Flush(Flush::Others(self.list(Self::flushed)?)));
        }
        let names = if self.at_name() { self.list(Self::table_name)? } else { Vec::new() };
        if !names.is_empty() && self.eat_phrase(&["FOR", "EXPORT"])? {
            return Err(Error::unsupported("FLUSH TABLES FOR EXPORT"));
        }
        let with_read_lock = self.eat_phrase(&["WITH", "READ", "LOCK"])?;
        Ok(Statement::Flush(Flush::Tables { names, with_read_lock }))
    }

    fn flushed(&mut self) -> Result<Flushed> {
        let token = self.token;
        let keyword = self.take(self.keyword());
        match keyword.as_str() {
            "LOGS" => Ok(Flushed::Logs),
            "PRIVILEGES" => Ok(Flushed::Privileges),
            "STATUS" => Ok(Flushed::Status),
            "ENGINE" => self.expect_word("LOGS").map(|()| Flushed::EngineLogs),
            "ERROR" | "GENERAL" | "SLOW" => self.expect_word("LOGS").map(|()| Flushed::TextLogs),
            "BINARY" => self.expect_word("LOGS").map(|()| Flushed::BinaryLogs),
            "RELAY" => {
                self.expect_word("LOGS").and_then(|()| self.default_channel()).map(|()| Flushed::RelayLogs)
            }
            "USER_RESOURCES" => Ok(Flushed::UserResources),
            "OPTIMIZER_COSTS" => Err(Error::unsupported("FLUSH OPTIMIZER_COSTS")),
            _ => self.unexpected_at(token),
        }
    }
}
