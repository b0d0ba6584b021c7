//! Checks a column's definition and works out its type and default.

use bumpalo::Bump;
use varve_store::{ColumnDef, Formula, ProgramDef};
use varve_syntax::ast::{self, ColumnDefault, DataType, LobSize};
use varve_types::{
    Charset, Collation, Decimal, Destination, Error, IntWidth, Level, NumberStyle, Result, SqlType, TextSize,
    Value, recode_for_column,
};

use super::formula::{self, Purpose};
use super::{check_name, column_type, comment};
use crate::charsets::{chosen_collation, collation_named, parsed_charset};
use crate::rules::clock_digits;
use crate::session::State;
use crate::{bind, errors};

const MAX_CHAR_CHARS: u32 = 255;
const MAX_DISPLAY_WIDTH: u32 = 255;
const MAX_COMMENT_CHARS: usize = 1024;
/// The bits of precision in a FLOAT and in a DOUBLE.
const FLOAT_BITS: u32 = 24;
const DOUBLE_BITS: u32 = 53;

pub(super) fn define(
    column: &ast::ColumnDef<'_>,
    id: u32,
    table_collation: Collation,
    in_primary_key: bool,
    state: &State,
) -> Result<ColumnDef> {
    let name = &*column.name;
    check_name(name, errors::wrong_column_name)?;
    if in_primary_key && column.nullable == Some(true) {
        return Err(errors::nullable_primary_key());
    }
    let (named, collation) = collation_of(column, table_collation)?;
    let ty = match as_text(column, collation).filter(|_| !state.settings.sql_mode.is_strict()) {
        Some((ty, note)) => {
            state.diagnostics.push(Level::Note, note);
            ty
        }
        None => sql_type(name, &column.data_type, collation, parsed_charset(state.settings.client_charset))?,
    };
    let style = column_type::style(name, &column.data_type, ty)?;
    if column.auto_increment && !ty.is_integer() {
        return Err(errors::wrong_column_specifier(name));
    }
    let nullable = column.nullable.unwrap_or(!column.auto_increment) && !in_primary_key;
    if column.on_update.is_some() && column.on_update != clock_digits(&ty) {
        return Err(errors::invalid_on_update(name));
    }
    let mut def = ColumnDef {
        auto_increment: column.auto_increment,
        is_boolean: is_boolean(&column.data_type),
        style,
        is_visible: column.is_visible,
        stamps_updates: column.on_update.is_some(),
        names_collation: named.is_some() || column.binary_collation,
        comment: comment(column.comment.as_deref(), MAX_COMMENT_CHARS)
            .ok_or_else(|| errors::column_comment_too_long(name, MAX_COMMENT_CHARS))?,
        ..ColumnDef::new(id, name, ty, nullable)
    };
    if let Some(ast::Generated { expression, is_virtual }) = &column.generated {
        let others = [
            ("DEFAULT", column.default.is_some()),
            ("AUTO_INCREMENT", def.auto_increment),
            ("ON UPDATE", def.stamps_updates),
        ];
        if let Some((other, _)) = others.iter().find(|(_, is_given)| *is_given) {
            return Err(errors::wrong_usage(other, "generated column"));
        }
        let expression = formula::canonical(expression, Purpose::Generated(name), state)?;
        def.formula = Some(Formula::Generated { expression, is_virtual: *is_virtual });
    }
    let is_null =
        matches!(&column.default, Some(ColumnDefault::Literal(it)) if it.kind == ast::ExprKind::Null);
    match &column.default {
        Some(default) if !is_null || column.nullable == Some(false) => set_default(&mut def, default, state)?,
        Some(_) if in_primary_key => return Err(errors::nullable_primary_key()),
        _ => {}
    }
    Ok(def)
}

/// The collation that a column names, if it does, and the one that it gets.
fn collation_of(column: &ast::ColumnDef<'_>, default: Collation) -> Result<(Option<Collation>, Collation)> {
    let named = chosen_collation(column.charset.as_deref(), column.collation.as_deref())?;
    let mut collation = named.unwrap_or(default);
    if column.binary_collation && collation != Collation::Binary {
        collation = collation_named(&format!("{}_bin", collation.charset().name()))?;
    }
    Ok((named, collation))
}

fn is_boolean(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Integer { bytes: 1, display_width: Some(1), options } if !options.unsigned)
}

/// A stored program's variable, parameter or result. It means the same in every session.
pub(crate) fn variable(declared: &ast::ColumnDef<'_>, program: &ProgramDef) -> Result<ColumnDef> {
    let (name, (_, collation)) = (&*declared.name, collation_of(declared, program.database_collation)?);
    let ty = match as_text(declared, collation).filter(|_| !program.sql_mode.is_strict()) {
        Some((ty, _)) => ty,
        None => sql_type(
            name,
            &declared.data_type,
            collation,
            parsed_charset(program.client_collation.charset()),
        )?,
    };
    let style = column_type::style(name, &declared.data_type, ty)?;
    Ok(ColumnDef { style, is_boolean: is_boolean(&declared.data_type), ..ColumnDef::new(0, name, ty, true) })
}

/// What a VARCHAR that is too long becomes outside strict mode, with the note that says so.
fn as_text(column: &ast::ColumnDef<'_>, collation: Collation) -> Option<(SqlType, Error)> {
    let (chars, collation, from, to) = match column.data_type {
        DataType::VarChar(chars) => (chars, collation, "VARCHAR", "TEXT"),
        DataType::VarBinary(bytes) => (bytes, Collation::Binary, "VARBINARY", "BLOB"),
        _ => return None,
    };
    (column.default.is_none() && chars > SqlType::MAX_VARCHAR_BYTES / collation.charset().max_char_bytes())
        .then(|| {
            (text_type(LobSize::Fitting(chars), collation), errors::column_converted(&column.name, from, to))
        })
}

/// A date that was a valid default may not be one under the present `sql_mode`.
pub(super) fn check_date_default(column: &ColumnDef, state: &State) -> Result<()> {
    match &column.default {
        Some(value @ Value::Temporal(_)) if state.settings.sql_mode.is_strict() => {
            stored_default(&column.name, &column.ty, column.style, value, state).map(drop)
        }
        _ => Ok(()),
    }
}

/// The type of a column of JSON_TABLE, whose text is in `collation` unless it names another.
pub(crate) fn json_column_type(column: &ast::JsonPathColumn<'_>, collation: Collation) -> Result<SqlType> {
    let named = chosen_collation(column.charset.as_deref(), column.collation.as_deref())?;
    sql_type(&column.name, &column.data_type, named.unwrap_or(collation), collation.charset())
}

pub(super) fn set_default(column: &mut ColumnDef, default: &ColumnDefault<'_>, state: &State) -> Result<()> {
    let name = &column.name;
    (column.default, column.formula) = match default {
        _ if column.is_generated() => return Err(errors::wrong_usage("DEFAULT", "generated column")),
        _ if column.auto_increment => return Err(errors::invalid_default(name)),
        ColumnDefault::Now(digits) if clock_digits(&column.ty) == Some(*digits) => {
            (None, Some(Formula::DefaultNow))
        }
        ColumnDefault::Now(_) => return Err(errors::invalid_default(name)),
        ColumnDefault::Expression(expr) => {
            (None, Some(Formula::Default(formula::canonical(expr, Purpose::Default(name), state)?)))
        }
        ColumnDefault::Literal(literal) => match given_default(name, literal, &column.ty, state)? {
            Value::Null if !column.nullable => return Err(errors::invalid_default(name)),
            Value::Null => (Some(Value::Null), None),
            value
                if matches!(column.ty, SqlType::Text { .. })
                    && !state.settings.sql_mode.is_strict()
                    && value.as_datum().to_text().is_empty() =>
            {
                state.diagnostics.push(Level::Warning, errors::default_of_blob(name));
                (column.nullable.then_some(Value::Null), None)
            }
            value => (Some(stored_default(name, &column.ty, column.style, &value, state)?), None),
        },
    };
    Ok(())
}

/// Changes the column's type, and its default with it.
pub(super) fn retype(column: &mut ColumnDef, ty: SqlType, state: &State) -> Result<()> {
    if let Some(default) = column.default.as_mut().filter(|default| **default != Value::Null) {
        let (at, arena) = (Destination { column: &column.name, row: 1 }, Bump::new());
        let recoded =
            recode_for_column(default.as_datum(), &column.ty, &ty, &at, &state.diagnostics, &arena)?;
        *default = stored_default(&column.name, &ty, column.style, &recoded.to_value(), state)?;
    }
    column.ty = ty;
    Ok(())
}

fn given_default(name: &str, default: &ast::Expr<'_>, ty: &SqlType, state: &State) -> Result<Value> {
    let default = bind::over_columns(default, &[], &[], state)?;
    let mut default = if ty.is_string() { default } else { default.numeric() };
    varve_expr::recode("default", ty.collation(), [&mut default])
        .map_err(|_| errors::invalid_default(name))?;
    Ok(default.eval(&[], &state.context(&[], &Bump::new()))?.to_value())
}

/// A default must fit its column whatever the `sql_mode`.
fn stored_default(
    name: &str,
    ty: &SqlType,
    style: NumberStyle,
    value: &Value,
    state: &State,
) -> Result<Value> {
    if matches!(ty, SqlType::Text { .. } | SqlType::Json) {
        return Err(errors::default_of_blob(name));
    }
    let (arena, diagnostics) = (Bump::new(), &state.diagnostics);
    diagnostics.set_strict(true);
    let stored = style.convert(
        value.as_datum(),
        ty,
        &Destination { column: name, row: 1 },
        diagnostics,
        state,
        &arena,
    );
    diagnostics.set_strict(false);
    stored.map(|stored| stored.to_value()).map_err(|_| errors::invalid_default(name))
}

fn sql_type(name: &str, data_type: &DataType, collation: Collation, client: Charset) -> Result<SqlType> {
    let within = |chars: u32, limit: u32| match chars <= limit {
        true => Ok(chars),
        false => Err(errors::column_too_long(name, limit)),
    };
    let varying = |chars, collation: Collation| {
        let limit = SqlType::MAX_VARCHAR_BYTES / collation.charset().max_char_bytes();
        Result::<_>::Ok(SqlType::VarChar { chars: within(chars, limit)?, collation })
    };
    Ok(match *data_type {
        DataType::Integer { display_width: Some(width), .. } if width > MAX_DISPLAY_WIDTH => {
            return Err(errors::display_width_too_big(name, MAX_DISPLAY_WIDTH));
        }
        DataType::Integer { bytes, options, .. } => {
            let widths = [IntWidth::Tiny, IntWidth::Small, IntWidth::Medium, IntWidth::Int];
            let width = widths.into_iter().find(|width| width.bytes() == usize::from(bytes));
            SqlType::Int { width: width.unwrap_or(IntWidth::Big), unsigned: options.unsigned }
        }
        DataType::Float { double: false, precision: None | Some(..=FLOAT_BITS), .. }
        | DataType::Float { double: false, scale: Some(_), .. } => SqlType::Float,
        DataType::Float { precision: Some(bits), scale: None, .. } if bits > DOUBLE_BITS => {
            return Err(errors::wrong_column_specifier(name));
        }
        DataType::Float { .. } => SqlType::Double,
        DataType::Decimal { precision, scale, .. } => decimal_type(name, precision, scale)?,
        DataType::Char(chars) => SqlType::Char { chars: within(chars, MAX_CHAR_CHARS)?, collation },
        DataType::Binary(bytes) => {
            SqlType::Char { chars: within(bytes, MAX_CHAR_CHARS)?, collation: Collation::Binary }
        }
        DataType::VarChar(chars) => varying(chars, collation)?,
        DataType::VarBinary(bytes) => varying(bytes, Collation::Binary)?,
        DataType::Temporal(kind, digits) => column_type::temporal(name, kind, digits)?,
        DataType::Year(width) => column_type::year(width)?,
        DataType::Json => SqlType::Json,
        DataType::Bit(bits) => column_type::bit(name, bits)?,
        DataType::Enum { ref labels, is_set } => {
            column_type::members(name, labels, is_set, collation, client)?
        }
        DataType::Text(size) => text_type(size, collation),
        DataType::Blob(size) => text_type(size, Collation::Binary),
    })
}

fn decimal_type(name: &str, precision: Option<u32>, scale: Option<u32>) -> Result<SqlType> {
    let scale = scale.unwrap_or(0);
    let precision = precision.filter(|&digits| digits > 0 || scale > 0).unwrap_or(10);
    if scale > Decimal::MAX_SCALE.into() {
        return Err(errors::scale_too_big(scale, name, Decimal::MAX_SCALE));
    }
    if precision > Decimal::MAX_PRECISION.into() {
        return Err(errors::precision_too_big(precision, name, Decimal::MAX_PRECISION));
    }
    if scale > precision {
        return Err(errors::scale_above_precision(name));
    }
    Ok(SqlType::Decimal { precision: precision as u8, scale: scale as u8 })
}

fn text_type(size: LobSize, collation: Collation) -> SqlType {
    let size = match size {
        LobSize::Tiny => TextSize::Tiny,
        LobSize::Regular | LobSize::Fitting(0) => TextSize::Regular,
        LobSize::Medium => TextSize::Medium,
        LobSize::Long => TextSize::Long,
        LobSize::Fitting(chars) => {
            TextSize::holding(u64::from(chars) * u64::from(collation.charset().max_char_bytes()))
        }
    };
    SqlType::Text { size, collation }
}
