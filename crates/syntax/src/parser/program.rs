//! The statements that define, show and call stored programs, and those of dynamic SQL.

use varve_types::{Error, Result};

use super::Parser;
use super::locals::Locals;
use super::logged::Edit;
use crate::ast::{
    BodyKind, ColumnDef, CreateRoutine, CreateTrigger, Definer, ParameterMode, ProgramDefinition,
    ProgramListing, ProgramStatement, RoutineCall, RoutineKind, RoutineTraits, ShowFilter, TableName,
    TriggerEvent, TriggerTiming,
};
use crate::error::program as error;
use crate::lexer::{Kind, without_version_marks};

const PROGRAMS: [&str; 3] = ["PROCEDURE", "FUNCTION", "TRIGGER"];
const DATA_ACCESS: [&str; 4] = ["CONTAINS SQL", "NO SQL", "READS SQL DATA", "MODIFIES SQL DATA"];
/// `DEFINER = CURRENT_USER ( )`
const MAX_DEFINER_TOKENS: usize = 5;

impl<'a> Parser<'a> {
    /// One of these statements, if it begins here.
    pub(super) fn program_statement(&mut self) -> Result<Option<ProgramStatement<'a>>> {
        let (verb, next) = (self.keyword(), self.keyword_of(self.peek()));
        let rest: fn(&mut Self) -> Result<ProgramStatement<'a>> = match (verb.as_str(), next.as_str()) {
            ("PREPARE", _) => Self::prepare,
            ("EXECUTE", _) => Self::execute,
            ("DEALLOCATE", _) | ("DROP", "PREPARE") => {
                |p| p.expect_word("PREPARE").and_then(|()| p.name()).map(ProgramStatement::Deallocate)
            }
            ("CALL", _) => Self::procedure_call,
            ("SIGNAL", _) => |p| p.signal(false).map(ProgramStatement::Signal),
            ("RESIGNAL", _) => |p| p.signal(true).map(ProgramStatement::Signal),
            ("GET", _) => |p| p.get_diagnostics().map(ProgramStatement::GetDiagnostics),
            ("CREATE", kind)
                if PROGRAMS.contains(&kind) || (kind == "DEFINER" && self.names_program_soon()) =>
            {
                |p| p.create_program().map(ProgramStatement::Define)
            }
            ("ALTER", "PROCEDURE" | "FUNCTION") => |p| p.alter_routine().map(ProgramStatement::Define),
            ("DROP", kind) if PROGRAMS.contains(&kind) => |p| p.drop_program().map(ProgramStatement::Define),
            ("SHOW", _) if self.shows_programs() => Self::show_programs,
            _ => return Ok(None),
        };
        self.advance();
        rest(self).map(Some)
    }

    /// Whether the DEFINER that comes is a program's, and not a view's.
    fn names_program_soon(&self) -> bool {
        let mut ahead = self.lexer.clone();
        (0..=MAX_DEFINER_TOKENS).any(|_| PROGRAMS.contains(&self.keyword_of(ahead.next_token()).as_str()))
    }

    fn shows_programs(&self) -> bool {
        let mut ahead = self.lexer.clone();
        let (first, second) = (self.keyword_of(ahead.next_token()), self.keyword_of(ahead.next_token()));
        match (first.as_str(), second.as_str()) {
            ("CREATE", kind) => PROGRAMS.contains(&kind),
            ("PROCEDURE" | "FUNCTION", "STATUS") | ("TRIGGERS", _) | ("FULL", "TRIGGERS") => true,
            _ => false,
        }
    }

    fn prepare(&mut self) -> Result<ProgramStatement<'a>> {
        let name = self.name()?;
        self.expect_word("FROM")?;
        if !self.at(Kind::String) && !self.at(Kind::UserVariable) {
            return self.unexpected();
        }
        Ok(ProgramStatement::Prepare { name, text: self.simple_value()? })
    }

    fn execute(&mut self) -> Result<ProgramStatement<'a>> {
        let name = self.name()?;
        let variable =
            |p: &mut Self| if p.at(Kind::UserVariable) { p.user_variable() } else { p.unexpected() };
        let arguments = self.clause(&["USING"], |p| p.list(variable))?.unwrap_or_default();
        Ok(ProgramStatement::Execute { name, arguments })
    }

    fn procedure_call(&mut self) -> Result<ProgramStatement<'a>> {
        let name = self.table_name()?;
        Ok(ProgramStatement::Call(match self.at(Kind::Open) {
            true => self.routine_call(name)?,
            false => RoutineCall { name, args: Vec::new() },
        }))
    }

    pub(super) fn routine_call(&mut self, name: TableName<'a>) -> Result<RoutineCall<'a>> {
        Ok(RoutineCall { name, args: self.bracketed(|p| p.list_or_empty(Self::expr))? })
    }

    fn routine_kind(&mut self) -> Result<RoutineKind> {
        if self.eat_word("FUNCTION") {
            return Ok(RoutineKind::Function);
        }
        self.expect_word("PROCEDURE").map(|()| RoutineKind::Procedure)
    }

    fn create_program(&mut self) -> Result<ProgramDefinition<'a>> {
        if !self.at_word("DEFINER") {
            self.edit(Edit::Definer(self.token.span.start));
        }
        let definer = self.clause(&["DEFINER"], Self::program_definer)?.flatten();
        if self.locals.is_in_body {
            return Err(error::created_in_program(self.keyword().as_str()));
        }
        self.locals = Locals::of_body();
        let definition = match self.eat_word("TRIGGER") {
            true => ProgramDefinition::CreateTrigger(self.create_trigger(definer)?.into()),
            false => ProgramDefinition::CreateRoutine(self.create_routine(definer)?.into()),
        };
        self.locals = Locals::default();
        Ok(definition)
    }

    fn program_definer(&mut self) -> Result<Option<Definer<'a>>> {
        self.expect(Kind::Eq)?;
        if self.at_word("CURRENT_USER") {
            return self.who().map(|_| None);
        }
        let user = self.name_or_string()?;
        let host = if self.at(Kind::UserVariable) { self.user_variable()? } else { "%".into() };
        Ok(Some(Definer { user, host }))
    }

    fn create_routine(&mut self, definer: Option<Definer<'a>>) -> Result<CreateRoutine<'a>> {
        let (kind, if_not_exists, name) = (self.routine_kind()?, self.if_not_exists()?, self.table_name()?);
        self.refuse(&["RETURNS"], "loadable functions")?;
        self.expect(Kind::Open)?;
        let start = self.consumed;
        let parameters = self.list_or_empty(|p| p.parameter(kind))?;
        let parameters_text = without_version_marks(self.sql, self.mode, start..self.token.span.start);
        self.expect(Kind::Close)?;
        let (returns, body_kind) = match kind {
            RoutineKind::Procedure => (None, BodyKind::Procedure),
            RoutineKind::Function => {
                self.expect_word("RETURNS")?;
                (Some(self.declared_type(&name.name)?), BodyKind::Function)
            }
        };
        let (traits, body) = (self.routine_traits(true)?, self.body_text(body_kind)?);
        Ok(CreateRoutine {
            kind,
            name,
            if_not_exists,
            definer,
            parameters,
            parameters_text,
            returns,
            traits,
            body,
        })
    }

    fn parameter(&mut self, kind: RoutineKind) -> Result<(ParameterMode, ColumnDef<'static>)> {
        let mode = match self.keyword().as_str() {
            _ if kind == RoutineKind::Function => ParameterMode::In,
            "IN" => self.take(ParameterMode::In),
            "OUT" => self.take(ParameterMode::Out),
            "INOUT" => self.take(ParameterMode::InOut),
            _ => ParameterMode::In,
        };
        let name = self.name()?;
        self.locals.add_parameter(&name)?;
        Ok((mode, self.declared_type(&name)?))
    }

    /// The type of a variable, a parameter or a result, as that of a column with no attributes.
    pub(super) fn declared_type(&mut self, name: &str) -> Result<ColumnDef<'static>> {
        let column = self.plain_column()?;
        let collation = self.clause(&["COLLATE"], Self::charset_name)?.map(|name| name.into_owned().into());
        Ok(ColumnDef { name: name.to_owned().into(), collation, ..column })
    }

    fn routine_traits(&mut self, is_new: bool) -> Result<RoutineTraits<'a>> {
        let mut traits = RoutineTraits::default();
        loop {
            let access =
                DATA_ACCESS.into_iter().find(|it| it.split(' ').next().is_some_and(|it| self.at_word(it)));
            if self.is_colon(self.peek()) {
                // The word is the body's label.
                return Ok(traits);
            } else if let Some(access) = access {
                access.split(' ').try_for_each(|word| self.expect_word(word))?;
                traits.data_access = Some(access);
            } else if self.eat_word("COMMENT") {
                traits.comment = Some(self.string()?);
            } else if self.eat_word("LANGUAGE") {
                if !self.eat_word("SQL") {
                    return Err(Error::unsupported(format_args!("LANGUAGE {:.64}", self.name()?)));
                }
            } else if self.eat_phrase(&["SQL", "SECURITY"])? {
                traits.invoker_security = Some(self.at_word("INVOKER"));
                self.expect_any(&["DEFINER", "INVOKER"])?;
            } else if is_new && self.at_any(&["NOT", "DETERMINISTIC"]) {
                traits.is_deterministic = Some(!self.eat_word("NOT"));
                self.expect_word("DETERMINISTIC")?;
            } else {
                return Ok(traits);
            }
        }
    }

    fn create_trigger(&mut self, definer: Option<Definer<'a>>) -> Result<CreateTrigger<'a>> {
        let (if_not_exists, name) = (self.if_not_exists()?, self.table_name()?);
        let timing = if self.at_word("BEFORE") { TriggerTiming::Before } else { TriggerTiming::After };
        self.expect_any(&["BEFORE", "AFTER"])?;
        let event = match self.keyword().as_str() {
            "INSERT" => self.take(TriggerEvent::Insert),
            "UPDATE" => self.take(TriggerEvent::Update),
            "DELETE" => self.take(TriggerEvent::Delete),
            _ => return self.unexpected(),
        };
        self.expect_word("ON")?;
        let table = self.table_name()?;
        self.expect_words(&["FOR", "EACH", "ROW"])?;
        let neighbour = match self.keyword().as_str() {
            "PRECEDES" => Some((self.take(TriggerTiming::Before), self.name_or_string()?)),
            "FOLLOWS" => Some((self.take(TriggerTiming::After), self.name_or_string()?)),
            _ => None,
        };
        let body = self.body_text(BodyKind::Trigger(timing, event))?;
        Ok(CreateTrigger { name, if_not_exists, definer, timing, event, table, neighbour, body })
    }

    /// Checks the body, and gives its text.
    fn body_text(&mut self, kind: BodyKind) -> Result<Vec<u8>> {
        let start = self.token.span.start;
        self.body(kind)?;
        Ok(without_version_marks(self.sql, self.mode, start..self.consumed))
    }

    fn alter_routine(&mut self) -> Result<ProgramDefinition<'a>> {
        let kind = self.routine_to_change()?;
        Ok(ProgramDefinition::AlterRoutine {
            kind,
            name: self.table_name()?,
            traits: self.routine_traits(false)?,
        })
    }

    fn drop_program(&mut self) -> Result<ProgramDefinition<'a>> {
        let kind = if self.eat_word("TRIGGER") { None } else { Some(self.routine_to_change()?) };
        let (if_exists, name) = (self.eat_phrase(&["IF", "EXISTS"])?, self.table_name()?);
        Ok(match kind {
            Some(kind) => ProgramDefinition::DropRoutine { kind, name, if_exists },
            None => ProgramDefinition::DropTrigger { name, if_exists },
        })
    }

    fn routine_to_change(&mut self) -> Result<RoutineKind> {
        if self.locals.is_in_body {
            return Err(error::dropped_in_program(self.keyword().as_str()));
        }
        self.routine_kind()
    }

    fn show_programs(&mut self) -> Result<ProgramStatement<'a>> {
        if self.eat_word("CREATE") {
            let listing = match self.eat_word("TRIGGER") {
                true => ProgramListing::CreateTrigger(self.table_name()?),
                false => ProgramListing::CreateRoutine(self.routine_kind()?, self.table_name()?),
            };
            return Ok(ProgramStatement::Show(listing, None));
        }
        self.eat_word("FULL");
        let listing = if self.eat_word("TRIGGERS") {
            ProgramListing::Triggers {
                database: self.eat_any(&["FROM", "IN"]).then(|| self.name()).transpose()?,
            }
        } else {
            let kind = self.routine_kind()?;
            self.take(ProgramListing::Routines(kind))
        };
        let filter = match self.eat_word("LIKE") {
            true => Some(ShowFilter::Like(self.string()?)),
            false => self.filter()?.map(ShowFilter::Where),
        };
        Ok(ProgramStatement::Show(listing, filter))
    }
}
