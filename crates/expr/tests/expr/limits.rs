//! What is refused, and what keeps a short statement from taking much memory or time.

use varve_expr::Aggregate;
use varve_types::{Datum, SqlType};

use crate::session::Session;

#[test]
fn a_missing_function_is_refused_by_name_and_an_unknown_one_is_not_found() {
    let session = Session::default();
    for sql in
        ["ST_X('a')", "ICU_VERSION()", "'a' REGEXP '(?=a)'", r"'a' REGEXP '(a)\\1'", "'a' REGEXP 'a*+'"]
    {
        assert_eq!(session.select(sql), Err(1235), "{sql}");
    }
    assert_eq!(session.select("nonesuch(1)"), Err(1305));
}

#[test]
fn many_large_strings_are_bounded_together() {
    let large = "LENGTH(CAST('' AS BINARY(60000000)))";
    assert_eq!(Session::default().select(large).unwrap(), "60000000");
    assert_eq!(Session::default().select(&[large; 200].join(" + ")), Err(3170));
}

#[test]
fn long_searches_can_be_killed() {
    let session = Session { killed: true, ..Session::default() };
    let (text, needle) = ("a".repeat(20_000), "a".repeat(1_000) + "b");
    assert_eq!(session.select(&format!("'{text}' LIKE '%{needle}%'")), Err(1317));
    assert_eq!(session.select(&format!("LOCATE('{needle}', '{text}')")), Err(1317));
}

#[test]
fn the_deepest_expression_fits_a_small_stack() {
    let depth = varve_syntax::MAX_DEPTH - 2;
    let sql = format!("{}1{}", "COALESCE(".repeat(depth), ")".repeat(depth));
    let bind = move || crate::binder::Binder::default().bind(&sql).unwrap();
    let expr = std::thread::Builder::new().stack_size(24 << 20).spawn(bind).unwrap().join().unwrap();
    let evaluate = move || {
        let session = Session::default();
        let cx = session.context(&[]);
        assert_eq!(expr.eval(&[], &cx), Ok(Datum::Int(1)));
        assert_eq!(expr.specialize(&cx).eval(&[], &cx), Ok(Datum::Int(1)));
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(evaluate).unwrap().join().unwrap();
}

#[test]
fn aggregates_report_the_memory_that_they_keep() {
    let session = Session::default();
    let cx = session.context(&[]);
    let held = |name, distinct| {
        let aggregate = Aggregate::new(
            name,
            vec![varve_expr::column(0, SqlType::varchar(100), false)],
            distinct,
            Default::default(),
        )
        .unwrap();
        let mut accumulator = aggregate.start();
        let texts = (0..3000).map(|number| format!("{:0100}", number % 1000));
        texts
            .map(|text| aggregate.update(&mut accumulator, &[Datum::Bytes(text.as_bytes())], &cx).unwrap())
            .sum::<usize>()
    };
    assert_eq!(held("count", false), 0);
    assert_eq!(held("max", false), 100);
    assert!((100_000..150_000).contains(&held("count", true)));
}
