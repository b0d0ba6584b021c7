//! The statements of replication and the binary log, in their present spellings and their older ones.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{OptionValue, ReplicaCommand, ReplicaThreads, ReplicationStatement, SourceOption, Wording};
use crate::lexer::Kind;

use ReplicationStatement as Statement;

impl<'a> Parser<'a> {
    /// One of these statements, if it begins here.
    pub(super) fn replication_statement(&mut self) -> Result<Option<Statement<'a>>> {
        let verb = self.keyword();
        if verb.as_str() == "BINLOG" {
            self.advance();
            return self.string().map(|events| Some(Statement::Replay(events)));
        }
        let subject = self.keyword_of(self.peek());
        let rest: fn(&mut Self) -> Result<Statement<'a>> = match (verb.as_str(), subject.as_str()) {
            ("CHANGE", "MASTER") => Self::change_source,
            ("CHANGE", "REPLICATION") => |p| {
                p.refuse(&["FILTER"], "replication filters")?;
                p.expect_word("SOURCE").and_then(|()| p.change_source())
            },
            ("START", "REPLICA" | "SLAVE") => |p| {
                let threads = p.replica_threads()?;
                if p.at_any(&["UNTIL", "USER", "PASSWORD", "DEFAULT_AUTH", "PLUGIN_DIR"]) {
                    return p.refuse_word("START REPLICA");
                }
                p.for_replica(ReplicaCommand::Start(threads))
            },
            ("STOP", "REPLICA" | "SLAVE") => {
                |p| p.replica_threads().and_then(|it| p.for_replica(ReplicaCommand::Stop(it)))
            }
            ("RESET", "REPLICA" | "SLAVE") => |p| {
                let forgets_source = p.eat_word("ALL");
                p.for_replica(ReplicaCommand::Reset { forgets_source })
            },
            ("RESET", "MASTER") => Self::reset_log,
            ("RESET", "BINARY") => |p| p.expect_words(&["LOGS", "AND", "GTIDS"]).and_then(|()| p.reset_log()),
            ("PURGE", "BINARY" | "MASTER") => |p| {
                p.expect_word("LOGS")?;
                match p.eat_word("TO") {
                    true => p.quoted_text().map(Statement::PurgeTo),
                    false => p.expect_word("BEFORE").and_then(|()| p.expr()).map(Statement::PurgeBefore),
                }
            },
            ("SHOW", "BINARY") => |p| match p.eat_phrase(&["LOG", "STATUS"])? {
                true => Ok(Statement::ShowPosition),
                false => p.expect_word("LOGS").map(|()| Statement::ShowFiles),
            },
            ("SHOW", "MASTER") => |p| match p.eat_word("STATUS") {
                true => Ok(Statement::ShowPosition),
                false => p.expect_word("LOGS").map(|()| Statement::ShowFiles),
            },
            ("SHOW", "BINLOG") => |p| {
                p.expect_word("EVENTS")?;
                let (file, from) =
                    (p.clause(&["IN"], Self::quoted_text)?, p.clause(&["FROM"], Self::integer)?);
                Ok(Statement::ShowEvents { file, from, limit: p.limit()? })
            },
            ("SHOW", "REPLICAS") => |_| Ok(Statement::ShowReplicas(Wording::SourceAndReplica)),
            ("SHOW", "REPLICA") => |p| p.replica_status(Wording::SourceAndReplica),
            ("SHOW", "SLAVE") => |p| match p.eat_word("HOSTS") {
                true => Ok(Statement::ShowReplicas(Wording::MasterAndSlave)),
                false => p.replica_status(Wording::MasterAndSlave),
            },
            _ => return Ok(None),
        };
        self.advance();
        self.advance();
        rest(self).map(Some)
    }

    fn quoted_text(&mut self) -> Result<crate::ast::Name<'a>> {
        if self.at(Kind::String) { self.name_or_string() } else { self.unexpected() }
    }

    /// There is one channel, whose name is empty.
    pub(super) fn default_channel(&mut self) -> Result<()> {
        match self.clause(&["FOR", "CHANNEL"], Self::quoted_text)? {
            Some(name) if !name.is_empty() => Err(Error::unsupported("named replication channels")),
            _ => Ok(()),
        }
    }

    fn for_replica(&mut self, command: ReplicaCommand) -> Result<Statement<'a>> {
        self.default_channel().map(|()| Statement::Replica(command))
    }

    fn change_source(&mut self) -> Result<Statement<'a>> {
        self.expect_word("TO")?;
        let options = self.list(Self::source_option)?;
        self.for_replica(ReplicaCommand::ChangeSource(options))
    }

    fn source_option(&mut self) -> Result<SourceOption> {
        let name = format!("{:.64}", self.any_name()?).to_ascii_uppercase().replace("MASTER_", "SOURCE_");
        self.expect(Kind::Eq)?;
        if self.at(Kind::String) {
            // The usual error would quote it, and it may be a password.
            let text = String::from_utf8(self.string()?.into_owned());
            let text = text.map_err(|_| Error::unsupported(format_args!("a {name} that is not UTF-8")))?;
            return Ok(SourceOption { name, value: OptionValue::Text(text) });
        }
        let written = str::from_utf8(self.token.span.of(self.sql)).ok().filter(|_| !self.at(Kind::Word));
        match written.and_then(|text| text.parse().ok()) {
            Some(number) => Ok(SourceOption { name, value: self.take(OptionValue::Number(number)) }),
            None if self.at(Kind::Word) || self.at(Kind::Open) => {
                Err(Error::unsupported(format_args!("this value for the replication option {name}")))
            }
            None => self.unexpected(),
        }
    }

    fn replica_threads(&mut self) -> Result<ReplicaThreads> {
        const THREADS: &[&str] = &["SQL_THREAD", "IO_THREAD", "RELAY_THREAD"];
        if !self.at_any(THREADS) {
            return Ok(ReplicaThreads::BOTH);
        }
        let are_appliers = self.list(|p| {
            let is_applier = p.at_word("SQL_THREAD");
            p.expect_any(THREADS).map(|()| is_applier)
        })?;
        Ok(ReplicaThreads { receiver: are_appliers.contains(&false), applier: are_appliers.contains(&true) })
    }

    fn reset_log(&mut self) -> Result<Statement<'a>> {
        Ok(Statement::Reset { first_file: self.clause(&["TO"], Self::integer)? })
    }

    fn replica_status(&mut self, wording: Wording) -> Result<Statement<'a>> {
        self.expect_word("STATUS")?;
        self.default_channel().map(|()| Statement::ShowReplicaStatus(wording))
    }
}
