"""When two citations name one source, and which site each is on."""

from collections.abc import Collection, Iterable
from urllib.parse import urlsplit, urlunsplit

from crewmind_client.credentials import mask
from crewmind_graph.records import token

_TRACKING = frozenset(
    ("gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "igshid", "mc_cid", "mc_eid", "_ga", "_gl")
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def canonical(source: str) -> str:
    """A web address without host case, default port, fragment or tracking parameters. Anything else as it is."""
    source = source.strip()
    try:
        url = urlsplit(source)
    except ValueError:
        return source
    if url.scheme not in _DEFAULT_PORTS or not url.netloc:
        return source
    host = url.netloc.lower().removesuffix(_DEFAULT_PORTS[url.scheme])
    kept = [pair for pair in url.query.split("&") if pair and not _tracks(pair.partition("=")[0].lower())]
    return urlunsplit((url.scheme, host, url.path or "/", "&".join(kept), ""))


def host_of(source: str) -> str | None:
    """Agents also cite pages without a scheme, as in example.com/prices."""
    source = source.strip()
    try:
        host = urlsplit(source if "://" in source else f"//{source}").hostname or ""
    except ValueError:
        return None
    return host.rstrip(".").removeprefix("www.") if host and ("://" in source or "." in host) else None


def sites_of(source: str) -> list[str]:
    """A site includes its subdomains, so a page is on several."""
    labels = host.split(".") if (host := host_of(source)) else []
    return [".".join(labels[start:]) for start in range(len(labels))]


def source_keys(crew: str, sources: Iterable[str]) -> dict[str, str]:
    """Canonical names by the key of their node.

    One that holds a credential has two keys: as it is given, and as a common space keeps it, masked.
    """
    keys: dict[str, str] = {}
    for source in sources:
        masked = canonical(mask(source))
        keys |= {source_key(crew, token(name)): masked for name in (masked, canonical(source))}
    return keys


def site_keys(crew: str, sources: Iterable[str]) -> set[str]:
    """By which a retraction of any site that they are on is found."""
    return {source_key(crew, token("site", site)) for source in sources for site in sites_of(source)}


def retractable_keys(crew: str, sources: Collection[str]) -> set[str]:
    return {*source_keys(crew, sources), *site_keys(crew, sources)}


def site_digest(source: str) -> str:
    return token("site", host_of(source) or "")


def source_digest(source: str) -> str:
    return token(canonical(mask(source)))


def source_key(crew: str, digest: str) -> str:
    return token(crew, digest)


def _tracks(parameter: str) -> bool:
    return parameter.startswith("utm_") or parameter in _TRACKING
