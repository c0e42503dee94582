"""The local reader: a multilingual encoder with an adapter, which training/ makes."""

from crewmind.nlp.models.onnx import adapted
from crewmind.nlp.models.segments import Segment, segments, windows
from crewmind_graph.facts import IN_A_PROFILE, Category, Fact

NAME = "crewmind-reader-1"
"""Stored with each reading. A retrained reader gets the next number."""

SURE = 0.7
ASSERTED = 0.4
SHORT_ANSWER = 200
_JOINERS = " \t\n,;:，、；-–—"


def read(text: str, question: str = "") -> list[Fact]:
    """A person's facts, in order. `question` is what the turn before asked."""
    alone = _facts(text)
    if not question or len(text) > SHORT_ANSWER:
        return alone
    lasting = [fact for fact in alone if fact.category in IN_A_PROFILE]
    return [
        fact.model_copy(update={"answers": True})
        if fact.category in IN_A_PROFILE and not any(each.start <= fact.start < each.end for each in lasting)
        else fact
        for fact in _facts(text, question)
    ]


def _facts(text: str, question: str = "") -> list[Fact]:
    model, facts = adapted("reader"), list[Fact]()
    for window in windows(model.tokenizer, text, question):
        for segment in segments(text, window, model.run_ids([token.id for token in window])):
            words = segment.span.of(text)
            if (category := _category(segment)) and any(map(str.isalnum, words)):
                start = segment.span.end - len(words.lstrip(_JOINERS))
                fact = Fact(start=start, end=start + len(words.strip(_JOINERS)), category=category)
                if facts and _is_a_fragment(text, facts[-1], fact):
                    fact = facts.pop().model_copy(update={"end": fact.end})
                facts.append(fact)
    return facts


def _is_a_fragment(text: str, before: Fact, fact: Fact) -> bool:
    """A word or two that follow a fact with only a space between are the rest of it."""
    runs_on = text[before.end : fact.start] == " " and text[before.end - 1].isalnum()
    return runs_on and len(fact.of(text).split()) <= 2


def _category(segment: Segment) -> Category | None:
    """That it lasts must be sure, whichever of the lasting sorts it is."""
    chances = segment.chances
    for sorts in (IN_A_PROFILE, (Category.FORGET,), (Category.DECISION,)):
        if sum(chances[each] for each in sorts) >= SURE:
            return max(sorts, key=chances.__getitem__)
    return Category.STATEMENT if 1 - chances["none"] >= ASSERTED else None
