"""Holds each new memory against the claims that its crew has withdrawn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from crewmind.kit.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.corrections import corrects
from crewmind.policy.echoes import Echoes, Pair
from crewmind.policy.restatement import Verdict, may_restate
from crewmind.store.passage_cache import PassageCache
from crewmind.store.writer import Commit
from crewmind_graph import claims, memories, retractions
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Status
from crewmind_graph.search import IndexedPassage
from crewmind_graph.suspects import Exposure, Through

MOST_CLAIMS = 5_000
CLAIMS_COMPARED = 10
"""For each new memory."""
CREWS_KEPT = 50


class _Index:
    """A crew's withdrawn claims, by meaning and by term."""

    def __init__(self, mark: str | None, passages: Sequence[IndexedPassage]) -> None:
        self.mark = mark
        self.ids = [each.id for each in passages]
        self._vectors = np.array([each.vector for each in passages])
        self._sizes = np.array([len(set(each.terms.split())) or 1 for each in passages])
        self._holders: dict[str, list[int]] = defaultdict(list)
        for row, passage in enumerate(passages):
            for term in set(passage.terms.split()):
                self._holders[term].append(row)

    def nearest(self, analysis: Analysis) -> list[tuple[str, float, float]]:
        """Each with its cosine to the nearest passage, and the share of its terms that the text holds."""
        if not self.ids:
            return []
        cosines = (self._vectors @ np.array([each.vector for each in analysis.passages]).T).max(axis=1)
        own = {term for each in analysis.passages for term in each.terms.split()}
        shares = np.zeros(len(self.ids))
        for row, count in Counter(row for term in own for row in self._holders.get(term, ())).items():
            shares[row] = count / self._sizes[row]
        best = np.argsort(-np.maximum(cosines, shares), kind="stable")[:CLAIMS_COMPARED]
        return [(self.ids[row], float(cosines[row]), float(shares[row])) for row in best]


@service
class Screen:
    analyser: Analyser
    passage_cache: PassageCache
    echoes: Echoes

    async def screen(self, commit: Commit, entries: Sequence[Entry], importer: str | None) -> None:
        """One that restates a claim takes its taint, one that may do so is suspect, and a correction is not."""
        index, calibrate = await self._index(commit), self.analyser.embedder.calibrate
        near = [
            (entry, id)
            for entry in entries
            if not (entry.is_correction or entry.memory.is_tainted)
            for id, cosine, share in index.nearest(entry.analysis)
            if may_restate(calibrate(cosine), share)
        ]
        found = await memories.fetch_unchecked(commit.tx, list({id for _, id in near}))
        # An export's own retractions say for themselves what they cover.
        standing = {id for id, claim in found.items() if claim.is_tainted and not (importer and claim.imported_id)}
        near = [(entry, id) for entry, id in near if id in standing]
        pairs = [Pair(found[id], entry.memory, list(entry.parents)) for entry, id in near]
        judged = await self.echoes.judge(commit.tx, pairs, importer)
        taints = await retractions.of_memories(commit.tx, list(standing))
        for (entry, id), verdict in zip(near, judged, strict=True):
            if verdict is Verdict.RESTATES:
                entry.restates.update(taints[id])
                entry.taints = list({*entry.taints, *taints[id]})
                entry.change(status=Status.QUARANTINED)
            elif verdict is Verdict.UNSURE:
                entry.exposures += [Exposure(entry.memory.id, id, each, Through.WORDING) for each in taints[id]]
            elif corrects(found[id].content or "", entry.memory.content or ""):
                entry.exposures = [each for each in entry.exposures if each.cause != id]

    async def _index(self, commit: Commit) -> _Index:
        index = self._indexes.pop(commit.crew, None)
        if index is None or index.mark != commit.taint_mark:
            ids = await claims.latest(commit.tx, commit.crew, MOST_CLAIMS)
            index = _Index(commit.taint_mark, list((await self.passage_cache.read(commit.tx, ids)).values()))
        self._indexes[commit.crew] = index
        if len(self._indexes) > CREWS_KEPT:
            del self._indexes[next(iter(self._indexes))]
        return index

    @cached_property
    def _indexes(self) -> dict[str, _Index]:
        return {}

    def clear(self) -> None:
        self._indexes.clear()
