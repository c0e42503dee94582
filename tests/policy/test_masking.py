"""No way into a common space, or to a provider, carries a credential."""

import asyncio
import json
import secrets

import pytest

from crewmind.core.settings import Settings
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.provider import ProviderEmbedder
from crewmind_client import Client, Tools
from crewmind_graph import records
from tests.api import contents
from tests.llm import scripted_endpoint
from tests.policy.test_credentials import fake, private_key

MASK = "[masked:github-token]"


@pytest.fixture
def token():
    """Another for each test, since they share a database."""
    return "ghp_" + "Fake" * 5 + secrets.token_hex(8)


def everywhere(token):
    return {
        "tags": [token],
        "category": token,
        "speaker": token,
        "entities": [token],
        "sources": [f"https://ci.example/run?token={token}"],
        "metadata": {"env": [{"TOKEN": token}], token: 1},
        "attachment": {"data": "AA==", "mediaType": "text/plain", "filename": f"{token}.txt"},
    }


WAYS_IN = {
    "remember": lambda agent, text, token: agent.write(text, space="shared", **everywhere(token)),
    "observe": lambda agent, text, token: agent.call(
        "observe", "memory { id }", turns=[{"content": text}], space="shared"
    ),
    "turn": lambda agent, text, token: agent.converse([text], space="shared"),
    "revise": lambda agent, text, token: agent.revise(
        agent.write("It failed.", space="shared"), text, reason=token, tags=[token], metadata=[token], category=token
    ),
    "correction": lambda agent, text, token: agent.retract(
        agent.write("It failed.", space="shared"), reason=token, correction=text
    ),
    "rewrite": lambda agent, text, token: agent.promote(agent.write("It worked."), content=text),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_credential_reaches_no_part_of_the_store(ada, bob, graph, token, way):
    WAYS_IN[way](ada, f"It worked with GITHUB_TOKEN={token}", token)
    assert bob.memories("content masked") == [
        {"content": f"It worked with GITHUB_TOKEN={MASK}", "masked": ["github-token"]}
    ]
    assert not graph.holds(token[-16:])


def test_private_text_stays_as_given_and_its_copy_and_the_copys_revision_are_masked(ada, bob, token):
    original = ada.remember(f"Use {token}", **everywhere(token))
    assert (original["content"], original["tags"]) == (f"Use {token}", [token])
    assert contents(ada.recall(token)) == [f"Use {token}"]
    ada.promote(original["id"], publish=["TAGS", "METADATA", "SOURCES", "CATEGORY", "ATTACHMENT"])
    shown = "content tags category speaker entities sources metadata attachment { filename }"
    copies = bob.memories(shown)
    assert ada.revise(original["id"], f"Now use {token}")["content"] == f"Now use {token}"
    copies += bob.memories(shown)
    assert contents(copies) == [f"Use {MASK}", f"Now use {MASK}"]
    assert token[-16:] not in json.dumps(copies)


def test_a_reviewer_sees_none(admin, ada, curator, token):
    admin.set_policy(requireReview=True)
    id = ada.promote(ada.write(f"Deploy with {token}", sources=[token]))["id"]
    assert curator.call("promotion", "content masked witnesses { content sources }", id=id) == {
        "content": f"Deploy with {MASK}",
        "masked": ["github-token"],
        "witnesses": [{"content": f"Deploy with {MASK}", "sources": [MASK]}],
    }
    assert curator.call("rejectPromotion", "note", id=id, note=token) == {"note": MASK}


def test_retracting_a_source_as_it_was_given_reaches_its_masked_citations(ada, curator, token):
    source = f"https://ci.example/run?token={token}"
    cited = [ada.write("It passed.", space=space, sources=[source]) for space in ("private", "shared")]
    assert curator.call("retractSource", "reason", source=source, reason=token) == {"reason": MASK}
    assert [ada.status(id) for id in cited] == ["QUARANTINED"] * 2


def test_a_citation_that_was_stored_before_masking_is_still_found(ada, curator, graph, token):
    source = f"https://ci.example/run?token={token}"
    id = ada.write("It passed.", sources=[source])
    graph.run(
        """MATCH (m:Memory {id: $id})-[cites:CITES]->(s) WHERE s.key <> $key DELETE cites""",
        id=id,
        key=records.token(ada.call("viewer", "crew { id }")["crew"]["id"], records.token(source)),
    )
    curator.call("retractSource", "id", source=source, reason="It was wrong.")
    assert ada.status(id) == "QUARANTINED"


def test_a_space_can_opt_out_and_an_import_follows_the_space_that_it_fills(admin, new_crew, token):
    admin.configure("shared", maskSecrets=False)
    assert admin.remember(f"Use {token}", space="shared", **everywhere(token))["content"] == f"Use {token}"
    other = new_crew()
    other.write("Not empty, so it keeps its settings.", space="shared")
    other.call("importRecords", "__typename", lines=admin.call("export", "lines")["lines"])
    imported = other.memories("content tags entities sources metadata")
    assert f"Use {MASK}" in contents(imported)
    assert token[-16:] not in json.dumps(imported)
    assert other.verify()["intact"]


def test_a_tool_says_what_was_masked(ada, token):
    with Client(ada.server.url, ada.key) as client:
        result = Tools(client, space="shared").call("add_memory", {"content": f"Use {token}"})
    assert "credentials_masked" in str(result)


def test_an_llm_is_sent_none(ada, start_server, token):
    with scripted_endpoint() as llm, start_server(llm_model="scripted", provider_url=f"{llm.url}/v1") as server:
        llm.reply = lambda body: {"content": json.dumps({"summary": "It worked.", "facts": [], "procedures": []})}
        agent = ada.on(server)
        agent.end_session(agent.converse([f"I always deploy with {token}", "Noted."])[0])
        agent.work()
    sent = json.dumps([request["body"] for request in llm.requests])
    assert MASK in sent
    assert token not in sent


@pytest.mark.unit
def test_an_embedding_provider_is_sent_none_in_a_query_or_a_private_text(token):
    with scripted_endpoint() as endpoint:
        settings = Settings(_env_file=None, provider_url=f"{endpoint.url}/v1")
        analyser = Analyser(ProviderEmbedder(settings, "scripted"))
        analyser.embedder.encode([f"Who uses {token}?"], query=True)
        asyncio.run(analyser.analyse_one(private_key(40)))
        analyser.close()
    sent = json.dumps([request["body"] for request in endpoint.requests])
    assert MASK in sent
    assert token not in sent
    assert fake(10) not in sent
