//! Doing once for an execution the work that would be the same for each of its rows.

use varve_types::{Diagnostics, Value};

use crate::functions::is_comparand;
use crate::pattern::escape_character;
use crate::{Context, Expr, Kind, Pattern, ValueSet};

impl Expr {
    /// An equal expression for these parameters, with constants folded, IN lists indexed and LIKE patterns
    /// prepared. It costs a copy, so it pays only when many rows follow.
    ///
    /// A constant that fails or warns is left as it is, since no row may ever reach it.
    pub fn specialize(&self, cx: &Context<'_>) -> Expr {
        let mut specialized = self.clone();
        specialized.fold(cx);
        specialized
    }

    fn fold(&mut self, cx: &Context<'_>) {
        let mut foldable = !self.varies_by_itself()
            && !matches!(self.kind, Kind::Const(_) | Kind::Hex(_))
            && !self.runs_statements();
        self.for_each_operand_mut(|operand| {
            operand.fold(cx);
            foldable &= matches!(operand.kind, Kind::Const(_) | Kind::Hex(_));
        });
        let folded = if foldable { self.quiet_value(cx).map(Kind::Const) } else { self.prepared() };
        if let Some(kind) = folded {
            self.kind = kind;
        }
    }

    /// The value of a small constant that raises no condition. Keeping large ones would hold memory that
    /// nothing accounts for.
    fn quiet_value(&self, cx: &Context<'_>) -> Option<Value> {
        const MAX_COMPUTED_BYTES: usize = 1 << 16;
        let (arena, diagnostics) = (bumpalo::Bump::new(), Diagnostics::default());
        // A date that a column is compared with warns once, whether or not a row reaches it.
        let heard_by = if is_comparand(self) { cx.diagnostics } else { &diagnostics };
        let value = self.eval(&[], &Context { arena: &arena, diagnostics: heard_by, ..*cx }).ok()?;
        (diagnostics.count() == 0 && arena.allocated_bytes() <= MAX_COMPUTED_BYTES).then(|| value.to_value())
    }

    fn prepared(&self) -> Option<Kind> {
        match &self.kind {
            Kind::In { operand, list, negated, collation } => {
                let set = ValueSet::new(operand, list, *collation)?.into();
                Some(Kind::InSet { operand: operand.clone(), set, negated: *negated })
            }
            Kind::Like { operand, pattern, escape, negated, collation } => {
                let (Kind::Const(Value::Bytes(source)), Kind::Const(escape)) = (&pattern.kind, &escape.kind)
                else {
                    return None;
                };
                let pattern =
                    Pattern::new(source, escape_character(escape.as_datum(), *collation).ok()?, *collation)
                        .into();
                Some(Kind::Matches { operand: operand.clone(), pattern, negated: *negated })
            }
            _ => None,
        }
    }
}
