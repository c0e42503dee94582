"""Where a recall's time goes, from the server's own metrics, beside the floor of an embedding and an empty request."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.recall import Loaded, questions
from benchmarks.running import arguments, serving, table, timed
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder

STAGES = ("authenticate", "count", "embed", "candidates", "entities", "seeds", "expand", "rank", "fetch", "order")


def seconds_by_stage(operator: Agent) -> Counter[str]:
    text = httpx.get(f"{operator.http.url}/metrics", headers={"Authorization": f"Bearer {operator.key}"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return Counter({each.labels["stage"]: each.value for each in samples if each.name == "crewmind_stage_seconds_sum"})


def floor(agent: Agent, texts: Sequence[str]) -> float:
    embedder = load_embedder(DEFAULT_MODEL)
    times = timed(lambda text: (embedder.encode([text], query=True), agent.call("{ viewer { name } }")), texts)[1]
    return sum(times) / len(times)


def recalls_a_context(asked: Sequence[tuple[Agent, str]]) -> float:
    """The ratio of their medians. They take turns, and the first round warms up."""
    for _ in range(2):
        times = [timed(lambda call, own=own: call(*own), (Agent.recall, _context))[1] for own in asked]
    recall, context = np.median(times, axis=0)
    return float(context / recall)


def _context(agent: Agent, text: str) -> object:
    return agent.call("query($text: String!) { context(query: $text) { text } }", text=text)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started:
        loaded = [Loaded.of(started.operator, each) for each in datasets.locomo(arguments(__doc__).parse_args().data)]
        for opening in ("Remind me: ", "Tell me: ", ""):  # Only the last counts.
            before = seconds_by_stage(started.operator)
            asked = [(own.agent, opening + query.text) for own, query in questions(loaded)]
            times = timed(lambda each: each[0].recall(each[1]), asked)[1]
        spent = seconds_by_stage(started.operator) - before
        rows = [(stage, 1000 * spent[stage] / len(times)) for stage in STAGES]
        whole = sum(times) / len(times)
        rows += [("HTTP, GraphQL and the rest", whole - sum(each for _, each in rows)), ("In all", whole)]
        rows.append(("The floor", floor(loaded[0].agent, [text for _, text in asked])))
        ratio = recalls_a_context(asked)
    print(table(("Stage", "Mean ms"), rows))
    print(f"A context takes as long as {ratio:.1f} recalls.")


if __name__ == "__main__":
    main()
