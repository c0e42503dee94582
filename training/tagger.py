"""Trains the tagger: the names in a text, their types, the relations between them, and what a question asks for."""

import random
from itertools import combinations
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForTokenClassification

from crewmind.core.settings import MULTILINGUAL_MODEL
from crewmind.nlp.models import tags
from crewmind.nlp.models.onnx import load_tokenizer
from crewmind.nlp.models.segments import windows
from crewmind.nlp.models.tags import PAIR_LABELS, TYPES, Mood, PairLabel
from crewmind_graph.relations import SAME_AS
from training import examples
from training.adapters import add_adapters, loss_of_any, train
from training.examples import ASKED, EXAMPLES, Tagged
from training.graphs import published

BASE = MULTILINGUAL_MODEL
LAYERS = 8
"""Of its twelve. Every question passes through them."""
EPOCHS = 12
JOINED = 500
"""Texts in each epoch that are made of several examples."""
ENDINGS = [n for n, label in enumerate(PAIR_LABELS) if label and label.ends]


class Example(NamedTuple):
    ids: list[int]
    tokens: list[tuple[int, int, bool]]
    """Each one's place, its type, and whether a name starts with it."""
    pairs: list[tuple[list[int], list[int], list[int]]]
    """The places of two names, and the labels that would be right for them."""
    mood: int | None


def trained():
    tokenizer = load_tokenizer(BASE, max_tokens=512)
    model = published(AutoModelForTokenClassification, BASE, num_labels=tags.RIGHT.stop, num_hidden_layers=LAYERS)
    add_adapters(model, rank=24)
    model.pairs = torch.nn.Parameter(torch.randn(len(PAIR_LABELS), 2 * tags.PAIR_WIDTH) * 0.05)
    epochs = [_epoch(tokenizer) for _ in range(EPOCHS)]
    train(model, epochs, lambda batch, output: _loss(batch, output, model.pairs), rate=3e-3)
    return model


def _epoch(tokenizer):
    given = list(examples.tagged(EXAMPLES, "names*.tsv"))
    pools = {type: [] for type in TYPES}
    for each in given:
        for span, type in each.names:
            pools[type] += [span.of(each.text)] * span.of(each.text).isascii()
    pools = {type: sorted(set(pool)) for type, pool in pools.items()}
    varied = [_untidied(_renamed(each, pools) if random.random() < 0.4 else each) for each in given]
    notes = [each for each in varied if each.mood in (Mood.STATE, Mood.EVENT, Mood.NEITHER)]
    varied += [_joined(random.sample(notes, random.choice([2, 2, 3, 5]))) for _ in range(JOINED)]
    return [_example(tokenizer, each) for each in varied]


def _renamed(tagged, pools):
    """So that the words around a name tell that it is one. Two names of one entity are alike, so they stay."""
    if not tagged.text.isascii() or any(relation == SAME_AS for _, relation, _, _ in tagged.relations):
        return tagged
    new = {span.of(tagged.text): random.choice(pools[type]) for span, type in tagged.names}
    text, names, end = "", [], 0
    for span, type in tagged.names:
        text, name = text + tagged.text[end : span.start], new[span.of(tagged.text)]
        names.append((span._replace(start=len(text), end=len(text + name)), type))
        text, end = text + name, span.end
    return tagged._replace(text=text + tagged.text[end:], names=names)


def _untidied(tagged):
    text, chance = tagged.text, random.random()
    if text.isascii() and chance < 0.1:
        text = text.lower()
    elif text.isascii() and chance < 0.4 and not (tagged.names and tagged.names[0][0].start == 0):
        text = text[0].swapcase() + text[1:]
    if random.random() < 0.25 and not (tagged.names and tagged.names[-1][0].end == len(text) and text[-1] == "."):
        text = text.rstrip(".?") if text[-1] in ".?" else text + "."
    return tagged._replace(text=text)


def _joined(parts):
    text, names, relations = "", [], []
    for part in parts:
        text += (random.choice(" \n") if text[-1] in ".?!" else random.choice([". ", "\n", "; "])) if text else ""
        relations += [(head + len(names), name, tail + len(names), ends) for head, name, tail, ends in part.relations]
        names += [(span._replace(start=span.start + len(text), end=span.end + len(text)), t) for span, t in part.names]
        text += part.text
    return Tagged(
        text, names, relations, Mood.STATE if any(part.mood is Mood.STATE for part in parts) else Mood.NEITHER
    )


def _example(tokenizer, tagged):
    window = next(windows(tokenizer, tagged.text), [])
    tokens, places = [], {ASKED: [0]}
    for at, token in enumerate(window):
        if token.span:
            n = next((n for n, (span, _) in enumerate(tagged.names) if span.overlaps(token.span)), None)
            tokens.append((at, 0 if n is None else TYPES.index(tagged.names[n][1]), n not in places))
            if n is not None:
                places.setdefault(n, []).append(at)
    pairs = [(places[one], places[other], _labels(tagged, one, other)) for one, other in combinations(places, 2)]
    return Example(
        [token.id for token in window] or [0, 2], tokens, pairs, tagged.mood and list(Mood).index(tagged.mood)
    )


def _labels(tagged, earlier, later):
    """A name that comes twice may have its relation in either place. Examples with no mood mark no endings."""

    def same(one, other):
        return ASKED not in (one, other) and len({tagged.names[n][0].of(tagged.text) for n in (one, other)}) == 1

    exact, allowed = [], [0] + ([] if tagged.mood or earlier == ASKED else ENDINGS)
    for head, relation, tail, ends in tagged.relations:
        for is_reversed, (one, other) in enumerate(((head, tail), (tail, head))):
            ways = (False, True) if relation == SAME_AS else (bool(is_reversed),)
            labels = [PAIR_LABELS.index(PairLabel(relation, way, ends)) for way in ways]
            if (one, other) == (earlier, later):
                exact += labels
            elif same(one, earlier) and same(other, later):
                allowed += labels
    return exact or allowed


def _loss(batch, output, pair_weights):
    rows, places, types, starts = zip(*((n, *each) for n, one in enumerate(batch) for each in one.tokens), strict=True)
    own, types = output[rows, places], torch.tensor(types)
    loss = 3 * torch.nn.functional.cross_entropy(own[:, tags.TYPE], types, label_smoothing=0.01)
    if (named := types > 0).any():
        loss += binary_cross_entropy_with_logits(own[named, tags.STARTS], torch.tensor(starts).float()[named])
    if moods := [
        (n, [at for at, *_ in each.tokens], each.mood) for n, each in enumerate(batch) if each.mood is not None
    ]:
        pooled = torch.stack([output[n, own or [0], tags.MOOD].mean(0) for n, own, _ in moods])
        loss += 0.5 * loss_of_any(pooled, [[mood] for *_, mood in moods]).mean()
    if pairs := [(n, *pair) for n, each in enumerate(batch) for pair in each.pairs]:
        left = _means(output[..., tags.LEFT], [(n, earlier) for n, earlier, _, _ in pairs])
        right = _means(output[..., tags.RIGHT], [(n, later) for n, _, later, _ in pairs])
        logits = torch.cat([(left + right).relu(), left * right], -1) @ pair_weights.T
        loss += 2 * loss_of_any(logits, [labels for *_, labels in pairs]).mean()
    return loss


def _means(output, groups):
    """Over each row's tokens at those places, as one product."""
    shares = torch.zeros(len(groups), *output.shape[:2])
    for n, (row, places) in enumerate(groups):
        shares[n, row, places] = 1 / len(places)
    return shares.flatten(1) @ output.flatten(0, 1)
