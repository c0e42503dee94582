"""The packed tarball, installed in another folder as a user would, against the real server and the real AI SDK."""

import os
import re
import shutil
import subprocess

import pytest

import hatch_build
from tests.api import ROOT, contents
from tests.client.test_docs import BLOCK
from tests.servers import environment

PACKAGE = ROOT / "typescript"
GUIDE = "".join(
    code for _, kind, code in BLOCK.findall((ROOT / "docs/using/typescript.md").read_text()) if kind == "ts"
)
BORROWED = ("ai", "@types/node", "typescript")
"""Linked from the checkout, so that they are the versions in its lock file."""


def run(folder, *command, **settings):
    shell = environment(**settings)
    shell["PATH"] = f"{hatch_build.node() / 'bin'}{os.pathsep}{shell['PATH']}"
    done = subprocess.run(command, cwd=folder, env=shell, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = shutil.copytree(PACKAGE / "tests", tmp_path_factory.mktemp("typescript") / "app")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "guide.ts").write_text(GUIDE)
    run(folder, ROOT / "scripts/pack-typescript", ".")
    [tarball] = folder.glob("*.tgz")
    run(folder, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", tarball)
    for name in BORROWED:
        (link := folder / "node_modules" / name).parent.mkdir(exist_ok=True)
        link.symlink_to(PACKAGE / "node_modules" / name)
    return folder


def test_its_types_fit_its_tests_and_its_guide(app):
    options = "--noEmit --strict --skipLibCheck --module nodenext --types node --allowImportingTsExtensions"
    run(app, "node", "node_modules/typescript/bin/tsc", *options.split(), *app.glob("*.ts"))


@pytest.mark.parametrize("file", sorted(each.name for each in (PACKAGE / "tests").glob("*.test.ts")))
def test_its_own_tests_pass(file, app, admin):
    report = run(app, "node", "--test", "--test-reporter=tap", file, url=admin.server.url, key=admin.key)
    assert f"# pass {(app / file).read_text().count(chr(10) + 'test(')}\n" in report


def test_the_guide_prints_what_it_says(app, ada):
    printed = run(app, "node", "guide.ts", url=ada.server.url, key=ada.key)
    assert printed.splitlines() == re.findall(r"console\.log\(.*\); // (.*)", GUIDE)
    assert "the oven is broken." in contents(ada.memories(subject="dana"))


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (PACKAGE / "package-lock.json").read_text()
