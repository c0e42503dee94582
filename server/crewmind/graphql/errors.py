"""Gives every GraphQL error its code, and keeps the server's own faults to the log."""

import logging

from graphql import GraphQLError

from crewmind.kit.errors import CrewmindError, InvalidInput, Unavailable
from crewmind_graph.errors import GraphError

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 600


def explain(cause: BaseException) -> tuple[str, str]:
    """The code and the message that a caller gets."""
    if isinstance(cause, CrewmindError):
        return cause.code, str(cause)
    if isinstance(cause, GraphError):
        return Unavailable.code, str(cause)
    log.error("A request failed.", exc_info=cause)
    return CrewmindError.code, "The server failed to answer. Its log has the details."


def classify(error: GraphQLError) -> None:
    if "code" in (error.extensions or {}):
        return
    cause = error.original_error
    if error.path is None and not isinstance(cause, CrewmindError | GraphError):
        code, message = InvalidInput.code, error.message  # It never ran: its syntax, types or variables are wrong.
    else:
        code, message = explain(cause or error)
    if len(message) > LONGEST_MESSAGE:  # It quotes the input, which may be huge. The cause is at one end or the other.
        message = f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"
    error.message, error.extensions = message, {"code": code}
