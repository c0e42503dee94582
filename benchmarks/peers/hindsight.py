"""Hindsight 1.2.0 with no LLM and no reranker, on the settings that gave it the best recall."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.client import BATCH, Http
from benchmarks.datasets import Corpus, Turn
from benchmarks.peers.environments import environment
from benchmarks.peers.trial import Figures, measure

SETTINGS = {
    "HOST": "127.0.0.1",
    "LOG_LEVEL": "warning",
    "LLM_PROVIDER": "none",
    "EMBEDDINGS_PROVIDER": "onnx",
    "EMBEDDINGS_ONNX_MODEL_ID": "Xenova/all-MiniLM-L6-v2",
    "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
    "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    "EMBEDDINGS_ONNX_MAX_TOKENS": "256",
    "RERANKER_PROVIDER": "rrf",
    "SEMANTIC_MIN_SIMILARITY": "0",
    "RECENCY_DECAY_FUNCTION": "none",
}


class Hindsight:
    def __init__(self, http: Http) -> None:
        self._http = http

    def load(self, corpus: Corpus) -> None:
        bank = f"/v1/default/banks/{corpus.name}"
        self._http.send("PUT", bank, {})
        self._http.send("PATCH", f"{bank}/config", {"updates": {"enable_graph_retrieval": False}})
        for start in range(0, len(corpus.turns), BATCH):
            self._retain(corpus, corpus.turns[start : start + BATCH])

    def recall(self, corpus: Corpus, text: str) -> list[str]:
        body = {"query": text, "budget": "mid", "max_tokens": 1024, "query_timestamp": _time(corpus.turns[-1])}
        found = self._http.send("POST", f"/v1/default/banks/{corpus.name}/memories/recall", body)
        return [each["document_id"] for each in found["results"][:10]]

    def write(self, corpus: Corpus, turn: Turn) -> None:
        self._retain(corpus, [turn])

    def _retain(self, corpus: Corpus, turns: Sequence[Turn]) -> None:
        items = [{"content": turn.content, "document_id": turn.id, "timestamp": _time(turn)} for turn in turns]
        self._http.send("POST", f"/v1/default/banks/{corpus.name}/memories", {"items": items})


def run(corpora: Sequence[Corpus], folder: Path) -> Figures:
    python = environment(folder, "hindsight-api-slim[embedded-db,local-onnx]==1.2.0")
    with tempfile.TemporaryDirectory() as home:
        shutil.copy(next(folder.glob("lib/*/site-packages/pg0/bin/pg0")), home)
        with _serving(python, Path(home)) as (http, _):
            figures = measure(Hindsight(http), corpora)
        with _serving(python, Path(home)) as (_, seconds):
            return replace(figures, start=seconds)


@contextmanager
def _serving(python: Path, home: Path) -> Iterator[tuple[Http, float]]:
    """Its embedded Postgres is started apart, because it refuses to run as root."""
    options: dict[str, Any] = {
        "env": os.environ | {"HOME": str(home)},
        "cwd": home,
        "check": True,
        "capture_output": True,
    }
    if os.geteuid() == 0:
        shutil.chown(home, options.setdefault("user", "nobody"))
    began, port = time.perf_counter(), _free_port()
    subprocess.run([home / "pg0", "start", "--port", str(_free_port())], **options)
    try:
        uri = json.loads(subprocess.run([home / "pg0", "info", "-o", "json"], **options).stdout)["uri"]
        settings = {f"HINDSIGHT_API_{name}": value for name, value in (SETTINGS | {"DATABASE_URL": uri}).items()}
        command = [str(python.with_name("hindsight-api")), "--port", str(port)]
        with subprocess.Popen(command, env=os.environ | settings, cwd=home, stdout=subprocess.DEVNULL) as process:
            try:
                http = Http(f"http://127.0.0.1:{port}")
                while not _answers(http):
                    if process.poll() is not None:
                        raise SystemExit("Hindsight did not start.")
                    time.sleep(0.1)
                yield http, time.perf_counter() - began
            finally:
                process.terminate()
    finally:
        subprocess.run([home / "pg0", "stop"], **options)


def _answers(http: Http) -> bool:
    try:
        return bool(http.send("GET", "/health"))
    except (OSError, RuntimeError):
        return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def _time(turn: Turn) -> str | None:
    return turn.occurred_at and turn.occurred_at.isoformat()
