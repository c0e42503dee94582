"""A light HTTP client, so that the load generator takes little of the machine from what it measures."""

import http.client
import json
import select
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from benchmarks.datasets import Turn

BATCH = 100


class Http:
    """One kept-alive connection for each thread."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._connections: dict[int, http.client.HTTPConnection] = {}

    def send(self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Any:
        if (connection := self._connections.get(thread := threading.get_ident())) is None:
            connection = self._connections[thread] = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=1800)
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:  # The server closed it as idle.
            connection.close()
        try:
            headers = {"Content-Type": "application/json"} | (headers or {})
            connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException):
            connection.close()
            raise
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {answer[:300]!r}")
        return json.loads(answer)

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()


class Refused(RuntimeError):
    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code = error["extensions"]["code"]


@dataclass(frozen=True)
class Agent:
    http: Http
    key: str
    run: str | None = None

    def call(self, query: str, /, **variables: object) -> Any:
        body = {"query": query, "variables": variables}
        headers = {"Authorization": f"Bearer {self.key}"} | ({"Crewmind-Run": self.run} if self.run else {})
        answer = self.http.send("POST", "/graphql", body, headers)
        if "errors" in answer:
            raise Refused(answer["errors"][0])
        return next(iter(answer["data"].values()))

    def new_crew(self, name: str) -> "Agent":
        return Agent(
            self.http, self.call("mutation($name: String!) { createCrew(name: $name) { key } }", name=name)["key"]
        )

    def new_agent(self, name: str) -> "Agent":
        issued = self.call("mutation($name: String!) { createAgent(name: $name) { key } }", name=name)
        return Agent(self.http, issued["key"])

    def start_session(self) -> str:
        return str(self.call("mutation { startSession { id } }")["id"])

    def export(self) -> list[str]:
        query = "query($after: String) { export(after: $after) { lines pageInfo { hasNextPage endCursor } } }"
        lines = (page := self.call(query))["lines"]
        while page["pageInfo"]["hasNextPage"]:
            lines += (page := self.call(query, after=page["pageInfo"]["endCursor"]))["lines"]
        return list(lines)

    def remember(self, memories: Sequence[dict[str, Any]]) -> list[str]:
        """In batches, as `crewmind import` sends them."""
        query = "mutation($batch: [MemoryInput!]!) { remember(memories: $batch) { id } }"
        stored = []
        for start in range(0, len(memories), BATCH):
            stored += self.call(query, batch=memories[start : start + BATCH])
        return [memory["id"] for memory in stored]

    def load(self, turns: Sequence[Turn]) -> tuple[dict[str, str], list[str]]:
        """Stores the turns under the protocol. Returns each memory's turn id, and the sessions."""
        sessions = {name: self.start_session() for name, _ in groupby(turn.session for turn in turns) if name}
        stored = self.remember([memory_input(turn) | {"sessionId": sessions.get(turn.session or "")} for turn in turns])
        return {id: turn.id for id, turn in zip(stored, turns, strict=True)}, list(sessions.values())

    def recall(self, text: str, limit: int = 10, **options: object) -> Any:
        """Asks for what an agent would use: the text of each hit, and the confidence."""
        return self.call(
            """query($text: String!, $limit: Int!, $expand: Boolean! = true, $exact: Boolean! = false,
                     $effort: Effort! = NORMAL, $filter: MemoryFilter) {
                recall(query: $text, limit: $limit, expand: $expand, exact: $exact, effort: $effort, filter: $filter) {
                    hits { score memory { id content } } confidence { total }
                }
            }""",
            text=text,
            limit=limit,
            **options,
        )


def memory_input(turn: Turn) -> dict[str, Any]:
    return {
        "content": turn.content,
        "speaker": turn.speaker,
        "occurredAt": turn.occurred_at and turn.occurred_at.isoformat(),
    }


def hit_ids(recall: Any) -> Iterable[str]:
    return (hit["memory"]["id"] for hit in recall["hits"])
