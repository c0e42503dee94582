"""Undoing a fact's retraction: the version that was left without the fact gets a successor that has it again."""

from collections.abc import Sequence
from typing import NamedTuple

from crewmind.core.errors import Conflict
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.gate import Gate
from crewmind.policy.sources import source_keys
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit
from crewmind_graph import lineage, memories, retractions, spaces, suspects
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Memory, Status, Tier

REINSTATED = "The retraction of a fact was undone."


class Reinstatement(NamedTuple):
    retracted: Memory
    current: str
    changes: dict[str, object]
    analysis: Analysis


@service
class Reinstater:
    database: Database
    analyser: Analyser
    gate: Gate
    texts: Texts

    async def prepare(self, crew: str, retraction: str) -> list[Reinstatement]:
        """A memory gets its old text back. If it has been changed since, the fact is added at its end."""
        prepared = []
        for ids in await retractions.left_without_facts(self.database, crew, retraction):
            found = await memories.fetch_unchecked(self.database, ids)
            if len(versions := await self.texts.without_lost(found[id] for id in ids if id in found)) < len(ids):
                continue
            (old, old_text), (rest, _), (current, text) = versions
            if current.id == rest.id:
                text, facts = old_text, tuple(each.model_copy(update={"withdrawn": False}) for each in old.facts or ())
                changes: dict[str, object] = {"author": old.author, "original": old.original}
            else:
                (text, facts), changes = _appended(old, old_text, text, current.facts or ()), {}
            changes |= {"content": text, "facts": facts}
            prepared.append(Reinstatement(old, current.id, changes, await self.analyser.analyse_one(text)))
        return prepared

    async def store(self, commit: Commit, actor: str, prepared: Sequence[Reinstatement]) -> None:
        """The words passed their space's policy when they were first written."""
        for each in prepared:
            current = (await memories.fetch_unchecked(commit.tx, [each.current])).get(each.current)
            if current is None or current.superseded_at:
                raise Conflict("A memory that told the fact has just been changed. Send the request again.")
            homes = await spaces.by_ids(commit.tx, [current.space])
            await self.gate.admit(commit, [await _entry(commit, current, each)], homes, importer=actor)


def _appended(old: Memory, old_text: str, text: str, facts: Sequence[Fact]) -> tuple[str, tuple[Fact, ...]]:
    for fact in old.facts or ():
        if fact.withdrawn and (words := fact.of(old_text)) not in text:
            text = f"{text} {words}"
            moved = {"start": len(text) - len(words), "end": len(text), "withdrawn": False}
            facts = [*facts, fact.model_copy(update=moved)]
    return text, tuple(facts)


async def _entry(commit: Commit, current: Memory, reinstatement: Reinstatement) -> Entry:
    """The version without the fact started clean, so this one takes up the lineage of the one with it."""
    old, id = reinstatement.retracted.id, new_id()
    before, since = await lineage.inheritance(commit.tx, old), await lineage.inheritance(commit.tx, current.id)
    taints = (await retractions.of_memories(commit.tx, [current.id])).get(current.id, [])
    fresh = {"id": id, "created_at": commit.tick(), "version": current.version + 1, "reason": REINSTATED}
    fresh |= {"status": Status.QUARANTINED if taints else Status.ACTIVE, "tier": Tier.HOT}
    fresh |= dict.fromkeys(("cold_key", "cold_reads", "imported_id"))
    return Entry(
        current.model_copy(update=fresh | reinstatement.changes),
        reinstatement.analysis,
        parents={**before.parents, **since.parents},
        sources=source_keys(current.crew, current.sources),
        taints=taints,
        features=since.features,
        replaces=current,
        is_correction=True,
        exposures=[each._replace(memory=id) for each in await suspects.exposures_of(commit.tx, [old, current.id])],
    )
