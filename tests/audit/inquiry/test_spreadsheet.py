"""No cell runs as a formula, whatever the spreadsheet takes for a separator."""

import csv
import io

import pytest

from crewmind.cli.spreadsheet import defused, write_rows

pytestmark = pytest.mark.unit

HOSTILE = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", 'a";=1', 'a;"=1', "a\n\n=1", "a\t=1", 'a",=1']


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_begins_a_formula(separator):
    write_rows(file := io.StringIO(newline=""), [[text, text] for text in HOSTILE])
    cells = [cell for row in csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator) for cell in row]
    assert len(cells) >= len(HOSTILE)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_other_text_is_left_alone():
    for text in ("a = b; c - d", "mail@example.com", "2026-03-01T09:30:00+00:00", 'She said "no".\nThen left.', ""):
        assert defused(text) == text
