"""One pass: compares a folder with what is stored, and writes the difference."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from more_itertools import constrained_batches, sliced

from crewmind.cli.sync.documents import Folder, Part, needs_extra
from crewmind.cli.sync.pairing import pair
from crewmind.core import limits
from crewmind.core.errors import CrewmindError
from crewmind_client import Client, Conflict, Forbidden, InvalidInput, NotFound, runs
from crewmind_client.connection import new_key
from crewmind_client.credentials import mask
from crewmind_client.hooks.files import digest
from crewmind_client.hooks.identities import SECTION_REMOVED, Stamp
from crewmind_client.inputs import NewMemory, Sought

TAG = "synced"
BATCH, BATCH_CHARACTERS = 100, 500_000

_STORED = """query($filter: MemoryFilter, $after: String, $withdrawn: Boolean!) {
    memories(filter: $filter, after: $after, first: 200, order: NEWEST_FIRST) {
        pageInfo { hasNextPage endCursor }
        nodes {
            id status subject metadata version
            ... @include(if: $withdrawn) { versions { version } retractions { id reason undoneAt } }
        }
    }
}"""


class Stored(NamedTuple):
    id: str
    stamp: Stamp
    is_active: bool
    removal: str | None
    """The retraction with which sync took it out, if nothing else holds it out."""
    restates: list[str]
    """Sync's removals of other sections, if it is quarantined only for saying what those did."""


@dataclass
class Outcome:
    files: int = 0
    sections: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    without_extra: int = 0
    """Documents that were passed over, which is no fault: most repositories hold some HTML."""


@dataclass
class Sync:
    client: Client
    folder: Folder
    space: str
    subject: str | None
    encoding: str | None
    outcome: Outcome = field(default_factory=Outcome)

    def run(self) -> Outcome:
        """Removals come last, so that a pass that is cut short has taken nothing out that only moved."""
        parts, unread = self._read()
        self._release_restatements()
        active = [each for each in self._stored(["ACTIVE"]) if each.stamp.file not in unread]
        withdrawn = list(self._stored(["RETRACTED", "QUARANTINED"]))
        stored = active + withdrawn
        wanted = self._unerased(list(zip(parts, self._stamps(parts), strict=True)), stored)
        pairs = pair(
            [stamp for _, stamp in wanted], [each.stamp for each in active], [each.stamp for each in withdrawn]
        )
        new = []
        for index, (part, stamp) in enumerate(wanted):
            old = stored[pairs[index]] if index in pairs else None
            if old and (old.is_active or old.removal):
                self._update(old, part, stamp)
            elif old and old.stamp.text == stamp.text:  # Someone found it wrong, and the document has not changed.
                self.outcome.sections["withdrawn"] += 1
            else:
                new.append(self._memory(part, stamp))
        self._add(new)
        kept = set(pairs.values())
        self._remove([each for index, each in enumerate(active) if index not in kept])
        return self.outcome

    def _remove(self, sections: list[Stored]) -> None:
        for gone in sections:
            with self._for_one(gone.stamp.file):
                self.client.retract(gone.id, SECTION_REMOVED)
                self.outcome.sections["removed"] += 1
        if sections:
            self._release_restatements()
            self._vouch_for_the_rest({each.id for each in sections})

    def _vouch_for_the_rest(self, removed: set[str]) -> None:
        """A section that is worded like a removed one is in question. Its document still says it."""
        asked = self.client.in_run(runs.HOUSEKEEPING).rechecks(first=limits.BATCH)
        alike = [each for each in asked if each.because and removed.issuperset(cause.id for cause in each.because)]
        self.client.answer_rechecks([each.id for each in alike if Stamp.within(each.memory.metadata)], True)

    def _unerased(self, read: list[tuple[Part, Stamp]], stored: list[Stored]) -> list[tuple[Part, Stamp]]:
        """An erased text is followed to another place only if it has left its own. Otherwise that one is a twin."""
        held = {each.stamp for each in stored}
        unheld = {stamp for _, stamp in read} - held
        erased = self._erased([name for stamp in unheld for name in (stamp.here, stamp.anywhere)])
        in_place = {stamp for stamp in unheld if stamp.here in erased}
        unmoved, present = {stamp.text for stamp in in_place}, {stamp.text for stamp in held}
        out = in_place | {stamp for stamp in unheld if stamp.anywhere in erased and stamp.text not in unmoved | present}
        self.outcome.sections["erased"] = sum(stamp in out for _, stamp in read)
        return [(part, stamp) for part, stamp in read if stamp not in out]

    def _erased(self, names: list[str]) -> set[str]:
        sought = [Sought(identity=each, subject=self.subject) for each in names]
        found = (each for some in sliced(sought, limits.BATCH) for each in self.client.presence(some, space=self.space))
        return {name for name, presence in zip(names, found, strict=True) if presence == "ERASED"}

    def _release_restatements(self) -> None:
        """A removal says that one section is gone, and not that another which says the same is wrong."""
        for section in list(self._stored(["QUARANTINED"])):
            with self._for_one(section.stamp.file):
                for removal in section.restates:
                    self.client.release(removal, [section.id])

    def _read(self) -> tuple[list[Part], set[str]]:
        """A file that cannot be read keeps the sections that it has."""
        parts: list[Part] = []
        unread = set()
        for document in self.folder.documents():
            if needs_extra(document):
                self.outcome.without_extra += 1
                unread.add(_key(self.folder.name + document))
                continue
            try:
                parts += list(self.folder.parts(document, self.encoding))
                self.outcome.files += 1
            except (CrewmindError, OSError) as error:
                self.outcome.problems.append(f"{document}: {error}")
                unread.add(_key(self.folder.name + document))
        return parts, unread

    def _stamps(self, parts: list[Part]) -> list[Stamp]:
        """Where the space masks a password, a digest of the text around it must not give it away."""
        spaces = {each.name: each for each in self.client.spaces()}
        if (space := spaces.get(self.space)) is None:
            raise NotFound(f"There is no space {self.space!r}. This agent has: {', '.join(spaces)}.")
        as_stored = mask if space.type != "PRIVATE" and space.settings.mask_secrets else str
        return [Stamp(_key(each.file), digest(mask(each.source)), digest(as_stored(each.text))) for each in parts]

    def _stored(self, statuses: list[str]) -> Iterator[Stored]:
        """The current version of each section that came from this folder."""
        reader = self.client.in_run(runs.HOUSEKEEPING)
        filter = {"spaces": [self.space], "subject": self.subject, "tags": [TAG], "statuses": statuses}
        variables: dict[str, Any] = {"filter": filter, "withdrawn": "ACTIVE" not in statuses}
        while True:
            page = reader.graphql(_STORED, variables)["memories"]
            for node in page["nodes"]:
                found = _as_stored(node)
                if found and node["subject"] == self.subject and found.stamp.file.startswith(_key(self.folder.name)):
                    yield found
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def _update(self, old: Stored, part: Part, stamp: Stamp) -> None:
        with self._for_one(part.source):
            if old.removal:
                self.client.undo_retraction(old.removal)
            if old.stamp != stamp:
                # In a run of its own, since it rests on the document and on nothing that this agent has read.
                self.client.in_run(new_key()).revise(
                    old.id,
                    part.content,
                    reason="Its document changed.",
                    sources=[part.source],
                    metadata=stamp.metadata,
                )
            self.outcome.sections["restored" if old.removal else "unchanged" if old.stamp == stamp else "revised"] += 1

    def _memory(self, part: Part, stamp: Stamp) -> NewMemory:
        return {
            "content": part.content,
            "space": self.space,
            "subject": self.subject,
            "sources": [part.source],
            "tags": [TAG],
            "metadata": stamp.metadata,
            "used_none": True,
        }

    def _add(self, memories: list[NewMemory]) -> None:
        batches = constrained_batches(memories, BATCH_CHARACTERS, BATCH, lambda new: len(new["content"]), strict=False)
        for batch in batches:
            stored = self.client.remember_all(batch)
            self.outcome.sections.update("added" if each.status == "ACTIVE" else "withdrawn" for each in stored)

    @contextmanager
    def _for_one(self, name: str) -> Iterator[None]:
        """A section that is another agent's, or that has just been changed, holds up no other."""
        try:
            yield
        except (Forbidden, Conflict, NotFound, InvalidInput) as error:
            self.outcome.problems.append(f"{name.removeprefix(self.folder.name)}: {error}")


def _key(file: str) -> str:
    """As the server gives it back in metadata."""
    return mask(file)


def _as_stored(node: dict[str, Any]) -> Stored | None:
    if any(each["version"] > node["version"] for each in node.get("versions", ())):
        return None
    if (stamp := Stamp.within(node["metadata"])) is None:
        return None
    in_force, status = [each for each in node.get("retractions", ()) if not each["undoneAt"]], node["status"]
    ours = [each["id"] for each in in_force] if all(each["reason"] == SECTION_REMOVED for each in in_force) else []
    removal = ours[0] if status == "RETRACTED" and len(ours) == 1 else None
    return Stored(node["id"], stamp, status == "ACTIVE", removal, ours if status == "QUARANTINED" else [])
