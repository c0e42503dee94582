"""What agents really do: a context and then an observation, for many subjects, with the workers running."""

import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent, memory_input
from benchmarks.databases import joining, own_database
from benchmarks.datasets import Turn
from benchmarks.running import CLIENTS, arguments, percentiles, rate, serving, table, timed

WARMING_RECALLS = 3
"""For each process. Two load a scope."""

_CONTEXT = "query($text: String!, $session: ID!) { context(query: $text, sessionId: $session) { text } }"
_RECALL = """query($text: String!, $subject: String!) {
    recall(query: $text, subject: $subject) { hits { score memory { id content } } confidence { total } }
}"""
_OBSERVE = "mutation($turns: [TurnInput!]!, $session: ID!) { observe(turns: $turns, sessionId: $session) { kept } }"


@dataclass(frozen=True)
class Chat:
    agent: Agent
    subject: str
    session: str

    @classmethod
    def begun(cls, agent: Agent, subject: str, turns: Sequence[Turn]) -> "Chat":
        started = agent.call("mutation($subject: String!) { startSession(subject: $subject) { id } }", subject=subject)
        chat = cls(agent, subject, started["id"])
        chat.observe(turns)
        return chat

    def context(self, text: str) -> None:
        self.agent.call(_CONTEXT, text=text, session=self.session)

    def recall(self, text: str) -> None:
        self.agent.call(_RECALL, text=text, subject=self.subject)

    def observe(self, turns: Sequence[Turn]) -> None:
        self.agent.call(_OBSERVE, turns=list(map(memory_input, turns)), session=self.session)


def measure(
    chats: Sequence[Chat], turns: Sequence[Turn], count: int, processes: int, chance: random.Random
) -> list[float]:
    """Every chat first takes enough recalls to be resident in nearly every process."""
    times: list[float] = []

    def drawn(size: int) -> list[tuple[Chat, Turn]]:
        return [(chance.choice(chats), chance.choice(turns)) for _ in range(size)]

    def take_turn(each: tuple[Chat, Turn]) -> None:
        began, (chat, turn) = time.perf_counter(), each
        chat.context(turn.content)
        chat.observe([turn])
        times.append(1000 * (time.perf_counter() - began))

    rate(lambda chat: chat.recall(chance.choice(turns).content), [*chats] * WARMING_RECALLS * processes)
    rate(take_turn, drawn(count // 2))
    per_second = rate(take_turn, drawn(count))
    recalls = rate(lambda each: each[0].recall(each[1].content), drawn(count))
    recall = percentiles(timed(lambda each: each[0].recall(each[1].content), drawn(count // 4))[1])[0]
    context = percentiles(timed(lambda each: each[0].context(each[1].content), drawn(count // 4))[1])[0]
    return [per_second, *percentiles(times[-count:]), recalls, recall, context, context / recall]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--subjects", type=int, default=1_000)
    parser.add_argument("--history", type=int, default=8, help="the turns that each subject begins with")
    parser.add_argument("--turns", type=int, default=600, help="how many are timed")
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 2], help="a row for each")
    given, chance, rows = parser.parse_args(), random.Random(0), []
    turns = [replace(turn, occurred_at=None) for corpus in datasets.locomo(given.data) for turn in corpus.turns]
    chats: list[Chat] = []
    with tempfile.TemporaryDirectory() as folder, own_database(Path(folder) / "neo4j") as neo4j:
        for processes in given.processes:  # Neo4j goes on running, or a later row would bear its warming up.
            with serving(Path(folder) / "home", workers=processes, **joining(neo4j)) as started:
                chats = [replace(chat, agent=replace(chat.agent, http=started.operator.http)) for chat in chats]
                chats = chats or _begin(started.operator, turns, given.subjects, given.history)
                rows.append((processes, *measure(chats, turns, given.turns, processes, chance)))
    columns = ("Turns a second", "Turn p50", "Turn p95", "Recalls a second", "Recall p50", "Context p50", "Ratio")
    print(table(("Processes", *columns), rows))


def _begin(operator: Agent, turns: Sequence[Turn], subjects: int, history: int) -> list[Chat]:
    admin, chats = operator.new_crew("support"), list[Chat]()
    agents = [admin.new_agent(f"agent {n}") for n in range(CLIENTS)]

    def begin(n: int) -> None:
        start = n * history % (len(turns) - history)
        chats.append(Chat.begun(agents[n % CLIENTS], f"user {n}", turns[start : start + history]))

    rate(begin, range(subjects))
    return chats


if __name__ == "__main__":
    main()
