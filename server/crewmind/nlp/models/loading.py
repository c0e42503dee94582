"""Loads the models that the settings name."""

import logging
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Thread

from huggingface_hub.utils.tqdm import disable_progress_bars

from crewmind.core.errors import CannotStart
from crewmind.core.home import Home
from crewmind.core.settings import (
    DEFAULT_CROSS_ENCODERS,
    DEFAULT_MODEL,
    MULTILINGUAL_MODEL,
    PROVIDER_PREFIX,
    Settings,
)
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.models.hub import PINNED, missing_files, model_file
from crewmind.nlp.models.tokens import TokenCounter

log = logging.getLogger(__name__)

WIDEST_VECTOR = 4096
_ONNX_EMBEDDERS = (DEFAULT_MODEL, MULTILINGUAL_MODEL)


@dataclass(frozen=True)
class Models:
    """What must be loaded before the first request. The cross-encoders wait for their first use."""

    embedder: Embedder
    tokens: TokenCounter

    @classmethod
    def load(cls, settings: Settings) -> "Models":
        what, name = "embedding model", settings.embedding_model
        try:
            if name.startswith(PROVIDER_PREFIX):
                from crewmind.nlp.models.provider import ProviderEmbedder

                embedder: Embedder = ProviderEmbedder(settings, name.removeprefix(PROVIDER_PREFIX))
            else:
                embedder = load_embedder(name)
            if embedder.dimensions > WIDEST_VECTOR:
                raise ValueError(f"its vectors have more than the {WIDEST_VECTOR} dimensions that Neo4j can index")
            what, name = "tokenizer", settings.tokenizer
            return cls(embedder, TokenCounter(name))
        except Exception as error:  # The hub, ONNX Runtime, torch and tokenizers share no base class.
            raise CannotStart(f"The {what} {name!r} cannot be loaded: {error}") from error


def lacking_runtime(settings: Settings) -> list[str]:
    """The models that need sentence-transformers, if it is not installed."""
    others = [name for name in (settings.nli_model, settings.reranker_model) if name not in DEFAULT_CROSS_ENCODERS]
    if settings.embedding_model not in _ONNX_EMBEDDERS and not settings.embedding_model.startswith(PROVIDER_PREFIX):
        others.append(settings.embedding_model)
    return [] if find_spec("sentence_transformers") else others


def default_models(settings: Settings) -> list[str]:
    """Those of the settings' models that Crewmind fetches by itself, and the one that the reader is built on."""
    names = (settings.embedding_model, settings.tokenizer, settings.nli_model, settings.reranker_model)
    return [name for name in dict.fromkeys((*names, MULTILINGUAL_MODEL)) if name in PINNED]


def begin_loading(settings: Settings) -> Callable[[], Models]:
    """Fetches the default models in the background. The function returned loads what the first request needs."""
    if lacking := lacking_runtime(settings):
        python = shlex.quote(sys.executable)
        install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
        raise CannotStart(
            f"The model {lacking[0]!r} needs the extra `sentence-transformers`. "
            f"Run: {install} 'sentence-transformers>=5'"
        )
    downloads = Thread(target=_fetch, args=default_models(settings), daemon=True)
    downloads.start()

    def finish() -> Models:
        models = Models.load(settings)
        # A later start needs no hub. But after an upgrade, profiles cannot be shown without the reader.
        if not Home(settings.home).admin_key.exists() or missing_files(MULTILINGUAL_MODEL):
            downloads.join()
        return models

    return finish


def _fetch(*names: str) -> None:
    for name in names:
        if missing := missing_files(name):
            disable_progress_bars()  # They would be drawn over Neo4j's.
            print(f"Downloading {name} (once)", file=sys.stderr)
            try:
                for file in missing:
                    model_file(name, file)
            except Exception as error:
                log.warning("%s could not be downloaded (%s), and will be when needed.", name, type(error).__name__)


def load_embedder(name: str) -> Embedder:
    """One that runs on ONNX Runtime, or any sentence-transformers model by name or folder."""
    if name in _ONNX_EMBEDDERS:
        from crewmind.nlp.models.onnx import MultilingualEmbedder, OnnxEmbedder

        return OnnxEmbedder() if name == DEFAULT_MODEL else MultilingualEmbedder()
    from crewmind.nlp.models.transformer import TransformerEmbedder

    return TransformerEmbedder(name)
