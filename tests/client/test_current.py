"""What holds now, as the client, the tools and the command show it."""

import json
from datetime import timedelta

import pytest

from crewmind_client import Tools
from tests.api import contents
from tests.client.test_tools import run
from tests.servers import crewmind

OLD, NEW, REPEATED = "Noor works at Halden Print.", "Noor has joined Brightwell.", "Tests run with make check."
WHERE = "Where does Noor work?"


@pytest.fixture
def client(connect, ada, clock):
    client = connect(ada)
    client.remember_all([{"content": OLD, "occurred_at": clock() - timedelta(days=200)}, NEW, *[REPEATED] * 3])
    return client


def test_a_hit_has_its_count_and_what_outdates_it(client):
    new, old = client.recall(WHERE, limit=2)
    assert (new.passage, new.outdated_by, old.outdated_by.content) == (NEW, None, NEW)
    [counted], [listed] = (client.recall("make check", limit=1, with_repeats=each) for each in (False, True))
    assert (counted.count, counted.repeats, [each.content for each in listed.repeats]) == (3, None, [REPEATED] * 2)


def test_a_search_marks_the_outdated_and_lets_every_repeat_be_erased(client, ada):
    new, old, repeated = run(Tools(client), "search_memory", query=WHERE)["memories"]
    assert (new["content"], "outdated_by" in new, old["outdated_by"]) == (NEW, False, new["id"])
    assert (repeated["count"], "repeat_ids" in repeated, "truncated" in repeated) == (3, False, False)
    tools = Tools(client, erasure=True)
    [repeated] = run(tools, "search_memory", query="make check", limit=1)["memories"]
    run(tools, "erase_memory", ids=[repeated["id"], *repeated["repeat_ids"]])
    assert sorted(contents(ada.memories())) == [NEW, OLD]


def test_a_search_shows_both_sides_of_a_dispute(connect, admin, ada, bob):
    ada.write("The Orion rate limit is 500 requests a minute.", space="shared", speaker="Kim")
    bob.write("The Orion rate limit is 100 requests a minute.", space="shared", speaker="Lee")
    one, other = run(Tools(connect(admin)), "search_memory", query="What is the Orion rate limit?")["memories"]
    assert (one["disputed_by"], other["disputed_by"]) == ([other["id"]], [one["id"]])


def test_a_search_gives_the_matching_passage_of_a_long_memory(connect, ada):
    filler = [f"In week {n} the garden was weeded, and the hedge by the lane was trimmed again." for n in range(80)]
    ada.write(text := "\n\n".join([*filler, "The boiler's reset code is 7731."]))
    tools = Tools(connect(ada))
    [hit] = run(tools, "search_memory", query="boiler reset code")["memories"]
    assert ("7731" in hit["content"], len(hit["content"]) < len(text) / 2, "part" in hit["truncated"]) == (True,) * 3
    assert run(tools, "explain_memory", id=hit["id"])["memory"]["content"] == text


def test_a_context_gives_handles_only_when_asked(client):
    context = client.context(WHERE)
    first = context.quotes[0]
    assert (first.text, first.section, first.memory.id[:7] in context.text) == (NEW, "FACTS", False)
    assert first.memory.id[:7] in run(Tools(client), "get_context", query=WHERE, with_ids=True)["context"]


def test_a_profile_is_read_and_corrected_and_is_not_stored_again_when_pasted(connect, ada):
    client = connect(ada)
    dana = client.for_subject("dana")
    assert "empty" in run(Tools(dana), "get_profile")["note"]
    client.remember("Allergic to sesame.", subject="lee", pinned=True)
    session = dana.start_session()
    dana.observe([{"role": "user", "content": "The bus was late. I prefer tea."}], session_id=session.id)
    [line] = client.profile("dana")
    for tools in (Tools(dana), Tools(client, session_id=session.id)):
        assert contents(run(tools, "get_profile")["memories"]) == ["I prefer tea."]
    [seen] = dana.observe([f"{tools.call('get_profile').text}\nWhat shall I drink?"])
    assert seen.memory.content == "What shall I drink?"
    assert dana.correct_profile(line, line.text, "I prefer coffee.").content == "The bus was late. I prefer coffee."


def test_one_fact_is_retracted_or_forgotten_and_the_rest_of_its_turn_stays(connect, ada):
    kim = connect(ada).for_subject("kim")
    [seen] = kim.observe([{"role": "user", "content": "I live in Leeds. I prefer tea. I am allergic to peanuts."}])
    town, *_ = facts = kim.facts(seen)
    assert (len(facts), town.text, town.outdated_by, seen.asks_to_forget) == (3, "I live in Leeds.", None, False)
    assert kim.retract_fact(town, "A mistake.", correction="I live in Hull.").retracted_count == 1
    lines = {line.text: line for line in kim.profile("kim")}
    assert lines["I live in Hull."].fact.corrected_by == "ada"
    assert kim.forget_fact(lines["I prefer tea."], dry_run=True).id is None
    kim.forget_fact(lines["I prefer tea."])
    assert contents(ada.memories()) == ["I live in Hull. I am allergic to peanuts."]


def test_an_observation_says_that_its_speaker_asks_to_forget(connect, ada):
    [seen] = connect(ada).observe([{"role": "user", "content": "Please forget that I live in Leeds."}], subject="kim")
    assert seen.asks_to_forget


def test_the_command_shows_marks_and_the_profile(client, server, ada):
    client.remember("Allergic to sesame.", subject="dana", pinned=True)

    def printed(*arguments):
        return crewmind(*arguments, url=server.url, key=ada.key).stdout

    table = printed("recall", WHERE)
    assert table.index(NEW) < table.index(f"(outdated) {OLD}") < table.index(f"(said 3 times) {REPEATED}")
    assert json.loads(printed("recall", WHERE, "--json"))["hits"][1]["outdatedBy"]["content"] == NEW
    assert "Allergic to sesame." in printed("profile", "--subject", "dana")
