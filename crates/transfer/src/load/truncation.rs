//! Finds the values that a server has cut short or emptied, in an INSERT from `varve dump`.
//!
//! A strict `sql_mode` would do that, but it refuses an ENUM's index 0 too, which a table can hold.

use crate::archive::ask::Row;
use crate::archive::tokens::{Token, Tokens};

const DATA_TRUNCATED: u64 = 1265;

/// The first of SHOW WARNINGS that says that a value of the statement was lost.
pub fn first_loss(insert: &[u8], warnings: &[Row]) -> Option<String> {
    let is_truncation = |it: &&Row| it.number(1) == DATA_TRUNCATED && it.text(0) != "Note";
    let mut messages = warnings.iter().filter(is_truncation).map(|it| it.text(2)).peekable();
    messages.peek()?;
    let lists = lists(insert);
    let names: Vec<String> = lists.first()?.iter().map(|name| format!(" '{}' ", name.unquoted())).collect();
    messages.find(|message| {
        // A column that is not listed is generated, and was cut in the same way at the source.
        let Some(column) = names.iter().position(|name| message.contains(name)) else { return false };
        let row = message.rsplit(' ').next().and_then(|number| number.parse::<usize>().ok());
        !row.and_then(|row| lists.get(row)?.get(column)).is_some_and(|value| value.is_any(&["''", "0"]))
    })
}

/// The columns and then each row, with the last token of each item.
fn lists(insert: &[u8]) -> Vec<Vec<Token<'_>>> {
    let (mut lists, mut list, mut last) = (Vec::new(), Vec::new(), None);
    for token in Tokens::new(insert) {
        match token.text {
            b"," => list.extend(last.take()),
            b")" => {
                list.extend(last.take());
                lists.push(std::mem::take(&mut list));
            }
            b"(" => last = None,
            _ => last = Some(token),
        }
    }
    lists
}
