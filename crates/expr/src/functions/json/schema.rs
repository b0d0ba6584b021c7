//! Validation by JSON Schema, in its fourth draft, which is MySQL's.
//!
//! As there, a keyword that is unknown or whose value is of the wrong sort is ignored, and a report names the
//! first requirement to fail.

use std::cmp::Ordering;

use foldhash::HashSet;
use varve_types::json::{self, Builder, Container, Json};
use varve_types::{Datum, Error, Result};

use super::document_type;
use crate::Context;
use crate::functions::arguments::{Arguments, Outcome};
use crate::functions::binding::Binding;
use crate::functions::regexp::finds;
use crate::functions::{Function, function};

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("json_schema_valid", 2..=2, Binding::maybe_integer, |a| {
        Ok(Datum::Int(violation(a)?.is_none().into()))
    }),
    function("json_schema_validation_report", 2..=2, document_type, report),
];

/// References let schemas nest without end. This allows a few for each level of the deepest document.
const MAX_DEPTH: usize = 4 * json::MAX_DEPTH;

/// A requirement that failed.
struct Violation {
    keyword: &'static str,
    schema: String,
    document: String,
}

enum Stop {
    Violated(Violation),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

type Checked = Result<(), Stop>;

fn violation(args: &Arguments<'_, '_>) -> Outcome<Option<Violation>> {
    let (root, document) = (args.document(0)?, args.document(1)?);
    if !matches!(root, Json::Object(_)) {
        let name = args.function.name();
        let message = format!("Invalid JSON type in argument 1 to function {name}; an object is required.");
        return Err(Error::new(3853, "22032", message).into());
    }
    let validator = Validator { root, cx: args.cx };
    match validator.check(
        Node { value: root, at: &Trail::Root },
        Node { value: document, at: &Trail::Root },
        0,
    ) {
        Ok(()) => Ok(None),
        Err(Stop::Violated(violation)) => Ok(Some(violation)),
        Err(Stop::Failed(error)) => Err(error.into()),
    }
}

fn report<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (violation, mut report) = (violation(args)?, Builder::default());
    report.push(b"valid", Json::Bool(violation.is_none()))?;
    if let Some(Violation { keyword, schema, document }) = &violation {
        let reason = format!(
            "The JSON document location '{document}' failed requirement '{keyword}' at JSON Schema location '{schema}'"
        );
        let texts = [&*reason, schema, document, keyword];
        for (key, text) in
            ["reason", "schema-location", "document-location", "schema-failed-keyword"].iter().zip(texts)
        {
            report.push(key.as_bytes(), Json::String(text.as_bytes()))?;
        }
    }
    args.built_result(&report.object()?)
}

/// The way to a value, kept on the stack until a report needs it.
enum Trail<'t> {
    Root,
    /// As a `$ref` spells it.
    Pointer(&'t [u8]),
    Member(&'t Trail<'t>, &'t [u8]),
    Element(&'t Trail<'t>, usize),
}

impl Trail<'_> {
    /// A JSON pointer, in the form that a URI has.
    fn pointer(&self) -> String {
        let escaped = |&byte: &u8| match byte {
            b'~' => "~0".to_owned(),
            b'/' => "~1".to_owned(),
            _ if byte.is_ascii_alphanumeric() || b"-._".contains(&byte) => char::from(byte).into(),
            _ => format!("%{byte:02X}"),
        };
        match self {
            Trail::Root => "#".to_owned(),
            Trail::Pointer(text) => String::from_utf8_lossy(text).into_owned(),
            Trail::Member(parent, key) => {
                parent.pointer() + "/" + &key.iter().map(escaped).collect::<String>()
            }
            Trail::Element(parent, index) => format!("{}/{index}", parent.pointer()),
        }
    }
}

/// A part of the schema or of the document.
#[derive(Clone, Copy)]
struct Node<'t> {
    value: Json<'t>,
    at: &'t Trail<'t>,
}

impl<'t> Node<'t> {
    fn get(self, keyword: &str) -> Option<Json<'t>> {
        self.value.container()?.get(keyword.as_bytes())
    }

    fn array(self, keyword: &str) -> Option<Container<'t>> {
        if let Json::Array(items) = self.get(keyword)? {
            Some(items).filter(|it| it.count() > 0)
        } else {
            None
        }
    }

    fn members(self, keyword: &str) -> impl Iterator<Item = (&'t [u8], Json<'t>)> {
        let object = self.get(keyword).filter(|value| matches!(value, Json::Object(_)));
        object.and_then(Json::container).into_iter().flat_map(Container::entries)
    }

    fn is(self, keyword: &str, truth: bool) -> bool {
        matches!(self.get(keyword), Some(Json::Bool(given)) if given == truth)
    }

    fn require(self, keyword: &'static str, holds: bool, document: Node<'_>) -> Checked {
        let violation = || Violation { keyword, schema: self.at.pointer(), document: document.at.pointer() };
        if holds { Ok(()) } else { Err(Stop::Violated(violation())) }
    }

    fn require_count(self, [least, most]: [&'static str; 2], count: usize, document: Node<'_>) -> Checked {
        let limit = |keyword| match self.get(keyword)? {
            Json::Int(limit) => u64::try_from(limit).ok(),
            Json::UInt(limit) => Some(limit),
            _ => None,
        };
        self.require(least, limit(least).is_none_or(|limit| count as u64 >= limit), document)?;
        self.require(most, limit(most).is_none_or(|limit| count as u64 <= limit), document)
    }
}

struct Validator<'v, 'a> {
    root: Json<'v>,
    cx: &'v Context<'a>,
}

impl Validator<'_, '_> {
    fn check(&self, schema: Node<'_>, document: Node<'_>, depth: usize) -> Checked {
        self.cx.session.check_interrupt()?;
        if depth > MAX_DEPTH {
            return Err(json::too_deep().into());
        } else if let Some(Json::String(pointer)) = schema.get("$ref") {
            let Some(value) = self.follow(pointer)? else { return Ok(()) };
            return self.check(Node { value, at: &Trail::Pointer(pointer) }, document, depth + 1);
        }
        let is_of = |name| matches!(name, Json::String(name) if has_type(document.value, name));
        schema.require(
            "type",
            schema.get("type").is_none_or(|names| names.elements().any(is_of)),
            document,
        )?;
        match document.value {
            Json::Object(members) => self.object(schema, document, members, depth + 1)?,
            Json::Array(elements) => self.array(schema, document, elements, depth + 1)?,
            _ => self.scalar(schema, document)?,
        }
        self.combinations(schema, document, depth + 1)
    }

    /// What a `$ref` leads to, unless that is nothing or is the same reference again.
    fn follow(&self, pointer: &[u8]) -> Result<Option<Json<'_>>> {
        let path =
            pointer.strip_prefix(b"#").ok_or_else(|| Error::unsupported("references in JSON Schema"))?;
        let mut steps = path.split(|&byte| byte == b'/');
        let start = Some(self.root).filter(|_| steps.next().is_some_and(<[u8]>::is_empty));
        let target = steps.fold(start, |value, step| match value? {
            Json::Object(object) => object.get(&unescaped(step)),
            array => array.elements().nth(str::from_utf8(step).ok()?.parse().ok()?),
        });
        let onward = target.and_then(|target| target.container()?.get(b"$ref"));
        Ok(target.filter(|_| !matches!(onward, Some(Json::String(same)) if same == pointer)))
    }

    /// Whether `document` is valid by a schema whose own violations are not reported.
    fn accepts(&self, schema: Json<'_>, document: Json<'_>, depth: usize) -> Result<bool> {
        match self.check(
            Node { value: schema, at: &Trail::Root },
            Node { value: document, at: &Trail::Root },
            depth,
        ) {
            Err(Stop::Failed(error)) => Err(error),
            checked => Ok(checked.is_ok()),
        }
    }

    fn combinations(&self, schema: Node<'_>, document: Node<'_>, depth: usize) -> Checked {
        let is_listed = |list: Container<'_>| list.values().any(|it| it.compare(document.value).is_eq());
        schema.require("enum", schema.array("enum").is_none_or(is_listed), document)?;
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let Some(choices) = schema.array(keyword) else { continue };
            let mut accepting = 0;
            for choice in choices.values() {
                accepting += usize::from(self.accepts(choice, document.value, depth)?);
            }
            let holds = match keyword {
                "allOf" => accepting == choices.count(),
                "anyOf" => accepting > 0,
                _ => accepting == 1,
            };
            schema.require(keyword, holds, document)?;
        }
        let Some(opposite) = schema.get("not") else { return Ok(()) };
        schema.require("not", !self.accepts(opposite, document.value, depth)?, document)
    }

    #[inline(never)]
    fn scalar(&self, schema: Node<'_>, document: Node<'_>) -> Checked {
        if let Some(number) = number(document.value) {
            let bounds = [
                ("minimum", "exclusiveMinimum", Ordering::Greater),
                ("maximum", "exclusiveMaximum", Ordering::Less),
            ];
            for (keyword, exclusive, inside) in bounds {
                let Some(bound) = schema.get(keyword).filter(|&bound| self::number(bound).is_some()) else {
                    continue;
                };
                let order = document.value.compare(bound);
                schema.require(
                    keyword,
                    order == inside || (order.is_eq() && !schema.is(exclusive, true)),
                    document,
                )?;
            }
            let divides = |divisor: Json<'_>| match (
                integer(document.value),
                integer(divisor),
                self::number(divisor),
            ) {
                (Some(dividend), Some(divisor @ 1..), _) => dividend % divisor == 0,
                (_, _, Some(divisor)) if divisor > 0.0 => {
                    (number.abs() / divisor).floor() * divisor >= number.abs()
                }
                _ => true,
            };
            return schema.require("multipleOf", schema.get("multipleOf").is_none_or(divides), document);
        } else if !has_type(document.value, b"string") {
            return Ok(());
        }
        let text = document.value.unquoted();
        let text = String::from_utf8_lossy(&text);
        schema.require_count(["minLength", "maxLength"], text.chars().count(), document)?;
        let Some(Json::String(pattern)) = schema.get("pattern") else { return Ok(()) };
        schema.require("pattern", finds(pattern, &text)?.unwrap_or(true), document)
    }

    fn array(&self, schema: Node<'_>, document: Node<'_>, elements: Container<'_>, depth: usize) -> Checked {
        let (items, mut seen, mut held_bytes) = (Trail::Member(schema.at, b"items"), HashSet::default(), 0);
        for (index, value) in elements.values().enumerate() {
            let element = Node { value, at: &Trail::Element(document.at, index) };
            match schema.get("items") {
                Some(Json::Array(tuple)) if index < tuple.count() => self.check(
                    Node { value: tuple.value(index), at: &Trail::Element(&items, index) },
                    element,
                    depth,
                )?,
                Some(Json::Array(_)) => self.additional("additionalItems", schema, element, depth)?,
                Some(value) => self.check(Node { value, at: &items }, element, depth)?,
                None => {}
            }
            if schema.is("uniqueItems", true) {
                let mut key = Vec::new();
                json::sort_key(value, &mut key);
                held_bytes += key.capacity() + 2 * size_of_val(&key);
                self.cx.admit(held_bytes)?;
                schema.require("uniqueItems", seen.insert(key), element)?;
            }
        }
        schema.require_count(["minItems", "maxItems"], elements.count(), document)
    }

    /// Checks an element or a member that the schema does not provide for otherwise.
    fn additional(&self, keyword: &'static str, schema: Node<'_>, part: Node<'_>, depth: usize) -> Checked {
        schema.require(keyword, !schema.is(keyword, false), part)?;
        let Some(value) = schema.get(keyword) else { return Ok(()) };
        self.check(Node { value, at: &Trail::Member(schema.at, keyword.as_bytes()) }, part, depth)
    }

    fn object(&self, schema: Node<'_>, document: Node<'_>, members: Container<'_>, depth: usize) -> Checked {
        for (key, value) in members.entries() {
            self.member(schema, key, Node { value, at: &Trail::Member(document.at, key) }, depth)?;
        }
        let has_all = |names: Container<'_>| {
            names.values().all(|name| !matches!(name, Json::String(name) if members.get(name).is_none()))
        };
        schema.require("required", schema.array("required").is_none_or(has_all), document)?;
        schema.require_count(["minProperties", "maxProperties"], members.count(), document)?;
        for (_, dependency) in schema.members("dependencies").filter(|(key, _)| members.get(key).is_some()) {
            let holds = match dependency {
                Json::Array(names) => has_all(names),
                other => self.accepts(other, document.value, depth)?,
            };
            schema.require("dependencies", holds, document)?;
        }
        Ok(())
    }

    fn member(&self, schema: Node<'_>, key: &[u8], member: Node<'_>, depth: usize) -> Checked {
        let own = schema.get("properties").and_then(|properties| properties.container()?.get(key));
        let mut is_matched = false;
        for (pattern, rule) in schema.members("patternProperties") {
            if finds(pattern, &String::from_utf8_lossy(key))? == Some(true) {
                is_matched = true;
                schema.require("patternProperties", self.accepts(rule, member.value, depth)?, member)?;
            }
        }
        match own {
            Some(own) if is_matched => {
                schema.require("patternProperties", self.accepts(own, member.value, depth)?, member)
            }
            Some(value) => {
                let properties = Trail::Member(schema.at, b"properties");
                self.check(Node { value, at: &Trail::Member(&properties, key) }, member, depth)
            }
            None if is_matched => Ok(()),
            None => self.additional("additionalProperties", schema, member, depth),
        }
    }
}

fn integer(value: Json<'_>) -> Option<i128> {
    match value {
        Json::Int(number) => Some(number.into()),
        Json::UInt(number) => Some(number.into()),
        _ => None,
    }
}

fn number(value: Json<'_>) -> Option<f64> {
    match value {
        Json::Double(number) => Some(number),
        _ => integer(value).map(|number| number as f64).or_else(|| Some(value.decimal()?.to_f64())),
    }
}

/// A date, a time and bytes count as the strings that they are in a document's text.
fn has_type(value: Json<'_>, name: &[u8]) -> bool {
    match (name, value) {
        (b"null", Json::Null) | (b"boolean", Json::Bool(_)) => true,
        (b"object", Json::Object(_)) | (b"array", Json::Array(_)) => true,
        (b"string", Json::String(_) | Json::Opaque(..)) => number(value).is_none(),
        (b"number", _) => number(value).is_some(),
        (b"integer", _) => {
            integer(value).is_some() || value.decimal().is_some_and(|it| it.shown_scale() == 0)
        }
        _ => false,
    }
}

/// The key that one step of a pointer stands for.
fn unescaped(mut step: &[u8]) -> Vec<u8> {
    let hex = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let mut key = Vec::new();
    loop {
        let (byte, length) = match *step {
            [] => return key,
            [b'~', b'0', ..] => (b'~', 2),
            [b'~', b'1', ..] => (b'/', 2),
            [b'%', high, low, ..] if let Some(byte) = hex(&[high, low]) => (byte, 3),
            [plain, ..] => (plain, 1),
        };
        key.push(byte);
        step = &step[length..];
    }
}
