"""What a space's policy asks of a claim."""

import pytest

from crewmind.policy.rules import shortfalls
from crewmind.policy.witnesses import Support
from crewmind_graph.spaces import Space, SpaceType

pytestmark = pytest.mark.unit

STRICT = {"min_independent_sources": 2, "min_trust": 0.5, "require_review": True}


def reasons(sources, trust, reviewed, **policy):
    space = Space(id="s", crew="c", name="pricing", type=SpaceType.TEAM, **policy)
    return shortfalls(space, Support(sources, trust, [], is_hearsay=False), reviewed)


def test_the_default_takes_one_agents_word():
    assert reasons(sources=1, trust=0.0, reviewed=False) == []


def test_a_threshold_that_is_just_met_passes():
    assert reasons(sources=2, trust=0.5, reviewed=True, **STRICT) == []


@pytest.mark.parametrize(
    ("sources", "trust", "reviewed", "reason"),
    [
        (1, 0.5, True, "It has 1 of the 2 independent sources that 'pricing' needs."),
        (2, 0.49, True, "Its trust is 0.49, and 'pricing' needs 0.5."),
        (2, 0.5, False, "A curator must review whatever enters 'pricing'."),
    ],
)
def test_each_shortfall_is_named_with_its_figures(sources, trust, reviewed, reason):
    [given] = reasons(sources, trust, reviewed, **STRICT)
    assert given.startswith(reason)


def test_all_shortfalls_are_given_at_once():
    assert len(reasons(sources=1, trust=0.1, reviewed=False, **STRICT)) == 3
