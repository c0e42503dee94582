"""Lays out lineage in rows, with each memory below all that it comes from."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from more_itertools import chunked

from crewmind.audit.evidence.documents import MemoryEntry, Records

MOST_BOXES = 48
ACROSS = 4
WIDTH, HEIGHT = 216, 74
GAP_ACROSS, GAP_DOWN = 20, 46


class Box(NamedTuple):
    memory: MemoryEntry
    x: float
    y: float


class Arrow(NamedTuple):
    kind: str
    path: str


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]


def draw(records: Records) -> Drawing:
    edges = [(parent, memory.id, "derived") for memory in records.memories for parent in memory.parents]
    edges += [(old, new, "revised") for old, new in records.revisions]
    edges += [(link.cause, link.memory, "exposed") for link in records.exposures]
    known = {memory.id for memory in records.memories}
    linked = {id for start, end, _ in edges if start in known and end in known for id in (start, end)}
    drawn = [memory for memory in records.memories if memory.id in linked or not linked][:MOST_BOXES]
    ids = {memory.id for memory in drawn}
    edges = [edge for edge in edges if edge[0] in ids and edge[1] in ids]
    above = defaultdict(list)
    for start, end, _ in edges:
        above[end].append(start)

    boxes: dict[str, Box] = {}
    width, y = ACROSS * (WIDTH + GAP_ACROSS), 4
    for level in _levels(drawn, above):
        level.sort(key=lambda memory: fmean([boxes[id].x for id in above[memory.id] if id in boxes] or [width]))
        for row in chunked(level, ACROSS):
            left = (width - len(row) * (WIDTH + GAP_ACROSS) + GAP_ACROSS) / 2
            boxes |= {each.id: Box(each, left + place * (WIDTH + GAP_ACROSS), y) for place, each in enumerate(row)}
            y += HEIGHT + GAP_DOWN
    arrows = [Arrow(kind, _curve(boxes[start], boxes[end])) for start, end, kind in edges]
    return Drawing(width, max(y - GAP_DOWN + 4, 0), list(boxes.values()), arrows)


def _levels(memories: Sequence[MemoryEntry], above: dict[str, list[str]]) -> list[list[MemoryEntry]]:
    """Oldest first, since a source is older than what derives from it."""
    depths: dict[str, int] = {}
    levels = defaultdict(list)
    for memory in sorted(memories, key=lambda memory: memory.created_at):
        depths[memory.id] = 1 + max((depths[id] for id in above[memory.id] if id in depths), default=-1)
        levels[depths[memory.id]].append(memory)
    return [levels[depth] for depth in sorted(levels)]


def _curve(start: Box, end: Box) -> str:
    """One that skips a row runs down the gap beside its end, so that it does not seem to leave a box in between."""
    x1, y1, x2, y2 = start.x + WIDTH / 2, start.y + HEIGHT, end.x + WIDTH / 2, end.y
    if y2 - y1 <= GAP_DOWN:
        return f"M{x1} {y1} C{x1} {y1 + GAP_DOWN / 2} {x2} {y2 - GAP_DOWN / 2} {x2} {y2}"
    lane, middle = end.x - GAP_ACROSS / 2, end.y + HEIGHT / 2
    return f"M{x1} {y1} C{x1} {y1 + GAP_DOWN / 2} {lane} {y1 + GAP_DOWN / 2} {lane} {y1 + GAP_DOWN} V{middle} H{end.x}"
