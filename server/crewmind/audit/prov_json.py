"""What an auditor has been shown, as a W3C PROV-JSON document."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from crewmind.audit.records import Record
from crewmind.audit.story import Findings, Story
from crewmind.policy.sources import canonical
from crewmind_graph.events import Event
from crewmind_graph.promotions import Promotion
from crewmind_graph.receipts import Reader, Receipt
from crewmind_graph.records import token
from crewmind_graph.retractions import Retraction
from crewmind_graph.suspects import Link


class Prov:
    def __init__(self, agent_names: Mapping[str, str]) -> None:
        self._agent_names = agent_names
        self._parts: dict[str, Any] = defaultdict(dict, prefix={"cm": "urn:crewmind:"})

    @property
    def document(self) -> dict[str, Any]:
        return dict(self._parts)

    def add_findings(self, findings: Findings) -> None:
        for record in findings.memories:
            self._add_memory(record)
        for old, new in findings.revisions:
            revision = _name("prov:Revision")
            self._relate("wasDerivedFrom", generatedEntity=_memory(new), usedEntity=_memory(old), type=revision)
        for link in findings.exposures:
            self._add_exposure(link)
        for promotion in findings.promotions:
            self._add_promotion(promotion)
        for retraction in findings.retractions:
            self._add_retraction(retraction, findings.covered)
        for record in findings.with_readers:
            self._add_readers(record.id, record.readers)

    def _add_memory(self, record: Record) -> None:
        entity = _memory(record.id)
        facts = {"prov:value": record.content, "cm:status": record.status or "ERASED", "cm:kind": record.kind}
        self._parts["entity"][entity] = _present(
            facts | {"cm:reason": record.reason, "cm:suspect": record.suspect or None}
        )
        self._relate("wasAttributedTo", entity=entity, agent=self._agent(record.author))
        self._relate("wasGeneratedBy", entity=entity, time=record.created_at.isoformat())
        for parent in record.parents:
            self._relate("wasDerivedFrom", generatedEntity=entity, usedEntity=_memory(parent))
        for source in map(canonical, record.sources):
            origin = f"cm:source-{token(source)}"
            self._parts["entity"][origin] = {"prov:label": source}
            self._relate("wasDerivedFrom", generatedEntity=entity, usedEntity=origin, type=_name("prov:PrimarySource"))

    def _add_exposure(self, link: Link) -> None:
        """Never a derivation: receipts show what its author had been given, and not what it used."""
        influences = self._parts["wasInfluencedBy"]
        influences[f"_:wasInfluencedBy{len(influences)}"] = _present(
            {
                "prov:influencee": _memory(link.memory),
                "prov:influencer": _memory(link.cause),
                "prov:type": _name("cm:Exposure"),
                "cm:retraction": _name(f"cm:retraction-{link.retraction}"),
                "cm:through": link.through,
                "cm:withinReach": link.within_reach or None,
                "cm:stillHolds": link.still_holds,
                "cm:answeredAt": link.answered_at and link.answered_at.isoformat(),
            }
        )

    def _add_retraction(self, retraction: Retraction, covered: Iterable[str]) -> None:
        name = self._activity(f"retraction-{retraction.id}", "Retraction", retraction.agent)
        for id in covered:
            self._relate("wasInvalidatedBy", entity=_memory(id), activity=name, time=retraction.created_at.isoformat())

    def _add_readers(self, memory: str, readers: Iterable[Reader]) -> None:
        for reader in readers:
            name = self._activity(f"read-{memory}-{reader.agent}", "Read", reader.agent)
            self._relate("used", activity=name, entity=_memory(memory), time=reader.first_at.isoformat())

    def add_receipt(self, receipt: Receipt) -> None:
        at = receipt.at.isoformat()
        id = f"receipt-{receipt.agent}-{receipt.number or token(at)}"
        name = self._activity(id, "Read", receipt.agent, {"prov:startTime": at, "cm:via": receipt.via})
        for memory in receipt.memories:
            self._relate("used", activity=name, entity=_memory(memory))

    def add_event(self, event: Event) -> None:
        facts = {"prov:startTime": event.at.isoformat(), "cm:hash": event.hash, "cm:target": event.target}
        name = self._activity(f"event-{event.crew}-{event.seq}", event.action, event.actor, facts)
        if event.memory and event.status == "ERASED":
            self._relate("wasInvalidatedBy", entity=_memory(event.memory), activity=name)
        elif event.memory:
            self._relate("wasInfluencedBy", influencee=_memory(event.memory), influencer=name)

    def _add_promotion(self, promotion: Promotion) -> None:
        facts = {"cm:status": promotion.status, "prov:startTime": promotion.created_at.isoformat()}
        name = self._activity(f"promotion-{promotion.id}", "Promotion", promotion.proposer, facts)
        self._relate("used", activity=name, entity=_memory(promotion.original))
        if promotion.memory:
            self._relate("wasGeneratedBy", entity=_memory(promotion.memory), activity=name)
        if reviewer := promotion.decided_by:
            self._relate("wasAssociatedWith", activity=name, agent=self._agent(reviewer), role=_name("cm:Reviewer"))

    def _relate(self, relation: str, **roles: object) -> None:
        relations = self._parts[relation]
        relations[f"_:{relation}{len(relations)}"] = {f"prov:{role}": value for role, value in roles.items()}

    def _agent(self, id: str) -> str:
        facts = {"prov:label": self._agent_names[id], "prov:type": _name("prov:SoftwareAgent")}
        self._parts["agent"][f"cm:agent-{id}"] = facts
        return f"cm:agent-{id}"

    def _activity(self, id: str, kind: str, by: str | None, facts: Mapping[str, object] | None = None) -> str:
        self._parts["activity"][f"cm:{id}"] = {"prov:type": _name(f"cm:{kind}"), **_present(facts or {})}
        if by:
            self._relate("wasAssociatedWith", activity=f"cm:{id}", agent=self._agent(by))
        return f"cm:{id}"


def prov_document(story: Story, agent_names: Mapping[str, str]) -> dict[str, Any]:
    prov = Prov(agent_names)
    prov.add_findings(story.findings)
    return prov.document


def _memory(id: str) -> str:
    return f"cm:memory-{id}"


def _name(qualified: str) -> dict[str, str]:
    return {"$": qualified, "type": "prov:QUALIFIED_NAME"}


def _present(attributes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in attributes.items() if value is not None}
