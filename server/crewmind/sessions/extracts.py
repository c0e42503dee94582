"""Summarises by choosing sentences, with no model."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from math import log, sqrt

from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.terms import words

SUMMARY_CHARACTERS = 800
LONGEST_SENTENCE = 300
CONSIDERED = 300


def extract(texts: Sequence[tuple[str | None, str]]) -> str:
    """From (speaker, text) pairs: the sentences that cover most of what recurs, without repeats, in their order."""
    lines = [(speaker, sentence) for speaker, text in texts for sentence in sentences(text)]
    wording = [set(words(sentence[:LONGEST_SENTENCE])) for _, sentence in lines]
    counts = Counter(word for each in wording for word in each)
    # A word that recurs marks a theme, unless it is in nearly every sentence.
    worth = {word: sqrt(count) * log(1 + len(lines) / count) for word, count in counts.items()}

    def gain(index: int) -> float:
        sentence = lines[index][1]
        covered = sum(sorted(worth[word] for word in wording[index])) / sqrt(min(len(sentence), LONGEST_SENTENCE) + 40)
        return covered / 2 if sentence.endswith("?") else covered

    open_lines = sorted(nlargest(CONSIDERED, range(len(lines)), key=gain))
    chosen: dict[int, str] = {}
    room = SUMMARY_CHARACTERS
    while open_lines and room > 20:
        best = max(open_lines, key=gain)
        if chosen and not gain(best):
            break
        open_lines.remove(best)
        line = _line(*lines[best])
        if len(line) < room or not chosen:
            chosen[best] = line
            room -= len(line) + 1
            worth.update(dict.fromkeys(wording[best], 0.0))
    return "\n".join(chosen[index] for index in sorted(chosen))


def _line(speaker: str | None, sentence: str) -> str:
    if len(sentence) > LONGEST_SENTENCE:
        sentence = sentence[: LONGEST_SENTENCE - 1] + "…"
    return f"{speaker}: {sentence}" if speaker and not sentence.startswith(speaker) else sentence
