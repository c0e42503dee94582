"""A user's machine: a home folder of its own, real git repositories, and the installed command."""

import json
import os
import socket
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.forking import COMMAND
from tests.servers import environment

CURSOR_EVENTS = {
    "SessionStart": "sessionStart",
    "UserPromptSubmit": "beforeSubmitPrompt",
    "Stop": "afterAgentResponse",
    "PreCompact": "preCompact",
    "SessionEnd": "sessionEnd",
}


@dataclass(frozen=True)
class Machine:
    home: Path
    variables: dict
    program: Path = COMMAND

    @classmethod
    def at(cls, home):
        home.mkdir()
        foreign = ("CLAUDE_", "CODEX_", "GIT_", "XDG_CONFIG")
        # The patience is for a loaded machine, where a hook would rightly go without its context.
        own = {name: value for name, value in environment(hook_timeout=240).items() if not name.startswith(foreign)}
        author = {f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        return cls(home, own | author | {"HOME": str(home), "PATH": f"{COMMAND.parent}{os.pathsep}{own['PATH']}"})

    def using(self, agent=None, **settings):
        settings = ({"url": agent.server.url, "key": agent.key} if agent else {}) | settings
        return replace(self, variables=self.variables | {f"CREWMIND_{k.upper()}": str(v) for k, v in settings.items()})

    def run(self, *command, cwd=None, input="", status=0):
        done = subprocess.run(
            command, env=self.variables, cwd=cwd or self.home, input=input, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def crewmind(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def git(self, folder, *arguments):
        return self.run("git", "-C", folder, *arguments).stdout

    def repository(self, name, remote=None):
        self.git(self.home, "init", "--quiet", name)
        self.git(self.home / name, "commit", "--quiet", "--allow-empty", "--message", "Begin")
        if remote:
            self.git(self.home / name, "remote", "add", "origin", remote)
        return self.home / name

    def session(self, host, folder, id="session-1"):
        return Session(self, host, folder, id)

    def files(self):
        return [path for path in (self.home / ".crewmind-hooks").rglob("*") if path.is_file()]

    def spooled(self):
        return sorted(path for path in self.files() if path.parent.name == "spool")


@dataclass(frozen=True)
class Session:
    """Calls the hook with the JSON that its host would."""

    machine: Machine
    host: str
    folder: Path
    id: str

    def on(self, machine):
        return replace(self, machine=machine)

    def payload(self, name, **fields):
        if self.host == "cursor":
            where = {"conversation_id": self.id, "workspace_roots": [str(self.folder)], "cursor_version": "3.0"}
            return json.dumps({"hook_event_name": CURSOR_EVENTS[name], **where, **fields})
        where = {"session_id": self.id, "cwd": str(self.folder), "transcript_path": None}
        return json.dumps({"hook_event_name": name, **where, **fields})

    def send(self, name, **fields):
        return json.loads(self.machine.crewmind("hook", self.host, input=self.payload(name, **fields)).stdout or "{}")

    def context(self, name, **fields):
        output = self.send(name, **fields)
        if self.host == "cursor":
            assert output.get("continue") is (True if name == "UserPromptSubmit" else None)
            return output.get("additional_context", "")
        added = output.get("hookSpecificOutput", {"hookEventName": name, "additionalContext": ""})
        assert (added.keys(), added["hookEventName"]) == ({"hookEventName", "additionalContext"}, name)
        return added["additionalContext"]

    def start(self, source="startup", **fields):
        return self.context("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        return self.context("UserPromptSubmit", prompt=text, **fields)

    def reply(self, text):
        assert self.send("Stop", **{"text" if self.host == "cursor" else "last_assistant_message": text}) == {}

    def end(self):
        assert self.send("SessionEnd", reason="other") == {}


def turns(agent):
    stored = agent.memories("content role origin")
    return [(each["role"], each["content"]) for each in stored if each["origin"] == "WRITTEN"]


@pytest.fixture
def machine(tmp_path):
    return Machine.at(tmp_path / "user")


@pytest.fixture
def shop(machine):
    return machine.repository("shop", "git@git.example:acme/shop.git")


@pytest.fixture
def nobody():
    """An address that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"
