//! JSON_TABLE: a row for each value that a path finds in a document.
//!
//! A nested path multiplies its parent's row, or leaves it once with NULLs if it finds nothing. Nested paths
//! side by side take turns, and the columns of the others are then NULL.

use bumpalo::Bump;
use varve_types::json::{self, Builder, Json, Path};
use varve_types::{Datum, Destination, Error, Result, SqlType};

use super::value::{is_raise, to_sql};
use super::{document_type, utf8};
use crate::functions::{Function, function};
use crate::{Context, Expr};

static SOURCE: Function = function("json_table", 1..=1, document_type, |a| a.json_result(a.document(0)?));

#[derive(Clone, Debug)]
pub struct JsonTable {
    pub document: Expr,
    pub width: usize,
    rows: JsonRows,
}

/// A path with its COLUMNS clause.
#[derive(Clone, Debug)]
pub struct JsonRows {
    pub path: Expr,
    pub columns: Vec<JsonColumn>,
    pub nested: Vec<JsonRows>,
}

#[derive(Clone, Debug)]
pub struct JsonColumn {
    pub name: String,
    pub slot: usize,
    pub ty: SqlType,
    pub source: JsonSource,
}

#[derive(Clone, Debug)]
pub enum JsonSource {
    Ordinality,
    Exists(Expr),
    /// The path, and what to give ON EMPTY and ON ERROR, as for JSON_VALUE but in JSON text.
    Value(Box<[Expr; 3]>),
}

/// Takes a row, and says whether it wants more.
type Consumer<'c> = &'c mut dyn FnMut(&[Datum<'_>]) -> Result<bool>;

impl JsonTable {
    pub fn new(document: Expr, rows: JsonRows, width: usize) -> JsonTable {
        JsonTable { document: document.through(&SOURCE), width, rows }
    }

    pub fn produce(&self, cx: &Context<'_>, out: Consumer<'_>) -> Result<()> {
        let Datum::Json(document) = self.document.eval(&[], cx)? else { return Ok(()) };
        self.rows.produce(Json::of(document), &vec![Datum::Null; self.width], cx, out).map(drop)
    }
}

fn path<'a>(expr: &'a Expr, cx: &Context<'a>) -> Result<Path<'a>> {
    Path::parse(utf8(expr.eval(&[], cx)?, &expr.ty, cx)?)
}

impl JsonRows {
    /// `None` if the path finds nothing, and otherwise whether more rows are wanted.
    fn produce(
        &self,
        from: Json<'_>,
        parent: &[Datum<'_>],
        cx: &Context<'_>,
        out: Consumer<'_>,
    ) -> Result<Option<bool>> {
        let (places, mut arena) = (path(&self.path, cx)?.find(from), Bump::new());
        for (number, place) in (1..).zip(&places) {
            cx.session.check_interrupt()?;
            arena.reset();
            let (cx, mut row) = (Context { arena: &arena, ..*cx }, parent.to_vec());
            for column in &self.columns {
                row[column.slot] = column.value(place.value, number, &cx)?;
            }
            let mut wants_more = None;
            for nested in &self.nested {
                if wants_more != Some(false) {
                    wants_more = nested.produce(place.value, &row, &cx, out)?.or(wants_more);
                }
            }
            if !wants_more.map_or_else(|| out(&row), Ok)? {
                return Ok(Some(false));
            }
        }
        Ok((!places.is_empty()).then_some(true))
    }
}

impl JsonColumn {
    fn value<'a>(&'a self, from: Json<'a>, row: u64, cx: &Context<'a>) -> Result<Datum<'a>> {
        let (name, at) = (&self.name, Destination { column: &self.name, row });
        let [sought, on_empty, on_error] = match &self.source {
            JsonSource::Ordinality => return Ok(Datum::UInt(row)),
            JsonSource::Exists(sought) => {
                let exists = !path(sought, cx)?.find(from).is_empty();
                return to_sql(Json::Int(exists.into()), &self.ty, &at, cx);
            }
            JsonSource::Value(parts) => &**parts,
        };
        let respond = |response: &'a Expr, error: Error| {
            let text = if is_raise(response) { return Err(error) } else { response.eval(&[], cx)? };
            if text.is_null() {
                return Ok(text);
            }
            let parsed =
                json::parse(utf8(text, &response.ty, cx)?).map_err(|it| it.in_argument(1, "JSON_TABLE"))?;
            to_sql(Json::of(cx.arena.alloc_slice_copy(&parsed)), &self.ty, &at, cx)
        };
        let is_json = self.ty == SqlType::Json;
        let value = match &path(sought, cx)?.find(from)[..] {
            [] => {
                return respond(
                    on_empty,
                    Error::new(3665, "22035", format!("Missing value for JSON_TABLE column '{name}'")),
                );
            }
            [only] if is_json || only.value.container().is_none() => only.value,
            several if is_json => {
                let array = Builder::array_of(several.iter().map(|place| place.value))?;
                Json::of(&array).check_depth()?;
                Json::of(cx.arena.alloc_slice_copy(&array))
            }
            _ => {
                let message =
                    format!("Can't store an array or an object in the scalar JSON_TABLE column '{name}'");
                return respond(on_error, Error::new(3666, "2203F", message));
            }
        };
        to_sql(value, &self.ty, &at, cx).or_else(|error| respond(on_error, error))
    }
}
