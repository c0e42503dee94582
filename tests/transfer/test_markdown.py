"""Markdown, by section."""

import pytest

from crewmind.transfer.files.markdown import Section, sections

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
