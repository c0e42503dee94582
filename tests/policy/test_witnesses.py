"""Counting a claim's independent sources, and its trust, from lineage alone."""

import pytest

from crewmind.policy.witnesses import Statement, support

pytestmark = pytest.mark.unit


def says(id, author, *parents, cites="", trust=1.0, on_topic=True, **marks):
    return Statement(id, author, trust, parents, cites.split(), on_topic, **marks)


def weigh(claims, *statements):
    return support({each.id: each for each in statements}, claims.split())


def witnesses(found):
    return sorted(each.id for each in found.witnesses)


@pytest.mark.parametrize(
    ("citations", "expected"),
    [
        ([("ada", "")], 1),
        ([("ada", ""), ("bob", "")], 2),
        ([("ada", "x"), ("bob", "y")], 2),
        ([("ada", "x"), ("bob", "x")], 1),
        ([("ada", "x"), ("ada", "y")], 1),
        ([("ada", "x"), ("bob", "x y"), ("cyd", "y")], 1),  # Bob's note ties the two sources together.
        ([("ada", "x"), ("ada", "y"), ("bob", "x")], 2),
        ([("ada", "x"), ("ada", "y"), ("bob", "y")], 2),  # Ada gives way, whichever she was given first.
        ([("ada", "x"), ("ada", "y"), ("ada", "z"), ("bob", "x"), ("cyd", "x")], 2),
        ([("ada", "x"), ("ada", "y"), ("bob", "y"), ("bob", "z"), ("cyd", "x")], 3),
    ],
)
def test_each_source_needs_an_author_of_its_own(citations, expected):
    statements = [says(f"m{n}", author, cites=cites) for n, (author, cites) in enumerate(citations)]
    assert weigh(" ".join(each.id for each in statements), *statements).independent_sources == expected


def test_echoes_count_as_the_one_they_repeat():
    found = weigh("b c", says("a", "ada"), says("b", "bob", "a"), says("c", "cyd", "a"))
    assert (found.independent_sources, witnesses(found), found.is_hearsay) == (1, ["a"], False)


def test_an_echo_is_still_one_through_a_step_on_another_topic():
    found = weigh("c", says("a", "ada"), says("b", "bob", "a", on_topic=False), says("c", "cyd", "b"))
    assert (found.independent_sources, witnesses(found)) == (1, ["a"])


def test_an_echo_that_cites_a_source_of_its_own_is_a_witness():
    found = weigh("b", says("a", "ada", cites="x"), says("b", "bob", "a", cites="y"))
    assert (found.independent_sources, witnesses(found)) == (2, ["a", "b"])


def test_parents_on_other_topics_add_nothing():
    others = says("a", "ada", cites="x", on_topic=False), says("b", "bob", cites="y", on_topic=False)
    found = weigh("c", *others, says("c", "cyd", "a", "b"))
    assert (found.independent_sources, witnesses(found)) == (1, ["c"])


def test_trust_is_the_lowest_on_the_best_path():
    root = says("a", "ada", trust=0.9)
    weak, fair = says("b", "bob", "a", trust=0.2), says("c", "cyd", "a", trust=0.6)
    assert weigh("d", root, weak, says("d", "dee", "b")).trust == 0.2
    assert weigh("d", root, weak, fair, says("d", "dee", "b", "c")).trust == 0.6


def test_a_trusted_agent_lends_nothing_to_what_it_repeats():
    assert weigh("b", says("a", "ada", trust=0.1), says("b", "bob", "a")).trust == 0.1


def test_a_tainted_memory_is_no_witness_and_what_repeats_it_is_hearsay():
    found = weigh("b", says("a", "ada", cites="x", tainted=True), says("b", "bob", "a", trust=0.7))
    assert (witnesses(found), found.is_hearsay, found.trust) == (["b"], True, 0.7)


def test_those_who_built_on_one_erased_memory_count_once_and_keep_its_trust():
    stub = says("a", "ada", trust=0.3, on_topic=False, is_stub=True)
    found = weigh("b c", stub, says("b", "bob", "a"), says("c", "cyd", "a"))
    assert (found.independent_sources, found.trust) == (1, 0.3)
    found = weigh("b c", stub, says("b", "bob", "a"), says("c", "cyd", "a", cites="x"))
    assert (found.independent_sources, found.trust) == (2, 1.0)


def test_a_chain_of_any_depth_is_followed():
    chain = [says("m0", "ada"), *(says(f"m{n}", "bob", f"m{n - 1}") for n in range(1, 3000))]
    assert witnesses(weigh("m2999", *chain)) == ["m0"]
