"""Commands that write and recall memories. Each sends one document, and --json prints its answer."""

import sys
from collections.abc import Mapping
from datetime import datetime
from json import dumps
from typing import Annotated, Any

import typer

from crewmind.cli.output import print_table, say, shortened
from crewmind.cli.remote import JsonOption, Remote, time_option, with_remote
from crewmind_client.enums import Kind

MEMORY = "{ id content kind status suspect subject category tags sources occurredAt author { name } space { name } }"
REMEMBER = f"mutation($memory: MemoryInput!) {{ remember(memories: [$memory]) {MEMORY} }}"
RECALL = f"""query($query: String!, $limit: Int!, $subject: String, $spaces: [String!]) {{
  recall(query: $query, limit: $limit, subject: $subject, filter: {{spaces: $spaces}}) {{
    hits {{ score conflicted passage count outdatedBy {{ id content }} disputedBy {{ id content }} memory {MEMORY} }}
    confidence {{ total advice }}
  }}
}}"""
PROFILE = f"query($subject: String) {{ profile(subject: $subject) {{ text category disputed memory {MEMORY} }} }}"
FACT = f"{{ id text head {{ name }} relation tail {{ name }} validFrom validUntil memory {MEMORY} }}"
ENTITY = f"""query($name: String!, $subject: String, $at: DateTime, $first: Int!) {{
  entity(name: $name, subject: $subject) {{
    name type aliases facts(at: $at, first: $first) {FACT} formerFacts(first: $first) {FACT}
  }}
}}"""


@with_remote
def remember(
    remote: Remote,
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from standard input.")],
    space: Annotated[str, typer.Option(help="private, shared, or a team space.")] = "private",
    subject: Annotated[str | None, typer.Option(help="Whom it is about.")] = None,
    kind: Annotated[Kind, typer.Option(case_sensitive=False)] = "SEMANTIC",
    category: str | None = None,
    tag: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="A URL or document that it cites. May be repeated.")] = None,
    derived_from: Annotated[list[str] | None, typer.Option(help="A memory's id. May be repeated.")] = None,
    json: JsonOption = False,
) -> None:
    """Store a memory, and print its id."""
    content = sys.stdin.read().strip("\ufeff\r\n") if text == "-" else text
    memory = {"content": content, "space": space, "subject": subject, "kind": kind, "category": category}
    lists = {"tags": tag or [], "sources": source or [], "derivedFrom": derived_from or []}
    [stored] = remote.ask(REMEMBER, memory=memory | lists)
    say(dumps(stored, indent=2) if json else stored["id"])


@with_remote
def recall(
    remote: Remote,
    query: str,
    limit: int = 10,
    subject: Annotated[str | None, typer.Option(help="Read that subject's memories and those with none.")] = None,
    space: Annotated[list[str] | None, typer.Option(help="Only this space. May be repeated.")] = None,
    json: JsonOption = False,
) -> None:
    """Search the memories that the key can read."""
    found = remote.ask(RECALL, query=query, limit=limit, subject=subject, spaces=space or None)
    if json:
        return say(dumps(found, indent=2))
    if not found["hits"]:
        return say("There is nothing to recall.")
    print_table(None, ("Score", "Id", "Author", "Space", "Memory"), map(_hit_row, found["hits"]))
    return say(f"Confidence {found['confidence']['total']:.2f}")


def _hit_row(hit: Mapping[str, Any]) -> tuple[str, ...]:
    memory = hit["memory"]
    marks = {
        "suspect": memory["suspect"],
        "outdated": hit["outdatedBy"],
        "disputed": hit["disputedBy"],
        f"said {hit['count']} times": hit["count"] > 1,
    }
    text = _with_marks(hit["passage"], marks)
    return f"{hit['score']:.2f}", memory["id"], memory["author"]["name"], memory["space"]["name"], text


def _with_marks(text: str, marks: Mapping[str, object]) -> str:
    applying = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"({applying}) {shortened(text)}" if applying else shortened(text)


@with_remote
def profile(
    remote: Remote,
    subject: Annotated[str | None, typer.Option(help="Whose. By default, of memories with no subject.")] = None,
    json: JsonOption = False,
) -> None:
    """Show what is pinned, standing instructions, and current facts and preferences."""
    lines = remote.ask(PROFILE, subject=subject)
    if json:
        return say(dumps(lines, indent=2))
    if not lines:
        return say("The profile is empty.")
    rows = [
        (
            line["memory"]["id"],
            line["category"],
            _with_marks(line["text"], {"suspect": line["memory"]["suspect"], "disputed": line["disputed"]}),
        )
        for line in lines
    ]
    return print_table(None, ("Id", "Category", "Line"), rows)


@with_remote
def entity(
    remote: Remote,
    name: Annotated[str, typer.Argument(help="Any of its names.")],
    subject: Annotated[str | None, typer.Option(help="Also read that subject's memories.")] = None,
    at: Annotated[datetime | None, time_option("Show what held at this time.")] = None,
    limit: Annotated[int, typer.Option(help="The most facts in each list.")] = 50,
    json: JsonOption = False,
) -> None:
    """Show what holds of a person, organisation, place or thing, and what held before."""
    found = remote.ask(ENTITY, name=name, subject=subject, at=at and at.isoformat(), first=limit)
    if json:
        return say(dumps(found, indent=2))
    if not found:
        return say("No memory names it." if subject else "No memory without a subject names it.")
    say(found["name"] + (f" ({found['type'].lower()})" if found["type"] else ""))
    if found["aliases"]:
        say(f"Also called {', '.join(found['aliases'])}")
    lists = {"Held then": found["facts"]} if at else {"Holds now": found["facts"], "Held before": found["formerFacts"]}
    for title, facts in lists.items():
        if facts:
            say("")
            print_table(title, ("Id", "From", "Until", "Relation", "Memory"), map(_fact_row, facts))
    return None


def _fact_row(fact: Mapping[str, Any]) -> tuple[str, ...]:
    relation = f"{fact['head']['name']} {fact['relation']} {fact['tail']['name']}" if fact["relation"] else ""
    days = ((fact[end] or "").partition("T")[0] for end in ("validFrom", "validUntil"))
    return fact["memory"]["id"], *days, relation, _with_marks(fact["text"], {"suspect": fact["memory"]["suspect"]})
