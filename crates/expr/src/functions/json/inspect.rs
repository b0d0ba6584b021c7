//! Functions that look into documents.

use std::cell::Cell;

use foldhash::HashSet;
use varve_types::json::{self, Builder, Container, Json, Malformed, Path, Place};
use varve_types::{Collation, Datum, Error, Result, SqlType, like_interruptible};

use super::{TEXT, document_type, utf8};
use crate::functions::arguments::{Arguments, Outcome, Stop, optional};
use crate::functions::binding::Binding;
use crate::functions::{ANY, Function, function};
use crate::typing::string_type;
use crate::{Context, pattern};

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("json_contains", 2..=3, Binding::maybe_integer, contains),
    function("json_contains_path", 3..=ANY, Binding::maybe_integer, contains_path),
    function("json_depth", 1..=1, Binding::maybe_integer, |a| count(a.document(0)?.depth())),
    function("json_extract", 2..=ANY, document_type, extract),
    function("json_keys", 1..=2, document_type, keys),
    function("json_length", 1..=2, Binding::maybe_integer, length),
    function("json_overlaps", 2..=2, Binding::maybe_integer, overlaps),
    function("json_pretty", 1..=1, |b| b.maybe_null(TEXT), pretty),
    function(
        "json_quote",
        1..=1,
        |b| b.maybe_null(string_type(b.chars([0]) * 6 + 2, Collation::JSON)),
        quote,
    ),
    function("json_search", 3..=ANY, document_type, search),
    // A document is always written whole, so none has space to spare.
    function("json_storage_free", 1..=1, Binding::maybe_integer, |a| a.document(0).and(count(0))),
    function("json_storage_size", 1..=1, Binding::maybe_integer, |a| {
        count(a.document(0)?.to_document().len())
    }),
    function(
        "json_type",
        1..=1,
        |b| b.maybe_null(string_type(17, Collation::JSON)),
        |a| Ok(Datum::Bytes(a.document(0)?.type_name().as_bytes())),
    ),
    function("json_unquote", 1..=1, |b| b.maybe_null(string_type(b.chars([0]), Collation::JSON)), unquote),
    function("json_valid", 1..=1, Binding::maybe_integer, valid),
    function("member_of", 2..=2, member_of_type, member_of),
];

fn count(count: usize) -> Outcome<Datum<'static>> {
    Ok(Datum::Int(count as i64))
}

fn extract<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (root, mut found, mut any) = (args.document(0)?, Builder::default(), false);
    for at in 1..args.count() {
        let path = args.path(at)?;
        for place in path.find(root) {
            if args.count() == 2 && !path.is_wild() {
                return args.json_result(place.value);
            }
            args.gather(&mut found, b"", place.value)?;
            any = true;
        }
    }
    if any { args.built_result(&found.array()?) } else { Err(Stop::Null) }
}

/// The part of `root` that the path at `index` leads to, or all of it if there is no such argument.
fn part<'a>(args: &Arguments<'_, 'a>, root: Json<'a>, index: usize) -> Outcome<Json<'a>> {
    if index == args.count() {
        return Ok(root);
    }
    Ok(args.plain_path(index)?.find(root).first().ok_or(Stop::Null)?.value)
}

fn keys<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let Json::Object(object) = part(args, args.document(0)?, 1)? else { return Err(Stop::Null) };
    args.built_result(&Builder::array_of(object.entries().map(|(key, _)| Json::String(key)))?)
}

fn length<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let measured = args.document_in(if args.count() == 1 { args.value(0)? } else { extract(args)? }, 0)?;
    count(measured.container().map_or(1, Container::count))
}

/// Lets KILL end a comparison of every value with every other.
struct Pace<'c, 'a>(&'c Context<'a>, Cell<u16>);

impl Pace<'_, '_> {
    fn any<T>(&self, items: impl Iterator<Item = T>, wanted: impl Fn(T) -> Result<bool>) -> Result<bool> {
        for item in items {
            if self.1.replace(self.1.get().wrapping_add(1)) == u16::MAX {
                self.0.session.check_interrupt()?;
            }
            if wanted(item)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn contains(&self, target: Json<'_>, candidate: Json<'_>) -> Result<bool> {
        let lacks = match (target, candidate) {
            (Json::Object(target), Json::Object(candidate)) => self
                .any(candidate.entries(), |(key, wanted)| {
                    target.get(key).map_or(Ok(true), |value| Ok(!self.contains(value, wanted)?))
                })?,
            (Json::Array(target), _) => self.any(candidate.elements(), |wanted| {
                Ok(!self.any(target.values(), |value| self.contains(value, wanted))?)
            })?,
            _ => target.compare(candidate).is_ne(),
        };
        Ok(!lacks)
    }
}

fn contains<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (root, candidate) = (args.document(0)?, args.document(1)?);
    count(Pace(args.cx, Cell::new(0)).contains(part(args, root, 2)?, candidate)?.into())
}

fn overlaps<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let pace = Pace(args.cx, Cell::new(0));
    let shared = match (args.document(0)?, args.document(1)?) {
        (Json::Object(a), Json::Object(b)) => {
            a.entries().any(|(key, a)| b.get(key).is_some_and(|b| a.compare(b).is_eq()))
        }
        (a, b) => pace.any(a.elements(), |a| pace.any(b.elements(), |b| Ok(a.compare(b).is_eq())))?,
    };
    count(shared.into())
}

fn member_of_type(call: &mut Binding) -> Result<SqlType> {
    let value = call.args.remove(0).into_json();
    call.args.insert(0, value);
    call.maybe_integer()
}

fn member_of<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let wanted = args.document(0)?;
    count(args.document(1)?.elements().any(|element| element.compare(wanted).is_eq()).into())
}

/// Whether the second argument is 'all' and not 'one'.
fn wants_all(args: &Arguments<'_, '_>) -> Outcome<bool> {
    match &*args.text(1)?.to_ascii_lowercase() {
        b"all" => Ok(true),
        b"one" => Ok(false),
        _ => {
            let name = args.function.name();
            let message = format!("The oneOrAll argument to {name} may take these values: 'one' or 'all'.");
            Err(Error::new(3154, "42000", message).into())
        }
    }
}

fn contains_path<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (root, all) = (args.document(0)?, wants_all(args)?);
    for at in 2..args.count() {
        if args.path(at)?.find(root).is_empty() == all {
            return count((!all).into());
        }
    }
    count(all.into())
}

struct Search<'s, 'c, 'a> {
    args: &'s Arguments<'c, 'a>,
    pattern: &'a [u8],
    escape: Option<char>,
    most: usize,
    /// The values to look in.
    scopes: HashSet<usize>,
    matched: HashSet<usize>,
    /// The path to the value in hand.
    location: Vec<u8>,
    found: Builder,
}

impl Search<'_, '_, '_> {
    fn visit(&mut self, place: Place<'_>, in_scope: bool) -> Result<()> {
        let in_scope = in_scope || self.scopes.contains(&place.identity);
        match place.value {
            _ if self.matched.len() == self.most => {}
            Json::String(text) if in_scope => {
                let check = || self.args.cx.session.check_interrupt();
                if like_interruptible(text, self.pattern, self.escape, Collation::JSON, check)?
                    && self.matched.insert(place.identity)
                {
                    self.args.gather(&mut self.found, b"", Json::String(&self.location))?;
                }
            }
            Json::Array(inner) | Json::Object(inner) => {
                let length = self.location.len();
                for at in 0..inner.count() {
                    match place.value {
                        Json::Object(_) => json::write_member_leg(inner.key(at), &mut self.location),
                        _ => self.location.extend(format!("[{at}]").bytes()),
                    }
                    self.visit(Place::inside(inner, at), in_scope)?;
                    self.location.truncate(length);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn search<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (root, all) = (args.document(0)?, wants_all(args)?);
    let escape = if args.count() > 3 { optional(args.utf8(3))? } else { None };
    let mut search = Search {
        args,
        pattern: args.utf8(2)?,
        escape: pattern::escape_character(Datum::Bytes(escape.unwrap_or(b"\\")), Collation::JSON)?,
        most: if all { usize::MAX } else { 1 },
        scopes: HashSet::default(),
        matched: HashSet::default(),
        location: b"$".to_vec(),
        found: Builder::default(),
    };
    for at in 4..args.count().max(5) {
        let path = if at < args.count() { args.path(at)? } else { Path::parse(b"$")? };
        search.scopes = path.find(root).iter().map(|place| place.identity).collect();
        search.visit(Place::root(root), false)?;
    }
    let found = search.found.array()?;
    match search.matched.len() {
        0 => Err(Stop::Null),
        1 => args.json_result(Json::of(&found).elements().next().ok_or(Stop::Null)?),
        _ => args.built_result(&found),
    }
}

fn valid<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (value, ty) = (args.value(0)?, &args.exprs[0].ty);
    match value {
        Datum::Null => Err(Stop::Null),
        Datum::Json(_) => count(1),
        _ if ty.collation().is_none_or(|collation| collation == Collation::Binary) => count(0),
        _ => match json::parse(utf8(value, ty, args.cx)?) {
            Err(Malformed::Limit(error)) => Err(error.into()),
            parsed => count(parsed.is_ok().into()),
        },
    }
}

fn pretty<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    args.joined([&*args.document(0)?.pretty(args.cx.session.max_allowed_packet())].into_iter())
}

/// The first argument, which may be no number or date.
fn string_argument<'a>(args: &Arguments<'_, 'a>) -> Outcome<&'a [u8]> {
    let (text, name) = (args.utf8(0)?, args.function.name());
    if args.exprs[0].ty.is_string() && args.exprs[0].ty != SqlType::Json {
        return Ok(text);
    }
    Err(Error::new(3064, "HY000", format!("Incorrect type for argument 1 in function {name}.")).into())
}

fn quote<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut quoted = Vec::new();
    json::quote(string_argument(args)?, &mut quoted);
    args.joined([&*quoted].into_iter())
}

fn unquote<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let value = match args.exprs[0].ty {
        SqlType::Json => args.document(0)?,
        _ => match string_argument(args)? {
            quoted @ [b'"', .., b'"'] => {
                let document = json::parse(quoted).map_err(|fault| fault.in_argument(1, "json_unquote"))?;
                return args.joined([&*Json::of(&document).unquoted()].into_iter());
            }
            bare => Json::String(bare),
        },
    };
    match value {
        Json::String(text) => Ok(Datum::Bytes(text)),
        other => args.joined([&*other.unquoted()].into_iter()),
    }
}
