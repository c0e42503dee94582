"""Which citations are pages of a site."""

from urllib.parse import urlsplit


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


def is_on(site: str, source: str) -> bool:
    """A site includes its subdomains."""
    host = host_of(source)
    return host is not None and (host == site or host.endswith(f".{site}"))
