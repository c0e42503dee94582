"""Asking whether a memory still holds, now that something behind it has been withdrawn, revised or erased."""

from crewmind_client.api import Api
from crewmind_client.inputs import Reference, References, id_of, ids_of
from crewmind_client.models import Memory, RecheckDetails
from crewmind_client.operation import Operation

RECHECKS = Operation[list[RecheckDetails]]("query", "rechecks", list[RecheckDetails], "first: Int")
ANSWER = Operation[Memory](
    "mutation", "answerRecheck", Memory, "id: ID!, stillHolds: Boolean!, correction: String", once=True
)
ANSWER_ALL = Operation[list[Memory]]("mutation", "answerRechecks", list[Memory], "ids: [ID!]!, stillHolds: Boolean!")


class Rechecks(Api):
    async def rechecks(self, *, first: int = 50) -> list[RecheckDetails]:
        """This agent's memories that are in question now, each with what put it in question."""
        return await self._connection.call(RECHECKS, first=first)

    async def answer_recheck(self, recheck: Reference, still_holds: bool, *, correction: str | None = None) -> Memory:
        """Yes clears the memory and no quarantines it. Returns it as it stands, or its correction."""
        return await self._connection.call(ANSWER, id=id_of(recheck), still_holds=still_holds, correction=correction)

    async def answer_rechecks(self, rechecks: References, still_holds: bool) -> list[Memory]:
        """Gives one answer to several, all or none."""
        ids = ids_of(rechecks)
        return await self._connection.call(ANSWER_ALL, ids=ids, still_holds=still_holds) if ids else []
