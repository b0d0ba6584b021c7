//! The `sql_mode` set. Bit numbers are MySQL's, because the binary log carries them.

use std::fmt;
use std::ops::BitOr;

use crate::{Result, errors};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct SqlMode(u64);

macro_rules! modes {
    ($($name:ident = $bit:literal,)*) => {
        impl SqlMode {
            $(pub const $name: SqlMode = SqlMode(1 << $bit);)*
        }

        const NAMES: &[(&str, SqlMode)] = &[$((stringify!($name), SqlMode::$name),)*];
    };
}

modes! {
    REAL_AS_FLOAT = 0,
    PIPES_AS_CONCAT = 1,
    ANSI_QUOTES = 2,
    IGNORE_SPACE = 3,
    ONLY_FULL_GROUP_BY = 5,
    NO_UNSIGNED_SUBTRACTION = 6,
    NO_DIR_IN_CREATE = 7,
    ANSI = 18,
    NO_AUTO_VALUE_ON_ZERO = 19,
    NO_BACKSLASH_ESCAPES = 20,
    STRICT_TRANS_TABLES = 21,
    STRICT_ALL_TABLES = 22,
    NO_ZERO_IN_DATE = 23,
    NO_ZERO_DATE = 24,
    ALLOW_INVALID_DATES = 25,
    ERROR_FOR_DIVISION_BY_ZERO = 26,
    TRADITIONAL = 27,
    HIGH_NOT_PRECEDENCE = 29,
    NO_ENGINE_SUBSTITUTION = 30,
    PAD_CHAR_TO_FULL_LENGTH = 31,
    TIME_TRUNCATE_FRACTIONAL = 32,
}

impl SqlMode {
    pub const EMPTY: SqlMode = SqlMode(0);
    pub const DEFAULT: SqlMode = SqlMode(Self::ONLY_FULL_GROUP_BY.0 | Self::CAREFUL);

    /// What the default and TRADITIONAL have in common.
    const CAREFUL: u64 = Self::STRICT_TRANS_TABLES.0
        | Self::NO_ZERO_IN_DATE.0
        | Self::NO_ZERO_DATE.0
        | Self::ERROR_FOR_DIVISION_BY_ZERO.0
        | Self::NO_ENGINE_SUBSTITUTION.0;

    /// Reads a comma-separated list of names, expanding ANSI and TRADITIONAL.
    pub fn parse(list: &str) -> Result<SqlMode> {
        let mut mode = Self::EMPTY;
        for name in list.trim_end_matches(' ').split(',').filter(|name| !name.is_empty()) {
            let Some(&(_, flag)) = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
                return Err(errors::unknown_sql_mode(name));
            };
            mode = mode | flag;
        }
        if mode.contains(Self::ANSI) {
            mode = mode | Self::REAL_AS_FLOAT | Self::PIPES_AS_CONCAT | Self::ANSI_QUOTES;
            mode = mode | Self::IGNORE_SPACE | Self::ONLY_FULL_GROUP_BY;
        }
        if mode.contains(Self::TRADITIONAL) {
            mode = mode | SqlMode(Self::CAREFUL) | Self::STRICT_ALL_TABLES;
        }
        Ok(mode)
    }

    /// `None` if a bit names no mode.
    pub fn from_bits(bits: u64) -> Option<SqlMode> {
        (NAMES.iter().fold(bits, |left, (_, flag)| left & !flag.0) == 0).then_some(SqlMode(bits))
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub const fn contains(self, flags: SqlMode) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// This mode, for a text that has already been read under `other`.
    pub fn with_syntax_of(self, other: SqlMode) -> SqlMode {
        let tokens = Self::ANSI_QUOTES | Self::IGNORE_SPACE | Self::NO_BACKSLASH_ESCAPES;
        let syntax = tokens | Self::PIPES_AS_CONCAT | Self::HIGH_NOT_PRECEDENCE | Self::REAL_AS_FLOAT;
        SqlMode(self.0 & !syntax.0 | other.0 & syntax.0)
    }

    /// Every table is transactional, so the two strict modes mean the same.
    #[inline]
    pub const fn is_strict(self) -> bool {
        self.0 & (Self::STRICT_TRANS_TABLES.0 | Self::STRICT_ALL_TABLES.0) != 0
    }
}

impl Default for SqlMode {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl BitOr for SqlMode {
    type Output = SqlMode;

    fn bitor(self, other: SqlMode) -> SqlMode {
        SqlMode(self.0 | other.0)
    }
}

impl fmt::Display for SqlMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set: Vec<_> =
            NAMES.iter().filter(|(_, flag)| self.contains(*flag)).map(|(name, _)| *name).collect();
        f.write_str(&set.join(","))
    }
}
