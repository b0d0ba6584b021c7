//! The body of a stored program: its blocks, declarations and control flow.

use std::mem::take;

use varve_types::{Result, SqlMode};

use super::Parser;
use super::locals::Locals;
use crate::ast::{
    Block, Body, BodyKind, ColumnDef, Condition, Effects, Fragment, GroupAction, Handler, Local, LocalName,
    Name, ProgramStatement, Role, Scope, SetItem, Statement, Step, Target, TriggerRow, TriggerTiming,
};
use crate::error::{misplaced_into, program as error};
use crate::lexer::{Kind, Token};

const MAX_NESTING: usize = 128;

/// Parses a body that CREATE has accepted.
pub fn parse_body(text: &[u8], mode: SqlMode, kind: BodyKind, parameters: &[&str]) -> Result<Body> {
    let mut parser = Parser::new(text, mode);
    parser.locals = Locals::of_body();
    parameters.iter().try_for_each(|name| parser.locals.add_parameter(name))?;
    let body = parser.body(kind)?;
    if parser.at(Kind::End) { Ok(body) } else { parser.unexpected() }
}

impl Effects {
    /// Fails unless the body can run inside a statement, as part of a "function" or a "trigger".
    pub fn check_within(self, kind: &str) -> Result<()> {
        match self {
            Self { is_dynamic: true, .. } => Err(error::dynamic_in_statement()),
            Self { sends_rows: true, .. } => Err(error::rows_in_statement(kind)),
            Self { sets_autocommit: true, .. } => Err(error::autocommit_in_statement()),
            Self { commits: true, .. } => Err(error::commit_in_statement()),
            _ => Ok(()),
        }
    }
}

impl Parser<'_> {
    /// The parameters must be in scope.
    pub(super) fn body(&mut self, kind: BodyKind) -> Result<Body> {
        if let BodyKind::Trigger(timing, event) = kind {
            self.locals.trigger = Some((timing, event));
        }
        let mut parser = BodyParser {
            p: self,
            kind,
            body: Body::default(),
            labels: Vec::new(),
            last_label: 0,
            cursors: Vec::new(),
            nesting: 0,
        };
        let steps = parser.one_statement()?;
        let body = Body { steps, variables: take(&mut parser.p.locals.variables), ..parser.body };
        match kind {
            BodyKind::Procedure => {}
            BodyKind::Function => body.effects.check_within("function")?,
            BodyKind::Trigger(..) => body.effects.check_within("trigger")?,
        }
        Ok(body)
    }

    /// Only a label has a colon, so the lexer has no kind for one.
    pub(super) fn is_colon(&self, token: Token) -> bool {
        token.span.of(self.sql) == b":"
    }
}

struct Label {
    name: String,
    number: usize,
    is_loop: bool,
}

struct BodyParser<'p, 'a> {
    p: &'p mut Parser<'a>,
    kind: BodyKind,
    body: Body,
    /// Those in scope, as are the cursors.
    labels: Vec<Label>,
    last_label: usize,
    /// Each with its number and that of its query.
    cursors: Vec<(String, usize, usize)>,
    nesting: usize,
}

/// How much was in scope when a block began.
#[derive(Clone, Copy)]
struct Outside {
    variables: usize,
    conditions: usize,
    cursors: usize,
}

impl<'a> BodyParser<'_, 'a> {
    fn one_statement(&mut self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        self.statement(&mut steps).map(|()| steps)
    }

    /// One or more statements, each with its semicolon.
    fn statements(&mut self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        while steps.is_empty() || !self.p.at_any(&["END", "ELSE", "ELSEIF", "WHEN", "UNTIL"]) {
            self.statement(&mut steps)?;
            self.p.expect(Kind::Semicolon)?;
        }
        Ok(steps)
    }

    fn statement(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        if self.nesting == MAX_NESTING {
            return Err(error::too_deep(MAX_NESTING));
        }
        self.p.charge(size_of::<Step>() + size_of::<Block>())?;
        self.nesting += 1;
        let step = match self.p.keyword().as_str() {
            _ if self.p.is_colon(self.p.peek()) => {
                let label = self.p.name()?;
                self.p.advance();
                Some(self.labelled(Some(label))?)
            }
            "BEGIN" | "LOOP" | "WHILE" | "REPEAT" => Some(self.labelled(None)?),
            "IF" => Some(self.if_statement()?),
            "CASE" => Some(self.case_statement()?),
            "SET" if self.sets_variables() => self.set(steps).map(|()| None)?,
            _ => Some(self.simple_statement()?),
        };
        self.nesting -= 1;
        steps.extend(step);
        Ok(())
    }

    /// A block or a loop.
    fn labelled(&mut self, name: Option<Name<'a>>) -> Result<Step> {
        self.last_label += 1;
        let (label, outside) = (self.last_label, self.labels.len());
        if let Some(name) = &name {
            if self.labels.iter().any(|known| known.name == name.to_lowercase()) {
                return Err(error::label_redefined(name));
            }
            self.labels.push(Label {
                name: name.to_lowercase(),
                number: label,
                is_loop: !self.p.at_word("BEGIN"),
            });
        }
        let step =
            if self.p.eat_word("BEGIN") { Step::Block(self.block(label)?) } else { self.repetition(label)? };
        self.labels.truncate(outside);
        if let Some(name) = name.filter(|_| self.p.at_name()) {
            let end = self.p.name()?;
            if end.to_lowercase() != name.to_lowercase() {
                return Err(error::wrong_end_label(end));
            }
        }
        Ok(step)
    }

    fn repetition(&mut self, label: usize) -> Result<Step> {
        let verb = self.p.keyword();
        self.p.expect_any(&["LOOP", "WHILE", "REPEAT"])?;
        let (mut while_true, mut until) = (None, None);
        if verb.as_str() == "WHILE" {
            while_true = Some(self.expression(Role::Test)?);
            self.p.expect_word("DO")?;
        }
        let steps = self.statements()?;
        if verb.as_str() == "REPEAT" {
            self.p.expect_word("UNTIL")?;
            until = Some(self.expression(Role::Test)?);
        }
        self.end(verb.as_str())?;
        Ok(Step::Loop { label, while_true, steps, until })
    }

    fn end(&mut self, what: &str) -> Result<()> {
        self.p.expect_word("END").and_then(|()| self.p.expect_word(what))
    }

    fn if_statement(&mut self) -> Result<Step> {
        let mut branches = Vec::new();
        while self.p.eat_word(if branches.is_empty() { "IF" } else { "ELSEIF" }) {
            branches.push(self.branch(Role::Test)?);
        }
        let otherwise = if self.p.eat_word("ELSE") { self.statements()? } else { Vec::new() };
        self.end("IF")?;
        Ok(Step::Branch { operand: None, branches, otherwise: Some(otherwise) })
    }

    fn case_statement(&mut self) -> Result<Step> {
        self.p.advance();
        let operand = (!self.p.at_word("WHEN")).then(|| self.expression(Role::Value)).transpose()?;
        let mut branches = Vec::new();
        while branches.is_empty() || self.p.at_word("WHEN") {
            self.p.expect_word("WHEN")?;
            branches.push(self.branch(if operand.is_some() { Role::Comparand } else { Role::Test })?);
        }
        let otherwise = self.p.eat_word("ELSE").then(|| self.statements()).transpose()?;
        self.end("CASE")?;
        Ok(Step::Branch { operand, branches, otherwise })
    }

    fn branch(&mut self, role: Role) -> Result<(usize, Vec<Step>)> {
        let condition = self.expression(role)?;
        self.p.expect_word("THEN")?;
        Ok((condition, self.statements()?))
    }

    fn block(&mut self, label: usize) -> Result<Box<Block>> {
        let locals = &self.p.locals;
        let outside = Outside {
            variables: locals.visible.len(),
            conditions: locals.conditions.len(),
            cursors: self.cursors.len(),
        };
        let mut block = Box::new(Block { label, ..Block::default() });
        while self.p.eat_word("DECLARE") {
            match self.p.at_any(&["CONTINUE", "EXIT"]) {
                true => self.handler(&mut block)?,
                false => self.declaration(&mut block, outside)?,
            }
            self.p.expect(Kind::Semicolon)?;
        }
        if !self.p.at_word("END") {
            block.steps = self.statements()?;
        }
        self.p.expect_word("END")?;
        self.p.locals.visible.truncate(outside.variables);
        self.p.locals.conditions.truncate(outside.conditions);
        self.cursors.truncate(outside.cursors);
        Ok(block)
    }

    #[inline(never)]
    fn declaration(&mut self, block: &mut Block, outside: Outside) -> Result<()> {
        let names = self.p.list(Parser::name)?;
        let lower = names[0].to_lowercase();
        if names.len() == 1 && self.p.eat_phrase(&["CURSOR", "FOR"])? {
            if !block.handlers.is_empty() {
                return Err(error::cursor_too_late());
            }
            if self.cursors[outside.cursors..].iter().any(|(known, ..)| *known == lower) {
                return Err(error::duplicate_cursor(&names[0]));
            }
            let query = self.cursor_query()?;
            block.cursors.push(self.body.cursors);
            self.cursors.push((lower, self.body.cursors, query));
            self.body.cursors += 1;
            return self.p.locals.count_declaration();
        }
        if !block.handlers.is_empty() || !block.cursors.is_empty() {
            return Err(error::variable_too_late());
        }
        if names.len() == 1 && self.p.eat_phrase(&["CONDITION", "FOR"])? {
            if self.p.locals.conditions[outside.conditions..].iter().any(|(known, _)| *known == lower) {
                return Err(error::duplicate_condition(&names[0]));
            }
            let condition = self.exact_condition()?;
            self.p.locals.conditions.push((lower, condition));
            return self.p.locals.count_declaration();
        }
        let start = self.p.token.span.start;
        let ty = self.p.declared_type("")?;
        // The members of an ENUM are copied for each name, and take more room than their text.
        let type_bytes = size_of::<ColumnDef>() + (self.p.consumed - start) as usize * 8;
        let value = self.p.eat_word("DEFAULT").then(|| self.expression(Role::Assigned)).transpose()?;
        for name in names {
            self.p.charge(type_bytes)?;
            let (locals, local) = (&mut self.p.locals, LocalName::plain(&name));
            if locals.visible[outside.variables..].iter().any(|(known, _)| *known == local) {
                return Err(error::duplicate_variable(name));
            }
            let column = ColumnDef { name: name.into_owned().into(), ..ty.clone() };
            let number = locals.add(Local::Declared(column.into()))?;
            locals.visible.push((local, number));
            block.declarations.push(Step::Assign { target: Target::Local(number), value });
        }
        Ok(())
    }

    fn cursor_query(&mut self) -> Result<usize> {
        let first = self.p.token;
        match self.p.statement()? {
            Statement::Select(_, into) if into.is_empty() => {
                self.fragment(Role::Planned, "", first.span.start)
            }
            Statement::Select(..) | Statement::Export(_) => Err(error::cursor_with_into()),
            _ => self.p.unexpected_at(first),
        }
    }

    fn exact_condition(&mut self) -> Result<Condition> {
        if self.p.at_word("SQLSTATE") {
            return self.p.sql_state().map(Condition::SqlState);
        }
        match self.p.integer()? {
            0 => Err(error::zero_condition()),
            code => Ok(Condition::Code(code)),
        }
    }

    fn handler(&mut self, block: &mut Block) -> Result<()> {
        let exits = self.p.at_word("EXIT");
        self.p.advance();
        self.p.expect_word("HANDLER")?;
        self.p.expect_word("FOR")?;
        let mut conditions = Vec::new();
        while conditions.is_empty() || self.p.eat(Kind::Comma) {
            let condition = match self.p.keyword().as_str() {
                "SQLWARNING" => self.p.take(Condition::Warning),
                "SQLEXCEPTION" => self.p.take(Condition::Exception),
                _ if self.p.eat_phrase(&["NOT", "FOUND"])? => Condition::NotFound,
                _ if self.p.at_name() => self.p.name().and_then(|name| self.p.locals.condition(&name))?,
                _ => self.exact_condition()?,
            };
            let mut earlier = block.handlers.iter().flat_map(|it| &it.conditions).chain(&conditions);
            if earlier.any(|known| *known == condition) {
                return Err(error::duplicate_handler());
            }
            self.p.locals.count_declaration()?;
            conditions.push(condition);
        }
        // A handler cannot jump to the labels around it.
        let labels = take(&mut self.labels);
        block.handlers.push(Handler { exits, conditions, steps: self.one_statement()? });
        self.labels = labels;
        Ok(())
    }

    /// A statement that holds no others.
    #[inline(never)]
    fn simple_statement(&mut self) -> Result<Step> {
        let verb = self.p.keyword();
        if !self.p.eat_any(&["LEAVE", "ITERATE", "OPEN", "CLOSE", "FETCH", "RETURN", "DO"]) {
            return self.sql_statement();
        }
        Ok(match verb.as_str() {
            "LEAVE" => Step::Leave(self.label("LEAVE")?),
            "ITERATE" => Step::Iterate(self.label("ITERATE")?),
            "OPEN" => self.cursor().map(|(cursor, query)| Step::Open { cursor, query })?,
            "CLOSE" => Step::Close(self.cursor()?.0),
            "FETCH" => {
                if self.p.at_word("NEXT") && self.p.is_word(self.p.peek(), "FROM") {
                    self.p.advance();
                }
                self.p.eat_word("FROM");
                let (cursor, _) = self.cursor()?;
                self.p.expect_word("INTO")?;
                let variable = |p: &mut Parser<'a>| {
                    let name = p.name()?;
                    p.locals.number_of(&name).ok_or_else(|| error::undeclared_variable(name))
                };
                Step::Fetch { cursor, variables: self.p.list(variable)? }
            }
            "RETURN" if self.kind != BodyKind::Function => return Err(error::return_outside_function()),
            "RETURN" => {
                self.body.has_return = true;
                Step::Return(self.expression(Role::Assigned)?)
            }
            _ => {
                let mut values = Vec::new();
                while values.is_empty() || self.p.eat(Kind::Comma) {
                    values.push(self.expression(Role::Value)?);
                }
                Step::Do(values)
            }
        })
    }

    fn label(&mut self, verb: &str) -> Result<usize> {
        let name = self.p.name()?;
        let lower = name.to_lowercase();
        let found = self.labels.iter().find(|it| it.name == lower && (it.is_loop || verb == "LEAVE"));
        found.map(|label| label.number).ok_or_else(|| error::no_matching_label(verb, name))
    }

    fn cursor(&mut self) -> Result<(usize, usize)> {
        let name = self.p.name()?;
        let lower = name.to_lowercase();
        let found = self.cursors.iter().rfind(|(known, ..)| *known == lower);
        found.map(|(_, cursor, query)| (*cursor, *query)).ok_or_else(|| error::undefined_cursor(name))
    }

    fn sql_statement(&mut self) -> Result<Step> {
        let first = self.p.token;
        let (statement, effects) = (self.p.statement()?, &mut self.body.effects);
        let mut role = Role::Command;
        match &statement {
            Statement::Empty => return self.p.unexpected_at(first),
            Statement::Use(_) => return Err(error::not_in_program("USE")),
            Statement::Load(_) => return Err(error::not_in_program("LOAD DATA")),
            Statement::LockTables(_) => return Err(error::not_in_program("LOCK")),
            Statement::UnlockTables => return Err(error::not_in_program("UNLOCK")),
            Statement::CreateView(view) if view.must_exist => {
                return Err(error::not_in_program("ALTER VIEW"));
            }
            Statement::CreateView(_) if !self.p.locals.used.is_empty() => {
                return Err(error::variable_in_view());
            }
            Statement::Select(_, into) if !into.is_empty() => {
                let targets = take(&mut self.p.locals.into);
                return Ok(Step::SelectInto {
                    query: self.fragment(Role::Planned, "", first.span.start)?,
                    targets,
                });
            }
            Statement::Select(..) => (role, effects.sends_rows) = (Role::Planned, true),
            Statement::Export(_) | Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_) => {
                role = Role::Planned
            }
            Statement::Show(_)
            | Statement::Explain(..)
            | Statement::Maintain { .. }
            | Statement::Replication(_) => effects.sends_rows = true,
            Statement::Program(statement) => match **statement {
                ProgramStatement::Prepare { .. }
                | ProgramStatement::Execute { .. }
                | ProgramStatement::Deallocate(_) => effects.is_dynamic = true,
                ProgramStatement::Show(..) => effects.sends_rows = true,
                ProgramStatement::Define(_) => effects.commits = true,
                ProgramStatement::Call(_)
                | ProgramStatement::Signal(_)
                | ProgramStatement::GetDiagnostics(_) => {}
            },
            Statement::Savepoint(_)
            | Statement::RollbackToSavepoint(_)
            | Statement::ReleaseSavepoint(_)
            | Statement::Temporary(_)
            | Statement::SetTransaction(_)
            | Statement::Kill { .. } => {}
            Statement::ResourceGroup(it) if matches!(it.action, GroupAction::Set { .. }) => {}
            _ => effects.commits = true,
        }
        self.fragment(role, "", first.span.start).map(Step::Run)
    }

    /// Whether the SET at the cursor is a list of assignments.
    fn sets_variables(&self) -> bool {
        let mut ahead = self.p.lexer.clone();
        let (first, second) = (ahead.next_token(), ahead.next_token());
        let is_other = ["PASSWORD", "ROLE", "RESOURCE", "DEFAULT", "TRANSACTION"]
            .iter()
            .any(|word| self.p.is_word(first, word))
            || self.p.is_word(second, "TRANSACTION");
        !is_other || self.p.names_local_variable(first)
    }

    /// As in MySQL, each assignment is a statement of its own.
    #[inline(never)]
    fn set(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        self.p.advance();
        let mut scope = Scope::Session;
        loop {
            self.p.charge(size_of::<Step>())?;
            steps.push(match self.target()? {
                Some(target) => {
                    self.p.expect_assign()?;
                    let role = if matches!(target, Target::Local(_)) { Role::Assigned } else { Role::Value };
                    Step::Assign { target, value: Some(self.expression(role)?) }
                }
                None => self.setting(&mut scope)?,
            });
            if !self.p.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    /// Consumes the variable of an assignment, unless it is a system variable.
    fn target(&mut self) -> Result<Option<Target>> {
        if self.p.at(Kind::UserVariable) {
            return Ok(Some(Target::User(self.p.user_variable()?.into_owned())));
        }
        let first = self.p.token;
        let is_field = self.p.locals.trigger.is_some() && self.p.at_name() && self.p.peek().kind == Kind::Dot;
        if !is_field && !self.p.at_local_variable() {
            return Ok(None);
        }
        let column = self.p.column_name()?;
        let Some((name, number)) = self.p.locals.variable(&column)? else {
            return self.p.unexpected_at(first);
        };
        match (name.row, self.p.locals.trigger) {
            (Some(TriggerRow::Old), _) => Err(error::row_is_fixed("OLD", "")),
            (Some(_), Some((TriggerTiming::After, _))) => Err(error::row_is_fixed("NEW", "after ")),
            _ => Ok(Some(Target::Local(number))),
        }
    }

    fn setting(&mut self, scope: &mut Scope) -> Result<Step> {
        *scope = self.p.scope().unwrap_or(*scope);
        let first = self.p.token;
        let mut prefix = "SET ";
        if let SetItem::System { variable, .. } = self.p.set_item(scope)? {
            self.body.effects.sets_autocommit |= variable.name.eq_ignore_ascii_case("autocommit");
            self.body.settings.push(variable.name.into_owned());
            prefix = match scope {
                _ if first.kind == Kind::AtAt => prefix,
                Scope::Session => "SET SESSION ",
                Scope::Global => "SET GLOBAL ",
                Scope::Persist => "SET PERSIST ",
                Scope::PersistOnly => "SET PERSIST_ONLY ",
            };
        }
        self.fragment(Role::Command, prefix, first.span.start).map(Step::Run)
    }

    #[inline(never)]
    fn expression(&mut self, role: Role) -> Result<usize> {
        let start = self.p.token.span.start;
        let is_hexadecimal = self.p.expr()?.is_hexadecimal();
        let fragment = self.fragment(role, "", start)?;
        self.body.fragments[fragment].is_hexadecimal = is_hexadecimal;
        Ok(fragment)
    }

    /// Keeps what has been parsed since `start`, and gives its number.
    fn fragment(&mut self, role: Role, prefix: &str, start: u32) -> Result<usize> {
        let p = &mut *self.p;
        let written = p.span_from(start).of(p.sql);
        if p.placeholders > 0 {
            let mark = written.iter().position(|&byte| byte == b'?').unwrap_or(0);
            return Err(crate::syntax_error(p.sql, start as usize + mark));
        }
        if !p.locals.into.is_empty() || p.into_file.is_some() {
            return Err(misplaced_into());
        }
        p.charge(size_of::<Fragment>() + 2 * written.len())?;
        self.body.fragments.push(Fragment {
            role,
            text: [prefix.as_bytes(), written].concat(),
            variables: take(&mut p.locals.used),
            conditions: take(&mut p.locals.used_conditions),
            is_hexadecimal: false,
        });
        Ok(self.body.fragments.len() - 1)
    }
}
