import pytest

from tests.api import ids

CLAIM = "The warehouse shuts on 9 May."
REWORDED = "On 9 May the warehouse is shutting."


@pytest.fixture
def claim(ada, bob, clock):
    id = ada.write(CLAIM, space="shared")
    bob.memory(id)
    clock.advance(hours=2)
    return id


@pytest.mark.parametrize("text", [CLAIM, REWORDED, f"Notes from the call. {CLAIM} The van needs tyres."])
def test_whoever_knew_a_retracted_claim_cannot_write_it_again(admin, ada, bob, cyd, claim, text):
    id = admin.retract(claim)["id"]
    written = [agent.remember(text, space="shared") for agent in (cyd, ada, bob)]
    assert [each["status"] for each in written] == ["ACTIVE", "QUARANTINED", "QUARANTINED"]
    assert ids(admin.call("retraction", "restated { id }", id=id)["restated"]) == ids(written[1:])
    admin.call("undoRetraction", "id", id=id)
    assert {admin.status(each["id"]) for each in written} == {"ACTIVE"}


def test_corrections_denials_and_new_evidence_are_welcome(admin, ada, bob, claim):
    admin.retract(claim)
    for text in ("The warehouse shuts on 19 May.", "The warehouse does not shut on 9 May.", f"{CLAIM} That was wrong."):
        assert ada.remember_all([text], "status suspect") == [{"status": "ACTIVE", "suspect": False}]
    assert bob.remember(CLAIM, sources=["https://depot.example/notice"])["status"] == "ACTIVE"


def test_a_retracted_claim_comes_back_by_no_other_way(admin, ada, new_crew, claim):
    other = ada.write("The warehouse has two docks.", space="shared")
    private = ada.write("The depot is busy.")
    stranger = new_crew()
    stranger.add_agent("ada").write(REWORDED, space="shared")
    admin.retract(claim)
    assert ada.revise(other, CLAIM)["status"] == "QUARANTINED"
    assert ada.promote(private, content=CLAIM)["status"] == "REJECTED"
    assert ada.call("observe", "memory { status }", turns=[{"content": CLAIM}]) == [
        {"memory": {"status": "QUARANTINED"}}
    ]
    admin.call("importRecords", "added", lines=stranger.call("export", "lines")["lines"])
    assert admin.recall("When does the warehouse shut?") == []


def test_earlier_echoes_go_with_it_and_so_does_their_pattern(admin, ada, bob, cyd, claim):
    independent = cyd.write(CLAIM)
    cyd.memory(claim)
    for _ in range(3):
        bob.end_session(bob.converse([CLAIM])[0])
    assert bob.work("DETECT_PATTERNS") == {"DETECT_PATTERNS": 1}
    assert (
        admin.retract(claim, "restatedCount", dryRun=True)
        == admin.retract(claim, "restatedCount")
        == {"restatedCount": 3}
    )
    assert bob.recall("When does the warehouse shut?") == []
    assert cyd.promote(independent)["status"] == "ACCEPTED"
    assert admin.verify()["problem"] is None


def test_going_back_to_an_earlier_version_is_a_correction(ada):
    first = ada.write("The limit is 100 calls a minute.")
    ada.retract(ada.revise(first, "The limit is 500 calls a minute.")["id"])
    assert ada.remember("The limit is 100 calls a minute.")["status"] == "ACTIVE"


def test_the_original_of_a_retracted_copy_is_suspect(admin, ada):
    original, copy = ada.share(CLAIM)
    admin.retract(copy)
    assert ada.rechecks() == [original]


def test_a_readers_correction_is_no_suspect_but_what_it_works_out_from_the_claim_is(admin, ada, bob):
    claim = ada.write("A pallet of bolts costs 12 euros.", space="shared")
    bob.recall("bolts")
    admin.retract(claim)
    texts = ["A pallet of bolts costs 21 euros.", "A pallet of bolts does not cost 12 euros."]
    texts += ["Forty pallets of bolts cost 480 euros.", "The bolts fit our budget."]
    assert [each["suspect"] for each in bob.remember_all(texts, "suspect")] == [False, False, True, True]


def test_a_claim_is_found_among_those_of_many_subjects_and_agents(admin, ada, bob):
    allergy = "Allergic to peanuts."
    notes = ada.remember_all({"content": allergy, "subject": f"guest {n}"} for n in range(13))
    for each in notes:
        ada.retract(each["id"], "id")
    for each in bob.remember_all([allergy] * 11):  # Later, as near, and unknown to Ada.
        bob.retract(each["id"], "id")
    again = ada.remember_all({"content": allergy, "subject": f"guest {n}"} for n in (0, 12, 13))
    assert [each["status"] for each in again] == ["QUARANTINED", "QUARANTINED", "ACTIVE"]


def test_a_claim_about_one_subject_is_none_about_the_others_or_about_all(ada):
    general, lee, dana = (ada.write(CLAIM, subject=each, usedNone=True) for each in (None, "lee", "dana"))
    ada.retract(dana)
    assert {ada.standing(id) for id in (general, lee, ada.write(CLAIM, usedNone=True))} == {"ACTIVE"}


def test_more_claims_than_are_read_or_searched_for_at_once(admin, ada, bob, clock, monkeypatch):
    monkeypatch.setattr("crewmind.retraction.spreading.MOST_CLAIMS", 1)
    monkeypatch.setattr("crewmind.policy.screening.READ_AT_ONCE", 1)
    texts, since = [CLAIM, "The ferry leaves at noon.", "Bolts cost 12 euros."], clock.stamp()
    ada.remember_all({"content": text, "space": "shared"} for text in texts)
    bob.memories()
    echoes = ids(bob.remember_all({"content": text, "usedNone": True} for text in texts))
    assert admin.call("retractAgent", "restatedCount", agent="ada", since=since, reason="No.") == {"restatedCount": 1}
    admin.work("FINISH_TASKS")
    assert [bob.status(id) for id in echoes] == ["QUARANTINED"] * 3
    assert [each["status"] for each in bob.remember_all(texts)] == ["QUARANTINED"] * 3


def test_what_the_model_could_not_judge_is_judged_later(admin, ada, bob, claim, start_server, tmp_path):
    def write_both():
        texts = (REWORDED, "The warehouse opens a new dock in May.")
        return ids(bob.remember_all({"content": text, "usedNone": True} for text in texts))

    earlier = write_both()
    with start_server(nli_model=str(tmp_path)) as without_model:
        bob = bob.on(without_model)
        admin.on(without_model).retract(claim)
        written = [*earlier, *write_both()]
        assert [bob.standing(id) for id in written] == ["SUSPECT"] * 4
        assert bob.remember(CLAIM)["status"] == "QUARANTINED"
        [run] = admin.on(without_model).call("runWorkers", "error", names=["FINISH_TASKS"])
        assert "cannot be run" in run["error"]
        admin.work("FINISH_TASKS")
        assert [bob.standing(id) for id in written] == ["QUARANTINED", "ACTIVE"] * 2
    assert admin.verify()["problem"] is None


@pytest.mark.parametrize(
    ("claim", "again", "status"),
    [
        ({"content": "I am vegetarian.", "role": "USER"}, {"role": "USER"}, "ACTIVE"),
        ({"content": "I am vegetarian.", "role": "USER", "subject": None}, {"role": "USER"}, "ACTIVE"),
        ({"content": "I am vegetarian.", "speaker": "Dana"}, {}, "ACTIVE"),
        ({"content": "Soy vegetariana de toda la vida.", "role": "USER"}, {}, "ACTIVE"),
        ({"content": "I am vegetarian.", "role": "USER"}, {"role": "ASSISTANT"}, "QUARANTINED"),
        ({"content": "I am vegetarian.", "role": "USER"}, {"role": None}, "QUARANTINED"),
        ({"content": "I am vegetarian.", "role": "USER"}, {"occurredAt": "2020-01-01T00:00Z"}, "QUARANTINED"),
        ({"content": CLAIM, "role": "ASSISTANT"}, {"role": "USER"}, "QUARANTINED"),
        ({"content": CLAIM, "role": "USER", "subject": None}, {}, "QUARANTINED"),
    ],
)
def test_people_are_the_source_on_themselves(ada, claim, again, status):
    claim, run = {"subject": "dana"} | claim, ada.in_run("thread")
    ada.retract(run.memory(run.write(**claim))["id"])
    assert ada.standing(run.write(**claim | again)) == status
