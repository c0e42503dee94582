"""Builds the console into the wheel. Run as a script, it builds a stale console, or runs npm with the arguments given.

npm runs in console/, unless the first argument is `typescript`.
Node comes from conda-forge, so that installing needs only Python.
"""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NODE_VERSION = 24

ROOT = Path(__file__).resolve().parent
CONSOLE = ROOT / "console"
STATIC = ROOT / "server" / "crewmind" / "app" / "console" / "static"


class ConsoleHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "wheel":
            build()
            build_data["artifacts"].append(f"/{STATIC.relative_to(ROOT).as_posix()}/")


def build() -> None:
    folders = (CONSOLE.iterdir(), (CONSOLE / "src").rglob("*"))
    sources = (path for folder in folders for path in folder if path.is_file() and not path.name.endswith(".d.ts"))

    def make() -> None:
        _say("Building the console")
        npm(CONSOLE, "run", "build")

    _unless_current(STATIC, _digest(CONSOLE, sources), make, CONSOLE / "build.lock")


def npm(folder: Path, *arguments: str) -> None:
    """Runs npm in a package's folder, with the locked packages installed."""
    prefix = node()

    def run(*arguments: str) -> None:
        environment = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}"}
        status = subprocess.call([prefix / "bin" / "npm", *arguments], cwd=folder, env=environment, stdout=sys.stderr)
        if status:
            raise SystemExit(f"`npm {' '.join(arguments)}` failed in {folder} with status {status}.")

    locked = _digest(folder, [folder / "package.json", folder / "package-lock.json"])
    _unless_current(folder / "node_modules", locked, lambda: run("ci", "--include=dev"), folder / "packages.lock")
    run(*arguments)


def node() -> Path:
    """The folder in whose bin/ Node is."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewmind"
    cache = Path(os.environ.get("CREWMIND_CACHE") or usual).resolve()
    prefix = cache / f"nodejs-{NODE_VERSION}"

    async def install() -> None:
        import rattler

        _say(f"Downloading Node {NODE_VERSION} to build the console (once)")
        shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted download left.
        try:
            here = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], [f"nodejs={NODE_VERSION}"], virtual_packages=here)
            await rattler.install(records, prefix, cache_dir=cache / "conda", show_progress=False)
        except Exception as error:
            raise SystemExit(f"Node could not be downloaded: {error}. The first build needs the network.") from error

    _unless_current(prefix, str(NODE_VERSION), lambda: asyncio.run(install()), cache / "node.lock")
    return prefix


def _unless_current(folder: Path, wanted: str, make: Callable[[], None], lock: Path) -> None:
    """A folder is stamped only once it is whole, so interrupted work is done again."""
    stamp = folder / ".made-from"
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        if not (stamp.exists() and stamp.read_text() == wanted):
            stamp.unlink(missing_ok=True)
            make()
            stamp.write_text(wanted)


def _digest(folder: Path, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in paths if path.suffix != ".lock"):
        digest.update(path.relative_to(folder).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["typescript"]:
        npm(ROOT / "typescript", *sys.argv[2:])
    elif sys.argv[1:]:
        npm(CONSOLE, *sys.argv[1:])
    else:
        build()
