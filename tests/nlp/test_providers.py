"""What an LLM adds, and that its failures cost nothing."""

import asyncio
import json
import time
from contextlib import closing

import pytest

from crewmind.core.settings import Settings
from crewmind.nlp.models.provider import LanguageModel, ProviderEmbedder
from crewmind.sessions.reflection import Reflection
from tests.api import ids
from tests.llm import scripted_endpoint
from tests.servers import crewmind

TURNS = ["I am allergic to peanuts.", "Noted. I booked the other restaurant by phoning ahead."]
ANSWER = {
    "summary": "A table was booked around a peanut allergy.",
    "facts": [
        {"content": "Kim is allergic to peanuts.", "category": "profile", "turns": [0]},
        {"content": "Cites a turn that does not exist.", "category": "fact", "turns": [7]},
        {"content": "Cites nothing.", "category": "fact", "turns": []},
    ],
    "procedures": [{"content": "Phone ahead about allergies.", "turns": [1]}],
}
MADE = "content kind category subject origin writtenByModel held derivedFrom { id }"


def answering(body):
    return {"content": json.dumps(ANSWER)}


@pytest.fixture(scope="module")
def llm():
    with scripted_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def llm_server(start_server, llm):
    settings = {"provider_url": f"{llm.url}/v1", "provider_key": "sk-test", "provider_timeout_seconds": 1}
    with start_server(llm_model="scripted", **settings) as server:
        yield server


@pytest.fixture
def agent(ada, llm, llm_server):
    llm.reply = answering
    llm.requests.clear()
    return ada.on(llm_server)


def by_model(agent):
    return [each for each in agent.memories(MADE) if each["writtenByModel"]]


def test_an_llm_improves_the_episode_and_extracts_marked_facts_that_cite_their_turns(agent, llm):
    session, turns = agent.converse(TURNS, subject="kim")
    assert agent.end_session(session)["episode"]["writtenByModel"] is None
    assert llm.requests == []
    agent.work("REFLECT")
    common = {"subject": "kim", "writtenByModel": "scripted", "held": False}
    assert sorted(by_model(agent), key=lambda each: each["kind"]) == [
        common
        | {
            "content": ANSWER["summary"],
            "kind": "EPISODIC",
            "category": None,
            "origin": "SUMMARY",
            "derivedFrom": [{"id": id} for id in turns],
        },
        common
        | {
            "content": "Kim is allergic to peanuts.",
            "kind": "SEMANTIC",
            "category": "profile",
            "origin": "EXTRACTED",
            "derivedFrom": [{"id": turns[0]}],
        },
    ]
    [request] = llm.requests
    assert (request["path"], request["headers"]["authorization"]) == ("/v1/chat/completions", "Bearer sk-test")
    assert request["body"]["response_format"]["json_schema"]["strict"]
    assert [turn["text"] for turn in json.loads(request["body"]["messages"][1]["content"])["turns"]] == TURNS
    agent.forget(turns[0])
    assert "peanut" not in str(agent.memories(statuses=["ACTIVE", "SUPERSEDED"]))


def test_procedures_come_only_from_a_successful_session_and_nothing_comes_twice(agent):
    session, turns = agent.converse(TURNS)
    agent.end_session(session)
    agent.work("REFLECT")
    assert agent.memories(kinds=["PROCEDURAL"]) == []
    agent.call("reportSessionOutcome", "id", id=session, outcome="SUCCESS")
    agent.work("REFLECT")
    [procedure] = agent.memories(MADE, kinds=["PROCEDURAL"])
    assert (procedure["content"], ids(procedure["derivedFrom"])) == ("Phone ahead about allergies.", turns[1:])
    assert len(by_model(agent)) == 3


def test_a_models_words_wait_at_a_spaces_gate(admin, agent):
    admin.set_policy(minTrust=0.5)
    agent.end_session(agent.converse(TURNS, space="shared")[0])
    agent.work("REFLECT")
    assert [each["held"] for each in by_model(agent)] == [True, True]


FAILURES = {
    "time-out": lambda body: time.sleep(1.5) or 500,
    "429": lambda body: 429,
    "refusal": lambda body: {"content": None, "refusal": "No."},
    "bad JSON": lambda body: {"content": '{"summary": '},
    "wrong shape": lambda body: {"content": "[]"},
    "empty text": lambda body: {"content": json.dumps(ANSWER | {"summary": " "})},
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failing_llm_loses_nothing_and_is_tried_again(agent, llm, failure):
    llm.reply = FAILURES[failure]
    session, _ = agent.converse(TURNS)
    episode = agent.end_session(session)["episode"]
    [run] = agent.call("runWorkers", "error", names=["REFLECT"])
    assert run["error"]
    assert {"name": "REFLECT", "lastError": run["error"]} in agent.call("workers", "name lastError")
    assert agent.end_session(session)["episode"] == episode
    llm.reply = answering
    agent.work("REFLECT")
    assert agent.end_session(session)["episode"]["content"] == ANSWER["summary"]


def test_a_session_that_the_model_keeps_refusing_is_given_up(agent, llm):
    llm.reply = FAILURES["refusal"]
    agent.end_session(agent.converse(TURNS)[0])
    for _ in range(5):
        agent.call("runWorkers", "error", names=["REFLECT"])
    assert len(llm.requests) == 3


def test_sessions_behind_one_that_is_too_large_for_the_provider_go_on(agent, llm):
    llm.reply = lambda body: 413 if "enormous" in json.dumps(body) else answering(body)
    agent.end_session(agent.converse(["An enormous turn."])[0])
    agent.end_session(behind := agent.converse(TURNS)[0])
    [run] = agent.call("runWorkers", "changed error", names=["REFLECT"])
    assert (run["changed"], bool(run["error"])) == (1, True)
    assert agent.end_session(behind)["episode"]["content"] == ANSWER["summary"]


def test_a_set_up_that_refuses_every_request_is_shown_with_its_reason_and_no_session_is_given_up(
    agent, llm, home, same_database
):
    reason = "response_format value as json_schema is enabled only for api versions 2024-08-01-preview and later"
    llm.reply = lambda body: (400, f"{reason}. You sent {body['messages'][1]['content']}")
    agent.end_session(session := agent.converse(TURNS)[0])
    for _ in range(5):
        agent.call("runWorkers", "error", names=["REFLECT"])
    findings = json.loads(crewmind("doctor", "--json", home=home, **same_database).stdout)
    [shown] = [each["detail"] for each in findings if (each["check"], each["state"]) == ("Worker REFLECT", "broken")]
    assert (reason in shown, "peanuts" in shown) == (True, False)
    llm.reply = answering
    agent.work("REFLECT")
    assert agent.end_session(session)["episode"]["content"] == ANSWER["summary"]


def test_a_session_whose_own_text_is_refused_is_given_up_and_not_quoted(agent, llm):
    llm.reply = lambda body: (400, "No peanuts.") if "peanuts" in json.dumps(body) else {"content": "Nothing to say."}
    agent.end_session(agent.converse(TURNS)[0])
    errors = [agent.call("runWorkers", "error", names=["REFLECT"])[0]["error"] for _ in range(4)]
    assert (list(map(bool, errors)), "peanuts" in str(errors)) == ([True, True, True, False], False)


@pytest.mark.unit
@pytest.mark.parametrize(("path", "version"), [("/openai/v1/", None), ("/openai/v1", "2024-10-21")])
def test_azures_v1_api_is_called_as_openais_is(llm, path, version):
    async def ask():
        model = LanguageModel(settings, "my-deployment")
        answer = await model.ask("Reflect.", {}, Reflection)
        await model.close()
        return answer

    azure = {"provider_url": llm.url + path, "provider_key": "az", "provider_api_version": version}
    settings = Settings(_env_file=None, provider="azure", llm_model="my-deployment", **azure)
    llm.reply, llm.requests = answering, []
    assert asyncio.run(ask()).summary == ANSWER["summary"]
    with closing(ProviderEmbedder(settings, "small")) as embedder:
        embedder.encode(["A text."], query=False)
    assert {(each["path"], each["headers"]["authorization"], each["body"]["model"]) for each in llm.requests} == {
        ("/openai/v1/chat/completions", "Bearer az", "my-deployment"),
        ("/openai/v1/embeddings", "Bearer az", "small"),
    }


def test_azure_is_called_by_deployment_with_its_own_header(ada, llm, agent, start_server):
    settings = {
        "provider": "azure",
        "provider_url": llm.url,
        "provider_key": "az",
        "provider_api_version": "2024-10-21",
    }
    with start_server(llm_model="my-deployment", **settings) as server:
        ada.on(server).end_session(ada.converse(TURNS)[0])
        ada.on(server).work("REFLECT")
    [request] = llm.requests
    assert request["path"] == "/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21"
    assert request["headers"]["api-key"] == "az"
