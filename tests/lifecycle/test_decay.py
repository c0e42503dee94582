"""Importance over time, and standing."""

from datetime import UTC, datetime, timedelta

import pytest

from crewmind.lifecycle.decay import current_importance, standing
from crewmind_graph.memories import Kind, Memory

pytestmark = pytest.mark.unit

WRITTEN = datetime(2025, 3, 14, tzinfo=UTC)


def memory(**fields):
    return Memory.model_construct(**{"kind": Kind.SEMANTIC, "created_at": WRITTEN, "importance": 0.8} | fields)


@pytest.mark.parametrize(
    ("fields", "days", "expected"),
    [
        ({}, 0, 0.8),
        ({}, 30, 0.4),
        ({}, 90, 0.1),
        ({}, -30, 0.8),  # A clock that is behind adds nothing.
        ({"stability": 3}, 90, 0.4),
        ({"last_used_at": WRITTEN + timedelta(days=60)}, 90, 0.4),
        ({"pinned": True}, 900, 0.8),
        ({"kind": Kind.PROCEDURAL}, 900, 0.8),
    ],
)
def test_importance_halves_in_thirty_unused_days(fields, days, expected):
    assert current_importance(memory(**fields), WRITTEN + timedelta(days=days)) == pytest.approx(expected)


@pytest.mark.parametrize(("successes", "failures", "expected"), [(0, 0, 0.5), (2, 0, 0.75), (0, 3, 0.2), (4, 4, 0.5)])
def test_standing_starts_from_one_half(successes, failures, expected):
    assert standing(memory(successes=successes, failures=failures)) == expected
