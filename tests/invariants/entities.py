"""Stated relations and aliases as plain sets: an entity is what the memories that a reader may recall say of it."""

import random
from typing import NamedTuple

from tests.invariants.model import closure

NAMES = ["Quorvex", "Zimbrel", "Haldune", "Pexmoor", "Ostrivane"]
FACT = "head { name } relation tail { name } memory { id } outdatedBy { memory { id } }"
ENTITY = f"name aliases facts(first: 200) {{ {FACT} }} formerFacts(first: 200) {{ {FACT} }}"


class Stated(NamedTuple):
    head: str
    relation: str
    tail: str
    ended: bool

    @property
    def names(self):
        return {self.head, self.tail}


class Entities:
    """It has a chance of its own, so that a seed takes the same steps with or without it."""

    def __init__(self, seed, model):
        self.chance, self.model, self.stated = random.Random(f"entities {seed}"), model, {}

    def maybe_stated(self, text):
        """The text, and the fields for its writer. A promoted copy has the same text, and so the same fact."""
        if self.chance.random() < 0.4:
            return text, {}
        needs = [each for each in self.stated.values() if each.relation == "DEPENDS_ON"]
        if needs and self.chance.random() < 0.25:
            fact = self.chance.choice(needs)._replace(ended=True)
        else:
            head, tail = self.chance.sample(NAMES, 2)
            fact = Stated(head, self.chance.choice(["DEPENDS_ON", "DEPENDS_ON", "SAME_AS"]), tail, False)
        text = f"{text.removesuffix('.')} ({fact.head}, {fact.tail})."
        self.stated[text] = fact
        return text, {"facts": [fact._asdict()]}

    def recallable(self, reader, subject):
        readable = (each for each in self.model.memories if self.model.sees(reader, each) and each.status == "ACTIVE")
        return [each for each in readable if each.subject in (None, subject)]

    def compare(self, reader, agent, subjects):
        name, subject = self.chance.choice(NAMES), self.chance.choice([None, *subjects])
        recallable, found = self.recallable(reader, subject), agent.call("entity", ENTITY, name=name, subject=subject)
        said = {each: self.stated[each.text] for each in recallable if each.text in self.stated}
        asked = f"{reader} asks for {name} within {subject}"
        assert (found is not None) == any(name in fact.names for fact in said.values()), asked
        if found is None:
            return
        joined = [fact.names for fact in said.values() if fact.relation == "SAME_AS"]
        names = closure([name], lambda one: [other for pair in joined if one in pair for other in pair])
        assert sorted([found["name"], *found["aliases"]]) == sorted(names), asked

        copied = {parent for each in recallable if each.is_copy for parent in each.parents}
        about = {m.id: fact for m, fact in said.items() if fact.names & names and not (m.lost or m in copied)}
        shown = {each["memory"]["id"]: _triple(each) for each in found["facts"] + found["formerFacts"]}
        assert shown == {id: None if fact.ended else fact[:3] for id, fact in about.items()}, asked
        assert all(each["outdatedBy"] is None for each in found["facts"]), asked
        updates = {each["outdatedBy"]["memory"]["id"] for each in found["formerFacts"] if each["outdatedBy"]}
        assert updates <= {each.id for each in said}, asked


def _triple(fact):
    return fact["relation"] and (fact["head"]["name"], fact["relation"], fact["tail"]["name"])
