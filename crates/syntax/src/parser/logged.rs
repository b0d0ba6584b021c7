//! A statement's text as the binary log is to have it: meaning the same to a MySQL that runs it under no account.

use varve_types::access::AccountName;
use varve_types::{Error, Result, SqlMode};

use super::Parser;
use crate::ast::Span;
use crate::lexer::Kind;

/// A part of the text that must change.
#[derive(Clone, Copy)]
pub(super) enum Edit {
    /// CURRENT_USER, or USER().
    Account(Span),
    /// Where a DEFINER has been left out.
    Definer(u32),
    /// Options that MySQL lacks.
    OwnOptions(Span),
}

/// `sql` must be one statement. It loses its semicolon.
pub fn logged_text(sql: &[u8], mode: SqlMode, account: &AccountName) -> Result<Vec<u8>> {
    let mut parser = Parser::new(sql, mode);
    parser.statement()?;
    let (account, mut text, mut copied) = (account.quoted('`'), Vec::new(), 0);
    for &edit in &parser.edits {
        let (span, replacement) = match edit {
            Edit::Account(span) => (span, format!(" {account} ").into_bytes()),
            Edit::Definer(at) => (Span { start: at, end: at }, format!("DEFINER={account} ").into_bytes()),
            Edit::OwnOptions(span) if span.of(sql).windows(2).any(|pair| pair == b"*/") => {
                return Err(Error::unsupported("*/ in COMPACTION, COMPRESSION, TTL or RESOURCE GROUP"));
            }
            Edit::OwnOptions(span) => (span, [b" /*V! ", span.of(sql), b" */ "].concat()),
        };
        text.extend([Span { start: copied, end: span.start }.of(sql), &replacement].concat());
        copied = span.end;
    }
    let end = if parser.at(Kind::Semicolon) { parser.token.span.start as usize } else { sql.len() };
    text.extend(&sql[copied as usize..end]);
    text.truncate(text.iter().rposition(|&byte| !crate::lexer::is_trailing(byte)).map_or(0, |last| last + 1));
    Ok(text)
}

impl Parser<'_> {
    /// A stored program's statements are logged when they run.
    pub(super) fn edit(&mut self, edit: Edit) {
        if !self.locals.is_in_body {
            self.edits.push(edit);
        }
    }

    /// Notes the option that `parse` consumes, with whichever comma would be left over without it.
    pub(super) fn own_option(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (is_hidden_already, comma_before) = (self.lexer.in_version_comment, self.comma_before_cursor());
        let mut start = self.token.span.start;
        parse(self)?;
        if is_hidden_already {
            return Ok(());
        }
        let mut before = comma_before;
        if let Some((earlier, earlier_before)) =
            self.own_options.take().filter(|(it, _)| it.end >= comma_before.end)
        {
            self.edits.pop_if(|_| !self.locals.is_in_body);
            (start, before) = (earlier.start, earlier_before);
        }
        let has_comma_before = before.start < before.end;
        let span = match self.token.kind {
            Kind::Comma if has_comma_before || start == self.list_start => {
                Span { start, end: self.token.span.end }
            }
            Kind::End | Kind::Semicolon if has_comma_before => self.span_from(before.start),
            _ => self.span_from(start),
        };
        let reach = if self.at(Kind::Comma) { self.token.span.end } else { self.consumed };
        self.own_options = Some((Span { start, end: reach }, before));
        self.edit(Edit::OwnOptions(span));
        Ok(())
    }

    /// The last token if that was a comma, and otherwise the empty span after it.
    fn comma_before_cursor(&self) -> Span {
        let is_comma = self.sql[..self.consumed as usize].ends_with(b",");
        Span { start: self.consumed - u32::from(is_comma), end: self.consumed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mysql_is_left_a_whole_statement() {
        for (written, logged) in [
            ("DROP TABLE t ; ", "DROP TABLE t"),
            ("CREATE VIEW v AS SELECT CURRENT_USER", "CREATE DEFINER=`a`@`b` VIEW v AS SELECT CURRENT_USER"),
            ("CREATE DEFINER=x VIEW v AS SELECT 1", "CREATE DEFINER=x VIEW v AS SELECT 1"),
            (
                "CREATE DEFINER=CURRENT_USER() PROCEDURE p() DO 1",
                "CREATE DEFINER= `a`@`b` PROCEDURE p() DO 1",
            ),
            (
                "CREATE PROCEDURE p() ALTER TABLE t TTL=a",
                "CREATE DEFINER=`a`@`b` PROCEDURE p() ALTER TABLE t TTL=a",
            ),
            ("ALTER USER USER() ACCOUNT LOCK", "ALTER USER `a`@`b` ACCOUNT LOCK"),
            ("ALTER USER u RESOURCE GROUP g", "ALTER USER u /*V! RESOURCE GROUP g */"),
            ("ALTER TABLE t REMOVE TTL", "ALTER TABLE t /*V! REMOVE TTL */"),
            ("ALTER TABLE t /*V! TTL=a */", "ALTER TABLE t /*V! TTL=a */"),
            ("ALTER TABLE t TTL=a, COMPACTION=b, FORCE", "ALTER TABLE t /*V! TTL=a, COMPACTION=b, */ FORCE"),
            ("ALTER TABLE t FORCE, TTL=a, COMPACTION=b", "ALTER TABLE t FORCE /*V! , TTL=a, COMPACTION=b */"),
            ("ALTER TABLE t FORCE, TTL=a COMMENT ''", "ALTER TABLE t FORCE, /*V! TTL=a */ COMMENT ''"),
            ("ALTER TABLE t COMMENT '' TTL=a, FORCE", "ALTER TABLE t COMMENT '' /*V! TTL=a */ , FORCE"),
            ("CREATE TABLE t (a INT) TTL=a, COMMENT ''", "CREATE TABLE t (a INT) /*V! TTL=a, */ COMMENT ''"),
        ] {
            let text =
                logged_text(written.as_bytes(), SqlMode::DEFAULT, &AccountName::new("a", "b")).unwrap();
            assert_eq!(
                str::from_utf8(&text).unwrap().split_whitespace().collect::<Vec<_>>().join(" "),
                logged
            );
            crate::parse(&text, SqlMode::DEFAULT).unwrap();
        }
    }
}
