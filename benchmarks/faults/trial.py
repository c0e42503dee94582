"""Starts Neo4j and a server, and does the damage."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import neo4j
import psutil

from benchmarks.client import Agent, Http
from benchmarks.databases import own_database
from benchmarks.faults.agents import Report, Worker
from benchmarks.faults.stepwise import KINDS, SIZE, Work
from crewmind_graph.local.server import LocalNeo4j

WRITERS = 4
ROOT = Path(__file__).parents[2]


class Api:
    def __init__(self, home: Path, local: LocalNeo4j) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._command = [sys.executable, "-m", "benchmarks.faults.server", "serve", f"--home={home}", f"--port={port}"]
        self._settings = {"CREWMIND_NEO4J_URI": local.address.uri, "CREWMIND_NEO4J_PASSWORD": local.address.password}
        self.start()

    def start(self) -> None:
        environment = os.environ | self._settings
        self.process = subprocess.Popen(self._command, env=environment, cwd=ROOT, stdout=subprocess.DEVNULL)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def is_ready(self) -> bool:
        if self.process.poll() is not None:  # Neo4j went away while it was starting. A service manager would do this.
            self.start()
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/readyz", timeout=5) as answer:
            return bool(json.load(answer)["ready"])
        return False


def run(folder: Path, plan: Sequence[str], seed: int) -> Report:
    """Each item of the plan is "api", "neo4j", "both" or "disk". The first also interrupts the migration."""
    chance, report, stop = random.Random(seed), Report(), threading.Event()
    with own_database(folder / "neo4j") as local:
        api = Api(folder / "home", local)
        try:
            _until(lambda: _index_count(local) > chance.randint(5, 25))
            _strike("api" if plan[0] == "disk" else plan[0], api, local)
            report.interrupted["migration"] += 1
            with closing(Http(api.url)) as http, ThreadPoolExecutor(WRITERS + 1) as pool:
                operator, stepwise = Agent(http, (folder / "home" / "admin.key").read_text().strip()), []
                admins = [operator.new_crew("faults") for _ in range(WRITERS)]
                workers = [Worker(admin, report, random.Random(chance.random())) for admin in admins]
                working = [pool.submit(worker.work, stop) for worker in workers]
                try:
                    for fault, kind in zip(plan, cycle(KINDS)):
                        _await_progress(workers, working)
                        stepwise.append(work := kind(operator.new_crew("stepwise")))
                        _cut_off(work, partial(_strike, fault, api, local), pool, chance, report)
                        print(f"{len(stepwise)} of {len(plan)}: {fault}, during {work.name}", file=sys.stderr)
                finally:
                    stop.set()
                for each in working:
                    each.result()
                for worker in workers:
                    worker.agent.call("mutation { runWorkers(names: [CONSOLIDATE, SWEEP]) { changed } }")
                    worker.check()
                for work in stepwise:  # Nothing asks for it to be finished: the server's own workers must do that.
                    _until(work.is_settled)
                    report.faults += work.faults()
        finally:
            api.kill()
            local.kill()
    return report


def _cut_off(
    work: Work, strike: Callable[[], None], pool: ThreadPoolExecutor, chance: random.Random, report: Report
) -> None:
    """One time in three the fault comes while the work is being ordered, and otherwise between two of its steps."""
    running = pool.submit(work.carry_out)
    if chance.random() < 1 / 3:
        time.sleep(chance.uniform(0, 0.5))
    else:
        steps_first = chance.randrange(SIZE // 2)
        _until(lambda: running.done() or (work.acknowledged and work.done() >= steps_first), pause=0.01)
    strike()
    running.result()
    if not work.acknowledged:
        report.stepwise[work.name, "before its answer"] += 1
        return
    if not work.has_effect():
        report.faults.append(f"{work.name}: acknowledged, and without effect after the restart")
    report.stepwise[work.name, "unfinished after the restart" if work.done() < SIZE else "finished by then"] += 1


def _await_progress(workers: Sequence[Worker], working: Sequence[Future[None]]) -> None:
    before = [len(worker.stored) for worker in workers]
    _until(lambda: all(len(w.stored) != n or f.done() for w, n, f in zip(workers, before, working, strict=True)))


def _strike(fault: str, api: Api, local: LocalNeo4j) -> None:
    if fault == "disk":
        _fill(local.folder.parent / "filler")
    if fault in ("neo4j", "both"):
        for child in psutil.Process().children():
            with suppress(psutil.ZombieProcess):
                if f"--home-dir={local.folder}" in child.cmdline():
                    child.kill()
    if fault in ("api", "both"):
        api.kill()
    time.sleep(0.5)
    _until(api.is_ready)


def _fill(path: Path) -> None:
    with suppress(OSError), path.open("wb", buffering=0) as filler:
        for _ in range(2_000):  # The limit keeps a mistaken folder from filling a real disk.
            filler.write(bytes(2**20))
    time.sleep(10)
    path.unlink()


def _index_count(local: LocalNeo4j) -> int:
    with (
        neo4j.GraphDatabase.driver(local.address.uri, auth=(local.address.user, local.address.password)) as driver,
        suppress(neo4j.exceptions.DriverError, neo4j.exceptions.TransientError),
    ):
        return len(driver.execute_query("SHOW INDEXES YIELD name").records)
    return 0


def _until(holds: Callable[[], bool], pause: float = 0.2) -> None:
    deadline = time.monotonic() + 300
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("Service did not resume.")
        time.sleep(pause)
