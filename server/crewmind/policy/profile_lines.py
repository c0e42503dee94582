"""Which memories belong in their subject's profile, and with which of their words."""

from crewmind.nlp.text.standing import LONGEST_LINE, Category, Line, standing_lines
from crewmind_graph.memories import Kind, Memory, Origin
from crewmind_graph.speakers import TurnRole, is_program

_IN_A_PROFILE = (Category.INSTRUCTION, Category.PROFILE, Category.FACT, Category.PREFERENCE)
_OBSERVED_IMPORTANCE = (0.7, 0.8, 0.9)


def profile_lines(memory: Memory, text: str) -> list[Line]:
    """A user's turn gives the sentences that say so. A short note that its writer classed gives all of itself."""
    if memory.origin is Origin.SUMMARY or is_program(memory.spoken_as):
        return []
    given = None if looks_observed(memory) else _classed(memory)
    if not (given or memory.category in tuple(Category) or memory.spoken_as is TurnRole.USER):
        return []
    lines: dict[str, Line] = {}
    for line in standing_lines(text):
        if line.category in _IN_A_PROFILE:
            lines.setdefault(line.text, line)
    is_revised_turn = memory.version > 1 and memory.importance in _OBSERVED_IMPORTANCE
    if given and len(text) <= 2 * LONGEST_LINE and not (lines and is_revised_turn):
        return [Line(given, text.strip())]
    return list(lines.values())


def looks_observed(memory: Memory) -> bool:
    """The storage policy chose its kind and category from its wording, perhaps by an earlier release's cues."""
    is_said = memory.position is not None or memory.speaker is not None or memory.category == Category.INSTRUCTION
    is_as_stored = memory.origin is Origin.WRITTEN and memory.version == memory.confidence == memory.stability == 1
    return is_said and is_as_stored and memory.category in tuple(Category) and memory.importance in _OBSERVED_IMPORTANCE


def _classed(memory: Memory) -> Category | None:
    if memory.kind is Kind.PROCEDURAL:  # The crew's own procedures, and a model's, are guidelines.
        return Category.INSTRUCTION if memory.subject and not memory.written_by_model else None
    return Category(memory.category) if memory.category in (Category.PREFERENCE, Category.PROFILE) else None
