"""A coding agent's session as its hooks would have kept it: the same turns, under the same repository."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.rows import Row, row, time_at
from crewmind.transfer.files.source import Project, Source
from crewmind_client.hooks import capture
from crewmind_client.hooks.hosts.host import Host
from crewmind_client.hooks.repository import fitted, network_address, subject_of, top_of
from crewmind_client.hooks.transcripts import Said, kept
from crewmind_client.hooks.turns import PASTED, identifying, turns_of

MOST_UNCERTAIN = 50


def hosted_rows(source: Source, host: Host) -> Iterator[Row]:
    def is_off(said: Said) -> bool:
        is_marked = capture.is_marked_off(said.session) or said.origin in source.shared.uncaptured
        return _project(source, said).is_off or is_marked

    def counted(read: Iterator[Said]) -> Iterator[Said]:
        for said in read:
            uncertain[said.session] += 2 * (said.role == "USER" and not said.text)
            yield said

    # Hooks count prompts and final replies. They may have counted a prompt of the host's own too, and its reply.
    places, uncertain, last_role = Counter[str](), Counter[str](), "USER"
    for said in kept(counted(host.read(lambda: _records(source), source.leave_out)), source.leave_out, is_off):
        places[said.session] += "USER" in (said.role, last_role)
        project, speaker, place, last_role = _project(source, said), said.role.lower(), places[said.session], said.role
        if turns := list(turns_of(said, project.top)):
            time, session = time_at(source, said.place, said.time or None), said.session or source.path.stem
            checked = row(said.place, session, said.origin or None, content=speaker, occurred_at=time, speaker=speaker)
            yield replace(
                checked,
                memory=checked.memory | {"content": identifying(said.text).replace("\0", "").strip()},
                inferred={"subject": project.subject} if project.subject else {},
                host=host.name,
                hook_places=range(place, place + min(uncertain[said.session], MOST_UNCERTAIN) + 1),
                pieces=[
                    {"content": each.content} | ({"role": "TOOL", "speaker": PASTED} if each.role == "TOOL" else {})
                    for each in turns
                ],
            )


def project_of(source: Source) -> Project:
    """Claude Code keeps a project's notes in `memory`, beside its sessions, in a folder named for its path."""
    folder = next((each.parent for each in source.path.parents if each.name == "memory"), PurePosixPath("/"))
    named = fitted(f"project:{folder.name}") if folder.name.startswith("-") else None
    return source.shared.saved_in.get(folder) or Project(named)


def _records(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, value, _ in source.records():
        if not isinstance(value, dict):
            raise InvalidInput(f"{place}: It is not as the format has it. Each line should be an object.")
        yield place, value


def _project(source: Source, said: Said) -> Project:
    if not said.folder:
        return Project()
    projects, key = source.shared.projects, (said.folder, said.remote)
    if key not in projects:
        projects[key] = _looked_up(*key)
    source.shared.saved_in.setdefault(source.path.parent, projects[key])
    return projects[key]


def _looked_up(folder: str, remote: str) -> Project:
    """The session's own record of its remote serves where its folder is not on this machine."""
    path = Path(folder)
    existing = [each for each in (path, *path.parents) if path.is_absolute() and os.path.isdir(each)]  # noqa: PTH112 (it never raises)
    is_off = bool(existing) and capture.is_off_in(existing[0])
    if path in existing:
        return Project(subject_of(path), top_of(path), is_off)
    address = network_address(remote)
    return Project(fitted(f"repo:{address}" if address else f"folder:{folder}"), path, is_off)
