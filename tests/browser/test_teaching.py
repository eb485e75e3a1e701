"""The guided page for teaching a card."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from calibration.library import Library
from samples.studio import artwork
from tests.browser.conftest import LAPTOP, PHONE, inspect, press, settle
from tests.user import STANDIN


def editor(launch, chromium, photo, device=LAPTOP):
    page = chromium()(launch("serve").address + "teach", device)
    page.set_input_files("input[type=file]", photo)
    page.wait_for_selector("#flaws p")
    return page


def saved(page, home):
    expect(page.locator("#flaws")).to_have_text("This board fits the rules.")
    page.get_by_label("Name", exact=True).fill("Omas <Karte>")
    press(page, "#save button")
    expect(page.get_by_role("radio", name="Omas <Karte>")).to_be_checked()
    return next(iter(Library(home / "boards").boards().values()))


def on_screen(page, points):
    page.locator("#canvas").scroll_into_view_if_needed()
    script = (
        "(c, all) => all.map(([x, y]) => new DOMPoint(x, y).matrixTransform(c.getScreenCTM())).map((p) => [p.x, p.y])"
    )
    return page.locator("#canvas").evaluate(script, np.asarray(points).tolist())


def test_a_proposal_is_mended_by_keyboard_with_undo(launch, chromium, home, board):
    page = editor(launch, chromium, STANDIN / "board.jpg")
    press(page, "#spaces-1")
    inspect(page, "editor")
    press(page, "[data-kind='heart'][data-slot='0']")
    page.fill("#number", "3")
    page.keyboard.press("Enter")
    page.focus("#spaces-36")
    page.keyboard.press("Delete")
    expect(page.locator("#flaws")).to_contain_text("must be goals")
    press(page, "[data-edit='undo']")
    page.focus("#spaces-0")
    page.keyboard.press("Shift+ArrowLeft")
    press(page, "[data-tool='corners']")
    inspect(page, "corners")
    for _ in range(4):
        press(page, "[data-edit='turn']")
    page.reload()
    taught = saved(page, home)
    assert [space.kinds[0] for space in taught.layout.spaces[:4]] == ["circle", "heart", "heart", "butterfly"]
    expected = board.spaces_xy[[0, 2, 1]] * 1400 / board.size[0] - [(40, 0), (0, 0), (0, 0)]
    assert np.abs(taught.spaces_xy[:3] - expected).max() < 25


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["mouse", "finger"])
def test_a_spiral_card_is_marked_from_nothing(launch, chromium, home, tmp_path, device):
    """The photo is blank, so that no proposal can help."""
    layout = artwork.invent(np.random.default_rng(2), spiral=True).layout
    cv2.imwrite(str(tmp_path / "card.png"), np.full((*layout.size[::-1], 3), 230, np.uint8))
    page, xy = editor(launch, chromium, tmp_path / "card.png", device), layout.xy * 1400 / max(layout.size)
    fingers = page.context.new_cdp_session(page) if device is PHONE else None

    def stroke(points):
        points = on_screen(page, points)
        if fingers:
            for kind, touch in [
                ("touchStart", points[:1]),
                *(("touchMove", [p]) for p in points[1:]),
                ("touchEnd", []),
            ]:
                fingers.send(
                    "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in touch]}
                )
        else:
            page.mouse.move(*points[0])
            page.mouse.down()
            for point in points[1:]:
                page.mouse.move(*point)
            page.mouse.up()
        settle(page)

    page.click("[data-tool='add']")
    for kind in ("butterfly", "heart", "circle", "flower"):
        page.click(f"[data-brush='{kind}']")
        for point in xy[[kinds[0] == kind for kinds in layout.kinds]]:
            stroke([point])
    page.click("[data-tool='route']")
    stroke(xy[:9])
    stroke(xy[9:])
    inspect(page, "route")
    page.click("[data-tool='move']")
    stroke([xy[layout.lower_count]])
    page.click("[data-edit='tier']")
    for goal in (-2, -1):
        stroke([xy[goal]])
        page.click(f"[data-kind='{layout.kinds[goal][1]}'][data-slot='1']")
    stroke([xy[0], xy[0] + (0, 20), xy[0] + (0, 30)])
    taught = saved(page, home)
    xy[0] += (0, 30)
    assert np.abs(taught.spaces_xy - xy).max() < 8
    assert [space.kinds for space in taught.layout.spaces] == layout.kinds
    assert sum(space.tier == "lower" for space in taught.layout.spaces) == layout.lower_count
