"""What the server answers: the generated models, and those that add something to their fields.

A model's fields are also what is asked for; schema.graphql describes each.
"""

from collections.abc import Iterator
from typing import Generic, TypeVar, overload

from pydantic import Field

from crewmind_client import fragments
from crewmind_client.base import Model
from crewmind_client.fragments import *  # noqa: F403

Node = TypeVar("Node")


class Page(Model, Generic[Node]):
    nodes: list[Node]
    page_info: fragments.PageInfo


class Findings(Page[Node], Generic[Node]):
    """One page of an answer."""

    coverage: fragments.ReceiptCoverage

    @property
    def next(self) -> str | None:
        """What to pass as `after` for the next page, if there is one."""
        return self.page_info.end_cursor if self.page_info.has_next_page else None


class IssuedKey(fragments.IssuedKeyFields):
    key: str = Field(repr=False)


class EntityDetails(fragments.EntityDetailsFields):
    @property
    def memories(self) -> list[fragments.Memory]:
        """Those behind its facts, each once."""
        return list({each.memory.id: each.memory for each in (*self.facts, *self.former_facts)}.values())


class Cause(fragments.CauseFields):
    @property
    def correction(self) -> fragments.Wording | None:
        """What holds in its place now."""
        offered = [*self.versions, *(each.correction for each in self.retractions)]
        return next((each for each in offered if each and each.status == "ACTIVE" and each.id != self.id), None)


class RecheckDetails(fragments.RecheckDetailsFields):
    because: list[Cause]  # type: ignore[assignment]


class Recall(fragments.RecallFields):
    """It can be iterated, indexed and sliced like the list of its hits."""

    def __iter__(self) -> Iterator[fragments.Hit]:  # type: ignore[override]
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, index: int) -> fragments.Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[fragments.Hit]: ...
    def __getitem__(self, index: int | slice) -> fragments.Hit | list[fragments.Hit]:
        return self.hits[index]


class Context(fragments.ContextFields):
    @property
    def memories(self) -> list[fragments.Memory]:
        return [*self.guidelines, *self.facts, *self.history, *self.session]
