"""The Audit screen, and an auditor's questions."""

import csv
import io
from datetime import timedelta

from playwright.sync_api import expect

from crewmind.audit.evidence.checking import check
from crewmind.audit.evidence.envelope import key_from_text
from crewmind.cli.spreadsheet import defused
from tests.audit.inquiry.test_spreadsheet import HOSTILE


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


def rows_of(page):
    return list(csv.DictReader(io.StringIO(downloaded(page, "Download CSV").decode("utf-8-sig"), newline="")))


def test_the_log_shows_what_one_agent_did_and_read_in_a_period_and_to_whom(visit, admin, ada, auditor, clock):
    price, name = ada.write("Hinges cost 4.", space="shared"), admin.call("viewer", "name")["name"]
    admin.write("Too early.", space="shared")
    clock.advance(minutes=10)
    since = clock() - timedelta(minutes=5)
    admin.call("updateAgent", "id", agent="ada", trust=0.5)
    admin.memory(price)

    page = visit(auditor, "/audit", timezone_id="UTC")
    page.get_by_label("Agent", exact=True).select_option(name)
    rows = page.get_by_role("region", name=f"What {name} did and read").locator("tbody tr")
    expect(rows.filter(has_text="Too early.")).to_have_count(1)
    page.get_by_label("From").fill(f"{since:%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Set the period").click()
    expect(rows).to_have_count(2)
    expect(rows).to_contain_text(["Read: FetchHinges cost 4.", "Agent changedada trust: 0.5"])
    bundle = io.BytesIO(downloaded(page, "Download signed evidence"))
    receipts = check(bundle, key_from_text(ada.call("evidenceKey"))).records.receipts
    assert [receipt.memories for receipt in receipts] == [[price]]

    clock.advance(days=31)
    admin.work("SWEEP")
    page.reload()
    expect(page.get_by_role("note").filter(has_text="have aged out")).to_be_visible()
    assert any("have aged out" in row["Caveat"] for row in rows_of(page))


def test_each_question_is_answered_and_private_text_waits_to_be_asked_for(visit, ada, bob, auditor):
    price = ada.write("Hinges cost 4.", space="shared", subject="kim", sources=["https://example.com/prices"])
    bob.write("My xylophone.", derivedFrom=[bob.memory(price)["id"]])
    page = visit(auditor, "/audit/questions")
    answer = page.locator("tbody")

    def ask(question, **fields):
        choice = page.get_by_label("Question")
        if choice.input_value() != question:
            choice.select_option(question)
            expect(choice).to_have_value(question)  # Its fields are new by then.
        for label, value in fields.items():
            field = page.get_by_label(label, exact=True)
            field.select_option(value) if label == "Agent" else field.fill(value)
        page.get_by_role("button", name="Ask", exact=True).click()

    ask("known", Agent="bob")
    expect(answer).to_contain_text("Private text")
    page.get_by_role("button", name="Show private text (logged)").click()
    expect(answer).to_contain_text("My xylophone.")
    ask("source", Source="example.com")
    expect(answer).to_contain_text("Private text")
    for question, fields, column in (
        ("subject", {"Subject": "kim"}, "Reader"),
        ("weak", {}, "Weakness"),
        ("changes", {}, "Before"),
    ):
        ask(question, **fields)
        expect(page.get_by_role("columnheader", name=column)).to_be_visible()
        expect(answer).to_contain_text("Hinges cost 4.")
    assert len(auditor.call("events", "nodes { at }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})["nodes"]) == 1


def test_a_download_has_every_page_and_no_formula(visit, ada, auditor):
    texts = [*HOSTILE, *(f"Crate {number}." for number in range(200))]
    stored = ada.remember_all([{"content": text, "space": "shared"} for text in texts], "content")
    page = visit(auditor, "/audit/questions?question=known&agent=ada")
    saved = [row["Text"] for row in rows_of(page) if not row["Caveat"]]
    assert saved == [defused(each["content"]) for each in reversed(stored)]
