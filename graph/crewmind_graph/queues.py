"""Work that is waiting. Each queue is a range of an index, so it needs no upkeep and survives any crash."""

import logging
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import ValidationError

from crewmind_graph.database import Row, Runner
from crewmind_graph.records import Record, project

log = logging.getLogger(__name__)

Item = TypeVar("Item", bound=Record)


@dataclass(frozen=True)
class Target:
    """The part of a crew that one run of a worker covers. None stands for all."""

    crew: str
    spaces: Sequence[str] | None = None
    subject: str | None = None


@dataclass(frozen=True)
class Queue(Generic[Item]):
    name: str
    record: type[Item]
    """Its name is the nodes' label."""
    index: str
    """The properties of the index. The last gives the order, and the condition must fix the others."""
    condition: str
    """On the node `n`."""
    parameters: Mapping[str, object] = field(default_factory=dict)
    newest_first: bool = False
    """Such a queue is read from its head each time, so an item must leave it once it has been worked on."""

    async def backlog(self, runner: Runner) -> dict[str, int]:
        """How many items each crew has waiting."""
        return await runner.mapping(f"{self._match} RETURN n.crew AS crew, count(*) AS count", **self.parameters)

    async def ids(self, runner: Runner) -> list[str]:
        return await runner.collected(f"{self._match} RETURN collect(n.id) AS ids", **self.parameters)

    async def remove(self, runner: Runner, ids: Sequence[str]) -> None:
        """For a queue whose items wait for as long as they have its one property."""
        await runner.run(
            f"UNWIND $ids AS id MATCH (n:{self.record.__name__} {{id: id}}) REMOVE n.{self.index}", ids=ids
        )

    async def batches(
        self, runner: Runner, target: Target, skipped: Collection[str], size: int
    ) -> AsyncIterator[list[Item]]:
        """`skipped` is read again for each batch."""
        # Ordered by only the last of an index's properties, Neo4j would sort all that waits for every batch.
        *_, key = keys = [f"n.{each}" for each in self.index.split(", ")]
        order = ", ".join([f"{each} DESC" for each in keys] if self.newest_first else [*keys, "n.id"])
        last, unparsed = None, set[str]()
        while rows := await runner.run(
            f"""{self._match} AND n.crew = $crew AND ($spaces IS NULL OR n.space IN $spaces)
                  AND ($subject IS NULL OR n.subject = $subject) AND NOT n.id IN $skipped
                  {f"AND {key} >= $last[0] AND ({key} > $last[0] OR n.id > $last[1])" if last else ""}
                WITH n ORDER BY {order} LIMIT $size
                RETURN {project(self.record, "n")} AS item, [{key}, n.id] AS place""",
            **vars(target),
            **self.parameters,
            skipped=[*skipped, *unparsed],
            last=last,
            size=size,
        ):
            batch = []
            for row in rows:
                if item := self._parsed(row["item"]):
                    batch.append(item)
                elif id := row["place"][1]:
                    unparsed.add(id)
            if batch:
                yield batch
            last = None if self.newest_first else rows[-1]["place"]

    async def still_waiting(self, tx: Runner, ids: Sequence[str]) -> list[Item]:
        """A batch is read outside the crew's lock, so whoever changes its items asks this under the lock."""
        label = self.record.__name__
        rows = await tx.run(
            f"""UNWIND $ids AS id MATCH (n:{label} {{id: id}}) USING INDEX SEEK n:{label}(id)
                WHERE {self.condition} RETURN {project(self.record, "n")} AS item""",
            **self.parameters,
            ids=ids,
        )
        return [self.record.from_row(row["item"]) for row in rows]

    def _parsed(self, row: Row) -> Item | None:
        try:
            return self.record.from_row(row) if self.record.is_present(row) else None
        except ValidationError:
            log.warning("The %s %s is damaged, and is passed over.", self.record.__name__, row["id"])
            return None

    @property
    def _match(self) -> str:
        label = self.record.__name__
        return f"MATCH (n:{label}) USING INDEX n:{label}({self.index}) WHERE {self.condition}"
