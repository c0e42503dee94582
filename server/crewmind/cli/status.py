"""The command that shows how things stand."""

from pathlib import Path

from crewmind.cli.output import print_table, say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import fields_of, print_json
from crewmind_client.hooks.status import captures, described


@with_remote
def status(remote: Remote, json: JsonOption = False) -> None:
    """Show what is captured here and who can read it, who the key is, and how the workers are doing."""
    here = captures(Path())
    if not json:  # First, since it is known with no server.
        say(f"{described(here)}\n")
    viewer, counts, workers = remote.client.viewer(), remote.client.count().counts, remote.client.workers()
    if json:
        who = fields_of(viewer, "name role crew")
        server = {"url": remote.server_url, "viewer": who, "memories": counts, "workers": workers}
        return print_json(server | {"captures": [each._asdict() for each in here]})
    say(f"{remote.server_url}, as {viewer.name} ({viewer.role}) of the crew {viewer.crew.name}\n")
    rows = sorted((each.space.name, each.kind, each.tier, f"{each.count:,}") for each in counts)
    print_table("Active memories", ("Space", "Kind", "Tier", "Count"), rows)
    runs = [(each.name, each.last_run_at or "never", each.last_error) for each in workers]
    return print_table("\nWorkers", ("Name", "Last run (UTC)", "Error"), runs)
