"""Which facts a memory has by its structure alone, and which of its facts are lines of a profile."""

from collections.abc import Iterable, Sequence
from typing import Any

from crewmind.nlp.text.own_text import Span, is_question, own_sentences, whole, words_with
from crewmind_graph.facts import IN_A_PROFILE, Category, Fact
from crewmind_graph.memories import Kind, Memory, Origin
from crewmind_graph.records import token
from crewmind_graph.speakers import TurnRole, is_program

LONGEST_NOTE = 2_000
"""A longer one is a document, and has no facts."""
SHORT_NOTE = 300
LONGEST_CLASSED = 440
LONGEST_PINNED = 1_000
_PASSING = {Category.STATEMENT, Category.DECISION}
BY_RULES = "rules"
"""Stands for the reader of a turn that a release before the trained one observed."""


def with_plain_facts(memory: Memory, text: str) -> Memory:
    """With all the facts that need no model. A person's turn is left without any, for the reader."""
    if memory.facts is not None and not all(fact.relation for fact in memory.facts):
        return memory
    found = _plain_facts(memory, text)
    if found is None:
        return memory
    return memory.model_copy(update={"facts": with_given(memory.facts or (), found)})


def as_released(memory: Memory) -> Memory:
    """Formats 1 and 2 did not note that `observe` had chosen a turn's category, but its importance shows that."""
    is_said = memory.position is not None or memory.speaker is not None or memory.category == Category.INSTRUCTION
    is_as_observed = memory.origin is Origin.WRITTEN and memory.confidence == memory.stability == 1
    has_its_marks = memory.category in tuple(Category) and memory.importance in (0.7, 0.8, 0.9)
    is_observed = memory.facts is None and is_said and is_as_observed and has_its_marks
    return memory.model_copy(update={"read_by": BY_RULES}) if is_observed else memory


def with_given(stored: Iterable[Fact], read: Iterable[Fact]) -> tuple[Fact, ...]:
    """A new reading, but for what a writer stated or someone corrected."""
    given = [fact for fact in stored if fact.is_given]

    def gives_way(fact: Fact) -> bool:
        over = (each for each in given if span_of(each).overlaps(span_of(fact)))
        return any(each.corrected_by or fact.category is Category.STATEMENT for each in over)

    return tuple(sorted([*given, *(fact for fact in read if not gives_way(fact))], key=span_of))


def with_withdrawn(memory: Memory, spans: Sequence[Span]) -> Memory:
    """It is retracted for the facts there, and its others are no withdrawn claims."""
    facts = list(memory.facts or ())
    facts += [
        Fact(start=span.start, end=span.end) for span in spans if not any(map(span.overlaps, map(span_of, facts)))
    ]
    marked = (fact.model_copy(update={"withdrawn": any(map(span_of(fact).overlaps, spans))}) for fact in facts)
    return memory.model_copy(update={"facts": tuple(sorted(marked, key=span_of))})


def reading_for_a_copy(original: Memory, text: str | None) -> dict[str, Any]:
    """A promotion publishes the text alone, so a stated fact goes with it only if the text has its names."""
    if text is None or text != original.content or original.facts is None:
        return {}
    said = text.casefold()
    public = (
        fact for fact in original.facts if all((name or "").casefold() in said for name in (fact.head, fact.tail))
    )
    return {"facts": tuple(public), "read_by": original.read_by}


def stated_fact(text: str, head: str, relation: str, tail: str, ended: bool) -> Fact:
    start, end = words_with(text, head, tail)
    return Fact(start=start, end=end, head=head, relation=relation, tail=tail, ends=ended)


def shown_facts(memory: Memory) -> list[Fact]:
    """A plain statement gives way to the relations that it asserts. An ending is only a statement."""
    held = [fact for fact in memory.relations or () if fact.is_read and not fact.ends]
    own = [
        fact.model_copy(update=dict.fromkeys(("head", "relation", "tail"))) if fact.ends else fact
        for fact in memory.facts or ()
    ]

    def gives_way(fact: Fact) -> bool:
        is_plain = fact.category is Category.STATEMENT and not fact.is_given
        return is_plain and any(span_of(each).overlaps(span_of(fact)) for each in held)

    return sorted(dict.fromkeys([*(fact for fact in own if not gives_way(fact)), *held]), key=span_of)


def fact_id(memory: Memory, fact: Fact) -> str:
    """It names the span, so after another reading it means the same words or nothing."""
    return f"{memory.id}-{token(fact.model_dump_json(include={'start', 'end', 'head', 'relation', 'tail'}))[:8]}"


def statements(text: str, speaker: str | None = None) -> list[Fact]:
    """Its sentences, but for questions and headings."""
    said_from = len(speaker) + 1 if speaker and text.startswith(f"{speaker}:") else 0
    found = (Span(said_from + start, said_from + end) for start, end in own_sentences(text[said_from:]))
    return [Fact(start=span.start, end=span.end) for span in found if _states_something(span.of(text))]


def compared_facts(memory: Memory, text: str) -> Sequence[Fact]:
    return (in_whole_sentences if memory.read_by else as_one_if_short)(memory.facts or (), text)


def in_whole_sentences(facts: Sequence[Fact], text: str) -> Sequence[Fact]:
    """A passing clause leans on those before it ("..., which is now 12%"), so they are compared together."""
    joined: list[Fact] = []
    ends = [span.end for span in own_sentences(text)] if len(facts) > 1 else []
    for fact in facts:
        last = joined[-1] if joined else None
        if last and {last.category, fact.category} <= _PASSING and not (last.is_given or fact.is_given):
            is_one_sentence = not any(last.end <= end <= fact.start for end in ends)
            if is_one_sentence and fact.end - last.start <= SHORT_NOTE:
                joined[-1] = Fact(start=last.start, end=fact.end)
                continue
        joined.append(fact)
    return joined


def as_one_if_short(facts: Sequence[Fact], text: str) -> Sequence[Fact]:
    """The sentences of a short note lean on each other ("Auditor ill. Moved to 10 March."), so it is compared whole."""
    if len(facts) < 2 or len(text) > SHORT_NOTE or any(fact.category is not Category.STATEMENT for fact in facts):
        return facts
    return [Fact(start=facts[0].start, end=max(fact.end for fact in facts))]


def profile_lines(memory: Memory, text: str) -> list[Fact]:
    """A pinned memory is one line, unless it is long and has lines of its own."""
    lines = [fact for fact in memory.facts or () if fact.category in IN_A_PROFILE]
    if not (memory.pinned and text) or memory.origin is Origin.SUMMARY or (lines and len(text) > LONGEST_PINNED):
        return lines
    start, end = whole(text[:LONGEST_PINNED])
    category = Category.INSTRUCTION if memory.kind is Kind.PROCEDURAL else Category.FACT
    line = lines[0] if lines else Fact(start=start, end=end, category=category)
    corrector = next((fact.corrected_by for fact in memory.facts or () if fact.corrected_by), None)
    return [line.model_copy(update={"start": start, "end": end, "corrected_by": corrector})]


def span_of(fact: Fact) -> Span:
    return Span(fact.start, fact.end)


def spans_in(bounds: Sequence[int]) -> list[Span]:
    return list(map(Span, bounds[::2], bounds[1::2]))


def _plain_facts(memory: Memory, text: str) -> list[Fact] | None:
    if memory.origin is Origin.SUMMARY:
        return []
    if is_program(memory.spoken_as):
        return statements(text, memory.speaker) if len(text) <= SHORT_NOTE else []
    category = None if memory.read_by else _classed(memory)
    if category and len(text) <= LONGEST_CLASSED:
        start, end = whole(text)
        return [Fact(start=start, end=end, category=category)]
    if category or memory.read_by or memory.spoken_as is TurnRole.USER:
        return None
    return statements(text, memory.speaker) if len(text) <= LONGEST_NOTE else []


def _classed(memory: Memory) -> Category | None:
    """By its writer. The crew's own procedures, and a model's, are guidelines and no lines."""
    if memory.kind is Kind.PROCEDURAL:
        is_a_users = memory.subject or memory.category == Category.INSTRUCTION
        return Category.INSTRUCTION if is_a_users and not memory.written_by_model else None
    return Category(memory.category) if memory.category in (Category.PREFERENCE, Category.PROFILE) else None


def _states_something(sentence: str) -> bool:
    return len(sentence.encode()) >= 8 and not (is_question(sentence) or sentence.endswith(":") or sentence[0] == "#")
