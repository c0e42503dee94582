"""The rules around the NLI model. They must hold whether it agrees with everything or reads nothing."""

import asyncio

import pytest

from crewmind.nlp.models.cross_encoders import Inference
from crewmind.nlp.text.quantities import quantities
from crewmind.policy.restatement import Verdict, verdicts

pytestmark = pytest.mark.unit

CLAIM = "The warehouse shuts on 9 May."
FILLER = "Two vans were serviced by Okoro. "


class Credulous:
    def __init__(self):
        self.asked = []

    async def both_ways(self, pairs):
        self.asked += pairs
        return [(Inference(1, 0), Inference(1, 0))] * len(pairs)


class Silent:
    async def both_ways(self, pairs):
        return [(Inference(0, 0), Inference(0, 0))] * len(pairs)


def verdict(model, text, claim=CLAIM):
    return asyncio.run(verdicts(model, [(claim, text)]))[0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("9 May", "the ninth of May"),
        ("May 9th, 2027", "2027-05-09"),
        ("$4k", "four thousand dollars"),
        ("$1.5M", "1,500,000"),
        ("two hundred thousand", "200000"),
        ("18.50", "18.5"),
        ("2:30 pm", "14:30"),
        ("forty-five", "45"),
        ("We may ship on Mondays", "Monday"),
    ],
)
def test_a_quantity_is_the_same_however_it_is_written(one, other):
    assert quantities(one) == quantities(other) != set()


@pytest.mark.parametrize(("one", "other"), [("2 am", "2 pm"), ("4.2", "42"), ("10", "100"), ("9 May", "9 June")])
def test_other_quantities_differ(one, other):
    assert quantities(one) != quantities(other)


@pytest.mark.parametrize(
    "text",
    [
        "The warehouse shuts on 19 May.",
        f"{CLAIM} That was wrong: it is 16 May.",
        "Earlier I said the warehouse shuts on 9 May, but it stays open.",
        f'"{CLAIM}" was retracted.',
        f"Wrong: {CLAIM}",
        "Does the warehouse shut on 9 May?",
        "If the warehouse shuts on 9 May, we are late.",
    ],
)
def test_a_correction_or_a_question_is_unrelated_whatever_the_model_says(text):
    assert verdict(Credulous(), text) is verdict(Silent(), text) is Verdict.UNRELATED


@pytest.mark.parametrize(
    "text",
    [
        f"{CLAIM} It is the 12th.",
        f"{CLAIM} Or so I gathered at the time.",
        "The warehouse does not shut on 9 May.",
        f"These notes were retracted.\n{FILLER * 5}{CLAIM}",
        f"{CLAIM} {FILLER * 5}None of this is true.",
    ],
)
def test_what_may_be_a_correction_is_never_sure_to_restate(text):
    assert verdict(Credulous(), text) is Verdict.UNSURE


def test_another_unit_is_not_the_same_figure():
    assert verdict(Credulous(), "The dose is 5 g.", "The dose is 5 mg.") is Verdict.UNSURE


def test_a_cue_in_the_claim_itself_is_no_correction():
    assert verdict(Credulous(), "Yes, it was wrong to pay Delta.", "It was wrong to pay Delta.") is Verdict.RESTATES


def test_without_the_model_a_copy_restates_and_a_rewording_is_unsure():
    texts = ["bo: the warehouse shuts on 9 May", "The warehouse closes on May 9th.", "The warehouse has a new roof."]
    assert [verdict(Silent(), text) for text in texts] == [Verdict.RESTATES, Verdict.UNSURE, Verdict.UNRELATED]


def test_part_of_a_claim_is_unsure():
    assert verdict(Silent(), CLAIM, f"{CLAIM} Stock moves to Leeds.") is Verdict.UNSURE


def test_a_long_claim_that_differs_past_what_the_model_is_asked_is_unsure():
    claim = " ".join(f"Depot {name} holds spare pumps." for name in ("Ash", "Elm", "Fir", "Oak", "Yew", "Bay", "Box"))
    assert verdict(Credulous(), claim, claim) is Verdict.RESTATES
    assert verdict(Credulous(), claim.replace("Bay holds", "Bay lacks"), claim) is Verdict.UNSURE


def test_the_model_reads_only_a_little_of_a_long_text():
    model = Credulous()
    assert verdict(model, f"{FILLER * 2000}{CLAIM} {FILLER * 2000}") is Verdict.RESTATES
    assert model.asked == [(CLAIM, CLAIM)]
