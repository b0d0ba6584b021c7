"""The command line: runs the rounds and prints findings and totals."""

import argparse
import math
import sys
import uuid
from collections import Counter
from functools import partial
from multiprocessing import Pool
from random import Random

from .compare import CONTRADICTION, DIFFERENCE, Comparison
from .queries import Queries
from .schema import Schema
from .server import Server

QUERIES_PER_SCHEMA = 500


def run_round(options: argparse.Namespace, number: int) -> tuple[str, Counter[str]]:
    """Tries one schema. Gives the report and the totals."""
    seed, count = options.seed + number, min(QUERIES_PER_SCHEMA, options.count - number * QUERIES_PER_SCHEMA)
    schema = Schema(Random(seed))
    totals: Counter[str] = Counter()
    database = f"differential_{uuid.uuid4().hex}"
    with (
        Server(options.varve, database, schema.has_twins) as varve,
        Server(options.mysql, database, schema.has_twins) as mysql,
    ):
        comparison, sampler = Comparison(varve, mysql, schema, totals), Random(seed)
        findings, definitions = comparison.findings, comparison.definitions
        try:
            for sql in schema.statements:
                comparison.define(sql)
            queries = Queries(schema, comparison.create_view)
            for _ in range(count):
                comparison.check(queries.query(), sampler)
        except ConnectionError as error:
            findings.append((DIFFERENCE, str(error)))
    totals.update(kind for kind, _ in findings)
    lines = [f"-- schema of seed {seed}", *definitions] if findings else []
    lines.extend(f"-- {kind}, seed {seed}\n{report}" for kind, report in findings)
    return "".join(f"{line}\n" for line in lines), totals


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare Varve with MySQL on generated queries.")
    parser.add_argument("--varve", type=int, required=True, metavar="PORT", help="Varve's port on 127.0.0.1")
    parser.add_argument("--mysql", type=int, required=True, metavar="PORT", help="MySQL's port on 127.0.0.1")
    parser.add_argument("--seed", type=int, default=1, help="the first schema's seed; the next ones count up")
    parser.add_argument("--count", type=int, default=10_000, help="how many queries to generate")
    parser.add_argument("--jobs", type=int, default=1, help="how many schemas to try at once")
    options = parser.parse_args()
    if min(options.count, options.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    totals = Counter({DIFFERENCE: 0, CONTRADICTION: 0})
    try:
        with Pool(options.jobs) as pool:
            rounds = range(math.ceil(options.count / QUERIES_PER_SCHEMA))
            for report, counted in pool.imap(partial(run_round, options), rounds):
                print(report, end="", flush=True)
                totals.update(counted)
    finally:
        print("-- totals", *(f"{name}: {total}" for name, total in totals.items()), sep="\n")
        print(f"share that returned rows: {totals['returned rows'] / max(totals['queries'], 1):.1%}")
    return 1 if totals[DIFFERENCE] else 0


if __name__ == "__main__":
    sys.exit(main())
