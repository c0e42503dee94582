"""What holds now comes first: updates, disputes, repeats, dates and confidence."""

from datetime import timedelta

import pytest

from tests.api import contents, ids

HIT = "hits { memory { id content } conflicted count outdatedBy { id } disputedBy { id } score parts { value } }"
OLD, NEW = "Noor works at Halden Print.", "Noor has joined Brightwell."
CHANGES = [
    (OLD, NEW, "Where does Noor work?"),
    ("Lee lives in Leeds.", "Lee moved to York.", "Where does Lee live?"),
    ("The standup is at 9:30.", "We moved the standup to 10am.", "When is the standup?"),
    ("The team uses Jenkins for CI.", "We migrated CI to Buildkite.", "What does the team use for CI?"),
    ("Tom owns billing.", "Priya has taken over billing.", "Who owns billing?"),
    ("Sam drives a Honda.", "Sam sold the Honda and bought a Kia.", "What car does Sam drive?"),
]


@pytest.fixture
def days_ago(clock):
    return lambda days: (clock() - timedelta(days=days)).isoformat()


def hits(agent, query, **arguments):
    return agent.call("recall", HIT, query=query, **arguments)["hits"]


def test_an_update_comes_first_as_soon_as_it_is_written(ada, days_ago):
    ada.remember_all({"content": new, "occurredAt": days_ago(1)} for _, new, _ in CHANGES)
    ada.remember_all({"content": old, "occurredAt": days_ago(200)} for old, _, _ in CHANGES)
    ada.remember_all(f"Noor's work includes proofreading catalogue {n}." for n in range(12))
    for old, new, question in CHANGES:
        assert contents(ada.recall(question, limit=1)) == [new]
        first, second, *_ = found = hits(ada, question)
        assert (second["memory"]["content"], second["outdatedBy"]) == (old, {"id": first["memory"]["id"]})
        assert [hit["score"] for hit in found] == sorted((hit["score"] for hit in found), reverse=True)
        assert first["score"] == pytest.approx(sum(part["value"] for part in first["parts"]))
        text = ada.context(question)["text"]
        assert text.index(new) < text.index(f"(outdated)» {old}")


def test_a_question_about_the_past_gets_the_earlier_one(ada, days_ago):
    ada.write(OLD, occurredAt=days_ago(400))
    ada.write(NEW, occurredAt=days_ago(3))
    for question in ("Where did Noor work five months ago?", "Where did Noor work before Brightwell?"):
        assert contents(ada.recall(question)) == [OLD, NEW]
    assert contents(ada.recall("Where did Noor work yesterday?")) == [NEW, OLD]


def test_what_was_told_late_of_an_earlier_time_updates_nothing(ada):
    ada.remember_all([OLD, "Noor joined Brightwell in 2011."])
    assert contents(ada.recall("Where does Noor work?"))[0] == OLD


def test_things_that_add_up_both_stand_even_after_the_worker(ada):
    ada.remember_all(["Noor plays chess.", "Noor plays the oboe."])
    ada.work("DETECT_CONFLICTS")
    assert [(hit["outdatedBy"], hit["conflicted"]) for hit in hits(ada, "What does Noor play?")] == [(None, False)] * 2


def test_a_less_trusted_author_or_another_speaker_only_disputes(admin, ada, bob):
    admin.call("updateAgent", "id", agent="bob", trust=0.4)
    old, new = ada.write(OLD, space="shared"), bob.write(NEW, space="shared")
    found = [(hit["memory"]["id"], hit["outdatedBy"], hit["disputedBy"]) for hit in hits(ada, "Where does Noor work?")]
    assert found == [(old, None, [{"id": new}]), (new, None, [{"id": old}])]
    assert ada.context("Where does Noor work?")["text"].count("(disputed)»") == 2
    ada.remember_all(
        {"content": f"I live in {town}.", "speaker": who} for who, town in (("Kim", "Ely"), ("Lee", "Rye"))
    )
    own = hits(ada, "Where do I live?", limit=2)
    assert [(hit["outdatedBy"], hit["conflicted"]) for hit in own] == [(None, False)] * 2


def test_an_update_that_cannot_be_read_or_is_retracted_outdates_nothing(ada, bob):
    ada.write(OLD, space="shared")
    new = ada.write(NEW)
    ada.work("DETECT_CONFLICTS")
    assert [hit["outdatedBy"] for hit in hits(bob, "Where does Noor work?")] == [None]
    ada.retract(new)
    assert [hit["outdatedBy"] for hit in hits(ada, "Where does Noor work?")] == [None]


def test_the_workers_link_brings_an_update_that_the_query_misses_until_it_is_dismissed(ada):
    old, new = ids(ada.remember_all([OLD, NEW]))
    ada.remember_all(f"Halden Print has {n} presses in hall {n}." for n in range(12))
    ada.work("DETECT_CONFLICTS")
    assert ids(ada.recall("Noor at Halden Print", expand=False))[:2] == [new, old]
    ada.call("dismissConflict", "id", id=new, other=old)
    assert ids(ada.recall("Noor at Halden Print"))[0] == old


def test_repeats_take_one_place_with_their_count(ada):
    others = [
        "Tests need Docker.",
        "Slow tests are marked slow.",
        "Tests live in tests/.",
        "Tests do not run with make.",
    ]
    copies = ["Tests run with make check"] * 68 + [
        "Note: the tests run with `make check`.",
        "tests run with make check!",
    ]
    ada.remember_all([*copies, *others])
    found = hits(ada, "How do the tests run with make check?")
    assert sorted(hit["count"] for hit in found) == [1, 1, 1, 1, 70]
    text = ada.context("How are tests run?")["text"]
    assert (text.count("make check"), "(said 70 times" in text, len(ada.memories())) == (1, True, 74)


def test_saying_the_first_thing_again_makes_it_current_again(ada):
    ada.remember_all(["Lee lives in Leeds.", "Lee lives in York.", "Lee lives in Leeds."])
    assert contents(ada.recall("Where does Lee live?")) == ["Lee lives in Leeds.", "Lee lives in York."]


def test_a_memory_is_found_by_the_date_that_it_tells_of(ada):
    ada.remember_all(
        {"content": f"Something happened at depot {n}.", "occurredAt": "2024-10-01T09:00:00Z"} for n in range(110)
    )
    lease = ada.write("Three weeks ago we signed the lease.", occurredAt="2024-08-20T09:00:00Z")
    visit = ada.write("The surveyor will come on 9 January.", occurredAt="2024-08-20T09:00:00Z")
    assert lease in ids(ada.recall("What happened in July 2024?"))
    assert visit in ids(ada.recall("What is on in January 2025?"))


def test_a_hit_says_which_passage_matched(ada):
    wanted = "The spare key is under the green pot."
    ada.write("\n\n".join(["The garden needs water twice a week in summer. " * 60, wanted]))
    [hit] = ada.call("recall", "hits { passage }", query="Where is the spare key?")["hits"]
    assert (hit["passage"].endswith(wanted), hit["passage"].count("garden") < 5) == (True, True)


def test_confidence_is_about_the_fact_and_not_the_topic(ada):
    ada.remember_all(
        ["Noor has a dog called Rex.", "Noor lives in Leeds.", "Noor's car is green.", "Noor is 41 years old."]
    )

    def answers(question):
        return ada.call("recall", "confidence { advice }", query=question)["confidence"]["advice"] == "ANSWER"

    unknown = [
        "What breed is Noor's dog?",
        "Where was Noor born?",
        "Why does Noor live in Leeds?",
        "How much does Noor's dog weigh?",
    ]
    known = ["What is Noor's dog called?", "Where does Noor live?", "What colour is Noor's car?", "How old is Noor?"]
    assert list(filter(answers, unknown + known)) == known
