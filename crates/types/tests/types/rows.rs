use bumpalo::Bump;
use fastrand::Rng;
use varve_types::row::{RowLayout, layout_version};
use varve_types::{Datum, Decimal, IntWidth, SqlType, Value};

use crate::generate;

fn encode(layout: &RowLayout, values: &[Value]) -> Vec<u8> {
    // Offsets count from the start of the row, not of the buffer.
    let mut buffer = b"earlier".to_vec();
    layout.encode(values.iter().map(Value::as_datum), &mut buffer);
    buffer.split_off(7)
}

fn random_row(random: &mut Rng) -> (RowLayout, Vec<Value>) {
    let columns: Vec<_> =
        (0..random.usize(..24)).map(|_| (generate::sql_type(random), random.bool())).collect();
    let values = columns.iter().map(|&(ty, nullable)| generate::value(random, ty, nullable)).collect();
    (RowLayout::new(random.u32(..) >> random.u32(..32), &columns), values)
}

fn assert_round_trip(layout: &RowLayout, values: &[Value]) {
    let (row, arena) = (encode(layout, values), Bump::new());
    assert_eq!(layout_version(&row), Ok(layout.version()));
    for (index, value) in values.iter().enumerate() {
        assert!(
            layout.column(&row, index, &arena).unwrap().identical(value.as_datum()),
            "{index} of {values:?}"
        );
    }
}

#[test]
fn every_column_reads_back() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let (layout, values) = random_row(&mut random);
        assert_round_trip(&layout, &values);
    }
}

#[test]
fn rows_read_back_where_their_offsets_widen() {
    let layout = RowLayout::new(1, &[(SqlType::varchar(1), false); 3]);
    for len in (240..270).chain(65_520..65_550) {
        assert_round_trip(&layout, &[vec![1; len], vec![2], vec![3]].map(Value::Bytes));
    }
}

#[test]
fn damaged_rows_are_errors_or_values_and_never_panics() {
    let (mut random, arena) = (Rng::with_seed(2), Bump::new());
    let mut errors = 0;
    for _ in 0..5000 {
        let (layout, values) = random_row(&mut random);
        let mut row = encode(&layout, &values);
        let at = random.usize(..row.len());
        row[at] = random.u8(..);
        row.truncate(random.usize(..row.len() * 2));
        let read =
            (0..values.len()).map(|index| layout.column(&row, index, &arena).map(|value| value.to_text()));
        errors += read.filter(Result::is_err).count();
    }
    assert!(errors > 1000, "only {errors} were noticed");
}

/// The example of `docs/formats-rows.md`.
#[test]
fn the_format_never_changes() {
    let small = SqlType::Int { width: IntWidth::Small, unsigned: false };
    let price = SqlType::Decimal { precision: 5, scale: 2 };
    let layout =
        RowLayout::new(3, &[(SqlType::varchar(9), true), (small, false), (small, true), (price, false)]);
    let mut row = Vec::new();
    layout.encode(
        [Datum::Bytes(b"ab"), Datum::Int(-2), Datum::Null, Datum::Decimal(&Decimal::new(150, 2))].into_iter(),
        &mut row,
    );
    assert_eq!(row, [0x03, 0x02, 0xFE, 0xFF, 0x00, 0x00, 0x09, 0x61, 0x62, 0x02, 0x96, 0x00]);
}
