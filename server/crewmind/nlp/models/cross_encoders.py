"""Cross-encoders, which read two texts together: the judge, and the reranker.

They run in a process of their own, which starts on first need, at low priority so that requests come first.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from crewmind.core.errors import Unavailable
from crewmind.core.settings import DEFAULT_CROSS_ENCODERS, DEFAULT_NLI_MODEL
from crewmind.nlp.models.embedder import Vectors, give_back_memory
from crewmind.nlp.models.hub import awaits_download

THREADS = max(1, (os.cpu_count() or 1) // 2)
FOREIGN_BY = 15
"""How much likelier than English, as a logarithm, another language must be. A few names can make it 7."""

Pair = tuple[str, str]
Row = TypeVar("Row")


class CrossEncoder(Protocol):
    labels: list[str]

    def logits(self, pairs: Sequence[Pair]) -> Vectors: ...


class Verdict(NamedTuple):
    """The chance of each way in which a later text can bear on an earlier one. Otherwise both hold."""

    same: float = 0
    """It asserts the earlier, and may say more."""
    updates: float = 0
    contradicts: float = 0

    @property
    def differs(self) -> float:
        return self.updates + self.contradicts


class CrossEncoders:
    def __init__(self, nli_model: str, reranker_model: str) -> None:
        self._nli_model = nli_model
        self._reranker_model = reranker_model
        self._pool: ProcessPoolExecutor | None = None

    @property
    def can_judge_soon(self) -> bool:
        return not awaits_download(self._nli_model)

    async def verdicts(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """Each pair is the earlier text and the later."""
        return await self._run(judge_pairs, self._nli_model, list(pairs))

    async def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        rows = await self._run(_predict, self._reranker_model, [(query, text) for text in texts])
        return [next(iter(row.values())) for row in rows]

    def close(self) -> None:
        if self._pool:
            processes = list((self._pool._processes or {}).values())  # Python 3.14 has a public way to end them.
            self._pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.kill()
            self._pool = None

    async def _run(self, work: Callable[[str, list[Pair]], list[Row]], model: str, pairs: list[Pair]) -> list[Row]:
        if not pairs:
            return []
        loop = asyncio.get_running_loop()
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
        try:
            return await loop.run_in_executor(self._pool, work, model, pairs)
        except Exception as error:  # The hub, ONNX Runtime, torch and tokenizers share no base class.
            if isinstance(error, RuntimeError):  # The process died, or its GPU failed. Else the other model still runs.
                self.close()
            raise Unavailable(f"The model {model} cannot be run ({type(error).__name__}).") from error


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ.setdefault("OMP_NUM_THREADS", str(THREADS))
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


@cache
def _load(name: str) -> CrossEncoder:
    if name in DEFAULT_CROSS_ENCODERS:
        from crewmind.nlp.models.onnx import OnnxCrossEncoder

        return OnnxCrossEncoder(name, THREADS)
    from crewmind.nlp.models.transformer import TransformerCrossEncoder

    return TransformerCrossEncoder(name)


def judge_pairs(name: str, pairs: list[Pair]) -> list[Verdict]:
    """The default model reads only English, and is sure of itself in any language, so it is not asked about others."""
    asked = [pair for pair in pairs if name != DEFAULT_NLI_MODEL or not any(map(_is_foreign, pair))]
    rows = _predict(name, [(later, earlier) for earlier, later in asked]) if asked else []
    found = dict(zip(asked, map(_verdict, rows), strict=True))
    return [found.get(pair, Verdict()) for pair in pairs]


def _verdict(row: dict[str, float]) -> Verdict:
    """Any other NLI model has no label for a change."""
    if "entailment" in row:
        return Verdict(same=row["entailment"], contradicts=row["contradiction"])
    return Verdict(row["same"], row["updates"], row["contradicts"])


def _is_foreign(text: str) -> bool:
    import py3langid

    likelihoods = dict(py3langid.rank(text))
    return bool(max(likelihoods.values()) - likelihoods["en"] > FOREIGN_BY)


def _predict(name: str, pairs: list[Pair]) -> list[dict[str, float]]:
    """The probability of each of the model's labels, for each pair."""
    model = _load(name)
    odds = np.exp(model.logits(pairs).astype(np.float64))
    rows = odds / (odds.sum(axis=1, keepdims=True) if len(model.labels) > 1 else 1 + odds)  # Softmax, or sigmoid.
    give_back_memory()
    return [dict(zip(map(str.lower, model.labels), row, strict=True)) for row in rows.tolist()]
