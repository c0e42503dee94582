"""Flagging contradictions."""

import multiprocessing

from tests.api import ids, refused

OLD, NEW = "The rate limit is 100 requests a minute.", "The rate limit is 500 requests a minute."


def conflicts(agent, id):
    return ids(agent.memory(id, "conflicts { id }")["conflicts"])


def test_a_contradiction_is_flagged_and_nothing_is_retired(ada, bob):
    old = ada.write(OLD, space="shared")
    calm = ada.call("recall", "confidence { total }", query="rate limit")["confidence"]["total"]
    new = bob.write(NEW, space="shared")
    bob.work("DETECT_CONFLICTS")
    assert (conflicts(ada, old), conflicts(ada, new)) == ([new], [old])
    recall = ada.call("recall", "hits { conflicted } confidence { total agreement }", query="rate limit")
    assert recall["hits"] == [{"conflicted": True}] * 2
    assert recall["confidence"]["agreement"] < 0.5
    assert recall["confidence"]["total"] < calm
    assert f"(disputed)» {OLD}" in ada.context("rate limit")["text"]
    assert ada.call("conflicts", "newer { id } older { id }") == [{"newer": {"id": new}, "older": {"id": old}}]
    ada.retract(old)
    assert conflicts(ada, new) == ada.call("conflicts", "probability") == []


def test_a_conflict_with_a_private_memory_shows_only_to_its_owner(ada, bob):
    shared, private = ada.write(OLD, space="shared"), bob.write(NEW)
    bob.work("DETECT_CONFLICTS")
    assert conflicts(bob, shared) == [private]
    assert conflicts(ada, shared) == ada.call("conflicts", "probability") == []
    assert ada.call("recall", "hits { conflicted }", query="rate limit")["hits"] == [{"conflicted": False}]


def test_like_statements_about_different_things_are_not_conflicts(ada):
    ada.remember_all(
        [
            *("Order 4821 was refunded", "Order 4822 was refunded"),
            *("Иван живёт в Москве.", "У Ивана аллергия на орехи.", "客户住在上海。", "客户对花生过敏。"),
            *("Marta lives in Lisbon.", "Tomas lives in Porto."),
            {"content": "The customer prefers tea.", "subject": "kim"},
            {"content": "The customer prefers coffee.", "subject": "lee"},
        ]
    )
    assert ada.work("DETECT_CONFLICTS") == {"DETECT_CONFLICTS": 0}


def test_a_held_turn_contests_nothing(admin, ada, bob):
    old = ada.write(OLD, space="shared")
    ada.work("DETECT_CONFLICTS")
    admin.set_policy(requireReview=True)
    bob.converse([NEW], space="shared")
    bob.work("DETECT_CONFLICTS")
    assert conflicts(ada, old) == []


def test_a_released_memory_is_checked_and_as_of_shows_no_later_conflict(ada, clock):
    old, then = ada.write(OLD), clock.stamp()
    ada.work("DETECT_CONFLICTS")
    new = ada.write(NEW)
    retraction = ada.retract(new)["id"]
    ada.work("DETECT_CONFLICTS")
    ada.call("undoRetraction", "id", id=retraction)
    ada.work("DETECT_CONFLICTS")
    assert conflicts(ada, old) == [new]
    assert ada.call("recall", "hits { conflicted }", query="rate limit", asOf=then)["hits"] == [{"conflicted": False}]


def test_a_conflict_can_be_dismissed_by_one_who_may_change_a_side(ada, bob):
    old, new = (ada.write(text, space="shared") for text in (OLD, NEW))
    ada.work("DETECT_CONFLICTS")
    with refused("FORBIDDEN"):
        bob.call("dismissConflict", "id", id=old, other=new)
    assert ada.call("dismissConflict", "conflicts { id }", id=old, other=new) == {"conflicts": []}


def test_a_reviewer_sees_what_a_proposal_would_contradict(admin, ada, curator):
    old = ada.write(OLD, space="shared")
    admin.set_policy(requireReview=True)
    id = ada.promote(ada.write(NEW))["id"]
    assert ids(curator.call("promotion", "conflicts { id }", id=id)["conflicts"]) == [old]


def test_the_backlog_waits_for_a_server_that_can_run_the_model(ada, start_server, tmp_path):
    old, new = ada.write(OLD), ada.write(NEW)
    with start_server(nli_model=str(tmp_path)) as broken:
        [run] = ada.on(broken).call("runWorkers", "error", names=["DETECT_CONFLICTS"])
    assert "cannot be run" in run["error"]
    ada.work("DETECT_CONFLICTS")
    assert conflicts(ada, old) == [new]


def test_a_model_process_that_dies_is_replaced_and_no_memory_goes_unchecked(ada):
    def model_processes():
        return {each for each in multiprocessing.active_children() if each.name.startswith("SpawnProcess")}

    old = ada.write("The upload limit is 10 files a day.")  # The verdict on another test's texts would be known.
    ada.recall("limit", effort="HIGH")
    killed = model_processes()
    for process in killed:
        process.kill()
    new = ada.write("The upload limit is 50 files a day.")
    assert {old, new} == set(ids(ada.recall("limit")))
    ada.call("runWorkers", "error", names=["DETECT_CONFLICTS"])  # This one may be the first to find it dead.
    ada.work("DETECT_CONFLICTS")
    assert conflicts(ada, old) == [new]
    assert ada.call("memories", "uncheckedCount") == {"uncheckedCount": 0}
    assert killed
    assert model_processes() - killed
