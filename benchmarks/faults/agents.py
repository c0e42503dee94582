"""Agents that work through faults, and remember what they were told."""

import http.client
import json
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from benchmarks.client import Agent, Refused
from crewmind.core.ids import new_id

BATCH = 4
REMEMBER = "mutation($memories: [MemoryInput!]!) { remember(memories: $memories) { id } }"


@dataclass
class Report:
    acknowledged: int = 0
    slowest_refusal: float = 0.0
    interrupted: Counter[str] = field(default_factory=Counter)
    stepwise: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the kind of work, and how far it had come."""
    faults: list[str] = field(default_factory=list)


@dataclass
class Worker:
    agent: Agent
    report: Report
    chance: random.Random
    stored: dict[str, str] = field(default_factory=dict)
    """Acknowledged text, by id."""
    erased: set[str] = field(default_factory=set)
    unsure: list[list[str]] = field(default_factory=list)
    """Batches that were sent once, with no key, and got no answer."""
    ended: list[str] = field(default_factory=list)

    def work(self, stop: threading.Event) -> None:
        steps = [self._write, self._write_once, self._converse, self._archive, self._erase, self._import]
        while not stop.is_set():
            self.chance.choice(steps if self.stored else steps[:1])()

    def check(self) -> None:
        lines = [json.loads(line) for line in self.agent.export()]  # It reads all cold text, too.
        memories = [each for each in lines if each["type"] == "memory"]
        found = Counter(each["content"] for each in memories if each["origin"] == "WRITTEN")
        episodes = Counter(each["session"] for each in memories if each["origin"] == "SUMMARY")
        wrong = {
            "acknowledged and missing": [text for text in self.stored.values() if not found[text]],
            "stored twice": [text for text, times in found.items() if times > 1],
            "erased and present": [text for text in self.erased if any(text in each["content"] for each in memories)],
            "a partial batch": [batch[0] for batch in self.unsure if len({found[text] for text in batch}) > 1],
            "not one episode": [session for session in self.ended if episodes[session] != 1],
        }
        self.report.faults += [f"{fault}: {each}" for fault, cases in wrong.items() for each in cases]
        self.report.acknowledged += len(self.stored) + len(self.erased)
        if problem := self.agent.call("{ verifyAudit { problem { description } } }")["problem"]:
            self.report.faults.append(problem["description"])

    def _write(self, **fields: object) -> list[str]:
        texts = _texts()
        written = self._insist(
            "write", REMEMBER, memories=[{"content": t, "idempotencyKey": t, **fields} for t in texts]
        )
        self.stored |= {each["id"]: text for each, text in zip(written, texts, strict=True)}
        return [each["id"] for each in written]

    def _write_once(self) -> None:
        texts = _texts()
        if written := self._try("write", REMEMBER, memories=[{"content": text} for text in texts]):
            self.stored |= {each["id"]: text for each, text in zip(written, texts, strict=True)}
        else:
            self.unsure.append(texts)

    def _converse(self) -> None:
        session = self._insist("write", "mutation($id: String) { startSession(externalId: $id) { id } }", id=new_id())[
            "id"
        ]
        turns = self._write(sessionId=session)
        self._insist("consolidation", "mutation($id: ID!) { endSession(id: $id) { id } }", id=session)
        self.ended.append(session)
        self.stored |= {f"turn {id}": self.stored.pop(id) for id in turns}  # Erasing one would rebuild the episode.

    def _archive(self) -> None:
        self._insist("archiving", "mutation($ids: [ID!]!) { archive(ids: $ids) }", ids=self._write())

    def _erase(self) -> None:
        ids = self._write()
        self._insist("archiving", "mutation($ids: [ID!]!) { archive(ids: $ids) }", ids=ids[:1])
        try:
            self._insist("erasure", "mutation($ids: [ID!]!) { forget(ids: $ids) { id } }", ids=ids)
        except Refused as error:
            if error.code != "NOT_FOUND":  # An earlier try committed, and its answer was lost.
                raise
        self.erased.update(map(self.stored.pop, ids))

    def _import(self) -> None:
        texts, then = _texts(), "2020-01-01T00:00:00"
        fields = {"type": "memory", "space": "private", "owner": "admin", "author": "admin", "kind": "SEMANTIC"}
        fields |= {"origin": "WRITTEN", "tier": "ARCHIVE", "occurredAt": then}
        numbers = dict.fromkeys(("importance", "confidence", "stability", "version"), 1)
        lines = [
            json.dumps(
                fields | numbers | {"id": new_id(), "content": text, "createdAt": f"{then}.{len(self.stored) + n:06}"}
            )
            for n, text in enumerate(texts)
        ]
        self._insist("import", "mutation($lines: [String!]!) { importRecords(lines: $lines) { added } }", lines=lines)
        self.stored |= {text: text for text in texts}

    def _insist(self, doing: str, query: str, **variables: object) -> Any:
        deadline = time.monotonic() + 600
        result = self._try(doing, query, **variables)
        while result is None:
            if time.monotonic() > deadline:
                raise TimeoutError("Service did not resume.")
            result = self._try(None, query, **variables)
        return result

    def _try(self, doing: str | None, query: str, **variables: object) -> Any:
        began = time.monotonic()
        try:
            return self.agent.call(query, **variables)
        except Refused as error:
            if error.code != "UNAVAILABLE":
                raise
            if doing is None:  # It was sent while Neo4j was down.
                self.report.slowest_refusal = max(self.report.slowest_refusal, time.monotonic() - began)
        except (OSError, http.client.HTTPException):
            pass  # The API was killed.
        self.report.interrupted.update([doing] if doing else [])
        time.sleep(0.3)
        return None


def _texts() -> list[str]:
    return [f"Parcel {new_id()} reached the depot." for _ in range(BATCH)]
