"""Reads a text as statements: whom each is about, what it says of them, and whether it tells of a change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from crewmind.kit.text_caches import text_cache
from crewmind.nlp.text.attributes import ATTRIBUTES
from crewmind.nlp.text.dates import without_dates
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.quantities import in_digits
from crewmind.nlp.text.terms import words
from crewmind.nlp.text.vocabulary import base_forms, calendar_words

Words = frozenset[str]

SELF = "<self>"
"""The owner of what is said in the first person, of the user, or of nobody."""
LONGEST_READ = 1_500


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    owner: Words
    is_possessed: bool
    """The owner is someone's, as in "my sister", and so is not that someone."""
    is_definite: bool
    """The owner is "the" or someone's thing, and the verb is "is"."""
    attribute: str | None
    value: Words
    said: Words
    """Its other words, without figures, names or cues."""
    names: Words
    measures: Mapping[str, Words]
    """Its figures by their kind, such as money, a time or a unit."""
    changes: bool
    ended: Words
    """What it says is over."""
    adds: bool
    holds: bool
    """It tells how things are: it is no question, wish or past event."""

    @property
    def words(self) -> Words:
        return self.owner | self.said | self.names


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_CHANGED = (
    "switched|changed|moved|pushed|rescheduled|postponed|delayed|brought forward|shifted|migrated|upgraded|downgraded"
    "|replaced|swapped|traded|increased|decreased|raised|lowered|reduced|dropped|extended|shortened|cut|bumped|updated"
    "|revised|renamed|improved|grown|grew|risen|rose|fallen|fell|reached|doubled|halved|became|become|relocated"
    "|promoted|transferred|joined|took over|taken over|(?:went|gone) (?:up|down)|slipped|adjusted|reset"
)
_CHANGES = _pattern(
    rf"\b(?:{_CHANGED}|now|nowadays|these days|instead|actually|as of|from now on|new|latest)\b"
    r"|^(?:update|correction)\b"
)
_ENDS = _pattern(
    r"\b(?:no longer|stopped|quit|gave up|given up|sold|left|cancell?ed|resigned from|broken? up with"
    r"|divorced|ditched|instead of|(?:switched|moved|migrated|changed)(?: away| off| \w+)? from|replaced|swapped|traded"
    r"|(?:not|\w+n't)(?=.* any ?(?:more|longer)))\b(.*?)(?:\b(?:to|for|with|and|any ?more|any longer|because)\b|,|$)"
)
_ADDS = _pattern(
    r"\b(?:also|too\W*$|as well|another|additional(?:ly)?|in addition|second|both|besides|on the side|sometimes"
    r"|volunteer\w*|(?:on|at) weekends|plus)\b"
)
_UNREAL = _pattern(
    r"\?\W*$|\b(?:if|whether|might|maybe|perhaps|could|would|wants?|wanted|wish\w*|hop(?:es?|ing)|think(?:s|ing)"
    r"|consider\w+|plan(?:s|ning) to|dream\w*|almost|nearly|used to|once|formerly|previously|back then|never"
    r"|will (?:move|join|start|switch|leave)|(?:going|about|applied) to|as a (?:child|kid|student))\b"
)
_DENIES = _pattern(r"\bnot\b|n't\b")
_PLAIN_VERBS = (
    "live|work|use|run|play|speak|like|love|prefer|drive|own|meet|start|end|cost|take|ship|go|eat|drink|need|keep|pay"
    "|report|study|deploy|store|allow|open|close|expire|weigh|quit|cut"
)
_VERB = re.compile(
    r"'(?:m|re|ve)\b|\b(?:is|are|am|was|were|has|have|had|will|must|should|can|does|do|did)(?:n't)?\b"
    rf"|(?<!\bthe )(?<!\bThe )(?<!\bmy )(?<!\bMy )(?<!\bour )(?<!\bOur )(?<!'s )"
    rf"\b(?:[a-z]{{2,}}(?:ed|[^su\W]s)|uses|{_PLAIN_VERBS}|{'|'.join(base_forms())})\b(?! (?:is|are|has|have|was)\b)"
    r"|^(?:Lives|Works|Uses|Prefers|Likes|Moved|Switched|Joined|Drives|Started|Stopped|Quit|Plays|Speaks)\b"
)
_PAST = re.compile(rf"(?:was|were|had|did|\w+ed|{'|'.join(base_forms().keys() - {'goes'})})$", re.IGNORECASE)
_PERFECT = _pattern(r"(?:'ve|ha(?:s|ve))(?: \w+)? (\w+)")
_FILLER = _pattern(
    r"\b(?:now|currently|recently|just|finally|still|actually|also|no longer|really|\w+ly|these days|nowadays|as of"
    r"|since|fyi|btw|ok|oh|well|new|latest|started|got|took|accepted|landed|found)\b"
)
_SELF = _pattern(r"\b(?:i|we|my|our|(?:the )?(?:user|team(?! \w)))\b")
_PRONOUN = _pattern(r"\W*(?:he|she|they|it|his|her|their|its)\b")
_RELATIVE = _pattern(r"\b(?:who|which|whose)\b")
_POSSESSED = _pattern(r"\b(?:my|our|his|her|their) \w|\w's \w")
_DEFINITE = _pattern(r"\b(?:the|my|our|his|her|their) \w|\w's \w")
_COPULA = _pattern(rf"(?:is|are|(?:has|have)(?: been)? (?:{_CHANGED})|{_CHANGED})\b")
_SOMEONE = r"(?P<who>[A-Z]\w+(?: [A-Z]\w+)?) (?:now )?"
_IN_CHARGE = re.compile(
    rf"{_SOMEONE}(?:(?:owns|leads|manages|heads|chairs|maintains|(?:has taken|took) over(?: as)?"
    r"|is (?:now )?(?:in charge of|responsible for))(?! an? | \d)) (?P<what>.*?)(?: from .*)?$"
)
_INVERTED = re.compile(rf"{_SOMEONE}is (?:now )?(?P<what>(?:the|my|our|\w+'s) .*?)\W*$")
_CLAUSE_END = re.compile(
    r"[;–—] ?|: | - |,? (?:but|so|although|because) |,? and (?=(?:I|we|he|she|now|is|has|\w+ed|took)\b)"
    r"|, (?=(?:can|could|how|what|do|is|should|and|considering)\b)"
)
_NAME = re.compile(r"(?<![\w'])(?:[A-Z][\w+#]*|\w+[./_@-][\w./@-]*\w)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MEASURE = _pattern(
    r"(?P<money>[$€£¥]\d[\d.]*|\d[\d.]* ?(?:euros?|dollars?|pounds?|eur|usd|gbp)\b)|(?P<share>\d[\d.]* ?(?:%|percent))"
    r"|(?P<time>\b\d\d?:\d\d\b|\bnoon\b|(?<=\bat )\d\d?\b(?=\W*$| on| every))"
    rf"|(?P<date>\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:-\d\d?)?(?:,? \d{{4}})?"
    rf"|\b\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}\b"
    r"(?: \d{4})?|\b\d{4}-\d\d-\d\d|\b\d\d?/\d\d?\b|\b(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b)"
    r"|(?<![\w#-])v?(?P<count>\d+(?:[. -]\d+)*)(?:st|nd|rd|th)?[ -]?(?P<unit>[a-z]+)?"
)
_NO_TOPIC = frozenset(words("trying need help make sure get really kinda want longer anymore " + _CHANGED))


@text_cache(5_000)
def statements(text: str, speaker: str | None = None) -> tuple[Statement, ...]:
    """One for each clause. A clause that names nobody is about whomever the one before it was."""
    text = text[:LONGEST_READ].replace("’", "'").removeprefix(f"{speaker}:")
    found: list[Statement] = []
    for sentence in sentences(text):
        changes = False
        for clause in filter(None, _CLAUSE_END.split(sentence)):
            found.append(_read(clause.strip(), found[-1] if found else None, speaker, changes))
            changes = found[-1].changes and not found[-1].words - _NO_TOPIC - {SELF}  # As after "Update:".
    return tuple(found)


def _read(clause: str, before: Statement | None, speaker: str | None, changes: bool) -> Statement:
    if inverted := _INVERTED.search(clause):
        clause = f"{inverted['what']} is {inverted['who']}"
    verb, (attribute, start, value) = _VERB.search(clause), _attribute(clause)
    cut = min(start, verb.start() if verb else len(clause) if attribute else 0)
    subject, predicate = clause[:cut].rpartition(", ")[2], clause[cut:]
    if not attribute and (in_charge := _IN_CHARGE.search(clause)):
        attribute, subject, value, predicate = "holder", in_charge["what"], in_charge["who"], in_charge["who"]
    subject = " ".join(_FILLER.sub("", without_dates(subject)).split())
    owner, is_possessed = _owner(subject, before, speaker)
    names = frozenset(_names(predicate)) - owner
    ended = frozenset(word for found in _ENDS.finditer(clause) for word in words(without_dates(found[1])))
    changes = changes or bool(ended or _CHANGES.search(clause))
    action = perfect[1] if (perfect := _PERFECT.match(predicate)) else verb[0] if verb else ""
    is_event = bool(_PAST.match(action)) and not (attribute or ended or re.search(rf"\b(?:{_CHANGED})\b", predicate))
    return Statement(
        text=clause,
        owner=owner,
        is_possessed=is_possessed,
        is_definite=bool(_DEFINITE.search(subject) and _COPULA.match(predicate)),
        attribute=attribute,
        value=frozenset(_names(f" {value}") or words(_FILLER.sub("", without_dates(value)))),
        said=frozenset(_plain_words(predicate)) - names - owner,
        names=names,
        measures=measures_in(predicate),
        changes=changes,
        ended=ended,
        adds=bool(_ADDS.search(clause)),
        holds=not (is_event or _UNREAL.search(clause) or (_DENIES.search(predicate) and not ended)),
    )


def _attribute(clause: str) -> tuple[str | None, int, str]:
    """Its name, where its wording starts, and its value."""
    for attribute in ATTRIBUTES:
        if (found := attribute.told.search(clause)) and not _RELATIVE.search(clause[: found.start()]):
            return attribute.name, found.start(), found.groupdict().get("value") or clause[found.end() :]
    return None, len(clause), ""


def _owner(subject: str, before: Statement | None, speaker: str | None) -> tuple[Words, bool]:
    own = set(words(_SELF.sub("", subject)))
    if speaker and own == set(words(speaker)):
        return frozenset({SELF}), False
    if _SELF.search(subject):
        return frozenset({SELF, *own}), bool(own)
    if before and (not own or _PRONOUN.match(subject)):
        return before.owner | own, before.is_possessed or bool(own)
    return frozenset(own or ({"<someone>"} if _PRONOUN.match(subject) else {SELF})), bool(_POSSESSED.search(subject))


def _names(text: str) -> list[str]:
    """Capitalised words and identifiers, but for the first word, which is a verb."""
    found = (name[0] for name in _NAME.finditer(text, 1) if name[0].lower() not in calendar_words())
    return [word for name in found if not _MEASURE.fullmatch(name) and name not in ("AM", "PM") for word in words(name)]


def _plain_words(text: str) -> Iterator[str]:
    plain = _FILLER.sub("", _MEASURE.sub(lambda found: found["unit"] or " ", in_digits(text)))
    return (word for word in words(plain) if word not in _NO_TOPIC)


def measures_in(text: str) -> dict[str, Words]:
    found = defaultdict(set)
    for measure in _MEASURE.finditer(in_digits(text)):
        if measure["count"]:
            found[next(iter(words(measure["unit"] or "")), "number")].add(measure["count"])
        else:
            found[str(measure.lastgroup)].add(
                " ".join(sorted(re.findall(r"\d+|[a-z]{3}(?=[a-z]*)", measure[0].lower())))
            )
    return {kind: frozenset(values) for kind, values in found.items()}
