"""Puts what holds now before what it outdates, and the two sides of a dispute together. See docs/using/ranking.md."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import combinations, permutations

from crewmind.nlp.claims import figures
from crewmind.nlp.facts import span_of
from crewmind.nlp.text.dates import told_periods
from crewmind.nlp.text.own_text import Span
from crewmind.nlp.text.passages import sentences
from crewmind.reading.updates import Clash, Outcome, are_two_voices, clashes
from crewmind.recall.evidence import Question
from crewmind.recall.hits import Hit
from crewmind_graph.speakers import TurnRole

CLOSE_BEHIND = 0.7
"""The share of a hit's score that its likely update needs, to come before it."""
NEARLY_AS_RELEVANT = 0.75
"""The share of the query in a fact, against that in its memory's best, from which the fact is what was asked about."""
RIVALS, AS_WELL, LEAST_ANSWER = 8, 0.7, 0.35
"""Among so many hits, a rival's best sentence has this share of the other's terms of the query, and this of all."""
_EARLIER = re.compile(
    r"\b(?:used? to|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|prior|at first|in the past"
    r"|(?:old|first|last) (?:job|address|home|employer|one)|(?:did|was|were)\b.*\b(?:before|old|leave|from\W*$)"
    r"|(?:has|have|did)\b.*\bchanged?\W*$)",
    re.IGNORECASE,
)
_PAST_TENSE = re.compile(r"\b(?:did(?! (?:i|we|you) (?:say|tell|mention))|was|were)\b", re.IGNORECASE)


def in_current_order(question: Question, hits: Sequence[Hit], linked: Sequence[Hit], now: datetime) -> list[Hit]:
    """The hits, marked and in their new order. One of the linked memories joins them where it clashes with one."""
    marked = {hit.memory.id: hit for hit in (*hits, *linked)}
    before: list[tuple[str, str]] = []
    for found in clashes([hit.said for hit in marked.values()]):
        sides = ((found.older, found.older_facts), (found.newer, found.newer_facts))
        is_asked = [_is_asked_about(marked[side.memory.id], facts) for side, facts in sides]
        if found.outcome is Outcome.LIKELY_UPDATE:
            newer, older = marked[found.newer.memory.id], marked[found.older.memory.id]
            if is_asked[0] and newer.ranked.score >= CLOSE_BEHIND * older.ranked.score > 0:
                before += _order_of(found, question, marked, now)
        elif is_asked[0] or (is_asked[1] and found.outcome is Outcome.DISPUTE):
            _mark(marked, found)
            before += _order_of(found, question, marked, now)
    if not (question.periods or _EARLIER.search(question.text) or _PAST_TENSE.search(question.text)):
        before += [*_later_turns_of_a_rota(hits), *_later_figures(question, hits)]
    return _reordered([hit.memory.id for hit in hits], before, marked)


def _later_turns_of_a_rota(hits: Sequence[Hit]) -> Iterator[tuple[str, str]]:
    """Notes in much the same words, each about its own time, as "Ana is on call this week" is. The latest leads."""
    timed = [(hit, set(hit.candidate.terms.split())) for hit in hits if _is_about_its_own_time(hit)]
    for (older, ours), (newer, theirs) in permutations(timed, 2):
        has_lapsed = older.candidate.tells_of[1] <= newer.candidate.occurred_at
        if has_lapsed and _may_overtake(newer, older) and 2 * len(ours & theirs) >= len(ours | theirs):
            yield newer.memory.id, older.memory.id


def _later_figures(question: Question, hits: Sequence[Hit]) -> Iterator[tuple[str, str]]:
    """Two of a person's turns answer a question about as well, with other figures. The later is read first."""
    turns = [hit for hit in hits[:RIVALS] if hit.memory.spoken_as is TurnRole.USER and hit.text]
    if len(turns) < 2:
        return
    asked = figures(question.text)
    best = {hit: max(sentences(hit.passage), key=hit.worth, default="") for hit in turns}
    given = {hit: figures(sentence) - asked for hit, sentence in best.items()}
    for higher, lower in combinations(best, 2):
        answers_too = lower.worth(best[lower]) >= max(AS_WELL * higher.worth(best[higher]), LEAST_ANSWER)
        is_later = lower.memory.chronology > higher.memory.chronology and not are_two_voices(
            lower.memory, higher.memory
        )
        if _may_overtake(lower, higher) and answers_too and is_later and given[higher] and given[lower] - given[higher]:
            yield lower.memory.id, higher.memory.id


def _may_overtake(newer: Hit, older: Hit) -> bool:
    return newer.ranked.score >= CLOSE_BEHIND * older.ranked.score and newer.trust >= older.trust


def _is_about_its_own_time(hit: Hit) -> bool:
    period = hit.candidate.tells_of
    return len(period) == 2 and period[0] <= hit.candidate.occurred_at < period[1]


def _is_asked_about(hit: Hit, facts: Sequence[Span]) -> bool:
    """A memory that says several things is not outdated by a change of one that the question has nothing to do with."""
    text, own = hit.text or "", [span_of(fact) for fact in hit.memory.facts or ()]
    if not facts or len(own) <= 1:
        return True
    if best := max(hit.worth(span.of(text)) for span in own):
        return max(hit.worth(span.of(text)) for span in facts) >= NEARLY_AS_RELEVANT * best
    return 2 * len(set(facts)) > len(own)


def _mark(hits: dict[str, Hit], found: Clash) -> None:
    newer, older = hits[found.newer.memory.id], hits[found.older.memory.id]
    if found.outcome is Outcome.UPDATE:
        latest = max(filter(None, (older.outdated_by, newer.memory)), key=lambda each: each.chronology)
        hits[older.memory.id] = replace(older, outdated_by=latest)
    else:
        hits[older.memory.id] = replace(older, disputed_by=[*older.disputed_by, newer.memory])
        hits[newer.memory.id] = replace(newer, disputed_by=[*newer.disputed_by, older.memory])


def _order_of(found: Clash, question: Question, hits: dict[str, Hit], now: datetime) -> list[tuple[str, str]]:
    """Which must stand before which, if either."""
    newer, older = found.newer.memory, found.older.memory
    if found.outcome is Outcome.DISPUTE:
        return [(older.id, newer.id) if found.older.trust > found.newer.trust else (newer.id, older.id)]
    if past := [(start + end) / 2 for start, end in question.periods if end <= now.timestamp()]:
        said = " ".join(span.of(hits[newer.id].text or "") for span in found.newer_facts)
        changed = min([newer.occurred_at, *(start for start, _ in told_periods(said, newer.occurred_at))])
        wants_older = past[0] < changed.timestamp()
    elif _EARLIER.search(question.text):
        wants_older = True
    elif _PAST_TENSE.search(question.text) or _is_looked_up(question, hits[older.id], hits[newer.id]):
        return []
    else:
        wants_older = False
    return [(older.id, newer.id) if wants_older else (newer.id, older.id)]


def _is_looked_up(question: Question, older: Hit, newer: Hit) -> bool:
    """The query is only a name or a number, which the older has and the newer has not."""
    return len(question.text.split()) == 1 and older.worth(older.passage) > newer.worth(newer.passage)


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
