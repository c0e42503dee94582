"""An entity with 50,000 mentions beside one with 500, in a store of 100,000, and the memory that this all takes."""

import asyncio
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import datasets
from benchmarks.running import arguments, percentiles, resident_gigabytes, serving, table, timed
from benchmarks.synthetic import STEP, Filler
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder
from crewmind_graph import memories, readings, tagging
from crewmind_graph.database import Address, Database
from crewmind_graph.facts import Fact
from crewmind_graph.local.server import address_of
from crewmind_graph.relations import EVENT, STATE, EntityType

SIZE = 100_000
MENTIONS = {"mailer-svc": 500, "ledger-svc": 50_000}
ASKED = {
    "entity": '{ entity(name: "%s") { type aliases facts { text } formerFacts { text } } }',
    "aboutEntity": '{ aboutEntity(name: "%s") { content } }',
    "recall": '{ recall(query: "Which outages has %s had?") { hits { memory { content } } } }',
}


async def mention(address: Address, ids: Sequence[str], name: str) -> None:
    """Straight through the graph layer. Every other memory is an event."""
    database = Database(address)
    for start in range(0, len(ids), STEP):
        found = (await memories.fetch_unchecked(database, ids[start : start + STEP])).values()
        named = [[tagging.Named(name.replace("-", " "), name, EntityType.THING, [role])] for role in (STATE, EVENT)]
        tagged = [(memory, named[n % 2]) for n, memory in enumerate(found)]
        read = [each.model_copy(update={"facts": (Fact(start=0, end=len(each.content or "")),)}) for each in found]
        await database.transact(partial(readings.record, read=read))
        await database.transact(partial(tagging.record, tagged=tagged, again=[]))
    await database.close()


def main() -> None:
    texts = [turn.content for turn in datasets.locomo(arguments(__doc__).parse_args().data)[0].turns]
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), background_work=False) as started:
        admin, address = started.operator.new_crew("large"), address_of(Path(folder) / "neo4j")
        filler = Filler(texts, load_embedder(DEFAULT_MODEL), SIZE, admin, subjects=0)
        asyncio.run(filler.fill_to(address, SIZE))
        unnamed = filler.ids
        for name, count in MENTIONS.items():
            asyncio.run(mention(address, unnamed[:count], name))
            unnamed = unnamed[count:]
        rows = []
        for field, query in ASKED.items():
            _, times = timed(admin.call, [query % name for name in MENTIONS] * 60)
            few, many = (percentiles(times[40 + n :: 2])[0] for n in range(2))
            rows.append((field, few, many, f"{many / few:.1f}×"))
        print(table(("p50 ms", *(f"{count:,} mentions" for count in MENTIONS.values()), "Growth"), rows))
        turns = [{"speaker": "user", "content": f"I live in {town}."} for town in ("Hull", "Dundee")]
        admin.call('mutation($turns: [TurnInput!]!) { observe(subject: "kim", turns: $turns) { kept } }', turns=turns)
        admin.call('{ profile(subject: "kim") { text } }')
        print("Server and Neo4j: {:.2f} GB. With the judge's process: {:.2f}.".format(*resident_gigabytes(started.pid)))


if __name__ == "__main__":
    main()
