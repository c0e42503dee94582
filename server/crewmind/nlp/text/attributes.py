"""English wordings for the attributes of which a person or a thing has one at a time, such as a home or an employer."""

import re
from typing import NamedTuple


class Attribute(NamedTuple):
    name: str
    told: re.Pattern[str]
    """Its owner stands before the match, and its value after it or in the group `value`."""
    asked: re.Pattern[str]
    cues: str
    """Words by which a change of it is found."""


def _attribute(name: str, told: str, asked: str, cues: str) -> Attribute:
    told = told.replace("NAME", r"(?=(?:the |\d+ )?(?-i:[A-Z])(?!\w*day\b))").replace(
        " IS ", r" (?:is|has changed to)(?: now)? "
    )
    return Attribute(name, re.compile(rf"\b(?:{told})", re.IGNORECASE), re.compile(rf"\b(?:{asked})\b", re.I), cues)


_POST = r"(?:job|role|position|post|offer|contract|gig)"
_DWELLING = r"(?:flat|house|apartment|home|place|room|cottage)"
_ADVERB = r"(?:now |currently |\w+-time |remotely )?"

ATTRIBUTES = (
    _attribute(
        "home",
        rf"(?:lives?|living|based|resides?|residing|settled(?: down)?|located|headquartered) "
        rf"{_ADVERB}(?:in|at|on|near) "
        rf"|(?:moved|relocated|emigrated)(?: house| back| over| away| home)?(?: from (?:\S+ ){{1,3}}?| )(?:in)?to "
        rf"(?:NAME|an? (?:\w+ )?{_DWELLING} )|(?:home|hometown|city|(?<!mail )(?<!IP )address|new {_DWELLING}) IS ",
        r"lives?|living|based|resides?|(?<!mail )address|city|home|located",
        "moved relocated settled emigrated lives based",
    ),
    _attribute(
        "employer",
        rf"(?:works?|working|employed) {_ADVERB}(?:as an? (?:\w+ ){{1,3}})?(?:at |(?:for|by|with(?= \S+ now)) NAME)"
        rf"|(?:joined|hired by|started (?:work |working )?(?:at|with|for)|signed with|switched jobs to) NAME"
        r"(?!(?:the )?(?:\S+ ){0,3}?(?:club|choir|gym|society|band|team|call|meeting|group|library|channel|academy)\b)"
        rf"|(?:an?|my|her|his|their|new) {_POST} (?:as an? (?:\w+ ){{1,3}})?(?:is )?(?:at|with|from) "
        r"|(?:employer|company|workplace) IS ",
        r"works?|working|employ\w+|company|job",
        "joined hired started job employer works",
    ),
    _attribute(
        "occupation",
        r"(?:works?|working|retrained|qualified|employed) (?:now )?as |promoted to |(?:job|title|role|occupation) IS ",
        r"job|role|title|occupation|profession|position|for a living",
        "promoted retrained title role",
    ),
    _attribute(
        "school",
        r"(?:studies|study|studying|enrolled) at |(?:goes to|attends|transferred to|started at) "
        r"(?=(?:\S+ ){0,3}?(?:school|college|university|academy|primary)\b)",
        r"stud(?:y|ies|ying)|school|college|university",
        "transferred enrolled",
    ),
    _attribute(
        "team",
        r"(?:(?:is|am|'m|works?) (?:now )?(?:on|in)|moved to|joined|transferred to|switched to) the "
        r"(?P<value>(?:\w+ ){1,2})(?:team|department)\b",
        r"team|department",
        "moved joined transferred",
    ),
    _attribute(
        "manager",
        r"(?:reports?|reporting) (?:now |directly )?to NAME|(?:manager|boss|supervisor) IS ",
        r"manager|boss|supervisor|reports?",
        "manager boss reports",
    ),
    _attribute(
        "partner",
        r"(?:dating|married(?: to)?|engaged to|going out with|seeing(?= \S+ now)) NAME"
        r"|(?:partner|wife|husband|girlfriend|boyfriend) IS NAME"
        r"|(?:is|am|'m|are|got) (?:now )?(?P<value>single|divorced|separated|married|engaged)(?: now| again)?\W*$",
        r"dating|married|single|partner|wife|husband|[a-z]+friend|relationship",
        "married divorced engaged dating single",
    ),
    _attribute("car", r"(?:drives?|driving) (?:now )?an? |car IS (?:an? )", r"drives?|car", "drives car traded"),
    _attribute("name", r"(?:goes|go|going) by NAME|(?<=please )call me |^call me |renamed(?: to)? ", "name|called", ""),
    _attribute("age", r"(?:is|am|'m|turned) (?:now )?(?P<value>\d+)(?: years old|\W*$)", r"old|age", "turned"),
    _attribute(
        "diet",
        r"(?:is|am|'m|are|went|gone|became|become|turned) (?:now |fully )?(?:an? )?"
        r"(?P<value>vegan|vegetarian|pescatarian)\b|(?:eats?|eating) (?=(?:meat|fish) (?:again|now))",
        r"diet|vegan|vegetarian|eats?",
        "vegan vegetarian meat",
    ),
    _attribute("weight", r"weighs? (?:now )?(?=\d)", r"weighs?|weight", "weighs"),
)

ONE_AT_A_TIME = """
    favourite favorite preferred current default main primary address email number phone deadline date password code
    status colour color size version branch host provider bank doctor dentist gp lead owner head chair contact plan tier
    timezone zone name username limit budget price rent salary venue location region editor goal theme pronoun mascot
"""
"""In "the X is Y", Y takes the place of any earlier value."""

MANY_AT_ONCE = """
    friend brother sister sibling son daughter child kid cousin aunt uncle colleague neighbour neighbor hobby language
    pet dog cat client customer member student skill allergy interest one another grandmother grandfather niece nephew
"""


def attributes_asked(question: str) -> list[Attribute]:
    return [each for each in ATTRIBUTES if each.asked.search(question)]
