"""Trains the judge, from pairs and from the pairs that streams of notes give."""

import random
import re
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from crewmind.core.settings import DEFAULT_NLI_MODEL
from crewmind.nlp.models.onnx import JUDGE_LABELS, OnnxEmbedder, load_tokenizer
from training import examples
from training.adapters import add_adapters, loss_of_any, train
from training.examples import EXAMPLES
from training.graphs import published

BASE = DEFAULT_NLI_MODEL
EPOCHS = 3
REACH = 64
"""Tokens that are further apart count as this far. The published model's 256 would take a third of the time."""
NEAREST = 5
NEGATIVES = 1.15
"""For each note in each epoch, drawn from the nearest earlier notes that it does not outdate."""

SAME, UPDATES, CONTRADICTS, BOTH_HOLD = range(len(JUDGE_LABELS))
CHANGED = [UPDATES, CONTRADICTS]
"""Only the pairs of claims say which."""
_LABELS = {"S": [SAME], "E": [SAME], "A": [SAME], "U": [UPDATES], "C": [CONTRADICTS], "D": CHANGED, "B": [BOTH_HOLD]}
_ABOUT_ONESELF = re.compile(r"(?:i|i'm|im|i've|my) ", re.IGNORECASE)


class Pair(NamedTuple):
    earlier: str
    later: str
    labels: list[int]


class Example(NamedTuple):
    ids: list[int]
    labels: list[int]


def trained():
    tokenizer, embedder = load_tokenizer(BASE, max_tokens=160), OnnxEmbedder()
    model = published(AutoModelForSequenceClassification, BASE)
    _start_from_inference(model)
    add_adapters(model, rank=12)
    streams = examples.streams(EXAMPLES)
    mined = [each for stream in streams for each in _mined(stream, embedder)]
    events = [note.text for stream in streams for note in stream if not note.states and re.search(r"\d\d", note.text)]
    epochs = [
        [Example(tokenizer.encode(pair.later, pair.earlier).ids, pair.labels) for pair in _epoch(mined, events)]
        for _ in range(EPOCHS)
    ]
    for layer in model.deberta.encoder.layer:
        layer.attention.self.register_forward_pre_hook(_within_reach, with_kwargs=True)
    train(model, epochs, lambda batch, logits: loss_of_any(logits, [each.labels for each in batch]).mean(), rate=7e-4)
    return model


def _within_reach(attention, arguments, options):
    table = options["rel_embeddings"]
    middle = int(table.shape[0]) // 2
    reach = attention.pos_ebd_size = REACH if torch.jit.is_tracing() else min(arguments[0].shape[1], REACH)
    return arguments, options | {"rel_embeddings": table[middle - reach : middle + reach]}


def _start_from_inference(model):
    rows = [model.config.label2id[each] for each in ("entailment", "contradiction", "contradiction", "neutral")]
    head = torch.nn.Linear(model.classifier.in_features, len(rows))
    head.weight.data, head.bias.data = model.classifier.weight.data[rows], model.classifier.bias.data[rows]
    model.classifier = head


def _mined(stream, embedder):
    """For each note: its pairs with the latest notes on the same things, and with the nearest others."""
    vectors = embedder.encode([note.text for note in stream], query=False)
    for n, note in enumerate(stream):
        related = [each for each in stream[:n] if each.states.keys() & note.states.keys()]
        nearest = (stream[at] for at in np.argsort(-vectors[:n] @ vectors[n]))
        others = [each for each in nearest if each not in related][:NEAREST]
        yield (
            [Pair(each.text, note.text, _labels(note, each)) for each in related[-3:]],
            [Pair(each.text, note.text, [BOTH_HOLD]) for each in others],
        )


def _labels(later, earlier):
    return CHANGED if examples.outdates(later, earlier) else [SAME, BOTH_HOLD]


def _epoch(mined, events):
    pairs = [*_listed(), *map(_another_event, random.sample(events, min(len(events), 300)))]
    for related, others in mined:
        count = min(int(NEGATIVES + random.random()), len(others))
        drawn = sorted(range(len(others)), key=lambda rank: random.random() * (1 + rank))[:count]
        pairs += [*related, *(others[rank] for rank in drawn)]
    return [_with_voices(pair) if random.random() < 0.3 else pair for pair in pairs]


def _another_event(text):
    """The same words with other numbers tell of another order, ticket or day."""
    renumbered = re.sub(r"\d+", lambda found: str(int(found[0]) + random.randint(1, 9)), text)
    return Pair(text, renumbered, [BOTH_HOLD])


def _listed():
    for label, earlier, later in examples.rows(EXAMPLES, "pairs-changes.tsv"):
        yield Pair(earlier, later, CHANGED if label == "U" else _LABELS[label])
    for label, earlier, later in examples.rows(EXAMPLES, "pairs-claims*.tsv"):
        yield Pair(earlier, later, _LABELS[label])
        if label in "SE" and random.random() < 0.5:  # A claim does not say all that a fuller text does.
            yield Pair(later, earlier, [SAME if label == "S" else BOTH_HOLD])


def _with_voices(pair):
    """As the server marks texts of two speakers. What each says of themselves then both holds."""
    is_personal = [bool(_ABOUT_ONESELF.match(text)) for text in pair[:2]]
    if any(is_personal) and not all(is_personal) and pair.labels != [BOTH_HOLD]:
        return pair
    return Pair(f"A: {pair.earlier}", f"B: {pair.later}", [BOTH_HOLD] if all(is_personal) else pair.labels)
