//! Global transaction identifiers: the server that first committed a transaction, and its number there.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use varve_types::{Error, Result};

use crate::bytes::Reader;
use crate::errors;

/// Numbers run from one to just below this.
const NUMBER_LIMIT: u64 = i64::MAX as u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub [u8; 16]);

impl Uuid {
    /// A version 4 UUID, from random bytes.
    pub fn from_random(mut bytes: [u8; 16]) -> Self {
        (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
        Self(bytes)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = |part: &str| part.bytes().all(|digit| digit.is_ascii_hexdigit());
        let is_sound = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex);
        let number = u128::from_str_radix(&text.replace('-', ""), 16).ok().filter(|_| is_sound)?;
        Some(Self(number.to_be_bytes()))
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = format!("{:032x}", u128::from_be_bytes(self.0));
        write!(f, "{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    }
}

impl Serialize for Uuid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Uuid {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        if !source.is_human_readable() {
            return Deserialize::deserialize(source).map(Self);
        }
        Self::parse(&String::deserialize(source)?).ok_or_else(|| de::Error::custom("a UUID is malformed"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gtid {
    pub source: Uuid,
    pub number: u64,
}

impl Gtid {
    pub fn new(source: Uuid, number: u64) -> Option<Self> {
        (1..NUMBER_LIMIT).contains(&number).then_some(Self { source, number })
    }
}

fn is_tag(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

impl FromStr for Gtid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (source, number) = text.split_once(':').ok_or_else(|| errors::malformed_gtid(text))?;
        match (Uuid::parse(source.trim()), number.trim()) {
            (Some(_), number) if is_tag(number) && number.contains(':') => Err(errors::tagged_gtids()),
            (source, number) => source
                .zip(number.parse().ok())
                .and_then(|(source, number)| Self::new(source, number))
                .ok_or_else(|| errors::malformed_gtid(text)),
        }
    }
}

impl fmt::Display for Gtid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source, self.number)
    }
}

/// Each source has at least one range. They ascend, and none is empty or touches the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GtidSet(BTreeMap<Uuid, Vec<Range<u64>>>);

impl GtidSet {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its text without the line breaks that MySQL puts between sources.
    pub fn one_line(&self) -> String {
        self.to_string().replace('\n', "")
    }

    /// How many GTIDs it has.
    pub fn count(&self) -> u64 {
        self.ranges().fold(0, |count, (_, range)| count.saturating_add(range.end - range.start))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.without(&self.without(other))
    }

    fn ranges(&self) -> impl Iterator<Item = (Uuid, Range<u64>)> {
        self.0.iter().flat_map(|(source, ranges)| ranges.iter().map(|range| (*source, range.clone())))
    }

    fn covers(&self, source: Uuid, wanted: Range<u64>) -> bool {
        let ranges = self.0.get(&source).map_or(&[][..], Vec::as_slice);
        let found = ranges.get(ranges.partition_point(|range| range.end <= wanted.start));
        found.is_some_and(|range| range.start <= wanted.start && wanted.end <= range.end)
    }

    #[inline]
    pub fn contains(&self, gtid: Gtid) -> bool {
        self.covers(gtid.source, gtid.number..gtid.number + 1)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.ranges().all(|(source, range)| other.covers(source, range))
    }

    /// The GTID after the highest of `source`.
    #[inline]
    pub fn next_of(&self, source: Uuid) -> Option<Gtid> {
        Gtid::new(source, self.0.get(&source).and_then(|ranges| ranges.last()).map_or(1, |last| last.end))
    }

    #[inline]
    pub fn insert(&mut self, gtid: Gtid) {
        self.add(gtid.source, gtid.number..gtid.number + 1);
    }

    #[inline]
    fn add(&mut self, source: Uuid, added: Range<u64>) {
        let ranges = self.0.entry(source).or_default();
        if let Some(last) = ranges.last_mut().filter(|last| last.end == added.start) {
            last.end = added.end;
            return;
        }
        let touched = ranges.partition_point(|it| it.end < added.start)
            ..ranges.partition_point(|it| it.start <= added.end);
        let joined = ranges[touched.clone()]
            .iter()
            .fold(added, |all, it| all.start.min(it.start)..all.end.max(it.end));
        ranges.splice(touched, [joined]);
    }

    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::of_ranges(self.ranges().chain(other.ranges()).collect())
    }

    /// In order, each range joins at the end, so a large set costs no more than its sort.
    fn of_ranges(mut ranges: Vec<(Uuid, Range<u64>)>) -> Self {
        ranges.sort_unstable_by_key(|(source, range)| (*source, range.start));
        let mut set = Self::default();
        ranges
            .into_iter()
            .filter(|(_, range)| !range.is_empty())
            .for_each(|(source, range)| set.add(source, range));
        set
    }

    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for (source, Range { mut start, end }) in self.ranges() {
            let taken = other.0.get(&source).map_or(&[][..], Vec::as_slice);
            let taken = &taken[taken.partition_point(|range| range.end <= start)..];
            for range in taken.iter().take_while(|range| range.start < end) {
                left.push((source, start..range.start));
                start = range.end;
            }
            left.push((source, start..end));
        }
        Self::of_ranges(left)
    }

    /// Those that came from one of `sources`.
    #[must_use]
    pub fn of_sources(&self, sources: &[Uuid]) -> Self {
        Self::of_ranges(self.ranges().filter(|(source, _)| sources.contains(source)).collect())
    }

    /// The form that events and dump requests have.
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend((self.0.len() as u64).to_le_bytes());
        for (source, ranges) in &self.0 {
            out.extend(source.0);
            out.extend((ranges.len() as u64).to_le_bytes());
            out.extend(ranges.iter().flat_map(|range| [range.start, range.end]).flat_map(u64::to_le_bytes));
        }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (mut reader, mut ranges) = (Reader(bytes), Vec::new());
        let sources = reader.number(8)?;
        if sources >> 56 == 1 {
            return Err(errors::tagged_gtids());
        }
        for _ in 0..sources {
            let source = Uuid(reader.array()?);
            for _ in 0..reader.number(8)? {
                let range = reader.number(8)?..reader.number(8)?;
                if range.start == 0 || range.is_empty() || range.end > NUMBER_LIMIT {
                    return Err(errors::damaged("a range of GTIDs is malformed"));
                }
                ranges.push((source, range));
            }
        }
        Ok(Self::of_ranges(ranges))
    }
}

impl FromIterator<Gtid> for GtidSet {
    fn from_iter<T: IntoIterator<Item = Gtid>>(gtids: T) -> Self {
        let mut set = Self::default();
        gtids.into_iter().for_each(|gtid| set.insert(gtid));
        set
    }
}

impl FromStr for GtidSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (malformed, mut ranges) = (|| errors::malformed_set(text), Vec::new());
        let number = |digits: &str| digits.trim().parse().ok().filter(|it| (1..NUMBER_LIMIT).contains(it));
        for group in text.split(',').map(str::trim).filter(|group| !group.is_empty()) {
            let mut parts = group.split(':').map(str::trim);
            let source = parts.next().and_then(Uuid::parse).ok_or_else(malformed)?;
            for part in parts {
                if is_tag(part) {
                    return Err(errors::tagged_gtids());
                }
                let (first, last) = part.split_once('-').unwrap_or((part, part));
                let (first, last): (u64, u64) = number(first).zip(number(last)).ok_or_else(malformed)?;
                ranges.push((source, first..last + 1));
            }
        }
        Ok(Self::of_ranges(ranges))
    }
}

impl fmt::Display for GtidSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (source, ranges)) in self.0.iter().enumerate() {
            write!(f, "{}{source}", if at == 0 { "" } else { ",\n" })?;
            for Range { start, end } in ranges {
                if start + 1 == *end { write!(f, ":{start}") } else { write!(f, ":{start}-{}", end - 1) }?;
            }
        }
        Ok(())
    }
}

impl Serialize for GtidSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for GtidSet {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_agree_with_a_model_and_survive_both_forms() {
        let mut rng = fastrand::Rng::with_seed(1);
        let gtid = |bit: u64| Gtid { source: Uuid([(bit / 32) as u8; 16]), number: bit % 32 + 1 };
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| (rng.u64(..) | rng.u64(..)) >> rng.u32(..64));
            let mut set = |bits: u64| {
                let mut members: Vec<_> = (0..64).filter(|bit| bits >> bit & 1 == 1).map(gtid).collect();
                rng.shuffle(&mut members);
                members.into_iter().collect::<GtidSet>()
            };
            let (left, right, mut bytes) = (set(a), set(b), Vec::new());
            assert_eq!((left.union(&right), left.without(&right)), (set(a | b), set(a & !b)));
            assert_eq!((left.is_subset(&right), set(a & b).is_subset(&left)), (a & !b == 0, true));
            assert!((0..64).all(|bit| left.contains(gtid(bit)) == (a >> bit & 1 == 1)));
            left.encode(&mut bytes);
            assert_eq!((GtidSet::decode(&bytes), left.to_string().parse()), (Ok(left.clone()), Ok(left)));
        }
    }

    #[test]
    fn text_is_read_as_mysql_reads_it() {
        let uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
        let read = |text: String| text.parse::<GtidSet>().map(|it| it.to_string()).map_err(|it| it.code());
        assert_eq!(read(format!(" {}:7:1-3 ,\n,{uuid}:4", uuid.to_uppercase())), Ok(format!("{uuid}:1-4:7")));
        assert_eq!(read(format!("{uuid}:tag:1")), Err(1235));
        for wrong in [":0", ":1-", ":9223372036854775807", "0:1"] {
            assert_eq!(read(format!("{uuid}{wrong}")), Err(1772), "{wrong}");
        }
    }
}
