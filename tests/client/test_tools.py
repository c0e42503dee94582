import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from agents.strict_schema import ensure_strict_json_schema
from openai.types.chat import ChatCompletionMessageFunctionToolCall

from crewmind_client import AsyncClient, AsyncTools, Client, Tools
from tests.api import contents
from tests.client.model import call


def run(tools, name, /, **arguments):
    result = tools.call(name, json.dumps(arguments))
    assert not result.is_error, result.text
    return json.loads(result.text)


def failure(tools, name, arguments):
    result = tools.call(name, arguments)
    assert result.is_error, result.text
    return json.loads(result.text)


def found(tools, query="anything", **arguments):
    return contents(run(tools, "search_memory", query=query, **arguments)["memories"])


def test_adding_says_who_can_see_it_and_keeps_lineage(connect, admin, ada, bob):
    admin.team("ops", ada="WRITE")
    tools = Tools(connect(ada))
    note = run(tools, "add_memory", content="Orion allows 500 calls.", sources=["https://orion.example"])
    assert (note["space"], note["visible_to"]) == ("private", ["ada"])
    assert run(tools, "add_memory", content="On call.", space="ops")["visible_to"] == ["ada", "admin"]
    plan = run(Tools(connect(ada), space="shared"), "add_memory", content="Throttle.", derived_from=[note["id"]])
    assert plan["visible_to"] == ["ada", "admin", "bob"]
    [source] = run(tools, "explain_memory", id=plan["id"])["derived_from"]
    assert (source["content"], source["sources"]) == ("Orion allows 500 calls.", ["https://orion.example"])
    [hidden] = run(Tools(connect(bob)), "explain_memory", id=plan["id"])["derived_from"]
    assert set(hidden) == {"steps_back", "author", "hidden"}


def test_search_narrows_by_category_and_dates_and_explains_finding_nothing(connect, ada):
    tools = Tools(connect(ada))
    assert "Nothing is remembered" in run(tools, "search_memory", query="tea")["note"]
    for content, category, day in [("Tea.", "preference", 1), ("Flew.", "trip", 2), ("Sailed.", "trip", 3)]:
        run(tools, "add_memory", content=content, category=category, occurred_at=f"2026-03-0{day}T18:00:00Z")
    assert sorted(found(tools, category="trip")) == ["Flew.", "Sailed."]
    assert found(tools, since="2026-03-02", until="2026-03-02") == ["Flew."]
    assert found(tools, until="2026-03-02T12:00:00+01:00") == ["Tea."]
    assert "without them" in run(tools, "search_memory", query="tea", category="none")["note"]


def test_update_promote_and_a_delete_that_can_be_undone(connect, admin, ada, bob):
    tools, theirs = Tools(connect(ada)), Tools(connect(bob))
    first = run(tools, "add_memory", content="The limit is 100.", category="limit")["id"]
    second = run(tools, "update_memory", id=first, content="The limit is 500.", reason="Raised.")["id"]
    assert contents(run(tools, "explain_memory", id=second)["other_versions"]) == ["The limit is 100."]
    assert "bob" in run(tools, "promote_memory", id=second)["visible_to"]
    assert found(theirs, category="limit") == ["The limit is 500."]
    deleted = run(tools, "delete_memory", id=second, reason="Wrong.")
    assert "bob" in deleted["already_read_by"]
    assert found(theirs) == []
    connect(ada).undo_retraction(deleted["retraction_id"])
    assert found(theirs) == ["The limit is 500."]
    admin.set_policy(minIndependentSources=2)
    pending = run(tools, "promote_memory", id=ada.write("Lunch is free."))
    assert (pending["status"], len(pending["reasons"])) == ("PENDING", 1)


def test_only_the_host_turns_erasure_on(connect, ada):
    id = ada.write("A secret.")
    assert "no tool 'erase_memory'" in failure(Tools(connect(ada)), "erase_memory", {"ids": [id]})["message"]
    assert ada.memory(id)
    assert run(Tools(connect(ada), erasure=True), "erase_memory", ids=[id])["erased"] == 1
    assert ada.memory(id) is None


def test_a_model_states_a_memorys_facts(connect, ada):
    client, owns = connect(ada), {"head": "Noor", "relation": "OWNS", "tail": "billing"}
    tools = Tools(client)
    jsonschema.validate({"content": "Noor owns billing.", "facts": [owns]}, tools.anthropic()[0]["input_schema"])
    [fact] = client.facts(run(tools, "add_memory", content="Noor owns billing.", facts=[owns])["id"])
    assert (fact.head.name, fact.relation, fact.tail.name) == tuple(owns.values())
    assert (
        "facts.0.tail" in failure(tools, "add_memory", {"content": "A.", "facts": [owns | {"tail": None}]})["message"]
    )


@pytest.mark.parametrize(
    ("name", "arguments", "middle"),
    [
        ("delete_memory", {"reason": "Wrong."}, " "),
        ("erase_memory", {}, " "),
        ("update_memory", {"content": "The gate is green."}, " The gate is green. "),
    ],
)
def test_a_model_changes_one_fact_and_leaves_the_rest(connect, ada, name, arguments, middle):
    tools, text = Tools(connect(ada), erasure=True), "Noor owns billing.{}Deploys stop on Friday."
    id = ada.write(text.format(" The depot closes on 3 June. "))
    arguments = arguments | ({"ids": [id]} if name == "erase_memory" else {"id": id})
    for part in ("The depot closes", ""):
        assert '"The depot closes on 3 June."' in failure(tools, name, arguments | {"fact": part})["message"]
    run(tools, name, **arguments, fact="the depot closes on 3 June")
    assert contents(ada.memories()) == [text.format(middle)]


def test_an_update_of_one_fact_keeps_its_reason_and_date(connect, ada):
    id = ada.write("Noor owns billing. The depot closes on 3 June.")
    why = {"reason": "The lease was renewed.", "occurred_at": "2026-03-01T09:00:00+01:00"}
    run(Tools(connect(ada)), "update_memory", id=id, fact="The depot closes on 3 June", content="It stays open.", **why)
    assert ada.memories("reason occurred_at: occurredAt") == [why]


def test_context_and_token_counts_follow_the_bound_session(connect, ada):
    ada.configure(foldAfterTokens=500)
    session, _ = ada.converse(["We are planning the Lisbon trip."])
    tools = Tools(connect(ada), session_id=session)
    context = run(tools, "get_context", query="trip", max_tokens=300)
    assert "# Session" in context["context"]
    assert run(tools, "check_token_count", text=context["context"])["tokens"] == context["tokens"]
    counted = run(tools, "check_token_count", text=None)
    assert (counted["tokens"], counted["threshold"]) == (7, 500)
    assert "pass the text" in failure(Tools(connect(ada)), "check_token_count", "")["message"]


def test_the_model_cannot_reach_another_subject(connect, ada):
    id = ada.write("Lee likes tea.", subject="lee")
    tools = Tools(connect(ada), subject="dana", erasure=True)
    run(tools, "add_memory", content="Likes coffee.")
    assert found(tools, "Lee likes tea") == ["Likes coffee."]
    assert "likes tea" not in run(tools, "get_context", query="Lee likes tea")["context"]
    by_id = {
        "update_memory": {"id": id, "content": "Mine."},
        "delete_memory": {"id": id, "reason": "Mine."},
        "promote_memory": {"id": id},
        "explain_memory": {"id": id},
        "erase_memory": {"ids": [id]},
        "add_memory": {"content": "Mine.", "derived_from": [id]},
    }
    assert {failure(tools, *each)["error"] for each in by_id.items()} == {"NOT_FOUND"}
    assert "subject" in failure(tools, "search_memory", {"query": "tea", "subject": "lee"})["message"]


def test_a_model_that_serves_one_user_writes_only_where_its_host_allows(connect, admin, ada, bob):
    admin.team("ops", ada="WRITE")
    note, common = (ada.write("Dana likes tea.", subject="dana", space=space) for space in ("private", "shared"))
    calls = {
        "add_memory": {"content": "Dana is ill.", "space": "shared"},
        "promote_memory": {"id": note, "content": "Dana is ill."},
        "update_memory": {"id": common, "content": "Dana is ill."},
        "answer_recheck": {"id": common, "still_holds": False, "correction": "Dana is ill."},
    }
    for tools in (Tools(connect(ada).for_subject("dana")), Tools(connect(ada), other_spaces=["ops"])):
        assert all("not let you write to 'shared'" in failure(tools, *each)["message"] for each in calls.items())
    assert contents(bob.memories()) == ["Dana likes tea."]

    tools = Tools(connect(ada), subject="dana", space="ops", other_spaces=["shared"])
    written = [run(tools, "add_memory", content="Hi.", space=space)["space"] for space in (None, "private", "shared")]
    assert written == ["ops", "private", "shared"]

    call = {"name": "add_memory", "arguments": calls["add_memory"]}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    headers = ada.confined("dana").headers | {"Accept": "application/json, text/event-stream"}
    for query, is_refused in (("", True), ("?other_space=ops&other_space=shared", False)):
        answer = ada.server.http.post(f"{ada.server.url}/mcp{query}", json=request, headers=headers).json()
        assert answer["result"]["isError"] is is_refused


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("add_memory", '{"content": "cut o', "Invalid JSON"),
        ("add_memory", "[]", "object"),
        ("add_memory", {}, "content"),
        ("add_memory", {"content": " "}, "empty"),
        ("add_memory", {"content": "A.", "space": "nowhere"}, "private"),
        ("search_memory", {"query": "a", "since": "last week"}, "2026-03-01"),
        ("search_memory", {"query": "a", "limit": 900}, "200"),
        ("add_memory", {"content": "A.", "source": "https://orion.example"}, "source"),
        ("delete_memory", {"id": "a", "reason": "Wrong.", "dryRun": True}, "dryRun"),
        ("recall", {}, "search_memory"),
    ],
)
def test_a_bad_call_is_answered_with_its_cause(connect, ada, name, arguments, cause):
    report = failure(Tools(connect(ada)), name, arguments)
    assert cause in report["message"]
    assert report["next"]


def test_an_outage_does_not_look_like_an_empty_memory(model):
    model.script = lambda request: 503
    with Client(model.url, "key", retries=0) as client:
        assert failure(Tools(client), "search_memory", {"query": "tea"})["error"] == "UNAVAILABLE"


def test_a_reused_call_id_replays_neither_a_search_nor_a_failure(connect, admin, ada):
    tools, add = Tools(connect(ada)), {"content": "Likes tea.", "space": "ops"}
    assert "Likes tea." not in tools.call("search_memory", {"query": "tea"}, "call_0").text
    assert tools.call("add_memory", add, "call_0").is_error
    admin.team("ops", ada="WRITE")
    assert not tools.call("add_memory", add, "call_0").is_error
    assert "Likes tea." in tools.call("search_memory", {"query": "tea"}, "call_0").text
    assert tools.call("search_memory", [1]).is_error


def test_a_call_runs_at_most_once(connect, server, ada):
    tools, arguments = Tools(connect(ada), erasure=True), {"content": "Once."}
    with ThreadPoolExecutor(8) as pool:
        [result] = set(pool.map(lambda _: tools.call("add_memory", arguments, "call_0"), range(8)))
    assert Tools(connect(ada)).call("add_memory", arguments, "call_0") == result  # As after a restart.
    other = json.loads(tools.call("add_memory", {"content": "Same id, another call."}, "call_0").text)
    assert contents(ada.memories()) == ["Once.", "Same id, another call."]

    async def erase_thrice():
        async with AsyncClient(server.url, ada.key) as client:
            tools = AsyncTools(client, erasure=True)
            return await asyncio.gather(*(tools.call("erase_memory", {"ids": [other["id"]]}, "c") for _ in range(3)))

    assert [json.loads(each.text).get("erased") for each in asyncio.run(erase_thrice())] == [1, 1, 1]


def test_each_provider_is_answered_in_its_own_form(connect, ada):
    tools = Tools(connect(ada))
    chat = ChatCompletionMessageFunctionToolCall(**call("add_memory", content="Tea."))
    answer = tools.answer(chat)
    assert (answer["role"], answer["tool_call_id"]) == ("tool", chat.id)
    answer = tools.answer({"type": "function_call", "call_id": "r", **call("search_memory", query="tea")["function"]})
    assert (answer["type"], answer["call_id"], "Tea." in answer["output"]) == ("function_call_output", "r", True)
    answer = tools.answer({"type": "tool_use", "id": "t", "name": "explain_memory", "input": {"id": "none"}})
    assert (answer["type"], answer["tool_use_id"], answer["is_error"]) == ("tool_result", "t", True)


def test_schemas_are_strict_for_openai_and_plain_for_anthropic(connect, ada):
    tools = Tools(connect(ada), erasure=True)
    for strict, plain in zip(tools.openai(), tools.anthropic(), strict=True):
        function, parameters = strict["function"], strict["function"]["parameters"]
        assert (function["strict"], function["name"]) == (True, plain["name"])
        assert ensure_strict_json_schema(json.loads(json.dumps(parameters))) == parameters
        jsonschema.Draft202012Validator.check_schema(plain["input_schema"])
        assert not {"subject", "agent", "key"} & set(parameters["properties"])
    strict, plain = tools.openai()[0]["function"]["parameters"], tools.anthropic()[0]["input_schema"]
    with_nulls = dict.fromkeys(strict["properties"]) | {"content": "Tea."}
    jsonschema.validate(with_nulls, strict)
    jsonschema.validate({"content": "Tea."}, plain)
    assert run(tools, "add_memory", **with_nulls)["space"] == "private"


def test_updating_another_agents_memory_proposes_a_replacement(connect, admin, ada, bob):
    old = ada.write("Deploys happen on Tuesdays.", space="shared")
    accepted = run(Tools(connect(bob)), "update_memory", id=old, content="Deploys happen on Mondays.", reason="Moved.")
    assert (accepted["status"], contents(ada.memories())) == ("ACCEPTED", ["Deploys happen on Mondays."])
    assert {"metadata": {"reason": "Moved."}} in bob.memories("metadata")
    assert {"metadata": {"reason": "Moved."}} not in ada.memories("metadata")

    admin.set_policy(requireReview=True)
    arguments = {"id": accepted["id"], "content": "Deploys happen on Sundays."}
    first, again = (Tools(connect(ada)).call("update_memory", arguments, "call_0") for _ in range(2))
    assert (json.loads(first.text)["status"], again) == ("PENDING", first)
    assert contents(admin.memories()) == ["Deploys happen on Mondays."]

    reader = admin.add_agent("reader", "READER")
    assert failure(Tools(connect(reader)), "update_memory", arguments)["error"] == "FORBIDDEN"
