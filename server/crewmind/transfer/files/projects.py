"""Which repository a coding agent's session belongs to: the one that a hook in its folder would name."""

import os
from dataclasses import replace
from pathlib import Path

from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.repository import fitted, network_address, subject_of


def hosted(source: Source, turn: Row, folder: str, remote: str = "") -> Row:
    """The session's own record of its remote serves where its folder is not on this machine."""
    if not folder:
        return replace(turn, is_hosted=True)
    subjects = source.shared.subjects
    if (folder, remote) not in subjects:
        subjects[folder, remote] = _subject(folder, remote)
    source.shared.projects.setdefault(source.path.parent, subjects[folder, remote])
    return replace(turn, is_hosted=True, inferred={"subject": subjects[folder, remote]})


def project_of(source: Source) -> str | None:
    """Claude Code keeps a project's notes in `memory`, beside its sessions, in a folder named for its path."""
    project = next((each.parent for each in source.path.parents if each.name == "memory"), None)
    if project in source.shared.projects:
        return source.shared.projects[project]
    return fitted(f"project:{project.name}") if project and project.name.startswith("-") else None


def _subject(folder: str, remote: str) -> str:
    if (path := Path(folder)).is_absolute() and os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return subject_of(path)
    address = network_address(remote)
    return fitted(f"repo:{address}" if address else f"folder:{folder}")
