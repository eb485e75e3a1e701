"""The page's server side, as a user without a browser."""

import io
import json
import re

import pytest

from calibration.boards.board import Board
from calibration.boards.boardfile import pack
from calibration.boards.library import Library
from tests.user import RINGS, SAMPLES, STANDIN, text_of

GERMAN = {"headers": {"Accept-Language": "de-AT,en;q=0.5"}}
NASTY = '<b>"Zoë"&\'%s{{7}}'


def test_ink_is_warned_of_once_just_before_the_first_ring(user):
    assert "postcard" not in user.reads() + user.reads("/new/standin")
    user.start(rings=False)
    assert "Then the postcard stays clean." in user.reads()
    assert "So bleibt die Postkarte sauber." in user.reads(**GERMAN)
    user.tap("ring", space=3)
    assert "postcard" not in user.reads()


def test_with_no_game_no_page_leads_back_to_one(user):
    for path in ("/camera", "/nowhere", "/practice"):
        assert ("Back to the game" in user.reads(path), "Start a game" in user.reads(path)) == (False, True)


def test_set_up_shows_who_rings_next_and_where(user):
    user.start(rings=False)
    user.tap("ring", space=3)
    user.tap("ring", space=1)
    page = user.client.get("/").text
    assert "Red, ring a space on the lower tier" in text_of(page)
    offered = {int(space.split('"')[0]) for space in page.split('id="space-')[1:] if 'class="offer"' in space}
    assert offered == set(range(1, 28)) - {1, 3, 5, 12, 14, 18, 22, 27}


def test_nothing_glows_until_the_card_is_known(user):
    user.start()
    assert (user.glowing(), user.targets()) == ([], {1: [0], 2: [0], 3: [0], 4: [0]})
    user.cards("butterfly")
    assert (user.glowing(), user.targets()) == ([4], {4: [0]})
    user.move(0, 4)
    assert "Rot, ein Geschenk von Blau" in user.reads(**GERMAN)
    assert user.targets() == {0: [4], 1: [4], 2: [4], 3: [4]}


def test_an_illegal_move_is_explained_without_numbers_and_can_be_allowed(user):
    user.start()
    user.move(0, 22)
    assert "Oops! Your heart is here." in user.reads()
    assert "Red, this heart is free: the next one after your pawn." in user.reads("/games/1/right")
    assert (user.targets(), re.findall(r"\d", user.reads())) == ({3: [0]}, [])
    assert "Free and skipped: 3, 5, 12, 14, 18. Right would be: heart → 3." in user.reads("/games/1/report.html")
    user.say("allow")
    assert (user.game.position.pawns, user.game.position.turn) == ({22: "red"}, "blue")


def test_a_turn_is_never_skipped_without_a_card(user):
    user.start()
    assert user.refusal("say", word="pass") == "That is not possible right now."


def test_correcting_the_card_has_the_move_judged_again(user):
    user.start()
    user.tap("card", kind="circle")
    user.move(0, 2)
    assert user.game.dispute.reason == "wrong_kind"
    user.tap("set_card", index=0, kind="flower")
    assert (user.game.dispute, user.game.position.pawns, user.game.deck.left) == (None, {2: "red"}, 11)


def test_saying_whose_turn_it_is_has_a_disputed_move_judged_again(user):
    user.start()
    user.tap("set_pawn", origin=0, to=20, player="blue")
    user.tap("card", kind="circle")
    user.move(20, 22)
    assert user.game.dispute.reason == "out_of_turn"
    user.tap("set_turn", player="blue")
    assert (user.game.dispute, user.game.position.pawns, user.game.position.turn) == (None, {22: "blue"}, "red")


def test_a_pawn_correction_does_not_end_the_set_up(user):
    user.start(rings=False)
    assert user.send({"do": "set_pawn", "player": "red", "from": 0, "to": 3}).status_code == 400


def test_games_pause_resume_rematch_and_delete(user):
    user.start()
    user.say("pause")
    assert user.send({"do": "move", "from": 0, "to": 1}).status_code == 400
    user.client.post("/games/1/rematch", json={})
    assert (user.session.match.setup.ghosts, user.game.position.rings) == (tuple(sorted(RINGS)), {})
    user.client.post("/games/1/open")
    user.say("resume")
    user.move(0, 1)
    user.client.post("/games/1/delete")
    assert user.session.store.ids() == [2]
    assert user.client.get("/games/1").status_code == 404


def test_names_stay_text_everywhere(user, board):
    user.start(names=(NASTY, "", "", ""))
    user.move(0, 2)
    for path in (
        "/",
        "/live/1",
        "/new/standin",
        "/players",
        "/games",
        "/games/1",
        "/games/1/scene?at=1",
        "/games/1/right",
        "/rules",
        "/practice?step=3",
        "/correct",
        "/games/1/report.html",
    ):
        page = user.client.get(path).text
        assert "<b>" not in page
        assert "&lt;b&gt;&#34;Zoë&#34;&amp;&#39;%s{{7}}" in page
    assert user.client.get("/games/1/report.json").json["players"][0]["name"] == NASTY


@pytest.mark.parametrize(
    "action",
    [
        {"do": "move", "from": 9, "to": 1},
        {"do": "move", "from": 0, "to": 99},
        {"do": "set_ring", "space": 0},
        {"do": "say", "word": "x"},
        {"do": "set_turn", "player": "pink"},
        {"do": "answer", "index": 0},
        {"do": "fly"},
        None,
    ],
)
def test_nonsense_changes_nothing(user, action):
    user.start()
    assert (user.send(action).status_code, user.session.match.version) == (400, 12)


def test_two_players_cannot_share_a_colour(user):
    assert "two players have red pawns" in user.start(("red", "red"), rings=False).json["error"]
    german = user.client.post(
        "/new", data={"board": "standin", "colour": ["red"] * 2, "pen": [""] * 2, "name": [""] * 2}, **GERMAN
    )
    assert re.findall(r"\brot\b|\bred\b", german.json["error"]) == ["rot"]


@pytest.mark.parametrize("names", [("Oma", " oma"), ("", "Red")])
def test_two_players_cannot_share_a_name(user, names):
    assert "each needs a name of their own" in user.start(names=names, rings=False).json["error"]


def test_boards_are_renamed_and_twins_told_apart(user, board):
    keys = [user.session.library.add(Board(board.layout, board.picture // n)) for n in (2, 3)]
    for key in keys:
        user.client.post(f"/boards/{key}/rename", data={"name": "Omas Torte"})
    assert sorted(Library(user.session.library.folder).names().values())[:2] == ["Omas Torte", "Omas Torte (2)"]


def test_the_page_opens_no_file_as_a_camera(user):
    assert user.client.post("/camera", json={"source": str(SAMPLES / "game.mp4")}).status_code == 400


def test_boards_are_imported_exported_and_printed(user, board):
    assert user.client.post("/boards/import", data={"file": (io.BytesIO(pack(board)), "a.cakecam")}).status_code == 200
    key = next(iter(user.session.library.boards()))
    export = user.client.get(f"/boards/{key}/export")
    assert export.headers["Content-Disposition"] == "attachment; filename=Stand-in-Ersatzplan.cakecam"
    assert user.client.get(f"/boards/{key}/kit.pdf?size=A6").data.startswith(b"%PDF")
    assert (
        "not a board file" in user.client.post("/boards/import", data={"file": (io.BytesIO(b"x"), "a")}).json["error"]
    )
    user.client.post(f"/boards/{key}/delete")
    assert list(user.session.library.boards()) == ["standin"]


def test_a_board_that_breaks_the_rules_is_not_saved(user):
    editor = user.client.post(
        "/teach", data={"file": (io.BytesIO((STANDIN / "board.jpg").read_bytes()), "scan.jpg")}
    ).json["go"]
    draft = json.loads(re.search(r"data-draft='([^']*)'", user.client.get(editor).text)[1])
    draft["spaces"].pop()
    assert "must be goals" in user.client.post(f"{editor}/save", json={"draft": draft, "name": "a"}).json["error"]
    assert list(user.session.library.boards()) == ["standin"]
