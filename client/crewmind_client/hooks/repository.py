"""Names the repository that a folder is in. The name is the subject of all that is remembered there."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from crewmind_client.errors import Forbidden, Unavailable
from crewmind_client.hooks.files import digest

SETTING = "crewmind.subject"
NAME_FILE = "crewmind-subject"
"""In the git directory of a repository that has no remote."""
LONGEST_NAME = 200
MOST_HOPS = 8
GIT_SECONDS = 8

# As git tells them from a path: a colon with no slash before it.
_SCP_STYLE = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]{2,}):(?P<path>.*)")


def run_git(folder: Path, *arguments: str, seconds: float | None = GIT_SECONDS) -> subprocess.CompletedProcess[bytes]:
    """On that folder's repository, even when it is called from another's git hook."""
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere} | {"LC_ALL": "C"}
    command = ["git", "-C", str(folder), *arguments]
    try:
        return subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"git did not answer in {folder}.") from error


def git(folder: Path, *arguments: str) -> str:
    """Its output, or "" if it fails, as it does outside a repository."""
    try:
        done = run_git(folder, *arguments)
    except FileNotFoundError:
        return ""
    if b"dubious ownership" in done.stderr:  # Taken for no repository, it would get another memory.
        raise Forbidden(f"git does not trust {folder}, which is another user's. List it in git's safe.directory.")
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def subject_of(folder: Path) -> str:
    """A clone of a folder on this machine is followed to that folder, and has its name."""
    if (directory := _git_directory(folder)) is None:
        return fitted(f"folder:{folder.resolve()}")
    followed: list[Path] = []
    while directory not in followed and len(followed) < MOST_HOPS:
        followed.append(directory)
        if chosen := git(directory, "config", "--local", SETTING).strip():
            return fitted(chosen)
        if not (remote := _remote(directory)):
            return _own_name(directory)
        if address := network_address(remote):
            return fitted(f"repo:{address}")
        path = unquote(urlsplit(remote).path) if remote.startswith("file://") else remote
        source = (_top(directory) / Path(path).expanduser()).resolve()
        try:
            directory = _git_directory(source)
        except Forbidden:
            directory = None
        if directory is None or directory == followed[-1]:
            return fitted(f"repo:{source}")
    return _own_name(min(followed[followed.index(directory) :]) if directory in followed else directory)


def network_address(remote: str) -> str | None:
    """The same for SSH and HTTPS, and without the user or token that a remote may hold. None for a path."""
    if "://" in remote:
        scheme, _, rest = remote.partition("://")
        if scheme == "file":
            return None
        authority, _, path = rest.partition("/")
        host, path = re.sub(r"^.*@|:\d*$", "", authority), unquote(path.partition("?")[0])
    elif found := _SCP_STYLE.fullmatch(remote):
        host, path = found["host"], found["path"]
    else:
        return None
    return f"{host}/{path.strip('/')}".lower().removesuffix(".git")


def take_former_name(folder: Path, subject: str) -> str | None:
    """The name that the repository had before it gained a remote. It is given once."""
    if (directory := _git_directory(folder)) is None or not (file := directory / NAME_FILE).exists():
        return None
    if (former := file.read_text(encoding="utf-8")) == subject:
        return None
    file.replace(file.with_suffix(".former"))
    return former


def notice_of_renaming(folder: Path, subject: str) -> str:
    if not (former := take_former_name(folder, subject)):
        return ""
    return (
        f"This repository's memory is now kept as {subject}, which its clones share. To go on with "
        f"what was kept before, run this in each: git config {SETTING} {shlex.quote(former)}"
    )


def top_of(folder: Path) -> Path:
    """Of its worktree, if it is in one."""
    return Path(git(folder, "rev-parse", "--show-toplevel") or folder)


def _git_directory(folder: Path) -> Path | None:
    """The one that all of a repository's worktrees share."""
    found = git(folder, "rev-parse", "--git-common-dir")
    return (folder / found).resolve() if found else None


def _top(directory: Path) -> Path:
    return directory.parent if directory.name == ".git" else directory


def _remote(directory: Path) -> str | None:
    """`origin`, or else the first, after any `insteadOf`."""
    remotes = dict(re.findall(r"^(\S+)\t(.*) \(fetch\)", git(directory, "remote", "--verbose"), re.MULTILINE))
    return remotes.get("origin") or next(iter(remotes.values()), None)


def _own_name(directory: Path) -> str:
    """Made from its path and then kept, so that it outlasts a move of the folder."""
    file = directory / NAME_FILE
    with suppress(OSError):
        if kept := file.read_text(encoding="utf-8"):
            return kept
    # The inode tells apart two machines' /workspace, and hooks that run at once still make the same name.
    name = fitted(f"repo:{_top(directory).name}-{digest(str(directory), directory.stat().st_ino)[:8]}")
    with suppress(OSError):
        file.write_text(name, encoding="utf-8")
    return name


def fitted(name: str) -> str:
    """As the server takes a subject, and still distinct."""
    if len(name) <= LONGEST_NAME and name.isprintable() and name == name.strip():
        return name
    return f"{''.join(filter(str.isprintable, name))[:LONGEST_NAME]}-{digest(name)[:12]}"
