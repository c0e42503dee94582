"""What an import took its files for, and what it left out."""

from collections import Counter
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
    pages: Counter[int] = field(default_factory=Counter)
    """For a listing that comes in pages: by the total that it claims, how many were there."""
    has_nobodys: bool = False
    """Whether a conversation was made a subject of its own."""

    def lines(self) -> list[str]:
        kinds = [name if files == 1 else f"{name} ({files:,} files)" for name, files in self.formats.items()]
        omissions = [f"{what} ({count:,})" for what, count in self.left_out.items() if count]
        others = [f"{len(self.unread) - _NAMED:,} more"] if len(self.unread) > _NAMED else []
        lists = {"Read as": kinds, "Left out": omissions, "Not understood": self.unread[:_NAMED] + others}
        return (
            [f"{title}: {', '.join(items)}." for title, items in lists.items() if items]
            + [_NOBODYS] * self.has_nobodys
            + [
                f"This holds {held:,} of {total:,} memories. More pages exist, and were not fetched: import them too."
                for total, held in self.pages.items()
                if held < total
            ]
        )
