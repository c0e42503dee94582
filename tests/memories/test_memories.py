"""Writing, listing and filtering memories."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import Refused, contents, ids, refused


def test_a_memory_comes_back_as_it_was_given(ada):
    given = {
        "content": "  Line one\r\nline two 🙂  ",
        "kind": "EPISODIC",
        "subject": "kim",
        "speaker": "Kim",
        "category": "note",
        "tags": ["b", "a"],
        "sources": ["https://Example.com/a#top"],
        "metadata": {"space": "shared", "author": "bob", "id": 1, "embedding": [0.5, None], "big": 2**70, "no": None},
    }
    memory = ada.memory(ada.write(**given))
    assert memory == memory | given | {"space": {"name": "private"}, "author": {"name": "ada"}, "status": "ACTIVE"}


@pytest.mark.parametrize("metadata", [0, False, "", [], {}, "text"])
def test_metadata_may_be_any_json(ada, metadata):
    assert ada.memory(ada.write("Note.", metadata=metadata))["metadata"] == metadata


def with_repeats(agent, query, **arguments):
    hits = agent.call("recall", "hits { memory { id } repeats { id } }", query=query, **arguments)["hits"]
    return {each["id"] for hit in hits for each in (hit["memory"], *hit["repeats"])}


def test_similar_and_identical_texts_are_all_kept(ada):
    texts = [
        *["The limit is 100 a minute"] * 2,
        *("The limit is 500 a minute", "Dana paid Lee", "Lee paid Dana"),
        *("Order 4821 was refunded", "Order 4822 was refunded"),
    ]
    stored = [ada.write(text, space="shared") for text in texts]
    ada.work()
    assert ids(ada.memories()) == stored
    assert with_repeats(ada, "limit paid order") == set(stored)


def test_a_write_with_low_confidence_is_stored(ada):
    id = ada.write("Perhaps the cache is cold.", confidence=0, importance=0)
    assert ids(ada.recall("cache")) == [id]


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"content": ""}, "content"),
        ({"content": " \n\t"}, "content"),
        ({"content": "a\0b"}, "content"),
        ({"content": "a\ud800b"}, "content"),
        ({"content": "ok", "importance": 7}, "importance"),
        ({"content": "ok", "confidence": -1}, "confidence"),
        ({"content": "ok", "ttlSeconds": 0}, "ttlSeconds"),
        ({"content": "ok", "subject": ""}, "subject"),
        ({"content": "ok", "tags": ["fine", "\0"]}, "tags"),
        ({"content": "ok", "metadata": {"\udc00": 1}}, "metadata"),
        ({"content": "ok", "metadata": float("nan")}, "metadata"),
        ({"content": "ok", "occurredAt": "yesterday"}, "occurredAt"),
        ({"content": "ok", "occurredAt": "0001-01-01T00:00:00+05:00"}, "occurredAt"),
    ],
)
def test_bad_input_names_the_item_and_field_and_stores_nothing(ada, bad, field):
    with refused("INVALID_INPUT", rf"\[1\]\.{field}"):
        ada.remember_all(["Fine.", bad])
    assert ada.memories() == []


def test_a_batch_that_fails_in_the_commit_stores_nothing(ada):
    session = ada.start_session()
    with refused("NOT_FOUND", r"memories\[1\]"):
        ada.remember_all([{"content": "Fine.", "sessionId": session}, {"content": "Bad.", "derivedFrom": ["missing"]}])
    assert ada.memories() == []


def test_a_failing_write_does_not_take_its_commits_other_writes_with_it(ada):
    def write(n):
        try:
            return ada.remember(f"Note {n}", derivedFrom=["missing"] if n % 3 == 0 else [])["content"]
        except Refused as error:
            return error.code

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(write, range(48)))
    assert results == ["NOT_FOUND" if n % 3 == 0 else f"Note {n}" for n in range(48)]
    assert len(ada.memories()) == 32


def test_the_stated_sizes_are_accepted(ada):
    long = ("The quarterly review covered many things. " * 2500)[:100_000]
    batch = ada.remember_all([long, *(f"Review note {n}" for n in range(120))])
    assert contents(batch[1:]) == [f"Review note {n}" for n in range(120)]
    assert ada.memory(batch[0]["id"])["content"] == long
    assert len(set(ids(ada.recall("quarterly review", "id", limit=100)))) == 100


def test_sixteen_calls_with_one_idempotency_key_store_one_memory(ada, bob):
    with ThreadPoolExecutor(16) as pool:
        results = set(pool.map(lambda _: ada.write("Once.", idempotencyKey="k"), range(16)))
    assert list(results) == ids(ada.memories())
    with refused("CONFLICT", "idempotencyKey"):
        ada.write("Other.", idempotencyKey="k")
    assert bob.write("Other.", idempotencyKey="k") not in results


def test_a_repeat_returns_the_result_as_it_stands_now(ada, clock):
    id = ada.write("Once.", idempotencyKey="k")
    ada.retract(id)
    assert ada.remember("Once.", idempotencyKey="k")["status"] == "RETRACTED"
    ada.forget(id)
    ada.write("Brief.", idempotencyKey="ttl", ttlSeconds=5)
    clock.advance(seconds=6)
    for repeat in (
        {"content": "Once.", "idempotencyKey": "k"},
        {"content": "Brief.", "idempotencyKey": "ttl", "ttlSeconds": 5},
    ):
        with refused("NOT_FOUND"):
            ada.remember(**repeat)


def test_one_instant_is_the_same_however_it_is_written(ada):
    spellings = ["2025-03-01T12:00:00Z", "2025-03-01T04:00:00-08:00", "2025-03-01T12:00:00"]
    stored = ada.remember_all([{"content": "Noon.", "occurredAt": each} for each in spellings])
    before = ada.write("Before noon.", occurredAt="2025-03-01T20:59:59+09:00")
    noon = "2025-03-01T12:00:00+00:00"
    assert [memory["occurredAt"] for memory in stored] == [noon, spellings[1], noon]
    assert ids(ada.memories()) == [before, *ids(stored)]
    for each in spellings:
        assert ids(ada.memories(occurredAfter=each)) == ids(stored)
        assert with_repeats(ada, "noon", filter={"occurredAfter": each}) == set(ids(stored))
        assert ids(ada.recall("noon", filter={"occurredBefore": each})) == [before]


def test_each_filter_selects_in_lists_and_in_recall(ada, bob):
    ada.write("A plain report.")
    session = ada.start_session()
    wanted = {
        "kinds": (["PROCEDURAL"], ada.write("A report.", kind="PROCEDURAL")),
        "sessionId": (session, ada.write("A report.", sessionId=session)),
        "tags": (["x y", "absent"], ada.write("A report.", tags=["x y", "z"])),
        "categories": (["billing"], ada.write("A report.", category="billing")),
        "authors": (["bob"], bob.write("A report.", space="shared")),
        "sources": (["https://a.example/p?utm_source=x"], ada.write("A report.", sources=["https://A.example/p#s"])),
    }
    for name, (value, id) in wanted.items():
        assert ids(ada.memories(**{name: value})) == ids(ada.recall("report", filter={name: value})) == [id], name
        if isinstance(value, list):
            assert ada.memories(**{name: []}) == ada.recall("report", filter={name: []}) == [], name
    assert ada.memories(tags=["x y"], categories=["billing"]) == []
    assert ada.recall("report", filter={"spaces": []}) == []


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("OLDEST_FIRST", "bdfaceg"),
        ("NEWEST_FIRST", "gecafdb"),
        ("FIRST_RECORDED", "abcdefg"),
        ("LAST_RECORDED", "gfedcba"),
    ],
)
def test_pages_cover_every_memory_once_in_order(ada, order, expected):
    ada.remember_all(
        {"content": letter, "space": ["private", "shared"][n % 3 == 0], "occurredAt": f"202{1 - n % 2}-01-01T00:00:00Z"}
        for n, letter in enumerate("abcdefg")
    )
    seen, after = "", None
    while True:
        selection = "nodes { content } totalCount pageInfo { hasNextPage endCursor }"
        page = ada.call("memories", selection, first=3, after=after, order=order)
        seen, after = seen + "".join(contents(page["nodes"])), page["pageInfo"]["endCursor"]
        assert page["totalCount"] == 7
        if not page["pageInfo"]["hasNextPage"]:
            break
    assert seen == expected
