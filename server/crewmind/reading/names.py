"""When two names are one entity's."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crewmind.nlp.text.keyphrases import keyphrase_key
from crewmind_graph.entities import Mention, Spelling
from crewmind_graph.facts import Fact
from crewmind_graph.relations import SAME_AS, End, EntityType

_NOISE = re.compile(r"^(?:[@#]|(?:dr|prof)\.? )(?=\S)")
_JOINERS = re.compile(r"(?<=\w)[-_](?=\w)")
MOST_NAMES = 16
"""Of one entity."""
MOST_VARIANTS = 4


class Entity(NamedTuple):
    """As one reader knows it."""

    keys: frozenset[str]
    names: Sequence[str] = ()
    """The fullest first. There are none if no readable memory names it."""
    type: EntityType | None = None
    joined_by: Sequence[str] = ()
    """The memories that say that they are one."""


def name_key(name: str) -> str:
    """The form under which spellings of one name meet, such as "Tariff API" and "tariff-api"."""
    return _JOINERS.sub(" ", _NOISE.sub("", keyphrase_key(name)))


def key_at(fact: Fact, end: End) -> str:
    return name_key(getattr(fact, end))


def names_it(text: str, entity: Entity) -> bool:
    words = name_key(text)
    return any(re.search(rf"(?<![a-z0-9]){re.escape(key)}(?![a-z0-9])", words) for key in entity.keys)


def short_forms(key: str, type: EntityType | None) -> set[str]:
    """A thing has none: "ledger" and "ledger db" are two."""
    words = key.split()
    if type not in (EntityType.PERSON, EntityType.ORG):
        return set()
    forms = {" ".join(words[:count]) for count in range(1, len(words))}
    if type is EntityType.PERSON and len(words) > 1:
        forms |= {words[-1], f"{words[0]} {words[-1][0]}", f"{words[0][0]} {words[-1]}", f"{words[0]} {words[-1]}"}
    return forms - {key}


class Naming:
    """The names that one text uses, so that others can be read in its words."""

    def __init__(self, names: Sequence[str] = (), known: Mapping[str, Entity] | None = None) -> None:
        entities = {name: entity for name in names if (entity := (known or {}).get(name_key(name)))}
        uses = Counter(entity.keys for entity in entities.values())
        self._aliased = {name: each for name, each in entities.items() if len(each.keys) > 1 and uses[each.keys] == 1}

    def unified(self, other: str) -> str:
        for name, entity in self._aliased.items():
            other = _renamed(other, [*entity.names, name], name)
        return other

    def variants(self, text: str) -> list[str]:
        """The text itself, and then with one name changed for another that shares no word with it."""
        changed = (
            _renamed(text, [name], other)
            for name, entity in self._aliased.items()
            for other in entity.names
            if set(name_key(name).split()).isdisjoint(name_key(other).split())
        )
        return list(dict.fromkeys([text, *changed]))[:MOST_VARIANTS]


NO_ALIASES = Naming()


def _renamed(text: str, names: Iterable[str], name: str) -> str:
    any_of_them = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w@-])(?:{any_of_them})(?![\w-])", lambda _: name, text, flags=re.IGNORECASE)


class Names:
    """What readable memories say about some names."""

    def __init__(self, spellings: Iterable[Spelling], joinings: Iterable[Mention]) -> None:
        self._spellings: dict[str, list[Spelling]] = {}
        for each in spellings:
            self._spellings.setdefault(each.key, []).append(each)
        self._types = {key: _commonest(own) for key, own in self._spellings.items()}
        self._verdicts = _verdicts(joinings)

    def entity(self, key: str) -> Entity:
        keys, joined_by = [key], list[str]()
        for known in keys:
            for other, memory in self._links(known):
                if other not in keys and len(keys) < MOST_NAMES and not self._is_parted(other, keys):
                    keys.append(other)
                    joined_by += filter(None, [memory])
        named = sorted((self._spellings[each] for each in keys if each in self._spellings), key=_fullness, reverse=True)
        type = _commonest([each for own in named for each in own])
        return Entity(frozenset(keys), [max(each.name for each in own) for own in named], type, joined_by)

    def may_be_short(self, keys: Collection[str]) -> set[str]:
        """The forms that would belong to these names, if no other name has them too."""
        return {form for key in keys for form in short_forms(key, self._types.get(key))}

    def _links(self, key: str) -> Iterator[tuple[str, str | None]]:
        for pair, (is_same, memory) in self._verdicts.items():
            if is_same and key in pair:
                yield from ((other, memory) for other in pair - {key})
        if full := self._only_fit(key):
            yield full, None
        forms = sorted(self.may_be_short([key]) & self._spellings.keys())
        yield from ((form, None) for form in forms if self._only_fit(form) == key)

    def _only_fit(self, short: str) -> str | None:
        """The one known name that it is short for. Two people with one first name stay two."""
        fits = {key for key, type in self._types.items() if short in short_forms(key, type)}
        fits -= self.may_be_short(fits)
        if len(fits) != 1:
            return None
        [full], own = fits, self._types.get(short)
        is_alike = own in (None, self._types[full]) or (self._types[full] is EntityType.ORG and own != EntityType.PLACE)
        return full if is_alike else None

    def _is_parted(self, key: str, others: Sequence[str]) -> bool:
        return any(not self._verdicts.get(frozenset((key, other)), (True,))[0] for other in others)


def _verdicts(joinings: Iterable[Mention]) -> Mapping[frozenset[str], tuple[bool, str]]:
    """Whether two names are one, and which memory says so. What a writer stated outweighs what was read."""
    said = [(fact, each) for each in joinings for fact in each.relations if fact.joins_or_parts]
    said.sort(key=lambda pair: (not pair[0].is_read, pair[1].at, pair[1].memory))
    return {
        frozenset(key_at(fact, end) for end in End): (fact.edge_type == SAME_AS and not fact.ends, each.memory)
        for fact, each in said
    }


def _commonest(spellings: Sequence[Spelling]) -> EntityType | None:
    votes = Counter(sorted(each.type for each in spellings if each.type))
    return max(votes, key=votes.__getitem__, default=None)


def _fullness(spellings: Sequence[Spelling]) -> tuple[int, int, int, str]:
    key = spellings[0].key
    return len(short_forms(key, _commonest(spellings))), len(spellings), len(key), key
