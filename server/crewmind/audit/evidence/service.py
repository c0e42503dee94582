"""Makes a signed bundle."""

import asyncio
import json

from pydantic import Field

from crewmind.audit.chain import Broken, ChainHead, PublicEvent
from crewmind.audit.evidence import archive, documents, envelope, report
from crewmind.audit.evidence.documents import (
    About,
    MemoryEntry,
    PromotionEntry,
    ReceiptEntry,
    Records,
    RetractionEntry,
    as_json,
)
from crewmind.audit.evidence.gathering import Case, Cases
from crewmind.audit.evidence.proving import Proven, Prover
from crewmind.audit.period import period_of
from crewmind.audit.prov_json import Prov
from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import limits
from crewmind.core.arguments import ShowPrivate, Since, Until
from crewmind.core.errors import Conflict, InvalidInput, LimitExceeded
from crewmind.core.inputs import Id, Input
from crewmind.core.services import service
from crewmind.retraction.service import Retractions
from crewmind.store.actions import Action
from crewmind.store.receipt_chains import occasion_digest
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents, spaces
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.events import Event


class Request(Input):
    memory: Id | None = Field(None, description="This memory's story.")
    retraction: Id | None = Field(None, description="What this retraction reached.")
    agent: str | None = Field(None, description="What this agent did and read, by its name.")
    erasure: Id | None = Field(None, description="That this erasure was carried out, by its receipt's id.")
    since: Since = None
    until: Until = None
    show_private: ShowPrivate = False
    head: ChainHead | None = Field(None, description="An earlier head, from which to prove the chain goes on.")


@service
class Evidence:
    database: Database
    writer: Writer
    keyring: Keyring
    cases: Cases
    prover: Prover
    retractions: Retractions

    def public_key(self) -> str:
        return envelope.key_as_text(envelope.signing_key(self.keyring).public_key())

    async def bundle(self, caller: Caller, request: Request) -> bytes:
        caller.require(Role.AUDITOR)
        case = await self._case(caller, request)
        if sum(len(memory.content or "") for memory in case.findings.memories) > limits.RESULT_CHARACTERS:
            problem = f"The bundle would pass the limit of {limits.RESULT_CHARACTERS:,} characters. Ask for less."
            raise LimitExceeded(problem, limit=limits.RESULT_CHARACTERS)

        async def log(commit: Commit, caller: Caller) -> Event:
            caller.require(Role.AUDITOR)
            commit.tick()
            return commit.record(Action.EVIDENCE_EXPORTED, caller.id, target=case.id, detail={"about": case.topic})

        logged = await self.writer.run(caller, log)
        try:
            proven = await self.prover.prove(caller.crew, case, request.head)
        except Broken as problem:
            memory = f" Memory: {problem.memory}" if problem.memory else ""
            raise Conflict(f"Nothing is signed, as the audit chain is broken. {problem}{memory}") from problem
        about = About(
            topic=case.topic,
            id=case.id,
            **case.period._asdict() if case.period else {},
            crew=caller.crew,
            crew_name=(await agents.crew(self.database, caller.crew)).name,
            exported_by=caller.agent.name,
            exported_at=logged.at,
            shows_private=request.show_private,
            caveats=_caveats(case),
        )
        return await asyncio.to_thread(self._packed, case, await self._records(caller, about, case, proven), proven)

    async def _case(self, caller: Caller, request: Request) -> Case:
        if sum(each is not None for each in (request.memory, request.retraction, request.agent, request.erasure)) != 1:
            raise InvalidInput("Give exactly one of memory, retraction, agent and erasure.")
        if request.agent is not None:
            period = period_of(request.since, request.until)
            return await self.cases.of_agent(caller, request.agent, period, request.show_private)
        if request.since or request.until:
            raise InvalidInput("since and until go only with an agent.")
        if request.memory is not None:
            return await self.cases.of_memory(caller, request.memory, request.show_private)
        if request.retraction is not None:
            return await self.cases.of_retraction(caller, request.retraction, request.show_private)
        return await self.cases.of_erasure(caller, request.erasure or "")

    async def _records(self, caller: Caller, about: About, case: Case, proven: Proven) -> Records:
        names = {agent.id: agent.name for agent in await agents.of_crew(self.database, caller.crew)}
        return Records(
            about=about,
            agents=names,
            spaces={
                space.id: f"private to {names[space.owner]}" if space.owner else space.name
                for space in await spaces.of_crew(self.database, caller.crew)
            },
            memories=[MemoryEntry.model_validate(vars(memory)) for memory in case.findings.memories],
            revisions=list(case.findings.revisions),
            exposures=list(case.findings.exposures),
            promotions=[PromotionEntry.model_validate(each.model_dump()) for each in case.findings.promotions],
            retractions=[
                RetractionEntry(**each.model_dump() | {"reason": await self.retractions.reason_of(caller, each)})
                for each in case.findings.retractions
            ],
            events=list(map(PublicEvent.of, proven.events)),
            receipts=[ReceiptEntry(**each.model_dump(), occasion=occasion_digest(each)) for each in proven.receipts],
        )

    def _packed(self, case: Case, records: Records, proven: Proven) -> bytes:
        prov = Prov(records.agents)
        prov.add_findings(case.findings)
        for event in proven.events:
            prov.add_event(event)
        for receipt in proven.receipts:
            prov.add_receipt(receipt)
        files = {
            documents.REPORT: report.render(records, proven.proof.head).encode(),
            documents.RECORDS: as_json(records),
            documents.PROV: json.dumps(prov.document, indent=1).encode(),
            documents.PROOF: as_json(proven.proof),
        }
        return archive.packed(envelope.signing_key(self.keyring), files, records.about)


def _caveats(case: Case) -> list[str]:
    caveats = case.coverage.about(case.findings.memories).notes
    if case.omitted:
        caveats.append(f"Of {case.omitted:,} more memories it has no record.")
    if case.unchained:
        caveats.append(f"{len(case.unchained):,} receipts are from before reads were chained, and have no proof.")
    return caveats
