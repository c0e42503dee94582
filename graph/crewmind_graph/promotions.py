"""Proposals to put a memory into a space, and how they were decided."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from neo4j.vector import Vector

from crewmind_graph.database import Runner
from crewmind_graph.memories import Kind
from crewmind_graph.records import Record, project
from crewmind_graph.search import Query, cosine


class PromotionStatus(StrEnum):
    ACCEPTED = "ACCEPTED"
    PENDING = "PENDING"
    REJECTED = "REJECTED"


class Promotion(Record):
    id: str
    crew: str
    space: str
    proposer: str
    original: str
    created_at: datetime
    kind: Kind
    content: str | None
    """None once accepted: the copy holds it."""
    subject: str
    speaker: str | None
    publish: list[str]
    rewritten: bool
    general: bool
    """A rewrite that drops the original's subject."""
    stands_in: bool
    """Whether recall shows the copy in place of the original."""
    replaces: str | None
    fingerprint: str = ""
    """Equal for a repeat of this promotion."""
    claim: str = ""
    """Equal for proposals that corroborate each other."""
    status: PromotionStatus = PromotionStatus.PENDING
    reasons: list[str] = []
    independent_sources: int = 0
    memory: str | None = None
    decided_at: datetime | None = None
    decided_by: str | None = None
    note: str | None = None
    imported_id: str | None = None


# An accepted promotion whose copy has been tainted since stands rejected for as long as the taint does.
_WITHDRAWN = "EXISTS { (p)-[:RESULTED_IN]->()<-[:RETRACTED|QUARANTINED]-() }"
_PROMOTION = project(
    Promotion,
    "p",
    status=f"CASE WHEN {_WITHDRAWN} THEN 'REJECTED' ELSE p.status END",
    reasons=f"CASE WHEN {_WITHDRAWN} THEN ['Its copy has since been retracted or quarantined.'] ELSE p.reasons END",
)


async def create(tx: Runner, promotion: Promotion, vector: Query | None) -> None:
    """One that is accepted already needs no vector."""
    await tx.run(
        """MATCH (m:Memory {id: $p.original}), (a:Agent {id: $p.proposer}), (s:Space {id: $p.space})
           CREATE (m)<-[:PROPOSES]-(p:Promotion)-[:PROPOSED_BY]->(a), (p)-[:INTO]->(s) SET p = $p
           WITH p WHERE $vector IS NOT NULL CALL db.create.setNodeVectorProperty(p, 'embedding', $vector)""",
        p=promotion.properties(),
        vector=None if vector is None else Vector.from_numpy(vector),
    )


async def save(tx: Runner, promotions: Sequence[Promotion]) -> None:
    await tx.run(
        """UNWIND $rows AS row MATCH (p:Promotion {id: row.id}) SET p += row, p.name = toLower(row.status)
           WITH p
           CALL (p) { MATCH (m:Memory {id: p.memory}) MERGE (p)-[:RESULTED_IN]->(m) REMOVE p.embedding }
           CALL (p) { MATCH (a:Agent {id: p.decidedBy}) WHERE p.status <> 'PENDING' MERGE (p)-[:DECIDED_BY]->(a) }""",
        rows=[each.model_dump(by_alias=True) for each in promotions],
    )


async def by_ids(runner: Runner, ids: Sequence[str]) -> dict[str, Promotion]:
    found = await _promotions(runner, "UNWIND $ids AS id MATCH (p:Promotion {id: id})", ids=ids) if ids else []
    return {each.id: each for each in found}


async def by_fingerprint(runner: Runner, fingerprint: str) -> Promotion | None:
    found = await _promotions(runner, "MATCH (p:Promotion {fingerprint: $fingerprint})", fingerprint=fingerprint)
    return next(iter(found), None)


async def pending_for_claim(runner: Runner, claim: str) -> list[Promotion]:
    return await _promotions(
        runner,
        "MATCH (p:Promotion {claim: $claim}) WITH p WHERE p.status = 'PENDING' ORDER BY p.createdAt",
        claim=claim,
    )


async def pending_near(
    runner: Runner, space: str, subject: str, vector: Query, floor: float, limit: int
) -> list[Promotion]:
    return await _promotions(
        runner,
        f"""MATCH (p:Promotion {{space: $space, status: 'PENDING'}}) WHERE p.subject = $subject
            WITH p, {cosine("p")} AS cosine WHERE cosine >= $floor ORDER BY cosine DESC LIMIT $limit""",
        space=space,
        subject=subject,
        query=Vector.from_numpy(vector),
        floor=floor,
        limit=limit,
    )


async def concerning(runner: Runner, memories: Sequence[str]) -> list[Promotion]:
    """Those that propose the memories or resulted in them."""
    return await _promotions(
        runner,
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:PROPOSES|RESULTED_IN]-(p)
           WITH DISTINCT p ORDER BY p.createdAt""",
        ids=memories,
    )


async def page(
    runner: Runner,
    *,
    proposer: str,
    curated: Sequence[str],
    subject: str | None,
    statuses: Sequence[str],
    spaces: Sequence[str],
    before: datetime,
    limit: int,
) -> list[Promotion]:
    """The proposer's own and all those into the curated spaces, latest first."""
    return await _promotions(
        runner,
        f"""CALL () {{
                MATCH (:Agent {{id: $proposer}})<-[:PROPOSED_BY]-(p) RETURN p
                UNION
                MATCH (p:Promotion) WHERE p.space IN $curated AND p.status IN $stored RETURN p
            }}
            WITH p WHERE p.createdAt < $before AND p.space IN $spaces
              AND ($subject IS NULL OR p.subject = $subject)
              AND CASE WHEN {_WITHDRAWN} THEN 'REJECTED' ELSE p.status END IN $statuses
            ORDER BY p.createdAt DESC LIMIT $limit""",
        proposer=proposer,
        curated=curated,
        subject=subject,
        statuses=statuses,
        stored=[*statuses, "ACCEPTED"] if "REJECTED" in statuses else statuses,
        spaces=spaces,
        before=before,
        limit=limit,
    )


async def _promotions(runner: Runner, match: str, **parameters: object) -> list[Promotion]:
    return await runner.records(Promotion, f"{match} RETURN {_PROMOTION} AS promotion", **parameters)
