"""Runs each page's examples in order, as its reader would, and looks for the output that the page shows."""

import os
import re
import subprocess
import sys

import pytest

from crewmind_client import Client
from tests.api import ROOT, doc_page
from tests.client.model import call, prompt

PAGES = [
    "quickstart",
    "assistant",
    "crew",
    "poisoned-memory",
    "client",
    "tools",
    "mcp",
    "langgraph",
    "crewai",
    "openai-agents",
    "chat",
    "patterns",
]
BLOCK = re.compile(r"(?:<!-- (.*?) -->\n)?^```(\w+)\n((?s:.*?))^```$", re.MULTILINE)


def script(request):
    last = (request.get("messages") or request["input"])[-1]
    if last.get("role") == "user" and last["content"] == "Remember that I am vegetarian.":
        return [call("add_memory", content="Dana is vegetarian.")]
    if last.get("content") == "What is my diet?" and "Dana is vegetarian." in prompt(request):
        return "You are vegetarian."
    return "Noted."


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_do_what_the_page_says(page, request, shell, model, admin, operator, tmp_path):
    python = request.getfixturevalue("frameworks") / "python" if page == "crewai" else sys.executable
    commands, program, shown = [], [], []
    for note, language, code in BLOCK.findall(doc_page(page)):
        if note == "as the operator":
            commands.append(f"own=$CREWMIND_KEY CREWMIND_KEY=$OPERATOR_KEY\n{code}CREWMIND_KEY=$own")
        elif note != "not run":  # Those install or start something, which other tests do in their own way.
            {"sh": commands, "python": program, "text": shown}[language].append(code)
    (tmp_path / "page.py").write_text("\n".join(program))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    model.script = script
    done = subprocess.run(
        ["sh", "-ec", "\n".join([*commands, '"$PYTHON" page.py'])],
        env=shell | {"CREWMIND_KEY": admin.key, "OPERATOR_KEY": operator.key, "PYTHON": os.fspath(python)},
        cwd=tmp_path,
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert shown
    assert set("".join(shown).splitlines()) - set(done.stdout.splitlines()) == set(), done.stdout


def test_the_client_page_names_every_call():
    page = doc_page("client")
    assert [name for name in vars(Client) if name[0] != "_" and not re.search(rf"[`(]{name}\b", page)] == []


def test_the_terminal_agent_is_under_100_lines():
    assert len((ROOT / "examples" / "terminal_agent.py").read_text().splitlines()) < 100
