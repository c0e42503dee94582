"""What releases published and stored. Once made, a sample never changes."""

import json
import re
import tarfile
from pathlib import Path

from tests.api import ROOT

FOLDER = Path(__file__).parent
RELEASES = re.findall(r"^## (\d\S+)$", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
"""The latest first."""


def saved_with(sample):
    """An agent's key, the audit chain's head, the export's lines and the API's answers, from when it was made."""
    return json.loads(sample.with_suffix(".json").read_text())


def unpacked(sample, home):
    """A home as its release left it, with Neo4j's own files."""
    with tarfile.open(sample) as archive:
        archive.extractall(home, filter="data")
    return home
