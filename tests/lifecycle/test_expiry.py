"""TTLs and retention."""

from tests.api import contents, ids, refused


def test_a_ttl_hides_a_memory_at_once_and_its_lineage_survives(admin, ada, clock, graph):
    root = ada.write("The door code today is 5531-Q.", ttlSeconds=60, occurredAt="2001-01-01T00:00:00Z")
    child, copy = ada.write("Tell the courier.", derivedFrom=[root]), ada.promote(root, content="There is a code.")
    assert ada.memory(root)
    clock.advance(seconds=61)
    for _ in ("before the sweep", "after it"):
        assert ada.memory(root) is None
        assert ids(ada.memories()) == [copy["memory"]["id"], child]
        assert root not in ids(ada.recall("door code") + ada.context("door code")["memories"])
        assert ada.memory(child, "lineage { depth memory { id } }")["lineage"] == [{"depth": 1, "memory": None}]
        with refused("NOT_FOUND"):
            ada.write("Late.", derivedFrom=[root])
        ada.work("SWEEP")
    assert not graph.holds("5531-Q")
    assert admin.verify()["intact"]


def test_a_ttl_is_renewed_in_place_and_only_through_the_api(admin, ada, clock, graph):
    id = ada.write("The door code is 5531.\n\n" + "More about the door. " * 80, ttlSeconds=60)
    ada.call("mark", "id", id=id, ttlSeconds=600)
    clock.advance(seconds=61)
    assert (ids(ada.recall("door code")), admin.verify()["intact"]) == ([id], True)
    with refused("INVALID_INPUT", "has none"):
        ada.call("mark", "id", id=ada.write("For good."), ttlSeconds=600)
    graph.run("MATCH (m:Memory {id: $id}) SET m.expiresAt = m.expiresAt + duration('P1D')", id=id)
    assert admin.verify()["problem"]["memoryId"] == id


def test_retention_is_off_until_a_space_sets_it(ada, clock):
    ada.write("Old episode.", kind="EPISODIC")
    kept = [ada.write("Old fact."), ada.write("Pinned episode.", kind="EPISODIC", pinned=True)]
    clock.advance(days=11)
    assert ada.work("SWEEP") == {"SWEEP": 0}
    ada.configure(retention=[{"kind": "EPISODIC", "days": 10}])
    kept.append(ada.write("New episode.", kind="EPISODIC"))
    assert ada.work("SWEEP") == {"SWEEP": 1}
    assert ids(ada.memories()) == kept


def test_a_retentions_preview_counts_what_the_sweep_then_removes(admin, ada, clock):
    old = ada.write("The limit is 100.", space="shared")
    ada.revise(old, "The limit is 500.")
    ada.remember_all(
        {"content": "Kept.", "space": "shared", **each} for each in ({"pinned": True}, {"kind": "EPISODIC"})
    )
    clock.advance(days=3)
    ada.write("New.", space="shared")
    retention = [{"kind": "SEMANTIC", "days": 2}]
    assert admin.call("retentionPreview", space="shared", retention=retention) == 2
    assert ada.call("retentionPreview", space="private", retention=retention) == 0
    with refused("FORBIDDEN"):
        ada.call("retentionPreview", space="shared", retention=retention)
    admin.configure("shared", retention=retention)
    admin.work("SWEEP")
    assert contents(ada.memories(statuses=["ACTIVE", "SUPERSEDED"])) == ["Kept.", "Kept.", "New."]
