"""Exporting and importing, and a crew with something of every kind to export."""

import json
from base64 import b64encode

EVERY_STATUS = ["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]
PICTURE = bytes(range(256))


def export(agent, **arguments):
    lines, after = [], None
    while True:
        page = agent.call("export", "lines pageInfo { hasNextPage endCursor }", after=after, **arguments)
        lines += page["lines"]
        if not page["pageInfo"]["hasNextPage"]:
            return list(dict.fromkeys(lines))
        after = page["pageInfo"]["endCursor"]


def load(admin, lines):
    return admin.call("importRecords", "added present erased", lines=lines)


def of_type(lines, type):
    return [fields for fields in map(json.loads, lines) if fields["type"] == type]


def key_for(admin, name):
    return admin.server.agent(admin.call("rotateKey", "key", agent=name)["key"], name)


def live_a_little(admin, ada, bob):
    """Uses every kind of line. Returns a time before the retraction."""
    admin.team("pricing", ada="WRITE", bob="READ")
    admin.set_policy("pricing", minIndependentSources=2)
    ada.configure(foldAfterTokens=500)
    session, turns = ada.converse(["I moved to Lisbon.", "I prefer tea.\u2028Green."], subject="dana", externalId="t1")
    ada.end_session(session, outcome="SUCCESS")
    ada.start_session(subject="lee")
    first, _ = ada.share("The limit is 100 a minute.", sources=["https://example.com/limits"], tags=["api"])
    ada.revise(first, "The limit is 500 a minute.", reason="It was raised.")
    rumour, copy = ada.share("PayFlow is down.", metadata={"space": None, "n": [1, 2.5]}, entities=["payments"])
    bob.write("Switch provider.", derivedFrom=[copy], ttlSeconds=10**9)
    before = bob.remember("Wait an hour.")["createdAt"]
    ada.retract(rumour, reason="It was a rumour.")
    admin.call("retractSource", "id", source="https://example.com/forum", reason="Unreliable.")
    ada.promote(ada.write("Discounts end in March."), space="pricing")
    gone = ada.write("A note to erase.")
    ada.write("Built on the erased note.", derivedFrom=[gone])
    ada.forget(gone)
    attachment = {"data": b64encode(PICTURE).decode(), "mediaType": "image/png", "features": [0.5, 1]}
    ada.write("A chart of latency.", attachment=attachment)
    ada.call("reportOutcome", "id", id=ada.write("Retry twice.", kind="PROCEDURAL"), outcome="SUCCESS")
    ada.call("archive", ids=turns[:1])
    return before
