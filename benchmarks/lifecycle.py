"""On LoCoMo: what ending sessions and archiving cost in recall, how good confidence is, and what a context holds."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks import datasets
from benchmarks.client import hit_ids
from benchmarks.recall import Loaded, questions
from benchmarks.running import arguments, operator_of, percent, table
from benchmarks.tuning.calibration import auroc, calibration_error
from crewmind.core.settings import DEFAULT_MODEL, Settings
from crewmind.nlp.models.loading import load_embedder
from crewmind.nlp.models.tokens import TokenCounter

BUDGET = 1_000


def ask_all(loaded: Sequence[Loaded]) -> tuple[list[float], list[float]]:
    """For each question, the share of its evidence found and the confidence."""
    answers = [(own, query, own.agent.recall(query.text)) for own, query in questions(loaded)]
    shares = [own.found(query, hit_ids(answer)) for own, query, answer in answers]
    return shares, [answer["confidence"]["total"] for _, _, answer in answers]


def foreign_confidence(loaded: Sequence[Loaded]) -> list[float]:
    """Each conversation is asked the next one's questions."""
    pairs = zip(loaded, [*loaded[1:], loaded[0]], strict=True)
    return [
        own.agent.recall(query.text)["confidence"]["total"] for own, other in pairs for query in other.corpus.queries
    ]


def context_shares(loaded: Sequence[Loaded]) -> list[tuple[str, float]]:
    """The baselines get their bare text counted, while a context also pays for each memory's id, author and date."""
    embedder, tokens = load_embedder(DEFAULT_MODEL), TokenCounter(Settings.model_fields["tokenizer"].default)
    shares: dict[str, list[float]] = {"`context`": [], "The most recent turns": [], "The top vectors alone": []}
    for own in loaded:
        turns = own.corpus.turns
        sizes = [tokens.count(f"{turn.content}\n") for turn in turns]
        vectors = embedder.encode([turn.content for turn in turns], query=False)

        def fitting(
            order: Iterable[int], turns: Sequence[datasets.Turn] = turns, sizes: list[int] = sizes
        ) -> list[str]:
            chosen = list(order)
            return [
                turns[n].id
                for n, used in zip(chosen, np.cumsum([sizes[n] for n in chosen]), strict=True)
                if used <= BUDGET
            ]

        for query in own.corpus.queries:
            context = own.agent.call(
                "query($text: String!, $n: Int!) { context(query: $text, maxTokens: $n) { memories { id } } }",
                text=query.text,
                n=BUDGET,
            )
            nearest = np.argsort(-(vectors @ embedder.encode([query.text], query=True)[0]))
            shares["`context`"].append(own.found(query, (memory["id"] for memory in context["memories"])))
            shares["The most recent turns"].append(query.recall(fitting(reversed(range(len(turns))))))
            shares["The top vectors alone"].append(query.recall(fitting(nearest)))
    return [(name, percent(each)) for name, each in shares.items()]


def main() -> None:
    given = arguments(__doc__).parse_args()
    with operator_of(given.url) as operator:
        loaded = [Loaded.of(operator, corpus) for corpus in datasets.locomo(given.data)]
        shares, own = ask_all(loaded)
        stages = [("Live sessions", percent(shares))]
        found = np.array(shares) > 0
        confidence = [
            (
                "AUROC, own against another conversation's questions",
                auroc(np.array(own), np.array(foreign_confidence(loaded))),
            ),
            ("Calibration error for finding evidence", calibration_error(np.array(own), found)),
        ]
        for each in loaded:
            for session in each.sessions:
                each.agent.call("mutation($id: ID!) { endSession(id: $id) { id } }", id=session)
            each.agent.call("mutation { runWorkers(names: [DETECT_PATTERNS]) { changed } }")
        stages.append(("Every session ended", percent(ask_all(loaded)[0])))
        contexts = context_shares(loaded)
        for each in loaded:
            # Asking must not make them hot again before the last question has been asked.
            each.agent.call(
                'mutation { setSpaceSettings(space: "private", settings: {rehydrateAfterReads: 9999}) { id } }'
            )
            half = random.Random(0).sample(list(each.turn_ids), len(each.turn_ids) // 2)
            each.agent.call("mutation($ids: [ID!]!) { archive(ids: $ids) }", ids=half)
        stages.append(("Then a random half archived", percent(ask_all(loaded)[0])))
    print(table(("Stage", "recall@10"), stages))
    print(table(("Confidence", "Value"), [(name, f"{value:.3f}") for name, value in confidence]))
    print(table((f"{BUDGET:,} tokens filled by", "Evidence inside, %"), contexts))


if __name__ == "__main__":
    main()
