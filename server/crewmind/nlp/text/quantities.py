"""The numbers, dates and times in a text, the same however they are written."""

import re
from decimal import Decimal

from crewmind.nlp.text.terms import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905

_SPELT = (
    {word: number for number, word in enumerate(_SMALL)}
    | {word: 10 * number for number, word in enumerate(_TENS, 2)}
    | {word: number for number, word in enumerate(_ORDINALS, 1)}
    | {"twice": 2, "dozen": 12}
)
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9, "bn": 10**9}
_MONTH_NAMES = {name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}

_SPELT_NUMBER = re.compile(
    rf"\b(?:({'|'.join(_TENS)})[- ](?=(?:{'|'.join([*_SMALL[1:10], *_ORDINALS[:9]])})\b))?({'|'.join(_SPELT)})\b"
)
_NOT_A_COUNT = re.compile(r"\b(?:(?:per|a|each|every) second|(?:no|the|this|that|which) one)\b")
_THOUSANDS = re.compile(r"(?<=\d)[,\u202f'](?=\d{3}\b)")
_SCALED = re.compile(r"\b(\d{1,12}(?:\.\d{1,6})?|a(?= ))(?: (hundred|thousand|million|billion)|(k|bn))\b")
_MILLIONS = re.compile(r"(?<=[$€£¥])(\d{1,12}(?:\.\d{1,6})?)(m)\b")
_CLOCK = re.compile(r"\b(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b|\b(\d\d?):(\d\d)\b")
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTH_NAMES)})\b")
_MODAL_MAY = re.compile(r"(?<!\d )(?<!\d(?:st|nd|rd|th) )(?<!\b(?:of|in|by) )\bmay\b(?! (?:the )?\d)")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})s?\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def quantities(text: str) -> set[str]:
    """`9 May`, `May 9th` and `9/5` all give 9 and 5; `$4k` and `four thousand dollars` both give 4000."""
    plain = _NOT_A_COUNT.sub(" ", _THOUSANDS.sub("", fold(text)))
    plain = _SPELT_NUMBER.sub(lambda found: str(_SPELT.get(found[1], 0) + _SPELT[found[2]]), plain)
    plain = _MILLIONS.sub(_multiplied, _SCALED.sub(_multiplied, _SCALED.sub(_multiplied, plain)))
    plain = _CLOCK.sub(_on_the_24_hour_clock, plain.replace("noon", "12") if " noon" in plain else plain)
    plain = _MONTH.sub(lambda found: f" {_MONTH_NAMES[found[0]]} ", _MODAL_MAY.sub(" ", plain))
    return set(map(_shortest, _NUMBER.findall(plain))) | set(_WEEKDAY.findall(plain))


def spells_quantity(word: str) -> bool:
    return word in _SPELT or word in _SCALES or word in _MONTH_NAMES or word[:1].isdigit()


def _multiplied(found: re.Match[str]) -> str:
    count, *scales = found.groups()
    return f"{Decimal(1 if count == 'a' else count) * _SCALES[next(filter(None, scales))]:f}"


def _on_the_24_hour_clock(found: re.Match[str]) -> str:
    hour = int(found[1]) % 12 + 12 * (found[3] == "p") if found[3] else int(found[4])
    return f" {hour} {int(found[2] or found[5] or 0) or ''} "


def _shortest(number: str) -> str:
    trimmed = number.rstrip("0").rstrip(".") if number.count(".") == 1 else number
    return trimmed.lstrip("0") or "0"
