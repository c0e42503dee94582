"""Writes what a caller may read as lines, a page at a time.

Each page also holds the agents, spaces, sessions, retractions and stubs that its lines name, so that an export can be
imported whatever was written while it ran.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, cast

from pydantic import Field, TypeAdapter

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import limits, paging
from crewmind.core.arguments import After
from crewmind.core.clock import Clock
from crewmind.core.errors import Damaged, NotFound, Unavailable
from crewmind.core.inputs import Input, Instant, Name, up_to
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.lifecycle.erasure.removal import erased_detail
from crewmind.memories.attachments import Attachments, info_of
from crewmind.promotion.review import may_follow
from crewmind.retraction.service import Retractions
from crewmind.store.actions import Action
from crewmind.store.disclosure import log_disclosure
from crewmind.store.texts import STAND_IN, Texts
from crewmind.store.writer import Writer
from crewmind.transfer import lines
from crewmind.transfer.ids import masked
from crewmind.transfer.lines import Line
from crewmind_graph import agents, events, keyphrases, lineage, memories, retractions, sessions, spaces, transfer
from crewmind_graph.agents import Agent, Role
from crewmind_graph.database import Database
from crewmind_graph.lineage import Relative
from crewmind_graph.memories import Memory, Order
from crewmind_graph.promotions import Promotion
from crewmind_graph.records import NEVER, Record
from crewmind_graph.retractions import Retraction
from crewmind_graph.scope import Filter, Scope, Selection
from crewmind_graph.sessions import Session
from crewmind_graph.spaces import Space, SpaceType

PAGE_BYTES = limits.BATCH_CHARACTERS - limits.CONTENT_CHARACTERS  # With its last memory, a page fits one import.

Place = (
    tuple[Literal["hidden"], str]
    | tuple[Literal["erasures"], paging.Ordinal]
    | tuple[Literal["sessions", "memories"], Instant | None]
)
_PLACE = TypeAdapter[Place](Place)


class ExportRequest(Input):
    subject: Name | None = Field(None, description="Only this subject's memories and sessions.")
    space: Name | None = Field(None, description="Only this space's.")
    whole_crew: bool = Field(
        False, description="Auditor only: also the spaces that the caller cannot read. Each such memory is logged."
    )
    first: Annotated[int, Field(ge=1), up_to(limits.PAGE)] = Field(
        500, description="The most erasures, the most sessions and the most memories on the page."
    )
    after: After = None


@dataclass(frozen=True)
class Exported:
    page: Page[str]
    memories: Sequence[Memory]


@service
class Exporter:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    attachments: Attachments
    retractions: Retractions
    texts: Texts

    async def export(self, caller: Caller, request: ExportRequest) -> Exported:
        """First the erasures, which may make room for what follows; then the sessions, latest first; then the
        memories, in the order that they were recorded.
        """
        caller = caller.reading_for(request.subject)
        members = {agent.id: agent for agent in await agents.of_crew(self.database, caller.crew)}
        page = _Page(self, caller, request, members, await self._chosen_spaces(caller, request))
        place: Place = ("hidden", "") if request.after is None else paging.read_cursor(request.after, _PLACE)
        if request.after is None:
            await page.add_opening()
        if place[0] == "hidden":  # Before the events, which then have any that is removed meanwhile.
            if last_id := await page.add_hidden(after=place[1]):
                return Exported(Page(page.text(), True, paging.write_cursor(("hidden", last_id))), [])
            place = ("erasures", 0)
        if place[0] == "erasures":
            if last := await page.add_erasures(after=place[1]):
                return Exported(Page(page.text(), True, paging.write_cursor(("erasures", last))), [])
            place = ("sessions", None)
        section, at = cast("tuple[str, datetime | None]", place)
        given: Sequence[Memory] = []
        if section == "sessions":
            found = await sessions.page(
                self.database, page.scope, caller.crew, caller.subject, at or NEVER, request.first + 1
            )
            await page.add_sessions(found[: request.first])
            more = len(found) > request.first
            section, at = ("sessions", found[request.first - 1].started_at) if more else ("memories", None)
        if section == "memories":
            listed = await memories.page(
                self.database, page.selection, Order.FIRST_RECORDED, (at, at) if at else None, request.first + 1
            )
            given = _fitting(listed[: request.first])
            await page.add_memories(given)
            await log_disclosure(
                self.writer, caller, [each for each in given if each.space not in caller.spaces], "export"
            )
            more, at = len(listed) > len(given), given[-1].created_at if given else at
        closing = [] if more else [lines.write_line(lines.End())]
        return Exported(Page(page.text() + closing, more, paging.write_cursor((section, at))), given)

    async def _chosen_spaces(self, caller: Caller, request: ExportRequest) -> dict[str, Space]:
        if not request.whole_crew:
            chosen = [caller.space(request.space)] if request.space else list(caller.spaces.values())
            return {space.id: space for space in chosen}
        caller.require(Role.AUDITOR)
        found = {
            each.id: each
            for each in await spaces.of_crew(self.database, caller.crew)
            if request.space in (None, each.name)
        }
        if not found:
            raise NotFound(f"The space {request.space!r}")
        return found


def _fitting(listed: Sequence[Memory]) -> Sequence[Memory]:
    room = PAGE_BYTES
    for count, memory in enumerate(listed):
        if room < 0:
            return listed[:count]
        attachment = info_of(memory)
        size = limits.CONTENT_CHARACTERS // 100 if memory.content is None else len(memory.content)
        room -= size + len(memory.metadata or "") + (attachment.size if attachment else 0)
    return listed


@dataclass
class _Page:
    exporter: Exporter
    caller: Caller
    request: ExportRequest
    members: Mapping[str, Agent]
    spaces: Mapping[str, Space]

    def __post_init__(self) -> None:
        self.scope = Scope(tuple(self.spaces), self.caller.subject, self.exporter.clock())
        self.selection = Selection(self.scope, Filter(subject=self.caller.subject))
        self._lines: dict[object, Line] = {}
        self._ids: dict[str, str] = {}
        """The id to write for each memory or stub that this page names."""
        self._exported: set[str] = set()

    def text(self) -> list[str]:
        return list(map(lines.write_line, self._lines.values()))

    async def add_opening(self) -> None:
        self._lines["header"] = lines.Header(version=lines.VERSION)
        if self.caller.subject is not None:
            return
        for agent in self.members if self.request.whole_crew and not self.request.space else ():
            self._agent(agent)
        for space in sorted(self.spaces.values(), key=lambda each: (each.name, self._agent(each.owner) or "")):
            await self._place(space.id)
        if not self.request.space:
            for retraction in await retractions.of_sources_or_undone(self.exporter.database, self.caller.crew):
                if not retraction.undone_at:
                    await self._retraction(retraction)
                elif self.caller.is_auditor or retraction.source or retraction.agent == self.caller.id:
                    self._undone(retraction)

    async def add_hidden(self, after: str) -> str | None:
        """What a large erasure is still removing. Returns where to go on, if anywhere."""
        first = self.request.first
        found = await transfer.hidden(self.exporter.database, list(self.spaces), self.caller.subject, after, first + 1)
        self._lines |= {("erased", id): lines.ErasedLine(id=id) for _, id in found[:first]}
        return found[first - 1][0] if len(found) > first else None

    async def add_erasures(self, after: int) -> int | None:
        """Returns where to go on, if anywhere."""
        everywhere, first = self.request.whole_crew and not self.request.space, self.request.first
        found = await events.page(
            self.exporter.database,
            self.caller.crew,
            after=after,
            limit=first + 1,
            actions=[Action.MEMORY_ERASED],
            spaces=None if everywhere else list(self.spaces),
        )
        for event in filter(self._may_be_of_the_subject, found[:first]):
            id = event.target or event.memory or ""  # The target is the id that it was imported under.
            self._lines["erased", id] = lines.ErasedLine(id=id)
        return found[first - 1].seq if len(found) > first else None

    def _may_be_of_the_subject(self, erasure: events.Event) -> bool:
        """An event of an earlier format, or of an import, does not say whose its memory was."""
        if not (self.caller.subject and erasure.detail):
            return True
        own = erased_detail(self.exporter.keyring, erasure.memory or "", self.caller.subject)
        return bool(json.loads(erasure.detail) == own)

    async def add_sessions(self, found: Iterable[Session]) -> None:
        for session in found:
            own = {"id": session.imported_id or session.id, "agent": self._agent(session.agent)}
            self._add(lines.SessionLine, session, own | await self._place(session.space))

    async def add_memories(self, listed: Sequence[Memory]) -> None:
        database, ids = self.exporter.database, [memory.id for memory in listed]
        ties, names = await transfer.ties(database, ids), await keyphrases.of_memories(database, ids)
        homes = await sessions.by_ids(database, sorted({memory.session for memory in listed} - {""}))
        await self.add_sessions(sorted(homes.values(), key=lambda session: session.started_at))
        listed = [memory for memory in listed if memory.id in ties]  # The others have just been erased.
        self._exported.update(ties)
        self._ids |= {memory.id: memory.imported_id or memory.id for memory in listed}
        stubs = await self._trace([id for own in ties.values() for id, _ in own.parents])
        await self._name([id for own in ties.values() for id in _mentioned(own)] + [each.original for each in listed])
        items: list[Memory | lines.StubLine] = [*listed, *stubs]
        for item in sorted(items, key=lambda each: each.created_at):
            if isinstance(item, Memory):
                await self._memory(item, ties[item.id], [each.name for each in names[item.id]], homes.get(item.session))
            else:
                self._lines[item.id] = item

    async def _memory(self, memory: Memory, ties: transfer.Ties, names: list[str], session: Session | None) -> None:
        parents = (
            lines.Parent(
                id=self._ids[id],
                promoted_by=self._agent(str(edge["proposer"])) if "proposer" in edge else None,
                stands_in="standsIn" in edge,
                general="general" in edge,
            )
            for id, edge in ties.parents
            if id in self._ids
        )
        previous = ties.supersedes and self._ids.get(ties.supersedes[0])
        own = {
            "id": self._ids[memory.id],
            "author": self._agent(memory.author),
            "content": (text := await self.exporter.texts.unless_lost(memory)) or STAND_IN,
            "facts": memory.facts if text else [],
            "session": session and (session.imported_id or session.id),
            "held": bool(memory.held_for),
            "needs_review": memory.needs_review or memory.suspect,  # Receipts do not travel, but the question does.
            "entities": names,
            "metadata": memory.metadata and json.loads(memory.metadata),
            "expires_at": None if memory.expires_at == NEVER else memory.expires_at,
            "attachment": await self._file(memory, ties),
            "derived_from": sorted(parents, key=lambda parent: parent.id),
            "original": self._ids.get(memory.original or ""),
            "supersedes": ties.supersedes and previous and {"id": previous, "independent": ties.supersedes[1]},
            "retracted_by": [await self._retraction(each) for each in _in_order(ties.retracted_by)],
            "quarantined_by": [await self._retraction(each) for each in _in_order(ties.quarantined_by)],
            "history": ties.history,
            "identity": ties.identity,
        }
        self._add(lines.MemoryLine, memory, own | await self._place(memory.space))
        for retraction in _in_order(ties.lifted):
            if retraction.undone_at:
                self._undone(retraction)
            else:
                release = lines.ReleaseLine(memory=self._ids[memory.id], retraction=await self._retraction(retraction))
                self._lines[release.memory, release.retraction] = release
        for promotion in sorted(ties.promotions, key=lambda each: each.created_at):
            await self._promotion(promotion)

    async def _file(self, memory: Memory, ties: transfer.Ties) -> dict[str, object] | None:
        if memory.attachment is None:
            return None
        try:
            info, data = await self.exporter.attachments.download(memory)
        except Damaged:
            return None
        described = info.model_dump(include={"media_type", "filename"})
        return described | {"data": b64encode(data), "features": ties.features}

    async def _promotion(self, promotion: Promotion) -> None:
        whole = promotion.space in self.spaces and self._exported.issuperset(
            filter(None, (promotion.original, promotion.replaces))
        )
        if whole and (self.request.whole_crew or may_follow(self.caller, promotion)):
            own = {name: self._ids.get(getattr(promotion, name)) for name in ("original", "replaces", "memory")}
            own |= {name: self._agent(getattr(promotion, name)) for name in ("proposer", "decided_by")}
            own["id"] = promotion.imported_id or promotion.id
            self._add(lines.PromotionLine, promotion, own | await self._place(promotion.space))

    async def _retraction(self, retraction: Retraction) -> str:
        id = retraction.imported_id or retraction.id
        if id not in self._lines:
            told = self.request.whole_crew and self.caller.subject in (None, retraction.subject)
            if not told:
                told = await self.exporter.retractions.reason_of(self.caller, retraction) is not None
            hidden = {} if told else {"reason": None, "subject": None}
            self._add(lines.RetractionLine, retraction, {"id": id, "agent": self._agent(retraction.agent), **hidden})
        return id

    def _undone(self, retraction: Retraction) -> None:
        own = {"id": retraction.imported_id or retraction.id, "agent": self._agent(retraction.agent)}
        self._lines["undone", own["id"]] = _line(lines.UndoneLine, retraction, own)

    async def _trace(self, parents: Sequence[str]) -> list[lines.StubLine]:
        """Stubs for the ancestors that the export leaves out, back to those that it holds."""
        outside: dict[str, Relative] = {}
        while found := await self._name(parents):
            outside |= {id: relative for id, relative in found.items() if id not in self._exported}
            parents = [id for each in found.values() if each.id in outside for id in each.parents]
        return [
            lines.StubLine(
                id=self._ids[id],
                author=self._agent(relative.author) or "",
                created_at=relative.created_at,
                derived_from=sorted(self._ids[parent] for parent in relative.parents if parent in self._ids),
            )
            for id, relative in sorted(outside.items(), key=lambda item: item[1].created_at)
        ]

    async def _name(self, ids: Iterable[str | None]) -> dict[str, Relative]:
        """Finds the id to write for each memory that has none yet. Returns those memories."""
        wanted = list({id for id in ids if id and id not in self._ids})
        if not wanted:
            return {}
        database, now = self.exporter.database, self.scope.now
        found = await lineage.relatives(database, wanted)
        known = await memories.fetch(database, self.scope, wanted)
        self._exported.update(id for id, each in known.items() if self.caller.subject in (None, each.subject))
        known |= await memories.fetch(database, self.caller.scope(now), [id for id in wanted if id not in known])
        for id, relative in found.items():
            if id in known or (relative.imported_id and relative.space is None):
                self._ids[id] = relative.imported_id or id
            else:
                self._ids[id] = masked(self.exporter.keyring, self.caller.crew, id, relative.created_at)
        return found

    async def _place(self, id: str) -> dict[str, Any]:
        space = self.spaces[id]
        place = {"space": space.name, "owner": self._agent(space.owner)}
        if id not in self._lines:
            shown = space.type is SpaceType.TEAM and self.caller.subject is None
            grants = await spaces.grants(self.exporter.database, id) if shown else {}
            named = {self._agent(agent): "WRITE" if write else "READ" for agent, write in grants.items()}
            self._lines[id] = _line(lines.SpaceLine, space, place | {"settings": settings_of(space), "grants": named})
        return place

    def _agent(self, id: str | None) -> str | None:
        if id is None:
            return None
        if id not in self.members:
            raise Unavailable("An agent joined the crew while this page was read. Ask for it again.")
        if id not in self._lines:
            self._lines[id] = _line(lines.AgentLine, self.members[id], {})
        return self.members[id].name

    def _add(self, kind: type[Line], record: Record, own: Mapping[str, Any]) -> None:
        self._lines[own["id"]] = _line(kind, record, own)


def _line(kind: type[Line], record: Record, own: Mapping[str, Any]) -> Line:
    """The record's fields that the line has too, with "" as nothing, and then its own."""
    shared = record.model_dump(include=kind.model_fields.keys() - {"type"})
    return kind.model_validate({name: None if value == "" else value for name, value in shared.items()} | dict(own))


def _mentioned(ties: transfer.Ties) -> list[str | None]:
    proposed = [id for each in ties.promotions for id in (each.original, each.replaces)]
    return [ties.supersedes[0] if ties.supersedes else None, *proposed]


def _in_order(retractions: Iterable[Retraction]) -> list[Retraction]:
    return sorted(retractions, key=lambda each: each.created_at)
