"""A batch that was announced is embedded ahead, once, and is otherwise like any other."""

import pytest

from crewmind.kit import limits
from crewmind.nlp.models.onnx import OnnxEmbedder
from tests.api import contents, refused
from tests.servers import eventually

NEXT = ["The kiln is fired on Mondays.", "Glazes are kept in the cellar."]


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the real model is given to store."""
    seen, encode = [], OnnxEmbedder.encode

    def watched(self, texts, query):
        seen.extend([] if query else texts)
        return encode(self, texts, query)

    monkeypatch.setattr(OnnxEmbedder, "encode", watched)
    return seen


def announce(agent, texts):
    agent.call("remember", "id", memories=[{"content": "The pottery opens at nine."}], upcoming=texts)


def scores(agent):
    hits = agent.call("recall", "hits { score memory { content } }", query="Where is the paint for pots stored?")
    return {hit["memory"]["content"]: hit["score"] for hit in hits["hits"]}


def test_it_is_embedded_before_it_is_sent_and_not_again(ada, embedded):
    announce(ada, NEXT)
    eventually(lambda: set(NEXT) <= set(embedded))
    assert contents(ada.memories()) == ["The pottery opens at nine."]
    ada.remember("A note in between.")
    ada.remember_all(NEXT)
    assert [embedded.count(text) for text in NEXT] == [1, 1]


def test_a_batch_that_differs_from_its_announcement_gets_its_own_vectors(ada, bob):
    announce(ada, ["The wheel needs a new belt.", " ", *NEXT[::-1]])
    announce(bob, [])
    for agent in (ada, bob):
        agent.remember_all([*NEXT, "Clay comes on Fridays."])
    assert scores(ada) == pytest.approx(scores(bob), abs=1e-4)
    assert len(scores(ada)) == 4


def test_no_agent_can_tell_what_another_announced(ada, bob, embedded):
    announce(ada, NEXT)
    eventually(lambda: set(NEXT) <= set(embedded))
    bob.remember_all(NEXT)
    assert [embedded.count(text) for text in NEXT] == [2, 2]


@pytest.mark.parametrize(
    ("count", "length"), [(limits.BATCH + 1, 1), (limits.BATCH, limits.BATCH_CHARACTERS // limits.BATCH + 1)]
)
def test_it_has_the_limits_of_a_batch(ada, count, length):
    with refused("LIMIT_EXCEEDED", "upcoming"):
        announce(ada, ["a" * length] * count)
    assert ada.memories() == []
