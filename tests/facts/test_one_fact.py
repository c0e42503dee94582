"""Retracting, correcting and stating one fact among several."""

from tests.api import contents, ids, refused
from tests.exports import export, key_for, load
from tests.talk import line_with, lines, profile, say

KIM = "My name is Kim Ode. I live in Leeds. I'm allergic to peanuts."
RETRACTION = "id retractedCount retracted { id } correction { content }"
STATED = "facts { text head { name } relation tail { name } }"


def retract(agent, word, **arguments):
    id = line_with(agent, word)["fact"]["id"]
    return agent.call("retractFact", RETRACTION, id=id, reason="It was wrong.", **arguments)


def correct(agent, line, text):
    return agent.call("correctProfile", "id content", id=line["memory"]["id"], line=line["text"], text=text)


def test_a_retracted_fact_goes_from_every_telling_and_the_others_stay(admin, ada):
    turns = ids(each["memory"] for each in say(ada, KIM, "Leeds is where I live.", "My sister lives in Leeds."))
    before = profile(ada)
    assert sorted(ids(retract(ada, "I live in", dryRun=True)["retracted"])) == sorted(turns[:2])
    assert profile(ada) == before
    retract(ada, "I live in")
    assert profile(ada) == sorted(set(before) - {"I live in Leeds.", "Leeds is where I live."})
    assert "My name is Kim Ode. I'm allergic to peanuts." in contents(ada.recall("peanuts", subject="kim"))
    assert admin.verify()["problem"] is None


def test_the_rest_of_a_memory_is_not_withdrawn_with_one_fact(ada):
    told = ada.write("The depot closes on 3 June. Noor owns billing.", space="shared")
    other = ada.write("Noor owns billing.", space="shared")
    fact = ada.memory(told, "facts { id }")["facts"][0]["id"]
    ada.call("retractFact", "id", id=fact, reason="It stays open.")
    again = [ada.write(text, usedNone=True) for text in ("Noor owns billing.", "The depot closes on 3 June.")]
    assert [ada.standing(id) for id in (other, *again)] == ["ACTIVE", "ACTIVE", "QUARANTINED"]


def test_an_undo_puts_the_fact_back_under_its_author_and_with_its_lineage(admin, ada, curator):
    source, text = ada.write("A notice.", space="shared"), "The depot closes on 3 June. Noor owns billing."
    told = ada.write(text, space="shared", derivedFrom=[source])
    made = curator.call("retractFact", "id", id=ada.memory(told, "facts { id }")["facts"][0]["id"], reason="No.")
    for _ in range(2):
        admin.call("undoRetraction", "id", id=made["id"])
    back = ada.recall("depot", "content version author { name } derivedFrom { id }")[0]
    assert back == {"content": text, "version": 3, "author": {"name": "ada"}, "derivedFrom": [{"id": source}]}
    assert admin.verify()["problem"] is None


def test_an_undo_puts_back_only_its_own_fact_and_leaves_a_correction(ada):
    say(ada, KIM)
    town, allergy, name = retract(ada, "Leeds"), retract(ada, "peanuts"), retract(ada, "Kim", correction="I'm Kym.")
    for made, left in (
        (town, ["I live in Leeds.", "I'm Kym."]),
        (name, ["I live in Leeds.", "I'm Kym."]),
        (allergy, ["I live in Leeds.", "I'm Kym.", "I'm allergic to peanuts."]),
    ):
        ada.call("undoRetraction", "id", id=made["id"])
        assert profile(ada) == left
        replaced = ada.call("retraction", "reached(part: REPLACED) { nodes { id } }", id=made["id"])["reached"]
        assert bool(replaced["nodes"]) == (made is name)


def test_a_retraction_may_correct_and_is_safe_to_send_twice(ada):
    say(ada, KIM)
    arguments = {"id": line_with(ada, "Leeds")["fact"]["id"], "reason": "Moved.", "correction": "York, now."}
    first, again = (ada.call("retractFact", RETRACTION, **arguments, idempotencyKey="k") for _ in range(2))
    assert first == again
    assert profile(ada) == ["I'm allergic to peanuts.", "My name is Kim Ode.", "York, now."]


def test_a_correction_is_a_line_in_any_words_and_names_its_corrector(ada, curator):
    say(ada, KIM, space="shared")
    line = line_with(curator, "peanuts")
    assert correct(curator, line, "Shellfish.") == correct(curator, line, "Shellfish.")
    ada.work()
    assert {each["text"]: each["fact"]["correctedBy"] for each in lines(ada)} == {
        "My name is Kim Ode.": None,
        "I live in Leeds.": None,
        "Shellfish.": "curator",
    }
    assert "(corrected by curator)» Shellfish." in ada.context("dinner", subject="kim")["text"]


def test_every_telling_is_corrected(ada):
    say(ada, "I'm allergic to peanuts.", "I live in Leeds. I have a peanut allergy.")
    correct(ada, line_with(ada, "allergic"), "I'm allergic to cashews.")
    assert profile(ada) == ["I live in Leeds.", "I'm allergic to cashews."]


def test_a_fact_is_as_private_as_its_memory(ada, bob):
    say(ada, KIM)
    say(ada, "I live in Leeds.", subject="lee", space="shared")
    own, shared = line_with(ada, "Leeds")["fact"]["id"], line_with(ada, "Leeds", "lee")["fact"]["id"]
    for agent, id, code in (
        (bob, own, "NOT_FOUND"),
        (ada.confined("lee"), own, "NOT_FOUND"),
        (bob, shared, "FORBIDDEN"),
    ):
        for operation, arguments in (("retractFact", {"reason": "No."}), ("forgetFact", {})):
            with refused(code):
                agent.call(operation, "id", id=id, **arguments)
    retract(ada, "Leeds")
    assert profile(ada, "lee") == ["I live in Leeds."]


def test_a_writers_own_facts_are_kept_as_given_through_an_export(admin, ada, new_crew):
    fact = {"head": "Noor", "relation": "OWNS", "tail": "tariff-api"}
    id = ada.write("Handover is done. Noor has tariff-api.", facts=[fact], space="shared")
    say(ada, KIM, space="shared")
    correct(ada, line_with(ada, "Leeds"), "York.")
    stated = {"text": "Noor has tariff-api.", "head": {"name": "Noor"}, "relation": "OWNS"}
    assert ada.memory(id, STATED)["facts"][1] == stated | {"tail": {"name": "tariff-api"}}
    other = new_crew()
    load(other, export(admin))
    assert other.memories(STATED) == ada.memories(STATED)
    assert line_with(key_for(other, "ada"), "York")["fact"]["correctedBy"] == "ada"


def test_a_credential_in_a_stated_fact_is_masked(ada, graph):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    ada.write("The deploy token is set.", facts=[{"head": "deploy", "relation": "USES", "tail": token}], space="shared")
    assert not graph.holds(token)


def test_a_promotion_publishes_no_stated_name_that_the_text_lacks(ada, bob):
    facts = [{"head": head, "relation": "OWNS", "tail": "billing"} for head in ("Noor", "Project Falcon")]
    _, copy = ada.share("Noor owns billing.", facts=facts)
    assert [fact["head"] for fact in bob.memory(copy, STATED)["facts"]] == [{"name": "Noor"}]
