//! Binds an expression whose truth is wanted, where MySQL reads a few of them in its own way.

use varve_expr::{self as build, CompareOp, Expr};
use varve_syntax::ast::{self, ExprKind, IsTest};
use varve_types::temporal::TemporalKind;
use varve_types::{Error, Result, SqlType, Value};

use super::Binder;

impl<'a> Binder<'a> {
    /// A document is true unless it is the number zero.
    pub(super) fn condition(&mut self, expr: &'a ast::Expr<'a>) -> Result<Expr> {
        let bound = self.expr(expr)?;
        if bound.ty == SqlType::Json { self.document_truth(bound) } else { Ok(bound) }
    }

    pub(super) fn conditions(&mut self, list: &'a [ast::Expr<'a>]) -> Result<Vec<Expr>> {
        list.iter().map(|item| self.condition(item)).collect()
    }

    #[cold]
    fn document_truth(&mut self, document: Expr) -> Result<Expr> {
        let message = "Evaluating a JSON value in SQL boolean context does an implicit comparison against JSON \
                       integer 0; if this is not what you want, consider converting JSON to a SQL numeric type \
                       with JSON_VALUE RETURNING";
        self.warn(Error::new(3986, "HY000", message));
        build::compare(CompareOp::Ne, document, build::constant(Value::Int(0)))
    }

    /// One of the terms that WHERE joins by AND. There, and nowhere else, the zero date of a DATE or DATETIME
    /// column IS NULL if the column is NOT NULL.
    pub(super) fn filter_term(&mut self, term: &'a ast::Expr<'a>) -> Result<Expr> {
        let bound = self.condition(term)?;
        let tested = match &term.kind {
            ExprKind::Is { operand, test: IsTest::Null, negated: false } => &**operand,
            ExprKind::Call(call) if call.name.eq_ignore_ascii_case("isnull") => &call.args[0],
            _ => return Ok(bound),
        };
        let ExprKind::Column(name) = &tested.kind else { return Ok(bound) };
        let here = self.here();
        let column = self.find(here, name)?.and_then(|named| self.definition_of(here, named));
        let kind = column.filter(|column| !column.nullable).and_then(|column| column.ty.temporal_kind());
        if !matches!(kind, Some(TemporalKind::Date | TemporalKind::DateTime)) {
            return Ok(bound);
        }
        let date = self.expr(tested)?;
        let (is_optional, zero) = (date.nullable, build::constant(date.ty.zero()));
        let is_zero = build::compare(CompareOp::Eq, date, zero)?;
        Ok(if is_optional { build::or(vec![bound, is_zero]) } else { is_zero })
    }

    /// For an `operation` that takes a document for its number or its text.
    pub(super) fn warn_of_documents<'e>(
        &mut self,
        operation: &str,
        operands: impl IntoIterator<Item = &'e Expr>,
    ) {
        if operands.into_iter().any(|operand| operand.ty == SqlType::Json) {
            self.warn(Error::unsupported(format_args!("comparison of JSON in the {operation}")));
        }
    }
}
