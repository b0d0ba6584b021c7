//! Just enough of a binder to write tests in SQL.

use varve_expr::{self as expr, Aggregate, ArithmeticOp, BitOp, CastTo, CompareOp, Expr, Settings};
use varve_syntax::ast::{self, BinaryOp, CastType, ExprKind, IsTest, Literal, TextForm, TrimSide, UnaryOp};
use varve_types::{Charset, Collation, Result, SqlType, Value};

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: SqlType,
    pub nullable: bool,
    pub values: Vec<Value>,
}

#[derive(Default)]
pub struct Binder {
    pub columns: Vec<Column>,
    pub settings: Settings,
    /// If present, literals are moved here as a plan cache moves them.
    pub params: Option<Vec<Value>>,
    /// Each is replaced by a column, numbered after the table's.
    pub aggregates: Vec<Aggregate>,
}

impl Binder {
    pub fn bind(&mut self, sql: &str) -> Result<Expr> {
        match varve_syntax::parse(format!("DO {sql}").as_bytes(), self.settings.sql_mode)?.statement {
            ast::Statement::Do(expressions) => self.expr(&expressions[0]),
            other => panic!("{other:?} is no expression"),
        }
    }

    fn all<'e>(&mut self, list: impl IntoIterator<Item = &'e ast::Expr<'e>>) -> Result<Vec<Expr>> {
        list.into_iter().map(|item| self.expr(item)).collect()
    }

    fn optional(&mut self, tree: &Option<ast::Expr<'_>>) -> Result<Option<Expr>> {
        tree.as_ref().map(|tree| self.expr(tree)).transpose()
    }

    fn expr(&mut self, tree: &ast::Expr<'_>) -> Result<Expr> {
        let settings = self.settings;
        Ok(match &tree.kind {
            ExprKind::Null => expr::constant(Value::Null),
            ExprKind::Bool(truth) => expr::constant(Value::Int((*truth).into())),
            ExprKind::Literal(literal) => self.literal(literal)?,
            ExprKind::Text(text) => match text.charset.and_then(Charset::from_name) {
                None if text.form != TextForm::Quoted => expr::hex_literal(text.bytes.to_vec()),
                charset => expr::string(
                    text.bytes.to_vec(),
                    charset.map_or(settings.collation, Charset::default_collation),
                ),
            },
            ExprKind::Column(wanted) => {
                let slot = self.columns.iter().position(|column| column.name == wanted.name).unwrap();
                expr::column(slot, self.columns[slot].ty, self.columns[slot].nullable)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => expr::negate(self.expr(operand)?),
            ExprKind::Unary(UnaryOp::Not, operand) => expr::not(self.expr(operand)?),
            ExprKind::Unary(UnaryOp::BitNot, operand) => expr::bit_not(self.expr(operand)?),
            ExprKind::Binary(op, left, right) => binary(*op, self.expr(left)?, self.expr(right)?, settings)?,
            ExprKind::And(operands) => expr::and(self.all(operands)?),
            ExprKind::Or(operands) => expr::or(self.all(operands)?),
            ExprKind::Is { operand, test: IsTest::Null, negated } => {
                expr::is_null(self.expr(operand)?, *negated)
            }
            ExprKind::Is { operand, test, negated } => {
                expr::is_truth(self.expr(operand)?, *test == IsTest::True, *negated)
            }
            ExprKind::Between(it) => {
                expr::between(self.expr(&it.operand)?, self.expr(&it.low)?, self.expr(&it.high)?, it.negated)?
            }
            ExprKind::In(it) => expr::in_list(self.expr(&it.operand)?, self.all(&it.list)?, it.negated)?,
            ExprKind::Like(it) => {
                let (operand, pattern) = (self.expr(&it.operand)?, self.expr(&it.pattern)?);
                expr::like(operand, pattern, self.optional(&it.escape)?, it.negated, settings)?
            }
            ExprKind::Case(it) => {
                let branches =
                    it.branches.iter().map(|(when, then)| Ok((self.expr(when)?, self.expr(then)?)));
                let branches = branches.collect::<Result<_>>()?;
                expr::case(self.optional(&it.operand)?, branches, self.optional(&it.otherwise)?, settings)?
            }
            ExprKind::Cast(operand, to) => expr::cast(self.expr(operand)?, cast_target(to), settings)?,
            ExprKind::Collate(operand, name) => {
                expr::collate(self.expr(operand)?, Collation::from_name(name).unwrap())?
            }
            ExprKind::Call(call) => self.call(call)?,
            ExprKind::Trim(it) => {
                let name = match it.side {
                    TrimSide::Both => "trim_both",
                    TrimSide::Leading => "trim_leading",
                    TrimSide::Trailing => "trim_trailing",
                };
                expr::call(name, self.all([&it.operand].into_iter().chain(&it.remove))?, settings)?
            }
            other => panic!("these tests do not bind {other:?}"),
        })
    }

    fn literal(&mut self, literal: &Literal<'_>) -> Result<Expr> {
        let value = match literal {
            Literal::Int(value) => Value::Int(*value),
            Literal::Unsigned(value) => Value::UInt(*value),
            Literal::Decimal(text) => Value::Decimal(text.parse()?),
            Literal::Float(value) => Value::Double(*value),
            Literal::String(text) => Value::Bytes(text.to_vec()),
        };
        let Some(params) = &mut self.params else { return Ok(expr::constant(value)) };
        // As if the plan had been made for the shortest literal of the kind.
        let ty = match expr::type_of(value.as_datum()) {
            SqlType::Decimal { scale, .. } => SqlType::Decimal { precision: scale + 1, scale },
            ty if ty.is_string() => SqlType::varchar(0),
            ty => ty,
        };
        params.push(value);
        Ok(expr::param(params.len() - 1, ty, false))
    }

    fn call(&mut self, call: &ast::Call<'_>) -> Result<Expr> {
        let mut args = Vec::new();
        for (position, arg) in call.args.iter().enumerate() {
            let set_aside = self.params.take_if(|_| expr::shapes_result(&call.name, position));
            args.push(self.expr(arg)?);
            self.params = self.params.take().or(set_aside);
        }
        if !Aggregate::is_aggregate(&call.name) {
            return expr::call(&call.name, args, self.settings);
        }
        let aggregate = match &call.concatenation {
            Some(how) => Aggregate::group_concat(
                args,
                how.values,
                &how.order,
                &how.separator,
                call.distinct,
                self.settings,
            )?,
            None => Aggregate::new(&call.name, args, call.distinct, self.settings)?,
        };
        let result =
            expr::column(self.columns.len() + self.aggregates.len(), aggregate.ty, aggregate.nullable);
        self.aggregates.push(aggregate);
        Ok(result)
    }
}

fn binary(op: BinaryOp, left: Expr, right: Expr, settings: Settings) -> Result<Expr> {
    Ok(match op {
        BinaryOp::Add => expr::arithmetic(ArithmeticOp::Add, left, right, settings),
        BinaryOp::Subtract => expr::arithmetic(ArithmeticOp::Subtract, left, right, settings),
        BinaryOp::Multiply => expr::arithmetic(ArithmeticOp::Multiply, left, right, settings),
        BinaryOp::Divide => expr::arithmetic(ArithmeticOp::Divide, left, right, settings),
        BinaryOp::IntDivide => expr::arithmetic(ArithmeticOp::IntDivide, left, right, settings),
        BinaryOp::Modulo => expr::arithmetic(ArithmeticOp::Modulo, left, right, settings),
        BinaryOp::BitAnd => expr::bitwise(BitOp::And, left, right),
        BinaryOp::BitOr => expr::bitwise(BitOp::Or, left, right),
        BinaryOp::BitXor => expr::bitwise(BitOp::Xor, left, right),
        BinaryOp::ShiftLeft => expr::bitwise(BitOp::ShiftLeft, left, right),
        BinaryOp::ShiftRight => expr::bitwise(BitOp::ShiftRight, left, right),
        BinaryOp::Eq => expr::compare(CompareOp::Eq, left, right)?,
        BinaryOp::NullSafeEq => expr::compare(CompareOp::NullSafeEq, left, right)?,
        BinaryOp::Ne => expr::compare(CompareOp::Ne, left, right)?,
        BinaryOp::Lt => expr::compare(CompareOp::Lt, left, right)?,
        BinaryOp::Le => expr::compare(CompareOp::Le, left, right)?,
        BinaryOp::Gt => expr::compare(CompareOp::Gt, left, right)?,
        BinaryOp::Ge => expr::compare(CompareOp::Ge, left, right)?,
        BinaryOp::Xor => expr::xor(left, right),
    })
}

fn cast_target(to: &CastType<'_>) -> CastTo {
    match *to {
        CastType::Signed => CastTo::Signed,
        CastType::Unsigned => CastTo::Unsigned,
        CastType::Decimal { precision, scale } => CastTo::Decimal { precision, scale },
        CastType::Float { precision } => CastTo::Float { precision },
        CastType::Double => CastTo::Double,
        CastType::Temporal { kind, digits } => CastTo::Temporal { kind, digits },
        CastType::Year => CastTo::Year,
        CastType::Json => CastTo::Json,
        CastType::Char { length, ref charset } => {
            CastTo::Char { length, charset: charset.as_deref().and_then(Charset::from_name) }
        }
        CastType::Binary { length } => CastTo::Binary { length },
    }
}
