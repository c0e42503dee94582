"""What a hook does at each moment of a host's session."""

import shlex
from collections import Counter
from datetime import UTC, datetime

from crewmind_client.errors import CrewmindError, TimedOut
from crewmind_client.hooks import identities, repository, spool
from crewmind_client.hooks.files import drop_old_files
from crewmind_client.hooks.hosts import Event, Moment
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.sessions import notes_on
from crewmind_client.hooks.spool import Entry, Spool
from crewmind_client.hooks.transcripts import Role, Turn, turns_in

START_TOKENS, PROMPT_TOKENS = 1500, 800
PROMPT_LIMITS = {"profile": 0, "guidelines": 3, "facts": 4, "history": 8}
"""Each prompt's context stays in the window, and a search always finds something, so only the best few are given."""
CONTEXT_CHARACTERS = 10_000
"""Claude Code and Cursor put more than this in a file, and show only its start."""
TURN_CHARACTERS = 100_000
QUERY_CHARACTERS = 2000
RESUMED_TURNS = 10
OPENING_QUERY = "Decisions, conventions, how to build and test, known problems and unfinished work"

CONTEXT = """query($query: String!, $tokens: Int!, $session: ID, $limits: SectionLimits) {
    context(query: $query, maxTokens: $tokens, sessionId: $session, limits: $limits) { text } }"""


class Hook:
    """One event. After `run` it holds what to tell the host."""

    def __init__(self, server: Server, event: Event) -> None:
        self._server, self._event, self._destination = server, event, server.destination
        self._subject = self._destination.subject or repository.subject_of(event.folder)
        self._notes = notes_on(self._destination, event.session)
        self._spool = Spool(self._destination)
        self.context = ""
        self.notice = ""
        self.failure: CrewmindError | None = None
        self.ran_out_of_time = False

    def run(self) -> None:
        moment, notes = self._event.moment, self._notes
        if moment is Moment.START:
            self._start()
        if moment is Moment.COMPACTION or notes.subject != self._subject:
            notes.has_profile = False
        entries = [self._entry(turn) for turn in self._new_turns()]
        if moment is Moment.END:
            entries.append(Entry(self._subject, notes.session, None))
        try:
            self._talk_to_server(entries)
        except CrewmindError as error:
            self.failure, self.ran_out_of_time = error, isinstance(error, TimedOut)
        for entry in entries:
            self._spool.add(entry)
        notes.subject, notes.is_open = self._subject, moment is not Moment.END
        notes.save(self._destination)

    def _talk_to_server(self, entries: list[Entry]) -> None:
        """Takes each entry off the list once it is delivered. The context is first, or a prompt would find itself."""
        self.ran_out_of_time = not self._spool.deliver(self._server, self._server.seconds / 4)
        if self._event.moment is Moment.START:
            self._recall(OPENING_QUERY, START_TOKENS)
        elif self._event.moment is Moment.PROMPT and self._event.text:
            self._recall(_ends(_storable(self._event.text), QUERY_CHARACTERS), PROMPT_TOKENS)
        while entries and not self.ran_out_of_time:
            spool.send(self._server, entries[0])
            del entries[0]

    def _start(self) -> None:
        drop_old_files()
        self._notes.has_profile = False
        if self._event.source in ("resume", "fork"):  # Its turns may have been stored under another session's id.
            earlier = Counter(map(self._digest, turns_in(self._event.transcript)))
            self._notes.turns += (earlier - Counter(self._notes.turns)).elements()
        if not self._destination.subject and (former := repository.take_former_name(self._event.folder, self._subject)):
            self.notice = (
                f"This repository's memory is now kept as {self._subject}, which its clones share. To go on with "
                f"what was kept before, run this in each: git config {repository.SETTING} {shlex.quote(former)}"
            )

    def _recall(self, query: str, tokens: int) -> None:
        """The host's window has the profile once it is given, and its own turns until it is compacted."""
        notes = self._notes
        limits = dict(PROMPT_LIMITS) if notes.has_profile else {}
        session = None
        if self._event.source == "compact":
            session = spool.session_id(self._server, self._subject, notes.session)
            limits["session"] = RESUMED_TURNS
        while True:
            asked = {"query": query, "tokens": tokens, "session": session, "limits": limits}
            text = self._server.call(CONTEXT, self._subject, notes.session, **asked)["text"]
            if len(text) <= CONTEXT_CHARACTERS:
                break
            tokens //= 2
        self.context, notes.has_profile = text, True

    def _new_turns(self) -> list[Turn]:
        event, known = self._event, self._notes.turns
        if event.moment is Moment.START:
            return []
        if event.text:
            turn = Turn(_role(event), event.text)
            # A host runs a hook twice if two of its settings files name it.
            is_repeat = known[-1:] == [self._digest(turn)] and self._notes.subject == self._subject
            return [] if is_repeat else [turn]
        if event.moment is Moment.PROMPT:
            return []
        seen = set(known)
        return [turn for turn in turns_in(event.transcript) if self._digest(turn) not in seen]

    def _entry(self, turn: Turn) -> Entry:
        notes, text = self._notes, _storable(turn.text)
        notes.turns.append(self._digest(turn))
        if len(text) > TURN_CHARACTERS:  # Half of a credential would not be recognised.
            text = _ends(spool.masked(text), TURN_CHARACTERS)
        observed = {
            "content": text,
            "role": turn.role,
            "speaker": "user" if turn.role == "USER" else self._destination.host,
            "occurredAt": datetime.now(UTC).astimezone().isoformat(),
            "identity": identities.turn(notes.turns[-1], notes.turns.count(notes.turns[-1])),
        }
        return Entry(self._subject, notes.session, observed)

    def _digest(self, turn: Turn) -> str:
        return identities.words(self._event.session, turn.role, turn.text)


def _role(event: Event) -> Role:
    if event.moment is not Moment.PROMPT:
        return "ASSISTANT"
    # Claude Code submits a background task's result as a prompt. It must not become the user's instruction.
    return "SYSTEM" if event.text.startswith("<task-notification>") else "USER"


def _storable(text: str) -> str:
    """A host's JSON may hold half of a surrogate pair, or the NUL of a pasted binary file."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n…\n{text[-(most // 2) :]}"
