"""Runs, suspects and rechecks in the SDK and its tools."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from crewmind_client import AsyncClient, InvalidInput, Tools
from crewmind_client.models import Worker
from tests.client.poison import CORRECTED, CORRECTION, NOTES, PRICE, REASON, SOUND
from tests.client.test_tools import run
from tests.servers import crewmind


@pytest.fixture
def price(admin):
    return admin.write(PRICE, space="shared")


def suspects(client):
    return {each.memory.content for each in client.rechecks()}


@pytest.mark.parametrize("name", ["quote", "見積もり" * 60, " a\r\nb\ud800", "x" * 300], ids=range(4))
def test_a_run_has_any_name_and_can_be_resumed(connect, admin, ada, price, name):
    client = connect(ada)
    with client.run(name):
        client.memory(price)
        with client.run(name + "2"):
            client.remember(SOUND)
        client.for_subject("dana").remember(NOTES[0])
    client.in_run(name).remember(NOTES[1])
    admin.retract(price)
    assert suspects(client) == set(NOTES[:2])


def test_a_block_holds_for_one_agent_in_one_thread_or_task(connect, server, admin, ada, bob, price):
    async def work(client, text, reads, both):
        async with client.run():
            if reads:
                await client.memory(price)
            await both.wait()
            await client.remember(text)

    async def main():
        async with AsyncClient(server.url, ada.key) as client:
            both = asyncio.Barrier(2)
            await asyncio.gather(work(client, NOTES[0], True, both), work(client, SOUND, False, both))

    asyncio.run(main())
    client, other = connect(ada), connect(bob)
    with client.run("quote") as in_quote, other.run("paint"), ThreadPoolExecutor(1) as pool:
        pool.submit(in_quote.memory, price).result()
        client.remember(NOTES[1])
    admin.retract(price)
    assert suspects(client) == set(NOTES[:2])
    with pytest.raises(InvalidInput, match="empty"):
        client.run("")


def test_rechecks_are_answered_singly_together_or_by_a_curator(connect, admin, ada, price):
    client, curator = connect(ada).in_run("quote"), connect(admin)
    client.memory(price)
    notes = [client.remember(text, space="shared", derived_from=[]) for text in NOTES[:4]]
    client.remember(SOUND, used_none=True)
    made = curator.retract(price, REASON, correction=CORRECTION)
    assert (made.suspect_count, [(each.agent.name, each.rechecks) for each in made.awaited]) == (4, [("ada", 4)])
    [cause] = client.rechecks(first=1)[0].because
    assert (cause.content, cause.retractions[0].reason, cause.correction.content) == (PRICE, REASON, CORRECTION)
    assert client.answer_recheck(notes[0], False, correction=CORRECTED).content == CORRECTED
    assert [each.suspect for each in client.answer_rechecks(notes[1:3], True)] == [False, False]
    assert curator.quarantine_suspects(made).suspect_count == 0
    assert (client.memory(notes[3]).status, curator.tasks()) == ("QUARANTINED", [])


def test_a_model_says_what_it_used_and_is_asked_about_the_rest(connect, admin, ada, price):
    tools = Tools(connect(ada).in_run("quote"))
    [hit] = run(tools, "search_memory", query="hinges")["memories"]
    assert price.startswith(hit["id"]) and len(hit["id"]) < len(price)  # noqa: PT018
    silent = run(tools, "add_memory", content=NOTES[0], derived_from=[])["id"]
    declared = run(tools, "add_memory", content=NOTES[1], derived_from=[hit["id"]], used_none=True)["id"]
    assert "rechecks" not in run(tools, "add_memory", content=SOUND, used_none=True)
    admin.retract(price, reason=REASON, correction=CORRECTION)
    assert ada.standing(declared) == "QUARANTINED"

    result = run(tools, "search_memory", query="budget")
    assert [each["id"] for each in result["memories"] if "suspect" in each] == [silent]
    because = [{"id": hit["id"], "withdrawn": PRICE, "why": REASON, "correction": CORRECTION}]
    assert result["rechecks"]["notes"] == [{"id": silent, "your_note": NOTES[0], "because": because}]
    answered = run(tools, "answer_recheck", id=silent, still_holds="false", correction=CORRECTED)
    assert (set(answered), ada.memory(answered["id"])["content"]) == ({"id", "status", "replaces"}, CORRECTED)


def test_what_a_tool_reads_and_does_not_show_exposes_nothing(connect, admin, ada):
    van = admin.write("The van seats three.", space="shared")
    price = admin.write(PRICE, space="shared", derivedFrom=[van])
    tools = Tools(connect(ada).in_run("van"))
    run(tools, "explain_memory", id=van)
    run(tools, "add_memory", content=SOUND)
    admin.retract(price)
    assert suspects(connect(ada)) == set()
    admin.retract(van)
    assert suspects(connect(ada)) == {SOUND}


def test_the_command_line_marks_a_suspect(server, admin, ada, price):
    ada.memory(price)
    ada.write(NOTES[0])
    ada.write(SOUND, usedNone=True)
    admin.retract(price)
    printed = crewmind("recall", "budget", url=server.url, key=ada.key).stdout
    assert (printed.count("(suspect)"), "(suspect) The door" in printed) == (1, True), printed


def test_a_value_that_a_newer_server_adds_is_read():
    assert Worker.model_validate({"name": "DREAM", "lastRunAt": None, "lastError": None}).name == "DREAM"
