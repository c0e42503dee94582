"""Works out which writes were exposed to something tainted, by going through a crew's reads and writes in order."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from crewmind.policy.exposure import MOST_CAUSES, causes_of, chosen_exposures
from crewmind.store.runs import RunContext
from crewmind_graph.processes import Gap
from crewmind_graph.runs import LAPSES, SILENCE, Activity
from crewmind_graph.suspects import Exposure, Roster, Through
from crewmind_graph.timeline import BusySpan, Write


class Read(NamedTuple):
    at: datetime
    run_context: RunContext
    memories: Sequence[str]
    assumed_until: datetime | None = None
    """Where its run is not known, all that the agent wrote until then counts as in it."""


class SpanEnd(NamedTuple):
    """One end of a span. It keeps runs from lapsing, so its reads and writes need not be gone through."""

    at: datetime
    run_context: RunContext
    span: BusySpan


@dataclass
class _Run:
    active_at: datetime
    tainted: dict[str, None] = field(default_factory=dict)
    exposed: dict[str, None] = field(default_factory=dict)

    @property
    def causes(self) -> list[str]:
        """Latest first."""
        return [*reversed(self.tainted), *reversed(self.exposed)]


@dataclass
class Replay:
    retraction: str
    tainted: Collection[str]
    unsure: Mapping[str, str]
    """What each memory may restate."""
    gaps: Sequence[Gap]
    roster: Roster
    disguise: Callable[[str], str]
    within: str | None = None
    """With it, only writes about that subject are exposed."""

    def __post_init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._assumed: dict[str, dict[str, datetime]] = defaultdict(dict)
        self._common: list[Write] = []
        self.exposures: dict[str, list[Exposure]] = {}
        self.writes: list[Write] = []
        """Those that are exposed, in order."""
        self.spans: set[BusySpan] = set()
        self.named: set[tuple[str, str, str]] = set()
        """The spans, and the named runs and sessions, in which a write may be exposed."""
        for id, claim in self.unsure.items():
            self.exposures[id] = [Exposure(id, claim, self.retraction, Through.WORDING, 1)]

    def run(self, events: Iterable[Read | SpanEnd | Write]) -> None:
        for event in sorted(events, key=lambda each: each.at):
            if isinstance(event, Read):
                self._read(event)
            elif isinstance(event, SpanEnd):
                self._span_end(event)
            else:
                self._write(event)

    def open_runs(self, now: datetime) -> dict[str, Activity]:
        """Those that may yet be written from, with what they have been given."""
        lasting = {key: run for key in list(self._runs) if (run := self._lasting(key, now))}
        return {key: Activity(run.active_at, run.causes) for key, run in lasting.items()}

    def _read(self, read: Read) -> None:
        doubtful = [id for id in read.memories if id in self.tainted or id in self.exposures]
        if read.assumed_until:
            self._assumed[read.run_context.agent].update(dict.fromkeys(doubtful, read.assumed_until))
        else:
            self._keep_alive(read.run_context, read.at)
            self._give(read.run_context, read.run_context.read_into, read.at, doubtful)

    def _span_end(self, end: SpanEnd) -> None:
        at, run_context, span = end
        self._keep_alive(run_context, at)
        if span.is_writing and (
            self._given(run_context.written_from, at) or self._assumed_given(run_context.agent, at)
        ):
            self.spans.add(span)

    def _write(self, write: Write) -> None:
        run_context = RunContext(write.author, write.run, write.session, self.disguise(write.subject))
        self._keep_alive(run_context, write.at)
        # A stub does not say which run it was written in.
        keys = run_context.written_from if write.origin else [key for key in self._runs if write.author in key]
        given = self._given(keys, write.at)
        if write.id in self.tainted:
            if not write.is_private and len(self._common) < MOST_CAUSES:
                self._common.append(write)
        elif self.within in (None, write.subject) and (found := self._exposures(write, given)):
            self.exposures[write.id] = [*self.exposures.get(write.id, ()), *found]
        if write.id in self.exposures:
            self.writes.append(write)
        # A named run remembers what it wrote itself, and a session what its turns could draw on.
        lasting = [key for key in run_context.written_from if not key.startswith(LAPSES)]
        is_doubtful = write.id in self.tainted or (write.id in self.exposures and not given)
        self._give(run_context, lasting, write.at, [write.id] if write.run and is_doubtful else given)

    def _exposures(self, write: Write, given: Sequence[str]) -> list[Exposure]:
        given = [*given, *self._assumed_given(write.author, write.at)]
        causes = causes_of(write, self.roster, given, self.exposures, self.exposures.get(write.previous or "", ()))
        return chosen_exposures(write.id, self.retraction, causes, self.tainted)

    def _assumed_given(self, agent: str, at: datetime) -> list[str]:
        """Where receipts may be missing, exposure is assumed."""
        assumed = [id for id, until in self._assumed[agent].items() if at <= until]
        ends = [gap.until for gap in self.gaps if gap.may_explain(agent, at)]
        return assumed + [each.id for each in self._common if ends and each.at <= max(ends)]

    def _given(self, keys: Sequence[str], at: datetime) -> list[str]:
        return [id for key in keys if (run := self._lasting(key, at)) for id in run.causes]

    def _give(self, run_context: RunContext, keys: Iterable[str], at: datetime, ids: Sequence[str]) -> None:
        for key in keys if ids else ():
            if not key.startswith(LAPSES):
                self.named.add((run_context.agent, run_context.run, run_context.session))
            run = self._runs.setdefault(key, _Run(at))
            for id in reversed(ids):
                held = run.tainted if id in self.tainted else run.exposed
                held[id] = held.pop(id, None)
                if held is run.exposed and len(held) > MOST_CAUSES + 1:
                    del held[next(iter(held))]

    def _keep_alive(self, run_context: RunContext, at: datetime) -> None:
        for key in run_context.keys if self._runs else ():
            if run := self._lasting(key, at):
                run.active_at = at

    def _lasting(self, key: str, at: datetime) -> _Run | None:
        if (run := self._runs.get(key)) and key.startswith(LAPSES) and at - run.active_at > SILENCE:
            del self._runs[key]
        return self._runs.get(key)
