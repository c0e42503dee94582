"""What an agent knew at some time, what rests on a source, and what has some words."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter

from crewmind.audit.coverage import Coverage, Coverages
from crewmind.audit.inquiry.asking import Answer, Asking
from crewmind.audit.period import ALWAYS
from crewmind.audit.records import Record, Records
from crewmind.audit.service import named_agent
from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import paging
from crewmind.core.errors import InvalidInput, LimitExceeded
from crewmind.core.inputs import Instant
from crewmind.core.services import service
from crewmind.nlp.text.terms import terms
from crewmind.policy.sources import source_keys
from crewmind.retraction import sites
from crewmind.store.runs import disguised
from crewmind_graph import erasure, inquiries, lineage, retractions
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.inquiries import Past, Place
from crewmind_graph.memories import Status
from crewmind_graph.records import NEVER

_PLACE = TypeAdapter[Place](tuple[Instant, str])
_START = (NEVER, "")
MOST_TERMS = 500


@service
class Knowledge:
    database: Database
    keyring: Keyring
    records: Records
    coverages: Coverages

    async def known_to(self, caller: Caller, name: str, at: datetime, run: str | None, how: Asking) -> Answer[Record]:
        caller.require(Role.AUDITOR)
        agent = await named_agent(self.database, caller, name)
        before = how.position(_PLACE, _START)
        coverage = await self.coverages.measure(caller.crew, ALWAYS._replace(until=at), agent.id)
        if run is None:
            coverage = coverage.of_readers()
            places = await inquiries.known_to(self.database, agent.id, at, before, how.limit)
        else:
            digest = disguised(self.keyring, run)
            places = await inquiries.known_in_run(self.database, agent.id, digest, run, at, before, how.limit)
        answer = await self._answer(caller, places, coverage, how)
        pasts = await inquiries.pasts(self.database, [record.id for record in answer.items], at)
        then = [replace(each, status=_status_then(pasts[each.id])) for each in answer.items if each.id in pasts]
        return replace(answer, items=then)

    async def source_impact(self, caller: Caller, source: str, whole_site: bool, how: Asking) -> Answer[Record]:
        caller.require(Role.AUDITOR)
        keys, before = list(source_keys(caller.crew, [source])), how.position(_PLACE, _START)
        if whole_site or sites.is_bare_host(source):
            keys += await sites.pages_of(self.database, caller.crew, source)
        coverage = await self.coverages.measure(caller.crew, ALWAYS)
        resting = await lineage.descendant_ids(self.database, await retractions.citing(self.database, keys))
        places = await inquiries.latest_of(self.database, list(resting), before, how.limit)
        return await self._answer(caller, places, coverage.of_readers(), how)

    async def traceable(self, caller: Caller, text: str, how: Asking) -> Answer[Record]:
        """A match tells what a memory says, so private text is searched only where it is shown, and logged."""
        caller.require(Role.AUDITOR)
        if not (wanted := sorted(set(terms(text)))):
            raise InvalidInput("has only words that are too common to search for.", field="text")
        if len(wanted) > MOST_TERMS:
            raise LimitExceeded(f"has more than {MOST_TERMS} words.", field="text", limit=MOST_TERMS)
        scope = await self.records.everywhere(caller)
        if not how.show_private:
            scope = caller.scope(scope.now)
        places = await inquiries.holding_terms(self.database, scope, wanted, how.position(_PLACE, _START), how.limit)
        coverage = await self.coverages.measure(caller.crew, ALWAYS)
        return await self._answer(caller, places, coverage.of_readers(), how)

    async def _answer(self, caller: Caller, places: Sequence[Place], coverage: Coverage, how: Asking) -> Answer[Record]:
        page = paging.cut(places, how.first, lambda place: place)
        records = await self.records.load(caller, [id for _, id in page.items], how.show_private)
        return Answer(list(records.values()), page, coverage.about(records.values()))


def _status_then(past: Past) -> Status | None:
    """Events say which status. They are late for a large retraction, and an import brings none of the earlier ones."""
    if past.recorded == erasure.ERASED:
        return None
    if past.in_force is None:
        return Status(past.recorded) if past.recorded else None
    if past.in_force:
        return Status.ACTIVE
    if past.recorded not in (None, Status.ACTIVE):
        return Status(past.recorded)
    if past.superseded:
        return Status.SUPERSEDED
    return Status.RETRACTED if past.status == Status.RETRACTED else Status.QUARANTINED
