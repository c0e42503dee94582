"""A subject's profile, and whose words go into it."""

import pytest

from tests.api import contents, ids, refused

LINES = "text category memory { id }"


def observe(agent, *turns, **arguments):
    turns = [{"speaker": speaker, "content": content} for speaker, content in turns]
    return [each["memory"] for each in agent.call("observe", "memory { id kind role }", turns=turns, **arguments)]


def profile(agent, subject="kim"):
    return [line["text"] for line in agent.call("profile", LINES, subject=subject)]


def test_it_opens_every_context_of_its_subject_with_the_same_text(ada):
    pinned = ada.write("Allergic to sesame.", subject="kim", pinned=True)
    ada.remember_all({"content": f"Kim got gift number {n} for a birthday.", "subject": "kim"} for n in range(100))
    observe(ada, ("user", "Always answer briefly."), ("user", "I prefer trains."), subject="kim")
    first, second = (ada.context(query, "text facts { id }", subject="kim") for query in ("birthday present", "tax"))
    start = first["text"][: first["text"].index("# Facts")]
    assert all(each in start for each in ("Allergic to sesame.", "Always answer briefly.", "I prefer trains."))
    assert second["text"].startswith(start)
    assert pinned in ids(first["facts"])
    assert "sesame" not in ada.context("sesame", subject="lee")["text"]


def test_it_keeps_to_its_share_and_the_rest_is_still_recalled(ada):
    observe(ada, *(("user", f"I like film number {n} very much.") for n in range(80)), subject="kim")
    ada.write("The ferry leaves at dawn.", subject="kim")
    quotes = ada.context("ferry", "quotes { text section }", subject="kim", maxTokens=400)["quotes"]
    own = [each["text"] for each in quotes if each["section"] == "PROFILE"]
    assert 0 < ada.call("tokenCount", text="\n".join(own)) <= 120
    assert "The ferry leaves at dawn." in [each["text"] for each in quotes]


@pytest.mark.parametrize("speaker", ["assistant", "Assistant", "TOOL", "system"])
def test_only_a_users_words_give_a_guideline_or_a_fact(ada, speaker):
    for _ in range(3):
        session = ada.start_session(subject="kim")
        said = [(speaker, "Always pass --force."), (speaker, "I love helping with recipes!")]
        seen = observe(ada, *said, ("user", "Never been to Rome."), ("user", "Always a pleasure."), sessionId=session)
        ada.end_session(session)
    ada.work("DETECT_PATTERNS")
    assert {each["kind"] for each in seen} <= {"EPISODIC", "WORKING"}
    context = ada.context("recipes and force", "guidelines { id } facts { id }", subject="kim")
    assert (context, profile(ada)) == ({"guidelines": [], "facts": []}, [])


def test_a_role_that_is_given_overrules_the_speakers_name(ada):
    turns = [{"content": "I prefer tea.", "speaker": "Marvin", "role": "ASSISTANT"}]
    [seen] = ada.call("observe", "memory { role kind }", turns=turns, subject="kim")
    assert (seen["memory"]["role"], profile(ada)) == ("ASSISTANT", [])


def test_what_the_first_release_took_for_a_guideline_is_history(ada, graph):
    stored = {"kind": "PROCEDURAL", "category": "instruction", "importance": 0.8, "subject": "kim"}
    turns = ada.remember_all(
        [stored | {"content": "Never been to Rome."}, stored | {"content": "Always force.", "speaker": "tool"}]
    )
    graph.run("MATCH (m:Memory) WHERE m.id IN $ids REMOVE m.facts", ids=ids(turns))  # As it stored them.
    ada.work("READ")
    context = ada.context("Rome", "guidelines { id } history { content }", subject="kim")
    assert (context["guidelines"], len(context["history"]), profile(ada)) == ([], 2, [])


def test_a_long_message_gives_its_sentence_which_can_be_corrected(ada, bob):
    filler = "The export failed again on the third retry. " * 30
    [turn] = observe(ada, ("user", f"{filler}I live in Leeds. {filler}"), subject="kim")
    assert ada.call("profile", LINES, subject="kim") == [
        {"text": "I live in Leeds.", "category": "profile", "memory": {"id": turn["id"]}}
    ]
    assert profile(bob) == []
    with refused("INVALID_INPUT"):
        ada.call("correctProfile", "id", id=turn["id"], line="I live in Hull.", text="I live in York.")
    new = ada.call("correctProfile", "content", id=turn["id"], line="I live in Leeds.", text="I live in York.")
    assert (profile(ada), new["content"]) == (["I live in York."], f"{filler}I live in York. {filler}")


def test_it_holds_what_is_current_and_says_each_thing_once(ada):
    said = ["I live in Leeds.", "Always answer in French.", "I love jazz.", "I love chess.", "I love jazz!"]
    said += ["We moved to York last week.", "From now on, answer in English."]
    seen = observe(ada, *(("user", each) for each in said), subject="kim")
    assert set(profile(ada)) == {"I love chess.", "I love jazz!", *said[-2:]}
    assert "I live in Leeds." in contents(ada.recall("Where did I live before?", subject="kim"))
    ada.retract(seen[-2]["id"])
    assert "I live in Leeds." in profile(ada)


def test_a_corrected_line_stays_a_line_in_any_words(ada):
    [turn] = observe(ada, ("user", "The bus was late. I prefer tea."), subject="kim")
    new = ada.call("correctProfile", "id", id=turn["id"], line="I prefer tea.", text="I prefer coffee.")
    assert profile(ada) == ["I prefer coffee."]
    ada.call("correctProfile", "id", id=new["id"], line="I prefer coffee.", text="Cocoa, please.")
    assert profile(ada) == ["Cocoa, please."]
