"""Gathers a claim's lineage from the graph, echoes included, and weighs it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from crewmind.core.clock import Clock
from crewmind.core.errors import Damaged, NotFound
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.claims import LONGEST_JUDGED, figures_differ, normalised
from crewmind.policy.rules import shortfalls
from crewmind.policy.witnesses import Statement, Support, support
from crewmind.store.receipts import Receipts
from crewmind.store.texts import Texts
from crewmind_graph import agents, lineage, memories, processes, receipts, search, spaces
from crewmind_graph.database import Runner
from crewmind_graph.lineage import Relative
from crewmind_graph.scope import Scope, Selection
from crewmind_graph.search import Query
from crewmind_graph.spaces import Space

# Calibrated similarities to the claim.
ON_TOPIC = 0.45
RESTATES = 0.7
FIRST_DEPTH = 100


@dataclass(frozen=True)
class Claim:
    text: str
    vector: Query


@dataclass(frozen=True)
class Backing:
    """One agent's statement of the claim, which need not be stored yet."""

    author: str
    at: datetime
    parents: Sequence[str]
    sources: Sequence[str] = ()


@service
class Weigher:
    clock: Clock
    receipts: Receipts
    analyser: Analyser
    texts: Texts

    async def gather_receipts(self, space: Space) -> None:
        """Call before the commit: echoes are found through receipts, which may still be in a process's memory."""
        if space.is_gated:
            await self.receipts.collect(space.crew)
        else:
            await self.receipts.flush()

    async def stored_claim(self, runner: Runner, memory: str) -> Claim:
        if (found := await lineage.with_vector(runner, memory)) is None:
            raise NotFound("The memory")
        stored, vector = found
        return Claim(await self.texts.read(stored), np.array(vector, dtype=np.float32))

    async def weigh(
        self, runner: Runner, crew: str, claim: Claim, backings: Sequence[Backing], without: Collection[str] = ()
    ) -> Support:
        """`without` are memories about to be retracted or erased, which count as tainted already."""
        authors = {agent.id: agent for agent in await agents.by_ids(runner, crew, [each.author for each in backings])}
        claims = {f"claim {number}": backing for number, backing in enumerate(backings)}
        times = {id: backing.at for id, backing in claims.items()}
        statements = {
            id: Statement(id, each.author, authors[each.author].trust, each.parents, each.sources, on_topic=True)
            for id, each in claims.items()
        }

        wording, word_for_word = normalised(claim.text), set[str]()

        async def add_lineage(ids: Sequence[str]) -> None:
            for id, ancestor in (await lineage.evidence(runner, ids, claim.vector)).items():
                times[id] = ancestor.created_at
                on_topic = ancestor.cosine is not None and self.analyser.embedder.calibrate(ancestor.cosine) >= ON_TOPIC
                if on_topic and len(claim.text) <= LONGEST_JUDGED:
                    text = (ancestor.short and await self.texts.unless_lost(ancestor.short)) or ""
                    # "The limit is 100" is no evidence that the limit is 500, however alike they are.
                    on_topic = not figures_differ(claim.text, text)
                    if normalised(text) == wording and (ancestor.tainted or id in without):
                        word_for_word.add(id)
                said = (id, ancestor.author, ancestor.trust, ancestor.parents, ancestor.sources, on_topic)
                statements.setdefault(
                    id,
                    Statement(*said, ancestor.tainted or ancestor.is_exposed or id in without, ancestor.cosine is None),
                )

        await add_lineage([parent for backing in backings for parent in backing.parents])
        declared, examined = set(statements), set[str]()
        while True:  # What an echo repeats may itself be an echo.
            found = support(statements, list(claims))
            uncited = [each for each in found.witnesses if not each.sources and each.id not in examined]
            examined.update(each.id for each in uncited)
            heard = await self._heard_before(runner, crew, claim, uncited, times)
            if not heard:
                repeats = found.is_hearsay and bool(word_for_word - declared)
                return replace(found, repeats_tainted=repeats)
            await add_lineage(list({id for ids in heard.values() for id in ids} - statements.keys()))
            for id, earlier in heard.items():
                repeated = [each for each in earlier if statements[each].on_topic and times[each] < times[id]]
                statements[id] = replace(statements[id], parents=[*statements[id].parents, *repeated])

    async def survives(self, runner: Runner, crew: str, copy: Relative, gone: Collection[str]) -> bool:
        """Whether a corroborated memory still passes its space's policy without the contributors that are `gone`."""
        rest = {id: proposer for id, proposer in copy.contributors if id not in gone}
        if not rest or copy.space is None:
            return False
        clean = [
            id for id, memory in (await memories.fetch_unchecked(runner, list(rest))).items() if not memory.is_tainted
        ]
        if not clean:
            return False
        backings = [Backing(rest[id], copy.created_at, [id]) for id in clean]
        try:
            claim = await self.stored_claim(runner, copy.id)
        except Damaged:  # Nothing can be shown to support it.
            return False
        support = await self.weigh(runner, crew, claim, backings, without=gone)
        return not shortfalls(await spaces.by_id(runner, copy.space), support, reviewed=True)

    async def _heard_before(
        self, runner: Runner, crew: str, claim: Claim, witnesses: Sequence[Statement], times: Mapping[str, datetime]
    ) -> dict[str, list[str]]:
        """For each witness, the statements of the claim that its author had been given before it wrote."""
        if not witnesses:
            return {}
        readable = await spaces.once_readable(runner, list({each.author for each in witnesses}))
        selection = Selection(Scope(tuple(readable), None, self.clock()), any_status=True)
        restating = await self._restating(runner, selection, claim)
        given = await receipts.first_given(runner, restating)
        heard = {
            witness.id: [id for id, agent, at in given if agent == witness.author and at <= times[witness.id]]
            for witness in witnesses
        }
        # Where a process died with its author's receipts in hand, a witness may have been given any of them.
        for gap in await processes.gaps(runner, crew) if restating else ():
            if doubted := [each.id for each in witnesses if gap.may_explain(each.author, times[each.id])]:
                found = await lineage.relatives(runner, restating)
                for witness in doubted:
                    heard[witness] += [id for id, each in found.items() if each.created_at <= gap.until]
        return {id: earlier for id, earlier in heard.items() if earlier}

    async def _restating(self, runner: Runner, selection: Selection, claim: Claim) -> list[str]:
        """All that say the claim. However many they are, the one that was given may be the last."""
        depth = FIRST_DEPTH
        while True:
            near = await search.nearest(runner, selection, claim.vector, depth)
            found = [id for id, cosine in near.items() if self.analyser.embedder.calibrate(cosine) >= RESTATES]
            if len(found) < len(near) or 2 * len(found) < depth:
                return found
            depth *= 4
