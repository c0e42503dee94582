"""The file of the MCP reference memory server, or what its `read_graph` returns."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field

from crewmind.transfer.files.formats.shapes import Shape, shaped
from crewmind.transfer.files.rows import Row, row
from crewmind.transfer.files.source import Source

NAME = "the MCP memory server's graph"


class Entity(Shape):
    name: str
    kind: str = Field("", alias="entityType")
    observations: list[str] = []


class Relation(Shape):
    start: str = Field(alias="from")
    end: str = Field(alias="to")
    kind: str = Field(alias="relationType")


class Graph(Shape):
    entities: list[Entity] = []
    relations: list[Relation] = []


def recognises(item: dict[str, Any]) -> bool:
    return "entityType" in item or "relationType" in item or {"entities", "relations"} <= item.keys()


def read(source: Source) -> Iterator[Row]:
    for place, value, _ in source.records():
        if isinstance(value, dict) and "entities" in value:
            graph = shaped(Graph, place, value)
        elif isinstance(value, dict) and "from" in value:
            graph = Graph(relations=[shaped(Relation, place, value)])
        elif isinstance(value, dict) and value.get("type", "entity") != "entity":
            source.leave_out("lines that are neither entities nor relations")
            continue
        else:
            graph = Graph(entities=[shaped(Entity, place, value)])
        for entity in graph.entities:
            name, kept = _legible(entity.name), {"mcp": {"entity": entity.name}}
            for text in [each for each in entity.observations if each.strip()] or [entity.kind]:
                yield row(place, content=f"{name}: {text}", entities=[name], category=entity.kind, metadata=kept)
        for relation in graph.relations:
            start, end = _legible(relation.start), _legible(relation.end)
            content = f"{start} {relation.kind.replace('_', ' ')} {end}"
            said = row(
                place, content=content, entities=[start, end], metadata={"mcp": relation.model_dump(by_alias=True)}
            )
            stated = row(place, content=content, facts=[{"head": start, "relation": relation.kind, "tail": end}])
            yield replace(said, inferred={"facts": stated.memory["facts"]})


def _legible(name: str) -> str:
    """The server's examples write John_Smith, which a search for John would miss. An identifier stays as it is."""
    return name.replace("_", " ") if name[:1].isupper() and not name.isupper() else name
