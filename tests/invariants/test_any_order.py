"""Drives the API in random orders, against the plain model. STEPS and SEED in the environment make a long run."""

import os
from itertools import count

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from tests.api import Refused, ids
from tests.invariants.model import Crew, Memory, closure

STEPS = int(os.environ.get("STEPS", "250"))
FIRST_SEED = int(os.environ.get("SEED", "0"))
STEPS_A_CREW = 50
NAMES = ["ada", "bob", "cur", "admin"]
TTL = 3_000
EVERY_STATUS = ["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]

agents, spaces = st.sampled_from(NAMES), st.sampled_from(["private", "private", "shared", "team"])
picks = st.integers(0, 999)
with_memories = precondition(lambda self: self.model.memories)


class Machine(RuleBasedStateMachine):
    """Each rule predicts whether its call is refused, and then what one agent sees."""

    def __init__(self, new_crew, stranger, clock, steps):
        super().__init__()
        self.stranger, self.clock, self.steps = stranger, clock, steps
        self.admin = admin = new_crew()
        members = {name: admin.add_agent(name, "CURATOR" if name == "cur" else "MEMBER") for name in NAMES[:3]}
        self.agents = members | {"admin": admin}
        admin.team("team", ada="WRITE")
        self.model = Crew(("cur", "admin"), {"ada": "WRITE", "admin": "WRITE"})
        self.sessions, self.retractions, self.promoted = {}, [], set()

    @initialize(first=agents, second=agents)
    def begin_with_a_chain(self, first, second):
        """Chance alone seldom builds lineage that is several steps deep before it retracts the root."""
        self.write(first, "private", None, [], how=0)
        self.promote(first, 0, "shared")
        self.write(second, "private", None, [2], how=0)
        self.write(second, "shared", None, [4], how=0)

    def memory(self, pick):
        """Half the time one of the latest, so that lineage grows deep."""
        memories = self.model.memories[-4:] if pick % 2 else self.model.memories
        return memories[pick // 2 % len(memories)]

    def actor(self, name, memory, pick):
        """Mostly the author, since most others are refused."""
        return memory.author if pick % 3 else name

    def attempt(self, refusal, call):
        try:
            result = call()
        except Refused as error:
            assert error.code == refusal, error  # noqa: PT017 (most calls are not refused)
            return None
        assert refusal is None
        return result

    def compare(self, name):
        step = next(self.steps)
        for each in {name, NAMES[step % len(NAMES)]}:
            listed = self.agents[each].memories("id content status subject origin", statuses=EVERY_STATUS)
            seen = {(m["id"], m["content"], m["status"], m["subject"]) for m in listed if m["origin"] != "SUMMARY"}
            assert seen == {
                (m.id, m.text, m.status, m.subject) for m in self.model.memories if self.model.sees(each, m)
            }

    @rule(
        name=agents,
        space=spaces,
        subject=st.sampled_from([None, "dana"]),
        parents=st.lists(picks, max_size=2),
        how=picks,
    )
    def write(self, name, space, subject, parents, how):
        parents = list(dict.fromkeys(self.memory(pick) for pick in parents if self.model.memories))
        parents = [each for each in parents if self.model.sees(name, each) or how % 7 == 0]
        place, text, agent = (
            name if space == "private" else space,
            f"Note {len(self.model.memories)}.",
            self.agents[name],
        )
        fields = {"space": space, "subject": subject, "derivedFrom": [each.id for each in parents]}
        if how % 4 == 1 and self.model.writes(name, place):
            fields["sessionId"] = agent.start_session(space=space, subject=subject, externalId="talk")
            self.sessions[fields["sessionId"]] = name, place, subject
        else:
            subject = subject or next((each.subject for each in parents if each.subject), None)
        hidden = "NOT_FOUND" if not all(self.model.sees(name, each) for each in parents) else None
        refusal, has_ttl = hidden or self.model.refusal_to_write(name, place), how % 5 == 2
        if id := self.attempt(refusal, lambda: agent.write(text, ttlSeconds=TTL if has_ttl else None, **fields)):
            taints = {each for parent in parents for each in parent.taints}
            self.model.memories.append(
                Memory(id, text, name, place, subject, parents, has_ttl=has_ttl, quarantined_by=taints)
            )
        self.compare(name)

    @with_memories
    @rule(name=agents, pick=picks, space=st.sampled_from(["shared", "team"]))
    def promote(self, name, pick, space):
        memory = self.memory(pick)
        name = self.actor(name, memory, pick)
        if memory not in self.promoted and not memory.superseded:
            refusal = self.model.refusal_to_write(name, space) if self.model.sees(name, memory) else "NOT_FOUND"
            if result := self.attempt(refusal, lambda: self.agents[name].promote(memory.id, space=space)):
                assert result["status"] == ("REJECTED" if memory.taints else "ACCEPTED")
                if not memory.taints:
                    self.promoted.add(memory)
                    copy = Memory(
                        result["memory"]["id"], memory.text, name, space, memory.subject, [memory], is_copy=True
                    )
                    self.model.memories.append(copy)
        self.compare(name)

    @with_memories
    @rule(name=agents, pick=picks)
    def revise(self, name, pick):
        old = self.memory(pick)
        name, text = self.actor(name, old, pick), f"Version {len(self.model.memories)}."
        if self.promoted.isdisjoint(self.model.versions(old)):  # Carrying a revision to copies is not modelled.
            refusal = self.model.refusal_to_change(name, old) or ("CONFLICT" if old.superseded else None)
            if new := self.attempt(refusal, lambda: self.agents[name].revise(old.id, text)):
                old.superseded = True
                inherited = {"is_copy": old.is_copy, "has_ttl": old.has_ttl, "quarantined_by": old.taints}
                self.model.memories.append(
                    Memory(new["id"], text, name, old.space, old.subject, old.parents, old, **inherited)
                )
        self.compare(name)

    @with_memories
    @rule(name=agents, pick=picks)
    def retract(self, name, pick):
        memory = self.memory(pick)
        name = self.actor(name, memory, pick)
        refusal = self.model.refusal_to_change(name, memory)
        if made := self.attempt(refusal, lambda: self.agents[name].retract(memory.id, "id")):
            self.retractions.append(made["id"])
            self.model.retract(memory, made["id"])
        self.compare(name)

    @precondition(lambda self: self.retractions)
    @rule(name=agents, pick=picks)
    def undo(self, name, pick):
        retraction = self.retractions.pop(pick % len(self.retractions))
        self.admin.call("undoRetraction", "id", id=retraction)
        self.model.undo(retraction)
        self.compare(name)

    @with_memories
    @rule(name=agents, pick=picks)
    def erase_or_archive(self, name, pick):
        memory = self.memory(pick)
        name = self.actor(name, memory, pick)
        refusal = self.model.refusal_to_change(name, memory)
        if pick % 11 == 10:
            self.admin.call("eraseSubject", "id", subject="dana")
            self.model.erase([each for each in self.model.memories if each.subject])
            self.sessions = {id: session for id, session in self.sessions.items() if not session[2]}
        elif pick % 5 < 3:
            self.attempt(refusal, lambda: self.agents[name].call("archive", ids=[memory.id]))
        elif self.attempt(refusal, lambda: self.agents[name].forget(memory.id)):
            self.model.erase([memory])
        self.compare(name)

    @rule(name=st.sampled_from(NAMES[:3]), permission=st.sampled_from(["WRITE", "READ", "NONE"]))
    def grant(self, name, permission):
        self.admin.call("setAccess", "id", space="team", agent=name, permission=permission)
        self.model.team[name] = permission
        self.compare(name)

    @rule(name=agents, how=picks)
    def end_sessions_or_let_time_pass(self, name, how):
        if how % 2:
            self.clock.advance(seconds=TTL)
            for memory in self.model.memories:
                memory.expired |= memory.has_ttl
            if how % 4 == 1:
                self.admin.work("SWEEP", "CONSOLIDATE", "REHYDRATE")
        for id, (owner, place, _) in list(self.sessions.items())[: 1 - how % 2]:
            if self.model.writes(owner, place) and self.agents[owner].call("session", "id", id=id):
                assert self.agents[owner].end_session(id)["endedAt"]
            del self.sessions[id]
        self.compare(name)

    @with_memories
    @rule(name=agents, pick=picks)
    def read(self, name, pick):
        memory, agent, model = self.memory(pick), self.agents[name], self.model
        found = agent.memory(memory.id, "lineage { memory { id } }")
        assert (found is not None) == model.sees(name, memory)
        if found:
            ancestors = closure(memory.parents, lambda each: each.parents)
            shown = [step["memory"]["id"] for step in found["lineage"] if step["memory"]]
            assert sorted(shown) == sorted(each.id for each in ancestors if model.sees(name, each))
            assert len(found["lineage"]) == len(ancestors)
        active = [each for each in model.memories if model.sees(name, each) and each.status == "ACTIVE"]
        hits = {hit["id"] for hit in agent.recall(memory.text, "id origin", limit=100) if hit["origin"] != "SUMMARY"}
        assert {each.id for each in active if each not in self.promoted and not each.is_copy} <= hits
        assert hits <= {each.id for each in active}
        assert self.stranger.memory(memory.id) is None
        assert ids(self.stranger.recall(memory.text)) == []
        self.compare(name)

    def teardown(self):
        if self.model.memories:  # The oldest has the most descendants.
            self.retract(self.model.memories[0].author, 0)
        assert self.admin.verify()["problem"] is None


def test_the_server_agrees_with_the_model_in_any_order(new_crew, clock):
    steps, stranger = count(), new_crew()
    options = settings(
        max_examples=max(6, STEPS // 500),
        stateful_step_count=STEPS_A_CREW,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # Shrinking would replay hundreds of crews.
        suppress_health_check=list(HealthCheck),
    )
    for number in count():
        run_state_machine_as_test(
            seed(FIRST_SEED + number)(lambda: Machine(new_crew, stranger, clock, steps)), settings=options
        )
        if (done := next(steps) - number) >= STEPS:
            break
    print(f"{done:,} steps")
