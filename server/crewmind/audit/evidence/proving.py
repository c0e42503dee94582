"""Finds a case's events and receipts in the crew's chain, checks them, and proves that they are there."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from more_itertools import chunked

from crewmind.audit.chain import Anchor, Broken, ChainHead, PublicEvent
from crewmind.audit.evidence.documents import Proof, Stretch
from crewmind.audit.evidence.gathering import Case, require_room
from crewmind.audit.receipt_check import ReceiptCheck
from crewmind.audit.verification import STEP, Verifier, Walk
from crewmind.core import merkle
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.receipt_chains import digest_of
from crewmind_graph import agents
from crewmind_graph.agents import Agent
from crewmind_graph.database import Database
from crewmind_graph.events import Event
from crewmind_graph.inquiries import Period
from crewmind_graph.receipts import Receipt


class Proven(NamedTuple):
    events: Sequence[Event]
    receipts: Sequence[Receipt]
    proof: Proof


@service
class Prover:
    database: Database
    verifier: Verifier
    receipt_check: ReceiptCheck

    async def prove(self, crew: str, case: Case, kept: ChainHead | None) -> Proven:
        """Raises `Broken` if the chain, or anything of the case, fails the checks that need the audit key."""
        await self.verifier.anchor(crew)
        walk, memories = Walk(crew), {memory.id for memory in case.findings.memories}
        events, landmarks = [], {}
        async for sound in self.verifier.sound_events(walk, kept):
            for event in sound:
                if case.concerns(event) or (event.memory in memories and _bears_on_status(event)):
                    events.append(event)
                if event.action == Action.READS_ANCHORED or event.seq in (sound[-1].seq, kept and kept.sequence):
                    landmarks[event.seq] = event
            require_room(len(events))
        await self._check_memories(crew, memories, events)
        receipts, stretches = await self._reads(crew, case, walk)
        needed = {len(walk.leaves), *(stretch.anchor for stretch in stretches), *([kept.sequence] if kept else [])}
        supports = [landmarks[number] for number in sorted(needed - {event.seq for event in events})]
        subtrees = await asyncio.to_thread(merkle.proof, walk.leaves, [each.seq - 1 for each in (*events, *supports)])
        proof = Proof(
            head=await asyncio.to_thread(walk.head),
            events=list(map(PublicEvent.of, supports)),
            subtrees=[(*span, hash.hex()) for span, hash in subtrees.items()],
            stretches=stretches,
        )
        return Proven(events, [*case.unchained, *receipts], proof)

    async def _check_memories(self, crew: str, shown: set[str], events: Sequence[Event]) -> None:
        writes = [event for event in events if event.digest]
        for unwritten in shown - {event.memory for event in writes}:
            raise Broken("No event wrote this memory.", memory=unwritten)
        for some in chunked(writes, STEP):
            await self.verifier.check_memories(crew, some)

    async def _reads(self, crew: str, case: Case, walk: Walk) -> tuple[list[Receipt], list[Stretch]]:
        members = await agents.of_crew(self.database, crew)
        if period := case.period:
            [agent] = (each for each in members if each.id == case.id)
            receipts, stretches = await self._of(agent, walk, lambda receipt: period.since <= receipt.at < period.until)
            return receipts, _around(period, stretches)
        receipts, stretches, read = [], [], {memory.id for memory in case.read}
        # Every agent's, since one that has been taken off a memory's readers still has its receipts.
        for agent in members if read else ():
            own, its_stretches = await self._of(agent, walk, lambda receipt: not read.isdisjoint(receipt.memories))
            numbers = {receipt.number for receipt in own}
            receipts += own
            stretches += [each for each in its_stretches if not numbers.isdisjoint(_numbers(each))]
            require_room(len(receipts))
        return sorted(receipts, key=lambda receipt: receipt.at), stretches

    async def _of(
        self, agent: Agent, walk: Walk, wanted: Callable[[Receipt], bool]
    ) -> tuple[list[Receipt], list[Stretch]]:
        """The agent's anchored receipts that are wanted, and all of its chain in stretches."""
        anchors: Mapping[int, Anchor] = walk.anchors[agent.id]
        receipts: list[Receipt] = []
        stretches: list[Stretch] = []
        waiting: list[tuple[str, Receipt]] = []
        async for previous, receipt in self.receipt_check.sound(agent, anchors):
            if waiting and waiting[-1][1].hash != previous:  # Those between have just aged out.
                waiting, stretches, receipts = [], [], []
            waiting.append((previous, receipt))
            if anchor := anchors.get(receipt.number or 0):
                start, first = waiting[0]
                links = [(each.at, digest_of(each)) for _, each in waiting]
                stretch = Stretch(
                    agent=agent.id, first=first.number or 0, previous=start, links=links, anchor=anchor.sequence
                )
                stretches.append(stretch)
                receipts += [each for _, each in waiting if wanted(each)]
                waiting = []
        return receipts, stretches


def _bears_on_status(event: Event) -> bool:
    return event.status is not None or event.action == Action.RECHECK_ANSWERED


def _numbers(stretch: Stretch) -> range:
    return range(stretch.first, stretch.first + len(stretch.links))


def _around(period: Period, stretches: Sequence[Stretch]) -> list[Stretch]:
    """With one more at each end, whose times show that no read of the period lies beyond."""
    times = [[at for at, _ in stretch.links] for stretch in stretches]
    first = next((place for place, own in enumerate(times) if max(own) >= period.since), len(times))
    last = max((place for place, own in enumerate(times) if min(own) < period.until), default=-1)
    return list(stretches[max(first - 1, 0) : last + 2])
