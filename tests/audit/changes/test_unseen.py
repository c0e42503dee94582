"""What the others have done since an agent last looked, through the API and through the tool."""

import json

from crewmind_client import Client, Tools
from tests.api import refused


def unseen(agent, **arguments):
    return agent.call("unseenChanges", "cursor action memoryId", **arguments)


def told(agent, **arguments):
    with Client(agent.server.url, agent.key) as client:
        tools = Tools(client.in_run(agent.run) if agent.run else client, subject=agent.subject)
        result = tools.call("get_changes", arguments)
    assert not result.is_error, result.text
    report = json.loads(result.text)
    return [(each["change"], each["by"], each.get("content")) for each in report["memories"]], report.get("note")


def test_the_tool_tells_each_change_by_others_once(ada, bob):
    port, host = (ada.write(text, space="shared") for text in ("The port is 80.", "The host is alder."))
    ada.write("A private thought.")
    bob.write("My own note.", space="shared")
    ada.call("observe", "kept", space="shared", turns=[{"content": "Thanks!"}])
    assert told(bob)[0] == [("added", "ada", "The port is 80."), ("added", "ada", "The host is alder.")]
    assert told(bob)[0] == []

    ada.revise(ada.revise(port, "The port is 81.")["id"], "The port is 82.")
    ada.retract(host)
    ada.forget(ada.write("A slip.", space="shared"))
    assert told(bob)[0] == [
        ("revised", "ada", "The port is 82."),
        ("retracted", "ada", "The host is alder."),
        ("erased", "ada", None),
    ]
    assert told(bob)[0] == []


def test_a_first_look_gives_the_latest_and_later_ones_miss_nothing(ada, reader):
    ada.remember_all([{"content": f"Old {n}.", "space": "shared"} for n in range(3)])
    assert told(reader, limit=1) == ([("added", "ada", "Old 2.")], None)
    ada.remember_all([{"content": f"New {n}.", "space": "shared"} for n in range(3)])
    assert told(reader, limit=2) == (
        [("added", "ada", "New 0."), ("added", "ada", "New 1.")],
        "There are more. Call again.",
    )
    assert told(reader, limit=2) == ([("added", "ada", "New 2.")], None)


def test_each_subject_has_its_own_place_and_leaves_no_name_behind(admin, ada, bob, graph):
    for subject in ("repo:larch-works", "repo:rowan-works"):
        ada.write(f"About {subject[5:10]}.", space="shared", subject=subject)
    assert told(bob.confined("repo:larch-works"))[0] == [("added", "ada", "About larch.")]
    assert told(bob.confined("repo:rowan-works"))[0] == [("added", "ada", "About rowan.")]
    admin.call("eraseSubject", "erasedCount", subject="repo:larch-works")
    assert not graph.holds("larch-works")


def test_a_change_comes_again_until_it_is_acknowledged(ada, bob):
    ada.remember_all([{"content": text, "space": "shared"} for text in ("One.", "Two.")])
    first, second = unseen(bob)
    assert len(unseen(bob)) == 2
    assert unseen(bob, after=second["cursor"]) == []
    assert unseen(bob, after=first["cursor"]) == []
    with refused("INVALID_INPUT"):
        unseen(bob, after="nonsense")


def test_being_told_of_a_retraction_makes_no_suspect_and_being_told_the_claim_does(ada, bob, cyd):
    claim = ada.write("The host is alder.", space="shared")
    early, late = bob.in_run("task"), cyd.in_run("task")
    told(early)
    ada.retract(claim)
    assert told(late)[0] == [("retracted", "ada", "The host is alder.")]
    assert [each.standing(each.write("Lunch is at noon.")) for each in (early, late)] == ["SUSPECT", "ACTIVE"]
