"""A story as a W3C PROV-JSON document."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from crewmind.audit.story import Story
from crewmind.policy.sources import canonical
from crewmind_graph.records import token
from crewmind_graph.suspects import Link


def prov_document(story: Story, agent_names: Mapping[str, str]) -> dict[str, Any]:
    document: dict[str, Any] = defaultdict(dict, prefix={"cm": "urn:crewmind:"})

    def relate(relation: str, **roles: object) -> None:
        document[relation][f"_:{relation}{len(document[relation])}"] = {f"prov:{role}": v for role, v in roles.items()}

    def agent(id: str) -> str:
        document["agent"][f"cm:agent-{id}"] = {"prov:label": agent_names[id], "prov:type": _name("prov:SoftwareAgent")}
        return f"cm:agent-{id}"

    def activity(id: str, kind: str, by: str, **attributes: object) -> str:
        document["activity"][f"cm:{id}"] = {"prov:type": _name(f"cm:{kind}"), **_present(attributes)}
        relate("wasAssociatedWith", activity=f"cm:{id}", agent=agent(by))
        return f"cm:{id}"

    exposed = [end for each in story.exposures for end in (each.memory, each.cause)]
    records = {each.id: each for each in (story.memory, *story.origins, *story.versions, *story.descendants, *exposed)}
    for record in records.values():
        entity = f"cm:memory-{record.id}"
        facts = {"prov:value": record.content, "cm:status": record.status or "ERASED", "cm:kind": record.kind}
        document["entity"][entity] = _present(
            facts | {"cm:reason": record.reason, "cm:suspect": record.suspect or None}
        )
        relate("wasAttributedTo", entity=entity, agent=agent(record.author))
        relate("wasGeneratedBy", entity=entity, time=record.created_at.isoformat())
        for parent in record.parents:
            relate("wasDerivedFrom", generatedEntity=entity, usedEntity=f"cm:memory-{parent}")
        for source in map(canonical, record.sources):
            document["entity"][f"cm:source-{token(source)}"] = {"prov:label": source}
            origin = f"cm:source-{token(source)}"
            relate("wasDerivedFrom", generatedEntity=entity, usedEntity=origin, type=_name("prov:PrimarySource"))
    for old, new in pairwise(f"cm:memory-{version.id}" for version in story.versions):
        relate("wasDerivedFrom", generatedEntity=new, usedEntity=old, type=_name("prov:Revision"))
    for number, exposure in enumerate(story.exposures):
        document["wasInfluencedBy"][f"_:wasInfluencedBy{number}"] = _influence(exposure.link)
    subject = f"cm:memory-{story.memory.id}"
    for promotion in story.promotions:
        facts = {"cm:status": promotion.status, "prov:startTime": promotion.created_at.isoformat()}
        name = activity(f"promotion-{promotion.id}", "Promotion", promotion.proposer, **facts)
        relate("used", activity=name, entity=f"cm:memory-{promotion.original}")
        if promotion.memory:
            relate("wasGeneratedBy", entity=f"cm:memory-{promotion.memory}", activity=name)
        if promotion.decided_by:
            relate("wasAssociatedWith", activity=name, agent=agent(promotion.decided_by), role=_name("cm:Reviewer"))
    for retraction in story.retractions:
        name = activity(f"retraction-{retraction.id}", "Retraction", retraction.agent)
        relate("wasInvalidatedBy", entity=subject, activity=name, time=retraction.created_at.isoformat())
    for reader in story.readers:
        name = activity(f"read-{story.memory.id}-{reader.agent}", "Read", reader.agent)
        relate("used", activity=name, entity=subject, time=reader.first_at.isoformat())
    return dict(document)


def _influence(link: Link) -> dict[str, object]:
    """Never a derivation: receipts show what its author had been given, and not what it used."""
    return _present(
        {
            "prov:influencee": f"cm:memory-{link.memory}",
            "prov:influencer": f"cm:memory-{link.cause}",
            "prov:type": _name("cm:Exposure"),
            "cm:retraction": _name(f"cm:retraction-{link.retraction}"),
            "cm:through": link.through,
            "cm:stillHolds": link.still_holds,
            "cm:answeredAt": link.answered_at and link.answered_at.isoformat(),
        }
    )


def _name(qualified: str) -> dict[str, str]:
    return {"$": qualified, "type": "prov:QUALIFIED_NAME"}


def _present(attributes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in attributes.items() if value is not None}
