"""Work that goes on for as long as its process does."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from crewmind_graph.errors import DatabaseUnavailable

log = logging.getLogger(__name__)


async def keep_doing(name: str, step: Callable[[], Awaitable[object]], pause: Callable[[], float]) -> None:
    """Pauses and takes the step, until it is cancelled. A step that fails is logged, and the next is taken."""
    while True:
        await asyncio.sleep(pause())
        try:
            await step()
        except DatabaseUnavailable as error:
            log.debug("%s waits for the database: %s", name, error)
        except Exception:
            log.exception("%s failed, and will be tried again.", name)
