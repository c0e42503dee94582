"""Markdown, by section."""

import pytest

from crewmind.transfer.files.markdown import Section, sections
from tests.transfer.reading import read_rows

pytestmark = pytest.mark.unit

DOCUMENT = """---
title: Handbook
---
Before any heading.

# The *till*

## Running `make`

```sh
# not a heading
```

### Deep
> # Nor is this

Prices
------
Whole cents.
"""


@pytest.mark.parametrize("document", [DOCUMENT, "\ufeff" + DOCUMENT.replace("\n", "\r\n")])
def test_each_section_has_its_headings_its_line_and_its_text(document):
    assert list(sections(document)) == [
        Section((), 4, "Before any heading."),
        Section(("The till", "Running make"), 10, "```sh\n# not a heading\n```"),
        Section(("The till", "Running make", "Deep"), 15, "> # Nor is this"),
        Section(("The till", "Prices"), 19, "Whole cents."),
    ]


def test_deeply_nested_markup_is_only_text():
    text = f"{'*' * 5000}a{'*' * 5000}\n\n{'>' * 5000} b"
    assert list(sections(text)) == [Section((), 1, text)]


def notes(document):
    return [row.memory["content"] for row in read_rows(document, "notes.md")]


@pytest.mark.parametrize("first", ["Deploys need two approvals.", "Note: deploys need two approvals."])
def test_prose_between_two_rules_is_no_front_matter(first):
    document = f"---\n\n{first}\n\n---\n\nRollbacks need none."
    assert notes(document) == [first, "Rollbacks need none."]
    assert list(sections(document)) == [Section((), 1, document)]


@pytest.mark.parametrize("settings", ["Title: A", "globs: *.ts\nalwaysApply:", "\n# Mine\ntags:\n- a\n  - b"])
def test_front_matter_is_said_to_be_left_out(settings, capsys):
    assert notes(f"---\n{settings}\n---\nKept.") == ["Kept."]
    assert "Left out: front matter (1)." in capsys.readouterr().err


def test_a_heading_that_no_text_repeats_is_a_note():
    document = "# Notes\n# Rules\n## Never deploy on Fridays\n## Tag first\n<!-- why -->\n## Ports\n---\n### Web\n80"
    assert notes(document) == ["Rules > Never deploy on Fridays", "Rules > Tag first", "Rules > Ports > Web: 80"]
    long = " ".join(["Word"] * 80)
    assert notes(f"{long}\n---\nAfter.") == [long, f"{long[-300:]}: After."]


@pytest.mark.parametrize("text", ["[wiki]: https://wiki.example/till", "<!-- Never closed\n\nStill here."])
def test_what_a_page_would_not_show_is_kept(text):
    assert notes(f"First.\n\n{text}\n") == ["First.", text]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u00a0\u00a0 "])
def test_a_no_break_space_after_a_mark_is_a_space(space):
    document = "#~Till\n\n-~Cents\n-~No floats\n\n1.~Build\n2.~Ship 5\u00a0kg\n".replace("~", space)
    assert notes(document) == ["Till: Cents", "Till: No floats", "Till: Build", "Till: Ship 5\u00a0kg"]
