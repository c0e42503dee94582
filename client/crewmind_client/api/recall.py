"""Searching, and packing what was found for a prompt."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_client.api import Api
from crewmind_client.enums import Effort
from crewmind_client.inputs import MemoryFilter, SectionLimits
from crewmind_client.models import Context, FeatureHit, Memory, Recall
from crewmind_client.operation import Operation

_SCOPE = "subject: String, filter: MemoryFilter"

RECALL = Operation[Recall](
    "query",
    "recall",
    Recall,
    f"query: String!, limit: Int, {_SCOPE}, expand: Boolean, asOf: DateTime, exact: Boolean, effort: Effort",
)
BY_FEATURES = Operation[list[FeatureHit]](
    "query", "recallByFeatures", list[FeatureHit], f"features: [Float!]!, limit: Int, {_SCOPE}"
)
CONTEXT = Operation[Context](
    "query", "context", Context, f"query: String!, {_SCOPE}, sessionId: ID, maxTokens: Int, limits: SectionLimits"
)
ABOUT_ENTITY = Operation[list[Memory]]("query", "aboutEntity", list[Memory], f"name: String!, {_SCOPE}, limit: Int")
TOKEN_COUNT = Operation[int]("query", "tokenCount", int, "text: String!")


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
    ) -> Recall:
        """The best matches by meaning, keyword and graph. There is no cut-off: `confidence` says how good they are."""
        how = {"expand": expand, "as_of": as_of, "exact": exact, "effort": effort}
        return await self._connection.call(RECALL, query=query, limit=limit, subject=subject, filter=filter, **how)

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
        return await self._connection.call(BY_FEATURES, features=vector, limit=limit, subject=subject, filter=filter)

    async def context(
        self,
        query: str,
        *,
        max_tokens: int = 2000,
        subject: str | None = None,
        session_id: str | None = None,
        filter: MemoryFilter | None = None,
        limits: SectionLimits | None = None,
    ) -> Context:
        """Guidelines, facts, history and the current session, as text for a prompt."""
        scope = {"subject": subject, "session_id": session_id, "filter": filter}
        return await self._connection.call(CONTEXT, query=query, max_tokens=max_tokens, limits=limits, **scope)

    async def about_entity(
        self, name: str, *, limit: int = 20, subject: str | None = None, filter: MemoryFilter | None = None
    ) -> list[Memory]:
        """The memories that mention a name or identifier."""
        return await self._connection.call(ABOUT_ENTITY, name=name, limit=limit, subject=subject, filter=filter)

    async def token_count(self, text: str) -> int:
        """The text's size by the server's tokenizer, which also measures contexts."""
        return await self._connection.call(TOKEN_COUNT, text=text)
