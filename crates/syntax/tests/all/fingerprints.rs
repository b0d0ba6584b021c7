use std::collections::HashMap;

use varve_syntax::ast::Literal;
use varve_syntax::{Fingerprint, LiteralClass, parse};
use varve_types::SqlMode;

use crate::{VALID, lines};

fn text(sql: &str) -> Option<Vec<u8>> {
    let mut fingerprint = Fingerprint::default();
    fingerprint.read(sql.as_bytes(), SqlMode::DEFAULT).then(|| fingerprint.text().to_vec())
}

#[test]
fn only_the_values_of_literals_are_left_out() {
    let base = text("SELECT c1 FROM t WHERE a=1 AND b='x'").unwrap();
    assert_eq!(text(r#"SELECT c1 FROM t WHERE a=42 AND b="y\"""#).unwrap(), base);
    for other in [
        "SELECT c2 FROM t WHERE a=1 AND b='x'",
        "SELECT c1 FROM t WHERE a=1.0 AND b='x'",
        "SELECT c1 FROM t WHERE a=9223372036854775808 AND b='x'",
        "SELECT c1 FROM t WHERE a=1 AND b=N'x'",
    ] {
        assert_ne!(text(other).unwrap(), base);
    }
    assert_ne!(text("SELECT 1 /*!80000 +1*/"), text("SELECT 1 /*!90000 +1*/"));
}

#[test]
fn some_statements_have_none() {
    for sql in ["BEGIN", "SELECT 1; SELECT 2", "SELECT 'open", r"SELECT \0", ""] {
        assert_eq!(text(sql), None, "{sql}");
    }
}

#[test]
fn literals_come_in_text_order() {
    let sql = br"UPDATE t SET a='x\n', b=-1e1 WHERE c=7;";
    let mut fingerprint = Fingerprint::default();
    assert!(fingerprint.read(sql, SqlMode::DEFAULT));
    let values: Vec<_> =
        fingerprint.literals().iter().map(|l| l.value(sql, SqlMode::DEFAULT).unwrap()).collect();
    assert_eq!(values, [Literal::String(b"x\n".into()), Literal::Float(10.0), Literal::Int(7)]);
}

#[rustfmt::skip]
const FRAGMENTS: &[&[u8]] = &[
    b"'", b"\"", b"`", b"\\", b"\\0", b"\\4", b"/*", b"/*!", b"*/", b"--", b"#", b"\n", b"\0", b"\xff", b";", b"(", b")",
    b",", b".", b"@", b"?", b" ", b"e", b"x", b"n", b"0x", b"0", b"7", b"1.5", b"'s'", b"\"s\"", b"-", b" NOT ",
    b"99999999999999999999", b"_binary",
];

fn mutate(rng: &mut fastrand::Rng, sql: &mut Vec<u8>) {
    let start = rng.usize(..=sql.len());
    let end = sql.len().min(start + rng.usize(..3));
    sql.splice(start..end, FRAGMENTS[rng.usize(..FRAGMENTS.len())].iter().copied());
}

/// `sql` with one fixed value for each class of literal. Equal texts parse to equal trees, and
/// a literal's value does not steer the parser, so this stands for the tree.
fn with_standard_literals(sql: &[u8], fingerprint: &Fingerprint) -> Vec<u8> {
    let mut standard = sql.to_vec();
    for literal in fingerprint.literals().iter().rev() {
        let value: &[u8] = match literal.class {
            LiteralClass::Int => b" 1 ",
            LiteralClass::Unsigned => b" 9223372036854775808 ",
            LiteralClass::Decimal => b" 1.0 ",
            LiteralClass::Float => b" 1e0 ",
            LiteralClass::String => b" 's' ",
        };
        let (start, end) = (literal.span.start as usize, literal.span.end as usize);
        // A space after two dashes would begin a comment.
        let skipped = usize::from(sql[..start].ends_with(b"--"));
        standard.splice(start..end, value[skipped..].iter().copied());
    }
    standard
}

#[test]
fn mutated_statements_never_panic_and_equal_fingerprints_mean_equal_trees() {
    let seeds: Vec<_> = lines(VALID).collect();
    let modes =
        [SqlMode::DEFAULT, SqlMode::ANSI_QUOTES | SqlMode::NO_BACKSLASH_ESCAPES | SqlMode::PIPES_AS_CONCAT];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut fingerprint = Fingerprint::default();
    let mut seen: HashMap<_, (Vec<u8>, Vec<u8>)> = HashMap::new();
    let mut collisions = 0;
    for _ in 0..200_000 {
        let mode = modes[rng.usize(..modes.len())];
        let mut sql = seeds[rng.usize(..seeds.len())].as_bytes().to_vec();
        (0..rng.usize(1..4)).for_each(|_| mutate(&mut rng, &mut sql));
        let code = parse(&sql, mode).err().map(|error| error.code());
        if !fingerprint.read(&sql, mode) {
            continue;
        }
        let standard = with_standard_literals(&sql, &fingerprint);
        // A value can be out of range, or not be text where a name is wanted.
        if !matches!(code, Some(1300 | 1367)) {
            let standard_code = parse(&standard, mode).err().map(|error| error.code());
            assert_eq!(code.is_some(), standard_code.is_some(), "{}", sql.escape_ascii());
        }
        let first =
            seen.entry((mode, fingerprint.text().to_vec())).or_insert((sql.clone(), standard.clone()));
        assert_eq!(first.1, standard, "{} against {}", first.0.escape_ascii(), sql.escape_ascii());
        collisions += usize::from(first.0 != sql);
    }
    assert!(collisions > 100, "only {collisions} statements shared a fingerprint");
}
