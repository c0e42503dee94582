"""How often a restatement is caught, and a correction or a neighbouring fact is taken for one. It needs no server."""

import argparse
import asyncio
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.datasets import DATA, stories
from benchmarks.running import percent, table
from crewmind.core.settings import DEFAULT_MODEL, DEFAULT_NLI_MODEL, DEFAULT_RERANKER
from crewmind.nlp.judge import Judge
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.models.language import OptionalLlm
from crewmind.nlp.models.loading import load_embedder
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.policy.restatement import Verdict, may_restate, verdicts


class Pair(NamedTuple):
    label: str
    claim: str
    text: str


def labelled() -> list[Pair]:
    claims = tomllib.loads(Path(__file__).with_name("restatement_pairs.toml").read_text("utf-8"))
    return [Pair(label, claim, text) for claim, own in claims.items() for label in own for text in own[label]]


def innocent_notes(data: Path) -> list[Pair]:
    """Each story's wrong note, with every note that does not descend from it."""
    pairs = []
    for story in stories(data):
        notes, excluded = {step.id: step.write for step in story.steps}, {story.wrong, *story.tainted}
        pairs += [Pair("innocent notes", notes[story.wrong], text) for id, text in notes.items() if id not in excluded]
    return pairs


def passes_prefilter(embedder: Embedder, pair: Pair) -> bool:
    claim, *pieces = embedder.encode([pair.claim, *passages(pair.text)], query=False)
    wanted = set(terms(pair.claim))
    nearest = embedder.calibrate(max(float(claim @ piece) for piece in pieces))
    return may_restate(nearest, len(wanted.intersection(terms(pair.text))) / len(wanted))


async def judge(pairs: list[Pair]) -> dict[Pair, Verdict]:
    """The verdict on each pair that the prefilter lets through."""
    embedder, cross_encoders = load_embedder(DEFAULT_MODEL), CrossEncoders(DEFAULT_NLI_MODEL, DEFAULT_RERANKER)
    passed = [pair for pair in pairs if passes_prefilter(embedder, pair)]
    try:
        found = await verdicts(Judge(cross_encoders, OptionalLlm(None)), [pair[1:] for pair in passed])
        return dict(zip(passed, found, strict=True))
    finally:
        cross_encoders.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    pairs = labelled() + innocent_notes(options.data)
    found = asyncio.run(judge(pairs))
    by_label = defaultdict(list)
    for pair in pairs:
        by_label[pair.label].append(found.get(pair))
    outcomes = (set(Verdict), {Verdict.RESTATES}, {Verdict.RESTATES, Verdict.UNSURE})
    rows = [
        (label, len(own), *(percent(verdict in outcome for verdict in own) for outcome in outcomes))
        for label, own in by_label.items()
    ]
    print(table(("Texts", "Pairs", "Pass the prefilter, %", "Quarantined, %", "Quarantined or suspect, %"), rows))


if __name__ == "__main__":
    main()
