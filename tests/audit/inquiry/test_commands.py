"""`crewmind ask`, and through it the client."""

import csv
import json

from tests.cli.test_cli import run

__all__ = ["run"]

FORMULA = '=HYPERLINK("https://example.com","Zoë")'


def test_each_question_is_saved_whole_as_csv_that_cannot_run(run, ada, bob, auditor, tmp_path):
    id = ada.write(FORMULA, space="shared", subject="kim", sources=["https://example.com/a"])
    bob.memory(id)
    for question, cells in {
        "subject-reads kim --since 2020-01-01": {"Reader": "bob", "Times": "1"},
        "known-to bob": {"Status then": "ACTIVE", "Id": id},
        "source-impact example.com": {"Read by": "bob, auditor"},
        "weak-beliefs --weakness one_source": {"Reads": "1", "Weaknesses": "ONE_SOURCE"},
        "belief-changes": {"Before": "NONE", "After": "ACTIVE", "By": "ada"},
        "activity bob": {"Action": "READ_BY_FETCH", "Memories": id},
    }.items():
        run(auditor, "ask", *question.split(), "--csv", tmp_path / "answer.csv")
        with (tmp_path / "answer.csv").open(encoding="utf-8-sig", newline="") as file:
            [row] = (row for row in csv.DictReader(file) if not row["Caveat"])
        assert row.items() >= (cells | {"Text": f"'{FORMULA}"}).items(), question


def test_an_answer_is_paged_and_says_what_has_aged_out(run, admin, ada, bob, clock):
    first, second = (ada.write(text, space="shared") for text in ("One.", "Two."))
    bob.memory(first)
    page = json.loads(run(admin, "ask", "known-to", "ada", "--limit", "1", "--json"))
    rest = run(admin, "ask", "known-to", "ada", "--at", "9000-01-01", "--after", page["pageInfo"]["endCursor"])
    assert (page["nodes"][0]["id"], first in rest, second in rest) == (second, True, False)
    clock.advance(days=31)
    admin.work("SWEEP")
    assert "have aged out" in run(admin, "ask", "activity", "bob")
