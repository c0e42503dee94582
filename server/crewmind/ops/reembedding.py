"""Embeds all of a database again, in steps that an interruption does not lose."""

from collections.abc import Callable
from functools import partial

from crewmind.core.errors import CannotStart
from crewmind.core.ids import ProcessId
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser, passages_to_embed
from crewmind.store.texts import STAND_IN, Texts
from crewmind_graph import migrations, processes, vectors
from crewmind_graph.database import Database, Transaction
from crewmind_graph.search import Query

STEP = 200


@service
class Reembedding:
    database: Database
    analyser: Analyser
    process: ProcessId
    texts: Texts

    async def reembed(self, progress: Callable[[int, int], None]) -> None:
        """`progress` gets the memories done and their total. The same model will do, to mend its vectors."""
        database, embedder = self.database, self.analyser.embedder
        format = await migrations.read_format(database)
        assert format
        if any(each.is_alive for each in await processes.behind(database, "", self.process)):
            raise CannotStart(
                "Another server is using this database. Stop every one, then run `crewmind reembed` again."
            )
        last = (format.reembedded_up_to or "") if format.reembedding_to == embedder.name else ""
        await migrations.update_format(database, reembeddingTo=embedder.name, reembeddedUpTo=last)
        await vectors.drop_index(database)
        total = await vectors.count_after(database, "")
        done = total - await vectors.count_after(database, last)
        progress(done, total)
        while batch := await vectors.memories_after(database, last, STEP):
            pieces = {
                memory.id: passages_to_embed(await self.texts.unless_lost(memory) or STAND_IN) for memory in batch
            }
            embedded = iter(await self.analyser.embed([piece for own in pieces.values() for piece in own]))
            last = batch[-1].id
            await database.transact(
                partial(_store, {id: [next(embedded) for _ in own] for id, own in pieces.items()}, last)
            )
            progress(done := done + len(batch), total)
        for id, text in (await vectors.open_proposals(database)).items():
            await vectors.replace_proposal(database, id, (await self.analyser.embed(passages_to_embed(text)[:1]))[0])
        await vectors.create_index(database, embedder.dimensions)
        await migrations.update_format(
            database,
            embeddingModel=embedder.name,
            dimensions=embedder.dimensions,
            reembeddingTo=None,
            reembeddedUpTo=None,
        )


async def _store(new: dict[str, list[Query]], last: str, tx: Transaction) -> None:
    await vectors.replace(tx, new)
    await migrations.update_format(tx, reembeddedUpTo=last)
