"""Erasure in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info, View
from crewmind.erasure import service as erasure
from crewmind.erasure.service import Erasures
from crewmind.kit import limits
from crewmind.kit.schema import DryRun, First, MemoryIds, arg, doc, resolves
from crewmind.memories.schema import Memory, deliver_readable

WithDerived = Annotated[bool, arg("Admin only: also erase what agents wrote from it.")]


@strawberry.type(description="The receipt for an erasure. An admin's counts span all spaces; others', what they read.")
class Erasure:
    view: strawberry.Private[View]
    receipt: strawberry.Private[erasure.Erasure]
    id: strawberry.ID | None = doc("The `target` of its event in the audit log. Null for a dry run.")
    at: datetime = doc("When it was made.")
    erased_count: int = doc("How many memories went, with versions, copies and summaries.")
    erased_ids: list[strawberry.ID] = doc("Those of them that the caller could read.")
    review_count: int = doc("How many that agents wrote from them stay, marked `needsReview`.")
    objects_pending: bool = doc("Whether the object store was out of reach, so its part waits for the next sweep.")

    @classmethod
    def of(cls, view: View, receipt: erasure.Erasure) -> "Erasure":
        return cls(
            view=view,
            receipt=receipt,
            id=None if receipt.dry_run else strawberry.ID(receipt.id),
            at=receipt.at,
            erased_count=receipt.erased_count,
            erased_ids=list(map(strawberry.ID, receipt.erased)),
            review_count=receipt.review_count,
            objects_pending=receipt.objects_pending,
        )

    @resolves("Where the text can still be found by someone who reads files, and what removes it.")
    def still_on_disk(self) -> list[str]:
        return self.view.services[Erasures].still_on_disk(self.receipt)

    @resolves("What stays for review and the caller can read.")
    async def for_review(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.receipt.for_review, first)


@strawberry.type
class ErasureMutations:
    @resolves(
        "Erases memories for good, with their versions, promoted copies and whatever was made of them automatically."
    )
    async def forget(
        self, info: Info, ids: MemoryIds, with_derived: WithDerived = False, dry_run: DryRun = False
    ) -> Erasure:
        view = info.context.view
        return Erasure.of(view, await view.services[Erasures].forget(view.caller, list(ids), with_derived, dry_run))

    @resolves("Admin only. Erases a subject's memories and sessions in every space, and its identifier.")
    async def erase_subject(
        self,
        info: Info,
        subject: Annotated[str, arg("The subject.")],
        with_derived: WithDerived = False,
        dry_run: DryRun = False,
    ) -> Erasure:
        view = info.context.view
        return Erasure.of(
            view, await view.services[Erasures].erase_subject(view.caller, subject, with_derived, dry_run)
        )
