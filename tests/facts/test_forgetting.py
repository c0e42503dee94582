"""Erasing one fact, and nothing else."""

from tests.api import ERASURE, contents, ids
from tests.exports import export
from tests.talk import line_with, profile, say


def forget(agent, word, **arguments):
    return agent.call("forgetFact", ERASURE, id=line_with(agent, word)["fact"]["id"], **arguments)


def test_only_the_fact_goes_from_every_telling_version_and_summary(admin, ada, graph):
    session = ada.start_session(subject="kim")
    said = ["I'm Sam. I am allergic to peanuts, and I prefer lapsang.", "What goes with scones?", "I keep two goats."]
    say(ada, *said, sessionId=session)
    ada.end_session(session)
    [again] = say(ada, "I prefer lapsang. My knee hurts today.")
    ada.revise(again["memory"]["id"], "My knee hurts today.")
    assert forget(ada, "lapsang", dryRun=True)["erasedCount"] >= 3
    assert graph.holds("lapsang")
    forget(ada, "lapsang")
    ada.work()
    assert not graph.holds("lapsang")
    assert "lapsang" not in "".join(export(ada))
    assert profile(ada) == ["I am allergic to peanuts", "I keep two goats.", "I'm Sam."]
    turns = ada.call("session", "turns { nodes { content adjacentTurns { content } } }", id=session)["turns"]["nodes"]
    assert contents(turns) == ["I'm Sam. I am allergic to peanuts, and", *said[1:]]
    assert contents(turns[0]["adjacentTurns"]) == [said[1]]
    assert "My knee hurts today." in contents(ada.memories())
    assert admin.verify()["problem"] is None


def test_texts_that_only_share_its_words_stay(ada):
    ada.write("Prefers window seats on flights.", subject="kim", category="preference")
    others = ["In a Finder window, press Cmd+Shift+Period.", "Your flight is on 3 May"]
    say(ada, *(("assistant", each) for each in others))
    assert forget(ada, "window")["erasedCount"] == 1
    assert contents(ada.memories()) == others


def test_an_assistants_echo_and_the_request_to_forget_go_too(ada):
    say(ada, "I prefer Go.", ("assistant", "Noted. You prefer Go."))
    id = line_with(ada, "Go")["fact"]["id"]
    say(ada, "Forget that I prefer Go.")
    ada.call("forgetFact", "id", id=id)
    assert contents(ada.memories()) == ["Noted."]


def test_what_says_more_or_is_anothers_stays_and_is_named(ada, bob):
    ada.write("Kim is allergic to peanuts.", subject="kim", category="profile", space="shared")
    fuller = ada.write("Kim is allergic to peanuts and to penicillin.", subject="kim", space="shared")
    anothers = bob.write("Kim is allergic to peanuts.", subject="kim", space="shared")
    id = next(each for each in ada.memories("facts { id }"))["facts"][0]["id"]
    first, again = (ada.call("forgetFact", ERASURE, id=id, idempotencyKey="k") for _ in range(2))
    assert (first["erasedCount"], sorted(ids(first["forReview"]))) == (1, sorted([fuller, anothers]))
    assert (again, sorted(ids(ada.memories()))) == (first, sorted([fuller, anothers]))


def test_the_rest_keeps_its_author_and_its_quarantine(admin, ada):
    source = ada.write("A rumour.", space="shared")
    told = ada.write("The depot closes on 3 June. Noor owns billing.", space="shared", derivedFrom=[source])
    ada.retract(source)
    admin.call("forgetFact", "id", id=admin.memory(told, "facts { id }")["facts"][0]["id"])
    [rest] = admin.memories(statuses=["QUARANTINED"])
    assert (rest["content"], rest["author"]) == ("Noor owns billing.", {"name": "ada"})
    assert admin.verify()["problem"] is None


def test_an_earlier_version_of_another_note_is_a_telling_too(ada, graph):
    told = ada.write("The quokka sleeps in bay 4.")
    ada.revise(ada.write("The quokka sleeps in bay 4. Lunch is at noon."), "Lunch is at noon.")
    ada.call("forgetFact", "id", id=ada.memory(told, "facts { id }")["facts"][0]["id"])
    assert (contents(ada.memories()), graph.holds("quokka")) == (["Lunch is at noon."], False)


def test_a_note_that_names_its_subject_tells_what_the_subject_said(ada):
    say(ada, "I prefer tea.", ("assistant", "You prefer tea."), "I live in Leeds.")
    note = ada.write("Kim prefers tea.", subject="kim", category="preference")
    ada.call("forgetFact", "id", id=ada.memory(note, "facts { id }")["facts"][0]["id"])
    assert contents(ada.memories()) == ["I live in Leeds."]


def test_it_goes_from_tags_and_metadata_and_what_may_still_tell_it_is_named(admin, ada, graph):
    text = "Kim is allergic to quandongs. Kim lives in Leeds."
    metadata = {"raw": [text], "avoids": ["Quandong", "milk"], "quandongs": True, "user": "kim", "seat": 14}
    told = ada.write(text, subject="kim", tags=["allergy:quandong", "leeds", "health"], metadata=metadata)
    vague = {"log": "Sent the allergy form to the clinic."}
    ada.write("Kim is allergic to quandongs. Kim rows.", subject="kim", metadata=vague)
    receipt = ada.call("forgetFact", "forReview { metadata }", id=ada.memory(told, "facts { id }")["facts"][0]["id"])
    left = {"raw": ["Kim lives in Leeds."], "avoids": ["milk"], "user": "kim", "seat": 14}
    assert ada.memories("tags metadata", tags=["health"]) == [{"tags": ["leeds", "health"], "metadata": left}]
    assert receipt["forReview"] == [{"metadata": vague}]
    assert (graph.holds("uandong"), admin.verify()["problem"]) == (False, None)
