//! MySQL's rules for the type of a value, and for one type that holds the values of several.

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Datum, Decimal, IntWidth, Result, SqlType, TextSize};

use crate::derivation::{self, Derivation};
use crate::{Coercibility, Expr, Kind, Settings, style, temporal};

/// The type of a literal with this value. A string gets the default collation.
pub fn type_of(value: Datum<'_>) -> SqlType {
    match value {
        Datum::Null => SqlType::Null,
        Datum::Int(_) => SqlType::BIGINT,
        Datum::UInt(_) => SqlType::UBIGINT,
        Datum::Float(_) => SqlType::Float,
        Datum::Double(_) => SqlType::Double,
        Datum::Decimal(value) => decimal_type(value.whole_digits().max(1), value.shown_scale()),
        Datum::Bytes(text) => literal_type(text, Collation::DEFAULT),
        Datum::Temporal(value) => value.ty(),
        Datum::Bit(bytes, _) => SqlType::Bit { bits: 8 * bytes },
        Datum::Member(members, _) => SqlType::Enum(members),
        Datum::Json(_) => SqlType::Json,
    }
}

pub(crate) fn literal_type(text: &[u8], collation: Collation) -> SqlType {
    string_type(collation.charset().char_count(text) as u64, collation)
}

/// VARCHAR if that can hold so many characters, and otherwise TEXT.
pub(crate) fn string_type(chars: u64, collation: Collation) -> SqlType {
    match chars.saturating_mul(collation.charset().max_char_bytes().into()) {
        bytes if bytes <= SqlType::MAX_VARCHAR_BYTES.into() => {
            SqlType::VarChar { chars: chars as u32, collation }
        }
        bytes => SqlType::Text { size: TextSize::holding(bytes), collation },
    }
}

pub(crate) fn decimal_type(whole_digits: u8, scale: u8) -> SqlType {
    let scale = scale.min(Decimal::MAX_SCALE);
    SqlType::Decimal { precision: whole_digits.saturating_add(scale).clamp(1, Decimal::MAX_PRECISION), scale }
}

pub(crate) fn bigint(unsigned: bool) -> SqlType {
    SqlType::Int { width: IntWidth::Big, unsigned }
}

/// The digits before and after the point of an expression that is an exact number where one is wanted.
pub(crate) fn exact_digits(expr: &Expr) -> Option<(u8, u8)> {
    let digits = |integer: i128| integer.unsigned_abs().max(1).ilog10() as u8 + 1;
    match (expr.ty, &expr.kind) {
        (_, Kind::Const(value)) if let Some(integer) = value.as_datum().as_integer() => {
            Some((digits(integer), 0))
        }
        (SqlType::Int { width, unsigned }, _) => Some((digits(width.range(unsigned).1), 0)),
        (SqlType::Decimal { precision, scale }, _) => Some((precision.saturating_sub(scale), scale)),
        (SqlType::Temporal { kind: TemporalKind::Date, .. }, _) => Some((8, 0)),
        (SqlType::Temporal { kind, digits }, _) => {
            Some((if kind == TemporalKind::Time { 7 } else { 14 }, digits))
        }
        (SqlType::Year, _) => Some((4, 0)),
        (SqlType::Bit { bits }, _) => Some((digits((1 << bits) - 1), 0)),
        _ => None,
    }
}

/// The most characters in the expression's text, when that is read in `collation`.
pub(crate) fn max_chars(expr: &Expr, collation: Collation) -> u64 {
    match &expr.kind {
        _ if let SqlType::Enum(members) = expr.ty
            && collation == Collation::Binary =>
        {
            expr.ty.max_chars() * u64::from(members.collation().charset().max_char_bytes())
        }
        _ if expr.ty.is_string() && collation == Collation::Binary => expr.ty.max_bytes(),
        Kind::Const(value) if expr.ty.is_integer() => value.as_datum().with_text(<[u8]>::len) as u64 + 1,
        _ => {
            // A sign and a point come on top of the digits.
            let styled = expr.style.digits.map(|(digits, _)| u64::from(digits) + 2);
            expr.ty.max_chars().max(styled.or(expr.style.zerofill.map(u64::from)).unwrap_or(0))
        }
    }
}

/// The type of an `operation` whose result is any one of `choices`, and its claim to a collation.
pub(crate) fn common_type(
    operation: &str,
    choices: &[&Expr],
    settings: Settings,
) -> Result<(SqlType, Coercibility)> {
    if let Some(ty) = temporal::common_type(choices.iter().map(|choice| choice.ty)) {
        return Ok((ty, Coercibility::Numeric));
    }
    let mut types = choices.iter().map(|choice| choice.ty).filter(|ty| *ty != SqlType::Null);
    if types.next() == Some(SqlType::Json) && types.all(|ty| ty == SqlType::Json) {
        return Ok((SqlType::Json, Coercibility::Implicit));
    }
    if choices.iter().any(|choice| choice.ty.is_string() || choice.ty.temporal_kind().is_some()) {
        let Derivation { collation, coercibility } = derivation::for_result(operation, choices, settings)?;
        let chars = choices.iter().map(|choice| max_chars(choice, collation)).max().unwrap_or(0);
        return Ok((string_type(chars, collation), coercibility));
    }
    let numbers = choices.iter().filter(|choice| choice.ty != SqlType::Null);
    let ty = match numbers.clone().map(|number| number.ty).reduce(common_number_type) {
        Some(SqlType::Decimal { .. }) => {
            let digits = numbers.filter_map(|number| exact_digits(number));
            let (whole, scale) = digits.fold((0, 0), |most, next| (most.0.max(next.0), most.1.max(next.1)));
            decimal_type(whole, scale)
        }
        other => other.unwrap_or(SqlType::Null),
    };
    Ok((ty, Coercibility::Numeric))
}

/// Converts each of `choices` to one type that holds them all, as for a column of a UNION.
pub fn unify(operation: &str, choices: Vec<Expr>, settings: Settings) -> Result<Vec<Expr>> {
    let (ty, coercibility) = common_type(operation, &choices.iter().collect::<Vec<_>>(), settings)?;
    let style = style::derived(&ty, &choices, 0);
    let convert = |choice| as_stored(converted_to(choice, ty)).claiming(coercibility).styled(style);
    Ok(choices.into_iter().map(convert).collect())
}

/// `expr` as a column of its type would hold it: a decimal has the type's scale, and no hidden digits.
pub fn as_stored(expr: Expr) -> Expr {
    if let ty @ SqlType::Decimal { .. } = expr.ty { expr.converted(ty) } else { expr }
}

/// `expr` as a value of a type that was chosen to hold it.
pub fn converted_to(expr: Expr, ty: SqlType) -> Expr {
    if expr.ty == ty {
        return expr;
    }
    let nullable = expr.nullable;
    let recodes = ty
        .collation()
        .zip(expr.ty.collation())
        .is_some_and(|(to, from)| !to.charset().takes_bytes_of(from.charset()));
    if recodes || matches!(ty, SqlType::Decimal { .. }) {
        return expr.converted(ty);
    }
    // A CASE with no branches is exactly this conversion.
    Expr::new(
        Kind::Case { operand: None, branches: Vec::new(), otherwise: expr.into(), collation: None },
        ty,
        nullable,
    )
}

/// The caller works out a decimal's digits.
fn common_number_type(a: SqlType, b: SqlType) -> SqlType {
    match (a, b) {
        _ if a == b => a,
        (SqlType::Bit { bits }, SqlType::Bit { bits: other }) => SqlType::Bit { bits: bits.max(other) },
        (SqlType::Bit { .. }, other) | (other, SqlType::Bit { .. }) if other.is_unsigned() => {
            SqlType::UBIGINT
        }
        (SqlType::Year, other) | (other, SqlType::Year) => {
            common_number_type(SqlType::Int { width: IntWidth::Small, unsigned: true }, other)
        }
        (SqlType::Int { width, unsigned }, SqlType::Int { width: other, .. }) => {
            let ((a_least, a_greatest), (b_least, b_greatest)) =
                (width.range(unsigned), other.range(b.is_unsigned()));
            let unsigned = a_least.min(b_least) == 0;
            let holds_both = |width: &IntWidth| width.range(unsigned).1 >= a_greatest.max(b_greatest);
            let widths = [IntWidth::Tiny, IntWidth::Small, IntWidth::Medium, IntWidth::Int, IntWidth::Big];
            widths
                .into_iter()
                .find(holds_both)
                .map_or(decimal_type(0, 0), |width| SqlType::Int { width, unsigned })
        }
        // In MySQL the order of these two matters.
        (SqlType::Int { width: IntWidth::Big, .. }, SqlType::Float) => SqlType::Double,
        (SqlType::Float, SqlType::Int { width, .. }) | (SqlType::Int { width, .. }, SqlType::Float)
            if width != IntWidth::Int =>
        {
            SqlType::Float
        }
        (SqlType::Float | SqlType::Double, _) | (_, SqlType::Float | SqlType::Double) => SqlType::Double,
        _ => decimal_type(0, 0),
    }
}
