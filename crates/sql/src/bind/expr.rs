//! Binds an expression: resolves its names, and has `varve-expr` give it a type.

use bumpalo::Bump;
use varve_expr::{self as build, Aggregate, ArithmeticOp, BitOp, CastTo, CompareOp, Expr, Kind};
use varve_syntax::ast::{self, BinaryOp, Call, CastType, ExprKind, IsTest, Literal, Span, TrimSide, UnaryOp};
use varve_types::{Collation, Decimal, Result, SqlMode, SqlType, TextSize, Value};

use super::Binder;
use crate::charsets::{charset_named, collation_named};
use crate::parameters::literal_value;
use crate::variables::{Setting, Variable};

impl<'a> Binder<'a> {
    pub(super) fn settings(&self) -> build::Settings {
        self.arguments.dialect.settings()
    }

    pub(super) fn expr(&mut self, expr: &'a ast::Expr<'a>) -> Result<Expr> {
        self.deeper(|binder| binder.node(expr))
    }

    /// Small, since it recurses as deep as the tree goes: each kind has a function of its own.
    fn node(&mut self, expr: &'a ast::Expr<'a>) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, expr.span),
            ExprKind::Column(name) => self.column(name).and_then(|column| self.padded(column)),
            _ if self.shared.has_indexed_formulas
                && let Some(column) = self.indexed_formula(expr)? =>
            {
                Ok(column)
            }
            ExprKind::Binary(op, left, right) if let Some(op) = compare_op(*op) => {
                self.comparison(op, left, right)
            }
            ExprKind::Binary(BinaryOp::Xor, ..) => self.rarer(expr),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.binary(*op, left, right)
            }
            ExprKind::Call(call) if Aggregate::is_aggregate(&call.name) => self.aggregate(|binder| {
                binder.list(&call.args).and_then(|args| binder.arguments.dialect.aggregate(call, args))
            }),
            ExprKind::Call(call) => self.call(call),
            _ => self.rarer(expr),
        }
    }

    pub(super) fn list(&mut self, list: &'a [ast::Expr<'a>]) -> Result<Vec<Expr>> {
        let mut bound = Vec::with_capacity(list.len());
        for item in list {
            bound.push(self.expr(item)?);
        }
        Ok(bound)
    }

    #[inline(never)]
    fn rarer(&mut self, expr: &'a ast::Expr<'a>) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Binary(BinaryOp::Xor, left, right) => self.xor(left, right),
            ExprKind::Literal(_) | ExprKind::Column(_) | ExprKind::Binary(..) | ExprKind::Call(_) => {
                self.node(expr)
            }
            ExprKind::Row(_) | ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified(_) => {
                self.query_operand(expr)
            }
            ExprKind::Window(call) => self.window_call(call),
            ExprKind::Routine(call) => {
                self.stored_function(call.name.database.as_deref(), &call.name.name, &call.args)
            }
            ExprKind::Null => Ok(build::constant(Value::Null)),
            ExprKind::Bool(truth) => Ok(build::boolean(*truth)),
            ExprKind::Text(text) => self.arguments.dialect.text_literal(text),
            ExprKind::Placeholder(index) => Ok(self.param(*index, true)),
            ExprKind::Default => {
                Err(varve_syntax::syntax_error(self.arguments.sql, expr.span.start as usize))
            }
            ExprKind::SystemVariable(variable) => self.system_variable(variable),
            ExprKind::UserVariable(name) => Ok(self.user_variable(name)),
            ExprKind::AssignUserVariable(name, value) => {
                self.shared.volatile_count += 1;
                self.expr(value)
                    .map(|value| build::assign_user_variable(name.to_string(), value.for_client()))
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => self.expr(operand).map(build::negate),
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand).map(build::not),
            ExprKind::Unary(UnaryOp::BitNot, operand) => self.expr(operand).map(build::bit_not),
            ExprKind::And(operands) => self.conditions(operands).map(build::and),
            ExprKind::Or(operands) => self.conditions(operands).map(build::or),
            ExprKind::Is { operand, test: IsTest::Null, negated } => {
                self.expr(operand).map(|operand| build::is_null(operand, *negated))
            }
            ExprKind::Is { operand, test, negated } => self
                .condition(operand)
                .map(|operand| build::is_truth(operand, *test == IsTest::True, *negated)),
            ExprKind::Between(it) => self.between(it),
            ExprKind::In(it) => self.in_list(it),
            ExprKind::Like(it) => self.like(it),
            ExprKind::Case(it) => self.case(it),
            ExprKind::Cast(operand, to) => {
                self.expr(operand).and_then(|operand| build::cast(operand, cast_target(to)?, self.settings()))
            }
            ExprKind::Collate(operand, name) => {
                self.expr(operand).and_then(|operand| build::collate(operand, collation_named(name)?))
            }
            ExprKind::Trim(it) => self.trim(it),
        }
    }

    fn optional(&mut self, expr: Option<&'a ast::Expr<'a>>) -> Result<Option<Expr>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    #[inline(never)]
    fn xor(&mut self, left: &'a ast::Expr<'a>, right: &'a ast::Expr<'a>) -> Result<Expr> {
        Ok(build::xor(self.condition(left)?, self.condition(right)?))
    }

    #[inline(never)]
    fn between(&mut self, it: &'a ast::Between<'a>) -> Result<Expr> {
        let (operand, low, high) = (self.expr(&it.operand)?, self.expr(&it.low)?, self.expr(&it.high)?);
        self.warn_of_documents("BETWEEN operator", [&operand, &low, &high]);
        build::between(operand, low, high, it.negated)
    }

    #[inline(never)]
    fn like(&mut self, it: &'a ast::Like<'a>) -> Result<Expr> {
        let (operand, pattern) = (self.expr(&it.operand)?, self.expr(&it.pattern)?);
        build::like(operand, pattern, self.optional(it.escape.as_ref())?, it.negated, self.settings())
    }

    #[inline(never)]
    fn case(&mut self, it: &'a ast::Case<'a>) -> Result<Expr> {
        let (operand, mut branches) = (self.optional(it.operand.as_ref())?, Vec::new());
        for (when, then) in &it.branches {
            branches.push((self.expr(when)?, self.expr(then)?));
        }
        build::case(operand, branches, self.optional(it.otherwise.as_ref())?, self.settings())
    }

    #[inline(never)]
    fn trim(&mut self, it: &'a ast::Trim<'a>) -> Result<Expr> {
        let name = match it.side {
            TrimSide::Both => "trim_both",
            TrimSide::Leading => "trim_leading",
            TrimSide::Trailing => "trim_trailing",
        };
        let mut args = vec![self.expr(&it.operand)?];
        args.extend(self.optional(it.remove.as_ref())?);
        build::call(name, args, self.settings())
    }

    fn param(&mut self, index: usize, nullable: bool) -> Expr {
        self.shared.params[index].0 = true;
        let param = build::param(index, self.arguments.param_types[index], nullable);
        match self.arguments.params[index].declared {
            // A program's variable claims its collation as a column does.
            Some(declared) => {
                Expr { kind: param.kind, ..build::column(0, param.ty, true).styled(declared.style) }
            }
            None => param,
        }
    }

    #[inline(never)]
    fn literal(&mut self, literal: &Literal<'_>, span: Span) -> Result<Expr> {
        if let Ok(index) = self.arguments.literals.binary_search_by_key(&span.start, |token| token.span.start)
        {
            // The type of a negated literal past BIGINT depends on its value.
            if self.shared.scopes.iter().all(|scope| scope.clause.takes_parameters())
                && !matches!(literal, Literal::Unsigned(_))
            {
                return Ok(self.param(index, false));
            }
            self.shared.params[index].1 = true;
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
            _ => unreachable!("comparisons and XOR are bound apart"),
        }
    }

    #[inline(never)]
    fn call(&mut self, call: &'a Call<'a>) -> Result<Expr> {
        if call.name.eq_ignore_ascii_case("grouping") {
            return self.grouping_call(&call.args);
        } else if call.name.eq_ignore_ascii_case("values") {
            return self.new_value(call);
        } else if call.name.eq_ignore_ascii_case("default") {
            return self.default_of(call);
        } else if !build::is_native(&call.name) {
            return self.stored_function(None, &call.name, &call.args);
        }
        self.shared.volatile_count += usize::from(build::is_volatile(&call.name, call.args.len()));
        let mut args = Vec::with_capacity(call.args.len());
        for (at, arg) in call.args.iter().enumerate() {
            let shapes_result = build::shapes_result(&call.name, at);
            args.push(if shapes_result { self.shaping_argument(arg)? } else { self.expr(arg)? });
        }
        if ["greatest", "least"].iter().any(|name| call.name.eq_ignore_ascii_case(name)) {
            self.warn_of_documents("LEAST and GREATEST operators", &args);
        }
        build::call(&call.name, args, self.settings())
    }

    /// An argument whose value decides a result's type. A constant string or integer is computed now.
    fn shaping_argument(&mut self, arg: &'a ast::Expr<'a>) -> Result<Expr> {
        let literals = std::mem::take(&mut self.arguments.literals);
        let bound = self.expr(arg);
        self.arguments.literals = literals;
        let mut bound = bound?;
        let is_unknown = |it: &Expr| {
            matches!(it.kind, Kind::Param(_) | Kind::Outer(_) | Kind::Variable(_)) || it.runs_statements()
        };
        let is_computable = (bound.ty.is_string() || bound.ty.is_integer())
            && !matches!(bound.kind, Kind::Const(_) | Kind::Hex(_))
            && bound.is_constant()
            && !bound.any(&is_unknown);
        // Without a statement's text this is a table's expression, which outlives the present time.
        if is_computable && !self.arguments.sql.is_empty() {
            self.shared.is_single_use = true;
            bound = bound.specialize(&self.arguments.state.context(&[], &Bump::new()));
        }
        Ok(bound)
    }

    /// A CHAR column, as `sql_mode` would have it read.
    pub(super) fn padded(&self, column: Expr) -> Result<Expr> {
        match column.ty {
            SqlType::Char { chars, collation }
                if self.arguments.dialect.sql_mode.contains(SqlMode::PAD_CHAR_TO_FULL_LENGTH)
                    && collation != Collation::Binary
                    && matches!(column.kind, Kind::Column(_) | Kind::Outer(_)) =>
            {
                let (length, space) =
                    (build::constant(Value::Int(chars.into())), build::string(b" ".into(), collation));
                let kind = build::call("rpad", vec![column.clone(), length, space], self.settings())?.kind;
                Ok(Expr { kind, ..column })
            }
            _ => Ok(column),
        }
    }

    fn system_variable(&mut self, named: &ast::SystemVariable<'_>) -> Result<Expr> {
        self.shared.reads_variables = true;
        let variable = Variable::named(&named.name)?;
        let global = variable.reads_global(named.scope)?;
        let ty = match variable.value(global, self.arguments.state) {
            Setting::Switch(_) => SqlType::BIGINT,
            Setting::Number(_) => SqlType::UBIGINT,
            Setting::Seconds(_) => SqlType::Decimal { precision: 16, scale: 6 },
            Setting::Null | Setting::Text(_) => crate::parameters::string_type(Collation::SYSTEM),
        };
        Ok(build::variable(build::Variable::System { name: variable.name.to_owned(), global }, ty))
    }

    /// Its type is that of the value it has when the statement starts.
    fn user_variable(&mut self, name: &str) -> Expr {
        (self.shared.is_single_use, self.shared.reads_variables) = (true, true);
        let ty = self.arguments.state.user_variables.borrow().get(name).map(|(_, ty)| *ty);
        let loaded = self.shared.loaded_variables.get(&name.to_lowercase()).copied();
        let ty = loaded.or(ty).filter(|ty| *ty != SqlType::Null).map(|ty| match ty {
            SqlType::Decimal { .. } => {
                SqlType::Decimal { precision: Decimal::MAX_PRECISION, scale: Decimal::MAX_SCALE }
            }
            other => other,
        });
        let unset = SqlType::Text { size: TextSize::Long, collation: Collation::Binary };
        let assigned = *self
            .assigns_variables
            .get_or_insert_with(|| self.arguments.sql.windows(2).any(|pair| pair == b":="));
        // A loaded one stays as it is while a subquery runs, and so can still narrow an index.
        self.shared.volatile_count += usize::from(assigned || loaded.is_some());
        build::variable(build::Variable::User { name: name.to_owned(), assigned }, ty.unwrap_or(unset))
    }
}

pub(super) fn compare_op(op: BinaryOp) -> Option<CompareOp> {
    Some(match op {
        BinaryOp::Eq => CompareOp::Eq,
        BinaryOp::NullSafeEq => CompareOp::NullSafeEq,
        BinaryOp::Ne => CompareOp::Ne,
        BinaryOp::Lt => CompareOp::Lt,
        BinaryOp::Le => CompareOp::Le,
        BinaryOp::Gt => CompareOp::Gt,
        BinaryOp::Ge => CompareOp::Ge,
        _ => return None,
    })
}

fn cast_target(to: &CastType<'_>) -> Result<CastTo> {
    Ok(match *to {
        CastType::Signed => CastTo::Signed,
        CastType::Unsigned => CastTo::Unsigned,
        CastType::Decimal { precision, scale } => CastTo::Decimal { precision, scale },
        CastType::Float { precision } => CastTo::Float { precision },
        CastType::Temporal { kind, digits } => CastTo::Temporal { kind, digits },
        CastType::Json => CastTo::Json,
        CastType::Year => CastTo::Year,
        CastType::Double => CastTo::Double,
        CastType::Char { length, ref charset } => {
            CastTo::Char { length, charset: charset.as_deref().map(charset_named).transpose()? }
        }
        CastType::Binary { length } => CastTo::Binary { length },
    })
}
