"""With a server that is down, hangs or loses its answers, the host goes on and each turn arrives once."""

import json
import os
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from crewmind_client.hooks import posting
from tests.hooks.conftest import turns
from tests.loopback import QuietHandler, serving
from tests.servers import eventually

TOKEN = "ghp_" + "a1B2" * 9


@contextmanager
def proxy(agent, before=lambda body: None, answers=lambda body: True):
    """Passes requests to the real server. It can hold one up, or hang up in place of its answer."""

    class Handler(QuietHandler):
        def do_POST(self):
            before(body := self.read_body())
            response = agent.server.http.post(agent.server.url + self.path, content=body, headers=dict(self.headers))
            if answers(body):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + response.content)

    with serving(Handler) as server:
        yield server.url


def test_what_was_said_meanwhile_arrives_in_order_once_and_waits_without_secrets(machine, shop, ada, nobody):
    session = machine.using(ada, url=nobody).session("claude-code", shop)
    assert "delivered later" in session.send("SessionStart")["systemMessage"]
    assert session.send("UserPromptSubmit", prompt=f"Push with {TOKEN} please.") == {}
    session.reply("Pushed to the release branch.")
    session.end()

    assert len(machine.spooled()) == 3
    assert [path for path in machine.files() if TOKEN in path.read_text() or ada.key in path.read_text()] == []
    private = [machine.home / ".crewmind-hooks", *(machine.home / ".crewmind-hooks").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in private} == {0}

    for path in machine.spooled():
        os.utime(path, (0, 0))  # However long the server was away.
    sessions = [machine.using(ada).session("claude-code", shop, f"later-{n}") for n in range(3)]
    with ThreadPoolExecutor() as pool:
        contexts = list(pool.map(lambda each: each.start(), sessions))
    assert ["Pushed to the release branch." in each for each in contexts] == [True] * 3
    assert turns(ada) == [
        ("USER", "Push with [masked:github-token] please."),
        ("ASSISTANT", "Pushed to the release branch."),
    ]
    assert ada.call("sessions", "nodes { endedAt }")["nodes"][0]["endedAt"]
    assert machine.spooled() == []


@pytest.mark.parametrize("text", ["Pushed.", f"Pushed with {TOKEN}"])
def test_a_turn_whose_answer_was_lost_is_not_stored_again(machine, shop, ada, text):
    with proxy(ada, answers=lambda body: b"observe" not in body) as url:
        machine.using(ada, url=url).session("codex", shop).reply(text)
    assert (len(turns(ada)), len(machine.spooled())) == (1, 1)
    assert "Delivered 1." in machine.using(ada).crewmind("hook", "codex", "--deliver").stdout
    assert (len(turns(ada)), machine.spooled()) == (1, [])


def test_a_server_that_hangs_is_left_and_the_turn_arrives_later(machine, shop, ada):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = machine.using(ada, url=f"http://127.0.0.1:{silent.getsockname()[1]}", hook_timeout=1)
        assert hanging.session("cursor", shop).prompt("Use tabs here.") == ""
    machine.using(ada).session("cursor", shop).reply("I will.")
    assert turns(ada) == [("USER", "Use tabs here."), ("ASSISTANT", "I will.")]
    eventually(lambda: not any(path.name == "delivering" for path in machine.files()))


def test_slow_writes_are_finished_in_the_background(machine, shop, ada):
    (shop / "json.py").write_text("raise SystemExit")  # The repository's own modules are not imported.
    released = threading.Event()
    with proxy(ada, before=lambda body: released.wait()) as url:
        slow = machine.using(ada, url=url, hook_timeout=1)
        try:
            for text in ("One.", "Two.", "Three."):
                slow.crewmind("hook", "codex", cwd=shop, input=slow.session("codex", shop).payload("Stop", text=text))
        finally:
            released.set()
        eventually(lambda: not any(path.name == "delivering" for path in machine.files()), 240)
    assert ([text for _, text in turns(ada)], machine.spooled()) == (["One.", "Two.", "Three."], [])


def test_what_waits_is_never_sent_under_another_key(machine, shop, ada, new_crew, nobody):
    machine.using(ada, url=nobody).session("codex", shop).prompt("Our plan is to merge.")
    stranger = new_crew()
    machine.using(stranger).session("codex", shop).start()
    assert (turns(stranger), len(machine.spooled())) == ([], 1)


def test_a_home_that_cannot_be_written_still_gets_its_context(machine, shop, ada):
    ada.write("We deploy on Tuesdays.", space="shared")
    (machine.home / ".crewmind-hooks").mkdir()
    (machine.home / ".crewmind-hooks" / "codex").symlink_to("missing")
    assert "Tuesdays" in machine.using(ada).session("codex", shop).prompt("When do we deploy?")
    assert not (machine.home / ".crewmind-hooks" / "codex").exists()


def test_a_damaged_entry_holds_up_no_other(machine, shop, ada, nobody):
    session = machine.using(ada, url=nobody).session("codex", shop)
    session.reply("One.")
    machine.spooled()[0].write_text("{")
    session.on(machine.using(ada)).reply("Two.")
    assert turns(ada) == [("ASSISTANT", "Two.")]


def test_the_quick_way_to_this_machine_gets_what_the_general_way_does(ada, nobody):
    for send in (posting._to_this_machine, posting._to_anywhere):
        request = b'{"query": "{ viewer { name } }"}', {"Content-Type": "application/json", **ada.headers}, 60
        assert json.loads(send(f"{ada.server.url}/graphql", *request))["data"] == {"viewer": {"name": "ada"}}
        with pytest.raises(OSError, match="refused"):
            send(nobody, *request)
