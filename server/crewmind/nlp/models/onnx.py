"""The default embedder, on ONNX Runtime: no torch import, and several times its speed on a CPU."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
import regex
from tokenizers import Tokenizer

from crewmind.nlp.models.embedder import Embedder, Vectors, normalised
from crewmind.nlp.models.hub import model_file
from crewmind.runtime.settings import DEFAULT_MODEL

MAX_TOKENS = 256

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class OnnxEmbedder(Embedder):
    name = DEFAULT_MODEL
    step = 8

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(model_file(self.name, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead, which wastes no core on spinning.
        # int8 operators run only on a CPU. The two sets of weights give vectors with a cosine of 0.99.
        if _GPU in onnxruntime.get_available_providers():
            weights, providers = "onnx/model.onnx", [_GPU, _CPU]
        else:
            weights, providers = "onnx/model_quantized.onnx", [_CPU]
        self._session = onnxruntime.InferenceSession(model_file(self.name, weights), options, providers=providers)

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        # One text a run: int8 activations are scaled over the whole batch, so batch mates would change a vector.
        return normalised(np.stack([self._encode(text) for text in texts]))

    def reads(self, text: str) -> bool:
        return text.isascii() or len(regex.findall(r"\p{Latin}", text)) >= sum(map(str.isalpha, text)) / 2

    def _encode(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, given)[0][0].mean(axis=0))
