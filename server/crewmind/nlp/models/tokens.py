"""Counting tokens as a language model would."""

from pathlib import Path

from tokenizers import Tokenizer

from crewmind.kit.text_caches import text_cache
from crewmind.nlp.models.hub import model_file

_LONGEST_CACHED = 600
"""A context quotes many of the same lines from one turn to the next."""


class TokenCounter:
    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face repository, a folder that holds a `tokenizer.json`, or such a file."""
        path = Path(name).expanduser()
        file = path / "tokenizer.json" if path.is_dir() else path
        self._tokenizer = Tokenizer.from_file(str(file) if file.exists() else model_file(name, "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def count(self, text: str) -> int:
        return (_cached_count if len(text) <= _LONGEST_CACHED else _count)(self._tokenizer, text)


def _count(tokenizer: Tokenizer, text: str) -> int:
    # Only the batch calls let other threads run meanwhile.
    return len(tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])


_cached_count = text_cache(5_000)(_count)
