"""Embeds each text once, however often the measurements are run."""

import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np

from crewmind.nlp.models.embedder import Embedder, Vectors

CACHE = Path(tempfile.gettempdir()) / "crewmind-tuning-vectors.sqlite"


class CachedEmbedder(Embedder):
    def __init__(self, embedder: Embedder, cache: Path = CACHE) -> None:
        self.name, self.step = embedder.name, embedder.step
        self._embedder, self._cache = embedder, cache

    def encode(self, texts: Sequence[str], query: bool) -> Vectors:
        keys = [sha256(f"{self.name}\n{query}\n{text}".encode()).digest() for text in texts]
        with closing(sqlite3.connect(self._cache, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

            def stored(key: bytes) -> bytes:
                row = database.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
                return row[0] if row else b""

            missing = {key: text for key, text in zip(keys, texts, strict=True) if not stored(key)}
            shortest_first = sorted(missing, key=lambda key: len(missing[key]))
            for start in range(0, len(shortest_first), 256):
                batch = shortest_first[start : start + 256]
                vectors = self._embedder.encode([missing[key] for key in batch], query)
                with database:
                    rows = zip(batch, (vector.tobytes() for vector in vectors), strict=True)
                    database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            return np.stack([np.frombuffer(stored(key), dtype=np.float32) for key in keys])
