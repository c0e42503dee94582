"""Sharing memories, reviewing what others propose, and conflicts."""

from collections.abc import AsyncGenerator, Sequence

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE
from crewmind_client.enums import Kind, PromotionStatus, PublishedPart
from crewmind_client.models import Contradiction, Memory, Promotion, PromotionDetails
from crewmind_client.references import Reference, id_of


class Promotions(Api):
    async def promote(
        self,
        memory: Reference,
        space: str = "shared",
        *,
        kind: Kind = "SEMANTIC",
        content: str | None = None,
        publish: Sequence[PublishedPart] | None = None,
        drop_subject: bool = False,
        replaces: Reference | None = None,
        idempotency_key: str | None = None,
    ) -> Promotion:
        """Proposes a copy for a space, whose policy accepts it or leaves it pending with reasons."""
        copy = {"space": space, "kind": kind, "content": content, "publish": publish, "drop_subject": drop_subject}
        replaced = None if replaces is None else id_of(replaces)
        return await self._connection.call(
            operations.PROMOTE, id=id_of(memory), replaces=replaced, idempotency_key=idempotency_key, **copy
        )

    async def approve_promotion(
        self, promotion: Reference, note: str | None = None, *, idempotency_key: str | None = None
    ) -> Promotion:
        """As a curator, accepts another agent's pending promotion."""
        return await self._connection.call(
            operations.APPROVE_PROMOTION, id=id_of(promotion), note=note, idempotency_key=idempotency_key
        )

    async def reject_promotion(
        self, promotion: Reference, note: str | None = None, *, idempotency_key: str | None = None
    ) -> Promotion:
        """As a curator, rejects another agent's pending promotion."""
        return await self._connection.call(
            operations.REJECT_PROMOTION, id=id_of(promotion), note=note, idempotency_key=idempotency_key
        )

    async def promotion(self, promotion: Reference) -> PromotionDetails | None:
        """A promotion with its witnesses and what it appears to contradict."""
        return await self._connection.call(operations.PROMOTION, id=id_of(promotion))

    def promotions(
        self,
        statuses: Sequence[PromotionStatus] | None = None,
        *,
        space: str | None = None,
        page_size: int = PAGE_SIZE,
    ) -> AsyncGenerator[Promotion, None]:
        """This agent's promotions and those that it may review, latest first."""
        return self._connection.pages(operations.PROMOTIONS, statuses=statuses, space=space, first=page_size)

    async def conflicts(self, limit: int = 50) -> list[Contradiction]:
        """The open conflicts between readable memories, latest first."""
        return await self._connection.call(operations.CONFLICTS, first=limit)

    async def dismiss_conflict(
        self, memory: Reference, other: Reference, *, idempotency_key: str | None = None
    ) -> Memory:
        """Says that two flagged memories both stand."""
        return await self._connection.call(
            operations.DISMISS_CONFLICT, id=id_of(memory), other=id_of(other), idempotency_key=idempotency_key
        )
