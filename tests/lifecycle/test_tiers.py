"""Decay, the archive, escalation and attachments."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import ids, refused
from tests.servers import eventually

TEXT = "The lighthouse keeper's ledger lists every storm since the harbour opened. ✓"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def cold_file(home, id):
    [file] = (home / "objects" / "cold").rglob(f"{id}-*")
    return file


def test_importance_decays_from_last_use_and_nothing_compounds_it(ada, clock):
    kinds = [{}, {"stability": 2}, {"pinned": True}, {"kind": "PROCEDURAL"}]
    plain, *_ = ids(ada.remember_all({"content": "Note.", "importance": 0.8, **each} for each in kinds))
    clock.advance(days=60)

    def importances():
        return [each["currentImportance"] for each in ada.memories("currentImportance")]

    for _ in range(2):
        assert importances() == pytest.approx([0.2, 0.4, 0.8, 0.8], rel=1e-3)
        ada.work()
    ada.memory(plain)
    ada.work("REHYDRATE")
    assert importances()[0] == pytest.approx(0.8, rel=1e-3)


def test_the_archiver_takes_only_old_unused_memories(ada, clock):
    kinds = [{}, {}, {"pinned": True}, {"kind": "PROCEDURAL"}, {"importance": 1}]
    faded, used, *_ = ids(ada.remember_all({"content": TEXT, **each} for each in kinds))
    clock.advance(days=40)
    ada.memory(used)
    ada.write(TEXT)
    assert ada.work("ARCHIVE") == {"ARCHIVE": 1}
    assert ids(ada.memories(tiers=["ARCHIVE"])) == [faded]


def test_an_archived_memory_keeps_its_edges_is_found_and_comes_back_whole(admin, ada, graph, home):
    source = ada.write("A source.")
    id = ada.write(TEXT, derivedFrom=[source])
    assert [ada.call("archive", ids=[id]) for _ in range(2)] == [1, 0]
    assert "ledger" not in str(graph.run("MATCH (m:Memory {id: $id}) RETURN properties(m)", id=id))
    assert cold_file(home, id).read_text() == TEXT
    assert ada.recall("storm ledger", "content tier derivedFrom { id }")[0] == {
        "content": TEXT,
        "tier": "ARCHIVE",
        "derivedFrom": [{"id": source}],
    }
    assert ids(ada.recall("storm ledger", effort="LOW")) == [source]
    assert ada.promote(id)["memory"]["content"] == TEXT
    assert admin.verify()["intact"]


def test_repeated_use_makes_it_hot_again(admin, ada, home):
    id = ada.write(TEXT)
    ada.call("archive", ids=[id])
    file, tiers = cold_file(home, id), []
    for _ in range(4):
        tiers.append(ada.recall("ledger")[0]["tier"])
        ada.work("REHYDRATE")
    assert tiers == ["ARCHIVE"] * 3 + ["HOT"]
    assert ada.memory(id)["content"] == TEXT
    ada.work("SWEEP")
    assert not file.exists()
    assert admin.verify()["intact"]


def test_a_cold_store_that_cannot_be_written_loses_nothing(ada, home):
    id = ada.write(TEXT)
    cold, aside = home / "objects" / "cold", home / "cold-aside"
    cold.mkdir(exist_ok=True)
    cold.rename(aside)
    cold.touch()
    try:
        with refused("UNAVAILABLE", "object store"):
            ada.call("archive", ids=[id])
    finally:
        cold.unlink()
        aside.rename(cold)
    assert ada.memory(id, "content tier") == {"content": TEXT, "tier": "HOT"}


def trace(agent, query, **arguments):
    return [step["name"] for step in agent.call("recall", "trace { name }", query=query, **arguments)["trace"]]


def test_effort_and_confidence_decide_how_far_a_recall_goes(ada):
    stored = ids(ada.remember_all([TEXT, *(f"Invoice {n} was paid." for n in range(70))]))
    ada.call("archive", ids=stored[:60])
    unknown = "Who won the regional chess final?"
    assert trace(ada, TEXT, effort="HIGH") == trace(ada, unknown, effort="LOW") == ["search"]
    assert trace(ada, unknown) == ["search", "widen", "cold text"]
    high = ada.call("recall", "trace { name reason } hits { score parts { name value } }", query=unknown, effort="HIGH")
    assert [step["name"] for step in high["trace"]] == ["search", "widen", "cold text", "rerank"]
    assert "unchanged" not in high["trace"][-1]["reason"]
    assert len(high["hits"]) == 10
    assert all(sum(part["value"] for part in hit["parts"]) == pytest.approx(hit["score"]) for hit in high["hits"])
    ada.configure(escalateBelow=0)
    assert trace(ada, unknown, filter={"spaces": ["private"]}) == ["search"]


def attach(agent, caption, features=None, **fields):
    file = {"data": base64.b64encode(PNG).decode(), "mediaType": "image/png", "filename": 'a"\r\nb é.png'}
    return agent.write(caption, attachment=file | {"features": features}, **fields)


def download(agent, id):
    return agent.server.http.get(f"{agent.server.url}/attachments/{id}", headers=agent.headers)


def test_an_attachment_is_found_by_caption_or_features(ada, bob):
    bicycle, kettle = attach(ada, "A red bicycle by a wall.", [1, 0, 0]), attach(ada, "A copper kettle.", [0, 1, 0])
    attach(ada, "Birdsong.", [1, 0])
    found = ada.recall("bike", "id kind attachment { url mediaType size }")[0]
    attachment = {"url": f"/attachments/{bicycle}", "mediaType": "image/png", "size": len(PNG)}
    assert found == {"id": bicycle, "kind": "PERCEPTUAL", "attachment": attachment}
    hits = ada.call("recallByFeatures", "memory { id }", features=[0.1, 0.9, 0])
    assert [hit["memory"]["id"] for hit in hits] == [kettle, bicycle]
    assert bob.call("recallByFeatures", "score", features=[0.1, 0.9, 0]) == []


def test_an_attachment_is_downloaded_under_the_visibility_rule_and_erased_with_its_memory(ada, bob, home):
    before = set((home / "objects").rglob("attachments/*"))
    id = attach(ada, "A red bicycle.")
    response = download(ada, id)
    assert response.content == PNG
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''a%22%0D%0Ab%20%C3%A9.png"
    bare = ada.promote(id)["memory"]["id"]
    assert [download(bob, each).status_code for each in (id, bare)] == [404, 404]
    assert download(ada.server.agent("nope"), id).status_code == 401
    copy = ada.promote(id, publish=["ATTACHMENT"], kind="PERCEPTUAL")["memory"]["id"]
    assert download(bob, copy).content == PNG
    ada.forget(copy)
    assert download(ada, id).content == PNG
    ada.forget(id)
    assert set((home / "objects").rglob("attachments/*")) == before


def test_the_file_of_a_failed_write_is_swept(ada, home, clock):
    before = set((home / "objects").rglob("attachments/*"))
    with refused("NOT_FOUND"):
        attach(ada, "A red bicycle.", derivedFrom=["missing"])
    clock.advance(hours=2)
    ada.work("SWEEP")
    assert set((home / "objects").rglob("attachments/*")) == before


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_sweep_between_the_upload_and_the_commit_loses_nothing(ada, new_crew, graph, clock, home):
    other = new_crew()
    id = ada.write("The only copy.")
    crew = ada.call("viewer", "crew { id }")["crew"]["id"]
    with ThreadPoolExecutor(1) as pool:
        with graph.driver.session() as session, session.begin_transaction() as slow:
            slow.run("MATCH (c:Crew {id: $id}) SET c.locked = true REMOVE c.locked", id=crew).consume()
            archiving = pool.submit(ada.call, "archive", ids=[id])
            eventually(lambda: [each for each in home.glob(f"objects/cold/*/{id}-*") if not each.suffix])
            time.sleep(1)  # For the object to be read back.
            clock.advance(hours=2)
            other.work("SWEEP")
        with refused("UNAVAILABLE"):
            archiving.result()
    assert ada.memory(id, "content tier") == {"content": "The only copy.", "tier": "HOT"}
