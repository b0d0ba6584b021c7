//! Building leaves, logic, predicates and CASE.

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Result, SqlMode, SqlType, Value};

use crate::functions::{as_date_time, comparand};
use crate::{
    Coercibility, CompareOp, Expr, Kind, Settings, Variable, derivation, errors, recode, style, type_of,
    typing,
};

pub fn column(slot: usize, ty: SqlType, nullable: bool) -> Expr {
    Expr::new(Kind::Column(slot), ty, nullable).claiming(Coercibility::Implicit)
}

/// A placeholder, or a literal that was cut out of its statement.
pub fn param(index: usize, ty: SqlType, nullable: bool) -> Expr {
    Expr::new(Kind::Param(index), ty, nullable || ty == SqlType::Null)
}

pub fn routine(id: u32, name: &str, args: Vec<Expr>, ty: SqlType, is_volatile: bool) -> Expr {
    Expr::new(Kind::Routine { id, name: name.into(), args, is_volatile }, ty, true)
}

pub fn constant(value: Value) -> Expr {
    let ty = type_of(value.as_datum());
    Expr::new(Kind::Const(value), ty, ty == SqlType::Null)
}

/// TRUE or FALSE, which differ from 1 and 0 only inside a JSON document.
pub fn boolean(truth: bool) -> Expr {
    is_truth(constant(Value::Int(truth.into())), true, false)
}

pub fn string(text: Vec<u8>, collation: Collation) -> Expr {
    let ty = typing::literal_type(&text, collation);
    Expr::new(Kind::Const(Value::Bytes(text)), ty, false)
}

/// `X'41'` or `B'1'`.
pub fn hex_literal(bytes: Vec<u8>) -> Expr {
    let ty = typing::literal_type(&bytes, Collation::Binary);
    Expr::new(Kind::Hex(bytes), ty, false)
}

/// A variable that is read through the session, as a value of type `ty`.
pub fn variable(variable: Variable, ty: SqlType) -> Expr {
    let coercibility = match variable {
        Variable::User { .. } => Coercibility::Implicit,
        Variable::System { .. } => Coercibility::SystemConstant,
    };
    Expr::new(Kind::Variable(variable), ty, true).claiming(coercibility)
}

/// `@name := value`
pub fn assign_user_variable(name: String, value: Expr) -> Expr {
    let (ty, nullable) = (value.ty, value.nullable);
    Expr::new(Kind::AssignUserVariable { name, value: value.into() }, ty, nullable)
        .claiming(Coercibility::Implicit)
}

/// A truth value that is NULL only if an operand is.
fn predicate(kind: Kind) -> Expr {
    let mut expr = Expr::new(kind, SqlType::BIGINT, false);
    let mut nullable = false;
    expr.for_each_operand(|operand| nullable |= operand.nullable);
    expr.nullable = nullable;
    expr
}

/// True if there are no operands.
pub fn and(operands: Vec<Expr>) -> Expr {
    connected(operands, Kind::And, |kind| if let Kind::And(inner) = kind { Some(inner) } else { None })
}

/// False if there are no operands.
pub fn or(operands: Vec<Expr>) -> Expr {
    connected(operands, Kind::Or, |kind| if let Kind::Or(inner) = kind { Some(inner) } else { None })
}

/// Takes in the operands of those that are of the same `kind`. The first one's list is grown, not copied, since
/// programs write `((a OR b) OR c) OR …`.
fn connected(
    operands: Vec<Expr>,
    kind: fn(Vec<Expr>) -> Kind,
    inner: fn(&mut Kind) -> Option<&mut Vec<Expr>>,
) -> Expr {
    let (mut flat, mut nullable) = (Vec::with_capacity(operands.len()), false);
    for mut operand in operands {
        nullable |= operand.nullable;
        match inner(&mut operand.kind) {
            Some(inner) if flat.is_empty() => flat = std::mem::take(inner),
            Some(inner) => flat.append(inner),
            None => flat.push(operand),
        }
    }
    Expr::new(kind(flat), SqlType::BIGINT, nullable)
}

pub fn xor(left: Expr, right: Expr) -> Expr {
    predicate(Kind::Xor(left.into(), right.into()))
}

/// A predicate that has an opposite becomes that, so that an index can answer it.
pub fn not(mut operand: Expr) -> Expr {
    match &mut operand.kind {
        Kind::Compare { op, .. } if let Some(opposite) = op.opposite() => *op = opposite,
        Kind::Between { negated, .. }
        | Kind::In { negated, .. }
        | Kind::IsNull { negated, .. }
        | Kind::IsTruth { negated, .. }
        | Kind::Like { negated, .. } => *negated = !*negated,
        _ => return predicate(Kind::Not(operand.into())),
    }
    operand
}

fn is_number(expr: &Expr) -> bool {
    !expr.ty.is_string() && expr.ty != SqlType::Null
}

/// The collation for operands that compare as strings unless any of them is a number.
pub(crate) fn joint_collation(operation: &str, operands: &[&Expr]) -> Result<Option<Collation>> {
    if operands.iter().any(|operand| is_number(operand)) {
        return Ok(None);
    }
    derivation::for_comparison(operation, operands)
}

/// The collation for comparing `operand` with each of `others`, as strings where both are.
fn pairwise_collation<'e>(
    operation: &str,
    operand: &'e Expr,
    others: impl Iterator<Item = &'e Expr>,
) -> Result<Option<Collation>> {
    let strings: Vec<_> = [operand].into_iter().chain(others.filter(|other| !is_number(other))).collect();
    if strings[1..].iter().any(|other| other.ty.is_string()) {
        joint_collation(operation, &strings)
    } else {
        Ok(None)
    }
}

fn compared_in(collation: Option<Collation>, operand: Expr) -> Expr {
    if collation.is_some() { operand } else { operand.numeric() }
}

/// An index holds an ENUM in the order of its numbers. Where the order of its text matters it stops being
/// a plain column, so that no index is asked.
fn ordered_in(collation: Option<Collation>, operand: Expr) -> Expr {
    if collation.is_some() { member_as_text(operand) } else { operand.numeric() }
}

/// An ENUM or a SET as a plain string. Anything else stays as it is.
pub fn member_as_text(operand: Expr) -> Expr {
    match operand.ty {
        SqlType::Enum(members) => {
            let (ty, coercibility) =
                (typing::string_type(operand.ty.max_chars(), members.collation()), operand.coercibility);
            operand.converted(ty).claiming(coercibility)
        }
        _ => operand,
    }
}

pub fn compare(op: CompareOp, left: Expr, right: Expr) -> Result<Expr> {
    if let Some(decimals) = style::compared_decimals(&[&left, &right]) {
        return style::compare_to(decimals, op, left, right);
    }
    let is_plain_number = |operand: &Expr| is_number(operand) && operand.ty.temporal_kind().is_none();
    let (left, right) = match is_plain_number(&left) || is_plain_number(&right) {
        true => (left.date_as_double(), right.date_as_double()),
        false => (left, right),
    };
    let left = left.beside(&right);
    let right = right.beside(&left);
    let mut left = comparand(left, &right, true);
    let mut right = comparand(right, &left, true);
    let collation = joint_collation(op.symbol(), &[&left, &right])?;
    recode(op.symbol(), collation, [&mut left, &mut right])?;
    let prepare = if op.mirrored() == op { compared_in } else { ordered_in };
    let [left, right] = [left, right].map(|operand| prepare(collation, operand).into());
    let mut comparison = predicate(Kind::Compare { op, left, right, collation });
    comparison.nullable &= op != CompareOp::NullSafeEq;
    Ok(comparison)
}

pub fn between(operand: Expr, low: Expr, high: Expr, negated: bool) -> Result<Expr> {
    if let Some(decimals) = style::compared_decimals(&[&operand, &low, &high]) {
        return style::between_to(decimals, operand, [low, high], negated);
    }
    // As in MySQL, BETWEEN takes a document for a number or for its text.
    let is_textual = ![&operand, &low, &high].into_iter().any(is_number);
    let [operand, low, high] = [operand, low, high].map(|it| if is_textual { it.json_as_text() } else { it });
    let [mut low, mut high] = [low, high].map(|bound| comparand(bound, &operand, false));
    let mut operand = comparand(operand, &low, false);
    // One date among them makes dates of the strings.
    let is_date = |bound: &Expr| bound.ty.temporal_kind().is_some_and(|kind| kind != TemporalKind::Time);
    if operand.ty.is_string() && is_date(&low) != is_date(&high) {
        operand = as_date_time(operand);
    }
    let collation = joint_collation("between", &[&operand, &low, &high])?;
    recode("between", collation, [&mut operand, &mut low, &mut high])?;
    let [operand, low, high] = [operand, low, high].map(|operand| ordered_in(collation, operand).into());
    Ok(predicate(Kind::Between { operand, low, high, negated, collation }))
}

/// A list of one becomes a comparison.
pub fn in_list(mut operand: Expr, list: Vec<Expr>, negated: bool) -> Result<Expr> {
    let list = match <[Expr; 1]>::try_from(list) {
        Ok([only]) => return compare(if negated { CompareOp::Ne } else { CompareOp::Eq }, operand, only),
        Err(list) => list,
    };
    let mut list: Vec<_> =
        list.into_iter().map(|item| comparand(item.beside(&operand), &operand, false)).collect();
    let collation = pairwise_collation(" IN ", &operand, list.iter())?;
    recode(" IN ", collation, [&mut operand].into_iter().chain(&mut list))?;
    let list = list.into_iter().map(|item| compared_in(collation, item)).collect();
    Ok(predicate(Kind::In { operand: compared_in(collation, operand).into(), list, negated, collation }))
}

pub fn is_null(operand: Expr, negated: bool) -> Expr {
    Expr::new(Kind::IsNull { operand: operand.into(), negated }, SqlType::BIGINT, false)
}

/// `operand IS [NOT] TRUE` or `FALSE`.
pub fn is_truth(operand: Expr, truth: bool, negated: bool) -> Expr {
    Expr::new(Kind::IsTruth { operand: operand.into(), truth, negated }, SqlType::BIGINT, false)
}

pub fn like(
    mut operand: Expr,
    mut pattern: Expr,
    escape: Option<Expr>,
    negated: bool,
    settings: Settings,
) -> Result<Expr> {
    operand.spell_out(settings);
    pattern.spell_out(settings);
    let collation = derivation::for_comparison("like", &[&operand, &pattern])?.unwrap_or(settings.collation);
    recode("like", Some(collation), [&mut operand, &mut pattern])?;
    let mut escape = escape.unwrap_or_else(|| {
        let backslash = !settings.sql_mode.contains(SqlMode::NO_BACKSLASH_ESCAPES);
        string(if backslash { b"\\".to_vec() } else { Vec::new() }, collation)
    });
    recode("like", Some(collation), [&mut escape])?;
    if !escape.is_constant() {
        return Err(errors::wrong_arguments("ESCAPE"));
    }
    let [operand, pattern, escape] =
        [ordered_in(Some(collation), operand.local()), pattern.local(), escape].map(Box::new);
    Ok(predicate(Kind::Like { operand, pattern, escape, negated, collation }))
}

/// Each branch is a WHEN with its THEN.
pub fn case(
    mut operand: Option<Expr>,
    mut branches: Vec<(Expr, Expr)>,
    otherwise: Option<Expr>,
    settings: Settings,
) -> Result<Expr> {
    let mut otherwise = Box::new(otherwise.unwrap_or_else(|| constant(Value::Null)));
    let results: Vec<_> = branches.iter().map(|(_, then)| then).chain([&*otherwise]).collect();
    let (ty, coercibility) = typing::common_type("case", &results, settings)?;
    let nullable = results.iter().any(|result| result.nullable);
    let style = style::derived(&ty, results, 0);
    if ty.is_string() {
        branches.iter_mut().for_each(|(_, then)| then.spell_out(settings));
        otherwise.spell_out(settings);
    }
    let collation = match &operand {
        Some(operand) => pairwise_collation("case", operand, branches.iter().map(|(when, _)| when))?,
        None => None,
    };
    recode("case", collation, operand.iter_mut().chain(branches.iter_mut().map(|(when, _)| when)))?;
    recode("case", ty.collation(), branches.iter_mut().map(|(_, then)| then).chain([&mut *otherwise]))?;
    let operand = operand.map(|operand| compared_in(collation, operand).into());
    let branches = branches.into_iter().map(|(when, then)| (compared_in(collation, when), then)).collect();
    Ok(Expr::new(Kind::Case { operand, branches, otherwise, collation }, ty, nullable)
        .claiming(coercibility)
        .styled(style))
}
