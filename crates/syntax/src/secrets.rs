//! Keeps passwords out of what is shown of a statement.
//!
//! It goes by the bytes alone, so that it also works on text that does not parse, is cut short, or holds a statement
//! in a string.

use std::borrow::Cow;

/// Where whatever may be a password begins.
fn start_of_secrets(sql: &[u8]) -> Option<usize> {
    let find =
        |text: &[u8], word: &[u8]| text.windows(word.len()).position(|it| it.eq_ignore_ascii_case(word));
    let identified = find(sql, b"IDENTIFIED").map(|at| at + b"IDENTIFIED".len());
    // A column of that name is common, but a password follows the word only in a SET or an option.
    let assigned = [&b"SET"[..], b"CHANGE", b"START"].into_iter().filter_map(|verb| find(sql, verb)).min();
    let password =
        assigned.and_then(|from| Some(from + find(&sql[from..], b"PASSWORD")? + b"PASSWORD".len()));
    identified.into_iter().chain(password).min()
}

/// The text from `offset` on, up to any password.
pub fn without_secrets(sql: &[u8], offset: usize) -> Cow<'_, [u8]> {
    match start_of_secrets(sql).filter(|_| offset < sql.len()) {
        Some(start) if start < sql.len() => [sql.get(offset..start).unwrap_or_default(), b" <secret>"]
            .concat()
            .trim_ascii_start()
            .to_vec()
            .into(),
        _ => sql[offset.min(sql.len())..].into(),
    }
}
