"""Damaged files, bad disks and other programs on the same games."""

import bz2
import io
import json
import sqlite3
import struct
import tracemalloc
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from calibration.boards.boardfile import pack, unpack
from common.errors import InputError
from companion.game import events as ev
from companion.live.session import Session
from companion.live.startup import open_game
from companion.record import match as matches
from companion.record.report import as_json
from companion.record.store import Store, StoreError
from tests.user import COMMAND, STANDIN, cakecam, lines, refusal


def spoil(path, old, new):
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new, 1))


@pytest.fixture
def two_games(user, home):
    for colours in (("red", "blue"), ("green", "yellow")):
        user.start(colours)
        user.move(0, 2)
    user.session.store.close()
    return home / "games.sqlite"


def test_games_open_on_a_read_only_disk_and_a_failed_delete_changes_nothing(two_games, monkeypatch, board):
    connect, before = sqlite3.connect, two_games.read_bytes()

    def read_only(path, **more):
        """A nameless database is made in memory, whatever the disk."""
        return connect(path and f"file:{path}?mode=ro", uri=True, **more)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with closing(Store(two_games)) as store:
        session = Session(store, None)
        open_game(session, None, None, None, new=False)
        assert len(as_json(session.match)["events"]) == 13
        with pytest.raises(StoreError, match="read-only"):
            session.delete(2)
        assert (session.match.id, store.ids()) == (2, [2, 1])
    assert two_games.read_bytes() == before


def test_one_damaged_game_is_named_and_kept(two_games):
    spoil(two_games, b'"event":"move","player":"green"', b'"event":"mo\xffe","player":"green"')
    done = cakecam("games", "--json")
    assert ([game["game"] for game in lines(done)], "Game 2 is damaged" in done.stderr) == ([1], True)
    doctor = cakecam("doctor")
    assert (doctor.returncode, "PROBLEM  Game 2 is damaged" in doctor.stdout) == (1, True)
    assert "Game 2 is damaged" in refusal(cakecam("report", 2, "--json"))
    assert cakecam("games", "--delete", 2).stderr == ""


def test_a_damaged_stored_board_stops_neither_the_server_nor_new_games(two_games, launch):
    spoil(two_games, b"JFIF", b"JFIX")
    assert cakecam("doctor").returncode == 1
    server = launch("serve")
    assert "Game 2 is damaged" in server.get()
    assert server.get("games").count("is damaged") == 2
    server.kill()
    assert "Red, ring a space" in launch("serve", "--board", STANDIN, "--players", "red,blue").get()
    assert len(lines(cakecam("games", "--json"))) == 3


def test_a_damaged_saved_board_is_listed_and_can_be_deleted(user, board, home):
    key = user.session.library.add(replace(board, picture=board.picture // 2))
    (home / "boards" / key / "board.json").write_text("{")
    assert f"The board {key} is damaged" in user.reads("/boards")
    assert cakecam("doctor").returncode == 1
    assert cakecam("boards", "--delete", key).stderr == ""
    assert user.client.get(f"/new/{key}").text.count("There is no such board") == 1
    assert str(home) not in user.client.post(f"/teach/board/{key}").json["error"]


def zipped(method, board, **changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(pack(board))) as old, zipfile.ZipFile(buffer, "w", method) as new:
        new.writestr("board.json", json.dumps(json.loads(old.read("board.json")) | changes))
        new.writestr("board.jpg", old.read("board.jpg"))
    return buffer.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_any_compression_opens_and_damage_is_one_line(board, method):
    data = bytearray(zipped(method, board))
    assert unpack(bytes(data), "a").layout == board.layout
    data[60:90] = bytes(30)
    with pytest.raises(InputError, match="a damaged one"):
        unpack(bytes(data), "a")


def test_a_member_that_understates_its_size_is_not_unpacked():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("board.json", bz2.compress(bytes(60 * 2**20)))
    data = bytearray(buffer.getvalue())
    directory = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, directory + 10, zipfile.ZIP_BZIP2)
    tracemalloc.start()
    with pytest.raises(InputError, match="a damaged one"):
        unpack(bytes(data), "a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 2**20


def test_odd_board_files_give_one_line_or_open(board, tmp_path):
    file, spaces = tmp_path / "a.cakecam", json.loads((STANDIN / "board.json").read_text())["spaces"]
    file.write_bytes(zipped(0, board, name="Torte \ud83c"))
    assert lines(cakecam("boards", "--import", file, "--json"))[0]["name"] == "Torte \ufffd"
    for change, cause in (({"image": "x" * 300}, "is missing"), ({"spaces": spaces[:-1]}, "cannot be played")):
        file.write_bytes(zipped(0, board, **change))
        assert cause in refusal(cakecam("boards", "--import", file))
    assert "name is too long" in refusal(cakecam("read", "a.jpg", "--board", "x" * 300, "--players", "red,blue"))


def test_a_game_deleted_from_the_command_line_gets_a_plain_notice(user):
    user.start()
    cakecam("games", "--delete", 1)
    assert user.refusal("move", origin=0, to=1) == "Game 1 was deleted elsewhere."
    assert user.client.get("/live/1").json == {"go": "/", "say": "Game 1 was deleted elsewhere."}
    assert "Game 1 was deleted elsewhere." in user.reads()


def test_a_second_server_is_noticed_and_no_screen_stays_stale(user, launch, capfd):
    user.start()
    matches.Match(user.session.store, 1).record((ev.Passed("red"),))
    page = user.reads("/live/1")
    assert ("Blue, turn a card." in page, "A second cakecam has this game open" in page) == (True, True)
    first = launch("serve")
    launch("serve", command=COMMAND).get()
    assert f"Another cakecam is using the same games, at {first.address}" in capfd.readouterr().err


def test_a_report_is_streamed_and_never_held_whole(user):
    user.start()
    for _ in range(40):
        user.session.match.record((ev.Shuffled(),), before=bytes(200_000), after=bytes(200_000))
    sizes = [len(piece) for piece in user.client.get("/games/1/report.html").response]
    assert sum(sizes) > 20_000_000 > 20 * max(sizes)


def test_a_mac_is_told_to_write_through_to_the_disk(connections, session):
    assert connections[0].execute("PRAGMA fullfsync").fetchone() == (1,)
