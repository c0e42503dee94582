"""Makes the ONNX graphs of the default cross-encoders and the multilingual embedder.

Run it after changing their pins, with the names of those that changed or with none for all:

    scripts/install export && .venv/bin/python scripts/export_graphs.py

A graph holds no weights. Each of its tensors names its offset and length in the publisher's `model.safetensors`.
"""

import io
import json
import sys
from pathlib import Path

import onnx
import torch
from onnx.external_data_helper import set_external_data
from transformers import AutoModel, AutoModelForSequenceClassification

from crewmind.nlp.models.hub import PINNED, model_file
from crewmind.nlp.models.onnx import WEIGHTS, graph_file
from crewmind.runtime.settings import DEFAULT_NLI_MODEL, DEFAULT_RERANKER, MULTILINGUAL_MODEL

INPUTS = ["input_ids", "token_type_ids"]


class OneInput(torch.nn.Module):
    """With a batch of one and no padding, ONNX Runtime works out DeBERTa's position tables once, as it loads."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids, token_type_ids=types, attention_mask=torch.ones_like(ids))[0]


def trace(name: str) -> onnx.ModelProto:
    is_embedder = name == MULTILINGUAL_MODEL
    model = (AutoModel if is_embedder else AutoModelForSequenceClassification).from_pretrained(
        PINNED[name]["repository"], revision=PINNED[name]["revision"], attn_implementation="eager"
    )
    ids, exported = torch.arange(1, 13).unsqueeze(0), io.BytesIO()
    torch.onnx.export(
        OneInput(model).eval(),
        (ids, torch.zeros_like(ids)),
        exported,
        input_names=INPUTS,
        output_names=["states" if is_embedder else "logits"],
        dynamic_axes={each: {1: "tokens"} for each in INPUTS},
        dynamo=False,
        opset_version=17,
        do_constant_folding=False,  # Folding would make tensors that the publisher's file does not have.
    )
    return onnx.load_from_string(exported.getvalue())


def point_at_weights(graph: onnx.GraphProto, weights: bytes) -> None:
    """A safetensors file is the length of a JSON header in eight bytes, the header, and the tensors."""
    header_end = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:header_end])
    for tensor in graph.initializer:
        start, end = (header_end + offset for offset in header[tensor.name.removeprefix("model.")]["data_offsets"])
        if tensor.raw_data != weights[start:end]:
            raise SystemExit(f"The export changed {tensor.name}, so it cannot be read from {WEIGHTS}.")
        set_external_data(tensor, WEIGHTS, start, end - start)
        tensor.ClearField("raw_data")


if __name__ == "__main__":
    for name in sys.argv[1:] or (DEFAULT_NLI_MODEL, DEFAULT_RERANKER, MULTILINGUAL_MODEL):
        traced = trace(name)
        point_at_weights(traced.graph, Path(model_file(name, WEIGHTS)).read_bytes())
        graph_file(name).write_bytes(traced.SerializeToString())
        print(graph_file(name))
