//! Reading and writing the binary form, which `docs/formats-rows.md` describes.
//!
//! Bytes that do not follow it read as JSON's null, never as a panic.

use std::cmp::Ordering;

use super::Json;
use crate::{Error, Result};

const SMALL_OBJECT: u8 = 0;
const LARGE_OBJECT: u8 = 1;
const SMALL_ARRAY: u8 = 2;
const LARGE_ARRAY: u8 = 3;
const LITERAL: u8 = 4;
const INT16: u8 = 5;
const UINT16: u8 = 6;
const INT32: u8 = 7;
const UINT32: u8 = 8;
const INT64: u8 = 9;
const UINT64: u8 = 10;
const DOUBLE: u8 = 11;
const STRING: u8 = 12;
const OPAQUE: u8 = 15;

/// The bytes of a count or an offset in a small container and in a large one.
const SMALL: usize = 2;
const LARGE: usize = 4;
const KEY_LENGTH_BYTES: usize = 2;

/// Whether a value stands in the place of its offset.
fn is_inline(tag: u8, width: usize) -> bool {
    matches!(tag, LITERAL | INT16 | UINT16) || (width == LARGE && matches!(tag, INT32 | UINT32))
}

/// Members are kept shortest key first.
fn key_order(a: &[u8], b: &[u8]) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

fn unsigned(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn counted(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_at(bytes.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1);
    rest.get(..length.iter().rfold(0, |length, &byte| length << 7 | usize::from(byte & 0x7F)))
}

fn put_counted(bytes: &[u8], out: &mut Vec<u8>) {
    let mut length = bytes.len();
    while length > 0x7F {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(bytes);
}

impl<'a> Json<'a> {
    /// The value at the top of a document.
    pub fn of(document: &'a [u8]) -> Json<'a> {
        document.split_first().and_then(|(&tag, body)| Json::read(tag, body)).unwrap_or(Json::Null)
    }

    fn read(tag: u8, body: &'a [u8]) -> Option<Json<'a>> {
        Some(match tag {
            SMALL_OBJECT | LARGE_OBJECT => Json::Object(Container::read(tag, body)?),
            SMALL_ARRAY | LARGE_ARRAY => Json::Array(Container::read(tag, body)?),
            LITERAL => *[Json::Null, Json::Bool(true), Json::Bool(false)].get(usize::from(*body.first()?))?,
            INT16 => Json::Int((unsigned(body, 0, 2)? as i16).into()),
            INT32 => Json::Int((unsigned(body, 0, 4)? as i32).into()),
            INT64 => Json::Int(unsigned(body, 0, 8)? as i64),
            UINT16 => Json::UInt(unsigned(body, 0, 2)?),
            UINT32 => Json::UInt(unsigned(body, 0, 4)?),
            UINT64 => Json::UInt(unsigned(body, 0, 8)?),
            DOUBLE => Json::Double(Some(f64::from_bits(unsigned(body, 0, 8)?)).filter(|it| it.is_finite())?),
            STRING => Json::String(counted(body)?),
            OPAQUE => Json::Opaque(*body.first()?, counted(&body[1..])?),
            _ => return None,
        })
    }

    /// A document of this value alone.
    pub fn to_document(self) -> Vec<u8> {
        let mut document = vec![0];
        document[0] = self.write_body(&mut document);
        document
    }

    /// Appends all but the tag, and returns that.
    fn write_body(self, out: &mut Vec<u8>) -> u8 {
        let (tag, bits, width) = match self {
            Json::Null => (LITERAL, 0, 1),
            Json::Bool(truth) => (LITERAL, if truth { 1 } else { 2 }, 1),
            Json::Int(number) if i16::try_from(number).is_ok() => (INT16, number as u64, 2),
            Json::Int(number) if i32::try_from(number).is_ok() => (INT32, number as u64, 4),
            Json::Int(number) => (INT64, number as u64, 8),
            Json::UInt(number @ ..=0xFFFF) => (UINT16, number, 2),
            Json::UInt(number @ ..=0xFFFF_FFFF) => (UINT32, number, 4),
            Json::UInt(number) => (UINT64, number, 8),
            Json::Double(number) => (DOUBLE, number.to_bits(), 8),
            Json::String(text) => {
                put_counted(text, out);
                return STRING;
            }
            Json::Opaque(code, bytes) => {
                out.push(code);
                put_counted(bytes, out);
                return OPAQUE;
            }
            Json::Array(container) | Json::Object(container) => {
                out.extend_from_slice(container.body);
                return container.tag;
            }
        };
        out.extend_from_slice(&u64::to_le_bytes(bits)[..width]);
        tag
    }
}

/// An array or an object.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    tag: u8,
    count: u32,
    body: &'a [u8],
}

impl<'a> Container<'a> {
    fn read(tag: u8, body: &'a [u8]) -> Option<Container<'a>> {
        let width = Container { tag, count: 0, body }.width();
        let (count, size) = (unsigned(body, 0, width)? as u32, unsigned(body, width, width)? as usize);
        let container = Container { tag, count, body: body.get(..size)? };
        (container.value_entry(container.count()) <= size).then_some(container)
    }

    fn width(self) -> usize {
        if matches!(self.tag, LARGE_OBJECT | LARGE_ARRAY) { LARGE } else { SMALL }
    }

    fn key_count(self) -> usize {
        if matches!(self.tag, SMALL_OBJECT | LARGE_OBJECT) { self.count() } else { 0 }
    }

    fn key_entry(self, at: usize) -> usize {
        2 * self.width() + at * (self.width() + KEY_LENGTH_BYTES)
    }

    fn value_entry(self, at: usize) -> usize {
        self.key_entry(self.key_count()) + at * (1 + self.width())
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Empty in an array.
    pub fn key(self, at: usize) -> &'a [u8] {
        let read = || {
            let entry = (at < self.key_count()).then(|| self.key_entry(at))?;
            let length = unsigned(self.body, entry + self.width(), KEY_LENGTH_BYTES)? as usize;
            self.body.get(unsigned(self.body, entry, self.width())? as usize..)?.get(..length)
        };
        read().unwrap_or_default()
    }

    pub fn value(self, at: usize) -> Json<'a> {
        let read = || {
            let (&tag, place) = self.body.get(self.value_entry(at)..)?.split_first()?;
            if is_inline(tag, self.width()) {
                return Json::read(tag, place);
            }
            let offset = unsigned(place, 0, self.width()).filter(|&offset| offset > 0)?;
            Json::read(tag, self.body.get(offset as usize..)?)
        };
        read().unwrap_or(Json::Null)
    }

    /// A number that no other value of the same document has.
    pub(super) fn identity(self, at: usize) -> usize {
        self.body.as_ptr().addr() + self.value_entry(at)
    }

    pub fn values(self) -> impl Iterator<Item = Json<'a>> + Clone {
        (0..self.count()).map(move |at| self.value(at))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a [u8], Json<'a>)> + Clone {
        (0..self.count()).map(move |at| (self.key(at), self.value(at)))
    }

    pub fn position(self, key: &[u8]) -> Option<usize> {
        let (mut low, mut high) = (0, self.key_count());
        while low < high {
            let middle = low.midpoint(high);
            match key_order(self.key(middle), key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub fn get(self, key: &[u8]) -> Option<Json<'a>> {
        self.position(key).map(|at| self.value(at))
    }
}

/// Gathers values, and writes them as an array or an object.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    /// Each item's key and then its body.
    data: Vec<u8>,
    items: Vec<Item>,
}

#[derive(Clone, Copy, Debug)]
struct Item {
    start: u32,
    end: u32,
    key_bytes: u16,
    tag: u8,
}

fn too_big() -> Error {
    Error::new(3150, "22032", "The JSON value is too big to be stored in a JSON column.")
}

impl Builder {
    pub fn array_of<'v>(values: impl IntoIterator<Item = Json<'v>>) -> Result<Vec<u8>> {
        let mut builder = Builder::default();
        values.into_iter().try_for_each(|value| builder.push(b"", value))?;
        builder.array()
    }

    pub fn object_of<'v>(members: impl IntoIterator<Item = (&'v [u8], Json<'v>)>) -> Result<Vec<u8>> {
        let mut builder = Builder::default();
        members.into_iter().try_for_each(|(key, value)| builder.push(key, value))?;
        builder.object()
    }

    /// An array's elements have empty keys.
    pub fn push(&mut self, key: &[u8], value: Json<'_>) -> Result<()> {
        let too_long = |_| Error::new(3151, "22032", "The JSON object contains a key name that is too long.");
        let (start, key_bytes) = (self.data.len() as u32, key.len().try_into().map_err(too_long)?);
        self.data.extend_from_slice(key);
        let tag = value.write_body(&mut self.data);
        self.items.push(Item {
            start,
            end: self.data.len().try_into().map_err(|_| too_big())?,
            key_bytes,
            tag,
        });
        Ok(())
    }

    pub fn held_bytes(&self) -> usize {
        self.data.capacity() + self.items.capacity() * size_of::<Item>()
    }

    pub fn array(&self) -> Result<Vec<u8>> {
        self.write(&self.items, [SMALL_ARRAY, LARGE_ARRAY])
    }

    /// Of members with one key, the last counts.
    pub fn object(&self) -> Result<Vec<u8>> {
        let mut members = self.items.clone();
        members.sort_unstable_by(|a, b| key_order(self.key(a), self.key(b)).then(b.start.cmp(&a.start)));
        members.dedup_by_key(|member| self.key(member));
        self.write(&members, [SMALL_OBJECT, LARGE_OBJECT])
    }

    fn key(&self, item: &Item) -> &[u8] {
        &self.data[item.start as usize..][..item.key_bytes.into()]
    }

    fn body(&self, item: &Item) -> &[u8] {
        &self.data[item.start as usize + usize::from(item.key_bytes)..item.end as usize]
    }

    /// Takes the first of `tags` whose offsets reach far enough.
    fn write(&self, items: &[Item], tags: [u8; 2]) -> Result<Vec<u8>> {
        let fitting = tags.into_iter().find_map(|tag| {
            let shape = Container { tag, count: items.len() as u32, body: &[] };
            let apart =
                |item: &Item| if is_inline(item.tag, shape.width()) { 0 } else { self.body(item).len() };
            let contents: usize = items.iter().map(|item| self.key(item).len() + apart(item)).sum();
            let size = shape.value_entry(items.len()) + contents;
            (size >> (8 * shape.width()) == 0).then_some((shape, size))
        });
        let (shape, size) = fitting.ok_or_else(too_big)?;
        let (width, mut offset) = (shape.width(), shape.value_entry(items.len()));
        let put = |number: usize, out: &mut Vec<u8>| out.extend_from_slice(&number.to_le_bytes()[..width]);
        let mut out = Vec::with_capacity(1 + size);
        out.push(shape.tag);
        put(items.len(), &mut out);
        put(size, &mut out);
        for item in &items[..shape.key_count()] {
            put(offset, &mut out);
            out.extend_from_slice(&item.key_bytes.to_le_bytes());
            offset += usize::from(item.key_bytes);
        }
        for item in items {
            out.push(item.tag);
            let body = self.body(item);
            if is_inline(item.tag, width) {
                let sign = if item.tag == INT16 && body[1] > 0x7F { 0xFF } else { 0 };
                out.extend(body.iter().copied().chain([sign; LARGE]).take(width));
            } else {
                put(offset, &mut out);
                offset += body.len();
            }
        }
        items.iter().for_each(|item| out.extend_from_slice(self.key(item)));
        for item in items.iter().filter(|item| !is_inline(item.tag, width)) {
            out.extend_from_slice(self.body(item));
        }
        Ok(out)
    }
}
