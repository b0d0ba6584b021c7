//! Keeps a spreadsheet from running text as a formula, in a way that can be undone.
//!
//! The usual guard is an apostrophe, but a reader cannot tell that from one that is part of the text. So ours is
//! followed by an invisible WORD JOINER, and text that itself starts with the pair is guarded once more.

pub const GUARD: &str = "'\u{2060}";

pub fn needs_guard(text: &str, is_raw: bool) -> bool {
    text.starts_with(GUARD) || (!is_raw && could_run(text))
}

fn could_run(text: &str) -> bool {
    // Some spreadsheets skip what is blank, and some take the full-width signs too.
    let visible = text.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
    text.starts_with(['\t', '\r', '\n']) || visible.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

pub fn unguarded(text: &str) -> &str {
    text.strip_prefix(GUARD).unwrap_or(text)
}
