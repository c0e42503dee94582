"""Contexts in GraphQL."""

from collections.abc import Sequence
from typing import Annotated

import strawberry

from crewmind.auth.view import Info, View
from crewmind.context import service as context
from crewmind.context.service import Contexts
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import ForSubject, arg, doc, given, optional, resolves
from crewmind.memories.frame import Section
from crewmind.memories.schema import Filter, Memory, deliver
from crewmind.recall.schema import Confidence, Query
from crewmind.retraction.schema import Recheck
from crewmind.store.receipts import Via
from crewmind_graph import memories as records


@strawberry.input(description="The most memories in each section of a context.")
class SectionLimits:
    guidelines: int | None = optional("5 by default.")
    facts: int | None = optional("20 by default.")
    history: int | None = optional("30 by default.")
    session: int | None = optional("30 by default.")


@strawberry.type(description="Memories packed for a prompt.")
class Context:
    view: strawberry.Private[View]
    in_question: strawberry.Private[Sequence[records.Memory]]
    text: str = doc("Ready for a prompt. Each memory is quoted as data, with its handle, author and date.")
    tokens: int = doc("The size of `text`, by the server's tokenizer.")
    memories: list[Memory] = doc("All that the sections of `text` quote, in its order.")
    guidelines: list[Memory] = doc("Procedures, by their standing.")
    facts: list[Memory] = doc("Semantic and perceptual memories.")
    history: list[Memory] = doc("Episodes, and turns of other sessions.")
    session: list[Memory] = doc("The session's running summary and latest turns, in order.")
    omitted: int = doc("How many were found but left out.")
    withdrawn: list[strawberry.ID] = doc("What the caller was given that has been retracted or quarantined since.")
    confidence: Confidence = doc("How far the recalled sections can be relied on.")

    @resolves("What the caller is asked about its own memories. `text` quotes the first few.")
    def rechecks(self) -> list[Recheck]:
        return Recheck.all_of(deliver(self.view, self.in_question, Via.REVIEW))


@strawberry.type
class ContextQueries:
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
        for memory in packed.alerted:  # A correction is there to be used. The rest is shown as being in doubt.
            in_doubt = memory.status is not records.Status.ACTIVE or memory in packed.alerts.rechecks
            deliver(view, [memory], Via.REVIEW if in_doubt else Via.CONTEXT)
        return Context(
            view=view,
            in_question=packed.alerts.rechecks,
            text=packed.text,
            tokens=packed.tokens,
            memories=[memory for memories in sections.values() for memory in memories],
            guidelines=sections[Section.GUIDELINES],
            facts=sections[Section.FACTS],
            history=sections[Section.HISTORY],
            session=sections[Section.SESSION],
            omitted=packed.omitted,
            withdrawn=list(map(strawberry.ID, packed.alerts.withdrawn)),
            confidence=Confidence(record=packed.confidence),
        )

    @resolves("The size of a text, by the tokenizer that contexts are counted with.")
    async def token_count(self, info: Info, text: Annotated[str, arg("The text.")]) -> int:
        return await info.context.view.services[Contexts].count_tokens(text)
