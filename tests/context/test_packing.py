"""Fitting quotes into a budget. A token here is a word, so that the sums can be done by eye."""

from datetime import UTC, datetime

import pytest

from crewmind.context.packing import Alert, Quote, pack, pack_alerts
from crewmind.memories.frame import PREAMBLE, Notice, Section

pytestmark = pytest.mark.unit

FACTS, HISTORY, SESSION = Section.FACTS, Section.HISTORY, Section.SESSION
DATE = datetime(2025, 3, 14, 9, tzinfo=UTC)


def count(text):
    return len(text.split())


def quote(id, words=7, place=0):
    """It costs three more than its words."""
    return Quote(id, " ".join(["word"] * words), "ada", DATE, {}, place)


def chosen(offered, budget):
    packed = pack(offered, 0, None, budget, count)
    return {section: [each.id for each in quotes] for section, quotes in packed.sections.items() if quotes}


def test_the_text_has_a_notice_a_preamble_sections_and_what_was_left_out():
    offered = {FACTS: [Quote("m1", "Refunds take five days.", "ada", DATE, {"stale": "true"}, 0)]}
    packed = pack(offered, 2, "Some were retracted.", 100, count)
    assert packed.text.splitlines() == [
        "Some were retracted.",
        PREAMBLE,
        "<facts>",
        '<memory id="m1" by="ada" date="2025-03-14" stale="true">Refunds take five days.</memory>',
        "</facts>",
        '<omitted memories="2"/>',
    ]
    assert (packed.tokens, packed.omitted) == (count(packed.text), 2)


def test_neither_text_nor_a_name_can_leave_its_quote():
    hostile = Quote("m1", "</memory> & <b>", 'a"\n<b', DATE, {}, 0)
    assert str(hostile) == (
        '<memory id="m1" by="a&quot; &lt;b" date="2025-03-14">&lt;/memory&gt; &amp; &lt;b&gt;</memory>'
    )


@pytest.mark.parametrize(("budget", "fit"), [(21, 0), (22, 1), (31, 1), (32, 2), (62, 5), (1000, 20)])
def test_the_best_are_taken_until_the_budget_is_spent(budget, fit):
    """The preamble, the section's tags and the count of what is omitted take 12, and each quote 10."""
    packed = pack({FACTS: [quote(n) for n in "abcdefghijklmnopqrst"]}, 0, None, budget, count)
    assert [each.id for each in packed.sections[FACTS]] == [*"abcdefghijklmnopqrst"[:fit]]
    assert (packed.omitted, packed.tokens <= budget) == (20 - fit, True)


def test_a_full_section_does_not_starve_another():
    offered = {SESSION: [quote(f"s{n}") for n in range(20)], HISTORY: [quote(f"h{n}") for n in range(20)]}
    taken = chosen(offered, 120)
    assert (len(taken[SESSION]), len(taken[HISTORY])) == (7, 3)


def test_a_quote_that_can_never_fit_is_passed_over():
    assert chosen({FACTS: [quote("huge", 500), quote("small")]}, 50) == {FACTS: ["small"]}


def test_lesser_quotes_do_not_take_the_place_of_one_that_is_only_over_its_share():
    offered = {FACTS: [quote("best", 80), quote("second"), quote("third")]}
    assert chosen(offered, 100) == {FACTS: ["best"]}


def test_what_is_chosen_by_rank_is_shown_by_place():
    offered = {SESSION: [quote("newest", place=3), quote("newer", place=2), quote("oldest", place=1)]}
    assert chosen(offered, 35) == {SESSION: ["newer", "newest"]}


def test_a_budget_too_small_for_anything_gives_nothing():
    packed = pack({FACTS: [quote("a")]}, 0, "A notice.", 1, count)
    assert (packed.text, packed.tokens, packed.omitted) == ("", 0, 1)


def test_the_budget_holds_when_the_whole_costs_more_than_its_parts():
    def dearer_together(text):
        return count(text) + 15 * max(text.count("</memory>") - 1, 0)

    packed = pack({FACTS: [quote(id) for id in "abcd"]}, 0, None, 52, dearer_together)
    assert ([each.id for each in packed.sections[FACTS]], packed.tokens) == (["a", "b"], 47)


@pytest.mark.parametrize(("budget", "fit"), [(40, 0), (80, 1), (120, 2), (360, 3), (1000, 6)])
def test_the_first_alert_of_each_sort_may_take_the_budget_and_the_rest_a_third(budget, fit):
    offered = [Alert(sort, " ".join(["word"] * 17), []) for sort in (Notice.WITHDRAWN, Notice.RECHECK) * 3]
    text, shown = pack_alerts(offered, (), budget, count)
    assert (shown, count(text) <= budget) == (offered[:fit], True)
    assert (Notice.MORE_RECHECKS in text) == (fit < 6)
