"""Finds out which entity each name stands for, by what a caller may read."""

from collections.abc import Collection
from dataclasses import replace

from crewmind.core.services import service
from crewmind.reading.names import Entity, Names
from crewmind_graph import entities
from crewmind_graph.database import Database
from crewmind_graph.entities import Mention, Spelling
from crewmind_graph.scope import Filter, Selection

LONGEST_CHAIN = 5
"""Of names that lead to further names."""


@service
class Directory:
    database: Database

    async def resolve(self, selection: Selection, keys: Collection[str]) -> dict[str, Entity]:
        """By key.

        A reader of every subject gets only the aliases that belong to none, so a name joins nothing across subjects.
        """
        scope = replace(selection.scope, subject=selection.filter.subject or selection.scope.subject or "")
        within = Selection(scope, Filter(spaces=selection.filter.spaces), selection.as_of, selection.held_for)
        spellings, joinings = dict[str, list[Spelling]](), list[Mention]()
        found, asked, new = {key: Entity(frozenset([key])) for key in keys}, set[str](), set(keys)
        for _ in range(0 if within.is_empty or not keys else LONGEST_CHAIN):
            short = [key for key in new if key.count(" ") < 2]
            more = await entities.look_up(self.database, within, new, short)
            asked |= new
            spellings |= {key: [own for own in more.spellings if own.key == key] for key, _, _ in more.spellings}
            joinings += more.joinings
            names = Names((each for own in spellings.values() for each in own), joinings)
            found = {key: names.entity(key) for key in keys}
            reached = {key for entity in found.values() for key in entity.keys}
            if not (new := (reached | names.may_be_short(reached)) - asked):
                break
        return found
