//! Files as people save them give the table that the clean file does.

use std::io::Write;
use std::process::Stdio;

use super::{Desk, outcome};
use crate::harness::Queries;

const PEOPLE: &str =
    "id INT PRIMARY KEY, full_name VARCHAR(40), born DATE, balance DECIMAL(10,2), seen DATETIME, active BOOL";

const CLEAN: &str = "id,full_name,born,balance,seen,active\n\
                     1,Zoë €,1990-03-04,1234.5,2025-03-04 13:05:00,1\n\
                     2,\"O'Neil, \"\"Pat\"\";\nJr\",2001-12-25,-0.75,2025-01-31 00:00:09,0\n\
                     3,,,,,\n";

const ROWS: &str = "1,Zoë €,1990-03-04,1234.50,2025-03-04 13:05:00,1;\
                    2,O'Neil, \"Pat\";\nJr,2001-12-25,-0.75,2025-01-31 00:00:09,0;3,NULL,NULL,NULL,NULL,NULL";

/// The clean file, with each of the pairs' first texts replaced by its second.
fn with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(CLEAN.to_owned(), |file, (old, new)| {
        assert!(file.contains(old), "{old}");
        file.replace(old, new)
    })
}

fn separated_by(delimiter: &str) -> String {
    with(&[("l, ", "l_ "), (",", delimiter), ("l_ ", "l, ")])
}

fn ending_in(end: &str) -> String {
    with(&[("\n", end), (&format!(";{end}"), ";\n")])
}

#[test]
fn encodings() {
    let mut desk = Desk::with_table(PEOPLE);
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let one_byte = |euro| CLEAN.chars().map(|it| u8::try_from(it).unwrap_or(euro)).collect::<Vec<_>>();
    let marked = format!("\u{FEFF}{}", separated_by("\t"));
    for file in [
        CLEAN.into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        one_byte(0x80),
    ] {
        assert_eq!(desk.rows_from(file, ""), ROWS);
    }
    assert_eq!(desk.rows_from(one_byte(0xA4), "--encoding iso-8859-15"), ROWS);

    // The byte that tells comes long after the start, and characters straddle the blocks that are read.
    let rows = |name: &str| (0..9000).map(|id| format!("{id},{name}\n")).collect::<String>();
    let late = [b"id,full_name\n", rows("a").as_bytes(), b"9000,caf\xE9"].concat();
    assert!(desk.rows_from(late, "").contains("9000,café"));
    assert_eq!(
        desk.rows_from(format!("id,full_name\n{}", rows("😀😀😀€")), "").matches("😀😀😀€").count(),
        9000
    );
}

#[test]
fn layouts() {
    let mut desk = Desk::with_table(PEOPLE);
    let reordered = "Active , SEEN,balance,born,Full Name,ID\n\
                     1, 2025-03-04 13:05:00 ,1234.5,1990-03-04, Zoë €\u{A0},1\n\
                     0,2025-01-31 00:00:09,-0.75,2001-12-25, \"O'Neil, \"\"Pat\"\";\nJr\" ,\"2\"\n\
                     \"\",NULL,\\N,,\\N,3";
    for file in [
        separated_by(";"),
        separated_by("\t"),
        separated_by("|"),
        format!("sep=^\n{}", separated_by("^")),
        ending_in("\r\n"),
        ending_in("\r"),
        ending_in(",,\n"),
        with(&[("\n1", "\n\n  \n,,,,,\n1")]) + ",,,,,\n\n",
        format!("\"People\" of 2025, by id;\nExported:,today\n,,,,,\n{CLEAN}"),
        format!("Balance\n\n{}", separated_by(";")),
        reordered.into(),
    ] {
        assert_eq!(desk.rows_from(file, ""), ROWS);
    }
}

#[test]
fn numbers_and_dates() {
    let mut desk = Desk::with_table(PEOPLE);
    let dates = |first, second| with(&[("1990-03-04", first), ("2001-12-25", second)]);
    let numbers = |first, second| separated_by(";").replace("1234.5", first).replace("-0.75", second);
    for file in [
        // In each of these the first value is ambiguous, and a later one settles it.
        dates("04/03/1990", "25/12/2001"),
        dates("3/4/1990", "12/25/2001"),
        dates("04.03.1990", "2001-12-25").replace("2025-01-31", "31.01.2025"),
        dates("1990/3/4", "20011225"),
        dates("4 Mar 1990", "\"December 25th, 2001\""),
        dates("1990-03-04T00:00:00Z", "2001-12-25 12:00 AM"),
        with(&[("04 13:05:00", "04T14:05:00.000+01:00"), ("31 00:00:09", "31 12:00:09 am")]),
        with(&[("1234.5", "\"1,234.50\""), ("-0.75", "(0.75)"), (",1\n", ",TRUE\n"), (",0\n", ",no\n")]),
        numbers("1234,5", "-0,75"),
        numbers("1.234,50", "0,75-"),
        numbers("1\u{A0}234,5", "\u{2212},75"),
        numbers("1.2345E+3", "-75e-2").replace("\n3;", "\n3.0;"),
    ] {
        assert_eq!(desk.rows_from(file, ""), ROWS);
    }
    assert_eq!(
        desk.rows_from("id;balance\n1.000;\n2;0,5", ""),
        "2,NULL,NULL,0.50,NULL,NULL;1000,NULL,NULL,NULL,NULL,NULL"
    );
}

#[test]
fn what_was_inferred_is_told() {
    let desk = Desk::with_table(PEOPLE);
    let said = desk.import(b"Report\nid;full name;born;balance\n1; Zo\xEB;25.12.2001;1,5\n", "").unwrap();
    for note in [
        "Windows-1252",
        "1 line above",
        "defaults: seen, active",
        "decimal comma",
        "day first",
        "--keep-spaces",
    ] {
        assert!(said.contains(note), "{said}");
    }
    assert!(said.ends_with("Imported 1 row into test.t\n"), "{said}");
}

#[test]
fn empty_cells_and_missing_columns() {
    let mut desk = Desk::with_table(
        "id INT AUTO_INCREMENT PRIMARY KEY, a TEXT, b VARCHAR(9) NOT NULL DEFAULT 'b', n INT NOT NULL DEFAULT 7,
         twice INT AS (n * 2)",
    );
    assert_eq!(desk.rows_from("id,a,b,n,twice\n,,,,99\n,\"\",x,1,\n", ""), "1,NULL,,7,14;2,,x,1,2");
    assert_eq!(desk.rows_from("id,a\n0,\" x \"\n5, y \n", "--keep-spaces"), "0, x ,b,7,14;5, y ,b,7,14");
    assert_eq!(
        desk.rows_from("id,a,n\n1,n/a,n/a\n2,,\n3,\"n/a\",3", "--null n/a"),
        "1,NULL,b,7,14;2,,b,7,14;3,n/a,b,3,6"
    );
    assert_eq!(desk.rows_from("\"id\",\"a\"\n\"\",\"\"\n\"1\",\"x\"", ""), "1,x,b,7,14");
    assert_eq!(desk.rows_from("id,a\n", ""), "");
}

#[test]
fn a_file_that_quotes_everything_quotes_its_null() {
    let mut desk = Desk::with_table("id INT PRIMARY KEY, a TEXT");
    let (header, rows) = ("\"id\",\"a\"\n", "\"1\",\"n/a\"\n\"2\",\"NULL\"\n\"3\",\"\"\n");
    for (file, flags) in [(format!("{header}{rows}"), ""), (rows.into(), "--columns id,a")] {
        desk.refuses(&file, flags, &["\"NULL\" may be text"]);
        for (null, id) in [("n/a", "1"), ("NULL", "2"), ("", "3")] {
            desk.import(&file, &format!("{flags} --null={null}")).unwrap();
            assert_eq!(desk.client.run("SELECT id FROM t WHERE a IS NULL"), id);
            desk.client.run("DELETE FROM t");
        }
    }
}

#[test]
fn titles_are_told_from_data() {
    let mut desk = Desk::with_table("name TEXT, city TEXT, note TEXT");
    for file in [
        "Exported March 4, 2025\n\nname,city\ncid,\n",
        "People,,\nname,city,note\ncid,,\n",
        "Name\n\nname\ncid\n",
    ] {
        assert_eq!(desk.rows_from(file, ""), "cid,NULL,NULL");
    }
    for above in ["ann,Oslo,\nbob,Rome,\n", "ann,Oslo,x\n\n"] {
        desk.refuses(
            format!("{above}name,city,note\ncid,,\n"),
            "",
            &["line 1: this looks like data", "--skip-lines 2"],
        );
    }
    desk.refuses("Name\nname\ncid\n", "", &["line 2: this is a header", "--skip-lines 1"]);
    assert_eq!(desk.rows_from("sep=;\ncid;a,b\n", "--columns name,city"), "cid,a,b,NULL");
    assert_eq!(desk.rows_from("sep=,\ncid,Oslo\n", "--columns name,city"), "cid,Oslo,NULL");
}

#[test]
fn other_peoples_text_is_stored_as_it_is() {
    let mut desk = Desk::with_table("id INT PRIMARY KEY, a TEXT");
    let rows =
        ["1,'=1+1", "2,''-5", "3,'tis", "4,=A1", "5,a\\", "6,'); DROP TABLE t; --", "7,5\" disk", "8,a\0b"];
    assert_eq!(desk.rows_from(format!("id,a\n{}", rows.join("\n")), ""), rows.join(";"));
}

#[test]
fn a_time_zone_is_for_what_needs_one() {
    let mut desk = Desk::with_table("instant TIMESTAMP NULL, wall DATETIME");
    let file = "instant,wall\n2025-07-01 12:00,2025-07-01 12:00\n2025-07-01T12:00Z,2025-07-01T12:00Z";
    let rows = "2025-07-01 10:00:00,2025-07-01 12:00:00;2025-07-01 12:00:00,2025-07-01 14:00:00";
    assert_eq!(desk.rows_from(file, "--time-zone Europe/Paris"), rows);
}

#[test]
fn a_pipe_is_read_like_a_file() {
    let mut desk = Desk::with_table("born DATE");
    let mut import = desk.command("import test.t -").stdin(Stdio::piped()).spawn().unwrap();
    import.stdin.take().unwrap().write_all(b"born\n03/04/2025\n13/04/2025\n").unwrap();
    outcome(import.wait_with_output().unwrap()).unwrap();
    assert_eq!(desk.client.run("SELECT * FROM t"), "2025-04-03;2025-04-13");
}
