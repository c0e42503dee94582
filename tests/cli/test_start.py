"""A command's time is mostly that of its imports, so these say what it may not import."""

import json
import subprocess
import sys

import pytest

from crewmind.cli.commands import CLIENT, MODULES, command_in
from tests.forking import COMMAND
from tests.servers import environment

SLOW = {"asyncio", "fastapi", "httpx", "mcp", "neo4j", "numpy", "strawberry", "websockets", "yaml"}
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


def started(*arguments, input="", cwd=None, **settings):
    """What it printed, and the modules that it imported."""
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, input=input, env=environment(**settings), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.fixture
def running_home(server, tmp_path):
    addresses = {"url": server.url} | dict.fromkeys(("neo4j_uri", "neo4j_user", "neo4j_database"), "")
    (tmp_path / "server.json").write_text(json.dumps(addresses))
    return tmp_path


def test_the_everyday_commands_import_nothing_slow(ada, running_home):
    expected = {
        "--help": "recall",
        "remember Lanterns.": "\n",
        "recall lantern": "Lanterns.",
        "entity kiln": "No memory",
        "mcp": "search_memory",
    }
    for command, text in expected.items():
        printed, modules = started(COMMAND, *command.split(), input=LIST_TOOLS, home=running_home, key=ada.key)
        assert text in printed
        assert bool(modules & {"typer", "dataclasses", "uuid"}) == (command != "mcp")
        assert not modules & {*SLOW, "crewmind_client.models"}, command


def test_a_file_of_settings_can_name_the_home(ada, running_home):
    (running_home / ".env").write_text(f"CREWMIND_HOME={running_home}")
    assert "nothing to recall" in started(COMMAND, "recall", "lantern", cwd=running_home, key=ada.key)[0]


@pytest.mark.unit
def test_the_client_imports_only_what_a_request_needs():
    _, modules = started("-c", "from crewmind_client import Client")
    assert modules & SLOW == {"httpx"}


@pytest.mark.unit
@pytest.mark.parametrize("module", sorted(MODULES.keys() - {"mcp", CLIENT}))
def test_every_command_that_is_listed_exists(module):
    assert all(callable(command_in(module, name)) for name in MODULES[module])
