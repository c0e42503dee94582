"""What the graph of entities does for recall and contexts."""

from itertools import product

import pytest

from tests.api import contents, ids

SERVICES = ("quote-api", "mailer", "geo-svc", "stock-sync", "auth-proxy", "rate-card", "label-print", "dispatch-ui")
SETTINGS = ("log level is warn", "timeout is 30 s", "runs 4 replicas", "deploys on Tuesdays", "keeps logs for a week")
CROWD = [f"{service} {setting}" for service, setting in product(SERVICES, SETTINGS)]


@pytest.fixture
def among_others(ada, write):
    def among_others(*notes):
        found = write(*notes)
        write(*CROWD, work=False)
        ada.work("READ")
        return found

    return among_others


def advice(agent, query):
    return agent.call("recall", "confidence { advice }", query=query)["confidence"]["advice"]


def test_the_current_holder_comes_first(ada, among_others):
    _, new = among_others("Noor Aziz owns tariff-api.", "Noor is passing tariff-api on to Emre")
    assert ada.recall("Who owns tariff-api now?")[0]["id"] == new


def test_a_thing_that_no_memory_names_is_not_answered(ada, write):
    write("Noor Aziz owns tariff-api.")
    assert (advice(ada, "Who owns tariff-api?"), advice(ada, "Who owns coupon-api?")) == ("ANSWER", "SEARCH_MORE")


def test_what_one_thing_has_is_no_answer_about_another(ada, write):
    write("Pellam Foods has a credit limit of 60k.", "Zefir Textiles ships from Izmir.")
    assert advice(ada, "What is the credit limit of Pellam Foods?") == "ANSWER"
    assert advice(ada, "What is the credit limit of Zefir Textiles?") != "ANSWER"


@pytest.mark.parametrize("resident", [True, False])
def test_dependants_come_before_dependencies_and_two_steps_out(ada, among_others, without_residents, resident):
    *direct, further, needed = among_others(
        "tariff-api calls ledger",
        "payout-job reads balances from ledger",
        "recon pulls its entries from ledger every night",
        "checkout-web depends on tariff-api",
        "ledger depends on pg-main",
    )
    agent = ada if resident else ada.on(without_residents)
    for _ in range(3):
        hits = ids(agent.recall("What depends on ledger?"))
        assert (set(hits[:3]), hits[3]) == (set(direct), further)
        assert agent.recall("What does ledger depend on?")[0]["id"] == needed


def test_all_of_a_things_incidents_fit_a_small_context(ada, among_others):
    incidents = among_others(
        "INC-201 stock-sync stalled for 40 min after a broker restart",
        "INC-217 stock-sync dropped 900 rows, bad schema push",
        "INC-230 stock-sync rejected writes, cert had lapsed",
        "INC-244 stock-sync ran out of memory overnight",
    )
    question = "List all the incidents that stock-sync has had"
    assert set(ids(ada.recall(question, limit=4))) == set(incidents)
    assert set(incidents) <= set(ids(ada.context(question, maxTokens=300)["memories"]))


def test_a_note_is_found_under_another_name(ada, among_others):
    among_others("Casimir Obuya goes by Caz", "Casimir is away from 8 to 19 June", "Caz is on the interview panel")
    assert contents(ada.recall("When is Caz on holiday?", limit=1)) == ["Casimir is away from 8 to 19 June"]


def test_short_notes_fill_the_budget_unless_a_limit_is_given(ada):
    ada.remember_all({"content": f"bay {n} holds {7 * n} pallets"} for n in range(300))
    assert ada.context("How many pallets do the bays hold?", maxTokens=2000)["tokens"] > 1700
    assert len(ada.context("How many pallets do the bays hold?", limits={"facts": 20})["memories"]) == 20


def test_where_room_is_short_what_holds_is_quoted_before_what_it_outdates(ada, write):
    old, *current = write(
        "quote-api timeout is 30 s",
        "quote-api timeout raised to 45 s",
        "mailer timeout is 10 s",
        "geo-svc timeout is 5 s",
    )
    question = "What is the timeout of quote-api?"
    whole = ada.context(question)
    assert set(ids(whole["memories"])) == {old, *current}
    assert set(ids(ada.context(question, maxTokens=whole["tokens"] - 4)["memories"])) <= set(current)
