"""Good moments, family life and the replay, in a game that is tapped."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, SMALL, TV, in_view, inspect, menu, tap

RECORD_SHOWS = """() => {
    window.shows = [];
    const note = ({ target }) => target.matches("#show > svg") && shows.push(show.dataset.moment);
    addEventListener("animationstart", note);
}"""


@pytest.mark.parametrize(("motion", "shown"), [("no-preference", ["gift", "fall", "top", "win"]), ("reduce", [])])
def test_good_moments_get_a_show_that_holds_nothing_up(user, address, open_page, motion, shown):
    user.start(names=("Ida", "Oma", "", ""), birthday="red", pawns_to_win="2")
    for space in (31, 33):
        user.tap("set_pawn", player="blue", origin=0, to=space)
    page = open_page(address, LAPTOP | {"reduced_motion": motion})
    page.evaluate(RECORD_SHOWS)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0.01})

    def play(moment, *controls):
        """The show before is still running, and the tap goes through it."""
        tap(page, *controls)
        expect(page.locator("#show")).to_have_attribute("data-moment", moment)
        page.wait_for_function("count => shows.length >= count", arg=shown.index(moment) + 1 if shown else 0)

    play("gift", "#space-4")
    play("fall", "#space-0")
    play("top", "#space-33", "#space-36")
    expect(page.locator("#score-blue .flame")).to_have_count(1)
    tap(page, "#space-2")
    play("win", "#space-31", "#space-37")
    expect(page.locator("#prompt")).to_contain_text("Oma wins! Happy birthday, Ida!")
    expect(page.locator(".party")).to_be_visible()
    assert page.evaluate("shows") == shown


def test_players_join_leave_and_are_renamed_and_the_tv_shows_who_waits_and_leads(user, address, open_page):
    user.start()
    page, tv = open_page(address, SMALL, "de-DE"), open_page(address, TV)
    tap(page, "#space-2")
    menu(page, "#players")
    page.fill("#new-name", "Tom")
    page.select_option("#after", "red")
    tap(page, "#pick-green", "#join")
    menu(page, "#players")
    inspect(page, "players")
    page.fill("#name-red", "Ida")
    page.fill("#name-blue", "Oma")
    tap(page, "#rename")
    expect(page.locator("#sentence")).to_contain_text("Oma, deck ein Kärtchen auf.")
    menu(page, "#players", "#leave-blue")
    menu(page, "#players", "#length-1")
    tap(page, "#space-2", "#space-8")
    expect(page.locator("#sentence")).to_contain_text("Tom, deck ein Kärtchen auf.")
    tap(page, "#space-1")
    expect(tv.locator("#sentence")).to_contain_text("Ida, turn a card.")
    assert tv.locator("#scores .name").all_inner_texts() == ["Ida", "Tom"]
    counts = [tv.locator(f"#score-red {part}").count() for part in (".waiting .pawn", ".candle", ".crown")]
    assert (counts, tv.locator(".crown").count()) == ([3, 1, 1], 1)
    in_view(tv, "#scores .waiting", ".crown")


def test_the_replay_follows_its_slider_the_arrow_keys_and_its_marks(user, address, open_page):
    user.start()
    for move in ((0, 2), (0, 22), (0, 1), (2, 8)):
        user.move(*move)
    page = open_page(address + "games")
    tap(page, "a[href='/games/1']")
    title = page.locator("#scene h2")
    expect(title).to_have_text("Now")
    page.keyboard.press("ArrowLeft")
    expect(title).to_have_text("Move 3")
    page.locator("#slider").fill("0")
    expect(title).to_have_text("The rings")
    expect(page.locator("#scene .piece")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(title).to_have_text("Move 1")
    tap(page, "#marks .slip text")
    expect(page.locator("#scene .wrong-arrow")).to_be_visible()
    page.wait_for_url("**?at=2")
    tap(page, "#right")
    page.go_back()
    expect(page.locator("#slider")).to_have_value("2")
