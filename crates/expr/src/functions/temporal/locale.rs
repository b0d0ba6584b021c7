//! The names of months and weekdays, for `lc_time_names`.
//!
//! `tools/locales.py` writes `locales.txt`. It has a line for each locale, in order of number. The fields, each
//! ended by `|`, are its name, the months, the months in short, the weekdays from Monday, and those in short.

use std::sync::LazyLock;

use varve_types::Error;

static LOCALES: LazyLock<Vec<Vec<&str>>> =
    LazyLock::new(|| include_str!("locales.txt").lines().map(|line| line.split('|').collect()).collect());

const FIRST_MONTH: usize = 1;
const FIRST_WEEKDAY: usize = FIRST_MONTH + 2 * 12;

/// The default is `en_US`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Locale(u8);

impl Locale {
    pub fn numbered(number: i128) -> Option<Locale> {
        u8::try_from(number).ok().filter(|&number| usize::from(number) < LOCALES.len()).map(Locale)
    }

    pub fn named(name: &str) -> Option<Locale> {
        LOCALES.iter().position(|fields| fields[0].eq_ignore_ascii_case(name)).map(|at| Locale(at as u8))
    }

    pub fn unknown(name: &str) -> Error {
        Error::new(1649, "HY000", format!("Unknown locale: '{name:.64}'"))
    }

    pub fn name(self) -> &'static str {
        self.field(0)
    }

    pub(super) fn number(self) -> u8 {
        self.0
    }

    /// January is 1. `None` for the month zero.
    pub(super) fn month(self, month: u32, short: bool) -> Option<&'static str> {
        Some(self.field(FIRST_MONTH + 12 * usize::from(short) + (month as usize).checked_sub(1)?))
    }

    /// Monday is 0.
    pub(super) fn weekday(self, weekday: u32, short: bool) -> &'static str {
        self.field(FIRST_WEEKDAY + 7 * usize::from(short) + weekday as usize)
    }

    fn field(self, at: usize) -> &'static str {
        LOCALES[usize::from(self.0)][at]
    }
}
