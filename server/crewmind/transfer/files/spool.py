"""Rows wait on disk between being checked and being sent, in a temporary database that goes when it is closed."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator

from crewmind.transfer.files.rows import Row


class Spool:
    def __init__(self, space: str) -> None:
        self.space = space
        self.length = 0
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE rows (origin UNIQUE, key, row)")
        self._database.execute("CREATE TABLE said (digest PRIMARY KEY, times) WITHOUT ROWID")

    def add(self, row: Row) -> bool:
        """False for a second copy of what has an `origin`."""
        origin = row.origin and _digest([row.origin, row.said])
        if origin and self._database.execute("SELECT 1 FROM rows WHERE origin = ?", [origin]).fetchone():
            return False
        # A row's key is what it says, not where it stands, so a file that has grown adds only its new rows.
        digest = _digest([row.said, row.session, self.space])
        counting = "INSERT INTO said VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET times = times + 1 RETURNING times"
        [(times,)] = self._database.execute(counting, [digest])
        stored = json.dumps([row.place, row.memory, row.session])
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", [origin, f"{digest}-{times}", stored])
        self.length += 1
        return True

    def __iter__(self) -> Iterator[tuple[str, Row]]:
        """Each row in order, with its idempotency key."""
        for key, stored in self._database.execute("SELECT key, row FROM rows ORDER BY rowid"):
            yield key, Row(*json.loads(stored))

    def close(self) -> None:
        self._database.close()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
