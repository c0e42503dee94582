"""Names that a person would take for each other."""

import unicodedata
from collections.abc import Iterable


def lookalike(name: str, known: Iterable[str]) -> str | None:
    """The first that differs from it at most by spaces, invisible characters, case or Unicode form."""
    wanted = _loosely(name)
    return next((other for other in known if _loosely(other) == wanted), None)


def _loosely(name: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
    return "".join(each for each in folded if each.isprintable() and not each.isspace())
