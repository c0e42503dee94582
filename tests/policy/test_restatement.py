"""Whether a text restates a claim, by the real judge."""

import asyncio

import pytest

from crewmind.nlp.text.quantities import only_numbers_differ, quantities
from crewmind.policy.restatement import Verdict, verdicts

pytestmark = pytest.mark.unit

CLAIM = "The warehouse shuts on 9 May."
FILLER = "Two vans were serviced by Okoro. "


@pytest.fixture
def verdict(judge):
    return lambda text, claim=CLAIM: asyncio.run(verdicts(judge, [(claim, text)]))[0]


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
def test_a_correction_or_a_question_is_unrelated(verdict, text):
    assert verdict(text) is Verdict.UNRELATED


@pytest.mark.parametrize(
    "text",
    [
        f"{CLAIM} It is the 12th.",
        f"{CLAIM} Or so I gathered at the time.",
        "The warehouse does not shut on 9 May.",
        f"These notes were retracted.\n{CLAIM}",
        pytest.param(
            f"These notes were retracted.\n{FILLER * 5}{CLAIM}",
            marks=pytest.mark.xfail(reason="The judge overlooks a heading that is far from the claim."),
        ),
        f"{CLAIM} {FILLER * 5}None of this is true.",
    ],
)
def test_what_may_be_a_correction_is_never_sure_to_restate(verdict, text):
    assert verdict(text) is not Verdict.RESTATES


@pytest.mark.parametrize("text", ["Invoice 4471 for 380 euros is late.", "Invoice 9020 for 12 euros is late."])
def test_the_same_words_with_other_figures_are_unrelated(verdict, text):
    claim = "Invoice 4471 for 830 euros is late."
    assert only_numbers_differ(claim, text)
    assert verdict(text, claim) is Verdict.UNRELATED


@pytest.mark.parametrize("text", ["The fee is 18.5 euros from 9 May.", "The fee is 18.50 euros from 09 May."])
def test_the_same_words_with_a_figure_written_otherwise_are_not_cleared(verdict, text):
    assert verdict(text, "The fee is 18.50 euros from 9 May.") is not Verdict.UNRELATED


def test_another_unit_is_not_the_same_figure(verdict):
    assert verdict("The dose is 5 g.", "The dose is 5 mg.") is not Verdict.RESTATES


def test_a_word_of_doubt_in_the_claim_itself_is_no_correction(verdict):
    assert verdict("Yes, it was wrong to pay Delta.", "It was wrong to pay Delta.") is Verdict.RESTATES


def test_in_another_language_a_copy_restates_and_a_rewording_is_unsure(verdict):
    claim = "Das Lager schließt am 9. Mai wegen der jährlichen Inventur."
    texts = [
        claim.upper().replace("SS", "ß"),
        "Wegen der jährlichen Inventur macht das Lager am 9. Mai zu.",
        "Es regnet.",
    ]
    assert [verdict(text, claim) for text in texts] == [Verdict.RESTATES, Verdict.UNSURE, Verdict.UNRELATED]


def test_part_of_a_claim_is_unsure(verdict):
    assert verdict(CLAIM, f"{CLAIM} Stock moves to Leeds.") is Verdict.UNSURE


def test_a_long_claim_that_differs_past_what_the_judge_is_asked_is_unsure(verdict):
    claim = " ".join(f"Depot {name} holds spare pumps." for name in ("Ash", "Elm", "Fir", "Oak", "Yew", "Bay", "Box"))
    assert verdict(claim, claim) is Verdict.RESTATES
    assert verdict(claim.replace("Bay holds", "Bay lacks"), claim) is Verdict.UNSURE


def test_a_claim_is_found_in_the_middle_of_a_long_text(verdict):
    assert verdict(f"{FILLER * 2000}{CLAIM} {FILLER * 2000}") is Verdict.RESTATES
