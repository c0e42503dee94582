"""Storing what agents write."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.errors import CrewmindError, Forbidden, InvalidInput, Item, NotFound, located
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.memories.attachments import Attachments, claim_objects, describe
from crewmind.memories.identities import telling_nothing
from crewmind.memories.inputs import MemoryInput, require_batch_size, stored_metadata
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import stated_fact
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.nlp.reader import Reading
from crewmind.policy.gate import Gate, PolicyRefusal
from crewmind.policy.masking import masked_input, masks
from crewmind.policy.sources import source_keys
from crewmind.policy.weighing import Weigher
from crewmind.store.idempotency import Ticket
from crewmind.store.runs import disguised
from crewmind.store.writer import Commit, Writer
from crewmind_graph import memories, requests, sessions
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Kind, Memory, Status
from crewmind_graph.records import NEVER
from crewmind_graph.sessions import Session
from crewmind_graph.spaces import Space

_MASKED_AT_ONCE = 10_000
"""Characters that take less time to mask than a hop to a thread."""


@dataclass(frozen=True)
class _Item:
    input: MemoryInput
    analysis: Analysis
    tokens: int
    attachment: str | None
    ticket: Ticket
    reading: Reading | None
    """Of a turn that `observe` has had read."""


@service
class MemoryWriter:
    database: Database
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    tokens: TokenCounter
    attachments: Attachments
    gate: Gate
    weigher: Weigher

    async def remember(
        self, caller: Caller, inputs: Sequence[MemoryInput], readings: Sequence[Reading | None] = ()
    ) -> list[Memory]:
        caller.require_writer()
        texts = [each.content for each in inputs]
        require_batch_size(texts, "memories")
        if not inputs:
            return []
        tickets, destinations = (
            [self._ticket(caller, each) for each in inputs],
            await self._destinations(caller, inputs),
        )
        if any(space and masks(space) for space in destinations):
            inputs = (
                await asyncio.to_thread(_masked, inputs, destinations)
                if sum(map(len, texts)) > _MASKED_AT_ONCE
                else _masked(inputs, destinations)
            )
        analyses = await self.analyser.analyse([(each.content, each.names) for each in inputs])
        turns = [each.content for each in inputs if each.session_id]
        tokens = iter(await asyncio.to_thread(list, map(self.tokens.count, turns)) if turns else [])
        if gated := next((space for space in destinations if space and space.is_gated), None):
            await self.weigher.gather_receipts(gated)
        async with self.attachments.uploaded([each.attachment for each in inputs]) as objects:
            items = [
                _Item(each, analysis, next(tokens) if each.session_id else 0, object, ticket, reading)
                for each, analysis, object, ticket, reading in zip_longest(inputs, analyses, objects, tickets, readings)
            ]
            weight = sum(len(analysis.passages) for analysis in analyses)
            return await self.writer.run_together(caller, self._store, items, weight)

    async def _destinations(self, caller: Caller, inputs: Sequence[MemoryInput]) -> list[Space | None]:
        """Where each is bound, by name or through its session. None for the default, and for what will be refused."""
        ids = list({each.session_id for each in inputs if each.session_id})
        found = await sessions.by_ids(self.database, ids) if ids else {}
        by_session = {id: caller.spaces.get(session.space) for id, session in found.items()}
        by_name = {space.name: space for space in caller.spaces.values()}
        return [
            by_session.get(each.session_id) if each.session_id else by_name.get(each.space or "") for each in inputs
        ]

    def _ticket(self, caller: Caller, input: MemoryInput) -> Ticket:
        if input.idempotency_key is None:
            return Ticket(None, "")
        # Only what differs from the defaults, so that a field added later leaves stored fingerprints valid.
        given = input.model_dump(exclude_defaults=True, exclude={"attachment": {"data"}})
        digest = input.attachment and describe(input.attachment).sha256
        return Ticket.of(self.keyring, caller, input.idempotency_key, "remember", given, digest)

    async def _store(self, commit: Commit, batches: Sequence[tuple[Caller, list[_Item]]]) -> list[list[Memory]]:
        """Stores the batches of all the callers that share a commit, with the same few statements."""
        plan = _Plan(commit, self.keyring)
        await plan.load([(caller, item) for caller, items in batches for item in items])
        ids = [[plan.add(caller, index, item) for index, item in enumerate(items)] for caller, items in batches]
        stored = await plan.write(self.gate)
        return [[stored[id] for id in batch] for batch in ids]


def _masked(inputs: Sequence[MemoryInput], destinations: Sequence[Space | None]) -> list[MemoryInput]:
    return [masked_input(space, each) if space else each for each, space in zip(inputs, destinations, strict=True)]


def _stated_facts(input: MemoryInput) -> tuple[Fact, ...] | None:
    return tuple(dict.fromkeys(stated_fact(input.content, **each.model_dump()) for each in input.facts)) or None


class _Plan:
    def __init__(self, commit: Commit, keyring: Keyring) -> None:
        self._keyring = keyring
        self._commit = commit
        self._entries: list[Entry] = []
        self._new_requests: list[requests.Request] = []
        self._changed_sessions: set[str] = set()
        self._spaces: dict[str, Space] = {}
        self._indexes: dict[str, int] = {}

    async def load(self, given: Sequence[tuple[Caller, _Item]]) -> None:
        tx, items = self._commit.tx, [item for _, item in given]
        self._sessions = await sessions.by_ids(tx, list({id for item in items if (id := item.input.session_id)}))
        keys = [ticket.key for each in given for ticket in self._tickets(*each) if ticket.key]
        self._requests = await requests.find(tx, keys)
        wanted = {id for item in items for id in item.input.derived_from}
        self._memories = await memories.fetch_unchecked(
            tx, [*wanted, *(each.result for each in self._requests.values())]
        )

    def add(self, caller: Caller, index: int, item: _Item) -> str:
        tickets = self._tickets(caller, item)
        with located(Item("memories", index)):
            if same := self._same_turn(item):
                return self._readable(caller, same.id, item.ticket.made).id
            for ticket in tickets:
                if earlier := ticket.replay(self._requests.get(ticket.key or "")):
                    return self._readable(caller, earlier, ticket.made).id
            entry = self._entry(caller, item)
        self._entries.append(entry)
        self._indexes[entry.memory.id] = index
        self._memories[entry.memory.id] = entry.memory
        for request in (each for ticket in tickets for each in ticket.request(entry.memory.id)):
            self._requests[request.key] = request
            self._new_requests.append(request)
        return entry.memory.id

    async def write(self, gate: Gate) -> dict[str, Memory]:
        await claim_objects(self._commit.tx, [key for each in self._entries if (key := each.memory.attachment)])
        try:
            stored = await gate.admit(self._commit, self._entries, self._spaces)
        except PolicyRefusal as refusal:
            item = Item("memories", self._indexes[refusal.memory.id])
            raise Forbidden(f"{refusal} Write it to your private space and call `promote`.", item=item) from refusal
        await sessions.save(self._commit.tx, [self._sessions[id] for id in self._changed_sessions])
        await requests.add(self._commit.tx, telling_nothing(self._new_requests, stored))
        self._commit.changes_only = None if any(entry.exposures for entry in self._entries) else ()
        return self._memories | {memory.id: memory for memory in stored}

    def _same_turn(self, item: _Item) -> Memory | None:
        """What its key made of the same words. Sent again, a turn may be read otherwise, and so given another kind."""
        request, input = self._requests.get(item.ticket.key or ""), item.input
        made = self._memories.get(request.result) if request and item.reading else None
        said = (input.content, input.speaker, input.session_id or "")
        is_same = made and (made.content, made.speaker, made.session) == said and input.subject in (None, made.subject)
        return made if is_same else None

    def _tickets(self, caller: Caller, item: _Item) -> list[Ticket]:
        if identity := item.input.identity:
            with suppress(CrewmindError):  # A place that is wrong is refused with the entry.
                space, subject, _ = self._place(caller, item.input, [])
                return [item.ticket, Ticket.of_identity(self._keyring, space.id, subject, identity)]
        return [item.ticket]

    def _readable(self, caller: Caller, id: str, what: str) -> Memory:
        memory = self._memories.get(id)
        if not (memory and caller.sees(memory.space, memory.subject) and memory.expires_at > self._commit.now):
            raise NotFound(what)
        return memory

    def _place(
        self, caller: Caller, input: MemoryInput, parents: Sequence[Memory]
    ) -> tuple[Space, str, Session | None]:
        """Its space, subject and session."""
        if input.session_id is None:
            inherited = {parent.subject for parent in parents} - {""}
            subject = input.subject or caller.confined_to or (inherited.pop() if len(inherited) == 1 else "")
            return caller.space(input.space or "private"), subject, None
        session = self._sessions.get(input.session_id)
        if not (session and caller.sees(session.space, session.subject)):
            raise NotFound("The session in sessionId")
        space = caller.spaces[session.space]
        if input.space not in (None, space.name):
            raise InvalidInput(f"space must be left out or be the session's, which is {space.name!r}.")
        if input.subject not in (None, session.subject):
            raise InvalidInput("subject must be left out or be the session's.")
        return space, session.subject, session

    def _entry(self, caller: Caller, item: _Item) -> Entry:
        input = item.input
        parents = [self._readable(caller, id, "A memory in derivedFrom") for id in dict.fromkeys(input.derived_from)]
        space, subject, session = self._place(caller, input, parents)
        caller.require_write(space, subject)
        now, sources = self._commit.tick(), source_keys(caller.crew, input.sources)
        self._spaces[space.id] = space
        default_kind = Kind.PERCEPTUAL if input.attachment else Kind.WORKING if session else Kind.SEMANTIC
        memory = Memory(
            id=new_id(),
            crew=caller.crew,
            space=space.id,
            author=caller.id,
            content=input.content,
            kind=input.kind or default_kind,
            occurred_at=input.occurred_at or now,
            created_at=now,
            subject=subject,
            session=session.id if session else "",
            position=self._take_turn(session, space, item.tokens) if session else None,
            category=input.category or "",
            speaker=input.speaker,
            role=input.role,
            tags=list(dict.fromkeys(input.tags)),
            sources=list(dict.fromkeys(input.sources)),
            metadata=stored_metadata(input.metadata),
            importance=input.importance,
            confidence=input.confidence,
            stability=input.stability,
            pinned=input.pinned,
            run=disguised(self._keyring, caller.run),
            used_none=input.used_none,
            expires_at=now + timedelta(seconds=input.ttl_seconds) if input.ttl_seconds else NEVER,
            stale=any(parent.stale or parent.status is Status.SUPERSEDED for parent in parents),
            facts=item.reading.facts if item.reading else _stated_facts(input),
            read_by=item.reading.model if item.reading else "",
            attachment=item.attachment,
            attachment_info=input.attachment and describe(input.attachment).model_dump_json(),
        )
        features = input.attachment.features if input.attachment else None
        return Entry(memory, item.analysis, {parent.id: {} for parent in parents}, sources, features=features)

    def _take_turn(self, session: Session, space: Space, tokens: int) -> int:
        unfolded = session.unfolded_tokens + tokens
        self._changed_sessions.add(session.id)
        self._sessions[session.id] = session.model_copy(
            update={
                "turns": session.turns + 1,
                "last_write_at": self._commit.now,
                "ended_at": None,
                "unfolded_tokens": unfolded,
                "due": "summary" if unfolded > settings_of(space).fold_after_tokens else session.due,
            }
        )
        return session.turns
