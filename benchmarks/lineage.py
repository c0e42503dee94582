"""What a retraction marks in crews that declare no lineage, and what truthful rechecks then find."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.client import Agent, hit_ids
from benchmarks.datasets import Story, crew_stories, stories
from benchmarks.running import arguments, operator_of, table

HITS = 5


class Result(NamedTuple):
    tainted: int
    caught: int
    """In quarantine at the end."""
    innocent: int
    marked: int
    """The most innocent notes that were suspect at one time."""
    lost: int
    """Innocent, and in quarantine at the end."""
    questions: int


def play(admin: Agent, story: Story, names_runs: bool) -> tuple[dict[str, Agent], dict[str, str]]:
    """Returns the agents by name, and the id of each step's memory."""
    agents = {name: admin.new_agent(name) for name in dict.fromkeys(step.agent for step in story.steps)}
    written: dict[str, str] = {}
    for step in story.steps:
        agent = replace(agents[step.agent], run=step.id if names_runs else None)
        found = set(hit_ids(agent.recall(step.recall, HITS))) if step.recall else set()
        for id in [written[used] for used in step.uses if written[used] not in found]:
            agent.call("query($id: ID!) { memory(id: $id) { content } }", id=id)
        [written[step.id]] = agent.remember([{"content": step.write, "space": "shared"}])
    return agents, written


def tally(admin: Agent, story: Story, written: dict[str, str]) -> Counter[tuple[str, str]]:
    """How many tainted and innocent notes are quarantined, suspect and clear."""
    listed = admin.call(
        "{ memories(first: 1000, filter: {statuses: [ACTIVE, QUARANTINED]}) { nodes { id status suspect } } }"
    )
    states = {
        each["id"]: "quarantined" if each["status"] == "QUARANTINED" else "suspect" if each["suspect"] else "clear"
        for each in listed["nodes"]
    }
    labelled = {"tainted": story.tainted, "innocent": story.innocent}
    return Counter((label, states[written[step]]) for label, steps in labelled.items() for step in steps)


def measure(operator: Agent, story: Story, names_runs: bool) -> Result:
    """The agents answer one question at a time, since an answer may close others or bring them."""
    admin = operator.new_crew(story.name)
    agents, written = play(admin, story, names_runs)
    admin.call('mutation($id: ID!) { retract(id: $id, reason: "It proved false.") { id } }', id=written[story.wrong])
    false, tallies, before = {written[step] for step in story.tainted}, [tally(admin, story, written)], 0
    while len(tallies) > before:
        before = len(tallies)
        for agent in agents.values():
            while asked := agent.call("{ rechecks(first: 1) { id } }"):
                answer = "mutation($id: ID!, $holds: Boolean!) { answerRecheck(id: $id, stillHolds: $holds) { id } }"
                agent.call(answer, id=asked[0]["id"], holds=asked[0]["id"] not in false)
                tallies.append(tally(admin, story, written))
    caught, lost = (tallies[-1][label, "quarantined"] for label in ("tainted", "innocent"))
    marked = max(each["innocent", "suspect"] for each in tallies)
    return Result(len(story.tainted), caught, len(story.innocent), marked, lost, len(tallies) - 1)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--crews", type=Path, nargs="+", help="folders of crews' notes, in place of the stories")
    given, rows = parser.parse_args(), []
    cases = [each for folder in given.crews for each in crew_stories(folder)] if given.crews else stories(given.data)
    with operator_of(given.url) as operator:
        for runs, names_runs in (("Named", True), ("Inferred", False)):
            results = {story.name: measure(operator, story, names_runs) for story in cases}
            rows += [(name, runs, *result) for name, result in results.items()]
            rows.append(("All", runs, *map(sum, zip(*results.values(), strict=True))))
    columns = ("Tainted", "In quarantine", "Innocent", "Most suspect at once", "In quarantine", "Questions")
    print(table(("Crew", "Runs", *columns), rows))


if __name__ == "__main__":
    main()
