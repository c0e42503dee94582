"""Where OpenAI-compatible endpoints differ from OpenAI's."""

import asyncio
import json
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from crewmind.core.errors import Unavailable, UnusableAnswer
from crewmind.core.settings import DEFAULT_MODEL, Settings
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.provider import ProviderEmbedder
from tests.loopback import QuietHandler, serving


def numbered(texts):
    """Each text gets an axis of its own."""
    return [{"index": place, "embedding": vector} for place, vector in enumerate(np.eye(len(texts), 384).tolist())]


@pytest.fixture
def endpoint():
    """`answer` takes the texts, and returns a status and a body."""
    endpoint = SimpleNamespace(inputs=[], answer=lambda texts: (200, {"data": numbered(texts)}))

    class Handler(QuietHandler):
        def do_POST(self):
            texts = json.loads(self.read_body())["input"]
            endpoint.inputs.append(texts)
            self.answer(*endpoint.answer(texts))

    with serving(Handler) as server:
        endpoint.url = server.url
        yield endpoint


def embedder(model="small", **settings):
    return closing(ProviderEmbedder(Settings(_env_file=None, embedding_model=f"provider:{model}", **settings), model))


@pytest.mark.parametrize(
    ("status", "message", "raised"),
    [
        *((status, "No.", UnusableAnswer) for status in (400, 413, 422)),
        (429, "Request too large for small on tokens per min (TPM).", UnusableAnswer),
        *((status, "No.", Unavailable) for status in (401, 403, 404, 429, 503)),
    ],
)
def test_a_refusal_of_one_request_is_no_outage(endpoint, status, message, raised):
    endpoint.answer = lambda texts: (status, {"error": {"message": message}})
    with embedder(provider_url=endpoint.url) as model, pytest.raises(Unavailable) as caught:
        model.encode(["A text."], query=False)
    assert caught.type is raised


@pytest.mark.parametrize(("order", "omitted"), [([0, 1, 2], {0}), ([2, 1, 0], {0}), ([0, 1, 2], {0, 1, 2})])
def test_embeddings_without_an_index_find_their_texts(endpoint, order, omitted):
    items = numbered("abc")
    for place in omitted:
        del items[place]["index"]
    endpoint.answer = lambda texts: (200, {"data": [items[place] for place in order]})
    with embedder(provider_url=endpoint.url) as model:
        assert model.encode(["a", "b", "c"], query=False).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(("most", "settings"), [(100, {}), (10, {"provider_batch_size": 10})])
def test_a_large_write_goes_in_batches_that_the_provider_takes(endpoint, most, settings):
    endpoint.answer = lambda texts: (200, {"data": numbered(texts)}) if len(texts) <= most else (400, {})
    with embedder(provider_url=endpoint.url, **settings) as model, closing(Analyser(model)) as analyser:
        assert len(asyncio.run(analyser.embed([f"Text {n}." for n in range(130)]))) == 130


def test_another_programs_endpoint_gets_neither_text_nor_key(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    with embedder(provider_key="key") as model:
        assert model._client.base_url == "https://api.openai.com/v1/"  # Looked at, since a request would go there.


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("nomic-embed-text:latest", ["search_query: ferry", "search_document: ferry"]),
        ("intfloat/multilingual-e5-large", ["query: ferry", "passage: ferry"]),
        ("text-embedding-3-small", ["ferry", "ferry"]),
    ],
)
def test_a_model_gets_the_prefixes_that_it_was_trained_with(endpoint, name, sent):
    with embedder(name, provider_url=endpoint.url) as model:
        for query in (True, False):
            model.encode(["ferry"], query)
    assert endpoint.inputs == [[text] for text in sent]


@pytest.mark.parametrize(("recorded", "prefix"), [("", ""), (" (with prefixes)", "search_document: ")])
def test_a_database_goes_on_as_it_was_embedded(endpoint, start_server, graph, ada, recorded, prefix):
    name, record = "provider:nomic-embed-text", "MATCH (f:Format) SET f.embeddingModel = $name"
    graph.run(record, name=name + recorded)
    try:
        with start_server(embedding_model=name, provider_url=endpoint.url) as server:
            ada.on(server).write("The ferry leaves at noon.")
    finally:
        graph.run(record, name=DEFAULT_MODEL)
    assert endpoint.inputs[-1] == [f"{prefix}The ferry leaves at noon."]
