import asyncio
import random

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from crewmind_client import AsyncClient, AsyncTools
from crewmind_client.openai_agents import CrewmindSession, function_tools
from tests.api import contents
from tests.client.model import call, prompt

ITEMS = [
    {"role": "user", "content": "Hello\0 there"},
    {"role": "user", "content": ""},
    {"role": "assistant", "type": "message", "content": [{"type": "output_text", "text": "Hi.", "annotations": []}]},
    {"type": "function_call", "call_id": "1", "name": "look", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "1", "output": None},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64," + "A" * 400_000}]},
]


def test_an_agent_keeps_its_transcript_and_remembers_across_sessions(server, ada, model):
    replies = iter([[call("add_memory", content="Dana is vegetarian.")], "Noted.", "You said so."])
    model.script = lambda request: next(replies)

    async def main():
        nonlocal replies
        async with AsyncClient(server.url, ada.key) as client, AsyncOpenAI(base_url=model.url, api_key="none") as llm:

            async def ask(user, thread, text):
                confined = client.for_subject(user)
                tools = function_tools(AsyncTools(confined))
                agent = Agent(name="Chef", model=OpenAIResponsesModel("scripted", llm), tools=tools)
                session, quiet = CrewmindSession(thread, confined), RunConfig(tracing_disabled=True)
                await Runner.run(agent, text, session=session, run_config=quiet)
                return model.requests[-1]

            await ask("dana", "one", "No meat for me.")
            history = (await ask("dana", "one", "How do you know?"))["input"]
            kinds = [each.get("role") or each["type"] for each in history]
            assert kinds == ["user", "function_call", "function_call_output", "assistant", "user"]
            for user, thread, knows in (("dana", "two", True), ("lee", "one", False)):
                replies = iter([[call("search_memory", query="diet")], "Here is a menu."])
                request = await ask(user, thread, "Plan dinner.")
                assert (len(request["input"]), "vegetarian" in prompt(request)) == (3, knows)

    asyncio.run(main())
    assert contents(ada.memories(kinds=["SEMANTIC"], subject="dana")) == ["Dana is vegetarian."]
    assert {each["role"] for each in ada.memories("content role") if "call_output" in each["content"]} == {"TOOL"}


def test_a_transcript_keeps_no_erased_text_and_all_of_the_hosts_own_tools(server, ada, model, graph):
    calls = [call("add_memory", content="The locker code is qx7731."), call("search_memory", query="locker")]
    replies = iter([*([each] for each in (*calls, call("get_context", query="locker"), call("weather"))), "Done."])
    model.script = lambda request: next(replies)

    async def main():
        async with AsyncClient(server.url, ada.key) as client, AsyncOpenAI(base_url=model.url, api_key="none") as llm:
            tools = [*function_tools(AsyncTools(client)), function_tool(lambda: "Sunny.", name_override="weather")]
            agent = Agent(name="Porter", model=OpenAIResponsesModel("scripted", llm), tools=tools)
            session = CrewmindSession("thread", client)
            await Runner.run(agent, "Pick a code.", session=session, run_config=RunConfig(tracing_disabled=True))
            await client.forget([each async for each in client.memories({"kinds": ["SEMANTIC"]})])
            return await session.get_items()

    outputs = [each["output"] for each in asyncio.run(main()) if "output" in each]
    assert sum("qx7731" in str(each) for each in model.requests[-1]["input"]) == 3
    assert (len(outputs), outputs[-1], graph.holds("qx7731")) == (4, "Sunny.", False)


def test_the_session_agrees_with_the_sdks_own(server, ada):
    rng, theirs = random.Random(0), SQLiteSession("thread")

    async def main():
        async with AsyncClient(server.url, ada.key) as client:
            ours = CrewmindSession("thread", client)
            steps = [("pop_item",), ("add_items", ITEMS), ("get_items",), ("clear_session",), ("add_items", [])]
            for _ in range(24):
                choices = [("add_items", rng.choices(ITEMS, k=2)), ("get_items", rng.choice([None, 0, 1, 3]))]
                steps.append(rng.choice([*choices, ("pop_item",)]))
            for name, *arguments in steps:
                assert await getattr(ours, name)(*arguments) == await getattr(theirs, name)(*arguments), name
            await client.end_session(await ours.crewmind_id())  # Its summary is no item.
            assert await ours.get_items() == await theirs.get_items() != []

    try:
        asyncio.run(main())
    finally:
        theirs.close()


def test_the_transcript_is_what_the_server_holds_now(server, ada):
    async def main():
        async with AsyncClient(server.url, ada.key) as client:
            session = CrewmindSession("thread", client)
            age, town = ({"role": "user", "content": text} for text in ("I am 43.", "My office is in Rome."))
            await session.add_items([age, ITEMS[2], town, ITEMS[3]])
            asked, answered, misheard, called = [turn async for turn in client.turns(await session.crewmind_id())]
            assert [asked.role, answered.role, called.role] == ["USER", "ASSISTANT", "ASSISTANT"]
            await client.in_run("edits").revise(answered, "Hello.")
            await client.in_run("edits").revise(asked, "I am 34.")
            await client.retract(misheard, "It was not said.")
            return await session.get_items(), await session.get_items(1)

    items, latest = asyncio.run(main())
    answer = ITEMS[2] | {"content": [{"type": "output_text", "text": "Hello.", "annotations": []}]}
    assert items == [{"role": "user", "content": "I am 34."}, answer, ITEMS[3]]
    assert latest == [ITEMS[3]]
