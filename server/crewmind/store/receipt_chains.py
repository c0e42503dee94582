"""Puts receipts under the audit chain, without an event or the crew's lock for each batch of them.

An agent's receipts are chained to each other as they are written. Now and then one event, an anchor, records where
each chain has come to. A receipt's hash has no key, so that an outsider can follow it to an anchor. Its seal has one,
so that none can be forged before it is anchored.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from pydantic import ValidationError

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.digests import digest, read_digest, receipt_hash
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.writer import CLOCK_SKEW, Commit, Writer
from crewmind_graph import receipt_chains
from crewmind_graph.database import Database, Transaction
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.receipt_chains import ReceiptChain
from crewmind_graph.receipts import Receipt

log = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=1)
"""About how often a crew that is only reading has its lock taken, to anchor receipts and again to drop old ones."""
DROPPED_AT_ONCE = 5_000


def occasion_digest(receipt: Receipt) -> str:
    """With the time, so that it does not show which receipts share a run or a subject."""
    return digest("occasion", receipt.at.isoformat(), receipt.run, receipt.session, receipt.subject)


def digest_of(receipt: Receipt) -> str:
    return read_digest(receipt.via, receipt.memories, occasion_digest(receipt))


def linked(keyring: Keyring, receipt: Receipt, number: int, previous: str) -> Receipt:
    hash = receipt_hash(previous, receipt.agent, number, receipt.at, digest_of(receipt))
    return receipt.model_copy(update={"number": number, "hash": hash, "seal": _seal(keyring, receipt, number, hash)})


def _seal(keyring: Keyring, receipt: Receipt, number: int | None, hash: str | None) -> str:
    return keyring.digest("receipt", receipt.agent, number, receipt.at.isoformat(), hash)[:32]


def dropped_seal(keyring: Keyring, agent: str, dropped: int, head: str) -> str:
    """Tells receipts that have aged out from receipts that someone has removed."""
    return keyring.digest("dropped receipts", agent, dropped, head) if dropped or head else ""


async def append(tx: Transaction, keyring: Keyring, batch: Sequence[Receipt]) -> list[Receipt]:
    """Moves the agents' chains on. Returns the receipts as they are to be stored."""
    chains, appended = await receipt_chains.lock(tx, {receipt.agent for receipt in batch}), []
    for receipt in batch:
        if (chain := chains.get(receipt.agent)) is None:  # Its head is damaged, which is no reason to lose the read.
            appended.append(receipt)
            continue
        link = linked(keyring, receipt, chain.count + 1, chain.head)
        moved = {"count": link.number, "head": link.hash, "unanchored_since": chain.unanchored_since or link.at}
        chains[chain.agent] = chain.model_copy(update=moved)
        appended.append(link)
    await receipt_chains.save(tx, list(chains.values()))
    return appended


@service
class ReceiptChains:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring

    async def anchor(self, crew: str) -> None:
        """Adds no event if nothing has been read since the last."""

        async def work(commit: Commit) -> None:
            chains = await receipt_chains.lock(commit.tx, await receipt_chains.unanchored(commit.tx, crew))
            if chains:
                commit.tick()
                heads = {chain.agent: [chain.count, chain.head] for chain in chains.values()}
                commit.record(Action.READS_ANCHORED, None, detail={"heads": heads})
                anchored = [chain.model_copy(update={"unanchored_since": None}) for chain in chains.values()]
                await receipt_chains.save(commit.tx, anchored)

        if await receipt_chains.unanchored(self.database, crew):
            await self.writer.maintain(crew, work, alone=True)

    async def anchor_all_due(self) -> None:
        now = self.clock()
        for crew in await receipt_chains.crews_to_anchor(self.database, now - INTERVAL, now + CLOCK_SKEW):
            try:
                await self.anchor(crew)
            except DatabaseUnavailable:
                raise
            except Exception as error:  # A crew whose chain has been tampered with holds up no other.
                log.error("The reads of crew %s could not be anchored (%s).", crew, type(error).__name__)

    async def drop_older(self, before: datetime) -> None:
        """Under the crew's lock, so that a backup finds each chain whole."""
        for crew, agents in (await receipt_chains.agents_with_older(self.database, before - INTERVAL)).items():
            for agent in agents:
                drop_some = partial(self._drop_some, agent, before)
                while await self.writer.maintain(crew, drop_some, alone=True) >= DROPPED_AT_ONCE:
                    pass

    async def _drop_some(self, agent: str, before: datetime, commit: Commit) -> int:
        if (chain := (await receipt_chains.lock(commit.tx, [agent])).get(agent)) is None:
            return 0
        if last := await self._last_to_drop(commit, chain, before):
            seal = dropped_seal(self.keyring, agent, last.number or 0, last.hash or "")
            chain = chain.model_copy(update={"dropped": last.number, "dropped_head": last.hash, "dropped_seal": seal})
        count, latest = await receipt_chains.drop(commit.tx, agent, chain.dropped, before, DROPPED_AT_ONCE)
        aged_until = max(filter(None, (chain.aged_until, latest)), default=None)
        await receipt_chains.save(commit.tx, [chain.model_copy(update={"aged_until": aged_until})])
        return count

    async def _last_to_drop(self, commit: Commit, chain: ReceiptChain, before: datetime) -> Receipt | None:
        """A chain loses only its start. One that is dated in the future goes with the first old one after it."""
        last = None
        for row in await receipt_chains.stored_after(commit.tx, chain.agent, chain.dropped, DROPPED_AT_ONCE):
            try:
                receipt = Receipt.from_row(row)
            except ValidationError:
                continue
            if before <= receipt.at <= commit.now + CLOCK_SKEW:
                break
            # Without the seal, whoever backdated a receipt could have the server drop it.
            if receipt.at < before and receipt.seal == _seal(self.keyring, receipt, receipt.number, receipt.hash):
                last = receipt
        return last
