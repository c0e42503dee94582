"""Gives a host an agent of its own, and sets the host up."""

import json
import shutil
import sys
from pathlib import Path

from crewmind_client.blocking import Client
from crewmind_client.errors import Forbidden, InvalidInput, NotFound, Unauthenticated
from crewmind_client.hooks import HOSTS, host_files
from crewmind_client.hooks.destination import Destination, saved, saved_file
from crewmind_client.hooks.hosts import host_named
from crewmind_client.hooks.spool import Spool
from crewmind_client.models import Agent, Space


def program() -> str:
    """A desktop host has no PATH of ours."""
    return str(Path(sys.argv[0]).absolute())


def host_for(name: str, host: str | None) -> str:
    if (host or name) not in HOSTS:
        raise InvalidInput(f"--write needs a host, as the agent's name or in --host: {', '.join(HOSTS)}.")
    return host or name


def enrol(admin: Client, name: str, space: str, subject: str | None) -> str:
    """Checks first what could fail later, so that a mistake leaves no agent behind."""
    found = _checked_space(admin, space, subject)
    issued = admin.create_agent(name)
    _grant(admin, found, name)
    return issued.key


def set_up(name: str, given: Destination, as_json: bool) -> str:
    """`given` has the key of whoever runs it. An admin's makes the agent, and any other is the host's own.

    Returns what to tell the user.
    """
    host = host_named(given.host)
    texts, before = host_files.merged(host, program()), saved(given.host)
    with Client(given.address(), given.key) as client:
        agent, key = client.viewer(), given.key
        space = _checked_space(client, given.space, given.subject)
        if agent.role == "ADMIN":
            agent, key = _member(client, name, before)
            _grant(client, space, name)
        elif agent.role not in ("MEMBER", "CURATOR") or space.permission != "WRITE":
            raise Forbidden(f"{agent.name} cannot write to the {given.space} space.")
    now = given._replace(key=key, agent=agent.id)
    if before and (before.agent, before.space) == (now.agent, now.space) and before.key != now.key:
        _carry_over(before.folder, now.folder)
    now.save()
    for path, text in texts.items():
        host_files.write(path, text)
    obstacle = host_files.obstacle(host)
    if as_json:
        done = {"agent": agent.name, "host": given.host, "written": list(map(str, texts)), "obstacle": obstacle}
        return json.dumps(done, indent=2)
    return "\n".join(
        [
            f"Connected {given.host} as the agent {agent.name}, which writes to the {given.space} space.",
            f"Its key is in {saved_file(given.host)}",
            *(f"Updated {path}" for path in texts),
            *([] if texts else ["Its settings were up to date."]),
            *([obstacle] if obstacle else [host.next_step] if texts else []),
        ]
    )


def take_down(host: str) -> str:
    """It needs no server, and changes nothing there. The key is kept only while turns wait to be sent with it."""
    texts, before = host_files.removed(host_named(host)), saved(host)
    for path, text in texts.items():
        host_files.write(path, text)
    if not (texts or (before and before.key)):
        return f"{host} was not connected."
    lines = [f"Disconnected {host}. What it has stored stays.", *(f"Updated {path}" for path in texts)]
    if before:
        waiting = len((spool := Spool(before)).waiting())
        before._replace(key=before.key if waiting else "", is_connected=False).save()
        if waiting:
            lines.append(f"Not yet sent: {waiting}. Run `crewmind hook {host} --deliver`, or delete {spool.folder}")
        else:
            shutil.rmtree(before.folder, ignore_errors=True)
    return "\n".join(lines)


def _member(admin: Client, name: str, before: Destination | None) -> tuple[Agent, str]:
    """A member of that name keeps the key that it has here, or gets one more, as for a second machine."""
    known = next((agent for agent in admin.agents() if agent.name == name and agent.role == "MEMBER"), None)
    if known and known.disabled:
        raise Forbidden(f"The agent {name} is disabled. Enable it, or choose another name.")
    if known and before and before.key and before.agent == known.id and _works(admin.as_agent(before.key)):
        return known, before.key
    issued = admin.rotate_key(name, keep_old=True) if known else admin.create_agent(name)
    return issued.agent, issued.key


def _works(client: Client) -> bool:
    try:
        client.viewer()
    except Unauthenticated:
        return False
    return True


def _checked_space(client: Client, name: str, subject: str | None) -> Space:
    if subject is not None:
        client.for_subject(subject).viewer()
    spaces = {each.name: each for each in client.spaces()}
    if name not in spaces:
        raise NotFound(f"There is no space {name!r}. The crew has: {', '.join(spaces)}.")
    return spaces[name]


def _grant(admin: Client, space: Space, agent: str) -> None:
    if space.type == "TEAM":
        admin.set_access(space.name, agent, "WRITE")


def _carry_over(old: Path, new: Path) -> None:
    """What waited under an agent's old key goes out under its new one."""
    if old.exists():
        shutil.copytree(old, new, dirs_exist_ok=True)
        shutil.rmtree(old)
