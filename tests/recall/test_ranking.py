"""Scores and their order, from candidates alone."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from math import log

import pytest

from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import traits
from crewmind.recall.evidence import Candidate, Links, Statistics, focus, read_question, term_weight
from crewmind.recall.ranking import SEEDS, rank, seeds

pytestmark = pytest.mark.unit

NOW = datetime(2025, 3, 14, 12, tzinfo=UTC)
NO_LINKS = Links((), ())


def candidate(id, text, similarity=0.5, speaker=None, session=None, position=None, days_ago=100):
    return Candidate(
        id=id,
        similarity=similarity,
        terms=" ".join(terms(text)),
        length=len(text),
        traits=traits(text),
        speaker=speaker,
        session=session,
        position=position,
        occurred_at=(NOW - timedelta(days=days_ago)).timestamp(),
    )


def statistics(candidates):
    """As if they were the only ones with their terms, among a hundred."""
    return Statistics(100, Counter(term for each in candidates for term in set(each.terms.split())))


def ranked(query, *candidates, links=NO_LINKS, limit=10):
    return rank(read_question(query, NOW), candidates, statistics(candidates), links, limit)


def order(query, *candidates, **options):
    return [hit.id for hit in ranked(query, *candidates, **options)]


def test_no_candidates_give_no_hits():
    assert ranked("ferry") == []


def test_nearer_meaning_ranks_higher_and_the_limit_cuts_the_rest():
    pool = [candidate(id, "A boat leaves.", near) for id, near in (("far", 0.1), ("near", 0.9), ("middle", 0.5))]
    assert order("ferry", *pool) == ["near", "middle", "far"]
    assert order("ferry", *pool, limit=2) == ["near", "middle"]


def test_ties_keep_the_order_given():
    pool = [candidate(str(number), "The ferry leaves at dawn.") for number in range(40)]
    assert order("ferry", *pool, limit=40) == [each.id for each in pool]


def test_a_rare_term_counts_for_more_than_a_common_one():
    common = [candidate(f"common {number}", "We saw the harbour.") for number in range(30)]
    assert order("harbour walrus", *common, candidate("rare", "We saw the walrus."))[0] == "rare"


def test_a_terms_weight_is_bm25s():
    assert term_weight(1, 100) == pytest.approx(log(1 + 99.5 / 1.5))
    assert term_weight(200, 100) == pytest.approx(log(1 + 0.5 / 200.5))  # Counts are capped apart, so they can cross.


def test_word_order_chooses_between_texts_of_the_same_words():
    pool = candidate("lee", "Then Lee paid Dana."), candidate("dana", "Then Dana paid Lee.")
    assert order("Dana paid Lee", *pool) == ["dana", "lee"]
    assert order("Lee paid Dana", *reversed(pool)) == ["lee", "dana"]


def test_the_exact_identifier_beats_a_nearer_meaning():
    other, exact = candidate("other", "ORD-4822 was refunded.", 0.9), candidate("exact", "ORD-4821 was refunded.", 0.6)
    assert order("Was ORD-4821 refunded?", other, exact) == ["exact", "other"]


def test_the_named_speaker_chooses_between_equal_texts():
    pool = [candidate(name, "I paint lakes.", speaker=name) for name in ("Lee", "Dana")]
    assert order("What does Dana paint?", *pool) == ["Dana", "Lee"]


def test_a_named_date_prefers_what_happened_nearest_to_it():
    pool = [candidate(str(days), "The build broke.", days_ago=days) for days in (60, 8, 1)]
    assert order("What broke yesterday?", *pool) == ["1", "8", "60"]
    assert order("What broke?", *pool) == ["60", "8", "1"]


def test_a_statement_beats_a_question_in_the_same_words():
    pool = candidate("asks", "The ferry is late?"), candidate("says", "The ferry is late.")
    assert order("late ferry", *pool) == ["says", "asks"]


TALK = (
    candidate("noise", "Lunch is at noon.", 0.1),
    candidate("question", "Which vendor did we choose for the robots?", 0.8, "Lee", "talk", 0),
    candidate("reply", "Kestrel, in the end.", 0.0, "Dana", "talk", 1),
)


def test_a_reply_rises_with_its_question_and_names_the_hop():
    hits = {hit.id: hit for hit in ranked("vendor for the robots", *TALK)}
    assert hits["reply"].score > hits["noise"].score
    assert (hits["reply"].explain().path, hits["question"].explain().path) == ((("NEXT", "question"),), ())


def test_without_links_nothing_spreads():
    assert order("vendor for the robots", *TALK, links=None) == ["question", "noise", "reply"]


def test_a_derivation_brings_a_memory_in_but_never_takes_first_place():
    pool = (
        candidate("source", "The bridge is closed.", 0.9),
        candidate("noise", "Lunch is at noon.", 0.3),
        candidate("derived", "Take the ferry.", 0.1),
    )
    assert order("bridge closed", *pool) == ["source", "noise", "derived"]
    hits = ranked("bridge closed", *pool, links=Links([("derived", "source")], ()))
    assert [hit.id for hit in hits] == ["source", "derived", "noise"]
    assert hits[1].explain().path == (("DERIVED_FROM", "source"),)


def test_a_score_lies_between_0_and_1_and_is_the_sum_of_its_parts():
    hits = ranked("vendor for the robots", *TALK)
    assert len(hits) == 3
    for hit in hits:
        assert 0 < hit.score < 1
        assert sum(hit.explain().parts.values()) == pytest.approx(hit.score)
    assert ["keywords" in hit.explain().parts for hit in hits] == [hit.id == "question" for hit in hits]


def test_the_seeds_are_the_best_few():
    pool = [candidate(str(number), "A boat leaves.", number / 100) for number in range(100)]
    assert seeds(read_question("ferry", NOW), pool, statistics(pool)) == [str(99 - n) for n in range(SEEDS)]


def test_a_name_that_is_all_over_the_scope_is_embedded_as_i():
    question = read_question("What does Dana paint?", NOW)
    assert focus(question, Statistics(100, dict.fromkeys(terms("Dana"), 50))) == "What does I paint?"
    assert focus(question, Statistics(100, dict.fromkeys(terms("Dana"), 2))) == "What does Dana paint?"
