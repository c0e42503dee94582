"""Gathers what the rule for exposure needs to know, about new writes and about past ones."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from more_itertools import chunked

from crewmind.auth.keyring import Keyring
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.corrections import corrects
from crewmind.policy.exposure import causes_of, chosen_exposures, is_spared, likelihood
from crewmind.store.passage_cache import PassageCache
from crewmind.store.receipts import Receipts
from crewmind.store.runs import RunContext, disguised
from crewmind.store.writer import Commit
from crewmind_graph import memories, runs, suspects, timeline
from crewmind_graph.database import Runner
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Origin
from crewmind_graph.runs import LAPSES, Activity
from crewmind_graph.spaces import Space
from crewmind_graph.suspects import Exposure, Roster, Through
from crewmind_graph.timeline import RECALLS, SHORT, LastRead, Write

MOST_TAINTED_CAUSES = 5
READ_AT_ONCE = 2_000


@service
class Exposer:
    keyring: Keyring
    analyser: Analyser
    passage_cache: PassageCache
    receipts: Receipts

    async def expose(
        self, commit: Commit, entries: Sequence[Entry], spaces: Mapping[str, Space], is_import: bool
    ) -> None:
        """Adds to each entry's exposures, and keeps its runs alive."""
        writes = [_write_of(entry, is_import) for entry in entries]
        run_contexts = [RunContext(w.author, w.run, w.session, disguised(self.keyring, w.subject)) for w in writes]
        held = await runs.causes(commit.tx, {key for each in run_contexts for key in each.keys}, commit.now)
        revised = [each.replaces.id for each in entries if each.replaces and each.replaces.is_exposed]
        earlier = await suspects.exposures_of(commit.tx, revised) if revised else []
        named = {id for ids in (*held.values(), *(each.parents for each in writes)) for id in ids}
        doubts = await suspects.doubts(commit.tx, named | {each.cause for each in earlier})
        await runs.note(commit.tx, _activity(commit, writes, run_contexts, held, doubts))
        if not (doubts or any(entry.exposures for entry in entries)):
            return
        tainted = {id for id, doubt in doubts.items() if doubt.is_tainted}
        roster = await suspects.roster(commit.tx, commit.crew)
        bounds = await suspects.bounds(commit.tx, {id for doubt in doubts.values() for id in doubt.retractions})
        found = {entry.memory.id: list(entry.exposures) for entry in entries}
        for write, run_context in zip(writes, run_contexts, strict=True):
            given = [id for key in run_context.written_from for id in held.get(key, ()) if id in doubts]
            inherited = [each for each in earlier if each.memory == write.previous and each.cause in doubts]
            by_retraction: dict[str, dict[str, Through]] = defaultdict(dict)
            for id, through in causes_of(write, roster, given, doubts.keys() - tainted, inherited).items():
                for retraction in doubts[id].retractions:
                    by_retraction[retraction][id] = through
            for retraction, own in by_retraction.items():
                if bounds.get(retraction, write.subject) == write.subject:
                    found[write.id] += chosen_exposures(write.id, retraction, own, tainted)
        gone = {id for id, doubt in doubts.items() if doubt.is_unanswerable}
        weighed = await self.weigh(commit.tx, writes, found, roster, tainted, earlier, gone, entries)
        for entry in entries:
            memory, edges = entry.memory, weighed.get(entry.memory.id, [])
            is_at_gate = spaces[memory.space].is_gated and not (memory.held_for or is_import)
            entry.exposures = [each._replace(ask=True) for each in edges] if is_at_gate and _asks(entry) else edges

    async def weigh(
        self,
        runner: Runner,
        writes: Sequence[Write],
        exposures: Mapping[str, Sequence[Exposure]],
        roster: Roster,
        tainted: Collection[str],
        earlier: Sequence[Exposure] = (),
        unanswerable: Collection[str] = (),
        entries: Sequence[Entry] = (),
    ) -> dict[str, list[Exposure]]:
        """Gives the exposures their likelihoods. The writes are in order, and those not stored yet have `entries`."""
        read = [(w, each.cause) for w in writes for each in exposures[w.id] if each.cause in tainted]
        found: dict[tuple[str, str], float | None] = {}
        for some in chunked(read, READ_AT_ONCE):
            found |= await self._likelihoods(runner, some, entries)
        known, gone = {each[:3]: each for each in earlier}, set(unanswerable)
        weighed: dict[str, list[Exposure]] = {}
        for write in writes:
            edges = []
            for edge in exposures[write.id]:
                is_correction = edge.cause in tainted and (write.id, edge.cause) not in found
                if is_correction and edge.through != Through.WORDING:
                    continue
                before = known.get((write.previous or "", *edge[1:3]), edge)
                own = 0.0 if edge.cause in gone else found.get((write.id, edge.cause))
                best = max(
                    (each for each in (own, edge.likelihood, before.likelihood) if each is not None), default=None
                )
                asked = edge._replace(likelihood=best, ask=edge.ask or before.ask)
                edges.append(edge._replace(likelihood=None) if is_spared(write, roster) else asked)
            edges.sort(key=lambda each: (each.through != Through.WORDING, -(each.likelihood or 0)))
            weighed[write.id] = _fewest(edges, tainted)
            known |= {each[:3]: each for each in edges}
            if write.origin is None and any(each.likelihood is not None for each in edges):
                gone.add(write.id)
        return weighed

    async def _likelihoods(
        self, runner: Runner, pairs: Sequence[tuple[Write, str]], entries: Sequence[Entry]
    ) -> dict[tuple[str, str], float | None]:
        """Leaves out a write that only corrects the cause."""
        ids = list({id for write, cause in pairs for id in (write.id, cause)})
        stored = await memories.fetch_unchecked(runner, ids) | {each.memory.id: each.memory for each in entries}
        vectors = {id: each.vector for id, each in (await self.passage_cache.read(runner, ids)).items()}
        vectors |= {each.memory.id: each.analysis.passages[0].vector for each in entries}
        recalls = [each for each in self.receipts.unwritten() if each.via in RECALLS]
        digests = {subject: disguised(self.keyring, subject) for subject in {write.subject for write, _ in pairs}}
        reads = await timeline.last_reads(runner, [(write, digests[write.subject], cause) for write, cause in pairs])

        def up_to_date(write: Write, read: LastRead) -> LastRead:
            own = (r for r in recalls if r.agent == write.author and r.subject in (None, digests[write.subject]))
            is_past = read.next_write and any(read.next_write < each.at < write.at for each in own)
            return read._replace(recalled_since=True) if is_past else read

        found = {}
        for write, id in pairs:
            memory, cause, read = stored.get(write.id), stored.get(id), reads.get((write.id, id))
            if memory and cause and corrects(cause.content or "", memory.content or ""):
                continue
            cosine = float(vectors[write.id] @ vectors[id]) if write.id in vectors and id in vectors else 0
            similarity = max(self.analyser.embedder.calibrate(cosine), 0)
            is_own = bool(cause and cause.author == write.author)
            found[write.id, id] = likelihood(write, read and up_to_date(write, read), similarity, is_own)
        return found


def _fewest(edges: Sequence[Exposure], tainted: Collection[str]) -> list[Exposure]:
    """One edge to a cause, and under each retraction only the first few to tainted ones."""
    kept: dict[str, dict[str, Exposure]] = defaultdict(dict)
    for edge in edges:
        if (
            edge.cause not in tainted
            or edge.through == Through.WORDING
            or len(kept[edge.retraction]) < MOST_TAINTED_CAUSES
        ):
            kept[edge.retraction].setdefault(edge.cause, edge)
    return [edge for own in kept.values() for edge in own.values()]


def _asks(entry: Entry) -> bool:
    return entry.memory.origin is Origin.WRITTEN and not entry.is_correction


def _write_of(entry: Entry, is_import: bool) -> Write:
    memory, old = entry.memory, None if entry.independent else entry.replaces
    return Write(
        *(memory.id, memory.created_at, memory.author, list(entry.parents), memory.run, memory.session),
        *(memory.subject, memory.origin, memory.used_none, is_import),
        previous=old.id if old else None,
        previous_author=old.author if old else None,
        role=memory.role,
        speaker=memory.speaker,
        terms=entry.analysis.passages[0].terms if len(memory.content or "") <= SHORT else None,
    )


def _activity(
    commit: Commit,
    writes: Sequence[Write],
    run_contexts: Sequence[RunContext],
    held: Mapping[str, Sequence[str]],
    doubtful: Collection[str],
) -> dict[str, Activity]:
    """A write keeps its runs alive, and a session remembers what its turns could draw on."""
    activity: dict[str, Activity] = {}
    for write, run_context in zip(writes, run_contexts, strict=True):
        if write.origin in (Origin.WRITTEN, Origin.PROMOTED) and not write.is_imported:
            activity |= {key: Activity(commit.now) for key in run_context.keys if key in held and key not in activity}
            given = [id for key in run_context.written_from for id in held.get(key, ()) if id in doubtful]
            if given and not (key := run_context.written_from[0]).startswith(LAPSES):
                activity[key] = Activity(commit.now, list(dict.fromkeys(given)))
    return activity
