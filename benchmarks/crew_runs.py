"""Replays real multi-agent logs, checks who can see what, and retracts the step that derailed each run."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.datasets import CrewRun
from benchmarks.running import arguments, operator_of, table

_RECALL_ALL = "query($text: String!) { recall(query: $text, limit: 200) { hits { memory { id } repeats { id } } } }"


@dataclass(frozen=True)
class Message:
    step: int
    author: str
    text: str
    original: str
    copy: str


@dataclass
class Replay:
    """A crew for the log and an agent for each speaker, with our own record of the edges made and the ids read."""

    admin: Agent
    agents: dict[str, Agent]
    messages: list[Message] = field(default_factory=list)
    children: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def read(self, name: str, id: str) -> bool:
        found = self.agents[name].call("query($id: ID!) { memory(id: $id) { id } }", id=id)
        self.given[name].update([id] if found else [])
        return bool(found)


def replay(operator: Agent, run: CrewRun) -> Replay:
    """Each message is written privately by an agent that has just read the one before, and is then promoted."""
    admin = operator.new_crew(run.name)
    speakers = dict.fromkeys(turn.speaker or "" for turn in run.turns if turn.content.strip())
    made = Replay(admin, {name: admin.new_agent(name) for name in speakers})
    sessions = {name: agent.start_session() for name, agent in made.agents.items()}
    for agent in made.agents.values():  # A running summary would be one more descendant, at a time of its own.
        agent.call('mutation { setSpaceSettings(space: "private", settings: {foldAfterTokens: 1000000}) { id } }')
    for step, turn in enumerate(run.turns):
        if not turn.content.strip():
            continue
        name, parents = turn.speaker or "", [message.copy for message in made.messages[-1:]]
        for parent in parents:
            made.read(name, parent)
        agent = made.agents[name]
        [original] = agent.remember([{"content": turn.content, "sessionId": sessions[name], "derivedFrom": parents}])
        copy = agent.call("mutation($id: ID!) { promote(id: $id) { memory { id } } }", id=original)["memory"]["id"]
        for parent, child in [*((each, original) for each in parents), (original, copy)]:
            made.children[parent].append(child)
        made.messages.append(Message(step, name, turn.content, original, copy))
    return made


def retraction_faults(made: Replay, run: CrewRun) -> tuple[list[str], int]:
    """Retracts the labelled mistake, compares the result with a plain walk, and undoes it."""
    mistake = next((message for message in made.messages if message.step == run.mistake_step), None)
    if mistake is None:
        return [], 0
    author = made.agents[mistake.author]
    result = author.call(
        """mutation($id: ID!) { retract(id: $id, reason: "It derailed the run.") {
            id quarantinedCount exposedAgents { name } } }""",
        id=mistake.original,
    )
    # Agents repeat themselves. An earlier message that says the same goes too, and so does all that follows it.
    restated = [each["id"] for agent in made.agents.values() for each in _restated(agent, result["id"])]
    tainted, frontier = set(), [mistake.original, *restated]
    while frontier:
        tainted.add(id := frontier.pop())
        frontier += set(made.children[id]) - tainted
    listing = "{ memories(first: 1000, filter: {statuses: [QUARANTINED]}) { nodes { id } } }"
    quarantined = {memory["id"] for agent in made.agents.values() for memory in agent.call(listing)["nodes"]}
    faults = []
    if quarantined != tainted - {mistake.original} or result["quarantinedCount"] != len(quarantined):
        faults.append("the wrong memories were quarantined")
    if {agent["name"] for agent in result["exposedAgents"]} != {
        name for name, ids in made.given.items() if ids & tainted
    }:
        faults.append("the wrong readers were named")
    author.call("mutation($id: ID!) { undoRetraction(id: $id) { id } }", id=result["id"])
    return faults, len(quarantined)


def _restated(agent: Agent, retraction: str) -> Any:
    """As far as the agent may read."""
    query = "query($id: ID!) { retraction(id: $id) { restated { id } } }"
    return (agent.call(query, id=retraction) or {}).get("restated", [])


def visibility_faults(made: Replay) -> list[str]:
    faults = []
    copies, first, last = {message.copy for message in made.messages}, made.messages[0], made.messages[-1]
    for name, agent in made.agents.items():
        hits = agent.call(_RECALL_ALL, text=first.text[:2000])["hits"]
        if {each["id"] for hit in hits for each in (hit["memory"], *hit["repeats"])} != copies:
            faults.append(f"{name} did not recall exactly the shared copies")
        query = "query($id: ID!) { memory(id: $id) { lineage { author { name } memory { id } } } }"
        lineage = agent.call(query, id=last.copy)["lineage"]
        ancestors = [(each.author, id) for each in made.messages for id in (each.original, each.copy)][:-1]
        expected = [(author, id if id in copies or author == name else None) for author, id in reversed(ancestors)]
        if [(step["author"]["name"], step["memory"] and step["memory"]["id"]) for step in lineage] != expected:
            faults.append(f"{name} did not get the lineage back to the first message")
        if any(made.read(name, message.original) for message in made.messages if message.author != name):
            faults.append(f"{name} read another's private memory")
    return faults


def check(operator: Agent, run: CrewRun) -> tuple[Replay, int, list[str]]:
    made = replay(operator, run)
    faults, quarantined = retraction_faults(made, run)
    faults += visibility_faults(made)
    if not made.admin.call("{ verifyAudit { intact } }")["intact"]:
        faults.append("the audit chain is broken")
    return made, quarantined, [f"{run.name}: {fault}" for fault in faults]


def main() -> None:
    given = arguments(__doc__).parse_args()
    with operator_of(given.url) as operator:
        results = [check(operator, run) for run in datasets.crew_runs(given.data)]
    faults = [fault for _, _, own in results for fault in own]
    totals = (
        len(results),
        sum(len(made.agents) for made, _, _ in results),
        sum(len(made.messages) for made, _, _ in results),
        sum(bool(quarantined) for _, quarantined, _ in results),
        sum(quarantined for _, quarantined, _ in results),
        len(faults),
    )
    print(table(("Logs", "Agents", "Messages", "Mistakes retracted", "Quarantined", "Faults"), [totals]))
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
