"""Any model but the defaults, through sentence-transformers, on a GPU where there is one."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from huggingface_hub import try_to_load_from_cache
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import PreTrainedTokenizerBase

from crewmind.nlp.models.embedder import Embedder, Vectors, known_prefixes
from crewmind.nlp.models.hub import fetch_if_unknown

Model = TypeVar("Model")

MODULES_SETTINGS = ("sentence_bert_config.json", "config_sentence_transformers.json")


def cached_first(load: Callable[..., Model], name: str) -> Model:
    """Asks the hub only if the model is not whole on this machine, which finishes an interrupted download."""
    model = _load(load, name)
    return _load(load, name) if _fetch_configuration(model) else model


def _load(load: Callable[..., Model], name: str) -> Model:
    try:
        return _whole(load(name, local_files_only=True))
    except Exception:  # What a missing file raises depends on the file.
        return _whole(load(name))


def _fetch_configuration(model: object) -> bool:
    """Whether the cache lacked some. The library takes that for a model with none, and pools or truncates otherwise."""
    repository = getattr(getattr(model, "tokenizer", None), "name_or_path", None)  # With its owner, if none was named.
    if not repository or Path(repository).is_dir():
        return False
    fetched = [fetch_if_unknown(repository, file) for file in ("tokenizer_config.json", "modules.json")]
    if isinstance(try_to_load_from_cache(repository, "modules.json"), str):
        fetched += [fetch_if_unknown(repository, file) for file in MODULES_SETTINGS]
    return any(fetched)


def _whole(model: Model) -> Model:
    """Without its tokenizer's files, transformers makes up a vocabulary of special tokens, and all texts read alike."""
    tokenizer = getattr(model, "tokenizer", None)
    if isinstance(tokenizer, PreTrainedTokenizerBase) and len(tokenizer) < len(tokenizer.all_special_tokens) + 10:
        raise OSError("its tokenizer's files are missing")
    return model


class TransformerEmbedder(Embedder):
    step = 32

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = cached_first(SentenceTransformer, name)
        self._lock = threading.Lock()  # Its tokenizer is reconfigured on every call.
        prompts = self._model.prompts
        self.query_prefix: str = prompts.get("query") or ""
        self.passage_prefix: str = prompts.get("document") or prompts.get("passage") or ""
        if not self.query_prefix and (known := known_prefixes(name)):
            self.query_prefix, self.passage_prefix = known

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        prompt = self.query_prefix if query else self.passage_prefix
        with self._lock:
            vectors = self._model.encode(list(texts), prompt=prompt, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)


class TransformerCrossEncoder:
    def __init__(self, name: str) -> None:
        self._model = cached_first(CrossEncoder, name)
        self.labels: list[str] = [label for _, label in sorted(self._model.config.id2label.items())]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        logits = self._model.predict(list(pairs), activation_fn=lambda raw: raw, show_progress_bar=False)
        return np.asarray(logits, dtype=np.float32).reshape(len(pairs), -1)
