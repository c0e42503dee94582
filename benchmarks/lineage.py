"""What a retraction reaches in crews that declare no lineage, at once and after truthful rechecks."""

from collections import Counter
from dataclasses import replace

from benchmarks.client import Agent, hit_ids
from benchmarks.datasets import Story, stories
from benchmarks.running import arguments, operator_of, table

HITS = 5


def play(admin: Agent, story: Story) -> tuple[dict[str, Agent], dict[str, str]]:
    """Each step is one run. Returns the agents by name, and the id of each step's memory."""
    agents = {name: admin.new_agent(name) for name in dict.fromkeys(step.agent for step in story.steps)}
    written: dict[str, str] = {}
    for step in story.steps:
        agent = replace(agents[step.agent], run=step.id)
        found = set(hit_ids(agent.recall(step.recall, HITS))) if step.recall else set()
        for id in {written[used] for used in step.uses} - found:
            agent.call("query($id: ID!) { memory(id: $id) { content } }", id=id)
        [written[step.id]] = agent.remember([{"content": step.write, "space": "shared"}])
    return agents, written


def standing(admin: Agent, story: Story, written: dict[str, str]) -> Counter[tuple[str, str]]:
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


def answer_all(agents: list[Agent], false: set[str]) -> int:
    """One at a time, since an answer may settle others. Returns the number of questions."""
    questions, before = 0, -1
    while questions > before:
        before = questions
        for agent in agents:
            while asked := agent.call("{ rechecks(first: 1) { id } }"):
                answer = "mutation($id: ID!, $holds: Boolean!) { answerRecheck(id: $id, stillHolds: $holds) { id } }"
                agent.call(answer, id=asked[0]["id"], holds=asked[0]["id"] not in false)
                questions += 1
    return questions


def measure(operator: Agent, story: Story) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]], int]:
    """How the notes stand at once and after the rechecks, and how many questions those took."""
    admin = operator.new_crew(story.name)
    agents, written = play(admin, story)
    admin.call('mutation($id: ID!) { retract(id: $id, reason: "It proved false.") { id } }', id=written[story.wrong])
    at_once = standing(admin, story, written)
    questions = answer_all(list(agents.values()), {written[step] for step in story.tainted})
    return at_once, standing(admin, story, written), questions


def main() -> None:
    options = arguments(__doc__).parse_args()
    with operator_of(options.url) as operator:
        at_once, after, questions = zip(*(measure(operator, story) for story in stories(options.data)), strict=True)
    rows = [
        (when, label, *(sum(each[label, state] for each in counts) for state in ("quarantined", "suspect", "clear")))
        for when, counts in (("At once", at_once), ("After rechecks", after))
        for label in ("tainted", "innocent")
    ]
    print(table(("When", "Notes", "Quarantined", "Suspect", "Clear"), rows))
    print(f"{sum(questions)} questions")


if __name__ == "__main__":
    main()
