//! Character sets and collations: how strings compare, and the sort keys that say the same in bytes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Charset {
    Binary,
    Utf8mb4,
}

impl Charset {
    pub const ALL: [Charset; 2] = [Charset::Binary, Charset::Utf8mb4];

    pub fn name(self) -> &'static str {
        match self {
            Charset::Binary => "binary",
            Charset::Utf8mb4 => "utf8mb4",
        }
    }

    pub fn from_name(name: &str) -> Option<Charset> {
        Self::ALL.into_iter().find(|charset| charset.name().eq_ignore_ascii_case(name))
    }

    pub fn default_collation(self) -> Collation {
        match self {
            Charset::Binary => Collation::Binary,
            Charset::Utf8mb4 => Collation::Utf8mb4AiCi,
        }
    }

    #[inline]
    pub fn max_char_bytes(self) -> u32 {
        match self {
            Charset::Binary => 1,
            Charset::Utf8mb4 => 4,
        }
    }
}

/// The catalog stores a collation under its MySQL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Collation {
    #[serde(rename = "binary")]
    Binary,
    #[serde(rename = "utf8mb4_0900_ai_ci")]
    Utf8mb4AiCi,
    /// Code point order, as if the shorter string were padded with spaces.
    #[serde(rename = "utf8mb4_bin")]
    Utf8mb4Bin,
    #[serde(rename = "utf8mb4_0900_bin")]
    Utf8mb4NoPadBin,
}

impl Collation {
    pub const DEFAULT: Collation = Collation::Utf8mb4AiCi;
    pub const ALL: [Collation; 4] =
        [Collation::Binary, Collation::Utf8mb4AiCi, Collation::Utf8mb4Bin, Collation::Utf8mb4NoPadBin];

    /// MySQL's number, as the protocol carries it.
    #[inline]
    pub fn id(self) -> u16 {
        match self {
            Collation::Binary => 63,
            Collation::Utf8mb4AiCi => 255,
            Collation::Utf8mb4Bin => 46,
            Collation::Utf8mb4NoPadBin => 309,
        }
    }

    pub fn from_id(id: u16) -> Option<Collation> {
        Self::ALL.into_iter().find(|collation| collation.id() == id)
    }

    pub fn name(self) -> &'static str {
        match self {
            Collation::Binary => "binary",
            Collation::Utf8mb4AiCi => "utf8mb4_0900_ai_ci",
            Collation::Utf8mb4Bin => "utf8mb4_bin",
            Collation::Utf8mb4NoPadBin => "utf8mb4_0900_bin",
        }
    }

    pub fn from_name(name: &str) -> Option<Collation> {
        Self::ALL.into_iter().find(|collation| collation.name().eq_ignore_ascii_case(name))
    }

    #[inline]
    pub fn charset(self) -> Charset {
        match self {
            Collation::Binary => Charset::Binary,
            Collation::Utf8mb4AiCi | Collation::Utf8mb4Bin | Collation::Utf8mb4NoPadBin => Charset::Utf8mb4,
        }
    }

    /// Whether trailing spaces are insignificant (PAD SPACE).
    pub fn pads_with_spaces(self) -> bool {
        self == Collation::Utf8mb4Bin
    }
}
