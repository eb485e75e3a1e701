"""Nothing that was shown is ever lost."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from calibration.boards.boardfile import load_board
from companion.game import events as ev
from companion.game.setup import Setup, parse_players
from companion.live.session import Session
from companion.live.startup import open_game
from companion.record.game_list import list_games
from companion.record.match import Match
from companion.record.report import as_html, as_json
from companion.record.store import Store, StoreError
from tests.user import ROOT, STANDIN, TRUTH, cakecam, refusal, until
from tools.measure.games import differences
from vision.frames.images import decode_photo

FORMAT_1 = ROOT / "tests" / "format-1"


def test_a_store_and_a_board_of_format_1_open_whole(tmp_path):
    """The files in format-1 are never made again: later releases must open them as they are."""
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    with closing(Store(Path(shutil.copy(FORMAT_1 / "games.sqlite", tmp_path)))) as store:
        match = Match(store, 1)
        report = as_json(match)
        assert [
            {key: e[key] for key in old}
            for e, old in zip(json.loads(json.dumps(report["events"])), expected["events"], strict=True)
        ] == expected["events"]
        assert len({e["event"] for e in expected["events"]}) == 17 <= len(get_args(ev.Event))
        position = match.game.position
        assert json.loads(json.dumps([position.rings, position.pawns, position.top])) == expected["position"]
        assert decode_photo(store.pictures(1, expected["pictured"])[1], "a").picture.size > 1000
        assert "Jörg wins!" in "".join(as_html(match))
        assert load_board(FORMAT_1 / "board.cakecam").layout == match.board.layout


@pytest.mark.parametrize("name", ["format-2", "format-3", "format-4"])
def test_a_store_of_a_later_format_opens_whole(tmp_path, name):
    """These files are never made again either."""
    folder = FORMAT_1.with_name(name)
    expected = json.loads((folder / "expected.json").read_text())
    with closing(Store(Path(shutil.copy(folder / "games.sqlite", tmp_path)))) as store:
        match = Match(store, 1)
        events, game = json.loads(json.dumps(as_json(match)["events"])), match.game
        assert [{key: e[key] for key in old} for e, old in zip(events, expected["events"], strict=True)] == expected[
            "events"
        ]
        assert (
            json.loads(json.dumps([game.position.pawns, game.cards.kinds, game.deck.left, game.ended]))
            == expected["game"]
        )


def test_a_store_of_format_1_is_marked_as_newer_only_when_it_is_written(tmp_path):
    path = Path(shutil.copy(FORMAT_1 / "games.sqlite", tmp_path))
    with closing(Store(path)) as store:
        match = Match(store, 1)
        assert (list_games(store)[0].winner, path.read_bytes()) == (
            match.game.position.winner,
            (FORMAT_1 / path.name).read_bytes(),
        )
        match.record((ev.Undo(),))
        assert list_games(store)[0].winner is None
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (4,)


def test_a_newer_store_is_refused_and_left_alone(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "games.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (home / "games.sqlite").read_bytes()
    assert "format 99 needs a newer cakecam" in refusal(cakecam("games"))
    assert (home / "games.sqlite").read_bytes() == before


def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "games.sqlite").write_text("not a database, " * 100)
    with pytest.raises(StoreError, match=r"games\.sqlite: the saved games cannot be used"):
        Store(tmp_path / "games.sqlite")


def test_undo_and_corrections_erase_nothing(user):
    user.start()
    user.move(0, 2)
    user.say("undo")
    user.say("redo")
    user.say("undo")
    user.tap("set_pawn", origin=0, to=9, player="blue")
    events = user.client.get("/games/1/report.json").json["events"][12:]
    assert [(e["event"], e["undone"]) for e in events] == [
        ("move", True),
        ("undo", False),
        ("redo", False),
        ("undo", False),
        ("placed", False),
    ]
    assert Match(user.session.store, 1).game == user.game
    assert user.game.position.pawns == {9: "blue"}


def test_a_full_disk_says_so_and_loses_nothing(connections, user):
    user.start()
    database = connections[0]
    database.execute("PRAGMA max_page_count = 1")
    assert not user.session.match.record((ev.Shuffled(),), before=bytes(50000), after=bytes(50000)).pictured
    response = next(r for _ in range(500) if (r := user.send({"do": "say", "word": "shuffle"})).status_code != 200)
    assert (response.status_code, "the disk is full" in response.json["error"]) == (507, True)
    assert Match(user.session.store, 1).entries == user.session.match.entries
    database.execute("PRAGMA max_page_count = 100000")
    user.move(0, 2)
    assert Match(user.session.store, 1).game.position.pawns == {2: "red"}


def test_two_taps_at_once_apply_one_action(user):
    user.start()
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda to: user.send({"do": "move", "from": 0, "to": to % 4 + 1}, version=12).status_code, range(8)
        )
    assert sorted(answers) == [200] + [409] * 7
    assert len(user.game.position.pawns) == 1


def test_a_request_sent_twice_applies_once(user):
    for _ in range(2):
        user.start(rings=False, request="same")
    for _ in range(2):
        assert user.send({"do": "ring", "space": 3}, version=0, request="same").status_code == 200
    assert (len(user.session.store.ids()), user.session.match.version) == (1, 1)


def test_the_same_command_comes_back_to_a_rematch(session, board):
    setup = Setup(parse_players("red,blue"))
    open_game(session, board, setup, None, new=False)
    session.rematch(1)
    open_game(again := Session(session.store, session.library), board, setup, None, new=False)
    assert again.match.id == 2


def test_a_second_server_on_the_same_game_catches_up(user):
    user.start()
    Match(user.session.store, 1).record((ev.Passed("red"),))
    assert "second cakecam" in user.send({"do": "move", "from": 0, "to": 1}).json["error"]
    user.move(0, 1)
    assert user.game.position.pawns == {1: "blue"}


def test_killed_in_the_middle_of_a_game_the_server_comes_back_with_all_it_showed(launch, sample_clip):
    words = ("serve", "--source", sample_clip(0, 61), "--board", STANDIN, "--players", "red,blue", "--speed", 100)
    true = [event for event in TRUTH if event["event"] in ("ring", "move") and event["t"] < 61]
    shown = []
    for enough in (5, 15, len(true)):
        server = launch(*words)
        assert server.events()[: len(shown)] == shown
        shown = until(lambda server=server, enough=enough: len(server.events()) >= enough and server.events(), 300)
        server.kill()
    assert differences(true, shown)[0] == []
    assert launch("serve").events() == shown
