"""Contexts in GraphQL."""

from typing import Annotated

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core.arguments import arg
from crewmind.core.inputs import Name
from crewmind.core.schema import doc, resolves, stored
from crewmind.facts.schema import Fact
from crewmind.memories.frame import Section
from crewmind.memories.schema import Memory, deliver
from crewmind.recall.context import profile
from crewmind.recall.context import service as context
from crewmind.recall.context.profile import Profiles
from crewmind.recall.context.service import Contexts
from crewmind.recall.schema import Confidence
from crewmind.retraction.schema import Recheck
from crewmind.store.receipts import Via
from crewmind_graph import memories as records

strawberry.enum(Section, name="ContextSection", description="A part of a context's text.")


@strawberry.type(description="What a context quotes of one memory.")
class Quote:
    text: str = doc("All of a short memory, or the part of a long one that bears on the query.")
    section: Section = doc("Where it stands.")
    memory: Memory = doc("The memory.")


@strawberry.type(description="One line of a subject's profile.")
class ProfileLine(Shown[profile.ProfileLine]):
    text: str = stored(
        "As it stands in the memory, after the question that it answers if it needs that.", at="assertion.text"
    )
    category: str = stored("instruction, profile, fact or preference.", at="assertion.fact.category")
    disputed: bool = stored("Whether another readable memory disagrees with it.", at="is_disputed")
    memory: Memory = doc("The turn or note that it came from.")

    @resolves("For `retractFact` and `forgetFact`. It says who corrected the line.")
    def fact(self) -> Fact:
        return Fact(self.view, self.record.assertion, memory=self.memory)


@strawberry.type(description="Memories packed for a prompt.")
class Context(Shown[context.Context]):
    text: str = stored(
        "Ready for a prompt. Each memory is quoted as data, under its date and author.", at="packed.text"
    )
    tokens: int = stored("The size of `text`, by the server's tokenizer.", at="packed.tokens")
    memories: list[Memory] = doc("All that the sections of `text` quote, in its order.")
    quotes: list[Quote] = doc("What they quote of each, in the same order.")
    guidelines: list[Memory] = doc("Procedures, by their standing.")
    facts: list[Memory] = doc("Semantic and perceptual memories.")
    history: list[Memory] = doc("Episodes, and turns of other sessions.")
    session: list[Memory] = doc("The session's running summary and latest turns, in order.")
    omitted: int = stored("How many were found but left out.", at="packed.omitted")
    withdrawn: list[strawberry.ID] = stored(
        "What the caller was given that has been retracted or quarantined since.", at="alerts.withdrawn"
    )
    confidence: Confidence = stored("How far the recalled sections can be relied on.", Confidence)
    rechecks: list[Recheck] = stored(
        "What the caller is asked about its own memories. `text` quotes the first few.",
        Recheck.asking,
        at="alerts.rechecks",
    )


@strawberry.type
class ContextQueries:
    @resolves("Profile, guidelines, facts, history and this session. With no subject, only memories that have none.")
    async def context(self, view: View, request: context.ContextRequest) -> Context:
        built = await view.services[Contexts].build_context(view.caller, request)
        view, packed = view.narrowed(built.caller), built.packed
        quoted = {quote.memory.id: quote.memory for quote in packed.quotes}
        memories = dict(zip(quoted, deliver(view, list(quoted.values()), Via.CONTEXT), strict=True))
        sections = {section: [memories[each.id] for each in own] for section, own in built.sections.items()}
        for memory in built.alerted:  # A correction is there to be used. The rest is shown as being in doubt.
            in_doubt = memory.status is not records.Status.ACTIVE or memory in built.alerts.rechecks
            deliver(view, [memory], Via.REVIEW if in_doubt else Via.CONTEXT)
        return Context(
            view,
            built,
            memories=list(memories.values()),
            quotes=[
                Quote(text=each.text, section=each.section, memory=memories[each.memory.id]) for each in packed.quotes
            ],
            guidelines=sections[Section.GUIDELINES],
            facts=sections[Section.FACTS],
            history=sections[Section.HISTORY],
            session=sections[Section.SESSION],
        )

    @resolves("What is pinned, standing instructions, and current facts and preferences: the most wanted first.")
    async def profile(
        self, view: View, subject: Annotated[Name | None, arg("Whose. By default, of memories with no subject.")] = None
    ) -> list[ProfileLine]:
        caller, lines = await view.services[Profiles].of_subject(view.caller, subject)
        memories = deliver(view.narrowed(caller), [line.memory for line in lines], Via.CONTEXT)
        return [ProfileLine(memory.view, line, memory=memory) for line, memory in zip(lines, memories, strict=True)]

    @resolves("The size of a text, by the tokenizer that contexts are counted with.")
    async def token_count(self, view: View, text: Annotated[str, arg("The text.")]) -> int:
        return await view.services[Contexts].count_tokens(text)
