//! SQL text. The first byte chooses the `sql_mode`.

use varve_syntax::ast::{BodyKind, Statement};
use varve_syntax::{Fingerprint, parse, parse_body, print, time_limit_hint, without_secrets};
use varve_types::SqlMode;

const MODES: [SqlMode; 4] = [
    SqlMode::ANSI_QUOTES,
    SqlMode::NO_BACKSLASH_ESCAPES,
    SqlMode::PIPES_AS_CONCAT,
    SqlMode::HIGH_NOT_PRECEDENCE,
];

pub fn run(input: &[u8]) -> bool {
    let Some((choice, sql)) = input.split_first() else { return false };
    let chosen = MODES.into_iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
    let mode = chosen.fold(SqlMode::DEFAULT, |mode, (_, flag)| mode | flag);

    let mut fingerprint = Fingerprint::default();
    if fingerprint.read(sql, mode) {
        assert!(fingerprint.literals().is_sorted_by(|a, b| a.span.end <= b.span.start));
    }
    time_limit_hint(sql, mode);
    without_secrets(sql, 0);
    let is_body = parse_body(sql, mode, BodyKind::Procedure, &["a"]).is_ok();

    let Ok(parsed) = parse(sql, mode) else { return is_body };
    assert!(0 < parsed.end && parsed.end <= sql.len(), "a list of statements must advance");
    if let Statement::Do(values) = &parsed.statement {
        values.iter().for_each(|value| drop(print(value, "utf8mb4")));
    }
    true
}
