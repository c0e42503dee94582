"""Lets ONNX Runtime work out DeBERTa's position tables once, as it loads. For each pair they take a third of the time.

It folds constants only through standard operators, and MatMulNBits is not one.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def make_constants_foldable(graph):
    varying, nodes = {each.name for each in graph.input}, []
    for node in graph.node:
        if is_varying := not varying.isdisjoint(node.input):
            varying.update(node.output)
        nodes += [node] if is_varying or node.op_type != "MatMulNBits" else _in_standard_operators(node)
    del graph.node[:]
    graph.node.extend(nodes)


def _in_standard_operators(product):
    """The product of its states and its weights, which are first turned back into floats."""
    nodes, (states, rounded, scales) = [], product.input
    shape = {each.name: each.i for each in product.attribute}

    def add(operator, *inputs, **attributes):
        nodes.append(helper.make_node(operator, inputs, [f"{product.name}/{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(value):
        return add("Constant", value=numpy_helper.from_array(np.array(value)))

    centred = add("Sub", add("Cast", rounded, to=TensorProto.FLOAT), constant(np.float32(128)))
    blocks = add("Mul", centred, add("Reshape", scales, constant([shape["N"], -1, 1])))
    weights = add("Transpose", add("Reshape", blocks, constant([shape["N"], shape["K"]])))
    return [*nodes, helper.make_node("MatMul", [states, weights], product.output)]
