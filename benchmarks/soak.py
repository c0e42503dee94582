"""A long mixed load, with the server's memory every few minutes."""

import argparse
import random
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.client import Agent
from benchmarks.running import resident_gigabytes, serving, table

GOODS = ("timber", "rope", "coffee", "steel", "wool", "glass", "paper", "salt")
PAUSE_SECONDS = 0.5


def work(agent: Agent, seed: int, stop: threading.Event) -> int:
    """Returns how many requests it made."""
    chance, requests = random.Random(seed), 0
    while not stop.wait(PAUSE_SECONDS):
        session, good = agent.start_session(), chance.choice(GOODS)
        texts = [f"Order {chance.randrange(10**6)} holds {chance.randrange(900)} kg of {good}." for _ in range(5)]
        ids = agent.remember([{"content": text, "sessionId": session} for text in texts])
        for text in texts:
            agent.recall(text)
        agent.call("query($q: String!, $id: ID) { context(query: $q, sessionId: $id) { text } }", q=good, id=session)
        change = chance.choice(
            [
                "promote(id: $id)",
                'revise(id: $id, content: "Cancelled.")',
                'retract(id: $id, reason: "Wrong.")',
                "forget(ids: [$id])",
            ]
        )
        agent.call(f"mutation($id: ID!) {{ {change} {{ id }} }}", id=ids[0])
        agent.call(
            "mutation($id: ID!, $ids: [ID!]!) { endSession(id: $id) { id } archive(ids: $ids) }",
            id=session,
            ids=ids[1:3],
        )
        requests += 10
    return requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes, stop, rows = parser.parse_args().minutes, threading.Event(), []
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started, ThreadPoolExecutor(3) as pool:
        working = [pool.submit(work, started.operator.new_agent(f"agent {n}"), n, stop) for n in range(3)]
        for fifth in range(1, 6):
            stop.wait(12 * minutes)
            own = psutil.Process(started.pid).memory_info().rss / 1e6
            rows.append(
                (
                    fifth * minutes / 5,
                    f"{own:,.0f}",
                    *(f"{1000 * each:,.0f}" for each in resident_gigabytes(started.pid)),
                )
            )
        stop.set()
        print(f"{sum(each.result() for each in working):,} requests, none of which failed")
    print(table(("Minute", "API process, MB", "With Neo4j", "With NLI too"), rows))


if __name__ == "__main__":
    main()
