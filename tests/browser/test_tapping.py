"""The game with no camera."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, inspect, press, settle
from tests.user import RINGS, STANDIN, TRUTH

MOVES = [e for e in TRUTH if e["event"] == "move"]


def test_a_whole_game_by_tapping_the_board(launch, chromium):
    server = launch("serve")
    page = chromium()(server.address, PHONE)
    page.get_by_label("Name").nth(1).fill("<i>Oma</i>")
    page.get_by_role("button", name="Start the race").tap()
    for space in RINGS:
        page.tap(f"#space-{space}")
    for move in MOVES:
        settle(page)
        if move["to"] == 0:
            page.tap(f"[data-from='{move['from']}'][data-to='0']")
            continue
        page.tap(f"#space-{move['from']}" if move["from"] else "#pawn-0")
        page.tap("[data-place='top']" if move["to"] == "top" else f"#space-{move['to']}")
        if move["verdict"] == "illegal":
            expect(page.locator("#dispute")).to_contain_text("Free and skipped: space 15")
            page.get_by_role("button", name="Put it back").tap()
    expect(page.locator("#prompt")).to_contain_text("<i>Oma</i> wins!")
    played = [(e["from"], e["to"], e["verdict"]) for e in server.events() if e["event"] == "move"]
    assert played == [(e["from"], e["to"], e["verdict"]) for e in MOVES]


@pytest.mark.parametrize(("device", "locale"), [(LAPTOP, "en-GB"), (PHONE, "de-DE")], ids=["laptop", "phone"])
def test_every_screen_is_accessible_and_every_action_works_by_keyboard(launch, chromium, device, locale):
    server = launch("serve", "--phones-address", "127.0.0.1")
    page = chromium()(server.address, device, locale)
    page.on("dialog", lambda dialog: dialog.accept())
    inspect(page, "new")
    press(page, "button.large")
    page.focus("#space-1")
    for key in ["ArrowRight"] * 29 + ["Enter"]:
        page.keyboard.press(key)
    page.wait_for_selector("#dispute")
    inspect(page, "wrong-ring")
    press(page, "#strike")
    for space in RINGS:
        press(page, f"#space-{space}")
    press(page, "#hints")
    page.keyboard.press("2")
    expect(page.locator(".targets td button")).to_have_count(1)
    settle(page)
    for control in ("#go-0-flower", "#corner-0"):
        press(page, control)
    inspect(page, "card")
    for control in ("#say-undo", "#say-redo", "#say-undo", "#pawn-0", "#space-22"):
        press(page, control)
    inspect(page, "dispute")
    for control in ("#say-allow", "#say-overrule", "#say-put_back", "#go-0-heart"):
        press(page, control)
    expect(page.locator(".best")).to_have_count(0)
    inspect(page, "gift")
    for control in ("#go-3-circle", "#say-shuffle", "#say-pause", "#say-resume"):
        press(page, control)
    expect(page.locator(".best")).to_have_count(4)
    inspect(page, "hints")
    press(page, "#correct")
    inspect(page, "correct")
    press(page, "dialog fieldset:last-of-type button:last-child")
    inspect(page, "winner")
    kinds = [e["event"] for e in server.events()]
    assert {
        "ring_corrected",
        "card",
        "undo",
        "redo",
        "accepted",
        "overruled",
        "restored",
        "shuffled",
        "paused",
        "placed",
        "win",
    } < set(kinds)
    for control, arrived, name in [
        ("#timeline", ".timeline", "timeline"),
        (".timeline li:nth-child(6) a", "#if-heart", None),
        ("#if-heart", "#what-if figure", "moment"),
        ("nav a[href='/boards']", ".thumb", "boards"),
        ("a[href='/teach']", ".while-busy", "teach"),
        ("nav a[href='/rules']", ".order", "rules"),
        ("nav a[href='/camera']", "#phones-address", "camera"),
        ("nav a[href='/games']", "[data-confirm]", "games"),
        ("[data-confirm]", ".cardlist > p", None),
    ]:
        press(page, control)
        page.wait_for_selector(arrived, state="attached")
        if name:
            inspect(page, name)
    for path in ("join", "nowhere"):
        page.goto(server.address + path)
        inspect(page, path)


def test_eight_screens_stay_live_in_one_browser_and_calls_are_spoken(launch, chromium):
    server = launch("serve", "--board", STANDIN, "--players", "red,blue")
    first = chromium()(server.address, locale="de-DE")
    others = [first.context.new_page() for _ in range(7)]
    for page in others:
        page.goto(server.address)
    first.evaluate("() => { window.said = []; speechSynthesis.speak = (utterance) => said.push(utterance.text) }")
    first.click("#voice")
    for control in (*(f"#space-{space}" for space in RINGS), "#go-0-butterfly"):
        first.click(control)
    for page in (first, *others):
        expect(page.locator("#prompt")).to_contain_text("Rot: Geschenk von Blau, zurück")
    said = first.evaluate("said")
    assert (len(said), said[-1]) == (14, "Rot: Geschenk von Blau, zurück")
