from dataclasses import replace

import cv2
import numpy as np
import pytest
from msgspec import structs
from PIL import Image

from calibration.board import Board
from calibration.boardfile import load_board
from calibration.doubts import doubts
from calibration.draft import Draft
from calibration.erase import erase_rings
from calibration.kinds import find_examples
from calibration.propose import completed, propose, survey_card
from tests.filming import PAWNS, PLAYERS, set_table
from tests.test_reading import owners
from tests.user import RINGS, SAMPLES, STANDIN, cakecam, lines, refusal
from tools.measure.teaching import compare, photo_scene
from tools.measure.trial import Trial
from tools.studio import deck
from tools.studio.standin import standin, standin_deck
from vision.pieces.still import StillReader


def track(board):
    return [(set(space.kinds), space.tier) for space in board.layout.spaces]


def known_fault(case, reason):
    return pytest.param(case, marks=pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


@pytest.mark.parametrize("seed", [1, 3, 4, 5, known_fault(10, "crowded goals drawn in outline are misread"), 22])
def test_invented_cards_are_taught_whole(seed):
    scene = photo_scene(Trial(seed))
    total = compare(propose(scene.photograph()), scene)
    assert (total["spaces right"], total["false spaces"]) == (total["spaces"], 0)


def test_a_photo_at_any_turn_gives_a_board_that_reads(board, tmp_path):
    scene = set_table(rings={}, pawns={}, size=(1600, 1200), roll=2.4, table="dots")
    cv2.imwrite(str(tmp_path / "photo.png"), scene.photograph())
    (answer,) = lines(cakecam("calibrate", tmp_path / "photo.png", "--out", tmp_path / "board", "--json"))
    assert np.abs([space["photo_xy"] for space in answer["spaces"]] - scene.spaces_in_picture()).max() < 12
    taught = load_board(tmp_path / "board")
    assert track(taught) == track(board)
    reading = StillReader(taught.reference, PLAYERS, PLAYERS, 6).read(set_table().photograph())
    assert (owners(reading.rings), owners(reading.pawns)) == (RINGS, PAWNS)


@pytest.mark.parametrize("form", ["scan", "pdf"])
def test_a_scan_or_pdf_is_taught(board, tmp_path, form):
    cakecam("print", "--out", tmp_path / "kit.pdf")
    lines(
        cakecam(
            "calibrate",
            tmp_path / "kit.pdf" if form == "pdf" else STANDIN / "board.jpg",
            "--out",
            tmp_path / "b",
            "--json",
        )
    )
    assert track(load_board(tmp_path / "b")) == track(board)


@pytest.mark.parametrize("scribbled", [True, known_fault(False, "a ring that touches its decoration partly stays")])
def test_rings_are_kept_out_of_the_saved_picture(board, scribbled):
    photo = set_table(pawns={}, size=(1600, 1200), scribbled=scribbled).photograph()
    taught = propose(photo).board(photo, "used")
    assert track(taught) == track(board)
    reading = StillReader(board.reference, PLAYERS, PLAYERS, 6).read(taught.picture)
    assert owners(reading.rings) == {}


@pytest.mark.parametrize("seed", [2, 3, 12, 13])
def test_illustrated_cards_are_taught_whole(seed):
    scene = photo_scene(Trial(1000 + seed, illustrated=True))
    total = compare(draft := propose(scene.photograph()), scene)
    assert total["photos wholly right"] or doubts(draft)
    assert total["spaces right"] + total["wrong order"] >= total["spaces"] - 2


def test_the_uncut_deck_is_no_part_of_the_track(board):
    card = standin()
    sheet = deck.uncut(np.random.default_rng(1), card, standin_deck(0.6))[0]
    photo = cv2.copyMakeBorder(sheet, *[150] * 4, cv2.BORDER_CONSTANT, value=(60, 90, 130))
    assert track(propose(photo).board(photo, "uncut")) == track(board)


def test_a_card_in_a_corner_of_an_a4_scan_on_page_two(board, tmp_path):
    page = np.full((2970, 2100, 3), 255, np.uint8)
    page[:1050, :1480] = board.picture
    pages = [Image.fromarray(picture[..., ::-1]) for picture in (0 * page + 250, page)]
    pages[0].save(tmp_path / "scan.pdf", save_all=True, append_images=pages[1:], resolution=254)
    lines(cakecam("calibrate", tmp_path / "scan.pdf", "--out", tmp_path / "b", "--json"))
    assert track(load_board(tmp_path / "b")) == track(board)


def test_twelve_filled_spaces_get_no_wrong_kind_unflagged(board):
    scene = set_table(rings={}, pawns={})
    scene.pens = {player: replace(pen, fills=True) for player, pen in scene.pens.items()}
    for space, player in RINGS.items():
        scene.ring(space, player)
    spaces = propose(scene.photograph()).spaces
    assert [
        s.kinds
        for s, true in zip(spaces, board.layout.spaces, strict=True)
        if set(s.kinds) != set(true.kinds) and not s.unsure
    ] == []


def test_a_filling_never_gets_another_kinds_drawing(board):
    hearts = [i for i, space in enumerate(board.layout.spaces) if space.kinds == ("heart",)]
    x, y = board.spaces_xy[hearts[0]].astype(int)
    middle = np.s_[y - 12 : y + 12, x - 12 : x + 12]
    assert np.array_equal(erase_rings(board, (), hearts).picture[middle], board.picture[middle])


def test_a_corner_dragged_in_and_back_moves_nothing_and_a_copy_keeps_its_sizes(board):
    draft = Draft.of(board)
    corners = np.array(draft.corners)
    dragged = draft.recut(corners + [(0, 0), (0, 0), (0, 0), (500, -400)], board.size)
    assert "outside" in doubts(dragged)
    back = dragged.recut(corners, board.size)
    assert np.abs(back.spaces_xy() - draft.spaces_xy()).max() < 0.5
    assert back.spaces[0].r / back.size[0] == pytest.approx(board.layout.spaces[0].r / board.size[0], rel=0.1)
    assert draft.spaces[0].r / draft.size[0] == pytest.approx(board.layout.spaces[0].r / board.size[0], rel=0.01)
    measured = Board(structs.replace(board.layout, width_mm=148), board.picture)
    assert Draft.of(measured).layout("").width_mm == pytest.approx(148, rel=0.01)


def test_unused_look_alikes_and_a_leap_keep_a_board_from_being_approved(board):
    draft, card = Draft.of(board), survey_card(Draft.of(board).board(board.picture, "").picture, None)
    assert doubts(draft) == []
    short = completed(draft, card, draft.spaces[:12] + draft.spaces[18:], find_examples(card.finds))
    assert (doubts(short), len(short.spare)) == (["spare", "leap"], 6)


def test_a_picture_with_no_card_is_refused_and_nothing_is_written(tmp_path):
    cv2.imwrite(str(tmp_path / "table.png"), cv2.imread(str(SAMPLES / "still-1.jpg"))[:, :300])
    assert "table.png: no board" in refusal(cakecam("calibrate", tmp_path / "table.png", "--out", tmp_path / "b"))
    assert not (tmp_path / "b").exists()
