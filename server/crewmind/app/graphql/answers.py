"""A GraphQL result as an HTTP response, in the media type that the client asks for."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import Response
from graphql import GraphQLError, GraphQLSyntaxError

from crewmind.app.graphql.errors import explain
from crewmind.core.errors import InvalidInput, LimitExceeded

JSON = "application/json"
GRAPHQL_JSON = "application/graphql-response+json"

_STATUS = {
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "LIMIT_EXCEEDED": 429,
    "NOT_FOUND": 404,
    "INVALID_INPUT": 400,
    "UNAVAILABLE": 503,
}
_WEIGHT = re.compile(r";\s*q=([01](?:\.\d*)?)")


class Unprocessable(InvalidInput):
    """The request could be read, but is not one that can be run."""


class TooLarge(LimitExceeded):
    """Unlike a rate limit, waiting does not help."""


_OWN_STATUS: dict[type, int] = {Unprocessable: 422, TooLarge: 413}


@dataclass(frozen=True)
class Answer:
    data: object = None
    errors: tuple[Mapping[str, Any], ...] = ()
    status: int = 200
    """Any other means that the request never ran."""

    @classmethod
    def refusal(cls, error: Exception) -> "Answer":
        message, extensions = explain(error)
        status = _OWN_STATUS.get(type(error)) or _STATUS.get(extensions["code"], 500)
        return cls(errors=({"message": message, "extensions": extensions},), status=status)

    @property
    def code(self) -> str:
        return str(self.errors[0]["extensions"]["code"]) if self.errors else "OK"

    def negotiated(self, accept: str, headers: Mapping[str, str]) -> Response:
        """In plain JSON the status is always 200: its clients take any other for a proxy's."""
        if not _prefers_graphql_json(accept):
            return self.response(200, JSON, {**headers, "Vary": "Accept"})
        return self.response(self.status, GRAPHQL_JSON, {**headers, "Vary": "Accept"})

    def response(self, status: int, media_type: str = JSON, headers: Mapping[str, str] | None = None) -> Response:
        body: dict[str, object] = {"data": self.data} if status == 200 or media_type == JSON else {}
        if self.errors:
            body["errors"] = self.errors
        challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        return Response(json.dumps(body, separators=(",", ":")), status, {**(headers or {}), **challenge}, media_type)


def status_after(errors: Sequence[GraphQLError]) -> int:
    """Only a field's error has a path, and then the request ran."""
    if not errors or any(error.path for error in errors):
        return 200
    if isinstance(errors[0], GraphQLSyntaxError):
        return 400
    return {"INVALID_INPUT": 422, "LIMIT_EXCEEDED": 422, "UNAVAILABLE": 503}.get(
        (errors[0].extensions or {})["code"], 500
    )


def _prefers_graphql_json(accept: str) -> bool:
    """A wildcard does not ask for it."""
    weights = {}
    for item in accept.lower().split(","):
        weight = _WEIGHT.search(item)
        weights[item.partition(";")[0].strip()] = float(weight[1]) if weight else 1.0
    wanted = weights.get(GRAPHQL_JSON, 0)
    return wanted > 0 and wanted >= weights.get(JSON, 0)
