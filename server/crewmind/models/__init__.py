"""Model runtimes. Heavy libraries are imported only by the runtime that needs them."""

from typing import TYPE_CHECKING

from crewmind.runtime.settings import DEFAULT_MODEL

if TYPE_CHECKING:
    from crewmind.models.embedder import Embedder


def load_embedder(name: str) -> "Embedder":
    """The default, or any sentence-transformers model by name or folder."""
    if name == DEFAULT_MODEL:
        from crewmind.models.onnx import OnnxEmbedder

        return OnnxEmbedder()
    from crewmind.models.transformer import TransformerEmbedder

    return TransformerEmbedder(name)
