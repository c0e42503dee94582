"""Reads the fitted weights, which `python -m benchmarks.tuning --fit` keeps in weights.json."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

PATH = Path(__file__).with_suffix(".json")


@cache
def weights(model: Literal["ranking", "confidence"]) -> Mapping[str, float]:
    fitted: dict[str, dict[str, float]] = json.loads(PATH.read_text(encoding="utf-8"))
    return fitted[model]
