"""Loads the models that the settings name."""

from dataclasses import dataclass

from crewmind.kit.errors import CannotStart
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.runtime.settings import DEFAULT_MODEL, PROVIDER_PREFIX, Settings

WIDEST_VECTOR = 4096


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


def load_embedder(name: str) -> "Embedder":
    """The default, or any sentence-transformers model by name or folder."""
    if name == DEFAULT_MODEL:
        from crewmind.nlp.models.onnx import OnnxEmbedder

        return OnnxEmbedder()
    from crewmind.nlp.models.transformer import TransformerEmbedder

    return TransformerEmbedder(name)
