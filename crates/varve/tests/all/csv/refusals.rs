//! What is ambiguous or would be lost stops an import, with the place, the cause and the remedy.

use super::Desk;
use crate::harness::Queries;

#[test]
fn each_ambiguity_names_the_flag_that_settles_it() {
    let mut desk = Desk::with_table("a VARCHAR(20), d DATE, x DECIMAL(9,3), n INT");
    let mut check = |file: &[u8], parts: &[&str], settled: &[(&str, &str)]| {
        desk.refuses(file, "", parts);
        for (flags, rows) in settled {
            assert_eq!(
                desk.rows_from(file, flags).replace(",NULL", "").replace("NULL,", ""),
                *rows,
                "{flags}"
            );
        }
    };
    check(
        b"d\n01/01/2025\n\n03/04/2025\n",
        &[
            "line 4, column d: \"03/04/2025\" is ambiguous",
            "--date-order dmy for 2025-04-03",
            "mdy for 2025-03-04",
        ],
        &[("--date-order dmy", "2025-01-01;2025-04-03"), ("--date-order mdy", "2025-01-01;2025-03-04")],
    );
    check(
        b"d\n25/03/04\n",
        &["line 2, column d: \"25/03/04\" has a year of two digits", "--years-from"],
        &[
            ("--years-from 1950 --date-order dmy", "2004-03-25"),
            ("--years-from 1900 --date-order ymd", "1925-03-04"),
        ],
    );
    check(
        b"a;x\nq;1.234\n",
        &[
            "line 2, column x: \"1.234\" is ambiguous",
            "--decimal point for 1.234",
            "--decimal comma for 1234",
        ],
        &[("--decimal point", "q,1.234"), ("--decimal comma", "q,1234.000")],
    );
    check(b"a,x\nq,\"1,234\"\n", &["\"1,234\" is ambiguous"], &[("--decimal comma", "q,1.234")]);
    check(b"a,n\nq,1.000\n", &["\"1.000\" is ambiguous"], &[("--decimal comma", "q,1000")]);
    check(b"a,n\nNULL,1\n", &["line 2, column a: \"NULL\" may be text", "--null"], &[("--null NULL", "1")]);
    check(
        b"a,n\nq,1\n\xCF\xE5\xF2\xF0,2\n",
        &["line 3", "--encoding"],
        &[("--encoding windows-1251", "q,1;Петр,2")],
    );
    check(b"a,b\nq,1\n", &["\"b\"", "--ignore-unknown-columns"], &[("--ignore-unknown-columns", "q")]);
    check(
        b"a,\nq,1\n",
        &["line 2", "no header", "--ignore-unknown-columns"],
        &[("--ignore-unknown-columns", "q")],
    );
    check(b"a,A\nq,r\n", &["column a twice", "--columns"], &[("--skip-lines 1 --columns ,a", "r")]);
    check(b"x\n1,5\n", &["line 2", "one column", "--delimiter"], &[("--delimiter ;", "1.500")]);
    check(b"q;1\nr;2\n", &["is a header", "--columns"], &[("--columns a,n", "q,1;r,2")]);
    check(
        b"q,1\na,n\nr,2\n",
        &["line 1: this looks like data", "--skip-lines 1"],
        &[("--skip-lines 1", "r,2")],
    );
    check(
        b"a,n\nq,1\nTotal,1\n",
        &["line 3", "totals", "--footer-rows 1"],
        &[("--footer-rows 1", "q,1"), ("--footer-rows 0", "q,1;Total,1")],
    );
    check(
        b"a,n\nq,1\n\nPrinted today\nPage 1\n",
        &["line 4", "--footer-rows 2"],
        &[("--footer-rows 2", "q,1")],
    );

    for (flags, is_null) in [("--null NULL", "1"), ("--null=", "0")] {
        desk.import("a\nNULL\n", flags).unwrap();
        assert_eq!(desk.client.run("SELECT a IS NULL FROM t"), is_null);
        desk.client.run("DELETE FROM t");
    }
    assert_eq!(desk.rows_from("x,n\n1.234,\"1,234\"\n", ""), "NULL,NULL,1.234,1234");
    desk.refuses("q;r,1;2\n", "--columns a,n,x,d", &["no delimiter gives", "--delimiter"]);
    desk.refuses("q;1,2\n", "--columns a,x", &["more than one delimiter", "--delimiter"]);
    assert_eq!(desk.rows_from("q;1,2\n", "--columns a,x --delimiter ;"), "q,NULL,1.200,NULL");
}

#[test]
fn a_file_must_keep_to_one_convention() {
    let mut desk = Desk::with_table("d DATE, x DOUBLE");
    desk.refuses("d\n13/01/2025\n01/13/2025", "", &["line 3", "month first", "\"13/01/2025\" on line 2"]);
    desk.refuses("d;x\n;1.234\n;1,5\n;2.5", "", &["line 4", "decimal point", "\"1,5\" on line 3"]);
    desk.refuses("d;x\n;1,5", "--decimal point", &["line 2", "--decimal point rules out"]);
}

#[test]
fn a_damaged_file_loses_no_row_in_silence() {
    let mut desk = Desk::with_table("id INT NOT NULL, a TEXT, b TEXT");
    for (file, message) in [
        (&b"id,a\n1,\"x\n2,y\n"[..], "line 2: a quote opens here and is never closed"),
        (b"id,a\n1,\"x\n2,y\n3,\"z\"\n", "line 2: a quote opens here, and text follows the one on line 4"),
        (b"id,a,b\n1,x,y\n2,x", "line 3: the row has 2 cells, and the header has 3"),
        (b"id,a\n1,x,y\n", "line 2: the row has 3 cells, and the header has 2"),
        (b"id,a,b\n1,x,y\n2,Smith, John,\n", "line 3: the row has 4 cells, and line 2 has 3"),
        (b"id,a\n1,x\nid,a\n2,y\n", "line 3: this is a header among the data"),
        (b"id,a\n1,\xC3\xA9\n2,\xE9\n", "line 3: this is not UTF-8"),
        (b"\xEF\xBB\xBFid,a\n1,\xE9\n", "line 2: this is not UTF-8"),
        (b"\xFF\xFEi\0d\0,\0a\0\n\x001\0,\0\0\xD8\n\0", "line 2: this is not UTF-16LE"),
        (b"a,b\nx,y\n", "lacks the column id, which has no default"),
        (b"PK\x03\x04", "workbook"),
        (b"", "no header and no rows"),
    ] {
        desk.refuses(file, "", &[message]);
    }
    desk.client.run("SET GLOBAL max_allowed_packet = 16384");
    desk.refuses(
        format!("id,a\n1,\"x\n{}", "2,y\n".repeat(20_000)),
        "",
        &["line 2: a quote is never closed, or"],
    );
    desk.refuses(
        format!("id,a\n1,{}", "x".repeat(17_000)),
        "",
        &["line 2: the row is larger than max_allowed_packet"],
    );
    assert_eq!(desk.rows_from(format!("id,a\n{}", "2,y\n".repeat(5000)), "").matches("2,y").count(), 5000);
}

#[test]
fn a_second_header_is_no_data() {
    let mut desk = Desk::with_table("full_name TEXT, city TEXT");
    for second in [
        "\u{FEFF}full_name,city",
        "City,Full Name",
        "\"full_name\",\"city\"",
        "\u{FEFF}\"full_name\",\"city\"",
    ] {
        for (first, flags) in
            [("full_name,city", ""), ("\"full_name\",\"city\"", ""), ("cid,Bonn", "--columns full_name,city")]
        {
            desk.refuses(
                format!("{first}\nann,Oslo\n{second}\nbob,Rome\n"),
                flags,
                &["line 3: this is a header"],
            );
        }
    }
    for file in
        ["Full Name,age,City\nann,1,Oslo\n", "\"full_name\",\"age\",\"city\"\n\"ann\",\"1\",\"Oslo\"\n"]
    {
        desk.refuses(file, "--columns full_name,,city", &["line 1: this is a header", "--skip-lines 1"]);
    }
    assert_eq!(
        desk.rows_from("full_name,city\n\"full_name\",city\ncity,city\n", ""),
        "full_name,city;city,city"
    );
}

#[test]
fn a_total_may_have_more_words_and_a_name_may_start_with_total() {
    let mut desk = Desk::with_table("a TEXT, n INT");
    for footer in ["Total sales,3", "Total (2 rows),3", "TOTAL: all,3\nMean,1", "Sum of n,3\nPrinted today,"]
    {
        desk.refuses(format!("a,n\nq,1\nr,2\n{footer}\n"), "", &["line 4", "totals", "--footer-rows"]);
    }
    for rows in ["q,1;Total Energies,2;r,3", "q,1;Totally,2;Summer,3"] {
        assert_eq!(desk.rows_from(format!("a,n\n{}", rows.replace(';', "\n")), ""), rows);
    }
}

#[test]
fn no_value_is_rounded_or_cut() {
    let mut desk = Desk::with_table(
        "id INT NOT NULL, i TINYINT, big BIGINT, x DECIMAL(5,2), f FLOAT, s VARCHAR(3), l VARCHAR(3) CHARSET latin1,
         e ENUM('a','b'), d DATE, dt DATETIME(1), ts TIMESTAMP NULL, t TIME, y YEAR, j JSON, bits BIT(2), bin BLOB",
    );
    // The server's own mode makes no difference.
    desk.client.run("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES', sql_notes = 0");
    for (column, value, cause) in [
        ("i", "1.5", "rounded"),
        ("i", "300", "1264"),
        ("i", "#N/A", "not a number"),
        ("big", "1.23457E+15", "lost digits"),
        ("x", "0.125", "rounded"),
        ("x", "1000", "1264"),
        ("f", "1e-60", "range"),
        ("s", "abcd", "1406"),
        ("s", "abc ", "would not store"),
        ("l", "Ж", "1366"),
        ("e", "c", "1265"),
        ("e", "2", "is not in enum('a','b')"),
        ("d", "2025-02-29", "calendar"),
        ("d", "2025-02-03 10:00", "would lose"),
        ("d", "45720", "count of days"),
        ("dt", "2025-02-03 10:00:00.25", "rounded"),
        ("dt", "2025-02-03 10:00 EST", "time zone"),
        ("ts", "1960-01-01 00:00:00", "1292"),
        ("t", "900:00:00", "1292"),
        ("t", "1030", "not a time"),
        ("y", "25", "--years-from"),
        ("j", "{a}", "3140"),
        ("bits", "4", "1406"),
        ("bits", "-1", "range"),
        ("bin", "0xABC", "hexadecimal"),
    ] {
        let place = format!("line 3, column {column}: \"{value}\"");
        desk.refuses(format!("id,{column}\n1,\n2,\"{value}\"\n3,\n"), "", &[&place, cause]);
    }
    desk.refuses("id,i\n,1\n", "", &["line 2, column id", "NOT NULL"]);
}

#[test]
fn the_servers_errors_name_the_line() {
    let mut desk = Desk::with_table("id INT PRIMARY KEY, parent INT, a TEXT, CHECK (id > 0)");
    desk.client.run(
        "CREATE TABLE p (id INT PRIMARY KEY); ALTER TABLE t ADD FOREIGN KEY (parent) REFERENCES p (id);
         CREATE VIEW v AS SELECT * FROM t;
         CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW IF NEW.a = 'no' THEN SIGNAL SQLSTATE '45000'; END IF",
    );
    // Several batches, of rows with two lines each.
    let rows =
        |ids: std::ops::Range<u32>| ids.map(|id| format!("{id},,\"{:>300}\"\n", "\n")).collect::<String>();
    for (row, cause) in
        [("7,,", "Duplicate entry '7'"), ("9999,1,", "1452"), ("-1,,", "3819"), ("9999,,no", "1644")]
    {
        let file = format!("id,parent,a\n{}{row}\n{}", rows(1..1235), rows(1235..2000));
        desk.refuses(file, "", &["line 2470: ", cause]);
    }
    assert!(desk.run("import test.none in.csv").unwrap_err().contains("1146"));
    assert!(desk.run("import test.v in.csv").unwrap_err().contains("is a view"));
    assert!(desk.run("import test.t none.csv").unwrap_err().contains("cannot read none.csv"));
}
