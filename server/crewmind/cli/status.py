"""The command that shows how things stand."""

import typer

from crewmind.cli.output import print_table, say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import fields_of, print_json

commands = typer.Typer()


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
