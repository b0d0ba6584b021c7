//! Typed expressions and the function library.
//!
//! The free functions of this crate build an [`Expr`], giving it MySQL's result type, nullability and
//! collation, or MySQL's error. [`Expr::eval`] then computes it for a row.
//!
//! One expression serves every execution of a cached plan, in which literals have become parameters. So
//! no value depends on the precision or length in a parameter's type. Values do depend on its kind,
//! signedness, collation and decimal scale, and on the literals that [`shapes_result`] names.

mod aggregate;
mod arithmetic;
mod build;
mod cast;
mod columnar;
mod compare;
mod context;
mod convert;
mod derivation;
mod errors;
mod eval;
mod expr;
mod functions;

mod pattern;
mod shortcut;
mod specialize;
mod style;
mod temporal;
mod typing;
mod value_set;

pub use aggregate::{Accumulator, Aggregate, AggregateFunction};
pub use arithmetic::{ArithmeticOp, BitOp, arithmetic, bit_not, bitwise, negate};
pub use build::{
    and, assign_user_variable, between, boolean, case, column, compare, constant, hex_literal, in_list,
    is_null, is_truth, like, member_as_text, not, or, param, routine, string, variable, xor,
};
pub use cast::{CastTo, cast, collate};
pub use columnar::Batch;
pub use compare::{CompareOp, order_alike};
pub use context::{Context, Nesting, SessionInfo, Settings, Unnested, Variable};
pub use derivation::{Coercibility, recode};
pub use expr::{Expr, Kind};
pub use functions::json::table::{JsonColumn, JsonRows, JsonSource, JsonTable};
pub use functions::{
    CipherMode, Function, Locale, LockRequest, RandomSequences, add_interval, call, is_native, is_volatile,
    shapes_result,
};
pub use pattern::Pattern;
pub use typing::{as_stored, converted_to, type_of, unify};
pub use value_set::{RowSet, ValueSet};
