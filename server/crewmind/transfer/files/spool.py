"""Rows wait on disk between being checked and being sent, in a temporary database that goes when it is closed."""

import json
import sqlite3
from collections.abc import Iterator

from crewmind.transfer.files.naming import Names, digest, names_of
from crewmind.transfer.files.rows import Row


class Spool:
    def __init__(self, space: str) -> None:
        self.space = space
        self.length = 0
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE rows (origin UNIQUE, names, row, copyable)")
        self._database.execute("CREATE INDEX by_session ON rows (copyable) WHERE copyable NOT NULL")
        self._database.execute("CREATE TABLE copies (origin, session, identities, PRIMARY KEY (origin, session))")
        self._database.execute("CREATE TABLE said (digest PRIMARY KEY, times) WITHOUT ROWID")

    def add(self, row: Row) -> bool:
        """False for a second copy of what has an `origin`. A fork's copy gives the first its identity there too."""
        origin, run = row.origin and digest([row.origin, row.said]), self._database.execute
        seen = [session for (session,) in run("SELECT session FROM copies WHERE origin = ?", [origin])]
        if row.session in seen:
            return False
        names = names_of(row, self.space, self._count)
        self.add_copy(origin, row.session, names)
        if not seen:
            stored = json.dumps([row.place, row.inferred | row.memory, row.session, row.pieces])
            copyable = row.session if origin and row.is_hosted else None
            run("INSERT INTO rows VALUES (?, ?, ?, ?)", [origin, json.dumps(names), stored, copyable])
            self.length += len(row.pieces) or 1
        return not seen

    def add_copy(self, origin: str | None, session: str | None, names: Names) -> None:
        if origin:
            self._database.execute(
                "INSERT INTO copies VALUES (?, ?, ?)", [origin, session, json.dumps(names.identities)]
            )

    def copyable_sessions(self) -> set[str]:
        """Those of a host whose forks copy turns."""
        return {each for (each,) in self._database.execute("SELECT copyable FROM rows WHERE copyable NOT NULL")}

    def rows_of(self, session: str) -> list[Row]:
        found = self._database.execute("SELECT origin, row FROM rows WHERE copyable = ? ORDER BY rowid", [session])
        read = ((origin, *json.loads(stored)) for origin, stored in found)
        return [Row(place, memory, session, origin, pieces=pieces) for origin, place, memory, _, pieces in read]

    def __iter__(self) -> Iterator[tuple[Names, Row]]:
        run = self._database.execute
        for origin, named, stored in run("SELECT origin, names, row FROM rows ORDER BY rowid"):
            names = Names(*json.loads(named))
            for (copied,) in run("SELECT identities FROM copies WHERE origin = ?", [origin]):
                names.identities.extend([each for each in json.loads(copied) if each not in names.identities])
            place, memory, session, pieces = json.loads(stored)
            for named, piece in zip(names.of_pieces(len(pieces) or 1), pieces or [{}], strict=True):
                yield named, Row(place, memory | piece, session)

    def close(self) -> None:
        self._database.close()

    def _count(self, said: str) -> int:
        counting = "INSERT INTO said VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET times = times + 1 RETURNING times"
        [(times,)] = self._database.execute(counting, [said])
        return int(times)
