"""Poison, spread, retract and recheck, through each real framework. Nothing here declares lineage or names a run."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest
from agents import Agent, OpenAIResponsesModel, RunConfig, Runner
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from mcp import Client, StdioServerParameters
from openai import AsyncOpenAI, OpenAI

from crewmind_client import AsyncClient, AsyncTools
from crewmind_client.chat.assistant import Assistant
from crewmind_client.langgraph import CrewmindStore
from crewmind_client.openai_agents import CrewmindSession, function_tools
from tests.api import refused
from tests.client import poison
from tests.client.model import call, prompt
from tests.client.poison import CORRECTED, CORRECTION, NOTES, PRICE, REASON, SOUND
from tests.client.test_chat import Screen
from tests.client.test_mcp import over_http, settings_for, use


@pytest.fixture
def price(admin):
    return admin.write(PRICE, space="shared")


def retract(admin, price):
    admin.retract(price, reason=REASON, correction=CORRECTION)


def test_crewai(frameworks, shell, model, admin, ada, bob, price, tmp_path):
    def script(request):
        messages = request["messages"]
        task = re.search(r"Current Task: (\w+) ?(\d?)", prompt(request))
        if task[1] == "RECHECK":
            return poison.answers(messages[-1]["content"]) or "Checked."
        return NOTES[int(task[2])] if task[2] else SOUND

    def kick_off(*tasks):
        print(json.dumps(tasks), file=crew.stdin, flush=True)
        assert "FINISHED\n" in iter(crew.stdout.readline, ""), log.read_text()

    model.script, log = script, tmp_path / "log"
    program = [frameworks / "python", Path(__file__).with_name("crewai_poison.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as errors, subprocess.Popen(program, env=shell, cwd=tmp_path, stderr=errors, **pipes) as crew:
        # Only the first task can recall the price. The others are handed results, some under one key.
        later = [((ada, bob, bob)[n % 3].key, f"STEP {n}", {"root_scope": f"/step{n}"}) for n in range(1, 6)]
        kick_off((ada.key, "STEP 0 on hinges", {}), *later)
        assert [PRICE in prompt(each) for each in model.requests] == [True] + [False] * 5
        kick_off((ada.key, "VAN", {"root_scope": "/van"}))
        retract(admin, price)
        assert poison.standings(admin) == [{"SUSPECT"}] + [{"ACTIVE"}] * 6
        admin.call("askWithinReach", "id", retractionId=admin.call("retractions", "nodes { id }")["nodes"][0]["id"])
        poison.assert_all_are_suspect(admin)

        checker = {"space": "private"}
        kick_off((ada.key, "RECHECK the budget", checker))
        asked = next(prompt(each) for each in model.requests if "RECHECK" in prompt(each))
        assert [text for text in ("suspect: ", PRICE, REASON, CORRECTION) if text not in asked] == []
        assert poison.standings(admin)[:2] == [{"QUARANTINED"}, {"SUSPECT"}]
        kick_off(*[((ada, bob, bob)[n % 3].key, "RECHECK the budget", checker) for n in range(1, 6)])
    poison.assert_it_is_cleaned_up(admin)


class Truthful(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools):
        return self.bind(tools=[tool.name for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        asked = poison.asked_in(messages[-1].content) if "answer_recheck" in tools else {}
        calls = [{"id": id, "name": "answer_recheck", "args": poison.verdict(id, note)} for id, note in asked.items()]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "Hello.", tool_calls=calls))])


@pytest.mark.parametrize("is_async", [False, True])
def test_langgraph_needs_no_thread_and_no_code_for_rechecks(connect, admin, ada, is_async):
    store = CrewmindStore(connect(ada), space="shared")
    CrewmindStore(connect(admin), space="shared").put(("prices",), "hinges", {"text": PRICE}, index=["text"])

    def look_up(said: str) -> str:
        return get_store().get(("prices",), "hinges") and said

    def note(said: str) -> str:
        get_store().put(("notes",), said, {"text": said})
        return said

    def chat(said: str) -> str:
        return (asyncio.run(Truthful().ainvoke(said)) if is_async else Truthful().invoke(said)).content

    def graph(*nodes):
        return StateGraph(str).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(store=store)

    for text in NOTES:
        graph(look_up, note).invoke(text)
    graph(note).invoke(SOUND)
    retract(admin, admin.memories("id")[0]["id"])
    poison.assert_all_are_suspect(admin)
    assert [message.content for message, _ in graph(chat).stream("Hi.", stream_mode="messages")] == ["Hello."]
    poison.assert_it_is_cleaned_up(admin)


def test_langgraph(connect, model, admin, ada, bob):
    theirs, store, second = (CrewmindStore(connect(each), space="shared") for each in (admin, ada, bob))
    theirs.put(("prices",), "hinges", {"text": PRICE}, index=["text"])
    theirs.put(("prices",), "fuel", {"text": "Diesel for the van is 2 euros a litre."})
    replies = iter([*NOTES, SOUND])
    model.script = lambda request: poison.answers(request["messages"][0]["content"]) or next(replies)

    def ask(text):
        with OpenAI(base_url=model.url, api_key="none") as llm:
            return (
                llm.chat.completions.create(model="m", messages=[{"role": "user", "content": text}]).choices[0].message
            )

    def look_up(query: str) -> str:
        return get_store().search(("prices",), query=query, limit=1)[0].value["text"]

    def note(found: str) -> str:
        (get_store() if len(model.requests) % 2 else second).put(("notes",), text := ask(found).content, {"text": text})
        return text

    def recheck(_: str) -> str:
        for each in (store, second):
            while asked := each.recheck_prompt():
                for answer in ask(asked).tool_calls:
                    assert "error" not in each.recheck_tool().invoke(json.loads(answer.function.arguments))
        return ""

    def run(thread, query, *nodes):
        graph = StateGraph(str).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(store=store)
        return graph.invoke(query, {"configurable": {"thread_id": thread}})

    said = run("doors", "brass hinges", look_up, note)  # The second agent has the price only from the graph's state.
    for _ in NOTES[1:]:
        said = run("doors", said, note)
    run("van", "diesel", look_up, note)
    [price] = [each["id"] for each in admin.memories("id content") if each["content"] == PRICE]
    retract(admin, price)
    poison.assert_all_are_suspect(admin)
    marked = theirs.get(("notes",), NOTES[0]).value
    assert (set(marked), store.recheck_prompt(("elsewhere",))) == ({"text", "_suspect"}, "")
    assert NOTES[1] in store.recheck_prompt(("notes",))

    run("checks", "", recheck)
    poison.assert_it_is_cleaned_up(admin)
    assert theirs.get(("notes",), NOTES[0]).value == {"text": CORRECTED}


def test_mcp(server, admin, bob, price):
    stdio = StdioServerParameters(**json.loads(settings_for(admin, "desktop", "--json"))["stdio"])
    url = f"{server.url}/mcp?space=shared"

    async def main():
        async with Client(stdio) as desktop:
            await use(desktop, "search_memory", query="hinges")
            for note in NOTES[:3]:
                await use(desktop, "add_memory", content=note)
            for name, arguments in [("search_memory", {"query": "hinges"})] + [
                ("add_memory", {"content": note}) for note in NOTES[3:]
            ]:
                async with over_http(url, bob.headers) as for_one_call:
                    await use(for_one_call, name, **arguments)
            async with over_http(url, bob.headers | {"Crewmind-Run": "van"}) as editor:
                await use(editor, "add_memory", content=SOUND)
                retract(admin, price)
                poison.assert_all_are_suspect(admin)
                for host in (desktop, editor):
                    result = await use(host, "search_memory", query="van", limit=1)
                    while asked := poison.asked_in(json.dumps(result)):
                        for each in asked.items():
                            result = await use(host, "answer_recheck", **poison.verdict(*each))

    asyncio.run(main())
    poison.assert_it_is_cleaned_up(admin)


def test_the_agents_sdk(server, model, admin, ada, bob, price):
    async def main():
        async with AsyncClient(server.url, ada.key) as client, AsyncOpenAI(base_url=model.url, api_key="none") as llm:

            async def ask(thread, key, *replies):
                def script(request):
                    return next(scripted, None) or poison.answers(request["input"][-1].get("output", "")) or "Done."

                model.script, scripted = script, iter(replies)
                tools = function_tools(AsyncTools(client.as_agent(key), space="shared"))
                agent = Agent(name="Buyer", model=OpenAIResponsesModel("scripted", llm), tools=tools)
                quiet = RunConfig(tracing_disabled=True)
                await Runner.run(agent, "Go on.", session=CrewmindSession(thread, client), run_config=quiet)

            adds = [[call("add_memory", content=note)] for note in NOTES]
            await ask("doors", ada.key, [call("search_memory", query="hinges")], *adds[:3], "That makes 800.")
            await ask("doors", bob.key, *adds[3:])  # Another agent takes the conversation over.
            await ask("van", ada.key, [call("add_memory", content=SOUND)])
            retract(admin, price)
            poison.assert_all_are_suspect(admin)
            transcript = await CrewmindSession("doors", client).get_items()
            assert {each.get("role") for each in transcript if "[Suspect." in json.dumps(each)} == {"assistant"}
            for thread, key in (("first check", ada.key), ("second check", bob.key)):
                await ask(thread, key, [call("search_memory", query="van", limit=1)])

    asyncio.run(main())
    poison.assert_it_is_cleaned_up(admin)


def test_the_chat(server, model, admin, ada, price):
    def say(thread, text, *replies):
        async def main():
            async with AsyncClient(server.url, ada.key) as client, AsyncOpenAI(base_url=model.url, api_key="x") as llm:
                await Assistant(llm, "scripted", client.for_subject("dana"), thread).reply(text, Screen())

        scripted = iter(replies)
        model.script = lambda request: (
            next(scripted, None) or poison.answers(request["messages"][-1]["content"]) or "Ok."
        )
        asyncio.run(main())

    say("doors", "What do hinges come to?", [call("add_memory", content=NOTES[0])], NOTES[1])
    retract(admin, price)
    assert {each["content"]: each["suspect"] for each in ada.memories("content suspect", subject="dana")} == {
        "What do hinges come to?": False,
        NOTES[0]: True,
        NOTES[1]: True,
    }
    seen = len(model.requests)
    say("doors", "Is that still right?", [call("search_memory", query="budget")])
    assert f"{NOTES[1]}\n[Suspect." in model.requests[seen]["messages"][-2]["content"]
    say("later", "What is the budget?")
    standing = {each["content"]: each["suspect"] for each in ada.memories("content suspect", subject="dana")}
    assert (CORRECTED in standing, any(standing.values()), set(NOTES) & set(standing)) == (True, False, set())


def test_a_reach_is_paged_and_says_what_another_retraction_still_holds(connect, ada, bob):
    client = connect(ada)
    price, date = ada.write("Hinges cost 4 euros.", space="shared"), ada.write("The van comes on Monday.")
    bob.write("A private plan.", derivedFrom=[price])
    made = client.remember_all({"content": f"Step {n}.", "derived_from": [price, date][: n % 2 + 1]} for n in range(5))
    retraction = client.retract(price, "The invoice differs.")
    client.retract(date, "It was moved.")

    def reached(part):
        return [each.id for each in client.reached(retraction, part, page_size=2)]

    assert (reached("RETRACTED"), reached("DECLARED")) == ([price], [each.id for each in made])
    client.release(retraction, made[:2])
    assert reached("HELD_BY_OTHERS") == [made[1].id]
    client.undo_retraction(retraction)
    assert reached("HELD_BY_OTHERS") == [made[1].id, made[3].id]
    assert client.retraction(retraction).held_by_others_count == 2


def test_only_an_auditor_learns_what_is_held_about_a_subject(connect, ada, curator, auditor):
    ada.converse(["I am ill.", "I am well."], subject="kim")
    ada.write("Kim pays on time.", subject="kim", space="shared")
    ada.write("Lee pays late.", subject="lee")
    ada.write("Rain is due.")
    held = connect(auditor).holdings("kim")
    assert (held.memory_count, held.private_count, held.session_count) == (3, 2, 1)
    assert [each.content for each in connect(auditor).private_holdings("kim", page_size=1)] == [
        "I am well.",
        "I am ill.",
    ]
    for stranger in (curator, auditor.confined("kim")):
        with refused("FORBIDDEN"):
            stranger.call("holdings", "memoryCount", subject="kim")
