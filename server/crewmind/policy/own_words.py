"""People are the source on themselves, so what they say of themselves echoes no withdrawn claim."""

import re

from crewmind_graph.memories import Memory
from crewmind_graph.speakers import TurnRole

_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|myself)\b(?![./]\w)", re.IGNORECASE)


def speaks_for_themselves(claim: Memory, memory: Memory) -> bool:
    """The memory is a person's own word on a claim about that person."""
    is_person = memory.spoken_as is TurnRole.USER or (memory.speaker and not memory.spoken_as)
    if not is_person or memory.origin.is_automatic or claim.subject != memory.subject:
        return False
    if not memory.subject:
        return claim.speaker in (None, memory.speaker) and _is_first_person(claim) and _is_first_person(memory)
    # Many languages need no pronoun, so it is enough that the subject said it both times.
    return _is_first_person(memory) or claim.spoken_as is memory.spoken_as is TurnRole.USER


def _is_first_person(memory: Memory) -> bool:
    return bool(_FIRST_PERSON.search(memory.content or ""))
