"""Visibility, lineage, policies and retention as plain sets and walks, to hold the server against."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Memory:
    id: str
    text: str
    author: str
    space: str
    """`shared`, `team`, or the name of the agent whose private space it is."""
    subject: str | None
    parents: list
    previous: "Memory | None" = None
    is_copy: bool = False
    is_turn: bool = False
    has_ttl: bool = False
    pinned: bool = False
    aged: bool = False
    """Time has passed since it was written."""
    lost: bool = False
    superseded: bool = False
    expired: bool = False
    erased: bool = False
    retracted_by: set = field(default_factory=set)
    quarantined_by: set = field(default_factory=set)
    failed_under: set = field(default_factory=set)
    """The retractions under which it failed a recheck."""
    is_twin: bool = False
    """Other subjects say the same."""

    def __repr__(self):
        return f"<{self.text} {self.id}>"

    def is_within(self, subject):
        """A confined request may reach it. What is gone has no subject any more, and passes taint on."""
        return subject in (None, self.subject) or self.gone

    @property
    def gone(self):
        return self.erased or self.expired

    @property
    def taints(self):
        return self.retracted_by | self.quarantined_by

    @property
    def status(self):
        reasons = {"RETRACTED": self.retracted_by, "QUARANTINED": self.quarantined_by, "SUPERSEDED": self.superseded}
        return next((status for status, holds in reasons.items() if holds), "ACTIVE")


def closure(starts, neighbours):
    found, frontier = set(), list(starts)
    while frontier:
        if (memory := frontier.pop()) not in found:
            found.add(memory)
            frontier += neighbours(memory)
    return found


def with_earlier_versions(memories):
    return closure(memories, lambda one: [one.previous] if one.previous else [])


@dataclass
class Crew:
    curators: tuple
    team: dict
    policy: str = "open"
    """The team space's: `open`, `review` or `corroborate`."""
    memories: list = field(default_factory=list)

    def reads(self, agent, space):
        return space in (agent, "shared") or (space == "team" and self.team.get(agent, "NONE") != "NONE")

    def writes(self, agent, space):
        return self.reads(agent, space) and (space != "team" or self.team[agent] == "WRITE")

    def sees(self, agent, memory):
        return self.reads(agent, memory.space) and not memory.gone

    def is_gated(self, space):
        return space == "team" and self.policy != "open"

    def refusal_to_write(self, agent, space):
        return None if self.writes(agent, space) else "FORBIDDEN" if self.reads(agent, space) else "NOT_FOUND"

    def refusal_to_change(self, agent, memory):
        if not self.sees(agent, memory):
            return "NOT_FOUND"
        curates = agent in self.curators and memory.space != agent
        return None if curates or (memory.author == agent and self.writes(agent, memory.space)) else "FORBIDDEN"

    def children(self, memory):
        return [each for each in self.memories if memory in each.parents]

    def family(self, roots, within):
        return closure(roots, lambda one: [each for each in self.children(one) if each.is_within(within)])

    def versions(self, memory):
        return closure(
            [memory], lambda one: [each for each in self.memories if each.previous is one or one.previous is each]
        )

    def retract(self, memory, retraction, within):
        retracted = with_earlier_versions([memory])
        for each in self.family(retracted, within):
            (each.retracted_by if each in retracted else each.quarantined_by).add(retraction)

    def quarantine(self, memory, retraction, within):
        for each in self.family([memory], within):
            if retraction not in each.retracted_by:
                each.quarantined_by.add(retraction)

    def release(self, memory, retraction, within):
        """Returns it, and what was tainted only through it."""
        freed = [memory]
        memory.quarantined_by.discard(retraction)
        memory.failed_under.discard(retraction)
        for each in self.memories:
            is_held = retraction in each.quarantined_by - each.failed_under and each.is_within(within)
            through_freed = any(parent in freed for parent in each.parents)
            through_others = any(retraction in parent.taints for parent in each.parents)
            falls_short = each.space == "team" and self.policy == "corroborate" and not each.gone
            if is_held and through_freed and not through_others and not falls_short:
                each.quarantined_by.discard(retraction)
                freed.append(each)
        return freed

    def apply_retention(self, space):
        """Of facts, for less long than time passes in one step."""
        due = [each for each in self.memories if each.space == space and each.aged and not each.is_turn]
        for each in with_earlier_versions(each for each in due if not (each.pinned or each.superseded)):
            each.expired = True

    def undo(self, retraction):
        for each in self.memories:
            each.retracted_by.discard(retraction)
            each.quarantined_by.discard(retraction)

    def erase(self, memories):
        for each in closure(memories, lambda one: [*self.versions(one), *(c for c in self.children(one) if c.is_copy)]):
            each.erased = True
