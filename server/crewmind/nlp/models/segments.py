"""How a message becomes the reader's tokens, and its output becomes segments. Training uses the same steps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import Tokenizer

from crewmind.nlp.models.embedder import Vectors
from crewmind.nlp.text.own_text import Span, own_sentences
from crewmind.nlp.text.terms import UNSPACED

LABELS = ("none", "statement", "instruction", "preference", "profile", "fact", "decision", "forget")
"""The model gives each token a logit for each of these, and one more for whether a segment starts with it."""

WINDOW = 128
_CUT_AT_A_MARK, _CUT_BETWEEN_WORDS = -1, 2
"""The least logits for a cut. With no punctuation to go by, a wrong one would part a fact from its meaning."""
_OPENING = 32
_MOST_TOKENS = 2_400
_START, _END = 0, 2
"""The ids of <s> and </s>. The latter also stands for a line break, which the tokenizer would drop."""
_ONE_WORD = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]{{2}}")
_INSEPARABLE = regex.compile(r"\w['’]|['’]\w|\S[.!?。！？]")
"""A word and its apostrophe, or the end of a sentence and its mark."""


class Token(NamedTuple):
    id: int
    span: Span | None = None
    """None for one that is only context."""
    opens_sentence: bool = False


class Segment(NamedTuple):
    """A clause or a sentence."""

    span: Span
    chances: dict[str, float]


def windows(tokenizer: Tokenizer, text: str, question: str = "") -> Iterator[list[Token]]:
    """A later window starts with the message's opening, which may say that all the rest is someone else's words."""
    asked = tokenizer.encode(question, add_special_tokens=False).ids[-_OPENING:]
    before = [Token(id) for id in (_START, *asked, *[_END, _END] * bool(asked))]
    tokens = list(_tokens(tokenizer, text))[:_MOST_TOKENS]
    opening, start = [Token(each.id) for each in tokens[:_OPENING]], 0
    while start < len(tokens):
        end = start + WINDOW
        if end < len(tokens):
            end = next((at for at in range(end, start, -1) if tokens[at].opens_sentence), end)
        yield [*before, *(opening if start else ()), *tokens[start:end], Token(_END)]
        start = end


def segments(text: str, window: Sequence[Token], logits: Vectors) -> Iterator[Segment]:
    """Each is classed by the mean of its tokens' logits."""
    spans = {at: token.span for at, token in enumerate(window) if token.span}
    places = list(spans)
    starts = [
        n
        for n, at in enumerate(places)
        if not n or window[at].opens_sentence or logits[at, -1] > _least_for_a_cut(text, spans[at].start)
    ]
    for first, last in pairwise([*starts, len(places)]):
        own = places[first:last]
        odds = np.exp(logits[own, :-1].mean(axis=0).astype(np.float64))
        chances = dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True))
        yield Segment(Span(spans[own[0]].start, spans[own[-1]].end), chances)


def is_within_a_word(text: str, at: int) -> bool:
    return bool(_ONE_WORD.match(text, at - 1))


def _tokens(tokenizer: Tokenizer, text: str) -> Iterator[Token]:
    end = 0
    for sentence in own_sentences(text):
        if end and "\n" in text[end : sentence.start]:
            yield Token(_END)
        encoded, is_first = tokenizer.encode(sentence.of(text), add_special_tokens=False), True
        for id, (start, stop) in zip(encoded.ids, encoded.offsets, strict=True):
            span = Span(sentence.start + start, sentence.start + stop)
            if piece := span.of(text).lstrip():
                yield Token(id, Span(span.end - len(piece), span.end), is_first)
                is_first = False
            else:
                yield Token(id)
        end = sentence.end


def _least_for_a_cut(text: str, at: int) -> float:
    if is_within_a_word(text, at) or _INSEPARABLE.match(text, at - 1):
        return np.inf
    return _CUT_BETWEEN_WORDS if text[max(at - 2, 0) : at + 1].replace(" ", "").isalnum() else _CUT_AT_A_MARK
