//! Functions that make documents: from values, by changing one, or by merging several.

use varve_types::json::{Builder, Container, Index, Json, Leg};
use varve_types::{Datum, Error, Result, SqlType};

use super::{built_type, document_type, member_name};
use crate::errors;
use crate::functions::arguments::{Arguments, Outcome, Stop, optional};
use crate::functions::binding::Binding;
use crate::functions::{ANY, Function, function};

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("json_array", 0..=ANY, built_type, array),
    function("json_array_append", 3..=ANY, pairs_type::<1>, |a| change(a, Edit::Append)),
    function("json_array_insert", 3..=ANY, pairs_type::<1>, |a| change(a, Edit::InsertCell)),
    function("json_insert", 3..=ANY, pairs_type::<1>, |a| change(a, Edit::Insert)),
    function("json_merge_patch", 2..=ANY, document_type, merge_patch),
    function("json_merge_preserve json_merge", 2..=ANY, document_type, merge_preserve),
    function("json_object", 0..=ANY, pairs_type::<0>, object),
    function("json_remove", 2..=ANY, document_type, |a| change(a, Edit::Remove)),
    function("json_replace", 3..=ANY, pairs_type::<1>, |a| change(a, Edit::Replace)),
    function("json_set", 3..=ANY, pairs_type::<1>, |a| change(a, Edit::Set)),
];

/// For a function whose arguments come in pairs after so many others.
fn pairs_type<const LEADING: usize>(call: &mut Binding) -> Result<SqlType> {
    if call.args.len() % 2 == LEADING {
        built_type(call)
    } else {
        Err(errors::wrong_argument_count(call.name))
    }
}

fn array<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut elements = Builder::default();
    (0..args.count()).try_for_each(|at| args.gather(&mut elements, b"", args.element(at)?))?;
    args.built_result(&elements.array()?)
}

fn object<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut members = Builder::default();
    for at in (0..args.count()).step_by(2) {
        let key = member_name(args.value(at)?, &args.exprs[at].ty, args.cx)?;
        args.gather(&mut members, key, args.element(at + 1)?)?;
    }
    args.built_result(&members.object()?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edit {
    Set,
    Insert,
    Replace,
    Remove,
    Append,
    InsertCell,
}

fn change<'a>(args: &Arguments<'_, 'a>, edit: Edit) -> Outcome<Datum<'a>> {
    let mut document = args.document(0)?.to_document();
    for at in (1..args.count()).step_by(if edit == Edit::Remove { 1 } else { 2 }) {
        let path = args.plain_path(at)?;
        let new = match (edit, path.legs.last()) {
            (Edit::Remove, None) => {
                return Err(Error::new(
                    3153,
                    "42000",
                    "The path expression '$' is not allowed in this context.",
                )
                .into());
            }
            (Edit::InsertCell, None | Some(Leg::Member(_))) => {
                return Err(Error::new(
                    3165,
                    "42000",
                    "A path expression is not a path to a cell in an array.",
                )
                .into());
            }
            (Edit::Remove, _) => Json::Null,
            _ => args.element(at + 1)?,
        };
        if let Some(changed) = edit.apply(Json::of(&document), &path.legs, new)? {
            args.check_document(&changed)?;
            document = changed;
        }
    }
    Ok(Datum::Json(args.cx.arena.alloc_slice_copy(&document)))
}

/// The legs that are left to follow from `value`. Cell 0 of what is no array is the value itself.
fn unwrapped<'l, 't>(value: Json<'_>, legs: &'l [Leg<'t>]) -> &'l [Leg<'t>] {
    let is_itself = |leg: &&Leg<'_>| matches!(leg, Leg::Cell(Index::FromStart(0) | Index::FromEnd(0)));
    if matches!(value, Json::Array(_)) { legs } else { &legs[legs.iter().take_while(is_itself).count()..] }
}

impl Edit {
    /// `value` with the edit made at the end of `legs`, or `None` if that changes nothing.
    fn apply(self, value: Json<'_>, legs: &[Leg<'_>], new: Json<'_>) -> Result<Option<Vec<u8>>> {
        let Some((leg, rest)) = unwrapped(value, legs).split_first() else {
            return match self {
                Edit::Set | Edit::Replace => Ok(Some(new.to_document())),
                Edit::Append => Builder::array_of(value.elements().chain([new])).map(Some),
                _ => Ok(None),
            };
        };
        let adds = rest.is_empty() && matches!(self, Edit::Set | Edit::Insert);
        let (inner, at) = match (leg, value) {
            (Leg::Member(key), Json::Object(object)) => match object.position(key) {
                Some(at) => (object, at),
                None if adds => return Builder::object_of(object.entries().chain([(&**key, new)])).map(Some),
                None => return Ok(None),
            },
            (Leg::Cell(index), Json::Array(array)) => {
                let at = index.among(array.count());
                let exists = (0..array.count() as i64).contains(&at);
                if (adds && !exists) || (rest.is_empty() && self == Edit::InsertCell) {
                    return with_element(value, at, new).map(Some);
                } else if !exists {
                    return Ok(None);
                }
                (array, at as usize)
            }
            (Leg::Cell(index), _) if adds => return with_element(value, index.among(1), new).map(Some),
            _ => return Ok(None),
        };
        if self == Edit::Remove && unwrapped(inner.value(at), rest).is_empty() {
            return with_child(value, inner, at, None).map(Some);
        }
        let child = self.apply(inner.value(at), rest, new)?;
        child.map(|child| with_child(value, inner, at, Some(Json::of(&child)))).transpose()
    }
}

/// A position beyond either end of the array is that end.
fn with_element(array: Json<'_>, at: i64, new: Json<'_>) -> Result<Vec<u8>> {
    let at = at.max(0) as usize;
    Builder::array_of(array.elements().take(at).chain([new]).chain(array.elements().skip(at)))
}

/// `parent`, whose contents are `inner`, with one of them replaced or left out.
fn with_child(parent: Json<'_>, inner: Container<'_>, at: usize, child: Option<Json<'_>>) -> Result<Vec<u8>> {
    let child = child.map(|child| (inner.key(at), child));
    let entries = inner.entries().take(at).chain(child).chain(inner.entries().skip(at + 1));
    match parent {
        Json::Object(_) => Builder::object_of(entries),
        _ => Builder::array_of(entries.map(|(_, value)| value)),
    }
}

fn merge_preserve<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut document = args.document(0)?.to_document();
    for at in 1..args.count() {
        document = merged(Json::of(&document), args.document(at)?)?;
        args.check_document(&document)?;
    }
    Ok(Datum::Json(args.cx.arena.alloc_slice_copy(&document)))
}

fn merged(left: Json<'_>, right: Json<'_>) -> Result<Vec<u8>> {
    let (Json::Object(left), Json::Object(right)) = (left, right) else {
        return Builder::array_of(left.elements().chain(right.elements()));
    };
    let mut members = Builder::default();
    left.entries().try_for_each(|(key, value)| members.push(key, value))?;
    for (key, value) in right.entries() {
        match left.get(key) {
            Some(old) => members.push(key, Json::of(&merged(old, value)?))?,
            None => members.push(key, value)?,
        }
    }
    members.object()
}

/// A NULL makes the result unknown, until a patch that is no object replaces everything.
fn merge_patch<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut document = optional(args.document(0))?.map(Json::to_document);
    for at in 1..args.count() {
        document = match (document, optional(args.document(at))?) {
            (_, None) | (None, Some(Json::Object(_))) => None,
            (target, Some(patch)) => Some(patched(target.as_deref().map(Json::of), patch)?),
        };
        document.as_deref().map_or(Ok(()), |document| args.check_document(document))?;
    }
    Ok(Datum::Json(args.cx.arena.alloc_slice_copy(&document.ok_or(Stop::Null)?)))
}

/// RFC 7396.
fn patched(target: Option<Json<'_>>, patch: Json<'_>) -> Result<Vec<u8>> {
    let Json::Object(patch) = patch else { return Ok(patch.to_document()) };
    let target = if let Some(Json::Object(target)) = target { Some(target) } else { None };
    let mut members = Builder::default();
    let mut kept =
        target.into_iter().flat_map(Container::entries).filter(|(key, _)| patch.get(key).is_none());
    kept.try_for_each(|(key, value)| members.push(key, value))?;
    for (key, value) in patch.entries().filter(|(_, value)| !matches!(value, Json::Null)) {
        members.push(key, Json::of(&patched(target.and_then(|target| target.get(key)), value)?))?;
    }
    members.object()
}
