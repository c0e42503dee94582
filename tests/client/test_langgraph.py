import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from openai import OpenAI

from crewmind_client import Forbidden
from crewmind_client.langgraph import CrewmindStore
from tests.client.model import prompt

LABELS = ["app", "apple", "a/b", "Zoë"]
KEYS = ["k", "K", "b/k", ""]


def generated(rng):
    def namespace(shortest=1):
        return tuple(rng.choices(LABELS, [6, 2, 1, 1], k=rng.randint(shortest, 2)))

    def put():
        value = {"n": rng.choice([0, 1, 2.5, 2**70]), "text": rng.choice(["", "tea", "\0", "机器"])}
        value |= rng.choice([{}, {"deep": {"on": rng.choice([True, None])}}, {"id": [1, {"x": 2}]}])
        return PutOp(namespace(), rng.choice(KEYS), value, rng.choice([None, False, ["text"]]))

    def search():
        compared = {"n": {rng.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]): rng.choice([0, 1, 2.5])}}
        others = [None, {"text": "tea"}, {"deep": {"on": True}}, {"id": [1, {"x": 2}]}, {"deep": None}]
        return SearchOp(namespace(0), rng.choice([compared, rng.choice(others)]), 999, query=rng.choice([None, "tea"]))

    def listing():
        sides = rng.sample(["prefix", "suffix"], rng.randint(0, 2))
        conditions = tuple(
            MatchCondition(side, tuple(rng.choices([*LABELS[:2], "*"], k=rng.randint(1, 2)))) for side in sides
        )
        return ListNamespacesOp(conditions, rng.choice([None, 1]), rng.choice([2, 100]), rng.choice([0, 1]))

    def get():
        return GetOp(namespace(), rng.choice(KEYS))

    def delete():
        return PutOp(namespace(), rng.choice(KEYS), None)

    for _ in range(40):
        yield [
            make() for make in rng.choices([put, delete, get, search, listing], [5, 2, 3, 3, 2], k=rng.randint(1, 3))
        ]


def comparable(op, result):
    if isinstance(op, SearchOp):  # The order of results is not part of the contract.
        return sorted(((each.namespace, each.key, each.value) for each in result), key=lambda each: each[:2])
    return result and (result.namespace, result.key, result.value) if isinstance(op, GetOp) else result


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_the_in_memory_store(connect, ada, seed):
    ours, theirs = CrewmindStore(connect(ada)), InMemoryStore()
    for batch in [*generated(random.Random(seed)), [SearchOp((), limit=999)]]:
        # InMemoryStore lists any namespace that was ever asked about, so it is copied without the empty ones.
        occupied = InMemoryStore()
        occupied.batch([PutOp(each.namespace, each.key, each.value) for each in theirs.search((), limit=999)])
        for op, got, expected in zip(batch, ours.batch(batch), theirs.batch(batch), strict=True):
            expected = occupied.batch([op])[0] if isinstance(op, ListNamespacesOp) else expected
            assert comparable(op, got) == comparable(op, expected), op
    assert len(got) > 5


def test_a_query_ranks_by_meaning_and_pages_do_not_overlap(connect, ada):
    store = CrewmindStore(connect(ada), fields=["text"])
    for key, text in {"car": "Drives a van.", "food": "Loves pizza.", "pet": "Owns a beagle."}.items():
        store.put(("users", "dana"), key, {"text": text, "noise": "dog"})
    store.put(("users", "dana"), "hidden", {"text": "Has a dog."}, index=False)
    store.put(("users", "lee"), "pet", {"text": "Has a dog."})
    ranked = store.search(("users", "dana"), query="Does she have a dog?")
    assert (ranked[0].key, ranked[-1].key, ranked[-1].score) == ("pet", "hidden", None)
    for query in (None, "dog"):
        pages = [store.search(("users",), query=query, limit=2, offset=start) for start in (0, 2, 4)]
        assert len({(each.namespace, each.key) for page in pages for each in page}) == 5


def test_a_filter_finds_an_item_that_nearer_ones_crowd_out(connect, ada, monkeypatch):
    monkeypatch.setattr("crewmind_client.langgraph.store.MOST_HITS", 3)
    store = CrewmindStore(connect(ada))
    store.batch([PutOp(("notes",), str(n), {"text": f"Green tea {n}"}) for n in range(5)])
    store.put(("notes",), "rare", {"text": "Invoices", "flag": 1})
    [item] = store.search(("notes",), query="green tea", filter={"flag": 1})
    assert (item.key, item.score is None) == ("rare", False)


def test_a_put_is_a_version_and_a_delete_erases_them_all(connect, ada, graph):
    store = CrewmindStore(connect(ada))
    store.put(("a",), "k", {"text": "quokka-first"})
    first = store.get(("a",), "k")
    store.put(("a",), "k", {"text": "Second."})
    second = store.get(("a",), "k")
    assert first.created_at == second.created_at < second.updated_at
    assert ada.memories("version content") == [{"version": 2, "content": "text: Second."}]
    store.delete(("a",), "k")
    assert not graph.holds("quokka-first")


def test_a_ttl_runs_out_unless_reads_or_puts_renew_it(connect, ada, clock):
    store = CrewmindStore(connect(ada), ttl={"default_ttl": 10})
    for key in ("read", "peeked", "kept"):
        store.put(("a",), key, {"n": 1})
    clock.advance(minutes=6)
    store.get(("a",), "read")
    store.get(("a",), "peeked", refresh_ttl=False)
    store.put(("a",), "kept", {"n": 2}, ttl=None)
    clock.advance(minutes=6)
    assert sorted(each.key for each in store.search(("a",), refresh_ttl=False)) == ["kept", "read"]
    clock.advance(minutes=6)
    assert [each.key for each in store.search(("a",))] == ["kept"]


def test_a_put_that_adds_or_removes_a_ttl_keeps_the_history(connect, admin, ada, clock):
    store = CrewmindStore(connect(ada))
    store.put(("a",), "k", {"n": 0})
    copy = ada.promote(ada.memories()[0]["id"], content="A lesson.")["memory"]["id"]
    for n, ttl in enumerate((5, None, 10), 1):
        store.put(("a",), "k", {"n": n}, ttl=ttl)
    [item] = ada.memories("versions { content expiresAt }", spaces=["private"])
    assert [(each["content"], bool(each["expiresAt"])) for each in item["versions"]] == [
        (f"n: {n}", bool(n % 2)) for n in range(4)
    ]
    clock.advance(minutes=11)
    assert (store.get(("a",), "k"), bool(ada.memory(copy)), admin.verify()["intact"]) == (None, True, True)


def test_a_read_that_renews_a_ttl_undoes_no_put_or_delete_and_erases_nothing(connect, ada):
    store = CrewmindStore(connect(ada), ttl={"default_ttl": 10})
    store.put(("a",), "k", {"n": 0})
    copy = ada.promote(ada.memories()[0]["id"], content="A lesson.")["memory"]["id"]
    with ThreadPoolExecutor(4) as pool:
        for n in (1, 2, 3, None):
            assert ada.memory(copy)
            reads = [pool.submit(store.get, ("a",), "k") for _ in range(3)]
            store.put(("a",), "k", n and {"n": n})
            [each.result() for each in reads]
            assert [each.value["n"] for each in store.search(())] == [n] * bool(n)


def test_racing_puts_leave_one_item(connect, ada):
    store = CrewmindStore(connect(ada))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.put(("a",), "k", {"n": n}), range(8)))
    assert [each.value for each in store.search(())] == [store.get(("a",), "k").value]
    store.delete(("a",), "k")
    assert ada.memories() == []


def test_spaces_and_subjects_keep_stores_apart(connect, ada, bob):
    CrewmindStore(connect(ada)).put(("a",), "k", {"who": "ada"})
    CrewmindStore(connect(ada).for_subject("dana")).put(("a",), "k", {"who": "dana"})
    CrewmindStore(connect(ada), space="shared").put(("a",), "k", {"who": "all"})
    assert [each.value for each in CrewmindStore(connect(ada)).search(())] == [{"who": "ada"}]
    assert CrewmindStore(connect(bob)).search(()) == []
    shared = CrewmindStore(connect(bob), space="shared")
    for ttl in (None, 5):
        with pytest.raises(Forbidden):
            shared.put(("a",), "k", {"who": "bob"}, ttl=ttl)
    assert shared.get(("a",), "k").value == {"who": "all"}


def test_a_graph_carries_what_one_run_learned_into_the_next(connect, ada, model):
    async def chat(said: str) -> str:
        known = [each.value["text"] for each in await get_store().asearch(("dana",), query=said)]
        await get_store().aput(("dana",), said, {"text": said})
        with OpenAI(base_url=model.url, api_key="none") as llm:
            messages = [{"role": "user", "content": "\n".join([*known, said])}]
            return llm.chat.completions.create(model="scripted", messages=messages).choices[0].message.content

    def ask(text):
        graph = StateGraph(str).add_node(chat).add_edge(START, "chat").compile(store=CrewmindStore(connect(ada)))
        return asyncio.run(graph.ainvoke(text))

    model.script = lambda request: "Dal." if "vegetarian" in prompt(request) else "Steak."
    assert [ask("Lunch?"), ask("I am vegetarian."), ask("Dinner?")] == ["Steak.", "Dal.", "Dal."]


def test_an_item_is_what_the_server_holds_now(connect, ada):
    client = connect(ada)
    store = CrewmindStore(client)

    def shown():
        item = store.get(("dana",), "diet")
        values = [item.value] if item else []
        assert [each.value for each in store.search(("dana",), query="diet")] == values
        return values

    store.put(("dana",), "diet", {"text": "Vegetarian.", "since": 2020}, index=["text"])
    revised = client.revise(next(client.memories()), "Vegan.")
    assert shown() == [{"text": "Vegan.", "since": 2020}]
    client.retract(revised, "Misheard.", correction="Eats fish.")
    assert shown() in ([], [{"text": "Eats fish.", "since": 2020}])

    store.put(("dana",), "diet", {"likes": "tea", "avoids": "nuts"})
    revised = client.revise(next(client.memories(order="LAST_RECORDED")), "Eats anything.")
    assert shown() == [{"content": "Eats anything."}]
    client.retract(revised, "Misheard.")
    assert shown() == []


def test_a_forgotten_fact_goes_from_an_items_value(connect, ada, graph):
    store = CrewmindStore(client := connect(ada))
    store.put(("users", "dana"), "food", {"text": "Dana likes food with lovage. The flight leaves at noon."})
    client.forget_fact(client.facts(next(client.memories()))[0])
    assert store.get(("users", "dana"), "food").value == {"text": "The flight leaves at noon."}
    assert (store.list_namespaces(), graph.holds("lovage")) == ([("users", "dana")], False)


def test_keys_with_equal_values_are_all_found(connect, ada):
    store, keys = CrewmindStore(connect(ada)), ["a", "b", "c"]
    for key in keys:
        store.put(("orders",), key, {"text": "The order was refunded."})
    found = store.search(("orders",), query="refund")
    assert sorted(each.key for each in found if each.score) == keys
    store.delete(("orders",), "b")
    assert sorted(each.key for each in store.search(("orders",), query="refund")) == ["a", "c"]


@pytest.mark.parametrize("fields", [(), ["text"]])
def test_an_update_comes_before_what_it_outdates(connect, ada, fields):
    store = CrewmindStore(connect(ada), fields=fields)
    store.put(("people",), "old", {"text": "Noor works at Halden Print."})
    store.put(("people",), "new", {"text": "Noor has joined Brightwell."})
    assert [each.key for each in store.search(("people",), query="Where does Noor work?")] == ["new", "old"]
