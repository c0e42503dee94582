"""The assistant by itself, and the whole chat in a real browser."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import pytest
from openai import BadRequestError
from playwright.sync_api import expect, sync_playwright

from crewmind_client import AsyncClient, InvalidInput, Unavailable
from crewmind_client.chat.assistant import GAVE_UP, MOST_ROUNDS, Assistant
from crewmind_client.chat.logins import Pacer
from crewmind_client.chat.notices import WRONG_LOGIN, notice_of
from crewmind_client.chat.provider import llm_from_environment
from crewmind_client.chat.streaming import ModelFailed, ModelUnfit
from tests.api import ROOT, contents, ids
from tests.client.model import CUT, Refusal, call, prompt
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
    async def converse(texts, thread="thread", patience=300):
        async with AsyncClient(server.url, ada.key) as client, llm_from_environment() as llm:
            assistant = Assistant(llm, "scripted", client.for_subject("dana"), thread, patience)
            for text in texts:
                await assistant.reply(text, screen := Screen())
        return screen

    return lambda *texts, **options: asyncio.run(converse(texts, **options))


def replying(model, *replies):
    waiting = iter(replies)
    model.script = lambda request: next(waiting, "Ok.")


def everything(agent):
    return contents(agent.memories(statuses=["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]))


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


def test_a_model_that_takes_tools_neither_with_nor_without_reasoning_is_named_as_unfit(say, model):
    with_it = Refusal("To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
    without = Refusal("Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    model.script = lambda request: without if "reasoning_effort" in request else with_it
    with pytest.raises(ModelUnfit, match="scripted takes tools only through the Responses API") as caught:
        say("Hi.")
    assert "another model" in notice_of(caught.value)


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
            "I live in Rome.": [call("add_memory", content="The user lives in Rome.")],
            "I live in Oslo now.": [call("update_memory", id="".join(facts), content="The user lives in Oslo.")],
            "Forget Oslo.": [call("erase_memory", ids=facts)],
        }.get(last["content"], "Hi.")

    model.script = script
    with pytest.raises(BadRequestError):
        say("Hello.", "I live in Rome.", "I live in Oslo now.", "Forget Oslo.")
    assert contents(ada.memories(statuses=["ACTIVE", "SUPERSEDED"])) == ["Hello.", "Hi.", *["I have your town."] * 2]


def test_a_message_that_is_sent_again_is_stored_once_and_forgotten_everywhere(say, ada, model):
    told, fact = "I love kohlrabi.", "The user loves kohlrabi."
    for thread in ("lost", "thread"):
        replying(model, *[[call("add_memory", content=fact)]] * (thread == "thread"), ["Noted", CUT])
        with pytest.raises(ModelFailed, match="broke off"):
            say(told, thread=thread)
    replying(model, [call("add_memory", content=fact)], "Noted.")
    say(told)
    assert contents(model.requests[-2]["messages"][1:]) == [told]
    assert everything(ada) == [told, told, fact, "Noted."]
    replying(model, [call("erase_memory", ids=ids(ada.memories(kinds=["SEMANTIC"])))])
    say("Forget that.")
    assert everything(ada) == ["Noted."]


@pytest.mark.parametrize(("hangs_on", "advice"), [("Noted.", "no need to send"), ("I love figs.", "Send your message")])
def test_a_write_that_times_out_and_then_happens_is_not_repeated(server, ada, model, provider, hangs_on, advice):
    class Late(httpx.AsyncHTTPTransport):
        """Holds one write back, until it is sent again."""

        held = None

        async def handle_async_request(self, request):
            if b"remember(" in request.content and hangs_on.encode() in request.content:
                if self.held is None:
                    self.held = request
                    raise httpx.ReadTimeout("Silence.")
                await (await super().handle_async_request(self.held)).aread()
            return await super().handle_async_request(request)

    async def converse():
        http = httpx.AsyncClient(transport=Late())
        async with AsyncClient(server.url, ada.key, retries=0, http=http) as client, llm_from_environment() as llm:
            assistant = Assistant(llm, "scripted", client.for_subject("dana"), "thread")
            with pytest.raises(Unavailable) as failure:
                await assistant.reply("I love figs.", Screen())
            await assistant.reply("I love figs.", screen := Screen())
        return notice_of(failure.value), screen.text

    replying(model, [call("add_memory", content="Dana loves figs.")], "Noted.")
    notice, text = asyncio.run(converse())
    assert (advice in notice, server.url in notice, text) == (True, False, "Noted.")
    assert everything(ada) == ["I love figs.", "Dana loves figs.", "Noted."]


def test_forgetting_takes_a_later_echo_and_spares_the_other_replies(say, ada, model):
    unrelated = ["Noted.", "I would love to, Ms Reyes: it is 384,400 km away.", "You are welcome."]
    replying(model, [call("add_memory", content="The user loves kohlrabi.")], *unrelated, "You love kohlrabi.")
    asked = ["Tell me about the moon.", "Thanks.", "What is for dinner?"]
    say("I love kohlrabi.", *asked)
    replying(model, [call("erase_memory", ids=ids(ada.memories(kinds=["SEMANTIC"])))])
    say("Forget that.")
    assert sorted(everything(ada)) == sorted(asked + unrelated)


def test_what_is_changed_or_deleted_leaves_every_prompt_and_the_rest_of_its_turn_stays(say, ada, model):
    facts = [call("add_memory", content=f"The user {each}.") for each in ("drinks tea", "lives in Rome")]
    replying(model, facts, "You drink tea. You live in Rome.")
    say("I drink tea. I live in Rome. My cat is Miso.")
    drink, town = ids(ada.memories(kinds=["SEMANTIC"]))
    for new in ("cocoa", "coffee"):
        replying(model, [call("update_memory", id=drink, content=f"The user drinks {new}.")])
        say(f"I drink {new} now.")
        drink = json.loads(model.requests[-1]["messages"][-1]["content"])["id"]
    replying(model, [call("delete_memory", id=town, reason="A mistake.")])
    say("That town was wrong.")
    for thread in ("thread", "another"):
        say("What do I drink, where do I live, and who is my cat?", thread=thread)
        system, *turns = (each.lower() for each in contents(model.requests[-1]["messages"]))
        lines = [line for line in (*system.splitlines(), *turns) if "(retracted " not in line]  # That one warns of it.
        words = set(re.findall(r"\w+", " ".join(lines)))
        assert words & {"tea", "cocoa", "coffee", "rome", "miso"} == {"coffee", "miso"}, "\n".join(lines)


def notes(agent):
    return ids(agent.memories(kinds=["SEMANTIC"]))


def later_prompts(say, model):
    for thread in ("thread", "another"):
        say("What do you know about me?", thread=thread)
    return "\n".join(each["content"] for request in model.requests[-2:] for each in request["messages"])


@pytest.mark.parametrize("who", ["The user", "Sam"])
@pytest.mark.parametrize("names_the_turn", [False, True])
def test_forgetting_takes_one_fact_of_a_turn_wherever_it_was_said(say, ada, model, graph, who, names_the_turn):
    told = [call("add_memory", content=f"{who} {each}.") for each in ("is allergic to peanuts", "prefers oolong")]
    replying(model, told, "Noted. You prefer oolong.")
    say("I'm Sam. I am allergic to peanuts, and I prefer oolong.")
    replying(model, [call("erase_memory", ids=[notes(ada)[1], *ids(ada.memories())[:names_the_turn]])])
    say("Forget that I prefer oolong.", thread="new")
    assert sorted(everything(ada)) == sorted(
        ["I'm Sam. I am allergic to peanuts, and", f"{who} is allergic to peanuts.", "Noted."]
    )
    assert not graph.holds("oolong")


@pytest.mark.parametrize(("name", "more"), [("erase_memory", {}), ("delete_memory", {"reason": "Wrong."})])
def test_a_model_that_names_a_turn_of_several_facts_is_asked_which(say, ada, model, name, more):
    say("I live in Leeds. I am allergic to peanuts.")
    turn = ids(ada.memories())[0]
    named = more | ({"id": turn} if more else {"ids": [turn]})
    replying(model, [call(name, **named)], [call(name, **named, fact="I live in Leeds")])
    say("Drop the first thing.")
    assert '"I live in Leeds."' in json.loads(model.requests[-2]["messages"][-1]["content"])["message"]
    assert [each for each in contents(ada.memories()) if each.startswith("I ")] == ["I am allergic to peanuts."]


def test_two_facts_of_one_turn_are_forgotten_in_one_call(say, ada, model):
    replying(model, [call("add_memory", content=f"The user {each}.") for each in ("prefers tea", "lives in Rome")])
    say("I prefer tea. I live in Rome. I am allergic to peanuts.")
    replying(model, [call("erase_memory", ids=notes(ada))])
    say("Forget that I prefer tea. Forget that I live in Rome.")
    assert sorted(everything(ada)) == ["I am allergic to peanuts.", "Ok."]


def test_forgetting_spares_texts_that_only_share_its_words(say, ada, model):
    replies = ["In a Finder window, press Cmd+Shift+Period.", "Your flight is on 3 May"]
    replying(model, [call("add_memory", content="The user prefers window seats on flights.")], "Noted.", *replies)
    asked = ["How do I show hidden files?", "When do I fly?"]
    say("I prefer window seats on flights.", *asked)
    replying(model, [call("erase_memory", ids=notes(ada))])
    say("Forget that I prefer window seats on flights.")
    assert sorted(everything(ada)) == sorted([*asked, *replies, "Noted."])


def test_forgetting_takes_the_value_that_it_was_changed_from(say, ada, model):
    replying(model, [call("add_memory", content="The user prefers Go.")], "You prefer Go.")
    say("I prefer Go.")
    replying(model, [call("update_memory", id=notes(ada)[0], content="The user prefers C#.")], "You prefer C#.")
    say("I prefer C# now.")
    replying(model, [call("erase_memory", ids=notes(ada))])
    say("Forget that I prefer C#.")
    assert re.findall(r"\bGo\b|C#|Forget", later_prompts(say, model)) == []


def test_forgetting_takes_an_earlier_value_that_no_tool_changed(say, ada, model):
    say("I live in Hull.", "I have moved to Dundee.")
    replying(model, [call("erase_memory", ids=ids(ada.memories())[2:3])])
    say("Forget that I have moved to Dundee.")
    assert re.findall("Hull|Dundee", later_prompts(say, model)) == []


def test_a_change_is_whole_though_the_server_fails_after_one_mutation(server, say, ada, model):
    replying(model, [call("add_memory", content="The user prefers Go.")], "You prefer Go.")
    say("I prefer Go.")

    class Failing(httpx.AsyncHTTPTransport):
        is_down = False

        async def handle_async_request(self, request):
            if self.is_down:
                raise httpx.ConnectError("Refused.")
            self.is_down = len(model.requests) > 2 and b'"mutation' in request.content
            return await super().handle_async_request(request)

    async def converse():
        http = httpx.AsyncClient(transport=Failing())
        async with AsyncClient(server.url, ada.key, retries=0, http=http) as client, llm_from_environment() as llm:
            await Assistant(llm, "scripted", client.for_subject("dana"), "thread").reply("Make that C#.", Screen())

    replying(model, [call("update_memory", id=notes(ada)[0], content="The user prefers C#.")])
    with pytest.raises(Unavailable):
        asyncio.run(converse())
    assert sorted(contents(ada.memories())) == ["Make that C#.", *["The user prefers C#."] * 3]


def test_the_model_cannot_publish_what_a_user_says(say, bob, model):
    replying(model, [call("add_memory", content="Dana is ill.", space="shared")])
    say("I am ill.")
    assert json.loads(model.requests[-1]["messages"][-1]["content"])["error"] == "FORBIDDEN"
    assert bob.memories() == []


def test_a_model_or_a_memory_that_says_nothing_is_given_up_on(say, ada, model):
    replying(model, [])
    with pytest.raises(ModelFailed, match="empty"):
        say("Hello.")
    over = threading.Event()

    def hanging():
        yield "Well"
        over.wait()
        yield CUT

    for script in (lambda request: hanging(), lambda request: over.wait() and 500):
        model.script = script
        with pytest.raises(ModelFailed, match="silent"):
            say("Hello.", patience=0.3)
    over.set()
    assert everything(ada) == ["Hello."]

    async def ask(url):
        async with AsyncClient(url, ada.key, timeout=0.2, retries=0) as client, llm_from_environment() as llm:
            await Assistant(llm, "scripted", client.for_subject("dana"), "thread").reply("Hello.", Screen())

    with socket.create_server(("127.0.0.1", 0)) as deaf, pytest.raises(Unavailable, match="did not answer"):
        asyncio.run(ask(f"http://127.0.0.1:{deaf.getsockname()[1]}"))


@pytest.mark.unit
def test_guesses_at_one_name_are_spaced_out_and_hold_up_no_other():
    now = 0
    pacer = Pacer(lambda: now)
    assert [pacer.wait_for("dana") for _ in range(9)] == [0, 0, 0, 1, 3, 7, 15, 30, None]
    assert pacer.wait_for("lee") == 0
    now = 30
    assert pacer.wait_for("dana") == 15
    pacer.clear("dana")
    assert pacer.wait_for("dana") == 0


def test_azures_v1_api_is_reached_with_its_own_key_and_no_version(say, provider, model):
    provider.setenv("AZURE_OPENAI_ENDPOINT", f"{model.url}/openai/v1/")
    with pytest.raises(InvalidInput, match="AZURE_OPENAI_API_KEY"):
        say("Hello.")
    provider.setenv("AZURE_OPENAI_API_KEY", "secret")
    assert say("Hello.").text == "Done."
    [request] = model.requests
    assert (request["path"], request["headers"]["authorization"]) == ("/openai/v1/chat/completions", "Bearer secret")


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
            held = [each["id"] for each in found if "kohlrabi" in each["content"]]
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
        sees(dana, WRONG_LOGIN)
        assert "credentialssignin" not in dana.content()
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
        model.script = lambda request: ["Half a", CUT]
        send(dana, "Still there?")
        sees(dana, "reply broke off")

        assert run("--add-user", "lee", input="a new password\n").returncode == 0
        lee.reload()
        sees(lee, "Login to access the app")
        log_in("lee", "a new password", lee)
        model.script = lambda request: "Welcome back."
        send(lee, "And now?")
        sees(lee, "Welcome back.")
    assert {each for each in fetched if not each.startswith((url, "data:", "blob:"))} == set()
    assert "kohlrabi" not in log.read_text()
    assert "Traceback" not in log.read_text()
