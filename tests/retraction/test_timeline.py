"""A retraction reads what its taint can have reached, and no more of the crew's history."""

from crewmind.retraction.replay import Replay
from tests.api import ids


def test_unrelated_traffic_adds_nothing_to_a_replay(admin, ada, bob, cyd, monkeypatch):
    sizes, run = [], Replay.run
    monkeypatch.setattr(Replay, "run", lambda self, events: sizes.append(len(events)) or run(self, events))
    price = ada.write("Hinges cost 4 euros.", space="shared")
    bob.in_run("quote").memory(price)
    budget = bob.in_run("quote").write("The door budget is 800.")

    def replayed_after(requests):
        for n in range(requests):
            for agent in (ada, bob, cyd):
                agent = agent.in_run(f"{requests} {n}")
                agent.memory(agent.write(f"Shelf {n} is full."))
        sizes.clear()
        assert admin.retract(price, "suspectCount", dryRun=True) == {"suspectCount": 1}
        return max(sizes)

    # Bob's requests are summed up by the half hour, and one may end meanwhile.
    assert replayed_after(2) + 4 >= replayed_after(20)
    admin.retract(price)
    assert bob.rechecks() == [budget]


def test_doubt_is_followed_past_the_hops_that_are_read_one_by_one(admin, ada, bob, monkeypatch):
    monkeypatch.setattr("crewmind.retraction.history.MOST_HOPS", 2)
    chain = [ada.write("Hinges cost 4 euros.", space="shared")]
    for n in range(5):
        bob.in_run(f"step {n}").memory(chain[-1])
        chain.append(bob.in_run(f"step {n}").write(f"Shelf {n} is full.", space="shared"))
    bob.in_run("aside").write("Lunch is at noon.", space="shared")
    reach = admin.retract(chain[0], "suspects { id } reached(part: WITHIN_REACH) { nodes { id } }")
    assert (ids(reach["suspects"]), ids(reach["reached"]["nodes"])) == (chain[1:2], chain[2:])
