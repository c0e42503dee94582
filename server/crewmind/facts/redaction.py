"""Takes a forgotten fact out of the tags and metadata of the memory that stays."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from crewmind.nlp.text.own_text import sentence_spans
from crewmind.nlp.text.terms import words

STEM = 5
"""Words are compared by so many letters, so that the tag "allergy" is found in "allergic"."""
_ADAPTERS = {"langgraph": ["value"], "crewai": ["metadata", "categories"], "item": ["content"], "sync": []}
"""The fields of each adapter's record that are its user's. The others say where it belongs and who may see it."""


class Redaction:
    """`tellings` are the fact's wordings. A word that is also in what `stays` tells nothing of it."""

    def __init__(self, tellings: Sequence[str], stays: Iterable[str]) -> None:
        self._tellings = tellings
        self._words = _stems(" ".join(tellings))
        self._own_words = self._words - _stems(" ".join(stays))

    def tags(self, tags: Sequence[str]) -> list[str]:
        return [tag for tag in tags if not self._tells(tag)]

    def metadata(self, value: Any, only: Sequence[str] | None = None) -> Any:
        match value:
            case dict() if only is not None:
                return value | {name: self.metadata(value[name]) for name in only if name in value}
            case dict():
                kept = ((name, each) for name, each in value.items() if not (each is True and self._tells(name)))
                return {name: self.metadata(each, _ADAPTERS.get(name)) for name, each in kept}
            case list():
                return [rest for each in value if (rest := self.metadata(each)) or rest == each]
            case str():
                return self._text(value)
        return None if type(value) in (int, float) and self._tells(str(value)) else value

    def may_tell(self, *values: object) -> bool:
        return not self._own_words.isdisjoint(_stems(json.dumps(values, ensure_ascii=False)))

    def _text(self, text: str) -> str:
        rest = text
        for telling in self._tellings:
            rest = re.sub(rf"(?<!\w){re.escape(telling)}(?!\w)[ ,;]*", "", rest, flags=re.IGNORECASE)
        for span in reversed(sentence_spans(rest)):
            if self._tells(span.of(rest)):
                rest = rest[: span.start] + rest[span.end :].lstrip(" ")
        return text if rest == text else rest.strip()

    def _tells(self, text: str) -> bool:
        """It says part of the fact, and nothing else."""
        found = _stems(text)
        return found <= self._words and not found.isdisjoint(self._own_words)


def _stems(text: str) -> set[str]:
    return {word[:STEM] if word.isalpha() else word for word in words(re.sub(r"[\W_]+", " ", text))}
