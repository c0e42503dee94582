"""Whether a text states a retracted claim again.

Each sentence of the claim is compared with the few sentences of the text that share most with it. Rules compare their
figures and names and look for a correction nearby, and the NLI model says whether the one entails the other.
benchmarks/restatement.py measures the result.
"""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache

from crewmind.nlp.models.cross_encoders import CrossEncoders, Inference, Pair
from crewmind.nlp.text.entities import entities
from crewmind.nlp.text.quantities import in_digits, quantities, units_differ
from crewmind.nlp.text.terms import words
from crewmind.policy import stance
from crewmind.policy.claims import ENTAILED, normalised, swaps_roles
from crewmind.policy.excerpts import Excerpt, Sentences

NEAR = 0.4
LIKELY = 0.5
POSSIBLE = 0.15
MOST_STATEMENTS = 6
"""How many sentences of a claim the model is asked about."""

_SPEAKER = re.compile(r"^\[?[\w.@-]{1,30}(?: [\w.@-]{1,30})?\]?: +(?=\S+ \S+ \S)")
_CLAUSE_END = re.compile(r"[,;:] | [-–—] | (?=\()")
_CURRENCY = re.compile(r"[$€£¥₹]")
_UNREAD = Inference(0, 0)
"""The model does not read the language."""
_Inferences = Mapping[Pair, tuple[Inference, Inference]]


class Verdict(StrEnum):
    RESTATES = "RESTATES"
    UNSURE = "UNSURE"
    """It may well be the claim, or a part of it."""
    UNRELATED = "UNRELATED"
    """Also a denial, a correction, another figure, a question, or another fact on the same topic."""


def may_restate(similarity: float, shared_terms: float) -> bool:
    """Whether a text is worth judging, by its nearest passage's calibrated cosine and its share of a claim's terms."""
    return similarity >= NEAR or shared_terms >= 0.5


async def verdicts(cross_encoders: CrossEncoders, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
    """A verdict for each claim and text. Raises `Unavailable` if the model fails, since no answer is no verdict."""

    def compare() -> tuple[dict[Pair, _Comparison], list[Pair]]:
        split = cache(Sentences)
        found = {pair: _Comparison(split(_SPEAKER.sub("", pair[0])), split(pair[1])) for pair in dict.fromkeys(pairs)}
        return found, list(dict.fromkeys(question for each in found.values() for question in each.questions()))

    compared, asked = await asyncio.to_thread(compare)
    answers = await cross_encoders.both_ways([(in_digits(one), in_digits(other)) for one, other in asked])
    inferences = dict(zip(asked, answers, strict=True))
    return await asyncio.to_thread(lambda: [compared[pair].verdict(inferences) for pair in pairs])


class _Comparison:
    """One claim with one text."""

    def __init__(self, claim: Sentences, text: Sentences) -> None:
        telling = [each for each, own in zip(claim.texts, claim.terms, strict=True) if len(own) > 1] or claim.texts
        statements = telling[:-1][: MOST_STATEMENTS - 1] + telling[-1:]
        self._own = set(map(normalised, claim.texts))
        self._own_in_digits = {normalised(in_digits(each)) for each in statements}
        self._claim = " ".join(statements)
        said = [{normalised(each), normalised(_SPEAKER.sub("", each))} for each in text.texts]
        has_every_sentence = self._own <= set().union(*said)
        self._is_copy = has_every_sentence and all(self._own & each for each in said)
        nearest = [text.nearest(statement) for statement in statements]
        self._excerpts = [[each for each in own if self._is_open(each)] for own in nearest]
        # A heading or a last word may take back all of the text, and the sentences not asked about may differ.
        self._in_doubt = (
            any(self._is_disowned(each) for own in nearest for each in own)
            or stance.disowns("\n".join(self._others([*text.texts[:1], *text.texts[1:][-1:]])), self._claim)
            or (len(telling) > MOST_STATEMENTS and not has_every_sentence)
        )

    def questions(self) -> Iterator[Pair]:
        for own in self._excerpts:
            for excerpt in own:
                yield from ((each, excerpt.statement) for each in (excerpt.text, *self._remarks(excerpt)))

    def verdict(self, inferences: _Inferences) -> Verdict:
        found = [{self._judged(excerpt, inferences) for excerpt in own} for own in self._excerpts]
        if found and not self._in_doubt and all(Verdict.RESTATES in own for own in found):
            return Verdict.RESTATES
        return Verdict.UNSURE if any(own - {Verdict.UNRELATED} for own in found) else Verdict.UNRELATED

    def _is_open(self, excerpt: Excerpt) -> bool:
        """The rules alone cannot dismiss it."""
        text, statement = excerpt.text, excerpt.statement
        return not (
            _each_has_more(quantities(statement), quantities(text))
            or _each_has_more(set(_CURRENCY.findall(statement)), set(_CURRENCY.findall(text)))
            or stance.wonders(_clauses(excerpt)[0], statement)
            or self._is_disowned(excerpt)
        )

    def _is_disowned(self, excerpt: Excerpt) -> bool:
        return stance.disowns("\n".join([excerpt.text, *self._others(excerpt.after)]), excerpt.statement)

    def _others(self, sentences: Sequence[str]) -> list[str]:
        """Those that are not the claim's own."""
        unlike = (each for each in sentences if normalised(each) not in self._own)
        return [each for each in unlike if normalised(in_digits(each)) not in self._own_in_digits]

    def _remarks(self, excerpt: Excerpt) -> list[str]:
        """The sentences after it that seem to be about it."""
        wanted = set(words(excerpt.statement))
        return [
            each for each in self._others(excerpt.after) if stance.comments(each) or wanted.intersection(words(each))
        ]

    def _judged(self, excerpt: Excerpt, inferences: _Inferences) -> Verdict:
        text, statement = excerpt.text, excerpt.statement
        forward, backward = inferences.get((text, statement), (_UNREAD, _UNREAD))
        entailed = forward.entailment >= (LIKELY if backward.entailment >= ENTAILED else ENTAILED)
        if (self._is_copy or (entailed and _has_particulars(excerpt))) and self._is_asserted(excerpt, inferences):
            return Verdict.RESTATES
        if entailed:
            return Verdict.UNSURE
        ours, theirs, wanted = quantities(statement), quantities(text), set(words(in_digits(statement)))
        if stance.negates(text, statement) or (ours and not ours & theirs):
            return Verdict.UNRELATED
        if forward == _UNREAD:
            plausible = len(wanted.intersection(words(in_digits(text)))) >= 0.5 * len(wanted)
        else:
            plausible = forward.entailment >= POSSIBLE or backward.entailment >= LIKELY
        return Verdict.UNSURE if plausible else Verdict.UNRELATED

    def _is_asserted(self, excerpt: Excerpt, inferences: _Inferences) -> bool:
        """Nothing around it so much as hints at a correction."""
        text, statement, remarks = excerpt.text, excerpt.statement, self._remarks(excerpt)
        before, after = " ".join(self._others(excerpt.before)), " ".join(self._others(excerpt.after))
        contradicted = (inferences.get((each, statement), (_UNREAD,))[0].contradiction >= LIKELY for each in remarks)
        rival_figure = quantities(statement) and quantities(" ".join(remarks)) - quantities(self._claim)
        clause, *rest = _clauses(excerpt)
        says_no_more = inferences.get((text, statement), (_UNREAD, _UNREAD))[1].entailment >= LIKELY
        hedged = stance.embeds(clause, statement) or any(map(stance.comments, rest))
        goes_on = after or ";" in text or quantities(text) - quantities(self._claim)
        return not (
            stance.doubts(" ".join([before, text, *self._others(excerpt.after[:1]), *remarks]), self._claim)
            or stance.negates(" ".join([text, *remarks]), self._claim)
            or stance.disowns(before, self._claim)
            or (stance.reports(text, self._claim) and goes_on)
            or (hedged and not (says_no_more or self._is_copy))
            or any(map(stance.comments, self._others(excerpt.after[:1])))
            or rival_figure
            or any(contradicted)
        )


def _clauses(excerpt: Excerpt) -> list[str]:
    """The clause that shares most with the statement, and those after it that share nothing."""
    wanted, clauses = set(words(excerpt.statement)), _CLAUSE_END.split(excerpt.text)
    shared = [len(wanted.intersection(words(clause))) for clause in clauses]
    main = shared.index(max(shared))
    return [clauses[main], *(clauses[at] for at in range(main + 1, len(clauses)) if not shared[at])]


def _has_particulars(excerpt: Excerpt) -> bool:
    """The statement's figures, and each of its names at least in short, in the same roles."""
    text, statement = excerpt.text, excerpt.statement
    if normalised(statement) in normalised(text):
        return True
    present = set(words(" ".join([*excerpt.before, text])))
    named = (words(name) for name in entities(statement) if not quantities(name))
    return (
        quantities(statement) <= quantities(text)
        and all(present.intersection(name) for name in named if name)
        and not (units_differ(statement, text) or swaps_roles(statement, text))
    )


def _each_has_more(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours - theirs and theirs - ours)
