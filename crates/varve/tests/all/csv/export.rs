//! What an export writes, and that an import reads it back.

use std::fs;

use varve_types::Datum;

use super::Desk;
use crate::harness::Queries;

impl Desk {
    fn exported(&self, flags: &str) -> String {
        let output = self.command(&format!("export test.t {flags}")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// In both modes, and with no flag. `exactly` lists what `SELECT *` would not show in full.
    #[track_caller]
    fn survives_a_round_trip(&mut self, exactly: &str) {
        let query = format!("SELECT *, {exactly} FROM t");
        let before = self.client.query(&query).unwrap().rows;
        assert!(!before.is_empty());
        for flags in ["", "--raw"] {
            let file = self.exported(flags);
            self.client.run("DELETE FROM t");
            self.import(&file, "").unwrap();
            assert_eq!(self.client.query(&query).unwrap().rows, before, "{file}");
        }
    }
}

#[test]
fn formulas_are_guarded_and_numbers_stay_numbers() {
    let mut desk = Desk::with_table("id INT PRIMARY KEY, `=a` TEXT, x DECIMAL(4,1), f FLOAT");
    desk.client.run(
        r#"INSERT INTO t VALUES (-1, '=1+1', -2.5, -0.1), (2, ' @x', NULL, 3), (3, '-5', 0, NULL), (4, '\t+', 0, 0),
           (5, '''=1', 0, 0), (6, 'a=b', 0, 0), (7, '', 0, 0), (8, NULL, 0, 0), (9, 'a;"b"', 0, 0)"#,
    );
    let rest = "5,'=1,0.0,0\n6,a=b,0.0,0\n7,\"\",0.0,0\n8,,0.0,0\n9,\"a;\"\"b\"\"\",0.0,0\n";
    let guarded =
        "\u{FEFF}id,\"'=a\",x,f\n-1,\"'=1+1\",-2.5,-0.1\n2,\"' @x\",,3\n3,\"'-5\",0.0,\n4,\"'\t+\",0.0,0\n";
    assert_eq!(desk.exported(""), guarded.replace('\'', "'\u{2060}") + rest);
    let raw = "id,=a,x,f\n-1,=1+1,-2.5,-0.1\n2,\" @x\",,3\n3,-5,0.0,\n4,\"\t+\",0.0,0\n";
    assert_eq!(desk.exported("--raw"), raw.to_owned() + rest);
    desk.survives_a_round_trip("0");
}

#[test]
fn every_type_survives_a_round_trip() {
    let mut desk = Desk::with_table(
        "id INT AUTO_INCREMENT PRIMARY KEY, i BIGINT, u BIGINT UNSIGNED, z INT(6) ZEROFILL, x DECIMAL(65,30), f FLOAT,
         g DOUBLE, fm FLOAT(9,2), b1 BIT, b64 BIT(64), y YEAR, d DATE, t TIME(6), dt DATETIME(6), ts TIMESTAMP(3) NULL,
         c CHAR(5), l VARCHAR(9) CHARSET latin1, bin BINARY(3), lob BLOB, e ENUM('','2','1','-a''b'), s SET('1','=b'),
         j JSON, hidden INT INVISIBLE, computed INT AS (z + 1) STORED",
    );
    desk.client.run(
        r#"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
           INSERT INTO t VALUES
           (0, 0, 0, 0, 0, 0, -0e0, 0, 0, 0, 0, '0000-00-00', 0, 0, 0, '', '', '', '', '', '', '""', DEFAULT),
           (1, -9223372036854775808, 18446744073709551615, 42,
            -99999999999999999999999999999999999.999999999999999999999999999999, 3.4028234663852886e38,
            1.7976931348623157e308, 1234567.12, 1, 18446744073709551615, 2155, '9999-12-31', '-838:59:59',
            '0001-01-01 00:00:00.000001', '2025-10-26 00:30:00.001', ' a', 'é€ ', x'00FF27', x'5C0A220D1A',
            '-a''b', '1,=b', '{"a": [1.5, null, "x,\\"\\n"]}', DEFAULT),
           (2, 1, 1, 1, 1.234, 1.2345678, 5e-324, -0.01, 0, 49, 1901, '2025-00-00', '100:00:00.5', '2025-03-04',
            '2025-10-26 01:30:00', 'NULL', '\\N', '0x1', 'NULL', '1', '1', 'null', DEFAULT),
           (3, 1, 1, 1, 1e-30, 7.038531e-26, 0.1e0 + 0.2e0, 1, 0, 1, 2000, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
            NULL, '2', '=b', '-5', DEFAULT);
           INSERT INTO t (id, hidden, f, g) VALUES (4, 5, 1e-45, 1e15), (5, NULL, 16777216, 123.456);
           SET GLOBAL time_zone = 'Europe/Paris', sql_select_limit = 1, sql_mode = 'ANSI,PAD_CHAR_TO_FULL_LENGTH'"#,
    );
    desk.survives_a_round_trip("hidden, CAST(f AS DOUBLE), CAST(fm AS DOUBLE), e + 0");
}

#[test]
fn any_text_survives_a_round_trip() {
    let pieces = [
        "'", "\u{2060}", "=", "-", "\"", ",", ";", "\t", "\r", "\n", " ", "\u{A0}", "\u{FEFF}", "\\N", "\\",
        "NULL", "a", "b", "Total", "\0", "😀", "\u{FFFD}", "sep=",
    ];
    let mut chance = fastrand::Rng::with_seed(1);
    for columns in ["a TEXT", "a TEXT, b TEXT"] {
        let mut desk = Desk::with_table(columns);
        let width = columns.split(',').count();
        let insert =
            desk.client.prepare(format!("INSERT INTO t VALUES ({})", ["?"; 2][..width].join(","))).unwrap();
        let mut text =
            || (0..chance.usize(..4)).map(|_| *chance.choice(&pieces).unwrap()).collect::<String>();
        let mut rows: Vec<_> = (0..1000).map(|_| [Some(text()), Some(text())]).collect();
        let chosen =
            [[Some("a"), Some("b")], [None, None], [Some("'\u{2060}="), None], [Some("Total"), Some("1")]];
        rows.extend(chosen.map(|row| row.map(|text| text.map(String::from))));
        desk.client.run("BEGIN");
        for row in &rows {
            let values = row
                .each_ref()
                .map(|text| text.as_ref().map_or(Datum::Null, |it| Datum::Bytes(it.as_bytes())));
            desk.client.execute(&insert, &values[..width]).unwrap();
        }
        desk.client.run("COMMIT");
        desk.survives_a_round_trip("0");
    }
}

#[test]
fn no_row_passes_for_the_header() {
    let mut desk = Desk::with_table("`2024` INT, `2025` TEXT");
    desk.client.run("INSERT INTO t VALUES (2024, '2025'), (1, '|2024|2024|2024|2025')");
    desk.survives_a_round_trip("0");
    desk.client
        .run("DROP TABLE t; CREATE TABLE t (`2024` INT, `2025` INT); INSERT INTO t VALUES (2024, 2025)");
    desk.survives_a_round_trip("0");
}

#[test]
fn no_row_passes_for_an_empty_one_a_header_or_a_total() {
    let mut desk = Desk::with_table("a INT");
    for (columns, rows) in [
        ("a TEXT, g TEXT AS (COALESCE(a, ''))", "(NULL, DEFAULT), ('x', DEFAULT)"),
        ("g TEXT AS (COALESCE(a, ' ')), a TEXT", "(DEFAULT, NULL), (DEFAULT, '')"),
        ("`@handle` TEXT", "('@handle'), (''), ('NULL'), ('handle'), (NULL)"),
        ("`@a` TEXT, `b,c` TEXT", "('@a', 'b,c'), ('', ''), ('NULL', NULL), ('Total', '1')"),
        ("name TEXT", "('name'), ('Name'), ('x')"),
        (
            "name TEXT, total TEXT",
            "('name', 'total'), ('Total', 'NAME'), (' name', 'to-tal'), ('Total sales', '3')",
        ),
        ("`2024` INT, a TEXT", "(2024, 'a'), (-2024, 'A')"),
    ] {
        desk.client.run(&format!("DROP TABLE t; CREATE TABLE t ({columns}); INSERT INTO t VALUES {rows}"));
        desk.survives_a_round_trip("0");
    }
}

#[test]
fn three_decimals_need_no_flag() {
    let mut desk = Desk::with_table("x DECIMAL(6,3), f DOUBLE");
    desk.client.run("INSERT INTO t VALUES (1, 1.234), (-123.456, NULL)");
    desk.survives_a_round_trip("0");
}

#[test]
fn a_file_is_replaced_only_on_request_and_only_by_a_whole_one() {
    let mut desk = Desk::with_table("id INT");
    desk.client
        .run("INSERT INTO t VALUES (1); CREATE VIEW failing AS SELECT 9223372036854775807 + id AS x FROM t");
    fs::write(desk.path("out.csv"), "only copy").unwrap();
    assert!(desk.run("export test.t --out out.csv").unwrap_err().contains("--overwrite"));
    assert!(desk.run("export test.failing --out out.csv --overwrite").unwrap_err().contains("1690"));
    assert!(desk.run("export test.failing --out new.csv").unwrap_err().contains("1690"));
    assert!(desk.run("export test.t --out . --overwrite").unwrap_err().contains("not a plain file"));
    assert_eq!(fs::read_to_string(desk.path("out.csv")).unwrap(), "only copy");
    assert_eq!(fs::read_dir(desk.folder.path()).unwrap().count(), 1);
    assert_eq!(
        desk.run("export test.t --out out.csv --overwrite --raw").unwrap(),
        "Exported 1 row to out.csv\n"
    );
    assert_eq!(fs::read_to_string(desk.path("out.csv")).unwrap(), "id\n1\n");
}
