"""The packages bear the number of the changelog's latest release."""

import json
import re
import tomllib

import pytest

from tests.api import ROOT, doc_page
from tests.compatibility.samples import RELEASES

pytestmark = pytest.mark.unit


def test_every_package_has_the_latest_releases_version():
    projects = [tomllib.loads((ROOT / each / "pyproject.toml").read_text())["project"] for each in (".", "client")]
    packages = [json.loads((ROOT / "typescript" / each).read_text()) for each in ("package.json", "package-lock.json")]
    tarballs = re.findall(r"crewmind-client-(.+)\.tgz", doc_page("typescript"))
    assert {each["version"] for each in projects + packages} | set(tarballs) == {RELEASES[0]}
