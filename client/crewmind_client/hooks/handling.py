"""What a hook does at each moment of a host's session."""

from collections import Counter
from datetime import UTC, datetime
from itertools import takewhile

from crewmind_client.errors import CrewmindError, TimedOut
from crewmind_client.hooks import capture, identities, repository, spool, transcripts
from crewmind_client.hooks.hosts.host import Event, Host, Moment
from crewmind_client.hooks.parts import PRIVATE
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.sessions import drop_old_notes, notes_on
from crewmind_client.hooks.spool import Entry, Spool
from crewmind_client.hooks.transcripts import Said
from crewmind_client.hooks.turns import PASTED, identifying, storable, turns_of

START_TOKENS, PROMPT_TOKENS = 1500, 800
PROMPT_LIMITS = {"profile": 0, "guidelines": 3, "facts": 4, "history": 8}
"""Each prompt's context stays in the window, and a search always finds something, so only the best few are given."""
CONTEXT_CHARACTERS = 10_000
"""Claude Code and Cursor put more than this in a file, and show only its start."""
QUERY_CHARACTERS = 2000
RESUMED_TURNS = 10
OPENING_QUERY = "Decisions, conventions, how to build and test, known problems and unfinished work"

CONTEXT = """query($query: String!, $tokens: Int!, $session: ID, $limits: SectionLimits, $since: DateTime) {
    context(query: $query, maxTokens: $tokens, sessionId: $session, limits: $limits, skipRunSince: $since) { text } }"""


def is_captured(host: Host, event: Event) -> bool:
    """If not, that is noted for the relay and for imports, which see neither the variable nor the session's folder."""
    if not (capture.is_marked_off(event.session) or capture.turned_off(event.folder)):
        return True
    capture.mark_off(event.session, (each.origin for each in _transcribed(host, event) if each.role == "USER"))
    return False


class Hook:
    """One event. After `run` it holds what to tell the host."""

    def __init__(self, host: Host, server: Server, event: Event) -> None:
        self._host, self._server, self._event, self._destination = host, server, event, server.destination
        self._subject = self._destination.subject or repository.subject_of(event.folder)
        self._notes = notes_on(self._destination, event.session)
        self._spool = Spool(self._destination)
        self.context = ""
        self.notice = ""
        self.failure: CrewmindError | None = None
        self.ran_out_of_time = False

    def run(self, captures: bool) -> None:
        moment, notes = self._event.moment, self._notes
        if moment is Moment.START:
            self._start()
        if moment is Moment.COMPACTION or notes.subject != self._subject:
            notes.has_profile = False
        entries = self._new_entries() if captures else []
        try:
            if captures or moment is Moment.START:  # A start asks what it always asks, and so tells nothing.
                self._talk_to_server(entries)
        except CrewmindError as error:
            self.failure, self.ran_out_of_time = error, isinstance(error, TimedOut)
        for entry in entries:
            self._spool.add(entry)
        notes.subject, notes.is_open, notes.process = self._subject, moment is not Moment.END, self._host.process()
        notes.save(self._destination)

    def _talk_to_server(self, entries: list[Entry]) -> None:
        """Takes each entry off the list once it is delivered."""
        self.ran_out_of_time = not self._spool.deliver(self._server, self._server.seconds / 4)
        if self._event.moment is Moment.START:
            self._recall(OPENING_QUERY, START_TOKENS)
        elif self._event.moment is Moment.PROMPT and (query := capture.public(self._event.text).strip()):
            self._recall(_ends(storable(query), QUERY_CHARACTERS), PROMPT_TOKENS)
        while entries and not self.ran_out_of_time:
            spool.send(self._server, entries[0])
            del entries[0]

    def _start(self) -> None:
        drop_old_notes()
        self._notes.has_profile = False
        if self._event.source in ("resume", "fork"):  # Its turns may have been stored under another session's id.
            earlier = Counter(map(self._digest, self._prompts_and_replies()))
            self._notes.turns += (earlier - Counter(self._notes.turns)).elements()
        else:
            self._notes.window_since = _now()
        if not self._destination.subject:
            self.notice = repository.notice_of_renaming(self._event.folder, self._subject)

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
            text = self._server.call(CONTEXT, self._subject, notes.session, **asked, since=notes.window_since)["text"]
            if len(text) <= CONTEXT_CHARACTERS:
                break
            tokens //= 2
        self.context, notes.has_profile = text, True

    def _new_entries(self) -> list[Entry]:
        entries = [entry for said in self._newly_said() for entry in self._entries(said)]
        ending = [Entry(self._subject, self._notes.session, None)] if self._event.moment is Moment.END else []
        return entries + ending

    def _newly_said(self) -> list[Said]:
        event, notes = self._event, self._notes
        if event.moment is Moment.START:
            return []
        if event.moment is Moment.PROMPT:
            notes.unanswered = transcripts.why_unanswered(event.text, notes.unanswered, bool(notes.turns))
            said = Said("USER", event.text)
        elif event.text:
            said = Said("ASSISTANT", "" if notes.unanswered else event.text, self._changed_files())
        else:
            seen = set(notes.turns)
            return [said for said in self._prompts_and_replies() if self._digest(said) not in seen]
        # A host runs a hook twice if two of its settings files name it.
        is_repeat = notes.turns[-1:] == [self._digest(said)] and notes.subject == self._subject
        return [said] if said.text and not is_repeat else []

    def _changed_files(self) -> tuple[str, ...]:
        turn = takewhile(lambda said: said.role != "USER", reversed(_transcribed(self._host, self._event)))
        return (*self._event.files, *(file for said in reversed(list(turn)) for file in said.files))

    def _prompts_and_replies(self) -> list[Said]:
        """Of the assistant's messages after a prompt only the last is taken, as the others narrate its tool calls."""
        (records, is_cut), off = transcripts.tail(self._event.transcript), capture.origins_marked_off()
        read, said = self._host.read(records, _ignore), list[Said]()
        # What a cut transcript opens with may answer a private prompt.
        for each in transcripts.kept(read, _ignore, lambda each: each.origin in off, PRIVATE if is_cut else ""):
            if said and each.role == said[-1].role == "ASSISTANT":
                said.pop()
            said.append(each)
        return said

    def _entries(self, said: Said) -> list[Entry]:
        notes, folder = self._notes, self._event.folder
        notes.turns.append(words := self._digest(said))
        turns = list(turns_of(said, repository.top_of(folder) if said.files else folder))
        names = identities.pieces(identities.turn(words, notes.turns.count(words)), len(turns))
        speakers = {"USER": "user", "TOOL": PASTED, "ASSISTANT": self._host.name}
        observed = (
            {**turn._asdict(), "speaker": speakers[turn.role], "occurredAt": _now(), "identity": name}
            for turn, name in zip(turns, names, strict=True)
        )
        return [Entry(self._subject, notes.session, each) for each in observed]

    def _digest(self, said: Said) -> str:
        return identities.words(self._event.session, said.role, identifying(said.text))


def _transcribed(host: Host, event: Event) -> list[Said]:
    return list(host.read(transcripts.tail(event.transcript)[0], _ignore))


def _ignore(left_out: str) -> None:
    """Only an import reports it."""


def _now() -> str:
    return datetime.now(UTC).astimezone().isoformat()


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n…\n{text[-(most // 2) :]}"
