//! Draws out of a join's OR what each table can use by itself.
//!
//! `(a.k = b.k AND a.x = 1 AND p) OR (a.k = b.k AND a.x = 2 AND q)` hides both the join's key and a filter on `a`.
//! The key moves out of the OR, and `a.x = 1 OR a.x = 2` is added beside it.

use varve_expr::{Expr, Kind};

use super::{all_of, conjuncts, is_static};
use crate::bind::{Group, Input, Member};

/// An OR with more terms, in all its sides, is left as it is.
const MAX_TERMS: usize = 256;

pub(super) fn factor(group: &mut Group, inputs: &[Input]) {
    let own: Vec<&Input> = group.inputs().into_iter().map(|at| &inputs[at]).collect();
    for condition in std::mem::take(&mut group.conditions) {
        match &condition.kind {
            Kind::Or(sides)
                if sides.iter().map(|side| conjuncts(side).len()).sum::<usize>() <= MAX_TERMS
                    && !own.iter().any(|input| reads_only(&condition, input))
                    && !condition.is_volatile() =>
            {
                group.conditions.extend(factored(sides, &own));
            }
            _ => group.conditions.push(condition),
        }
    }
    for member in &mut group.members {
        if let Member::Nest(_, nest) = member {
            factor(nest, inputs);
        }
    }
}

/// Terms that together say what the OR of `sides` does.
fn factored(sides: &[Expr], inputs: &[&Input]) -> Vec<Expr> {
    let is_common = |term: &&Expr| sides.iter().all(|side| conjuncts(side).contains(term));
    let mut terms: Vec<Expr> = conjuncts(&sides[0]).iter().filter(is_common).cloned().collect();
    let any_side = |is_kept: &dyn Fn(&Expr) -> bool| {
        let side = |side| all_of(conjuncts(side).iter().filter(|term| !is_common(term) && is_kept(term)));
        sides.iter().map(side).collect::<Option<Vec<_>>>().map(varve_expr::or)
    };
    // A side with nothing left is true, and so is the OR.
    let Some(rest) = any_side(&|_| true) else { return terms };
    let partial = inputs.iter().filter(|input| !reads_only(&rest, input));
    terms.extend(partial.filter_map(|input| any_side(&|term| is_harmless(term) && reads_only(term, input))));
    terms.push(rest);
    terms
}

fn reads_only(term: &Expr, input: &Input) -> bool {
    !term.is_constant()
        && !term.any(&|it| matches!(it.kind, Kind::Column(slot) if input.column_in(slot).is_none()))
}

/// Whether it reads only the row, is cheap, and cannot fail or warn on a row that it need not have been asked about.
pub(super) fn is_harmless(term: &Expr) -> bool {
    let compares_text = match &term.kind {
        Kind::And(terms) | Kind::Or(terms) => return terms.iter().all(is_harmless),
        Kind::Compare { collation, .. } | Kind::Between { collation, .. } | Kind::In { collation, .. } => {
            collation.is_some()
        }
        Kind::IsNull { .. } | Kind::Like { .. } => true,
        _ => return false,
    };
    let mut is_harmless = true;
    term.for_each_operand(|operand| {
        is_harmless &= match operand.kind {
            Kind::Column(_) => compares_text || operand.ty.collation().is_none(),
            _ => is_static(operand),
        };
    });
    is_harmless
}
