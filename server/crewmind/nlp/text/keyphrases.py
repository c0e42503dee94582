"""Finds the names and identifiers in a text by their shape, with no model."""

from collections.abc import Iterator

import regex

from crewmind.nlp.text.terms import UNSPACED, fold
from crewmind.nlp.text.vocabulary import MONTHS, OPENERS, PARTICLES, STOP_WORDS, WEEKDAYS

MAX_KEYPHRASES = 32
_LONGEST = 120

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"{_LETTER}++(?:(?:://|::|[\-_./@&'’]){_LETTER}++)*+(?:(?:\+\+|\#)(?!\w))?", regex.V1)
_IDENTIFIER = regex.compile(r"[_@]|://|::|^\p{Ll}+\p{Lu}|\p{L}[\-./]?\d|\d\p{L}|\p{L}{2}\.\p{Ll}{2}")
_QUANTITY = regex.compile(r"[\d.]+-?\p{L}{1,4}|\d+(?:-\p{Ll}+)+|\p{Ll}+-\d+s")
_CODE = regex.compile(r"\p{L}{2,}-\d{3,}")
_CLITIC = regex.compile(r"(?:['’](?:s|m|d|re|ve|ll)|n['’]t)$", regex.IGNORECASE)
_INFLECTED = regex.compile(r"\p{Lu}\p{Ll}{2,}(?:ing|[^l]ly|ally|[^er]ed)")
_SENTENCE_BREAK = regex.compile(r"[.!?:\n]")
_KEY_NOISE = regex.compile(r"^the\s+(?=\S)|^(?:dr|prof|mrs?|ms)\.? (?=\S+ \S)|'s$|(?<=\b\p{L})\.(?=\s|$)")
_TITLES = frozenset(("Mr", "Mrs", "Ms", "Dr", "St", "Prof"))


def find_keyphrases(text: str) -> list[str]:
    """Names and identifiers as written, in order of first mention and distinct by `keyphrase_key`."""
    found: dict[str, str] = {}
    for name in _mentions(text):
        if 1 < len(name) <= _LONGEST:
            found.setdefault(keyphrase_key(name), name)
            if len(found) == MAX_KEYPHRASES:
                break
    return list(found.values())


def keyphrase_key(name: str) -> str:
    """The form under which spellings of one name meet."""
    return _KEY_NOISE.sub("", " ".join(fold(name).split()))


def is_code(name: str) -> bool:
    """Such as ORD-4821: its shape alone makes it a name."""
    return bool(_CODE.fullmatch(name))


def _mentions(text: str) -> Iterator[str]:
    tokens = list(_TOKEN.finditer(text))
    written = {token[0] for token in tokens}
    run: list[regex.Match[str]] = []
    for token in tokens:
        word = token[0]
        is_identifier = not (word.isalpha() and (word.islower() or word.istitle())) and _is_identifier(word)
        if run and (is_identifier or not _continues(text, run[-1], token)):
            yield from _names(text, run, written)
            run = []
        if is_identifier:
            yield _CLITIC.sub("", word)
        elif run or word[0].isupper():
            run.append(token)
    yield from _names(text, run, written)


def _is_identifier(word: str) -> bool:
    return len(word) <= _LONGEST and bool(_IDENTIFIER.search(word)) and not _QUANTITY.fullmatch(word)


def _continues(text: str, last: regex.Match[str], token: regex.Match[str]) -> bool:
    if not (token[0][0].isupper() or token[0] in PARTICLES):
        return False
    gap = text[last.end() : token.start()]
    is_abbreviation = (len(last[0]) == 1 and last[0] != "I") or last[0] in _TITLES
    return gap in (" ", "- ") or (gap == ". " and is_abbreviation)


def _names(text: str, run: list[regex.Match[str]], written: set[str]) -> Iterator[str]:
    """A run of capitalised words, then the names inside it: "Lothair II of Lotharingia" also names "Lothair II"."""
    if run and _opens_sentence(text, run[0]) and _is_ordinary(text, run, written):
        run = run[1:]
    yield from _trimmed(text, run)
    start = 0
    for index, token in enumerate(run):
        if token[0].lower() == "of":
            yield from _trimmed(text, run[start:index])
            start = index + 1
    if start:
        yield from _trimmed(text, run[start:])


def _opens_sentence(text: str, token: regex.Match[str]) -> bool:
    before = text[max(0, token.start() - 6) : token.start()].rstrip(" \t\"'“‘*#->([")
    return not before or bool(_SENTENCE_BREAK.match(before[-1]))


def _is_ordinary(text: str, run: list[regex.Match[str]], written: set[str]) -> bool:
    """Whether the run's first word has its capital only because it opens a sentence."""
    is_heading = run[0].start() == 0 and text[run[-1].end() : run[-1].end() + 1] == "\n"
    if is_heading:
        return False
    word = _CLITIC.sub("", run[0][0])
    if word.lower() in OPENERS or run[0][0].lower().endswith(("n't", "n’t")):
        return True
    return len(run) == 1 and (word.lower() in written or bool(_INFLECTED.fullmatch(word)))


def _trimmed(text: str, run: list[regex.Match[str]]) -> Iterator[str]:
    kept = [index for index, token in enumerate(run) if not _is_filler(token[0])]
    if not kept:
        return
    name = _CLITIC.sub("", text[run[kept[0]].start() : run[kept[-1]].end()])
    if kept[-1] + 1 < len(run) and run[kept[-1] + 1][0] == "I" and len(run) > kept[-1] + 2:
        name += " I"  # A regnal number, as in "Charles I of England".
    if name.lower() not in MONTHS + WEEKDAYS:
        yield name


def _is_filler(word: str) -> bool:
    if len(word) > 1 and word.isupper():
        return False
    return word in PARTICLES or _CLITIC.sub("", word).lower() in STOP_WORDS
