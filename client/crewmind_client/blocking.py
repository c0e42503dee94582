"""The client for programs without an event loop. Each method is the async one, run over a blocking transport."""

import copy
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from crewmind_client import runs
from crewmind_client.client import AsyncClient
from crewmind_client.connection import RETRIES, TIMEOUT_SECONDS, new_key, server_url
from crewmind_client.session import AsyncOpenSession
from crewmind_client.transport import Blocking, finish, http_client

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _blocking(
    method: Callable[Concatenate[Any, Arguments], Awaitable[Result]],
) -> Callable[Concatenate[Any, Arguments], Result]:
    @wraps(method)
    def call(self: Any, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return finish(method(self._core, *arguments, **keywords))

    return call


def _iterating(
    method: Callable[Concatenate[Any, Arguments], AsyncGenerator[Result, None]],
) -> Callable[Concatenate[Any, Arguments], Generator[Result, None, None]]:
    @wraps(method)
    def call(self: Any, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Generator[Result, None, None]:
        items = method(self._core, *arguments, **keywords)
        try:
            while True:
                yield finish(anext(items))
        except StopAsyncIteration:
            return
        finally:
            finish(items.aclose())

    return call


class OpenSession:
    """Writes are its turns, and reads are made for its subject."""

    def __init__(self, core: AsyncOpenSession) -> None:
        self._core = core
        self.id = core.id
        self.subject = core.subject

    remember = _blocking(AsyncOpenSession.remember)
    observe = _blocking(AsyncOpenSession.observe)
    recall = _blocking(AsyncOpenSession.recall)
    context = _blocking(AsyncOpenSession.context)
    turns = _iterating(AsyncOpenSession.turns)
    report_outcome = _blocking(AsyncOpenSession.report_outcome)


class Client:
    """One agent's connection, which threads may share. `url` and `key` default to CREWMIND_URL and CREWMIND_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        http: httpx.Client | None = None,
    ) -> None:
        http = http or http_client(server_url(url), httpx.Client, httpx.HTTPTransport)
        self._core = AsyncClient(url, key, timeout=timeout, retries=retries, http=Blocking(http))

    @property
    def subject(self) -> str | None:
        """The subject that this client is confined to."""
        return self._core.subject

    def for_subject(self, subject: str) -> Self:
        """The same agent, confined by the server to one subject in all that it does. It shares these connections."""
        return self._with(self._core.for_subject(subject))

    def as_agent(self, key: str) -> Self:
        """Another agent on the same server. It shares these connections."""
        return self._with(self._core.as_agent(key))

    def run(self, name: str | None = None) -> runs.Block[Self]:
        """A `with` block in which this agent's calls belong to one run: a task, a thread or a conversation.

        What is written in a run is suspect if something that the run was given is retracted. With no name it is new.
        """
        name = new_key() if name is None else name
        return runs.Block(self._core._connection.key, name, self.in_run(name))

    def in_run(self, name: str) -> Self:
        """The same agent, in one run wherever it is called from. It shares these connections."""
        return self._with(self._core.in_run(name))

    @contextmanager
    def session(
        self, *, space: str = "private", subject: str | None = None, external_id: str | None = None
    ) -> Iterator[OpenSession]:
        """Starts or resumes a session, and ends it when the block is left, however that happens."""
        block = self._core.session(space=space, subject=subject, external_id=external_id)
        opened = finish(block.__aenter__())
        try:
            yield OpenSession(opened)
        finally:
            finish(block.__aexit__(None, None, None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _aside(self) -> Self:
        return self._with(self._core._aside())

    _note_reads = _blocking(AsyncClient._note_reads)

    def _with(self, core: AsyncClient) -> Self:
        other = copy.copy(self)
        other._core = core
        return other

    remember = _blocking(AsyncClient.remember)
    remember_all = _blocking(AsyncClient.remember_all)
    revise = _blocking(AsyncClient.revise)
    mark = _blocking(AsyncClient.mark)
    report_outcome = _blocking(AsyncClient.report_outcome)
    archive = _blocking(AsyncClient.archive)
    memory = _blocking(AsyncClient.memory)
    facts = _blocking(AsyncClient.facts)
    memories = _iterating(AsyncClient.memories)
    count = _blocking(AsyncClient.count)
    subjects = _iterating(AsyncClient.subjects)
    download = _blocking(AsyncClient.download)

    recall = _blocking(AsyncClient.recall)
    recall_by_features = _blocking(AsyncClient.recall_by_features)
    context = _blocking(AsyncClient.context)
    profile = _blocking(AsyncClient.profile)
    correct_profile = _blocking(AsyncClient.correct_profile)
    entity = _blocking(AsyncClient.entity)
    about_entity = _blocking(AsyncClient.about_entity)
    token_count = _blocking(AsyncClient.token_count)

    start_session = _blocking(AsyncClient.start_session)
    end_session = _blocking(AsyncClient.end_session)
    report_session_outcome = _blocking(AsyncClient.report_session_outcome)
    observe = _blocking(AsyncClient.observe)
    find_session = _blocking(AsyncClient.find_session)
    sessions = _iterating(AsyncClient.sessions)
    turns = _iterating(AsyncClient.turns)
    workers = _blocking(AsyncClient.workers)
    tasks = _blocking(AsyncClient.tasks)
    run_workers = _blocking(AsyncClient.run_workers)

    promote = _blocking(AsyncClient.promote)
    approve_promotion = _blocking(AsyncClient.approve_promotion)
    reject_promotion = _blocking(AsyncClient.reject_promotion)
    promotion = _blocking(AsyncClient.promotion)
    promotions = _iterating(AsyncClient.promotions)
    conflicts = _blocking(AsyncClient.conflicts)
    dismiss_conflict = _blocking(AsyncClient.dismiss_conflict)

    retract = _blocking(AsyncClient.retract)
    retract_fact = _blocking(AsyncClient.retract_fact)
    retract_source = _blocking(AsyncClient.retract_source)
    retract_agent = _blocking(AsyncClient.retract_agent)
    release = _blocking(AsyncClient.release)
    quarantine_suspects = _blocking(AsyncClient.quarantine_suspects)
    ask_within_reach = _blocking(AsyncClient.ask_within_reach)
    overdue_retractions = _blocking(AsyncClient.overdue_retractions)
    undo_retraction = _blocking(AsyncClient.undo_retraction)
    retraction = _blocking(AsyncClient.retraction)
    reached = _iterating(AsyncClient.reached)
    retractions = _iterating(AsyncClient.retractions)
    forget = _blocking(AsyncClient.forget)
    forget_fact = _blocking(AsyncClient.forget_fact)
    holdings = _blocking(AsyncClient.holdings)
    private_profile = _blocking(AsyncClient.private_profile)
    private_holdings = _iterating(AsyncClient.private_holdings)
    erase_subject = _blocking(AsyncClient.erase_subject)

    rechecks = _blocking(AsyncClient.rechecks)
    answer_recheck = _blocking(AsyncClient.answer_recheck)
    answer_rechecks = _blocking(AsyncClient.answer_rechecks)

    provenance = _blocking(AsyncClient.provenance)
    family = _blocking(AsyncClient.family)
    story = _blocking(AsyncClient.story)
    events = _iterating(AsyncClient.events)
    receipts = _iterating(AsyncClient.receipts)
    verify_audit = _blocking(AsyncClient.verify_audit)
    evidence = _blocking(AsyncClient.evidence)
    evidence_key = _blocking(AsyncClient.evidence_key)

    known_to = _blocking(AsyncClient.known_to)
    traceable = _blocking(AsyncClient.traceable)
    source_impact = _blocking(AsyncClient.source_impact)
    subject_reads = _blocking(AsyncClient.subject_reads)
    weak_beliefs = _blocking(AsyncClient.weak_beliefs)
    belief_changes = _blocking(AsyncClient.belief_changes)
    activity = _blocking(AsyncClient.activity)

    viewer = _blocking(AsyncClient.viewer)
    agents = _blocking(AsyncClient.agents)
    keys = _blocking(AsyncClient.keys)
    spaces = _blocking(AsyncClient.spaces)
    create_crew = _blocking(AsyncClient.create_crew)
    create_agent = _blocking(AsyncClient.create_agent)
    update_agent = _blocking(AsyncClient.update_agent)
    rotate_key = _blocking(AsyncClient.rotate_key)
    revoke_keys = _blocking(AsyncClient.revoke_keys)
    create_space = _blocking(AsyncClient.create_space)
    set_access = _blocking(AsyncClient.set_access)
    set_policy = _blocking(AsyncClient.set_policy)
    set_space_settings = _blocking(AsyncClient.set_space_settings)
    preview_retention = _blocking(AsyncClient.preview_retention)

    change_cursor = _blocking(AsyncClient.change_cursor)
    recent_changes = _blocking(AsyncClient.recent_changes)
    unseen_changes = _blocking(AsyncClient.unseen_changes)
    changes = _iterating(AsyncClient.changes)

    export = _iterating(AsyncClient.export)
    presence = _blocking(AsyncClient.presence)
    import_records = _blocking(AsyncClient.import_records)

    graphql = _blocking(AsyncClient.graphql)
    close = _blocking(AsyncClient.close)
