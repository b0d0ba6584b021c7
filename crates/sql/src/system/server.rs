//! What the server is built with: its engine, character sets, collations and keywords.

use varve_types::{Charset, Collation, Result, SqlType};

use super::types::{ENUM, INT, UBIGINT, UINT, varchar};
use super::{NAME, Rows, SystemTable};
use crate::session::State;

pub(crate) static CHARACTER_SETS: SystemTable = SystemTable {
    name: "CHARACTER_SETS",
    columns: &[&[
        ("CHARACTER_SET_NAME", NAME),
        ("DEFAULT_COLLATE_NAME", NAME),
        ("DESCRIPTION", varchar(2048)),
        ("MAXLEN", UINT),
    ]],
    rows: character_sets,
};

pub(crate) static COLLATIONS: SystemTable = SystemTable {
    name: "COLLATIONS",
    columns: &[&[
        ("COLLATION_NAME", NAME),
        ("CHARACTER_SET_NAME", NAME),
        ("ID", UBIGINT),
        ("IS_DEFAULT", varchar(3)),
        ("IS_COMPILED", varchar(3)),
        ("SORTLEN", UINT),
        ("PAD_ATTRIBUTE", ENUM),
    ]],
    rows: collations,
};

pub(super) static COLLATION_CHARACTER_SET_APPLICABILITY: SystemTable = SystemTable {
    name: "COLLATION_CHARACTER_SET_APPLICABILITY",
    columns: &[&[("COLLATION_NAME", NAME), ("CHARACTER_SET_NAME", NAME)]],
    rows: applicability,
};

pub(crate) static ENGINES: SystemTable = SystemTable {
    name: "ENGINES",
    columns: &[&[
        ("ENGINE", NAME),
        ("SUPPORT", varchar(8)),
        ("COMMENT", varchar(80)),
        ("TRANSACTIONS", varchar(3)),
        ("XA", varchar(3)),
        ("SAVEPOINTS", varchar(3)),
    ]],
    rows: engines,
};

pub(super) static KEYWORDS: SystemTable = SystemTable {
    name: "KEYWORDS",
    columns: &[&[("WORD", SqlType::varchar(128)), ("RESERVED", INT)]],
    rows: keywords,
};

fn character_sets(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    Charset::ALL.into_iter().try_for_each(|charset| {
        let (collation, max_bytes) =
            (charset.default_collation().name(), u64::from(charset.max_char_bytes()));
        rows.cells(&[&charset.name(), &collation, &charset.description(), &max_bytes]).end_row()
    })
}

fn collations_by_name() -> impl Iterator<Item = Collation> {
    let mut collations = Collation::ALL;
    collations.sort_unstable_by_key(|collation| collation.name());
    collations.into_iter()
}

fn collations(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    collations_by_name().try_for_each(|collation| {
        rows.cells(&[
            &collation.name(),
            &collation.charset().name(),
            &u64::from(collation.id()),
            &if collation.charset().default_collation() == collation { "Yes" } else { "" },
            &"Yes",
            &u64::from(collation.sort_length()),
            &if collation.pads_with_spaces() { "PAD SPACE" } else { "NO PAD" },
        ])
        .end_row()
    })
}

fn applicability(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    collations_by_name().try_for_each(|it| rows.cells(&[&it.name(), &it.charset().name()]).end_row())
}

fn engines(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    let comment = "Varve's own LSM engine, under this name because it has InnoDB's behaviour";
    rows.cells(&[&"InnoDB", &"DEFAULT", &comment, &"YES", &"NO", &"YES"]).end_row()
}

fn keywords(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    varve_syntax::keywords()
        .try_for_each(|(word, reserved)| rows.cells(&[&word, &u64::from(reserved)]).end_row())
}
