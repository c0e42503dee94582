"""`crewmind serve`, as a new user meets it."""

import asyncio
import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from crewmind.core.errors import CannotStart
from crewmind.core.settings import Settings, load_settings
from crewmind_graph.local.runtime import fetch_runtime
from crewmind_graph.migrations import MIGRATIONS
from tests.api import ROOT, contents, refused
from tests.servers import Process, crewmind, eventually, neo4j_of


@pytest.fixture
def installed(tmp_path):
    """The command and environment that run a built wheel in place of the checkout."""
    uv, target = Path(sys.executable).with_name("uv"), tmp_path / "site"
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--no-deps", "--target", target, *tmp_path.glob("*.whl")], check=True
    )
    return {"command": (sys.executable, target / "bin" / "crewmind", "serve"), "env": {"PYTHONPATH": str(target)}}


@contextmanager
def store_that_fails_to_open(folder):
    """Until one start has failed, as it does on a full disk."""
    with (folder / "data/databases/neo4j/database_lock").open("r+b") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        yield
        eventually(lambda: b"Failed to start DatabaseId" in (folder / "logs/debug.log").read_bytes(), 300)


@pytest.mark.own_neo4j
def test_a_home_from_its_first_start_through_a_crash_to_a_clean_stop(tmp_path, installed):
    home = tmp_path / "home"
    with Process(home, "--demo", **installed, background_work=False) as first:
        pasted = next(line for line in first.output.splitlines() if line.startswith("curl "))
        answer = json.loads(subprocess.run(pasted, shell=True, capture_output=True, check=True).stdout)
        assert "index" in answer["data"]["recall"]["hits"][0]["memory"]["content"]
        assert str(home / "admin.key") in first.output
        assert (home / "admin.key").stat().st_mode & 0o777 == 0o600
        assert first.operator.memories() == []
        assert "/assets/" in first.server.http.get(first.server.url).text
        assert first.server.http.get(f"{first.server.url}/readyz").json()["ready"]
        [neo4j] = neo4j_of(home)
        assert {each.laddr.ip.removeprefix("::ffff:") for each in neo4j.net_connections("inet")} == {"127.0.0.1"}

        assert "Another Crewmind is running on the home" in crewmind("serve", "--port", "0", home=home).stderr
        port = first.server.url.rpartition(":")[2]
        assert "is in use. Choose another with --port" in crewmind("serve", "--port", port, home=tmp_path / "b").stderr
        first.operator.write("Written just before the crash.")
        first.stop(signal.SIGKILL)
    assert neo4j_of(home) == [neo4j]

    with socket.socket() as dead_end:  # Bound and not listening, so whatever tries the network is refused.
        dead_end.bind(("127.0.0.1", 0))
        offline = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), f"http://127.0.0.1:{dead_end.getsockname()[1]}")
        with Process(home, "--demo", env=offline, background_work=False) as second:
            assert neo4j not in neo4j_of(home)
            assert contents(second.operator.recall("crash")) == ["Written just before the crash."]
            assert pasted.partition(" -H ")[2] in second.output

            neo4j_of(home)[0].kill()
            with store_that_fails_to_open(home / "neo4j"):
                with refused("UNAVAILABLE"):
                    second.operator.memories()
                readiness = second.server.http.get(f"{second.server.url}/readyz")
                assert (readiness.status_code, "Neo4j" in readiness.json()["reason"]) == (503, True)
            eventually(lambda: second.server.http.get(f"{second.server.url}/readyz").status_code == 200, 300)
            second.operator.write("Written after Neo4j came back.")

            children = psutil.Process(second.process.pid).children(recursive=True)
            assert second.stop(signal.SIGINT) == 0
            assert psutil.wait_procs(children, 30)[1] == []


def test_an_interrupted_download_is_taken_up_again(tmp_path):
    cache = Settings(_env_file=None).cache
    whole = fetch_runtime(cache, Console())
    subprocess.run(["cp", "-R", cache / "maven", tmp_path], check=True)
    (tmp_path / "conda").symlink_to(cache / "conda")
    for begun in ("openjdk-25", whole.jars.name):
        (tmp_path / begun).mkdir()
    cut = next((tmp_path / "maven").rglob("neo4j-kernel-2*.jar"))
    os.truncate(cut, 100)

    async def as_a_restore_does():
        return fetch_runtime(tmp_path, Console())

    fetched = asyncio.run(as_a_restore_does())
    subprocess.run([fetched.java, "-version"], check=True, capture_output=True)
    assert {jar.name: jar.stat().st_size for jar in fetched.jars.iterdir()} == {
        jar.name: jar.stat().st_size for jar in whole.jars.iterdir()
    }


def test_a_server_that_disagrees_with_the_database_does_not_start(start_server, server, graph, tmp_path):
    def refuses(message, **settings):
        with pytest.raises(Exception, match=message), start_server(**settings):
            pass

    refuses("another audit key", audit_key="x" * 32)
    refuses("Copy audit.key", home=tmp_path)
    refuses("another object store", object_store=str(tmp_path))
    graph.run("MATCH (f:Format) SET f.version = f.version + 1")
    try:
        refuses(f"format {len(MIGRATIONS) + 1}, and this release reads up to {len(MIGRATIONS)}")
    finally:
        graph.run("MATCH (f:Format) SET f.version = f.version - 1")


def test_settings_come_from_flags_then_the_environment_then_dotenv_then_yaml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("port: 1\nreceipt_days: 1\nworkers: 1\nrate_limit: 1\n", "utf-8-sig")
    (tmp_path / ".env").write_text(
        "CREWMIND_PORT=2\r\nCREWMIND_RECEIPT_DAYS=2\r\nCREWMIND_WORKERS=2\r\nOTHER=x", "utf-8-sig"
    )
    monkeypatch.setenv("CREWMIND_PORT", "3")
    monkeypatch.setenv("CREWMIND_RECEIPT_DAYS", "3")
    settings = load_settings(home=tmp_path, port=4)
    assert (settings.port, settings.receipt_days, settings.workers, settings.rate_limit) == (4, 3, 2, 1)
    for text, message in {
        "prot: 1": "unknown settings: prot",
        "llm_model: a": "PROVIDER_KEY",
        "[": "cannot be read",
    }.items():
        (tmp_path / "config.yaml").write_text(text)
        with pytest.raises(CannotStart, match=message):
            load_settings(home=tmp_path)
