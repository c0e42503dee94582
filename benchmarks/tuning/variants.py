"""The public sets in other shapes, to see whether the weights carry over. Nothing is fitted on these."""

import random
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.datasets import Corpus, CrewRun, Query, Turn
from crewmind.nlp.text.passages import sentences


def unlabelled(corpus: Corpus) -> Corpus:
    """The speaker is a field, and is not in the text."""
    turns = (replace(turn, content=turn.content.removeprefix(f"{turn.speaker}: ")) for turn in corpus.turns)
    return replace(corpus, turns=tuple(turns))


def text_only(corpus: Corpus) -> Corpus:
    """No session, speaker or time."""
    return replace(corpus, turns=tuple(Turn(turn.id, turn.content) for turn in corpus.turns))


def in_bursts(corpus: Corpus) -> Corpus:
    """Each sentence is a message. Its id is its turn's id, a `#` and a number, and any of them finds the turn."""
    turns = (
        replace(turn, id=f"{turn.id}#{number}", content=f"{turn.speaker}: {sentence}")
        for turn in unlabelled(corpus).turns
        for number, sentence in enumerate(sentences(turn.content))
    )
    return replace(corpus, turns=tuple(turns))


def with_facts(corpus: Corpus) -> Corpus:
    """The conversation's observations are stored too, each derived from its turns."""
    occurred_at = {turn.id: turn.occurred_at for turn in corpus.turns}
    facts = (
        Turn(f"fact {number}", fact.content, occurred_at=occurred_at[min(fact.sources)])
        for number, fact in enumerate(corpus.observations)
    )
    return replace(corpus, turns=(*corpus.turns, *facts))


def derivations(corpus: Corpus) -> list[tuple[str, str]]:
    return [
        (f"fact {number}", turn) for number, fact in enumerate(corpus.observations) for turn in sorted(fact.sources)
    ]


def half_remembered(runs: Sequence[CrewRun]) -> Corpus:
    """All the logs in one scope. A query is half the words of a sentence that only one message holds."""
    turns = [turn for run in runs for turn in run.turns if turn.content.strip()]
    chance = random.Random(0)
    queries = []
    for turn in turns[::2]:
        long = [sentence for sentence in sentences(turn.content) if 10 <= len(sentence.split()) <= 30]
        if unique := [sentence for sentence in long if sum(sentence in other.content for other in turns) == 1]:
            words = chance.choice(unique).split()
            kept = sorted(chance.sample(range(len(words)), len(words) // 2))
            queries.append(Query(" ".join(words[index] for index in kept), frozenset({turn.id})))
    return Corpus("crew-runs", tuple(turns), tuple(queries))
