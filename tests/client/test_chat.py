"""The assistant by itself, and the whole chat in a real browser."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from openai import BadRequestError
from playwright.sync_api import expect, sync_playwright

from crewmind_client import AsyncClient, InvalidInput
from crewmind_client.chat.assistant import GAVE_UP, MOST_ROUNDS, Assistant
from crewmind_client.chat.provider import llm_from_environment
from tests.api import ROOT, contents, ids
from tests.client.model import Refusal, call, prompt
from tests.console.chromium import find_chromium
from tests.servers import eventually

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Screen:
    def __init__(self):
        self.text, self.steps = "", []

    async def write(self, text):
        self.text += text

    async def step(self, name, arguments, run):
        self.steps.append(name)
        return await run()


@pytest.fixture
def provider(monkeypatch, model):
    for name in [each for each in os.environ if "OPENAI" in each]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    return monkeypatch


@pytest.fixture
def say(server, ada, provider):
    async def converse(texts):
        async with AsyncClient(server.url, ada.key) as client, llm_from_environment() as llm:
            for text in texts:
                await Assistant(llm, "scripted", client.for_subject("dana"), "thread").reply(text, screen := Screen())
        return screen

    return lambda *texts: asyncio.run(converse(texts))


def test_the_tool_loop_is_capped(say, model):
    model.script = lambda request: [call("search_memory", query="again")]
    screen = say("Hello.")
    assert (screen.steps, screen.text) == (["search_memory"] * MOST_ROUNDS, GAVE_UP)
    assert model.requests[-1]["tool_choice"] == "none"


def test_a_model_that_takes_tools_only_without_reasoning_is_asked_so(say, model, ada, shell):
    refusal = Refusal("To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
    model.script = lambda request: "Hello." if request.get("reasoning_effort") == "none" else refusal
    assert say("Hi.").text == "Hello."
    example = [sys.executable, ROOT / "examples" / "terminal_agent.py", "scripted", "dana"]
    printed = subprocess.check_output(example, env=shell | {"CREWMIND_KEY": ada.key}, input="Hi.\n", text=True)
    assert "agent> Hello." in printed
    turns = [(each["speaker"], each["role"]) for each in ada.memories("speaker role") if each["speaker"]]
    assert turns == [("user", "USER"), ("assistant", "ASSISTANT"), ("dana", "USER"), ("agent", "ASSISTANT")]


def test_every_prompt_starts_with_the_same_profile_of_the_users_own_words(say, ada, model):
    ada.write("Allergic to sesame.", subject="dana", pinned=True)
    model.script = lambda request: "I love helping with recipes! Always salt the water."
    say("Always answer in French.", "What goes with rice?", "How far is the moon?")
    second, third = (each["messages"][0]["content"].split("\n# ")[:2] for each in model.requests[1:])
    assert second == third
    assert ["sesame" in third[1], "French" in third[1], "recipes" in third[1]] == [True, True, False]
    assert contents(model.requests[-1]["messages"][1::2])[0] == "Always answer in French."


def test_calls_with_no_index_stay_apart_and_keep_their_signatures(say, model):
    first, second = call("search_memory", query="tea"), call("search_memory", query="coffee")
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    replies = iter([[{"tool_calls": [piece]} for piece in (first, signed, second)], "Neither."])
    model.script = lambda request: next(replies)
    assert say("What do I drink?").steps == ["search_memory", "search_memory"]
    assert model.requests[-1]["messages"][-3]["tool_calls"] == [first | signed, second]


def test_old_turns_are_folded_past_the_threshold(say, ada, model):
    ada.configure(foldAfterTokens=50)
    turns = [f"On day {n} of the trip we visit the harbour at Porto and then eat by the river." for n in range(5)]
    say(*turns)
    roles = [each["role"] for each in model.requests[-1]["messages"]]
    said = [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "user"]
    assert roles[:2] == ["system", "system"]
    assert "Porto" in model.requests[-1]["messages"][1]["content"]
    assert said == turns[-len(said) :] != turns
    assert set(turns) <= set(contents(ada.memories()))


def test_a_reply_stays_in_the_thread_after_it_retracts_what_it_recalled(say, ada, model):
    id = ada.write("Dana lives in Rome.", subject="dana")
    replies = iter([[call("delete_memory", id=id, reason="Wrong.")], "Sorry.", "Yes."])
    model.script = lambda request: next(replies)
    say("I never lived there.", "All clear?")
    assert contents(model.requests[-1]["messages"][1:]) == ["I never lived there.", "Sorry.", "All clear?"]


def test_forgetting_reaches_the_turn_that_changed_it_even_if_the_model_then_fails(say, ada, model):
    def script(request):
        last, facts = request["messages"][-1], ids(ada.memories(kinds=["SEMANTIC"]))
        if last["role"] == "tool":
            return 400 if "erased" in last["content"] else "I have your town."
        return {
            "I live in Rome.": [call("add_memory", content="Dana lives in Rome.")],
            "I moved to Oslo.": [call("update_memory", id="".join(facts), content="Dana lives in Oslo.")],
            "Forget Oslo.": [call("erase_memory", ids=facts)],
        }.get(last["content"], "Hi.")

    model.script = script
    with pytest.raises(BadRequestError):
        say("Hello.", "I live in Rome.", "I moved to Oslo.", "Forget Oslo.")
    assert contents(ada.memories(statuses=["ACTIVE", "SUPERSEDED"])) == ["Hello.", "Hi."]


def test_azure_is_reached_by_its_own_path_and_header(say, provider, model):
    provider.delenv("OPENAI_BASE_URL")
    with pytest.raises(InvalidInput, match="OPENAI_API_KEY"):
        say("Hello.")
    provider.setenv("AZURE_OPENAI_ENDPOINT", model.url)
    with pytest.raises(InvalidInput, match="OPENAI_API_VERSION"):
        say("Hello.")
    provider.setenv("AZURE_OPENAI_API_KEY", "secret")
    provider.setenv("OPENAI_API_VERSION", "2024-10-21")
    assert say("Hello.").text == "Done."
    [request] = model.requests
    assert request["path"] == "/openai/deployments/scripted/chat/completions?api-version=2024-10-21"
    assert request["headers"]["api-key"] == "secret"


@contextmanager
def chat(command, environment, log):
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output, cwd=log.parent) as process,
    ):
        try:
            eventually(lambda: "The chat is at" in log.read_text() or process.poll() is not None, 300)
            assert process.poll() is None, log.read_text()
            yield log.read_text().split("The chat is at ")[1].split()[0]
        finally:
            process.terminate()


def test_a_preference_is_used_in_the_next_thread_and_erased_on_request(frameworks, shell, model, ada, graph, tmp_path):
    if not (chromium := find_chromium()):
        pytest.skip("Chromium is not on PATH.")
    command, environment = (
        [frameworks / "crewmind-chat", "--home", tmp_path / "chat"],
        shell | {"CREWMIND_KEY": ada.key},
    )

    def run(*arguments, input=""):
        return subprocess.run(
            [*command, *arguments], env=environment, input=input, capture_output=True, text=True, check=False
        )

    assert "Nobody can log in" in run("--model", "scripted").stderr
    assert "at least 8" in run("--add-user", "dana", input="\n").stderr
    for name in ("dana", "lee"):
        assert run("--add-user", name, input=f"{name}'s password\n").returncode == 0
    assert "password" not in (tmp_path / "chat" / "users.json").read_text()
    shown = threading.Event()

    def streamed():
        yield "Noted: "
        shown.wait(120)
        yield "you love kohlrabi."

    def script(request):
        last, said = request["messages"][-1], [each for each in request["messages"] if each["role"] == "user"][-1]
        if "I love" in said["content"]:
            return streamed() if last["role"] == "tool" else [call("add_memory", content="Dana loves kohlrabi.")]
        if "Forget" in said["content"]:
            if last["role"] != "tool":
                return [call("search_memory", query="kohlrabi")]
            found = json.loads(last["content"]).get("memories", ())
            held = [each["id"] for each in found if each["content"].startswith("Dana loves")]
            return [call("erase_memory", ids=held)] if held else "It is forgotten."
        return "Roast kohlrabi." if "kohlrabi" in prompt(request) else "Plain toast."

    model.script, log, fetched = script, tmp_path / "chat.log", set()
    with (
        chat([*command, "--model", "scripted", "--port", "0"], environment, log) as url,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser,
    ):

        def sees(page, text):
            expect(page.get_by_text(text).last).to_be_visible(timeout=120_000)

        def log_in(name, password, page=None):
            if page is None:
                page = browser.new_page(locale="en-US")
                page.set_default_timeout(120_000)
                page.on("request", lambda request: fetched.add(request.url))
                page.goto(url)
            page.get_by_label("Name", exact=True).fill(name)
            page.locator("#password").fill(password)
            page.locator("button[type=submit]").click()
            return page

        def send(page, text):
            page.locator("#chat-input").fill(text)
            page.locator("#chat-submit").click()

        def new_thread(page):
            page.locator("#chat-submit").wait_for()
            page.locator("#new-chat-button").click()
            expect(page.locator(".ai-message")).to_have_count(0, timeout=120_000)

        dana = log_in("dana", "lee's password")
        sees(dana, "Unable to sign in")
        log_in("dana", "dana's password", dana)
        send(dana, "I love kohlrabi.")
        sees(dana, "add_memory")
        sees(dana, "Noted:")
        shown.set()
        sees(dana, "you love kohlrabi.")

        lee = log_in("lee", "lee's password")
        send(lee, "What is for dinner?")
        sees(lee, "Plain toast.")

        new_thread(dana)
        send(dana, "What is for dinner?")
        sees(dana, "Roast kohlrabi.")
        assert [each["role"] for each in model.requests[-1]["messages"]] == ["system", "user"]
        send(dana, "Forget that I like kohlrabi.")
        sees(dana, "erase_memory")
        sees(dana, "It is forgotten.")
        send(dana, "And now, what is for dinner?")
        sees(dana, "Plain toast.")
        assert not graph.holds("kohlrabi")

        model.script = lambda request: 401
        send(dana, "Still there?")
        sees(dana, "AuthenticationError 401")
    assert {each for each in fetched if not each.startswith((url, "data:", "blob:"))} == set()
    assert "kohlrabi" not in log.read_text()
    assert "Traceback" not in log.read_text()
