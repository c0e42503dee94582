"""Typed entities, their aliases, and the relations that hold between them."""

import json
from datetime import timedelta

import pytest

from tests.api import ids
from tests.entities.asking import drawn, holding, known, stating, triples
from tests.llm import scripted_endpoint


def test_lower_case_names_are_things_with_a_relation(ada, write, graph):
    [note] = write("tariff-api calls ledger")
    assert ada.call("aboutEntity", "id entities", name="Tariff API") == [
        {"id": note, "entities": ["tariff-api", "ledger"]}
    ]
    assert (known(ada, "LEDGER")["type"], holding(ada, "ledger")) == ("THING", [("tariff-api", "DEPENDS_ON", "ledger")])
    [edge] = graph.run("MATCH (:Thing)-[e:DEPENDS_ON {memory: $id}]->(:Thing) RETURN e.fact AS fact", id=note)
    assert edge["fact"] == known(ada, "ledger")["facts"][0]["id"]


def test_months_abbreviations_and_amounts_are_no_entities(ada, write):
    [note] = write("Renewal in Nov is 38k/yr, see the PR for ORD-4821")
    assert ada.memory(note, "entities") == {"entities": ["ORD-4821"]}
    assert known(ada, "Nov") is None


@pytest.mark.parametrize("work", [True, False])
def test_one_person_under_three_names_changes_employer(ada, write, work):
    write(
        "Robert Haas works at Halden Print.",
        "Robert goes by Bob, handle is @rhaas",
        "Bob has joined Brightwell.",
        work=work,
    )
    person = known(ada, "rhaas")
    assert (person["name"], person["type"]) == ("Robert Haas", "PERSON")
    assert sorted(person["aliases"]) == ["@rhaas", "Bob", "Robert"]
    assert [tail for _, relation, tail in triples(person["facts"]) if relation == "MEMBER_OF"] == ["Brightwell"]
    assert triples(person["formerFacts"]) == [("Robert Haas", "MEMBER_OF", "Halden Print")]
    assert ada.recall("Where does Robert Haas work?")[0]["content"] == "Bob has joined Brightwell."


def test_a_former_fact_is_listed_before_the_worker_has_run(ada, write):
    write(stating("Ines", "OWNS", "kiln"), stating("Omar", "OWNS", "kiln"), work=False)
    entity = ada.call("entity", "formerFacts { head { name } }", name="kiln")
    assert entity == {"formerFacts": [{"head": {"name": "Ines"}}]}


def test_two_people_with_one_first_name_stay_two(ada, write):
    write("Lena Vos works at Halden Print.", "Lena Okafor works at Brightwell.", "Lena is on leave until Friday.")
    assert [known(ada, name)["aliases"] for name in ("Lena Vos", "Lena Okafor", "Lena", "Okafor")] == [[], [], [], []]
    assert holding(ada, "Lena Vos") == [("Lena Vos", "MEMBER_OF", "Halden Print")]


def test_a_handover_closes_an_edge_and_its_retraction_opens_it(ada, curator, write, graph, clock):
    old, new = write("Noor Aziz owns tariff-api.", "Noor is passing tariff-api on to Emre")
    before, after = ("Noor Aziz", "OWNS", "tariff-api"), ("Emre", "OWNS", "tariff-api")
    assert (holding(ada, "tariff-api"), drawn(graph, old, new)) == ([after], [(*after, False), (*before, True)])
    [ended] = known(ada, "tariff-api")["formerFacts"]
    assert ended["validUntil"] == ada.memory(new, "occurredAt")["occurredAt"]
    then = (clock() - timedelta(hours=36)).isoformat()
    query = 'query($at: DateTime) { entity(name: "tariff-api") { facts(at: $at) { head { name } } } }'
    assert ada.send(query, at=then)["entity"]["facts"] == [{"head": {"name": "Noor Aziz"}}]

    retraction = ada.retract(new)
    assert (holding(ada, "tariff-api"), known(ada, "Emre")) == ([before], None)
    ada.work("READ")
    assert drawn(graph, old, new) == [(*before, False)]
    curator.call("undoRetraction", "id", id=retraction["id"])
    assert holding(ada, "tariff-api") == [after]
    ada.work("READ")
    assert drawn(graph, old, new) == [(*after, False), (*before, True)]


def test_stated_facts_are_taken_as_given(ada, write, graph):
    notes = write(
        stating("Ines", "OWNS", "kiln"),
        stating("kiln", "feeds on", "gas"),
        stating("kiln", "DEPENDS_ON", "flue"),
        stating("Omar", "OWNS", "kiln"),
        stating("kiln", "DEPENDS_ON", "flue", ended=True),
    )
    assert holding(ada, "kiln") == [("Omar", "OWNS", "kiln"), ("kiln", "feeds on", "gas")]
    assert drawn(graph, *notes) == [
        ("Ines", "OWNS", "kiln", True),
        ("Omar", "OWNS", "kiln", False),
        ("kiln", "DEPENDS_ON", "flue", True),
        ("kiln", "RELATED_TO", "gas", False),
    ]


def test_an_update_of_one_relation_leaves_the_other_in_its_sentence(ada, write):
    both = [{"head": "Ines", "relation": "OWNS", "tail": tail} for tail in ("kiln", "forge")]
    write({"content": "Ines owns kiln and forge.", "facts": both}, stating("Omar", "OWNS", "kiln"))
    assert holding(ada, "Ines") == [("Ines", "OWNS", "forge")]


def test_stated_joins_and_partings_outweigh_what_was_read(ada, write):
    write("Mara Quint owns the loom.", "Mara is based in Graz.", "Zed works at Corvid Labs.")
    assert known(ada, "Mara Quint")["aliases"] == ["Mara"]
    write(stating("Mara", "DISTINCT_FROM", "Mara Quint"), stating("Zed", "SAME_AS", "Mara Quint"))
    assert known(ada, "Mara Quint")["aliases"] == ["Zed"]
    assert ("Zed", "MEMBER_OF", "Corvid Labs") in holding(ada, "Mara Quint")


def test_no_name_alias_or_ending_shows_what_a_caller_cannot_read(ada, bob, write):
    write(stating("Ines", "OWNS", "kiln"))
    write(stating("Ines", "SAME_AS", "Falcon"), stating("Omar", "OWNS", "kiln") | {"occurredAt": None}, space="private")
    write(stating("Ines", "SAME_AS", "Heron"), subject="kim")
    assert (known(ada, "Ines")["aliases"], holding(ada, "kiln")) == (["Falcon"], [("Omar", "OWNS", "kiln")])
    assert (known(bob, "Ines")["aliases"], holding(bob, "kiln")) == ([], [("Ines", "OWNS", "kiln")])
    assert (known(bob, "kiln")["formerFacts"], known(bob, "Falcon"), known(bob, "Omar")) == ([], None, None)
    assert (known(bob.confined("kim"), "Ines")["aliases"], known(bob.confined("lee"), "Heron")) == (["Heron"], None)
    assert bob.call("aboutEntity", "id", name="Falcon") == []


def test_a_revised_copy_is_no_fact_about_whom_only_its_original_named(ada, curator, write):
    notes = write(
        "Ines Varga owns the kiln.", {"content": "It is fired weekly.", "entities": ["kiln"]}, space="private"
    )
    owner, _ = (ada.promote(each)["memory"]["id"] for each in notes)
    curator.revise(owner, "Omar Reyes owns the kiln.")
    assert known(ada, "Ines Varga")["facts"] == []
    assert {each["text"] for each in known(ada, "kiln")["facts"]} == {
        "Omar Reyes owns the kiln.",
        "It is fired weekly.",
    }


def test_revision_promotion_expiry_and_erasure_take_the_graph_with_them(ada, bob, write, graph, clock):
    [private] = write(stating("Wrenna Dask", "REPORTS_TO", "Tolliver Brix"), space="private")
    copy = ada.promote(private)["memory"]["id"]
    assert (
        holding(bob, "Wrenna Dask") == holding(ada, "Wrenna Dask") == [("Wrenna Dask", "REPORTS_TO", "Tolliver Brix")]
    )

    [note] = write("Quillon Vey is based in Tromsø.")
    revised = ada.revise(note, "Quillon Vey is based in Bergen.")["id"]
    ada.work("READ")
    assert (known(bob, "Tromsø"), drawn(graph, note, revised)) == (
        None,
        [("Quillon Vey", "LOCATED_IN", "Bergen", False)],
    )
    ada.forget(revised, private, copy)
    assert not any(map(graph.holds, ("Quillon", "Wrenna", "Tolliver")))

    write(stating("Ysolde", "OWNS", "bellows"), ttlSeconds=60)
    clock.advance(seconds=61)
    assert known(ada, "Ysolde") is None
    ada.work("SWEEP")
    assert not graph.holds("Ysolde")


def test_a_relation_can_be_retracted_alone(ada, write):
    write("Noor Aziz owns tariff-api. The office closes at six on Fridays.")
    ada.call("retractFact", "id", id=known(ada, "tariff-api")["facts"][0]["id"], reason="Never did.")
    assert known(ada, "tariff-api") is None
    assert [each["content"] for each in ada.memories()] == ["The office closes at six on Fridays."]


def test_a_writers_names_are_entities_even_of_a_long_document(ada, write):
    notes = write("The roof leaks.", "A long report. " * 300, entities=["north barn"])
    assert ids(ada.call("aboutEntity", "id", name="North Barn")) == notes[::-1]
    assert [each["text"] for each in known(ada, "north barn")["facts"]] == ["The roof leaks."]


def test_an_llm_may_name_other_relations_but_no_name_that_the_text_lacks(ada, write, start_server):
    def reply(body):
        tail = "Mallory" if "Tuva" in body["messages"][1]["content"] else "Idris"
        names = [{"name": name, "type": "PERSON"} for name in ("Selin", tail)]
        relations = [{"head": "Selin", "relation": "MENTORS", "tail": tail, "ends": False}]
        return {"content": json.dumps({"names": names, "relations": relations, "is_event": False})}

    write("Selin has taken Idris under her wing.", "Selin reports to Tuva.", work=False)
    assert holding(ada, "Selin")
    with scripted_endpoint() as endpoint, start_server(llm_model="scripted", provider_url=endpoint.url) as server:
        endpoint.reply = reply
        ada.on(server).work("READ")
    assert holding(ada, "Selin") == [("Selin", "REPORTS_TO", "Tuva"), ("Selin", "MENTORS", "Idris")]
    assert known(ada, "Mallory") is None


def test_a_note_can_end_what_an_assistant_said(ada, write):
    write(stating("kiln", "DEPENDS_ON", "flue") | {"role": "ASSISTANT"}, stating("kiln", "DEPENDS_ON", "flue", True))
    assert holding(ada, "kiln") == []
