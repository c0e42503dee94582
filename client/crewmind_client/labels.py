"""Tags by which an adapter finds its records again."""

import hashlib
import json


def path_tag(framework: str, *path: object) -> str:
    """A digest: it fits a tag whatever the path's length, and no two paths share one however their parts are cut."""
    return f"{framework}:{hashlib.sha256(json.dumps(path).encode()).hexdigest()[:32]}"
