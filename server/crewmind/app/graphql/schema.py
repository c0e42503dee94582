"""The schema, put together. `python -m crewmind.app.graphql.schema` prints schema.graphql."""

import asyncio
from typing import Any

import strawberry
from graphql import GraphQLError, OperationType
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.types import ExecutionContext

from crewmind.app.graphql.errors import classify
from crewmind.app.graphql.guard import Guard
from crewmind.app.graphql.handles import accept_handles
from crewmind.app.graphql.metering import meter
from crewmind.app.graphql.partly_done import note_mutations
from crewmind.audit.changes.schema import ChangeQueries, Subscription
from crewmind.audit.evidence.schema import EvidenceQueries
from crewmind.audit.inquiry.schema import InquiryQueries
from crewmind.audit.schema import AuditQueries
from crewmind.crews.schema import CrewMutations, CrewQueries
from crewmind.facts.schema import EntityQueries, FactMutations
from crewmind.lifecycle.erasure.schema import ErasureMutations
from crewmind.lifecycle.schema import LifecycleMutations, LifecycleQueries
from crewmind.memories.conflicts.schema import ConflictMutations, ConflictQueries
from crewmind.memories.schema import MemoryMutations, MemoryQueries
from crewmind.ops.schema import WorkerMutations, WorkerQueries
from crewmind.promotion.revision.schema import RevisionMutations
from crewmind.promotion.schema import PromotionMutations, PromotionQueries
from crewmind.recall.context.schema import ContextQueries
from crewmind.recall.schema import RecallQueries
from crewmind.retraction.schema import RetractionMutations, RetractionQueries
from crewmind.sessions.schema import SessionMutations, SessionQueries
from crewmind.transfer.schema import TransferMutations, TransferQueries


@strawberry.type(description='POST /graphql with "Authorization: Bearer <key>".')
class Query(
    TransferQueries,
    ChangeQueries,
    WorkerQueries,
    LifecycleQueries,
    EvidenceQueries,
    InquiryQueries,
    AuditQueries,
    RetractionQueries,
    ConflictQueries,
    PromotionQueries,
    EntityQueries,
    ContextQueries,
    RecallQueries,
    SessionQueries,
    MemoryQueries,
    CrewQueries,
):
    pass


@strawberry.type(description="Each is atomic with its audit event, and durable and recallable once it has answered.")
class Mutation(
    TransferMutations,
    WorkerMutations,
    LifecycleMutations,
    FactMutations,
    ErasureMutations,
    RetractionMutations,
    ConflictMutations,
    PromotionMutations,
    RevisionMutations,
    SessionMutations,
    MemoryMutations,
    CrewMutations,
):
    pass


class _Executor(StrawberryGraphQLCoreExecutionContext):
    def execute_operation(self, serially: bool | None = None) -> Any:
        """An event is finished even if its socket closes. Cancelled, graphql-core would drop coroutines unstarted."""
        result: Any = super().execute_operation(serially)
        is_event = self.operation.operation is OperationType.SUBSCRIPTION
        return asyncio.shield(result) if is_event and self.is_awaitable(result) else result


class Schema(strawberry.Schema):
    def __init__(self) -> None:
        super().__init__(Query, Mutation, Subscription, extensions=[Guard], execution_context_class=_Executor)
        note_mutations(self._schema)
        accept_handles(self._schema)
        meter(self._schema)

    def process_errors(self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None) -> None:
        for error in errors:
            classify(error)


if __name__ == "__main__":
    print(Schema().as_str())
