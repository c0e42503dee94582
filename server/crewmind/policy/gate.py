"""The one way in. Every memory, however it was made, is masked, weighed, tainted, sealed and inserted here."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import Forbidden
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import as_released, with_plain_facts
from crewmind.nlp.told_dates import dates_told_in
from crewmind.policy.exposing import Exposer
from crewmind.policy.masking import mask_entry
from crewmind.policy.rules import shortfalls
from crewmind.policy.screening import Screen
from crewmind.policy.sources import site_keys
from crewmind.policy.weighing import Backing, Claim, Weigher
from crewmind.store.actions import Action
from crewmind.store.passage_cache import PassageCache
from crewmind.store.seal import seal, text_digest
from crewmind.store.status import mark_descendants_stale, sync_status
from crewmind.store.writer import Commit
from crewmind_graph import insertion, lineage, memories, retractions, suspects
from crewmind_graph.indexed import Indexed
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Memory, Origin, Status
from crewmind_graph.spaces import Space


class PolicyRefusal(Forbidden):
    def __init__(self, memory: Memory, reasons: Sequence[str]) -> None:
        super().__init__(" ".join(reasons))
        self.memory = memory


@service
class Gate:
    analyser: Analyser
    exposer: Exposer
    keyring: Keyring
    passage_cache: PassageCache
    screen: Screen
    weigher: Weigher

    async def admit(
        self, commit: Commit, entries: Sequence[Entry], spaces: Mapping[str, Space], importer: str | None = None
    ) -> list[Memory]:
        """All of the entries or none. `spaces` must hold theirs, as they stand under the lock.

        What an admin imports was weighed and tainted where it was first written, and keeps that status.
        """
        for entry in entries:
            await mask_entry(self.analyser, spaces[entry.memory.space], entry)
            given = as_released(entry.memory) if importer else entry.memory
            entry.memory = with_plain_facts(given, given.content or "")
            entry.change(unchecked_since=None if entry.memory.facts == () else given.created_at)
            entry.change(relations=None, tagged_by="")
            if importer:  # An export lists a memory's keyphrases, and not which of them its writer gave.
                entry.analysis = entry.analysis._replace(named=())
            entry.told_dates = dates_told_in(entry.memory, entry.memory.content or "")
        if importer is None:
            for entry in entries:
                await self._apply_policy(commit, spaces[entry.memory.space], entry)
            await _inherit_taint(commit, entries)
            if commit.furthest > commit.now:
                await _follow_future_sources(commit, entries)
        if commit.taint_mark:
            await self.screen.screen(commit, entries, importer)
            await self.exposer.expose(commit, entries, spaces, is_import=importer is not None)
        for entry in entries:
            entry.change(suspect=False, within_reach=False)
            self._seal(commit, entry, importer or _actor(entry.memory))
        await insertion.insert(commit.tx, entries)
        await _retire_replaced(commit, entries, importer)
        await _mark_exposed(commit, [entry for entry in entries if entry.exposures])
        written = [Indexed.of(entry) for entry in entries]
        self.passage_cache.note_written(written)
        commit.written += written
        return [entry.memory for entry in entries]

    async def _apply_policy(self, commit: Commit, space: Space, entry: Entry) -> None:
        """What falls short is refused, unless it has a session to be held for."""
        memory = entry.memory
        if not space.is_gated or memory.held_for or memory.origin is Origin.PROMOTED:  # A promotion has been weighed.
            return
        if memory.written_by_model:  # No policy has seen a model's words, so they wait for a promotion.
            entry.change(held_for=memory.session)
        elif memory.origin is not Origin.SUMMARY:  # An extract says nothing that its turns do not.
            claim = Claim(memory.content or "", entry.analysis.passages[0].vector)
            backing = Backing(memory.author, memory.created_at, list(entry.parents), list(entry.sources))
            support = await self.weigher.weigh(commit.tx, memory.crew, claim, [backing])
            if reasons := shortfalls(space, support, reviewed=False):
                if entry.replaces or not memory.session:
                    raise PolicyRefusal(memory, reasons)
                entry.change(held_for=memory.session)

    def _seal(self, commit: Commit, entry: Entry, actor: str | None) -> None:
        salt = secrets.token_hex(12)
        entry.change(salt=salt, text_digest=text_digest(self.keyring, salt, entry.memory.content or ""))
        memory = entry.memory
        commit.record(
            Action.MEMORY_WRITTEN if memory.version == 1 else Action.MEMORY_REVISED,
            actor,
            memory=memory.id,
            space=memory.space,
            status=memory.status,
            digest=seal(self.keyring, memory, entry.parents),
        )


async def _inherit_taint(commit: Commit, entries: Sequence[Entry]) -> None:
    """A new version brings the old one's taint with it, so what has been released stays so."""
    parents = {id for entry in entries if not entry.replaces for id in entry.parents}
    of_parents = await retractions.of_memories(commit.tx, list(parents))
    cited = [{*entry.sources, *site_keys(commit.crew, entry.memory.sources)} for entry in entries]
    of_sources = await retractions.of_sources(commit.tx, list(set[str]().union(*cited)))
    for entry, keys in zip(entries, cited, strict=True):
        taints = set(entry.taints)
        for key in keys:
            taints.update(of_sources.get(key, ()))
        for id in () if entry.replaces else entry.parents:
            taints.update(of_parents.get(id, ()))
        entry.taints = list(taints)
        entry.change(status=Status.QUARANTINED if taints else Status.ACTIVE)


async def _follow_future_sources(commit: Commit, entries: Sequence[Entry]) -> None:
    """A memory is recorded after all that it rests on, even what a wrong clock has dated ahead."""
    for entry in entries:
        earlier = [*entry.parents, *([entry.replaces.id] if entry.replaces else [])]
        times = [each.created_at for each in (await lineage.relatives(commit.tx, earlier)).values()] if earlier else []
        if times and max(times) >= entry.memory.created_at:
            commit.furthest += timedelta(microseconds=1)
            entry.change(created_at=commit.furthest)


async def _retire_replaced(commit: Commit, entries: Sequence[Entry], importer: str | None) -> None:
    for entry in entries:
        if old := entry.replaces:
            new = entry.memory
            await lineage.supersede(commit.tx, old.id, new.id, entry.independent)
            await sync_status(commit, importer or _actor(new), [old.id])
            if not (importer or new.origin.is_automatic):
                await mark_descendants_stale(commit, old, new)


async def _mark_exposed(commit: Commit, entries: Sequence[Entry]) -> None:
    edges = [each for entry in entries for each in entry.exposures]
    for retraction in {each.retraction for each in edges if each.likelihood is not None}:
        await suspects.advance(commit.tx, retraction)
    stored = await memories.fetch_unchecked(commit.tx, [entry.memory.id for entry in entries])
    for entry in entries:
        entry.change(suspect=stored[entry.memory.id].suspect, within_reach=stored[entry.memory.id].within_reach)


def _actor(memory: Memory) -> str | None:
    return None if memory.origin.is_automatic else memory.author
