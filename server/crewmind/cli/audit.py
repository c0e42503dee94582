"""Commands for auditors."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from crewmind.cli.output import print_json, print_table, say, shortened
from crewmind.cli.remote import HomeOption, JsonOption, KeyOption, Refused, Remote, UrlOption

commands = typer.Typer()

STORY = """
query($id: ID!, $private: Boolean!) {
  story(id: $id, showPrivate: $private) {
    memory { ...record } origins { ...record } versions { ...record } descendants { ...record } omitted
    promotions { id status independentSources reasons space { name } proposer { name } decidedBy { name } createdAt }
    retractions { id reason agent { name } createdAt }
    readers { agent { name } firstAt lastAt times }
  }
}
fragment record on AuditedMemory {
  id depth version status content reason sources createdAt author { name } space { name }
}"""
PROV = "query($id: ID!, $private: Boolean!) { story(id: $id, showPrivate: $private) { prov } }"
VERIFY = """
query($head: AuditHeadInput) {
  verifyAudit(head: $head) { intact events head { sequence hash } problem { sequence memoryId description } }
}"""


class Head(BaseModel):
    sequence: int
    hash: str


@commands.command()
def audit(
    id: Annotated[str, typer.Argument(help="The memory's id.")],
    show_private: Annotated[
        bool, typer.Option("--show-private", help="Show private text too. This is logged.")
    ] = False,
    prov: Annotated[bool, typer.Option("--prov", help="Print W3C PROV-JSON.")] = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Print one memory's story: origins, promotion decisions, versions, descendants and readers."""
    story = Remote.find(home, url, key).call(PROV if prov else STORY, id=id, private=show_private)
    if prov or json:
        print_json(story["prov"] if prov else story)
        return
    sections = {
        "Memory": _records([story["memory"]], "version"),
        "Origins": _records(story["origins"], "depth"),
        "Promotions": _table(
            story["promotions"],
            When=lambda each: each["createdAt"][:19],
            Proposer=lambda each: each["proposer"]["name"],
            Into=lambda each: each["space"]["name"],
            Status=lambda each: each["status"],
            Sources=lambda each: each["independentSources"],
            Reviewer=lambda each: (each["decidedBy"] or {}).get("name"),
            Reasons=lambda each: " ".join(each["reasons"]),
        ),
        "Versions": _records(story["versions"], "version"),
        "Retractions": _table(
            story["retractions"],
            Id=lambda each: each["id"],
            When=lambda each: each["createdAt"][:19],
            By=lambda each: each["agent"]["name"],
            Reason=lambda each: each["reason"],
        ),
        "Descendants": _records(story["descendants"], "depth"),
        "Readers": _table(
            story["readers"],
            Agent=lambda each: each["agent"]["name"],
            First=lambda each: each["firstAt"][:19],
            Last=lambda each: each["lastAt"][:19],
            Times=lambda each: each["times"],
        ),
    }
    for title, (columns, rows) in sections.items():
        if rows:
            print_table(title, columns, rows)
        else:
            say(f"{title}: none")
        say("")
    if story["omitted"]:
        say(f"{story['omitted']:,} more distant relatives are left out.")


@commands.command()
def verify(
    head: Annotated[Path | None, typer.Option(help="Also check that the chain still holds this saved head.")] = None,
    save_head: Annotated[Path | None, typer.Option(help="Save the chain's head here, if it is intact.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Check the crew's audit chain, and every memory against it. Exits with 1 if it is broken."""
    try:
        earlier = head and Head.model_validate_json(head.read_text(encoding="utf-8-sig")).model_dump()
    except (OSError, UnicodeError, ValidationError) as error:
        raise Refused("INVALID_INPUT", f"{head} is not a head that --save-head wrote.") from error
    check = Remote.find(home, url, key).call(VERIFY, head=earlier)
    if json:
        print_json(check)
    elif problem := check["problem"]:
        say(f"Broken: {problem['description']}" + (f" Memory: {problem['memoryId']}" if problem["memoryId"] else ""))
    else:
        say(f"Intact: {check['events']:,} events.")
    if not check["intact"]:
        raise typer.Exit(1)
    if save_head:
        save_head.write_text(Head(**check["head"]).model_dump_json() + "\n")


def _table(items: list[Any], **columns: Callable[[Any], object]) -> tuple[list[str], list[list[object]]]:
    return list(columns), [[cell(item) for cell in columns.values()] for item in items]


def _records(records: list[Any], number: str) -> tuple[list[str], list[list[object]]]:
    def text(record: Any) -> str:
        if record["content"] is None:
            return "(private)" if record["status"] else "(erased)"
        cited = "".join(f"\ncites {source}" for source in record["sources"])
        return shortened(record["content"]) + (f"\nreason: {record['reason']}" if record["reason"] else "") + cited

    return _table(
        records,
        **{number.title(): lambda each: each[number]},
        Id=lambda each: each["id"],
        When=lambda each: each["createdAt"][:19],
        Author=lambda each: each["author"]["name"],
        Space=lambda each: (each["space"] or {}).get("name"),
        Status=lambda each: each["status"],
        Text=text,
    )
