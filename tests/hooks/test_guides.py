"""Runs the guides' commands as a user would, and looks for the output that they show."""

import pytest

from tests.api import ROOT, doc_page
from tests.client.test_docs import BLOCK


@pytest.mark.parametrize("page", ["coding-agents", "sync"])
def test_the_examples_do_what_the_page_says(machine, admin, page):
    blocks = [each for each in BLOCK.findall(doc_page(page)) if each[0] != "not run"]
    commands, shown = ("".join(code for _, language, code in blocks if language == each) for each in ("sh", "text"))
    printed = machine.using(admin).run("sh", "-ec", commands).stdout
    assert shown
    assert set(shown.splitlines()) - set(printed.splitlines()) == set(), printed


def test_the_readmes_set_up_works(machine, shop, admin):
    [commands] = (code for _, _, code in BLOCK.findall((ROOT / "README.md").read_text()) if "--write" in code)
    (machine.home / ".venv").symlink_to(machine.program.parents[1])
    (shop / "README.md").write_text("We deploy on Tuesdays.")
    machine.using(admin).run("sh", "-ec", commands)
    assert "We deploy on Tuesdays." in machine.session("claude-code", shop).prompt("When do we deploy?")
