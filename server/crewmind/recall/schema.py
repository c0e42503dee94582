"""Recall and contexts."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.api.enums import Advice, Effort, Via
from crewmind.auth.view import Info
from crewmind.context import service as context
from crewmind.context.packing import Section
from crewmind.context.service import Contexts
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import ForSubject, arg, doc, given, optional, resolves
from crewmind.memories.operations import Filter
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import Memory, deliver, deliver_one
from crewmind.recall import confidence, search, service
from crewmind.recall.service import Recalls

Query = Annotated[str, arg("Plain text. No character in it is syntax.")]
Limit = Annotated[int, arg("The most hits to return.")]


@strawberry.type(description="One signal's share of a score.")
class ScorePart:
    name: str = doc("The signal.")
    value: float = doc("What it added. The parts sum to the score.")


@strawberry.type(description="An edge that recall followed to a hit.")
class Hop:
    hit: strawberry.Private[Memory]
    source: strawberry.Private[str]
    edge: str = doc("NEXT, IN_SESSION, DERIVED_FROM or MENTIONS.")

    @resolves("The memory that it led from.")
    async def origin(self) -> Memory | None:
        view = self.hit.view
        return deliver_one(view, await view.load(view.services[MemoryReader].by_ids, self.source), Via.TRAVERSAL)


@strawberry.type(description="A recalled memory.")
class Hit:
    found: strawberry.Private[search.Hit]
    memory: Memory = doc("The memory.")
    score: float = doc("Higher is better. Comparable within one recall.")
    conflicted: bool = doc("Whether a readable memory appears to contradict it.")

    @resolves("Why it scored as it did.")
    def parts(self) -> list[ScorePart]:
        return [ScorePart(name=name, value=value) for name, value in self.found.ranked.parts.items()]

    @resolves("How the graph led to it. Empty if it was found directly.")
    def path(self) -> list[Hop]:
        return [Hop(hit=self.memory, edge=edge, source=source) for edge, source in self.found.ranked.path]


@strawberry.type(description="How far the hits can be relied on. Each number is from 0 to 1.")
class Confidence:
    total: float = doc("About the chance that the hits hold what was asked for.")
    relevance: float = doc("How well the best hits match.")
    coverage: float = doc("How much of the query they cover.")
    time: float = doc("How well they fit a time that the query names.")
    reliability: float = doc("Their writers' confidence and trust.")
    agreement: float = doc("How free of conflicts they are.")
    advice: Advice = doc("What to do with them.")

    @classmethod
    def of(cls, judged: confidence.Confidence) -> "Confidence":
        return cls(
            total=judged.total,
            relevance=judged.relevance,
            coverage=judged.coverage,
            time=judged.time,
            reliability=judged.reliability,
            agreement=judged.agreement,
            advice=judged.advice,
        )


@strawberry.type(description="A step that a recall took.")
class RecallStep:
    name: str = doc("search, widen, cold text or rerank.")
    reason: str = doc("Why it ran.")
    confidence: float = doc("The confidence after it.")
    milliseconds: float = doc("How long it took.")


@strawberry.type(description="What a recall found.")
class Recall:
    hits: list[Hit] = doc("Best first. There is no cut-off: `confidence` says how good they are.")
    confidence: Confidence = doc("How far they can be relied on.")
    trace: list[RecallStep] = doc("The steps that ran, in order.")


@strawberry.type(description="A perceptual memory that was found by its feature vector.")
class FeatureHit:
    memory: Memory = doc("The memory.")
    score: float = doc("(1 + cosine) / 2.")


@strawberry.input(description="The most memories in each section of a context.")
class SectionLimits:
    guidelines: int | None = optional("5 by default.")
    facts: int | None = optional("20 by default.")
    history: int | None = optional("30 by default.")
    session: int | None = optional("30 by default.")


@strawberry.type(description="Memories packed for a prompt.")
class Context:
    text: str = doc("Ready for a prompt. Each memory is quoted as data, with its id, author and date.")
    tokens: int = doc("The size of `text`, by the server's tokenizer.")
    memories: list[Memory] = doc("All that `text` quotes, in its order.")
    guidelines: list[Memory] = doc("Procedures, by their standing.")
    facts: list[Memory] = doc("Semantic and perceptual memories.")
    history: list[Memory] = doc("Episodes, and turns of other sessions.")
    session: list[Memory] = doc("The session's running summary and latest turns, in order.")
    omitted: int = doc("How many were found but left out.")
    withdrawn: list[strawberry.ID] = doc("What the caller was given that has been retracted or quarantined since.")
    confidence: Confidence = doc("How far the recalled sections can be relied on.")


@strawberry.type
class RecallQueries:
    @resolves("`subject` reads that subject's memories and those with none; `filter.subject` reads only the former.")
    async def recall(
        self,
        info: Info,
        query: Query,
        limit: Limit = 10,
        subject: ForSubject = None,
        filter: Filter = None,
        expand: Annotated[bool, arg("Follow the graph's edges from the best matches.")] = True,
        as_of: Annotated[datetime | None, arg("Recall as it would have been then, with today's access.")] = None,
        exact: Annotated[bool, arg("Compare every vector instead of using the index.")] = False,
        effort: Annotated[Effort, arg("How far to go when confidence is low.")] = Effort.NORMAL,
    ) -> Recall:
        view, how = info.context.view, given(expand=expand, as_of=as_of, exact=exact, effort=effort)
        request = parsed(service.RecallRequest, given(query=query, limit=limit, subject=subject, filter=filter) | how)
        result = await view.services[Recalls].recall(view.caller, request)
        memories = deliver(view.narrowed(result.caller), [hit.memory for hit in result.hits], Via.RECALL)
        return Recall(
            hits=[
                Hit(found=hit, memory=memory, score=hit.ranked.score, conflicted=hit.conflicted)
                for hit, memory in zip(result.hits, memories, strict=True)
            ],
            confidence=Confidence.of(result.confidence),
            trace=[RecallStep(**step._asdict()) for step in result.trace],
        )

    @resolves("The perceptual memories whose feature vectors, of the same size, are nearest.")
    async def recall_by_features(
        self,
        info: Info,
        features: Annotated[list[float], arg("From the model that made the stored vectors.")],
        limit: Limit = 10,
        subject: ForSubject = None,
        filter: Filter = None,
    ) -> list[FeatureHit]:
        view = info.context.view
        request = parsed(service.FeatureRequest, given(features=features, limit=limit, subject=subject, filter=filter))
        caller, found = await view.services[Recalls].recall_by_features(view.caller, request)
        memories = deliver(view.narrowed(caller), [memory for memory, _ in found], Via.RECALL)
        return [FeatureHit(memory=memory, score=score) for memory, (_, score) in zip(memories, found, strict=True)]

    @resolves("Guidelines, facts, history and the current session. With no subject, only memories that have none.")
    async def context(
        self,
        info: Info,
        query: Query,
        subject: ForSubject = None,
        session_id: Annotated[strawberry.ID | None, arg("The current session, which also gives the subject.")] = None,
        max_tokens: Annotated[int, arg("The most tokens that `text` may have.")] = 2000,
        filter: Filter = None,
        limits: Annotated[SectionLimits | None, arg("The most memories in each section.")] = None,
    ) -> Context:
        view, scope = info.context.view, given(subject=subject, session_id=session_id, filter=filter)
        request = parsed(context.ContextRequest, given(query=query, max_tokens=max_tokens, limits=limits) | scope)
        packed = await view.services[Contexts].build_context(view.caller, request)
        view = view.narrowed(packed.caller)
        sections = {section: deliver(view, memories, Via.CONTEXT) for section, memories in packed.sections.items()}
        return Context(
            text=packed.text,
            tokens=packed.tokens,
            memories=[memory for memories in sections.values() for memory in memories],
            guidelines=sections[Section.GUIDELINES],
            facts=sections[Section.FACTS],
            history=sections[Section.HISTORY],
            session=sections[Section.SESSION],
            omitted=packed.omitted,
            withdrawn=list(map(strawberry.ID, packed.withdrawn)),
            confidence=Confidence.of(packed.confidence),
        )

    @resolves("The size of a text, by the tokenizer that contexts are counted with.")
    async def token_count(self, info: Info, text: Annotated[str, arg("The text.")]) -> int:
        return await info.context.view.services[Contexts].count_tokens(text)
