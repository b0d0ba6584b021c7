//! CALL.

use std::sync::Arc;

use varve_store::{ParameterMode, RoutineDef, RoutineKind};
use varve_syntax::ast::{Expr, ExprKind, RoutineCall};
use varve_types::access::Privileges;
use varve_types::{ColumnMeta, Result};

use super::frame::{Frame, as_number};
use super::host::Host;
use super::sinks::deliver;
use super::{Program, interpreter};
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;

impl Host<'_, '_> {
    pub fn call(
        &mut self,
        call: &RoutineCall<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let need = self.state().need_on_routine(RoutineKind::Procedure, &call.name, Privileges::EXECUTE)?;
        self.state().authorize(&[need])?;
        let routine = self.state().routine_named(RoutineKind::Procedure, &call.name)?;
        let (def, program, state) = (routine.def(), Program::of(&routine)?, self.state());
        check_arguments(def, &call.args)?;
        let (running, effects) = (&state.programs.running, program.body.effects);
        let limit = state.settings.max_sp_recursion_depth;
        if running.routines.iter().filter(|it| Arc::ptr_eq(it, &routine)).count() as u64 > limit {
            return Err(errors::recursion_limit(limit, &def.program.name));
        }
        if let Some(kind) = running.inside {
            effects.check_within(kind)?;
        } else if (effects.sends_rows || effects.is_dynamic) && !sink.takes_several_results() {
            return Err(errors::client_takes_one_result(&def.program.database, &def.program.name));
        }

        let mut frame = Frame::new(program, state);
        let arguments = || def.parameters.iter().zip(&call.args).enumerate();
        for (at, ((_, column), arg)) in arguments().filter(|(_, ((mode, _), _))| *mode != ParameterMode::Out)
        {
            let computed = self.scalar(arg, sql, params)?;
            let (value, ty) =
                if arg.is_hexadecimal() && !column.ty.is_string() { as_number(computed) } else { computed };
            frame.assign(at, value.as_datum(), &ty, self.state())?;
        }
        let of_arguments = self.state().diagnostics.warnings();
        let state = self.state_mut();
        state.diagnostics.clear();
        state.programs.running.routines.push(Arc::clone(&routine));
        let result = interpreter::run(&def.program, &mut frame, self, sink);
        let state = self.state_mut();
        state.programs.running.routines.pop();
        state.diagnostics.restore(of_arguments.into_iter().chain(state.diagnostics.warnings()));
        result?;

        let outputs = arguments().filter(|(_, ((mode, _), _))| *mode != ParameterMode::In).map(
            |(at, ((_, it), arg))| {
                (
                    arg,
                    ColumnMeta { style: it.style, ..ColumnMeta::computed(&it.name, it.ty, true) },
                    frame.get(at),
                )
            },
        );
        deliver(outputs, state, sink)?;
        Ok(Outcome::affecting(state.row_count.max(0) as u64))
    }
}

fn check_arguments(def: &RoutineDef, args: &[Expr<'_>]) -> Result<()> {
    let (database, name) = (&def.program.database, &def.program.name);
    if args.len() != def.parameters.len() {
        return Err(errors::routine_argument_count(
            def.kind.name(),
            database,
            name,
            def.parameters.len(),
            args.len(),
        ));
    }
    let is_misfit = |((mode, _), arg): (&(ParameterMode, _), &Expr<'_>)| {
        *mode != ParameterMode::In
            && !matches!(arg.kind, ExprKind::UserVariable(_) | ExprKind::Placeholder(_))
    };
    match def.parameters.iter().zip(args).position(is_misfit) {
        Some(at) => Err(errors::argument_is_no_variable(at + 1, database, name)),
        None => Ok(()),
    }
}
