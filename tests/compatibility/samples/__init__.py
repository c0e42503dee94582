"""What releases published and stored. Once made, a sample never changes."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent


def saved_with(sample):
    """An agent's key, the audit chain's head, the export's lines and the API's answers, from when it was made."""
    return json.loads(sample.with_suffix(".json").read_text())
