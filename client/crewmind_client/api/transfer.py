"""Taking data out, and bringing it in."""

import json
from collections.abc import AsyncGenerator, Sequence

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE
from crewmind_client.enums import Presence
from crewmind_client.inputs import Sought
from crewmind_client.models import ImportResult
from crewmind_client.references import listed


class Transfer(Api):
    async def export(
        self,
        *,
        subject: str | None = None,
        space: str | None = None,
        whole_crew: bool = False,
        page_size: int = PAGE_SIZE,
    ) -> AsyncGenerator[str, None]:
        """What this agent may read, as JSON Lines without their line ends. `whole_crew` is for auditors."""
        after, scope = None, {"subject": subject, "space": space, "whole_crew": whole_crew}
        sent = set()
        while True:
            page = await self._connection.call(operations.EXPORT, first=page_size, after=after, **scope)
            for line in page.lines:
                record = json.loads(line)
                if record["type"] != "memory":  # Each page repeats the agents, spaces and the like that it names.
                    identity = tuple(record.get(name) for name in ("type", "id", "name", "space", "owner"))
                    if identity in sent:
                        continue
                    sent.add(identity)
                yield line
            if not page.page_info.has_next_page:
                return
            after = page.page_info.end_cursor

    async def import_records(self, lines: Sequence[str], *, first_line: int = 1) -> ImportResult:
        """As an admin, stores up to 500 lines of an export: all or none. Sending a line again adds nothing."""
        return await self._connection.call(
            operations.IMPORT_RECORDS, lines=listed(lines, "lines"), first_line=first_line
        )

    async def presence(self, of: Sequence[Sought], *, space: str = "private") -> list[Presence]:
        """For each of up to 500 identities, whether it would be new to the space, is there already, or was erased."""
        return await self._connection.call(operations.PRESENCE, of=listed(of, "of"), space=space)
