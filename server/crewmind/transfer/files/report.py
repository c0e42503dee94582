"""What an import took its files for, and what it left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

_NAMED = 10
_NOBODYS = "A conversation that names nobody is its own subject. See --subject and --general."


@dataclass
class Report:
    formats: Counter[str] = field(default_factory=Counter)
    """How many files were read as each."""
    left_out: Counter[str] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)
    """The files of a folder or zip that are in no known format."""
    unreadable: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Its documents that cannot be read, by the cause."""
    pages: Counter[int] = field(default_factory=Counter)
    """For a listing that comes in pages: by the total that it claims, how many were there."""
    has_nobodys: bool = False
    """Whether a conversation was made a subject of its own."""

    def lines(self) -> list[str]:
        kinds = [name if files == 1 else f"{name} ({files:,} files)" for name, files in self.formats.items()]
        omissions = [f"{what} ({count:,})" for what, count in self.left_out.items() if count]
        lists = {"Read as": kinds, "Left out": omissions, "Not understood": _some(self.unread)}
        return (
            [f"{title}: {', '.join(items)}." for title, items in lists.items() if items]
            + [f"Not read: {', '.join(_some(files))}. {cause}" for cause, files in self.unreadable.items()]
            + [_NOBODYS] * self.has_nobodys
            + [
                f"This holds {held:,} of {total:,} memories. More pages exist, and were not fetched: import them too."
                for total, held in self.pages.items()
                if held < total
            ]
        )


def _some(files: list[str]) -> list[str]:
    return files[:_NAMED] + [f"{len(files) - _NAMED:,} more"] * (len(files) > _NAMED)
