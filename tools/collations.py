#!/usr/bin/env python3
"""Build the sort-key table of utf8mb4_0900_ai_ci from a running MySQL 8.4.

Usage: tools/collations.py PORT    (root with no password on 127.0.0.1; needs PyMySQL)

Asks WEIGHT_STRING() for every code point, then renumbers the 16-bit weights, in order, into
shorter codes. Sort keys are stored in indexes, so the output must never change: a test pins
its hash. docs/formats-rows.md describes the codes and the file.
"""

import argparse
import struct
from itertools import accumulate
from pathlib import Path

import pymysql

COLLATION = "utf8mb4_0900_ai_ci"
OUTPUT = Path(__file__).parent.parent / f"crates/types/src/collation/{COLLATION}.bin"
PAGES = 0x1100
SURROGATES = range(0xD800, 0xE000)
HANGUL = range(0xAC00, 0xD7A4)
# Each of these is followed by a second weight that counts code points.
IMPLICIT_LEADS = range(0xFB00, 0xFC00)
COUNTING_PAGE = 1 << 31

Weights = tuple[int, ...]
# A weight, and the count that follows it if it is an implicit lead.
Element = tuple[int, int | None]


def fetch_weights(port: int) -> dict[int, Weights]:
    query = f"""
        WITH RECURSIVE points (n) AS (SELECT %s UNION ALL SELECT n + 1 FROM points WHERE n < %s)
        SELECT n, WEIGHT_STRING(CONVERT(CHAR(n USING utf32) USING utf8mb4) COLLATE {COLLATION})
        FROM points"""
    weights = {}
    with pymysql.connect(host="127.0.0.1", port=port, user="root") as connection:
        cursor = connection.cursor()
        cursor.execute("SET cte_max_recursion_depth = 10000")
        for first in range(0, PAGES * 256, len(SURROGATES)):
            if first not in SURROGATES:
                cursor.execute(query, (first, first + len(SURROGATES) - 1))
                for point, raw in cursor.fetchall():
                    weights[point] = struct.unpack(f">{len(raw) // 2}H", raw)
    return weights


def elements(weights: Weights) -> list[Element]:
    rest = iter(weights)
    return [(w, next(rest) & 0x7FFF if w in IMPLICIT_LEADS else None) for w in rest]


def assign_codes(weights: dict[int, Weights]) -> dict[int, bytes]:
    """Give the weights of ASCII one byte and all others two, keeping their order."""
    short = {weight for point in range(128) for weight in weights[point]}
    used = {weight for sequence in weights.values() for weight, _ in elements(sequence)}
    codes = {}
    lead, trail = 0, 255
    for weight in sorted(used):
        if weight in short:
            lead, trail = lead + 1, 255
            codes[weight] = bytes([lead])
        else:
            lead, trail = (lead + 1, 1) if trail == 255 else (lead, trail + 1)
            codes[weight] = bytes([lead, trail])
    if lead >= 0xFF:
        raise SystemExit("too many weights: 0xFF is reserved for bytes that are not UTF-8")
    return codes


def sort_key(weights: Weights, codes: dict[int, bytes]) -> bytes:
    key = b""
    for weight, count in elements(weights):
        key += codes[weight]
        if count is not None:
            key += bytes([count // 255 + 1, count % 255 + 1])
    return key


def drop_hangul(weights: dict[int, Weights]) -> None:
    """Varve spells a syllable out as its jamo, so the table needs no entry for it."""
    for index, point in enumerate(HANGUL):
        jamo = [0x1100 + index // 588, 0x1161 + index % 588 // 28]
        jamo += [0x11A7 + index % 28] if index % 28 else []
        if weights.pop(point) != tuple(w for part in jamo for w in weights[part]):
            raise SystemExit(f"U+{point:04X} does not weigh what its jamo do")


def counting_entry(page: list[Weights], codes: dict[int, bytes]) -> int | None:
    """The index entry of a page that is one implicit lead and 256 consecutive counts."""
    if len(page[0]) != 2 or page[0][0] not in IMPLICIT_LEADS:
        return None
    lead, first = page[0]
    if first % 256 or page != [(lead, first + offset) for offset in range(256)]:
        return None
    return COUNTING_PAGE | (first >> 8 & 0x7F) << 16 | int.from_bytes(codes[lead], "little")


def build_table(weights: dict[int, Weights]) -> bytes:
    codes = assign_codes(weights)
    drop_hangul(weights)
    index = []
    body = b""
    offsets: dict[bytes, int] = {}
    for number in range(PAGES):
        page = [weights.get(number * 256 + offset, ()) for offset in range(256)]
        entry = counting_entry(page, codes)
        if entry is None:
            keys = [sort_key(sequence, codes) for sequence in page]
            listed = struct.pack("<257H", 0, *accumulate(map(len, keys))) + b"".join(keys)
            if listed not in offsets:
                offsets[listed] = PAGES * 4 + len(body)
                body += listed
            entry = offsets[listed]
        index.append(entry)
    return struct.pack(f"<{PAGES}I", *index) + body


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    table = build_table(fetch_weights(parser.parse_args().port))
    OUTPUT.write_bytes(table)
    print(f"{OUTPUT}: {len(table)} bytes")


if __name__ == "__main__":
    main()
