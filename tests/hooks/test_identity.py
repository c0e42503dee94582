"""One thing said is one memory, by whichever way it comes, and what was erased stays out."""

import hashlib
import json

import pytest

from crewmind_client.hooks.files import digest
from tests.api import contents, ids, refused
from tests.forking import run_forked
from tests.hooks.conftest import turns
from tests.hooks.test_sync import SHOP, put
from tests.servers import crewmind

SAID = [
    ("USER", "Use PASSWORD=made0up."),
    ("ASSISTANT", "Done."),
    ("USER", "The door\ncode is 71."),
    ("ASSISTANT", "Done."),
]
KEPT = [("USER", "Use PASSWORD=[masked:secret]."), *SAID[1:]]


def transcript(file, host, folder, said=SAID, id="session-1"):
    lines = [{"type": "session_meta", "payload": {"id": id, "cwd": folder}}] if host == "codex" else []
    for second, (role, text) in enumerate(said):
        message, time = {"role": role.lower(), "content": text}, f"2025-01-01T00:00:0{second}Z"
        claude = {"type": role.lower(), "sessionId": id, "cwd": folder, "message": message}
        codex = {"type": "response_item", "payload": {"type": "message", **message}}
        lines.append({"timestamp": time, **(codex if host == "codex" else claude)})
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(json.dumps(line, default=str) for line in lines))
    return file


def observe(session, said=SAID):
    for role, text in said:
        (session.prompt if role == "USER" else session.reply)(text)


def holding(agent, words):
    return next(
        each["id"]
        for each in agent.memories("id content origin")
        if words in each["content"] and each["origin"] == "WRITTEN"
    )


def subjects(agent):
    return {
        each["content"]: each["subject"]
        for each in agent.memories("content subject origin")
        if each["origin"] == "WRITTEN"
    }


@pytest.fixture
def run(machine, admin):
    def run(*arguments, agent=admin):
        done = run_forked([*map(str, arguments), "--json"], machine.using(agent).variables, None)
        assert done.returncode == 0, done.stderr
        return {name: value for name, value in json.loads(done.stdout).items() if value and name != "files"}

    return run


def test_an_imported_session_and_its_notes_have_the_subject_that_a_hook_would_give(machine, shop, admin, run):
    top, blog = machine.home / "projects", machine.repository("blog", "https://git.example/acme/blog")
    transcript(top / "-shop" / "a.jsonl", "claude-code", shop, [("USER", "Of the shop.")], "a")
    transcript(top / "b.jsonl", "codex", blog, [("USER", "Of the blog.")], "b")
    transcript(top / "c.jsonl", "claude-code", "/gone/app", [("USER", "Of a folder.")], "c")
    transcript(top / "d.jsonl", "codex", None, [("USER", "Of nowhere.")], "d")
    put(top, {"-shop/memory/MEMORY.md": "A note on the shop.", "-old/memory/MEMORY.md": "An old note."})
    assert run("import", top, "--space", "shared") == {"added": 6}
    assert subjects(admin) == {
        "Of the shop.": SHOP,
        "A note on the shop.": SHOP,
        "Of the blog.": "repo:git.example/acme/blog",
        "Of a folder.": "folder:/gone/app",
        "Of nowhere.": "conversation:d",
        "An old note.": "project:-old",
    }
    given = machine.using(admin).session("codex", blog).prompt("What of the shop, the blog and nowhere?")
    assert ("Of the blog." in given, "shop." in given, "nowhere." in given) == (True, False, False)
    admin.call("eraseSubject", "id", subject=SHOP)
    assert run("import", top, "--space", "shared") == {"present": 4, "erased": 2}


def test_a_conversation_of_nobodys_is_general_in_a_common_space_only_on_request(machine, admin, run):
    put(
        machine.home,
        {f"{id}.json": json.dumps({"id": id, "messages": [{"role": "user", "content": id}]}) for id in "ab"},
    )
    run("import", machine.home / "a.json", "--space", "shared")
    run("import", machine.home / "b.json", "--space", "shared", "--general")
    assert subjects(admin) == {"a": "conversation:a", "b": None}
    assert run("import", machine.home / "b.json", "--space", "shared") == {"present": 1}


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_an_import_adds_nothing_to_what_hooks_observed_and_erased_turns_stay_out(machine, shop, ada, run, host):
    observe(machine.using(ada).session(host, shop))
    ada.forget(holding(ada, "door"))
    ada.forget(holding(ada, "Done."))
    file = transcript(machine.home / "t.jsonl", host, shop)
    assert run("import", file, "--space", "shared") == run("import", file) == {"present": 2, "erased": 2}
    transcript(file, host, shop, [*SAID, ("ASSISTANT", "Done.")])
    assert run("import", file, "--space", "shared") == {"added": 1, "present": 2, "erased": 2}
    assert sorted(turns(ada)) == [KEPT[1], KEPT[1], KEPT[0]]


def test_hooks_that_deliver_after_an_import_add_nothing(machine, shop, ada, run):
    run("import", transcript(machine.home / "t.jsonl", "codex", shop), "--space", "shared")
    observe(machine.using(ada).session("codex", shop))
    assert (turns(ada), machine.spooled()) == (KEPT, [])


def test_a_forks_copy_of_a_turn_is_that_turn(machine, shop, ada, run):
    observe(machine.using(ada).session("claude-code", shop), SAID[2:])
    ada.forget(holding(ada, "door"))
    for id in ("a-fork", "session-1"):
        transcript(machine.home / "all" / f"{id}.jsonl", "claude-code", shop, SAID[2:], id)
    assert run("import", machine.home / "all", "--space", "shared") == {"present": 1, "erased": 1}


def test_a_fork_that_comes_without_its_parent_adds_only_its_own_turns(machine, shop, admin, run):
    later = [("USER", "Go on."), ("ASSISTANT", "Gone on.")]
    run("import", transcript(machine.home / "a.jsonl", "claude-code", shop, SAID + later), "--space", "shared")
    admin.forget(holding(admin, "door"))
    fork = transcript(machine.home / "b.jsonl", "claude-code", shop, [*SAID, ("USER", "Stop."), later[1]], "fork")
    assert run("import", fork, "--space", "shared") == {"added": 2, "present": 3, "erased": 1}


def test_a_hooks_turn_that_was_erased_before_there_were_identities_stays_out(machine, shop, admin, run):
    machine.using(admin).crewmind("connect", "codex", "--write")
    key = json.loads((machine.home / ".crewmind-hooks" / "codex" / "connection.json").read_text())["key"]
    hook = admin.server.agent(key).confined(SHOP)
    for place, (role, text) in enumerate(SAID[:3], 1):
        used = digest(SHOP, place, digest("session-1", role, "".join(text.split())))
        admin.forget(hook.write(text, space="shared", idempotencyKey=used))  # In no session, so it is given no name.
    file = transcript(machine.home / "t.jsonl", "codex", shop)
    assert run("import", file, "--space", "shared") == {"added": 1, "erased": 3}


def test_turns_that_were_observed_with_no_identity_are_known_by_their_words(machine, shop, ada, admin, run):
    session = ada.call("startSession", "id", space="shared", subject=SHOP, externalId="session-1")["id"]
    ada.call("observe", "kept", sessionId=session, turns=[{"role": role, "content": text} for role, text in SAID[:3]])
    ada.forget(holding(ada, "door"))
    file = transcript(machine.home / "t.jsonl", "claude-code", shop)
    assert run("import", file, "--space", "shared") == {"added": 1, "present": 2, "erased": 1}
    admin.call("eraseSubject", "id", subject=SHOP)
    assert run("import", file, "--space", "shared") == {"erased": 4}


def test_rows_that_were_imported_with_no_identity_are_known_by_their_keys(machine, admin, run):
    for text in ("Kept.", "Erased."):
        memory = {"content": text, "speaker": "Dana"}
        key = hashlib.sha256(json.dumps([memory, "c1", "private"], sort_keys=True).encode()).hexdigest()
        admin.write(text, speaker="Dana", idempotencyKey=f"{key}-1")
    admin.forget(holding(admin, "Erased."))
    messages = [{"role": "user", "name": "Dana", "content": text} for text in ("Kept.", "Erased.", "New.")]
    put(machine.home, {"chat.json": json.dumps({"id": "c1", "messages": messages})})
    assert run("import", machine.home / "chat.json") == {"added": 1, "present": 1, "erased": 1}
    assert turns(admin) == [(None, "Kept."), ("USER", "New.")]


def test_nothing_of_an_erased_subject_returns_by_any_agent_or_space(machine, admin, bob, run):
    put(
        machine.home,
        {"a.csv": "text,user_id,session\nHi.,dana@mail.example,c1\nA note.,dana@mail.example,\nHi.,lee,c1"},
    )
    run("import", file := machine.home / "a.csv", "--space", "shared")
    admin.call("eraseSubject", "id", subject="dana@mail.example")
    for agent, space in ((admin, "shared"), (bob, "shared"), (bob, "private")):
        assert run("import", file, "--space", space, agent=agent) == {"present": 1, "erased": 2}
        assert agent.call("sessions", "nodes { subject }")["nodes"] == [{"subject": "lee"}]


def test_an_identity_holds_for_every_writer_in_one_space_and_subject(ada, bob):
    first = ada.write("One.", space="shared", identity="i")
    assert bob.write("One, in other words.", space="shared", identity="i") == first
    others = [bob.write("One.", identity="i"), bob.write("One.", space="shared", subject="kim", identity="i")]
    assert len({first, *others}) == 3
    ada.forget(first)
    with refused("NOT_FOUND", "identity"):
        bob.write("One.", space="shared", identity="i")


def test_an_erased_section_stays_out_until_its_text_changes(shop, admin, run):
    put(shop, {"a.md": "# Door\n\nThe code is 70.\n\n# Other\n\nFine."})
    run("sync", shop)
    put(shop, {"a.md": "# Door\n\nThe code is 71.\n\n# Other\n\nFine."})
    run("sync", shop)
    admin.forget(*ids(admin.memories(sources=[f"{SHOP}/a.md#Door"])))
    assert run("sync", shop) == {"erased": 1, "unchanged": 1}
    put(shop, {"twin.md": "The code is 71."})
    assert run("sync", shop) == {"added": 1, "erased": 1, "unchanged": 1}
    put(shop, {"a.md": "# Door\n\nThe code is 72."})
    assert run("sync", shop) == {"added": 1, "removed": 1, "unchanged": 1}

    admin.call("eraseSubject", "id", subject=SHOP)
    (shop / "a.md").rename(shop / "moved.md")
    assert (run("sync", shop), admin.memories()) == ({"erased": 2}, [])


@pytest.mark.parametrize(
    "other",
    ["Deploys need two approvals.", "Deploys need 2 approvals.", "Deploys need two approvals, or one at night."],
)
def test_removing_a_section_leaves_one_that_says_the_same(shop, ada, run, other):
    kept = f"# Deploys\n\n{other}\n"
    put(shop, {"a.md": f"{kept}\n# Deploys\n\nDeploys need two approvals.\n"})
    assert run("sync", shop, agent=ada) == {"added": 2}
    put(shop, {"a.md": kept})
    assert run("sync", shop, agent=ada) == {"removed": 1, "unchanged": 1}
    assert ada.memories("content suspect") == [{"content": f"a.md > Deploys\n\n{other}", "suspect": False}]
    assert run("sync", shop, agent=ada) == {"unchanged": 1}


def test_after_a_restore_a_removed_section_can_return_and_an_erased_one_cannot(blank_home, shop, tmp_path):
    def run(*arguments):
        return crewmind(*arguments, url=admin.server.url, key=admin.key, home=tmp_path).stdout

    backup = tmp_path / "backup.zip"
    with blank_home.serving() as admin:
        put(shop, {"a.md": "Deploys stop on Friday."})
        run("sync", shop)
        assert blank_home.command("backup", backup).returncode == 0
        put(shop, {"a.md": "", "b.md": "The door code is 71.", "c.csv": "text\nThe safe code is 17."})
        assert run("sync", shop) == "Read 2 files. Sections: 1 added, 1 removed.\n"
        run("import", shop / "c.csv")
        admin.forget(*ids(admin.memories()))
    blank_home.restore(backup)
    with blank_home.serving() as admin:
        put(shop, {"a.md": "Deploys stop on Friday."})
        assert run("sync", shop) == "Read 2 files. Sections: 1 restored, 1 erased.\n"
        assert run("import", shop / "c.csv") == "Added 0 memories. 1 had been erased, and stay so.\n"
        assert contents(admin.memories()) == ["a.md\n\nDeploys stop on Friday."]
