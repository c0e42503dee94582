"""Times an auditor's questions in a large crew, each for its first page."""

import argparse
import asyncio
import random
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.client import Agent
from benchmarks.running import serving, table, timed
from benchmarks.synthetic import STEP, Filler
from crewmind.auth.keyring import Keyring
from crewmind.core.home import Home, read_secret
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder
from crewmind.policy.sources import canonical, source_digest, source_key
from crewmind.store.actions import Action
from crewmind.store.receipts import Via, store
from crewmind.store.runs import disguised
from crewmind.store.writer import Commit
from crewmind_graph import events
from crewmind_graph.database import Database, Transaction
from crewmind_graph.insertion import Entry
from crewmind_graph.local.server import address_of
from crewmind_graph.receipts import Receipt

AGENTS = 10
SITES = 20
REPEATS = 5
MEMORY = "id content status author { name } space { name }"


class Crew(Filler):
    """Its first agent writes and reads half of all. One memory in three derives from an earlier one."""

    def __init__(self, size: int, admin: Agent, agents: Sequence[str], keyring: Keyring) -> None:
        texts = [f"Crate {number} left the depot on time." for number in range(500)]
        super().__init__(texts, load_embedder(DEFAULT_MODEL), size, admin)
        self._agents = [*[agents[0]] * (len(agents) - 1), *agents[1:]]
        self._keyring = keyring
        self._chance = random.Random(0)
        self.entries: list[Entry] = []

    def _batch(self, size: int) -> list[Entry]:
        start, entries = len(self.ids), super()._batch(size)
        for number, entry in enumerate(entries, start):
            page = canonical(f"https://site{number % SITES}.example/{number // 100}")
            if start and number % 3 == 0:
                entry.parents = {self.ids[self._chance.randrange(start)]: {}}
            elif number % 7:
                entry.sources = {source_key(entry.memory.crew, source_digest(page)): page}
            entry.change(author=self._chance.choice(self._agents), sources=list(entry.sources.values()))
        self.entries += entries
        return entries

    async def add_history(self, start: int, tx: Transaction) -> None:
        """For a step of the memories: the event of each, and a tenth as many recalls of ten."""
        memories = [entry.memory for entry in self.entries[start : start + STEP]]
        head, _ = await events.lock(tx, crew := memories[0].crew, [])
        commit = Commit(tx, crew, head, datetime.now(UTC), self._keyring)
        for memory in memories:
            commit.now = memory.created_at
            commit.record(Action.MEMORY_WRITTEN, memory.author, memory=memory.id, space=memory.space, status="ACTIVE")
        await commit.finish()
        reads = [
            Receipt(
                agent=self._chance.choice(self._agents),
                at=self.entries[number].memory.created_at,
                via=Via.RECALL,
                run=disguised(self._keyring, f"run {number // 200}"),
                # Early memories are read most.
                memories=list({self.ids[int(number * self._chance.random() ** 2)] for _ in range(10)}),
            )
            for number in range(start, start + len(memories), 10)
        ]
        await store(tx, self._keyring, reads)


def fill(admin: Agent, home: Path, size: int) -> tuple[str, str]:
    """Returns the start and the end of the period in which the middle third was written."""
    agents = [admin.new_agent(f"agent{number}").call("{ viewer { id } }")["id"] for number in range(AGENTS)]
    admin.call('mutation { updateAgent(agent: "agent9", trust: 0.2) { id } }')
    keyring = Keyring(read_secret(Home(home).audit_key))
    crew = Crew(size, admin, agents, keyring)

    async def insert() -> None:
        await crew.fill_to(address := address_of(home / "neo4j"), size)
        database = Database(address)
        for start in range(0, size, STEP):
            await database.transact(partial(crew.add_history, start))
        await database.close()

    asyncio.run(insert())
    since, until = (crew.entries[thirds * size // 3].memory.created_at.isoformat() for thirds in (1, 2))
    return since, until


def questions(since: str, until: str) -> dict[str, tuple[str, str]]:
    """Each one's field with its arguments, and what is asked of a node."""
    period, read = f'since: "{since}", until: "{until}"', f"{MEMORY} readers {{ agent {{ name }} }}"
    belief = f"memory {{ {MEMORY} }} reads weaknesses"
    return {
        "`knownTo`": (f'knownTo(agent: "agent0", at: "{until}")', MEMORY),
        "`knownTo`, in one run": (f'knownTo(agent: "agent0", at: "{until}", run: "run 1")', MEMORY),
        "`sourceImpact`, of a page": ('sourceImpact(source: "https://site1.example/0")', read),
        "`sourceImpact`, of a site": ('sourceImpact(source: "site1.example")', read),
        "`subjectReads`": (f'subjectReads(subject: "7", {period})', f"agent {{ name }} memory {{ {MEMORY} }} times"),
        "`weakBeliefs`": ("weakBeliefs", belief),
        "`weakBeliefs`, of low trust": ("weakBeliefs(weaknesses: [LOW_TRUST])", belief),
        "`weakBeliefs`, where none is": ("weakBeliefs(weaknesses: [LOW_TRUST], trustBelow: 0.1)", belief),
        "`beliefChanges`": (f"beliefChanges({period})", f"memory {{ {MEMORY} }} before after"),
        "`activity`": (f'activity(agent: "agent0", {period})', f"event {{ action }} memories {{ {MEMORY} }}"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000)
    size, rows = parser.parse_args().size, []
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), background_work=False) as started:
        admin = started.operator.new_crew("large")
        for name, (field, selection) in questions(*fill(admin, Path(folder), size)).items():
            query = f"{{ {field} {{ nodes {{ {selection} }} coverage {{ notes }} }} }}"
            answers, (first, *later) = timed(admin.call, [query] * (1 + REPEATS))
            rows.append((name, len(answers[0]["nodes"]), round(first), round(median(later)), round(max(later))))
    print(table(("", "Rows", "First call, ms", "Median after, ms", "Slowest after, ms"), rows))


if __name__ == "__main__":
    main()
