"""Gives every GraphQL error its code, and keeps the server's own faults to the log."""

import logging
from typing import Any

from graphql import GraphQLError

from crewmind.core.errors import CrewmindError, InvalidInput, Unavailable
from crewmind_graph.errors import GraphError

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 600


def explain(cause: BaseException) -> tuple[str, dict[str, Any]]:
    """The message and the extensions that a caller gets."""
    if isinstance(cause, CrewmindError):
        parts = {"field": cause.field or None, "limit": cause.limit}
        if cause.item:
            parts |= {"item": cause.item.position, "detail": cause.detail}
        return str(cause), {"code": cause.code} | {name: part for name, part in parts.items() if part is not None}
    if isinstance(cause, GraphError):
        return str(cause), {"code": Unavailable.code}
    log.error("A request failed.", exc_info=cause)
    return "The server failed to answer. Its log has the details.", {"code": CrewmindError.code}


def classify(error: GraphQLError) -> None:
    if "code" in (error.extensions or {}):
        return
    cause = error.original_error
    if error.path is None and not isinstance(cause, CrewmindError | GraphError):
        # It never ran: its syntax, types or variables are wrong.
        message, extensions = error.message, {"code": InvalidInput.code}
    else:
        message, extensions = explain(cause or error)
    if len(message) > LONGEST_MESSAGE:  # It quotes the input, which may be huge. The cause is at one end or the other.
        message = f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"
    error.message, error.extensions = message, extensions
