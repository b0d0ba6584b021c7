//! A stored program's body. Unlike the rest of the tree it owns its text, so that it can be kept.
//!
//! Only the control flow is a tree. Each statement and expression in it is a [`Fragment`] of text, which is
//! parsed again when it needs a plan. Variables, labels, cursors and fragments are known by their numbers.

use super::{ColumnDef, TriggerEvent, TriggerTiming};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Procedure,
    Function,
    Trigger(TriggerTiming, TriggerEvent),
}

#[derive(Debug, Default)]
pub struct Body {
    pub steps: Vec<Step>,
    /// Those that follow the parameters.
    pub variables: Vec<Local>,
    pub fragments: Vec<Fragment>,
    pub cursors: usize,
    pub effects: Effects,
    /// The system variables that it sets.
    pub settings: Vec<String>,
    pub has_return: bool,
}

/// What a body does that no function or trigger may.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub sends_rows: bool,
    pub commits: bool,
    pub is_dynamic: bool,
    pub sets_autocommit: bool,
}

#[derive(Debug)]
pub enum Local {
    Declared(Box<ColumnDef<'static>>),
    /// A column of a trigger's row.
    Field(TriggerRow, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TriggerRow {
    Old,
    New,
}

/// What a variable is called, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocalName {
    pub row: Option<TriggerRow>,
    pub name: String,
}

#[derive(Debug)]
pub struct Fragment {
    pub role: Role,
    pub text: Vec<u8>,
    /// The variables that it names. When it is parsed, each becomes the placeholder of its place here.
    pub variables: Vec<(LocalName, usize)>,
    /// The declared conditions that it names.
    pub conditions: Vec<(String, Condition)>,
    /// It is one hexadecimal or bit literal, which is a number to a numeric variable.
    pub is_hexadecimal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A statement that has a plan.
    Planned,
    /// Any other statement.
    Command,
    /// An expression on its way into a typed variable.
    Assigned,
    /// Any other expression.
    Value,
    /// An expression that is true or not.
    Test,
    /// An expression that is compared with the operand of CASE.
    Comparand,
}

#[derive(Debug)]
pub enum Step {
    Block(Box<Block>),
    Run(usize),
    Do(Vec<usize>),
    /// With no value, NULL.
    Assign {
        target: Target,
        value: Option<usize>,
    },
    SelectInto {
        query: usize,
        targets: Vec<Target>,
    },
    /// IF or CASE. Only CASE can lack `otherwise`.
    Branch {
        operand: Option<usize>,
        branches: Vec<(usize, Vec<Step>)>,
        otherwise: Option<Vec<Step>>,
    },
    Loop {
        label: usize,
        while_true: Option<usize>,
        steps: Vec<Step>,
        until: Option<usize>,
    },
    Leave(usize),
    Iterate(usize),
    Open {
        cursor: usize,
        query: usize,
    },
    Fetch {
        cursor: usize,
        variables: Vec<usize>,
    },
    Close(usize),
    Return(usize),
}

#[derive(Clone, Debug)]
pub enum Target {
    Local(usize),
    User(String),
}

#[derive(Debug, Default)]
pub struct Block {
    /// Every block has one, written or not.
    pub label: usize,
    /// They give the variables their first values, before the handlers take effect.
    pub declarations: Vec<Step>,
    pub cursors: Vec<usize>,
    pub handlers: Vec<Handler>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Handler {
    /// EXIT, and not CONTINUE.
    pub exits: bool,
    pub conditions: Vec<Condition>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Code(u64),
    SqlState(String),
    Warning,
    NotFound,
    Exception,
}
