"""Model runtimes. Heavy libraries are imported only by the runtime that needs them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewmind.models.embedder import Embedder

DEFAULT_MODEL = "all-MiniLM-L6-v2"
DEFAULT_NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def load_embedder(name: str) -> "Embedder":
    """The default, or any sentence-transformers model by name or folder."""
    if name == DEFAULT_MODEL:
        from crewmind.models.onnx import OnnxEmbedder

        return OnnxEmbedder()
    from crewmind.models.transformer import TransformerEmbedder

    return TransformerEmbedder(name)
