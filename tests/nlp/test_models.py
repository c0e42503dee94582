"""The local models: the defaults on ONNX Runtime, and any other through sentence-transformers."""

import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download

from crewmind.nlp.models.hub import model_file
from crewmind.nlp.models.onnx import OnnxCrossEncoder
from crewmind.runtime.settings import DEFAULT_MODEL, DEFAULT_NLI_MODEL, DEFAULT_RERANKER
from tests.nlp.hub import loopback_hub

PAIRS = [
    ("The backup succeeded.", "The backup failed."),
    ("What is Orion's rate limit?", "Orion allows 500 requests a minute."),
    ("  Zoë's café\topens at 7:30 — “daily”.\n", "李雷 paid €4.50 🙂"),
    ("", "Yes"),
    ("The crawler slowed down, and then it stopped. " * 70, "It was throttled at eight calls a second. " * 40),
]


@pytest.mark.parametrize("name", [DEFAULT_NLI_MODEL, DEFAULT_RERANKER])
def test_a_shipped_graph_agrees_with_sentence_transformers(name):
    from crewmind.nlp.models.transformer import TransformerCrossEncoder  # It takes seconds.

    ours, theirs = OnnxCrossEncoder(name, threads=1), TransformerCrossEncoder(name)
    assert ours.labels == theirs.labels
    expected = np.concatenate([theirs.logits(PAIRS[:-1]), theirs.logits(PAIRS[-1:])])  # Apart, to save on padding.
    np.testing.assert_allclose(ours.logits(PAIRS), expected, atol=1e-3)


def test_onnx_runtime_keeps_no_device_id(tmp_path):
    for filename in ("tokenizer.json", "onnx/model_quantized.onnx"):
        model_file(DEFAULT_MODEL, filename)
    program = "from crewmind.nlp.models.onnx import OnnxEmbedder; print(OnnxEmbedder().dimensions)"
    with loopback_hub() as dead_end:
        # Nothing is inherited, since ONNX Runtime also keeps quiet wherever it sees that CI is set.
        environment = {"HOME": tmp_path, "HF_HUB_CACHE": constants.HF_HUB_CACHE, "https_proxy": dead_end.url}
        assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"384\n"
    assert list(tmp_path.rglob("*onnxruntime*")) == []


@pytest.mark.parametrize("name", [DEFAULT_NLI_MODEL, DEFAULT_RERANKER])
def test_a_model_without_its_tokenizer_is_refused(tmp_path, name):
    from crewmind.nlp.models.transformer import TransformerCrossEncoder

    for filename in ("config.json", "model.safetensors"):
        (tmp_path / filename).symlink_to(model_file(name, filename))
    with pytest.raises(OSError, match="its tokenizer's files are missing"):
        TransformerCrossEncoder(str(tmp_path))


def test_a_download_that_stopped_before_the_tokenizer_is_finished(tmp_path, monkeypatch):
    from crewmind.nlp.models.transformer import TransformerCrossEncoder

    expected = OnnxCrossEncoder(DEFAULT_RERANKER, threads=1).logits(PAIRS[:2])
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    for filename in ("config.json", "model.safetensors"):
        hf_hub_download(DEFAULT_RERANKER, filename)
    finished = TransformerCrossEncoder(DEFAULT_RERANKER).logits(PAIRS[:2])
    np.testing.assert_allclose(finished, expected, atol=1e-3)
