"""Real Chromium. These tests fail, and never skip, when there is none."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
expect.set_options(timeout=60_000)


@pytest.fixture
def chromium():
    """Start a browser with these flags. Its `page` opens an address on a device of its own."""
    installed = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    complaints = []

    def note(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    with sync_playwright() as playwright:

        def start(*flags):
            browser = playwright.chromium.launch(executable_path=installed, args=[*_QUIET, *flags])

            def open_page(address, device=LAPTOP, locale="en-GB"):
                context = browser.new_context(**device, locale=locale, ignore_https_errors=True)
                context.set_default_timeout(60_000)
                context.on("weberror", lambda error: complaints.append(error.error))
                context.on("console", note)
                context.on(
                    "request",
                    lambda r: (
                        r.url.startswith(("http://127.0.0.1", "https://127.0.0.1", "blob:")) or complaints.append(r.url)
                    ),
                )
                page = context.new_page()
                page.goto(address)
                return page

            return open_page

        yield start
    assert complaints == []


def inspect(page, name):
    """No serious finding by axe-core and nothing wider than the screen. SCREENSHOTS names a folder for a picture."""
    findings = Axe().run(page).response["violations"]
    assert [(name, f["id"], f["nodes"][0]["html"]) for f in findings if f["impact"] in ("serious", "critical")] == []
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)


def settle(page):
    page.wait_for_selector("main:not([aria-busy='true'])")


def press(page, selector):
    """Work a control with the keyboard alone."""
    control = page.locator(selector).first
    control.focus()
    assert control.evaluate("e => e.tabIndex >= 0 || e.matches('.space')")
    page.keyboard.press("Enter")
    settle(page)
