"""The lines of an export. docs/operating/data.md describes them. A line comes after all that it names."""

from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Base64Bytes, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from crewmind.core import limits
from crewmind.core.errors import InvalidInput, located
from crewmind.core.inputs import (
    Content,
    Input,
    Instant,
    LocalTime,
    Metadata,
    Name,
    Names,
    Reason,
    Share,
    Sources,
    Text,
    at_most,
    parsed,
)
from crewmind.core.space_settings import SpaceSettings
from crewmind.memories.attachments import AttachmentInput, Features
from crewmind.promotion.decisions import Part
from crewmind_graph.agents import Role
from crewmind_graph.facts import Fact
from crewmind_graph.memories import Kind, Origin, Tier
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.speakers import TurnRole

VERSION = 3
"""Version 2 added the lines `erased`, `undone` and `release`. In version 3, `occurredAt` has the writer's offset,
and a memory has its `facts`."""

Id = Annotated[str, Field(pattern=r"^[a-z2-7]{16}$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]


def _readable(version: int) -> int:
    if not 1 <= version <= VERSION:
        raise ValueError(f"is {version}, and this release reads versions 1 to {VERSION}")
    return version


class _Part(Input):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Header(_Part):
    type: Literal["crewmind"] = "crewmind"
    version: Annotated[int, AfterValidator(_readable)]


class End(_Part):
    """Without it, a file that was cut between two lines would look whole."""

    type: Literal["end"] = "end"


class AgentLine(_Part):
    type: Literal["agent"] = "agent"
    name: Name
    role: Role
    trust: Share
    disabled: bool


class _Placed(_Part):
    space: Name
    owner: Name | None = None
    """The agent whose private space it is."""

    @model_validator(mode="after")
    def _private_spaces_have_owners(self) -> Self:
        if (self.space == "private") != (self.owner is not None):
            raise ValueError("owner must be given for the space 'private', and for no other")
        return self


class SpaceLine(_Placed):
    type: Literal["space"] = "space"
    min_independent_sources: Annotated[Count, Field(ge=1)]
    min_trust: Share
    require_review: bool
    settings: SpaceSettings
    grants: dict[Name, Literal["READ", "WRITE"]] = {}


class SessionLine(_Placed):
    type: Literal["session"] = "session"
    id: Id
    agent: Name
    subject: Name | None = None
    external_id: Name | None = None
    started_at: Instant
    last_write_at: Instant
    ended_at: Instant | None = None
    outcome: Literal["SUCCESS", "FAILURE"] | None = None
    turns: Count
    folded: Count
    unfolded_tokens: Count


class RetractionLine(_Part):
    type: Literal["retraction"] = "retraction"
    id: Id
    agent: Name
    created_at: Instant
    reason: Reason | None = None
    subject: Name | None = None
    source_digest: Name | None = None
    confined: bool = False


class UndoneLine(_Part):
    """A retraction that has been undone. It has no reason, since nothing would tie that to what it tells of."""

    type: Literal["undone"] = "undone"
    id: Id
    agent: Name
    created_at: Instant
    undone_at: Instant


class ReleaseLine(_Part):
    type: Literal["release"] = "release"
    memory: Id
    retraction: Id


class ErasedLine(_Part):
    """A memory's id is random, so it tells nothing of what was erased."""

    type: Literal["erased"] = "erased"
    id: Id


class StubLine(_Part):
    """An ancestor that is erased, unreadable or outside what was exported."""

    type: Literal["stub"] = "stub"
    id: Id
    author: Name
    created_at: Instant
    derived_from: list[Id] = []


class Parent(_Part):
    id: Id
    promoted_by: Name | None = None
    stands_in: bool = False
    general: bool = False


class Predecessor(_Part):
    id: Id
    independent: bool = False


class File(AttachmentInput):
    model_config = _Part.model_config
    data: Annotated[Base64Bytes, Field(min_length=1), at_most(limits.ATTACHMENT_BYTES * 4 // 3 + 4, "characters")]
    features: Features | None = None


class MemoryLine(_Placed):
    type: Literal["memory"] = "memory"
    id: Id
    author: Name
    content: Content
    kind: Kind
    origin: Origin
    tier: Tier
    occurred_at: LocalTime
    created_at: Instant
    subject: Name | None = None
    session: Id | None = None
    position: Count | None = None
    held: bool = False
    speaker: Name | None = None
    role: TurnRole | None = None
    category: Name | None = None
    tags: Names = []
    sources: Sources = []
    entities: list[Text] = []
    facts: Annotated[list[Fact], at_most(limits.CONTENT_CHARACTERS, "items")] | None = None
    read_by: Name | None = None
    identity: Name | None = None
    metadata: Metadata = None
    importance: Share
    confidence: Share
    stability: float = Field(gt=0, le=1000)
    pinned: bool = False
    expires_at: Instant | None = None
    last_used_at: Instant | None = None
    successes: Count = 0
    failures: Count = 0
    written_by_model: Name | None = None
    attachment: File | None = None
    derived_from: list[Parent] = []
    original: Id | None = None
    version: Annotated[Count, Field(ge=1)]
    reason: Reason | None = None
    supersedes: Predecessor | None = None
    superseded_at: Instant | None = None
    retracted_by: list[Id] = []
    quarantined_by: list[Id] = []
    history: list[Instant] = []
    stale: bool = False
    needs_review: bool = False

    @model_validator(mode="after")
    def _turns_have_sessions(self) -> Self:
        if self.session is None and (self.held or self.position is not None):
            raise ValueError("session must be given with position or held")
        return self


class PromotionLine(_Placed):
    type: Literal["promotion"] = "promotion"
    id: Id
    proposer: Name
    original: Id
    created_at: Instant
    kind: Kind
    content: Content | None = None
    subject: Name | None = None
    speaker: Name | None = None
    publish: list[Part] = []
    rewritten: bool
    general: bool
    stands_in: bool
    replaces: Id | None = None
    status: PromotionStatus
    reasons: list[Reason] = []
    independent_sources: Count
    memory: Id | None = None
    decided_at: Instant | None = None
    decided_by: Name | None = None
    note: Reason | None = None

    @model_validator(mode="after")
    def _has_its_text(self) -> Self:
        accepted = self.status is PromotionStatus.ACCEPTED
        if accepted != (self.memory is not None) or accepted != (self.content is None):
            raise ValueError("an accepted promotion must have memory, and any other must have content")
        return self


Line = (
    Header
    | End
    | AgentLine
    | SpaceLine
    | SessionLine
    | RetractionLine
    | StubLine
    | MemoryLine
    | PromotionLine
    | UndoneLine
    | ReleaseLine
    | ErasedLine
)

_TYPES: dict[str, type[Line]] = {kind.model_fields["type"].default: kind for kind in get_args(Line)}


def write_line(line: Line) -> str:
    body = line.model_dump_json(by_alias=True, exclude_defaults=True)
    # Editors and many JSON Lines readers take these for line breaks.
    for character in "\x85\u2028\u2029":
        body = body.replace(character, f"\\u{ord(character):04x}")
    return f'{{"type":"{line.type}"{"," * (body != "{}")}{body[1:]}'


def read_line(text: str, number: int) -> Line:
    try:
        fields = from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"Line {number} is not JSON: {str(error).replace('line 1 ', '')}.") from error
    if not (isinstance(fields, dict) and isinstance(fields.get("type"), str) and fields["type"] in _TYPES):
        raise InvalidInput(f"Line {number} must be an object whose type is one of: {', '.join(_TYPES)}.")
    with located(f"Line {number}"):
        return parsed(_TYPES[fields["type"]], fields)


def recorded_at(line: Line) -> datetime | None:
    return line.started_at if isinstance(line, SessionLine) else getattr(line, "created_at", None)
