"""Model files from the Hugging Face hub."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache


def model_file(repository: str, filename: str) -> str:
    """The file's local path. A cached file is used without asking the hub, so a second start needs no network."""
    cached = try_to_load_from_cache(repository, filename)
    return cached if isinstance(cached, str) else hf_hub_download(repository, filename)
