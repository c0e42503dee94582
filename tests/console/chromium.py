"""Drives the machine's own Chromium, for the tests and for the screenshots."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 120_000  # Only how long to wait before giving up: a model may have to be downloaded.


def find_chromium():
    """The headless shell if there is one, since a whole browser builds its own interface for every profile."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu", "--disable-lcd-text"]
        )
        yield browser
        browser.close()


def new_page(browser, **options):
    context = browser.new_context(**{"viewport": {"width": 1360, "height": 860}} | options)
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    return context.new_page()


def sign_in(page, address, key):
    page.goto(address)
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Views")).to_be_visible()
    settle(page)


def settle(page):
    """Waits until the view has all its data, and its graph is drawn."""
    page.wait_for_selector("main h1")
    expect(page.locator(".loading, [aria-busy=true]")).to_have_count(0)


def graphiql(page):
    """The explorer's frame, once its editors have loaded. Its buttons come first, and until then do nothing."""
    frame = page.frame_locator("iframe")
    for name in ("Operation Editor", "Result Window"):
        expect(frame.get_by_label(name).locator(".monaco-editor").first).to_be_attached()
    return frame


def log_in_to_neo4j(page, address, password):
    page.goto(address)
    page.get_by_test_id("password").fill(password)
    page.get_by_test_id("connect").click()
    expect(page.get_by_test_id("frameCommand").filter(has_text=":style")).to_be_visible()


def run_in_neo4j(page):
    """Runs what is in Browser's editor."""
    page.get_by_test_id("editor-Run").click()
