"""Searching, and packing what was found for a prompt."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.enums import Effort
from crewmind_client.inputs import MemoryFilter, SectionLimits
from crewmind_client.models import Context, EntityDetails, FeatureHit, Memory, ProfileLine, Recall
from crewmind_client.references import Reference, id_of


class Recalling(Api):
    async def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        subject: str | None = None,
        filter: MemoryFilter | None = None,
        expand: bool = True,
        as_of: datetime | None = None,
        exact: bool = False,
        effort: Effort = "NORMAL",
        with_repeats: bool = False,
    ) -> Recall:
        """The best matches by meaning, keyword and graph. There is no cut-off: `confidence` says how good they are.

        Memories that say the same are one hit, with a `count`. `with_repeats` also fetches the others.
        """
        operation = operations.RECALL_WITH_REPEATS if with_repeats else operations.RECALL
        how = {"expand": expand, "as_of": as_of, "exact": exact, "effort": effort}
        return await self._connection.call(operation, query=query, limit=limit, subject=subject, filter=filter, **how)

    async def recall_by_features(
        self,
        features: Sequence[float],
        *,
        limit: int = 10,
        subject: str | None = None,
        filter: MemoryFilter | None = None,
    ) -> list[FeatureHit]:
        """The perceptual memories whose feature vectors are nearest."""
        vector = [float(each) for each in features]
        return await self._connection.call(
            operations.RECALL_BY_FEATURES, features=vector, limit=limit, subject=subject, filter=filter
        )

    async def context(
        self,
        query: str,
        *,
        max_tokens: int = 2000,
        subject: str | None = None,
        session_id: str | None = None,
        filter: MemoryFilter | None = None,
        limits: SectionLimits | None = None,
        with_handles: bool = False,
        skip_run_since: datetime | None = None,
    ) -> Context:
        """The profile, guidelines, facts, history and the current session, as text for a prompt."""
        shape = {"max_tokens": max_tokens, "limits": limits, "with_handles": with_handles}
        scope = {"subject": subject, "session_id": session_id, "filter": filter}
        return await self._connection.call(
            operations.CONTEXT, query=query, skip_run_since=skip_run_since, **shape, **scope
        )

    async def profile(self, subject: str | None = None) -> list[ProfileLine]:
        """What is pinned, standing instructions, and current facts and preferences: the most wanted first."""
        return await self._connection.call(operations.PROFILE, subject=subject)

    async def correct_profile(
        self,
        memory: Reference,
        line: str,
        text: str,
        *,
        reason: str | None = None,
        occurred_at: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> Memory:
        """Stores a new version of the memory that a line came from, with `text` in place of that line."""
        why = {"reason": reason, "occurred_at": occurred_at, "idempotency_key": idempotency_key}
        return await self._connection.call(operations.CORRECT_PROFILE, id=id_of(memory), line=line, text=text, **why)

    async def entity(
        self, name: str, *, subject: str | None = None, at: datetime | None = None, limit: int = 50
    ) -> EntityDetails | None:
        """What holds of a person, organisation, place or thing now, or `at` a time, and what has ended.

        Each list has up to `limit` facts. None if no readable memory in force names it.
        """
        return await self._connection.call(operations.ENTITY, name=name, subject=subject, at=at, first=limit)

    async def about_entity(
        self, name: str, *, limit: int = 20, subject: str | None = None, filter: MemoryFilter | None = None
    ) -> list[Memory]:
        """The memories that mention a name or identifier."""
        return await self._connection.call(
            operations.ABOUT_ENTITY, name=name, limit=limit, subject=subject, filter=filter
        )

    async def token_count(self, text: str) -> int:
        """The text's size by the server's tokenizer, which also measures contexts."""
        return await self._connection.call(operations.TOKEN_COUNT, text=text)
