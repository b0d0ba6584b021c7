//! Paths, such as `$.a[last].*`, and finding what they lead to.

use std::borrow::Cow;
use std::collections::HashSet;

use smallvec::{SmallVec, smallvec};

use super::parse::Reader;
use super::{Container, Json};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Path<'t> {
    pub legs: SmallVec<[Leg<'t>; 4]>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Leg<'t> {
    Member(Cow<'t, [u8]>),
    Cell(Index),
    Range(Index, Index),
    /// `.*`
    AnyMember,
    /// `[*]`
    AnyCell,
    /// `**`: the value and everything inside it.
    Descendants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    FromStart(u32),
    FromEnd(u32),
}

impl Index {
    /// Its position among `count` elements, which may lie before or after them all.
    pub fn among(self, count: usize) -> i64 {
        match self {
            Index::FromStart(at) => at.into(),
            Index::FromEnd(back) => count as i64 - 1 - i64::from(back),
        }
    }
}

/// A value, and what tells it from the other values of its document.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub identity: usize,
    pub value: Json<'a>,
}

impl<'a> Place<'a> {
    pub fn root(value: Json<'a>) -> Place<'a> {
        Place { identity: 0, value }
    }

    pub fn inside(container: Container<'a>, at: usize) -> Place<'a> {
        Place { identity: container.identity(at), value: container.value(at) }
    }
}

type Places<'a> = SmallVec<[Place<'a>; 1]>;

impl<'t> Path<'t> {
    pub fn parse(text: &'t [u8]) -> Result<Path<'t>> {
        let mut reader = Reader { text, at: 0 };
        reader.path().ok_or_else(|| {
            let message = "Invalid JSON path expression. The error is around character position";
            Error::new(3143, "42000", format!("{message} {}.", reader.at))
        })
    }

    /// Whether it can lead to more than one value.
    pub fn is_wild(&self) -> bool {
        self.legs.iter().any(|leg| !matches!(leg, Leg::Member(_) | Leg::Cell(_)))
    }

    /// Each value that the path leads to, once.
    pub fn find<'a>(&self, root: Json<'a>) -> Places<'a> {
        let mut places: Places<'a> = smallvec![Place::root(root)];
        for leg in &self.legs {
            let (mut next, mut seen) = (Places::new(), HashSet::new());
            for &place in &places {
                leg.follow(place, &mut seen, &mut next);
            }
            if places.len() > 1 {
                seen.clear();
                next.retain(|place| seen.insert(place.identity));
            }
            places = next;
        }
        places
    }
}

impl Leg<'_> {
    fn follow<'a>(&self, from: Place<'a>, seen: &mut HashSet<usize>, out: &mut Places<'a>) {
        let span = |count: usize| {
            let (first, last) = match *self {
                Leg::Cell(index) => (index, index),
                Leg::Range(first, last) => (first, last),
                _ => return 0..count,
            };
            first.among(count).max(0) as usize..(last.among(count) + 1).clamp(0, count as i64) as usize
        };
        match (self, from.value) {
            (Leg::Member(key), Json::Object(object)) => {
                out.extend(object.position(key).map(|at| Place::inside(object, at)));
            }
            (Leg::AnyMember, Json::Object(inner))
            | (Leg::Cell(_) | Leg::Range(..) | Leg::AnyCell, Json::Array(inner)) => {
                out.extend(span(inner.count()).map(|at| Place::inside(inner, at)));
            }
            // What is no array counts as an array of itself alone.
            (Leg::Cell(_) | Leg::Range(..), _) => out.extend(span(1).map(|_| from)),
            (Leg::Descendants, value) if seen.insert(from.identity) => {
                out.push(from);
                if let Some(inner) = value.container() {
                    span(inner.count()).for_each(|at| self.follow(Place::inside(inner, at), seen, out));
                }
            }
            _ => {}
        }
    }
}

/// Whether a key can stand in a path without quotes.
pub(super) fn is_identifier(key: &[u8]) -> bool {
    str::from_utf8(key).is_ok_and(|key| {
        key.starts_with(|first: char| !first.is_numeric())
            && key.chars().all(|character| character.is_alphanumeric() || matches!(character, '$' | '_'))
    })
}

impl<'t> Reader<'t> {
    fn path(&mut self) -> Option<Path<'t>> {
        let first = self.next_token()?;
        self.at += 1;
        (first == b'$').then_some(())?;
        let mut legs = SmallVec::new();
        while let Some(opening) = self.next_token().filter(|byte| b".[*".contains(byte)) {
            self.at += 1;
            legs.push(match opening {
                b'.' => self.member_leg()?,
                b'[' => self.cell_leg().filter(|_| self.eat_token(b']'))?,
                _ => (self.eat(b'*') && self.peek().is_some_and(|it| it != b'*'))
                    .then_some(Leg::Descendants)?,
            });
        }
        (self.peek().is_none() && legs.last() != Some(&Leg::Descendants)).then_some(Path { legs })
    }

    fn member_leg(&mut self) -> Option<Leg<'t>> {
        if self.eat_token(b'*') {
            return Some(Leg::AnyMember);
        }
        if self.peek()? == b'"' {
            return self.string().ok().map(Leg::Member);
        }
        let key = self.take_while(|byte| !b".[*".contains(byte) && !byte.is_ascii_whitespace());
        is_identifier(key).then_some(Leg::Member(key.into()))
    }

    fn cell_leg(&mut self) -> Option<Leg<'t>> {
        if self.eat_token(b'*') {
            return Some(Leg::AnyCell);
        }
        let first = self.index()?;
        self.next_token();
        if !self.text[self.at - 1..].starts_with(b" to ") {
            return Some(Leg::Cell(first));
        }
        self.at += "to ".len();
        match (first, self.index()?) {
            (Index::FromStart(low), Index::FromStart(high)) | (Index::FromEnd(high), Index::FromEnd(low))
                if low > high =>
            {
                None
            }
            (first, last) => Some(Leg::Range(first, last)),
        }
    }

    fn index(&mut self) -> Option<Index> {
        self.next_token();
        if !self.text[self.at..].starts_with(b"last") {
            return self.whole_number().map(Index::FromStart);
        }
        self.at += "last".len();
        if self.eat_token(b'-') { self.whole_number() } else { Some(0) }.map(Index::FromEnd)
    }

    fn whole_number(&mut self) -> Option<u32> {
        self.next_token();
        str::from_utf8(self.take_while(u8::is_ascii_digit)).ok()?.parse().ok()
    }
}
