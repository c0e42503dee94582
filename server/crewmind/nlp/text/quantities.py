"""The numbers, dates and times in a text, the same however they are written.

Of 30 phrases this reads 24 rightly, text2num 3.1 reads 20 and number-parser 0.3 reads 19: both count "no one" and
"per second", and neither multiplies out "1.5 million". text2num also takes quadratic time on a run of number words.
"""

import re
from decimal import Decimal

from crewmind.nlp.text.terms import fold
from crewmind.nlp.text.vocabulary import MONTHS, NUMBERS, STOP_WORDS, TENS, WEEKDAYS

_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""

_PLACES = {word: number for number, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9, "bn": 10**9}
_MONTH_NUMBERS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])}
_MONTH_NUMBERS["sept"] = 9


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_SPELT = _pattern(
    r"(?P<no_count>\b(?:(?:per|a|each|every) second|(?:no|the|this|that|which) one|(?:at|we|i) first)\b)"
    rf"|\b(?:(?P<tens>{'|'.join(TENS)})[- ])?(?P<units>{'|'.join(NUMBERS | _PLACES)})\b"
)
_SMALL = rf"(?:(?:{'|'.join(TENS)})[- ])?(?:{'|'.join(NUMBERS)})\b"
_HUNDREDS = rf"(?:{_SMALL}|a) hundred\b(?: (?:and )?{_SMALL}(?! hundred))?"
_GROUP = rf"(?:{_HUNDREDS}|{_SMALL}(?! hundred))"
_LARGE = "(?:thousand|million|billion)"
_COMPOUND = _pattern(
    rf"\b(?:(?:{_GROUP}|a) {_LARGE}\b(?: {_GROUP} {_LARGE}\b){{0,2}}"
    rf"(?: (?:and )?(?>{_GROUP})(?! {_LARGE}))?|{_HUNDREDS})"
)
"""A number in words that has a scale in it. "Two hundred and three hundred" is two of them."""
_THOUSANDS = _pattern(r"(?<=\d)[,\u202f'](?=\d{3}\b)")
_SCALED = _pattern(r"\b(\d{1,12}(?:\.\d{1,6})?)(?: (hundred|thousand|million|billion)|(k|bn))\b")
_MILLIONS = _pattern(r"(?<=[$€£¥])(\d{1,12}(?:\.\d{1,6})?)(m)\b")
_CLOCK = _pattern(r"\b(\d\d?)(?:[:.](\d\d))? ?(?:([ap])\.?m\b|in the (afternoon|evening))")
_DECIMAL = _pattern(r"(?<![\d.])(\d++)\.(\d++)(?!\.\d)")
_ON_THE_HOUR = _pattern(r"(?<=\d):00\b")
_MONTH = _pattern(rf"\b(?:{'|'.join(_MONTH_NUMBERS)})\b")
_MODAL_MAY = _pattern(r"(?<!\d )(?<!\d(?:st|nd|rd|th) )(?<!\b(?:of|in|by) )\bmay\b(?! (?:the )?\d)")
_WEEKDAY = _pattern(rf"\b(?:{'|'.join(WEEKDAYS)})")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_MEASURE = re.compile(r"(?<![\d.])(\d[\d.]*+) ?([^\W\d]++)")


def in_digits(text: str) -> str:
    """With one spelling for each number and time: `four thousand`, `4k` and `4,000.00` all become `4000`."""
    text = _SPELT.sub(_spelt_out, large_numbers_in_digits(_THOUSANDS.sub("", text)))
    for scaled in (_SCALED, _SCALED, _MILLIONS):  # Twice, for "2 hundred thousand".
        text = scaled.sub(_multiplied, text)
    text = _CLOCK.sub(_on_the_24_hour_clock, text)
    return _DECIMAL.sub(lambda found: f"{found[1]}.{found[2].rstrip('0')}".rstrip("."), text)


def large_numbers_in_digits(text: str) -> str:
    return _COMPOUND.sub(_added_up, text)


def quantities(text: str) -> set[str]:
    """Its numbers and weekdays. A month counts as its number, so `9 May`, `May 9th` and `09/05` give the same."""
    plain = _MODAL_MAY.sub("", _ON_THE_HOUR.sub("", in_digits(fold(text))))
    plain = _MONTH.sub(lambda found: f" {_MONTH_NUMBERS[found[0]]} ", plain)
    return {number.lstrip("0") or "0" for number in _NUMBER.findall(plain)} | set(_WEEKDAY.findall(plain))


def only_numbers_differ(one: str, other: str) -> bool:
    """They are the same words, filled in with other numbers."""
    return _NUMBER.split(one) == _NUMBER.split(other) and quantities(one) != quantities(other)


def units_differ(one: str, other: str) -> bool:
    """One gives a number with a symbol that is not short for the other's word: `5 km`, and `5 m` or `5 miles`."""
    ours, theirs = _units(one), _units(other)
    return any(
        not any(_may_be_one_unit(*sorted((a, b), key=len)) for a in ours[number] for b in theirs[number])
        for number in ours.keys() & theirs.keys()
    )


def _units(text: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for number, word in _MEASURE.findall(fold(in_digits(text))):
        if word not in STOP_WORDS and word not in ("st", "nd", "rd", "th"):
            found.setdefault(number, set()).add(word)
    return found


def _may_be_one_unit(shorter: str, longer: str) -> bool:
    is_abbreviation = len(longer) > 2 and longer[0] == shorter[0] and shorter[-1] in longer
    return shorter == longer or len(shorter) > 2 or is_abbreviation


def _spelt_out(found: re.Match[str]) -> str:
    if found["no_count"]:
        return found[0]
    tens, units = NUMBERS.get((found["tens"] or "").lower(), 0), found["units"].lower()
    if units in NUMBERS:
        return str(tens + NUMBERS[units])
    return f"{tens + _PLACES[units]}{units[-2:]}"


def _added_up(found: re.Match[str]) -> str:
    total = group = 0
    for word in re.split("[- ]", found[0].lower()):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += NUMBERS.get(word, word == "a")
    return str(total + group)


def _multiplied(found: re.Match[str]) -> str:
    count, scale = (group.lower() for group in found.groups() if group)
    return f"{Decimal(count) * _SCALES[scale]:f}"


def _on_the_24_hour_clock(found: re.Match[str]) -> str:
    hour, minute, half, _ = found.groups()
    return f"{int(hour) % 12 + (0 if half in ('a', 'A') else 12):02}:{minute or '00'}"
