"""Turns text in any script into index terms, the same way for memories and for queries."""

import unicodedata
from base64 import b32encode
from collections.abc import Iterator
from hashlib import blake2b

import regex
from Stemmer import Stemmer

from crewmind.core.text_caches import text_cache
from crewmind.nlp.text.vocabulary import BASE_FORMS, STOP_WORDS

# Hangul has spaces, but its particles attach to the word, so it needs n-grams too.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Khmer}\p{Lao}\p{Myanmar}\p{Tibetan}"

TERM_WIDTH = 8

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_WORD = rf"{_LETTER}++(?:'{_LETTER}++)*+"
_TOKEN = regex.compile(
    rf"(?P<unspaced>[[{UNSPACED}]&&[\p{{L}}\p{{N}}\p{{M}}]]++)"
    rf"|(?P<spaced>(?:(?<![\w.\-])(?:--?|__?|[.#@$]))?{_WORD}(?:(?:://|::|__|[\-_./\\:@+#&=]){_WORD})*+"
    r"(?:(?:\+\+?|\#|__)(?!\w))?)"
    r"|(?P<emoji>\p{Regional_Indicator}{2}|\p{Extended_Pictographic})",
    regex.V1,
)
_PLAIN_WORD = regex.compile(_WORD, regex.V1)
_PATH_SEPARATOR = regex.compile(r"[/\\:@=&]+")
_DOTTED = regex.compile(r"\.(?=\p{L})")
_HUMP = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{N}+")
_CODE = regex.compile(r"[\d_./:@#+\\]|^--|^\p{Ll}+\p{Lu}")
_PROSE = regex.compile(r"\d\d?(?:\p{L}{1,2}|[\-']\p{L}.*)?|(?:19|20)\d\ds?|(?:\p{L}\.)+\p{L}|and/or")
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$")
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]")
# Normalising sorts each run of marks in quadratic time, and no script needs a long one.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]+")
# Marks that writers leave out at will. Those of Indic scripts, Thai and kana spell the word, so they stay.
_OPTIONAL_MARKS = regex.compile(
    r"[[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670]&&\p{M}]|\u0640", regex.V1
)
# Joiners, selectors and skin tones, and two honorific ligatures that would each expand to a sentence.
_INVISIBLE = regex.compile(r"[\ufdfa\ufdfb\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff\U0001f3fb-\U0001f3ff\p{Cs}]")
_PUNCTUATION = {0x2019: "'", 0x02BC: "'", 0x2010: "-", 0x2011: "-"}
_UNDECOMPOSED = {0xF8: "o", 0x142: "l", 0x111: "d", 0x131: "i", 0xE6: "ae", 0x153: "oe", 0xF0: "d", 0xFE: "th"}
_STEMMERS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
)
_LONGEST_CACHED = 48
_LONGEST_WORD = 40


def terms(text: str) -> list[str]:
    """The text's index terms, in order and with repeats. Each is an opaque hash: `TERM_WIDTH` of [a-z0-9]."""
    found: list[str] = []
    for run in text.split():
        found += _cached_terms(run) if len(run) <= _LONGEST_CACHED else map(_hashed, _words(run))
    return found


def words(text: str) -> list[str]:
    """What `terms` hashes: folded stems without stop words, and each identifier both whole and in parts."""
    found: list[str] = []
    for run in text.split():
        found += _cached_words(run) if len(run) <= _LONGEST_CACHED else _words(run)
    return found


def identifier_terms(text: str) -> list[str]:
    """The distinct terms that stand for a whole identifier or long number."""
    tokens = (token["spaced"] for token in _TOKEN.finditer(_normalised(text)))
    wholes = (next(_whole_and_parts(token), "") for token in tokens if token and _is_code(token))
    return list(dict.fromkeys(_hashed(whole) for whole in wholes if whole))


def fold(text: str) -> str:
    """The text without differences of case, width or optional diacritics."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", _normalised(text).casefold())
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed).translate(_UNDECOMPOSED))


@text_cache(50_000)
def _cached_terms(run: str) -> tuple[str, ...]:
    return tuple(map(_hashed, _cached_words(run)))


@text_cache(50_000)
def _cached_words(run: str) -> tuple[str, ...]:
    return tuple(_words(run))


def _is_code(token: str) -> bool:
    """Small numbers, years and abbreviations look like identifiers, but name nothing on their own."""
    return bool(_CODE.search(token)) and not _PROSE.fullmatch(token)


def _hashed(word: str) -> str:
    return b32encode(blake2b(word.encode(), digest_size=5).digest()).decode().lower()


def _normalised(text: str) -> str:
    if text.isascii():
        return text
    visible = _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", visible).translate(_PUNCTUATION)


def _words(run: str) -> Iterator[str]:
    for token in _TOKEN.finditer(_normalised(run)):
        if token.lastgroup == "spaced":
            yield from _whole_and_parts(token[0])
        elif token.lastgroup == "unspaced":
            yield from _grams(token[0])
        else:
            yield token[0]


def _grams(run: str) -> Iterator[str]:
    """Pairs of characters, and single ones where one can be a word."""
    characters = _CHARACTER.findall(run)
    for index, character in enumerate(characters):
        if len(characters) == 1 or _IDEOGRAPH.match(character):
            yield character
        if index + 1 < len(characters):
            yield character + characters[index + 1]


def _whole_and_parts(token: str) -> Iterator[str]:
    parts = _PLAIN_WORD.findall(token)
    if parts != [token]:
        # `orders/ORD-4821.json` must also be found by `ORD-4821.json` and by `ORD-4821`.
        segments = _PATH_SEPARATOR.split(token)
        names = [name for segment in segments for name in _DOTTED.split(segment)]
        for compound in dict.fromkeys([token, *segments, *names, token.lstrip("-_.#@$")]):
            if compound and not _PLAIN_WORD.fullmatch(compound):
                yield _CLITIC.sub("", fold(compound))
    for part in parts:
        yield from _stems(part)
        if part.isascii() and len(part) <= _LONGEST_WORD:
            yield from _humps(part)


def _humps(word: str) -> Iterator[str]:
    """The pieces of `getUserId` or `E1042`. Those of a hexadecimal digest would be noise."""
    humps = _HUMP.findall(word)
    if "'" not in word and 1 < len(humps) <= (6 if word.isalpha() else 2):
        for hump in humps:
            if len(hump) > 1:
                yield from _stems(hump)


def _stems(written: str) -> Iterator[str]:
    folded = fold(written)
    if folded.endswith("n't"):
        return
    is_acronym = len(written) > 1 and written.isupper()  # "US" and "IT" are not "us" and "it".
    pieces = _CLITIC.sub("", folded).split("'")
    for piece in pieces:
        if piece and (is_acronym or piece not in STOP_WORDS) and (len(piece) > 1 or len(pieces) == 1):
            yield _stem(piece)


def _stem(word: str) -> str:
    if len(word) > _LONGEST_WORD or any(map(str.isdigit, word)):
        return word
    language = next((name for first, last, name in _STEMMERS if first <= word[0] <= last), "english")
    # A stemmer is cheap to make and must not be shared between threads.
    return str(Stemmer(language, 0).stemWord(BASE_FORMS.get(word, word))) or word
