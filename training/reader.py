"""Trains the reader: where a message's segments start, and what each of them is."""

import random
import re
from itertools import groupby
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForTokenClassification

from crewmind.core.settings import MULTILINGUAL_MODEL
from crewmind.nlp.models.onnx import load_tokenizer
from crewmind.nlp.models.segments import LABELS, windows
from crewmind.nlp.text.own_text import Span, last_question
from training import examples
from training.adapters import add_adapters, loss_of_any, train
from training.examples import EXAMPLES, TAGS, Turn
from training.graphs import published

BASE = MULTILINGUAL_MODEL
EPOCHS = 5
JOINED = 1_400
"""Messages in each epoch that are made of several examples."""
LONG = 200
"""Messages in each epoch with one example among many plain statements."""
FILLINGS = 4
"""Of each frame in each epoch."""
JOINERS = (". ", ". ", ", ", " and ", ", and ", " but ", " btw ", ", also ", " ", "\n")
NOT_LASTING = ("none", "statement", "decision")


class Example(NamedTuple):
    ids: list[int]
    segments: list[tuple[list[int], list[int]]]
    """The places of each one's tokens, and the labels that would be right for it."""
    has_spans: bool
    """Otherwise only the whole message was labelled."""


def trained():
    tokenizer = load_tokenizer(BASE, max_tokens=512)
    model = published(AutoModelForTokenClassification, BASE, num_labels=len(LABELS) + 1)
    add_adapters(model, rank=16)
    train(model, [_epoch(tokenizer) for _ in range(EPOCHS)], _loss, rate=2e-3)
    return model


def _epoch(tokenizer):
    tagged = list(examples.turns(EXAMPLES))
    whole = [
        Turn("", text, {Span(0, len(text)): TAGS.get(label, NOT_LASTING)})
        for label, text in examples.rows(EXAMPLES, "messages.tsv")
    ]
    plain = [each for each in tagged if _is_plain(each)]
    made = [_joined(random.sample(plain, random.choice([2, 2, 2, 3, 3, 5]))) for _ in range(JOINED)]
    passing = [each for each in plain if set(each.labels.values()) == {"statement"} and each.text[-1] == "."]
    made += [_joined(_among(random.choice(plain), random.sample(passing, random.randint(5, 18)))) for _ in range(LONG)]
    made += [bare for turn in tagged if (bare := _without_its_question(turn))]
    facts = [each for turn in tagged if not turn.before for each in _own_facts(turn)]
    frames = [frame for [frame] in examples.rows(EXAMPLES, "frames.tsv")] * FILLINGS
    made += [_filled(frame, *random.choice(facts)) for frame in frames]
    return [
        *(each for turn in tagged + made for each in _examples(tokenizer, _untidied(turn), has_spans=True)),
        *(each for turn in whole for each in _examples(tokenizer, _untidied(turn), has_spans=False)),
    ]


def _is_plain(turn):
    """It means the same beside others: it is no answer, sets no scene, and asks for nothing to be forgotten."""
    is_own = turn.labels or (turn.text.endswith("?") and len(turn.text) < 70)
    sets_a_scene = "forget" in turn.labels.values() or set(turn.text) & set('\n:"')
    return turn.text.isascii() and len(turn.text) < 120 and is_own and not (sets_a_scene or turn.before)


def _joined(turns):
    text, labels = "", {}
    for turn in turns:
        if text:
            text += random.choice([" ", " ", " ", "\n"] if text[-1] in ".?!" else JOINERS)
        labels |= {Span(span.start + len(text), span.end + len(text)): label for span, label in turn.labels.items()}
        text += turn.text
    return Turn("", text, labels)


def _among(turn, others):
    at = random.randint(0, len(others))
    return [*others[:at], turn, *others[at:]]


def _without_its_question(turn):
    """Alone, an answer of a word or two says nothing that lasts. That is how the server knows to keep the question."""
    is_an_answer = turn.before.endswith("?") and turn.labels and turn.text.isascii()
    is_bare = len(turn.text.split()) <= 3 and not re.search(r"(?i)\b(?:i|im|my)\b", turn.text)
    return Turn("", turn.text, dict.fromkeys(turn.labels, NOT_LASTING)) if is_an_answer and is_bare else None


def _own_facts(turn):
    for span, label in turn.labels.items():
        if label in ("profile", "preference") and re.match(
            r"(?i)(?:i|i'm|im|i've|my) [ -~]{5,60}$", span.of(turn.text)
        ):
            yield span.of(turn.text).rstrip(".!"), "P" if label == "preference" else "F"


def _filled(frame, fact, tag):
    """A full stop just after the fact belongs to it."""
    kept = frame.replace("{+}.", f"<{tag}>{fact}.</{tag}>").replace("{+}", f"<{tag}>{fact}</{tag}>")
    return examples.parsed("", kept.replace("{}", fact))


def _untidied(turn):
    """So that neither capitals nor a full stop tells the label."""
    text, chance = turn.text, random.random()
    if chance < 0.15 and text.isascii():
        text = text.lower().removesuffix(".") or text
    elif chance < 0.4 and text.isascii():
        text = text[0].upper() + text[1:].replace(" i ", " I ") + "." * text[-1].isalnum()
    ends = {len(turn.text): len(text)}
    labels = {Span(span.start, ends.get(span.end, span.end)): label for span, label in turn.labels.items()}
    return Turn(turn.before, text, labels)


def _examples(tokenizer, turn, has_spans):
    for window in windows(tokenizer, turn.text, last_question(turn.before) or turn.before):
        sentence, keys = 0, {}
        for at, token in enumerate(window):
            if token.span:
                sentence += token.opens_sentence and has_spans
                keys[at] = sentence, next((span for span in turn.labels if span.overlaps(token.span)), None)
        segments = []
        for (_, span), places in groupby(keys, keys.get):
            label = turn.labels.get(span, "none")
            segments.append((list(places), list(map(LABELS.index, [label] if isinstance(label, str) else label))))
        if segments:
            yield Example([token.id for token in window], segments, has_spans)


def _loss(batch, logits):
    found = [(row, places, labels) for row, each in enumerate(batch) for places, labels in each.segments]
    pooled = torch.stack([logits[row, places, :-1].mean(0) for row, places, _ in found])
    loss = loss_of_any(pooled, [labels for *_, labels in found]).mean()
    tokens = [(row, at, at == places[0], labels) for row, places, labels in found for at in places]
    if tokens := [each for each in tokens if batch[each[0]].has_spans]:
        rows, places, starts, labels = map(list, zip(*tokens, strict=True))
        own = logits[rows, places]
        loss += 2 * binary_cross_entropy_with_logits(own[:, -1], torch.tensor(starts).float())
        loss += 0.5 * loss_of_any(own[:, :-1], labels).mean()  # So that a segment that is cut elsewhere is still right.
    return loss
