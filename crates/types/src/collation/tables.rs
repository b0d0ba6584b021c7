//! The frozen tables that `tools/collations.py` made from MySQL's own weights.

use super::table::{Kind, Table};

macro_rules! table {
    ($name:literal, $kind:ident) => {
        Table::new(include_bytes!(concat!("tables/", $name, ".bin")), &[], Kind::$kind)
    };
    ($name:literal, $kind:ident, renumbered) => {
        Table::new(
            include_bytes!(concat!("tables/", $name, ".bin")),
            include_bytes!(concat!("tables/", $name, "_weights.bin")),
            Kind::$kind,
        )
    };
}

pub(super) static UNICODE_900: [Table; 3] = [
    table!("0900_letters", Level, renumbered),
    table!("0900_accents", Level, renumbered),
    table!("0900_case", Level, renumbered),
];
pub(super) static GENERAL_CI: Table = table!("general_ci", Folding);
pub(super) static UNICODE_CI: Table = table!("unicode_ci", Expanding, renumbered);
pub(super) static UNICODE_520_CI: Table = table!("unicode_520_ci", Expanding, renumbered);
pub(super) static SWEDISH_CI: Table = table!("swedish_ci", Expanding, renumbered);
pub(super) static LATIN1_SWEDISH_CI: Table = table!("latin1_swedish_ci", SingleByte);
pub(super) static LATIN1_GENERAL_CI: Table = table!("latin1_general_ci", SingleByte);
pub(super) static LATIN1_GENERAL_CS: Table = table!("latin1_general_cs", SingleByte);
pub(super) static ASCII_GENERAL_CI: Table = table!("ascii_general_ci", SingleByte);
