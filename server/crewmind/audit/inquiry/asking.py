"""What all the questions take and give."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from crewmind.audit.coverage import Coverage
from crewmind.core import paging
from crewmind.core.arguments import After, First, ShowPrivate
from crewmind.core.inputs import Input
from crewmind.core.paging import Page

Item = TypeVar("Item")
Position = TypeVar("Position")


class Asking(Input):
    show_private: ShowPrivate = False
    first: First = 50
    after: After = None

    @property
    def limit(self) -> int:
        return self.first + 1

    def position(self, shape: TypeAdapter[Position], start: Position) -> Position:
        return start if self.after is None else paging.read_cursor(self.after, shape)


@dataclass(frozen=True)
class Answer(Generic[Item]):
    items: list[Item]
    page: Page[Any]
    coverage: Coverage
