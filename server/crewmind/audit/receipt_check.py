"""Checking an agent's receipts against each other, the anchors in the crew's chain, and the memories' readers."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime

from pydantic import ValidationError

from crewmind.audit.chain import Anchor, Broken
from crewmind.auth.keyring import Keyring
from crewmind.core.services import service
from crewmind.store.receipt_chains import dropped_seal, linked
from crewmind_graph import receipt_chains
from crewmind_graph.agents import Agent
from crewmind_graph.database import Database, Row
from crewmind_graph.receipt_chains import ReceiptChain
from crewmind_graph.receipts import Receipt

STEP = 1_000
READS_AT_ONCE = 10_000


@service
class ReceiptCheck:
    database: Database
    keyring: Keyring

    async def sound(self, agent: Agent, anchors: Mapping[int, Anchor]) -> AsyncIterator[tuple[str, Receipt]]:
        """The receipts that are kept, in order, each after the hash before it. Raises `Broken` at the first fault.

        `anchors` are by the number of the receipt that they vouch for, and must have been read before this call.
        """
        chain = await self._chain(agent)
        if (anchored := max(anchors, default=0)) > chain.count:
            raise Broken(f"Receipt {chain.count + 1} of {agent.name} is missing.", anchors[anchored].sequence)
        number, previous = chain.dropped, chain.dropped_head
        began, first_reads = chain.aged_until if chain.dropped else None, dict[str, datetime]()
        while number < chain.count:
            rows = await receipt_chains.stored_after(self.database, agent.id, number, min(STEP, chain.count - number))
            if not _follow_on(rows, number) and (latest := await self._chain(agent)).dropped > number:
                number, previous = latest.dropped, latest.dropped_head  # They aged out meanwhile.
                continue
            for row in rows or [{}]:
                receipt = self._next(agent, row, number := number + 1, previous)
                if number in anchors and anchors[number].hash != receipt.hash:
                    fault = f"Receipt {number} of {agent.name} is not the one that was anchored."
                    raise Broken(fault, anchors[number].sequence)
                yield previous, receipt
                previous, began = receipt.hash or "", began or receipt.at
                for memory in receipt.memories:
                    first_reads.setdefault(memory, receipt.at)
            if len(first_reads) >= READS_AT_ONCE or number >= chain.count:
                await self._check_readers(agent, first_reads)
                first_reads.clear()
        if number == chain.count and previous != chain.head:
            raise Broken(f"The head of the receipts of {agent.name} does not match the last of them.")
        await self._check_for_others(agent, chain, began)

    async def _chain(self, agent: Agent) -> ReceiptChain:
        row = await receipt_chains.stored(self.database, agent.id)
        edited = Broken(f"The head of the receipts of {agent.name} has been edited.")
        try:
            chain = ReceiptChain.from_row(row or {"agent": agent.id, "crew": agent.crew})
        except ValidationError:
            raise edited from None
        seal = dropped_seal(self.keyring, agent.id, chain.dropped, chain.dropped_head)
        if (chain.crew, chain.dropped_seal) != (agent.crew, seal) or chain.dropped > chain.count:
            raise edited
        return chain

    def _next(self, agent: Agent, row: Row, number: int, previous: str) -> Receipt:
        if row.get("number") != number:
            raise Broken(f"Receipt {number} of {agent.name} is missing, or the one before it is there twice.")
        edited = Broken(f"Receipt {number} of {agent.name} has been edited.")
        try:
            receipt = Receipt.from_row(row)
        except ValidationError:
            raise edited from None
        if receipt != linked(self.keyring, receipt, number, previous):
            raise edited
        return receipt

    async def _check_readers(self, agent: Agent, first_reads: dict[str, datetime]) -> None:
        if memory := await receipt_chains.not_shown_as_given(self.database, agent.id, first_reads):
            raise Broken(f"{agent.name} has a receipt for this memory, whose readers do not show it.", memory=memory)

    async def _check_for_others(self, agent: Agent, chain: ReceiptChain, began: datetime | None) -> None:
        """Receipts are read before the head: a batch that lands meanwhile moves that with them."""
        beyond = await receipt_chains.stored_after(self.database, agent.id, chain.count, 1)
        if beyond and (await self._chain(agent)).count == chain.count:
            raise Broken(f"The receipts of {agent.name} run past their head.")
        if began and await receipt_chains.any_unchained(self.database, agent.id, began):
            raise Broken(f"{agent.name} has a receipt that is in no chain.")


def _follow_on(rows: Sequence[Row], number: int) -> bool:
    return bool(rows) and rows[-1]["number"] == number + len(rows)
