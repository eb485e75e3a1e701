"""The dialogs over a game, on a phone and from the sofa."""

from tests.browser.conftest import PHONE, TV, in_view, tap
from tests.user import STANDIN


def test_dialogs_grow_with_a_tv_and_the_menu_shows_eight_controls_at_most(launch, open_page):
    server = launch("serve", "--board", STANDIN, "--players", "red,blue")
    page = open_page(server.address, TV)
    page.on("dialog", lambda question: question.accept())
    tap(page, "#space-3", "#open-menu")
    assert page.locator("#menu button").last.evaluate("e => parseFloat(getComputedStyle(e).fontSize)") >= 24
    in_view(page, "#menu")
    controls = page.locator("#menu :is(a, button, summary, input)").locator("visible=true")
    assert 1 < controls.count() <= 8
    tap(page, "#more", "#say-end")
    phone = open_page(server.address, PHONE)
    phone.wait_for_selector("#keepsakes", state="attached")
    phone.evaluate("document.getElementById('keepsakes').showModal()")
    assert phone.locator("#close-keepsakes").bounding_box()["width"] < 120
