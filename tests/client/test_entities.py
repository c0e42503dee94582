"""One entity through the client, the tool and the command."""

import json
from datetime import UTC, datetime

from crewmind_client import Tools
from tests.client.test_tools import run
from tests.servers import crewmind

NEEDS = {"head": "kiln", "relation": "DEPENDS_ON", "tail": "flue"}
MARCH, APRIL, MAY = (datetime(2025, month, 1, tzinfo=UTC) for month in (3, 4, 5))


def test_the_client_the_tool_and_the_command_give_what_holds_what_held_and_their_memories(connect, ada, tmp_path):
    client = connect(ada).for_subject("studio")
    tools, alias = Tools(client), {"head": "Vulcan", "relation": "SAME_AS", "tail": "kiln"}
    old = client.remember("kiln needs flue.", facts=[NEEDS], occurred_at=MARCH)
    client.remember("Vulcan is the kiln.", facts=[alias], occurred_at=MARCH)
    ending = {"facts": [NEEDS | {"ended": True}], "occurred_at": MAY.isoformat()}
    new = run(tools, "add_memory", content="kiln does without flue.", **ending)["id"]

    entity = client.entity("vulcan")
    [former] = entity.former_facts
    assert ({entity.name, *entity.aliases}, former.memory.id, former.valid_until) == ({"kiln", "Vulcan"}, old.id, MAY)
    assert [each.memory.content for each in entity.facts] == ["Vulcan is the kiln.", "kiln does without flue."]
    assert [each.id for each in client.entity("flue", at=APRIL).facts] == [former.id]
    assert len(client.entity("kiln", limit=1).facts) == 1
    assert (connect(ada).entity("kiln"), connect(ada).entity("flue", subject="studio").name) == (None, "flue")
    assert len(client.provenance(client.remember("Sweep it.", derived_from=entity)).lineage) == 3

    holds, held = run(tools, "get_entity", name="flue")["memories"]
    assert (holds["id"], "held_until" in holds) == (new, False)
    assert (held["relation"], held["held_until"], held["outdated_by"]) == ([*NEEDS.values()], MAY.isoformat(), new)
    assert "search_memory" in run(tools, "get_entity", name="forge")["note"]

    def printed(*options):
        done = crewmind("entity", "flue", *options, url=ada.server.url, key=ada.key, home=tmp_path)
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    before = printed("--subject", "studio").partition("Held before")[2]
    assert f"{old.id} 2025-03-01 2025-05-01 kiln DEPENDS_ON flue kiln needs flue." in before
    assert json.loads(printed("--subject", "studio", "--at", "2025-04-01", "--json"))["facts"][0]["id"] == former.id
    assert printed() == "No memory without a subject names it."
