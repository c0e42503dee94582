"""Model files from the Hugging Face hub. It is not asked about a cached file, so a second start needs no network."""

import hashlib
import logging
import tomllib
from importlib.resources import files
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)  # Four lines for each retry.

PINNED = tomllib.loads(files(__package__).joinpath("pinned.toml").read_text())


def model_file(name: str, filename: str) -> str:
    """The file's local path. A default model's file is checked, and fetched again if it is damaged."""
    if name not in PINNED:
        return cached_file(name, filename) or hf_hub_download(name, filename)
    pin, cached = PINNED[name], cached_file(name, filename)
    if cached and _sha256(cached) == pin["checksums"][filename]:
        return cached
    for is_retry in (False, True):
        path = hf_hub_download(pin["repository"], filename, revision=pin["revision"], force_download=is_retry)
        if _sha256(path) == pin["checksums"][filename]:
            return path
        Path(path).unlink(missing_ok=True)  # Even a forced download leaves a link to the wrong file in place.
    raise OSError(f"{filename} of {pin['repository']} does not match its pinned checksum")


def cached_file(name: str, filename: str) -> str | None:
    """Unchecked. A copy from the main branch is as good as one from the pinned revision, if its checksum agrees."""
    pin = PINNED.get(name, {"repository": name, "revision": "main"})
    paths = (try_to_load_from_cache(pin["repository"], filename, revision=each) for each in (pin["revision"], "main"))
    return next((path for path in paths if isinstance(path, str)), None)


def missing_files(name: str) -> list[str]:
    """Of a default model."""
    needed = PINNED[name]["checksums"].keys() - PINNED[name].get("only_for_gpu", ())
    return [file for file in needed if not cached_file(name, file)]


def _sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
