"""Reads are under the audit chain, so that none can be hidden or invented afterwards."""

import asyncio

import pytest

from crewmind_graph import snapshot
from crewmind_graph.database import Database

RECEIPT = "MATCH (r:Receipt {agent: $agent, number: $number})"
CHAIN = "MATCH (c:ReceiptChain {agent: $agent})"
CUT_THE_LAST = f"""{CHAIN} MATCH (r:Receipt {{agent: $agent, number: 3}}), (before:Receipt {{agent: $agent, number: 2}})
    SET c.count = 2, c.head = before.hash DELETE r"""


def flush(admin):
    admin.call("receipts", "nodes { at }", agent="bob")


def anchors(admin):
    return admin.call("events", "nodes { detail }", filter={"actions": ["READS_ANCHORED"]})["nodes"]


@pytest.fixture
def read(admin, ada, bob):
    """Three memories, which Bob has fetched one by one."""
    memories = [ada.write(text, space="shared") for text in ("One.", "Two.", "Three.")]
    for id in memories:
        bob.memory(id)
    flush(admin)
    return memories


@pytest.fixture
def tamper(bob, graph):
    agent = bob.call("viewer", "id")["id"]
    return lambda cypher, **parameters: graph.run(cypher, agent=agent, **parameters)


def test_reading_adds_no_event_until_a_minute_has_passed_or_the_chain_is_checked(admin, bob, read, clock):
    assert anchors(admin) == []
    clock.advance(seconds=61)
    admin.work("SWEEP")
    [anchor] = anchors(admin)
    assert [count for count, _ in anchor["detail"]["heads"].values()] == [3]
    bob.memory(read[0])
    for _ in range(2):
        assert admin.call("verifyAudit", "intact receipts") == {"intact": True, "receipts": 4}
        assert len(anchors(admin)) == 2


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (f"{RECEIPT} DELETE r", "Receipt 2 of bob is missing"),
        (f"{RECEIPT} SET r.memories = []", "Receipt 2 of bob has been edited"),
        (f"{RECEIPT} SET r.at = r.at - duration('PT1S')", "Receipt 2 of bob has been edited"),
        (f"{RECEIPT} SET r.run = 'another'", "Receipt 2 of bob has been edited"),
        (f"{RECEIPT} CREATE (f:Receipt) SET f = r {{.*, number: 4}}", "run past their head"),
        (f"{RECEIPT} CREATE (f:Receipt) SET f = r {{.agent, .at, .via, .memories}}", "in no chain"),
        (f"{RECEIPT} {CHAIN} SET c.dropped = 2, c.droppedHead = r.hash DELETE r", "has been edited"),
        (f"{RECEIPT} MATCH (:Memory {{id: r.memories[0]}})<-[g:WAS_GIVEN]-() DELETE g", "readers do not show it"),
        (f"{CHAIN} SET c.head = 1", "has been edited"),
    ],
    ids=["removed", "emptied", "backdated", "moved", "added", "unchained", "called old", "reader removed", "mangled"],
)
def test_an_edit_is_named_even_before_the_reads_are_anchored(admin, read, tamper, edit, named):
    tamper(edit, number=2)
    assert named in admin.verify()["problem"]["description"]


@pytest.mark.parametrize(
    "edit",
    [CUT_THE_LAST, f"{CHAIN} MATCH (r:Receipt {{agent: $agent}}) WHERE r.at IS NOT NULL DELETE r, c"],
    ids=["the last", "all"],
)
def test_anchored_reads_cannot_be_cut_off_or_replaced_by_later_ones(admin, bob, read, tamper, edit):
    anchor = admin.verify()["head"]["sequence"]
    tamper(edit)
    assert admin.verify()["problem"]["sequence"] == anchor
    for _ in range(3):
        bob.memory(read[0])
    assert "not the one that was anchored" in admin.verify()["problem"]["description"]


def test_the_chain_verifies_after_ageing_and_erasure_and_from_two_processes(admin, ada, bob, read, clock, start_server):
    head = admin.call("verifyAudit", "head { sequence hash root }")["head"]
    clock.advance(days=20)
    with start_server() as other:
        bob.on(other).memory(read[0])
        bob.memory(read[1])
    ada.forget(read[1])
    clock.advance(days=11)
    admin.work("SWEEP")
    assert admin.call("verifyAudit", "intact receipts", head=head) == {"intact": True, "receipts": 2}
    clock.advance(days=20)
    admin.work("SWEEP")
    bob.memory(read[2])
    assert admin.call("verifyAudit", "intact receipts", head=head) == {"intact": True, "receipts": 1}
    assert not admin.verify(head=head | {"root": "0" * 64})["intact"]


def test_the_sweep_does_not_drop_a_receipt_that_was_backdated(admin, read, tamper):
    tamper(f"{RECEIPT} SET r.at = r.at - duration('P40D')", number=1)
    admin.work("SWEEP")
    assert admin.verify()["problem"]["description"] == "Receipt 1 of bob has been edited."
    tamper(f"{RECEIPT} DELETE r", number=1)  # Or every later sweep would look at it.


def test_an_event_planted_past_one_crews_head_is_named_and_stops_no_sweep(admin, read, tamper, clock):
    crew = "MATCH (a:Agent {id: $agent}) MATCH (c:Crew {id: a.crew})"
    tamper(f"{crew} CREATE (:Event {{crew: c.id, seq: c.seq + 1}})")
    clock.advance(seconds=61)
    try:
        admin.work("SWEEP")
        assert "head does not match" in admin.verify()["problem"]["description"]
    finally:
        tamper(f"{crew} MATCH (e:Event {{crew: c.id, seq: c.seq + 1}}) DELETE e")


def test_a_backup_beside_reads_holds_no_receipt_past_its_head(admin, bob, read, local_neo4j):
    agent = bob.call("viewer", "id")["id"]

    async def copy():
        database, mine = Database(local_neo4j.address), []
        async for batch in snapshot.read(database):
            found = [item for item in batch if len(item) == 3 and item[2].get("agent") == agent]
            if any(labels == ["ReceiptChain"] for _, labels, _ in found):
                bob.memory(read[0])
                flush(admin)
            mine += found
            if batch and len(batch[0]) == 4:
                break
        await database.close()
        return mine

    copied = asyncio.run(copy())
    assert [own["count"] for _, labels, own in copied if labels == ["ReceiptChain"]] == [3]
    assert sorted(own["number"] for _, labels, own in copied if labels == ["Receipt"]) == [1, 2, 3]
