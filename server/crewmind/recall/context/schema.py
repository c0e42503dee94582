"""Contexts in GraphQL."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info, View
from crewmind.core.inputs import parsed
from crewmind.core.schema import ForSubject, arg, doc, given, optional, resolves
from crewmind.facts.schema import Fact
from crewmind.memories.frame import Section
from crewmind.memories.schema import Filter, Memory, deliver
from crewmind.recall.context import profile
from crewmind.recall.context import service as context
from crewmind.recall.context.profile import Profiles
from crewmind.recall.context.service import Contexts
from crewmind.recall.schema import Confidence, Query
from crewmind.retraction.schema import Recheck
from crewmind.store.receipts import Via
from crewmind_graph import memories as records


@strawberry.input(description="The most memories in each section of a context.")
class SectionLimits:
    guidelines: int | None = optional("5 by default.")
    facts: int | None = optional("By default 20, or as many short ones as fit.")
    history: int | None = optional("By default 30, or as many short ones as fit.")
    session: int | None = optional("30 by default.")
    profile: int | None = optional(
        "Lines. 100 by default. A limit above, if given, also counts the profile's memories."
    )


strawberry.enum(Section, name="ContextSection", description="A part of a context's text.")


@strawberry.type(description="What a context quotes of one memory.")
class Quote:
    text: str = doc("All of a short memory, or the part of a long one that bears on the query.")
    section: Section = doc("Where it stands.")
    memory: Memory = doc("The memory.")


@strawberry.type(description="One line of a subject's profile.")
class ProfileLine:
    text: str = doc("As it stands in the memory, after the question that it answers if it needs that.")
    category: str = doc("instruction, profile, fact or preference.")
    disputed: bool = doc("Whether another readable memory disagrees with it.")
    memory: Memory = doc("The turn or note that it came from.")
    fact: Fact = doc("For `retractFact` and `forgetFact`. It says who corrected the line.")

    @classmethod
    def of(cls, line: profile.ProfileLine, memory: Memory) -> "ProfileLine":
        fact = Fact.of(memory, line.telling)
        return cls(text=line.telling.text, category=fact.category, disputed=line.is_disputed, memory=memory, fact=fact)


@strawberry.type(description="Memories packed for a prompt.")
class Context:
    view: strawberry.Private[View]
    in_question: strawberry.Private[Sequence[records.Memory]]
    text: str = doc("Ready for a prompt. Each memory is quoted as data, under its date and author.")
    tokens: int = doc("The size of `text`, by the server's tokenizer.")
    memories: list[Memory] = doc("All that the sections of `text` quote, in its order.")
    quotes: list[Quote] = doc("What they quote of each, in the same order.")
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
    @resolves("Profile, guidelines, facts, history and this session. With no subject, only memories that have none.")
    async def context(
        self,
        info: Info,
        query: Query,
        subject: ForSubject = None,
        session_id: Annotated[strawberry.ID | None, arg("The current session, which also gives the subject.")] = None,
        max_tokens: Annotated[int, arg("The most tokens that `text` may have.")] = 2000,
        filter: Filter = None,
        limits: Annotated[SectionLimits | None, arg("The most memories in each section.")] = None,
        with_handles: Annotated[bool, arg("Give each memory's handle in `text`, at about eight tokens each.")] = False,
        skip_run_since: Annotated[
            datetime | None, arg("Recall nothing that this run has written from then on, as its prompt still holds it.")
        ] = None,
    ) -> Context:
        view, scope = info.context.view, given(subject=subject, session_id=session_id, filter=filter)
        shape = given(max_tokens=max_tokens, limits=limits, with_handles=with_handles, skip_run_since=skip_run_since)
        request = parsed(context.ContextRequest, given(query=query) | shape | scope)
        built = await view.services[Contexts].build_context(view.caller, request)
        view, packed = view.narrowed(built.caller), built.packed
        quoted = {quote.memory.id: quote.memory for quote in packed.quotes}
        memories = dict(zip(quoted, deliver(view, list(quoted.values()), Via.CONTEXT), strict=True))
        sections = {section: [memories[each.id] for each in own] for section, own in built.sections.items()}
        for memory in built.alerted:  # A correction is there to be used. The rest is shown as being in doubt.
            in_doubt = memory.status is not records.Status.ACTIVE or memory in built.alerts.rechecks
            deliver(view, [memory], Via.REVIEW if in_doubt else Via.CONTEXT)
        return Context(
            view=view,
            in_question=built.alerts.rechecks,
            text=packed.text,
            tokens=packed.tokens,
            memories=list(memories.values()),
            quotes=[
                Quote(text=each.text, section=each.section, memory=memories[each.memory.id]) for each in packed.quotes
            ],
            guidelines=sections[Section.GUIDELINES],
            facts=sections[Section.FACTS],
            history=sections[Section.HISTORY],
            session=sections[Section.SESSION],
            omitted=packed.omitted,
            withdrawn=list(map(strawberry.ID, built.alerts.withdrawn)),
            confidence=Confidence(record=built.confidence),
        )

    @resolves("What is pinned, standing instructions, and current facts and preferences: the most wanted first.")
    async def profile(
        self, info: Info, subject: Annotated[str | None, arg("Whose. By default, of memories with no subject.")] = None
    ) -> list[ProfileLine]:
        view = info.context.view
        caller, lines = await view.services[Profiles].of_subject(view.caller, subject)
        memories = deliver(view.narrowed(caller), [line.memory for line in lines], Via.CONTEXT)
        return list(map(ProfileLine.of, lines, memories))

    @resolves("The size of a text, by the tokenizer that contexts are counted with.")
    async def token_count(self, info: Info, text: Annotated[str, arg("The text.")]) -> int:
        return await info.context.view.services[Contexts].count_tokens(text)
