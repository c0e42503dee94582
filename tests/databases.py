"""The tests' Neo4j. Most of a short run's time goes on starting one and on its planning each query for the first time.

`python -m tests.databases` keeps one running until Ctrl-C. Runs in this checkout then empty it and use it.
"""

import os
import shutil
import signal
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import neo4j
from filelock import FileLock, Timeout
from rich.console import Console

from crewmind.core.settings import Settings
from crewmind_graph.database import Address
from crewmind_graph.local import server as local
from crewmind_graph.local.runtime import fetch_runtime
from tests.api import ROOT

KEPT = ROOT / ".tools" / "test-database"

JAVA_OPTIONS = (
    "-XX:TieredStopAtLevel=1",  # These JVMs are too short-lived to repay the optimising compiler.
    "-XX:ReservedCodeCacheSize=240m",  # The line above would cut it to a fifth.
)
# A store that grows from nothing changes its statistics all the time, and each change would have its queries replanned.
PLAN_ONCE = {"dbms.cypher.min_replan_interval": "24h", "server.memory.query_cache.per_db_cache_num_entries": "3000"}


@dataclass(frozen=True)
class Database:
    address: Address
    password_file: Path
    browser_url: str


def tune_java():
    """For every JVM that this process or its children start."""
    os.environ.setdefault("JAVA_TOOL_OPTIONS", " ".join(JAVA_OPTIONS))


def runtime():
    return fetch_runtime(Settings(_env_file=None).cache, Console())


@contextmanager
def new_database(folder, settings=PLAN_ONCE):
    """An empty Neo4j, with these settings over those of the managed one."""
    with local.LocalNeo4j(folder, runtime(), overrides=settings) as running:
        running.wait_until_ready()
        yield Database(running.address, running.password_file, running.browser_url)


@contextmanager
def empty_database(folder):
    """The kept one if it is running and no other run has it, and otherwise a new one in the folder."""
    with ExitStack() as stack:
        if _is_kept() and _try_lock(stack, "used.lock"):
            yield _emptied()
        else:
            yield stack.enter_context(new_database(folder))


def run(address, cypher):
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.user, address.password)) as driver:
        return driver.execute_query(cypher).records


def empty(address):
    """The indexes stay, and with them every query's plan."""
    run(address, "MATCH (n) DETACH DELETE n")


def _is_kept():
    with ExitStack() as stack:
        return (KEPT / "browser").exists() and not _try_lock(stack, "kept.lock")


def _try_lock(stack, name):
    with suppress(Timeout):
        stack.enter_context(FileLock(KEPT.with_suffix(f".{name}"), blocking=False))
        return True
    return False


def _emptied():
    address = local.address_of(KEPT)
    empty(address)
    return Database(address, KEPT / "password", (KEPT / "browser").read_text())


def main():
    tune_java()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), FileLock(KEPT.with_suffix(".kept.lock"), timeout=1):
        local.stop_orphans(KEPT)
        shutil.rmtree(KEPT, ignore_errors=True)
        with new_database(KEPT) as database:
            (KEPT / "browser").write_text(database.browser_url)
            print("Tests now use this Neo4j. Ctrl-C stops it. Start it again after changing an index.", flush=True)
            while True:
                signal.pause()


if __name__ == "__main__":
    main()
