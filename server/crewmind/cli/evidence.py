"""`crewmind evidence`: signed bundles for someone outside."""

import os
from pathlib import Path
from typing import Annotated

import typer

from crewmind.cli.audit import saved_head
from crewmind.cli.output import say
from crewmind.cli.remote import Remote, ShowPrivateOption, SinceOption, UntilOption, subcommand
from crewmind.core.inputs import parsed
from crewmind_client import InvalidInput
from crewmind_graph.local.files import replaced

evidence = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(help="The bundle, a zip file.")]


@subcommand(evidence)
def export(
    remote: Remote,
    file: FileArgument,
    memory: Annotated[str | None, typer.Option(help="This memory's story, by its id.")] = None,
    retraction: Annotated[str | None, typer.Option(help="What this retraction reached, by its id.")] = None,
    agent: Annotated[str | None, typer.Option(help="What this agent did and read, by its name.")] = None,
    erasure: Annotated[str | None, typer.Option(help="That this erasure was carried out, by its id.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    show_private: ShowPrivateOption = False,
    head: Annotated[Path | None, typer.Option(help="Also prove that the chain goes on from this saved head.")] = None,
) -> None:
    """Save the records about one memory, retraction, agent or erasure, with proof, a report and a signature."""
    with replaced(file) as saved:
        bundle = remote.client.evidence(
            memory=memory,
            retraction=retraction,
            agent=agent,
            erasure=erasure,
            since=since,
            until=until,
            show_private=show_private,
            head=saved_head(head),
        )
        saved.write(bundle)
    say(f"Saved {file}.")


@subcommand(evidence)
def public_key(remote: Remote) -> None:
    """Print the key that checks this server's bundles."""
    say(remote.client.evidence_key())


@evidence.command()
def verify(
    file: FileArgument,
    public_key: Annotated[str, typer.Option(help="What `evidence public-key` printed, or a file that holds it.")],
    head: Annotated[Path | None, typer.Option(help="Also check that its chain goes on from this saved head.")] = None,
) -> None:
    """Check a bundle, with no server, home or secret. Exits with 1 if anything was changed, added or removed."""
    from crewmind.audit.chain import ChainHead  # These would slow the start of every other command.
    from crewmind.audit.evidence import checking, envelope

    if os.path.isfile(public_key):  # noqa: PTH113 (Path raises for a name that is too long)
        public_key = Path(public_key).read_text(encoding="utf-8-sig", errors="replace")
    key, kept = envelope.key_from_text(public_key), saved_head(head)
    if kept and not kept.root:
        raise InvalidInput(f"{head} was saved by 0.1.0. It has no root, so only the server can check it.")
    earlier = parsed(ChainHead, kept.model_dump(), "head") if kept else None
    try:
        with file.open("rb") as bundle:
            records, reached = checking.check(bundle, key, earlier)
    except envelope.Invalid as problem:
        say(f"Not valid. {problem}")
        raise typer.Exit(1) from None
    about, chained = records.about, sum(receipt.number is not None for receipt in records.receipts)
    say(f"Valid: evidence about {about.topic} {records.agents.get(about.id, about.id)}.")
    say(f"Exported by {about.exported_by} of crew {about.crew_name} ({about.crew}) at {about.exported_at.isoformat()}.")
    say(f"Its {len(records.events):,} events and {chained:,} receipts are in a chain of {reached.sequence:,} events.")
    if kept:
        say(f"Events 1 to {kept.sequence:,}, and the receipts that they anchor, are as they were at the saved head.")
    for caveat in about.caveats:
        say(caveat)
