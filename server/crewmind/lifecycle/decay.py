"""Importance and standing. Both are computed when asked for, so no amount of maintenance can compound them."""

from datetime import datetime, timedelta

from crewmind_graph.memories import Kind, Memory

HALF_LIFE = timedelta(days=30)


def current_importance(memory: Memory, now: datetime) -> float:
    """Halves for each half-life, times the memory's stability, since it was last used."""
    if memory.pinned or memory.kind is Kind.PROCEDURAL:
        return memory.importance
    idle = max(now - (memory.last_used_at or memory.created_at), timedelta())
    return float(memory.importance * 0.5 ** (idle / HALF_LIFE / memory.stability))


def standing(memory: Memory) -> float:
    """The chance that it works next time, starting from one half."""
    return (memory.successes + 1) / (memory.successes + memory.failures + 2)
