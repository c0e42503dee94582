"""Which Neo4j servers are taken. Only the version that the server reports is made up."""

import asyncio

import pytest

from crewmind.ops.stores import connected
from crewmind_graph import migrations
from crewmind_graph.database import Database
from crewmind_graph.errors import SetupError


@pytest.fixture
def connect_to(local_neo4j, monkeypatch):
    async def connect():
        async with connected(local_neo4j.address) as database:
            return await database.server_version()

    def as_version(version):
        monkeypatch.setattr(Database, "server_version", lambda _: asyncio.sleep(0, version))
        return asyncio.run(connect())

    return as_version


def test_aura_is_judged_by_what_it_can_do_and_other_servers_by_their_version(connect_to, monkeypatch):
    assert connect_to("5.27-aura") == "5.27-aura"
    with pytest.raises(SetupError, match="too old"):
        connect_to("5.27.0")
    monkeypatch.setitem(migrations._NEWEST_FEATURES, "time travel", "MATCH (n) AS OF YESTERDAY RETURN n")
    with pytest.raises(SetupError, match="lacks time travel"):
        connect_to("5.27-aura")
