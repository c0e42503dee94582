"""Work that takes several commits. The steps are made small here; benchmarks/large_work.py has the real sizes."""

import pytest

from crewmind.store import tasks as task_worker
from tests.api import contents, ids, refused
from tests.invariants.steps import take_small_steps

COUNT = 12
TASK = "kind total done"


@pytest.fixture(autouse=True)
def small_steps(monkeypatch, server):
    take_small_steps(monkeypatch, step=3, mark_step=5, finished_at_once=4)


@pytest.fixture
def killed_before_marking(monkeypatch):
    """The mutation gets no further than its first commit, as if its process had died there."""

    async def die(*arguments):
        raise RuntimeError

    def run(mutation):
        with monkeypatch.context() as patch, refused("INTERNAL"):
            patch.setattr(task_worker.TaskWorker, "in_mark_steps", die)
            mutation()

    return run


def tree(agent):
    root = agent.write("The Alder bridge is open to lorries.", space="shared")
    notes = [{"content": f"Route {n} crosses the Alder bridge.", "derivedFrom": [root]} for n in range(COUNT - 1)]
    below = ids(agent.remember_all(notes, "id"))
    return root, [*below, agent.write("The Alder route saves an hour.", derivedFrom=[below[-1]])]


def events(admin, action):
    return admin.call("events", "nodes { memoryId }", filter={"actions": [action]}, first=1000)["nodes"]


def test_a_large_retraction_takes_effect_before_its_steps_have_run(admin, ada, bob):
    root, below = tree(ada)
    ada.write("The Alder ferry runs hourly.")
    assert ada.retract(root)["quarantinedCount"] == COUNT
    assert ada.call("tasks", TASK) == [{"kind": "RETRACTION", "total": COUNT + 1, "done": 0}]
    assert bob.call("tasks", TASK) == []

    def assert_withdrawn():
        assert contents(ada.recall("Alder bridge route")) == ["The Alder ferry runs hourly."]
        assert ada.context("Alder bridge route")["memories"] == ada.memories("id content")
        assert {ada.status(id) for id in below} == {"QUARANTINED"}
        assert admin.verify()["problem"] is None

    assert_withdrawn()
    assert ada.remember("Book the Alder route.", derivedFrom=[below[0]])["status"] == "QUARANTINED"
    admin.work("FINISH_TASKS")
    assert_withdrawn()
    assert admin.call("tasks", TASK) == []
    assert sorted(each["memoryId"] for each in events(admin, "MEMORY_QUARANTINED")) == sorted(below)


@pytest.mark.parametrize("settled", [False, True])
def test_a_large_retraction_is_released_and_undone_at_any_stage(admin, ada, settled):
    root, below = tree(ada)
    id = ada.retract(root)["id"]
    if settled:
        admin.work("FINISH_TASKS")
    assert ada.call("release", "status", retractionId=id, ids=[below[0]]) == [{"status": "ACTIVE"}]
    assert ids(ada.recall("Alder bridge route")) == [below[0]]
    ada.call("undoRetraction", "id", id=id)
    assert [task["kind"] for task in ada.call("tasks", TASK)] == ["UNDO"]
    admin.work("FINISH_TASKS")
    assert sorted(ids(ada.recall("Alder bridge route", limit=50))) == sorted([root, *below])
    assert admin.verify()["problem"] is None


def test_a_retraction_that_was_cut_off_reaches_what_was_written_meanwhile(admin, ada, killed_before_marking):
    root, below = tree(ada)
    killed_before_marking(lambda: ada.retract(root))
    late = ada.write("Book the Alder route.", derivedFrom=[below[-1]])
    admin.work("FINISH_TASKS")
    assert {ada.status(id) for id in (*below, late)} == {"QUARANTINED"}
    assert admin.verify()["problem"] is None


def subject_with_history(admin, ada):
    session, turns = ada.converse([f"Parcel {n} went to Quillfeather Lane." for n in range(COUNT)], subject="kim")
    ada.end_session(session)
    admin.work("FINISH_TASKS", "CONSOLIDATE")
    ada.promote(turns[0])
    return session, turns, ada.write("Couriers are slow in the north.", subject="lee", derivedFrom=[turns[1]])


def test_a_large_erasure_hides_all_before_its_steps_have_run(admin, ada, graph):
    session, turns, built_on = subject_with_history(admin, ada)
    count = len(ada.memories("id", subject="kim", statuses=["ACTIVE", "SUPERSEDED"]))
    receipt = admin.call("eraseSubject", "erasedCount reviewCount", subject="kim")
    assert receipt == {"erasedCount": count, "reviewCount": 1}
    assert admin.call("tasks", TASK) == [{"kind": "ERASURE", "total": count, "done": 0}]

    def assert_gone():
        assert ids(ada.recall("parcel Quillfeather")) == ids(ada.memories("id")) == [built_on]
        assert ada.memory(turns[0]) is None
        assert ada.memory(built_on, "needsReview derivedFrom { id }") == {"needsReview": True, "derivedFrom": []}
        assert ada.call("session", "id", id=session) is None
        assert ada.call("promotions", "nodes { id }")["nodes"] == []
        assert "Quillfeather" not in str(admin.call("export", "lines", wholeCrew=True))
        with refused("NOT_FOUND"):
            ada.write("It arrived.", derivedFrom=[turns[2]])
        assert admin.verify()["problem"] is None

    assert_gone()
    admin.work("FINISH_TASKS")
    assert_gone()
    assert not graph.holds("Quillfeather")
    assert len(events(admin, "MEMORY_ERASED")) == count
    assert admin.call("tasks", TASK) == []


def test_an_erasure_that_was_cut_off_is_finished(admin, ada, graph, killed_before_marking):
    subject_with_history(admin, ada)
    killed_before_marking(lambda: admin.call("eraseSubject", "id", subject="kim", withDerived=True))
    admin.work("FINISH_TASKS")
    assert ada.memories("id") == []
    assert not graph.holds("Quillfeather")
    assert admin.verify()["problem"] is None


def test_a_long_session_ends_at_once_and_is_aged_and_summarised_in_steps(admin, ada):
    session, turns = ada.converse([f"Crate {n} holds {n + 20} lamps." for n in range(COUNT)])
    assert ada.end_session(session)["endedAt"]
    assert ada.call("tasks", TASK) == [{"kind": "SESSION_END", "total": COUNT, "done": 3}]
    admin.work("FINISH_TASKS", "CONSOLIDATE")
    assert {ada.memory(id, "kind")["kind"] for id in turns} == {"EPISODIC"}
    episode = ada.call("session", "episode { derivedFrom { id } lineage { memory { id } } }", id=session)["episode"]
    assert len(episode["derivedFrom"]) <= 6
    assert set(turns) <= {step["memory"]["id"] for step in episode["lineage"]}


def test_a_revision_marks_any_number_of_descendants_stale(admin, ada):
    root, below = tree(ada)
    new = ada.revise(root, "The Alder bridge is closed to lorries.")
    admin.work("FINISH_TASKS")
    assert sorted(ids(ada.memories("id", stale=True))) == sorted(below)
    assert not ada.memory(new["id"])["stale"]
