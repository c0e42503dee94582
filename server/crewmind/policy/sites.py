"""Which citations are pages of a site."""

from urllib.parse import urlsplit

from crewmind.core.errors import InvalidInput
from crewmind_graph import inquiries
from crewmind_graph.database import Runner


def host_of(source: str) -> str | None:
    """Agents also cite pages without a scheme, as in example.com/prices."""
    source = source.strip()
    try:
        host = urlsplit(source if "://" in source else f"//{source}").hostname or ""
    except ValueError:
        return None
    return host.rstrip(".").removeprefix("www.") if host and ("://" in source or "." in host) else None


def is_bare_host(source: str) -> bool:
    return source.strip().lower().removeprefix("www.") == host_of(source)


def sites_of(source: str) -> list[str]:
    """A site includes its subdomains, so a page is on several."""
    labels = host.split(".") if (host := host_of(source)) else []
    return [".".join(labels[start:]) for start in range(len(labels))]


async def pages_of(runner: Runner, crew: str, source: str) -> list[str]:
    """The keys of all that the crew cites on the source's site."""
    if (site := host_of(source)) is None:
        raise InvalidInput("is not a web address, so it has no site.", field="source")
    candidates = await inquiries.sources_containing(runner, crew, site)
    return [key for key, name in candidates.items() if site in sites_of(name)]
