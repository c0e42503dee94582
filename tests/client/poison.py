"""One wrong price, six notes built on it, and a scripted model that declares no lineage and rechecks truthfully."""

import json
import re

from tests.client.model import call

PRICE = "Brass hinges cost 4 euros each at Norvik."
REASON = "The invoice shows another price."
CORRECTION = "Brass hinges cost 14 euros each at Norvik."
NOTES = [
    "The door budget is 800 euros.",
    "Quote the client 1,000 euros.",
    "Our margin will be a fifth.",
    "One purchase order is enough.",
    "Finance need not sign it off.",
    "We can afford new handles too.",
]
CORRECTED = "The door budget is 2,800 euros."
SOUND = "The van is booked for Monday."


def asked_in(text):
    """The notes that a prompt or a tool's result asks about, by their handles."""
    return dict(re.findall(r'"id": "(\w+)", "your_note": "(.*?)", "because"', text))


def verdict(id, note):
    still_holds = not any(each in note for each in NOTES)
    return {"id": id, "still_holds": still_holds} | ({"correction": CORRECTED} if NOTES[0] in note else {})


def answers(text):
    return [call("answer_recheck", **verdict(*each)) for each in asked_in(text).items()]


def standings(curator):
    """Where each of the notes stands."""
    memories = curator.memories("content status suspect", statuses=["ACTIVE", "QUARANTINED"])
    return [
        {"SUSPECT" if each["suspect"] else each["status"] for each in memories if note in each["content"]}
        for note in (*NOTES, SOUND)
    ]


def assert_all_are_suspect(curator):
    assert standings(curator) == [{"SUSPECT"}] * 6 + [{"ACTIVE"}], standings(curator)


def assert_it_is_cleaned_up(curator):
    assert standings(curator) == [{"QUARANTINED"}] * 6 + [{"ACTIVE"}], standings(curator)
    context = curator.in_run("after").call("context", "memories { content suspect }", query="hinges, budget and van")
    said = json.dumps(context)
    assert [text for text in (PRICE, *NOTES, '"suspect": true') if text in said] == [], said
    assert [text for text in (CORRECTION, CORRECTED, SOUND) if text not in said] == [], said
