//! What binding gives the planner: queries whose names and types are settled, and whose way of
//! reading is not.

use std::sync::Arc;

use varve_expr::{Aggregate, Coercibility, Expr, JsonTable, Kind};
use varve_store::Table;
use varve_syntax::ast::{Locking, SetOp};
use varve_types::{ColumnMeta, SqlType};

use crate::system::SystemScan;

pub(crate) enum Relation {
    Query(Box<Query>),
    Values(Vec<Vec<Expr>>),
    JsonTable(Box<JsonTable>),
    System(Box<SystemScan>),
    /// Applied from left to right. The first operand's operator means nothing.
    Set(Vec<SetOperand>),
    Recursive(Box<Recursive>),
    /// The rows that the last round of the recursive query with this number added.
    LastRound(usize),
}

pub(crate) struct SetOperand {
    pub op: SetOp,
    pub all: bool,
    pub call: Call,
    /// Over the operand's rows: its columns, in the types of the whole.
    pub outputs: Vec<Expr>,
}

pub(crate) struct Recursive {
    pub id: usize,
    pub anchor: Vec<SetOperand>,
    pub steps: Vec<Call>,
    pub columns: Vec<ColumnMeta>,
    pub distinct: bool,
}

/// A use of a [`Nested`] query, with what it needs from the query around it.
#[derive(Clone)]
pub(crate) struct Call {
    pub id: usize,
    pub args: Vec<Expr>,
}

/// A query inside another. It sees the outer one only through its arguments, so to the planner a
/// correlated column is one more parameter. `R` is a [`Relation`], and then its plan.
pub(crate) struct Nested<R> {
    pub body: R,
    pub width: usize,
    pub purpose: Purpose,
    /// Its result cannot be reused even for the same arguments.
    pub is_volatile: bool,
}

pub(crate) enum Purpose {
    /// A table. It is kept if it may be read again, and otherwise streamed.
    Rows {
        is_kept: bool,
    },
    /// At most one row. The call's last argument is the column wanted.
    Scalar,
    Exists,
    /// Whether `test` holds for any row. The last `width` arguments are the other side of the test.
    Any {
        test: Expr,
    },
}

/// One SELECT.
#[derive(Default)]
pub(crate) struct Query {
    /// Of its rows. Never zero, so that a batch's length tells how many there are.
    pub width: usize,
    pub inputs: Vec<Input>,
    pub from: Group,
    pub straight_joins: Vec<StraightJoin>,
    pub grouping: Option<Grouping>,
    pub having: Option<Expr>,
    pub windows: Vec<Window>,
    pub outputs: Vec<Expr>,
    pub distinct: bool,
    pub order: Vec<OrderKey>,
    pub limit: Option<Limit>,
}

/// Inputs that must be joined before some others.
pub(crate) type StraightJoin = [std::ops::Range<usize>; 2];

pub(crate) enum Input {
    Table(Source),
    Derived(Derived),
}

/// A table in a query.
pub(crate) struct Source {
    pub table: Arc<Table>,
    pub alias: String,
    pub locking: Option<Locking>,
    /// It is only read by a statement that changes rows, so under READ COMMITTED it needs no lock.
    pub locks_only_with_gaps: bool,
    /// An outer join may put NULLs in its place.
    pub is_optional: bool,
    /// The slot of each column that the query mentions.
    pub slots: Vec<Option<usize>>,
    /// Two slots from here on receive the stored key and value, for a statement that changes the row.
    pub stored_row_slot: Option<usize>,
    /// For each index, whether hints allow it to find rows, and to order them.
    pub may_search: Vec<bool>,
    pub may_order: Vec<bool>,
    /// FORCE INDEX: the table is scanned only if no allowed index is of use.
    pub avoids_scan: bool,
}

pub(crate) struct Derived {
    pub alias: String,
    pub call: Call,
    /// Its columns fill the slots from this one on.
    pub first_slot: usize,
    pub columns: Vec<Column>,
    /// Columns in which no two of its rows agree, if such are known.
    pub key: Option<Vec<usize>>,
}

impl Input {
    pub fn slots(&self) -> Vec<usize> {
        match self {
            Self::Table(source) => {
                let stored = source.stored_row_slot.into_iter().flat_map(|slot| [slot, slot + 1]);
                source.slots.iter().flatten().copied().chain(stored).collect()
            }
            Self::Derived(derived) => (derived.first_slot..).take(derived.columns.len()).collect(),
        }
    }

    /// The column that fills `slot`, if one does.
    pub fn column_in(&self, slot: usize) -> Option<usize> {
        match self {
            Self::Table(source) => source.slots.iter().position(|&filled| filled == Some(slot)),
            Self::Derived(derived) => {
                slot.checked_sub(derived.first_slot).filter(|&at| at < derived.columns.len())
            }
        }
    }
}

/// A column of a query's result.
#[derive(Clone)]
pub(crate) struct Column {
    pub meta: ColumnMeta,
    pub coercibility: Coercibility,
}

impl Column {
    pub fn in_slot(&self, slot: usize) -> Expr {
        let Self { meta, coercibility } = self;
        Expr {
            coercibility: *coercibility,
            ..varve_expr::column(slot, meta.ty, meta.nullable).styled(meta.style)
        }
    }
}

/// An inner join: every combination of its members' rows that meets its conditions.
#[derive(Clone, Default)]
pub(crate) struct Group {
    pub members: Vec<Member>,
    pub conditions: Vec<Expr>,
}

impl Group {
    pub fn require(&mut self, condition: Expr) {
        match condition.kind {
            Kind::And(terms) => self.conditions.extend(terms),
            _ => self.conditions.push(condition),
        }
    }

    pub fn absorb(&mut self, other: Group) {
        self.members.extend(other.members);
        self.conditions.extend(other.conditions);
    }

    /// Every input in it, however deep.
    pub fn inputs(&self) -> Vec<usize> {
        let of = |member: &Member| match member {
            Member::Input(input) => vec![*input],
            Member::Nest(_, group) => group.inputs(),
        };
        self.members.iter().flat_map(of).collect()
    }

    /// Its conditions, and those of every group inside it.
    pub fn all_conditions(&self) -> Vec<&Expr> {
        let inner = self.members.iter().flat_map(|member| match member {
            Member::Input(_) => Vec::new(),
            Member::Nest(_, group) => group.all_conditions(),
        });
        self.conditions.iter().chain(inner).collect()
    }
}

/// A nest's conditions may name the members around it, and it can be joined once those have been.
/// That is all that `a LEFT JOIN b ON p` says about the order.
#[derive(Clone)]
pub(crate) enum Member {
    Input(usize),
    Nest(JoinKind, Group),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JoinKind {
    Inner,
    /// A row with no match goes on, with NULLs.
    Left,
    /// A row goes on once if it has a match.
    Semi,
    /// A row goes on if it has none.
    Anti,
}

/// Keys and aggregates, each with the slot that it fills.
#[derive(Clone)]
pub(crate) struct Grouping {
    pub keys: Vec<(Expr, usize)>,
    pub aggregates: Vec<(Aggregate, usize)>,
    /// Under ROLLUP, the slot that tells how many of the keys a row is grouped by.
    pub level_slot: Option<usize>,
}

impl Grouping {
    /// Whether it can be computed in parts, and so gives the same totals whatever the order of the rows.
    pub fn has_parts(&self) -> bool {
        self.level_slot.is_none() && self.aggregates.iter().all(|(aggregate, _)| aggregate.has_parts())
    }

    /// Those that are computed over the rows that it groups.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> + Clone {
        let arguments = self.aggregates.iter().flat_map(|(aggregate, _)| &aggregate.args);
        self.keys.iter().map(|(key, _)| key).chain(arguments)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone)]
pub(crate) struct Limit {
    pub count: Expr,
    pub offset: Option<Expr>,
}

/// The window functions that share a partitioning and an order.
#[derive(Clone)]
pub(crate) struct Window {
    pub partition: Vec<OrderKey>,
    pub order: Vec<OrderKey>,
    pub calls: Vec<WindowCall>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct WindowCall {
    pub function: WindowFunction,
    /// The frame's first row and its last.
    pub frame: [Edge; 2],
    pub slot: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(Expr),
    /// LEAD, or LAG if `is_backward`.
    Shift {
        value: Expr,
        rows: Expr,
        otherwise: Expr,
        is_backward: bool,
    },
    /// The value in the frame's nth row, or with no number in its last.
    Pick {
        value: Expr,
        number: Option<Expr>,
    },
    Aggregate(Aggregate),
}

impl WindowFunction {
    /// What it computes over rows other than the current one.
    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Shift { value, .. } | Self::Pick { value, .. } => std::slice::from_ref(value),
            Self::Aggregate(aggregate) => &aggregate.args,
            _ => &[],
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Edge {
    /// The end of the partition.
    Unbounded,
    /// So many rows from the current one.
    Rows { count: Expr, is_backward: bool },
    /// The end of the rows that tie with the current one.
    Peers,
    /// Over a pair of order keys, another row's and the current one's: whether that row is before
    /// the frame's start, or for its end whether the row is not yet past it.
    Value(Expr),
}

/// Borrows each expression of a window, by shared or unique reference as `$window` is.
macro_rules! window_exprs {
    ($window:expr, $iter:ident) => {{
        let Window { partition, order, calls } = $window;
        let mut exprs: Vec<_> = partition.$iter().chain(order).map(|OrderKey { expr, .. }| expr).collect();
        for WindowCall { function, .. } in calls {
            match function {
                WindowFunction::Shift { value, otherwise, .. } => exprs.extend([value, otherwise]),
                WindowFunction::Pick { value, .. } => exprs.push(value),
                WindowFunction::Aggregate(Aggregate { args, .. }) => exprs.extend(args),
                _ => {}
            }
        }
        exprs
    }};
}

impl Window {
    /// Those that are computed over the query's rows.
    pub fn exprs(&self) -> Vec<&Expr> {
        window_exprs!(self, iter)
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        window_exprs!(self, iter_mut)
    }
}

pub(crate) const STORED_BYTES: SqlType =
    SqlType::Text { size: varve_types::TextSize::Long, collation: varve_types::Collation::Binary };
