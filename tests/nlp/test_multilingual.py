"""The multilingual embedder. Its weights are 470 MB, so what needs them runs only where they are cached already."""

import numpy as np
import pytest

from benchmarks.languages import found_within_cuts, in_memory, languages
from crewmind.core.settings import MULTILINGUAL_MODEL, Settings
from crewmind.nlp.models import loading
from crewmind.nlp.models.function_words import without_function_words
from crewmind.nlp.models.hub import PINNED, missing_files
from crewmind.nlp.models.onnx import graph_file

pytestmark = pytest.mark.unit


@pytest.fixture(scope="module")
def embedder():
    if missing_files(MULTILINGUAL_MODEL):
        pytest.skip("`python -m benchmarks.languages` downloads the multilingual model.")
    return loading.load_embedder(MULTILINGUAL_MODEL)


def test_it_needs_no_extra(monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    settings = Settings(embedding_model=MULTILINGUAL_MODEL)
    assert loading.lacking_runtime(settings) == []
    assert MULTILINGUAL_MODEL in loading.default_models(settings)
    assert graph_file(MULTILINGUAL_MODEL).exists()


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("Wann schließt das Geschäft?", "schließt Geschäft?"),
        ("Wer war am MIT?", "MIT?"),
        ("¿Dónde está mi paquete de Los Angeles?", "paquete Los Angeles?"),
        ("Где моя посылка?", "посылка?"),
    ],
)
def test_a_question_loses_the_function_words_of_its_language(question, kept):
    assert without_function_words(question) == kept


@pytest.mark.parametrize(
    "question", ["When did the son of der Alte die?", "man die war", "du os version?", "Mit wem?", "das login", ""]
)
def test_what_may_be_english_or_has_no_other_words_is_kept(question):
    assert without_function_words(question) == question


def test_german_facts_are_found_in_other_words(embedder):
    facts, queries = languages()["German"]
    first, in_three = found_within_cuts(in_memory(embedder, facts), queries)
    assert first >= 9
    assert in_three >= 11


def test_its_vectors_are_those_of_sentence_transformers(embedder):
    """A home may hold vectors that sentence-transformers made under this name."""
    from crewmind.nlp.models.transformer import TransformerEmbedder  # It takes seconds.

    texts = [facts[0].content for facts, _ in languages().values()]
    texts += ["  Zoë's café\topens — “daily”.\n🙂 ", "Der Zug hielt, und dann fuhr er weiter. " * 30]
    theirs = TransformerEmbedder(PINNED[MULTILINGUAL_MODEL]["repository"])
    np.testing.assert_allclose(embedder.encode(texts, query=True), theirs.encode(texts, query=True), atol=1e-3)
