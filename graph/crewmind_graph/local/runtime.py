"""Fetches Java and Neo4j's jars into a cache that all homes share."""

import asyncio
import hashlib
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from rich.console import Console
from rich.progress import track

from crewmind_graph.errors import SetupError
from crewmind_graph.local.config import JVM_FLAGS
from crewmind_graph.local.files import checksum_of
from crewmind_graph.records import token

JAVA_VERSION = 25


@dataclass(frozen=True)
class Runtime:
    java: Path
    jars: Path

    @property
    def classes(self) -> Path:
        """Java can use an archive of classes only with the flags that it was made with."""
        return self.jars.with_suffix(f".{token(*JVM_FLAGS)[:8]}.jsa")


def fetch_runtime(cache: Path, console: Console) -> Runtime:
    """Needs the network only for what the cache does not hold yet."""
    pins = files(__package__).joinpath("jars.txt").read_text()
    java = cache / f"openjdk-{JAVA_VERSION}"
    jars = cache / f"neo4j-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "download.lock"):
        _once(java, "Java", lambda: _fetch_java(java, cache / "conda", console))
        _once(jars, "Neo4j", lambda: _fetch_jars(jars, pins, cache / "maven", console))
    return Runtime(java / "lib" / "jvm" / "bin" / "java", jars)


def _once(folder: Path, what: str, fetch: Callable[[], None]) -> None:
    """A folder counts only once it is marked complete, so an interrupted download is taken up again."""
    marker = folder / ".complete"
    if marker.exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        fetch()
    except Exception as error:
        raise SetupError(f"{what} could not be downloaded: {error}. The first start needs the network.") from error
    marker.touch()


def _fetch_java(prefix: Path, packages: Path, console: Console) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [f"openjdk={JAVA_VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=packages, show_progress=console.is_terminal)

    console.print(f"Downloading Java {JAVA_VERSION} (once)")
    with ThreadPoolExecutor(1) as apart:  # The caller may have a loop running, as a restore does.
        apart.submit(asyncio.run, install()).result()


def _fetch_jars(folder: Path, pins: str, repository: Path, console: Console) -> None:
    from jgo.maven import MavenContext

    maven = MavenContext(repo_cache=repository, local_repos=[], timeout=60)

    def fetch(line: str) -> None:
        checksum, coordinates = line.split()
        group, name, version, classifier = coordinates.split(":")
        artifact = maven.project(group, name).at_version(version).artifact(classifier=classifier)
        path = Path(artifact.cached_path or "")
        if not (path.exists() and checksum_of(path) == checksum):
            path.unlink(missing_ok=True)  # jgo writes in place, so this may be half a file.
            if checksum_of(artifact.resolve()) != checksum:
                raise SetupError(f"{coordinates} does not match its pinned checksum")
        (folder / f"{group}.{path.name}").hardlink_to(path)

    lines = [line for line in pins.splitlines() if not line.startswith("#")]
    console.print(f"Downloading Neo4j and Neo4j Browser (once, {len(lines)} files)")
    with ThreadPoolExecutor(8) as pool:
        for _ in track(pool.map(fetch, lines), "Neo4j", total=len(lines), console=console):
            pass
