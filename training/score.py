"""Scores the shipped reader, judge and tagger on the exam, at the server's thresholds, with no server.

.venv/bin/python -m training.score [reader] [judge] [tagger]
"""

import sys
import time
from collections import defaultdict
from statistics import median

from crewmind.core.settings import DEFAULT_NLI_MODEL
from crewmind.nlp.claims import SURE
from crewmind.nlp.facts import as_one_if_short, statements
from crewmind.nlp.models import reader, tagger
from crewmind.nlp.models.cross_encoders import judge_pairs
from crewmind.nlp.models.onnx import OnnxEmbedder, adapted
from crewmind.reading.comparison import NEIGHBOURS
from crewmind.reading.neighbours import by_likeness
from crewmind.reading.updates import among_neighbours
from crewmind_graph.facts import IN_A_PROFILE
from crewmind_graph.relations import RELATIONS
from training import examples
from training.examples import EXAM


def score_reader():
    gives_a_line, seconds = defaultdict(list), []
    adapted("reader")
    for group, text in examples.rows(EXAM, "messages.tsv"):
        began = time.thread_time()
        gives_a_line[group].append(any(fact.category in IN_A_PROFILE for fact in reader.read(text)))
        seconds.append(time.thread_time() - began)
    for group, found in sorted(gives_a_line.items()):
        _report(f"{group}: gives a line", found)
    print(f"The median message takes {1000 * median(seconds):.0f} ms of one core.")


def score_judge():
    embedder, marked = OnnxEmbedder(), defaultdict(list)
    for label, earlier, later in examples.rows(EXAM, "pairs.tsv"):
        chance = chances_outdated([earlier, later], embedder)[0]
        marked["pairs: updates" if label == "U" else "pairs: both hold"].append(chance >= SURE)
    for stream in examples.streams(EXAM):
        for n, chance in enumerate(chances_outdated([note.text for note in stream], embedder)):
            is_outdated = any(examples.outdates(later, stream[n]) for later in stream[n + 1 :])
            marked["streams: outdated notes" if is_outdated else "streams: true notes"].append(chance >= SURE)
    for group, found in sorted(marked.items()):
        _report(f"{group}, marked", found)


def score_tagger(given=None):
    """A name must have its exact words. Endings and aliases count among the relations."""
    right = defaultdict(list)
    for each in given or examples.tagged(EXAM, "names.tsv"):
        found, names = tagger.tag(each.text), [span.of(each.text) for span, _ in each.names]
        relations = {_triple(names[head], name, names[tail], ends) for head, name, tail, ends in each.relations}
        for what, ours, labelled in (
            ("names", set(found.names), set(names)),
            ("typed names", set(found.names.items()), {(span.of(each.text), type) for span, type in each.names}),
            ("relations", {_triple(f.head, f.relation, f.tail, f.ends) for f in found.relations}, relations),
        ):
            right[f"{what}: precision"] += [one in labelled for one in ours]
            right[f"{what}: recall"] += [one in ours for one in labelled]
    for figure, found in right.items():
        _report(figure, found)


def _triple(head, relation, tail, ends):
    return relation, ends, frozenset((head, tail)) if RELATIONS[relation].is_symmetric else (head, tail)


def chances_outdated(notes, embedder):
    """As the worker finds them when the notes come one by one."""
    chances, told = [0.0] * len(notes), []
    for n, note in enumerate(notes):
        own = [fact.of(note) for fact in as_one_if_short(statements(note), note)]
        for later in own:
            near = [told[at] for at in by_likeness(embedder, later, [text for _, text in told])[:NEIGHBOURS]]
            verdicts = judge_pairs(DEFAULT_NLI_MODEL, [(text, later) for _, text in near])
            for (at, _), chance in zip(near, among_neighbours(each.differs for each in verdicts), strict=True):
                chances[at] = max(chances[at], chance)
        told += [(n, text) for text in own]
    return chances


def _report(name, found):
    print(f"{name:40} {sum(found):4} of {len(found):4} {100 * sum(found) / len(found):6.1f}%")


if __name__ == "__main__":
    parts = {"reader": score_reader, "judge": score_judge, "tagger": score_tagger}
    for name in sys.argv[1:] or parts:
        parts[name]()
