//! Expressions.

use varve_types::temporal::TemporalKind;

use super::{Bytes, Name, Query, RoutineCall, Scope, Span, WindowCall};

/// An expression. Its span leaves out any brackets around it, so a literal's is its token's.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind<'a> {
    Null,
    Bool(bool),
    /// One token that the fingerprint cuts out. A sign is an operator of its own.
    Literal(Literal<'a>),
    /// Any other way to write a string. These never match a fingerprint's token.
    Text(Box<Text<'a>>),
    /// `?`, numbered from 0 in text order, or a variable of a stored program.
    Placeholder(usize),
    /// The word DEFAULT, only ever as a whole value of INSERT, UPDATE or SET.
    Default,
    Column(Box<ColumnName<'a>>),
    SystemVariable(Box<SystemVariable<'a>>),
    UserVariable(Box<Name<'a>>),
    /// `@name := value`
    AssignUserVariable(Box<Name<'a>>, Box<Expr<'a>>),
    /// Unary plus leaves no node.
    Unary(UnaryOp, Box<Expr<'a>>),
    Binary(BinaryOp, Box<Expr<'a>>, Box<Expr<'a>>),
    /// Two or more operands.
    And(Box<[Expr<'a>]>),
    /// Two or more operands.
    Or(Box<[Expr<'a>]>),
    Is {
        operand: Box<Expr<'a>>,
        test: IsTest,
        negated: bool,
    },
    Between(Box<Between<'a>>),
    In(Box<InList<'a>>),
    Like(Box<Like<'a>>),
    Case(Box<Case<'a>>),
    /// `CAST(a AS t)`, `CONVERT(a, t)`, `CONVERT(a USING charset)` and `BINARY a`.
    Cast(Box<Expr<'a>>, Box<CastType<'a>>),
    Collate(Box<Expr<'a>>, Box<Name<'a>>),
    Call(Box<Call<'a>>),
    /// A function that is named with its database, and so can only be a stored one.
    Routine(Box<RoutineCall<'a>>),
    Trim(Box<Trim<'a>>),
    /// Two or more operands.
    Row(Box<[Expr<'a>]>),
    Subquery(Box<Query<'a>>),
    Exists(Box<Query<'a>>),
    Quantified(Box<Quantified<'a>>),
    Window(Box<WindowCall<'a>>),
}

/// A comparison with ANY or ALL of a query's rows. IN is `= ANY`, and NOT IN is `<> ALL`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantified<'a> {
    pub operand: Expr<'a>,
    pub op: BinaryOp,
    pub all: bool,
    pub query: Query<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal<'a> {
    Int(i64),
    /// Above `i64::MAX`.
    Unsigned(u64),
    /// Digits with a point, or an integer above `u64::MAX`.
    Decimal(&'a str),
    /// Written with an exponent; always finite.
    Float(f64),
    String(Bytes<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text<'a> {
    pub bytes: Bytes<'a>,
    pub form: TextForm,
    /// From an introducer, in lower case and without its underscore. `N'a'` gives `utf8mb3`.
    pub charset: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextForm {
    /// One or more quoted strings, joined.
    Quoted,
    /// `X'41'` or `0x41`
    Hex,
    /// `B'1'` or `0b1`
    Bits,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnName<'a> {
    pub database: Option<Name<'a>>,
    pub table: Option<Name<'a>>,
    pub name: Name<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SystemVariable<'a> {
    pub scope: Option<Scope>,
    pub name: Name<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// DIV
    IntDivide,
    Modulo,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Eq,
    /// `<=>`
    NullSafeEq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Xor,
}

/// IS UNKNOWN is IS NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsTest {
    Null,
    True,
    False,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Between<'a> {
    pub operand: Expr<'a>,
    pub low: Expr<'a>,
    pub high: Expr<'a>,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InList<'a> {
    pub operand: Expr<'a>,
    pub list: Vec<Expr<'a>>,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Like<'a> {
    pub operand: Expr<'a>,
    pub pattern: Expr<'a>,
    pub escape: Option<Expr<'a>>,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case<'a> {
    pub operand: Option<Expr<'a>>,
    /// Each WHEN with its THEN.
    pub branches: Vec<(Expr<'a>, Expr<'a>)>,
    pub otherwise: Option<Expr<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CastType<'a> {
    Signed,
    Unsigned,
    Decimal { precision: Option<u32>, scale: Option<u32> },
    Float { precision: Option<u32> },
    Double,
    Char { length: Option<u32>, charset: Option<Name<'a>> },
    Binary { length: Option<u32> },
    Temporal { kind: TemporalKind, digits: u32 },
    Year,
    Json,
}

/// A function or an aggregate. Special syntax arrives as the plain call that it stands for:
/// `POSITION(a IN b)` as `LOCATE(a, b)`, `SUBSTRING(a FROM b FOR c)` with three arguments,
/// `a REGEXP b` as `REGEXP_LIKE(a, b)`, `a || b` under PIPES_AS_CONCAT as `CONCAT(a, b)`,
/// `a + INTERVAL b DAY` as `DATE_ADD(a, b, 'DAY')`, `DATE 'a'` as `DATE_LITERAL('a')`,
/// `a->'b'` as `JSON_EXTRACT(a, 'b')`, `a MEMBER OF (b)` as `MEMBER_OF(a, b)`,
/// and a bare `CURRENT_USER` with no arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub name: Name<'a>,
    pub args: Vec<Expr<'a>>,
    pub distinct: bool,
    /// `COUNT(*)`, which has no arguments.
    pub star: bool,
    pub concatenation: Option<Box<Concatenation<'a>>>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(name: Name<'a>, args: Vec<Expr<'a>>) -> Self {
        Self { name, args, distinct: false, star: false, concatenation: None }
    }
}

/// The rest of a GROUP_CONCAT.
#[derive(Clone, Debug, PartialEq)]
pub struct Concatenation<'a> {
    /// How many of the call's arguments are joined. The others are only sorted by.
    pub values: usize,
    /// The index of each argument to sort by, and whether it descends.
    pub order: Vec<(usize, bool)>,
    pub separator: Bytes<'a>,
}

/// Every form of TRIM. `remove` is a space if absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Trim<'a> {
    pub side: TrimSide,
    pub remove: Option<Expr<'a>>,
    pub operand: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrimSide {
    Both,
    Leading,
    Trailing,
}
