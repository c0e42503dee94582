"""A run is what one prompt can remember: a task, a thread or a conversation.

The header Crewmind-Run names it. Without one it is the session, and else the agent's requests for that subject until
an hour's silence. Each run has a key, and a request may belong to several.
"""

from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind_graph.runs import LAPSES


class RunContext(NamedTuple):
    """Where a read or a write took place. "" stands for none. The run and the subject are digests."""

    agent: str
    run: str = ""
    session: str = ""
    subject: str = ""

    @property
    def read_into(self) -> list[str]:
        """The runs that remember what is read here."""
        keys = [self._key("run", self.run)] if self.run else []
        if self.session:
            keys.append(self._key("session", self.session))
        kinds = ["recent"] if keys else ["recent", "loose"]
        return keys + [LAPSES + self._key(kind, subject) for kind in kinds for subject in (self.subject, "*")]

    @property
    def written_from(self) -> list[str]:
        """The runs that a write here may draw on. A turn may draw on a read that named no session."""
        if self.run:
            return [self._key("run", self.run)]
        kind = "loose" if self.session else "recent"
        subjects = (self.subject, "") if self.subject else ("*",)
        lapsing = [LAPSES + self._key(kind, subject) for subject in subjects]
        return [self._key("session", self.session), *lapsing] if self.session else lapsing

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(self.read_into + self.written_from))

    def _key(self, kind: str, name: str) -> str:
        return f"{self.agent}:{kind}:{name}"


def disguised(keyring: Keyring, name: str | None) -> str:
    """Receipts outlive an erasure, and a run may be named after its user."""
    return keyring.digest("run", name)[:24] if name else ""


def run_context_of(keyring: Keyring, caller: Caller) -> RunContext:
    return RunContext(
        caller.id, disguised(keyring, caller.run), caller.session or "", disguised(keyring, caller.subject)
    )
