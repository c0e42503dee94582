"""Times in imported files."""

import pytest

from crewmind.transfer.files.times import day_comes_first, read_time

pytestmark = pytest.mark.unit


@pytest.mark.parametrize(
    ("text", "day_first", "expected"),
    [
        ("2025-03-14", None, "2025-03-14T00:00:00+00:00"),
        ("20250314", None, "2025-03-14T00:00:00+00:00"),
        ("2025-03-14T09:30:00-08:00", None, "2025-03-14T09:30:00-08:00"),
        ("14 March 2025 9:30 pm GMT+1", None, "2025-03-14T21:30:00+01:00"),
        ("1741944600", None, "2025-03-14T09:30:00+00:00"),
        ("1741944600000", None, "2025-03-14T09:30:00+00:00"),
        ("05/05/2025", None, "2025-05-05T00:00:00+00:00"),
        ("03.04.2025", True, "2025-04-03T00:00:00+00:00"),
        ("03/04/2025", False, "2025-03-04T00:00:00+00:00"),
        ("2025-03-04", True, "2025-03-04T00:00:00+00:00"),
    ],
)
def test_a_time_is_read_as_it_was_meant(text, day_first, expected):
    assert read_time(text, day_first).isoformat() == expected


@pytest.mark.parametrize(
    ("text", "day_first", "message"),
    [
        ("03/04/2025", None, "could be day first or month first"),
        ("14/03/2025", False, "not written month first"),
        ("14 March", None, "not a whole date"),
        ("31 February 2025", None, "not a date"),
    ],
)
def test_a_time_is_never_guessed(text, day_first, message):
    with pytest.raises(ValueError, match=message):
        read_time(text, day_first)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["01/02/2025", "14/03/2025"], True),
        (["01/02/2025", "03/14/2025"], False),
        (["01/02/2025", "2025-03-14"], None),
        (["14/03/2025", "03/14/2025"], None),
    ],
)
def test_a_column_proves_its_own_order(column, expected):
    assert day_comes_first(column) is expected
