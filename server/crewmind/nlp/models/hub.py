"""Model files from the Hugging Face hub. It is not asked about a cached file, so a second start needs no network."""

import logging
import tomllib
from importlib.resources import files
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

from crewmind_graph.local.files import checksum_of

logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)  # Four lines for each retry.

PINNED = tomllib.loads(files(__package__).joinpath("pinned.toml").read_text())


def model_file(name: str, filename: str) -> str:
    """The file's local path. A default model's file is checked, and fetched again if it is damaged."""
    if name not in PINNED:
        return cached_file(name, filename) or hf_hub_download(name, filename)
    pin, cached = PINNED[name], cached_file(name, filename)
    if cached and checksum_of(cached) == pin["checksums"][filename]:
        return cached
    for is_retry in (False, True):
        path = hf_hub_download(pin["repository"], filename, revision=pin["revision"], force_download=is_retry)
        if checksum_of(path) == pin["checksums"][filename]:
            return path
        Path(path).unlink(missing_ok=True)  # Even a forced download leaves a link to the wrong file in place.
    raise OSError(f"{filename} of {pin['repository']} does not match its pinned checksum")


def cached_file(name: str, filename: str) -> str | None:
    """Unchecked. A copy from the main branch is as good as one from the pinned revision, if its checksum agrees."""
    pin = PINNED.get(name, {"repository": name, "revision": "main"})
    paths = (try_to_load_from_cache(pin["repository"], filename, revision=each) for each in (pin["revision"], "main"))
    return next((path for path in paths if isinstance(path, str)), None)


def fetch_if_unknown(repository: str, filename: str) -> bool:
    """For a file that a model may lack, which the cache also records. Returns whether it was fetched just now."""
    if try_to_load_from_cache(repository, filename) is not None:
        return False
    try:
        return bool(hf_hub_download(repository, filename))
    except RemoteEntryNotFoundError:
        return False
    except LocalEntryNotFoundError as error:
        if not (isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404):
            raise OSError(f"the cache may lack {filename} of {repository}, and the hub cannot be asked") from error
        _record_absence(repository, filename)
        return False


def _record_absence(repository: str, filename: str) -> None:
    """The library does so for the hub's own 404, but not for a mirror's."""
    if isinstance(config := try_to_load_from_cache(repository, "config.json"), str):
        snapshot = Path(config).parent
        (absent := snapshot.parents[1] / ".no_exist" / snapshot.name).mkdir(parents=True, exist_ok=True)
        (absent / filename).touch()


def awaits_download(name: str) -> bool:
    """A request that can do without the model then does, and leaves the download to a worker."""
    return name in PINNED and bool(missing_files(name))


def missing_files(name: str) -> list[str]:
    """Of a default model."""
    needed = PINNED[name]["checksums"].keys() - PINNED[name].get("only_for_gpu", ())
    return [file for file in needed if not cached_file(name, file)]
