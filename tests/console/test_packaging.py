"""The console reaches users in the wheel, and never through git."""

import re
import subprocess
import sys
from zipfile import ZipFile

from tests.api import ROOT


def test_the_wheel_holds_the_console_and_browsers_files(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        files, page = set(wheel.namelist()), wheel.read("crewmind/app/console/static/index.html").decode()
    assets = {f"crewmind/app/console/static{path}" for path in re.findall(r'"\.(/assets/[^"]+)"', page)}
    assert any(path.endswith(".js") for path in assets)
    assert assets | {"crewmind_graph/browser/guide.html", "crewmind_graph/browser/crewmind.grass"} <= files


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (ROOT / "console" / "package-lock.json").read_text()
