"""The one rule for exposure: what a write may rest on, and how likely that is.

The gate applies it to a new write, with what its run is noted to hold. A retraction applies it to past writes, with
what the receipts show that their runs held.
"""

from collections.abc import Collection, Mapping, Sequence

from crewmind.nlp.text.substance import says_nothing
from crewmind_graph.speakers import TurnRole, role_of
from crewmind_graph.suspects import Exposure, Roster, Through
from crewmind_graph.timeline import LastRead, Write

MOST_CAUSES = 20
SAME_THINGS = 0.45
FIRST_HIT = 0.2
"""What being given first adds to a likelihood. The second gets half, and so on. One that was given alone gets 1."""


def causes_of(
    write: Write, roster: Roster, given: Sequence[str], exposed: Collection[str], earlier: Sequence[Exposure]
) -> dict[str, Through]:
    """`given` is what its run holds in doubt, and `earlier` has the exposures of the version that it revises."""
    is_believed = write.author not in roster.distrusted
    if write.terms is not None and says_nothing(write.terms):
        return {}
    causes = {id: Through.LINEAGE for id in write.parents if id in exposed}
    if write.origin not in ("WRITTEN", None) or write.is_imported or (is_believed and write.used_none):
        return causes
    is_declared = not write.previous and (write.parents or role_of(write.role, write.speaker) == TurnRole.USER)
    causes |= {each.cause: each.through for each in earlier}
    return causes if is_declared and is_believed else dict.fromkeys(given, Through.READ) | causes


def chosen_exposures(
    id: str, retraction: str, causes: Mapping[str, Through], tainted: Collection[str]
) -> list[Exposure]:
    """A few edges are enough. With a tainted cause it is exposed until it is answered for, and so with too many."""
    firm = [cause for cause in causes if cause in tainted]
    crowded = not firm and len(causes) > MOST_CAUSES
    return [Exposure(id, cause, retraction, causes[cause], crowded=crowded) for cause in firm or causes][:MOST_CAUSES]


def is_spared(write: Write, roster: Roster) -> bool:
    """A person's own words, and a curator's revision of another's memory, are at most within reach."""
    if write.author in roster.distrusted:
        return False
    if write.previous:
        return write.previous_author != write.author
    role = role_of(write.role, write.speaker)
    return role == TurnRole.USER if role else bool(write.speaker and write.speaker.lower() not in roster.names)


def likelihood(write: Write, last_read: LastRead | None, similarity: float, is_own: bool) -> float | None:
    """That the write rests on a tainted cause. `last_read` is None where the run wrote that, or its receipt is lost.

    A named run or a session remembers all. In any other, a read is in hand until the agent has written and recalls
    again, and after that it counts only for a write about the same things.
    """
    if last_read is None:
        return similarity + (is_own and bool(write.run))
    if write.run or write.session or not last_read.recalled_since:
        return similarity + (1 if last_read.among == 1 else FIRST_HIT / (1 + last_read.rank))
    return similarity if similarity >= SAME_THINGS else None
