"""Adds a trained low-rank adapter to its publisher's weights, and rounds the sum to eight bits."""

import json
from collections.abc import Iterator
from mmap import MADV_DONTNEED, mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK = 128
"""So many weights share a scale."""


def places_in(weights: mmap | bytes) -> dict[str, slice]:
    """A safetensors file is the length of a JSON header in eight bytes, the header, and the tensors."""
    header_end = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:header_end])
    header.pop("__metadata__", None)
    return {name: slice(*(header_end + at for at in entry["data_offsets"])) for name, entry in header.items()}


def adapted_layers(weights: mmap, adapter: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """The tensors that the adapter's graph lacks, by name. One layer at a time is held in float32."""
    places = places_in(weights)
    with np.load(adapter) as trained:
        for layer in (name.removesuffix(".up") for name in trained if name.endswith(".up")):
            change = (trained[f"{layer}.up"] * trained[f"{layer}.scale"]) @ trained[f"{layer}.down"].astype(np.float32)
            published = np.frombuffer(weights[places[f"{layer}.weight"]], np.float32).reshape(change.shape)
            weights.madvise(MADV_DONTNEED)
            yield from zip((f"{layer}.rounded", f"{layer}.scales"), in_eight_bits(published + change), strict=True)


def in_eight_bits(matrix: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """As ONNX Runtime's MatMulNBits takes it, which has twice the speed of float32 in a quarter of the memory."""
    blocks = matrix.reshape(len(matrix), -1, BLOCK)
    scales = np.abs(blocks).max(axis=-1, keepdims=True) / np.float32(127)
    return (np.rint(blocks / scales) + 128).astype(np.uint8), scales.reshape(-1)
