"""Files and names as people and their systems make them."""

import io
import json
import os
import unicodedata
import zipfile
from dataclasses import replace

import pytest
from reportlab.pdfgen.canvas import Canvas

from calibration.boards.boardfile import unpack
from common.errors import InputError
from tests.user import ROOT, STANDIN, cakecam, python, refusal

LAYOUT, PICTURE = json.loads((STANDIN / "board.json").read_text()), (STANDIN / "board.jpg").read_bytes()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def board_files(folder="", **fields):
    return {f"{folder}board.json": json.dumps(LAYOUT | fields), f"{folder}board.jpg": PICTURE}


def test_a_zip_of_two_boards_is_refused_and_imports_neither(user):
    upload = io.BytesIO(zipped(board_files("one/") | board_files("two/", name="Other"))), "both.zip"
    assert "holds 2 boards" in user.client.post("/boards/import", data={"file": upload}).json["error"]
    assert list(user.session.library.names()) == ["standin"]


def test_a_zip_with_backslashes_opens():
    assert len(unpack(zipped(board_files("Our cake\\")), "a.zip").layout.spaces) == len(LAYOUT["spaces"])


@pytest.mark.parametrize(
    "stored",
    [unicodedata.normalize("NFD", "Törtchen.jpg").encode(), "Törtchen.jpg".encode("cp437")],
    ids=["Mac", "Windows"],
)
def test_an_umlaut_in_a_zip_without_the_utf8_flag_is_found(stored):
    placeholder = "x" * len(stored)
    data = zipped({"board.json": json.dumps(LAYOUT | {"image": "Törtchen.jpg"}), placeholder: PICTURE})
    assert len(unpack(data.replace(placeholder.encode(), stored), "a.zip").layout.spaces) == len(LAYOUT["spaces"])


def test_a_missing_picture_is_named():
    with pytest.raises(InputError, match=r"a\.zip: cake\.jpg is missing"):
        unpack(zipped(board_files(image="cake.jpg")), "a.zip")


def test_a_long_pdf_is_refused_with_the_number_of_pages_that_were_tried(tmp_path):
    pdf = Canvas(str(tmp_path / "long.pdf"), pagesize=(200, 20))
    for _ in range(7):
        pdf.showPage()
    pdf.save()
    assert "only its first 6 pages are tried" in refusal(cakecam("calibrate", tmp_path / "long.pdf"))


def test_the_next_start_removes_what_a_kill_has_left_and_nothing_else(home):
    program = """
        import os, sys
        from pathlib import Path
        from common.files import atomic_path
        home = Path(os.environ["CAKECAM_HOME"])
        with atomic_path(home / "boards" / "a") as board, atomic_path(home / "lessons" / "b" / "lesson.json") as lesson:
            board.mkdir()
            lesson.touch()
            os.kill(os.getpid(), 9)
    """
    python(program, cwd=ROOT)
    assert len(list(home.rglob("*.partial"))) == 2
    kept = {home / f".{os.getpid()}-0123abcd.partial", home / ".my.partial"}
    for file in (*kept, home / ".0123abcd.partial"):
        file.touch()
    assert (cakecam("boards").returncode, set(home.rglob("*.partial"))) == (0, kept)


@pytest.mark.parametrize("name", ["\u200b", "\x01\x07", "\u200d\u3164"])
def test_a_name_that_does_not_show_is_refused(user, board, name):
    assert "can be seen" in user.start(names=(name, "Tom"), rings=False).json["error"]
    key = user.session.library.add(replace(board, picture=board.picture // 2))
    assert "Give the board a name" in user.client.post(f"/boards/{key}/rename", data={"name": name}).json["error"]
    assert unpack(zipped(board_files(name=name)), "Our cake.zip").layout.name == "Our cake"


def test_unseen_signs_make_no_second_name_and_emoji_stay_whole(user):
    assert "two players are called" in user.start(names=("Tom\u200b", "Tom"), rings=False).json["error"]
    user.start(names=("Oma\x07Ida", "👩\u200d👧"), rings=False)
    assert [seat.name for seat in user.session.match.setup.seats] == ["Oma Ida", "👩\u200d👧"]
