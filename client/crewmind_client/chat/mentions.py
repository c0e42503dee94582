"""Whether a text speaks of a fact, by the words that set that fact apart."""

import re
from collections.abc import Iterable

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese, in which each pair of characters counts as a word."""
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{3,}}|\d\d)")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_OPENING_NAME = re.compile(r"^(?:[A-Z]\w+ )+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[\u3002\uff01\uff1f\n])")

_COMMON = """
    the and but for nor not with without from into about than then that this these those there here what when where
    which who why how all any some each every more most other only also very much many too just now always never often
    are was were been being has have had does doesn did didn don isn can cannot will would should could must may
    you your she her hers him his they them their its our one own because while since after before over instead longer
    user like love prefer preference dislike hate enjoy want need favourite favorite live work use make get say said
    tell told ask call name know think take usually really please remember forget
"""


def _stems(text: str) -> set[str]:
    return {pair or _ENDING.sub("", word) for pair, word in _WORD.findall(text.casefold())}


_COMMON_STEMS = _stems(_COMMON)


def key_words(fact: str, user: str, told_as: Iterable[str] = ()) -> set[str]:
    """Without the user's name. A fact tends to open with that, in a form that the turns which told it do not have."""
    name = "".join(_OPENING_NAME.findall(fact))
    words = _stems(fact) - _COMMON_STEMS - _stems(user)
    return words - (_stems(name) - _stems(" ".join(told_as))) or words


def mentions(text: str, words: set[str]) -> bool:
    return not words.isdisjoint(_stems(text))


def struck_out(text: str, words: set[str], notice: str) -> str:
    """The notice stands for each sentence that mentions one of the words, or for all of it if none does."""
    if not mentions(text, words):
        return notice
    sentences = _SENTENCE_END.split(text)
    return "".join(each.replace(each.strip(), notice) if mentions(each, words) else each for each in sentences)
