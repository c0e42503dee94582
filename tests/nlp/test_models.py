"""The local models: the defaults on ONNX Runtime, and any other through sentence-transformers."""

import fnmatch
import shutil
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download

from crewmind.core.settings import DEFAULT_MODEL, DEFAULT_NLI_MODEL, DEFAULT_RERANKER
from crewmind.nlp.models.hub import model_file
from crewmind.nlp.models.onnx import OnnxCrossEncoder
from tests.nlp.hub import COMMIT, loopback_hub

OPTIONAL = ["modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", "tokenizer_config.json"]
PAIRS = [
    ("The backup succeeded.", "The backup failed."),
    ("What is Orion's rate limit?", "Orion allows 500 requests a minute."),
    ("  Zoë's café\topens at 7:30 — “daily”.\n", "李雷 paid €4.50 🙂"),
    ("", "Yes"),
    ("The crawler slowed down, and then it stopped. " * 70, "It was throttled at eight calls a second. " * 40),
]


def test_the_rerankers_graph_agrees_with_sentence_transformers():
    from crewmind.nlp.models.transformer import TransformerCrossEncoder  # It takes seconds.

    ours, theirs = OnnxCrossEncoder(DEFAULT_RERANKER, threads=1), TransformerCrossEncoder(DEFAULT_RERANKER)
    assert len(ours.labels) == len(theirs.labels)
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


@pytest.fixture
def small_model(tmp_path, monkeypatch):
    """A folder whose every optional file changes its vectors, and a hub that has it, with a cache of its own."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, words = tmp_path / "model", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnop"]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    BertModel(BertConfig(vocab_size=len(words), initializer_range=1.0, **sizes)).save_pretrained(folder)
    BertTokenizer({word: n for n, word in enumerate(words)}, do_lower_case=False).save_pretrained(folder)
    modules = [Transformer(str(folder)), Pooling(8, "max")]
    SentenceTransformer(modules=modules, prompts={"query": "p "}).save(str(folder), create_model_card=False)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')

    cached = tmp_path / "cache" / "models--crew--small"
    shutil.copytree(folder, snapshot := cached / "snapshots" / COMMIT)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(COMMIT)
    with loopback_hub() as hub:
        hub.files = {("crew/small", "main", each.name): each.read_bytes() for each in folder.glob("*.json")}
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cached.parent))
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield folder, snapshot, hub


@pytest.mark.parametrize("lacking", [*OPTIONAL, "*"])
def test_a_model_gives_the_same_vectors_whatever_the_cache_lacks(small_model, lacking):
    from crewmind.nlp.models.transformer import TransformerEmbedder

    def vectors(name):
        return TransformerEmbedder(name).encode(["a B c d e f g h i j k l m n o"], query=True)

    folder, snapshot, hub = small_model
    for file in fnmatch.filter(OPTIONAL, lacking):
        (snapshot / file).unlink()
    served, hub.files = hub.files, {}
    with pytest.raises(OSError, match=r"the cache may lack .+ of crew/small"):
        vectors("crew/small")
    hub.files = served
    np.testing.assert_allclose(vectors("crew/small"), vectors(str(folder)), atol=1e-6)
    hub.requests.clear()
    vectors("crew/small")
    assert hub.requests == []


def test_a_mirror_is_asked_only_once_for_what_a_model_does_not_have(small_model):
    from crewmind.nlp.models.transformer import TransformerEmbedder

    _, snapshot, hub = small_model
    (snapshot / "modules.json").unlink()
    hub.files, hub.refusal = {}, 404
    for _ in range(2):
        TransformerEmbedder("crew/small")
    assert hub.requests == ["/crew/small/resolve/main/modules.json"]


def test_a_download_that_stopped_before_the_tokenizer_is_finished(tmp_path, monkeypatch):
    from crewmind.nlp.models.transformer import TransformerCrossEncoder

    expected = OnnxCrossEncoder(DEFAULT_RERANKER, threads=1).logits(PAIRS[:2])
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    for filename in ("config.json", "model.safetensors"):
        hf_hub_download(DEFAULT_RERANKER, filename)
    finished = TransformerCrossEncoder(DEFAULT_RERANKER).logits(PAIRS[:2])
    np.testing.assert_allclose(finished, expected, atol=1e-3)
