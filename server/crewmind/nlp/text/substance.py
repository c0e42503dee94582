"""The words of a text that say something."""

from crewmind.nlp.text.terms import words

_PLEASANTRIES = frozenset(
    words("""
    hi hello hey thanks thank ok okay sure yes yeah yep no nope bye goodbye great good nice cool awesome amazing wow
    please sorry welcome sounds perfect got lol haha morning evening night later see talk help today much lot fine glad
    hear problem worries happy anything else know let right alright well really hmm oh day
""")
)


def substance(text: str) -> set[str]:
    return set(words(text)) - _PLEASANTRIES
