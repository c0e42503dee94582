"""A subject's profile as all of a crew's spaces make it."""

from crewmind.auth.caller import Caller
from crewmind.core.services import service
from crewmind.lifecycle.erasure.holdings import Holdings
from crewmind.recall.context.profile import ProfileLine, Profiles


@service
class WholeProfiles:
    holdings: Holdings
    profiles: Profiles

    async def disclose(self, caller: Caller, subject: str) -> list[ProfileLine]:
        """Each memory that the caller cannot read for itself is logged."""
        listing = await self.holdings.listing(caller, subject, with_readable=True)
        lines = await self.profiles.within(listing.selection)
        await self.holdings.log_shown(caller, list({line.memory.id: line.memory for line in lines}.values()))
        return lines
