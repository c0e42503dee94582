"""Tells a question's language by its function words, and leaves those out, as the index does with English ones.

Otherwise "das" is the only word that a German question shares with some memory, which then wins on keywords. A word
is left out only in its own language, since "die" and "son" mean something in English.
"""

import tomllib
from importlib.resources import files

from crewmind.nlp.text.terms import fold
from crewmind.nlp.text.vocabulary import STOP_WORDS

_LISTS = tomllib.loads(files(__package__).joinpath("function_words.toml").read_text(encoding="utf-8"))
_LANGUAGES = [frozenset(fold(words).split()) for words in _LISTS["languages"].values()]
_ALSO_IN_ENGLISH = frozenset(_LISTS["also_in_english"].split())
_PUNCTUATION = '¿¡?!.,;:"«»„“”()'


def without_function_words(question: str) -> str:
    """Unchanged if it may be English, or has no other words."""
    written = question.split()
    plain = [_plain(word, is_first=index == 0) for index, word in enumerate(written)]
    distinct = set(plain)
    language = max(_LANGUAGES, key=lambda words: len(words & distinct))
    signs = (distinct & language).difference(_ALSO_IN_ENGLISH, STOP_WORDS)
    has_english = not (distinct - language).isdisjoint(STOP_WORDS)
    if has_english or not signs or len(distinct & language) + ("?" in question) < 2:
        return question
    return " ".join(word for word, bare in zip(written, plain, strict=True) if bare not in language) or question


def _plain(word: str, is_first: bool) -> str:
    """Empty for a name or an acronym, such as "Los Angeles" or "MIT"."""
    bare = word.strip(_PUNCTUATION)
    return fold(bare) if bare.islower() or (is_first and bare.istitle()) else ""
