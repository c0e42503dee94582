"""How hooks, imports, sync and the server name one thing said, so that it is known again by whichever it comes."""

from collections.abc import Mapping
from typing import NamedTuple

from crewmind_client.hooks.files import digest

SECTION_REMOVED = "Its section was removed from the document."
"""The reason that sync gives for a retraction, and knows its own by."""
ANY_TIME = 0
"""In place of a turn's number, for one that was erased and had no identity."""


def words(session: str, who: str | None, text: str, *when: str) -> str:
    """A transcript and a hook may space the same text differently."""
    return digest(session, who, "".join(text.split()), *when)


def turn(words: str, number: int) -> str:
    """The first time that the words are said is number 1."""
    return digest("turn", words, number)


def pieces(turn: str, count: int) -> list[str]:
    """Of one thing said that is stored as several turns. The last has its identity, which then stands for all."""
    return [turn if number == count else digest("piece", turn, number) for number in range(1, count + 1)]


class Stamp(NamedTuple):
    """What a memory's metadata keeps of the section that it was made from. The server is all of sync's state."""

    file: str
    place: str
    """A digest of its file and headings."""
    text: str
    """A digest of its text."""

    @classmethod
    def within(cls, metadata: object) -> "Stamp | None":
        match metadata:
            case {"sync": {"file": str(file), "place": str(place), "text": str(text)}}:
                return cls(file, place, text)
        return None

    @property
    def metadata(self) -> Mapping[str, object]:
        return {"sync": self._asdict()}

    @property
    def here(self) -> str:
        return digest("section", self.place, self.text)

    @property
    def anywhere(self) -> str:
        return digest("section", self.text)
