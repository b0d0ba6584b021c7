//! The function library. A function is one entry in its family's table: its names, how many arguments it
//! takes, how its type follows from theirs, and how to compute it.

mod address;
mod arguments;
mod binding;
mod cipher;
mod compress;
mod control;
mod digest;
mod encoding;
mod format;
mod gtid;
mod information;
pub(crate) mod json;
mod locks;
mod missing;
mod numeric;
mod random;
mod regexp;
mod search;
mod spelling;
mod string;
mod temporal;
mod uuid;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use varve_types::{Charset, Collation, Datum, Error, Result, SqlType};

use arguments::{Arguments, Outcome};
use binding::Binding;
pub use cipher::CipherMode;
pub use locks::LockRequest;
pub use random::RandomSequences;
pub use temporal::arithmetic::add_interval;
pub(crate) use temporal::comparand::{as_date_time, comparand, is_comparand};
pub use temporal::locale::Locale;

use crate::{Aggregate, Context, Expr, Kind, Settings, errors};

const FAMILIES: &[&[Function]] = &[
    address::FUNCTIONS,
    cipher::FUNCTIONS,
    compress::FUNCTIONS,
    control::FUNCTIONS,
    digest::FUNCTIONS,
    encoding::FUNCTIONS,
    format::FUNCTIONS,
    gtid::FUNCTIONS,
    information::FUNCTIONS,
    locks::FUNCTIONS,
    json::change::FUNCTIONS,
    json::inspect::FUNCTIONS,
    json::schema::FUNCTIONS,
    json::value::FUNCTIONS,
    numeric::FUNCTIONS,
    regexp::FUNCTIONS,
    search::FUNCTIONS,
    spelling::FUNCTIONS,
    string::FUNCTIONS,
    uuid::FUNCTIONS,
    temporal::arithmetic::FUNCTIONS,
    temporal::clock::FUNCTIONS,
    temporal::format::FUNCTIONS,
    temporal::parts::FUNCTIONS,
];

/// No limit to the number of arguments.
const ANY: usize = usize::MAX;

static BY_NAME: LazyLock<foldhash::HashMap<&str, &Function>> = LazyLock::new(|| {
    let functions = FAMILIES.iter().copied().flatten();
    functions.flat_map(|function| function.names.split(' ').map(move |name| (name, function))).collect()
});

type Resolve = fn(&mut Binding) -> Result<SqlType>;
type Measure = fn(&[u8], Charset) -> usize;
type Evaluate = for<'a> fn(&Arguments<'_, 'a>) -> Outcome<Datum<'a>>;

pub struct Function {
    /// In lower case, with a space before each synonym.
    names: &'static str,
    arity: RangeInclusive<usize>,
    resolve: Resolve,
    evaluate: Evaluate,
    /// For a function that only measures one string, that measure, which filters can take directly.
    measure: Option<Measure>,
    /// With this many arguments or more, a call has an effect or need not give the same value twice.
    volatile_from: usize,
    /// A bit for each argument whose value, if it is a literal, decides the result's type.
    shaped_by: u64,
    /// A TIMESTAMP arrives as it is, and not as a DATETIME in the session's zone.
    takes_instants: bool,
}

const fn function(
    names: &'static str,
    arity: RangeInclusive<usize>,
    resolve: Resolve,
    evaluate: Evaluate,
) -> Function {
    Function {
        names,
        arity,
        resolve,
        evaluate,
        measure: None,
        volatile_from: usize::MAX,
        shaped_by: 0,
        takes_instants: false,
    }
}

/// A function of one string that gives a number and cannot fail.
const fn measuring(names: &'static str, measure: Measure) -> Function {
    let evaluate: Evaluate =
        |args| Ok(args.function.measure(args.text(0)?, args.collation).map_or(Datum::Null, Datum::Int));
    Function { measure: Some(measure), ..function(names, 1..=1, Binding::measure, evaluate) }
}

impl Function {
    const fn volatile_from(self, arguments: usize) -> Function {
        Function { volatile_from: arguments, ..self }
    }

    const fn shaped_by(self, argument: usize) -> Function {
        Function { shaped_by: self.shaped_by | 1 << argument, ..self }
    }

    const fn taking_instants(self) -> Function {
        Function { takes_instants: true, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names.split_once(' ').map_or(self.names, |(first, _)| first)
    }

    #[inline]
    pub(crate) fn measure(&self, text: &[u8], collation: Option<Collation>) -> Option<i64> {
        Some(self.measure?(text, collation.map_or(Charset::Binary, Collation::charset)) as i64)
    }

    pub(crate) fn is_volatile(&self, arguments: usize) -> bool {
        arguments >= self.volatile_from
    }

    #[inline]
    pub(crate) fn eval<'a>(
        &'static self,
        exprs: &'a [Expr],
        ty: &SqlType,
        collation: Option<Collation>,
        row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        (self.evaluate)(&Arguments { function: self, exprs, ty, collation, row, cx })
            .or_else(|stop| stop.into_result())
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        self.names == other.names
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name.to_ascii_lowercase().as_str()).copied()
}

/// Whether MySQL has a function of this name, which a stored one then cannot go by.
pub fn is_native(name: &str) -> bool {
    find(name).is_some()
        || Aggregate::is_aggregate(name)
        || missing::mysql_has(name)
        || ["grouping", "values"].iter().any(|special| name.eq_ignore_ascii_case(special))
}

/// Whether a literal at this position must be built as a constant and not as a parameter, because the
/// result's type depends on its value. The digits of `ROUND(x, 2)` are one.
pub fn shapes_result(name: &str, position: usize) -> bool {
    find(name).is_some_and(|function| position < 64 && function.shaped_by >> position & 1 != 0)
}

/// Whether a call with so many arguments has an effect, or need not give the same value twice.
pub fn is_volatile(name: &str, arguments: usize) -> bool {
    find(name).is_some_and(|function| function.is_volatile(arguments))
}

/// A call of a function that is not an aggregate. The forms of TRIM are `trim_both`, `trim_leading` and
/// `trim_trailing`, which take the string and then, if it is not a space, what to remove. `CHAR(… USING set)` is
/// `char_using`, whose last argument is any string in that set.
pub fn call(name: &str, args: Vec<Expr>, settings: Settings) -> Result<Expr> {
    let function = find(name).ok_or_else(|| not_found(name))?;
    if !function.arity.contains(&args.len()) {
        return Err(errors::wrong_argument_count(name));
    }
    let args = if function.takes_instants { args } else { args.into_iter().map(Expr::local).collect() };
    let mut binding = Binding::new(function.name(), args, settings);
    let ty = (function.resolve)(&mut binding)?;
    let Binding { args, collation, nullable, coercibility, style, .. } = binding;
    Ok(Expr::new(Kind::Call { function, args, collation }, ty, nullable).claiming(coercibility).styled(style))
}

fn not_found(name: &str) -> Error {
    if Aggregate::is_aggregate(name) {
        Error::new(1111, "HY000", "Invalid use of group function")
    } else if missing::mysql_has(name) {
        Error::unsupported(format_args!("function {}", name.to_ascii_uppercase()))
    } else {
        Error::new(1305, "42000", format!("FUNCTION {name} does not exist"))
    }
}
