//! SHOW and DESCRIBE.

use varve_types::Result;

use super::Parser;
use crate::ast::{Name, Show, ShowFilter, ShowKind, Statement, TableName};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn show(&mut self) -> Result<Statement<'a>> {
        let kind = self.show_kind()?;
        let (takes_like, takes_where) = match kind {
            ShowKind::CreateTable(_)
            | ShowKind::CreateView(_)
            | ShowKind::CreateDatabase { .. }
            | ShowKind::Warnings { .. }
            | ShowKind::WarningCount { .. }
            | ShowKind::Engines
            | ShowKind::EngineStatus
            | ShowKind::ProcessList { .. } => (false, false),
            ShowKind::Index(_) | ShowKind::DdlJobs => (false, true),
            _ => (true, true),
        };
        let filter = if takes_like && self.eat_word("LIKE") {
            Some(ShowFilter::Like(self.string()?))
        } else if takes_where && self.eat_word("WHERE") {
            Some(ShowFilter::Where(self.expr()?))
        } else {
            None
        };
        Ok(Statement::Show(Box::new(Show { kind, filter })))
    }

    /// `DESCRIBE table [column]`
    pub(super) fn describe(&mut self) -> Result<Statement<'a>> {
        let kind = ShowKind::Columns { table: self.table_name()?, full: false };
        let pattern = (self.at(Kind::String) || self.at_name()).then(|| self.name_or_string()).transpose()?;
        let filter = pattern.map(|pattern| ShowFilter::Like(pattern.into_owned().into_bytes().into()));
        Ok(Statement::Show(Box::new(Show { kind, filter })))
    }

    fn show_kind(&mut self) -> Result<ShowKind<'a>> {
        if self.eat_charset_keyword()? {
            return Ok(ShowKind::CharacterSet);
        }
        let full = self.eat_word("FULL");
        let global = self.at_word("GLOBAL");
        let scoped = !full && self.eat_any(&["GLOBAL", "SESSION", "LOCAL"]);
        let token = self.token;
        let keyword = self.take(self.keyword());
        Ok(match keyword.as_str() {
            "VARIABLES" if !full => ShowKind::Variables { global },
            "STATUS" if !full => ShowKind::Status { global },
            _ if scoped => return self.unexpected_at(token),
            "TABLES" => ShowKind::Tables { database: self.source_database()?, full },
            "COLUMNS" | "FIELDS" => ShowKind::Columns { table: self.source_table()?, full },
            "PROCESSLIST" => ShowKind::ProcessList { full },
            _ if full => return self.unexpected_at(token),
            "DATABASES" | "SCHEMAS" => ShowKind::Databases,
            "INDEX" | "INDEXES" | "KEYS" => ShowKind::Index(self.source_table()?),
            "TABLE" => {
                self.expect_word("STATUS")?;
                ShowKind::TableStatus { database: self.source_database()? }
            }
            "EVENTS" => ShowKind::Events { database: self.source_database()? },
            "CREATE" => self.show_create()?,
            "WARNINGS" => ShowKind::Warnings { errors_only: false, limit: self.limit()? },
            "ERRORS" => ShowKind::Warnings { errors_only: true, limit: self.limit()? },
            "COUNT" => {
                self.bracketed(|p| p.expect(Kind::Star))?;
                let errors_only = self.at_word("ERRORS");
                self.expect_any(&["ERRORS", "WARNINGS"]).map(|()| ShowKind::WarningCount { errors_only })?
            }
            "DDL" => self.expect_word("JOBS").map(|()| ShowKind::DdlJobs)?,
            "ENGINES" => ShowKind::Engines,
            "ENGINE" if self.eat_phrase(&["VARVE", "STATUS"])? => ShowKind::EngineStatus,
            "STORAGE" => self.expect_word("ENGINES").map(|()| ShowKind::Engines)?,
            "COLLATION" => ShowKind::Collation,
            subject @ ("ENGINE" | "EXTENDED" | "FUNCTION" | "OPEN" | "PLUGINS" | "PRIVILEGES"
            | "PROCEDURE" | "PROFILE" | "PROFILES" | "RELAYLOG") => {
                return self.refuse_word(&format!("SHOW {subject}"));
            }
            _ => return self.unexpected_at(token),
        })
    }

    fn show_create(&mut self) -> Result<ShowKind<'a>> {
        if self.eat_word("TABLE") {
            return Ok(ShowKind::CreateTable(self.table_name()?));
        }
        if self.eat_word("VIEW") {
            return Ok(ShowKind::CreateView(self.table_name()?));
        }
        if self.at_word("EVENT") {
            return self.refuse_word("SHOW CREATE");
        }
        self.expect_any(&["DATABASE", "SCHEMA"])?;
        Ok(ShowKind::CreateDatabase { if_not_exists: self.if_not_exists()?, name: self.name()? })
    }

    fn source_database(&mut self) -> Result<Option<Name<'a>>> {
        self.eat_any(&["FROM", "IN"]).then(|| self.name()).transpose()
    }

    fn source_table(&mut self) -> Result<TableName<'a>> {
        self.expect_any(&["FROM", "IN"])?;
        let table = self.table_name()?;
        Ok(TableName { database: self.source_database()?.or(table.database), name: table.name })
    }
}
