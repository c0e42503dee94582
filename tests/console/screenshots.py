"""Starts a server with the demo, as a user would, and photographs the console and Neo4j Browser."""

import json
import re
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from crewmind.cli.demo import ALERT, CAUSE
from crewmind.core.home import Home, read_secret
from tests.api import ROOT
from tests.console.chromium import chromium, find_chromium, log_in_to_neo4j, new_page, run_in_neo4j, sign_in
from tests.servers import Process, crewmind

IMAGES = ROOT / "docs" / "images"
SCREEN = {"viewport": {"width": 1440, "height": 860}, "device_scale_factor": 1.5}


def save(page, name):
    page.wait_for_timeout(500)  # A canvas sharpens its labels over a few frames.
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        IMAGES / name, optimize=True
    )
    print(IMAGES / name)


def photograph_console(browser, admin):
    ids = {memory["content"]: memory["id"] for memory in admin.memories()}
    retraction = admin.call("retractions", "nodes { id }")["nodes"][0]["id"]
    admin.recall("Why is checkout slow?")  # The trace should not time Neo4j's first planning of the query.
    views = {
        "graph": (f"/graph/{ids[ALERT]}?node={ids[CAUSE]}", 860),
        "entity": ("/entities/about?name=orders-db", 960),
        "recall": ("/recall?q=Why+is+checkout+slow%3F&limit=4&tokens=250", 1100),
        "rechecks": (f"/audit/retractions/{retraction}", 1000),
    }
    for name, (path, height) in views.items():
        page = new_page(browser, **SCREEN | {"viewport": {"width": 1440, "height": height}})
        sign_in(page, admin.server.url + path, admin.key)
        save(page, f"console-{name}.png")


def photograph_neo4j_browser(browser, home):
    address = re.search(r"http\S+", crewmind("browser", "--home", home.folder, "--no-open").stdout)[0]
    page = new_page(browser, **SCREEN)
    log_in_to_neo4j(page, address, read_secret(home.neo4j / "password"))
    run_in_neo4j(page)
    page.locator("pre.runnable").first.click()
    expect(page.locator("#monaco-main-editor")).to_contain_text("CONCURRENTLY")
    run_in_neo4j(page)
    frame = page.get_by_test_id("frame").first
    expect(frame.locator("g.node").first).to_be_visible()
    frame.get_by_label("Collapse the node properties display").click()
    page.wait_for_timeout(3000)  # Its layout comes to rest.
    frame.get_by_label("zoom-to-fit").click()
    save(page, "neo4j-browser.png")


def main():
    if not find_chromium():
        raise SystemExit("There is no Chromium on PATH.")
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Process(Path(folder) / "home", "--demo") as running:
        home = Home(running.home)
        admin = running.server.agent(json.loads(home.demo_keys.read_text())["admin"])
        admin.work("DETECT_CONFLICTS")
        admin.work("READ")
        with chromium() as browser:
            photograph_console(browser, admin)
            photograph_neo4j_browser(browser, home)


if __name__ == "__main__":
    main()
