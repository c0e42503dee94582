"""Asking whether a memory still holds, now that something behind it has been withdrawn, revised or erased."""

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.models import Memory, RecheckDetails
from crewmind_client.references import Reference, References, id_of, ids_of


class Rechecks(Api):
    async def rechecks(self, *, first: int = 50) -> list[RecheckDetails]:
        """This agent's memories that are in question now, likeliest first, each with what put it in question."""
        return await self._connection.call(operations.RECHECKS, first=first)

    async def answer_recheck(
        self,
        recheck: Reference,
        still_holds: bool,
        *,
        correction: str | None = None,
        idempotency_key: str | None = None,
    ) -> Memory:
        """Yes clears the memory and no quarantines it. Returns it as it stands, or its correction."""
        return await self._connection.call(
            operations.ANSWER_RECHECK,
            id=id_of(recheck),
            still_holds=still_holds,
            correction=correction,
            idempotency_key=idempotency_key,
        )

    async def answer_rechecks(
        self, rechecks: References, still_holds: bool, *, only_open: bool = False, idempotency_key: str | None = None
    ) -> list[Memory]:
        """Gives one answer to several, all or none. With `only_open`, a no overrules no answer given meanwhile."""
        ids, how = ids_of(rechecks), {"only_open": only_open, "idempotency_key": idempotency_key}
        return (
            await self._connection.call(operations.ANSWER_RECHECKS, ids=ids, still_holds=still_holds, **how)
            if ids
            else []
        )
