"""Runs the examples of the server's pages, and holds their links against the files."""

import json
import os
import re
import subprocess
import sys

import pytest
from graphql import parse, validate

from tests.api import ROOT, doc_page, public_schema
from tests.client.test_docs import BLOCK
from tests.servers import COMMAND, environment

PAGES = [
    "api",
    "provenance",
    "audit",
    "evidence",
    "lifecycle",
    "data",
    "importing",
    "ranking",
    "facts",
    "entities",
    "secrets",
]


def page(name):
    return doc_page(name)


def shown_part(actual, shown):
    """What the page shows of a result: it may leave fields out, and no item of a list."""
    if isinstance(actual, dict):
        return {name: shown_part(actual[name], value) for name, value in shown.items()}
    if isinstance(actual, list) and len(actual) == len(shown):
        return list(map(shown_part, actual, shown))
    return actual


def named_ids(value):
    for name, item in value.items() if isinstance(value, dict) else ():
        first = item[0] if isinstance(item, list) and item else item
        if isinstance(first, dict) and "id" in first:
            yield name, first["id"]
        yield from named_ids(first)


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_do_what_the_page_says(name, admin, operator, tmp_path):
    agents, known, result = {}, {}, None
    assert BLOCK.search(page(name)), "No example was found."
    for _, language, code in BLOCK.findall(page(name)):
        if language == "sh":
            key = operator.key if "crew create" in code else admin.key
            shell = environment(url=admin.server.url, key=key, home=tmp_path)
            shell["PATH"] = f"{COMMAND.parent}{os.pathsep}{shell['PATH']}"
            done = subprocess.run(
                ["sh", "-ec", code], env=shell, cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert (done.returncode, '"errors"' in done.stdout) == (0, False), done.stdout + done.stderr
        elif language == "json":
            assert shown_part(result, json.loads(code)) == json.loads(code)
        elif "subscription" in code:
            assert validate(public_schema(), parse(code)) == []
        else:
            who = re.match(r"# as (\w+)", code)[1]
            if who not in agents:
                agents[who] = admin.add_agent(who, who.upper() if who in ("curator", "auditor") else "MEMBER")
            result = agents[who].send(code, **{each: known[each] for each in re.findall(r"\$(\w+)", code)})
            known |= dict(named_ids(result))


def test_every_link_leads_somewhere():
    for file in (*ROOT.glob("*.md"), ROOT / "training/README.md", *(ROOT / "docs").rglob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", file.read_text()):
            target = file.parent / path if path else file
            assert target.exists(), (file.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    file.name,
                    anchor,
                )


def test_the_readmes_program_runs(ada):
    [code] = (code for _, language, code in BLOCK.findall((ROOT / "README.md").read_text()) if language == "python")
    subprocess.run([sys.executable, "-c", code], env=environment(url=ada.server.url, key=ada.key), check=True)
    assert ada.memories("status suspect content", spaces=["private"], statuses=["ACTIVE", "QUARANTINED"]) == [
        {"status": "QUARANTINED", "suspect": False, "content": "Throttle the crawler to 8 calls a second."},
        {"status": "ACTIVE", "suspect": False, "content": "Throttle the crawler to 1 call a second."},
    ]
