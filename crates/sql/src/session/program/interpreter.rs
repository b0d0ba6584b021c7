//! Walks a program's body: blocks, branches, loops, cursors and handlers.
//!
//! A condition is offered to the handlers at the step that raises it. An error that comes back from a list of steps
//! has therefore been refused by all of them, and ends the program.

use std::ops::ControlFlow::{self, Break, Continue};

use varve_store::{DEADLOCK, ProgramDef};
use varve_syntax::ast::{Block, Handler, Step, Target};
use varve_types::{Error, Level, Result, Value, Warning};

use super::conditions::{Caught, handler_for};
use super::frame::Frame;
use super::host::Host;
use super::sinks::{Gathered, Relay};
use crate::errors;
use crate::outcome::RowSink;

/// Where to go after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Leave(usize),
    Iterate(usize),
    Return,
}

pub(super) struct Interpreter<'r, 'p, 'h, 't> {
    pub def: &'r ProgramDef,
    pub frame: &'r mut Frame<'p>,
    pub host: &'r mut Host<'h, 't>,
    pub relay: Relay<'r>,
    /// Of the handlers under way.
    pub caught: Vec<Caught>,
    /// The blocks whose handlers are in effect, the innermost last.
    guarded: Vec<&'p Block>,
    cursors: Vec<Option<Gathered>>,
}

pub(super) fn run(
    def: &ProgramDef,
    frame: &mut Frame<'_>,
    host: &mut Host<'_, '_>,
    sink: &mut dyn RowSink,
) -> Result<()> {
    let body = &frame.program.body;
    host.within(def, |host| {
        let (relay, cursors) = (Relay::to(sink), (0..body.cursors).map(|_| None).collect());
        let mut interpreter =
            Interpreter { def, frame, host, relay, caught: Vec::new(), guarded: Vec::new(), cursors };
        interpreter.steps(&body.steps).map(drop)
    })
}

impl<'p> Interpreter<'_, 'p, '_, '_> {
    fn steps(&mut self, steps: &'p [Step]) -> Result<Flow> {
        self.host.check_stack()?;
        for step in steps {
            self.host.state().connection.signal.check()?;
            match self.step(step)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn step(&mut self, step: &'p Step) -> Result<Flow> {
        match step {
            Step::Block(block) => self.block(block),
            Step::Leave(label) => Ok(Flow::Leave(*label)),
            Step::Iterate(label) => Ok(Flow::Iterate(*label)),
            Step::Branch { operand, branches, otherwise } => {
                match self.attempt(|it| it.choose(*operand, branches, otherwise.as_deref()))? {
                    Continue(steps) => self.steps(steps),
                    Break(flow) => Ok(flow),
                }
            }
            Step::Loop { label, while_true, steps, until } => self.repeat(*label, *while_true, steps, *until),
            _ => self.attempt(|it| it.perform(step)).map(|(Continue(flow) | Break(flow))| flow),
        }
    }

    fn block(&mut self, block: &'p Block) -> Result<Flow> {
        let mut flow = self.steps(&block.declarations)?;
        if flow == Flow::Next {
            self.guarded.push(block);
            flow = self.steps(&block.steps)?;
            self.guarded.pop();
        }
        block.cursors.iter().for_each(|&cursor| self.cursors[cursor] = None);
        Ok(if flow == Flow::Leave(block.label) { Flow::Next } else { flow })
    }

    fn repeat(
        &mut self,
        label: usize,
        while_true: Option<usize>,
        steps: &'p [Step],
        until: Option<usize>,
    ) -> Result<Flow> {
        loop {
            if let Break(flow) = self.go_on_if(while_true, true)? {
                return Ok(flow);
            }
            match self.steps(steps)? {
                Flow::Iterate(target) if target == label => continue,
                Flow::Leave(target) if target == label => return Ok(Flow::Next),
                Flow::Next => {}
                jump => return Ok(jump),
            }
            if let Break(flow) = self.go_on_if(until, false)? {
                return Ok(flow);
            }
        }
    }

    fn go_on_if(&mut self, condition: Option<usize>, wanted: bool) -> Result<ControlFlow<Flow>> {
        let Some(condition) = condition else { return Ok(Continue(())) };
        Ok(match self.attempt(|it| it.test(condition, None))? {
            Continue(truth) if truth == wanted => Continue(()),
            Continue(_) => Break(Flow::Next),
            Break(flow) => Break(flow),
        })
    }

    fn choose(
        &mut self,
        operand: Option<usize>,
        branches: &'p [(usize, Vec<Step>)],
        otherwise: Option<&'p [Step]>,
    ) -> Result<&'p [Step]> {
        let operand = operand.map(|operand| self.evaluate(operand, None)).transpose()?;
        for (condition, steps) in branches {
            if self.test(*condition, operand.as_ref())? {
                return Ok(steps);
            }
        }
        otherwise.ok_or_else(errors::case_not_found)
    }

    /// Runs a step that holds no others.
    #[inline(never)]
    fn perform(&mut self, step: &Step) -> Result<Flow> {
        match step {
            Step::Run(statement) => self.statement(*statement)?,
            Step::Do(values) => {
                values.iter().try_for_each(|&value| self.evaluate(value, None).map(drop))?;
                self.host.state_mut().row_count = 0;
            }
            Step::Assign { target, value } => self.assign(target, *value)?,
            Step::Return(value) => {
                self.assign(&Target::Local(self.frame.program.variables.len() - 1), Some(*value))?;
                return Ok(Flow::Return);
            }
            Step::SelectInto { query, targets } => self.select_into(*query, targets)?,
            Step::Open { cursor, .. } if self.cursors[*cursor].is_some() => {
                return Err(errors::cursor_is_open());
            }
            Step::Open { cursor, query } => {
                let mut rows = Gathered::new(false, self.host.state());
                self.gather(*query, &mut rows)?;
                self.cursors[*cursor] = Some(rows);
            }
            Step::Fetch { cursor, variables } => self.fetch(*cursor, variables)?,
            Step::Close(cursor) => {
                self.host.state_mut().clear_warnings();
                self.cursors[*cursor].take().ok_or_else(errors::cursor_is_closed)?;
            }
            Step::Block(_) | Step::Branch { .. } | Step::Loop { .. } | Step::Leave(_) | Step::Iterate(_) => {
                unreachable!("control flow has its own arms")
            }
        }
        Ok(Flow::Next)
    }

    fn fetch(&mut self, cursor: usize, variables: &[usize]) -> Result<()> {
        self.host.state_mut().clear_warnings();
        let rows = self.cursors[cursor].as_mut().ok_or_else(errors::cursor_is_closed)?;
        if rows.columns.len() != variables.len() {
            return Err(errors::fetch_variable_count());
        }
        let row: Vec<(Value, _)> = rows.fetch().ok_or_else(errors::no_rows_into)?;
        let mut assignments = variables.iter().zip(row);
        assignments.try_for_each(|(&variable, computed)| self.store(&Target::Local(variable), computed))
    }

    /// Breaks if a handler has taken a condition that `work` raised, with where to go in place of the rest of the step.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<ControlFlow<Flow, T>> {
        self.host.state().diagnostics.inherit();
        let result = work(self);
        let state = self.host.state_mut();
        state.computed.get_mut().release();
        state.random_sequences.clear();
        match result {
            Ok(value) if state.diagnostics.own_count() == 0 => Ok(Continue(value)),
            Ok(value) => Ok(self.on_warnings()?.map_or(Continue(value), Break)),
            Err(error) => self.on_error(error).map(Break),
        }
    }

    #[cold]
    fn on_warnings(&mut self) -> Result<Option<Flow>> {
        let diagnostics = &self.host.state().diagnostics;
        let inherited = (diagnostics.count() - diagnostics.own_count()) as usize;
        let own = diagnostics.warnings().into_iter().skip(inherited).filter(|it| it.level != Level::Error);
        let found = own.rev().find_map(|condition| Some((self.handler_for(&condition)?, condition)));
        found.map(|(handler, condition)| self.handle(handler, condition)).transpose()
    }

    #[cold]
    fn on_error(&mut self, error: Error) -> Result<Flow> {
        self.host.state_mut().row_count = -1;
        let state = self.host.state();
        // Only the outermost statement can roll the transaction back, as a deadlock's victim must.
        let is_fatal = state.connection.signal.check().is_err()
            || (error.code() == DEADLOCK && state.programs.running.inside.is_some());
        let condition = Warning { level: Level::Error, error };
        let Some(handler) = self.handler_for(&condition).filter(|_| !is_fatal) else {
            return Err(condition.error);
        };
        state.diagnostics.push(Level::Error, condition.error.clone());
        self.relay.end_result()?;
        self.handle(handler, condition)
    }

    /// With its block's place among the guarded.
    fn handler_for(&self, condition: &Warning) -> Option<(usize, &'p Handler)> {
        let mut blocks = self.guarded.iter().copied().enumerate().rev();
        blocks.find_map(|(depth, block)| Some((depth, handler_for(&block.handlers, condition)?)))
    }

    fn handle(&mut self, (depth, handler): (usize, &'p Handler), condition: Warning) -> Result<Flow> {
        let state = self.host.state();
        self.caught.push(Caught {
            condition,
            conditions: state.diagnostics.warnings(),
            row_count: state.row_count,
        });
        state.diagnostics.inherit();
        // What a handler raises is for the blocks around its own.
        let suspended = self.guarded.split_off(depth);
        let flow = self.steps(&handler.steps)?;
        let label = suspended[0].label;
        self.guarded.extend(suspended);
        self.caught.pop();
        let diagnostics = &self.host.state().diagnostics;
        if diagnostics.own_count() == 0 {
            diagnostics.clear();
        }
        Ok(if flow == Flow::Next && handler.exits { Flow::Leave(label) } else { flow })
    }
}
