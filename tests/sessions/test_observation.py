from crewmind_graph.migrations import MIGRATIONS
from tests.api import contents

SAID = ["We deploy build 88 to production tonight.", "Wait, don't deploy", "No thanks", "ok"]


def observe(agent, **where):
    return agent.call("observe", "kept memory { id expiresAt }", turns=[{"content": each} for each in SAID], **where)


def test_observe_deletes_nothing_by_default(ada, clock):
    assert [each["kept"] for each in observe(ada)] == [True, False, False, False]
    clock.advance(days=400)
    ada.work()
    assert contents(ada.memories()) == SAID


def test_a_space_may_choose_to_let_small_talk_expire(ada, clock):
    ada.configure(passingSeconds=60)
    observe(ada)
    clock.advance(seconds=61)
    assert contents(ada.memories()) == SAID[:1]


def test_turns_that_have_the_first_formats_default_expiry_are_kept(admin, ada, bob, graph, clock):
    for agent in (ada, bob):
        agent.configure(passingSeconds=86_400)
        turns = observe(agent, sessionId=agent.start_session())
        agent.revise(turns[2]["memory"]["id"], "No, thanks a lot")
        agent.write("The door code is 4411 today.", ttlSeconds=86_400)
    # Ada's space is now as format 1 left one that had chosen nothing.
    graph.run("MATCH (s:Space {owner: $id}) SET s.settings = '{}'", id=ada.call("viewer", "id")["id"])
    with graph.driver.session() as session:
        for statement in MIGRATIONS[1].data:
            session.run(f"CYPHER 25 {statement}").consume()
    clock.advance(days=2)
    admin.work("SWEEP")
    assert sorted(contents(ada.memories())) == sorted([*SAID[:2], "No, thanks a lot", "ok"])
    assert contents(bob.memories()) == SAID[:1]
    assert admin.verify()["problem"] is None
