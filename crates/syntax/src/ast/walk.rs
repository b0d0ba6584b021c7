//! Searching an expression.

use super::{Expr, ExprKind, TextForm};

impl Expr<'_> {
    /// Whether it is a hexadecimal or bit literal with no character set.
    pub fn is_hexadecimal(&self) -> bool {
        matches!(&self.kind, ExprKind::Text(text) if text.form != TextForm::Quoted && text.charset.is_none())
    }

    /// Whether `wanted` holds for this expression or any inside it. Subqueries and windows are not entered.
    pub fn any(&self, wanted: &dyn Fn(&Expr<'_>) -> bool) -> bool {
        let one = |operand: &Expr<'_>| operand.any(wanted);
        wanted(self)
            || match &self.kind {
                ExprKind::AssignUserVariable(_, operand)
                | ExprKind::Unary(_, operand)
                | ExprKind::Is { operand, .. }
                | ExprKind::Cast(operand, _)
                | ExprKind::Collate(operand, _) => one(operand),
                ExprKind::Binary(_, left, right) => one(left) || one(right),
                ExprKind::And(operands) | ExprKind::Or(operands) | ExprKind::Row(operands) => {
                    operands.iter().any(one)
                }
                ExprKind::Between(it) => one(&it.operand) || one(&it.low) || one(&it.high),
                ExprKind::In(it) => one(&it.operand) || it.list.iter().any(one),
                ExprKind::Like(it) => one(&it.operand) || one(&it.pattern) || it.escape.iter().any(one),
                ExprKind::Case(it) => {
                    it.operand.iter().chain(&it.otherwise).any(one)
                        || it.branches.iter().any(|(a, b)| one(a) || one(b))
                }
                ExprKind::Call(call) => call.args.iter().any(one),
                ExprKind::Routine(call) => call.args.iter().any(one),
                ExprKind::Trim(it) => one(&it.operand) || it.remove.iter().any(one),
                ExprKind::Quantified(it) => one(&it.operand),
                ExprKind::Null
                | ExprKind::Bool(_)
                | ExprKind::Literal(_)
                | ExprKind::Text(_)
                | ExprKind::Placeholder(_)
                | ExprKind::Default
                | ExprKind::Column(_)
                | ExprKind::SystemVariable(_)
                | ExprKind::UserVariable(_)
                | ExprKind::Subquery(_)
                | ExprKind::Exists(_)
                | ExprKind::Window(_) => false,
            }
    }
}
