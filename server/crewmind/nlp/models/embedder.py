"""What every embedding runtime offers."""

import ctypes
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_SEARCH_INSTRUCTION = "Represent this sentence for searching relevant passages: "
# Families that were trained with prefixes which their configuration files do not declare.
_UNDECLARED_PREFIXES = (
    (r"(^|[/_-])e5-(small|base|large)", "query: ", "passage: "),
    (r"bge-(small|base|large)-en", _SEARCH_INSTRUCTION, ""),
    (r"nomic-embed-text", "search_query: ", "search_document: "),
)

UNRELATED = (
    "The ferry to the island leaves at dawn.",
    "She tightened the last bolt on the bicycle.",
    "Inflation slowed in the third quarter.",
    "Simmer the lentils until they are soft.",
    "The compiler rejected the generic type.",
    "Owls hunt mostly by sound.",
    "His grandmother taught piano for forty years.",
    "The referee added five minutes.",
    "Can you move my dentist appointment?",
    "Basalt forms when lava cools quickly.",
)


class Embedder(ABC):
    name: str
    step: int
    """How many texts one call should take, so that a query never waits long behind an import."""
    at_once = 0
    """A query of so many characters takes a millisecond or two, and is not worth a thread while nothing else waits."""

    @abstractmethod
    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        """One unit vector for each text. Blocks."""

    def reads(self, text: str) -> bool:
        """False where the model is known not to have been trained on the text's script."""
        return True

    def match_stored(self, name: str) -> None:  # noqa: B027 (most runtimes embed in one way)
        """Embeds as the stored vectors were, if `name` is another way of running this model."""

    def close(self) -> None:  # noqa: B027 (most runtimes hold nothing)
        """Lets go of any connection."""

    @cached_property
    def _probe(self) -> Vectors:
        return self.encode(UNRELATED, query=False)

    @property
    def dimensions(self) -> int:
        return int(self._probe.shape[1])

    @cached_property
    def baseline(self) -> float:
        """The cosine of unrelated sentences: near 0 for some models and 0.75 for others."""
        cosines = self._probe @ self._probe.T
        return round(float(cosines[np.triu_indices(len(cosines), 1)].mean()), 3)

    def calibrate(self, cosine: float) -> float:
        """A similarity that is near 0 for unrelated text and 1 for equal text, whatever the model."""
        return (cosine - self.baseline) / (1 - self.baseline)


def give_back_memory() -> None:
    """Or glibc keeps what loading a model, or a long input, has freed."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def normalised(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def known_prefixes(name: str) -> tuple[str, str] | None:
    """What the model expects before a query, and before a passage."""
    found = ((query, passage) for family, query, passage in _UNDECLARED_PREFIXES if re.search(family, name, re.I))
    return next(found, None)
