//! The expression tree, and ways to walk it.

use std::sync::Arc;

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Error, NumberStyle, SqlType, Value};

use crate::{ArithmeticOp, BitOp, Coercibility, CompareOp, Function, Pattern, RowSet, ValueSet, Variable};

/// Invariant: evaluation gives a value of type `ty`, and gives NULL only if `nullable`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: Kind,
    pub ty: SqlType,
    pub nullable: bool,
    pub coercibility: Coercibility,
    pub style: NumberStyle,
}

/// Operands keep their own types: an operator converts them as it runs.
///
/// A `collation` of `None` means that operands compare as numbers, even those that are strings.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A position in the row.
    Column(usize),
    Param(usize),
    /// A value of the enclosing query: one of the arguments of the [`Kind::Subquery`] that this is inside.
    Outer(usize),
    /// A query, which the executor knows by its number, and the values that it is run with.
    Subquery {
        id: usize,
        args: Vec<Expr>,
        is_volatile: bool,
        /// EXISTS, IN and the like, whose value is a truth.
        is_test: bool,
    },
    /// A call of a stored function, which the executor knows by its number.
    Routine {
        id: u32,
        name: Box<str>,
        args: Vec<Expr>,
        is_volatile: bool,
    },
    Const(Value),
    /// A hexadecimal or bit literal: a string, except where a number is wanted.
    Hex(Vec<u8>),
    Variable(Variable),
    AssignUserVariable {
        name: String,
        value: Box<Expr>,
    },
    /// No operand is itself an `And`.
    And(Vec<Expr>),
    /// No operand is itself an `Or`.
    Or(Vec<Expr>),
    Xor(Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Compare {
        op: CompareOp,
        left: Box<Expr>,
        right: Box<Expr>,
        collation: Option<Collation>,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
        collation: Option<Collation>,
    },
    In {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
        collation: Option<Collation>,
    },
    IsNull {
        operand: Box<Expr>,
        negated: bool,
    },
    /// IS TRUE or IS FALSE.
    IsTruth {
        operand: Box<Expr>,
        truth: bool,
        negated: bool,
    },
    Like {
        operand: Box<Expr>,
        pattern: Box<Expr>,
        escape: Box<Expr>,
        negated: bool,
        collation: Collation,
    },
    Arithmetic {
        op: ArithmeticOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Bitwise {
        op: BitOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Negate(Box<Expr>),
    BitNot(Box<Expr>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
        collation: Option<Collation>,
    },
    /// To the expression's type. `length` is the one written after CHAR or BINARY.
    Cast {
        operand: Box<Expr>,
        length: Option<u32>,
    },
    Collate(Box<Expr>),
    /// To the character set of the expression's type, which must have every character.
    Recode {
        operand: Box<Expr>,
        on_loss: Error,
    },
    Call {
        function: &'static Function,
        args: Vec<Expr>,
        collation: Option<Collation>,
    },
    /// What [`Expr::specialize`] makes of an `In` whose list is constant.
    InSet {
        operand: Box<Expr>,
        set: Arc<ValueSet>,
        negated: bool,
    },
    /// What [`Expr::specialize`] makes of a long `Or` that equates the same columns with constants.
    InRows {
        columns: Vec<Expr>,
        set: Arc<RowSet>,
    },
    /// What [`Expr::specialize`] makes of a `Like` whose pattern is constant.
    Matches {
        operand: Box<Expr>,
        pattern: Arc<Pattern>,
        negated: bool,
    },
}

/// Calls `$visit` on each operand, by shared or unique reference as `$kind` is.
macro_rules! visit_operands {
    ($kind:expr, $visit:ident) => {
        match $kind {
            Kind::Column(_) | Kind::Param(_) | Kind::Outer(_) => {}
            Kind::Const(_) | Kind::Hex(_) | Kind::Variable(_) => {}
            Kind::AssignUserVariable { value: operand, .. }
            | Kind::Not(operand)
            | Kind::IsNull { operand, .. }
            | Kind::IsTruth { operand, .. }
            | Kind::Negate(operand)
            | Kind::BitNot(operand)
            | Kind::Cast { operand, .. }
            | Kind::Collate(operand)
            | Kind::Recode { operand, .. }
            | Kind::InSet { operand, .. }
            | Kind::Matches { operand, .. } => $visit(operand),
            Kind::Xor(left, right)
            | Kind::Compare { left, right, .. }
            | Kind::Arithmetic { left, right, .. }
            | Kind::Bitwise { left, right, .. } => {
                $visit(left);
                $visit(right);
            }
            Kind::Between { operand, low: second, high: third, .. }
            | Kind::Like { operand, pattern: second, escape: third, .. } => {
                $visit(operand);
                $visit(second);
                $visit(third);
            }
            Kind::And(operands)
            | Kind::Or(operands)
            | Kind::InRows { columns: operands, .. }
            | Kind::Call { args: operands, .. }
            | Kind::Routine { args: operands, .. }
            | Kind::Subquery { args: operands, .. } => operands.into_iter().for_each($visit),
            Kind::In { operand, list, .. } => {
                $visit(operand);
                list.into_iter().for_each($visit);
            }
            Kind::Case { operand, branches, otherwise, .. } => {
                if let Some(operand) = operand {
                    $visit(operand);
                }
                for (when, then) in branches {
                    $visit(when);
                    $visit(then);
                }
                $visit(otherwise);
            }
        }
    };
}

impl Expr {
    /// A string made this way has a literal's coercibility.
    pub(crate) fn new(kind: Kind, ty: SqlType, nullable: bool) -> Expr {
        let coercibility = Coercibility::of(&ty, Coercibility::Coercible);
        Expr { kind, ty, nullable, coercibility, style: NumberStyle::default() }
    }

    /// Claims the collation as strongly as given, if this is a string.
    pub(crate) fn claiming(self, coercibility: Coercibility) -> Expr {
        Expr { coercibility: Coercibility::of(&self.ty, coercibility), ..self }
    }

    pub(crate) fn converted(self, ty: SqlType) -> Expr {
        let nullable = self.nullable;
        Expr::new(Kind::Cast { operand: self.into(), length: None }, ty, nullable)
    }

    /// Visits the direct operands, in the order that they are written.
    pub fn for_each_operand<'e>(&'e self, mut visit: impl FnMut(&'e Expr)) {
        visit_operands!(&self.kind, visit);
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        visit_operands!(&mut self.kind, visit);
    }

    /// Visits the slot of each column reference, repeats included.
    pub fn for_each_column(&self, visit: &mut impl FnMut(usize)) {
        match self.kind {
            Kind::Column(slot) => visit(slot),
            _ => self.for_each_operand(|operand| operand.for_each_column(visit)),
        }
    }

    /// Whether `wanted` holds for this expression or any inside it.
    pub fn any(&self, wanted: &impl Fn(&Expr) -> bool) -> bool {
        let mut found = wanted(self);
        self.for_each_operand(|operand| found = found || operand.any(wanted));
        found
    }

    /// Whether one evaluation, with an empty row, can stand for all those of an execution.
    pub fn is_constant(&self) -> bool {
        !self.any(&Expr::varies_by_itself)
    }

    /// Whether evaluating it twice on one row can give two answers, or has an effect.
    pub fn is_volatile(&self) -> bool {
        self.any(&|expr| expr.varies_by_itself() && !matches!(expr.kind, Kind::Column(_)))
    }

    /// Whether it is itself a subquery or a stored function, either of which may read tables.
    pub fn runs_statements(&self) -> bool {
        matches!(self.kind, Kind::Subquery { .. } | Kind::Routine { .. })
    }

    /// Whether it would vary even with constant operands.
    pub(crate) fn varies_by_itself(&self) -> bool {
        match &self.kind {
            Kind::Column(_) | Kind::AssignUserVariable { .. } => true,
            Kind::Variable(Variable::User { assigned, .. }) => *assigned,
            Kind::Subquery { is_volatile, .. } | Kind::Routine { is_volatile, .. } => *is_volatile,
            Kind::Call { function, args, .. } => function.is_volatile(args.len()),
            _ => false,
        }
    }

    /// Replaces subexpressions, outermost first, and does not look inside a replacement. Each
    /// replacement must have the type of what it replaces.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match replace(self) {
            Some(replacement) => *self = replacement,
            None => self.for_each_operand_mut(|operand| operand.rewrite(replace)),
        }
    }

    /// The expression as a client is to see it, or a user variable to hold it.
    pub fn for_client(self) -> Expr {
        match self.ty {
            ty @ SqlType::Temporal { kind: TemporalKind::Timestamp, .. } => self.converted(ty),
            _ => self,
        }
    }

    /// The expression where a number is wanted, as on its way into a numeric column. Only a
    /// hexadecimal literal changes.
    pub fn numeric(self) -> Expr {
        match &self.kind {
            Kind::Hex(bytes) => Expr::new(
                Kind::Const(Value::UInt(crate::convert::hex_number(bytes))),
                SqlType::UBIGINT,
                false,
            ),
            _ => self,
        }
    }
}
