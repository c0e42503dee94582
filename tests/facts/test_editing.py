"""Taking a fact out of a text keeps every other fact on its own words."""

import pytest

from crewmind.facts.editing import edited
from crewmind.nlp.facts import statements

pytestmark = pytest.mark.unit

TEXT = "The van is red. The depot is shut.\nNoor owns billing. The van is red."


@pytest.mark.parametrize(
    ("changed", "words", "expected"),
    [
        ([0], "", "The depot is shut.\nNoor owns billing. The van is red."),
        ([1], "", "The van is red. \nNoor owns billing. The van is red."),
        ([0, 3], "", "The depot is shut.\nNoor owns billing."),
        ([0, 3], "It is a blue van.", "It is a blue van. The depot is shut.\nNoor owns billing. It is a blue van."),
        ([0, 1, 2, 3], "", ""),
    ],
)
def test_the_rest_stays(changed, words, expected):
    facts = statements(TEXT)
    text, left = edited(TEXT, facts, [facts[n] for n in changed], words, "ada")
    said = [words if n in changed else fact.of(TEXT) for n, fact in enumerate(facts)]
    assert (text, [fact.of(text) for fact in left]) == (expected, list(filter(None, said)))
