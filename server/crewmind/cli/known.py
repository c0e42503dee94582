"""Asks the server which of the things that a command has read it holds already, or has erased."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

from more_itertools import sliced

from crewmind.core import limits
from crewmind.transfer.files.naming import Names, likenesses
from crewmind.transfer.files.rows import Row
from crewmind_client import Client, InvalidInput, Unauthenticated, Unavailable, runs
from crewmind_client.enums import Presence
from crewmind_client.hooks.destination import saved
from crewmind_client.hooks.server import Server
from crewmind_client.inputs import MemoryFilter, Sought

SECONDS = 120
_PRESENCE = "query($of: [SoughtInput!]!, $space: String!) { presence(of: $of, space: $space) }"


@dataclass
class Known:
    client: Client
    space: str
    _sessions: dict[tuple[str, str | None], set[str]] = field(default_factory=dict)
    """The likenesses of the turns that each held before the import."""

    def of(self, rows: Sequence[tuple[Names, Row]]) -> Iterator[Presence]:
        sought = [_sought(names) for names, _ in rows]
        answers = self._ask([each for own in sought for each in own])
        under_keys = set(_erased_under_hooks_keys([names for names, _ in rows]))
        for (names, row), own in zip(rows, sought, strict=True):
            found = list(islice(answers, len(own)))
            if "PRESENT" in found or (found[0] != "ERASED" and self._session_holds(names, row)):
                yield "PRESENT"
            else:
                yield "ERASED" if "ERASED" in found or names.identities[0] in under_keys else "NEW"

    def _ask(self, sought: Sequence[Sought]) -> Iterator[Presence]:
        for some in sliced(sought, limits.BATCH):
            yield from self.client.presence(some, space=self.space)

    def _session_holds(self, names: Names, row: Row) -> bool:
        """A turn has no identity if a program observed it without one, or an export brought it."""
        if row.session is None:
            return False
        if (key := (row.session, row.memory.get("subject"))) not in self._sessions:
            self._sessions[key] = {each for space in self._spaces for each in self._turns(space, *key, names.subjects)}
        return names.likeness in self._sessions[key]

    @cached_property
    def _spaces(self) -> list[str]:
        return [each.name for each in self.client.spaces()] if self.space == "private" else [self.space]

    def _turns(self, space: str, id: str, subject: str | None, subjects: list[str | None]) -> Iterator[str]:
        reader = self.client.in_run(runs.HOUSEKEEPING)
        try:
            session = reader.find_session(external_id=id, space=space)
        except InvalidInput:  # Several subjects have one with this id.
            session = reader.find_session(external_id=id, space=space, subject=subject) if subject else None
        if session and session.subject in subjects:
            every = MemoryFilter(session_id=session.id, statuses=["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"])
            turns = (each for each in reader.memories(every) if (each.origin, each.version) == ("WRITTEN", 1))
            yield from likenesses(id, turns)


def _erased_under_hooks_keys(named: Sequence[Names]) -> Iterator[str]:
    """Only the agent that used a key can ask after it, and only as it was confined. So each host asks for itself."""
    for (host, subject), own in groupby(named, lambda each: (each.host, each.subjects[0])):
        if host and (hooks := saved(host)) and hooks.key:
            sought = [{"identity": each.identities[0], "idempotencyKey": key} for each in own for key in each.hook_keys]
            with suppress(Unavailable, Unauthenticated):  # It was connected to another server.
                for some in sliced(sought, limits.BATCH):
                    found = Server(hooks, SECONDS).call(_PRESENCE, subject, None, of=some, space=hooks.space)
                    yield from (each["identity"] for each, its in zip(some, found, strict=True) if its == "ERASED")


def _sought(names: Names) -> list[Sought]:
    sought = [Sought(identity=each, subject=subject) for subject in names.subjects for each in names.identities]
    sought[0]["idempotency_key"] = names.key
    return sought
