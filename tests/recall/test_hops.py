"""Questions whose answer lies several memories away from what they name."""

import pytest

from tests.api import contents

OTHERS = [
    f"{name} {deed}."
    for name in ("Ivo Brandt", "Mara Quill", "Tess Okafor", "Rui Santos")
    for deed in ("founded a firm", "was born by a river", "studied law", "supplies parts", "leads a choir")
]


@pytest.fixture(params=["resident", "neo4j"])
def asker(request, ada, without_residents, make_resident):
    ada.remember_all(OTHERS, "id")
    if request.param == "neo4j":
        return ada.on(without_residents)
    make_resident(ada)
    return ada


def test_a_chain_of_three_notes_is_found_from_its_first(asker):
    chain = [
        "The Kestrel drone takes its rotors from Halden Works, its supplier.",
        "In 1998 Petra Lindqvist founded Halden Works.",
        "It was in Umea that Petra Lindqvist studied.",
    ]
    asker.remember_all(chain, "id")
    question = "Where did the person who founded the supplier of the Kestrel drone study?"
    hits = asker.call("recall", "hits { memory { content } path { origin { content } } }", query=question, limit=3)
    reached_from = {hit["memory"]["content"]: contents(hop["origin"] for hop in hit["path"]) for hit in hits["hits"]}
    assert reached_from.keys() == set(chain)
    assert [reached_from[note] for note in chain[1:]] == [chain[:1], chain[1:2]]


def test_a_name_leads_to_a_note_that_gives_it_with_a_middle_name(asker):
    asker.write("The Kestrel drone was designed by Petra Lindqvist.")
    full = asker.write("Petra Sofia Lindqvist grew up in Umea.")
    asker.remember_all([f"The designer of drone {n} has a home town." for n in range(60)], "id")
    hits = asker.call("recall", "hits { memory { id } path { edge } }", query="Home town of the Kestrel's designer?")
    assert {"memory": {"id": full}, "path": [{"edge": "MENTIONS"}]} in hits["hits"]
