"""Checking a photo, the overlay, and corrections that must be safe."""

import socket

import cv2
import pytest
from playwright.sync_api import expect

from calibration.boards.boardfile import save_board
from tests.browser.conftest import LAPTOP, PHONE, SMALL, in_view, inspect, settle, tap
from tests.filming import set_table
from tests.user import STANDIN, cakecam, refusal, until
from tools.measure.trial import Trial, board_of
from tools.studio import film

GAME = ("serve", "--board", STANDIN, "--players", "red,blue")


def photo(folder, pawns, **options):
    cv2.imwrite(path := str(folder / f"{max(pawns)}.jpg"), set_table(pawns=pawns, **options).photograph())
    return path


def replayed(page):
    with page.expect_download() as download:
        tap(page, "#open-menu", "#more", "#problem")
    return cakecam("replay", download.value.path())


@pytest.mark.parametrize(("device", "locale"), [(LAPTOP, "en-GB"), (SMALL, "de-DE")], ids=["laptop", "small"])
def test_from_the_start_screen_to_an_answer_a_verdict_and_a_game(launch, open_page, tmp_path, device, locale):
    server = launch("serve")
    page = open_page(server.address, device, locale)
    in_view(page, "nav a[href='/check']")
    tap(page, "nav a[href='/check']")
    page.set_input_files("input[type=file]", photo(tmp_path, {2: "red", 7: "blue", 8: "blue"}))
    tap(page, "#red-flower")
    expect(page.locator(".target")).to_have_attribute("data-target", "9")
    assert [page.locator(part).count() for part in (".arrow", ".skipped", "#targets li")] == [2, 2, 2]
    inspect(page, "check")
    tap(page, "#space-8")
    inspect(page, "check-correcting")
    tap(page, "#pawn-none")
    expect(page.locator(".target")).to_have_attribute("data-target", "8")
    page.set_input_files("input[type=file]", photo(tmp_path, {9: "red", 7: "blue", 8: "blue"}, roll=3.0))
    tap(page, "#was-flower")
    expect(page.locator("#ruling")).to_have_attribute("data-verdict", "illegal")
    inspect(page, "check-verdict")
    tap(page, "#play-on")
    expect(page.locator(".target")).to_have_attribute("data-target", "8")
    expect(page.locator("#say-undo")).to_be_disabled()
    tap(page, "#space-8")
    expect(page.locator("#sentence")).to_contain_text("Blau" if locale == "de-DE" else "Blue")


def test_a_dispute_is_settled_from_one_photo_in_three_taps(launch, open_page, tmp_path):
    page = open_page(launch("serve").address + "check", PHONE)
    expect(page.locator(".by-camera")).to_be_visible()
    page.set_input_files("[capture]", photo(tmp_path, {8: "red", 7: "blue"}))
    tap(page, "#was-it-right")
    inspect(page, "check-which-pawn")
    tap(page, "#space-8", "#space-4", "#was-flower")
    expect(page.locator("#ruling")).to_contain_text("the gift from Blue sends your pawn back")
    expect(page.locator(".target")).to_have_attribute("data-target", "2")
    inspect(page, "check-one-photo")
    tap(page, "#was-heart", "#was-flower")
    expect(page.locator("#ruling")).to_have_attribute("data-verdict", "legal")


def test_a_dispute_on_a_new_cake_asks_only_for_what_the_pawns_hide(launch, open_page, tmp_path):
    card, pawns = Trial(1).card, {5: "blue", 13: "red"}
    page = open_page(launch("serve").address + "check", PHONE)
    page.set_input_files("[capture]", photo(tmp_path, pawns, card=card, rings={3: "red", 9: "blue"}, size=(1600, 1200)))
    expect(page.locator("h1")).to_have_text("What is under this pawn?")
    in_view(page, "#hidden .kind-row")
    inspect(page, "check-hidden")
    tap(page, *(f"#is-{card.layout.kinds[space - 1][0]}" for space in pawns))
    expect(page.locator("#space-13")).to_have_attribute("data-pawn", "red")
    inspect(page, "check-learned")


def test_the_overlay_and_the_evidence_in_a_filmed_game(launch, open_page, sample_clip):
    server = launch(*GAME, "--source", sample_clip(100, 126), "--deck", "pointed", "--speed", 3)
    page = open_page(server.address + "camera")
    page.wait_for_function(
        "() => ['outline', 'ring', 'pawn', 'pile', 'chosen'].every((c) => document.querySelector(`#overlay .${c}`))",
        timeout=300_000,
    )
    inspect(page, "overlay")
    slip = until(lambda: next((e for e in server.events() if e.get("verdict") == "illegal"), None), 300)
    page.goto(server.address + "games/1")
    tap(page, "#disputes button")
    expect(page.locator("#scene")).to_contain_text("Not allowed")
    in_view(page, "#slider", "#scene .sheet", ".photos img")
    inspect(page, "replay-filmed")
    tap(page, "#right")
    assert page.url.endswith(f"/right/{slip['entry']}/0")
    in_view(page, "#before", "#after", ".turned")
    inspect(page, "evidence")
    tap(page, "#back")
    assert replayed(page).stderr == "These are the rulings that were recorded.\n"


def test_a_board_from_the_command_line_is_no_new_cake(launch, open_page, tmp_path):
    card = Trial(1).card
    save_board(board_of(card), tmp_path / "board")
    film.write_video(tmp_path / "a.mp4", [set_table(card, rings={}, pawns={}).photograph()] * 40, preset="ultrafast")
    options = ("--board", tmp_path / "board", "--source", tmp_path / "a.mp4", "--speed", 0.7)
    server = launch("serve", "--players", "red,blue", *options)
    page = open_page(server.address + "camera")
    page.evaluate(
        "() => { window.seen = new Set(); new MutationObserver(() => "
        "document.querySelector('#learn') && seen.add('#learn')).observe(main, { childList: true, subtree: true }) }"
    )
    expect(page.locator(".status")).to_have_text("The video has ended.")
    assert "#learn" not in page.evaluate("[...seen]")


def test_playing_a_move_again_asks_first_and_can_be_undone(launch, open_page):
    server = launch(*GAME).draw_rings()
    page, asked = open_page(server.address), []
    tap(page, *(f"#space-{space}" for space in (8, 1, 8, 9)))
    page.goto(server.address + "games/1/right/13/0")
    tap(page, "#was-1-heart", "#no-more")
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    tap(page, "#reopen")
    assert ("2 moves after it" in asked[0], len(server.events())) == (True, 15)
    page.once("dialog", lambda dialog: dialog.accept())
    page.wait_for_timeout(500)
    tap(page, "#reopen")
    expect(page.locator(".target")).to_have_attribute("data-target", "3")
    tap(page, "#say-undo")
    expect(page.locator("#space-9")).to_have_attribute("data-pawn", "red")


def test_the_buttons_of_a_card_stay_with_it_when_another_arrives(launch, open_page):
    server = launch(*GAME).draw_rings()
    page = open_page(server.address)
    other = page.context.new_page()
    tap(page, "#card-heart")
    tap(page, "#row-0")
    other.goto(server.address)
    tap(other, "#face-down", "#card-flower")
    expect(page.locator("#row-1")).to_be_visible()
    tap(page, ".on-demand:not([hidden]) [id$=butterfly]")
    assert server.events()[-1]["kinds"] == ["butterfly", "flower"]
    assert "nothing to replay" in refusal(replayed(page))


def test_the_game_goes_on_after_a_restart_with_the_page_open(launch, open_page):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = launch(*GAME, "--port", port).draw_rings()
    page = open_page(server.address)
    tap(page, "#space-2")
    page.evaluate(
        "() => { window.told = []; "
        "new MutationObserver(() => told.push(toast.textContent)).observe(toast, { childList: true }) }"
    )
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    server = launch(*GAME, "--port", port)
    expect(page.locator("#offline")).to_be_hidden()
    settle(page)
    tap(page, "#space-1")
    assert ([e["to"] for e in server.events()[12:]], any(page.evaluate("told"))) == ([2, 1], False)
