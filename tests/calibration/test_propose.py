from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from msgspec import structs
from PIL import Image

from calibration.boards.board import Board
from calibration.boards.boardfile import load_board
from calibration.editing.doubts import doubts, to_check
from calibration.editing.draft import Draft
from calibration.editing.erase import erase_rings
from calibration.find_spaces.kinds import find_examples
from calibration.propose import completed, detect_artwork, propose
from tests.filming import PAWNS, PLAYERS, set_table
from tests.user import RINGS, SAMPLES, STANDIN, cakecam, lines, refusal
from tests.vision.pieces.test_reading import owners
from tools.measure.teaching import compare, photo_scene
from tools.measure.trial import Trial
from tools.studio import trimmings
from vision.pieces.still import StillReader

KINDS = ("flower", "heart")


def track(board):
    return [(set(space.kinds), space.tier) for space in board.layout.spaces]


@pytest.mark.parametrize(("illustrated", "first", "whole"), [(False, 0, 7), (True, 1000, 3)])
def test_so_many_of_seven_invented_boards_are_taught_whole_and_the_others_are_in_doubt(illustrated, first, whole):
    total = Counter()
    for seed in range(first, first + 7):
        scene = photo_scene(Trial(seed, illustrated=illustrated))
        total += (one := compare(draft := propose(scene.photograph()), scene))
        assert one["photos wholly right"] or to_check(draft)
        assert not one["wrong order"] or "route" in doubts(draft)
    assert total["photos wholly right"] >= whole
    assert (total["wrong kinds, unmarked"], total["false spaces, unmarked"]) == (0, 0)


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


@pytest.mark.parametrize("scribbled", [True, False])
def test_rings_are_kept_out_of_the_saved_picture(board, scribbled):
    photo = set_table(pawns={}, size=(1600, 1200), scribbled=scribbled).photograph()
    taught = (draft := propose(photo)).board(photo, "used")
    wrong = [space for space, ours, true in zip(draft.spaces, track(taught), track(board), strict=True) if ours != true]
    assert [(space.filled, space.unsure) for space in wrong] in ([], [(True, True)])
    reading = StillReader(board.reference, PLAYERS, PLAYERS, 6).read(taught.picture)
    assert [space for space in owners(reading.rings) if draft.spaces[space - 1] not in wrong] == []


def on_a_table(picture):
    return cv2.copyMakeBorder(picture, *[150] * 4, cv2.BORDER_CONSTANT, value=(60, 90, 130))


def cut_out(board, index):
    space = board.layout.spaces[index]
    return cv2.getRectSubPix(board.picture, (96, 96), (space.x, space.y))


def wrapping_paper(board):
    """Flowers and hearts, row upon row."""
    flower, heart = (
        next(cut_out(board, i) for i, s in enumerate(board.layout.spaces) if s.kinds == (k,)) for k in KINDS
    )
    cells = [cv2.copyMakeBorder(c, *[22] * 4, cv2.BORDER_CONSTANT, value=c[0, 0].tolist()) for c in (flower, heart)]
    return np.tile(np.vstack([np.hstack(cells), np.hstack(cells[::-1])]), (8, 10, 1))


@pytest.mark.parametrize("copies", [(2, 2), (1, 2)])
def test_of_a_sheet_of_copies_one_is_taught(board, copies):
    photo = on_a_table(np.tile(board.picture, (*copies, 1)))
    assert track(propose(photo).board(photo, "one")) == track(board)


def test_wrapping_paper_is_no_board_and_does_not_hide_one(board):
    paper = wrapping_paper(board)
    assert propose(paper).spaces == ()
    paper[600:1650, 650:2130] = board.picture
    assert track(propose(paper).board(paper, "wrapped")) == track(board)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_card_on_paper_with_several_motifs_is_taught(board, seed):
    scene = set_table(rings={}, pawns={}, size=(1600, 1200), fills=0.6)
    scene.lay_on(trimmings.wrapping_paper(np.random.default_rng(seed), scene.sheet.shape[1::-1], 64, None))
    assert track(propose(photo := scene.photograph()).board(photo, "wrapped")) == track(board)


def test_on_crowded_cards_hardly_a_space_is_missed():
    total = Counter()
    for seed in range(2000, 2005):
        scene = photo_scene(Trial(seed, illustrated=True, twist="crowded"))
        total += compare(propose(scene.photograph()), scene)
    assert total["spaces found"] >= 0.99 * total["spaces"]


def test_a_tiny_picture_is_refused_with_its_size(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8, 3), np.uint8))
    assert "only 8 × 8 pixels" in refusal(cakecam("calibrate", tmp_path / "a.png", "--out", tmp_path / "b"))


def test_look_alikes_beside_the_cake_are_left_out(board):
    picture, disc = board.picture.copy(), cv2.circle(np.zeros((96, 96), np.uint8), (48, 48), 46, 1, -1) > 0
    for index, (x, y) in enumerate([(215, 395), (1170, 390), (60, 60), (1300, 70)], 1):
        cut = cut_out(board, index)
        drawn = disc & (np.abs(cut.astype(int) - cut[0, 0]).sum(axis=2) > 110)
        picture[y : y + 96, x : x + 96][drawn] = cut[drawn]
    photo = on_a_table(picture)
    assert track(propose(photo).board(photo, "strewn")) == track(board)


def test_a_space_that_cannot_be_seen_is_guessed_from_its_row_and_is_to_be_checked(board):
    x, y = board.spaces_xy[12].astype(int)
    picture = cv2.circle(board.picture.copy(), (x, y), 50, board.picture[y - 50, x - 50].tolist(), -1)
    draft = propose(on_a_table(picture))
    assert (len(draft.spaces), to_check(draft)) == (len(board.layout.spaces), [13])


def test_a_space_that_was_left_out_is_a_gap_and_its_neighbours_are_to_be_checked(board):
    draft, art = Draft.of(board), detect_artwork(Draft.of(board).board(board.picture, "").picture, None)
    short = structs.replace(draft, spaces=draft.spaces[:12] + draft.spaces[13:])
    short = completed(short, art, find_examples(art.candidates))
    assert doubts(short) == ["gap"]
    assert {12, 13} <= set(to_check(short))


@pytest.mark.parametrize(("pawns", "doubted"), [({}, False), ({13: "blue", "top": "red"}, True)])
def test_pawns_on_the_board_are_a_doubt(pawns, doubted):
    draft = propose(set_table(rings={}, pawns=pawns, size=(1600, 1200)).photograph())
    assert ("pawns" in doubts(draft)) == doubted


@pytest.mark.parametrize("paper", [(60, 70, 110), (235, 200, 160), (150, 220, 170)])
def test_a_ring_that_runs_off_the_cake_is_wiped_and_leaves_no_disc_of_icing_beside_it(board, paper):
    (x, y), radius = board.spaces_xy[0].astype(int), round(board.layout.spaces[0].r)
    blank = board.picture.copy()
    blank[:, : x - round(1.15 * radius)] = paper
    ringed = cv2.circle(blank.copy(), (x, y), round(1.4 * radius), (200, 60, 20), 6)
    wiped = erase_rings(Board(board.layout, ringed), [0], []).picture
    across = [x - round(1.4 * radius), x]
    stroke = [y, y - round(1.4 * radius)], across
    assert np.abs(wiped[*stroke].astype(int) - blank[*stroke]).max() < 25


def test_a_board_in_a_corner_of_an_a4_scan_on_page_two(board, tmp_path):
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
    draft, art = Draft.of(board), detect_artwork(Draft.of(board).board(board.picture, "").picture, None)
    assert doubts(draft) == []
    short = completed(
        structs.replace(draft, spaces=draft.spaces[:12] + draft.spaces[18:]), art, find_examples(art.candidates)
    )
    assert (doubts(short), len(short.spare)) == (["spare", "leap"], 6)


def test_a_picture_with_no_board_is_refused_and_nothing_is_written(tmp_path):
    cv2.imwrite(str(tmp_path / "table.png"), cv2.imread(str(SAMPLES / "still-1.jpg"))[:, :300])
    assert "table.png: no board" in refusal(cakecam("calibrate", tmp_path / "table.png", "--out", tmp_path / "b"))
    assert not (tmp_path / "b").exists()
