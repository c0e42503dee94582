"""Commands that manage crews, agents, keys and spaces."""

from typing import Annotated

import typer

from crewmind.cli.output import print_table, say
from crewmind.cli.remote import JsonOption, Remote, subcommand
from crewmind.cli.shapes import fields_of, print_json
from crewmind.core.home import read_secret
from crewmind_client.enums import Role
from crewmind_client.models import Agent, IssuedKey, Space
from crewmind_graph.local.files import write_private

crew = typer.Typer()
agent = typer.Typer()
key = typer.Typer()
space = typer.Typer()


@subcommand(crew, "create")
def create_crew(remote: Remote, name: str, json: JsonOption = False) -> None:
    """Make a crew, and print its first admin's key."""
    _print_issued(remote.client.create_crew(name), json)


@subcommand(agent, "create")
def create_agent(
    remote: Remote,
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = "MEMBER",
    json: JsonOption = False,
) -> None:
    """Add an agent, and print its key."""
    _print_issued(remote.client.create_agent(name, role), json)


@subcommand(agent, "list")
def list_agents(remote: Remote, json: JsonOption = False) -> None:
    """List the crew's agents."""
    _print_agents(remote.client.agents(), json)


@subcommand(agent, "set")
def set_agent(
    remote: Remote,
    name: str,
    role: Annotated[Role | None, typer.Option(case_sensitive=False)] = None,
    trust: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    json: JsonOption = False,
) -> None:
    """Change an agent's role or trust."""
    _print_agents([remote.client.update_agent(name, role=role, trust=trust)], json)


@subcommand(agent)
def disable(remote: Remote, name: str, json: JsonOption = False) -> None:
    """Refuse an agent's keys until it is enabled again."""
    _print_agents([remote.client.update_agent(name, disabled=True)], json)


@subcommand(agent)
def enable(remote: Remote, name: str, json: JsonOption = False) -> None:
    """Accept a disabled agent's keys again."""
    _print_agents([remote.client.update_agent(name, disabled=False)], json)


@subcommand(key)
def rotate(
    remote: Remote,
    name: Annotated[str | None, typer.Argument(help="The agent. By default the key's own.")] = None,
    keep_old: Annotated[bool, typer.Option("--keep-old", help="Leave its other keys working.")] = False,
    json: JsonOption = False,
) -> None:
    """Issue and print a new key, and revoke the agent's others. The operator's is also written to admin.key."""
    issued = remote.client.rotate_key(name, keep_old=keep_old)
    _print_issued(issued, json)
    file = remote.server_home.admin_key
    if issued.agent.is_operator and file.exists() and read_secret(file) == remote.agent_key:
        write_private(file, issued.key)


@subcommand(key)
def revoke(remote: Remote, name: str) -> None:
    """Revoke all of an agent's keys."""
    count = remote.client.revoke_keys(name)
    say("Revoked 1 key." if count == 1 else f"Revoked {count} keys.")


@subcommand(space, "create")
def create_space(remote: Remote, name: str, json: JsonOption = False) -> None:
    """Make a team space."""
    _print_spaces([remote.client.create_space(name)], json)


@subcommand(space, "list")
def list_spaces(remote: Remote, json: JsonOption = False) -> None:
    """List the spaces, with their policies and grants."""
    _print_spaces(remote.client.spaces(), json)


@subcommand(space)
def grant(
    remote: Remote,
    name: str,
    agent: str,
    write: Annotated[bool, typer.Option("--write", help="Let it write too.")] = False,
    json: JsonOption = False,
) -> None:
    """Let an agent read a team space."""
    _print_spaces([remote.client.set_access(name, agent, "WRITE" if write else "READ")], json)


@subcommand(space)
def withdraw(remote: Remote, name: str, agent: str, json: JsonOption = False) -> None:
    """Take a team space away from an agent."""
    _print_spaces([remote.client.set_access(name, agent, "NONE")], json)


@subcommand(space)
def policy(
    remote: Remote,
    name: str,
    min_sources: Annotated[int | None, typer.Option(help="The fewest independent sources.")] = None,
    min_trust: Annotated[float | None, typer.Option(help="The lowest trust, from 0 to 1.")] = None,
    review: Annotated[bool | None, typer.Option(help="Whether a curator must approve.")] = None,
    json: JsonOption = False,
) -> None:
    """Change what a common space asks of whatever enters it."""
    changed = remote.client.set_policy(
        name, min_independent_sources=min_sources, min_trust=min_trust, require_review=review
    )
    _print_spaces([changed], json)


def _print_issued(issued: IssuedKey, as_json: bool) -> None:
    """Without --json the key is all that is printed, so that `KEY=$(crewmind agent create …)` works."""
    if as_json:
        return print_json({"key": issued.key, "agent": fields_of(issued.agent, "id name role is_operator")})
    return say(issued.key)


def _print_agents(agents: list[Agent], as_json: bool) -> None:
    if as_json:
        return print_json(agents)
    rows = [(each.name, each.role, each.trust, "disabled" if each.disabled else "active") for each in agents]
    return print_table(None, ("Name", "Role", "Trust", "State"), rows)


def _print_spaces(spaces: list[Space], as_json: bool) -> None:
    if as_json:
        return print_json(spaces)
    return print_table(None, ("Name", "Sources", "Trust", "Review", "Access"), map(_space_row, spaces))


def _space_row(space: Space) -> tuple[object, ...]:
    grants = ", ".join(f"{grant.agent.name} ({grant.permission.lower()})" for grant in space.grants)
    access = "the whole crew" if space.type == "SHARED" else grants
    if (policy := space.policy) is None:
        return space.name, "", "", "", access
    return space.name, policy.min_independent_sources, policy.min_trust, policy.require_review, access
