"""What is left of a memory when a fact is erased from it. It is a new memory, since all the old one's versions go."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.facts.editing import edited
from crewmind.facts.redaction import Redaction
from crewmind.memories.inputs import stored_metadata
from crewmind.nlp.analyser import Analyser
from crewmind.policy.gate import Gate
from crewmind.policy.sources import source_keys
from crewmind.reading.readings import Assertion, Readings
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit
from crewmind_graph import insertion, lineage, memories, retractions, suspects
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Memory, Status, Tier


class Remainder(NamedTuple):
    old: Memory
    id: str
    text: str
    facts: tuple[Fact, ...]
    tags: list[str]
    metadata: str | None
    analysis: Analysis
    is_doubtful: bool
    """It may still tell the fact, somewhere besides its text."""


@service
class Remainders:
    clock: Clock
    database: Database
    analyser: Analyser
    gate: Gate
    readings: Readings
    texts: Texts

    async def prepare(self, caller: Caller, taken: Sequence[Assertion]) -> list[Remainder]:
        """Of the latest version of each. What the server made is made again from what is left."""
        ids = list({each.memory.id for each in taken if not each.memory.origin.is_automatic})
        versions = await lineage.related(self.database, caller.scope(self.clock()), ids, lineage.VERSIONS)
        latest = {last.id: last for own in versions.values() for last in own if not last.superseded_at}
        found, tellings = [], sorted({each.words for each in taken}, key=len, reverse=True)
        for old in await self.readings.read(list(latest.values())):
            changed = [each.fact for each in taken if each.memory.id == old.id]
            text, facts = edited(await self.texts.read(old), old.facts or (), changed)
            if text:
                found.append(await self._remainder(old, text, facts, tellings))
        return found

    async def _remainder(self, old: Memory, text: str, facts: tuple[Fact, ...], tellings: Sequence[str]) -> Remainder:
        named = [name for fact in facts for name in (fact.head, fact.tail) if name]
        redaction = Redaction(tellings, stays=(text, old.subject, old.speaker or ""))
        tags, metadata = redaction.tags(old.tags), redaction.metadata(json.loads(old.metadata or "null"))
        is_doubtful = bool(old.attachment) or redaction.may_tell(tags, metadata, old.sources, old.category)
        analysis = await self.analyser.analyse_one(text, named)
        return Remainder(old, new_id(), text, facts, tags, stored_metadata(metadata), analysis, is_doubtful)

    async def store(self, remainders: Sequence[Remainder], commit: Commit, caller: Caller) -> None:
        """Each keeps its author, place and status. It passed its space's policy when it said more."""
        current = await memories.fetch_unchecked(commit.tx, [each.old.id for each in remainders])
        if any(each.old.id not in current or current[each.old.id].superseded_at for each in remainders):
            raise Conflict("A memory that tells the fact has just been changed. Send the request again.")
        entries = [await _entry(commit, each._replace(old=current[each.old.id])) for each in remainders]
        stored = await self.gate.admit(commit, entries, caller.spaces, importer=caller.id)
        await insertion.stitch(
            commit.tx, [(each.session, each.position + 1) for each in stored if each.position is not None]
        )


async def _entry(commit: Commit, remainder: Remainder) -> Entry:
    old, id = remainder.old, remainder.id
    inherited = await lineage.inheritance(commit.tx, old.id)
    taints = (await retractions.of_memories(commit.tx, [old.id])).get(old.id, [])
    fresh = {"id": id, "content": remainder.text, "facts": remainder.facts, "created_at": commit.tick(), "version": 1}
    fresh |= {"tags": remainder.tags, "metadata": remainder.metadata}
    fresh |= {"status": Status.QUARANTINED if taints else Status.ACTIVE, "tier": Tier.HOT}
    fresh |= dict.fromkeys(("reason", "original", "cold_key", "cold_reads", "imported_id"))
    return Entry(
        old.model_copy(update=fresh),
        remainder.analysis,
        parents={parent: {} for parent in inherited.parents},
        sources=source_keys(old.crew, old.sources),
        taints=taints,
        features=inherited.features,
        is_correction=True,
        exposures=[each._replace(memory=id) for each in await suspects.exposures_of(commit.tx, [old.id])],
    )
