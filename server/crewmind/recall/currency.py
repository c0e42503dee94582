"""Puts what holds now before what it outdates, and the two sides of a dispute together. See docs/ranking.md."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from crewmind.kit.text_caches import text_cache
from crewmind.nlp.text.attributes import attributes_asked
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.statements import statements
from crewmind.nlp.text.terms import words
from crewmind.policy.updates import Clash, Said, clashes
from crewmind.recall.evidence import Question
from crewmind.recall.hits import Hit
from crewmind.recall.rivals import SHORT, likely_updates
from crewmind_graph.speakers import is_program

MOST_COMPARED = 60
_EARLIER = re.compile(
    r"\b(?:used? to|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|prior|at first|in the past"
    r"|(?:old|first|last) (?:job|address|home|employer|one)|(?:did|was|were)\b.*\b(?:before|old|leave|from\W*$)"
    r"|(?:has|have|did)\b.*\bchanged?\W*$)",
    re.IGNORECASE,
)
_PAST_TENSE = re.compile(r"\b(?:did(?! (?:i|we|you) (?:say|tell|mention))|was|were)\b", re.IGNORECASE)


def settled(question: Question, hits: Sequence[Hit], linked: Sequence[Hit], now: datetime) -> list[Hit]:
    """The hits, marked and in their new order. One of the linked memories joins them where it clashes with one."""
    every = [*hits[:MOST_COMPARED], *linked]
    asked = set(words(question.text)) | {word for each in attributes_asked(question.text) for word in words(each.cues)}
    said = [_said(hit, asked) for hit in every]
    marked = {hit.memory.id: hit for hit in (*hits, *linked)}
    before: list[tuple[str, str]] = []
    for found in clashes(said):
        _mark(marked, found)
        before += _order_of(found, question, marked, now)
    names_the_past = any(end <= now.timestamp() for _, end in question.periods)
    if not (names_the_past or _EARLIER.search(question.text) or _PAST_TENSE.search(question.text)):
        before += likely_updates(question.text, asked, hits[:MOST_COMPARED], said)
    return _reordered([hit.memory.id for hit in hits], before, marked)


def _said(hit: Hit, asked: set[str]) -> Said:
    """The statements of its sentences that bear on the question. Of repeats, the latest dates it."""
    memory, text = hit.memory, (hit.text or "").removeprefix(f"{hit.memory.speaker}:")
    if len(text) > SHORT:
        found = () if is_program(memory.spoken_as) else _worded(hit.passage.removeprefix(f"{memory.speaker}:"))
        text = "\n".join(sentence for sentence, own in found if not asked.isdisjoint(own))
    if hit.repeats:
        latest = max((memory, *hit.repeats), key=lambda each: each.chronology)
        memory = memory.model_copy(update={"occurred_at": latest.occurred_at, "created_at": latest.created_at})
    return Said(memory, statements(text, memory.speaker), hit.trust, hit.links)


@text_cache(2_000)
def _worded(passage: str) -> tuple[tuple[str, list[str]], ...]:
    """Its sentences, each with its words."""
    return tuple((each, words(each)) for each in sentences(passage))


def _mark(hits: dict[str, Hit], found: Clash) -> None:
    newer, older = hits[found.newer.memory.id], hits[found.older.memory.id]
    if found.is_update:
        latest = max(filter(None, (older.outdated_by, newer.memory)), key=lambda each: each.chronology)
        hits[older.memory.id] = replace(older, outdated_by=latest)
        hits[newer.memory.id] = replace(newer, outdates=[*newer.outdates, older.memory])
    else:
        hits[older.memory.id] = replace(older, disputed_by=[*older.disputed_by, newer.memory])
        hits[newer.memory.id] = replace(newer, disputed_by=[*newer.disputed_by, older.memory])


def _order_of(found: Clash, question: Question, hits: dict[str, Hit], now: datetime) -> list[tuple[str, str]]:
    """Which must stand before which, if either."""
    newer, older = found.newer.memory, found.older.memory
    if not found.is_update:
        return [(older.id, newer.id) if found.older.trust > found.newer.trust else (newer.id, older.id)]
    if past := [(start + end) / 2 for start, end in question.periods if end <= now.timestamp()]:
        changed = (
            hits[newer.id].candidate.tells_of[:1] if any(each.attribute for each in found.newer.statements) else ()
        )
        wants_older = past[0] < min([newer.occurred_at.timestamp(), *changed])
    elif _EARLIER.search(question.text):
        wants_older = True
    elif _PAST_TENSE.search(question.text):
        return []
    else:
        wants_older = False
    return [(older.id, newer.id) if wants_older else (newer.id, older.id)]


def _reordered(order: list[str], before: Sequence[tuple[str, str]], hits: dict[str, Hit]) -> list[Hit]:
    """Each takes the place and score of the best hit that it must precede."""
    leaders: dict[str, list[str]] = {}
    for first, second in before:
        leaders.setdefault(second, []).append(first)
    placed: dict[str, Hit] = {}
    begun: set[str] = set()

    def place(id: str, score: float) -> None:
        if id not in begun:
            begun.add(id)
            for first in leaders.get(id, ()):
                place(first, score)
            hit = hits[id]
            placed[id] = hit if hit.ranked.score == score else hit.rescored(score, "update")
            for other in hit.disputed_by:
                place(other.id, score)

    for id in order:
        place(id, hits[id].ranked.score)
    return list(placed.values())
