"""The console's smaller actions, checked through the API."""

import io
import json
from base64 import b64encode

from PIL import Image
from playwright.sync_api import expect

from tests.api import refused
from tests.console.test_actions import ask, change, press
from tests.servers import eventually


def test_a_memory_is_marked_reported_on_and_archived(visit, ada):
    revised, erased = ada.write("The limit is 100."), ada.write("A note.")
    id = ada.write("Stay under it.", derivedFrom=[revised, erased])
    ada.revise(revised, "The limit is 500.")
    ada.forget(erased)
    page = visit(ada, f"/memories/{id}")
    for label in ("It still holds", "Pin"):
        press(page, label)
        expect(page.get_by_role("button", name=label, exact=True)).to_have_count(0)
    change(page, "Report outcome", acting="SUCCESS")
    change(page, "Archive")
    found = ada.memory(id, "stale needsReview pinned tier standing")
    assert found == {"stale": False, "needsReview": False, "pinned": True, "tier": "ARCHIVE", "standing": 2 / 3}


def test_a_picture_is_shown_and_files_are_saved(visit, admin):
    Image.new("RGB", (3, 2)).save(picture := io.BytesIO(), "PNG")
    attachment = {"data": b64encode(picture.getvalue()).decode(), "mediaType": "image/png", "filename": "dots.png"}
    id = admin.write("Six dots.", attachment=attachment)
    page = visit(admin, f"/memories/{id}")
    expect(page.get_by_role("img", name="dots.png")).to_have_js_property("naturalWidth", 3)
    with page.expect_download() as saved:
        press(page, "Download")
    assert saved.value.path().read_bytes() == picture.getvalue()
    page.goto(f"/audit/memories/{id}")
    with page.expect_download() as saved:
        press(page, "Download PROV-JSON")
    assert any(id in name for name in json.loads(saved.value.path().read_text())["entity"])


def test_a_source_and_an_agent_are_retracted_and_a_memory_released(visit, admin, ada):
    citing = admin.write("The bridge is closed.", sources=["https://forum.example/1"])
    theirs = ada.write("Take the ferry.", space="shared")

    page = visit(admin, "/audit/retractions")
    dialog = ask(page, "Retract a source", Reason="A hoax.", URL="https://forum.example/1")
    press(dialog, "Show its reach")
    press(dialog, "Retract a source")
    expect(page.get_by_role("region", name="Declared or failed")).to_contain_text("The bridge is closed.")
    press(page, "Release")
    eventually(lambda: admin.status(citing) == "ACTIVE")
    page.goto("/audit/retractions")
    dialog = ask(page, "Retract an agent’s writes", Reason="Hijacked.", From="2020-01-01T00:00")
    dialog.get_by_role("combobox").select_option("ada")
    press(dialog, "Show its reach")
    press(dialog, "Retract an agent’s writes")
    eventually(lambda: ada.status(theirs) == "RETRACTED")


def test_a_session_is_ended_a_conflict_dismissed_and_a_key_rotated(visit, admin, ada):
    session, _ = admin.converse(["Please send the parcel to Porto."])
    first = admin.write("The limit is 100 a minute.")
    admin.write("The limit is 500 a minute.")
    admin.work("DETECT_CONFLICTS")
    page = visit(admin, f"/sessions/{session}")
    change(page, "End session", went="SUCCESS")
    assert admin.call("session", "outcome", id=session) == {"outcome": "SUCCESS"}
    page.goto("/review/conflicts")
    press(page, "Both stand")
    eventually(lambda: admin.memory(first, "conflicts { id }") == {"conflicts": []})
    page.goto("/admin")
    press(ask(page, "New key", page.get_by_role("row").filter(has_text="ada")), "New key")
    issued = page.get_by_role("dialog", name="The new key of ada").get_by_label("Key").input_value()
    assert ada.server.agent(issued).call("viewer", "name") == {"name": "ada"}
    with refused("UNAUTHENTICATED"):
        ada.memories()
