"""A restore into a home that knows better takes back nothing that was withdrawn."""

import re

import pytest

from crewmind.ops.withdrawn.access import common_role
from crewmind_graph.tasks import STEP
from tests.api import contents, ids, refused
from tests.compatibility.samples import FOLDER, saved_with, unpacked
from tests.exports import EVERY_STATUS
from tests.ops.test_storage import SAMPLE, succeeds
from tests.servers import Process


def statuses(agent):
    return {each["content"]: each["status"] for each in agent.memories(statuses=EVERY_STATUS)}


def access_in(admin):
    members = {each.pop("name"): list(each.values()) for each in admin.call("agents", "name role trust disabled")}
    shape = "name policy { minIndependentSources minTrust requireReview } grants { agent { name } permission }"
    [team] = [each for each in admin.call("spaces", shape) if each["name"] == "team"]
    grants = {each["agent"]["name"]: each["permission"] for each in team["grants"]}
    return members, grants, list(team["policy"].values())


def age_by_retention(agent, kind):
    agent.configure(retention=[{"kind": kind, "days": 1e-9}])
    agent.work("SWEEP")
    agent.configure(retention=[])


def test_nothing_that_was_withdrawn_comes_back_even_if_the_old_database_is_lost(blank_home, tmp_path):
    home, backup = blank_home, tmp_path / "backup.zip"
    with home.serving() as admin:
        ada, bob, *_ = (admin.add_agent(name, "CURATOR") for name in ("ada", "bob", "cyd", "dee"))
        admin.team("team", ada="WRITE", bob="WRITE", cyd="READ", dee="WRITE")
        admin.set_policy("team", minTrust=0.5)
        root, undone, twice = ids(admin.remember_all(["Root.", "Undone.", "Twice."]))
        released, _ = ids(admin.remember_all({"content": text, "derivedFrom": [root]} for text in ("Freed.", "Held.")))
        admin.write("Expired child.", derivedFrom=[root], kind="PROCEDURAL")
        admin.write("Expired, about Kim.", subject="kim", kind="PROCEDURAL")
        admin.write("Expired, and no more.", kind="PROCEDURAL")
        admin.write("Cites.", sources=["https://example.com/forum"])
        forgotten = admin.write("Forgotten.")
        built_on = admin.write("Built on it.", derivedFrom=[forgotten])
        admin.converse(["Kim's turn."], subject="kim")
        admin.start_session(subject="kim")
        ada.remember_all((f"Ada's note {n}." for n in range(STEP + 1)), "id")
        other = admin.server.agent(admin.call("createCrew", "key", name="other")["key"])
        succeeds("backup", backup, **home.settings)

        age_by_retention(admin, "PROCEDURAL")
        assert "Expired, about Kim." not in statuses(admin)
        admin.call("eraseSubject", "id", subject="kim")
        admin.call("forget", "id", ids=[forgotten])
        admin.call("release", "id", retractionId=admin.retract(root, reason="Secret zq9.")["id"], ids=[released])
        first, _ = admin.retract(twice), admin.retract(twice)
        for retraction in (first, admin.retract(undone)):
            admin.call("undoRetraction", "id", id=retraction["id"])
        admin.add_agent("late", "CURATOR").call("retractSource", "id", source="https://example.com/forum", reason="No.")
        admin.call("updateAgent", "id", agent="bob", disabled=True)
        admin.call("updateAgent", "id", agent="cyd", role="AUDITOR", trust=0.25)
        for disabled, role in ((True, "READER"), (False, "ADMIN")):
            admin.call("updateAgent", "id", agent="dee", disabled=disabled, role=role)
        for agent, permission in (("ada", "READ"), ("bob", "NONE"), ("cyd", "WRITE")):
            admin.call("setAccess", "id", space="team", agent=agent, permission=permission)
        admin.set_policy("team", minIndependentSources=2, minTrust=0, requireReview=True)
        other.add_agent("successor", "ADMIN").call("updateAgent", "id", agent="admin", disabled=True)
        admin.call("retractAgent", "id", agent="ada", since="2001-01-01T00:00:00Z", reason="Compromised.")
    pages = sorted(home.folder.glob("objects/withdrawals/*/*"))
    assert not re.search(r"\b(zq9|kim|forum)\b", "".join(page.read_text() for page in pages))
    home.lose_database()

    (forged := pages[0].with_name("0" * 64)).write_bytes(pages[0].read_bytes())
    assert "is damaged" in home.command("restore", backup, "--replace").stderr
    forged.unlink()
    output = succeeds("restore", backup, "--replace", **home.settings)
    with home.serving() as admin:
        assert statuses(admin) == {
            **dict.fromkeys(("Root.", "Twice."), "RETRACTED"),
            **dict.fromkeys(("Held.", "Expired child.", "Cites."), "QUARANTINED"),
            **dict.fromkeys(("Freed.", "Undone.", "Expired, and no more.", "Built on it."), "ACTIVE"),
        }
        assert admin.memory(built_on, "needsReview") == {"needsReview": True}
        assert admin.call("sessions", "nodes { id }")["nodes"] == []
        assert list(statuses(ada.on(admin.server)).values()) == ["RETRACTED"] * (STEP + 1)
        assert admin.remember("Again.", sources=["https://example.com/forum"])["status"] == "QUARANTINED"
        assert admin.remember("Root.")["status"] == "QUARANTINED"
        assert access_in(admin) == (
            {
                "admin": ["ADMIN", 1, False],
                "ada": ["CURATOR", 1, False],
                "bob": ["CURATOR", 1, True],
                "cyd": ["READER", 0.25, False],
                "dee": ["CURATOR", 1, False],
            },
            {"admin": "WRITE", "ada": "READ", "cyd": "READ", "dee": "WRITE"},
            [2, 0.5, True],
        )
        for shut_out in (bob, other):
            with refused("UNAUTHENTICATED"):
                shut_out.on(admin.server).memories()
        new_admin = admin.server.agent(re.findall(r"cm_\w+", output.replace("\n", ""))[0][:67])
        assert (admin.verify()["intact"], new_admin.verify()["intact"]) == (True, True)


@pytest.mark.own_neo4j
def test_what_a_first_format_home_withdrew_survives_though_it_was_never_upgraded(tmp_path):
    """0.1.0 restored the sample into it, and then rotated Ada's key, retracted, disabled Bob and erased the chart."""
    withdrawn = FOLDER / "withdrawn-1.txz"
    home = unpacked(withdrawn, tmp_path / "home")
    succeeds("restore", SAMPLE, "--replace", home=home)
    with Process(home, background_work=False) as running:
        ada = running.server.agent(saved_with(withdrawn)["ada"])
        assert statuses(ada)["Retry twice."] == "RETRACTED"
        assert "A chart of latency." not in contents(ada.memories())
        assert {"name": "bob", "disabled": True} in running.operator.call("agents", "name disabled")
        assert running.operator.verify()["intact"]


@pytest.mark.unit
@pytest.mark.parametrize(
    ("one", "other", "common"),
    [("ADMIN", "AUDITOR", "AUDITOR"), ("CURATOR", "MEMBER", "MEMBER"), ("MEMBER", "AUDITOR", "READER")],
)
def test_two_roles_leave_what_both_allow(one, other, common):
    assert common_role(one, other) == common_role(other, one) == common
