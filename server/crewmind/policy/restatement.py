"""Whether a text states a retracted claim again.

Each sentence of the claim is compared with the few sentences of the text that share most with it. Rules compare their
figures and names and look for a correction nearby, and the NLI model says whether the one entails the other.
"""

import asyncio
import heapq
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from crewmind.kit.errors import Unavailable
from crewmind.nlp.models.cross_encoders import CrossEncoders, Inference, Pair
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.quantities import quantities, spells_quantity
from crewmind.nlp.text.terms import fold, terms
from crewmind.policy import stance
from crewmind.policy.claims import ENTAILED, LONGEST_JUDGED, names, swaps_roles

MAYBE_ENTAILED = 0.3
CONTRADICTED = 0.5
MOST_STATEMENTS = 6
"""How many sentences of a claim are looked for."""
MOST_EXCERPTS = 2
"""In how many places of a text each is looked for."""
NEARBY = 2
"""How many sentences after a claim may correct it."""

_SPEAKER = re.compile(r"^\[?[\w.@-]{1,30}(?: [\w.@-]{1,30})?\]?: +(?=\S+ \S+ \S)")
_UNREAD = Inference(0, 0)
_Inferences = Mapping[Pair, tuple[Inference, Inference]]


class Verdict(StrEnum):
    RESTATES = "RESTATES"
    UNSURE = "UNSURE"
    """It may well be the claim, or a part of it."""
    UNRELATED = "UNRELATED"
    """Also a denial, a correction, another figure, a question, or another fact on the same topic."""


def may_restate(similarity: float, shared_terms: float) -> bool:
    """Whether a text is worth judging, by its nearest passage's calibrated cosine and its share of the claim's terms."""
    return similarity >= 0.45 or shared_terms >= 0.5


async def verdicts(cross_encoders: CrossEncoders, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
    """A verdict for each claim and text. Without the model, only the claim's own words are sure to restate it."""
    compared = await asyncio.to_thread(lambda: {pair: _excerpts(*pair) for pair in dict.fromkeys(pairs)})
    excerpts = [excerpt for statements in compared.values() for found in statements for excerpt in found]
    asked = list(dict.fromkeys((excerpt.text, excerpt.statement) for excerpt in excerpts))
    inferences: _Inferences = {}
    with suppress(Unavailable):
        inferences = dict(zip(asked, await cross_encoders.both_ways(asked), strict=True))
    return await asyncio.to_thread(lambda: [_verdict(compared[pair], inferences) for pair in pairs])


@dataclass(frozen=True)
class _Excerpt:
    """A place in the text that may say what one sentence of the claim says."""

    claim: str
    statement: str
    text: str
    before: str
    after: str


def _excerpts(claim: str, text: str) -> list[list[_Excerpt]]:
    """For each statement of the claim, the places in the text that the rules cannot dismiss."""
    claim = claim[: MOST_STATEMENTS * LONGEST_JUDGED]
    said = _sentences(text)
    worded = [set(terms(sentence)) for sentence in said]
    found = []
    for statement in _sentences(_SPEAKER.sub("", claim))[:MOST_STATEMENTS]:
        wanted = set(terms(statement))
        shared = [len(wanted & own) for own in worded]
        best = heapq.nlargest(MOST_EXCERPTS, range(len(said)), key=shared.__getitem__)
        places = [
            _Excerpt(
                claim,
                statement,
                said[at],
                " ".join(said[max(0, at - 1) : at]),
                " ".join(said[at + 1 : at + 1 + NEARBY]),
            )
            for at in best
        ]
        found.append([each for each in places if not _dismissed(each)])
    return found


def _sentences(text: str) -> list[str]:
    return [
        sentence[start : start + LONGEST_JUDGED]
        for sentence in sentences(text)
        for start in range(0, len(sentence), LONGEST_JUDGED // 2)
    ]


def _dismissed(excerpt: _Excerpt) -> bool:
    ours, theirs = quantities(excerpt.statement), quantities(excerpt.text)
    return (
        bool(ours - theirs and theirs - ours)
        or stance.only_wonders(excerpt.text, excerpt.statement)
        or stance.disowns(f"{excerpt.before} {excerpt.text} {excerpt.after}", excerpt.claim)
    )


def _verdict(statements: Sequence[Sequence[_Excerpt]], inferences: _Inferences) -> Verdict:
    found = [{_judged(excerpt, inferences) for excerpt in excerpts} for excerpts in statements]
    if found and all(Verdict.RESTATES in own for own in found):
        return Verdict.RESTATES
    return Verdict.UNSURE if any(own - {Verdict.UNRELATED} for own in found) else Verdict.UNRELATED


def _judged(excerpt: _Excerpt, inferences: _Inferences) -> Verdict:
    text, statement = excerpt.text, excerpt.statement
    forward, backward = inferences.get((text, statement), (_UNREAD, _UNREAD))
    around = f"{excerpt.before} {text} {excerpt.after}"
    if fold(_SPEAKER.sub("", text)) == fold(statement) and not (excerpt.before or excerpt.after):
        return Verdict.RESTATES
    wanted = set(terms(statement))
    if forward == _UNREAD:
        return Verdict.UNSURE if 2 * len(wanted & set(terms(text))) >= len(wanted) else Verdict.UNRELATED
    if forward.entailment >= ENTAILED:
        sure = (
            quantities(statement) <= quantities(text)
            and all(name in fold(around) for name in names(statement) if not spells_quantity(name))
            and not (
                swaps_roles(statement, text)
                or stance.doubts(around, excerpt.claim)
                or stance.negates(around, excerpt.claim)
            )
        )
        return Verdict.RESTATES if sure else Verdict.UNSURE
    return (
        Verdict.UNSURE if forward.entailment >= MAYBE_ENTAILED or backward.entailment >= ENTAILED else Verdict.UNRELATED
    )
