"""Commands for auditors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from crewmind.cli.output import print_table, say, shortened
from crewmind.cli.remote import JsonOption, Remote, ShowPrivateOption, with_remote
from crewmind.cli.shapes import print_json
from crewmind_client import InvalidInput
from crewmind_client.models import AuditedMemory, AuditHead, Story


@with_remote
def audit(
    remote: Remote,
    id: Annotated[str, typer.Argument(help="The memory's id.")],
    show_private: ShowPrivateOption = False,
    prov: Annotated[bool, typer.Option("--prov", help="Print W3C PROV-JSON.")] = False,
    json: JsonOption = False,
) -> None:
    """Print one memory's story: origins, promotion decisions, versions, descendants, exposure and readers."""
    story = remote.client.story(id, show_private=show_private)
    if prov:
        print_json(story.prov)
    elif json:
        print_json(story)
    else:
        _print_story(story)


@with_remote
def verify(
    remote: Remote,
    head: Annotated[Path | None, typer.Option(help="Also check that the chain still holds this saved head.")] = None,
    save_head: Annotated[Path | None, typer.Option(help="Save the chain's head here, if it is intact.")] = None,
    json: JsonOption = False,
) -> None:
    """Check the crew's audit chain, and every memory and receipt against it. Exits with 1 if it is broken."""
    check = remote.client.verify_audit(saved_head(head))
    if json:
        print_json(check)
    elif problem := check.problem:
        memory = f" Memory: {problem.memory_id}" if problem.memory_id else ""
        say(f"Broken: {problem.description}{memory}")
    else:
        say(f"Intact: {check.events:,} events and {check.receipts:,} receipts.")
    if not check.intact:
        raise typer.Exit(1)
    if save_head and check.head:
        save_head.write_text(check.head.model_dump_json() + "\n")


def saved_head(path: Path | None) -> AuditHead | None:
    try:
        return AuditHead.model_validate_json(path.read_text(encoding="utf-8-sig")) if path else None
    except (OSError, UnicodeError, ValidationError) as error:
        raise InvalidInput(f"{path} is not a head that --save-head wrote.") from error


def _print_story(story: Story) -> None:
    promotions = [
        (p.created_at, p.proposer, p.space, p.status, p.independent_sources, p.decided_by, " ".join(p.reasons))
        for p in story.promotions
    ]
    retractions = [(each.id, each.created_at, each.agent, each.reason) for each in story.retractions]
    readers = [(each.agent, each.first_at, each.last_at, each.times) for each in story.readers]
    answers = {None: "unanswered", True: "still holds", False: "no longer holds"}
    exposures = [
        (each.memory.id, each.memory.author, each.cause.id, answer, _text(each.memory))
        for each in story.exposures
        for answer in ["within reach" if each.within_reach else answers[each.still_holds]]
    ]
    _print_memories("Memory", "Version", [story.memory])
    _print_memories("Origins", "Depth", story.origins)
    _print_section("Promotions", ("When", "Proposer", "Into", "Status", "Sources", "Reviewer", "Reasons"), promotions)
    _print_memories("Versions", "Version", story.versions)
    _print_section("Retractions", ("Id", "When", "By", "Reason"), retractions)
    _print_memories("Descendants", "Depth", story.descendants)
    _print_section("Exposure", ("Id", "Author", "Exposed to", "Recheck", "Text"), exposures)
    _print_section("Readers", ("Agent", "First", "Last", "Times"), readers)
    if story.omitted:
        say(f"{story.omitted:,} more distant relatives are left out.")


def _print_memories(title: str, numbered_by: str, memories: list[AuditedMemory]) -> None:
    rows = []
    for each in memories:
        number = each.depth if numbered_by == "Depth" else each.version
        rows.append((number, each.id, each.created_at, each.author, each.space, each.status, _text(each)))
    _print_section(title, (numbered_by, "Id", "When", "Author", "Space", "Status", "Text"), rows)


def _text(memory: AuditedMemory) -> str:
    if memory.content is None:
        return "(private)" if memory.status else "(erased)"
    lines = [shortened(memory.content)]
    if memory.reason:
        lines.append(f"reason: {memory.reason}")
    lines.extend(f"cites {source}" for source in memory.sources)
    return "\n".join(lines)


def _print_section(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        print_table(title, columns, rows)
    else:
        say(f"{title}: none")
    say("")
