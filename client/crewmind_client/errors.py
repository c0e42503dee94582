"""What a call can raise.

CrewmindError             also raised itself, for a fault in the server
├── Unauthenticated       no key, or one that no longer works
├── Forbidden             the agent can see the thing but may not do this to it
├── NotFound              it does not exist, or the agent may not read it
├── InvalidInput
├── Conflict              it clashes with what is already stored
├── LimitExceeded
├── PartlyDone            the change was made, and the request then failed
└── Unavailable           the server, or a store behind it, cannot be reached
    └── TimedOut
"""

from collections.abc import Mapping
from typing import Any


class CrewmindError(Exception):
    """`field`, `item` (its index in a batch) and `limit` are None where they do not apply.

    `detail` is the message without the item's place.
    """

    code = "INTERNAL"

    def __init__(
        self,
        message: str = "",
        *,
        field: str | None = None,
        item: int | None = None,
        limit: float | None = None,
        detail: str | None = None,
    ) -> None:
        super().__init__(message)
        self.field, self.item, self.limit, self.detail = field, item, limit, detail or message


class Unauthenticated(CrewmindError):
    code = "UNAUTHENTICATED"


class Forbidden(CrewmindError):
    code = "FORBIDDEN"


class NotFound(CrewmindError):
    code = "NOT_FOUND"


class InvalidInput(CrewmindError):
    code = "INVALID_INPUT"


class Conflict(CrewmindError):
    code = "CONFLICT"


class LimitExceeded(CrewmindError):
    code = "LIMIT_EXCEEDED"


class PartlyDone(CrewmindError):
    code = "PARTLY_DONE"


class Unavailable(CrewmindError):
    code = "UNAVAILABLE"


class TimedOut(Unavailable):
    pass


_BY_CODE = {kind.code: kind for kind in CrewmindError.__subclasses__()}


def raised_by(error: Mapping[str, Any]) -> CrewmindError:
    """The exception for one of a GraphQL answer's `errors`."""
    extensions = error.get("extensions") or {}
    kind = _BY_CODE.get(extensions.get("code", ""), CrewmindError)
    parts = {name: extensions.get(name) for name in ("field", "item", "limit", "detail")}
    return kind(error.get("message", ""), **parts)
