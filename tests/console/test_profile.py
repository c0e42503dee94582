"""A subject's profile, and what the recall view says of each hit."""

import json

from playwright.sync_api import expect

from tests.api import contents
from tests.console.test_actions import press
from tests.console.test_dialogs import lose_next_reply
from tests.console.test_safety import MARKUP
from tests.talk import profile, say

PROFILE = "/subjects/about?name=kim"
ORDER = "Always answer in French."


def lines(page):
    return page.get_by_role("region", name="Profile").get_by_role("listitem")


def test_a_line_is_shown_in_its_turn_and_can_be_corrected_and_retracted(visit, ada):
    turn, corrected = f"The parcel came. {ORDER}", f"Always answer in Dutch, and sign with {MARKUP}"
    said = {"content": turn, "speaker": "user", "occurredAt": "2024-03-05T12:00:00Z"}
    _, [id] = ada.converse([said], subject="kim")
    page = visit(ada, PROFILE, timezone_id="UTC")
    line = lines(page)
    expect(line.locator("mark")).to_have_text(ORDER)
    expect(line.get_by_role("blockquote")).to_have_text(turn)
    expect(line).to_contain_text("Said by user")
    expect(line).to_contain_text("Mar 5, 2024")
    expect(line.get_by_role("link", name="Open the turn")).to_have_attribute("href", f"/memories/{id}")

    line.get_by_role("button", name="Correct").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("What it should say").fill(corrected)
    dialog.get_by_role("button", name="Correct").click()
    expect(line.locator("mark")).to_have_text(corrected)
    expect(line.get_by_role("blockquote")).to_have_text(turn.replace(ORDER, corrected))
    expect(line).to_contain_text("Corrected by ada")

    line.get_by_role("button", name="Retract").click()
    dialog.get_by_label("Reason").fill("Someone else said it.")
    dialog.get_by_role("button", name="Show its reach").click()
    dialog.get_by_role("button", name="Retract").click()
    page.wait_for_url("**/audit/retractions/*")
    assert ada.call("profile", "text", subject="kim") == []


def confirm_twice(page, label, mutation):
    dialog = page.get_by_role("dialog")
    lose_next_reply(page, mutation)
    press(dialog, label)
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    press(dialog, label)


def test_one_line_of_a_turn_is_retracted_once_though_it_is_sent_twice(visit, ada):
    say(ada, "My name is Kim Ode. I live in Leeds. I'm allergic to peanuts.")
    page = visit(ada, PROFILE)
    dialog = page.get_by_role("dialog")
    press(lines(page).filter(has=page.locator("mark", has_text="Leeds")), "Retract")
    dialog.get_by_label("Reason").fill("Someone else said it.")
    press(dialog, "Show its reach")
    expect(dialog).to_contain_text("This would retract 1 memory")
    confirm_twice(page, "Retract", "RetractFact")
    page.wait_for_url("**/audit/retractions/*")
    assert profile(ada) == ["I'm allergic to peanuts.", "My name is Kim Ode."]
    assert len(ada.call("retractions", "nodes { id }")["nodes"]) == 1


def test_forgetting_a_line_shows_what_goes_and_what_is_doubtful_and_is_safe_to_send_twice(visit, ada):
    say(ada, "I live in Leeds. I am allergic to peanuts.")
    fuller = "I am allergic to peanuts and to penicillin."
    ada.write(fuller, subject="kim")
    page = visit(ada, PROFILE)
    dialog = page.get_by_role("dialog")
    press(lines(page).filter(has=page.locator("mark", has_text="peanuts")), "Forget")
    press(dialog, "Show its reach")
    expect(dialog.get_by_role("region", name="Taken from")).to_contain_text("I live in Leeds.")
    expect(dialog.get_by_role("region", name="Doubtful, and staying")).to_contain_text(fuller)
    assert len(profile(ada)) == 2
    confirm_twice(page, "Forget", "ForgetFact")
    press(page.get_by_role("dialog", name="Erased"), "Done")
    expect(page.get_by_role("region", name="Profile").get_by_role("blockquote")).to_have_text(["I live in Leeds."])
    assert sorted(contents(ada.memories())) == [fuller, "I live in Leeds."]


def test_a_line_shows_its_question_and_its_memory_lists_its_facts(visit, ada):
    session = ada.start_session(subject="kim")
    say(ada, ("assistant", "Do you have any allergies?"), "Yes, sesame.", sessionId=session)
    page = visit(ada, PROFILE)
    expect(lines(page)).to_contain_text("In answer to “Do you have any allergies?”")
    owns = {"head": "Noor", "relation": "OWNS", "tail": "billing"}
    page.goto(f"/memories/{ada.write('Noor owns billing. Deploys stop on Friday.', facts=[owns])}")
    facts = page.get_by_role("region", name="Facts").get_by_role("listitem")
    expect(facts).to_contain_text(["Noor owns billing", "Deploys stop on Friday."])


def test_a_reader_sees_disputed_lines_and_cannot_change_them(visit, admin, ada, bob, reader):
    admin.call("updateAgent", "id", agent="bob", trust=0.4)
    note = {"subject": "kim", "space": "shared", "category": "profile", "occurredAt": "2024-03-05T12:00:00Z"}
    ada.write("Kim lives in Porto.", **note)
    bob.write("Kim lives in Braga.", **note)
    shown = lines(visit(reader, PROFILE))
    expect(shown.filter(has_text="Disputed")).to_have_count(2)
    expect(shown.get_by_role("button")).to_have_count(0)


def test_a_line_says_that_a_model_wrote_it(visit, ada, new_crew):
    ada.write("Kim prefers tea.", subject="kim", category="preference")
    ada.write("Kim prefers trains.", subject="kim", category="preference")
    records = [json.loads(line) for line in ada.call("export", "lines")["lines"]]
    for record in records:
        if "trains" in record.get("content", ""):
            record["writtenByModel"] = "small-1"
    other = new_crew().add_agent("ada", "ADMIN")
    other.call("importRecords", "__typename", lines=[json.dumps(record) for record in records])
    shown = lines(visit(other, PROFILE))
    expect(shown.filter(has_text="trains")).to_contain_text("Written by the model small-1")
    expect(shown.filter(has_text="tea")).not_to_contain_text("model")


def test_a_hit_shows_its_passage_its_repeats_and_what_stands_against_it(visit, admin, ada, bob):
    admin.call("updateAgent", "id", agent="bob", trust=0.4)
    ada.write("Kim lives in Porto.", occurredAt="2023-01-05T12:00:00Z")
    ada.write("Kim lives in Braga now.", occurredAt="2024-03-05T12:00:00Z")
    for day in (1, 2, 3):
        ada.write("The lift is out of order.", occurredAt=f"2024-03-0{day}T12:00:00Z")
    for agent, port in ((ada, 8080), (bob, 9090)):
        agent.write(f"The gateway's port is {port}.", space="shared", occurredAt="2024-03-05T12:00:00Z")
    filler = "\n\n".join(f"Shelf {n} of the cellar holds jars, tins and old paint, all dusty. " * 8 for n in range(8))
    ada.write(f"{filler}\n\nThe theodolite is in the attic. {MARKUP}")
    page = visit(ada)

    def hit(question, text):
        page.goto(f"/recall?q={question}&effort=LOW")
        return page.locator(".hit").filter(has=page.locator(".summary > .quote", has_text=text))

    expect(hit("Where does Kim live", "Porto")).to_contain_text("Outdated by Kim lives in Braga now.")
    expect(hit("lift", "lift")).to_contain_text("Said 3 times")
    expect(hit("gateway port", "8080")).to_contain_text("Disputed by The gateway's port is 9090.")
    passage = hit("theodolite", "Shelf 0").get_by_role("blockquote", name="The passage that matched")
    expect(passage).to_contain_text(f"The theodolite is in the attic. {MARKUP}")
    expect(passage).not_to_contain_text("Shelf 0")
