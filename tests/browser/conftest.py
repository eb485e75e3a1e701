"""Real Chromium. These tests fail, and never skip, when there is none."""

import math
import os
import re
import shutil
from pathlib import Path
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

TV = {"viewport": {"width": 1920, "height": 1080}}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
SMALL = PHONE | {"viewport": {"width": 320, "height": 568}}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
_WITHOUT_A_GPU = ["--disable-gpu", "--disable-software-rasterizer", "--disable-gpu-rasterization"]
_CENTRE_IN_VIEW = """(control) => {
    control.scrollIntoViewIfNeeded();
    const box = control.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
_UNTIL_THE_CAKE_IS_STILL = """async () => {
    const view = () => document.querySelector("#sheet > svg")?.getAttribute("viewBox");
    const frame = () => new Promise(requestAnimationFrame);
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (let before = null; before !== view(); await frame().then(frame)) before = view();
}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    """Tests share it, and nothing else: each page gets a profile of its own."""
    installed = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed, args=_QUIET + _WITHOUT_A_GPU)


@pytest.fixture
def open_page(browser):
    """Opens an address on a device of its own."""
    complaints, contexts = [], []

    def note_message(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1", "https://127.0.0.1", "blob:")):
            complaints.append(request.url)

    def opened(address, device=LAPTOP, locale="en-GB"):
        context = browser.new_context(**{"reduced_motion": "reduce"} | device, locale=locale, ignore_https_errors=True)
        contexts.append(context)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: complaints.append(error.error))
        context.on("console", note_message)
        context.on("request", note_request)
        page = context.new_page()
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def address(user):
    """The page of `user`, whose camera a test feeds frame by frame."""
    server = make_server("127.0.0.1", 0, user.client.application, threaded=True)
    Thread(target=server.serve_forever).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()


def resize(page, device):
    page.set_viewport_size(device["viewport"])
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def inspect(page, name, axe=True):
    """No finding by axe-core and nothing wider than the screen. SCREENSHOTS names a folder for a picture."""
    if axe:
        runner = Axe(axe_script="null") if page.evaluate("'axe' in window") else Axe()
        findings = runner.run(page, options={"resultTypes": ["violations"]}).response["violations"]
        assert [(name, finding["id"], finding["nodes"][0]["html"]) for finding in findings] == []
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)


def settle(page):
    page.wait_for_function("""() => document.querySelector("main:not([aria-busy='true'])")?.offsetHeight > 0""")


def _pause_if_repeated(page, place):
    """A second tap on one spot is meant only if it comes after a pause."""
    last, page.last_place = getattr(page, "last_place", None), place
    if last == place or (isinstance(last, tuple) and isinstance(place, tuple) and math.dist(last, place) < 30):
        page.wait_for_timeout(1050)


def tap(page, *selectors):
    """A tab in the background is drawn once a second, so the page is brought forward, as a user would."""
    page.bring_to_front()
    settle(page)
    for selector in selectors:
        if selector.startswith("#space-"):
            page.evaluate(_UNTIL_THE_CAKE_IS_STILL)
        control = page.locator(selector).locator("visible=true").first
        control = control.locator(".reach") if selector.startswith("#space-") else control
        _pause_if_repeated(page, centre := tuple(control.evaluate(_CENTRE_IN_VIEW)))
        if selector.startswith("#space-"):
            page.mouse.click(*centre)
        else:
            control.click()
        settle(page)


def menu(page, *selectors):
    tap(page, "#open-menu")
    if not page.locator(f"#menu {selectors[0]}").is_visible():
        tap(page, "#more")
    tap(page, *selectors)
    page.keyboard.press("Escape")


def words(page):
    """Return the words that show. A player's initial is none."""
    return re.findall(r"[^\W\d]{2,}|\b[aA]\b|\bI(?= [a-z])", page.inner_text("body"))


def in_view(page, *selectors):
    """Each is there, and wholly inside the window and whatever scrolls around it."""
    for selector in selectors:
        expect(page.locator(selector).first).to_be_attached()
        for part in page.locator(selector).all():
            if selector in (".target", ".offer", ".alert", ".wrong", ".gift"):
                box, sheet = part.bounding_box(), page.locator("#sheet").bounding_box()
                assert sheet["x"] < box["x"] + box["width"] / 2 < sheet["x"] + sheet["width"], selector
                assert sheet["y"] < box["y"] + box["height"] / 2 < sheet["y"] + sheet["height"], selector
            else:
                expect(part).to_be_in_viewport(ratio=0.99, timeout=10_000)


def press(page, selector):
    """Work a control with the keyboard alone."""
    control = page.locator(selector).first
    control.focus()
    assert control.evaluate("e => e.tabIndex >= 0 || e.matches('.space')")
    _pause_if_repeated(page, selector)
    page.keyboard.press("Enter")
    settle(page)
