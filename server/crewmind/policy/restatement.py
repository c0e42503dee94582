"""Whether a text states a retracted claim again. benchmarks/restatement.py measures it.

The judge compares each sentence of the claim with the text, or with the parts of a long one that share most with it.
Figures are compared exactly.
"""

import asyncio
import heapq
from collections.abc import Mapping, Sequence
from enum import StrEnum

from crewmind.nlp.claims import LONGEST_JUDGED, SURE, normalised
from crewmind.nlp.judge import Judge
from crewmind.nlp.models import cross_encoders
from crewmind.nlp.models.cross_encoders import Pair
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.quantities import only_numbers_differ, quantities, units_differ
from crewmind.nlp.text.terms import terms

NEAR = 0.4
POSSIBLE = 0.1
MOST_STATEMENTS = 6
"""How many sentences of a claim the judge is asked about."""
MOST_EXCERPTS = 2
READ_WHOLE = 400

_Judged = Mapping[Pair, cross_encoders.Verdict]


class Verdict(StrEnum):
    RESTATES = "RESTATES"
    UNSURE = "UNSURE"
    """It may well be the claim, or a part of it."""
    UNRELATED = "UNRELATED"
    """Also a denial, a correction, another figure, a question, or another fact on the same topic."""


def may_restate(similarity: float, shared_terms: float) -> bool:
    """Whether a text is worth judging, by its nearest passage's calibrated cosine and its share of a claim's terms."""
    return similarity >= NEAR or shared_terms >= 0.5


async def verdicts(judge: Judge, pairs: Sequence[Pair]) -> list[Verdict]:
    """A verdict for each claim and text. Raises `Unavailable` if the model fails, since no answer is no verdict."""
    unequal = [pair for pair in dict.fromkeys(pairs) if normalised(pair[0]) != normalised(pair[1])]
    questions = await asyncio.to_thread(lambda: {pair: _questions(*pair) for pair in unequal})
    asked = [question for own in questions.values() for of_a_statement in own for question in of_a_statement]
    judged = dict(zip(asked, await judge.compare_locally(asked), strict=True))
    return [_verdict(*pair, questions[pair], judged) if pair in questions else Verdict.RESTATES for pair in pairs]


def _statements(claim: str) -> list[str]:
    every = sentences(claim)
    return [each[:LONGEST_JUDGED] for each in every if len(terms(each)) > 1] or every


def _questions(claim: str, text: str) -> list[list[Pair]]:
    """For each of the claim's first sentences and its last, the places where the text may say it."""
    *first, last = _statements(claim) or [claim]
    statements = [*first[: MOST_STATEMENTS - 1], last]
    if len(text) <= READ_WHOLE:
        # Agents write many notes on one pattern, and the judge would take seconds to clear them all.
        return [[] if only_numbers_differ(statement, text) else [(statement, text)] for statement in statements]
    parts = [part for sentence in sentences(text) for part in _overlapping_parts(sentence)]
    worded = [set(terms(part)) for part in parts]
    return [[(statement, each) for each in _excerpts(statement, parts, worded)] for statement in statements]


def _overlapping_parts(sentence: str) -> list[str]:
    step = READ_WHOLE // 2
    return [sentence[at : at + READ_WHOLE] for at in range(0, max(len(sentence) - step, 1), step)]


def _excerpts(statement: str, parts: Sequence[str], worded: Sequence[set[str]]) -> list[str]:
    """Each has what follows it, and the text's opening and end, any of which may take it back."""
    wanted, last = set(terms(statement)), len(parts) - 1
    shared = [len(wanted & own) for own in worded]
    best = heapq.nlargest(MOST_EXCERPTS, range(len(parts)), key=shared.__getitem__)
    places = (sorted({0, at, min(at + 1, last), last}) for at in best if 2 * shared[at] >= shared[best[0]])
    return [" ".join(parts[at] for at in own) for own in places]


def _verdict(claim: str, text: str, questions: Sequence[Sequence[Pair]], judged: _Judged) -> Verdict:
    found = [{_of_a_statement(*pair, judged[pair]) for pair in own} for own in questions]
    unasked = _statements(claim)[MOST_STATEMENTS - 1 : -1]
    if all(Verdict.RESTATES in own for own in found) and all(each in text for each in unasked):
        return Verdict.RESTATES
    return Verdict.UNSURE if any(own - {Verdict.UNRELATED} for own in found) else Verdict.UNRELATED


def _of_a_statement(statement: str, text: str, verdict: cross_encoders.Verdict) -> Verdict:
    if not any(verdict):  # The judge does not read the language.
        wanted = set(terms(statement))
        return Verdict.UNSURE if 2 * len(wanted.intersection(terms(text))) >= len(wanted) else Verdict.UNRELATED
    if verdict.same >= SURE and quantities(statement) <= quantities(text) and not units_differ(statement, text):
        return Verdict.RESTATES
    return Verdict.UNSURE if verdict.same >= POSSIBLE else Verdict.UNRELATED
