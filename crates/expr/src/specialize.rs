//! Doing once for an execution the work that would be the same for each of its rows.

use varve_types::{Diagnostics, SqlType, Value};

use crate::functions::is_comparand;
use crate::pattern::escape_character;
use crate::{Context, Expr, Kind, Pattern, RowSet, ValueSet};

/// A list of alternatives that is no longer than this is cheap to walk for each row.
const SHORT_LIST: usize = 32;

impl Expr {
    /// Whether it is a list that is worth indexing even for a few rows.
    pub fn is_long_list(&self) -> bool {
        matches!(&self.kind, Kind::In { list, .. } | Kind::Or(list) if list.len() > SHORT_LIST)
    }

    pub fn has_long_list(&self) -> bool {
        self.any(&Expr::is_long_list)
    }

    /// Whether a copy can take over from it between two rows. A copy of RAND(seed) would start its sequence again.
    pub fn can_be_replaced(&self) -> bool {
        !self.any(&|it| matches!(&it.kind, Kind::Call { function, args, .. } if function.name() == "rand" && !args.is_empty()))
    }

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
                let mut operand = (**operand).clone();
                // Text among numbers is compared as a double. As in MySQL, it is converted once.
                let is_text = matches!(
                    operand.ty,
                    SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. }
                );
                let is_number = |item: &Expr| {
                    matches!(item.ty, SqlType::Int { .. } | SqlType::Decimal { .. } | SqlType::Double)
                };
                if is_text && self.is_long_list() && list.iter().all(is_number) {
                    operand = operand.converted(SqlType::Double);
                }
                let set = ValueSet::new(&operand, list, *collation)?.into();
                Some(Kind::InSet { operand: operand.into(), set, negated: *negated })
            }
            Kind::Or(sides) if self.is_long_list() => {
                RowSet::new(sides).map(|(columns, set)| Kind::InRows { columns, set: set.into() })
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
