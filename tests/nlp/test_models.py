"""The runtimes of local models."""

import numpy as np
import pytest

from crewmind.kit.errors import CannotStart
from crewmind.nlp.models.loading import load_embedder


def test_a_model_of_equal_dimension_is_refused_and_gets_its_prefixes(start_server, server):
    from sentence_transformers import SentenceTransformer  # It takes seconds.

    with pytest.raises(CannotStart, match="crewmind reembed"), start_server(embedding_model="intfloat/e5-small-v2"):
        pass
    embedder, text = load_embedder("intfloat/e5-small-v2"), "The ferry leaves at dawn."
    reference = SentenceTransformer("intfloat/e5-small-v2").encode([f"query: {text}", f"passage: {text}"])
    assert embedder.dimensions == 384
    assert np.allclose([embedder.encode([text], query)[0] for query in (True, False)], reference, atol=1e-4)
