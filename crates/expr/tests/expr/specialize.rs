//! The shortcuts that `specialize` takes give the answers of the long way.

use varve_expr::{self as expr, CompareOp, Expr, Kind, Settings};
use varve_types::{Collation, Datum, Decimal, SqlType, Value};

use crate::binder::Binder;
use crate::session::Session;

fn text(random: &mut fastrand::Rng, alphabet: &[&str]) -> Vec<u8> {
    (0..random.usize(..7)).flat_map(|_| random.choice(alphabet).unwrap().bytes()).collect()
}

#[test]
fn prepared_patterns_match_as_like_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let session = Session::default();
    let cx = session.context(&[]);
    let mut matched = 0;
    for _ in 0..4000 {
        let collation = random.choice(Collation::ALL).unwrap();
        let pattern = text(&mut random, &["%", "%", "%", "%", "a", "B", "1", " ", "\\", "_", "é"]);
        let operand = expr::column(0, SqlType::VarChar { chars: 9, collation }, false);
        let like =
            expr::like(operand, expr::string(pattern, collation), None, false, Settings::default()).unwrap();
        let prepared = like.specialize(&cx);
        assert!(matches!(prepared.kind, Kind::Matches { .. }));
        for _ in 0..30 {
            let text =
                text(&mut random, &["a", "A", "b", "B", "1", "1", " ", "%", "\\", "á", "é", "¹", "\u{1}"]);
            let row = [Datum::Bytes(&text)];
            assert_eq!(prepared.eval(&row, &cx), like.eval(&row, &cx), "{:?} {like:?}", row[0].to_text());
            matched += usize::from(like.is_true(&row, &cx).unwrap());
        }
    }
    assert!(matched > 5000, "only {matched} matches");
}

#[test]
fn sets_hold_what_their_lists_do() {
    let mut random = fastrand::Rng::with_seed(2);
    let session = Session::default();
    let cx = session.context(&[]);
    let integers =
        [Value::Int(-1), Value::Int(1), Value::Int(i64::MIN), Value::UInt(1), Value::UInt(u64::MAX)];
    let decimals =
        [(10, 1), (15, 1), (-1, 0)].map(|(digits, scale)| Value::Decimal(Decimal::new(digits, scale)));
    let strings = ["1", "1.5", "a", "A", ""].map(|text| Value::Bytes(text.into()));
    let values =
        [&integers[..], &decimals, &strings, &[Value::Double(1.5), Value::Float(1.0), Value::Null]].concat();
    let mut sets = 0;
    for _ in 0..20_000 {
        let mut pick = || random.choice(&values).unwrap().clone();
        let (value, list) = (pick(), [pick(), pick(), pick()].map(expr::constant));
        let operand = expr::column(0, expr::type_of(value.as_datum()), true);
        let listed = expr::in_list(operand, list.into(), random.bool()).unwrap();
        let set = listed.specialize(&cx);
        sets += usize::from(matches!(set.kind, Kind::InSet { .. }));
        let row = [value.as_datum()];
        assert_eq!(set.eval(&row, &cx), listed.eval(&row, &cx), "{value:?} {listed:?}");
    }
    assert!(sets > 5000, "only {sets} sets");
}

#[test]
fn row_sets_hold_what_their_alternatives_do() {
    let mut random = fastrand::Rng::with_seed(3);
    let session = Session::default();
    let cx = session.context(&[]);
    let texts = |texts: [&str; 6]| texts.map(|text| Value::Bytes(text.into()));
    let domains = [
        [-2, -1, 0, 1, 2, i64::MAX].map(Value::Int),
        [0, 1, 2, 3, 4, u64::MAX].map(Value::UInt),
        [0.0, -0.0, 0.5, 1.0, 2.0, 1e300].map(Value::Double),
        [(10, 1), (1, 0), (15, 1), (-1, 0), (2, 0), (0, 2)]
            .map(|(units, scale)| Value::Decimal(Decimal::new(units, scale))),
        texts(["0", "1", "01", "2", "3", "4"]),
        texts(["a", "A", "á", "b", "", "c"]),
    ];
    let mut sets = 0;
    for _ in 0..400 {
        let mut domain = || random.choice(&domains).unwrap();
        // Each column's own values, and those that it is compared with.
        let columns = [0, 1, 2].map(|slot| (slot, domain(), domain()));
        let is_mixed = random.usize(..4) == 0;
        let mut side = || {
            let equality = |&(slot, own, other): &(usize, &[Value; 6], &[Value; 6])| {
                let column = expr::column(slot, expr::type_of(own[0].as_datum()), true);
                let value = if is_mixed && slot == 0 { other } else { own }[random.usize(..5)].clone();
                expr::compare(CompareOp::Eq, column, expr::constant(value)).unwrap()
            };
            expr::and(columns.iter().map(equality).collect())
        };
        let listed = expr::or((0..40).map(|_| side()).collect());
        let set = listed.specialize(&cx);
        sets += usize::from(matches!(set.kind, Kind::InRows { .. }));
        for _ in 0..30 {
            let row =
                columns.map(|(_, own, _)| own.get(random.usize(..7)).map_or(Datum::Null, Value::as_datum));
            assert_eq!(set.eval(&row, &cx), listed.eval(&row, &cx), "{row:?} {listed:?}");
        }
    }
    assert!(sets > 300, "only {sets} sets");
}

#[test]
fn only_quiet_constants_are_folded() {
    let session = Session::default();
    let specialized = |sql| Binder::default().bind(sql).unwrap().specialize(&session.context(&[]));
    assert_eq!(specialized("1 + LENGTH('ab')").kind, Kind::Const(Value::Int(3)));
    for sql in ["1 / 0", "~0 + 1", "RAND()", "SLEEP(1)", "LAST_INSERT_ID(5)"] {
        assert!(!matches!(specialized(sql).kind, Kind::Const(_)), "{sql}");
    }
    assert_eq!((session.diagnostics.count(), session.last_insert_id.get()), (0, 0));
    assert!(session.slept.get().is_zero());
}

#[test]
fn columns_can_be_listed_and_renumbered() {
    let column = |slot| expr::column(slot, SqlType::BIGINT, false);
    let slots = |expr: &Expr| {
        let mut slots = Vec::new();
        expr.for_each_column(&mut |slot| slots.push(slot));
        slots
    };
    let mut case =
        expr::case(Some(column(0)), vec![(column(1), column(2))], Some(column(3)), Settings::default())
            .unwrap();
    case.rewrite(&mut |expr| if let Kind::Column(slot) = expr.kind { Some(column(slot + 10)) } else { None });
    assert_eq!(slots(&case), [10, 11, 12, 13]);
    assert!(!case.is_constant() && !case.is_volatile());
}
