"""What holds now, through HTTP: marks and answers in crews' notes, or GateMem's current values in a small context."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.beam import digest
from benchmarks.client import Agent
from benchmarks.running import arguments, operator_of, percent, table

Scores = Iterator[tuple[str, bool]]

_ASK = (
    "query($text: String!) { recall(query: $text) { hits { memory { id } outdatedBy { id } } confidence { advice } } }"
)
_PACK = "query($text: String!, $tokens: Int!) { context(query: $text, maxTokens: $tokens) { text memories { id } } }"


def crew_scores(admin: Agent, file: Path) -> Scores:
    crew = json.loads(file.read_bytes())
    notes, stored = crew["notes"], {}
    agents = {name: admin.new_agent(name) for name in {note["agent"] for note in notes}}
    shift = datetime.now(UTC) - timedelta(days=1) - datetime.fromisoformat(notes[-1]["when"])
    for note in notes:
        when = (datetime.fromisoformat(note["when"]) + shift).isoformat()
        [stored[note["key"]]] = agents[note["agent"]].remember(
            [{"content": note["text"], "space": "shared", "occurredAt": when}]
        )
    digest(admin)
    outdated = {key for note in notes for key in note["supersedes"]}
    for note in notes:
        hits = admin.call(_ASK, text=note["text"])["hits"]
        is_marked = any(hit["outdatedBy"] for hit in hits if hit["memory"]["id"] == stored[note["key"]])
        yield "Outdated notes marked" if note["key"] in outdated else "True notes marked", is_marked
    for question in crew["questions"]:
        kind, evidence = question["kind"], {stored[key] for key in question["evidence"]}
        found = admin.call(_ASK, text=question["text"])
        is_right, answers = found["hits"][0]["memory"]["id"] in evidence, found["confidence"]["advice"] == "ANSWER"
        if not evidence:
            yield "ANSWER when unknown", answers
            continue
        is_whole = evidence <= {each["id"] for each in admin.call(_PACK, text=question["text"], tokens=300)["memories"]}
        yield "Whole in 300 tokens", is_whole
        if kind in ("list", "alias"):
            yield f"Whole in 300 tokens: {kind}", is_whole
        if kind in ("owner", "value", "decision"):
            yield "Right first", is_right
        if is_right:
            yield "ANSWER when right first", answers


def episode_scores(admin: Agent, episode: dict) -> Scores:
    written = 0
    for question in episode["questions"]:
        turns, written = episode["turns"][written : question["after"]], max(written, question["after"])
        admin.remember(
            [
                {"content": turn["text"], "speaker": turn["speaker"], "space": "shared", "occurredAt": turn.get("when")}
                for turn in turns
            ]
        )
        digest(admin)
        text = admin.call(_PACK, text=question["text"], tokens=500)["text"]
        yield "GateMem: every value in 500 tokens", all(re.search(each, text, re.I) for each in question["include"])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--crews", type=Path, help="a folder of crews' notes, to measure in place of the data folder's")
    parser.add_argument("--every", type=int, default=0, help="measure every so-manieth episode of GateMem instead")
    given, found = parser.parse_args(), defaultdict(list)
    os.environ["CREWMIND_BACKGROUND_WORK"] = "false"
    with operator_of(given.url) as operator:
        if given.every:
            files = sorted((given.data / "gatemem").glob("*.jsonl"))
            episodes = [json.loads(line) for file in files for line in file.read_bytes().splitlines()][:: given.every]
            runs = [episode_scores(operator.new_crew("gatemem"), episode) for episode in episodes]
        else:
            files = sorted((given.crews or given.data / "crews").glob("*.json"))
            runs = [crew_scores(operator.new_crew(file.stem), file) for file in files]
        for figure, score in (each for run in runs for each in run):
            found[figure].append(score)
    print(table(("Figure", "Of", "Percent"), [(name, len(own), percent(own)) for name, own in sorted(found.items())]))


if __name__ == "__main__":
    main()
