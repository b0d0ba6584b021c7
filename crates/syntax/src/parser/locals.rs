//! The names that a stored program declares. In its statements a variable hides a column, and becomes a placeholder.

use varve_types::{Result, SqlMode};

use super::Parser;
use crate::ast::{
    ColumnName, Condition, Expr, ExprKind, Fragment, Local, LocalName, Name, Statement, Target, TriggerEvent,
    TriggerRow, TriggerTiming,
};
use crate::error::program as error;
use crate::lexer::Kind;

/// Names are found by searching lists.
const MAX_DECLARATIONS: usize = 4096;

#[derive(Default)]
pub(super) struct Locals {
    pub is_in_body: bool,
    is_fragment: bool,
    pub trigger: Option<(TriggerTiming, TriggerEvent)>,
    /// The variables in scope, with their numbers, the innermost last.
    pub visible: Vec<(LocalName, usize)>,
    /// The columns of OLD and NEW that have been named, which stay in scope.
    fields: Vec<(LocalName, usize)>,
    pub conditions: Vec<(String, Condition)>,
    pub parameters: usize,
    pub variables: Vec<Local>,
    declarations: usize,
    /// What the fragment at the cursor has named so far.
    pub used: Vec<(LocalName, usize)>,
    pub used_conditions: Vec<(String, Condition)>,
    pub into: Vec<Target>,
}

impl LocalName {
    pub(super) fn plain(name: &str) -> Self {
        Self { row: None, name: name.to_lowercase() }
    }
}

impl Locals {
    pub fn of_body() -> Self {
        Self { is_in_body: true, ..Self::default() }
    }

    pub fn count_declaration(&mut self) -> Result<()> {
        self.declarations += 1;
        if self.declarations > MAX_DECLARATIONS {
            Err(error::too_many_names(MAX_DECLARATIONS))
        } else {
            Ok(())
        }
    }

    pub fn add_parameter(&mut self, name: &str) -> Result<()> {
        if self.number_of(name).is_some() {
            return Err(error::duplicate_parameter(name));
        }
        self.visible.push((LocalName::plain(name), self.parameters));
        self.parameters += 1;
        self.count_declaration()
    }

    /// Gives the variable's number, and leaves it out of scope.
    pub fn add(&mut self, variable: Local) -> Result<usize> {
        self.count_declaration()?;
        self.variables.push(variable);
        Ok(self.parameters + self.variables.len() - 1)
    }

    fn find(&self, name: &LocalName) -> Option<usize> {
        self.visible
            .iter()
            .rev()
            .chain(&self.fields)
            .find(|(known, _)| known == name)
            .map(|(_, number)| *number)
    }

    pub fn number_of(&self, name: &str) -> Option<usize> {
        self.find(&LocalName::plain(name))
    }

    /// The variable that a column's name stands for, if it does.
    pub fn variable(&mut self, column: &ColumnName<'_>) -> Result<Option<(LocalName, usize)>> {
        let row = match (&column.database, &column.table) {
            (None, None) => None,
            (None, Some(row)) if row.eq_ignore_ascii_case("OLD") => Some(TriggerRow::Old),
            (None, Some(row)) if row.eq_ignore_ascii_case("NEW") => Some(TriggerRow::New),
            _ => return Ok(None),
        };
        let name = LocalName { row, ..LocalName::plain(&column.name) };
        if let Some(number) = self.find(&name) {
            return Ok(Some((name, number)));
        }
        match row.zip(self.trigger) {
            None => Ok(None),
            Some((TriggerRow::Old, (_, TriggerEvent::Insert))) => Err(error::no_such_row("OLD", "INSERT")),
            Some((TriggerRow::New, (_, TriggerEvent::Delete))) => Err(error::no_such_row("NEW", "DELETE")),
            Some((row, _)) => {
                let number = self.add(Local::Field(row, column.name.to_string()))?;
                self.fields.push((name.clone(), number));
                Ok(Some((name, number)))
            }
        }
    }

    pub fn condition(&self, name: &str) -> Result<Condition> {
        let lower = name.to_lowercase();
        let found = self.conditions.iter().rfind(|(known, _)| *known == lower);
        found.map(|(_, condition)| condition.clone()).ok_or_else(|| error::undefined_condition(name))
    }
}

impl<'a> Parser<'a> {
    /// A column, unless a variable hides it.
    pub(super) fn column_or_variable(&mut self, column: ColumnName<'a>) -> Result<ExprKind<'a>> {
        let found = if self.locals.is_in_body { self.locals.variable(&column)? } else { None };
        let Some(variable) = found else { return Ok(ExprKind::Column(Box::new(column))) };
        let used = &mut self.locals.used;
        let place = used.iter().position(|(_, number)| *number == variable.1).unwrap_or(used.len());
        if place == used.len() {
            used.push(variable);
        }
        Ok(ExprKind::Placeholder(place))
    }

    /// The argument of `VALUES()` or `DEFAULT()`, which no variable hides.
    pub(super) fn unhidden_column(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span.start;
        let column = self.column_name()?;
        self.leaf(ExprKind::Column(Box::new(column)), start)
    }

    /// A name that can only be a variable's.
    pub(super) fn local_variable(&mut self) -> Result<Expr<'a>> {
        let (start, name) = (self.token.span.start, self.name()?);
        match self.column_or_variable(ColumnName { database: None, table: None, name })? {
            ExprKind::Column(column) => Err(error::undeclared_variable(&column.name)),
            variable => self.leaf(variable, start),
        }
    }

    pub(super) fn at_local_variable(&self) -> bool {
        self.locals.is_in_body && self.names_local_variable(self.token)
    }

    pub(super) fn names_local_variable(&self, token: crate::lexer::Token) -> bool {
        let written = token.span.of(self.sql);
        let name = match token.kind {
            Kind::Word => written.into(),
            Kind::QuotedName => crate::literal::unquote(written, false),
            _ => return false,
        };
        self.locals.number_of(&String::from_utf8_lossy(&name)).is_some()
    }

    /// One variable of SELECT ... INTO.
    pub(super) fn variable_of_into(&mut self) -> Result<Name<'a>> {
        if self.at(Kind::UserVariable) {
            let name = self.user_variable()?;
            self.locals.into.push(Target::User(name.to_string()));
            return Ok(name);
        }
        let name = self.name()?;
        // When a fragment is parsed again, its step has the variables, and they are not in scope.
        if !self.locals.is_fragment {
            let number = self.locals.number_of(&name).ok_or_else(|| error::undeclared_variable(&name))?;
            self.locals.into.push(Target::Local(number));
        }
        Ok(name)
    }
}

impl Fragment {
    /// A query comes without its INTO, which belongs to its step.
    pub fn statement(&self, mode: SqlMode) -> Result<Statement<'_>> {
        Ok(match self.parse(mode, Parser::statement)? {
            Statement::Select(query, _) => Statement::Select(query, Vec::new()),
            statement => statement,
        })
    }

    pub fn expression(&self, mode: SqlMode) -> Result<Expr<'_>> {
        self.parse(mode, Parser::expr)
    }

    fn parse<'a, T>(&'a self, mode: SqlMode, rule: fn(&mut Parser<'a>) -> Result<T>) -> Result<T> {
        let mut parser = Parser::new(&self.text, mode);
        parser.locals = Locals {
            is_in_body: true,
            is_fragment: true,
            visible: self.variables.clone(),
            used: self.variables.clone(),
            conditions: self.conditions.clone(),
            ..Locals::default()
        };
        let parsed = rule(&mut parser)?;
        if parser.at(Kind::End) { Ok(parsed) } else { parser.unexpected() }
    }
}
