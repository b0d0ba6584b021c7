"""The command line: runs the rounds and prints findings and totals."""

import argparse
import sys
import uuid
from collections import Counter
from random import Random

from .compare import Comparison
from .queries import Queries
from .schema import Schema
from .server import Server

QUERIES_PER_SCHEMA = 500


def run_round(varve: Server, mysql: Server, seed: int, count: int, totals: Counter[str]) -> None:
    schema = Schema(Random(seed))
    queries = Queries(schema)
    database = f"differential_{uuid.uuid4().hex}"
    for server in (varve, mysql):
        server.folds_twins = schema.has_twins
        server.run(f"CREATE DATABASE {database}")
        server.run(f"USE {database}")
    findings = []
    try:
        for sql in schema.statements:
            ours, theirs = varve.ask(sql), mysql.ask(sql)
            if ours.error != theirs.error:
                findings.append(("difference", f"{sql};\n  Varve: error {ours.error}\n  MySQL: error {theirs.error}"))
        comparison, sampler = Comparison(varve, mysql, schema, totals), Random(seed)
        for _ in range(count):
            findings.extend(comparison.check(queries.query(), sampler))
    finally:
        if findings:
            print(f"-- schema of seed {seed}", *(f"{sql};" for sql in schema.statements), sep="\n")
        for kind, report in findings:
            totals[kind] += 1
            print(f"-- {kind}, seed {seed}\n{report}", flush=True)
        for server in (varve, mysql):
            if server.connection.open:
                server.run(f"DROP DATABASE {database}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare Varve with MySQL on generated queries.")
    parser.add_argument("--varve", type=int, required=True, metavar="PORT", help="Varve's port on 127.0.0.1")
    parser.add_argument("--mysql", type=int, required=True, metavar="PORT", help="MySQL's port on 127.0.0.1")
    parser.add_argument("--seed", type=int, default=1, help="the first schema's seed; the next ones count up")
    parser.add_argument("--count", type=int, default=10_000, help="how many queries to generate")
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1")
    varve, mysql = Server(options.varve), Server(options.mysql)
    totals = Counter({"difference": 0, "MySQL contradicts itself": 0})
    try:
        for seed, done in enumerate(range(0, options.count, QUERIES_PER_SCHEMA), options.seed):
            run_round(varve, mysql, seed, min(QUERIES_PER_SCHEMA, options.count - done), totals)
    finally:
        print("-- totals", *(f"{name}: {total}" for name, total in totals.items()), sep="\n")
        print(f"share that returned rows: {totals['returned rows'] / max(totals['queries'], 1):.1%}")
    return 1 if totals["difference"] else 0


if __name__ == "__main__":
    sys.exit(main())
