"""Finds what a crew cites on one site."""

from crewmind.core.errors import InvalidInput
from crewmind.policy.sources import host_of, sites_of
from crewmind_graph import inquiries
from crewmind_graph.database import Runner


def is_bare_host(source: str) -> bool:
    return source.strip().lower().removeprefix("www.") == host_of(source)


async def pages_of(runner: Runner, crew: str, source: str) -> list[str]:
    """The keys of all that the crew cites on the source's site."""
    if (site := host_of(source)) is None:
        raise InvalidInput("is not a web address, so it has no site.", field="source")
    candidates = await inquiries.sources_containing(runner, crew, site)
    return [key for key, name in candidates.items() if site in sites_of(name)]
