//! Binds an expression: resolves its names, and has `varve-expr` give it a type.

use bumpalo::Bump;
use varve_expr::{self as build, Aggregate, ArithmeticOp, BitOp, CastTo, CompareOp, Expr};
use varve_syntax::ast::{
    self, BinaryOp, Call, CastType, ColumnName, ExprKind, IsTest, Literal, Span, TrimSide, UnaryOp,
};
use varve_types::{Collation, Result, SqlType, TextSize, Value};

use super::Binder;
use super::scope::{Clause, Scope, unknown_column};
use crate::charsets::{charset_named, collation_named};
use crate::errors;
use crate::parameters::literal_value;
use crate::variables::{Setting, Variable};

/// Naming an output copies it, so a short statement could otherwise make a huge tree.
const MAX_COPIED_NODES: usize = 1 << 18;
const MAX_AGGREGATES: usize = 4096;
const UNKNOWN_FUNCTION: u16 = 1305;

impl Binder<'_> {
    fn settings(&self) -> build::Settings {
        self.arguments.dialect.settings()
    }

    /// Small, since it recurses as deep as the tree goes: each kind has a function of its own.
    pub(super) fn expr(
        &mut self,
        expr: &ast::Expr<'_>,
        scope: &mut Scope<'_>,
        clause: Clause,
    ) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, expr.span, clause.takes_parameters()),
            ExprKind::Column(name) => self.column(name, scope, clause),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.expr(left, scope, clause)?, self.expr(right, scope, clause)?);
                self.binary(*op, left, right)
            }
            ExprKind::Call(call) if Aggregate::is_aggregate(&call.name) => {
                self.aggregate(call, scope, clause)
            }
            ExprKind::Call(call) => self.call(call, scope, clause),
            _ => self.rarer(expr, scope, clause),
        }
    }

    fn list(&mut self, list: &[ast::Expr<'_>], scope: &mut Scope<'_>, clause: Clause) -> Result<Vec<Expr>> {
        list.iter().map(|item| self.expr(item, scope, clause)).collect()
    }

    #[inline(never)]
    fn rarer(&mut self, expr: &ast::Expr<'_>, scope: &mut Scope<'_>, clause: Clause) -> Result<Expr> {
        let settings = self.settings();
        let mut bind = |operand: &ast::Expr<'_>| self.expr(operand, scope, clause);
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Column(_) | ExprKind::Binary(..) | ExprKind::Call(_) => {
                bind(expr)
            }
            ExprKind::Row(_)
            | ExprKind::Subquery(_)
            | ExprKind::Exists(_)
            | ExprKind::Quantified(_)
            | ExprKind::Window(_) => Err(varve_types::Error::unsupported("subqueries, rows and windows")),
            ExprKind::Null => Ok(build::constant(Value::Null)),
            ExprKind::Bool(truth) => Ok(build::constant(Value::Int((*truth).into()))),
            ExprKind::Text(text) => self.arguments.dialect.text_literal(text),
            ExprKind::Placeholder(index) => Ok(self.param(*index, true)),
            ExprKind::Default => {
                Err(varve_syntax::syntax_error(self.arguments.sql, expr.span.start as usize))
            }
            ExprKind::SystemVariable(variable) => self.system_variable(variable),
            ExprKind::UserVariable(name) => Ok(self.user_variable(name)),
            ExprKind::AssignUserVariable(name, value) => {
                Ok(build::assign_user_variable(name.to_string(), bind(value)?))
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => Ok(build::negate(bind(operand)?)),
            ExprKind::Unary(UnaryOp::Not, operand) => Ok(build::not(bind(operand)?)),
            ExprKind::Unary(UnaryOp::BitNot, operand) => Ok(build::bit_not(bind(operand)?)),
            ExprKind::And(operands) => self.list(operands, scope, clause).map(build::and),
            ExprKind::Or(operands) => self.list(operands, scope, clause).map(build::or),
            ExprKind::Is { operand, test: IsTest::Null, negated } => {
                Ok(build::is_null(bind(operand)?, *negated))
            }
            ExprKind::Is { operand, test, negated } => {
                Ok(build::is_truth(bind(operand)?, *test == IsTest::True, *negated))
            }
            ExprKind::Between(it) => {
                build::between(bind(&it.operand)?, bind(&it.low)?, bind(&it.high)?, it.negated)
            }
            ExprKind::In(it) => {
                build::in_list(bind(&it.operand)?, self.list(&it.list, scope, clause)?, it.negated)
            }
            ExprKind::Like(it) => {
                let (operand, pattern) = (bind(&it.operand)?, bind(&it.pattern)?);
                build::like(operand, pattern, it.escape.as_ref().map(bind).transpose()?, it.negated, settings)
            }
            ExprKind::Case(it) => {
                let operand = it.operand.as_ref().map(&mut bind).transpose()?;
                let branches = it.branches.iter().map(|(when, then)| Ok((bind(when)?, bind(then)?)));
                let branches = branches.collect::<Result<_>>()?;
                build::case(operand, branches, it.otherwise.as_ref().map(bind).transpose()?, settings)
            }
            ExprKind::Cast(operand, to) => build::cast(bind(operand)?, cast_target(to)?, settings),
            ExprKind::Collate(operand, name) => build::collate(bind(operand)?, collation_named(name)?),
            ExprKind::Trim(it) => {
                let name = match it.side {
                    TrimSide::Both => "trim_both",
                    TrimSide::Leading => "trim_leading",
                    TrimSide::Trailing => "trim_trailing",
                };
                let args = std::iter::once(&it.operand).chain(&it.remove).map(bind).collect::<Result<_>>()?;
                build::call(name, args, settings)
            }
        }
    }

    #[inline(never)]
    fn column(&mut self, name: &ColumnName<'_>, scope: &mut Scope<'_>, clause: Clause) -> Result<Expr> {
        let mut column = scope.column(name);
        if clause == Clause::Having && !scope.in_aggregate {
            // HAVING sees the group keys first, then the select list, and nothing else of the table.
            if let Some(key) = column.take_if(|column| scope.group_keys.contains(column)) {
                self.warn_if_output_hidden(name, &key, scope, clause)?;
                return Ok(key);
            }
            if let Some(at) = scope.output_named(name, clause)? {
                return copy_output(at, scope);
            }
            column = column.filter(|column| scope.outputs.iter().any(|(_, output)| output == column));
        }
        let Some(column) = column else {
            let at = scope.output_named(name, clause)?.ok_or_else(|| unknown_column(name, clause))?;
            return copy_output(at, scope);
        };
        Ok(column)
    }

    /// `name` has been taken for `column`, though it may be another output's alias too.
    pub(super) fn warn_if_output_hidden(
        &mut self,
        name: &ColumnName<'_>,
        column: &Expr,
        scope: &Scope<'_>,
        clause: Clause,
    ) -> Result<()> {
        if scope.output_named(name, clause)?.is_some_and(|at| scope.outputs[at].1 != *column) {
            self.warn(errors::ambiguous_column(&name.name, clause.name()));
        }
        Ok(())
    }

    fn param(&mut self, index: usize, nullable: bool) -> Expr {
        self.uses_param[index] = true;
        build::param(index, self.arguments.param_types[index], nullable)
    }

    #[inline(never)]
    pub(super) fn literal(&mut self, literal: &Literal<'_>, span: Span, as_parameter: bool) -> Result<Expr> {
        // The type of a negated literal past BIGINT depends on its value.
        if as_parameter
            && !matches!(literal, Literal::Unsigned(_))
            && let Ok(index) =
                self.arguments.literals.binary_search_by_key(&span.start, |token| token.span.start)
        {
            return Ok(self.param(index, false));
        }
        Ok(match literal {
            Literal::String(text) => self.arguments.dialect.string(text),
            _ => build::constant(literal_value(literal, &Bump::new())?.to_value()),
        })
    }

    #[inline(never)]
    fn binary(&self, op: BinaryOp, left: Expr, right: Expr) -> Result<Expr> {
        let arithmetic = |op, left, right| Ok(build::arithmetic(op, left, right, self.settings()));
        let bitwise = |op, left, right| Ok(build::bitwise(op, left, right));
        match op {
            BinaryOp::Add => arithmetic(ArithmeticOp::Add, left, right),
            BinaryOp::Subtract => arithmetic(ArithmeticOp::Subtract, left, right),
            BinaryOp::Multiply => arithmetic(ArithmeticOp::Multiply, left, right),
            BinaryOp::Divide => arithmetic(ArithmeticOp::Divide, left, right),
            BinaryOp::IntDivide => arithmetic(ArithmeticOp::IntDivide, left, right),
            BinaryOp::Modulo => arithmetic(ArithmeticOp::Modulo, left, right),
            BinaryOp::BitAnd => bitwise(BitOp::And, left, right),
            BinaryOp::BitOr => bitwise(BitOp::Or, left, right),
            BinaryOp::BitXor => bitwise(BitOp::Xor, left, right),
            BinaryOp::ShiftLeft => bitwise(BitOp::ShiftLeft, left, right),
            BinaryOp::ShiftRight => bitwise(BitOp::ShiftRight, left, right),
            BinaryOp::Eq => build::compare(CompareOp::Eq, left, right),
            BinaryOp::NullSafeEq => build::compare(CompareOp::NullSafeEq, left, right),
            BinaryOp::Ne => build::compare(CompareOp::Ne, left, right),
            BinaryOp::Lt => build::compare(CompareOp::Lt, left, right),
            BinaryOp::Le => build::compare(CompareOp::Le, left, right),
            BinaryOp::Gt => build::compare(CompareOp::Gt, left, right),
            BinaryOp::Ge => build::compare(CompareOp::Ge, left, right),
            BinaryOp::Xor => Ok(build::xor(left, right)),
        }
    }

    #[inline(never)]
    fn call(&mut self, call: &Call<'_>, scope: &mut Scope<'_>, clause: Clause) -> Result<Expr> {
        let mut args = Vec::with_capacity(call.args.len());
        for (at, arg) in call.args.iter().enumerate() {
            let literals = self.arguments.literals;
            if build::shapes_result(&call.name, at) {
                self.arguments.literals = &[];
            }
            args.push(self.expr(arg, scope, clause)?);
            self.arguments.literals = literals;
        }
        build::call(&call.name, args, self.settings()).map_err(|error| match self.arguments.database {
            // The name could only have been a stored function's.
            Some(database) if error.code() == UNKNOWN_FUNCTION => {
                errors::unknown_function(database, &call.name)
            }
            _ => error,
        })
    }

    #[inline(never)]
    fn aggregate(&mut self, call: &Call<'_>, scope: &mut Scope<'_>, clause: Clause) -> Result<Expr> {
        if !scope.allows_aggregates || scope.in_aggregate {
            return Err(errors::misplaced_aggregate());
        }
        scope.in_aggregate = true;
        let args = self.list(&call.args, scope, clause)?;
        scope.in_aggregate = false;
        if args.iter().any(|arg| scope.has_aggregate(arg)) {
            return Err(errors::misplaced_aggregate());
        }
        let aggregate = self.arguments.dialect.aggregate(call, args)?;
        let (ty, nullable) = (aggregate.ty, aggregate.nullable);
        let slot = match scope.aggregates.iter().find(|(other, _)| *other == aggregate) {
            Some((_, slot)) => *slot,
            None if scope.aggregates.len() == MAX_AGGREGATES => return Err(errors::too_many_columns()),
            None => {
                let slot = scope.new_slot();
                scope.aggregates.push((aggregate, slot));
                slot
            }
        };
        Ok(build::column(slot, ty, nullable))
    }

    fn system_variable(&self, named: &ast::SystemVariable<'_>) -> Result<Expr> {
        let variable = Variable::named(&named.name)?;
        let global = variable.reads_global(named.scope)?;
        let ty = match variable.value(global, self.arguments.state) {
            Setting::Switch(_) => SqlType::BIGINT,
            Setting::Number(_) => SqlType::UBIGINT,
            Setting::Instant(_) => SqlType::Decimal { precision: 16, scale: 6 },
            Setting::Null | Setting::Text(_) => crate::parameters::string_type(Collation::SYSTEM),
        };
        Ok(build::variable(build::Variable::System { name: variable.name.to_owned(), global }, ty))
    }

    /// Its type is that of the value it has when the statement starts.
    fn user_variable(&mut self, name: &str) -> Expr {
        self.is_reusable = false;
        let ty = self.arguments.state.user_variables.borrow().get(name).map(|(_, ty)| *ty);
        let ty = ty.filter(|ty| *ty != SqlType::Null);
        let unset = SqlType::Text { size: TextSize::Long, collation: Collation::Binary };
        let assigned = *self
            .assigns_variables
            .get_or_insert_with(|| self.arguments.sql.windows(2).any(|pair| pair == b":="));
        build::variable(build::Variable::User { name: name.to_owned(), assigned }, ty.unwrap_or(unset))
    }
}

pub(super) fn copy_output(at: usize, scope: &mut Scope<'_>) -> Result<Expr> {
    fn weigh(expr: &Expr) -> usize {
        let mut nodes = match &expr.kind {
            build::Kind::Const(Value::Bytes(bytes)) | build::Kind::Hex(bytes) => {
                1 + bytes.len() / size_of::<Expr>()
            }
            _ => 1,
        };
        expr.for_each_operand(|operand| nodes += weigh(operand));
        nodes
    }
    scope.copied_nodes += weigh(&scope.outputs[at].1);
    if scope.copied_nodes > MAX_COPIED_NODES {
        Err(errors::too_complex())
    } else {
        Ok(scope.outputs[at].1.clone())
    }
}

fn cast_target(to: &CastType<'_>) -> Result<CastTo> {
    Ok(match *to {
        CastType::Signed => CastTo::Signed,
        CastType::Unsigned => CastTo::Unsigned,
        CastType::Decimal { precision, scale } => CastTo::Decimal { precision, scale },
        CastType::Float { precision } => CastTo::Float { precision },
        CastType::Temporal { kind, digits } => CastTo::Temporal { kind, digits },
        CastType::Year => CastTo::Year,
        CastType::Double => CastTo::Double,
        CastType::Char { length, ref charset } => {
            CastTo::Char { length, charset: charset.as_deref().map(charset_named).transpose()? }
        }
        CastType::Binary { length } => CastTo::Binary { length },
    })
}
