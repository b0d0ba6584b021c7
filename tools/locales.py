#!/usr/bin/env python3
"""Write the names of months and weekdays in each locale, as a running MySQL 8.4 gives them.

Usage: locales.py PORT    (root with no password on 127.0.0.1; needs PyMySQL)

crates/expr/src/functions/temporal/locale.rs describes the file.
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import pymysql

OUTPUT = Path(__file__).parent.parent / "crates/expr/src/functions/temporal/locales.txt"
UNKNOWN_LOCALE = 1649
MONTHS = [f"2024-{month}-1" for month in range(1, 13)]
# That year began on a Monday.
WEEKDAYS = [f"2024-1-{day}" for day in range(1, 8)]
LISTS = [(MONTHS, "%M"), (MONTHS, "%b"), (WEEKDAYS, "%W"), (WEEKDAYS, "%a")]


def lines(port: int) -> Iterator[str]:
    cursor = pymysql.connect(host="127.0.0.1", port=port, user="root").cursor()
    names = ", ".join(f"DATE_FORMAT('{date}', '{specifier}')" for dates, specifier in LISTS for date in dates)
    for number in itertools.count():
        try:
            cursor.execute(f"SET lc_time_names = {number}")
        except pymysql.MySQLError as error:
            if error.args[0] == UNKNOWN_LOCALE:
                return
            raise
        cursor.execute(f"SELECT @@lc_time_names, {names}")
        yield "".join(f"{field}|" for field in cursor.fetchall()[0]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    OUTPUT.write_text("".join(lines(parser.parse_args().port)), encoding="utf-8")


if __name__ == "__main__":
    main()
