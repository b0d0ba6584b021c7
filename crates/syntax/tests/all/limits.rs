use varve_syntax::MAX_DEPTH;

use crate::{error, statement};

/// What goes before and after an expression to nest it one level deeper.
const WRAPPERS: &[(&str, &str)] = &[
    ("", "+1"),
    ("(", ")*2"),
    ("1+(", ")"),
    ("- ", ""),
    ("NOT ", ""),
    ("f(1,", ",2)"),
    ("CASE WHEN ", " THEN 1 END"),
    ("1 IN (", ")"),
    ("(1 OR ", " OR 2)"),
    ("CAST(", " AS SIGNED)"),
    ("@a:=", ""),
    ("", " IS NULL"),
    ("", " COLLATE a"),
];

fn nested(before: &str, after: &str, depth: usize) -> String {
    format!("DO {}1{}", before.repeat(depth), after.repeat(depth))
}

#[test]
fn depth_is_limited_however_it_arises() {
    let with_a_servers_stack = std::thread::Builder::new().stack_size(24 << 20);
    with_a_servers_stack.spawn(try_every_wrapper).unwrap().join().unwrap();
}

fn try_every_wrapper() {
    for (before, after) in WRAPPERS {
        statement(&nested(before, after, MAX_DEPTH));
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert_eq!(error(nested(before, after, depth)).code(), 1436, "{before}1{after}");
        }
    }
    assert_eq!(error(nested("(", ")", 100_000)).code(), 1436);
    assert_eq!(error(nested("+", "", 100_000)).code(), 1436);
}

#[test]
fn chains_inside_brackets_add_up() {
    let half = "+1".repeat(MAX_DEPTH / 2 + 1);
    assert_eq!(error(format!("DO (1{half}){half}")).code(), 1436);
    statement(&format!("DO f(1{half}, 1{half}), 1{half}"));
}

#[test]
fn lists_and_logical_chains_are_not_deep() {
    statement(&format!("DO a=1{}", " OR a=1 AND b IN (1,2)".repeat(20_000)));
}

#[test]
fn a_tree_cannot_take_all_memory() {
    assert_eq!(error(format!("SELECT a{}", ",a".repeat(2_000_000))).code(), 3170);
}

#[test]
fn looking_ahead_is_not_free() {
    let padded = format!("1{}", " ".repeat(4 << 20));
    assert_eq!(error(format!("DO {}{padded}{}", "INTERVAL(".repeat(100), ",2)".repeat(100))).code(), 3170);
}
