"""Routes, the editor's work on the server, and what is left on the disk."""

import errno
import io
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from msgspec import structs

from calibration.boards.board import Board
from calibration.boards.library import Library
from calibration.editing.amend import Amendment
from calibration.editing.doubts import doubts
from calibration.editing.draft import Draft
from calibration.editing.missed import MissedSpaces
from calibration.editing.saved_drafts import SavedDraft, SavedDrafts
from calibration.find_route.route import Stops, find_route, other_way
from calibration.propose import detect_artwork
from common.errors import InputError
from tests.filming import set_table
from vision.locating.locate import Locator, Scene
from vision.pieces.reader import Reader

BARE = SimpleNamespace(
    output=SimpleNamespace(zoom=0.6),
    along=lambda _plane, start, stop, shares: np.zeros((len(shares), *np.broadcast(start, stop).shape[:-1])),
)


def snake(long, short):
    """From the bottom left, in rows."""
    return np.array([(along, -line) for line in range(short) for along in range(long)[:: 1 - 2 * (line % 2)]], float)


def route_through(xy, seconds=60):
    last = len(xy) - 1
    return find_route(BARE, Stops(50 * xy, np.full(len(xy), 5.0), np.ones(len(xy)), {(last - 1, last): 0}), seconds)


@pytest.mark.quick
@pytest.mark.parametrize("across", [0.9, 1.2])
@pytest.mark.parametrize("xy", [snake(7, 3), -snake(3, 7)[:, ::-1]], ids=["rows", "columns"])
def test_with_no_printed_path_the_goals_tell_rows_from_columns_and_the_other_way_is_offered(xy, across):
    route = route_through(xy * (1, across))
    assert (route.order, route.is_sure) == (list(range(21)), False)
    assert (sorted(route.rival), route.rival != route.order) == (route.order, True)


@pytest.mark.quick
def test_the_other_way_climbs_to_the_upper_tier_only_once():
    xy = 50 * snake(7, 6)
    route = route_through(xy / 50)
    assert (route.order, set(route.rival[:28]) == set(range(28))) == (list(range(42)), False)
    other = other_way(BARE, xy, route, 28, 60).tolist()
    assert (sorted(other[:28]), sorted(other[28:])) == (sorted(xy[:28].tolist()), sorted(xy[28:].tolist()))
    assert other != xy.tolist()


@pytest.mark.quick
def test_a_solver_with_no_time_gives_a_whole_route_with_a_doubt():
    route = route_through(snake(12, 10), seconds=0)
    assert (sorted(route.order), route.order[0], set(route.order[-2:])) == (list(range(120)), 0, {118, 119})
    assert not route.is_sure


@pytest.fixture(scope="module")
def art(board):
    draft = Draft.of(board)
    return detect_artwork(draft.board(board.picture, "").picture, draft.spaces[0].r)


def test_a_tap_on_a_goal_keeps_a_route_and_a_top_that_were_drawn_by_hand(board, art):
    whole = Draft.of(board)
    spaces = (*whole.spaces[:3], *whole.spaces[3:7][::-1], *whole.spaces[7:])
    drawn = structs.replace(whole, spaces=spaces, top=((500.0, 20.0), (900.0, 20.0), (700.0, 200.0)))
    ends = whole.spaces_xy()[-2:]
    kept = Amendment(art, drawn).with_ends(None, ends)
    assert (kept.spaces, kept.top) == (spaces, drawn.top)
    free = Amendment(art, structs.replace(drawn, route_by_hand=False, top_by_hand=False)).with_ends(None, ends)
    assert (np.array_equal(free.spaces_xy(), whole.spaces_xy()), len(free.top), doubts(free)) == (True, 4, [])


@pytest.mark.parametrize("by_hand", [True, False])
@pytest.mark.parametrize("wrong", [10, 21, 30])
def test_a_wrong_tap_on_an_end_is_mended_by_the_right_one(board, art, wrong, by_hand):
    whole = structs.replace(Draft.of(board), route_by_hand=by_hand)
    xy, nowhere = whole.spaces_xy(), np.zeros((0, 2))
    started = Amendment(art, Amendment(art, whole).with_ends(xy[wrong], nowhere)).with_ends(xy[0], nowhere)
    ended = Amendment(art, Amendment(art, whole).with_ends(None, xy[wrong : wrong + 1])).with_ends(None, xy[-2:])
    for draft in (started, ended):
        assert [(s.x, s.y, s.tier, set(s.kinds)) for s in draft.spaces] == [
            (s.x, s.y, s.tier, set(s.kinds)) for s in whole.spaces
        ]


def test_a_tap_on_bare_icing_makes_an_end_in_doubt_that_goes_with_the_next_tap(board, art):
    whole = Draft.of(board)
    xy, nowhere = whole.spaces_xy(), np.zeros((0, 2))
    bare = xy[[0, -3]] + whole.pitch * np.array([(0.5, 0.45), (0.5, -0.45)])
    started, ended = Amendment(art, whole).with_ends(bare[0], nowhere), Amendment(art, whole).with_ends(None, bare[1:])
    assert (len(started.spaces), "kinds" in doubts(started)) == (len(xy) + 1, True)
    assert (len(ended.spaces), "goals" in doubts(ended)) == (len(xy) + 1, True)
    assert np.array_equal(Amendment(art, started).with_ends(xy[0], nowhere).spaces_xy(), xy)
    assert np.array_equal(Amendment(art, ended).with_ends(None, xy[-2:]).spaces_xy(), xy)


def test_a_tap_on_the_start_leaves_the_goals_in_doubt(board, art):
    whole = Draft.of(board)
    goals = tuple(structs.replace(space, unsure=True) for space in whole.spaces[-2:])
    doubted = Amendment(art, structs.replace(whole, spaces=whole.spaces[:-2] + goals))
    assert doubted.with_ends(whole.spaces_xy()[0], np.zeros((0, 2))).spaces[-2:] == goals
    assert doubts(doubted.with_ends(None, whole.spaces_xy()[-2:])) == []


def test_a_board_that_is_mended_for_a_game_leads_back_to_that_game(user):
    user.start()
    url = user.client.post("/teach/missed").json["go"].partition("#")[0]
    wish = {"draft": msgspec.to_builtins(Draft.of(user.session.match.board)), "name": "mended"}
    user.client.post(f"{url}/keep", json=wish)
    page = user.client.get(user.client.post(f"{url}/save", json=wish).json["go"]).text
    assert "Leave the pawns where they stand" in page
    assert f'name="board" value="{user.session.suggested}"' in page


def test_one_tap_adds_one_space_and_what_was_dismissed_is_not_offered_again(board, art):
    whole = Draft.of(board)
    hearts = [i for i, space in enumerate(whole.spaces) if space.kinds == ("heart",)][1:4]
    xy = whole.spaces_xy()[hearts]
    lacking = tuple(space for i, space in enumerate(whole.spaces) if i not in hearts)
    draft = Amendment(art, structs.replace(whole, spaces=lacking, dismissed=(tuple(xy[2]),))).with_alike(xy[0], None)
    assert (len(draft.spaces), draft.spaces[hearts[0]].kinds) == (len(lacking) + 1, ("heart",))
    assert np.array(draft.spare) == pytest.approx(xy[1:2], abs=10)


def test_adding_one_offered_space_keeps_the_offer_of_another(board, art):
    whole = Draft.of(board)
    xy, between = whole.spaces_xy(), whole.spaces_xy()[[2, 3, 14, 15]].mean(axis=0)
    lacking = structs.replace(
        whole, spaces=whole.spaces[:12] + whole.spaces[13:], spare=(tuple(xy[12]), tuple(between))
    )
    draft = Amendment(art, lacking).with_alike(xy[12], None)
    assert (len(draft.spaces), np.array(draft.spare)) == (len(xy), pytest.approx(between[None], abs=1))


def test_a_look_alike_that_was_tapped_as_the_start_goes_with_the_right_tap(board):
    picture, (x, y) = board.picture.copy(), board.spaces_xy[4].astype(int)
    picture[-100:, 600:700] = board.picture[y - 50 : y + 50, x - 50 : x + 50]
    whole = Draft.of(marked := Board(board.layout, picture))
    art, nowhere = detect_artwork(whole.board(marked.picture, "").picture, whole.spaces[0].r), np.zeros((0, 2))
    wrong = Amendment(art, whole).with_ends(np.array([650, len(picture) - 50]) * whole.size[0] / board.size[0], nowhere)
    assert len(wrong.spaces) == len(whole.spaces) + 1
    assert Amendment(art, wrong).with_ends(whole.spaces_xy()[0], nowhere).spaces == whole.spaces


def editing(user, board):
    url = user.client.post(f"/teach/board/{user.session.library.add(board)}").json["go"]
    return url, {"draft": msgspec.to_builtins(Draft.of(board)), "name": "a"}


def test_a_copy_keeps_its_deck_when_the_spaces_are_looked_for_again(user, board):
    deck = (("heart", "circle", "flower", "flower"),) * 12
    url, wish = editing(user, Board(structs.replace(board.layout, deck=deck), board.picture))
    user.client.post(f"{url}/save", json=wish | {"draft": user.client.post(f"{url}/again", json=wish).json["draft"]})
    assert user.session.library.get(user.session.suggested).layout.deck == deck


@pytest.mark.parametrize("action", ["keep", "save"])
def test_a_screen_that_has_not_seen_another_ones_correction_is_shown_it(user, board, action):
    url, wish = editing(user, board)
    ours, theirs = (wish["draft"] | {"width_mm": width} for width in (100, 200))
    assert user.client.post(f"{url}/keep", json=wish | {"draft": theirs, "editor": "phone"}).json["revision"] == 1
    answer = user.client.post(f"{url}/{action}", json=wish | {"draft": ours, "editor": "laptop"}).json
    assert (answer["draft"]["width_mm"], "Another screen has changed" in answer["say"]) == (200, True)
    again = user.client.post(f"{url}/keep", json=wish | {"draft": ours, "editor": "laptop", "revision": 1}).json
    assert (again["revision"], "draft" in again) == (2, False)


def test_importing_ones_own_export_adds_no_board(user, board, home):
    key = user.session.library.add(Board(structs.replace(board.layout, name="Ours"), board.picture // 2 + 100))
    for exported in (key, "standin"):
        file = io.BytesIO(user.client.get(f"/boards/{exported}/export").data), "a.cakecam"
        assert user.client.post("/boards/import", data={"file": file}).status_code == 200
    assert list(Library(home / "boards").boards()) == [key, "standin"]


def test_a_full_draft_refuses_one_more_space_by_naming_the_limit(board, art):
    whole = Draft.of(board)
    full = structs.replace(whole, spaces=(whole.spaces[:10] * 20))
    with pytest.raises(InputError, match="200 spaces at most"):
        Amendment(art, full).with_alike(whole.spaces_xy()[20], "heart")


@pytest.mark.parametrize(
    "top",
    [((300, 0), (1100, 0), (1100, 25), (300, 25)), ((300, 500), (1100, 500), (1100, 900), (300, 900))],
    ids=["a sliver", "on the track"],
)
def test_a_board_with_no_room_on_top_is_not_saved_until_that_is_mended(user, home, board, top):
    draft = structs.replace(Draft.of(board), top=top)
    url = f"/teach/{SavedDrafts(home / 'lessons').begin(board.picture, SavedDraft(draft, 'a'))}"
    wish = {"draft": msgspec.to_builtins(draft), "name": "a"}
    assert [(f["step"], f["fatal"]) for f in user.client.post(f"{url}/keep", json=wish).json["flaws"]] == [
        ("route", True)
    ]
    assert "room for three pawns" in user.client.post(f"{url}/save", json=wish).json["error"]
    wish["draft"] = user.client.post(f"{url}/top", json=wish).json["draft"]
    assert user.client.post(f"{url}/save", json=wish).status_code == 200


@pytest.mark.parametrize(
    ("rings", "pawns", "noticed"),
    [({13: "red"}, {}, True), ({}, {13: "blue"}, True), ({12: "red", 22: "blue"}, {14: "red", 5: "blue"}, False)],
    ids=["a ring", "a pawn", "all on known spaces"],
)
def test_what_stays_where_no_space_is_known_offers_one(board, rings, pawns, noticed):
    spaces = board.layout.spaces
    lacking = Board(structs.replace(board.layout, spaces=spaces[:12] + spaces[13:]), board.picture)
    frame = set_table(rings=rings, pawns=pawns).photograph()
    raw, watch = (
        Reader(lacking.reference).read(frame, Locator(lacking.reference).find(Scene(frame))),
        MissedSpaces(lacking),
    )
    assert [watch.has_seen_one(raw, t) for t in (0, 5, 7)] == [False, False, noticed]
    assert watch.places == pytest.approx(board.spaces_xy[12 : 12 + noticed], abs=45)


@pytest.mark.quick
def test_a_full_disk_leaves_neither_half_a_board_nor_half_a_lesson(board, tmp_path, monkeypatch):
    replace = Path.replace

    def full(partial, target):
        if target.suffix == ".json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(partial, target)

    monkeypatch.setattr(Path, "replace", full)
    for keep in (
        lambda: Library(tmp_path).add(Board(board.layout, board.picture // 2)),
        lambda: SavedDrafts(tmp_path).begin(board.picture, SavedDraft(Draft.of(board), "")),
    ):
        with pytest.raises(InputError, match="No space left"):
            keep()
    assert list(tmp_path.iterdir()) == []
