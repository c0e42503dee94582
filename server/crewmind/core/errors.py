"""What can go wrong, in the terms that callers see.

CrewmindError
├── Unauthenticated   no key, or one that no longer works
├── Forbidden         the caller can see the thing but may not do this to it
├── NotFound          it does not exist, or the caller may not read it
├── InvalidInput
├── Conflict          it clashes with what is already stored
├── LimitExceeded
├── Unavailable       a store or a model cannot be reached; a retry may work
│   ├── Damaged          what was stored is missing, or is not as it was written
│   └── UnusableAnswer   a provider's model refused, or did not answer in the form asked for
└── CannotStart       the operator must change something before the server can run
    └── HomeInUse
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Item(NamedTuple):
    """One element of a list that a caller sent."""

    argument: str
    position: int


class CrewmindError(Exception):
    """It carries its parts, so that each edge can say where the fault is in its own terms."""

    code = "INTERNAL"

    def __init__(
        self, problem: str, *, field: str | None = None, item: Item | None = None, limit: float | None = None
    ) -> None:
        """With a field, the problem is what is said of it. The field "" is the item as a whole."""
        super().__init__(problem)
        self.problem = problem
        self.field = field
        self.item = item
        self.limit = limit
        self.place: str | None = None
        """Where in a file it is, such as "Line 5"."""

    @property
    def detail(self) -> str:
        return f"{self.field} {self.problem}" if self.field else self.problem

    def __str__(self) -> str:
        text = self.detail
        if self.item:
            joint = ": " if self.field is None else "." if self.field else " "
            text = f"{self.item.argument}[{self.item.position}]{joint}{text}"
        return f"{self.place}: {text}" if self.place else text


@contextmanager
def located(where: Item | str) -> Iterator[None]:
    """An error raised inside concerns this item of a batch, or this place in a file."""
    try:
        yield
    except CrewmindError as error:
        if isinstance(where, Item):
            error.item = where
        else:
            error.place = where
        raise


class Unauthenticated(CrewmindError):
    code = "UNAUTHENTICATED"


class Forbidden(CrewmindError):
    code = "FORBIDDEN"


class NotFound(CrewmindError):
    code = "NOT_FOUND"

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was not found.")


class InvalidInput(CrewmindError):
    code = "INVALID_INPUT"


class Conflict(CrewmindError):
    code = "CONFLICT"


class LimitExceeded(CrewmindError):
    code = "LIMIT_EXCEEDED"


class Unavailable(CrewmindError):
    code = "UNAVAILABLE"


class Damaged(Unavailable):
    pass


class UnusableAnswer(Unavailable):
    pass


class CannotStart(CrewmindError):
    pass


class HomeInUse(CannotStart):
    pass
