"""A time keeps its writer's offset, and days are the writer's."""

from datetime import datetime, timedelta, timezone

from tests.api import contents, ids
from tests.exports import export, key_for, load
from tests.servers import crewmind

EVENING = "2026-03-24T20:19:00-07:00"
LEASE = "We signed the lease today."


def test_a_day_is_the_writers(ada, without_residents):
    lease = ada.write("We signed the lease.", occurredAt=EVENING)
    hall = ada.write("We painted the hall.", occurredAt="2026-03-25T06:00:00+09:00")  # Six hours before the lease.
    for asker in (ada.on(without_residents), ada, ada, ada):
        assert ids(asker.recall("What happened on 24 March 2026?"))[0] == lease
        assert ids(asker.recall("What happened on 25 March 2026?"))[0] == hall


def test_a_context_gives_the_writers_date(ada):
    ada.write(LEASE, occurredAt=EVENING)
    assert "24 Mar 2026 by ada" in ada.context("What happened on 24 March 2026?")["text"]


def test_yesterday_is_the_writers(ada):
    now = datetime.fromisoformat(ada.remember("The kettle is new.", occurredAt="2020-01-01T00:00:00Z")["createdAt"])
    zone = timezone(timedelta(hours=-13 if now.hour < 12 else 13))  # Where the date is not UTC's.
    noon = now.astimezone(zone).replace(hour=12)
    for back, place in enumerate(["the lake", "the zoo", "the mill"]):
        ada.write(f"We went to {place}.", occurredAt=(noon - timedelta(days=back)).isoformat())
    assert contents(ada.recall("Where did we go yesterday?"))[0] == "We went to the zoo."


def test_the_offset_goes_wherever_the_time_does(admin, ada, new_crew):
    ada.share(LEASE, occurredAt=EVENING)
    ada.retract(ada.write("We rent."), correction="We own.", occurredAt=EVENING)
    ada.call("observe", "__typename", turns=[{"content": "I signed the lease for the flat.", "occurredAt": EVENING}])
    assert ada.memories("occurredAt") == [{"occurredAt": EVENING}] * 4
    assert admin.verify()["problem"] is None

    other = new_crew()
    load(other, export(admin, wholeCrew=True))
    assert key_for(other, "ada").memories("occurredAt") == [{"occurredAt": EVENING}] * 4
    assert other.verify()["problem"] is None


def test_an_instant_at_another_offset_is_the_same_input(ada, tmp_path):
    in_utc = "2026-03-25T03:19:00Z"
    assert len({ada.write(LEASE, occurredAt=each, idempotencyKey="once") for each in (EVENING, in_utc)}) == 1
    for each in (EVENING, in_utc):
        (tmp_path / "notes.csv").write_text(f"content,date\nWe moved in.,{each}\n")
        crewmind("import", tmp_path / "notes.csv", url=ada.server.url, key=ada.key, home=tmp_path).check_returncode()
    assert ada.memories("occurredAt") == [{"occurredAt": EVENING}] * 2
