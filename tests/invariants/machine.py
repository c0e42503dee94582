"""One crew that takes random steps. Each predicts whether its call is refused, and then what agents see."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pytest

from crewmind.store.texts import STAND_IN
from tests.api import Refused, ids
from tests.exports import EVERY_STATUS
from tests.invariants.entities import Entities
from tests.invariants.model import Crew, Memory, closure, with_earlier_versions
from tests.invariants.suspicion import Suspicion

NAMES = ["ada", "bob", "cur", "admin"]
SUBJECTS = ["dana", "kim", "noor"]
TTL = 3_000
RETENTION = [{"kind": "SEMANTIC", "days": 0.9 * TTL / 86_400}]
POLICIES = {
    "open": {"requireReview": False, "minIndependentSources": 1},
    "review": {"requireReview": True, "minIndependentSources": 1},
    "corroborate": {"requireReview": False, "minIndependentSources": 2},
}
WORKERS = ["FINISH_TASKS", "SWEEP", "CONSOLIDATE", "ARCHIVE", "REHYDRATE"]
# Unlike each other, so that no note restates another.
WORDS = """anchor violin glacier pepper tractor opera lantern falcon invoice marble cactus helmet orbit walnut canal
    chess velvet turbine monk tulip subway cobalt pillow harvest enzyme trumpet desert passport oyster ladder comet
    wallet bamboo referee syrup magnet castle zebra kettle poem volcano button diesel spider library mustard kayak
    algebra chimney perfume""".split()  # noqa: SIM905

STEPS = {}


def step(weight):
    return lambda method: STEPS.setdefault(method, weight) and method


class Machine:
    def __init__(self, seed, admin, stranger, clock, home, other_servers=()):
        self.other_servers = other_servers
        self.chance, self.stranger, self.clock, self.home = random.Random(seed), stranger, clock, home
        members = {name: admin.add_agent(name, "CURATOR" if name == "cur" else "MEMBER") for name in NAMES[:3]}
        # The checks read everything, so they have a run of their own, in which nothing is written.
        self.agents = {name: agent.in_run("checks") for name, agent in (members | {"admin": admin}).items()}
        self.admin = self.agents["admin"]
        admin.team("team", ada="WRITE")
        self.model = Crew(("cur", "admin"), {"ada": "WRITE", "admin": "WRITE"})
        self.suspicion = Suspicion(self.model.memories)
        self.entities = Entities(seed, self.model)
        self.sessions, self.retractions, self.promoted, self.pending = {}, [], set(), {}
        self.approved = set()
        self.runs = dict.fromkeys(NAMES, 0)
        self.log, self.taken = [f"Seed {seed}"], []

    def begin(self):
        """Chance alone seldom builds chains that are several steps deep before it retracts their root."""
        first, second, third = self.chance.sample(NAMES, 3)
        with self.logged():
            self.propose(first, self.store(first, "private"), "shared")
            self.store(second, "private", parents=self.model.memories[-1:])
            self.store(second, "shared", parents=self.model.memories[-1:])
            for name, space in ((third, "shared"), (first, "shared"), (second, "private")):
                self.give(name, run := self.run_of(name), self.model.memories[-1])
                self.store(name, space, run=run)
            if self.chance.random() < 0.6:
                root = self.chance.choice(self.model.memories[:4])
                self.retract(root.author, root)

    def take_steps(self, count, only=None):
        """A step that has nothing to act on returns False, and does not count."""
        goal = len(self.taken) + count
        steps = {method: weight for method, weight in STEPS.items() if not only or method.__name__ in only}
        while len(self.taken) < goal:
            [method], name = self.chance.choices(list(steps), list(steps.values())), self.chance.choice(NAMES)
            with self.logged():
                with self.workers_running(self.chance.sample(WORKERS, 2) if self.chance.random() < 0.15 else []):
                    if method(self, name) is False:
                        continue
                self.taken.append(method.__name__)
                self.follow_promotions()
                self.compare(NAMES[len(self.taken) % len(NAMES)])
                self.compare_recalled(self.agents["ada"])
                self.compare_servers(NAMES[len(self.taken) // 10 % len(NAMES)])

    def end(self):
        with self.logged():
            self.retract(self.model.memories[0].author, self.model.memories[0])  # It has the most descendants.
            self.work("FINISH_TASKS")
            self.follow_promotions()
            self.compare(*NAMES)
            self.review(self.chance.choice(NAMES))
            assert self.admin.call("tasks", "id") == []
            self.verify()

    def try_each_policy(self):
        """A short run may never happen to write under one."""
        with self.logged():
            for policy in POLICIES:
                self.model.policy = policy
                self.admin.set_policy("team", **POLICIES[policy])
                self.store("admin", "team", run="last")

    def undo_all(self):
        with self.logged():
            while self.retractions:
                self.undo("admin")
                self.follow_promotions()
                self.compare(self.chance.choice(NAMES))
            self.compare(*NAMES)

    def move_to(self, server):
        self.agents = {name: agent.on(server) for name, agent in self.agents.items()}
        self.admin = self.agents["admin"]

    def verify(self):
        problem = self.admin.verify()["problem"]
        assert problem is None or problem["memoryId"] in [each.id for each in self.model.memories if each.lost]

    # What the steps share

    @contextmanager
    def logged(self):
        try:
            yield
        except Exception as error:
            error.add_note("\n".join(self.log))
            raise

    def note(self, *what):
        self.log.append(" ".join(map(str, what)))

    @contextmanager
    def workers_running(self, names):
        if names:
            self.note("meanwhile:", *names)
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(self.work, *names) if names else None
            self.working = working
            yield
            self.await_workers()

    def await_workers(self):
        if self.working:
            self.working.result()

    def work(self, *names):
        """Only bringing a lost text back may fail."""
        may_fail = {"REHYDRATE"} if any(each.lost for each in self.model.memories) else set()
        runs = self.admin.call("runWorkers", "name error", names=names)
        assert [run for run in runs if run["error"] and run["name"] not in may_fail] == []

    def pick(self, among=None):
        """Half the time one of the latest, so that lineage grows deep."""
        memories = self.model.memories if among is None else among
        return self.chance.choice(memories[-4:] if self.chance.random() < 0.5 else memories)

    def actor(self, name, memory):
        """Mostly the author, since most others are refused."""
        return memory.author if self.chance.random() < 0.7 else name

    def run_of(self, name):
        """Often a new one, or soon every note would be exposed to every other, and none would have to be clear."""
        self.runs[name] += self.chance.random() < 0.4
        return f"run {self.runs[name]}"

    def witness(self, memory):
        """An agent that can read it."""
        return self.agents[memory.space if memory.space in NAMES else "admin"]

    def attempt(self, refusal, call):
        try:
            result = call()
        except Refused as error:
            assert error.code == refusal, error  # noqa: PT017 (most calls are not refused)
            self.note("  refused:", refusal)
            return None
        assert refusal is None
        return result

    def confinement(self, subject):
        """What the next request about the subject is confined to, if anything."""
        return subject if self.chance.random() < 0.6 else None

    @contextmanager
    def acting(self, name, within):
        """A confined agent must change nothing outside its subject, even once all that it set off is done."""

        def outside():
            self.await_workers()
            self.work("FINISH_TASKS", "SWEEP")
            selection = "id subject origin status suspect stale needsReview pinned"
            found = (
                each for agent in self.agents.values() for each in agent.memories(selection, statuses=EVERY_STATUS)
            )
            return {each["id"]: each for each in found if each["subject"] != within and each["origin"] != "SUMMARY"}

        if within:
            self.note("  confined to", within)
        before = within and outside()
        yield self.agents[name].confined(within)
        assert not within or outside() == before

    def new_text(self):
        number = len(self.model.memories)
        return f"{WORDS[number % len(WORDS)].title()} {number}."

    def compare(self, *names):
        must, may = self.suspicion.must(), self.suspicion.may()
        for name in names:
            listed = self.agents[name].memories(
                "id content status subject origin pinned suspect withinReach", statuses=EVERY_STATUS
            )
            listed = {each["id"]: each for each in listed if each["origin"] != "SUMMARY"}
            seen = [each for each in self.model.memories if self.model.sees(name, each)]
            assert {id: (m["content"], m["status"], m["subject"], m["pinned"]) for id, m in listed.items()} == {
                m.id: (STAND_IN if m.lost else m.text, m.status, m.subject, m.pinned) for m in seen
            }
            for each in seen:
                suspect, within_reach = listed[each.id]["suspect"], listed[each.id]["withinReach"]
                assert suspect or not self.suspicion.must_be_asked(each), f"{each} must be suspect"
                assert (within_reach is not None) == (name in self.model.curators)
                assert suspect or within_reach is not False or not must[each], f"{each} must be exposed"
                assert may[each] or not (suspect or within_reach), f"{each} must not be exposed"
            self.entities.compare(name, self.agents[name], SUBJECTS)

    def compare_recalled(self, agent):
        """It is the same recall after every step, so whatever a server kept of the last one would show."""
        model, may = self.model, self.suspicion.may()
        hits = agent.recall("anchor", "id origin status pinned suspect", limit=100)
        hits = {hit["id"]: hit for hit in hits if hit["origin"] != "SUMMARY"}
        active = {each.id: each for each in model.memories if model.sees(agent.name, each) and each.status == "ACTIVE"}
        alone = (m for m in active.values() if not (m in self.promoted or m.is_copy or m.is_twin or m.lost))
        assert {each.id for each in alone} <= hits.keys() <= active.keys()
        for id, hit in hits.items():
            assert (hit["status"], hit["pinned"]) == ("ACTIVE", active[id].pinned)
            assert may[active[id]] if hit["suspect"] else not self.suspicion.must_be_asked(active[id])

    def compare_servers(self, name):
        """Every server must see the last step in its next recall, and score alike whichever index answers."""
        memory, agent = self.model.memories[-1 - len(self.taken) % 3], self.agents[name]
        asked = {"query": memory.text, "limit": 100, "subject": memory.subject}

        def scores(server):
            hits = agent.on(server).call("recall", "hits { score memory { id } }", **asked)["hits"]
            return {hit["memory"]["id"]: hit["score"] for hit in hits}

        if self.other_servers:
            own, others = scores(agent.server), list(map(scores, self.other_servers))
            # A summary is made after the step that called for it has been answered, so it can come in between.
            assert others == [pytest.approx(own)] * len(others) or scores(agent.server) != own

    # Writing

    def give(self, name, run, memory):
        self.note(name, "reads in run", run, memory)
        found = self.agents[name].in_run(run).memory(memory.id, "id")
        assert (found is not None) == self.model.sees(name, memory)
        if found:
            self.suspicion.read((name, run), memory)

    def store(self, name, space, subject=None, parents=(), run="opening", in_session=False, text=None, **fields):
        place, within = name if space == "private" else space, self.confinement(subject)
        text, stated = (text, {}) if text else self.entities.maybe_stated(self.new_text())
        agent = self.agents[name].in_run(run).confined(within)
        for each in parents:
            self.give(name, run, each)
        self.note(name, "writes in run", run, text, space, subject, parents, fields, "in a session" * in_session)
        fields |= stated | {"space": space, "subject": subject, "derivedFrom": [each.id for each in parents]}
        if is_turn := in_session and self.model.writes(name, place) and not self.model.is_gated(place):
            fields["sessionId"] = agent.start_session(space=space, subject=subject, externalId="talk")
            self.sessions[fields["sessionId"]] = name, place, subject
        else:
            inherited = {each.subject for each in parents} - {None}
            subject = subject or (inherited.pop() if len(inherited) == 1 else None)
        is_foreign = within and any(each.subject not in (None, within) for each in parents)
        hidden = "NOT_FOUND" if is_foreign or not all(self.model.sees(name, each) for each in parents) else None
        gated = "FORBIDDEN" if self.model.is_gated(place) else None
        refusal = hidden or self.model.refusal_to_write(name, place) or gated
        if not (id := self.attempt(refusal, lambda: agent.write(text, **fields))):
            return None
        memory = Memory(id, text, name, place, subject, list(parents), is_turn=is_turn, has_ttl="ttlSeconds" in fields)
        memory.quarantined_by = {each for parent in parents for each in parent.taints}
        self.model.memories.append(memory)
        self.suspicion.wrote((name, run), memory, is_declared=bool(parents) or "usedNone" in fields)
        return memory

    @step(22)
    def write(self, name):
        chance, run = self.chance, self.run_of(name)
        used = list(dict.fromkeys(self.pick() for _ in range(chance.randint(0, 2))))
        used = [each for each in used if self.model.sees(name, each) or chance.random() < 0.15]
        fields = {"ttlSeconds": TTL} if chance.random() < 0.2 else {}
        if chance.random() < 0.5:  # It does not say what it used.
            while used:
                self.give(name, run, used.pop())
            fields |= {"usedNone": True} if chance.random() < 0.15 else {}
        space, subject = chance.choice(["private", "shared", "shared", "team"]), chance.choice([None] * 3 + SUBJECTS)
        self.store(name, space, subject, used, run, in_session=chance.random() < 0.25, **fields)

    @step(2)
    def many_say_the_same(self, name):
        """The subjects cite a source, so that retracting the general note does not take theirs for echoes."""
        text = self.new_text()
        for subject in (None, *SUBJECTS):
            sources = ["survey"] if subject else []
            self.store(name, "shared", subject, run=self.run_of(name), text=text, sources=sources).is_twin = True
        if self.chance.random() < 0.7:
            self.retract(name, self.chance.choice(self.model.memories[-len(SUBJECTS) :]))

    @step(3)
    def say_it_again(self, name):
        """It is an echo for the subject whose claim was retracted, whatever the others have said."""
        twins = [each for each in self.model.memories if each.is_twin and each.subject and each.retracted_by]
        if not (twins := [each for each in twins if not (each.gone or each.lost or each.superseded)]):
            return False
        claim = self.chance.choice(twins)
        self.note(claim.author, "says again", claim)
        for subject, status in ((claim.subject, "QUARANTINED"), ("someone else", "ACTIVE")):
            with self.acting(claim.author, subject) as agent:
                again = agent.in_run("again").remember(claim.text, sources=["survey"], usedNone=True)
                assert again["status"] == status
                agent.forget(again["id"])
        return None

    @step(4)
    def revise(self, name):
        old, text = self.pick(), self.new_text()
        if not self.promoted.isdisjoint(self.model.versions(old)):  # Carrying a revision to copies is not modelled.
            return False
        name = self.actor(name, old)
        self.give(name, run := self.run_of(name), old)
        self.note(name, "revises in run", run, old, "to", text)
        refusal = self.model.refusal_to_change(name, old) or ("CONFLICT" if old.superseded else None)
        refusal = refusal or ("FORBIDDEN" if self.model.is_gated(old.space) else None)
        with self.acting(name, self.confinement(old.subject)) as agent:
            made = self.attempt(refusal, lambda: agent.in_run(run).revise(old.id, text))
        if made:
            old.superseded = True
            kept = {each: getattr(old, each) for each in ("is_copy", "is_turn", "has_ttl", "pinned")}
            new = Memory(made["id"], text, name, old.space, old.subject, old.parents, old, **kept)
            new.quarantined_by = old.taints
            self.model.memories.append(new)
            self.suspicion.wrote((name, run), new, is_declared=False)
        return None

    # Sharing

    def propose(self, name, memory, space):
        self.note(name, "promotes", memory, "to", space)
        refusal = self.model.refusal_to_write(name, space) if self.model.sees(name, memory) else "NOT_FOUND"
        refusal = refusal or ("UNAVAILABLE" if memory.lost else None)
        if result := self.attempt(refusal, lambda: self.agents[name].promote(memory.id, space=space)):
            waits = self.witness(memory).standing(memory.id) == "SUSPECT" or self.model.is_gated(space)
            assert result["status"] == ("REJECTED" if memory.taints else "PENDING" if waits else "ACCEPTED")
            if not memory.taints:
                self.promoted.add(memory)
                self.pending[result["id"]] = name, memory, space
                self.follow_promotions()

    def follow_promotions(self):
        """One that waited is accepted only once its memory is sound, and a policy is met or a curator has approved."""
        for id, (name, memory, space) in list(self.pending.items()):
            found = self.admin.call("promotion", "status memory { id }", id=id)
            if found and found["status"] == "ACCEPTED":
                self.note("  accepted:", memory)
                assert not any((memory.taints, memory.gone, self.suspicion.must()[memory]))
                assert id in self.approved or not self.model.is_gated(space)
                copy = Memory(found["memory"]["id"], memory.text, name, space, memory.subject, [memory], is_copy=True)
                self.model.memories.append(copy)
            if not found or found["status"] != "PENDING":
                del self.pending[id]

    def repeats_taint(self, memory):
        return not memory.taints and any(each.taints for each in self.model.memories if each.text == memory.text)

    @step(7)
    def promote(self, name):
        memory = self.pick()
        if memory in self.promoted or memory.superseded or memory.is_twin or self.repeats_taint(memory):
            return False
        return self.propose(self.actor(name, memory), memory, self.chance.choice(["shared", "team"]))

    @step(4)
    def approve(self, name):
        if not self.pending:
            return False
        proposer, memory, _ = self.pending[id := self.chance.choice(list(self.pending))]
        if memory.gone or self.repeats_taint(memory):
            return False
        self.note("admin approves", memory)
        refusal = "FORBIDDEN" if proposer == "admin" else None
        if result := self.attempt(refusal, lambda: self.admin.call("approvePromotion", "status", id=id)):
            is_suspect = self.witness(memory).standing(memory.id) == "SUSPECT"
            # A large retraction rejects a promotion only when its steps reach the memory.
            assert result["status"] == ("REJECTED" if memory.taints else "PENDING" if is_suspect else "ACCEPTED")
            self.approved.add(id)
            self.follow_promotions()
        return None

    @step(2)
    def set_policy(self, name):
        self.model.policy = self.chance.choice(["open", *POLICIES])
        self.note("policy", self.model.policy)
        self.admin.set_policy("team", **POLICIES[self.model.policy])

    @step(3)
    def grant(self, name):
        name, permission = self.chance.choice(NAMES[:3]), self.chance.choice(["WRITE", "WRITE", "READ", "NONE"])
        self.note("grant", name, permission)
        self.admin.call("setAccess", "id", space="team", agent=name, permission=permission)
        self.model.team[name] = permission

    @step(2)
    def replace_key(self, name):
        self.note("ada's key is replaced")
        old = self.agents["ada"]
        self.agents["ada"] = replace(old, key=self.admin.call("rotateKey", "key", agent="ada")["key"])
        for server in (*self.other_servers, old.server):
            assert self.attempt("UNAUTHENTICATED", partial(old.on(server).recall, "anchor")) is None

    # Taking back

    @step(6)
    def retract(self, name, memory=None):
        memory = memory or self.chance.choice(self.model.memories)
        self.note(name := self.actor(name, memory), "retracts", memory)
        refusal = self.model.refusal_to_change(name, memory)
        with self.acting(name, within := self.confinement(memory.subject)) as agent:
            made = self.attempt(refusal, lambda: agent.retract(memory.id, "id"))
        if made:
            self.note("  as", made["id"])
            self.retractions.append(made["id"])
            self.model.retract(memory, made["id"], within)
            if within:
                self.suspicion.confined[made["id"]] = within
            self.suspicion.more_was_withdrawn()

    @step(2)
    def undo(self, name):
        if not self.retractions:
            return False
        self.retractions.remove(retraction := self.chance.choice(self.retractions))
        self.note("undo", retraction)
        self.admin.call("undoRetraction", "id", id=retraction)
        self.work("FINISH_TASKS")  # Memories come back as the steps reach them.
        self.model.undo(retraction)
        self.suspicion.undone(retraction)
        return None

    @step(4)
    def release(self, name):
        held = [each for each in self.model.memories if each.quarantined_by]
        if not (held := [each for each in held if not (each.lost or self.model.is_gated(each.space))]):
            return False
        memory = self.chance.choice(held)
        name = self.actor(name, memory)
        retraction = self.chance.choice([each for each in self.retractions if each in memory.quarantined_by])
        self.note(name, "releases", memory, "from", retraction)
        self.await_workers()
        self.work("SWEEP")  # What has expired and is still stored would be held to its space's policy.
        refusal, arguments = (
            self.model.refusal_to_change(name, memory),
            {"retractionId": retraction, "ids": [memory.id]},
        )
        with self.acting(name, within := self.confinement(memory.subject)) as agent:
            released = self.attempt(refusal, lambda: agent.call("release", "id", **arguments))
        if released:
            self.work("FINISH_TASKS")
            self.suspicion.before_clearing(within)
            self.suspicion.vouched_for(self.model.release(memory, retraction, within))
            self.suspicion.taint_was_lifted()
        return None

    def follow_quarantines(self, candidates, must, may, within=None):
        """Each is quarantined under the retractions that made it suspect, which the model knows only within bounds."""
        roots = []
        for memory in [each for each in self.model.memories if each in candidates and not each.gone]:
            covering = set(ids(self.witness(memory).memory(memory.id, "retractions { id }")["retractions"]))
            assert must[memory] <= covering, memory
            for retraction in covering - memory.taints:
                assert retraction in may[memory], memory
                if within:
                    self.suspicion.tainted_in_confinement(self.model.family([memory], within), retraction)
                else:
                    self.suspicion.widened.add(retraction)
                self.model.quarantine(memory, retraction, within)
                roots.append((memory, retraction))
        self.suspicion.more_was_withdrawn()
        return roots

    @step(12)
    def answer(self, name):
        must, may = self.suspicion.must(), self.suspicion.may()
        if not (doubted := [each for each in self.model.memories if may[each] and each.status == "ACTIVE"]):
            return False
        memory, still_holds = self.chance.choice(doubted), self.chance.random() < 0.6
        if not memory.gone and self.witness(memory).standing(memory.id) != "SUSPECT":
            return False
        self.note(name := self.actor(name, memory), "answers", still_holds, "for", memory)
        refusal = self.model.refusal_to_change(name, memory)
        with self.acting(name, within := self.confinement(memory.subject)) as agent:
            result = self.attempt(refusal, lambda: agent.answer(memory.id, still_holds))
        if result:
            assert (result["status"], result["suspect"]) == ("ACTIVE" if still_holds else "QUARANTINED", False)
            if still_holds:
                self.suspicion.before_clearing(within)
                self.suspicion.cleared(memory)
            else:
                for each, retraction in self.follow_quarantines(with_earlier_versions([memory]), must, may, within):
                    each.failed_under.add(retraction)
        return None

    @step(1)
    def quarantine_suspects(self, name):
        if not self.retractions:
            return False
        self.note(name, "quarantines the suspects of", retraction := self.chance.choice(self.retractions))
        self.work("SWEEP")  # Nobody could tell the model about an expired suspect.
        active = [each for each in self.model.memories if each.status == "ACTIVE"]
        must, may = ({m: own & {retraction} for m, own in bound.items()} for bound in self.bounds())
        refusal, agent = (None, self.admin) if name in self.model.curators else ("FORBIDDEN", self.agents[name])
        if self.attempt(
            refusal, lambda: agent.call("quarantineSuspects", "id", retractionId=retraction, withinReach=True)
        ):
            self.follow_quarantines(active, must, may)
        return None

    def bounds(self):
        return self.suspicion.must(), self.suspicion.may()

    @step(4)
    def erase(self, name):
        lost = [each for each in self.model.memories if each.lost and not each.gone]
        memory = self.pick(lost if lost and self.chance.random() < 0.5 else None)
        if self.chance.random() < 0.25:
            self.note("erase dana")
            self.admin.call("eraseSubject", "id", subject="dana")
            self.model.erase([each for each in self.model.memories if each.subject == "dana"])
            self.sessions = {id: session for id, session in self.sessions.items() if session[2] != "dana"}
            return
        self.note(name := self.actor(name, memory), "forgets", memory)
        with self.acting(name, self.confinement(memory.subject)) as agent:
            if self.attempt(self.model.refusal_to_change(name, memory), lambda: agent.forget(memory.id)):
                self.model.erase([memory])

    # Time, tiers and damage

    @step(4)
    def archive_and_maybe_lose(self, name):
        memory, loses = self.pick(), self.chance.random() < 0.4
        self.note(name := self.actor(name, memory), "archives", memory, "and it is lost" * loses)
        if loses:
            self.await_workers()  # Or one may bring the text back first.
        self.attempt(
            self.model.refusal_to_change(name, memory), lambda: self.agents[name].call("archive", ids=[memory.id])
        )
        if loses and not memory.gone and self.witness(memory).memory(memory.id, "tier")["tier"] == "ARCHIVE":
            for file in (self.home / "objects" / "cold").rglob(f"{memory.id}-*"):
                file.unlink()
            memory.lost = True

    @step(3)
    def pin(self, name):
        memory = self.pick()
        self.note(name := self.actor(name, memory), "sets pinned to", pinned := not memory.pinned, memory)
        refusal = self.model.refusal_to_change(name, memory)
        if self.attempt(refusal, lambda: self.agents[name].call("mark", "id", id=memory.id, pinned=pinned)):
            memory.pinned = pinned

    @step(2)
    def pin_while_retention_is_applied(self, name):
        """Either may come first, but a pin that was acknowledged keeps its memory."""
        if not (aged := [each for each in self.model.memories if each.aged and not each.gone]):
            return False
        owner, memory = self.witness(memory := self.pick(aged)), memory
        space = "private" if memory.space in NAMES else memory.space
        self.note("retention in", memory.space, "while pinning", memory)
        self.await_workers()
        owner.configure(space, retention=RETENTION)
        with self.workers_running(["SWEEP"]):
            try:
                memory.pinned = owner.call("mark", "pinned", id=memory.id, pinned=True)["pinned"]
            except Refused as error:
                assert error.code == "NOT_FOUND", error  # noqa: PT017 (it is refused only if the sweep came first)
        owner.configure(space, retention=[])
        self.model.apply_retention(memory.space)
        return None

    @step(3)
    def let_time_pass(self, name):
        self.note("time passes")
        self.clock.advance(seconds=TTL)
        self.time_has_passed()

    def time_has_passed(self):
        for memory in self.model.memories:
            memory.aged = True
            memory.expired |= memory.has_ttl

    @step(3)
    def end_session(self, name):
        if not self.sessions:
            return False
        owner, place, _ = self.sessions.pop(id := next(iter(self.sessions)))
        self.note(owner, "ends a session in", place)
        if self.model.writes(owner, place) and self.agents[owner].call("session", "id", id=id):
            assert self.agents[owner].end_session(id)["endedAt"]
        return None

    # Reading

    @step(6)
    def read(self, name):
        memory, agent, model = self.pick(), self.agents[name], self.model
        self.note(name, "looks up", memory)
        found = agent.memory(memory.id, "lineage { memory { id } }")
        assert (found is not None) == model.sees(name, memory)
        if found:
            ancestors = closure(memory.parents, lambda each: each.parents)
            shown = [step["memory"]["id"] for step in found["lineage"] if step["memory"]]
            assert sorted(shown) == sorted(each.id for each in ancestors if model.sees(name, each))
            assert len(found["lineage"]) == len(ancestors)
        active = [each for each in model.memories if model.sees(name, each) and each.status == "ACTIVE"]
        hits = agent.recall(memory.text, "id origin content", limit=100)
        hits = {hit["id"] for hit in hits if hit["origin"] != "SUMMARY"}
        alone = [each for each in active if not (each in self.promoted or each.is_copy or each.is_twin)]
        assert {each.id for each in alone if not each.lost} <= hits
        assert hits <= {each.id for each in active}
        assert self.stranger.memory(memory.id) is None
        assert ids(self.stranger.recall(memory.text)) == []

    @step(7)
    def review(self, name):
        """Every way to a suspect obeys the visibility rule, and an author is asked all that it must be."""
        if not self.retractions:
            return False
        model, is_confined = self.model, self.chance.random() < 0.25
        agent = self.agents[name].confined("lee") if is_confined else self.agents[name]
        self.note(name, "reviews", "confined to another subject" * is_confined)
        known = {each.id: each for each in model.memories}
        seen = {id for id, each in known.items() if model.sees(name, each) and not (is_confined and each.subject)}

        def shown(memories):
            found = {each["id"] for each in memories if each["origin"] != "SUMMARY"}
            assert found <= seen
            return {known[id] for id in found}

        recheck = "memory { id origin exposedTo { id origin } exposed { id origin } } because { id origin }"

        def asked(rechecks):
            for each in rechecks:
                shown([*each["memory"]["exposedTo"], *each["memory"]["exposed"]])
                may_stand = self.suspicion.cleared_in_confinement
                assert all(
                    cause.status != "ACTIVE" or (may_stand and cause.subject) for cause in shown(each["because"])
                )
            return shown([each["memory"] for each in rechecks])

        active = {known[id] for id in seen if known[id].status == "ACTIVE"}
        own = {each for each in active if each.author == name and model.writes(name, each.space) and not is_confined}
        found = asked(agent.call("rechecks", recheck, first=100))
        assert {each for each in own if self.suspicion.must_be_asked(each)} <= found <= own

        (must, may), id = self.bounds(), self.chance.choice(self.retractions)
        selection = f"suspects(first: 100) {{ id origin }} rechecks(first: 100) {{ {recheck} }}"
        selection += " reached(part: WITHIN_REACH, first: 100) { nodes { id origin } }"
        if reach := agent.call("retraction", selection, id=id):
            suspects = shown(reach["suspects"])
            exposed = suspects | shown(reach["reached"]["nodes"])
            assert exposed <= {each for each in active if id in may[each]}
            if name in model.curators:
                assert {each for each in active if id in must[each]} <= exposed
            else:
                assert exposed == suspects
            assert {m for m in active if id in self.suspicion.must_be_asked(m)} <= asked(reach["rechecks"]) <= suspects
        assert self.stranger.call("retraction", "id", id=id) is None
        return None
