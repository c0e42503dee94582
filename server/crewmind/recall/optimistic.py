"""Searches as the caller that a key last opened. The query that fetches the hits confirms it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from crewmind.auth.authenticator import Authenticator, KeyCheck
from crewmind.auth.caller import Caller
from crewmind.core.services import service
from crewmind.recall.resident.cache import Residents
from crewmind.recall.search import Search

Result = TypeVar("Result")
Attempt = Callable[[Caller, KeyCheck | None], Awaitable[tuple[Search, Result]]]


@service
class OptimisticSearch:
    authenticator: Authenticator
    residents: Residents

    async def confirmed(self, caller: Caller, attempt: Attempt[Result]) -> Result:
        """`attempt` runs again if the caller's rights or the searched scopes had moved, so it must change nothing."""
        if caller.is_presumed and not self.residents.is_quiet(caller.crew):
            caller = await self.authenticator.refreshed(caller)
        check = KeyCheck(caller.key_hash) if caller.is_presumed else None
        search, result = await attempt(replace(caller, is_presumed=False), check)
        if not check:
            return result
        current = await self.authenticator.confirmed(caller, check)
        if current.has_rights_of(caller) and (
            not search.lease or await self.residents.was_current(current.crew, current.position, search.lease)
        ):
            return result
        return await self.confirmed(current, attempt)
