"""Model runtimes. Heavy libraries are imported only by the runtime that needs them."""

import os

# Read as ONNX Runtime is imported. Its API turns reports off only after it has stored a device id.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
