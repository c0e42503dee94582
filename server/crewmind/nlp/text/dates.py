"""Reads the stretches of time that a query names or a memory tells of, in ISO form or in English.

dateparser 1.5 gives only a moment, gets 11 of the tests' 32 phrases wrong even so, and takes 20 times as long.
"""

import re
from collections.abc import Callable
from datetime import MAXYEAR, UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.vocabulary import BASE_FORMS, MONTHS, NUMBERS, WEEKDAYS

Period = tuple[datetime, datetime]

_MAX_PERIODS = 8
_MOST_READ = 4_000
_ONE_DAY = timedelta(days=1)
_MONTHS = [month[:3] for month in MONTHS]
_COUNTS = [word for word, number in NUMBERS.items() if number <= 12]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.4, "year": 365.25}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?few|(?:a )?couple(?: of)?|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>hour|day|week|month|year)s?\b"
# Most queries name no time, and this spares them the patterns below.
_ANY_DATE = re.compile(rf"\d|day|night|ago|last|past|this|next|tomorrow|week|month|year|{'|'.join(_MONTHS)}")


def periods(query: str, now: datetime) -> list[Period]:
    """The half-open periods that the query names. A date with no year is the latest one that has begun."""
    now = now if now.tzinfo else now.replace(tzinfo=UTC)
    text = " ".join(query.lower().split())
    found: list[Period] = []
    if not _ANY_DATE.search(text):
        return found
    for pattern, read in _READERS:
        for match in pattern.finditer(text):
            try:
                found.append(read(match, now))
            except (ValueError, OverflowError):
                continue  # "31 February" names no time.
            if len(found) == _MAX_PERIODS:
                return found
        # What a precise pattern has read must not be read again as a whole month or year.
        text = pattern.sub("|", text)
    return found


def told_periods(text: str, said_at: datetime) -> list[Period]:
    """The periods that a text tells of. A date with no year is a past one, unless its sentence looks ahead."""
    found: list[Period] = []
    for sentence in sentences(text[:_MOST_READ]) if _ANY_DATE.search(text[:_MOST_READ].lower()) else ():
        named = periods(sentence, said_at)
        if named and (_AHEAD.search(sentence) or not _BEHIND.search(sentence)):
            named = _ahead(sentence, said_at, named)
        found += named
    return list(dict.fromkeys(found))[:_MAX_PERIODS]


def _ahead(sentence: str, said_at: datetime, behind: list[Period]) -> list[Period]:
    """Each date that lacks a year, at its next coming if that is within nine months, and each weekday at its next."""
    if said_at.year >= MAXYEAR - 1:
        return behind
    year_on, found = periods(sentence, said_at + timedelta(days=365)), []
    for (start, end), later in zip(behind, year_on, strict=False):
        if _RELATIVE.search(sentence):
            found.append((start, end))
        elif _ON_A_WEEKDAY.search(sentence) and not re.search(r"\d", sentence) and end - start == _ONE_DAY:
            found.append((start + 7 * _ONE_DAY, end + 7 * _ONE_DAY))
        else:
            found.append(later if said_at - end > 90 * _ONE_DAY else (start, end))
    return found


def without_dates(query: str) -> str:
    """The query without the phrases that `periods` reads."""
    if not _ANY_DATE.search(query.lower()):
        return query
    for pattern, _ in _READERS:
        query = pattern.sub("", query)
    return query


def _months(year: int, month: int, count: int, now: datetime) -> Period:
    start = datetime(year, 1, 1, tzinfo=now.tzinfo) + relativedelta(months=month - 1)
    return start, start + relativedelta(months=count)


def _days(now: datetime, back: int, count: int = 1) -> Period:
    start = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=back)
    return start, start + timedelta(days=count)


def _date(match: re.Match[str], now: datetime) -> Period:
    fields = match.groupdict()
    month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3]) + 1
    day = int(fields.get("day") or 1)
    year = int(fields.get("year") or now.year - ((month, day) > (now.month, now.day)))
    start = datetime(year, month, day, tzinfo=now.tzinfo)
    return (start, start + timedelta(days=1)) if fields.get("day") else _months(year, month, 1, now)


def _season(match: re.Match[str], now: datetime) -> Period:
    month = _SEASONS[match["season"]]
    return _months(int(match.groupdict().get("year") or now.year - (month > now.month)), month, 3, now)


def _quarter(match: re.Match[str], now: datetime) -> Period:
    return _months(int(match["year"]), int(match["quarter"]) * 3 - 2, 3, now)


def _year(match: re.Match[str], now: datetime) -> Period:
    return _months(int(match["year"]), 1, 12, now)


def _span(match: re.Match[str]) -> timedelta:
    count = match["count"]
    roughly = 3 if "few" in count else 2 if "couple" in count else 1
    number = int(count) if count.isdigit() else NUMBERS.get(count, roughly)
    return timedelta(days=number * _DAYS[match["unit"]])


def _ago(match: re.Match[str], now: datetime) -> Period:
    margin = timedelta(days=_DAYS[match["unit"]] / 2)
    return now - _span(match) - margin, now - _span(match) + margin


def _in(match: re.Match[str], now: datetime) -> Period:
    return _ago(match, now + 2 * _span(match))


def _past(match: re.Match[str], now: datetime) -> Period:
    return now - _span(match), now


def _calendar_unit(match: re.Match[str], now: datetime) -> Period:
    back = {"this": 0, "next": -1}.get(match["which"], 1)
    if match["unit"] == "year":
        start, end = _months(now.year - back, 1, 12, now)
    elif match["unit"] == "month":
        start, end = _months(now.year, now.month - back, 1, now)
    elif match["unit"] == "weekend":
        start, end = _days(now, now.weekday() + 7 * back - 5, 2)
    else:
        start, end = _days(now, now.weekday() + 7 * back, 7)
    return start, max(end, now) if match["which"] == "past" else end


def _weekday(match: re.Match[str], now: datetime) -> Period:
    return _days(now, (now.weekday() - WEEKDAYS.index(match["weekday"])) % 7 or 7)


def _next_weekday(match: re.Match[str], now: datetime) -> Period:
    return _days(now, -((WEEKDAYS.index(match["weekday"]) - now.weekday()) % 7 or 7))


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_RELATIVE = _pattern(r"\b(?:ago|back|last|past|this|next|from now|yesterday|today|tonight|tomorrow)\b")
_ON_A_WEEKDAY = _pattern(rf"\bon (?:{'|'.join(WEEKDAYS)})\b")
_AHEAD = _pattern(r"\b(?:will|going to|gonna|due|upcoming|(?:re)?scheduled|booked|planned)\b|['’]ll\b")
_BEHIND = _pattern(rf"\b(?:\w+[^e\W]ed|was|were|had|did|been|since|{'|'.join(BASE_FORMS.keys() - {'got', 'goes'})})\b")
_READERS: tuple[tuple[re.Pattern[str], Callable[[re.Match[str], datetime], Period]], ...] = (
    (_pattern(rf"(?<![\w./-]){_YEAR}[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?(?![\d-])"), _date),
    (_pattern(rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?"), _date),
    (_pattern(rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?"), _date),
    (_pattern(rf"\b{_MONTH},? (?:of )?{_YEAR}"), _date),
    (_pattern(rf"\b(?:in|during|of|last|since|early|late|mid)[ -]{_MONTH}"), _date),
    (_pattern(rf"\b(?P<season>{'|'.join(_SEASONS)}),? (?:of )?{_YEAR}"), _season),
    (_pattern(rf"\b(?:last|this) (?P<season>{'|'.join(_SEASONS)})\b"), _season),
    (_pattern(rf"\bq(?P<quarter>[1-4]) (?:of )?{_YEAR}"), _quarter),
    (_pattern(rf"\b(?:in|during|of|since|early|late) {_YEAR}"), _year),
    (_pattern(rf"\b{_COUNT} {_UNIT} (?:ago|back)\b"), _ago),
    (_pattern(rf"\b(?:in )?{_COUNT} {_UNIT}(?:'? time| from now)\b"), _in),
    (_pattern(rf"\b(?:last|past) {_COUNT} {_UNIT}"), _past),
    (
        _pattern(r"\b(?P<which>this|last|past|next) (?P<unit>weekend|week|month|year)\b(?! (?:of|before))"),
        _calendar_unit,
    ),
    (_pattern(rf"\b(?:last|on) (?P<weekday>{'|'.join(WEEKDAYS)})\b(?!,? \|)"), _weekday),
    (_pattern(rf"\bnext (?P<weekday>{'|'.join(WEEKDAYS)})\b"), _next_weekday),
    (_pattern(r"\btomorrow\b"), lambda _, now: _days(now, -1)),
    (_pattern(r"\bday before yesterday\b"), lambda _, now: _days(now, 2)),
    (_pattern(r"\b(?:yesterday|last night)\b"), lambda _, now: _days(now, 1)),
    (_pattern(r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b"), lambda _, now: _days(now, 0)),
)
