"""Which turns are worth keeping, and as what."""

import pytest

from crewmind.nlp.models import reader
from crewmind.sessions import storage_policy

pytestmark = pytest.mark.unit

KEEP_ABOVE = 0.3


def decide(text, keep_above):
    return storage_policy.decide(text, reader.read(text), keep_above)


@pytest.mark.parametrize(
    ("text", "kind", "category", "score"),
    [
        ("I really prefer aisle seats.", "SEMANTIC", "preference", 0.8),
        ("I don’t eat pork.", "SEMANTIC", "preference", 0.8),
        ("From now on, answer in French.", "PROCEDURAL", "instruction", 0.8),
        ("Could you remember that the gate code changed?", "SEMANTIC", "fact", 0.9),
        ("I'm vegetarian, any tips?", "SEMANTIC", "profile", 0.7),
        ("We agreed to ship on Monday.", "SEMANTIC", "decision", 0.7),
        ("I prefer tea. Remember that the gate code is 4410.", "SEMANTIC", "preference", 0.9),  # The best one's score.
        ("The courier left parcel 88 behind the depot.", "EPISODIC", None, 0.6),
        ("morgen kommt keine neue lieferung", "EPISODIC", None, 0.4),
    ],
)
def test_what_is_kept(text, kind, category, score):
    decision = decide(text, KEEP_ABOVE)
    assert (decision.keep, decision.kind, decision.category, decision.score) == (True, kind, category, score)


@pytest.mark.parametrize(
    "text", ["Thanks, sounds great!", "Never mind.", "I like it.", "I would like a receipt.", "Do I prefer tea?"]
)
def test_what_only_looks_like_a_cue_is_not_one(text):
    assert decide(text, KEEP_ABOVE).category is None


def test_small_talk_passes_and_says_why():
    decision = decide("Okay, thanks. Bye!", KEEP_ABOVE)
    assert (decision.keep, decision.kind) == (False, "WORKING")
    assert decision.reasons == ["It is small talk.", "It scores 0, below 0.3."]


def test_a_question_counts_for_less_than_the_statement():
    statement = "The courier left parcel 88 behind the depot"
    assert [decide(statement + end, 0).score for end in ".?"] == [0.6, 0.36]


def test_a_score_at_the_threshold_is_kept():
    assert [decide("I prefer tea.", threshold).keep for threshold in (0.8, 0.81)] == [True, False]
