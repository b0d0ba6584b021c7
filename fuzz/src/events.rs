//! Binary log events, end to end. The first byte says whether they have checksums, and whether those must hold.

use std::sync::LazyLock;

use bumpalo::Bump;
use varve_binlog::errors::damaged;
use varve_binlog::{
    Boundary, ColumnType, Event, EventSource, Events, GtidSet, Kind, Payload, RowsEvent, RowsLayout, describe,
};
use varve_types::temporal::TemporalKind;
use varve_types::{Collation, Datum, IntWidth, Members, Result, SqlType, TextSize};

const HAVE_CHECKSUMS: u8 = 1;
const ARE_VERIFIED: u8 = 2;
const MAX_EXPANDED_BYTES: usize = 1 << 16;

/// The types that a table can have here, each as a table map names it.
static TYPES: LazyLock<Vec<(ColumnType, SqlType)>> = LazyLock::new(|| {
    let mut types = vec![SqlType::Float, SqlType::Double, SqlType::Year, SqlType::Json, SqlType::DATE];
    for width in [IntWidth::Tiny, IntWidth::Small, IntWidth::Medium, IntWidth::Int, IntWidth::Big] {
        types.extend([false, true].map(|unsigned| SqlType::Int { width, unsigned }));
    }
    for (precision, scale) in [(1, 0), (1, 1), (9, 0), (14, 4), (18, 9), (30, 30), (65, 0), (65, 30)] {
        types.push(SqlType::Decimal { precision, scale });
    }
    for collation in [Collation::DEFAULT, Collation::Binary] {
        for chars in [0, 4, 255] {
            types.extend([SqlType::Char { chars, collation }, SqlType::VarChar { chars, collation }]);
        }
        let sizes = [TextSize::Tiny, TextSize::Regular, TextSize::Medium, TextSize::Long];
        types.extend(sizes.map(|size| SqlType::Text { size, collation }));
    }
    for kind in [TemporalKind::Time, TemporalKind::DateTime, TemporalKind::Timestamp] {
        types.extend((0..=6).map(|digits| kind.with_digits(digits)));
    }
    types.extend([1, 9, 64].map(|bits| SqlType::Bit { bits }));
    for (count, is_set) in [(3, false), (300, false), (3, true), (64, true)] {
        let labels = (0..count).map(|number| format!("m{number}").into_bytes()).collect();
        types.push(SqlType::Enum(Members::new(labels, Collation::DEFAULT, is_set).expect("they differ")));
    }
    types.into_iter().map(|ty| (ColumnType::of(&ty), ty)).collect()
});

#[derive(Default)]
struct Decoder {
    boundary: Boundary,
    /// The columns of the last table map.
    types: Vec<SqlType>,
}

pub fn run(input: &[u8]) -> bool {
    let Some((&choice, rest)) = input.split_first() else { return false };
    let (mut decoder, mut is_sound) = (Decoder::default(), true);
    // It goes on after an error, so that an event need not be in its place to be decoded.
    for event in (Events { rest, have_checksums: choice & HAVE_CHECKSUMS != 0 }) {
        let event =
            event.and_then(|event| if choice & ARE_VERIFIED != 0 { event.verified() } else { Ok(event) });
        is_sound &= event.and_then(|event| decoder.take(&event)).is_ok();
    }
    is_sound && decoder.boundary == Boundary::Between
}

impl Decoder {
    fn take(&mut self, event: &Event<'_>) -> Result<()> {
        let place = self.boundary.pass(event);
        if event.header.kind == Kind::PAYLOAD {
            let (mut payload, mut bytes) = (Payload::new(event, MAX_EXPANDED_BYTES)?, 0);
            while let Some(inner) = payload.next_event()?.filter(|_| bytes < MAX_EXPANDED_BYTES) {
                assert!(inner.whole.len() <= MAX_EXPANDED_BYTES);
                bytes += inner.whole.len();
                self.decode(&inner)?;
            }
        }
        self.decode(event).and(place.map(drop))
    }

    fn decode(&mut self, event: &Event<'_>) -> Result<()> {
        describe(event)?;
        match event.header.kind {
            Kind::PREVIOUS_GTIDS => check_set(&GtidSet::decode(event.body)?),
            Kind::QUERY => {
                let text = event.query_text()?;
                assert_eq!(text, event.query()?.text);
                str::from_utf8(text).ok().and_then(|text| text.parse().ok()).iter().for_each(check_set);
            }
            Kind::TABLE_MAP => {
                let map = event.table_map()?;
                // Several types look alike in a map, and its number chooses among them.
                let known = |named: ColumnType| {
                    let alike = TYPES.iter().filter(move |(other, _)| *other == named).map(|(_, ty)| *ty);
                    alike.cycle().nth(map.id as usize % 2).ok_or_else(|| damaged("no table has that type"))
                };
                map.columns()?;
                self.types = map.column_types()?.into_iter().map(known).collect::<Result<_>>()?;
            }
            Kind::WRITE_ROWS | Kind::UPDATE_ROWS | Kind::DELETE_ROWS => self.read_rows(&event.rows()?)?,
            _ => {}
        }
        Ok(())
    }

    /// What can be read can be shown, and written again for the next replica.
    fn read_rows(&self, event: &RowsEvent<'_>) -> Result<()> {
        let (layout, arena) = (RowsLayout::new(self.types.iter().copied().enumerate()), Bump::new());
        event.fits(&layout)?;
        let (mut rest, mut row) = (event.rows, vec![Datum::Null; self.types.len()]);
        while !rest.is_empty() {
            for image in event.before.into_iter().chain(event.after) {
                layout.read_row(image, &mut rest, &mut row, &arena)?;
            }
            row.iter().for_each(|value| drop(value.to_text()));
            let mut written = Vec::new();
            layout.write_row(&row, &mut written);
            assert_eq!(written.len(), layout.row_bytes(&row));
        }
        Ok(())
    }
}

fn check_set(set: &GtidSet) {
    let mut encoded = Vec::new();
    set.encode(&mut encoded);
    assert!(GtidSet::decode(&encoded).as_ref() == Ok(set) && set.to_string().parse().as_ref() == Ok(set));
    assert!(set.union(set) == *set && set.without(set).is_empty() && set.is_subset(set));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Events that a server wrote, with their checksums.
    const STREAMS: [&[u8]; 2] =
        [include_bytes!("../inputs/events/every-type"), include_bytes!("../inputs/events/compressed")];

    #[test]
    fn a_stream_that_is_cut_is_sound_only_between_transactions() {
        for stream in STREAMS {
            let (mut boundary, mut ends, mut end) = (Boundary::default(), vec![1], 1);
            for event in Events::of(&stream[1..]).map(Result::unwrap) {
                end += event.whole.len();
                boundary.pass(&event).unwrap();
                ends.extend((boundary == Boundary::Between).then_some(end));
            }
            assert_eq!(Vec::from_iter((0..=stream.len()).filter(|&length| run(&stream[..length]))), ends);
        }
    }

    #[test]
    fn a_changed_byte_fails_its_checksum_and_without_that_is_no_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (stream, at) in STREAMS.into_iter().flat_map(|it| (1..it.len()).map(move |at| (it, at))) {
            let mut changed = stream.to_vec();
            changed[at] ^= rng.u8(1..);
            changed[0] = HAVE_CHECKSUMS | ARE_VERIFIED;
            assert!(!run(&changed), "byte {at}");
            changed[0] = HAVE_CHECKSUMS;
            run(&changed);
        }
    }
}
