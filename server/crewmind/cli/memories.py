"""Commands that write, recall and count memories."""

import sys
from typing import Annotated

import typer

from crewmind.cli.output import print_json, print_table, say, shortened
from crewmind.cli.remote import HomeOption, JsonOption, KeyOption, Remote, UrlOption
from crewmind_graph.memories import Kind

commands = typer.Typer()

MEMORY = "id content kind status subject category tags sources occurredAt author { name } space { name }"


@commands.command()
def remember(
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from standard input.")],
    space: Annotated[str, typer.Option(help="private, shared, or a team space.")] = "private",
    subject: Annotated[str | None, typer.Option(help="Whom it is about.")] = None,
    kind: Annotated[Kind, typer.Option(case_sensitive=False)] = Kind.SEMANTIC,
    category: str | None = None,
    tag: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="A URL or document that it cites. May be repeated.")] = None,
    derived_from: Annotated[list[str] | None, typer.Option(help="A memory's id. May be repeated.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Store a memory, and print its id."""
    content = sys.stdin.read().strip("\ufeff\r\n") if text == "-" else text
    memory = {"content": content, "space": space, "subject": subject, "kind": kind, "category": category}
    links = {"tags": tag, "sources": source, "derivedFrom": derived_from}
    query = f"mutation($memory: MemoryInput!) {{ remember(memories: [$memory]) {{ {MEMORY} }} }}"
    [stored] = Remote.find(home, url, key).call(query, memory=memory | links)
    if json:
        print_json(stored)
    else:
        say(stored["id"])


@commands.command()
def recall(
    query: str,
    limit: int = 10,
    subject: Annotated[str | None, typer.Option(help="Read that subject's memories and those with none.")] = None,
    space: Annotated[list[str] | None, typer.Option(help="Only this space. May be repeated.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Search the memories that the key can read."""
    operation = f"""query($query: String!, $limit: Int!, $subject: String, $spaces: [String!]) {{
        recall(query: $query, limit: $limit, subject: $subject, filter: {{spaces: $spaces}}) {{
            hits {{ score conflicted memory {{ {MEMORY} }} }} confidence {{ total advice }} }} }}"""
    found = Remote.find(home, url, key).call(operation, query=query, limit=limit, subject=subject, spaces=space or None)
    if json:
        return print_json(found)
    if not found["hits"]:
        return say("There is nothing to recall.")
    rows = [
        (f"{hit['score']:.2f}", each["id"], each["author"]["name"], each["space"]["name"], shortened(each["content"]))
        for hit in found["hits"]
        for each in [hit["memory"]]
    ]
    print_table(None, ("Score", "Id", "Author", "Space", "Memory"), rows)
    return say(f"Confidence {found['confidence']['total']:.2f}")


@commands.command()
def status(home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False) -> None:
    """Show who the key is, what it can read, and how the workers are doing."""
    remote = Remote.find(home, url, key)
    viewer = remote.call("{ viewer { name role crew { name } } }")
    counts = remote.call("{ memories(first: 0) { counts { space { name } kind tier count } } }")["counts"]
    workers = remote.call("{ workers { name lastRunAt lastError } }")
    if json:
        return print_json({"url": remote.url, "viewer": viewer, "memories": counts, "workers": workers})
    say(f"{remote.url}, as {viewer['name']} ({viewer['role']}) of the crew {viewer['crew']['name']}\n")
    rows = sorted((each["space"]["name"], each["kind"], each["tier"], f"{each['count']:,}") for each in counts)
    print_table("Active memories", ("Space", "Kind", "Tier", "Count"), rows)
    runs = [(each["name"], (each["lastRunAt"] or "never")[:19], each["lastError"]) for each in workers]
    return print_table("\nWorkers", ("Name", "Last run (UTC)", "Error"), runs)
