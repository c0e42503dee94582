"""Holds each new memory against the claims that its crew has withdrawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import takewhile

import numpy as np
from cachetools import LRUCache
from more_itertools import chunked

from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.restatement import Verdict, may_restate
from crewmind.policy.restatement_check import Pair, RestatementCheck
from crewmind.store.passage_cache import PassageCache
from crewmind.store.writer import Commit, Unprepared
from crewmind_graph import claims, memories, retractions
from crewmind_graph.database import Database, Runner
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Status
from crewmind_graph.search import IndexedPassage
from crewmind_graph.suspects import Exposure, Through

READ_AT_ONCE = 5_000
"""More claims than this are read outside the crew's lock."""
CREWS_KEPT = 50


class _Index:
    """A crew's withdrawn claims, by meaning and by term."""

    def __init__(self, mark: str | None, passages: Sequence[IndexedPassage]) -> None:
        self.mark = mark
        self.passages = {each.id: each for each in passages}
        self._ids = list(self.passages)
        self._subjects = np.array([each.subject for each in passages], dtype=object)
        self._vectors = np.array([each.vector for each in passages])
        self._sizes = np.array([len(set(each.terms.split())) or 1 for each in passages])
        self._holders: dict[str, list[int]] = defaultdict(list)
        for row, passage in enumerate(passages):
            for term in set(passage.terms.split()):
                self._holders[term].append(row)

    def near(self, entry: Entry, calibrate: Callable[[float], float]) -> list[str]:
        """All that it may restate, likeliest first. A claim about one subject is no claim about anything else."""
        if not self._ids:
            return []
        passages = entry.analysis.passages
        cosines = (self._vectors @ np.array([each.vector for each in passages]).T).max(axis=1)
        own = {term for each in passages for term in each.terms.split()}
        shares = np.zeros(len(self._ids))
        for row, count in Counter(row for term in own for row in self._holders.get(term, ())).items():
            shares[row] = count / self._sizes[row]
        rows = np.flatnonzero((self._subjects == "") | (self._subjects == entry.memory.subject))

        def is_near(row: int) -> bool:
            return may_restate(calibrate(float(cosines[row])), float(shares[row]))

        # Either measure is enough, so each one's order is followed for as long as it finds any.
        near = {row for by in (cosines, shares) for row in takewhile(is_near, rows[np.argsort(-by[rows])])}
        return [self._ids[row] for row in sorted(near, key=lambda row: (-max(cosines[row], shares[row]), row))]


@service
class Screen:
    database: Database
    analyser: Analyser
    passage_cache: PassageCache
    restatement_check: RestatementCheck

    async def screen(self, commit: Commit, entries: Sequence[Entry], importer: str | None) -> None:
        """One that restates a claim takes its taint, and one that may do so is suspect."""
        index, calibrate = await self._index(commit), self.analyser.embedder.calibrate
        near = [
            (entry, id)
            for entry in entries
            if not (entry.is_correction or entry.memory.is_tainted)
            for id in index.near(entry, calibrate)
        ]
        found = await memories.fetch_unchecked(commit.tx, list({id for _, id in near}))
        # An export's own retractions say for themselves what they cover.
        withdrawn = {id for id, claim in found.items() if claim.is_tainted and not (importer and claim.imported_id)}
        near = [(entry, id) for entry, id in near if id in withdrawn]
        pairs = [Pair(found[id], entry.memory, list(entry.parents)) for entry, id in near]
        judged = await self.restatement_check.judge(commit.tx, pairs, importer)
        taints = await retractions.of_memories(commit.tx, list(withdrawn))
        for (entry, id), verdict in zip(near, judged, strict=True):
            if verdict is Verdict.RESTATES:
                entry.restates.update(taints[id])
                entry.taints = list({*entry.taints, *taints[id]})
                entry.change(status=Status.QUARANTINED)
            elif verdict is Verdict.UNSURE:
                entry.exposures += [Exposure(entry.memory.id, id, each, Through.WORDING, 1) for each in taints[id]]

    async def _index(self, commit: Commit) -> _Index:
        if (index := self._indexes.get(commit.crew) or _Index(None, [])).mark == commit.taint_mark:
            return index
        ids = await claims.withdrawn(commit.tx, commit.crew)
        if sum(id not in index.passages for id in ids) > READ_AT_ONCE:
            raise Unprepared(partial(self._load, self.database, commit.crew, None, ids))
        await self._load(commit.tx, commit.crew, commit.taint_mark, ids)
        return self._indexes[commit.crew]

    async def _load(self, runner: Runner, crew: str, mark: str | None, ids: Sequence[str]) -> None:
        known = dict(self._indexes[crew].passages) if crew in self._indexes else {}
        for missing in chunked([id for id in ids if id not in known], READ_AT_ONCE):
            known |= await self.passage_cache.read(runner, missing)
        self._indexes[crew] = _Index(mark, [known[id] for id in ids if id in known])

    @cached_property
    def _indexes(self) -> LRUCache[str, _Index]:
        return LRUCache(CREWS_KEPT)

    def clear(self) -> None:
        self._indexes.clear()
