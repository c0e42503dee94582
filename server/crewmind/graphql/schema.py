"""The schema, put together. `python -m crewmind.graphql.schema` prints schema.graphql."""

import strawberry
from graphql import GraphQLError
from strawberry.types import ExecutionContext

from crewmind.api import access, audit, changes, lifecycle, memories, promotions, recall, retractions, transfer
from crewmind.graphql.errors import classify
from crewmind.graphql.guard import Guard


@strawberry.type(description='POST /graphql with "Authorization: Bearer <key>".')
class Query(
    transfer.TransferQueries,
    changes.ChangeQueries,
    lifecycle.LifecycleQueries,
    audit.AuditQueries,
    retractions.RetractionQueries,
    promotions.PromotionQueries,
    recall.RecallQueries,
    memories.MemoryQueries,
    access.AccessQueries,
):
    pass


@strawberry.type(description="Each is atomic with its audit event, and durable and recallable once it has answered.")
class Mutation(
    transfer.TransferMutations,
    lifecycle.LifecycleMutations,
    retractions.RetractionMutations,
    promotions.PromotionMutations,
    memories.MemoryMutations,
    access.AccessMutations,
):
    pass


class Schema(strawberry.Schema):
    def __init__(self) -> None:
        super().__init__(Query, Mutation, changes.Subscription, extensions=[Guard])

    def process_errors(self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None) -> None:
        for error in errors:
            classify(error)


if __name__ == "__main__":
    print(Schema().as_str())
