"""Finding an entity, and correcting what is known of it."""

from playwright.sync_api import expect

from tests.console.test_graph import canvas, click
from tests.entities.asking import holding, stating


def test_a_curator_joins_parts_ends_and_retracts_on_an_entitys_page(visit, ada, bob, curator):
    facts = [("Ines", "OWNS", "kiln"), ("kiln", "DEPENDS_ON", "flue"), ("glazing", "DEPENDS_ON", "big oven")]
    first, *_ = ada.remember_all(stating(*each) | {"space": "shared"} for each in facts)
    page = visit(curator, f"/memories/{first['id']}")
    page.get_by_role("region", name="Facts").get_by_role("link", name="kiln").click()
    relations, names = (page.get_by_role("region", name=name) for name in ("Relations", "Other names"))
    dialog = page.get_by_role("dialog")

    def press(label, row):
        relations.get_by_role("listitem").filter(has_text=row).get_by_role("button", name=label).click()

    names.get_by_role("button", name="Join").click()
    dialog.get_by_label("Its other name").fill("big oven")
    dialog.get_by_role("button", name="Join").click()
    expect(relations).to_contain_text("glazing depends on big oven")
    expect(canvas(page)).to_have_attribute("aria-label", "A graph of 4 nodes and 3 edges")
    names.get_by_role("button", name="Part").click()
    dialog.get_by_role("button", name="Part").click()
    expect(relations.get_by_role("listitem")).to_have_count(2)

    press("End", "Ines owns kiln")
    dialog.get_by_role("button", name="End").click()
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("Ended")
    assert [each for each in holding(bob, "kiln") if each in facts] == [("kiln", "DEPENDS_ON", "flue")]
    click(page, "flue")
    expect(page.get_by_role("heading", level=1)).to_have_text("flue")
    press("Retract", "kiln depends on flue")
    dialog.get_by_label("Reason").fill("It is electric.")
    dialog.get_by_role("button", name="Show its reach").click()
    dialog.get_by_role("button", name="Retract", exact=True).click()
    page.wait_for_url("**/audit/retractions/*")
    assert holding(bob, "flue") is None

    page.get_by_role("link", name="Entities").click()
    page.get_by_label("Find an entity").fill("BIG-OVEN")
    page.keyboard.press("Enter")
    page.get_by_role("region", name="With that name").get_by_role("link").click()
    expect(relations.get_by_role("listitem")).to_contain_text(["glazing depends on big oven"])
