"""Sends operations to one server under one key, and tries again where that is safe."""

import os
import random
import uuid
from collections.abc import AsyncGenerator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx

from crewmind_client import run_header, runs, subject_header
from crewmind_client.errors import InvalidInput, NotFound, TimedOut, Unavailable, raised_by
from crewmind_client.models import Context, EntityDetails, FeatureHit, Memory, Observation, Page, Recall
from crewmind_client.operation import Operation, as_json, as_variables
from crewmind_client.transport import Transport

Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8765"
TIMEOUT_SECONDS = 60.0
CONNECT_SECONDS = 5.0
RETRIES = 3
PAGE_SIZE = 200
FETCHED_AT_ONCE = 100

_WRITES = ("remember", "observe", "revise")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


def new_key(given: str | None = None) -> str:
    """An idempotency key. It is made once for a call, so that every attempt carries the same."""
    return uuid.uuid4().hex if given is None else given


@dataclass(frozen=True)
class Connection:
    transport: Transport
    url: str
    key: str = field(repr=False)
    subject: str | None
    timeout: float
    retries: int
    run: str | None = None
    """The run that it stays in, whatever block or framework it is called from."""

    def __post_init__(self) -> None:
        # A header loses the spaces around it, which would confine the request to another subject.
        subject = self.subject
        if subject is not None and (not subject or subject != subject.strip() or any(each < " " for each in subject)):
            raise InvalidInput("subject must not be empty, hold a control character, or begin or end with a space.")

    @property
    def current_run(self) -> str | None:
        return self.run or runs.current(self.key)

    @property
    def headers(self) -> dict[str, str]:
        confined = {} if self.subject is None else {subject_header.NAME: subject_header.encoded(self.subject)}
        named = {runs.HEADER: run_header.header_value(run)} if (run := self.current_run) else {}
        return {"Authorization": f"Bearer {self.key}", **confined, **named}

    async def call(self, operation: Operation[Result], **arguments: object) -> Result:
        if "idempotency_key" in arguments and arguments["idempotency_key"] is None:
            arguments["idempotency_key"] = new_key()
        trail = None if self.run == runs.HOUSEKEEPING else runs.current_trail()
        if trail and operation.field in _WRITES:
            await self._catch_up(trail)
        data = await self.execute(operation.document, as_variables(arguments), repeatable=not operation.once)
        if operation.within and (data := data[operation.within[0]]) is None:
            raise NotFound(f"The {operation.within[0]} was not found.")
        result = operation.read(data)
        if trail:
            trail.note(self.key, _memories_in(result))
        return result

    async def note_reads(self, ids: Iterable[str]) -> dict[str, bool]:
        """Fetches memories only for the receipt that this leaves in the run. Says whether each could be read."""
        wanted, readable = list(dict.fromkeys(ids)), dict[str, bool]()
        for start in range(0, len(wanted), FETCHED_AT_ONCE):
            some = {f"m{n}": id for n, id in enumerate(wanted[start : start + FETCHED_AT_ONCE])}
            declared = ", ".join(f"${name}: ID!" for name in some)
            fields = " ".join(f"{name}: memory(id: ${name}) {{ id }}" for name in some)
            data = await self.execute(f"query({declared}) {{ {fields} }}", some, repeatable=True)
            readable |= {id: data[name] is not None for name, id in some.items()}
        if trail := runs.current_trail():
            trail.seen_by(self.key).update(readable)
        return readable

    async def _catch_up(self, own: runs.Trail) -> None:
        """Reads what a framework has handed this agent: an earlier task's result, or else all that was behind it."""
        seen, trails = own.seen_by(self.key), [own]
        for trail in trails:
            await self.note_reads(id for id in trail.seen_by_any() if id not in seen)
            for earlier in trail.earlier:
                results = earlier.results
                await self.note_reads(id for id in results if id not in seen)
                if not (results and all(map(seen.get, results))) and earlier not in trails:
                    trails.append(earlier)

    async def pages(self, operation: Operation[Page[Result]], **arguments: object) -> AsyncGenerator[Result, None]:
        after = None
        while True:
            page = await self.call(operation, after=after, **arguments)
            for node in page.nodes:
                yield node
            if not (page.page_info.has_next_page and page.nodes):
                return
            after = page.page_info.end_cursor

    async def execute(self, document: str, variables: Mapping[str, Any], repeatable: bool) -> Any:
        body = as_json({"query": document, "variables": variables})
        return await self._attempts("/graphql", body, repeatable)

    async def download(self, path: str) -> bytes:
        return bytes(await self._attempts(path, None, repeatable=True))

    async def back_off(self, failures: int) -> None:
        await self.transport.sleep(min(0.25 * 2**failures, 8) * random.uniform(0.5, 1))

    async def _attempts(self, path: str, body: str | None, repeatable: bool) -> Any:
        failures = 0
        while True:
            try:
                return await self._attempt(path, body)
            except Unavailable as error:
                if failures >= self.retries or not (repeatable or isinstance(error.__cause__, _NEVER_SENT)):
                    raise
            await self.back_off(failures)
            failures += 1

    async def _attempt(self, path: str, body: str | None) -> Any:
        headers = {name: value.encode() for name, value in self.headers.items()}
        timeout = httpx.Timeout(self.timeout, connect=min(self.timeout, CONNECT_SECONDS))
        request = httpx.Request(
            "GET" if body is None else "POST",
            self.url + path,
            headers=[
                (name.encode(), value) for name, value in {**headers, "Content-Type": b"application/json"}.items()
            ],
            content=body,
            extensions={"timeout": timeout.as_dict()},
        )
        try:
            response = await self.transport.send(request)
        except httpx.TimeoutException as error:
            raise TimedOut(f"The server at {self.url} did not answer within {self.timeout:g} seconds.") from error
        except httpx.HTTPError as error:
            raise Unavailable(f"No Crewmind server answers at {self.url}: {error or type(error).__name__}") from error
        if body is None and response.is_success:
            return response.content
        try:
            answer = response.json()
            errors, data = answer.get("errors"), answer["data"]
        except (ValueError, KeyError, AttributeError) as error:
            raise Unavailable(f"{request.url} answered HTTP {response.status_code}, and not as Crewmind.") from error
        if errors:
            raise raised_by(errors[0])
        return data


def _memories_in(result: object) -> list[str]:
    """The ids of what a search, a listing or a write returned."""
    match result:
        case Memory():
            return [result.id]
        case FeatureHit() | Observation():
            return [result.memory.id]
        case EntityDetails():
            return [each.id for each in result.memories]
        case Context(memories=items) | Recall(hits=items) | Page(nodes=items) | list(items):
            return [id for each in items for id in _memories_in(each)]
    return []


def server_url(given: str | None) -> str:
    url = (given or os.environ.get("CREWMIND_URL") or DEFAULT_URL).strip().rstrip("/").removesuffix("/graphql")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InvalidInput(f"The server's address is not a URL: {error}") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InvalidInput(f"The server's address must begin with http:// or https://, as {DEFAULT_URL} does.")
    return url
