//! The opening words of the statements with which a dump replaces an object.
//!
//! One who means to skip such a statement needs only its object and its end. The rest may be in another server's
//! dialect, so it is not parsed.

use varve_types::{Result, SqlMode};

use super::Parser;
use crate::ast::TableName;
use crate::lexer::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestoreStep {
    /// With IF EXISTS, and of one object.
    Drop,
    Create,
    /// Of one table, for writing.
    Lock,
    /// DISABLE KEYS or ENABLE KEYS.
    ToggleKeys,
    /// INSERT or REPLACE, into a table that is named without its database.
    Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestoredKind {
    Database,
    /// Or a view.
    Table,
    Procedure,
}

pub struct Restoring<'a> {
    pub step: RestoreStep,
    pub kind: RestoredKind,
    pub name: TableName<'a>,
    parser: Parser<'a>,
}

impl<'a> Restoring<'a> {
    /// What the first statement of `sql` does, if it has one of those forms.
    pub fn read(sql: &'a [u8], mode: SqlMode) -> Option<Self> {
        u32::try_from(sql.len()).ok()?;
        let mut parser = Parser::new(sql, mode);
        let (step, kind, name) = parser.restore_opening()?;
        Some(Self { step, kind, name, parser })
    }

    /// Where the next statement starts, or the length of the text if there is none.
    pub fn end(self) -> Result<usize> {
        let Self { step, kind, mut parser, .. } = self;
        // Only its grammar tells which semicolon ends a body.
        if (step, kind) == (RestoreStep::Create, RestoredKind::Procedure) {
            return super::parse(parser.sql, parser.mode).map(|parsed| parsed.end);
        }
        while !parser.is_at_last() && !parser.at(Kind::Invalid) {
            parser.advance();
        }
        parser.end_of_statement()
    }
}

impl<'a> Parser<'a> {
    fn is_at_last(&self) -> bool {
        self.at(Kind::End) || self.at(Kind::Semicolon)
    }

    fn restore_opening(&mut self) -> Option<(RestoreStep, RestoredKind, TableName<'a>)> {
        let step = match self.keyword().as_str() {
            "DROP" => RestoreStep::Drop,
            "CREATE" => RestoreStep::Create,
            "LOCK" => RestoreStep::Lock,
            "ALTER" => RestoreStep::ToggleKeys,
            "INSERT" | "REPLACE" => RestoreStep::Fill,
            _ => return None,
        };
        self.advance();
        match step {
            RestoreStep::Create => self.skip_definition_clauses().ok()?,
            RestoreStep::Fill => while self.eat_any(&["DELAYED", "IGNORE"]) {},
            _ => {}
        }
        let kind = match (step, self.take(self.keyword()).as_str()) {
            (RestoreStep::Drop, "DATABASE") => RestoredKind::Database,
            (RestoreStep::Drop | RestoreStep::Create, "PROCEDURE") => RestoredKind::Procedure,
            (RestoreStep::Drop | RestoreStep::Create, "TABLE" | "VIEW")
            | (RestoreStep::Lock, "TABLES")
            | (RestoreStep::ToggleKeys, "TABLE")
            | (RestoreStep::Fill, "INTO") => RestoredKind::Table,
            _ => return None,
        };
        let is_conditional = match step {
            RestoreStep::Drop => self.eat_phrase(&["IF", "EXISTS"]).ok()?,
            _ => self.if_not_exists().ok()?,
        };
        let name = self.table_name().ok()?;
        let has_form = match step {
            RestoreStep::Drop => is_conditional && self.is_at_last(),
            RestoreStep::Create => true,
            RestoreStep::Lock => self.eat_word("WRITE") && self.is_at_last(),
            RestoreStep::ToggleKeys => {
                self.eat_any(&["DISABLE", "ENABLE"]) && self.eat_word("KEYS") && self.is_at_last()
            }
            RestoreStep::Fill => name.database.is_none() && (self.at(Kind::Open) || self.at_word("VALUES")),
        };
        has_form.then_some((step, kind, name))
    }

    /// Those that stand between CREATE and VIEW or PROCEDURE.
    fn skip_definition_clauses(&mut self) -> Result<()> {
        self.clause(&["ALGORITHM"], Self::skip_option_value)?;
        self.clause(&["DEFINER"], |p| p.option_value(Self::who))?;
        self.clause(&["SQL", "SECURITY"], Self::skip_option_value).map(drop)
    }
}
