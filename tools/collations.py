#!/usr/bin/env python3
"""Build the collations' sort-key tables from a running MySQL 8.4.

Usage: tools/collations.py PORT    (root with no password on 127.0.0.1; needs PyMySQL)

Asks WEIGHT_STRING() for every character, then renumbers the weights, in order, into shorter
codes. Sort keys are stored in indexes, so the output must never change: a test pins its hash.
docs/formats-rows.md describes the codes and the files.
"""

import argparse
import struct
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import pymysql

OUTPUT = Path(__file__).parent.parent / "crates/types/src/collation/tables"
PAGES = 0x1100
SURROGATES = range(0xD800, 0xE000)
HANGUL = range(0xAC00, 0xD7A4)
SPACE = 0x20
# Each of these is followed by a second weight that counts code points.
IMPLICIT_LEADS = range(0xFB00, 0xFC00)
COUNTING_PAGE = 1 << 31
UNCHANGED_PAGE = 1 << 30

Weights = tuple[int, ...]
# A weight, and the count that follows it if it is an implicit lead.
Element = tuple[int, int | None]


def fetch(cursor: Any, collation: str, character: str, points: range) -> dict[int, bytes]:
    cursor.execute(f"""
        WITH RECURSIVE points (n) AS (SELECT {points[0]} UNION ALL SELECT n + 1 FROM points WHERE n < {points[-1]})
        SELECT n, WEIGHT_STRING({character} COLLATE {collation}) FROM points""")
    return dict(cursor.fetchall())


def fetch_unicode(cursor: Any, collation: str) -> dict[int, Weights]:
    weights = {}
    for first in range(0, PAGES * 256, len(SURROGATES)):
        if first not in SURROGATES:
            points = range(first, first + len(SURROGATES))
            fetched = fetch(cursor, collation, "CONVERT(CHAR(n USING utf32) USING utf8mb4)", points)
            for point, raw in fetched.items():
                weights[point] = struct.unpack(f">{len(raw) // 2}H", raw)
    return weights


def split_levels(weights: dict[int, Weights]) -> list[dict[int, Weights]]:
    """A zero weight ends each of the first two levels."""
    levels: list[dict[int, Weights]] = [{}, {}, {}]
    for point, sequence in weights.items():
        rest = sequence + (0, 0, 0)
        for level in levels:
            end = rest.index(0)
            level[point], rest = rest[:end], rest[end + 1 :]
    return levels


def elements(weights: Weights) -> list[Element]:
    rest = iter(weights)
    return [(w, next(rest, 0) & 0x7FFF if w in IMPLICIT_LEADS else None) for w in rest]


def assign_codes(weights: dict[int, Weights], least_trail: int) -> dict[int, bytes]:
    """Give the weights of ASCII one byte and all others two, keeping their order."""
    short = {weight for point in range(128) for weight in weights[point]}
    used = {weight for sequence in set(weights.values()) for weight, _ in elements(sequence)}
    codes = {}
    lead, trail = 0, 255
    for weight in sorted(used):
        if least_trail > SPACE and (weight,) == weights[SPACE]:
            lead = SPACE - 1
        if weight in short:
            lead, trail = lead + 1, 255
            codes[weight] = bytes([lead])
        else:
            lead, trail = (lead + 1, least_trail) if trail == 255 else (lead, trail + 1)
            codes[weight] = bytes([lead, trail])
    if lead >= 0xFF:
        raise SystemExit("too many weights: 0xFF is reserved for bytes that are not UTF-8")
    if list(codes.values()) != sorted(codes.values()):
        raise SystemExit("too many weights below that of a space")
    return codes


def drop_hangul(weights: dict[int, Weights]) -> dict[int, Weights]:
    """Varve spells a syllable out as its jamo, so the table lists only those that weigh otherwise."""
    for index, point in enumerate(HANGUL):
        jamo = [0x1100 + index // 588, 0x1161 + index % 588 // 28]
        jamo += [0x11A7 + index % 28] if index % 28 else []
        if weights[point] == tuple(w for part in jamo for w in weights[part]):
            del weights[point]
    return weights


def build_table(pages: int, page_of: Callable[[int], int | list[bytes]]) -> bytes:
    """`page_of` gives a page's index entry if it is computed, and otherwise its codes."""
    index = []
    body = b""
    offsets: dict[bytes, int] = {}
    for page in map(page_of, range(pages)):
        if isinstance(page, int):
            index.append(page)
            continue
        listed = struct.pack("<257H", 0, *accumulate(map(len, page))) + b"".join(page)
        if listed not in offsets:
            offsets[listed] = pages * 4 + len(body)
            body += listed
        index.append(offsets[listed])
    return struct.pack(f"<{pages}I", *index) + body


def runs_of(codes: dict[int, bytes]) -> bytes:
    """The way back from codes to weights: an entry wherever the two stop rising in step."""
    runs = b""
    for weight, code in codes.items():
        lead, trail = (code + b"\0")[:2]
        if trail == 0 or codes.get(weight - 1) != bytes([lead, trail - 1]):
            runs += struct.pack("<BBH", lead, trail, weight)
    return runs


def write_renumbered(name: str, weights: dict[int, Weights], pads: bool) -> None:
    """For the Unicode Collation Algorithm. If it pads, a space's code is a space, and no trail byte is."""
    least_trail = SPACE + 1 if pads else 1
    codes = assign_codes(weights, least_trail)

    @cache
    def sort_key(sequence: Weights) -> bytes:
        key = b""
        for weight, count in elements(sequence):
            key += codes[weight]
            if count is not None:
                key += bytes(least_trail + digit for digit in divmod(count, 256 - least_trail))
        return key

    def page_of(number: int) -> int | list[bytes]:
        page = [weights.get(number * 256 + offset, ()) for offset in range(256)]
        if len(page[0]) == 2 and page[0][0] in IMPLICIT_LEADS:
            lead, first = page[0]
            if first % 256 == 0 and page == [(lead, first + offset) for offset in range(256)]:
                return COUNTING_PAGE | (first >> 8 & 0x7F) << 16 | int.from_bytes(codes[lead], "little")
        return [sort_key(sequence) for sequence in page]

    write(name, build_table(PAGES, page_of))
    write(f"{name}_weights", runs_of(codes))


def folding_table(weights: dict[int, Weights]) -> bytes:
    """For a collation whose weights are code points: a code is its weight in UTF-8."""

    def page_of(number: int) -> int | list[bytes]:
        points = range(number * 256, number * 256 + 256)
        if all(weights.get(point, (point,)) == (point,) for point in points):
            return UNCHANGED_PAGE
        return ["".join(map(chr, weights[point])).encode() for point in points]

    return build_table(PAGES, page_of)


def byte_table(cursor: Any, collation: str) -> bytes:
    charset = collation.split("_")[0]
    points = range(128 if charset == "ascii" else 256)
    weights = fetch(cursor, collation, f"CHAR(n USING {charset})", points)
    if weights[SPACE] != b" ":
        raise SystemExit(f"a space does not weigh a space in {collation}")
    return build_table(1, lambda _: [weights.get(byte, bytes([byte])) for byte in range(256)])


def write(name: str, table: bytes) -> None:
    (OUTPUT / f"{name}.bin").write_bytes(table)
    print(f"{name}: {len(table)} bytes", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    with pymysql.connect(host="127.0.0.1", port=parser.parse_args().port, user="root") as connection:
        cursor = connection.cursor()
        cursor.execute("SET cte_max_recursion_depth = 10000")
        for name in ("ascii_general_ci", "latin1_swedish_ci", "latin1_general_ci", "latin1_general_cs"):
            write(name, byte_table(cursor, name))
        # The other 0900 collations have the first one or two of these levels.
        levels = split_levels(fetch_unicode(cursor, "utf8mb4_0900_as_cs"))
        for name, level in zip(("0900_letters", "0900_accents", "0900_case"), levels):
            write_renumbered(name, drop_hangul(level), pads=False)
        write("general_ci", folding_table(fetch_unicode(cursor, "utf8mb4_general_ci")))
        for name in ("unicode_ci", "unicode_520_ci", "swedish_ci"):
            write_renumbered(name, fetch_unicode(cursor, f"utf8mb4_{name}"), pads=True)


if __name__ == "__main__":
    main()
