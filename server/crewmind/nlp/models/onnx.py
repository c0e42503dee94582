"""The default models and the multilingual embedder, on ONNX Runtime: no torch, and several times its speed on a CPU."""

import mmap
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import regex
from tokenizers import Tokenizer

from crewmind.core.errors import Unavailable
from crewmind.core.settings import DEFAULT_MODEL, DEFAULT_NLI_MODEL, MULTILINGUAL_MODEL
from crewmind.nlp.models.adapters import adapted_layers
from crewmind.nlp.models.embedder import Embedder, Vectors, give_back_memory, normalised
from crewmind.nlp.models.hub import awaits_download, model_file

WEIGHTS = "model.safetensors"
JUDGE_LABELS = ["same", "updates", "contradicts", "both_hold"]
TOKENS_RESIDENT = 500

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_PROVIDERS = [_GPU, _CPU] if _GPU in onnxruntime.get_available_providers() else [_CPU]
_loading = threading.Lock()
_adapted: dict[str, "PackagedGraph"] = {}


class OnnxEmbedder(Embedder):
    name = DEFAULT_MODEL
    step = 8
    at_once = 200

    def __init__(self) -> None:
        self._tokenizer = load_tokenizer(self.name, max_tokens=256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead, which wastes no core on spinning.
        # int8 operators run only on a CPU. The two sets of weights give vectors with a cosine of 0.99.
        weights = "onnx/model.onnx" if _GPU in _PROVIDERS else "onnx/model_quantized.onnx"
        self._session = onnxruntime.InferenceSession(model_file(self.name, weights), options, _PROVIDERS)

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        # One text a run: int8 activations are scaled over the whole batch, so batch mates would change a vector.
        return normalised(np.stack([_run(self._session, self._tokenizer, text).mean(axis=0) for text in texts]))

    def reads(self, text: str) -> bool:
        return text.isascii() or len(regex.findall(r"\p{Latin}", text)) >= sum(map(str.isalpha, text)) / 2


class MultilingualEmbedder(Embedder):
    """It was trained without prefixes. Its vectors are those that sentence-transformers gives for the same name."""

    name = MULTILINGUAL_MODEL
    step = 4

    def __init__(self) -> None:
        self._model = PackagedGraph(self.name, max_tokens=128, threads=1, graph=self.name)

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        outputs = self._model.run([(text,) for text in texts])
        return normalised(np.stack([tokens.mean(axis=0) for tokens in outputs]))


class OnnxCrossEncoder:
    def __init__(self, name: str, threads: int) -> None:
        is_judge = name == DEFAULT_NLI_MODEL
        self.labels = JUDGE_LABELS if is_judge else ["relevance"]
        self._model = PackagedGraph(name, max_tokens=512, threads=threads, graph="judge" if is_judge else name)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        return np.stack(self._model.run(pairs))


class PackagedGraph:
    """A graph from this package, which training/ made, with the weights of the published model `name`."""

    def __init__(self, name: str, max_tokens: int, threads: int, graph: str) -> None:
        self.tokenizer = load_tokenizer(name, max_tokens)
        self._tokens_read = 0
        with Path(model_file(name, WEIGHTS)).open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)  # The session reads it in place.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # They keep what the longest pair took.
        options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [self._weights], [len(self._weights)])
        if (adapter := graph_file(graph).with_suffix(".npz")).exists():
            layers = dict(adapted_layers(self._weights, adapter))
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in layers.values()]
            options.add_external_initializers(list(layers), values)
        self._session = onnxruntime.InferenceSession(graph_file(graph).read_bytes(), options, _PROVIDERS)
        give_back_memory()

    def run(self, inputs: Sequence[tuple[str] | tuple[str, str]]) -> list[Vectors]:
        outputs = [_run(self._session, self.tokenizer, *texts) for texts in inputs]
        self._release_vocabulary()
        return outputs

    def run_ids(self, ids: Sequence[int]) -> Vectors:
        given = np.array([ids], dtype=np.int64)
        output = self._session.run(None, {"input_ids": given, "token_type_ids": np.zeros_like(given)})[0][0]
        self._tokens_read += len(ids)
        if self._tokens_read > TOKENS_RESIDENT:
            self._release_vocabulary()
        return np.asarray(output)

    def _release_vocabulary(self) -> None:
        """Or, row by row, all of it would become resident. The next run is half a millisecond slower."""
        self._tokens_read = 0
        self._weights.madvise(mmap.MADV_DONTNEED)


def adapted(graph: str) -> PackagedGraph:
    """The multilingual encoder as the reader or as the tagger. Each is loaded once."""
    with _loading:
        try:
            if graph not in _adapted:
                _adapted[graph] = PackagedGraph(MULTILINGUAL_MODEL, max_tokens=256, threads=1, graph=graph)
        except Exception as error:  # The hub, ONNX Runtime and tokenizers share no base class.
            raise Unavailable(f"The model {MULTILINGUAL_MODEL} cannot be run ({type(error).__name__}).") from error
        return _adapted[graph]


def can_read_soon() -> bool:
    """No download stands before `adapted`."""
    return bool(_adapted) or not awaits_download(MULTILINGUAL_MODEL)


def graph_file(name: str) -> Path:
    return Path(__file__).with_name("graphs") / f"{name.rpartition('/')[2]}.onnx"


@cache
def load_tokenizer(name: str, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(model_file(name, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def _run(session: onnxruntime.InferenceSession, tokenizer: Tokenizer, text: str, second: str | None = None) -> Vectors:
    """The model's output for one text, or one pair."""
    tokens = tokenizer.encode(text, second)
    given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    inputs = {each.name: np.array([given[each.name]], dtype=np.int64) for each in session.get_inputs()}
    return np.asarray(session.run(None, inputs)[0][0])
