"""One readable scope held in memory, answering exactly what the server asks of Neo4j."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from benchmarks.datasets import Turn
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.text.dates import told_periods
from crewmind.nlp.text.entities import entities, entity_key
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import traits
from crewmind.recall import ranking
from crewmind.recall.evidence import (
    FEW_MENTIONS,
    MAX_FREQUENCY,
    MAX_MENTIONS,
    MAX_SIZE,
    Candidate,
    Links,
    Mention,
    Question,
    Statistics,
    focus,
    read_question,
    term_weight,
)
from crewmind_graph.gists import date_facets
from crewmind_graph.speakers import is_program, role_of

NOW = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Pool:
    """Everything that `rank` is given for one query."""

    question: Question
    candidates: list[Candidate]
    statistics: Statistics
    links: Links | None


class Store:
    def __init__(self, turns: Sequence[Turn], embedder: Embedder, derivations: Sequence[tuple[str, str]] = ()) -> None:
        self._embedder = embedder
        self._derivations = derivations
        self._memories: dict[str, Candidate] = {}
        self._sessions: dict[str, list[str]] = defaultdict(list)
        self._entities: dict[str, list[str]] = {}
        self._mentioned_in: dict[str, list[str]] = defaultdict(list)
        self._passages: dict[str, range] = {}
        self._owners: list[str] = []
        self._dates: dict[str, set[str]] = {}
        texts: list[str] = []
        for turn in turns:
            self._add(turn)
            own = passages(turn.content)
            self._passages[turn.id] = range(len(texts), len(texts) + len(own))
            self._owners += [turn.id] * len(own)
            texts += own
        self._vectors = embedder.encode(texts, query=False)
        self._terms = [" ".join(terms(text)) for text in texts]
        self._postings: dict[str, list[int]] = defaultdict(list)
        for passage, joined in enumerate(self._terms):
            for term in set(joined.split()):
                self._postings[term].append(passage)

    def pool(self, text: str, expand: bool = True, focused: bool = True) -> Pool:
        question = read_question(text, NOW)
        frequencies = {term: min(len(self._postings.get(term, ())), MAX_FREQUENCY) for term in question.terms}
        statistics = Statistics(min(len(self._terms), MAX_SIZE), frequencies)
        vector = self._embedder.encode([focus(question, statistics) if focused else text], query=True)[0]
        cosines = self._vectors @ vector
        matches = np.zeros(len(cosines))
        for term, frequency in frequencies.items():
            matches[self._postings.get(term, [])] += term_weight(frequency, statistics.size)
        nearest = np.argsort(-cosines, kind="stable")[: ranking.DEPTH]
        matching = [passage for passage in np.argsort(-matches, kind="stable")[: ranking.DEPTH] if matches[passage]]
        dates = set(date_facets(question.periods))
        dated = [self._passages[id][0] for id, own in self._dates.items() if own & dates]
        dated = sorted(dated, key=lambda passage: -cosines[passage])[: ranking.DEPTH]
        retrieved = dict.fromkeys(map(int, [*nearest, *matching, *dated]))

        def described(memories: Iterable[str]) -> list[Candidate]:
            found = []
            for memory in dict.fromkeys(memories):
                own = self._passages[memory]
                shown = [passage for passage in own if passage in retrieved] or [own[0]]
                similarity = self._embedder.calibrate(float(max(cosines[passage] for passage in shown)))
                joined = " ".join(self._terms[passage] for passage in shown)
                found.append(self._memories[memory]._replace(similarity=similarity, terms=joined))
            return found

        direct = [self._owners[passage] for passage in retrieved]
        if not expand:
            return Pool(question, described(direct), statistics, None)
        chosen = ranking.seeds(question, described(direct), statistics)
        links = self._links(question, chosen)
        reached = [
            *(neighbour for seed in chosen for neighbour in self._neighbours(seed)),
            *(memory for pair in links.derivations for memory in pair),
            *(mention.memory for mention in links.mentions),
        ]
        return Pool(question, described([*direct, *reached]), statistics, links)

    def _add(self, turn: Turn) -> None:
        position = None
        if turn.session is not None:
            position = len(self._sessions[turn.session])
            self._sessions[turn.session].append(turn.id)
        occurred_at = (turn.occurred_at or NOW).timestamp()
        role = role_of(None, turn.speaker)
        told = told_periods(turn.content, turn.occurred_at or NOW) if not is_program(role) else []
        form = len(turn.content), traits(turn.content), turn.speaker, turn.session, position, occurred_at, role
        self._memories[turn.id] = Candidate(
            turn.id, 0.0, "", *form, [time.timestamp() for each in told for time in each]
        )
        self._dates[turn.id] = set(date_facets((start.timestamp(), end.timestamp()) for start, end in told))
        self._entities[turn.id] = [entity_key(name) for name in entities(turn.content)]
        for entity in self._entities[turn.id]:
            self._mentioned_in[entity].append(turn.id)

    def _neighbours(self, memory: str) -> list[str]:
        session, position = self._memories[memory].session, self._memories[memory].position
        if session is None or position is None:
            return []
        return self._sessions[session][max(0, position - 2) : position + 3]

    def _links(self, question: Question, seeds: list[str]) -> Links:
        asked: list[tuple[str, str | None]] = [(entity, None) for entity in question.entities]
        for seed in seeds[: ranking.ENTITY_SEEDS]:
            asked += [(entity, seed) for entity in self._entities[seed] if entity not in question.entities]
        mentions = [
            Mention(entity, memory, self._entities[memory][0] == entity, len(memories), seed)
            for entity, seed in asked
            if len(memories := self._mentioned_in.get(entity, [])) <= MAX_MENTIONS
            for memory in memories
            if memory != seed and (len(memories) <= FEW_MENTIONS or self._entities[memory][0] == entity)
        ]
        return Links([pair for pair in self._derivations if pair[0] in seeds or pair[1] in seeds], mentions)
