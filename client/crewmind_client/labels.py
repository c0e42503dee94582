"""Tags by which an adapter finds its records again."""

import hashlib
import json
import re


def path_tag(framework: str, *path: object) -> str:
    """A digest: it fits a tag whatever the path's length, and no two paths share one however their parts are cut."""
    return f"{framework}:{hashlib.sha256(json.dumps(path).encode()).hexdigest()[:32]}"


def is_path_tag(framework: str, tag: str) -> bool:
    return re.fullmatch(f"{framework}:[0-9a-f]{{32}}", tag) is not None
