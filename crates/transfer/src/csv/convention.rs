//! A way of writing that must hold for a whole file, such as its decimal mark.
//!
//! Each value rules out the ways in which it cannot be read. A value is accepted only if all that remain give the same
//! reading, so no later evidence can change what has been imported: it can only contradict it, which is an error.

use std::fmt::Display;

use super::shown;

/// Why a cell has no value.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    /// The rest of the file may tell.
    Undecided(String),
    Invalid(String),
}

pub trait Way: Copy + 'static {
    const ALL: &[Self];
    const FLAG: &str;
    /// What the flag calls it.
    fn name(self) -> &'static str;
    /// Follows "the file has".
    fn description(self) -> &'static str;
}

pub struct Convention<W> {
    remaining: Vec<W>,
    /// The line and the text of the last value to rule something out.
    witness: Option<(u64, String)>,
}

impl<W: Way> Convention<W> {
    pub fn new(declared: Option<W>) -> Self {
        Convention { remaining: declared.map_or_else(|| W::ALL.to_vec(), |way| vec![way]), witness: None }
    }

    /// `None` if it cannot be read in any way at all.
    pub fn read<T: PartialEq + Display>(
        &mut self,
        text: &str,
        line: u64,
        read: impl Fn(W) -> Option<T>,
    ) -> Result<Option<T>, Doubt> {
        if let [only] = self.remaining[..] {
            return read(only).map_or_else(|| self.contradiction(read), |value| Ok(Some(value)));
        }
        let mut readings: Vec<_> = self.remaining.iter().filter_map(|&way| Some((way, read(way)?))).collect();
        if readings.is_empty() {
            return self.contradiction(read);
        }
        if readings.len() < self.remaining.len() {
            self.remaining = readings.iter().map(|(way, _)| *way).collect();
            self.witness = Some((line, shown(text)));
        }
        if readings.iter().all(|(_, value)| *value == readings[0].1) {
            return Ok(readings.pop().map(|(_, value)| value));
        }
        let choices = readings.iter().map(|(way, value)| format!("{} {} for {value}", W::FLAG, way.name()));
        let choices = choices.collect::<Vec<_>>().join(", or ");
        Err(Doubt::Undecided(format!(
            "is ambiguous, and nothing else in the file settles it; pass {choices}"
        )))
    }

    /// The way that the file's values have shown, and a sentence that says so.
    pub fn finding(&self) -> Option<(W, String)> {
        let (&[way], Some((line, text))) = (&self.remaining[..], &self.witness) else { return None };
        Some((way, format!("the file has {}, as {text} on line {line} shows", way.description())))
    }

    fn contradiction<T>(&self, read: impl Fn(W) -> Option<T>) -> Result<Option<T>, Doubt> {
        let Some(needed) = W::ALL.iter().find(|&&way| read(way).is_some()) else { return Ok(None) };
        let needed = needed.description();
        Err(Doubt::Invalid(match &self.witness {
            Some((line, other)) => {
                format!("needs {needed}, which {other} on line {line} rules out; a file must keep to one way")
            }
            None => format!("needs {needed}, which {} {} rules out", W::FLAG, self.remaining[0].name()),
        }))
    }
}
