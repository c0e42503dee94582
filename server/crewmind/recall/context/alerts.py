"""What a context warns an agent of: what has been withdrawn, and which of its notes to recheck."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.ids import handle
from crewmind.core.services import service
from crewmind.memories.frame import Notice, quotation
from crewmind.memories.reading import MemoryReader
from crewmind.recall.context.packing import Alert
from crewmind.retraction.rechecks import Rechecks
from crewmind.retraction.service import Retractions
from crewmind.store.texts import Texts
from crewmind_graph import lineage, retractions
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Status

NOTICE_PERIOD = timedelta(days=30)
WITHDRAWN = 100
RECHECKS = 50
QUOTED = 5
"""The most of each sort that a context quotes."""
REMINDER_CHARACTERS = 160
"""Enough to know a withdrawn memory by."""
QUOTED_CHARACTERS = 400


@dataclass(frozen=True)
class Alerts:
    withdrawn: Sequence[str]
    """Memories that the agent was given, and that have been retracted or quarantined since."""
    rechecks: Sequence[Memory]
    offered: Sequence[Alert]
    """The most urgent first."""
    unquoted: frozenset[Notice]
    """The sorts of which there are more than are offered."""


@service
class Alerter:
    clock: Clock
    database: Database
    memory_reader: MemoryReader
    rechecks: Rechecks
    retractions: Retractions
    texts: Texts

    async def alerts_for(self, caller: Caller) -> Alerts:
        scope = caller.scope(self.clock())
        withdrawn, asked = await asyncio.gather(
            retractions.given_then_tainted(self.database, scope, caller.id, scope.now - NOTICE_PERIOD, WITHDRAWN),
            self.rechecks.asked_of(caller, RECHECKS),
        )
        if not (withdrawn or asked):
            return Alerts([], [], [], frozenset())
        causes = await self.rechecks.reasons(caller, [memory.id for memory in asked[:QUOTED]])
        readable = await self.memory_reader.by_ids(caller, withdrawn)
        given = sorted(
            (readable[id] for id in withdrawn if id in readable), key=lambda each: each.status is not Status.RETRACTED
        )
        # What a recheck is about comes first, however long ago it was withdrawn.
        behind = [cause for own in causes.values() for cause in own if cause.status is not Status.ACTIVE]
        gone = list({memory.id: memory for memory in (*behind, *given)}.values())
        questions = [await self._question(memory, causes[memory.id]) for memory in asked[:QUOTED]]
        in_turn = zip_longest(await self._withdrawals(caller, gone[:QUOTED]), questions)
        counts = {Notice.WITHDRAWN: len(gone), Notice.RECHECK: len(asked)}
        unquoted = frozenset(notice for notice, count in counts.items() if count > QUOTED)
        return Alerts(withdrawn, asked, [each for pair in in_turn for each in pair if each], unquoted)

    async def _withdrawals(self, caller: Caller, gone: Sequence[Memory]) -> list[Alert]:
        """A reason or a correction that several share is given with the first."""
        explained = await asyncio.gather(*(self._explained(caller, memory) for memory in gone))
        alerts: list[Alert] = []
        said: set[str] = set()
        for memory, (reason, correction) in zip(gone, explained, strict=True):
            reminder = await self._text(memory, REMINDER_CHARACTERS)
            lines = [quotation(reminder, marks=[f"{memory.status.lower()} {handle(memory.id)}"])]
            if reason and reason not in said:
                said.add(reason)
                lines.append(quotation(_shortened(reason, QUOTED_CHARACTERS), marks=["reason"]))
            quoted = [memory]
            if correction and correction.id not in said:
                said.add(correction.id)
                text = await self._text(correction, QUOTED_CHARACTERS)
                lines.append(quotation(text, marks=[f"correction {handle(correction.id)}"]))
                quoted.append(correction)
            alerts.append(Alert(Notice.WITHDRAWN, "\n".join(lines), quoted))
        return alerts

    async def _explained(self, caller: Caller, memory: Memory) -> tuple[str | None, Memory | None]:
        """Why it was withdrawn and what holds now, each if the caller may read it."""
        covering = await retractions.covering(self.database, memory.id)
        reasons = [await self.retractions.reason_of(caller, each) for each in covering]
        corrected = [memory.id, *(each.correction for each in covering if each.correction)]
        versions = await self.memory_reader.related(caller, corrected, lineage.VERSIONS)
        current = (each for id in corrected for each in versions[id] if each.status is Status.ACTIVE)
        return " ".join([each for each in reasons if each][-QUOTED:]), next(current, None)

    async def _question(self, memory: Memory, causes: Sequence[Memory]) -> Alert:
        because = " ".join(handle(cause.id) for cause in causes[:QUOTED]) or "a memory that you cannot read"
        marks = [f"id {handle(memory.id)}", f"because of {because}"]
        return Alert(Notice.RECHECK, quotation(await self._text(memory, QUOTED_CHARACTERS), marks=marks), [memory])

    async def _text(self, memory: Memory, most: int) -> str:
        return _shortened(await self.texts.shown(memory), most)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}…"
