//! The operators that plans are made of.

use std::sync::Arc;

use varve_expr::Expr;
use varve_types::key::KeyPart;
use varve_types::{ColumnMeta, IntWidth, SqlType};

use super::{Equality, TableScan};
use crate::bind::{Call, Grouping, JoinKind, Limit, Window};

/// An operator. `width` is that of its input's rows, and of its own unless it says otherwise.
///
/// The right side of a join is run with a row of the left, whose slots it passes on in its own rows.
pub(crate) enum Node {
    /// The row that it is run with, or else one of NULLs.
    OneRow {
        width: usize,
    },
    Scan(Arc<TableScan>),
    /// Alternatives that give the same rows.
    Choose(Vec<Alternative>),
    Switch(Box<Switch>),
    Parallel(Box<Parallel>),
    /// The input's rows if the condition holds, which reads none of them.
    Gate {
        condition: Expr,
        input: Box<Node>,
    },
    /// A nested query's rows, as they are.
    Call(Call),
    /// A nested query's rows, put in `slots`.
    Derived {
        call: Call,
        alias: String,
        slots: std::ops::Range<usize>,
        names: Vec<String>,
        width: usize,
    },
    Values(Vec<Vec<Expr>>),
    JsonTable(Box<varve_expr::JsonTable>),
    System(Box<crate::system::SystemScan>),
    /// Runs `right` for each row of `left`.
    Loop {
        left: Box<Node>,
        right: Box<Node>,
        width: usize,
        kind: JoinKind,
    },
    Hash(Box<HashJoin>),
    Filter {
        input: Box<Node>,
        width: usize,
        condition: Expr,
    },
    /// `carried` slots keep their values from each group's first row.
    Aggregate {
        input: Box<Node>,
        width: usize,
        grouping: Grouping,
        carried: Vec<usize>,
        /// Each group's rows come together, so only one group is held at a time.
        is_ordered: bool,
    },
    Window {
        input: Box<Node>,
        width: usize,
        window: Window,
    },
    Project {
        input: Box<Node>,
        width: usize,
        outputs: Vec<Expr>,
    },
    /// Keeps the first of the rows that agree in these columns.
    Distinct {
        input: Box<Node>,
        width: usize,
        keys: Vec<(usize, KeyPart)>,
    },
    Sort {
        input: Box<Node>,
        width: usize,
        order: Order,
    },
    Limit {
        input: Box<Node>,
        width: usize,
        limit: Limit,
    },
    /// The rows of each, in turn.
    Append(Vec<Node>),
    /// INTERSECT if `keeps_common`, and otherwise EXCEPT. With `all`, a row on the right cancels just one.
    Match {
        left: Box<Node>,
        right: Box<Node>,
        keys: Vec<(usize, KeyPart)>,
        keeps_common: bool,
        all: bool,
    },
    Recursive(Box<Recursion>),
    LastRound(usize),
}

/// Reads `right` once, when `left` gives its first row.
pub(crate) struct HashJoin {
    pub left: Node,
    pub right: Node,
    pub width: usize,
    pub kind: JoinKind,
    /// With none, every pair of rows is tried.
    pub keys: Vec<Equality>,
    pub residual: Option<Expr>,
    /// Those that `right` fills, and that are read later.
    pub right_slots: Vec<usize>,
    /// For each key whose values may sieve the scan that drives `left`, its slot on the left and on the right.
    pub sifted_slots: Vec<(usize, usize)>,
    /// `right` gives the same rows throughout the statement, so one table serves each run of the join.
    pub is_constant: bool,
}

/// Two ways to the same rows. The `later` is dear to start, and takes over once the `first` has read so many `entries`
/// in the statement.
pub(crate) struct Switch {
    pub first: Node,
    pub entries: u64,
    pub later: Node,
}

/// Its input may be run on several threads at once, each with a part of the scan that drives it.
pub(crate) struct Parallel {
    pub input: Node,
    pub width: usize,
    /// For each entry of that scan, in the whole input.
    pub work_per_entry: f64,
    /// The grouping or the sort that takes its rows does part of its work on those threads too.
    pub is_staged: bool,
}

pub(crate) struct Recursion {
    pub id: usize,
    pub anchor: Node,
    pub step: Node,
    pub columns: Vec<ColumnMeta>,
    pub distinct: bool,
}

pub(crate) struct Order {
    /// Each column to sort by, with its type and direction.
    pub keys: Vec<(usize, KeyPart)>,
    /// Of rows that sort as equal, only the first is kept.
    pub is_unique: bool,
    /// How many leading columns go on. The others were only there to sort by.
    pub kept_width: usize,
}

pub(crate) struct Alternative {
    pub root: Node,
    /// Those at the bottom of `root`: one, or one for each side of an OR.
    pub scans: Vec<Arc<TableScan>>,
    /// Whether every row must be read, and sorted or grouped, before the first goes on.
    pub reads_all: bool,
}

impl Alternative {
    pub fn is_just(&self, scan: &TableScan) -> bool {
        matches!(&self.scans[..], [only] if std::ptr::eq(&**only, scan))
    }
}

impl Node {
    pub(super) fn filtered(self, condition: Option<Expr>, width: usize) -> Node {
        match condition {
            Some(condition) => Node::Filter { input: self.into(), width, condition },
            None => self,
        }
    }

    pub(super) fn one_of(mut alternatives: Vec<Alternative>) -> Node {
        if alternatives.len() == 1 { alternatives.remove(0).root } else { Node::Choose(alternatives) }
    }

    /// Whether it has no way to read some table that is being changed but whole.
    pub(super) fn scans_whole_target(&self) -> bool {
        match self {
            Self::Scan(scan) => scan.stored_row_slot.is_some() && scan.condition.is_none(),
            Self::Choose(alternatives) => alternatives.iter().all(|it| it.root.scans_whole_target()),
            _ => self.inputs().into_iter().any(Self::scans_whole_target),
        }
    }

    /// The operators that feed this one, but for alternatives and nested queries.
    pub fn inputs(&self) -> Vec<&Node> {
        match self {
            Self::OneRow { .. }
            | Self::Scan(_)
            | Self::Choose(_)
            | Self::Call(_)
            | Self::Derived { .. }
            | Self::Values(_)
            | Self::JsonTable(_)
            | Self::System(_)
            | Self::LastRound(_) => Vec::new(),
            Self::Switch(switch) => vec![&switch.first, &switch.later],
            Self::Parallel(parallel) => vec![&parallel.input],
            Self::Gate { input, .. }
            | Self::Filter { input, .. }
            | Self::Aggregate { input, .. }
            | Self::Window { input, .. }
            | Self::Project { input, .. }
            | Self::Distinct { input, .. }
            | Self::Sort { input, .. }
            | Self::Limit { input, .. } => vec![input],
            Self::Loop { left, right, .. } | Self::Match { left, right, .. } => vec![left, right],
            Self::Hash(join) => vec![&join.left, &join.right],
            Self::Append(inputs) => inputs.iter().collect(),
            Self::Recursive(recursion) => vec![&recursion.anchor, &recursion.step],
        }
    }

    /// The input whose rows it deals with one by one, and in order, so that they can be cut into parts.
    #[inline]
    pub fn driven_input(&self) -> Option<&Node> {
        match self {
            Self::Gate { input, .. } | Self::Filter { input, .. } | Self::Project { input, .. } => {
                Some(input)
            }
            Self::Loop { left, .. } => Some(left),
            Self::Hash(join) => Some(&join.left),
            _ => None,
        }
    }

    /// Whether `wanted` holds for this operator, or for one under it in any alternative.
    pub(super) fn any(&self, wanted: &impl Fn(&Node) -> bool) -> bool {
        wanted(self)
            || self.inputs().into_iter().any(|input| input.any(wanted))
            || matches!(self, Self::Choose(alternatives) if alternatives.iter().any(|it| it.root.any(wanted)))
    }

    /// Those that the operator itself computes.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Scan(scan) => scan.within_loose_ranges.filter.iter().collect(),
            Self::Filter { condition, .. } | Self::Gate { condition, .. } => vec![condition],
            Self::Project { outputs, .. } => outputs.iter().collect(),
            Self::Hash(join) => {
                join.keys.iter().flat_map(|key| [&key.probe, &key.stored]).chain(&join.residual).collect()
            }
            Self::Aggregate { grouping, .. } => grouping.exprs().collect(),
            Self::Window { window, .. } => window.exprs(),
            Self::JsonTable(table) => vec![&table.document],
            Self::Values(rows) => rows.iter().flatten().collect(),
            Self::Call(call) | Self::Derived { call, .. } => call.args.iter().collect(),
            Self::Limit { limit, .. } => limit.offset.iter().chain([&limit.count]).collect(),
            _ => Vec::new(),
        }
    }
}

/// How values of a type are ordered and told apart.
pub(crate) fn key_part(ty: SqlType, descending: bool) -> KeyPart {
    let ty = match ty {
        SqlType::Int { unsigned, .. } => SqlType::Int { width: IntWidth::Big, unsigned },
        other => other,
    };
    KeyPart { ty, nullable: true, descending }
}
