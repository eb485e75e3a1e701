"""The table screen at three sizes and in two languages: what matters is in view, with no scrolling."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, SMALL, TV, in_view, inspect, menu, resize, tap
from tests.user import RINGS, STANDIN

ALWAYS = ("#sentence", "#sheet", "#say-undo", "#open-menu")


def test_every_state_of_a_game_fits_the_screen(launch, open_page):
    """The game is played once, in German, whose words are longer. Each state is looked at in every size."""
    page, places = open_page(launch("serve").address, SMALL, "de-DE"), set()

    def sizes():
        for device in (TV, PHONE, SMALL):
            resize(page, device)
            yield device

    def check(name, mode, *selectors):
        page.wait_for_selector(f"#sheet[data-mode='{mode}']")
        for device in sizes():
            in_view(page, *ALWAYS, *selectors, *["#scores"] * (mode != "correcting"))
            if device is not TV:
                places.add(tuple(page.locator("#sheet").bounding_box().values()))
            inspect(page, name, axe=device is not PHONE)

    tap(page, "#board-standin")
    page.fill("#name-red", "Großmutter Hildegard")
    tap(page, "#play")
    check("rings", "rings", "#deal-rings", "#detail", ".offer")
    tap(page, "#space-17", "#space-5", "#space-3")
    tap(page, "#space-30")
    check("wrong-ring", "bad_ring", "#strike", "#say-allow", ".alert")
    tap(page, "#strike", *(f"#space-{space}" for space in list(RINGS)[3:]))
    check("turn", "race", "#next")
    resize(page, TV)
    assert page.locator("#sentence").evaluate("e => parseFloat(getComputedStyle(e).fontSize)") >= 48
    assert page.locator("#sheet").bounding_box()["width"] > 0.65 * 1920
    tap(page, "#card-butterfly")
    check("card", "race", ".target", "#row-0")
    expect(page.locator(".target")).to_have_count(1)
    tap(page, "#space-4")
    check("gift", "race", ".gift", "#right")
    tap(page, "#card-flower", "#space-8")
    check("ruling", "dispute", ".target", "#mend", "#say-allow", "#right")
    tap(page, "#mend")
    for card, origin, to in (("circle", 0, 1), ("flower", 2, 8), ("flower", 1, 2), ("flower", 8, 9), ("flower", 2, 8)):
        tap(page, f"#card-{card}", f"#space-{origin}", f"#space-{to}")
    for card, origin, to in (
        ("circle", 9, 11),
        ("flower", 8, 9),
        ("heart", 11, 12),
        ("circle", 9, 11),
        ("butterfly", 12, 13),
    ):
        tap(page, f"#card-{card}", f"#space-{origin}", f"#space-{to}")
    check("shuffle", "race", "#shuffle", "#next")
    tap(page, "#right")
    for _ in sizes():
        in_view(page, "h1", "#back", "#ruling .reason")
    inspect(page, "review")
    tap(page, "#if-heart")
    in_view(page, "#what-if figcaption")
    tap(page, "#back")
    menu(page, "#correct")
    check("correct", "correcting", "#done", "#turn-blue")
    for _ in range(3):
        tap(page, "#enter-red", "#space-37")
    tap(page, "#done")
    check("winner", "over", "#rematch", "#same-rings", "#share", ".party")
    assert page.locator(".flame").count() == 3
    tap(page, "#share")
    for _ in sizes():
        in_view(page, "#picture", "#time-lapse", "#keepsakes .preview")
    page.wait_for_function("() => document.querySelector('#keepsakes .preview').naturalWidth > 1000")
    with page.expect_download() as download:
        tap(page, "#time-lapse")
    assert download.value.path().read_bytes().startswith(b"GIF")
    tap(page, "#close-keepsakes", "#same-rings")
    check("rematch", "race", ".wins")
    assert len(places) == 2, "the cake has shifted"


@pytest.mark.parametrize("gap", [120, 900])
def test_a_double_tap_is_one_tap(launch, open_page, gap):
    server = launch("serve", "--board", STANDIN, "--players", "red,blue").draw_rings()
    page = open_page(server.address)
    mouse = page.context.new_cdp_session(page)

    def twice(selector, at):
        """The second tap comes once the first has taken effect, and bears a time only `gap` later."""
        box = page.locator(selector).bounding_box()
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left", "clickCount": 1}
        for moment in (at, at + gap / 1000):
            for kind in ("mousePressed", "mouseReleased"):
                mouse.send("Input.dispatchMouseEvent", {"type": kind, "timestamp": moment, **point})
            tap(page)

    now = page.evaluate("Date.now()") / 1000
    twice("#space-3", now + 1)
    tap(page, "#space-8", "#space-2")
    twice("#card-heart", page.evaluate("Date.now()") / 1000 + 3)
    twice("#say-undo", page.evaluate("Date.now()") / 1000 + 9)
    assert [(e["event"], e.get("to")) for e in server.events()[12:]] == [
        ("move", 3),
        ("move", 8),
        ("move", 2),
        ("card", None),
        ("undo", None),
    ]


def test_the_cake_turns_and_a_slip_chimes_unless_it_is_muted(launch, open_page):
    server = launch("serve", "--board", STANDIN, "--players", "red,blue")
    page = open_page(server.address, TV | {"reduced_motion": "no-preference"})
    page.evaluate(
        "() => { window.tones = 0; Object.assign(OscillatorNode.prototype, { start: () => tones++, stop() {} }) }"
    )
    tap(page, *(f"#space-{space}" for space in RINGS))
    start = page.locator("#space-1").bounding_box()
    menu(page, "#turn-cake", "#turn-cake")
    page.wait_for_function(
        "y => document.getElementById('space-1').getBoundingClientRect().y < y - 400", arg=start["y"]
    )
    tap(page, "#space-22")
    assert page.evaluate("tones") == 2
    menu(page, "#mute")
    tap(page, "#say-undo", "#card-heart")
    assert page.evaluate("tones") == 2


def test_the_practice_is_played_by_tapping_the_glow(launch, open_page):
    page = open_page(launch("serve").address + "practice", SMALL, "de-DE")
    for step, control in enumerate(
        ("#space-2", "#next", "#next", "#space-3", "#space-8", "#space-8", "#space-6", "#space-0", "#space-36")
    ):
        expect(page.locator("main progress")).to_have_attribute("value", str(step))
        in_view(page, "#sentence", "#lesson", "#leave")
        inspect(page, f"practice-{step}")
        if step in (0, 3, 8):
            tap(page, "#space-9" if step == 3 else "#space-37")
            expect(page.locator("#toast")).to_contain_text("Nicht dort")
        tap(page, control)
    expect(page.locator("#sentence")).to_contain_text("Viel Spaß")
