"""Stores the lines of an export in an admin's crew. A call stores all of its lines or none."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Any

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import limits
from crewmind.core.errors import Conflict, InvalidInput, located
from crewmind.core.inputs import Input, at_most
from crewmind.core.services import service
from crewmind.lifecycle.erasure.removal import Remover
from crewmind.lifecycle.tiers import Archiver
from crewmind.memories.attachments import Attachments, claim_objects, describe
from crewmind.memories.identities import telling_nothing
from crewmind.memories.inputs import require_batch_size, stored_metadata
from crewmind.nlp.analyser import Analyser
from crewmind.policy.gate import Gate
from crewmind.policy.masking import masked_for, masked_record
from crewmind.policy.sources import retractable_keys, source_key, source_keys
from crewmind.policy.weighing import Weigher
from crewmind.promotion.service import Promotions
from crewmind.retraction.release import Undoer, undo
from crewmind.retraction.spreading import Spreader
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.ledger import Ledger
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind.transfer import lines
from crewmind.transfer.crew_setup import CrewSetup
from crewmind.transfer.ids import local_id, masked
from crewmind.transfer.lines import Line, MemoryLine, PromotionLine, RetractionLine, SessionLine, StubLine
from crewmind.transfer.withdrawals import take_erasures, take_releases, take_taints
from crewmind_client.credentials import mask_all
from crewmind_graph import (
    erasure,
    lineage,
    memories,
    promotions,
    requests,
    retractions,
    sessions,
    transfer,
)
from crewmind_graph.agents import Role
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Memory, Status, Tier
from crewmind_graph.promotions import Promotion, PromotionStatus
from crewmind_graph.requests import Request
from crewmind_graph.retractions import Retraction
from crewmind_graph.sessions import Session


class Result(StrEnum):
    ADDED = auto()
    PRESENT = auto()
    ERASED = auto()
    REMOVED = auto()


class Batch(Input):
    lines: Annotated[list[str], at_most(limits.BATCH, "items")] = Field(description="Up to 500 lines.")
    first_line: int = Field(1, ge=1, description="The number that errors give the first of them.")


@dataclass(frozen=True)
class _Item:
    number: int
    line: Line
    analysis: Analysis | None
    attachment: str | None


@service
class Importer:
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    attachments: Attachments
    gate: Gate
    promotions: Promotions
    texts: Texts
    archiver: Archiver
    weigher: Weigher
    remover: Remover
    ledger: Ledger
    spreader: Spreader
    undoer: Undoer

    async def import_lines(self, caller: Caller, batch: Batch) -> Counter[Result]:
        """Counts the memories by what became of them."""
        caller.require(Role.ADMIN)
        numbered = [(number, text) for number, text in enumerate(batch.lines, batch.first_line) if text.strip()]
        read = await asyncio.to_thread(lambda: [lines.read_line(text, number) for number, text in numbered])
        texts = {
            n: (line.content, getattr(line, "entities", ()))
            for n, line in enumerate(read)
            if isinstance(line, MemoryLine | PromotionLine) and line.content
        }
        require_batch_size([text for text, _ in texts.values()], "The lines' contents")
        analysed = await self.analyser.analyse(list(texts.values()))
        analyses = dict(zip(texts, analysed, strict=True))
        async with self.attachments.uploaded(
            [line.attachment if isinstance(line, MemoryLine) else None for line in read]
        ) as keys:
            items = [_Item(numbered[n][0], line, analyses.get(n), keys[n]) for n, line in enumerate(read)]

            async def work(commit: Commit, caller: Caller) -> _Import:
                caller.require(Role.ADMIN)
                return await _Import(self, commit, caller).run(items)

            done = await self.writer.run(caller, work, weight=len(items))
        for id in done.searches:
            await self.spreader.finish(id)
        await self.ledger.try_listing(caller.crew)
        if done.results[Result.REMOVED]:
            await self.remover.try_deleting_objects()
        for id in done.undoings:
            await self.undoer.finish(id)
        if done.cold:
            await self.archiver.move_to_cold(caller.crew, done.cold)
        return done.results


@dataclass
class _Import:
    importer: Importer
    commit: Commit
    caller: Caller
    results: Counter[Result] = field(default_factory=Counter)
    cold: list[Memory] = field(default_factory=list)
    _entries: list[Entry] = field(default_factory=list)
    _stubs: list[transfer.Stub] = field(default_factory=list)
    _stub_parents: list[tuple[str, str]] = field(default_factory=list)
    _replaced_stubs: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    _late_taints: dict[str, dict[str, bool]] = field(default_factory=lambda: defaultdict(dict))
    undoings: dict[str, datetime] = field(default_factory=dict)
    _emptied_sessions: list[str] = field(default_factory=list)
    _removed: set[str] = field(default_factory=set)
    _releases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _promotions: list[tuple[Promotion, Analysis | None]] = field(default_factory=list)
    _changed_sessions: set[str] = field(default_factory=set)
    _identities: dict[str, Request] = field(default_factory=dict)

    async def run(self, items: Sequence[_Item]) -> "_Import":
        await self._erase([item.line.id for item in items if isinstance(item.line, lines.ErasedLine)])
        await self._load([item.line for item in items])
        added = 0
        for item in items:
            with located(f"Line {item.number}"):
                added += await self._add(item)
        await self._write()
        if added:
            self.commit.record(Action.RECORDS_IMPORTED, self.caller.id, detail={"records": added})
        return self

    async def _erase(self, exported: Sequence[str]) -> None:
        if exported:
            self._removed = await take_erasures(self.commit, self.caller.id, self.importer.weigher, exported)
            self.results[Result.REMOVED] = len(self._removed)

    async def _load(self, read: Sequence[Line]) -> None:
        """An id that the crew already knows is its own, from an export made here. Any other gets a new one."""
        tx, crew, keyring = self.commit.tx, self.caller.crew, self.importer.keyring
        self._setup = CrewSetup(self.commit, self.caller)
        await self._setup.load()
        own = {line.id: masked(keyring, crew, line.id, line.created_at) for line in read if isinstance(line, StubLine)}
        choices = {id: (id, own.get(id, id), local_id(keyring, crew, id)) for line in read for id in _named(line)}
        self._known = await transfer.labels(tx, crew, list({id for each in choices.values() for id in each}))
        self._ids = {id: next((one for one in each if one in self._known), each[-1]) for id, each in choices.items()}
        self._memories = await memories.fetch_unchecked(tx, list(self._known))
        self._sessions = await sessions.by_ids(tx, list(self._known))
        self._proposals = await promotions.by_ids(tx, [id for id, label in self._known.items() if label == "Promotion"])
        # Neo4j's index still finds a stub that this transaction has made and deleted, and then fails to read it.
        relatives = await lineage.relatives(tx, list(self._known.keys() - self._removed))
        self._times = {id: each.created_at for id, each in relatives.items()}
        known = await retractions.by_ids(tx, [id for id, label in self._known.items() if label == "Retraction"])
        self._undone = {id for id, each in known.items() if each.undone_at}
        # What was retracted here taints what comes in. The export's own retractions say for themselves what they cover.
        cited = [key for line in read if isinstance(line, MemoryLine) for key in retractable_keys(crew, line.sources)]
        taints = await retractions.of_memories(tx, list(self._memories)) | await retractions.of_sources(tx, cited)
        tainting = await retractions.by_ids(tx, {id for each in taints.values() for id in each})
        self._taints = {key: {id for id in ids if not tainting[id].imported_id} for key, ids in taints.items()}

    async def _add(self, item: _Item) -> bool:
        line = item.line
        if isinstance(line, lines.Header | lines.End | lines.ErasedLine):
            return False
        if isinstance(line, lines.ReleaseLine):
            self._releases[self._ids[line.retraction]].add(self._ids[line.memory])
            return False
        if isinstance(line, lines.AgentLine):
            return await self._setup.add_agent(line)
        if isinstance(line, lines.SpaceLine):
            return await self._setup.add_space(line)
        id = self._ids[line.id]
        label = self._known.get(id)
        if label == "Memory" and isinstance(line, MemoryLine):
            for each in (*line.retracted_by, *line.quarantined_by):
                self._late_taints[self._ids[each]][id] = each in line.retracted_by
        if label == "Gone" and isinstance(line, MemoryLine):
            self._note_erased_turn(line)
        if label == "Retraction" and isinstance(line, lines.UndoneLine):
            self.undoings[id] = line.undone_at
        if label and not self._replaces_known(line, id):
            self.results[Result.ERASED if label == "Gone" else Result.PRESENT] += isinstance(line, MemoryLine)
            return False
        self.commit.furthest = max(self.commit.furthest, lines.recorded_at(line) or self.commit.now)
        fields = line.model_dump(exclude_none=True, exclude={"attachment"})
        fields |= {"id": id, "imported_id": line.id, "crew": self.caller.crew, "subject": fields.get("subject", "")}
        for name in fields.keys() & {"agent", "author", "proposer", "decided_by"}:
            fields[name] = self._setup.agent(fields[name])
        if "space" in fields:
            fields["space"] = self._setup.space(fields["space"], fields.get("owner"))
        match line:
            case SessionLine():
                await self._session(Session.model_validate(fields))
            case RetractionLine():
                source = line.source_digest and source_key(self.caller.crew, line.source_digest)
                retraction = Retraction.model_validate({"source": source} | fields | {"reason": mask_all(line.reason)})
                await retractions.create(self.commit.tx, retraction)
                self.commit.record(Action.RETRACTION_MADE, self.caller.id, target=id, detail={"memories": 0})
                self._known[id] = "Retraction"
            case lines.UndoneLine():
                await retractions.create(self.commit.tx, Retraction.model_validate({"reason": None} | fields))
                self._known[id] = "Retraction"
                self._undone.add(id)
            case StubLine():
                self._stubs.append(transfer.Stub.model_validate(fields))
                self._stub_parents += [(id, parent) for parent in self._parents(line.derived_from, line.created_at)]
                self._known[id], self._times[id] = "Erased", line.created_at
            case MemoryLine():
                self._memory(line, fields, item)
            case PromotionLine():
                return await self._promotion(line, fields, item.analysis)
        return True

    def _replaces_known(self, line: Line, id: str) -> bool:
        """A memory takes its stub's place, and a decision that of the proposal which an earlier export brought."""
        if isinstance(line, PromotionLine) and (known := self._proposals.get(id)):
            is_decided = line.status is not PromotionStatus.PENDING
            return is_decided and known.status is PromotionStatus.PENDING and bool(known.imported_id)
        return self._known[id] == "Erased" and isinstance(line, MemoryLine)

    async def _session(self, session: Session) -> None:
        tx = self.commit.tx
        if session.external_id and await sessions.by_external_id(
            tx, session.space, session.external_id, session.subject
        ):
            raise Conflict(f"the space already has another session with the externalId {session.external_id!r}.")
        await sessions.create(tx, session)
        self._known[session.id], self._sessions[session.id] = "Session", session

    def _memory(self, line: MemoryLine, fields: dict[str, Any], item: _Item) -> None:
        assert item.analysis
        id, sources = fields["id"], source_keys(self.caller.crew, line.sources)
        edges = {self._ids[parent.id]: self._edge(parent) for parent in line.derived_from}
        parents = self._parents([parent.id for parent in line.derived_from], line.created_at)
        retracted, taints = self._in_force(line.retracted_by), set(self._in_force(line.quarantined_by))
        cited = retractable_keys(self.caller.crew, line.sources)
        self._taints[id] = {each for key in (*parents, *cited) for each in self._taints.get(key, ())}
        taints |= self._taints[id]
        reasons = {Status.RETRACTED: retracted, Status.QUARANTINED: taints, Status.SUPERSEDED: line.superseded_at}
        session = self._earlier(line.session, "Session") if line.session else ""
        memory = Memory.model_validate(
            fields
            | {
                "status": next((status for status, holds in reasons.items() if holds), Status.ACTIVE),
                "tier": Tier.HOT,
                "session": session,
                "held_for": session if line.held else "",
                "metadata": stored_metadata(line.metadata),
                "original": line.original and self._ids[line.original],
                "needs_review": line.needs_review or len(parents) < len(edges),
                "attachment": item.attachment,
                "attachment_info": line.attachment and describe(line.attachment).model_dump_json(),
            }
        )
        if session:
            self._take_turn(self._sessions[session], memory)
        if self._known.get(id) == "Erased":
            self._replaced_stubs.append(id)
        features = line.attachment.features if line.attachment else None
        linked = {parent: edges[parent] for parent in parents}
        entry = Entry(memory, item.analysis, linked, sources, list(taints), features, line.history, retracted)
        if line.supersedes and self._known.get(self._ids[line.supersedes.id]) != "Gone":
            old = self._memories[self._earlier(line.supersedes.id, "Memory")]
            self._follow(entry, old, line.supersedes.independent)
        self._entries.append(entry)
        if line.identity:
            [used] = Ticket.of_identity(self.importer.keyring, memory.space, memory.subject, line.identity).request(id)
            self._identities.setdefault(used.key, used)
        self._known[id], self._times[id], self._memories[id] = "Memory", memory.created_at, entry.memory
        self.cold += [entry.memory] * (line.tier is Tier.ARCHIVE)
        self.results[Result.ADDED] += 1

    def _note_erased_turn(self, line: MemoryLine) -> None:
        """A session names its subject, so one whose every turn has been erased must not come back empty."""
        session = self._sessions.get(self._ids[line.session]) if line.session else None
        if session and session.imported_id and line.position == session.turns - 1:
            self._emptied_sessions.append(session.id)

    def _in_force(self, exported: Sequence[str]) -> list[str]:
        """An export may be older than the undoing of a retraction that it names."""
        named = [self._earlier(each, "Retraction") for each in dict.fromkeys(exported)]
        return [id for id in named if id not in self._undone]

    def _take_turn(self, session: Session, memory: Memory) -> None:
        if (memory.space, memory.subject) != (session.space, session.subject):
            raise InvalidInput("a memory must have its session's space and subject.")
        if (memory.position or 0) >= session.turns:  # It was written after its session's line was.
            self._sessions[session.id] = session.model_copy(update={"turns": (memory.position or 0) + 1})
            self._changed_sessions.add(session.id)

    def _follow(self, entry: Entry, old: Memory, independent: bool) -> None:
        new = entry.memory
        if (old.space, old.subject) != (new.space, new.subject) or old.created_at >= new.created_at:
            raise InvalidInput("supersedes must name an older memory with the same space and subject.")
        if old.superseded_at not in (None, new.created_at):
            raise Conflict("the memory that it supersedes has been revised here in another way.")
        self._memories[old.id] = old.model_copy(update={"superseded_at": new.created_at})
        entry.replaces, entry.independent = old, independent

    async def _promotion(self, line: PromotionLine, fields: dict[str, Any], analysis: Analysis | None) -> bool:
        named = {name: fields[name] for name in ("original", "replaces", "memory") if name in fields}
        if any(self._known.get(self._ids[id]) == "Gone" for id in named.values()):
            return False
        fields |= {name: self._earlier(id, "Memory") for name, id in named.items()}
        promotion = Promotion.model_validate({"content": None, "speaker": None, "replaces": None} | fields)
        # A corroborating proposal may have said it in other words than the memory that it resulted in.
        proposed = self._memories[fields["memory"] if line.memory and line.rewritten else promotion.original]
        text = line.content or await self.importer.texts.read(proposed)
        space = self._setup.spaces[promotion.space]
        promotion, text = masked_record(space, promotion), masked_for(space, text)
        self._promotions.append((self.importer.promotions.identified(text, promotion), analysis))
        self._known[promotion.id] = "Promotion"
        return True

    def _parents(self, exported: Sequence[str], child_at: datetime) -> list[str]:
        """Without those that were erased here and left no stub."""
        found = [self._earlier(id, "Memory", "Erased", "Gone") for id in dict.fromkeys(exported)]
        if any(self._times[id] >= child_at for id in found if id in self._times):
            raise InvalidInput("it must have been recorded later than all that it derives from.")
        return [id for id in found if id in self._times]

    def _earlier(self, exported: str, *labels: str) -> str:
        if self._known.get(self._ids[exported]) not in labels:
            raise InvalidInput(f"no earlier line has the {labels[0].lower()} {exported}.")
        return self._ids[exported]

    def _edge(self, parent: lines.Parent) -> Mapping[str, bool | str]:
        if parent.promoted_by is None:
            return {}
        return lineage.promoted_edge(self._setup.agent(parent.promoted_by), parent.stands_in, parent.general)

    async def _write(self) -> None:
        tx = self.commit.tx
        await claim_objects(tx, [key for each in self._entries if (key := each.memory.attachment)])
        await transfer.add_stubs(tx, self._stubs)
        await transfer.set_aside(tx, self._replaced_stubs)
        stored = await self.importer.gate.admit(self.commit, self._entries, self._setup.spaces, importer=self.caller.id)
        taken = await requests.find(tx, list(self._identities))
        await requests.add(
            tx, telling_nothing([each for each in self._identities.values() if each.key not in taken], stored)
        )
        await transfer.link(
            tx,
            stub_parents=[pair for pair in self._stub_parents if pair[0] not in self._replaced_stubs],
            replaced_stubs=self._replaced_stubs,
        )
        await sessions.save(tx, [self._sessions[id] for id in self._changed_sessions])
        if self._emptied_sessions:
            await erasure.drop_if_empty(tx, self._emptied_sessions)
        for promotion, analysis in self._promotions:
            if promotion.id in self._proposals:
                await promotions.save(tx, [promotion])
            elif not await promotions.by_fingerprint(tx, promotion.fingerprint):
                await promotions.create(tx, promotion, analysis and analysis.passages[0].vector)
                await promotions.save(tx, [promotion])
        await self._follow_retractions()

    async def _follow_retractions(self) -> None:
        """Only those that an export brought. What this crew has itself retracted stays as it is."""
        commit, actor = self.commit, self.caller.id
        named = await retractions.by_ids(commit.tx, {*self._late_taints, *self._releases, *self.undoings})
        brought = [id for id, each in named.items() if each.imported_id]
        for id in brought:  # First, so that nothing is freed of one retraction before another has taken it.
            self.searches += await take_taints(commit, actor, id, self._late_taints[id])
        for id in brought:
            await take_releases(commit, actor, id, self._releases[id])
            if id in self.undoings and not named[id].undone_at:
                commit.tick()
                await undo(commit, actor, id, self.undoings[id])


def _named(line: Line) -> Iterator[str]:
    """Every id in it."""
    names = ("id", "session", "original", "replaces", "memory", "retraction")
    yield from filter(None, (getattr(line, name, None) for name in names))
    if isinstance(line, StubLine):
        yield from line.derived_from
    elif isinstance(line, MemoryLine):
        yield from (each.id for each in (*line.derived_from, line.supersedes) if each)
        yield from (*line.retracted_by, *line.quarantined_by)
