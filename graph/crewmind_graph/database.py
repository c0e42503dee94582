"""The connection to Neo4j."""

import asyncio
import logging
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import (
    AuthError,
    ClientError,
    DatabaseError,
    DriverError,
    Neo4jError,
    TransientError,
)

from crewmind_graph.errors import DatabaseUnavailable, SetupError
from crewmind_graph.gate import Gate
from crewmind_graph.records import Record

log = logging.getLogger(__name__)

Row = dict[str, Any]
Result = TypeVar("Result")
Parsed = TypeVar("Parsed", bound=Record)

TIMEOUT_SECONDS = 300
READ_RETRY_SECONDS = (0.01, 0.05, 0.25)

_UNAVAILABLE = ("Transaction.T", "Transaction.LockClientStopped", "Database.DatabaseNotFound")


@dataclass(frozen=True)
class Address:
    uri: str
    user: str
    password: str = field(repr=False)
    database: str = "neo4j"
    gate: Gate | None = None
    """For a store that may be swapped while it is in use."""


class Runner(ABC):
    """The database, or one open transaction."""

    @abstractmethod
    async def run(self, cypher: str, /, **parameters: object) -> list[Row]: ...

    async def column(self, cypher: str, /, **parameters: object) -> list[Any]:
        """The first value of each row."""
        return [next(iter(row.values())) for row in await self.run(cypher, **parameters)]

    async def collected(self, cypher: str, /, **parameters: object) -> list[Any]:
        """The one list that it returns, which travels faster than a row for each item."""
        return list((await self.column(cypher, **parameters))[0])

    async def mapping(self, cypher: str, /, **parameters: object) -> dict[Any, Any]:
        """The second of each row's two values, by the first."""
        return dict(tuple(row.values()) for row in await self.run(cypher, **parameters))

    async def records(self, kind: type[Parsed], cypher: str, /, **parameters: object) -> list[Parsed]:
        return list(map(kind.from_row, await self.column(cypher, **parameters)))


class Transaction(Runner):
    def __init__(self, transaction: neo4j.AsyncManagedTransaction | neo4j.AsyncTransaction) -> None:
        self._transaction = transaction

    async def run(self, cypher: str, /, **parameters: object) -> list[Row]:
        return await _rows(await self._transaction.run(f"CYPHER 25 {cypher}", parameters))


class Database(Runner):
    """Reads go to the writer too: bookmarks do not cross processes, and what was acknowledged must be readable."""

    def __init__(self, address: Address) -> None:
        self._name = address.database
        self._gate = address.gate
        self._driver = neo4j.AsyncGraphDatabase.driver(
            address.uri,
            auth=(address.user, address.password),
            initial_retry_delay=0.02,
            max_transaction_retry_time=2,
            connection_timeout=3,
            connection_write_timeout=None,  # type: ignore[arg-type]  # Or each message takes a task and a timer.
            fetch_size=-1,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )

    async def close(self) -> None:
        await self._driver.close()

    async def run(self, cypher: str, /, **parameters: object) -> list[Row]:
        """One statement. A read takes one round trip, and is tried again if Neo4j could not serve it."""
        if _writes(cypher):
            return await self.transact(lambda tx: tx.run(cypher, **parameters))
        with _translated():
            for delay in READ_RETRY_SECONDS:
                try:
                    return await self._run_once(cypher, parameters)
                except (Neo4jError, DriverError) as error:
                    if not _may_pass(error):
                        raise
                await asyncio.sleep(delay)
                if self._gate:
                    await self._gate.wait_until_open()
            return await self._run_once(cypher, parameters)

    async def _run_once(self, cypher: str, parameters: Row) -> list[Row]:
        async with self._driver.session(database=self._name) as session:
            query = neo4j.Query(f"CYPHER 25 {cypher}", timeout=TIMEOUT_SECONDS)
            return await _rows(await session.run(query, parameters))

    async def transact(self, work: Callable[[Transaction], Awaitable[Result]]) -> Result:
        """Commits what `work` does, or nothing if it raises. It may be run more than once."""

        @neo4j.unit_of_work(timeout=TIMEOUT_SECONDS)
        async def attempt(transaction: neo4j.AsyncManagedTransaction) -> Result:
            return await work(Transaction(transaction))

        async with self._gate.entered() if self._gate else nullcontext():
            with _translated():
                async with self._driver.session(database=self._name) as session:
                    return await session.execute_write(attempt)

    async def stream(self, cypher: str, size: int) -> AsyncIterator[list[list[Any]]]:
        """The values of each record, a few at a time, for as long as it takes."""
        with _translated():
            async with self._driver.session(database=self._name, fetch_size=size) as session:
                result = await session.run(neo4j.Query(f"CYPHER 25 {cypher}", timeout=0))
                while records := await result.fetch(size):
                    yield [list(record) for record in records]

    @asynccontextmanager
    async def held_open(self) -> AsyncIterator[Transaction]:
        """A transaction that is kept only for its locks. It has no time limit, and is never committed."""
        with _translated():
            async with self._driver.session(database=self._name) as session:
                yield Transaction(await session.begin_transaction(timeout=0))
                session.cancel()

    async def understands(self, cypher: str) -> bool:
        """Whether the server's Cypher has all that the statement uses. It is not run."""
        try:
            await self.run(f"EXPLAIN {cypher}")
        except ClientError as error:  # Any other error, such as a missing index, comes after it has been understood.
            return not (error.code or "").endswith(("Statement.SyntaxError", "Statement.ArgumentError"))
        return True

    async def server_version(self) -> str:
        """Asked without a language prefix, which an old server would not understand."""
        with _translated():
            async with self._driver.session(database=self._name) as session:
                result = await session.run(
                    "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
                )
                return str((await result.single(strict=True))[0])


async def _rows(result: neo4j.AsyncResult) -> list[Row]:
    return [dict(zip(record.keys(), record, strict=True)) async for record in result]


@lru_cache(maxsize=1024)
def _writes(cypher: str) -> bool:
    """One that commits as it goes cannot run in a transaction, and must be safe to repeat as a read is."""
    return bool(re.search(r"\b(CREATE|MERGE|SET|REMOVE|DELETE|DROP|db\.create)\b", cypher)) and (
        "IN TRANSACTIONS" not in cypher
    )


def _may_pass(error: Neo4jError | DriverError) -> bool:
    """Beside what the driver knows of: a read that met a node as it was being deleted, and a Neo4j that is starting."""
    code = error.code if isinstance(error, Neo4jError) else None
    return error.is_retryable() or (code or "").endswith((".EntityNotFound", ".ExecutionFailed", ".DatabaseNotFound"))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except AuthError as error:
        raise SetupError("Neo4j refused the user name or password.") from error
    except DriverError as error:
        raise DatabaseUnavailable(f"Neo4j cannot serve now ({type(error).__name__}).") from error
    except (TransientError, DatabaseError) as error:  # The last is what a full disk raises.
        raise _unavailable(error) from error
    except ClientError as error:
        if (error.code or "").removeprefix("Neo.ClientError.").startswith(_UNAVAILABLE):
            raise _unavailable(error) from error
        raise


def _unavailable(error: Neo4jError) -> DatabaseUnavailable:
    log.warning("Neo4j failed with %s.", error.code)  # Its message may quote a property.
    return DatabaseUnavailable(f"Neo4j cannot serve now ({error.code}).")
