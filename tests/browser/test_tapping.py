"""The game with no camera."""

from playwright.sync_api import expect

from tests.browser.conftest import PHONE, inspect, menu, press, tap
from tests.user import RINGS, STANDIN, TRUTH

GAME = ("serve", "--board", STANDIN, "--players", "red,blue")


def test_a_whole_game_by_tapping_the_board(launch, open_page):
    server = launch("serve")
    page = open_page(server.address, PHONE)
    tap(page, "#board-standin")
    page.fill("#name-red", "<i>Ida</i>")
    page.fill("#name-blue", "<i>Oma</i>")
    tap(page, "#play", *(f"#space-{space}" for space in RINGS))
    moves = [event for event in TRUTH if event["event"] == "move"]
    for event in TRUTH:
        if event["event"] == "card":
            tap(page, *["#face-down"] * page.locator("#face-down").count(), f"#card-{event['kind']}")
        elif event["event"] == "restored":
            tap(page, "#say-undo")
        elif event["event"] == "move":
            tap(
                page,
                *[f"#space-{event['from']}"] * (event["to"] != 0),
                f"#space-{36 if event['to'] == 'top' else event['to']}",
            )
    expect(page.locator("#sentence")).to_contain_text("</i> wins!")
    played = [(e["from"], e["to"], e["verdict"]) for e in server.events() if e["event"] == "move"]
    assert played == [(e["from"], e["to"], e["verdict"]) for e in moves]


def test_corrections_by_tap_and_drag(launch, open_page):
    server = launch(*GAME).draw_rings()
    page = open_page(server.address)
    tap(page, "#space-2", "#space-1")
    menu(page, "#correct")
    page.drag_and_drop("#space-2", "#space-9")
    expect(page.locator("#space-9")).to_have_attribute("data-pawn", "red")
    page.wait_for_timeout(500)  # Or the next tap would be the second of a double one.
    tap(page, "#space-9", "#space-1", "#other-swap", "#space-17", "#ring-blue", "#space-26", "#ring-none", "#done")
    expect(page.locator("#space-9")).to_have_attribute("data-pawn", "blue")
    expect(page.locator("#notes")).to_contain_text("A ring is missing")
    corrected = [(e["space"], e["player"]) for e in server.events() if e["event"] == "ring_corrected"]
    assert corrected == [(17, "blue"), (26, None)]


def test_every_page_is_accessible_and_works_by_keyboard(launch, open_page):
    server = launch("serve", "--phones-address", "127.0.0.1")
    page = open_page(server.address)
    page.on("dialog", lambda dialog: dialog.accept())
    inspect(page, "new")
    for control in ("#board-standin", "#more"):
        press(page, control)
    page.check("[value=screen]")
    inspect(page, "who")
    press(page, "#play")
    page.focus("#space-1")
    for key in ["ArrowRight"] * 16 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#space-17")).to_have_attribute("data-ring", "")
    for space in list(RINGS)[1:]:
        press(page, f"#space-{space}")
    page.keyboard.press("q")
    expect(page.locator(".target")).to_have_count(1)
    inspect(page, "screen-deck")
    for control in ("#space-0", "#space-22", "#say-allow", "#say-undo", "#open-menu", "#more", "#hints"):
        press(page, control)
    inspect(page, "menu")
    for control in ("#say-redo", "#open-menu", "#say-pause", "#say-resume", "#open-menu", "#say-end", "#open-menu"):
        press(page, control)
    kinds = [e["event"] for e in server.events()[12:]]
    assert kinds == ["card", "move", "accepted", "undo", "redo", "paused", "resumed", "ended"]
    for control, arrived, name in [
        ("#replay", "#slider", "replay"),
        ("#earlier", "#right", None),
        ("#right", "#if-heart", None),
        ("#if-heart", "#what-if figure", "what-if"),
        ("nav a[href='/boards']", ".thumb", "boards"),
        ("a[href='/teach']", "[data-slow]", "teach"),
        ("nav a[href='/rules']", ".order", "rules"),
        ("nav a[href='/games']", "[data-confirm]", "games"),
        ("[data-confirm]", ".cardlist > p", None),
    ]:
        press(page, control)
        page.wait_for_selector(arrived, state="attached")
        if name:
            inspect(page, name)
    for path in ("join", "camera", "nowhere"):
        page.goto(server.address + path)
        inspect(page, path)


def test_eight_screens_stay_live_calls_are_spoken_and_a_switch_is_told(launch, open_page):
    server = launch(*GAME)
    first = open_page(server.address, locale="de-DE")
    others = [first.context.new_page() for _ in range(7)]
    for page in others:
        page.goto(server.address)
    first.evaluate("() => { window.said = []; speechSynthesis.speak = (utterance) => said.push(utterance.text) }")
    menu(first, "#voice")
    tap(first, *(f"#space-{space}" for space in (*RINGS, 4)))
    for page in (first, *others):
        expect(page.locator("#sentence")).to_contain_text("Rot, ein Geschenk von Blau")
    said = first.evaluate("said")
    assert (len(said), said[-1]) == (14, "Rot, ein Geschenk von Blau. Zieh noch mal und geh zurück.")
    others[1].reload()
    tap(others[1], "#wake-up")
    expect(others[1].locator("#wake-up")).to_be_hidden()
    asked = []
    first.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    others[0].evaluate(
        "() => { window.told = []; "
        "new MutationObserver(() => told.push(toast.textContent)).observe(toast, { childList: true }) }"
    )
    menu(first, "#new-game")
    tap(first, "#board-standin", "#play")
    others[0].wait_for_function("() => told.some((text) => text.includes('eine andere Partie'))")
    assert len(asked) == 1
