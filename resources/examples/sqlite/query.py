"""Print the rows of one query as a table. Usage: query.py DATABASE QUERY"""

import sqlite3
import sys
from pathlib import Path


def connect(database):
    if database:
        return sqlite3.connect(f"{Path(database).resolve().as_uri()}?mode=ro", uri=True)
    sample = sqlite3.connect(":memory:")
    sample.executescript(Path(__file__).with_name("planets.sql").read_text())
    return sample


database, query = sys.argv[1:]
query = query or ("SELECT type, name FROM sqlite_master" if database else "SELECT * FROM planets")
try:
    cursor = connect(database).execute(query)
    rows = [[column[0] for column in cursor.description or ()], *([str(cell) for cell in row] for row in cursor)]
except sqlite3.Error as error:
    sys.exit(f"SQLite says: {error}")

widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
rows.insert(1, ["-" * width for width in widths])
for row in rows:
    print("  ".join(map(str.ljust, row, widths)).rstrip())
