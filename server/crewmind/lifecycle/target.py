"""What one run of a worker covers."""

from collections.abc import Sequence
from typing import NamedTuple

from crewmind_graph import spaces
from crewmind_graph.database import Database
from crewmind_graph.spaces import Space


class Target(NamedTuple):
    """None stands for all. Only a run in the background covers all spaces, and only it yields to requests."""

    spaces: Sequence[str] | None = None
    subject: str | None = None


async def spaces_in(database: Database, target: Target) -> list[Space]:
    if target.spaces is None:
        return await spaces.everywhere(database)
    return list((await spaces.by_ids(database, target.spaces)).values())
