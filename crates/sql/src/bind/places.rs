//! Finds names and expressions in lists that can be thousands long, without comparing each with each.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use smallvec::SmallVec;
use varve_expr::{Expr, Kind};
use varve_types::Datum;

/// A shorter list is searched from its start.
const FEW_ITEMS: usize = 16;
/// Only so much of an expression is hashed, since each of its parts may be looked for in turn.
const HASHED_NODES: usize = 64;

static HASHING: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// An index of a list that is kept elsewhere and only grows. It catches up with the list when it is asked.
#[derive(Default)]
pub(crate) struct Places(std::cell::RefCell<Index>);

#[derive(Default)]
struct Index {
    by_hash: foldhash::HashMap<u64, Found>,
    len: usize,
}

/// Places in ascending order, among which are all those of the item that was sought.
type Found = SmallVec<[usize; 4]>;

impl Places {
    /// Where `name` may be among `len` names, whatever its case.
    pub fn of_name<'n>(&self, name: &str, len: usize, name_at: impl Fn(usize) -> &'n str) -> Found {
        self.candidates(len, || hash_name(name), |at| hash_name(name_at(at)))
    }

    /// Where an item whose expressions equal `exprs` may be among `len` items.
    pub fn of_exprs<'e>(&self, exprs: &[Expr], len: usize, exprs_at: impl Fn(usize) -> &'e [Expr]) -> Found {
        self.candidates(len, || hash_exprs(exprs), |at| hash_exprs(exprs_at(at)))
    }

    /// The first place of `expr` in `list`.
    pub fn position(&self, expr: &Expr, list: &[Expr]) -> Option<usize> {
        let found = self.of_exprs(std::slice::from_ref(expr), list.len(), |at| &list[at..=at]);
        found.into_iter().find(|&at| list[at] == *expr)
    }

    fn candidates(&self, len: usize, hash: impl Fn() -> u64, hash_at: impl Fn(usize) -> u64) -> Found {
        if len < FEW_ITEMS {
            return (0..len).collect();
        }
        let mut index = self.0.borrow_mut();
        for at in std::mem::replace(&mut index.len, len)..len {
            index.by_hash.entry(hash_at(at)).or_default().push(at);
        }
        index.by_hash.get(&hash()).cloned().unwrap_or_default()
    }
}

fn hash_name(name: &str) -> u64 {
    let mut hasher = HASHING.build_hasher();
    name.chars().flat_map(char::to_lowercase).for_each(|character| character.hash(&mut hasher));
    hasher.finish()
}

fn hash_exprs(exprs: &[Expr]) -> u64 {
    let (mut hasher, mut room) = (HASHING.build_hasher(), HASHED_NODES);
    exprs.iter().for_each(|expr| hash_nodes(expr, &mut room, &mut hasher));
    hasher.finish()
}

fn hash_nodes(expr: &Expr, room: &mut usize, hasher: &mut impl Hasher) {
    let Some(left) = room.checked_sub(1) else { return };
    *room = left;
    std::mem::discriminant(&expr.kind).hash(hasher);
    match &expr.kind {
        Kind::Column(number)
        | Kind::Param(number)
        | Kind::Outer(number)
        | Kind::Subquery { id: number, .. } => number.hash(hasher),
        Kind::Const(value) => match value.as_datum() {
            Datum::Bytes(text) => text.hash(hasher),
            // Adding zero turns -0.0 into 0.0, which it equals.
            other => other.as_f64().map(|number| (number + 0.0).to_bits()).hash(hasher),
        },
        _ => {}
    }
    expr.for_each_operand(|operand| hash_nodes(operand, room, hasher));
}
