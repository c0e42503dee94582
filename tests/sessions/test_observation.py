"""Deciding which turns to keep as they arrive."""

from tests.api import contents

OBSERVED = {
    "Hi there, thanks!": (False, "WORKING"),
    "I really prefer aisle seats on long flights.": (True, "SEMANTIC"),
    "I don't like coriander.": (True, "SEMANTIC"),
    "My daughter's name is Imani.": (True, "SEMANTIC"),
    "From now on, reply in French.": (True, "PROCEDURAL"),
    "Can you remember that I'm allergic to nuts?": (True, "SEMANTIC"),
    "I'm vegetarian, any tips?": (True, "SEMANTIC"),
    "I don't eat pork": (True, "SEMANTIC"),
    "I'm diabetic.": (True, "EPISODIC"),
    "I would like a refund for order 12": (True, "EPISODIC"),
    "Do you think I prefer tea?": (False, "WORKING"),
    "The flight to Oslo on 12 May was cancelled.": (True, "EPISODIC"),
    "Die Lieferung kommt erst nächste Woche an.": (True, "EPISODIC"),
}


def test_observe_decides_for_each_turn_and_says_why(ada, clock):
    session = ada.start_session(subject="kim")
    turns = [{"content": text, "speaker": "user"} for text in OBSERVED]
    decided = ada.call("observe", "kept kind reasons memory { kind subject }", turns=turns, sessionId=session)
    assert [(each["kept"], each["kind"]) for each in decided] == list(OBSERVED.values())
    assert all(each["reasons"] and each["memory"] == {"kind": each["kind"], "subject": "kim"} for each in decided)
    assert len(ada.context("anything", "session { id }", sessionId=session)["session"]) == len(OBSERVED)
    episode = ada.end_session(session)["episode"]
    clock.advance(days=2)
    assert contents(ada.memories()) == [*(text for text, (kept, _) in OBSERVED.items() if kept), episode["content"]]


def test_the_threshold_for_keeping_is_the_spaces(ada):
    ada.configure(keepAbove=0.75)
    turns = [{"content": "The flight to Oslo on 12 May was cancelled."}]
    assert ada.call("observe", "kept", turns=turns) == [{"kept": False}]
    assert ada.call("observe", "kept", turns=turns, space="shared") == [{"kept": True}]
