use bumpalo::Bump;
use varve_types::key::KeyPart;
use varve_types::row::RowLayout;
use varve_types::temporal::{
    DateTime, MAX_TIME, SECOND, Temporal, TemporalKind, TimeZone, days_in_month, scan_date_time, scan_time,
};
use varve_types::{Collation, Datum, Members, SqlType, Value};

fn at(text: &str) -> DateTime {
    scan_date_time(Datum::Bytes(text.as_bytes())).unwrap().value
}

fn key(ty: SqlType, value: Datum<'_>) -> Vec<u8> {
    let mut key = Vec::new();
    KeyPart { ty, nullable: false, descending: false }.encode(value, &mut key);
    key
}

#[test]
fn day_numbers_count_the_first_and_last_day_of_every_month() {
    let mut number = 366;
    for (year, month) in (1..=9999).flat_map(|year| (1..=12).map(move |month| (year, month))) {
        let length = days_in_month(year, month);
        for day in [1, length] {
            let date = DateTime { year, month, day, ..DateTime::default() };
            assert_eq!(date.day_number(), number + i64::from(day) - 1);
            assert_eq!(DateTime::from_day_number(date.day_number()), Some(date));
        }
        number += i64::from(length);
    }
    assert_eq!(DateTime::from_day_number(number), None);
}

#[test]
fn an_hour_that_is_skipped_or_repeated() {
    let paris = TimeZone::named(b"europe/paris").unwrap();
    assert_eq!(paris.name(), "Europe/Paris");
    for (local, utc, skipped) in [
        ("2021-03-28 01:59:59", "2021-03-28 00:59:59", false),
        ("2021-03-28 02:30:00", "2021-03-28 01:00:00", true),
        ("2021-03-28 03:00:00", "2021-03-28 01:00:00", false),
        ("2021-10-31 02:30:00", "2021-10-31 00:30:00", false),
        ("2021-10-31 03:00:00", "2021-10-31 02:00:00", false),
    ] {
        assert_eq!(paris.convert(at(local), &TimeZone::utc()), Some(at(utc)), "{local}");
        assert_eq!(paris.skips(at(local)), skipped, "{local}");
    }
}

#[test]
fn stored_forms_never_change() {
    let members = Members::new(vec![b"a".to_vec(), b"b".to_vec()], Collation::DEFAULT, false).unwrap();
    let moment = at("2020-01-02 03:04:05.6");
    let temporal = |value: Temporal| (value.ty(), Datum::Temporal(value));
    for ((ty, value), expected) in [
        (temporal(Temporal::new(TemporalKind::Date, 0, moment)), &b"\x0F\xC8\x22"[..]),
        (temporal(Temporal::new(TemporalKind::DateTime, 0, moment)), b"\x1F\x90\x44\x31\x05"),
        (temporal(Temporal::new(TemporalKind::Timestamp, 1, moment)), b"\x01\xF9\x04\x43\x10\x59\x27\xC0"),
        (temporal(Temporal::time(-SECOND, 0)), b"\x7F\xFF\xFF\xF0\xBD\xC0"),
        ((SqlType::Year, Datum::UInt(2020)), b"\x07\xE4"),
        ((SqlType::Bit { bits: 9 }, Datum::Bit(2, 5)), b"\x00\x05"),
        ((SqlType::Enum(members), Datum::Member(members, 2)), b"\x02"),
    ] {
        assert_eq!(key(ty, value), expected, "{ty}");
        let (layout, mut row, arena) = (RowLayout::new(0, &[(ty, false)]), Vec::new(), Bump::new());
        layout.encode([value].into_iter(), &mut row);
        assert!(row[1..].iter().rev().eq(expected), "{ty}");
        assert_eq!(layout.column(&row, 0, &arena), Ok(value));
        let stored = serde_json::to_string(&(ty, value.to_value())).unwrap();
        assert_eq!(serde_json::from_str::<(SqlType, Value)>(&stored).unwrap(), (ty, value.to_value()));
    }
}

#[test]
fn keys_order_as_values_do_and_read_back() {
    let (mut random, arena) = (fastrand::Rng::with_seed(1), Bump::new());
    for _ in 0..5000 {
        let kind = random.choice([TemporalKind::Date, TemporalKind::Time, TemporalKind::DateTime]).unwrap();
        let digits = random.u8(..=6);
        let [a, b] = [(); 2].map(|()| match kind {
            TemporalKind::Time => Temporal::time(random.i64(-MAX_TIME..=MAX_TIME), digits),
            _ => Temporal::new(kind, digits, DateTime::from_micros(random.i64(-1 << 55..1 << 57)).unwrap()),
        });
        let [a_key, b_key] = [a, b].map(|value| key(a.ty(), Datum::Temporal(value)));
        assert_eq!(a_key.cmp(&b_key), a.to_decimal().compare(&b.to_decimal()));
        let part = KeyPart { ty: a.ty(), nullable: false, descending: false };
        assert_eq!(part.decode(&mut &a_key[..], &arena), Ok(Datum::Temporal(a)));
    }
}

#[test]
fn any_text_is_refused_or_read_within_range() {
    let (mut random, mut read) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..50_000 {
        let text: Vec<u8> =
            (0..random.usize(..30)).map(|_| *random.choice(b"00011129-:. T+x").unwrap()).collect();
        if let Ok(date) = scan_date_time(Datum::Bytes(&text)) {
            assert!(date.value.is_in_range());
            read += 1;
        }
        assert!(scan_time(Datum::Bytes(&text)).map_or(0, |time| time.value).abs() <= MAX_TIME);
    }
    assert!(read > 100);
}
