"""From the first start to the first ring."""

import base64
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, SMALL, inspect, tap, words
from tests.browser.test_phone import FAKE_LENSES
from tests.filming import set_table
from tools.measure.trial import Trial
from vision.frames.images import encode_jpeg


@pytest.mark.parametrize(("seed", "device", "locale"), [(1, LAPTOP, "en-GB"), (2, PHONE, "de-DE")], ids=["en", "de"])
def test_an_unknown_cake_takes_four_screens_four_taps_and_200_words(launch, open_page, seed, device, locale):
    server, card = launch("serve"), Trial(seed).card
    scene, page, screens = set_table(card, rings={}, pawns={}), open_page(server.address, device, locale), {}
    page.evaluate(f"() => {{ {FAKE_LENSES}; window.taps = 0; addEventListener('pointerdown', () => taps++, true) }}")
    page.evaluate(
        "() => { window.worked = false; const box = document.getElementById('progress'); "
        "new MutationObserver(() => (worked ||= !box.hidden)).observe(box, { attributes: true }) }"
    )

    def show():
        jpeg = base64.b64encode(encode_jpeg(scene.photograph())).decode()
        page.evaluate("jpeg => show(jpeg).then(() => null)", jpeg)

    def read_until(control):
        page.wait_for_selector(control)
        title = page.locator("h1:visible").inner_text()
        screens[title] = screens.get(title, Counter()) | Counter(words(page))
        inspect(page, f"start-{control[1:].split()[0]}")

    show()
    for control in ("#film", "#learn", "#steps .primary:visible", "#play"):
        read_until(control)
        tap(page, control)
    read_until("#deal-rings")
    scene.ring(3, "red")
    show()
    expect(page.locator("#space-3")).to_have_attribute("data-ring", "")
    assert [(e["event"], e["player"], e["space"]) for e in server.events()] == [("ring", "red", 3)]
    assert (len(screens), *page.evaluate("[taps, worked]")) == (4, 4, True)
    assert 60 < sum(screen.total() for screen in screens.values()) <= 200


def test_pawns_are_tapped_in_order_and_the_choices_outlive_another_language_and_back(launch, open_page):
    server = launch("serve")
    page = open_page(server.address + "new/standin", SMALL)
    page.evaluate("() => { window.said = []; speechSynthesis.speak = (utterance) => said.push(utterance.text) }")
    tap(page, "#pick-blue", "#pick-white", "#pick-pink", "#pick-green", "#pick-white", "#pick-red", "#pick-black")
    expect(page.locator("#toast")).to_contain_text("Four can play at most")
    page.fill("#name-pink", "Ida")
    tap(page, "#birthday-blue", "#birthday-pink", "#length-2", "#voice")
    assert page.evaluate("said") == ["Read aloud"]
    tap(page, "[data-language=de]")
    expect(page.locator("html")).to_have_attribute("lang", "de")
    tap(page, ".logo")
    page.wait_for_selector(".shelf")
    page.go_back()
    expect(page.locator("#name-pink")).to_have_value("Ida")
    inspect(page, "who-german")
    page.evaluate("Math.random = () => 0.5")
    tap(page, "#lots", "#play")
    expect(page.locator("#sentence")).to_contain_text("Grün, umkreise")
    assert page.locator("#scores .name").all_text_contents() == ["Grün", "Rot", "Blau", "Ida"]
    assert [page.locator(part).count() for part in (".hat", "#score-pink .hat", "#score-pink .candle")] == [1, 1, 2]
    tap(page, "#deal-rings")
    expect(page.locator("[data-ring]")).to_have_count(12)
