"""What hooks keep on disk. Only its owner can read it, git passes over it, and no file is seen half written."""

import hashlib
import json
import os
import time
from pathlib import Path


def state_folder() -> Path:
    """It goes by HOME alone, since hosts pass few other variables on to what they start."""
    return Path.home() / ".crewmind-hooks"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def keep(path: Path, value: object) -> None:
    """Writes JSON to a file in the state folder."""
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (ignored := state_folder() / ".gitignore").exists():  # Some people's home is a repository.
        replace(ignored, "*\n")
    for folder in reversed(path.relative_to(state_folder()).parents):
        (state_folder() / folder).mkdir(mode=0o700, exist_ok=True)
    replace(path, json.dumps(value))


def replace(path: Path, text: str, mode: int = 0o600) -> None:
    partial = path.with_name(f".partial-{os.urandom(8).hex()}")  # tempfile takes a tenth of a hook's time to import.
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
        partial.chmod(mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def age(path: Path) -> float:
    """In seconds. Infinite if another hook has just removed it."""
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return float("inf")
