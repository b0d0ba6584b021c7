//! What each statement of a dump is for. One that no dump has is refused, because loading in parallel or a second time
//! could change what it does.

use std::fmt;

use crate::archive::split::Statement;
use crate::archive::tokens::{Token, Tokens};
use crate::archive::{Error, Result, full_name};
use crate::quote::identifier;

/// Tables and views share their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Tables,
    Procedures,
    Functions,
    Triggers,
    Events,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub space: Space,
    pub database: String,
    pub name: String,
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&full_name(&self.database, &self.name))
    }
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    /// The loader has its own way with locks, transactions, the binary log and the server's settings.
    Ignored,
    /// It would make the server a replica.
    Replication,
    Gtids(String),
    Setting,
    Use(String),
    CreateDatabase(String),
    CreateTable(Object),
    /// A view or a program.
    Create(Object),
    Drop(Object),
    Rows,
    Account,
    /// It does no harm if it is repeated.
    Upkeep,
}

/// `database` is the current one.
pub fn classify(statement: &Statement<'_>, database: Option<&str>) -> Result<Kind> {
    let mut tokens = Tokens::new(statement.sql);
    let Some(verb) = tokens.next() else { return Ok(Kind::Ignored) };
    let kind = match &verb.text.to_ascii_uppercase()[..] {
        b"INSERT" | b"REPLACE" if !statement.has_variable && !statement.reads_rows => {
            database.ok_or_else(no_database)?;
            Some(Kind::Rows)
        }
        b"SET" if !statement.reads_rows => Some(setting(tokens)),
        b"USE" => tokens.next().map(|name| Kind::Use(name.unquoted())),
        b"CREATE" | b"DROP" => definition(verb.is("CREATE"), statement, tokens, database)?,
        b"ALTER" if tokens.eat("DATABASE") => Some(Kind::Upkeep),
        b"ALTER" if tokens.eat("USER") => Some(Kind::Account),
        b"ALTER" => {
            let tokens: Vec<Token<'_>> = tokens.take(7).collect();
            matches!(&tokens[..], [_, _, .., toggle, keys] if toggle.is_any(&["DISABLE", "ENABLE"]) && keys.is("KEYS"))
                .then_some(Kind::Ignored)
        }
        b"ANALYZE" => Some(Kind::Upkeep),
        b"GRANT" | b"REVOKE" => Some(Kind::Account),
        b"START" if tokens.eat("TRANSACTION") => Some(Kind::Ignored),
        b"CHANGE" | b"START" | b"STOP" => Some(Kind::Replication),
        b"LOCK" | b"UNLOCK" | b"BEGIN" | b"COMMIT" | b"FLUSH" => Some(Kind::Ignored),
        _ => None,
    };
    kind.ok_or_else(|| {
        let start = String::from_utf8_lossy(&statement.sql[..statement.sql.len().min(60)]);
        Error::Refused(format!("{start:?} is not a dump's statement. Run such a script with varve sql"))
    })
}

fn no_database() -> Error {
    Error::Refused("the file names no database, so it needs --database".into())
}

fn setting(mut tokens: Tokens<'_>) -> Kind {
    if tokens.eat("@") && !tokens.eat("@") {
        return Kind::Setting;
    }
    let is_global = ["GLOBAL", "PERSIST", "PERSIST_ONLY"].iter().any(|scope| tokens.eat(scope));
    let _scope = (tokens.eat("SESSION"), tokens.eat("."));
    if tokens.eat("gtid_purged") {
        let strings = tokens.filter(|token| token.text.starts_with(b"'")).map(|token| token.unquoted());
        Kind::Gtids(strings.collect::<String>().replace(|it: char| it == '+' || it.is_whitespace(), ""))
    } else if is_global
        || tokens.eat("sql_log_bin")
        || tokens.eat("autocommit")
        || is_misread_setting(&tokens)
    {
        Kind::Ignored
    } else if tokens.eat("PASSWORD") || tokens.eat("DEFAULT") {
        Kind::Account
    } else {
        Kind::Setting
    }
}

/// Before a routine, mydumper 0.10 writes these from the wrong columns of what MySQL 8.4 tells it.
fn is_misread_setting(tokens: &Tokens<'_>) -> bool {
    match &tokens.clone().take(4).collect::<Vec<_>>()[..] {
        [name, _] => name.is_any(&["character_set_client", "character_set_results"]),
        [name, _, value] => {
            name.is("collation_connection")
                && !value.text.contains(&b'_')
                && !value.is_any(&["binary", "DEFAULT"])
        }
        _ => false,
    }
}

fn definition(
    creates: bool,
    statement: &Statement<'_>,
    mut tokens: Tokens<'_>,
    database: Option<&str>,
) -> Result<Option<Kind>> {
    while let Some(word) = tokens.next() {
        let space = match &word.text.to_ascii_uppercase()[..] {
            b"OR" | b"REPLACE" | b"SQL" | b"SECURITY" | b"DEFINER" | b"INVOKER" | b"ALGORITHM" => continue,
            // The algorithm, or a part of the definer.
            b"=" | b"@" => {
                tokens.next();
                let _call = tokens.eat("(") && tokens.eat(")");
                continue;
            }
            b"USER" | b"ROLE" if creates => return Ok(Some(Kind::Account)),
            b"DATABASE" | b"SCHEMA" if creates => {
                return Ok(name_after_guard(&mut tokens).map(Kind::CreateDatabase));
            }
            b"DATABASE" | b"SCHEMA" => return Ok(Some(Kind::Ignored)),
            b"TABLE" if creates && statement.reads_rows => break,
            b"TABLE" | b"VIEW" => Space::Tables,
            b"PROCEDURE" => Space::Procedures,
            b"FUNCTION" => Space::Functions,
            b"TRIGGER" => Space::Triggers,
            b"EVENT" => Space::Events,
            _ => break,
        };
        let Some(first) = name_after_guard(&mut tokens) else { break };
        let (database, name) = match tokens.eat(".").then(|| tokens.next()).flatten() {
            Some(name) => (first, name.unquoted()),
            None => (database.ok_or_else(no_database)?.into(), first),
        };
        let object = Object { space, database, name };
        return Ok(match creates {
            true if word.is("TABLE") => Some(Kind::CreateTable(object)),
            true => Some(Kind::Create(object)),
            false => (!tokens.eat(",")).then_some(Kind::Drop(object)),
        });
    }
    Ok(None)
}

fn name_after_guard(tokens: &mut Tokens<'_>) -> Option<String> {
    let _guard = tokens.eat("IF") && (tokens.eat("NOT") | tokens.eat("EXISTS"));
    tokens.next().map(|name| name.unquoted())
}

/// A CREATE DATABASE that does not depend on `ANSI_QUOTES`.
pub fn requoted(create: &[u8], name: &str) -> Vec<u8> {
    let mut tokens = Tokens::new(create);
    tokens.find(|token| token.is_any(&["DATABASE", "SCHEMA"]));
    let _guard = tokens.eat("IF") && tokens.eat("NOT") && tokens.eat("EXISTS");
    match tokens.next().filter(|token| token.text.starts_with(b"\"")).map(|token| token.span()) {
        Some(span) => [&create[..span.start], identifier(name).as_bytes(), &create[span.end..]].concat(),
        None => create.to_vec(),
    }
}

/// The one that a CREATE TABLE names.
pub fn engine(create: &[u8]) -> Option<String> {
    let mut tokens = Tokens::new(create);
    while let Some(token) = tokens.next() {
        if token.is("ENGINE") && tokens.eat("=") {
            return tokens.next().map(|name| name.unquoted());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::split::Ending;

    fn kind_of(sql: &str) -> Result<Kind> {
        classify(
            &Statement {
                sql: sql.as_bytes(),
                line: 1,
                ending: Ending::Delimiter,
                has_variable: false,
                reads_rows: false,
            },
            Some("d"),
        )
    }

    #[test]
    fn the_statements_of_dumps_are_known() {
        let object = |space, database: &str| Object { space, database: database.into(), name: "n".into() };
        for (sql, kind) in [
            (
                "/*!50003 CREATE*/ /*!50017 DEFINER=`view`@`%`*/ /*!50003 TRIGGER n",
                Kind::Create(object(Space::Triggers, "d")),
            ),
            (
                "CREATE ALGORITHM=MERGE SQL SECURITY DEFINER VIEW `e`.`n` AS",
                Kind::Create(object(Space::Tables, "e")),
            ),
            ("create table if not exists \"n\" (", Kind::CreateTable(object(Space::Tables, "d"))),
            ("/*!50003 DROP FUNCTION IF EXISTS `n` */", Kind::Drop(object(Space::Functions, "d"))),
            ("CREATE DATABASE /*!32312 IF NOT EXISTS*/ `a``b`", Kind::CreateDatabase("a`b".into())),
            ("SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'a:1,\nb:2'", Kind::Gtids("a:1,b:2".into())),
            ("SET @@SESSION.SQL_LOG_BIN= 0", Kind::Ignored),
            ("SET character_set_client = ", Kind::Ignored),
            ("SET collation_connection = utf8mb4", Kind::Ignored),
            ("SET collation_connection = utf8mb4_bin", Kind::Setting),
            ("SET @autocommit = @@SESSION.SQL_LOG_BIN", Kind::Setting),
            ("/*!40000 ALTER TABLE `n` DISABLE KEYS */", Kind::Ignored),
            ("/*!40000 DROP DATABASE IF EXISTS `d`*/", Kind::Ignored),
        ] {
            assert_eq!(kind_of(sql).unwrap(), kind, "{sql}");
        }
        for sql in
            ["TRUNCATE n", "DROP TABLE n, o", "ALTER TABLE n DROP c", "CREATE TEMPORARY TABLE n (a INT)"]
        {
            assert!(kind_of(sql).is_err(), "{sql}");
        }
    }
}
