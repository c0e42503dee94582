"""Keys, roles, crews and team spaces."""

import pytest

from tests.api import contents, ids, refused


def test_a_request_without_a_working_key_is_refused(server):
    for headers in ({}, {"Authorization": "Bearer nope"}, {"Authorization": "Basic abc"}, {"Authorization": "Bearer"}):
        body = server.http.post(f"{server.url}/graphql", json={"query": "{ __typename }"}, headers=headers).json()
        assert body["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"


def test_the_key_says_who_is_asking(ada):
    assert ada.call("viewer", "name role isOperator crew { name }") == {
        "name": "ada",
        "role": "MEMBER",
        "isOperator": False,
        "crew": {"name": "crew"},
    }


def test_keys_are_stored_hashed(admin, graph):
    issued = admin.call("createAgent", "key", name="dee", idempotencyKey="once")
    assert not graph.holds(issued["key"][3:])


def test_only_the_operator_creates_crews_and_only_admins_create_agents(admin, curator):
    with refused("FORBIDDEN"):
        admin.call("createCrew", "key", name="mine")
    with refused("FORBIDDEN", "ADMIN"):
        curator.add_agent("mole", "ADMIN")


def test_another_admin_cannot_take_over_the_operator(operator):
    deputy = operator.add_agent("deputy", "ADMIN")
    with refused("FORBIDDEN"):
        deputy.call("rotateKey", "key", agent="admin")
    with refused("FORBIDDEN"):
        deputy.call("updateAgent", "id", agent="admin", disabled=True)


def test_agent_names_are_unique_within_a_crew(admin, ada, new_crew):
    with refused("CONFLICT", "ada"):
        admin.add_agent("ada")
    assert new_crew().add_agent("ada").call("viewer", "name") == {"name": "ada"}


@pytest.mark.parametrize("operation", ["createCrew", "createAgent"])
def test_a_repeated_creation_returns_the_same_working_key(operator, operation):
    first, again = (operator.call(operation, "key agent { id }", name="twice", idempotencyKey=operation) for _ in "12")
    assert first == again
    assert operator.server.agent(again["key"]).call("viewer", "id") == first["agent"]
    with refused("CONFLICT"):
        operator.call(operation, "key", name="other", idempotencyKey=operation)


@pytest.mark.parametrize("role", ["READER", "AUDITOR"])
def test_readers_and_auditors_recall_but_do_not_write(admin, ada, role):
    id, agent = ada.write("The build takes nine minutes.", space="shared"), admin.add_agent("eve", role)
    assert ids(agent.recall("build time")) == [id]
    attempts = (
        lambda: agent.write("Mine."),
        agent.start_session,
        lambda: agent.promote(id, space="private"),
        lambda: agent.revise(id, "Other."),
        lambda: agent.retract(id),
        lambda: agent.forget(id),
        lambda: agent.call("archive", ids=[id]),
    )
    for attempt in attempts:
        with refused("FORBIDDEN"):
            attempt()


def test_a_member_changes_only_what_it_wrote_and_a_curator_anything_common(ada, bob, curator):
    id = ada.write("The office closes at six.", space="shared")
    for attempt in (lambda: bob.revise(id, "It closes at five."), lambda: bob.retract(id), lambda: bob.forget(id)):
        with refused("FORBIDDEN"):
            attempt()
    assert curator.revise(id, "The office closes at seven.")["author"] == {"name": "curator"}


def test_a_team_space_follows_its_grants_from_the_next_request(admin, ada, bob, cyd):
    admin.team("payments", ada="WRITE", bob="READ")
    id = ada.write("Refunds settle in three days.", space="payments")
    assert ids(bob.recall("refunds")) == [id]
    assert cyd.recall("refunds") == []
    with refused("FORBIDDEN", "not write"):
        bob.write("Mine.", space="payments")
    with refused("NOT_FOUND", "payments"):
        cyd.write("Mine.", space="payments")

    admin.call("setAccess", "id", space="payments", agent="bob", permission="NONE")
    assert bob.memory(id) is None
    assert bob.recall("refunds") == []
    admin.call("setAccess", "id", space="payments", agent="ada", permission="READ")
    with refused("FORBIDDEN"):
        ada.forget(id)


@pytest.mark.parametrize("name", ["private", "shared", "taken"])
def test_a_team_space_needs_a_name_of_its_own(admin, name):
    admin.team("taken")
    with refused("CONFLICT"):
        admin.team(name)


def test_a_private_space_cannot_be_granted(admin, ada):
    with refused("INVALID_INPUT"):
        admin.call("setAccess", "id", space="private", agent="ada", permission="READ")


def test_rotation_replaces_the_key_and_keeps_the_memories(ada):
    ada.write("Kept across keys.")
    renewed = ada.server.agent(ada.call("rotateKey", "key")["key"])
    with refused("UNAUTHENTICATED"):
        ada.call("viewer", "id")
    assert contents(renewed.memories()) == ["Kept across keys."]


def test_one_key_of_two_can_be_revoked(admin, ada):
    second = ada.server.agent(admin.call("rotateKey", "key", agent="ada", keepOld=True)["key"])
    first_id = ada.call("viewer", "keys { id }")["keys"][0]["id"]
    assert admin.call("revokeKeys", agent="ada", keyId=first_id) == 1
    with refused("UNAUTHENTICATED"):
        ada.call("viewer", "id")
    assert second.call("viewer", "name") == {"name": "ada"}


def test_a_member_cannot_touch_another_agents_keys(ada, bob):
    for operation, selection in (("rotateKey", "key"), ("revokeKeys", "")):
        with refused("FORBIDDEN"):
            ada.call(operation, selection, agent="bob")
    with refused("FORBIDDEN"):
        ada.call("agents", "keys { id }")


def test_disabling_and_demoting_take_effect_at_once(admin, ada):
    admin.call("updateAgent", "id", agent="ada", disabled=True)
    with refused("UNAUTHENTICATED"):
        ada.call("viewer", "id")
    admin.call("updateAgent", "id", agent="ada", disabled=False, role="READER")
    with refused("FORBIDDEN"):
        ada.write("No longer.")


def test_an_admin_cannot_lock_its_crew_out(admin):
    for change in ({"disabled": True}, {"role": "MEMBER"}):
        with refused("CONFLICT"):
            admin.call("updateAgent", "id", agent="admin", **change)
    with refused("CONFLICT"):
        admin.call("revokeKeys", agent="admin")


def test_a_new_name_loses_the_spaces_around_it(admin, operator):
    assert operator.call("createCrew", "agent { crew { name } }", name=" ops\n")["agent"]["crew"] == {"name": "ops"}
    assert admin.call("createAgent", "agent { name }", name=" ops ") == {"agent": {"name": "ops"}}
    assert admin.call("createSpace", "name", name="ops\u00a0") == {"name": "ops"}
    for operation, name in (("createAgent", "ops "), ("createSpace", " ops "), ("createSpace", " private")):
        with refused("CONFLICT"):
            admin.call(operation, "__typename", name=name)


def test_a_rotation_that_is_repeated_without_keep_old_ends_the_changeover(ada):
    first, again = (ada.call("rotateKey", "key", keepOld=True, idempotencyKey="k") for _ in "12")
    new = ada.server.agent(first["key"])
    later = ada.server.agent(new.call("rotateKey", "key", keepOld=True)["key"])
    assert first == again == new.call("rotateKey", "key", idempotencyKey="k")
    assert new.call("viewer", "name") == later.call("viewer", "name") == {"name": "ada"}
    with refused("UNAUTHENTICATED"):
        ada.call("viewer", "name")


def test_a_name_that_would_pass_for_another_is_refused(admin, ada):
    for name in ("ADA", "a\u200bda"):
        with refused("CONFLICT", "named 'ada'"):
            admin.add_agent(name)
