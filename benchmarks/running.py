"""Starting a server to measure, timing calls, and printing tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchmarks.client import Agent, Http
from benchmarks.datasets import DATA

Item = TypeVar("Item")
Result = TypeVar("Result")

CLIENTS = 16
PROGRAM = Path(sys.executable).with_name("crewmind")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data sets")
    parser.add_argument("--url", help="a running server, with its operator's key in CREWMIND_KEY; by default a new one")
    return parser


@dataclass(frozen=True)
class Started:
    operator: Agent
    pid: int
    seconds: float


@contextmanager
def serving(home: Path, program: Path = PROGRAM, **settings: object) -> Iterator[Started]:
    began = time.perf_counter()
    command = [str(program), "serve", "--home", str(home), "--port", "0"]
    environment = os.environ | {f"CREWMIND_{name.upper()}": str(value) for name, value in settings.items()}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            url = next((line.split()[1] for line in process.stdout if line.split()[:1] == ["GraphQL"]), None)
            if url is None:
                raise SystemExit("The server did not start.")
            operator = Agent(Http(url.removesuffix("/graphql")), (home / "admin.key").read_text().strip())
            yield Started(operator, process.pid, time.perf_counter() - began)
        finally:
            process.terminate()


@contextmanager
def operator_of(url: str | None) -> Iterator[Agent]:
    if url:
        yield Agent(Http(url), os.environ["CREWMIND_KEY"])
        return
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started:
        yield started.operator


def timed(call: Callable[[Item], Result], items: Iterable[Item]) -> tuple[list[Result], list[float]]:
    """One call at a time. Returns the results, and each one's milliseconds."""
    results, times = [], []
    for item in items:
        began = time.perf_counter()
        results.append(call(item))
        times.append(1000 * (time.perf_counter() - began))
    return results, times


def rate(call: Callable[[Item], object], items: Sequence[Item], clients: int = CLIENTS) -> float:
    """Calls a second."""
    with ThreadPoolExecutor(clients) as pool:
        began = time.perf_counter()
        list(pool.map(call, items))
        return len(items) / (time.perf_counter() - began)


def resident_gigabytes(pid: int) -> tuple[float, float]:
    """Of a server and its Neo4j, and then with the NLI model's process too, which runs only while it has work."""
    import psutil  # The peers' environments import this module too, and lack it.

    server = psutil.Process(pid)
    sizes = [(each.memory_info().rss / 1e9, each) for each in (server, *server.children(recursive=True))]
    return sum(size for size, each in sizes if each == server or each.name() == "java"), sum(size for size, _ in sizes)


def percentiles(times: Sequence[float]) -> tuple[float, float]:
    p50, p95 = np.percentile(times, [50, 95])
    return float(p50), float(p95)


def percent(shares: Iterable[float]) -> float:
    return 100 * float(np.mean(list(shares)))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """As Markdown."""
    cells = [[f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells)) + "\n"
