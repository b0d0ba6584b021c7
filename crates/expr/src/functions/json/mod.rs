//! The JSON functions, and how SQL values become JSON ones.
//!
//! A string is parsed where a document is wanted, and is a JSON string where a value is wanted.

mod aggregate;
pub(super) mod change;
pub(super) mod inspect;
pub(super) mod schema;
pub(crate) mod table;
pub(super) mod value;

use varve_types::json::{self, Builder, Json, Path};
use varve_types::{Charset, Collation, Datum, Error, Result, SqlType, TextSize, cannot_convert};

pub(crate) use aggregate::{add_row, finish_rows};

use super::arguments::{Arguments, Outcome, Stop};
use super::binding::Binding;
use super::control::unpadded;
use super::{Function, function};
use crate::{Coercibility, Context, Expr, Kind};

static CAST: Function = function("cast_as_json", 1..=1, document_type, |a| a.json_result(a.document(0)?));
static SCALAR: Function = function("json_scalar", 1..=1, document_type, |a| {
    a.json_result(from_sql(a.present(0)?, &a.exprs[0].ty, a.cx)?)
});
static BOOLEAN: Function =
    function("json_boolean", 1..=1, document_type, |a| a.json_result(Json::Bool(a.integer(0)? != 0)));

/// The type of a document's text.
pub(crate) const TEXT: SqlType = SqlType::Text { size: TextSize::Long, collation: Collation::JSON };

impl Expr {
    /// Whether its 0 and 1 become false and true in a document.
    fn is_boolean(&self) -> bool {
        match &self.kind {
            Kind::And(_) | Kind::Or(_) | Kind::Xor(..) | Kind::Not(_) | Kind::Compare { .. } => true,
            Kind::Between { .. } | Kind::In { .. } | Kind::Like { .. } => true,
            Kind::IsNull { .. } | Kind::IsTruth { .. } => true,
            Kind::Subquery { is_test, .. } => *is_test,
            Kind::Call { function, .. } => varve_types::TEST_FUNCTIONS.contains(&function.name()),
            _ => false,
        }
    }

    fn through(self, function: &'static Function) -> Expr {
        let nullable = self.nullable;
        Expr::new(Kind::Call { function, args: vec![self.local()], collation: None }, SqlType::Json, nullable)
            .claiming(Coercibility::Implicit)
    }

    /// The expression as a JSON value. NULL stays NULL.
    pub(crate) fn into_json(self) -> Expr {
        match self.ty {
            SqlType::Json | SqlType::Null => self,
            _ if self.is_boolean() => self.through(&BOOLEAN),
            _ => self.through(&SCALAR),
        }
    }

    /// The expression as a function that puts it in a document must be given it.
    pub(crate) fn into_element(self) -> Expr {
        if self.is_boolean() { self.into_json() } else { unpadded(self.local()) }
    }

    pub(crate) fn cast_to_json(self) -> Expr {
        let is_scalar = matches!(self.ty, SqlType::Enum(_)) || self.ty.collation() == Some(Collation::Binary);
        let parsed = (self.ty.is_string() && !is_scalar) || self.ty == SqlType::Null;
        Expr { nullable: true, ..if parsed { self.through(&CAST) } else { self.into_json() } }
    }

    /// The expression as it is compared with `other`: anything beside JSON is JSON.
    pub(crate) fn beside(self, other: &Expr) -> Expr {
        if other.ty == SqlType::Json { self.into_json() } else { self }
    }

    /// A document as its text. Any other expression stays as it is.
    pub(crate) fn json_as_text(self) -> Expr {
        if self.ty == SqlType::Json { self.converted(TEXT).claiming(Coercibility::Implicit) } else { self }
    }
}

fn document_type(call: &mut Binding) -> Result<SqlType> {
    call.coercibility = Coercibility::Implicit;
    call.maybe_null(SqlType::Json)
}

/// As [`document_type`], for a function that may put its arguments in the document.
fn built_type(call: &mut Binding) -> Result<SqlType> {
    let is_pairs = call.name == "json_object";
    let args = call.args.drain(..).enumerate();
    let is_value = |at: usize| call.name == "json_array" || (at > 0 && (at % 2 == 1) == is_pairs);
    call.args = args.map(|(at, arg)| if is_value(at) { arg.into_element() } else { arg }).collect();
    document_type(call)
}

/// The text of a value of type `ty`, in UTF-8.
fn utf8<'a>(value: Datum<'a>, ty: &SqlType, cx: &Context<'a>) -> Result<&'a [u8]> {
    if ty.collation() == Some(Collation::Binary) {
        return Err(json::from_binary_string());
    }
    let text = cx.converted(value.text_in(cx.arena), ty, Charset::Utf8mb4)?.0;
    if Charset::Utf8mb4.valid_len(text) < text.len() {
        return Err(cannot_convert(text, Charset::Binary, Charset::Utf8mb4));
    }
    Ok(text)
}

fn from_sql<'a>(value: Datum<'a>, ty: &SqlType, cx: &Context<'a>) -> Result<Json<'a>> {
    match value {
        Datum::Bytes(_) | Datum::Member(..) if ty.collation() != Some(Collation::Binary) => {
            utf8(value, ty, cx).map(Json::String)
        }
        _ => Ok(Json::from_sql(value, ty, cx.arena)),
    }
}

fn member_name<'a>(value: Datum<'a>, ty: &SqlType, cx: &Context<'a>) -> Result<&'a [u8]> {
    if value.is_null() {
        return Err(Error::new(3158, "22032", "JSON documents may not contain NULL member names."));
    }
    utf8(value, ty, cx)
}

impl<'a> Arguments<'_, 'a> {
    fn utf8(&self, index: usize) -> Outcome<&'a [u8]> {
        Ok(utf8(self.present(index)?, &self.exprs[index].ty, self.cx)?)
    }

    fn document(&self, index: usize) -> Outcome<Json<'a>> {
        self.document_in(self.value(index)?, index)
    }

    /// `value` is that of the argument at `index`.
    fn document_in(&self, value: Datum<'a>, index: usize) -> Outcome<Json<'a>> {
        let name = self.function.name();
        match value {
            Datum::Null => Err(Stop::Null),
            Datum::Json(document) => Ok(Json::of(document)),
            Datum::Bytes(_) | Datum::Member(..) => {
                let text = utf8(value, &self.exprs[index].ty, self.cx)?;
                self.cx.admit(text.len())?;
                let document = json::parse(text).map_err(|fault| fault.in_argument(index + 1, name))?;
                self.cx.admit(document.len())?;
                Ok(Json::of(self.cx.arena.alloc_slice_copy(&document)))
            }
            _ => {
                let place = format!("in argument {} to function {name}", index + 1);
                let message = format!(
                    "Invalid data type for JSON data {place}; a JSON string or JSON type is required."
                );
                Err(Error::new(3146, "22032", message).into())
            }
        }
    }

    /// The argument as a value to put in a document, where NULL is JSON's null.
    fn element(&self, index: usize) -> Result<Json<'a>> {
        from_sql(self.value(index)?, &self.exprs[index].ty, self.cx)
    }

    fn path(&self, index: usize) -> Outcome<Path<'a>> {
        match self.value(index)? {
            Datum::Bytes(text) if self.exprs[index].ty.collation() == Some(Collation::Binary) => {
                Ok(Path::parse(text)?)
            }
            Datum::Null => Err(Stop::Null),
            value => Ok(Path::parse(utf8(value, &self.exprs[index].ty, self.cx)?)?),
        }
    }

    /// A path that leads to one value at most.
    fn plain_path(&self, index: usize) -> Outcome<Path<'a>> {
        let message =
            "In this situation, path expressions may not contain the * and ** tokens or an array range.";
        Some(self.path(index)?)
            .filter(|path| !path.is_wild())
            .ok_or_else(|| Error::new(3149, "42000", message).into())
    }

    /// Adds to a result, within the memory budget.
    fn gather(&self, builder: &mut Builder, key: &[u8], value: Json<'_>) -> Result<()> {
        let before = builder.held_bytes();
        builder.push(key, value)?;
        if builder.held_bytes() > before { self.cx.admit(builder.held_bytes()) } else { Ok(()) }
    }

    fn check_document(&self, document: &[u8]) -> Outcome<()> {
        self.check_size(document.len())?;
        self.cx.admit(document.len())?;
        Ok(Json::of(document).check_depth()?)
    }

    /// A result that was put together from other values.
    fn built_result(&self, document: &[u8]) -> Outcome<Datum<'a>> {
        self.check_document(document)?;
        Ok(Datum::Json(self.cx.arena.alloc_slice_copy(document)))
    }

    fn json_result(&self, value: Json<'_>) -> Outcome<Datum<'a>> {
        let document = value.to_document();
        self.cx.admit(document.len())?;
        Ok(Datum::Json(self.cx.arena.alloc_slice_copy(&document)))
    }
}
