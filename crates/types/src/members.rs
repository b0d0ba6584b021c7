//! The members of an ENUM or a SET.
//!
//! A type must be small and `Copy`, and a value must give its text without the catalog. So each distinct
//! list is kept once, for as long as the process runs, and types and values carry its number. Reading a
//! list takes no lock. A budget bounds what definitions can add.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Collation, Error, Result};

const PAGE_LISTS: usize = 1 << 11;
const BUDGET_BYTES: usize = 256 << 20;
/// What a list and a label take besides their text.
const LIST_BYTES: usize = 256;
const LABEL_BYTES: usize = 32;

type Page = Box<[OnceLock<&'static List>]>;

static PAGES: [OnceLock<Page>; PAGE_LISTS] = [const { OnceLock::new() }; PAGE_LISTS];
static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Registry {
    known: HashMap<&'static List, Members>,
    bytes: usize,
}

/// The catalog stores this through serde.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct List {
    labels: Vec<Vec<u8>>,
    collation: Collation,
    is_set: bool,
}

/// A value is a number: for an ENUM its label's place, from one, and for a SET a bit for each label.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Members(pub(crate) u32);

impl Members {
    pub fn new(labels: Vec<Vec<u8>>, collation: Collation, is_set: bool) -> Result<Members> {
        Self::register(List { labels, collation, is_set }, BUDGET_BYTES)
            .ok_or_else(|| Error::new(3170, "HY000", "Memory capacity for ENUM and SET definitions exceeded"))
    }

    fn register(list: List, budget_bytes: usize) -> Option<Members> {
        let mut registry = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = registry.known.get(&list) {
            return Some(known);
        }
        let bytes =
            registry.bytes + LIST_BYTES + list.labels.iter().map(|it| LABEL_BYTES + it.len()).sum::<usize>();
        let number = registry.known.len();
        let page = PAGES.get(number / PAGE_LISTS).filter(|_| bytes <= budget_bytes)?;
        let page = page.get_or_init(|| (0..PAGE_LISTS).map(|_| OnceLock::new()).collect());
        let list = *page[number % PAGE_LISTS].get_or_init(|| Box::leak(Box::new(list)));
        registry.known.insert(list, Members(number as u32));
        registry.bytes = bytes;
        Some(Members(number as u32))
    }

    fn list(self) -> &'static List {
        let number = self.0 as usize;
        let list = PAGES[number / PAGE_LISTS].get().and_then(|page| page[number % PAGE_LISTS].get());
        list.expect("a list is in place before its number is given out")
    }

    pub fn labels(self) -> &'static [Vec<u8>] {
        &self.list().labels
    }

    pub fn collation(self) -> Collation {
        self.list().collation
    }

    pub fn is_set(self) -> bool {
        self.list().is_set
    }

    /// The greatest value.
    pub fn limit(self) -> u64 {
        let count = self.labels().len() as u64;
        if self.is_set() { !u64::MAX.unbounded_shl(count as u32) } else { count }
    }

    pub(crate) fn stored_bytes(self) -> usize {
        match (self.limit().max(1).ilog2() / 8 + 1) as usize {
            bytes @ ..=4 => bytes,
            _ => 8,
        }
    }

    pub(crate) fn max_chars(self) -> u64 {
        let lengths = self.labels().iter().map(|label| self.collation().charset().char_count(label) as u64);
        if self.is_set() {
            lengths.map(|chars| chars + 1).sum::<u64>().saturating_sub(1)
        } else {
            lengths.max().unwrap_or(0)
        }
    }

    /// The value that has just the label which equals `text`.
    pub fn find(self, text: &[u8]) -> Option<u64> {
        let List { labels, collation, is_set } = self.list();
        let place = labels.iter().position(|label| label == text);
        let place =
            place.or_else(|| labels.iter().position(|label| collation.compare(label, text).is_eq()))?;
        Some(if *is_set { 1 << place } else { place as u64 + 1 })
    }

    /// The zero of an ENUM, which stands for a value that was refused, is the empty string.
    pub(crate) fn with_text<T>(self, value: u64, consume: impl FnOnce(&[u8]) -> T) -> T {
        let labels = self.labels();
        if !self.is_set() {
            return consume(labels.get((value as usize).wrapping_sub(1)).map_or(&[], Vec::as_slice));
        }
        let chosen = labels.iter().enumerate().filter(|(place, _)| value >> place & 1 != 0);
        consume(&chosen.map(|(_, label)| label.as_slice()).collect::<Vec<_>>().join(&b','))
    }
}

/// The type as SHOW CREATE TABLE spells it.
impl fmt::Display for Members {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escapes = [("\\", "\\\\"), ("'", "''"), ("\0", "\\0"), ("\n", "\\n"), ("\r", "\\r")];
        f.write_str(if self.is_set() { "set" } else { "enum" })?;
        for (place, label) in self.labels().iter().enumerate() {
            let text = self.collation().charset().to_string(label);
            let text = escapes.iter().fold(text, |text, (from, to)| text.replace(from, to));
            write!(f, "{}'{text}'", if place == 0 { '(' } else { ',' })?;
        }
        f.write_str(")")
    }
}

impl fmt::Debug for Members {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list().serialize(serializer)
    }
}

/// A definition that is already stored is not held to the budget.
impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Members, D::Error> {
        Members::register(List::deserialize(source)?, usize::MAX)
            .ok_or_else(|| de::Error::custom("too many ENUM and SET definitions"))
    }
}
