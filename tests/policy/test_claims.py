"""What keeps two different claims apart."""

import asyncio

import pytest

from crewmind.nlp.claims import LONGEST_JUDGED, figures, figures_differ, normalised, same_claims

pytestmark = pytest.mark.unit


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("The build is red.", "the  build\nis RED", True),
        ("Caf\u00e9 opens!", "Cafe\u0301 opens", True),
        ("The build is red.", "The build is red?", False),
        ("Run it with -v.", "Run it with -V.", False),
        ("The cap is 100 Mb.", "The cap is 100 MB.", False),
    ],
)
def test_only_case_spacing_and_a_closing_stop_are_ignored(one, other, same):
    assert (normalised(one) == normalised(other)) is same


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No numbers here.", set()),
        ("It takes five days, or 1,000 minutes.", {"5", "1000"}),
        ("From fifteen to thirty.", {"15", "30"}),
        ("Three hundred and twenty-one, or a thousand and five.", {"321", "1005"}),
        ("Between two hundred and three hundred.", {"200", "300"}),
        ("From two thousand and five thousand.", {"2000", "5000"}),
        ("One million two hundred thousand six hundred and ten.", {"1200610"}),
        ("It fell by 2.5% to $30.", {"2.5%", "$30"}),
        ("It was -4 at 09:30.", {"-4", "09:30"}),
        ("Upgrade to v2.1.", {"v2.1"}),
    ],
)
def test_figures(text, expected):
    assert figures(text) == expected


def test_figures_differ_only_when_each_has_one_that_the_other_lacks():
    assert figures_differ("The limit is 100.", "The limit is 500.")
    assert not figures_differ("The limit is 100.", "The limit is 100 for 60 seconds.")
    assert not figures_differ("The limit is 100.", "There is a limit.")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Refunds take five days.", "A refund takes 5 days.", True),
        ("Refunds take five days.", "Refunds take six days.", False),
        ("The office is in Lisbon.", "The office is in Porto.", False),
        ("We ship on Monday.", "We ship on Tuesday.", False),
        ("Then Dana paid Lee.", "Then Lee paid Dana.", False),
    ],
)
def test_one_claim_needs_the_same_particulars(judge, one, other, same):
    assert asyncio.run(same_claims(judge, one, [other])) == asyncio.run(same_claims(judge, other, [one])) == [same]


def test_a_text_that_the_model_would_cut_short_is_not_judged(judge):
    long = "The van is red. " * (LONGEST_JUDGED // 16 + 1)
    assert asyncio.run(same_claims(judge, long, [f"{long} It is red.", long.upper()])) == [False, True]
