"""Does what a first recall and a first context would wait seconds for: planning queries and loading the tagger."""

import logging
from collections.abc import Sequence

from crewmind.core.clock import Clock
from crewmind.core.errors import CrewmindError
from crewmind.core.services import service
from crewmind.recall.entity_search import EntitySearch
from crewmind.recall.search import Searcher
from crewmind_graph import entities, readings, search
from crewmind_graph.database import Database
from crewmind_graph.errors import GraphError
from crewmind_graph.memories import Kind
from crewmind_graph.relations import ROLES
from crewmind_graph.scope import Filter, Scope, Selection
from crewmind_graph.search import Hop

log = logging.getLogger(__name__)

QUESTION = "Where does Dana Reyes work?"
NOTHING = ["none"]


@service
class Warmer:
    clock: Clock
    database: Database
    entity_search: EntitySearch
    searcher: Searcher

    async def warm_up(self) -> None:
        """Neo4j plans a query once for each shape of selection. These are a recall's, a context's and a subject's."""
        try:
            await self._search(None, None)
            await self._search("", [Kind.SEMANTIC])
            await self._search("", None)
        except (CrewmindError, GraphError) as error:
            log.debug("Warming up was cut short: %s", error)

    async def _search(self, subject: str | None, kinds: Sequence[Kind] | None) -> None:
        selection = Selection(Scope(tuple(NOTHING), subject, self.clock()), Filter(kinds=kinds))
        prepared = await self.searcher.prepare(selection, None, QUESTION)
        probe = prepared.probe
        await prepared.run(1)
        await probe.retriever.expand(selection, probe.vector, Hop(NOTHING, NOTHING, NOTHING), NOTHING)
        await probe.retriever.matches(NOTHING, probe.vector)
        await search.hits(self.database, selection, NOTHING)
        await self.entity_search.find(selection, QUESTION)
        await entities.mentions(self.database, selection, NOTHING, ROLES, 1)
        if subject is not None and not kinds:
            await readings.profile(self.database, selection, subject)
