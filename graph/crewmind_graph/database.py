"""The connection to Neo4j."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import neo4j
from neo4j.exceptions import AuthError, ClientError, DatabaseError, DriverError, Neo4jError, TransientError

from crewmind_graph.errors import DatabaseUnavailable, SetupError

Row = dict[str, Any]
Result = TypeVar("Result")

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Address:
    uri: str
    user: str
    password: str = field(repr=False)
    database: str = "neo4j"


class Runner(Protocol):
    """The database, or one open transaction."""

    async def run(self, cypher: str, /, **parameters: object) -> list[Row]: ...


class Transaction:
    def __init__(self, transaction: neo4j.AsyncManagedTransaction | neo4j.AsyncTransaction) -> None:
        self._transaction = transaction

    async def run(self, cypher: str, /, **parameters: object) -> list[Row]:
        return await _rows(await self._transaction.run(f"CYPHER 25 {cypher}", parameters))


class Database:
    """Reads go to the writer too: bookmarks do not cross processes, and what was acknowledged must be readable."""

    def __init__(self, address: Address) -> None:
        self._name = address.database
        self._driver = neo4j.AsyncGraphDatabase.driver(
            address.uri,
            auth=(address.user, address.password),
            initial_retry_delay=0.02,
            max_transaction_retry_time=2,
            connection_timeout=3,
            fetch_size=-1,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )

    async def close(self) -> None:
        await self._driver.close()

    async def run(self, cypher: str, /, **parameters: object) -> list[Row]:
        """One statement in one round trip, not retried."""
        with _translated():
            async with self._driver.session(database=self._name) as session:
                query = neo4j.Query(f"CYPHER 25 {cypher}", timeout=TIMEOUT_SECONDS)
                return await _rows(await session.run(query, parameters))

    async def transact(self, work: Callable[[Transaction], Awaitable[Result]]) -> Result:
        """Commits what `work` does, or nothing if it raises. It may be run more than once."""

        @neo4j.unit_of_work(timeout=TIMEOUT_SECONDS)
        async def attempt(transaction: neo4j.AsyncManagedTransaction) -> Result:
            return await work(Transaction(transaction))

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
            return _code(error) not in ("Statement.SyntaxError", "Statement.ArgumentError")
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


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except AuthError as error:
        raise SetupError("Neo4j refused the user name or password.") from error
    except (DriverError, TransientError, DatabaseError) as error:  # The last is what a full disk raises.
        raise DatabaseUnavailable(f"Neo4j cannot serve now ({type(error).__name__}).") from error
    except ClientError as error:
        if _code(error).startswith(("Transaction.T", "Transaction.LockClientStopped", "Database.DatabaseNotFound")):
            raise DatabaseUnavailable(f"Neo4j cannot serve now ({_code(error)}).") from error
        raise


def _code(error: Neo4jError) -> str:
    return (error.code or "").removeprefix("Neo.ClientError.")
