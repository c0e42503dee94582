"""Naming a memory by the start of its id."""

from tests.api import ids, refused


def test_a_handle_serves_wherever_an_id_does(ada):
    first = ada.write("The ferry leaves at dawn.")
    assert ada.memory(first[:7], "id") == ada.memory(first[:12], "id") == {"id": first}
    second = ada.write("Pack the night before.", derivedFrom=[first[:7]])
    assert ids(ada.memory(second, "derivedFrom { id }")["derivedFrom"]) == [first]
    assert ada.promote(second[:7])["memory"]
    revised = ada.call("revise", "id", id=first[:7], content="The ferry leaves at noon.")["id"]
    ada.retract(revised[:7])
    assert ada.memory(revised, "status") == {"status": "RETRACTED"}
    ada.call("forget", "erasedIds", ids=[second[:7]])
    assert ada.memory(second) is None


def test_the_handle_of_an_unreadable_memory_is_like_one_of_none(ada, bob):
    private = ada.write("Kim's salary is $90,000.")
    assert bob.memory(private[:7]) is ada.memory(private[:6]) is None
    query = 'mutation($id: ID!) { retract(id: $id, reason: "No.") { id } }'
    assert bob.post(query, id=private[:7]) == bob.post(query, id="aaaaaaa")
    with refused("NOT_FOUND"):
        bob.write("So I heard.", derivedFrom=[private[:7]])


def test_a_handle_is_ambiguous_only_among_what_the_caller_can_read(ada, bob, graph):
    shared, private = ada.write("The ferry leaves at dawn.", space="shared"), ada.write("Pack the night before.")
    twin = shared[:7] + private[7:]
    rename = "MATCH (m:Memory {id: $old}) SET m.id = $new"
    graph.run(rename, old=private, new=twin)  # Ids are random, so two never share a handle in a test.
    try:
        with refused("INVALID_INPUT", ", ".join(sorted([shared, twin]))):
            ada.memory(shared[:7])
        assert bob.memory(shared[:7], "id") == {"id": shared}
    finally:
        graph.run(rename, old=twin, new=private)
