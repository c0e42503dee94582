"""Holds each figure in the reference pages against the code, in the place where a reader finds it."""

import re
from string import Formatter

import pytest

from crewmind.core import limits
from crewmind.core.settings import Settings
from crewmind.core.space_settings import SpaceSettings
from tests.api import doc_page

pytestmark = pytest.mark.unit

LIMITS = [
    "| A request's body | {BODY_BYTES}, with {JSON_SEPARATORS} commas",
    "| A memory's content | {CONTENT_CHARACTERS} characters",
    "turns or import lines | {BATCH}, with {BATCH_CHARACTERS} characters",
    "| Metadata | {METADATA_BYTES}, nested {METADATA_DEPTH} deep",
    "| Variables | {JSON_VALUES} values, nested {JSON_DEPTH} deep, with {IDS} in any one list",
    "| An attachment | {ATTACHMENT_BYTES}, with {FEATURES} features",
    "idempotency key | {NAME_CHARACTERS} characters",
    "| A source | {SOURCE_CHARACTERS} characters",
    "| A reason | {REASON_CHARACTERS} characters",
    "values in a filter | {LIST_ITEMS} |",
    "| `derivedFrom` | {PARENTS} |",
    "stated `facts` | {STATED_FACTS} |",
    "or `release` | {IDS} |",
    "`answerRechecks` | {ANSWERS} |",
    "| A recall's query | {SEARCH_CHARACTERS} characters",
    "| Hits | {HITS} |",
    "| A page | {PAGE} |",
    "a bundle of evidence | {EVIDENCE_RECORDS} |",
    "| A context | {CONTEXT_TOKENS} tokens",
    "document | {DOCUMENT_CHARACTERS} characters, {DOCUMENT_TOKENS} tokens and {QUERY_DEFINITIONS} definitions",
    "| {QUERY_DEPTH} levels, {QUERY_FIELDS} fields, {QUERY_ROOTS} at the top, and {QUERY_REPEATS} selections",
    "| A result | {RESULT_OBJECTS} objects, {RESULT_FIELDS} fields and {RESULT_CHARACTERS} characters",
    "| Team spaces in a crew | {TEAM_SPACES} |",
    "| {SUBSCRIPTIONS_PER_CONNECTION} on a connection, and {SUBSCRIPTIONS_PER_KEY} for a key",
    "| Requests waiting for one key | {QUEUED_PER_KEY} |",
    "runs {RUNNING_PER_KEY} requests at a time, of which {LARGE_RUNNING_PER_KEY} may",
    "a body over {LARGE_BODY_BYTES}.",
]


def page(name):
    """Without the addresses of its links."""
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", doc_page(name))


def written_limits():
    return {name: as_written(name, value) for name, value in vars(limits).items() if name.isupper()}


def as_written(name, value):
    if not name.endswith("_BYTES"):
        return f"{value:,}"
    return f"{value / 2**20:g} MiB" if value >= 2**20 else f"{value / 2**10:g} KiB"


def test_each_limit_stands_beside_what_it_limits():
    text, phrases = " ".join(page("limits").split()), [each.format(**written_limits()) for each in LIMITS]
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_no_limit_goes_unchecked():
    checked = {name for phrase in LIMITS for _, name, _, _ in Formatter().parse(phrase)}
    assert written_limits().keys() - checked == set(), "Put each in docs/using/limits.md, and its phrase in LIMITS."


def documented_defaults():
    """A row can hold several settings, and then has their defaults in the same order."""
    defaults = {}
    for names, cell in re.findall(r"^\| (`.*?) \| ?(.*?) ?\|", page("settings"), re.MULTILINE):
        names = re.findall(r"`(\w+)`", names)
        values = cell.replace("`", "").split(", ")
        defaults |= {name: values[place] if len(values) == len(names) else cell for place, name in enumerate(names)}
    return defaults


def test_each_setting_has_a_row_with_its_default():
    documented = documented_defaults()
    assert Settings.model_fields.keys() - documented.keys() == set()
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, bool | str):
            assert documented[name].lower() == str(field.default).lower(), name
        elif isinstance(field.default, int | float):
            assert float(documented[name].replace(",", "")) == field.default, name


def test_each_setting_of_a_space_has_a_row_with_its_default():
    for name, field in SpaceSettings.model_fields.items():
        heading = re.sub(r"_(.)", lambda found: found[1].upper(), name)
        default = (
            "true"
            if field.default is True
            else f"{field.default:,}"
            if isinstance(field.default, int | float)
            else "None"
        )
        assert f"| `{heading}` | {default} |" in page("lifecycle")
