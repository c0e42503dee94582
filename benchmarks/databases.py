"""A managed Neo4j that outlives the servers which a benchmark starts on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from crewmind.core.settings import Settings
from crewmind_graph.local.runtime import fetch_runtime
from crewmind_graph.local.server import LocalNeo4j


@contextmanager
def own_database(folder: Path) -> Iterator[LocalNeo4j]:
    with LocalNeo4j(folder, fetch_runtime(Settings().cache, Console())) as neo4j:
        neo4j.wait_until_ready()
        yield neo4j


def joining(neo4j: LocalNeo4j) -> dict[str, str]:
    """The settings with which a server uses it."""
    return {"neo4j_uri": neo4j.address.uri, "neo4j_password": neo4j.address.password}
