"""The one visibility rule, and filters, as Cypher and as Lucene."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from crewmind_graph.records import token

INDEXED_PROPERTIES = (
    *("space", "subject", "session", "heldFor", "kind", "tier", "category", "author"),
    *("occurredAt", "createdAt", "retiredAt", "expiresAt"),
)
"""What the vector index can filter on. A passage carries its memory's values, and none is ever null."""


@dataclass(frozen=True)
class Scope:
    """What one caller may read now. Every read of memories takes one."""

    spaces: tuple[str, ...]
    subject: str | None
    """That subject's memories and those with none; "" for only the latter; None for all."""
    now: datetime
    crew: str = ""
    """Given for a caller, whose reads its crew's cache may answer."""

    @property
    def parameters(self) -> dict[str, object]:
        subjects = None if self.subject is None else ["", self.subject]
        return {"spaces": self.spaces, "subjects": subjects, "now": self.now.isoformat()}  # See `with_times`.


def within(node: str) -> str:
    """For anything that has a space and a subject."""
    return f"{node}.space IN $spaces AND ($subjects IS NULL OR {node}.subject IN $subjects)"


def visible(memory: str) -> str:
    return f"{within(memory)} AND {memory}.expiresAt > datetime($now) AND {memory}.erasedBy IS NULL"


@dataclass(frozen=True)
class Filter:
    """None does not filter; an empty list matches nothing."""

    kinds: Sequence[str] | None = None
    spaces: Sequence[str] | None = None
    session: str | None = None
    subject: str | None = None
    tags: Sequence[str] | None = None
    categories: Sequence[str] | None = None
    authors: Sequence[str] | None = None
    sources: Sequence[str] | None = None
    """Keys of Source nodes."""
    statuses: Sequence[str] | None = None
    tiers: Sequence[str] | None = None
    occurred_after: datetime | None = None
    occurred_before: datetime | None = None
    stale: bool | None = None
    needs_review: bool | None = None


def facet(name: str, value: str) -> str:
    return token(name, value)


@dataclass(frozen=True)
class Selection:
    """A scope narrowed by a filter."""

    scope: Scope
    filter: Filter = field(default_factory=Filter)
    as_of: datetime | None = None
    held_for: str | None = None
    """The session whose held turns may be recalled."""
    any_status: bool = False
    """Also take what is held or no longer in force."""

    @property
    def spaces(self) -> list[str]:
        wanted = self.filter.spaces
        return [space for space in self.scope.spaces if wanted is None or space in wanted]

    @cached_property
    def key(self) -> str:
        """Equal for selections that differ in nothing but their moment."""
        return repr((self.scope.spaces, self.scope.subject, self.filter, self.as_of, self.held_for, self.any_status))

    @property
    def is_empty(self) -> bool:
        lists = (self.filter.tags, self.filter.sources, self.filter.statuses, *self.choices.values())
        return any(each is not None and not each for each in lists)

    @property
    def needs_scan(self) -> bool:
        """Whether it has a condition that the vector index cannot apply."""
        return any(self._unindexed("m"))

    @cached_property
    def choices(self) -> dict[str, Sequence[str]]:
        """The values that each indexed property may have."""
        subjects = None if self.scope.subject is None else ["", self.scope.subject]
        if (wanted := self.filter.subject) is not None:
            subjects = [wanted] if subjects is None or wanted in subjects else []
        choices = {
            "space": self.spaces,
            "subject": subjects,
            "session": None if self.filter.session is None else [self.filter.session],
            "kind": self.filter.kinds,
            "tier": self.filter.tiers,
            "category": self.filter.categories,
            "author": self.filter.authors,
        }
        return {name: values for name, values in choices.items() if values is not None}

    @cached_property
    def parameters(self) -> dict[str, object]:
        given = {
            "after": self.filter.occurred_after,
            "before": self.filter.occurred_before,
            "tags": self.filter.tags,
            "sources": self.filter.sources,
            "statuses": self.filter.statuses,
            "stale": self.filter.stale,
            "needsReview": self.filter.needs_review,
            "asOf": self.as_of,
            "heldFor": ["", self.held_for or ""],
            **{f"{name}In": list(values) for name, values in self.choices.items()},
        }
        return self.scope.parameters | {name: value for name, value in given.items() if value is not None}

    def matches(self, memory: str) -> str:
        """It is visible and passes the filter."""
        return " AND ".join([*self._indexed(memory), *self._unindexed(memory), f"{memory}.erasedBy IS NULL"])

    def recallable(self, memory: str) -> str:
        """It matches, and is (or was, at the time asked about) in force."""
        conditions = [self.matches(memory), *self._in_force(memory)]
        return " AND ".join(conditions if self.any_status else [*conditions, self.active(memory)])

    def active(self, memory: str) -> str:
        """Now, or at the time asked about. Its history lists the times it left force and came back, in turn."""
        if self.as_of is None:
            return f"{memory}.status = 'ACTIVE'"
        return f"{memory}.createdAt <= $asOf AND size([turn IN {memory}.history WHERE turn <= $asOf]) % 2 = 0"

    def inside_index(self, passage: str) -> str:
        """The part of `recallable` that the vector index applies before it cuts the top k."""
        return " AND ".join([*self._indexed(passage), *self._in_force(passage)])

    @cached_property
    def facets(self) -> str:
        """The part that the full-text index applies: only what never changes, so facets are written once."""
        choices = {**self.choices, "tag": self.filter.tags, "source": self.filter.sources}
        return " ".join(
            f"+facets:({' '.join(facet(name, value) for value in values)})^0"
            for name, values in choices.items()
            if values is not None and name not in ("kind", "tier")
        )

    def _indexed(self, node: str) -> Iterator[str]:
        yield from (f"{node}.{name} IN ${name}In" for name in self.choices)
        yield f"{node}.expiresAt > datetime($now)"
        if self.filter.occurred_after:
            yield f"{node}.occurredAt >= $after"
        if self.filter.occurred_before:
            yield f"{node}.occurredAt < $before"

    def _in_force(self, node: str) -> Iterator[str]:
        if self.any_status:
            return
        yield f"{node}.heldFor IN $heldFor"
        if self.as_of:
            yield f"{node}.createdAt <= $asOf AND {node}.retiredAt > $asOf"
        else:
            yield f"{node}.retiredAt >= datetime('9999-12-31T00:00Z')"

    def _unindexed(self, memory: str) -> Iterator[str]:
        if self.filter.tags is not None:
            yield f"any(tag IN {memory}.tags WHERE tag IN $tags)"
        if self.filter.sources is not None:
            yield f"EXISTS {{ ({memory})-[:CITES]->(cited) WHERE cited.key IN $sources }}"
        if self.filter.statuses is not None:
            yield f"{memory}.status IN $statuses"
        if self.filter.stale is not None:
            yield f"{memory}.stale = $stale"
        if self.filter.needs_review is not None:
            yield f"{memory}.needsReview = $needsReview"
