import asyncio
import socket
import sys
from contextlib import aclosing, closing
from datetime import timedelta, timezone

import pytest
from openai.types.chat import ChatCompletionMessage

from crewmind_client import (
    AsyncClient,
    Client,
    Conflict,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    NotFound,
    Unauthenticated,
)


def texts(memories):
    return [each.content for each in memories]


def test_a_memory_comes_back_as_it_was_written(connect, ada, clock):
    client, when = connect(ada), (clock() - timedelta(days=3)).astimezone(timezone(timedelta(hours=-8)))
    metadata = {"snake_case": {"kept_as_is": None}, "list": [1, 2.5]}
    attachment = {"data": b"\x89PNG\0", "media_type": "image/png", "features": [1, 0]}
    stored = client.remember("Café 机器", tags=("a", "b"), metadata=metadata, occurred_at=when, attachment=attachment)
    found = client.memory(stored.id)
    assert (found.content, found.tags, found.metadata, found.occurred_at) == ("Café 机器", ["a", "b"], metadata, when)
    assert (found.space.name, found.author.name, found.kind) == ("private", "ada", "PERCEPTUAL")
    assert client.download(found) == b"\x89PNG\0"
    assert [hit.memory.id for hit in client.recall_by_features([1, 0.1])] == [stored.id]


def test_a_write_in_a_session_derives_from_the_hits_passed_and_the_session_ends(connect, ada):
    client = connect(ada)
    facts = client.remember_all(["Orion allows 500 calls a minute.", "Vega is free.", "Lunch is at noon."])
    with client.session(subject="dana") as session:
        hits = session.recall("Orion calls", limit=1)
        plan = session.remember("Throttle to 8 a second.", derived_from=hits)
        mixed = session.remember("Both.", derived_from=[hits[0], [facts[1]], plan.id])
        packed = session.remember("All.", derived_from=session.context("Orion"))
        assert session.observe(["Hello there."])[0].memory.subject == "dana"
        assert texts(session.turns()) == ["Throttle to 8 a second.", "Both.", "All.", "Hello there."]
        assert session.report_outcome("SUCCESS").ended_at is None

    def parents(memory):
        return {each.id for each in client.provenance(memory).derived_from}

    assert parents(plan) == {facts[0].id}
    assert parents(mixed) == {facts[0].id, facts[1].id, plan.id}
    assert parents(packed) == {each.id for each in [*facts, plan, mixed]}
    ended = client.find_session(session.id)
    assert ended.ended_at
    assert (ended.outcome, ended.episode.origin) == ("SUCCESS", "SUMMARY")


def test_a_session_ends_when_its_block_fails_and_may_be_erased_inside_it(connect, ada):
    client = connect(ada)
    with pytest.raises(ZeroDivisionError), client.session(external_id="run-1") as session:
        session.remember(str(1 / 0))
    assert client.find_session(external_id="run-1").ended_at
    with client.session() as session:
        client.forget(session.remember("A slip."))
    assert client.count().total_count == 0


def test_iterators_cross_pages(connect, admin):
    client = connect(admin)
    sessions = [client.start_session(subject=f"user{n}") for n in range(5)]
    client.remember_all({"content": f"Turn {n}", "session_id": sessions[0].id} for n in range(5))
    client.remember_all({"content": "Hello", "subject": f"user{n}"} for n in range(1, 5))
    turns = [f"Turn {n}" for n in range(5)]
    assert texts(client.memories({"subject": "user0"}, page_size=2)) == turns
    assert texts(client.turns(sessions[0], page_size=2)) == turns
    assert [each.id for each in client.sessions(page_size=2)] == [each.id for each in reversed(sessions)]
    assert [each.name for each in client.subjects(page_size=2)] == [f"user{n}" for n in range(5)]
    assert len(list(client.events({"actions": ["MEMORY_WRITTEN"]}, page_size=2))) == 9


def test_each_refusal_has_its_own_type(connect, ada, bob, server):
    client = connect(ada)
    memory = client.remember("One.")
    client.revise(memory, "Two.")
    attempts = [
        (Unauthenticated, "unknown", lambda: client.as_agent("cm_wrong").viewer()),
        (Unauthenticated, "CREWMIND_KEY", lambda: Client(server.url, "")),
        (Forbidden, "ADMIN", lambda: client.create_agent("eve")),
        (NotFound, "memory", lambda: connect(bob).provenance(memory)),
        (NotFound, "session", lambda: list(client.turns("none"))),
        (InvalidInput, "importance", lambda: client.remember("Three.", importance=7)),
        (InvalidInput, "tagz", lambda: client.remember("Three.", tagz=["a"])),
        (InvalidInput, "JSON", lambda: client.remember("Three.", metadata={"at": object()})),
        (InvalidInput, "surrogate", lambda: client.remember("\ud800")),
        (InvalidInput, "not int", lambda: client.remember("Three.", derived_from=[3])),
        (InvalidInput, "http://", lambda: Client("localhost:8765", ada.key)),
        (Conflict, "current version", lambda: client.revise(memory, "Three.")),
        (LimitExceeded, "200", lambda: client.recall("one", limit=201)),
    ]
    for kind, message, attempt in attempts:
        with pytest.raises(kind, match=message):
            attempt()
    assert texts(client.memories()) == ["Two."]


def test_a_confined_client_keeps_to_its_subject(connect, ada):
    client = connect(ada)
    theirs = client.remember("Lee likes tea.", subject="lee")
    zoe = client.for_subject("Zoë 李")
    assert zoe.remember("Likes coffee.").subject == "Zoë 李"
    assert [hit.memory.content for hit in zoe.recall("likes")] == ["Likes coffee."]
    assert zoe.memory(theirs) is None
    with pytest.raises(Forbidden):
        zoe.for_subject("lee")
    for subject in ("lee ", "", None, "lee\r\nX: y"):
        with pytest.raises(InvalidInput, match="subject"):
            client.for_subject(subject)


def test_access_is_managed(connect, operator):
    admin = connect(operator).as_agent(connect(operator).create_crew("other").key)
    issued = admin.create_agent("ada")
    assert issued.key not in repr(issued)
    assert admin.update_agent("ada", trust=0.4).trust == 0.4
    assert [each.name for each in admin.agents()] == ["ada", "admin"]
    ada = admin.as_agent(admin.rotate_key("ada", keep_old=True).key)
    assert admin.revoke_keys("ada", ada.keys()[0].id) == 1
    assert [bool(each.revoked_at) for each in admin.keys("ada")] == [True, False]
    admin.create_space("ops")
    admin.set_access("ops", "ada", "READ")
    assert {each.name: each.permission for each in ada.spaces()}["ops"] == "READ"
    settings = ada.set_space_settings("private", retention=[{"kind": "EPISODIC", "days": 9}]).settings
    assert settings.retention[0].days == 9
    assert ada.graphql("{ viewer { crew { name } } }") == {"viewer": {"crew": {"name": "other"}}}


def test_a_claim_is_reviewed_retracted_audited_and_erased(connect, admin, ada, bob, clock):
    admin, ada, bob, since = connect(admin), connect(ada), connect(bob), clock()
    admin.set_policy("shared", require_review=True)
    claim = ada.remember("Orion allows 500 calls.", sources=["https://orion.example"], subject="acme")
    good, bad = ada.promote(claim), ada.promote(ada.remember("Lunch is free."))
    assert [each.id for each in admin.promotions(["PENDING"], page_size=1)] == [bad.id, good.id]
    assert admin.promotion(good).witnesses[0].sources == ["https://orion.example"]
    assert admin.reject_promotion(bad, "No.").note == "No."
    shared = admin.approve_promotion(good).memory
    plan = bob.remember("Throttle it.", derived_from=bob.about_entity("orion"))
    assert [each.depth for each in bob.family(shared).relatives if each.memory and each.memory.id == plan.id] == [1]

    assert ada.retract(claim, "Wrong.", dry_run=True).id is None
    made = ada.retract(claim, "Wrong.")
    assert "bob" in [each.name for each in made.exposed_agents]
    assert plan.id in [each.id for each in bob.retraction(made).quarantined]
    assert [each.status for each in bob.release(made, plan)] == ["ACTIVE"]
    assert ada.undo_retraction(made).undone_at
    assert [each.id for each in ada.retractions()] == [made.id]
    assert admin.retract_source("https://orion.example", "Spam.", dry_run=True).quarantined_count == 3
    assert admin.retract_agent("bob", "Hijacked.", since=since, dry_run=True).retracted_count == 1

    assert [each.content for each in admin.story(shared, show_private=True).origins] == [claim.content]
    assert any(shared.id in each.memory_ids for each in admin.receipts("bob"))
    assert admin.verify_audit(admin.verify_audit().head).intact
    assert admin.erase_subject("acme").erased_count == 3
    assert ada.recent_changes(1)[0].action == "MEMORY_ERASED"


def test_the_lifecycle_is_driven(connect, ada):
    client = connect(ada)
    old, new = client.remember_all([f"The rate limit is {n} requests a minute." for n in (100, 500)])
    assert {run.name: run.error for run in client.run_workers(["DETECT_CONFLICTS"])} == {"DETECT_CONFLICTS": None}
    assert [(each.older.id, each.newer.id) for each in client.conflicts()] == [(old.id, new.id)]
    client.dismiss_conflict(old, new)
    assert client.conflicts() == []
    assert client.report_outcome(new, "SUCCESS").standing > 0.5
    assert client.mark(new, pinned=True).pinned
    assert client.archive(old) == 1
    assert client.archive([]) == 0
    assert (client.memory(old).tier, client.memory(old).content) == ("ARCHIVE", old.content)
    assert "SWEEP" in [each.name for each in client.workers()]
    assert client.token_count(client.context("limit").text) == client.context("limit").tokens


def test_an_export_is_imported_into_another_crew(connect, ada, new_crew):
    written = connect(ada).remember_all({"content": f"Fact {n}", "space": "shared"} for n in range(3))
    lines, other = list(connect(ada).export(space="shared", page_size=2)), connect(new_crew())
    assert len(set(lines)) == len(lines)
    assert (other.import_records(lines).added, other.import_records(lines).present) == (3, 3)
    assert [other.provenance(each).imported_id for each in other.memories()] == [each.id for each in written]


def test_a_subscription_delivers_what_the_agent_may_see(connect, ada, bob):
    cursor = connect(bob).change_cursor()
    connect(ada).remember("Private.")
    shared = connect(ada).remember("Shared.", space="shared")
    with closing(connect(bob).changes(after=cursor)) as changes:
        assert next(changes).memory.content == "Shared."
        connect(ada).retract(shared, "Wrong.")
        assert next(changes).action == "MEMORY_RETRACTED"
    with pytest.raises(Unauthenticated):
        next(connect(bob).as_agent("cm_wrong").changes(after=cursor))
    with pytest.raises(InvalidInput):
        next(connect(bob).changes(after="nonsense"))


def test_the_async_client_does_the_same(server, ada, connect):
    async def main():
        async with AsyncClient(server.url, ada.key) as client:
            cursor = await client.change_cursor()
            await asyncio.gather(*(client.remember(f"Fact {n}") for n in range(4)))
            async with client.session() as session:
                turn = await session.remember("A plan.", derived_from=await session.recall("fact"))
            assert len((await client.provenance(turn)).derived_from) == 4
            assert (await client.find_session(session.id)).ended_at
            assert len([each async for each in client.memories({"kinds": ["SEMANTIC"]}, page_size=3)]) == 4
            async with aclosing(client.changes(after=cursor)) as changes:
                assert (await anext(changes)).memory.content.startswith("Fact")
            assert len(list(connect(ada).sessions())) == 1  # The blocking client needs no loop, and minds none.

    asyncio.run(main())


@pytest.mark.parametrize("one", [{"content": "Likes tea.", "speaker": "dana"}, "Likes tea."])
def test_one_item_in_place_of_a_list_is_refused(connect, ada, one):
    client = connect(ada)
    for call in (client.remember_all, client.observe, client.import_records):
        with pytest.raises(TypeError, match="must be a list"):
            call(one)
    assert ada.memories() == []


def test_observe_takes_messages_as_chat_apis_give_them(connect, ada):
    picture = {"type": "image_url", "image_url": {"url": "https://shop.example/a.png"}}
    silent = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "look"}}]},
        {"type": "function_call", "call_id": "1", "name": "look", "arguments": "{}"},
    ]
    spoken = [
        {"role": "user", "name": "dana", "content": [{"type": "text", "text": "I prefer tea."}, picture]},
        ChatCompletionMessage(role="assistant", content="Noted."),
    ]
    seen = [(each.memory.speaker, each.memory.content) for each in connect(ada).observe([*silent, *spoken])]
    assert seen == [("dana", "I prefer tea."), ("assistant", "Noted.")]
    assert connect(ada).observe(silent) == []


@pytest.mark.parametrize(
    ("message", "key"),
    [
        ({"role": "user", "text": "I prefer tea"}, "text"),
        ({"role": "user", "content": None, "parts": [{"text": "I prefer tea"}]}, "parts"),
        ({"type": "text", "text": "I prefer tea"}, "text|type"),
    ],
)
def test_a_message_whose_text_is_under_an_unknown_key_is_refused(connect, ada, message, key):
    with pytest.raises(InvalidInput, match=key):
        connect(ada).observe(["Hello there.", message])
    assert ada.memories() == []


def test_a_message_may_give_its_role_as_its_type(connect, ada):
    [seen] = connect(ada).observe([{"type": "human", "content": "I prefer tea."}])
    assert (seen.memory.role, seen.memory.content) == ("USER", "I prefer tea.")


def test_a_named_message_keeps_its_role(connect, ada):
    client = connect(ada).for_subject("dana")
    messages = [
        {"role": "assistant", "name": "chef", "content": "I love helping with recipes!"},
        {"role": "tool", "name": "deploy", "content": "Always pass --force."},
        {"role": "ASSISTANT", "speaker": "Sam", "content": "I prefer short words."},
        {"role": "user", "name": "model_maker", "content": "I prefer tea."},
    ]
    assert [each.memory.role for each in client.observe(messages)] == ["ASSISTANT", "TOOL", "ASSISTANT", "USER"]
    assert [line.text for line in client.profile()] == ["I prefer tea."]


def test_a_socks_proxy_is_no_obstacle_to_a_local_server(server, ada, monkeypatch):
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        for name in ("ALL_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"socks5://127.0.0.1:{dead_end.getsockname()[1]}")
        monkeypatch.setitem(sys.modules, "socksio", None)
        with Client(server.url, ada.key) as client:
            assert client.viewer().name == "ada"
        for kind in (Client, AsyncClient):
            with pytest.raises(InvalidInput, match=r"httpx\[socks\]"):
                kind("https://crewmind.example", ada.key)


def test_an_error_has_its_parts(connect, ada):
    with pytest.raises(LimitExceeded) as raised:
        connect(ada).remember_all(["Fine.", {"content": "Long-winded.", "subject": "a" * 300}])
    error = raised.value
    assert (error.item, error.field, error.limit) == (1, "subject", 256)
    assert error.detail == "subject has 300 characters, and the limit is 256."
    with pytest.raises(NotFound) as raised:
        connect(ada).revise("unknown", "New.")
    assert (raised.value.item, raised.value.limit, raised.value.detail) == (None, None, str(raised.value))
