"""What the ledger's pages come to for one crew, with the two lists that format 1 kept in its place."""

import hmac
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import CannotStart
from crewmind.store.ledger import Page, Revocation
from crewmind.store.objects import ObjectStore
from crewmind_graph.erasure_records import ErasureRecord
from crewmind_graph.withdrawals import ListedRetraction

FIRST_ERASURES = "erasures"
FIRST_REVOCATIONS = "revocations"


@dataclass
class Withdrawn:
    access: dict[tuple[str | None, str | None], dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """The latest values, by agent and space."""
    revocations: dict[str, Revocation] = field(default_factory=dict)
    retractions: dict[str, ListedRetraction] = field(default_factory=dict)
    erased: set[str] = field(default_factory=set)
    spent: dict[str, str] = field(default_factory=dict)
    subject_erasures: dict[str, ErasureRecord] = field(default_factory=dict)

    @classmethod
    def of(cls, pages: list[Page]) -> "Withdrawn":
        """The pages come oldest first, and may overlap."""
        all = cls()
        changes = [(page.era, change) for page in pages for change in page.access]
        for _, change in sorted(changes, key=lambda each: (each[0], each[1].seq)):
            all.access[change.agent, change.space] |= change.values
        for page in pages:
            for revocation in page.revocations:
                all._add_revocation(revocation)
            for retraction in page.retractions:
                all._add_retraction(retraction)
            all.erased.update(page.erased, *(record.memories for record in page.erasures))
            all.spent |= page.spent
            all.subject_erasures |= {record.id: record for record in page.erasures if record.subject}
        return all

    def _add_revocation(self, later: Revocation) -> None:
        earlier = self.revocations.get(later.agent, later)
        revoked = sorted({*earlier.revoked, *later.revoked})
        kept = {id: hash for id, hash in later.kept.items() if id not in revoked}
        self.revocations[later.agent] = Revocation(agent=later.agent, revoked=revoked, kept=kept)

    def _add_retraction(self, later: ListedRetraction) -> None:
        """The later may come from an older backup, which lacks some of the memories."""
        earlier = self.retractions.get(later.retraction.id, later)
        self.retractions[later.retraction.id] = ListedRetraction(
            retraction=later.retraction,
            retracted=earlier.retracted | later.retracted,
            quarantined=(earlier.quarantined - later.spared) | later.quarantined,
            spared=(earlier.spared - later.quarantined) | later.spared,
        )


class _FirstRevocation(BaseModel):
    crew: str
    agent: str
    at: datetime
    revoked: list[str]
    kept: dict[str, str]
    seal: str

    def is_sealed_by(self, keyring: Keyring) -> bool:
        digest = keyring.digest("revocation", self.model_dump(mode="json", exclude={"seal"}))
        return hmac.compare_digest(self.seal.encode(), digest.encode())


async def first_format_pages(objects: ObjectStore, keyring: Keyring) -> dict[str, list[Page]]:
    """Format 1's lists as pages, by crew and oldest first."""
    erasures, revocations = [], []
    for key in [*await objects.keys(FIRST_ERASURES), *await objects.keys(FIRST_REVOCATIONS)]:
        data = await objects.read(key, "A withdrawal's record")
        try:
            if key.startswith(FIRST_ERASURES):
                erasures.append(ErasureRecord.model_validate_json(data))
            else:
                revocations.append(_FirstRevocation.model_validate_json(data))
        except ValidationError as error:
            raise CannotStart(
                f"The object {key} is damaged. Put back a sound copy, or delete it to restore without it."
            ) from error
    pages = defaultdict(list)
    for record in erasures:
        pages[record.crew].append(Page(crew=record.crew, era=0, seq=0, erasures=[record]))
    for each in sorted(revocations, key=lambda each: each.at):
        if each.is_sealed_by(keyring):
            revocation = Revocation(agent=each.agent, revoked=each.revoked, kept=each.kept)
            pages[each.crew].append(Page(crew=each.crew, era=0, seq=0, revocations=[revocation]))
    return pages
