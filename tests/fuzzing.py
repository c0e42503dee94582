"""What the tests with seeded random input share."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def fuzz(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


def pieced(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=12).map("".join)


DATES = pieced(
    *("in ", "last ", "next ", "ago ", "between ", "and ", "before ", "since ", "Q4 ", "week ", "years ", "days "),
    *("February ", "May ", "30 ", "31st ", "0000", "9999", "2024", "99999999999 ", "-", "/", "12", "00", " ", "٣"),
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["user", "memories", "2025-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "a" * 16]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["role", "content", "messages", "memory", "results", "created_at", "categories", "id", "text"]
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=10,
)
