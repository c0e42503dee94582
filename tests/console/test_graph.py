"""Tracing a memory on the canvas, by mouse and by keyboard."""

import re

from playwright.sync_api import expect

from crewmind.cli.demo import ALERT, CAUSE, DETOUR, EXCUSE, RUMOUR

# Cytoscape keeps its instance on its container. A canvas has no other way to say what is drawn on it.
DRAWN = """canvas => canvas._cyreg.cy.nodes().map(node => ({
    label: node.data("label").replaceAll("\\n", " "), ...node.renderedPosition(),
    fill: node.style("background-color"), outline: node.style("border-color"),
}))"""


def canvas(page):
    return page.get_by_role("img", name="A graph of")


def drawn(page, text):
    return next(node for node in canvas(page).evaluate(DRAWN) if node["label"].startswith(text[:30]))


def click(page, text):
    node = drawn(page, text)
    canvas(page).click(position={"x": node["x"], "y": node["y"]})


def test_a_lineage_is_drawn_in_layers_with_stubs_for_what_is_hidden(visit, demo):
    page = visit(demo.planner, f"/memories/{demo.id_of(CAUSE)}")
    page.get_by_role("link", name="Trace", exact=True).click()
    expect(page.get_by_role("listbox")).to_contain_text("Hidden · investigator")
    expect(canvas(page)).to_have_attribute("aria-busy", "false")
    line = [drawn(page, text) for text in (ALERT, "Traces put", "Hidden · investigator", CAUSE, "Rebuilding")]
    heights = [node["y"] for node in line]
    assert heights == sorted(set(heights))
    click(page, ALERT)
    expect(page.get_by_role("region", name="Chosen")).to_contain_text(ALERT)
    page.reload()
    expect(page.get_by_role("region", name="Chosen")).to_contain_text(ALERT)


def test_colour_shows_kind_and_status(visit, demo):
    page = visit(demo.admin, f"/graph/{demo.id_of(ALERT)}")
    alert, cause, rumour = (drawn(page, text) for text in (ALERT, CAUSE, RUMOUR))
    assert alert["fill"] != cause["fill"] == rumour["fill"]
    assert len({cause["outline"], rumour["outline"], *(drawn(page, text)["outline"] for text in (DETOUR, EXCUSE))}) == 4


def test_exposure_is_drawn_apart_from_lineage(visit, demo):
    lines = """canvas => canvas._cyreg.cy.edges().map(edge => [edge.data("label") ?? "", edge.style("line-style")])"""
    page = visit(demo.admin, f"/graph/{demo.id_of(RUMOUR)}")
    assert sorted(canvas(page).evaluate(lines)) == [
        *[["", "solid"]] * 2,
        ["exposed", "dotted"],
        *[["rechecked", "dotted"]] * 2,
    ]
    page.get_by_role("link", name="Neighbourhood").click()
    expect(page.get_by_role("listbox")).to_contain_text("PayFlow")
    expect(page.get_by_role("figure")).to_contain_text("Exposure, not declared")


def test_a_neighbourhood_expands_by_click_and_by_keyboard(visit, ada):
    first = ada.write("the first thought")
    second = ada.write("the second thought", derivedFrom=[first])
    third = ada.write("the third thought", derivedFrom=[second])
    ada.write("the fourth thought", derivedFrom=[third])
    page = visit(ada, f"/graph/{first}/neighbourhood")
    click(page, "the second thought")
    page.get_by_label("3 nodes", exact=True).press("End")
    page.get_by_role("button", name="Expand").press("Enter")
    expect(page.get_by_label("4 nodes", exact=True)).to_contain_text("the fourth thought")


def test_a_family_of_over_2000_is_drawn_and_says_what_it_left_out(visit, ada):
    root = ada.write("root")
    branches = ada.remember_all([{"content": f"branch {n}", "derivedFrom": [root]} for n in range(50)], "id")
    ada.remember_all([{"content": "leaf", "derivedFrom": [branches[n % 50]["id"]]} for n in range(2000)], "id")
    page = visit(ada, f"/graph/{root}")
    expect(page.get_by_role("note")).to_contain_text(re.compile(r"2,00\d relatives are drawn, and 5\d more"))
    nodes = canvas(page).evaluate(DRAWN)
    assert len({(node["x"], node["y"]) for node in nodes}) == len(nodes) >= 2000
    page.get_by_role("listbox").press("End")
    expect(page.get_by_role("region", name="Chosen")).to_contain_text("leaf")
