use fastrand::Rng;
use varve_types::{Decimal, Rounding, Value};

use crate::generate;

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn a_quotient_holds_more_digits_than_it_shows() {
    let third = decimal("1").divide(&decimal("3"), Decimal::DIVISION_DIGITS).unwrap();
    assert_eq!(third.to_string(), "0.3333");
    assert_eq!(third.checked_mul(&decimal("3")).unwrap().to_string(), "1.0000");
    assert_eq!(third.fit(12, 10).unwrap().to_string(), "0.3333333330");
}

#[test]
fn rounding_goes_each_way() {
    let ways = [Rounding::HalfAwayFromZero, Rounding::TowardZero, Rounding::Floor, Rounding::Ceiling];
    assert_eq!(ways.map(|way| decimal("2.5").to_integer(way)), [3, 2, 2, 3]);
    assert_eq!(ways.map(|way| decimal("-2.4").to_integer(way)), [-2, -2, -3, -2]);
    assert_eq!(decimal("999.995").fit(5, 2), None);
}

/// The operands lie on both sides of the change from `i128` to wide arithmetic.
#[test]
fn operations_undo_each_other_at_every_width() {
    let mut random = Rng::with_seed(1);
    for _ in 0..3000 {
        let (a, b) = (generate::decimal(&mut random, 42, 3), generate::decimal(&mut random, 20, 2));
        assert_eq!(decimal(&a.to_string()), a);
        assert_eq!(a.checked_add(&b).unwrap().checked_sub(&b), Some(a));
        assert_eq!(a.checked_sub(&b).unwrap().sign(), a.compare(&b));
        let Some(remainder) = a.checked_rem(&b) else {
            assert!(b.sign().is_eq());
            continue;
        };
        assert!(
            a.checked_mul(&b).unwrap().divide(&b, Decimal::DIVISION_DIGITS).unwrap().compare(&a).is_eq(),
            "{a} {b}"
        );
        let quotient =
            a.divide(&b, Decimal::DIVISION_DIGITS).unwrap().round(0, Rounding::TowardZero).unwrap();
        assert_eq!(quotient.checked_mul(&b).unwrap().checked_add(&remainder), Some(a), "{a} {b}");
    }
}

#[test]
fn the_catalog_gets_its_numbers_back_exactly() {
    for value in
        [Value::Decimal(Decimal::extreme(65, 30, true)), Value::Double(0.1 + 0.2), Value::Float(1e-40)]
    {
        assert_eq!(serde_json::from_str::<Value>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
    }
}
