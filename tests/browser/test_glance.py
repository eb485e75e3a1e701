"""A glance at the screen during a filmed game: a turn, a slip, a trouble, and the next day."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, TV, in_view, inspect, resize, tap, words
from tests.filming import Filming, racing


def test_a_turn_has_few_words_and_a_slip_one_arrow_with_its_evidence_a_tap_further(user, address, open_page):
    game, page = racing(user, deck="pointed", fills=0.72), open_page(address, PHONE)
    game.draw("flower")
    game.do("red", 0, 2)
    expect(page.locator("#sentence")).to_contain_text("Blue, turn a card.")
    assert (page.locator(".target").count(), page.locator(".made-arrow").count(), len(words(page)) <= 25) == (
        0,
        1,
        True,
    )
    inspect(page, "filmed-turn")
    game.draw("circle")
    expect(page.locator(".target")).to_have_attribute("data-target", "1")
    assert len(words(page)) <= 25
    expect(page.locator(".kinds:visible")).to_have_count(0)
    tap(page, "#row-0", "#change-0-heart")
    expect(page.locator(".target")).to_have_attribute("data-target", "3")
    expect(page.locator(".kinds:visible")).to_have_count(0)

    game.do("blue", 0, 12, 4)
    expect(page.locator("#sentence")).to_contain_text("Oops! Your heart is here.")
    assert [page.locator(part).count() for part in (".arrow", "#sheet .piece", "[data-target='3']")] == [1, 2, 1]
    inspect(page, "filmed-slip")
    tap(page, "#right")
    expect(page.locator("#rule")).to_contain_text("the nearest free space of its kind")
    assert page.locator("#after svg").bounding_box()["width"] > 0.85 * PHONE["viewport"]["width"]
    inspect(page, "filmed-why")
    tap(page, "#after button")
    assert page.locator("#enlarged svg").bounding_box()["width"] > 2 * PHONE["viewport"]["width"]
    inspect(page, "filmed-enlarged")
    tap(page, "#enlarged button", "#back")
    assert game.do("blue", 12, 3) == ["Restored", ("blue", 0, 3, "legal")]
    expect(page.locator("#sentence")).to_contain_text("Blue, a gift from Red.")


def test_a_trouble_is_put_into_words_once_and_hands_are_no_news(user, address, open_page):
    game, page = racing(user), open_page(address, PHONE)
    page.evaluate(
        "() => { window.changes = 0; "
        "new MutationObserver(() => changes++).observe(notes.parentElement, { childList: true, subtree: true }) }"
    )
    game.do("red", 0, 2)
    expect(page.locator("#sentence")).to_contain_text("Blue, turn a card.")
    assert page.evaluate("changes") == 0
    told = []
    page.evaluate("() => { window.told = 0; document.addEventListener('told', () => told++) }")
    for _ in range(2):
        game.shape = lambda picture: np.full_like(picture, 128)
        game.rest(6)
        expect(page.locator("#trouble")).to_have_attribute("data-text", "I cannot see the board.")
        page.wait_for_function("count => told === count", arg=len(told) + 1)
        told.append(page.locator("#trouble p").is_visible())
        in_view(page, "#trouble summary")
        inspect(page, f"trouble-{len(told)}")
        game.shape = np.copy
        game.rest(4)
        expect(page.locator("#trouble")).to_have_count(0)
    assert told == [True, False]


def test_a_resumed_game_ticks_off_each_pawn(user, address, open_page):
    game = racing(user, ("red", 0, 2), ("blue", 0, 1))
    user.restart()
    game.scene = Filming(user, start=False).scene
    game.rest(3)
    page = open_page(address, PHONE)
    expect(page.locator(".target")).to_have_count(2)
    game.do("blue", 0, 1, 3)
    expect(page.locator("#space-1 .ticked")).to_be_visible()
    for device in (PHONE, TV):
        resize(page, device)
        inspect(page, "resuming")
    game.do("red", 0, 2, 3)
    expect(page.locator("#sentence")).to_contain_text("Red, turn a card.")
