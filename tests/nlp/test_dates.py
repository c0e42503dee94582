"""The stretches of time that a query names."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewmind.nlp.text.dates import periods, without_dates
from tests.fuzzing import DATES, fuzz

pytestmark = pytest.mark.unit

NOW = datetime(2025, 3, 14, 12, tzinfo=UTC)  # A Friday.


def period(*ends):
    return tuple(datetime.fromisoformat(each).replace(tzinfo=UTC) for each in ends)


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("2024-05-03", "2024-05-03", "2024-05-04"),
        ("2024/05", "2024-05-01", "2024-06-01"),
        ("on the 3rd of May, 2024", "2024-05-03", "2024-05-04"),
        ("May 3, 2024", "2024-05-03", "2024-05-04"),
        ("Dec. 2023", "2023-12-01", "2024-01-01"),
        ("14 March", "2025-03-14", "2025-03-15"),
        ("15 March", "2024-03-15", "2024-03-16"),  # With no year, the latest that has begun.
        ("in March", "2025-03-01", "2025-04-01"),
        ("in April", "2024-04-01", "2024-05-01"),
        ("last summer", "2024-06-01", "2024-09-01"),
        ("winter 2023", "2023-12-01", "2024-03-01"),
        ("Q4 2024", "2024-10-01", "2025-01-01"),
        ("in 2023", "2023-01-01", "2024-01-01"),
        ("today", "2025-03-14", "2025-03-15"),
        ("last night", "2025-03-13", "2025-03-14"),
        ("the day before yesterday", "2025-03-12", "2025-03-13"),
        ("on Monday", "2025-03-10", "2025-03-11"),
        ("last Friday", "2025-03-07", "2025-03-08"),
        ("this week", "2025-03-10", "2025-03-17"),
        ("last week", "2025-03-03", "2025-03-10"),
        ("the past week", "2025-03-03", "2025-03-14T12:00"),
        ("last weekend", "2025-03-08", "2025-03-10"),
        ("last month", "2025-02-01", "2025-03-01"),
        ("last year", "2024-01-01", "2025-01-01"),
        ("three days ago", "2025-03-11", "2025-03-12"),
        ("a couple of hours ago", "2025-03-14T09:30", "2025-03-14T10:30"),
        ("over the last 10 days", "2025-03-04T12:00", "2025-03-14T12:00"),
    ],
)
def test_a_phrase_names_one_period(phrase, start, end):
    assert periods(f"What broke {phrase}?", NOW) == [period(start, end)]


@pytest.mark.parametrize(
    "query",
    ["What may break?", "Order ORD-2024-05 is late", "31 February 2024", "It costs 2024", "last week of it"],
)
def test_what_only_looks_like_a_date_names_none(query):
    assert periods(query, NOW) == []


def test_two_dates_are_two_periods():
    found = periods("Compare 2024-05-03 with yesterday", NOW)
    assert found == [period("2024-05-03", "2024-05-04"), period("2025-03-13", "2025-03-14")]


def test_last_month_crosses_the_new_year():
    assert periods("last month", NOW.replace(month=1)) == [period("2024-12-01", "2025-01-01")]


def test_a_day_is_the_askers_own():
    in_auckland = NOW.astimezone(timezone(timedelta(hours=13)))
    assert periods("today", in_auckland) == [period("2025-03-14T11:00", "2025-03-15T11:00")]


def test_dates_can_be_taken_out_of_a_query():
    assert without_dates("Was ORD-4821 paid 3 May 2024 or yesterday").split() == ["Was", "ORD-4821", "paid", "or"]


@fuzz(1000)
@given(DATES, st.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30), timezones=st.just(UTC)))  # noqa: DTZ001
def test_any_text_names_only_real_periods_and_hides_no_date_before_it(text, now):
    found = periods(f"2024-05-03; {text}", now)
    assert found[0] == period("2024-05-03", "2024-05-04")
    assert all(start.timestamp() < end.timestamp() for start, end in [*found, *periods(text, now)])
