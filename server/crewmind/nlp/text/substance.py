"""The words of a text that say something."""

from crewmind.nlp.text.terms import terms, words

_PLEASANT = """
    hi hello hey thanks thank ok okay sure yes yeah yep no nope bye goodbye great good nice cool awesome amazing wow
    please sorry welcome sounds perfect got lol haha morning evening night later see talk help today much lot fine glad
    hear problem worries happy anything else know let right alright well really hmm oh day
"""
_PLEASANTRIES = frozenset(words(_PLEASANT))
_PLEASANT_TERMS = frozenset(terms(_PLEASANT))


def substance(text: str) -> set[str]:
    return set(words(text)) - _PLEASANTRIES


def says_nothing(index_terms: str) -> bool:
    """By its terms, which an archived text keeps too."""
    return _PLEASANT_TERMS.issuperset(index_terms.split())
