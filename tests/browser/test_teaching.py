"""The steps for teaching a board."""

import json

import cv2
import numpy as np
import pytest
from msgspec import structs
from playwright.sync_api import expect

from calibration.boards.library import Library
from calibration.editing.draft import DeckCorner, Draft
from calibration.editing.saved_drafts import SavedDraft, SavedDrafts
from tests.browser.conftest import LAPTOP, PHONE, SMALL, in_view, inspect, press, settle, tap
from tests.user import STANDIN, until
from tools.studio import artwork

SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


def track(board):
    return [(set(space.kinds), space.tier) for space in board.layout.spaces]


def proposed(board):
    return structs.replace(Draft.of(board), route_by_hand=False, top_by_hand=False)


def from_photo(launch, open_page, photo, device=LAPTOP):
    page = open_page(launch("serve").address + "teach", device)
    page.set_input_files("input[type=file]", photo)
    page.wait_for_selector("main.teach")
    return page


def from_draft(launch, open_page, home, board, draft, locale="en-GB"):
    key = SavedDrafts(home / "lessons").begin(board.picture, SavedDraft(draft, "Omas <Karte>", by_hand=True))
    page = open_page(f"{launch('serve').address}teach/{key}", PHONE, locale)
    page.wait_for_selector("#canvas .grip")
    return page


def saved(page, home):
    expect(page.locator("#flaws")).to_have_text("This board fits the rules.")
    tap(page, "#finish")
    expect(page.locator("h1")).to_have_text("Who plays?")
    return next(iter(Library(home / "boards").boards().values()))


def on_screen(page, *points):
    script = (
        "(c, all) => all.map(([x, y]) => new DOMPoint(x, y).matrixTransform(c.getScreenCTM())).map((p) => [p.x, p.y])"
    )
    return page.locator("#canvas").evaluate(script, np.asarray(points).tolist())


def stroke(page, *points):
    """A finger on a phone and the mouse elsewhere, along points of the board. One point is a tap."""
    points = on_screen(page, *points)
    if page.viewport_size == PHONE["viewport"]:
        fingers = page.context.new_cdp_session(page)
        for kind, touch in [("touchStart", points[:1]), *(("touchMove", [p]) for p in points[1:]), ("touchEnd", [])]:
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


def test_a_missing_tier_and_wrong_goals_are_repaired_in_twelve_taps(launch, open_page, home, board):
    whole = proposed(board)
    invented = [
        structs.replace(s, kinds=kinds, unsure=True)
        for s, kinds in zip(whole.spaces[25:27], (("circle", "heart"), ("flower", "butterfly")), strict=True)
    ]
    lower = [
        structs.replace(s, tier="upper" if i >= 18 else "lower") for i, s in enumerate((*whole.spaces[:25], *invented))
    ]
    page, xy = (
        from_draft(launch, open_page, home, board, structs.replace(whole, spaces=tuple(lower))),
        whole.spaces_xy(),
    )
    page.evaluate("() => { window.taps = 0; addEventListener('pointerdown', () => taps++, true) }")
    for name, places in (("corners", ()), ("kinds", xy[27:28]), ("ends", xy[-1:]), ("route", ())):
        for place in places:
            stroke(page, place)
        if name == "kinds":
            expect(page.locator(".group .cuts button")).to_have_count(25 + 1)
            tap(page, "[data-do=all-spares]")
        in_view(page, "#heading", "#stage", "#controls", "#next")
        inspect(page, f"teach-{name}")
        for doubt in page.locator("[data-if]:visible").all():
            doubt.tap()
        tap(page, "#next")
    taught = saved(page, home)
    assert (track(taught), taught.layout.name) == (track(board), "Omas <Karte>")
    assert page.evaluate("taps") <= 12
    tap(page, "#play")
    assert "Omas &lt;Karte&gt;" in page.request.get(page.url + "games").text()


def test_one_tap_on_each_kind_starts_from_nothing_and_a_stroke_redraws_a_stretch(launch, open_page, home, board):
    whole = proposed(board)
    page, xy = from_draft(launch, open_page, home, board, structs.replace(whole, spaces=())), whole.spaces_xy()
    tap(page, "#next")
    for place in xy[:4]:
        stroke(page, place)
    tap(page, "#next", "#next")
    stroke(page, xy[6], xy[11], xy[10], xy[7])
    expect(page.locator("[data-handle='space 7']")).to_have_attribute("aria-label", "8: heart")
    stroke(page, *xy[6:12])
    tap(page, "#next")
    assert track(saved(page, home)) == track(board)


def test_the_full_editor_by_keyboard_with_undo_and_a_restart(launch, open_page, home, board):
    page = from_photo(launch, open_page, STANDIN / "board.jpg")
    xy = board.spaces_xy * 1400 / board.size[0]

    def label(index):
        return page.locator(f"[data-handle='space {index}']")

    expect(page.locator("h1:visible")).to_have_text("Is this your cake?")
    inspect(page, "teach-yes")
    press(page, "#mend")
    for _ in range(4):
        press(page, "[data-do='turn']")
    press(page, "[data-do='all']")
    press(page, "[data-handle='space 1']")
    inspect(page, "editor")
    press(page, "[data-kind='heart'][data-slot='0']")
    page.fill("#number", "")
    stroke(page, xy[1])
    expect(page.locator("#number")).to_have_value("2")
    page.fill("#number", "4")
    stroke(page, xy[20])
    expect(page.locator("#number")).to_have_value("21")
    expect(label(2)).to_have_attribute("aria-label", "3: butterfly")
    press(page, "[data-handle='space 36']")
    page.keyboard.press("Delete")
    expect(page.locator("#flaws")).to_contain_text("must be goals")
    page.keyboard.press("Control+z")
    press(page, "[data-handle='space 27']")
    page.keyboard.press("Delete")
    tap(page, "[data-tool='add']", "[data-brush='heart']")
    stroke(page, xy[27])
    expect(label(27)).to_have_attribute("aria-label", "28: heart, upper tier")
    tap(page, "[data-tool='route']")
    for index in (0, 1, 5):
        stroke(page, xy[index])
    page.keyboard.press("Control+z")
    stroke(page, xy[2])
    expect(page.locator("#flaws")).to_have_text("This board fits the rules.")
    page.goto(launch("serve").address + "teach")
    tap(page, "text=Go on with this one", "[data-do='all']", "#next")
    assert track(saved(page, home)) == [track(board)[0], ({"heart"}, "lower"), *track(board)[2:]]


def test_a_swipe_on_a_phone_moves_no_space(launch, open_page, home, board):
    draft = Draft.of(board)
    page, start = from_draft(launch, open_page, home, board, draft), draft.spaces_xy()[13]
    tap(page, "[data-do='all']", "[data-do='zoom-in']")
    stroke(page, *(start + (step, 0) for step in range(0, 200, 25)))
    expect(page.locator("[data-do='undo']")).to_be_disabled()


def test_a_spiral_board_is_marked_with_a_finger(launch, open_page, home, tmp_path):
    """The photo is blank, so that no proposal can help."""
    layout = artwork.invent(np.random.default_rng(2), spiral=True).layout
    cv2.imwrite(str(tmp_path / "card.png"), np.full((*layout.size[::-1], 3), 230, np.uint8))
    page, xy = from_photo(launch, open_page, tmp_path / "card.png", PHONE), layout.xy * 1400 / max(layout.size)
    expect(page.locator("#controls")).to_contain_text("I found no cake in this photo", use_inner_text=True)
    tap(page, "[data-do='again']")
    expect(page.locator("#toast")).to_contain_text("nothing has changed")
    tap(page, "[data-do='all']", "[data-tool='add']")
    place = page.locator("#canvas").bounding_box()
    for kind in ("butterfly", "heart", "circle", "flower"):
        tap(page, f"[data-brush='{kind}']")
        for point in xy[[kinds[0] == kind for kinds in layout.kinds]]:
            stroke(page, point)
            assert page.locator("#canvas").bounding_box() == place
    tap(page, "[data-do='back']", "#next", "#next", "#next")
    stroke(page, *xy)
    stroke(page, xy[layout.lower_count])
    tap(page, "[data-do='all']")
    for goal in (-2, -1):
        stroke(page, xy[goal])
        tap(page, f"[data-kind='{layout.kinds[goal][1]}'][data-slot='1']")
    stroke(page, xy[0])
    stroke(page, xy[0], xy[0] + (0, 150), xy[0] + (0, 30))
    tap(page, "#next")
    if page.locator("#flaws .bad").count():
        tap(page, "#flaws [data-go=route]", "[data-do=top]", "#next")
    taught = saved(page, home)
    xy[0] += (0, 30)
    assert np.abs(taught.spaces_xy - xy).max() < 8
    assert [space.kinds for space in taught.layout.spaces] == layout.kinds
    assert sum(space.tier == "lower" for space in taught.layout.spaces) == layout.lower_count


def test_of_two_ways_one_is_picked_with_a_tap_and_back_goes_back_a_step(launch, open_page, home, board):
    whole = proposed(board)
    wrong = (*whole.spaces[:9], *whole.spaces[9:18][::-1], *whole.spaces[18:])
    way = tuple(map(tuple, whole.spaces_xy().tolist()))
    page = from_draft(
        launch, open_page, home, board, structs.replace(whole, spaces=wrong, route_unsure=True, other_way=way)
    )
    tap(page, "#next", "#next", "#next")
    in_view(page, "#ways button")
    inspect(page, "teach-ways")
    tap(page, "[data-do=other-way]")
    page.go_back()
    expect(page.locator("h1:visible")).to_have_text("The start and the two goals")
    expect(page.locator("[data-do=undo]")).to_be_enabled()
    page.reload()
    tap(page, "#next", "#next")
    assert track(saved(page, home)) == track(board)


def test_back_goes_back_after_the_pages_own_arrow_and_to_the_shelf_after_saving(launch, open_page, home, board):
    page = from_draft(launch, open_page, home, board, proposed(board))
    tap(page, "#next", "#next", "[data-do=back]")
    expect(page.locator("h1:visible")).to_have_text("These are your decorations")
    page.go_back()
    expect(page.locator("h1:visible")).to_have_text("Is the whole cake in the frame?")
    tap(page, *["#next"] * 4)
    saved(page, home)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Boards")


def test_two_screens_do_not_overwrite_each_other_in_silence(launch, open_page, home, board):
    one = from_draft(launch, open_page, home, board, proposed(board))
    other, hearts = open_page(one.url, PHONE), sum(space.kinds == ("heart",) for space in board.layout.spaces)
    tap(other, "#next")
    tap(one, "#next", "[data-group=heart] button >> nth=0", "[data-is=flower]")
    lesson = next((home / "lessons").glob("*/lesson.json"))
    until(lambda: json.loads(lesson.read_bytes()).get("revision") == 1)
    tap(other, "[data-group=circle] button >> nth=1", "[data-is=heart]")
    expect(other.locator("#toast")).to_contain_text("Another screen has changed this board")
    expect(other.locator("[data-group=heart] button")).to_have_count(hearts - 1)
    tap(other, "[data-do=undo]")
    expect(other.locator("[data-group=heart] button")).to_have_count(hearts + 1)


def test_work_without_a_connection_arrives_once_it_is_back_and_outlives_a_reload(launch, open_page, home, board):
    whole = proposed(board)
    page = from_draft(
        launch, open_page, home, board, structs.replace(whole, spaces=whole.spaces[:12] + whole.spaces[13:])
    )
    tap(page, "#next")
    page.context.set_offline(True)
    page.touchscreen.tap(*on_screen(page, whole.spaces_xy()[12])[0])
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#groups [data-select]")).to_have_count(len(whole.spaces) - 2)
    settle(page)

    page.route("**/keep", lambda route: route.abort())
    tap(page, "#groups [data-group=heart] button >> nth=0", "[data-is=flower]")
    hearts = page.locator("[data-group=heart] button").count()
    expect(page.locator("#toast")).to_be_empty()
    page.reload()
    expect(page.locator("[data-group=heart] button")).to_have_count(hearts)
    assert hearts == sum(space.kinds == ("heart",) for space in whole.spaces) - 1


def test_a_corner_of_the_uncut_deck_is_mended_with_a_tap(launch, open_page, home, board):
    places = [(200 + 190 * (i % 6) + 80 * x, 400 + 190 * (i // 6) + 80 * y) for i in range(12) for x, y in SQUARE]
    deck = tuple(DeckCorner(x, y, "circle", unsure=i == 5) for i, (x, y) in enumerate(places))
    page = from_draft(launch, open_page, home, board, structs.replace(proposed(board), deck=deck))
    tap(page, *["#next"] * 4)
    inspect(page, "teach-deck")
    stroke(page, places[5])
    tap(page, "#next")
    assert saved(page, home).layout.deck[:2] == (("circle",) * 4, ("circle", "flower", "circle", "circle"))


def test_on_a_german_phone_nothing_hides_a_handle_a_group_or_a_goals_kind(launch, open_page, home, board):
    page = from_draft(launch, open_page, home, board, structs.replace(proposed(board), pawns=((500, 500),)), "de-DE")
    expect(page.locator("#controls")).to_contain_text("Lasst sie stehen", use_inner_text=True)
    on_top = "e => { const b = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(b.x + b.width / 2, b.y + b.height / 2)) }"  # noqa: E501
    in_view(page, "#canvas .grip")
    assert [grip.evaluate(on_top) for grip in page.locator("#canvas .grip").all()] == [True] * 4
    inspect(page, "teach-german-corners")
    tap(page, "#next")
    in_view(page, ".group h2", ".group .cuts button:first-child")
    inspect(page, "teach-german-kinds")
    tap(page, "#next")
    in_view(page, ".pairs button")
    assert min(page.locator(".pairs use").evaluate_all("all => all.map((e) => e.getBoundingClientRect().width)")) > 20
    inspect(page, "teach-german-ends")


def test_two_groups_trade_their_names_in_three_taps(launch, open_page, home, board):
    whole, other = proposed(board), {"heart": "flower", "flower": "heart"}
    swapped = tuple(structs.replace(s, kinds=tuple(other.get(k, k) for k in s.kinds)) for s in whole.spaces)
    page = from_draft(launch, open_page, home, board, structs.replace(whole, spaces=swapped))
    tap(page, "#next", "[data-group=heart] button:first-child", "#whole-group")
    in_view(page, "#whole-group", "[data-is=flower]")
    inspect(page, "teach-whole-group")
    tap(page, "[data-is=flower]", "#next", "#next", "#next")
    assert track(saved(page, home)) == track(board)


def test_a_tap_on_something_unknown_marks_the_spot_that_it_asks_about(launch, open_page, home, board):
    whole = proposed(board)
    page = from_draft(launch, open_page, home, board, whole)
    tap(page, "#next")
    between = whole.spaces_xy()[[2, 3, 14, 15]].mean(axis=0)
    page.touchscreen.tap(*on_screen(page, between)[0])
    expect(page.locator("#which")).to_be_visible()
    marked = [float(page.get_attribute("#asked", axis)) for axis in ("cx", "cy")]
    assert marked == pytest.approx(between, abs=5)


def test_only_a_doubt_gets_a_step_and_its_buttons_fit_a_small_german_phone(launch, open_page, home, board):
    whole = proposed(board)
    goals = tuple(structs.replace(space, unsure=True) for space in whole.spaces[-2:])
    saved_draft = SavedDraft(structs.replace(whole, spaces=whole.spaces[:-2] + goals), "")
    key = SavedDrafts(home / "lessons").begin(board.picture, saved_draft)
    page = open_page(f"{launch('serve').address}teach/{key}", SMALL, "de-DE")
    expect(page.locator("h1:visible")).to_have_text("Der Start und die zwei Zielfelder")
    in_view(page, "#steps button:visible")
    inspect(page, "teach-doubt")
    tap(page, "#next")
    expect(page.locator("h1")).to_have_text("Wer spielt mit?")
