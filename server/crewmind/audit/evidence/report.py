"""A bundle's records as one page, which needs no other file and runs no script."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from crewmind.audit.chain import ChainHead
from crewmind.audit.evidence import drawing
from crewmind.audit.evidence.documents import Records

MOST_ROWS = 2_000
LONGEST_TEXT = 2_000


def render(records: Records, head: ChainHead) -> str:
    templates = Environment(
        loader=PackageLoader("crewmind.audit.evidence", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"when": _when, "words": _words}
    return templates.get_template("report.html").render(
        **dict(records),
        head=head,
        drawing=drawing.draw(records),
        box=(drawing.WIDTH, drawing.HEIGHT),
        listed={memory.id for memory in records.memories},
        most_rows=MOST_ROWS,
        longest_text=LONGEST_TEXT,
    )


def _when(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()
