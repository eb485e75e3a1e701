"""Board files, the shelf of boards, and the printable kit."""

import errno
import json
import os
import shutil

import numpy as np
import pypdfium2
import pytest
from msgspec import structs

from calibration.boards.board import Board
from calibration.boards.boardfile import load_board, pack, unpack
from calibration.boards.library import Library
from common.errors import InputError
from tests.user import SAMPLES, STANDIN, cakecam, lines
from tools.measure.trial import Trial, board_of
from tools.studio.scene import Scene
from vision.frames.images import load_photo
from vision.locating.locate import Locator
from vision.locating.locate import Scene as Frame

TEXT = (STANDIN / "board.json").read_text()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STANDIN, tmp_path / "Omas Kärtchen")


@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(), TEXT.upper().encode(), TEXT.encode("utf-16")],
    ids=["BOM and CRLF", "upper case", "UTF-16"],
)
def test_a_hand_edited_file_opens(folder, board, data):
    (folder / "board.json").write_bytes(data)
    assert load_board(folder).layout.spaces == board.layout.spaces


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda b: b["spaces"][3].update(kinds=["star"]), r"spaces\[3\]\.kinds"),
        (lambda b: b["spaces"][2].pop("x"), r"spaces\[2\]\.x is missing"),
        (lambda b: b["spaces"][5].update(x=9000), r"spaces\[5\] lies outside"),
        (lambda b: b.pop("top"), "field top is missing"),
        (lambda b: b.update(image="../board.jpg"), "field image"),
        (lambda b: b.update(image="gone.jpg"), "gone.jpg: no such file"),
        (lambda b: b.update(format=2), "format 2 needs a newer cakecam"),
    ],
)
def test_a_broken_file_names_the_field(folder, damage, named):
    damage(content := json.loads(TEXT))
    (folder / "board.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=named):
        load_board(folder)


def ours(board):
    return Board(structs.replace(board.layout, name="Ours"), board.picture)


def test_a_board_travels_as_one_file(board, tmp_path):
    assert unpack(pack(board), "a").layout == board.layout
    (tmp_path / "a.cakecam").write_bytes(pack(ours(board)))
    lines(cakecam("boards", "--import", tmp_path / "a.cakecam", "--json"))
    lines(cakecam("boards", "--export", "Ours", "--out", tmp_path / "b.cakecam", "--json"))
    for name in ("a.cakecam", "b.cakecam"):
        listed = lines(cakecam("boards", "--import", tmp_path / name, "--json"))
    assert [entry["spaces"] for entry in listed] == [37, 37]
    with pytest.raises(InputError, match="not a board file"):
        unpack(pack(board)[:5000], "a")


def test_the_board_in_view_is_recognised(tmp_path):
    library, trial = Library(tmp_path), Trial(1)
    key = library.add(board_of(trial.card))
    assert library.recognise(Frame(Scene.set_up(trial.rng, trial.card, trial.players).photograph()))[0] == key
    assert library.recognise(Frame(load_photo(SAMPLES / "still-1.jpg").picture))[0] == "standin"
    assert library.recognise(Frame(np.full((720, 1280, 3), 90, np.uint8))) is None


@pytest.mark.parametrize(("size", "width_mm"), [("A6", 138), ("a5", 209), ("A4", 276)])
def test_the_kit_is_printed_at_the_chosen_size(board, tmp_path, size, width_mm):
    assert cakecam("print", "--out", tmp_path / "kit.pdf", "--size", size).returncode == 0
    with pypdfium2.PdfDocument(tmp_path / "kit.pdf") as pdf:
        assert len(pdf) == 2
        page = np.array(pdf[0].render(scale=5 * 25.4 / 72).to_numpy()[..., :3])
    page = page[:525, :742].copy() if size == "A6" else page
    corners = Locator(board.reference).find(Frame(page)).to_frame(board.reference.corners_xy)
    assert np.linalg.norm(corners[1] - corners[0]) / 5 == pytest.approx(width_mm, rel=0.01)


def test_importing_a_board_again_keeps_its_new_name(tmp_path, board):
    library = Library(tmp_path)
    library.rename(key := library.add(ours(board)), "Oma's cake")
    assert library.names()[library.add(ours(board))] == library.names()[key] == "Oma's cake"


def test_a_full_disk_leaves_no_damaged_board(tmp_path, board, monkeypatch):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        Library(tmp_path).add(ours(board))
    assert Library(tmp_path).damaged() == []
