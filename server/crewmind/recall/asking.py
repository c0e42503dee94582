"""A question is no answer, and a caller needs no telling what its own prompt holds."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from crewmind.nlp.text.own_text import is_question
from crewmind.nlp.text.passages import sentences
from crewmind.recall.hits import Hit
from crewmind.recall.pool import Pool
from crewmind_graph.memories import Memory, Origin


class OwnRun(NamedTuple):
    run: str = ""
    """As memories record it. Empty if the caller names none."""
    held_since: datetime | None = None
    """The caller's prompt holds what the run has written from then on."""

    def news(self, hits: Sequence[Hit], pool: Pool) -> Sequence[Hit]:
        own = [hit for hit in hits if self.run and hit.memory.run == self.run]
        if not (known := {hit for hit in own if self._holds(hit.memory) or _is_being_served(hit, pool)}):
            return hits
        sessions = {hit.memory.session for hit in known if self._holds(hit.memory)}
        summaries = {hit for hit in hits if hit.memory.origin is Origin.SUMMARY and hit.memory.session in sessions}
        return [hit for hit in hits if hit not in known and hit not in summaries]

    def _holds(self, memory: Memory) -> bool:
        return self.held_since is not None and memory.occurred_at >= self.held_since


def answering(hits: Sequence[Hit]) -> list[Hit]:
    """Without the turns that only ask, unless the turn after is among them, whose sense may rest on the question."""
    follow = {(hit.memory.session, (hit.memory.position or 0) - 1) for hit in hits}
    return [hit for hit in hits if (hit.memory.session, hit.memory.position) in follow or not _only_asks(hit)]


def _is_being_served(hit: Hit, pool: Pool) -> bool:
    """It is a question or a request that states nothing, and no later turn of its session was found."""
    memory = hit.memory
    later = (each for each in pool.candidates.values() if (each.position or 0) > (memory.position or 0))
    states_nothing = _only_asks(hit) or (bool(memory.read_by) and not memory.facts)
    return states_nothing and memory.position is not None and all(each.session != memory.session for each in later)


def _only_asks(hit: Hit) -> bool:
    """A sentence that ends in a question may still state a fact, so a turn counts only once it has been read."""
    text, facts = hit.text or "", hit.memory.facts
    if hit.memory.position is None or facts is None or not is_question(text):
        return False
    return all(map(is_question, (*sentences(text), *(fact.of(text) for fact in facts))))
