"""Revision in GraphQL."""

import strawberry

from crewmind.auth.view import View
from crewmind.core.schema import resolves
from crewmind.memories.schema import Memory, deliver_own
from crewmind.promotion.revision.service import Revision, Revisions


@strawberry.type
class RevisionMutations:
    @resolves("Stores a new version, unless nothing would differ. CONFLICT when it is no longer the current version.")
    async def revise(self, view: View, revision: Revision) -> Memory:
        return deliver_own(view, await view.services[Revisions].revise(view.caller, revision))
