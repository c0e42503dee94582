"""Trains the reader, the judge and the tagger, or those that are named, and writes their graphs into the package.

scripts/install training && .venv/bin/python -m training.train [reader] [judge] [tagger]
"""

import random
import sys

import torch

from crewmind.nlp.models.onnx import graph_file
from training import judge, reader, tagger
from training.graphs import export

PARTS = {"reader": reader, "judge": judge, "tagger": tagger}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        random.seed(0)
        torch.manual_seed(0)
        export(PARTS[name].trained(), PARTS[name].BASE, graph_file(name))
