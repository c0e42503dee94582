"""Makes a new memory suspect if its run has been given something tainted or suspect, or it derives from a suspect."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from crewmind.auth.keyring import Keyring
from crewmind.store.runs import Occasion, disguised
from crewmind.store.writer import Commit
from crewmind_graph import runs, suspects
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Origin
from crewmind_graph.runs import LAPSES, Activity
from crewmind_graph.suspects import Exposure, Through

MOST_CAUSES = 20
MOST_TAINTED_CAUSES = 5


def chosen_exposures(
    id: str, retraction: str, causes: Mapping[str, Through], tainted: Collection[str]
) -> list[Exposure]:
    """A few edges are enough. With a tainted cause its author is asked anyway, and so it is with too many to keep."""
    if firm := [cause for cause in causes if cause in tainted]:
        return [Exposure(id, cause, retraction, causes[cause]) for cause in firm[:MOST_TAINTED_CAUSES]]
    too_many = len(causes) > MOST_CAUSES
    return [Exposure(id, cause, retraction, causes[cause], too_many) for cause in list(causes)[:MOST_CAUSES]]


async def expose(commit: Commit, keyring: Keyring, entries: Sequence[Entry]) -> None:
    """Adds to each entry's exposures, and keeps its runs alive."""
    occasions = [
        Occasion(each.author, each.run, each.session, disguised(keyring, each.subject))
        for each in (entry.memory for entry in entries)
    ]
    held = await runs.causes(commit.tx, {key for each in occasions for key in each.keys}, commit.now)
    named = {id for ids in held.values() for id in ids} | {id for entry in entries for id in entry.parents}
    doubts = await suspects.doubts(commit.tx, named)
    tainted = {id for id, doubt in doubts.items() if doubt.is_tainted}
    bounds = await suspects.bounds(commit.tx, {id for doubt in doubts.values() for id in doubt.retractions})
    activity: dict[str, Activity] = {}
    for entry, occasion in zip(entries, occasions, strict=True):
        memory = entry.memory
        given = [id for key in occasion.written_from for id in held.get(key, ()) if id in doubts]
        causes = {id: Through.LINEAGE for id in entry.parents if id in doubts and id not in tainted}
        if memory.origin is Origin.WRITTEN and not memory.used_none:
            if entry.replaces and entry.replaces.suspect:
                inherited = await suspects.exposures_of(commit.tx, [entry.replaces.id])
                entry.exposures += [each._replace(memory=memory.id) for each in inherited]
            if entry.replaces or not entry.parents:
                causes = dict.fromkeys(given, Through.READ) | causes
        by_retraction: dict[str, dict[str, Through]] = defaultdict(dict)
        for id, through in causes.items():
            for retraction in doubts[id].retractions:
                by_retraction[retraction][id] = through
        for retraction, own in by_retraction.items():
            if bounds.get(retraction, memory.subject) == memory.subject:
                entry.exposures += chosen_exposures(memory.id, retraction, own, tainted)
        if not memory.origin.is_automatic:
            activity |= {key: Activity(commit.now) for key in occasion.keys if key in held and key not in activity}
            if given and not (key := occasion.written_from[0]).startswith(LAPSES):
                activity[key] = Activity(commit.now, list(dict.fromkeys(given)))
    await runs.note(commit.tx, activity)
