"""A fork of a Claude Code session repeats the turns of a parent that it does not name, and that may be stored."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from crewmind.cli.known import Known
from crewmind.transfer.files.naming import names_in
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.spool import Spool
from crewmind_client import Client, runs
from crewmind_client.credentials import mask

OPENING_TURNS = 4
NEAR = timedelta(seconds=10)
"""A hook's time for a turn is a moment later than the transcript's."""

_AROUND = """query($filter: MemoryFilter) {
    memories(filter: $filter, first: 200) { nodes { content occurredAt session { externalId } } } }"""


def find_parents(client: Client, spool: Spool) -> None:
    """Gives a fork's turns the identities that they have in its parent, up to the first prompt that is its own."""
    known, sessions = Known(client, spool.space), spool.copyable_sessions()
    for session in sessions:
        rows = spool.rows_of(session)
        for parent in set(_opened_alike(client, rows[:OPENING_TURNS])).difference(sessions):
            named = list(names_in(parent, rows, spool.space))
            answered = zip(named, known.of(named), strict=True)
            shared = takewhile(lambda each: each[1] != "NEW" or each[0][1].memory["speaker"] != "user", answered)
            for row, ((names, _), _) in zip(rows, shared, strict=False):
                spool.add_copy(row.origin, parent, names)


def _opened_alike(client: Client, rows: Sequence[Row]) -> Iterator[str]:
    """The stored sessions in which one of these was said at the same time."""
    times = [datetime.fromisoformat(row.memory["occurredAt"]) for row in rows]
    period = {"occurredAfter": (min(times) - NEAR).isoformat(), "occurredBefore": (max(times) + NEAR).isoformat()}
    filter = period | {"subject": rows[0].memory.get("subject")}
    for stored in client.in_run(runs.HOUSEKEEPING).graphql(_AROUND, {"filter": filter})["memories"]["nodes"]:
        words, at = mask(stored["content"]).split(), datetime.fromisoformat(stored["occurredAt"])
        near = (row for row, time in zip(rows, times, strict=True) if abs(at - time) <= NEAR)
        if (id := (stored["session"] or {}).get("externalId")) and any(
            mask(row.pieces[-1]["content"]).split() == words for row in near
        ):
            yield id
