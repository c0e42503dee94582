"""Counting tokens as a language model would."""

from pathlib import Path

from tokenizers import Tokenizer

from crewmind.core.text_caches import text_cache
from crewmind.nlp.models.hub import model_file

_LONGEST_CACHED = 600


class TokenCounter:
    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face repository, a folder that holds a `tokenizer.json`, or such a file."""
        path = Path(name).expanduser()
        file = path / "tokenizer.json" if path.is_dir() else path
        self._tokenizer = Tokenizer.from_file(str(file) if file.exists() else model_file(name, "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def count(self, text: str) -> int:
        # Only the batch calls let other threads run meanwhile.
        return len(self._tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])

    def count_recurring(self, text: str) -> int:
        """For a context, which quotes many of the same lines from one turn to the next."""
        return _cached_count(self, text) if len(text) <= _LONGEST_CACHED else self.count(text)


_cached_count = text_cache(5_000)(TokenCounter.count)
