"""Prints the rows that were changed after a set of GTIDs, or after a file and a position."""

import os
import sys

from pymysqlreplication import BinLogStreamReader
from pymysqlreplication.row_event import (
    DeleteRowsEvent,
    UpdateRowsEvent,
    WriteRowsEvent,
)


def shown(row):
    return {name: sorted(value) if isinstance(value, set) else value for name, value in row.items()}


match sys.argv[1:]:
    case [gtids]:
        start = {"auto_position": gtids}
    case [file, position]:
        start = {"log_file": file, "log_pos": int(position), "resume_stream": True}

stream = BinLogStreamReader(
    {"host": "127.0.0.1", "port": int(os.environ["PORT"]), "user": "reader", "password": "secret"},
    server_id=77,
    only_events=[WriteRowsEvent, UpdateRowsEvent, DeleteRowsEvent],
    verify_checksum=True,
    **start,
)
for event in stream:
    for row in event.rows:
        images = [shown(row[side]) for side in ("values", "before_values", "after_values") if side in row]
        print(type(event).__name__, event.schema, event.table, event.primary_key, *images)
