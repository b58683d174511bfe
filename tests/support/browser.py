"""Headless Chromium on a live stack. With SCREENSHOTS set to a folder, each page that is looked at is saved there."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = [os.environ.get("BROWSER_FOR_TESTS", "chromium"), "chromium-browser", "google-chrome"]
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
DESKTOP, PHONE = 1200, 390
# Whether the page, or one of its boxes, is wider than the room that it has.
OVERFLOWS = (
    "[document.documentElement, ...document.querySelectorAll('section')].some(e => e.scrollWidth > e.clientWidth)"
)

needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@contextmanager
def logged_in(live, user, path):
    """A page that asked for `path` while logged out. The browser is in another time zone than the business."""
    base = live.airflow.url
    elsewhere = []

    def stay_here(route):
        elsewhere.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(base_url=base, timezone_id="Asia/Tokyo", viewport={"width": DESKTOP, "height": 850})
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith(base), stay_here)
        page.goto(path)
        page.fill("#username", user)
        page.fill("#password", live.state.password(user))
        page.keyboard.press("Enter")
        page.wait_for_url(base + path)
        yield page
    assert elsewhere == []


def look(page, name):
    """The page's text, once it is known to fit a phone and a desktop."""
    page.wait_for_load_state()
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 850})
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}_{width}.png"), full_page=True)
        assert not page.evaluate(OVERFLOWS), f"{name} is wider than {width} px"
    return page.inner_text("body")


def confirm(page, why):
    page.fill("[name=why]", why)
    page.get_by_role("button", name="Confirm").click()
    page.get_by_role("link", name="Follow the run").wait_for()
