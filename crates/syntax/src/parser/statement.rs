//! Tells statements apart by their first words, and parses the short ones.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{AccessMode, ExplainFormat, Export, JobCommand, Statement};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        if let Some(statement) = self.explainable()? {
            return Ok(statement);
        }
        if let Some(statement) = self.account_statement()? {
            return Ok(statement);
        }
        if let Some(statement) = self.group_statement()? {
            return Ok(statement);
        }
        if let Some(statement) = self.session_tables()? {
            return Ok(statement);
        }
        if let Some(statement) = self.program_statement()? {
            return Ok(Statement::Program(statement.into()));
        }
        if let Some(statement) = self.replication_statement()? {
            return Ok(Statement::Replication(statement.into()));
        }
        if self.at_view_definition() {
            return self.view_definition();
        }
        let rest: fn(&mut Self) -> Result<Statement<'a>> = match self.keyword().as_str() {
            "BEGIN" => Self::begin,
            "COMMIT" => Self::commit,
            "ROLLBACK" => Self::rollback,
            "START" => Self::start,
            "SAVEPOINT" => |p| Ok(Statement::Savepoint(p.name()?)),
            "RELEASE" => Self::release,
            "SET" => Self::set,
            "SHOW" => Self::show,
            "USE" => |p| Ok(Statement::Use(p.name()?)),
            "DO" => |p| Ok(Statement::Do(p.list(Self::expr)?)),
            "KILL" => Self::kill,
            "PAUSE" => |p| p.steer_job(JobCommand::Pause),
            "RESUME" => |p| p.steer_job(JobCommand::Resume),
            "CANCEL" => |p| p.steer_job(JobCommand::Cancel),
            "EXPLAIN" | "DESCRIBE" | "DESC" => Self::explain,
            "CREATE" => Self::create,
            "ALTER" if self.is_word(self.peek(), "TABLE") => Self::alter_table,
            "ALTER" if self.is_word(self.peek(), "DATABASE") || self.is_word(self.peek(), "SCHEMA") => {
                Self::alter_database
            }
            "RENAME" => Self::rename_table,
            "DROP" => Self::drop,
            "FLUSH" => Self::flush,
            "LOAD" if self.is_word(self.peek(), "DATA") => Self::load,
            "TRUNCATE" => Self::truncate,
            "OPTIMIZE" | "ANALYZE" | "CHECK" => return self.maintain(),
            "ALTER" | "CACHE" | "CHANGE" | "CHECKSUM" | "IMPORT" | "INSTALL" | "LOAD" | "LOCK" | "PURGE"
            | "REPAIR" | "RESET" | "STOP" | "UNINSTALL" | "UNLOCK" | "XA" => {
                let verb = self.take(self.keyword());
                return if self.at(Kind::Word) { self.refuse_word(verb.as_str()) } else { self.unexpected() };
            }
            "CLONE" | "HANDLER" | "HELP" | "RESTART" | "SHUTDOWN" => return self.refuse_word(""),
            _ if self.at(Kind::End) => return Ok(Statement::Empty),
            _ => return self.unexpected(),
        };
        self.advance();
        rest(self)
    }

    /// A statement that has a plan, if one begins here.
    fn explainable(&mut self) -> Result<Option<Statement<'a>>> {
        if self.at_any(&["INSERT", "REPLACE"]) {
            return Ok(Some(Statement::Insert(self.insert()?.into())));
        }
        let with = self.with()?;
        Ok(Some(match self.keyword().as_str() {
            "UPDATE" => Statement::Update(self.update(with)?.into()),
            "DELETE" => Statement::Delete(self.delete(with)?.into()),
            _ if with.is_some() || self.at_query() || self.at(Kind::Open) => {
                let query = self.query_after(with)?;
                match self.into_file.take() {
                    Some(into) => Statement::Export(Export { query, into }.into()),
                    None => Statement::Select(query.into(), std::mem::take(&mut self.into)),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn explain(&mut self) -> Result<Statement<'a>> {
        let analyzes = self.eat_word("ANALYZE");
        let mut format = if analyzes { ExplainFormat::Analyze } else { ExplainFormat::Table };
        if self.at_word("FORMAT") && self.peek().kind == Kind::Eq {
            self.advance();
            self.advance();
            match (self.name_or_string()?.to_ascii_uppercase().as_str(), analyzes) {
                ("TRADITIONAL", false) | ("TREE", true) => {}
                ("TREE", false) => format = ExplainFormat::Tree,
                (name, _) => return Err(Error::unsupported(format_args!("EXPLAIN FORMAT={name:.64}"))),
            }
        }
        self.refuse(&["FOR"], "EXPLAIN FOR")?;
        match self.explainable()? {
            Some(statement) => Ok(Statement::Explain(Box::new(statement), format)),
            None if format == ExplainFormat::Table => self.describe(),
            None => self.unexpected(),
        }
    }

    fn kill(&mut self) -> Result<Statement<'a>> {
        let query_only = !self.eat_word("CONNECTION") && self.eat_word("QUERY");
        Ok(Statement::Kill { query_only, id: self.expr()? })
    }

    fn steer_job(&mut self, command: JobCommand) -> Result<Statement<'a>> {
        self.expect_word("DDL").and_then(|()| self.expect_word("JOB"))?;
        Ok(Statement::SteerJob { command, id: self.integer()? })
    }

    fn begin(&mut self) -> Result<Statement<'a>> {
        self.eat_word("WORK");
        Ok(Statement::Begin { access: None, consistent_snapshot: false, from_session: None })
    }

    fn start(&mut self) -> Result<Statement<'a>> {
        if self.at_word("GROUP_REPLICATION") {
            return self.refuse_word("START");
        }
        self.expect_word("TRANSACTION")?;
        let (mut access, mut consistent_snapshot, mut from_session) = (None, false, None);
        if self.at(Kind::Word) {
            self.list(|p| {
                if p.eat_phrase(&["WITH", "CONSISTENT", "SNAPSHOT"])? {
                    consistent_snapshot = true;
                    if p.eat_phrase(&["FROM", "SESSION"])? {
                        from_session = Some(p.expr()?);
                    }
                    return Ok(());
                }
                let mode = p.access_mode()?;
                if access.replace(mode).is_some_and(|earlier| earlier != mode) {
                    p.unexpected()
                } else {
                    Ok(())
                }
            })?;
        }
        Ok(Statement::Begin { access, consistent_snapshot, from_session })
    }

    pub(super) fn access_mode(&mut self) -> Result<AccessMode> {
        self.expect_word("READ")?;
        if self.eat_word("ONLY") {
            return Ok(AccessMode::ReadOnly);
        }
        self.expect_word("WRITE")?;
        Ok(AccessMode::ReadWrite)
    }

    fn commit(&mut self) -> Result<Statement<'a>> {
        self.eat_word("WORK");
        Ok(Statement::Commit { chain: self.completion()? })
    }

    fn rollback(&mut self) -> Result<Statement<'a>> {
        self.eat_word("WORK");
        if !self.eat_word("TO") {
            return Ok(Statement::Rollback { chain: self.completion()? });
        }
        self.eat_word("SAVEPOINT");
        Ok(Statement::RollbackToSavepoint(self.name()?))
    }

    /// `[AND [NO] CHAIN] [[NO] RELEASE]`. Gives whether to chain.
    fn completion(&mut self) -> Result<bool> {
        let mut chain = false;
        if self.eat_word("AND") {
            chain = !self.eat_word("NO");
            self.expect_word("CHAIN")?;
        }
        self.refuse(&["RELEASE"], "RELEASE after COMMIT or ROLLBACK")?;
        self.eat_phrase(&["NO", "RELEASE"])?;
        Ok(chain)
    }

    fn release(&mut self) -> Result<Statement<'a>> {
        self.expect_word("SAVEPOINT")?;
        Ok(Statement::ReleaseSavepoint(self.name()?))
    }
}
