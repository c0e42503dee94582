"""A question is no answer to itself."""

import pytest

from tests.api import contents

QUESTION, NOTE = "What is the gateway timeout?", "The gateway timeout is 45 seconds."


def say(agent, *texts):
    session = agent.start_session(space="shared")
    turns = [{"role": ("USER", "ASSISTANT")[n % 2], "content": text} for n, text in enumerate(texts)]
    agent.call("observe", "kept", sessionId=session, turns=turns)


def advice(agent, query=QUESTION):
    return agent.call("recall", "confidence { advice }", query=query)["confidence"]["advice"]


@pytest.mark.parametrize("prompt", [QUESTION, "Find out the gateway timeout."])
def test_a_run_does_not_find_the_prompt_that_it_is_serving(ada, bob, prompt):
    run = ada.in_run("chat")
    say(run, prompt)
    assert (run.recall("gateway timeout"), advice(run)) == ([], "SEARCH_MORE")
    assert contents(bob.recall("gateway timeout")) == [prompt]
    bob.write(NOTE, space="shared")
    assert (contents(run.recall(QUESTION)), advice(run)) == ([NOTE], "ANSWER")


def test_a_question_gives_confidence_only_with_its_answer(ada, bob):
    say(ada, QUESTION)
    assert advice(bob) == "SEARCH_MORE"
    say(ada.in_run("chat"), "What is the proxy's timeout?", "45 seconds.")
    assert advice(ada.in_run("chat"), "What is the proxy's timeout?") == "ANSWER"


def test_a_context_skips_what_the_runs_prompt_still_holds(ada, clock):
    run = ada.in_run("chat")
    say(run, "The gateway is in Leeds.")
    since = clock.stamp()
    say(run, NOTE)
    given = [
        contents(each.context("gateway", limits={"profile": 0}, skipRunSince=since)["memories"]) for each in (run, ada)
    ]
    assert (given[0], len(given[1])) == (["The gateway is in Leeds."], 2)
