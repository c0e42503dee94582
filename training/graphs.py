"""Makes the ONNX graphs that the package ships.

A graph holds none of its publisher's weights: each such tensor names its offset and length in `model.safetensors`.
After changing the pin of a model that has no adapter, run `python -m training.graphs`.
"""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.external_data_helper import set_external_data
from transformers import AutoModel, AutoModelForSequenceClassification

from crewmind.core.settings import DEFAULT_RERANKER, MULTILINGUAL_MODEL
from crewmind.nlp.models.adapters import BLOCK, in_eight_bits, places_in
from crewmind.nlp.models.hub import PINNED, model_file
from crewmind.nlp.models.onnx import WEIGHTS, graph_file
from training.adapters import Adapted
from training.folding import make_constants_foldable

INPUTS = ["input_ids", "token_type_ids"]


class OneInput(torch.nn.Module):
    """A batch of one, with no padding."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, types):
        return self.model(input_ids=ids, token_type_ids=types, attention_mask=torch.ones_like(ids))[0]


class Rounded(torch.nn.Module):
    """An adapted layer as the server runs it."""

    def __init__(self, layer):
        super().__init__()
        rounded, scales = in_eight_bits((layer.weight + layer.up.float() @ layer.down.float()).detach().numpy())
        self.register_buffer("rounded", torch.from_numpy(rounded))
        self.register_buffer("scales", torch.from_numpy(scales))
        self.bias, self.shape = layer.bias, tuple(layer.weight.shape)

    def forward(self, states):
        return _RoundedProduct.apply(states, self.rounded, self.scales, *self.shape) + self.bias


class _RoundedProduct(torch.autograd.Function):
    @staticmethod
    def forward(context, states, rounded, scales, rows, columns):
        return states @ ((rounded.float() - 128) * scales.reshape(rows, -1, 1)).reshape(rows, columns).T

    @staticmethod
    def symbolic(graph, states, rounded, scales, rows, columns):
        shape = {"N_i": rows, "K_i": columns, "bits_i": 8, "block_size_i": BLOCK, "accuracy_level_i": 4}
        product = graph.op("com.microsoft::MatMulNBits", states, rounded, scales, **shape)
        return product.setType(states.type().with_sizes([None] * states.type().dim()))


def published(kind, name, **options):
    pin = PINNED[name]
    return kind.from_pretrained(pin["repository"], revision=pin["revision"], attn_implementation="eager", **options)


def export(model, name, file):
    """`name` is the published model whose weights it uses."""
    weights = Path(model_file(name, WEIGHTS)).read_bytes()
    places = places_in(weights)
    # The file's names have the encoder's prefix only if it was published with a head.
    prefix = f"{model.base_model_prefix}."
    prefix = "" if any(each.startswith(prefix) for each in places) else prefix
    _save_adapters(model, prefix, file.with_suffix(".npz"))
    ids, exported = torch.arange(1, 13).unsqueeze(0), io.BytesIO()
    torch.onnx.export(
        OneInput(model).eval(),
        (ids, torch.zeros_like(ids)),
        exported,
        input_names=INPUTS,
        output_names=["output"],
        dynamic_axes={each: {1: "tokens"} for each in INPUTS},
        dynamo=False,
        opset_version=17,
        do_constant_folding=False,  # Folding would make tensors that the publisher's file does not have.
    )
    traced = onnx.load_from_string(exported.getvalue())
    make_constants_foldable(traced.graph)
    _leave_weights_out(traced.graph, weights, places, prefix)
    file.write_bytes(traced.SerializeToString())
    print(file)


def _save_adapters(model, prefix, file):
    adapter = {name: each.detach().numpy() for name, each in model.named_parameters(recurse=False)}
    for name, layer in list(model.named_modules()):
        if isinstance(layer, Adapted):
            adapter |= packed(name.removeprefix(prefix), layer.up.detach().numpy(), layer.down.detach().numpy())
            model.set_submodule(name, Rounded(layer))
    if adapter:
        np.savez(file, **adapter)


def packed(name, up, down):
    """In eight bits, with a scale for each of its ranks."""
    ups, downs = np.abs(up).max(axis=0) / 127, np.abs(down).max(axis=1) / 127
    rounded = {"up": np.rint(up / ups).astype(np.int8), "down": np.rint(down / downs[:, None]).astype(np.int8)}
    return {f"{name}.{part}": values for part, values in (rounded | {"scale": ups * downs}).items()}


def _leave_weights_out(graph, weights, places, prefix):
    """What is left in it is the trained head. The server hands it the rounded layers by name."""
    names = {each.name: each.name.removeprefix("model.").removeprefix(prefix) for each in graph.initializer}
    for node in graph.node:
        node.input[:] = [names.get(each, each) for each in node.input]
    for tensor in graph.initializer:
        tensor.name, place = names[tensor.name], places.get(names[tensor.name])
        if tensor.name.endswith((".rounded", ".scales")):
            set_external_data(tensor, "adapted")
            tensor.ClearField("raw_data")
        elif place and tensor.raw_data == weights[place]:
            set_external_data(tensor, WEIGHTS, place.start, place.stop - place.start)
            tensor.ClearField("raw_data")


if __name__ == "__main__":
    for kind, name in ((AutoModelForSequenceClassification, DEFAULT_RERANKER), (AutoModel, MULTILINGUAL_MODEL)):
        export(published(kind, name), name, graph_file(name))
