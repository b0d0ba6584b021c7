//! JSON's binary form, text and order.

use bumpalo::Bump;
use fastrand::Rng;
use varve_types::json::{Builder, Json, Path, parse};
use varve_types::key::KeyPart;
use varve_types::temporal::{DateTime, Temporal, TemporalKind};
use varve_types::{Datum, Decimal, SqlType};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

fn random_text(rng: &mut Rng, depth: usize) -> String {
    const SCALARS: [&str; 12] = [
        "null",
        "true",
        "false",
        "0",
        "-0.0",
        "1",
        "1.0",
        "-70000",
        "9007199254740993",
        "1e300",
        "\"\"",
        "\"\\u0000é\"",
    ];
    let kind = if depth == 0 { 0 } else { rng.u8(..4) };
    let count = rng.usize(..3);
    match kind {
        0 | 1 => SCALARS[rng.usize(..SCALARS.len())].to_owned(),
        2 => format!("[{}]", (0..count).map(|_| random_text(rng, depth - 1)).collect::<Vec<_>>().join(",")),
        _ => {
            let member =
                |_| format!("\"{}\":{}", ["a", "b", "aa"][rng.usize(..3)], random_text(rng, depth - 1));
            format!("{{{}}}", (0..count).map(member).collect::<Vec<_>>().join(","))
        }
    }
}

/// These bytes are the ones that MySQL stores.
#[test]
fn documents_have_mysqls_binary_form() {
    assert_eq!(
        hex(&parse(br#"{"a": [-1, "x"]}"#).unwrap()),
        "00010018000B000100020C006102000C0005FFFF0C0A000178"
    );
    let (arena, exact) = (Bump::new(), Decimal::new(-12_345, 2));
    let at = DateTime { year: 2020, month: 1, day: 2, hour: 3, minute: 4, second: 5, micros: 6 };
    let values = [Datum::Decimal(&exact), Datum::Temporal(Temporal::new(TemporalKind::DateTime, 6, at))];
    let document =
        Builder::array_of(values.map(|value| Json::from_sql(value, &SqlType::Null, &arena))).unwrap();
    assert_eq!(hex(&document), "0202001B000F0A000F1100F60505027F84D20C08060000053144A519");
    assert_eq!(Json::of(&document).text(), br#"[-123.45, "2020-01-02 03:04:05.000006"]"#);
}

#[test]
fn text_reads_back_and_keys_agree_with_comparison() {
    let (mut rng, part) =
        (Rng::with_seed(1), KeyPart { ty: SqlType::Json, nullable: true, descending: false });
    for _ in 0..3000 {
        let documents = [(); 2].map(|()| parse(random_text(&mut rng, 2).as_bytes()).unwrap());
        let [a, b] = documents.each_ref().map(|document| Json::of(document));
        assert_eq!(parse(&a.text()).unwrap(), documents[0]);
        let keys = documents.each_ref().map(|document| {
            let mut key = Vec::new();
            part.encode(Datum::Json(document), &mut key);
            key
        });
        assert_eq!(keys[0] == keys[1], a.compare(b).is_eq(), "{a:?} {b:?}");
        if a.container().is_none() {
            assert_eq!(keys[0].cmp(&keys[1]), a.compare(b), "{a:?} {b:?}");
        }
        let mut rest = &*keys.concat();
        part.skip(&mut rest).unwrap();
        assert_eq!(rest, keys[1]);
    }
}

#[test]
fn damaged_input_is_refused_or_read_as_something() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let mut text = random_text(&mut rng, 3).into_bytes();
        let (mut document, mut path) = (parse(&text).unwrap(), br#"$**.a[last-1 to 3]."b\u00e9".*"#.to_vec());
        for bytes in [&mut text, &mut document, &mut path] {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            bytes.truncate(rng.usize(at..2 * bytes.len()));
        }
        let value = Json::of(&document);
        assert!(!value.text().is_empty());
        assert!(parse(&text).ok().is_none_or(|parsed| parse(&Json::of(&parsed).text()).is_ok()));
        assert!(Path::parse(&path).ok().is_none_or(|path| path.find(value).len() <= document.len().max(1)));
    }
}
