"""The domains' enumerations, as the schema describes them."""

import strawberry

from crewmind.crews.spaces import Permission
from crewmind.promotion.decisions import Part
from crewmind.recall.confidence import Advice
from crewmind.recall.service import Effort
from crewmind.runtime.workers import Job
from crewmind.sessions.outcomes import Outcome
from crewmind.store.actions import Action
from crewmind.store.receipts import Via
from crewmind_graph.agents import Role
from crewmind_graph.memories import Kind, Order, Origin, Status, Tier
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.spaces import SpaceType

__all__ = [
    "Action",
    "Advice",
    "Effort",
    "Job",
    "Kind",
    "Order",
    "Origin",
    "Outcome",
    "Part",
    "Permission",
    "PromotionStatus",
    "Role",
    "SpaceType",
    "Status",
    "Tier",
    "Via",
]

strawberry.enum(Action, description="What an event records.")
strawberry.enum(Advice, description="What to do with a recall's hits.")
strawberry.enum(
    Effort,
    description="LOW searches hot memories alone. NORMAL adds the archive's index, and on low confidence widens the "
    "search and reads cold text. HIGH goes on to a cross-encoder.",
)
strawberry.enum(Job, name="WorkerName", description="A kind of background work.")
strawberry.enum(Kind, description="What sort of memory it is.")
strawberry.enum(Order, name="MemoryOrder", description="By when it happened, or by when it was recorded.")
strawberry.enum(
    Origin,
    description="How it was made: by an agent (WRITTEN, PROMOTED), or by the server from a session's turns (SUMMARY), "
    "from a fact that recurs (PATTERN) or with an LLM (EXTRACTED).",
)
strawberry.enum(Outcome, description="How it went.")
strawberry.enum(Part, name="PublishedPart", description="What a promotion publishes only when asked to.")
strawberry.enum(Permission, description="What an agent may do in a team space.")
strawberry.enum(PromotionStatus, description="Where a promotion stands.")
strawberry.enum(
    Role,
    description="READER recalls. MEMBER also writes, and changes what it wrote. CURATOR also reviews, and changes "
    "anything in the common spaces that it reads. AUDITOR reads and audits. ADMIN does all of it and manages agents.",
)
strawberry.enum(SpaceType, description="Who a space is for.")
strawberry.enum(Status, description="Only an ACTIVE memory is recalled. The others can still be read by id.")
strawberry.enum(Tier, description="Where a memory's text is kept.")
strawberry.enum(Via, name="ReadKind", description="How a memory was given to an agent.")
