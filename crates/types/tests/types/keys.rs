use std::cmp::Ordering;

use bumpalo::Bump;
use fastrand::Rng;
use varve_types::key::{KeyPart, Probe, probe};
use varve_types::{Collation, Datum, IntWidth, SqlType, Value};

use crate::generate;

fn part(random: &mut Rng) -> KeyPart {
    KeyPart { ty: generate::sql_type(random), nullable: random.bool(), descending: random.bool() }
}

fn encode(parts: &[KeyPart], values: &[Value]) -> Vec<u8> {
    let mut key = Vec::new();
    parts.iter().zip(values).for_each(|(part, value)| part.encode(value.as_datum(), &mut key));
    key
}

fn sql_order(ty: SqlType, a: Datum<'_>, b: Datum<'_>) -> Ordering {
    match (a, b, a.as_decimal().zip(b.as_decimal())) {
        (Datum::Bytes(a), Datum::Bytes(b), _) => ty.collation().unwrap().compare(a, b),
        (Datum::Null, _, _) | (_, Datum::Null, _) => b.is_null().cmp(&a.is_null()),
        (_, _, Some((a, b))) => a.compare(&b),
        _ => a.as_f64().partial_cmp(&b.as_f64()).unwrap(),
    }
}

#[test]
fn byte_order_is_sql_order() {
    let mut random = Rng::with_seed(1);
    for _ in 0..40_000 {
        let parts = [(); 2].map(|()| part(&mut random));
        let [a, b] = [(); 2].map(|()| parts.map(|part| generate::value(&mut random, part.ty, part.nullable)));
        let [first, second] = [0, 1].map(|at| {
            let order = sql_order(parts[at].ty, a[at].as_datum(), b[at].as_datum());
            if parts[at].descending { order.reverse() } else { order }
        });
        assert_eq!(encode(&parts, &a).cmp(&encode(&parts, &b)), first.then(second), "{parts:?} {a:?} {b:?}");
    }
}

#[test]
fn a_key_can_be_skipped_truncated_and_if_decodable_read() {
    let (mut random, arena) = (Rng::with_seed(2), Bump::new());
    for _ in 0..20_000 {
        let part = part(&mut random);
        let value = generate::value(&mut random, part.ty, part.nullable);
        let key = encode(&[part], std::slice::from_ref(&value));
        let followed = [&key[..], b"\0rest"].concat();
        let mut input = &followed[..];
        part.skip(&mut input).unwrap();
        assert_eq!(input, b"\0rest");
        if part.is_decodable() {
            assert_eq!(part.decode(&mut &followed[..], &arena), Ok(value.as_datum()), "{part:?}");
        }
        let (limit, mut prefix) = (random.usize(..12), Vec::new());
        let whole = part.encode_truncated(value.as_datum(), limit, &mut prefix);
        assert!(
            if whole { prefix == key } else { key.starts_with(&prefix) && prefix.len() >= limit },
            "{part:?} {value:?}"
        );
        assert!(part.skip(&mut &key[..key.len() - 1]).is_err(), "{part:?} {value:?}");
    }
}

#[test]
fn damaged_keys_are_errors_or_values_and_never_panics() {
    let (mut random, arena) = (Rng::with_seed(3), Bump::new());
    let mut errors = 0;
    for _ in 0..40_000 {
        let part = part(&mut random);
        let mut key = encode(&[part], &[generate::value(&mut random, part.ty, part.nullable)]);
        let at = random.usize(..key.len());
        key[at] = random.u8(..);
        errors += usize::from(part.decode(&mut &key[..], &arena).is_err_and(|error| error.code() == 1877));
    }
    assert!(errors > 1000, "only {errors} were noticed");
}

#[test]
fn a_probe_places_a_number_where_comparison_does() {
    let (mut random, arena) = (Rng::with_seed(4), Bump::new());
    let mut placed = 0;
    for _ in 0..60_000 {
        let [ty, other] = [(); 2].map(|()| generate::sql_type(&mut random));
        if ty.is_string() || other.is_string() {
            continue;
        }
        let [stored, comparand] = [ty, other].map(|ty| generate::value(&mut random, ty, false));
        let (nearest, tie) = match probe(&ty, comparand.as_datum(), &arena) {
            Probe::Exact(nearest) => (nearest, Ordering::Equal),
            Probe::Above(nearest) => (nearest, Ordering::Less),
            Probe::Below(nearest) => (nearest, Ordering::Greater),
            Probe::Null | Probe::Unusable => continue,
        };
        let [stored_key, nearest_key] = [stored.clone(), nearest.to_value()]
            .map(|value| encode(&[KeyPart { ty, nullable: false, descending: false }], &[value]));
        let expected = sql_order(ty, stored.as_datum(), comparand.as_datum());
        assert_eq!(stored_key.cmp(&nearest_key).then(tie), expected, "{ty} {stored:?} {comparand:?}");
        placed += 1;
    }
    assert!(placed > 10_000, "only {placed} were placed");
}

/// The examples of `docs/formats-rows.md`.
#[test]
fn the_format_never_changes() {
    let key = |ty, nullable, descending, value| encode(&[KeyPart { ty, nullable, descending }], &[value]);
    let int = SqlType::Int { width: IntWidth::Int, unsigned: false };
    let decimal = |text: &str| {
        key(SqlType::Decimal { precision: 9, scale: 2 }, false, false, Value::Decimal(text.parse().unwrap()))
    };
    let string = |collation, text: &str| {
        key(SqlType::VarChar { chars: 9, collation }, false, false, Value::Bytes(text.into()))
    };
    assert_eq!(key(int, true, false, Value::Int(-2)), [0x01, 0x7F, 0xFF, 0xFF, 0xFE]);
    assert_eq!(key(int, false, true, Value::Int(1)), [0x7F, 0xFF, 0xFF, 0xFE]);
    assert_eq!(key(SqlType::Float, false, false, Value::Float(1.0)), [0xBF, 0x80, 0, 0]);
    assert_eq!(decimal("12.50"), [0x81, 0x82, 0x0D, 0x33, 0x00]);
    assert_eq!(decimal("-12.50"), [0x7E, 0x7D, 0xF2, 0xCC, 0xFF]);
    assert_eq!(string(Collation::Binary, "a\0"), [0x61, 0x01, 0x01, 0x00]);
    assert_eq!(string(Collation::Utf8mb4Bin, "a \t "), [0x61, 0x02, 0x01, 0x29, 0x03]);
}
