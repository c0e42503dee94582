"""Finds what has updated a memory, as far as a reader can see."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from crewmind.reading.updates import Clash, Outcome, Said, clashes
from crewmind_graph import search
from crewmind_graph.conflicts import SURE_LINKS
from crewmind_graph.database import Runner
from crewmind_graph.scope import Selection


async def updates_of(runner: Runner, selection: Selection, ids: Sequence[str]) -> Mapping[str, Sequence[Clash]]:
    return await updates_among(runner, selection, await said_in(runner, selection, ids))


async def updates_among(runner: Runner, selection: Selection, own: Sequence[Said]) -> Mapping[str, Sequence[Clash]]:
    """By the id of the older memory."""
    linked = {id for each in own for id, link in each.links.items() if link.type in SURE_LINKS}
    others = await said_in(runner, selection, sorted(linked - {each.memory.id for each in own}))
    updates = defaultdict[str, list[Clash]](list)
    for found in clashes([*own, *others]):
        if found.outcome is Outcome.UPDATE:
            updates[found.older.memory.id].append(found)
    return updates


async def said_in(runner: Runner, selection: Selection, ids: Sequence[str]) -> list[Said]:
    """Those in force. A promoted copy takes its original's place."""
    found = (await search.hits(runner, selection, ids)).values() if ids else []
    return list({each.memory.id: Said(each.memory, each.trust, each.links) for each in found}.values())
