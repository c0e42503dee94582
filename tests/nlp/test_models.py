"""The local models: the defaults on ONNX Runtime, and any other through sentence-transformers."""

import subprocess
import sys

from huggingface_hub import constants

from crewmind.nlp.models.hub import model_file
from crewmind.runtime.settings import DEFAULT_MODEL
from tests.nlp.hub import loopback_hub


def test_onnx_runtime_keeps_no_device_id(tmp_path):
    for filename in ("tokenizer.json", "onnx/model_quantized.onnx"):
        model_file(DEFAULT_MODEL, filename)
    program = "from crewmind.nlp.models.onnx import OnnxEmbedder; print(OnnxEmbedder().dimensions)"
    with loopback_hub() as dead_end:
        # Nothing is inherited, since ONNX Runtime also keeps quiet wherever it sees that CI is set.
        environment = {"HOME": tmp_path, "HF_HUB_CACHE": constants.HF_HUB_CACHE, "https_proxy": dead_end.url}
        assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"384\n"
    assert list(tmp_path.rglob("*onnxruntime*")) == []
