import cv2
import numpy as np
import pytest

from calibration.boardfile import load_board
from calibration.propose import propose
from samples.measure.teaching import compare, photo_scene
from samples.measure.trial import Trial
from tests.test_reading import PAWNS, PLAYERS, owners, set_table
from tests.user import RINGS, SAMPLES, STANDIN, cakecam, lines, refusal
from vision.still import StillReader


def track(board):
    return [(set(space.kinds), space.tier) for space in board.layout.spaces]


@pytest.mark.parametrize("seed", [1, 3, 4, 5, 10, 22])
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


def test_rings_are_kept_out_of_the_saved_picture(board):
    photo = set_table(pawns={}, size=(1600, 1200)).photograph()
    taught = propose(photo).board(photo, "used")
    assert track(taught) == track(board)
    reading = StillReader(board.reference, PLAYERS, PLAYERS, 6).read(taught.picture)
    assert owners(reading.rings) == {}


def test_a_picture_with_no_card_is_refused_and_nothing_is_written(tmp_path):
    cv2.imwrite(str(tmp_path / "table.png"), cv2.imread(str(SAMPLES / "still-1.jpg"))[:, :300])
    assert "table.png: no card" in refusal(cakecam("calibrate", tmp_path / "table.png", "--out", tmp_path / "b"))
    assert not (tmp_path / "b").exists()
