"""Counts the independent sources of a claim, from its lineage alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter


@dataclass(frozen=True)
class Statement:
    """A memory in a claim's lineage, or the claim itself as one agent makes it."""

    id: str
    author: str
    trust: float
    parents: Sequence[str]
    sources: Sequence[str]
    on_topic: bool
    tainted: bool = False
    is_stub: bool = False


@dataclass(frozen=True)
class Support:
    independent_sources: int
    trust: float
    witnesses: Sequence[Statement]
    is_hearsay: bool
    """All that it repeats is tainted, so it stands on its own word."""
    repeats_tainted: bool = False
    """And it repeats one of those word for word, without saying that it derives from it."""


def support(lineage: Mapping[str, Statement], claims: Sequence[str]) -> Support:
    """`claims` are the statements that make the claim: one, or one for each agent that proposes it."""
    sources_first = list(TopologicalSorter({id: each.parents for id, each in lineage.items()}).static_order())
    echoes: set[str] = set()  # Those with an ancestor on the topic.
    for id in sources_first:
        if any(parent in echoes or lineage[parent].on_topic for parent in lineage[id].parents):
            echoes.add(id)

    # The lowest trust on the best clean path from each statement to the claim.
    trust = {id: lineage[id].trust for id in claims}
    for id in reversed(sources_first):
        for parent in lineage[id].parents if id in trust else ():
            if not lineage[parent].tainted:
                trust[parent] = max(trust.get(parent, 0.0), min(trust[id], lineage[parent].trust))

    on_topic = [lineage[id] for id in sources_first if id in trust and lineage[id].on_topic]
    firsthand = [each for each in on_topic if each.sources or each.id not in echoes]
    witnesses = firsthand or on_topic[:1]

    # Nothing says what a stub was about, so it is never a witness, but an uncited witness may be its echo.
    grouped, best = [], 0.0
    any_stubs = any(each.is_stub for each in lineage.values())
    for witness in witnesses:
        stubs = _stubs_behind(lineage, witness) if any_stubs and not witness.sources else []
        grouped.append(replace(witness, sources=[*witness.sources, *(n for s in stubs for n in (s.id, *s.sources))]))
        best = max(best, min(trust[each.id] for each in (witness, *stubs) if each.id in trust))
    return Support(_matching(grouped), best, witnesses, is_hearsay=not firsthand)


def _stubs_behind(lineage: Mapping[str, Statement], start: Statement) -> list[Statement]:
    found, frontier = set[str](), set(start.parents)
    while frontier:
        found |= frontier
        frontier = {parent for id in frontier for parent in lineage[id].parents} - found
    return [lineage[id] for id in found if lineage[id].is_stub]


def _matching(witnesses: Sequence[Statement]) -> int:
    """The most authors that can each be given a group of witnesses of their own."""
    groups_of: dict[str, set[str]] = {}
    for witness, group in zip(witnesses, _groups(witnesses), strict=True):
        groups_of.setdefault(witness.author, set()).add(group)
    holder: dict[str, str] = {}
    held: dict[str, str] = {}
    for author in groups_of:
        # Breadth first along alternating paths, until one ends in a group that nobody holds.
        reached_by: dict[str, str] = {}
        queue, free = [author], None
        for current in queue:
            for group in groups_of[current] - reached_by.keys():
                reached_by[group] = current
                if group in holder:
                    queue.append(holder[group])
                else:
                    free = group
            if free:
                break
        while free:
            taker = reached_by[free]
            holder[free] = taker
            held[taker], free = free, held.get(taker)
    return len(holder)


def _groups(witnesses: Sequence[Statement]) -> list[str]:
    """Witnesses that share a cited source, directly or through others, get the same name."""
    leader: dict[str, str] = {}

    def find(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name] = leader[above]
            name = above
        return name

    for witness in witnesses:
        for source in witness.sources:
            leader[find(witness.id)] = find(source)
    return [find(witness.id) for witness in witnesses]
