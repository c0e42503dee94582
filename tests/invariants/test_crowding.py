"""What is looked for is found, however much that is of no use lies nearer or later."""

from tests.api import ids

CLAIM = "The warehouse shuts on 9 May."


def test_an_echo_is_known_among_many_who_say_the_same(admin, ada, bob):
    heard = ada.write("On 9 May the warehouse shuts.", space="shared", sources=["https://depot.example"])
    admin.remember_all({"content": CLAIM, "space": "shared", "subject": f"guest {n}"} for n in range(110))
    bob.memory(heard)
    admin.team("facts", ada="WRITE", bob="WRITE")
    admin.set_policy("facts", minIndependentSources=2)
    ada.promote(ada.write(CLAIM, sources=["https://depot.example"]), space="facts")
    assert bob.promote(bob.write(CLAIM), space="facts")["independentSources"] == 1


def test_a_recheck_names_its_readable_cause_among_many_hidden_ones(ada, bob):
    hidden = ids(ada.remember_all(f"Shelf {n} is full." for n in range(25)))
    root = ada.write("The depot is small.", space="shared")
    middle = ada.write("Stock is high.", space="shared", derivedFrom=[root])
    note = bob.write(
        "Order nothing.", derivedFrom=[ada.write("No room.", space="shared", derivedFrom=[*hidden, middle])]
    )
    for id in (*hidden, root):
        ada.revise(id, "It has changed.")
    [recheck] = ada.call("rechecks", "memory { id }")
    ada.call("mark", "id", id=bob.memory(note, "derivedFrom { id }")["derivedFrom"][0]["id"], stale=False)
    assert (recheck["memory"]["id"], bob.call("rechecks", "because { id }")) == (middle, [{"because": [{"id": root}]}])


def test_a_context_warns_of_what_was_retracted_before_what_was_built_on_it(ada, bob, monkeypatch):
    monkeypatch.setattr("crewmind.recall.context.alerts.WITHDRAWN", 2)
    first, second = ids(ada.remember_all({"content": each, "space": "shared"} for each in (CLAIM, "Bolts are free.")))
    ada.remember_all({"content": f"Shelf {n}.", "space": "shared", "derivedFrom": [second]} for n in range(3))
    bob.memories()
    ada.retract(first)
    ada.retract(second)
    assert bob.context("Anything new?", "withdrawn")["withdrawn"] == [second, first]
