//! Binds a call of a stored function.

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::RoutineKind;
use varve_syntax::ast::{self, TableName};
use varve_types::{Error, Result};

use super::Binder;
use crate::errors;
use crate::session::FunctionCall;

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn stored_function(
        &mut self,
        database: Option<&str>,
        name: &str,
        args: &'a [ast::Expr<'a>],
    ) -> Result<Expr> {
        let database = database.or(self.arguments.database).ok_or_else(errors::no_database)?;
        let qualified = TableName { database: Some(database.into()), name: name.into() };
        self.mention_function(&qualified)?;
        let routine = self.arguments.state.routine_named(RoutineKind::Function, &qualified)?;
        // Without a statement's text this is an expression that has no plan, and so no transaction.
        if self.arguments.sql.is_empty() {
            return Err(Error::unsupported("a stored function in this place"));
        }
        let def = routine.def();
        let returns = def.returns.as_ref().expect("a function has a result");
        if args.len() != def.parameters.len() {
            return Err(errors::routine_argument_count(
                def.kind.name(),
                database,
                name,
                def.parameters.len(),
                args.len(),
            ));
        }
        let bind = |(arg, (_, parameter)): (_, &(_, varve_store::ColumnDef))| {
            self.expr(arg).map(|arg| if parameter.ty.is_string() { arg } else { arg.numeric() })
        };
        let args = args.iter().zip(&def.parameters).map(bind).collect::<Result<Vec<_>>>()?;
        let argument_types: Vec<_> = args.iter().map(|arg| arg.ty).collect();

        // Equal calls get one number, so that GROUP BY can see that they are equal.
        let view = self.shared.open_views.first().cloned();
        let (caller, functions) = (self.shared.definer(), &mut self.shared.functions);
        let is_same = |it: &FunctionCall| {
            Arc::ptr_eq(&it.routine, &routine)
                && it.argument_types == argument_types
                && it.caller == caller
                && it.view.as_ref().map(Arc::as_ptr) == view.as_ref().map(Arc::as_ptr)
        };
        let id = functions.iter().position(is_same).unwrap_or(functions.len());
        if id == functions.len() {
            functions.push(FunctionCall { routine: Arc::clone(&routine), argument_types, caller, view });
        }
        self.shared.volatile_count += usize::from(!def.is_deterministic);
        Ok(varve_expr::routine(id as u32, name, args, returns.ty, !def.is_deterministic)
            .styled(returns.style))
    }
}
