"""Every name that the server may know a row by. They go by what it says, so they hold when its file grows."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from crewmind.transfer.files.rows import Row
from crewmind_client.credentials import mask
from crewmind_client.hooks import identities
from crewmind_client.hooks.files import digest as hook_digest
from crewmind_client.hooks.repository import fitted
from crewmind_client.models import Memory
from crewmind_graph.speakers import role_of

Count = Callable[[str], int]
"""How many times it has now been given that digest."""


class Names(NamedTuple):
    identities: list[str]
    """The first is the one that it is stored with."""
    subjects: list[str | None]
    """Those that another import of it may have given it."""
    key: str
    """The idempotency key that it had before there were identities."""
    likeness: str | None = None
    """What `likenesses` gives, if its session holds it with no identity."""
    host: str = ""
    hook_keys: Sequence[str] = ()
    """The idempotency keys that the host's hook may have given it, before there were identities."""

    def of_pieces(self, count: int) -> Iterator["Names"]:
        """Each has identities of its own, and goes by those of the whole too."""
        for own in zip(*(identities.pieces(each, count) for each in self.identities), strict=True):
            yield self._replace(identities=list(dict.fromkeys([*own, *self.identities])))


def names_of(row: Row, space: str, count: Count) -> Names:
    said, given = row.said, row.memory.get("subject")
    keyed = digest([said, row.session, space])
    key, subjects = f"{keyed}-{(number := count(keyed))}", [given or row.inferred.get("subject")]
    if row.session is None:
        return Names([f"{digest(said)}-{number}"], subjects, key)
    role = role_of(row.memory.get("role") or row.inferred.get("role"), said.get("speaker"))
    # A hook knows who spoke only by role, and its clock is not the transcript's.
    who, time = (role, None) if row.is_hosted else (said.get("speaker"), said.get("occurredAt"))
    when, masked = [_instant(datetime.fromisoformat(time))] if time else [], mask(said["content"])
    written, kept = (identities.words(row.session, who, text, *when) for text in (said["content"], masked))
    own = identities.turn(written, count(f"{given} {written}"))
    unnumbered = identities.turn(identities.words(row.session, role, masked), identities.ANY_TIME)
    others = [] if given else [None, own_subject(row.session)]
    likeness = identities.turn(kept, count(f"{given} {kept} masked"))
    hook_keys = [hook_digest(subjects[0], place, written) for place in row.hook_places]
    return Names([own, unnumbered], list(dict.fromkeys(subjects + others)), key, likeness, row.host, hook_keys)


def names_in(session: str, rows: Iterable[Row], space: str) -> Iterator[tuple[Names, Row]]:
    """The rows as they would be in another session."""
    times = Counter[str]()

    def count(said: str) -> int:
        times[said] += 1
        return times[said]

    return ((names_of(row, space, count), row) for row in (replace(each, session=session) for each in rows))


def own_subject(session: str) -> str:
    """For a conversation that names nobody."""
    return fitted(f"conversation:{session}")


def likenesses(session: str, turns: Iterable[Memory]) -> Iterator[str]:
    """Of a session's stored turns, in each way that a row may be named."""
    times = Counter[str]()
    for turn in turns:
        text = mask(turn.content)
        for words in {
            identities.words(session, turn.role, text),
            identities.words(session, turn.speaker, text),
            identities.words(session, turn.speaker, text, _instant(turn.occurred_at)),
        }:
            times[words] += 1
            yield identities.turn(words, times[words])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _instant(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()
