"""The question about a likely slip, on a page that follows a filmed game."""

from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, SMALL, TV, in_view, inspect, resize, tap
from tests.filming import doubting


def test_it_shows_the_card_and_the_other_space_and_one_tap_says_yes(user, address, open_page):
    game, page = doubting(user), open_page(address)
    expect(page.locator("#suspicion-text")).to_contain_text("Wasn't that a butterfly? Then it goes here.")
    page.wait_for_function("document.querySelector('#suspicion img').naturalWidth > 0")
    assert user.glowing() == [4]
    for device in (TV, LAPTOP, PHONE, SMALL):
        resize(page, device)
        inspect(page, "slip-question", axe=device is SMALL)
        in_view(page, "#sheet", "#suspicion img", "#answer-0", "#answer-1", "#say-undo")
    tap(page, "#answer-0")
    page.wait_for_selector("#sheet[data-mode='dispute']")
    assert game.do("blue", 2, 4) == ["Restored", ("blue", 0, 4, "legal")]
    expect(page.locator("#suspicion")).to_have_count(0)
