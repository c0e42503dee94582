"""Erasure in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core import limits
from crewmind.core.arguments import DryRun, First, IdempotencyKey, MemoryIds, arg
from crewmind.core.inputs import Name
from crewmind.core.schema import resolves, stored
from crewmind.lifecycle.erasure import service as erasure
from crewmind.lifecycle.erasure.service import Erasures
from crewmind.memories.schema import Memory, deliver_readable

WithDerived = Annotated[bool, arg("Admin only: also erase what agents wrote from it.")]


@strawberry.type(description="The receipt for an erasure. An admin's counts span all spaces; others', what they read.")
class Erasure(Shown[erasure.Erasure]):
    at: datetime = stored("When it was made.")
    erased_count: int = stored("How many memories went, with versions, copies and summaries.")
    erased_ids: list[strawberry.ID] = stored("Those of them that the caller could read.", at="erased")
    review_count: int = stored("How many that agents wrote from them stay, marked `needsReview`.")
    objects_pending: bool = stored("Whether the object store was out of reach, so its part waits for the next sweep.")

    @resolves("The `target` of its event in the audit log. Null for a dry run.")
    def id(self) -> strawberry.ID | None:
        return None if self.record.dry_run else strawberry.ID(self.record.id)

    @resolves("Where the text can still be found by someone who reads files, and what removes it.")
    def still_on_disk(self) -> list[str]:
        return self.view.services[Erasures].still_on_disk(self.record)

    @resolves("What stays for review and the caller can read.")
    async def for_review(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.record.for_review, first)


@strawberry.type
class ErasureMutations:
    @resolves(
        "Erases memories for good, with their versions, promoted copies and whatever was made of them automatically."
    )
    async def forget(
        self,
        view: View,
        ids: MemoryIds,
        with_derived: WithDerived = False,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Erasure:
        receipt = await view.services[Erasures].forget(view.caller, ids, with_derived, dry_run, idempotency_key)
        return Erasure(view, receipt)

    @resolves("Admin only. Erases a subject's memories and sessions in every space, and its identifier.")
    async def erase_subject(
        self,
        view: View,
        subject: Annotated[Name, arg("The subject.")],
        with_derived: WithDerived = False,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Erasure:
        receipt = await view.services[Erasures].erase_subject(
            view.caller, subject, with_derived, dry_run, idempotency_key
        )
        return Erasure(view, receipt)
