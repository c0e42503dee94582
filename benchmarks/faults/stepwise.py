"""Work that goes in steps. Each piece has a crew of its own, and is cut off by one fault."""

import http.client
import time
from contextlib import suppress
from typing import Any, ClassVar

from benchmarks.client import Agent, Refused, hit_ids
from crewmind.core.ids import new_id

SIZE = 40
RETRACT = 'mutation($id: ID!) { retract(id: $id, reason: "Wrong.") { id } }'


class Work:
    name: ClassVar[str]
    worker: ClassVar[str] = "FINISH_TASKS"
    event: ClassVar[str]
    """What is recorded once for each memory, as the steps reach it."""

    def __init__(self, admin: Agent) -> None:
        self.admin = admin
        self.acknowledged = False
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def order(self) -> None:
        raise NotImplementedError

    def has_effect(self) -> bool:
        """Whether readers see all that they must, once it is acknowledged."""
        raise NotImplementedError

    def is_untouched(self) -> bool:
        return self.count() == SIZE and self.done() == 0

    def done(self) -> int:
        query = "query($of: [Action!]) { events(filter: {actions: $of}, first: 1000) { nodes { sequence } } }"
        return len(self.admin.call(query, of=[self.event])["nodes"])

    def carry_out(self) -> None:
        """It runs the worker itself, since a killed server's lease would keep the next one's waiting."""
        try:
            with suppress(OSError, http.client.HTTPException):  # The API was killed.
                self.order()
                self.acknowledged = True
                self.run_worker()
        except Refused as error:
            if error.code != "UNAVAILABLE":
                raise

    def run_worker(self) -> None:
        self.admin.call(f"mutation {{ runWorkers(names: [{self.worker}]) {{ changed }} }}")

    def is_settled(self) -> bool:
        return not self.admin.call("{ tasks { id } }") and (self.done() >= SIZE or not self.acknowledged)

    def faults(self) -> list[str]:
        """Once it has settled. What was never acknowledged is done either whole or not at all."""
        found = []
        if self.acknowledged or not self.is_untouched():
            found += [] if self.has_effect() else ["it is without effect"]
            found += [] if self.done() == SIZE else [f"its steps reached {self.done()} of {SIZE} memories"]
        if problem := self.admin.call("{ verifyAudit { problem { description } } }")["problem"]:
            found.append(problem["description"])
        return [f"{self.name}: {each}" for each in found]

    def store(self, **fields: object) -> list[str]:
        return self.admin.remember([{"content": f"Crate {new_id()} is on the quay.", **fields} for _ in range(SIZE)])

    def listed(self, **filter: object) -> list[Any]:
        query = "query($filter: MemoryFilter) { memories(filter: $filter, first: 1000) { nodes { origin suspect } } }"
        return [each for each in self.admin.call(query, filter=filter)["nodes"] if each["origin"] == "WRITTEN"]

    def count(self, **filter: object) -> int:
        return len(self.listed(**filter))

    def is_out_of_sight(self, ids: list[str], **filter: object) -> bool:
        return self.count(**filter) == 0 and set(ids).isdisjoint(hit_ids(self.admin.recall("crate on the quay", 100)))


class Retraction(Work):
    name, event = "retraction", "MEMORY_QUARANTINED"

    def prepare(self) -> None:
        [self.root] = self.admin.remember([{"content": "The harbour is open.", "space": "shared"}])
        self.ids = self.store(derivedFrom=[self.root], tags=["declared"])
        self.reader = self.admin.new_agent("reader")
        self.reader.recall("Is the harbour open?")
        self.reader.remember([{"content": "Sail at noon."}])

    def order(self) -> None:
        self.id = self.admin.call(RETRACT, id=self.root)["id"]

    def has_effect(self) -> bool:
        return self.is_out_of_sight(self.ids, tags=["declared"]) and len(self.reader.call("{ rechecks { id } }")) == 1

    def is_untouched(self) -> bool:
        return self.count() == SIZE + 1 and self.done() == 0


class Undo(Retraction):
    name, event = "undo", "MEMORY_RELEASED"

    def prepare(self) -> None:
        super().prepare()
        super().order()
        self.run_worker()

    def order(self) -> None:
        self.admin.call("mutation($id: ID!) { undoRetraction(id: $id) { id } }", id=self.id)

    def has_effect(self) -> bool:
        """Its memories come back only as the steps reach them."""
        undone = self.admin.call("query($id: ID!) { retraction(id: $id) { undoneAt } }", id=self.id)["undoneAt"]
        return bool(undone) and not self.reader.call("{ rechecks { id } }")

    def is_untouched(self) -> bool:
        return self.count() == 0

    def done(self) -> int:
        return self.count(tags=["declared"])


class Erasure(Work):
    name, event = "large erasure", "MEMORY_ERASED"

    def prepare(self) -> None:
        self.ids = self.store(subject="kim")

    def order(self) -> None:
        self.admin.call('mutation { eraseSubject(subject: "kim") { id } }')

    def has_effect(self) -> bool:
        return self.is_out_of_sight(self.ids) and "quay" not in "".join(self.admin.export())


class SessionEnd(Work):
    name = "session end"

    def prepare(self) -> None:
        self.session = self.admin.start_session()
        self.store(sessionId=self.session)

    def order(self) -> None:
        self.admin.call("mutation($id: ID!) { endSession(id: $id) { id } }", id=self.session)

    def has_effect(self) -> bool:
        ended = self.admin.call("query($id: ID!) { session(id: $id) { endedAt } }", id=self.session)["endedAt"]
        return bool(ended) and self.count() == SIZE

    def done(self) -> int:
        return self.count(kinds=["EPISODIC"])


class Expiry(Work):
    name, worker, event = "expiry", "SWEEP", "MEMORY_EXPIRED"

    def prepare(self) -> None:
        self.ids = self.store(ttlSeconds=1)

    def order(self) -> None:
        time.sleep(1.1)

    def has_effect(self) -> bool:
        return self.is_out_of_sight(self.ids)


KINDS = (Retraction, Erasure, Undo, SessionEnd, Expiry)
