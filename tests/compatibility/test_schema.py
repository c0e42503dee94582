"""A program written against a released schema keeps working."""

import pytest
from graphql import build_schema

from tests.api import public_schema
from tests.compatibility.breaking import breaking_changes
from tests.compatibility.samples import FOLDER, RELEASES

pytestmark = pytest.mark.unit

ANNOUNCED = {"0.2.0": [f"Argument Mutation.{name}(upcoming:) was removed." for name in ("importRecords", "remember")]}
"""The breaks that have their upgrade step in the changelog."""

SMALL = """
    enum Order { OLDEST, NEWEST }
    input Filter { archived: Boolean = false, tags: [String!] }
    type Query { notes(first: Int = 10, order: Order = OLDEST, filter: Filter): [String!]!, count: Int! }
"""


@pytest.mark.parametrize("release", RELEASES)
def test_nothing_that_was_released_has_been_broken(release):
    released = build_schema((FOLDER / f"schema-{release}.graphql").read_text())
    assert sorted(breaking_changes(released, public_schema())) == ANNOUNCED.get(release, [])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (", count: Int!", "", "Query.count"),
        ("count: Int!", "count: Int", "Query.count"),
        ("count:", "count(of: ID!):", "count"),
        (", NEWEST", "", "NEWEST"),
        ("first: Int = 10", "first: Int = 20", "Query.notes(first:)"),
        ("first: Int = 10", "first: Int", "Query.notes(first:)"),
        ("= OLDEST", "= NEWEST", "Query.notes(order:)"),
        ("= false", "= true", "Filter.archived"),
        ("tags: [String!]", 'tags: [String!] = ["new"]', "Filter.tags"),
    ],
)
def test_each_kind_of_break_is_caught(old, new, named):
    [change] = breaking_changes(build_schema(SMALL), build_schema(SMALL.replace(old, new)))
    assert named in change


def test_an_addition_is_no_break():
    grown = SMALL.replace("count:", "size: Int, count(of: ID = 1):").replace("NEWEST", "NEWEST, BEST")
    assert breaking_changes(build_schema(SMALL), build_schema(grown)) == []
