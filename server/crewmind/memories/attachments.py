"""The file that a perceptual memory holds."""

import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from crewmind.core import limits
from crewmind.core.clock import Clock
from crewmind.core.errors import Damaged, NotFound, Unavailable
from crewmind.core.ids import new_id
from crewmind.core.inputs import Input, Name, at_most
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
from crewmind.store.objects import ObjectStore
from crewmind_graph import garbage, memories
from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import Memory

UNCLAIMED_FOR = timedelta(hours=1)


def _not_zero(features: list[float]) -> list[float]:
    if not any(abs(each) > 1e-18 for each in features):
        raise ValueError("must not be empty or all zeros")
    return features


Features = Annotated[
    list[Annotated[float, Field(ge=-1e18, le=1e18)]], at_most(limits.FEATURES, "numbers"), AfterValidator(_not_zero)
]


class AttachmentInput(Input):
    """An image, audio clip or other file. The memory's content is its caption."""

    data: Annotated[bytes, Field(min_length=1), at_most(limits.ATTACHMENT_BYTES, "bytes")] = Field(
        description="The file."
    )
    media_type: str = Field(
        pattern=r"^[A-Za-z0-9!#$&^_.+-]{1,100}/[A-Za-z0-9!#$&^_.+-]{1,100}$", description="Such as image/png."
    )
    filename: Name | None = Field(None, description="Its name.")
    features: Features | None = Field(None, description="A vector from a model of your own, for `recallByFeatures`.")


class AttachmentInfo(BaseModel):
    media_type: str
    filename: str | None
    size: int
    sha256: str


def describe(attachment: AttachmentInput) -> AttachmentInfo:
    return AttachmentInfo(
        media_type=attachment.media_type,
        filename=attachment.filename,
        size=len(attachment.data),
        sha256=hashlib.sha256(attachment.data).hexdigest(),
    )


def info_of(memory: Memory) -> AttachmentInfo | None:
    return AttachmentInfo.model_validate_json(memory.attachment_info) if memory.attachment_info else None


@service
class Attachments:
    clock: Clock
    database: Database
    objects: ObjectStore
    telemetry: Telemetry

    @asynccontextmanager
    async def uploaded(self, attachments: Sequence[AttachmentInput | None]) -> AsyncIterator[list[str | None]]:
        """Yields the objects' keys. Those that no memory holds afterwards are deleted by the next sweep."""
        keys = [f"attachments/{new_id()}" if attachment else None for attachment in attachments]
        listed = [key for key in keys if key]
        await garbage.add(self.database, listed, self.clock() + UNCLAIMED_FOR)
        for key, attachment in zip(keys, attachments, strict=True):
            if key and attachment:
                await self.objects.write(key, attachment.data, "An attachment")
        yield keys
        await garbage.add(self.database, listed, self.clock())

    async def download(self, memory: Memory | None) -> tuple[AttachmentInfo, bytes]:
        if memory is None or memory.attachment is None or (info := info_of(memory)) is None:
            raise NotFound("The attachment")
        what = f"The attachment of memory {memory.id}"
        data = await self.objects.read_if_present(memory.attachment, what)
        if data is None and not await memories.fetch_unchecked(self.database, [memory.id]):
            raise NotFound("The attachment")  # Its memory was removed just now.
        if data is None or hashlib.sha256(data).hexdigest() != info.sha256:
            self.telemetry.unreadable.labels("attachment").inc()
            raise Damaged(f"{what} is {'missing from' if data is None else 'damaged in'} the object store.")
        return info, data


async def claim_objects(tx: Runner, keys: Sequence[str]) -> None:
    if not await garbage.claim(tx, keys):
        raise Unavailable("An uploaded object was swept away before it could be used. Check the servers' clocks.")
