"""mem0 2.2.1 with no LLM, in process on a local Qdrant, which takes one client at a time."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks import datasets
from benchmarks.datasets import Corpus, Turn
from benchmarks.peers.environments import environment
from benchmarks.peers.trial import Figures, measure


class Mem0:
    def __init__(self, folder: str) -> None:
        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
                "vector_store": {
                    "provider": "qdrant",
                    "config": {"path": f"{folder}/qdrant", "embedding_model_dims": 384},
                },
                # It must be given an LLM, though it is never asked to call one.
                "llm": {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:0"}},
                "history_db_path": f"{folder}/history.db",
            }
        )
        # Its keyword search needs only a list of stop words. Where it cannot download one, it silently goes without.
        Path(folder, "english.txt").write_text("\n".join(ENGLISH_STOP_WORDS))
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=folder)

    def load(self, corpus: Corpus) -> None:
        for turn in corpus.turns:
            self.write(corpus, turn)

    def recall(self, corpus: Corpus, text: str) -> list[str]:
        found = self._memory.search(text, filters={"user_id": corpus.name}, top_k=100, threshold=0.0)
        return [each["metadata"]["turn"] for each in found["results"][:10]]

    def write(self, corpus: Corpus, turn: Turn) -> None:
        self._memory.add(turn.content, user_id=corpus.name, metadata={"turn": turn.id}, infer=False)

    def require_keywords(self) -> None:
        self._memory.add("The ferry leaves at dawn.", user_id="probe", infer=False)
        found = json.dumps(self._memory.search("ferry", filters={"user_id": "probe"}, explain=True))
        if "bm25_score" not in found or '"bm25_score": 0.0,' in found:
            raise SystemExit("mem0 is searching without keywords, which would be an unfair figure.")


def run(data: Path, folder: Path) -> Figures:
    python = environment(folder, "mem0ai==2.2.1", "sentence-transformers", "fastembed")
    with tempfile.TemporaryDirectory() as home:
        settings = {"MEM0_TELEMETRY": "False", "MEM0_DIR": home}
        command = [python, "-m", __name__, data, home]
        printed = subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE).stdout
    return Figures(**json.loads(printed.splitlines()[-1]))


if __name__ == "__main__":
    system = Mem0(sys.argv[2])
    system.require_keywords()
    print(json.dumps(asdict(measure(system, datasets.locomo(Path(sys.argv[1])), concurrent=False))))
