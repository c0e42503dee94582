"""Commands that write, recall and count memories."""

import sys
from collections.abc import Mapping
from typing import Annotated

import typer

from crewmind.cli.output import print_table, say, shortened
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import fields_of, print_json
from crewmind_client import Hit
from crewmind_client.enums import Kind

commands = typer.Typer()


@commands.command()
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
    stored = remote.client.remember(
        content,
        space=space,
        subject=subject,
        kind=kind,
        category=category,
        tags=tag,
        sources=source,
        derived_from=derived_from,
    )
    if json:
        return print_json(stored)
    return say(stored.id)


@commands.command()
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
    found = remote.client.recall(query, limit=limit, subject=subject, filter={"spaces": space or None})
    if json:
        return print_json(found)
    if not found:
        return say("There is nothing to recall.")
    rows = [(f"{hit.score:.2f}", hit.memory.id, hit.memory.author, hit.memory.space, _marked(hit)) for hit in found]
    print_table(None, ("Score", "Id", "Author", "Space", "Memory"), rows)
    return say(f"Confidence {found.confidence.total:.2f}")


def _marked(hit: Hit) -> str:
    marks = {
        "suspect": hit.memory.suspect,
        "outdated": hit.outdated_by,
        "disputed": hit.disputed_by,
        f"said {hit.count} times": hit.count > 1,
    }
    return _with_marks(hit.passage, marks)


def _with_marks(text: str, marks: Mapping[str, object]) -> str:
    applying = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"({applying}) {shortened(text)}" if applying else shortened(text)


@commands.command()
@with_remote
def profile(
    remote: Remote,
    subject: Annotated[str | None, typer.Option(help="Whose. By default, of memories with no subject.")] = None,
    json: JsonOption = False,
) -> None:
    """Show what is pinned, standing instructions, and current facts and preferences."""
    lines = remote.client.profile(subject)
    if json:
        return print_json(lines)
    if not lines:
        return say("The profile is empty.")
    rows = [
        (
            line.memory.id,
            line.category,
            _with_marks(line.text, {"suspect": line.memory.suspect, "disputed": line.disputed}),
        )
        for line in lines
    ]
    return print_table(None, ("Id", "Category", "Line"), rows)


@commands.command()
@with_remote
def status(remote: Remote, json: JsonOption = False) -> None:
    """Show who the key is, what it can read, and how the workers are doing."""
    viewer, counts, workers = remote.client.viewer(), remote.client.count().counts, remote.client.workers()
    if json:
        who = fields_of(viewer, "name role crew")
        return print_json({"url": remote.server_url, "viewer": who, "memories": counts, "workers": workers})
    say(f"{remote.server_url}, as {viewer.name} ({viewer.role}) of the crew {viewer.crew.name}\n")
    rows = sorted((each.space.name, each.kind, each.tier, f"{each.count:,}") for each in counts)
    print_table("Active memories", ("Space", "Kind", "Tier", "Count"), rows)
    runs = [(each.name, each.last_run_at or "never", each.last_error) for each in workers]
    return print_table("\nWorkers", ("Name", "Last run (UTC)", "Error"), runs)
