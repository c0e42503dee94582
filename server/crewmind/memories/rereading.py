"""Gives what an earlier release stored the dates that a new memory gets when it is written."""

import asyncio
from collections.abc import Sequence
from typing import Any

from crewmind.core.chores import Chore, Worker
from crewmind.core.services import service
from crewmind.nlp.told_dates import dates_told_in
from crewmind.store.texts import Texts
from crewmind.store.writer import Writer
from crewmind_graph import told_dates
from crewmind_graph.memories import Memory


@service
class Rereader(Worker):
    writer: Writer
    texts: Texts

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(told_dates.UNREAD, self._reread)]

    async def _reread(self, batch: Sequence[Memory]) -> int:
        texts = [(memory, await self.texts.unless_lost(memory) or "") for memory in batch]
        read = await asyncio.to_thread(lambda: {memory.id: dates_told_in(memory, text) for memory, text in texts})
        await self.writer.maintain(batch[0].crew, lambda commit: told_dates.record(commit.tx, read))
        return len(read)
