"""The type checker cannot follow a `stored` field to its record, so this does."""

from typing import get_args, get_origin, get_type_hints

import pytest

from crewmind.app.graphql.schema import Schema
from crewmind.core.schema import Stored

pytestmark = pytest.mark.unit


def leads_anywhere(kind, path):
    for name in path.split("."):
        kind = get_origin(kind) or kind
        hints = get_type_hints(kind.__init__) | get_type_hints(kind)
        if name not in hints and not hasattr(kind, name):
            return False
        kind = hints.get(name)
    return True


def record_of(shown):
    return next(get_args(base)[0] for each in shown.__mro__ for base in each.__orig_bases__ if get_args(base))


def test_every_stored_field_names_an_attribute_of_its_record():
    definitions = [each.definition for each in Schema().schema_converter.type_map.values()]
    stored = [(each, field) for each in definitions for field in getattr(each, "fields", ()) if type(field) is Stored]
    missing = [
        (each.name, field.path) for each, field in stored if not leads_anywhere(record_of(each.origin), field.path)
    ]
    assert stored
    assert missing == []
