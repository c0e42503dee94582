"""Fitting quotes into a budget. A token here is a word, so that the sums can be done by eye."""

from datetime import UTC, datetime

import pytest

from crewmind.memories.frame import CLOSING, OPENING, Notice, Section
from crewmind.recall.context.packing import Alert, pack, pack_alerts
from crewmind.recall.context.quotes import Quote
from crewmind_graph.memories import Memory

pytestmark = pytest.mark.unit

FACTS, SESSION = Section.FACTS, Section.SESSION
DATE = datetime(2025, 3, 14, 9, tzinfo=UTC)


def count(text):
    return len(text.split())


def quoted(id, text, section=FACTS, place=0, **fields):
    times = {"occurred_at": DATE, "created_at": DATE}
    memory = Memory(id=id, crew="c", space="s", author="a", content=text, kind="SEMANTIC", **times)
    return Quote(memory, text, "ada", section, (place,), **fields)


def block(id, words=9, **fields):
    """It costs one more than its words."""
    return [quoted(id, " ".join([f"word{id}"] * words), **fields)]


def chosen(offered, budget, count=count):
    return [quote.memory.id for quote in pack([], "", offered, 0, budget, count).quotes]


def test_the_text_has_the_profile_then_alerts_sections_and_what_was_left_out():
    profile, fact = quoted("p", "I prefer tea.", Section.PROFILE), quoted("f", "Refunds take a day.", marks=["stale"])
    packed = pack([profile], "An alert.", {FACTS: [[fact]]}, 2, 100, count)
    assert packed.text.splitlines() == [
        *(OPENING, "# Profile", "by ada", "» I prefer tea.", "An alert."),
        *("# Facts", "14 Mar 2025 by ada", "(stale)» Refunds take a day.", "(2 left out)", CLOSING),
    ]
    assert (packed.tokens, packed.omitted) == (count(packed.text), 2)


@pytest.mark.parametrize(("budget", "fit"), [(27, 0), (28, 1), (37, 1), (38, 2), (68, 5), (1000, 20)])
def test_the_best_are_taken_until_the_budget_is_spent(budget, fit):
    """The frame, the heading, the date and the count of what is omitted take 18, and each quote 10."""
    assert chosen({FACTS: [block(n) for n in "abcdefghijklmnopqrst"]}, budget) == [*"abcdefghijklmnopqrst"[:fit]]


def test_a_full_section_does_not_starve_another():
    offered = {each: [block(f"{each[0]}{n}", section=each) for n in range(20)] for each in (SESSION, FACTS)}
    assert "".join(id[0] for id in chosen(offered, 125)) == "FFFFFSSSSS"


def test_a_quote_that_can_never_fit_is_passed_over():
    assert chosen({FACTS: [block("huge", 500), block("small")]}, 50) == ["small"]


def test_lesser_quotes_do_not_take_the_place_of_one_that_is_only_over_its_share():
    assert chosen({FACTS: [block("best", 80), block("second"), block("third")]}, 100) == ["best"]


def test_what_is_chosen_by_rank_is_shown_by_place():
    offered = {FACTS: [block("newest", place=3), block("newer", place=2), block("oldest", place=1)]}
    assert chosen(offered, 40) == ["newer", "newest"]


def test_room_to_spare_goes_to_more_of_each_memory():
    offered = {FACTS: [[quoted("a", "The part.", longer=["The part. And its passage.", "All " * 60])]]}
    texts = [pack([], "", offered, 0, budget, count).quotes[0].text for budget in (22, 40, 100)]
    assert texts == ["The part.", *offered[FACTS][0][0].longer]


def test_a_budget_too_small_for_anything_gives_nothing():
    packed = pack([], "An alert.", {FACTS: [block("a")]}, 0, 1, count)
    assert (packed.text, packed.tokens, packed.omitted) == ("", 0, 1)


def test_the_budget_holds_when_the_whole_costs_more_than_its_parts():
    def dearer_together(text):
        return count(text) + 15 * max(text.count("\n»") - 1, 0)

    assert chosen({FACTS: [block(id) for id in "abcd"]}, 58, dearer_together) == ["a", "b"]


@pytest.mark.parametrize(("budget", "fit"), [(40, 0), (60, 1), (120, 2), (360, 3), (1000, 6)])
def test_the_first_alert_of_each_sort_may_take_the_budget_and_the_rest_a_third(budget, fit):
    offered = [Alert(sort, " ".join(["word"] * 17), []) for sort in (Notice.WITHDRAWN, Notice.RECHECK) * 3]
    text, shown = pack_alerts(offered, (), budget, count)
    assert (shown, count(text) <= budget) == (offered[:fit], True)
    assert (Notice.MORE_RECHECKS in text) == (fit < 6)
