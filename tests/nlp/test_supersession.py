"""Which statements take another's place, on the benchmark's model-labelled pairs."""

from statistics import mean

import pytest

from benchmarks.updates import verdicts
from crewmind.nlp.text.supersession import overrides

pytestmark = pytest.mark.unit


def test_updates_are_told_from_facts_that_both_hold():
    found = verdicts()
    assert mean(found["tuning", "updates"].values()) > 0.85
    assert [pair for pair, taken in found["tuning", "both hold"].items() if taken] == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Always answer in French.", "From now on, reply in English.", True),
        ("Never use emoji.", "Always use emoji.", True),
        ("Always answer in French.", "Always write code in Python.", False),
        ("Never deploy in December.", "Never deploy in August.", False),
        ("Always cc Dana.", "Always cc Lee.", False),
    ],
)
def test_an_instruction_overrides_only_the_same_one(old, new, expected):
    assert overrides(new, old) is expected
