"""Questions of two to four hops, generated from passages. Nothing in a question names a bridge.

A question names the first passage, and gives two everyday words from each further one, out of the sentence that holds
the name by which it is reached. That name may be what the passage is about, or stand anywhere in it.
"""

import random
import re
from collections import Counter, defaultdict
from dataclasses import replace

from benchmarks.datasets import Corpus, Query, Turn
from crewmind.nlp.text.keyphrases import find_keyphrases
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.terms import terms

HOPS = (2, 2, 2, 3, 3, 4)
"""Passages in a chain, in turn."""
_MOST_MENTIONS = 25
_EVERYDAY = range(25, 700)
"""Passages that hold a word. A rarer one would find its passage with no bridge."""


def untitled(corpus: Corpus) -> Corpus:
    turns = (replace(turn, content=turn.content.partition("\n")[2]) for turn in corpus.turns)
    return replace(corpus, turns=tuple(turns))


def chains(corpus: Corpus, count: int = 240, seed: int = 0) -> Corpus:
    """The corpus's passages, each with its title on its first line, and new questions."""
    builder, queries = _Builder(corpus, random.Random(seed)), list[Query]()
    while len(queries) < count:
        if query := builder.attempt(HOPS[len(queries) % len(HOPS)]):
            queries.append(query)
    return replace(corpus, name="chains", queries=tuple(queries))


class _Builder:
    def __init__(self, corpus: Corpus, chance: random.Random) -> None:
        self._chance, self._turns = chance, corpus.turns
        self._frequencies = Counter(term for turn in corpus.turns for term in set(terms(turn.content)))
        self._names = {turn: [name for name in find_keyphrases(turn.content) if " " in name] for turn in corpus.turns}
        self._holders: dict[str, list[Turn]] = defaultdict(list)
        for turn, names in self._names.items():
            for name in names:
                self._holders[name].append(turn)

    def attempt(self, hops: int) -> Query | None:
        chain = [self._chance.choice(self._turns)]
        text, used = chain[0].content.partition("\n")[0], set(self._names[chain[0]][:1])
        while len(chain) < hops:
            bridges = [name for name in self._names[chain[-1]] if 1 < len(self._holders[name]) <= _MOST_MENTIONS]
            if not (bridges := [name for name in bridges if name not in used and name not in text]):
                return None
            bridge = self._chance.choice(bridges)
            reached = self._chance.choice(self._holders[bridge])
            leaving = self._words_near(bridge, chain[-1], without=text)
            arriving = self._words_near(bridge, reached, without=f"{text} {chain[-1].content}")
            if reached in chain or not leaving or len(arriving) < 2:
                return None
            used.update(self._names[chain[-1]])
            chain.append(reached)
            text = f"the {' '.join(self._chance.sample(arriving, 2))} of the {self._chance.choice(leaving)} of {text}"
        return Query(f"What is {text}?", frozenset(turn.id for turn in chain), hops)

    def _words_near(self, name: str, turn: Turn, without: str) -> list[str]:
        sentence = next((each for each in sentences(turn.content.partition("\n")[2]) if name in each), "")
        known, words = set(terms(without)), dict.fromkeys(re.findall(r"\b[a-z]{4,}\b", sentence))
        return [
            word for word in words for term in terms(word) if self._frequencies[term] in _EVERYDAY and term not in known
        ]
