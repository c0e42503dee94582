"""Cuts a memory into the passages that are embedded and indexed."""

from collections.abc import Callable, Iterator

import regex

from crewmind.nlp.text.terms import UNSPACED

PASSAGE_PIECES = 240
"""The most word pieces in a passage, by estimate. Small embedders read 256."""

# A paragraph at least this long is embedded apart from the next, since a vector blurs the topics that it covers.
_OWN_PASSAGE_PIECES = 80

_PARAGRAPH_END = regex.compile(r"\n[ \t\r]*+\n\s*+")
# Of 30 awkward texts this cuts 25 rightly, as does sentencex 1.0. pysbd 0.3 cuts 24, in 200 times as long. Both cut one
# in 25 of the reader's examples otherwise than it was trained on.
_SENTENCE_END = regex.compile(
    r"""(?<!\b(?:\p{Lu}|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|No|vs|e\.g|i\.e)|^\d{1,2})\.["'”’)\]]{0,3}\s++(?!\p{Ll})"""
    r"""|[!?؟।۔]["'”’)\]]{0,3}\s++|[。！？]++[」』”）]?\s*+|\n\s*+""",
    regex.MULTILINE,
)
_CODE_BLOCK = regex.compile(r"(```.*?```\s*+)", regex.DOTALL)
_WORD_END = regex.compile(r"\s++")
# One match for each word piece that an English vocabulary is likely to need. Other alphabets go letter by letter.
_PIECE = regex.compile(
    rf"(?<![^\s(\"'])[A-Za-z][a-z]{{0,6}}+(?![0-9])|[a-z]{{3}}|[A-Z]{{2}}|[0-9]{{2}}|[{UNSPACED}]|\S"
)
_HANGUL = regex.compile(r"\p{Hangul}")


def passages(text: str) -> list[str]:
    """Stretches of the text that together cover it, cut at paragraphs if possible, else at sentences or words."""
    text = text.strip()
    most_pieces = len(text) if text.isascii() else 3 * len(text)
    if most_pieces <= PASSAGE_PIECES or _pieces(text) <= PASSAGE_PIECES:
        return [text]
    found: list[str] = []
    current, size = "", 0
    paragraphs = list(_split(text, _PARAGRAPH_END))
    for index, paragraph in enumerate(paragraphs):
        # Writers put the conclusion last, so it is never diluted by what comes before.
        is_last = index == len(paragraphs) - 1
        if size >= (_OWN_PASSAGE_PIECES // 4 if is_last else _OWN_PASSAGE_PIECES):
            found.append(current)
            current, size = "", 0
        for unit, pieces in _units(paragraph, (_SENTENCE_END, _WORD_END)):
            if size + pieces > PASSAGE_PIECES:
                found.append(current)
                current, size = "", 0
            current, size = current + unit, size + pieces
    return [stripped for passage in [*found, current] if (stripped := passage.strip())]


def sentences(text: str) -> list[str]:
    """The text's sentences, in order. A line break also ends one."""
    return [stripped for sentence in _split(text, _SENTENCE_END) if (stripped := sentence.strip())]


def excerpt(text: str, worth: Callable[[str], float], most: int) -> str:
    """The run of whole sentences, of at most so many characters, that is worth most. It is exactly as written."""
    if len(text) <= most:
        return text
    units = [
        unit
        for block in filter(None, _CODE_BLOCK.split(text))
        for unit in ([block] if block.startswith("```") and len(block) <= most else _short_units(block, most))
    ]
    runs = []
    for start in range(len(units)):
        end, size = start, 0
        while end < len(units) and (size := size + len(units[end])) <= most:
            end += 1
        runs.append("".join(units[start : max(end, start + 1)]).strip("\n").rstrip())
        if end == len(units):
            break
    return max(filter(str.strip, runs), key=worth, default=text[:most])


def _short_units(text: str, most: int) -> Iterator[str]:
    for sentence in _split(text, _SENTENCE_END):
        words = [sentence] if len(sentence) <= most else _split(sentence, _WORD_END)
        yield from (word[start : start + most] for word in words for start in range(0, len(word), most))


def _pieces(text: str) -> int:
    # A Hangul syllable is spelt out as up to three letters.
    return len(_PIECE.findall(text)) + (0 if text.isascii() else 2 * len(_HANGUL.findall(text)))


def _split(text: str, boundary: regex.Pattern[str]) -> Iterator[str]:
    start = 0
    for match in boundary.finditer(text):
        yield text[start : match.end()]
        start = match.end()
    if start < len(text):
        yield text[start:]


def _units(text: str, boundaries: tuple[regex.Pattern[str], ...]) -> Iterator[tuple[str, int]]:
    """The largest stretches that each fit a passage, with their sizes."""
    pieces = _pieces(text)
    if pieces <= PASSAGE_PIECES:
        yield text, pieces
    elif boundaries:
        for part in _split(text, boundaries[0]):
            yield from _units(part, boundaries[1:])
    else:
        step = PASSAGE_PIECES // 3
        for start in range(0, len(text), step):
            yield text[start : start + step], _pieces(text[start : start + step])
