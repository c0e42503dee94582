"""How each real host is pointed at the scripted model, and what that model must say to use its tools."""

import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.hooks.conftest import Machine
from tests.hosts.model import Call, Model
from tests.hosts.sandbox import sandboxed

PATIENCE = 240


@dataclass
class Host:
    machine: Machine
    model: Model
    ports: list
    """Those that it can reach besides the model's."""
    settings = {}
    variables = {}

    def set_up(self, admin):
        for name, text in self.settings.items():
            (self.machine.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.machine.home / name).write_text(self._filled(text))
        written = json.loads(self.machine.using(admin).crewmind("connect", self.name, "--write", "--json").stdout)
        for file in map(Path, written["written"]):  # On a loaded machine the host would rightly give up on a hook.
            file.write_text(re.sub(r'(timeout"?: 10+)\b', r"\g<1>0", file.read_text()))

    def ask(self, folder, prompt, *script, **variables):
        """One session of one prompt. Returns the last request to the model, which has all that the host gave it."""
        self.model.script[:] = script
        with self._command(folder, self.command, variables) as command:
            done = subprocess.run(command, input=prompt, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert (done.returncode, self.model.script, script[-1] in done.stdout) == (0, [], True), (
            done.stdout + done.stderr
        )
        return self.model.requests[-1]

    @contextmanager
    def running(self, folder, *command):
        """Gives a function that sends it a line of JSON, and returns the first line back that passes a test."""

        def send(message, until):
            print(json.dumps(message), file=process.stdin, flush=True)
            return next(filter(until, map(json.loads, process.stdout)))

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            self._command(folder, ["timeout", PATIENCE, *command], {}) as line,
            subprocess.Popen(line, **pipes) as process,
        ):
            yield send
            process.communicate()

    def _command(self, folder, command, variables):
        given = {name: self._filled(value) for name, value in self.variables.items()} | variables
        given["CREWMIND_HOOK_TIMEOUT"] = PATIENCE
        return sandboxed(command, self.machine.home, folder, given, [self.model.port, *self.ports])

    def _filled(self, text):
        return text.replace("MODEL", f"http://127.0.0.1:{self.model.port}")


class ClaudeCode(Host):
    name = "claude-code"
    command = ("claude", "-p", "--allowedTools", "mcp__crewmind,Write")
    variables = {
        "ANTHROPIC_BASE_URL": "MODEL",
        "ANTHROPIC_API_KEY": "dummy",
        **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"), "1"),
    }

    def search(self, query):
        tool = "mcp__crewmind__search_memory"
        return Call("ToolSearch", {"query": f"select:{tool}"}), Call(tool, {"query": query})

    def write(self, file, text):
        return Call("Write", {"file_path": str(file), "content": text})


class Codex(Host):
    name = "codex"
    command = ("codex", "exec", "--sandbox", "danger-full-access")  # It is in a sandbox already.
    variables = {"SCRIPTED_KEY": "dummy"}
    settings = {
        ".codex/config.toml": """model_provider = "scripted"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 120000
analytics = {enabled = false}

[model_providers.scripted]
name = "scripted"
base_url = "MODEL/v1"
env_key = "SCRIPTED_KEY"
"""
    }

    def set_up(self, admin):
        """Trusts the hooks through the interface that its terminal uses for /hooks."""
        super().set_up(admin)
        with self.app_server(self.machine.home) as call:
            [found] = call("hooks/list", cwds=[str(self.machine.home)])["data"]
            trust = {each["key"]: {"trusted_hash": each["currentHash"]} for each in found["hooks"]}
            call("config/batchWrite", edits=[{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trust}])

    @contextmanager
    def app_server(self, folder):
        def call(method, until=None, **parameters):
            def is_awaited(line):
                return line.get("method") == until and (bool(until) or line.get("id") == method)

            line = send({"id": method, "method": method, "params": parameters}, is_awaited)
            return line["params" if until else "result"]

        with self.running(folder, "codex", "app-server") as send:
            call("initialize", clientInfo={"name": "test", "version": "1"})
            yield call

    def search(self, query):
        return (Call("exec", f"text(await tools.mcp__crewmind__search_memory({json.dumps({'query': query})}))"),)

    def write(self, file, text):
        patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch"
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")


class GeminiCli(Host):
    name = "gemini-cli"
    command = ("gemini", "--model", "gemini-2.5-flash", "--yolo")
    variables = {"GOOGLE_GEMINI_BASE_URL": "MODEL", "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    settings = {
        ".gemini/settings.json": json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False},
            }
        )
    }

    def search(self, query):
        return (Call("mcp_crewmind_search_memory", {"query": query}),)

    def write(self, file, text):
        return Call("write_file", {"file_path": str(file), "content": text})


class OpenCode(Host):
    name = "opencode"
    command = ("opencode", "run")
    variables = {
        "ANTHROPIC_API_KEY": "dummy",
        "npm_config_offline": "true",
        **{
            f"OPENCODE_DISABLE_{each}": "1"
            for each in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        },
    }
    settings = {
        ".config/opencode/opencode.json": json.dumps(
            {
                "model": "anthropic/claude-sonnet-4-5",
                "share": "disabled",
                "provider": {"anthropic": {"options": {"baseURL": "MODEL/v1"}}},
            }
        )
    }

    def search(self, query):
        return (Call("crewmind_search_memory", {"query": query}),)

    def write(self, file, text):
        return Call("write", {"filePath": str(file), "content": text})


HOSTS = {each.name: each for each in (ClaudeCode, Codex, GeminiCli, OpenCode)}
