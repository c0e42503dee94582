"""A document. Each page, slide or section is one memory, which cites it."""

from collections.abc import Iterator

from crewmind.core.errors import CrewmindError
from crewmind.transfer.files.documents import Unreadable, sections_of
from crewmind.transfer.files.rows import Row, row
from crewmind.transfer.files.source import Source

NAME = "a document"


def read(source: Source) -> Iterator[Row]:
    """Whole or not at all. It goes by its name alone, so it is the same in whichever folder it comes."""
    name, found = source.path.name, sections_of(source)
    source.leave_out("documents with no text", not found)
    try:
        return iter(
            [row(each.title or "Its text", content=each.under(name), sources=[each.cited(name)]) for each in found]
        )
    except CrewmindError as error:
        raise Unreadable(str(error)) from error
