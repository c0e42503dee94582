"""Commands that manage crews, agents, keys and spaces."""

from typing import Annotated, Any

import typer

from crewmind.cli.output import print_json, print_table, say
from crewmind.cli.remote import HomeOption, JsonOption, KeyOption, Remote, UrlOption
from crewmind.runtime.home import Home, read_secret
from crewmind.runtime.settings import load_settings
from crewmind_graph.agents import Role
from crewmind_graph.local.files import write_private

commands = typer.Typer()
crew = typer.Typer(help="Manage crews.", no_args_is_help=True)
agent = typer.Typer(help="Manage the agents of the key's crew.", no_args_is_help=True)
keys = typer.Typer(help="Manage agents' keys.", no_args_is_help=True)
space = typer.Typer(help="Manage team spaces and policies.", no_args_is_help=True)
for name, group in {"crew": crew, "agent": agent, "key": keys, "space": space}.items():
    commands.add_typer(group, name=name)

ISSUED = "{ key agent { id name role isOperator } }"
AGENT = "{ id name role trust disabled }"
SPACE = """{ id name type policy { minIndependentSources minTrust requireReview }
             grants { agent { name } permission } }"""


def _print_issued(issued: dict[str, Any], as_json: bool) -> None:
    """Without --json the key is all that is printed, so that `KEY=$(crewmind agent create …)` works."""
    if as_json:
        print_json(issued)
    else:
        say(issued["key"])


def _print_agents(agents: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        return print_json(agents)
    rows = [
        (each["name"], each["role"], each["trust"], "disabled" if each["disabled"] else "active") for each in agents
    ]
    return print_table(None, ("Name", "Role", "Trust", "State"), rows)


def _print_spaces(spaces: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        return print_json(spaces)
    rows = []
    for each in spaces:
        grants = ", ".join(f"{grant['agent']['name']} ({grant['permission'].lower()})" for grant in each["grants"])
        policy = (each["policy"] or dict.fromkeys(range(3), "")).values()
        rows.append((each["name"], *policy, "the whole crew" if each["type"] == "SHARED" else grants))
    return print_table(None, ("Name", "Sources", "Trust", "Review", "Access"), rows)


@crew.command("create")
def create_crew(
    name: str, home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """Make a crew, and print its first admin's key."""
    query = f"mutation($name: String!) {{ createCrew(name: $name) {ISSUED} }}"
    _print_issued(Remote.find(home, url, key).call(query, name=name), json)


@agent.command("create")
def create_agent(
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.MEMBER,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Add an agent, and print its key."""
    query = f"mutation($name: String!, $role: Role!) {{ createAgent(name: $name, role: $role) {ISSUED} }}"
    _print_issued(Remote.find(home, url, key).call(query, name=name, role=role), json)


@agent.command("list")
def list_agents(
    home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """List the crew's agents."""
    _print_agents(Remote.find(home, url, key).call(f"{{ agents {AGENT} }}"), json)


def _update(remote: Remote, as_json: bool, **variables: object) -> None:
    query = f"""mutation($name: String!, $role: Role, $trust: Float, $disabled: Boolean) {{
        updateAgent(agent: $name, role: $role, trust: $trust, disabled: $disabled) {AGENT} }}"""
    _print_agents([remote.call(query, **variables)], as_json)


@agent.command("set")
def set_agent(
    name: str,
    role: Annotated[Role | None, typer.Option(case_sensitive=False)] = None,
    trust: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Change an agent's role or trust."""
    _update(Remote.find(home, url, key), json, name=name, role=role, trust=trust)


@agent.command()
def disable(
    name: str, home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """Refuse an agent's keys until it is enabled again."""
    _update(Remote.find(home, url, key), json, name=name, disabled=True)


@agent.command()
def enable(
    name: str, home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """Accept a disabled agent's keys again."""
    _update(Remote.find(home, url, key), json, name=name, disabled=False)


@keys.command()
def rotate(
    name: Annotated[str | None, typer.Argument(help="The agent. By default the key's own.")] = None,
    keep_old: Annotated[bool, typer.Option("--keep-old", help="Leave its other keys working.")] = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Issue and print a new key, and revoke the agent's others. The operator's is also written to admin.key."""
    remote = Remote.find(home, url, key)
    query = f"mutation($name: String, $keep: Boolean!) {{ rotateKey(agent: $name, keepOld: $keep) {ISSUED} }}"
    issued = remote.call(query, name=name, keep=keep_old)
    _print_issued(issued, json)
    file = Home(load_settings(home=home).home).admin_key
    if issued["agent"]["isOperator"] and file.exists() and read_secret(file) == remote.key:
        write_private(file, issued["key"])


@keys.command()
def revoke(name: str, home: HomeOption = None, url: UrlOption = None, key: KeyOption = None) -> None:
    """Revoke all of an agent's keys."""
    count = Remote.find(home, url, key).call("mutation($name: String!) { revokeKeys(agent: $name) }", name=name)
    say(f"Revoked {count} key{'s' * (count != 1)}.")


@space.command("create")
def create_space(
    name: str, home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """Make a team space."""
    query = f"mutation($name: String!) {{ createSpace(name: $name) {SPACE} }}"
    _print_spaces([Remote.find(home, url, key).call(query, name=name)], json)


@space.command("list")
def list_spaces(
    home: HomeOption = None, url: UrlOption = None, key: KeyOption = None, json: JsonOption = False
) -> None:
    """List the spaces, with their policies and grants."""
    _print_spaces(Remote.find(home, url, key).call(f"{{ spaces {SPACE} }}"), json)


def _set_access(remote: Remote, as_json: bool, **variables: object) -> None:
    query = f"""mutation($space: String!, $agent: String!, $permission: Permission!) {{
        setAccess(space: $space, agent: $agent, permission: $permission) {SPACE} }}"""
    _print_spaces([remote.call(query, **variables)], as_json)


@space.command()
def grant(
    name: str,
    agent: str,
    write: Annotated[bool, typer.Option("--write", help="Let it write too.")] = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Let an agent read a team space."""
    _set_access(Remote.find(home, url, key), json, space=name, agent=agent, permission="WRITE" if write else "READ")


@space.command()
def withdraw(
    name: str,
    agent: str,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Take a team space away from an agent."""
    _set_access(Remote.find(home, url, key), json, space=name, agent=agent, permission="NONE")


@space.command()
def policy(
    name: str,
    min_sources: Annotated[int | None, typer.Option(help="The fewest independent sources.")] = None,
    min_trust: Annotated[float | None, typer.Option(help="The lowest trust, from 0 to 1.")] = None,
    review: Annotated[bool | None, typer.Option(help="Whether a curator must approve.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Change what a common space asks of whatever enters it."""
    query = f"mutation($name: String!, $policy: PolicyInput!) {{ setPolicy(space: $name, policy: $policy) {SPACE} }}"
    change = {"minIndependentSources": min_sources, "minTrust": min_trust, "requireReview": review}
    _print_spaces([Remote.find(home, url, key).call(query, name=name, policy=change)], json)
