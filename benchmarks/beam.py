"""Recall, contexts and confidence on BEAM's long chats with an assistant, through HTTP."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from benchmarks import datasets
from benchmarks.client import BATCH, Agent, memory_input
from benchmarks.datasets import NOT_FACTS, STANDING, Corpus, Query
from benchmarks.running import arguments, operator_of, percent, table

SUBJECT = "user"
FIGURES = (
    *("recall@10", "Facts in context", "Answer words in context", "Standing in context", "Newest first"),
    *("ANSWER when unknown", "ANSWER when found"),
)
_MOST_SOURCES = 3
_ASK = """query($text: String!, $subject: String) {
    recall(query: $text, subject: $subject) { hits { memory { id } } confidence { advice } } }"""
_PACK = """query($text: String!, $subject: String) {
    context(query: $text, subject: $subject) { text memories { id origin derivedFrom { id } } } }"""


def observe(agent: Agent, chat: Corpus) -> dict[str, str]:
    """Stores the chat, and returns each memory's message id."""
    stored = {}
    for _, session in groupby(chat.turns, key=lambda turn: turn.session):
        turns = list(session)
        id = agent.call("mutation($subject: String) { startSession(subject: $subject) { id } }", subject=SUBJECT)["id"]
        for batch in (turns[start : start + BATCH] for start in range(0, len(turns), BATCH)):
            query = (
                "mutation($turns: [TurnInput!]!, $id: ID) { observe(turns: $turns, sessionId: $id) { memory { id } } }"
            )
            seen = agent.call(query, turns=list(map(memory_input, batch)), id=id)
            stored |= {each["memory"]["id"]: turn.id for each, turn in zip(seen, batch, strict=True)}
        agent.call("mutation($id: ID!) { endSession(id: $id) { id } }", id=id)
    return stored


def digest(agent: Agent) -> float:
    """Runs the workers until they change nothing, and returns the seconds that took."""
    began = time.perf_counter()
    while sum(run["changed"] for run in agent.call("mutation { runWorkers { changed } }")):
        pass
    return time.perf_counter() - began


def scores(agent: Agent, chat: Corpus, stored: dict[str, str], query: Query) -> Iterator[tuple[str, float]]:
    recall = agent.call(_ASK, text=query.text, subject=SUBJECT)
    answers = recall["confidence"]["advice"] == "ANSWER"
    if not query.evidence:
        yield "ANSWER when unknown", answers
        return
    context = agent.call(_PACK, text=query.text, subject=SUBJECT)
    quoted = [stored.get(each["id"], "") for each in context["memories"]]
    for each in context["memories"]:
        if len(each["derivedFrom"]) <= _MOST_SOURCES:
            quoted += [stored.get(source["id"], "") for source in each["derivedFrom"]]
    yield "Standing in context" if query.category in STANDING else "Facts in context", query.recall(quoted)
    if query.category in NOT_FACTS:
        return
    hits = [stored.get(hit["memory"]["id"], "") for hit in recall["hits"]]
    yield "recall@10", query.recall(hits)
    if query.recall(hits):
        yield "ANSWER when found", answers
    if query.outdated:
        yield "Newest first", next((id for id in hits if id in query.evidence | query.outdated), "") in query.evidence
    evidence = " ".join(turn.content for turn in chat.turns if turn.id in query.evidence)
    if wanted := (_telling(query.answer or "") & _telling(evidence)) - _telling(query.text):
        yield "Answer words in context", len(wanted & _telling(context["text"])) / len(wanted)


def _telling(text: str) -> set[str]:
    return set(re.findall(r"\d+|[a-z]{5,}", text.lower()))


def main() -> None:
    given = arguments(__doc__).parse_args()
    found, seconds = defaultdict(list), []
    os.environ["CREWMIND_BACKGROUND_WORK"] = "false"  # So that all of the workers' time is counted.
    with operator_of(given.url) as operator:
        for chat in datasets.beam(given.data):
            agent = operator.new_crew(chat.name)
            stored = observe(agent, chat)
            seconds.append(digest(agent))
            for query in chat.queries:
                for figure, score in scores(agent, chat, stored, query):
                    found[figure].append(score)
    print(
        table(("Figure", "Questions", "Percent"), [(each, len(found[each]), percent(found[each])) for each in FIGURES])
    )
    print(f"The workers took {sum(seconds) / len(seconds):.1f} s for each chat.")


if __name__ == "__main__":
    main()
