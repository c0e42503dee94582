"""Arguments that several operations take, each with its checks and its description in the schema."""

from typing import Annotated, Any

from pydantic import Field

from crewmind.core.inputs import HitCount, Id, Ids, Instant, LocalTime, Name, PageSize, Reason, SearchText


def arg(description: str) -> Any:
    return Field(description=description)


First = Annotated[PageSize, arg("How many to return.")]
After = Annotated[str | None, arg("The `endCursor` of the page before.")]
AgentName = Annotated[Name, arg("The agent's name.")]
SpaceName = Annotated[Name, arg('"private", "shared" or the name of a team space.')]
MemoryId = Annotated[Id, arg("The memory's id.")]
MemoryIds = Annotated[Ids, arg("The memories' ids.")]
FactId = Annotated[Id, arg("The fact's id.")]
Query = Annotated[SearchText, arg("Plain text. No character in it is syntax.")]
HitLimit = Annotated[HitCount, arg("The most hits to return.")]
ForSubject = Annotated[Name | None, arg("Read that subject's memories and those with none, on every hop.")]
Since = Annotated[Instant | None, arg("At this time or later.")]
Until = Annotated[Instant | None, arg("Before this time.")]
ChangedAt = Annotated[
    LocalTime | None,
    arg("When the new text came to hold. Now by default, but a turn, episode or percept keeps its time."),
]
Why = Annotated[Reason, arg("Why.")]
WholeSite = Annotated[bool, arg("Any page on the source's host, or on a subdomain of it.")]
ShowPrivate = Annotated[bool, arg("Also show text that the caller cannot read. Each use is logged.")]
DryRun = Annotated[bool, arg("Report what would happen, and change nothing.")]
IdempotencyKey = Annotated[
    Name | None, arg("A repeat with the same key and input returns the first result; other input is CONFLICT.")
]
