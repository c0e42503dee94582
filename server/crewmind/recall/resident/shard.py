"""The index of one space, or of one subject in it: a matrix of vectors, postings, and the edges that recall follows."""

from array import array
from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crewmind.recall.evidence import Candidate
from crewmind.recall.retriever import as_candidate, cosines
from crewmind_graph.indexed import Facets, Indexed, State, microseconds
from crewmind_graph.scope import Selection
from crewmind_graph.search import Query
from crewmind_graph.told_dates import date_facets

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_COLUMNS = {name: index for index, name in enumerate(("is_present", *State._fields, *Facets._fields))}
_CHANGING = ("kind", "tier")
"""Neo4j's full-text index holds only what never changes, so terms are counted without regard to these."""

# What Python's objects take, in bytes, as tracemalloc measures them.
_AN_EMPTY_SHARD = 1_500
_A_MEMORY = 1_100
_A_PASSAGE = 250
_A_TERM = 170
_A_POSTING = 14
_AN_EDGE = 450


class Member(NamedTuple):
    rows: range
    """One for each of its passages."""
    subject: str
    parents: Sequence[str]
    entities: Sequence[tuple[str, bool]]


class Shard:
    def __init__(self, dimensions: int) -> None:
        self.members: dict[str, Member] = {}
        self.passages: dict[int, Candidate] = {}
        self.children: dict[str, dict[str, None]] = {}
        """By parent, which may be in another shard. Oldest first."""
        self.mentions: dict[str, dict[str, dict[str, bool]]] = {}
        """By entity, subject and memory: whether it is the memory's first."""
        self._namesakes: dict[tuple[str, str], list[str]] = {}
        self._size = 0
        self._vectors = np.empty((0, dimensions), np.float32)
        self._columns = np.empty((len(_COLUMNS), 0), np.int64)
        self._postings: dict[str, array[int]] = {}
        self._turns: dict[str, list[tuple[int, str]]] = {}
        self._object_bytes = _AN_EMPTY_SHARD

    @property
    def bytes(self) -> int:
        """It only grows: the rows of what was removed are blank, and not used again."""
        return self._vectors.nbytes + self._columns.nbytes + self._object_bytes + _A_TERM * len(self._postings)

    # Changing

    def put(self, memory: Indexed) -> bool:
        """Adds it, or notes its state now. Returns whether that changed anything."""
        values = [True, *memory.state, *map(hash, memory.facets)]
        if member := self.members.get(memory.id):
            if self._columns[:, member.rows[0]].tolist() == values:
                return False
        else:
            member = self._add(memory)
        self._columns[:, member.rows.start : member.rows.stop] = np.array(values)[:, None]
        return True

    def remove(self, id: str) -> bool:
        """Leaves nothing that was made from its text."""
        if not (member := self.members.pop(id, None)):
            return False
        first = self.passages[member.rows[0]]
        for row in member.rows:
            for term in _tokens(self.passages.pop(row)):
                self._postings[term].remove(row)
                if not self._postings[term]:
                    del self._postings[term]
            self._vectors[row] = self._columns[:, row] = 0
        for parent in member.parents:
            self.children[parent].pop(id, None)
        for entity, _ in member.entities:
            by_subject = self.mentions[entity]
            del by_subject[member.subject][id]
            if not by_subject[member.subject]:
                del by_subject[member.subject]
            if not by_subject:
                del self.mentions[entity]
                if outer := _outer_words(entity):
                    self._namesakes[outer].remove(entity)
                    if not self._namesakes[outer]:
                        del self._namesakes[outer]
        if first.session and first.position is not None:
            self._turns[first.session].remove((first.position, id))
        return True

    def _add(self, memory: Indexed) -> Member:
        rows = range(self._size, self._size + len(memory.passages))
        self._grow_to(rows.stop)
        member = self.members[memory.id] = Member(rows, memory.facets.subject, memory.parents, memory.entities)
        for number, (row, passage) in enumerate(zip(rows, memory.passages, strict=True)):
            self._vectors[row] = passage.vector
            self.passages[row] = as_candidate(passage, number)
            tokens = _tokens(self.passages[row])
            for term in tokens:
                if (posting := self._postings.get(term)) is None:
                    posting = self._postings[term] = array("i")
                posting.append(row)
            self._object_bytes += _A_PASSAGE + _A_POSTING * len(tokens)
        for parent in memory.parents:
            self.children.setdefault(parent, {})[memory.id] = None
        for entity, is_first in memory.entities:
            if entity not in self.mentions and (outer := _outer_words(entity)):
                self._namesakes.setdefault(outer, []).append(entity)
            self.mentions.setdefault(entity, {}).setdefault(member.subject, {})[memory.id] = is_first
        first = memory.passages[0]
        if first.session and first.position is not None:
            insort(self._turns.setdefault(first.session, []), (first.position, memory.id))
        self._object_bytes += _A_MEMORY + _AN_EDGE * (len(memory.parents) + len(memory.entities))
        return member

    def _grow_to(self, size: int) -> None:
        if size > len(self._vectors):
            more = size + size // 4 - len(self._vectors)
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._columns = np.pad(self._columns, ((0, 0), (0, more)))
        self._size = size

    # Reading

    def counted(self, selection: Selection) -> Mask:
        """The rows over which terms are counted."""
        return self._with_values({name: own for name, own in selection.choices.items() if name not in _CHANGING})

    def recallable(self, selection: Selection) -> Mask:
        """`Selection.recallable`, for a selection that needs no scan and asks about the present."""
        mask = self._with_values({**selection.choices, "held_for": ["", selection.held_for or ""]})
        mask &= self._column("is_active") == 1
        mask &= self._column("expires_at") > microseconds(selection.scope.now)
        if after := selection.filter.occurred_after:
            mask &= self._column("occurred_at") >= microseconds(after)
        if before := selection.filter.occurred_before:
            mask &= self._column("occurred_at") < microseconds(before)
        return mask

    def holding(self, term: str) -> Rows:
        return np.array(self._postings.get(term, ()), np.intp)

    def cosines(self, rows: Rows, query: Query) -> NDArray[np.float32]:
        if 2 * len(rows) < self._size:
            return cosines(self._vectors[rows], query)
        return cosines(self._vectors[: self._size], query)[rows]

    def ages(self, rows: Rows) -> NDArray[np.int64]:
        """When each was recorded."""
        return self._column("created_at")[rows]

    def namesakes(self, entity: str) -> list[str]:
        """The other entities that have its first and last words."""
        outer = _outer_words(entity)
        return [each for each in self._namesakes.get(outer, ()) if each != entity] if outer else []

    def turns_of(self, session: str) -> list[str]:
        return [id for _, id in self._turns.get(session, ())]

    def adjacent(self, id: str) -> Iterator[str]:
        """What NEXT joins it to: every version of the nearest turn before it, and of the nearest after."""
        own = self.passages[self.members[id].rows[0]]
        if own.session and own.position is not None:
            turns = self._turns[own.session]
            before, after = bisect_left(turns, (own.position,)) - 1, bisect_left(turns, (own.position + 1,))
            for start, step in ((before, -1), (after, 1)):
                at = start
                while 0 <= at < len(turns) and turns[at][0] == turns[start][0]:
                    yield turns[at][1]
                    at += step

    def _with_values(self, choices: Mapping[str, Sequence[str]]) -> Mask:
        mask: Mask = self._column("is_present") == 1
        for name in choices.keys() & _COLUMNS:
            first, *others = [self._column(name) == hash(value) for value in choices[name]]
            mask &= np.logical_or.reduce([first, *others]) if others else first
        return mask

    def _column(self, name: str) -> NDArray[np.int64]:
        return self._columns[_COLUMNS[name], : self._size]


def _outer_words(name: str) -> tuple[str, str] | None:
    words = name.split(" ")
    return (words[0], words[-1]) if len(words) > 1 else None


def _tokens(passage: Candidate) -> set[str]:
    """Its terms, and the fortnights that its memory tells of."""
    spans = zip(passage.tells_of[::2], passage.tells_of[1::2], strict=True)
    return {*passage.terms.split(), *(date_facets(spans) if passage.tells_of else ())}
