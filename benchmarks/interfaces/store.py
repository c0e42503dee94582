"""A crew to measure: notes, a user, and a retraction, with texts that are each used once."""

import random
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from crewmind_client import Client, Memory

WARMING_SEARCHES = 30
SUBJECT = "dana"
SOURCE = "https://example.com/log"
TOWNS = ("York", "Leeds", "Bath", "Derby", "Ely", "Hull", "Truro", "Wells", "Ripon", "Luton", "Perth", "Cork")


def sentences(data: Path) -> list[str]:
    """Of real crews' logs, on which no speed was tuned."""
    texts = (turn.content for run in datasets.crew_runs(data) for turn in run.turns)
    found = sorted({each.strip() for text in texts for each in re.split(r"(?<=[.?!])\s+|\n", text)})
    random.Random(0).shuffle(found)
    return [each for each in found if 40 <= len(each) <= 300]


class Store:
    """Its notes are in the shared space. What is written while timing is private, so they keep their number."""

    def __init__(self, operator: Agent, texts: Sequence[str], size: int, folder: Path) -> None:
        self.size, self.folder, self.url, self.began = size, folder, operator.http.url, datetime.now(UTC)
        self._texts: Iterator[str] = cycle(texts)
        self._towns = cycle(TOWNS)
        self.agent = operator.new_crew(f"{size} notes")
        self.client = Client(self.url, self.agent.key)
        self.writer = self.client.as_agent(self.agent.new_agent("writer").key)
        folder.mkdir()

    def text(self) -> str:
        return next(self._texts)

    def note(self) -> Memory:
        return self.client.remember(self.text(), used_none=True)

    def turn(self) -> str:
        return f"I live in {next(self._towns)}."

    def load(self) -> float:
        """Returns the seconds that the notes took."""
        author, began = Agent(self.agent.http, self.agent.new_agent("author").key), time.perf_counter()
        notes = [{"content": self.text(), "space": "shared", "sources": [SOURCE]} for _ in range(self.size)]
        self.known = author.remember(notes)[0]
        seconds = time.perf_counter() - began
        self.session = self.client.start_session(subject=SUBJECT).id
        self.client.observe(["I am vegetarian.", self.turn()], session_id=self.session)
        self.retraction = self.client.retract(self.note(), "It was wrong.").id
        return seconds

    def catch_up(self, at_most: float) -> tuple[float, int]:
        """Returns the seconds waited for the workers, and how many memories they have yet to compare."""
        began = time.perf_counter()
        while (left := self._unchecked()) and time.perf_counter() - began < at_most:
            time.sleep(0.2)
        return time.perf_counter() - began, left

    def warm_up(self) -> None:
        """Until the crew is resident, and Java has compiled the common paths."""
        for _ in range(WARMING_SEARCHES):
            self.client.recall(self.text())
            self.client.context(self.text())

    def _unchecked(self) -> int:
        return int(self.agent.call("{ memories { uncheckedCount } }")["uncheckedCount"])
