use varve_syntax::ast::{Expr, ExprKind, Literal};
use varve_types::SqlMode;

use crate::{error, expression};

fn node<'a>(head: impl std::fmt::Display, operands: impl IntoIterator<Item = &'a Expr<'a>>) -> String {
    let operands: String = operands.into_iter().map(|operand| format!(" {}", show(operand))).collect();
    format!("({head}{operands})")
}

/// The tree in prefix notation.
fn show(expr: &Expr) -> String {
    let not = |negated| if negated { "Not" } else { "" };
    match &expr.kind {
        ExprKind::Literal(Literal::Int(value)) => value.to_string(),
        ExprKind::Literal(Literal::String(bytes)) => format!("'{}'", bytes.escape_ascii()),
        ExprKind::Literal(other) => format!("{other:?}"),
        ExprKind::Text(text) => {
            format!("{}:{:?}'{}'", text.charset.unwrap_or_default(), text.form, text.bytes.escape_ascii())
        }
        ExprKind::Column(column) => {
            let qualifiers = column.database.iter().chain(&column.table);
            qualifiers.chain([&column.name]).cloned().collect::<Vec<_>>().join("/")
        }
        ExprKind::SystemVariable(variable) => format!("{:?}@@{}", variable.scope, variable.name),
        ExprKind::AssignUserVariable(name, value) => node(format!("@{name}"), [&**value]),
        ExprKind::Unary(op, operand) => node(format!("{op:?}"), [&**operand]),
        ExprKind::Binary(op, left, right) => node(format!("{op:?}"), [&**left, right]),
        ExprKind::And(operands) => node("And", operands),
        ExprKind::Or(operands) => node("Or", operands),
        ExprKind::Is { operand, test, negated } => node(format!("Is{}{test:?}", not(*negated)), [&**operand]),
        ExprKind::Between(e) => node(format!("{}Between", not(e.negated)), [&e.operand, &e.low, &e.high]),
        ExprKind::In(e) => node(format!("{}In", not(e.negated)), [&e.operand].into_iter().chain(&e.list)),
        ExprKind::Like(e) => {
            node(format!("{}Like", not(e.negated)), [&e.operand, &e.pattern].into_iter().chain(&e.escape))
        }
        ExprKind::Case(e) => {
            let branches = e.branches.iter().flat_map(|(when, then)| [when, then]);
            node("Case", e.operand.iter().chain(branches).chain(&e.otherwise))
        }
        ExprKind::Cast(operand, target) => node(format!("{target:?}"), [&**operand]),
        ExprKind::Collate(operand, collation) => node(collation, [&**operand]),
        ExprKind::Routine(call) => node(call.name.name.to_string(), &call.args),
        ExprKind::Call(call) => {
            let marks =
                format!("{}{}", if call.distinct { "!" } else { "" }, if call.star { "*" } else { "" });
            node(format!("{}{marks}", call.name), &call.args)
        }
        ExprKind::Trim(e) => node(format!("Trim{:?}", e.side), e.remove.iter().chain([&e.operand])),
        other => format!("{other:?}"),
    }
}

/// Checks lines of the form `text ==> tree`.
fn check(mode: SqlMode, cases: &str) {
    for case in cases.trim().lines() {
        let (text, tree) = case.split_once("==>").unwrap();
        assert_eq!(show(&expression(format!("DO {text}").as_bytes(), mode)), tree.trim(), "{text}");
    }
}

#[test]
fn operators_bind_as_in_mysql() {
    check(
        SqlMode::DEFAULT,
        "
        1 OR 2 XOR 3 AND 4 ==> (Or 1 (Xor 2 (And 3 4)))
        1 AND 2 XOR 3 OR 4 OR 5 ==> (Or (Xor (And 1 2) 3) 4 5)
        1 = 2 || 3 && 4 AND 5 ==> (Or (Eq 1 2) (And 3 4 5))
        NOT 1 XOR 2 ==> (Xor (Not 1) 2)
        NOT 1 + 2 ==> (Not (Add 1 2))
        !1 + 2 ==> (Add (Not 1) 2)
        NOT NOT 1 BETWEEN 2 AND 3 AND 4 ==> (And (Not (Not (Between 1 2 3))) 4)
        NOT 0 IS NULL ==> (Not (IsNull 0))
        1 = 2 IS NOT TRUE ==> (IsNotTrue (Eq 1 2))
        1 IS NULL = 2 ==> (Eq (IsNull 1) 2)
        1 = 2 NOT BETWEEN 0 AND 3 ==> (Eq 1 (NotBetween 2 0 3))
        2 BETWEEN 1 AND 3 = 4 ==> (Eq (Between 2 1 3) 4)
        1 BETWEEN 2 AND 3 BETWEEN 4 AND 5 ==> (Between 1 2 (Between 3 4 5))
        1 = 2 IN (3, 4) ==> (Eq 1 (In 2 3 4))
        a NOT LIKE b ESCAPE c = 1 ==> (Eq (NotLike a b c) 1)
        a NOT RLIKE b OR 1 ==> (Or (Not (REGEXP_LIKE a b)) 1)
        3 > 2 <=> 1 ==> (NullSafeEq (Gt 3 2) 1)
        1 | 2 & 3 << 4 + 5 * 6 ^ 7 ==> (BitOr 1 (BitAnd 2 (ShiftLeft 3 (Add 4 (Multiply 5 (BitXor 6 7))))))
        7 DIV 2 * 3 MOD 4 - 1 - 2 ==> (Subtract (Subtract (Modulo (Multiply (IntDivide 7 2) 3) 4) 1) 2)
        -2 ^ ~1 ==> (BitXor (Negate 2) (BitNot 1))
        1--+1 ==> (Subtract 1 (Negate 1))
        (1 + 2) * 3 ==> (Multiply (Add 1 2) 3)
        BINARY a = b COLLATE c ==> (Eq (Binary { length: None } a) (c b))
        1 + @v := 2 OR 3 ==> (Add 1 (@v (Or 2 3)))
        ",
    );
}

#[test]
fn operators_that_mysql_cannot_combine_are_syntax_errors() {
    for (text, near) in [
        ("1 IS TRUE IS TRUE", "IS TRUE"),
        ("1 IN (1) IN (1)", "IN (1)"),
        ("'a' LIKE 'a'+0", "+0"),
        ("1 = NOT 1", "NOT 1"),
        ("SUM(1,2)", ",2)"),
        ("a.b.c.d", ".d"),
    ] {
        let error = error(format!("DO {text}"));
        assert!(error.message().ends_with(&format!("near '{near}' at line 1")), "{text}: {error}");
    }
}

#[test]
fn literals_names_and_comments() {
    check(
        SqlMode::DEFAULT,
        r#"
        9223372036854775807 ==> 9223372036854775807
        009223372036854775808 ==> Unsigned(9223372036854775808)
        18446744073709551616 ==> Decimal("18446744073709551616")
        .5 + 1. + 1.e2 + 1e-1 ==> (Add (Add (Add Decimal(".5") Decimal("1.")) Float(100.0)) Float(0.1))
        'it''s \'\\\0\n\Z\f\%' ==> 'it\'s \'\\\x00\n\x1af\\%'
        "a""b''" ==> 'a\"b\'\''
        'a' "b" ==> :Quoted'ab'
        N'a' 'b' ==> utf8mb3:Quoted'ab'
        _BINARY 0x141 ==> binary:Hex'\x01A'
        x'' + b'101000001' ==> (Add :Hex'' :Bits'\x01A')
        1a + 0x1g + 1e + $c ==> (Add (Add (Add 1a 0x1g) 1e) $c)
        t.1e5 + order.select + `a``b` . c.d ==> (Add (Add t/1e5 order/select) a`b/c/d)
        @@global . port + @@a.b ==> (Add Some(Global)@@port None@@a.b)
        1 /*!99999 + 2 /* x */ */ /*!80000 + 3 */ /*! + 4*/ /*V! + 5 */ ==> (Add (Add (Add 1 3) 4) 5)
        1 /* a /* b */ + 2 -- 3 ==> (Add 1 2)
        "#,
    );
    assert_eq!(show(&expression(b"DO '\xff\x00'", SqlMode::DEFAULT)), r"'\xff\x00'");
    assert_eq!(error(b"DO a\xff").code(), 1300);
    assert_eq!(error("DO 1e999").code(), 1367);
}

#[test]
fn calls_with_a_syntax_of_their_own() {
    check(
        SqlMode::DEFAULT,
        "
        COUNT(*) + count(DISTINCT a, b) ==> (Add (COUNT*) (count! a b))
        IF(a, LEFT(b, 1), CURRENT_USER) ==> (IF a (LEFT b 1) (CURRENT_USER))
        POSITION(a IN b) ==> (LOCATE a b)
        SUBSTR(a FROM 2 FOR 3) ==> (SUBSTRING a 2 3)
        TRIM(a) ==> (TrimBoth a)
        TRIM(LEADING FROM a) ==> (TrimLeading a)
        TRIM(b FROM a) ==> (TrimBoth b a)
        MOD(1, 2) ==> (Modulo 1 2)
        CASE a WHEN 1 THEN 2 WHEN 3 THEN 4 ELSE 5 END ==> (Case a 1 2 3 4 5)
        CAST(a AS UNSIGNED INT) ==> (Unsigned a)
        CONVERT(a, DECIMAL(4)) ==> (Decimal { precision: Some(4), scale: None } a)
        ",
    );
}

#[test]
fn sql_mode_changes_the_dialect() {
    check(SqlMode::ANSI_QUOTES, r#""a\" ==> a\"#);
    check(SqlMode::NO_BACKSLASH_ESCAPES, r"'a\' ==> 'a\\'");
    check(SqlMode::PIPES_AS_CONCAT, "1 + 2 || 3 || -4 ==> (Add 1 (CONCAT 2 3 (Negate 4)))");
    check(SqlMode::HIGH_NOT_PRECEDENCE, "NOT 1 BETWEEN 2 AND 3 ==> (Between (Not 1) 2 3)");
}
