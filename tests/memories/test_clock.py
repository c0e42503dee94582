from contextlib import contextmanager
from datetime import datetime, timedelta

from tests.api import ids


@contextmanager
def ahead(clock):
    clock.advance(days=400)
    try:
        yield
    finally:
        clock.advance(days=-400)


def test_a_clock_that_was_wrong_does_no_lasting_harm(admin, new_crew, clock):
    brief = admin.write("The gate code is 1234.", ttlSeconds=3600)
    with ahead(clock):
        misdated = admin.write("The depot opens at six.")
        session, _ = admin.converse(["We start on the north wall."])

    after = admin.remember("The depot has two docks.", ttlSeconds=60)
    assert abs(datetime.fromisoformat(after["createdAt"]) - clock()) < timedelta(seconds=30)
    assert admin.memory(brief), "It has most of its hour left."
    child = admin.remember("Send the van for six.", derivedFrom=[misdated])
    revised = admin.revise(misdated, "The depot opens at seven.")
    assert min(child["createdAt"], revised["createdAt"]) > admin.memory(misdated)["createdAt"]

    clock.advance(seconds=120)
    admin.work("SWEEP", "CONSOLIDATE")
    assert admin.memory(after["id"]) is None
    assert admin.call("session", "endedAt", id=session)["endedAt"]
    assert admin.retract(revised["id"])["quarantinedCount"] == 1
    assert admin.verify()["intact"]

    copy = new_crew()
    copy.call("importRecords", "added", lines=admin.call("export", "lines")["lines"])
    assert len(ids(copy.memories("id", statuses=["QUARANTINED"]))) == 1
