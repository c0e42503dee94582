"""How each candidate matches the question on its own, as one column of numbers for each aspect."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import Trait
from crewmind.recall.evidence import Candidate, Question, Statistics, term_weight
from crewmind.recall.occurrences import Counts, Occurrences

Column = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_SHARE = 0.5
# Scaling to the best candidate must not make a match of noise.
_LEAST_BEST_SIMILARITY = 0.3
_TELLING_WEIGHT = 7.0
_DAY = 86_400


class Match:
    def __init__(self, question: Question, candidates: Sequence[Candidate], statistics: Statistics) -> None:
        self._question = question
        self._candidates = candidates
        self._traits = np.array([candidate.traits for candidate in candidates])
        self._idf = {
            term: term_weight(frequency, statistics.size)
            for term in question.terms
            if (frequency := statistics.frequencies.get(term))
        }
        self._speakers = _named_speakers(question, candidates)
        self._speaker_terms = {term for name in self._speakers.values() for term in name}
        self._found = Occurrences(list(self._idf), [candidate.terms for candidate in candidates])
        counts = self._found.counts()
        exact = [index for index, term in enumerate(self._idf) if term in question.identifiers]

        self.shares: Column = np.array(list(self._idf.values())) / (sum(self._idf.values()) or 1)
        """Each query term's share of the query's weight, among the terms that the scope holds."""
        self.has_terms: Column = np.minimum(counts, 1.0)
        """Candidates by those terms."""
        self.similarity = relative(np.maximum([each.similarity for each in candidates], 0), _LEAST_BEST_SIMILARITY)
        self.keywords = relative(self._bm25(counts))
        self.identifiers: Column = self.has_terms[:, exact].sum(axis=1) / max(len(exact), 1)

    def phrases(self) -> Column:
        """Word order: "Dana paid Lee" is not "Lee paid Dana"."""
        pairs = [phrase.split() for phrase in self._question.phrases]
        # Every labelled turn opens with its speaker's name, which makes no phrase with the word after it.
        pairs = [pair for pair in pairs if self._speaker_terms.isdisjoint(pair)] or pairs
        return self._found.pairs_held(pairs) / max(len(pairs), 1)

    def topic(self) -> Column:
        """It opens with rare terms of the query, as a title does, and nothing else opens with those and more."""
        of_speakers = sum(1 << index for index, term in enumerate(self._idf) if term in self._speaker_terms)
        openings = self._found.openings() & ~of_speakers
        column = np.zeros(len(openings))
        distinct = set(openings.tolist()) - {0}
        for opening in distinct:
            if not any(opening & other == opening != other for other in distinct):
                weight = sum(idf for index, idf in enumerate(self._idf.values()) if opening >> index & 1)
                rivals = openings == opening
                column[rivals] = min(1, weight / _TELLING_WEIGHT) ** 2 / sqrt(rivals.sum())
        return column

    def speakers(self) -> list[Column]:
        """For each speaker whom the query names, in its order: they said it, or it tells of them impersonally."""
        if not self._speakers:
            return []
        speakers = np.array([candidate.speaker or "" for candidate in self._candidates], dtype=object)
        impersonal = np.where(speakers == "", 1, 1 - self.has(Trait.PERSONAL))
        holds = dict(zip(self._idf, self.has_terms.T, strict=True))
        return [
            np.maximum(speakers == speaker, impersonal * holds.get(name[0], 0))
            for speaker, name in self._speakers.items()
        ]

    def has(self, trait: int) -> Column:
        return np.asarray(self._traits & int(trait) != 0, dtype=float)

    def answer_type(self) -> Column:
        """How many it has of the traits that the question's form asks for."""
        wanted = [self.has(trait) for trait in Trait(self._question.wants)]
        return sum(wanted, np.zeros(len(self._traits))) / sqrt(max(len(wanted), 1))

    def _bm25(self, counts: Counts) -> Column:
        lengths = self._found.lengths + 1
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / lengths.mean())
        scores: Column = (counts / (counts + damping[:, None])) @ self.shares
        return scores


def relative(column: Column, least_best: float = 1e-9) -> Column:
    scaled: Column = column / max(float(column.max()), least_best)
    return scaled


def days_away(question: Question, candidates: Sequence[Candidate]) -> Column:
    """From the nearest period that the question names, to when each was said or to a period that it tells of.

    Events are told afterwards, so what was said earlier counts double. A vague period is half its surplus away.
    Days begin and end where each was written.
    """
    gaps = np.full(len(candidates), np.inf)
    if question.periods:
        times = np.array([candidate.occurred_at for candidate in candidates], dtype=float)
        owners = np.repeat(np.arange(len(candidates)), [len(each.tells_of) // 2 for each in candidates])
        since, until = np.array([time for each in candidates for time in each.tells_of]).reshape(-1, 2).T
        offsets = np.array([candidate.utc_offset for candidate in candidates])
        for offset in set(offsets.tolist()):
            for start, end in question.periods_at(offset):
                away = np.maximum(2 * (start - times), times - end)
                apart = np.maximum(np.maximum(start - until, since - end), 0)
                np.minimum.at(away, owners, apart + np.maximum((until - since) - (end - start), 0) / 2)
                gaps = np.where(offsets == offset, np.minimum(gaps, away), gaps)
    days: Column = np.maximum(gaps, 0) / _DAY
    return days


def _named_speakers(question: Question, candidates: Sequence[Candidate]) -> dict[str, list[str]]:
    """The speakers whom the query names, in full or by first name, in its order and with the terms that it uses."""
    asked = set(question.terms)
    named: dict[str, list[str]] = {}
    for speaker in dict.fromkeys(candidate.speaker for candidate in candidates):
        if speaker and (name := terms(speaker)):
            if asked.issuperset(name):
                named[speaker] = name
            elif name[0] in asked and speaker.split()[0] in question.names:
                named[speaker] = name[:1]
    return dict(sorted(named.items(), key=lambda item: question.terms.index(item[1][0])))
