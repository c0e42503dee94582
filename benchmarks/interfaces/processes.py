"""The interfaces that start a process for each call: commands and hooks. Their floor is Python's own start."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.interfaces.cases import FLOOR, Case, Cases
from benchmarks.interfaces.store import SUBJECT, Store
from benchmarks.running import PROGRAM

LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
ROWS = 20


def _run(store: Store, *command: str | Path, given: str = "", expected: str = "") -> None:
    variables = os.environ | {"HOME": str(store.folder), "CREWMIND_URL": store.url, "CREWMIND_KEY": store.agent.key}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(command, input=given, env=variables, cwd=store.folder, capture_output=True, text=True)
    if done.returncode or expected not in done.stdout or "crewmind:" in done.stderr:  # A hook never fails its host.
        raise SystemExit(f"{command[1:]} failed: {done.stderr}")


@contextmanager
def commands(store: Store) -> Iterator[Cases]:
    text, documents = store.text, store.folder / "documents"
    documents.mkdir()

    def run(*arguments: str | Path, given: str = "", expected: str = "") -> None:
        _run(store, PROGRAM, *arguments, given=given, expected=expected)

    def rows() -> Path:
        with (file := store.folder / "rows.csv").open("w") as output:
            csv.writer(output).writerows([["text"], *([text()] for _ in range(ROWS))])
        return file

    def edited() -> Path:
        (documents / "guide.md").write_text(f"# Guide\n\n{text()}\n")
        return documents

    yield {
        FLOOR: Case(lambda _: _run(store, sys.executable, "-c", "pass")),
        "import the client": Case(lambda _: _run(store, sys.executable, "-c", "from crewmind_client import Client")),
        "--help": Case(lambda _: run("--help")),
        "recall": Case(lambda query: run("recall", "--", query), text),
        "remember": Case(lambda content: run("remember", "--", content), text),
        "profile": Case(lambda _: run("profile", "--subject", SUBJECT)),
        "status": Case(lambda _: run("status")),
        "audit": Case(lambda _: run("audit", store.known)),
        "mcp lists its tools": Case(lambda _: run("mcp", given=LIST_TOOLS, expected="search_memory")),
        "relay lists its tools": Case(lambda _: run("relay", "codex", given=LIST_TOOLS, expected="search_memory")),
        f"import {ROWS} rows": Case(lambda file: run("import", file), rows, ROWS),
        "sync one edit": Case(lambda folder: run("sync", folder, "--space", "private"), edited, 1),
        "export": Case(lambda _: run("export")),
    }


@contextmanager
def hooks(store: Store) -> Iterator[Cases]:
    sessions = map(str, count(1))
    _run(store, PROGRAM, "connect", "claude-code", "--space", "private", "--write")

    def hook(name: str, session: str = "0", **fields: str) -> None:
        event = {"hook_event_name": name, "session_id": session, "cwd": str(store.folder), **fields}
        _run(store, PROGRAM, "hook", "claude-code", given=json.dumps(event))

    def prompted() -> str:
        hook("UserPromptSubmit", session := next(sessions), prompt=store.text())
        return session

    yield {
        FLOOR: Case(lambda _: _run(store, sys.executable, "-c", "pass")),
        "SessionStart": Case(lambda session: hook("SessionStart", session, source="startup"), lambda: next(sessions)),
        "UserPromptSubmit": Case(lambda prompt: hook("UserPromptSubmit", prompt=prompt), store.text),
        "Stop": Case(lambda reply: hook("Stop", last_assistant_message=reply), store.text),
        "SessionEnd": Case(lambda session: hook("SessionEnd", session), prompted),
    }
