"""The page's server side, as a user without a browser."""

import io
import json
import re

import pytest

from calibration.boardfile import pack
from tests.user import RINGS, SAMPLES, STANDIN, text_of

GERMAN = {"headers": {"Accept-Language": "de-AT,en;q=0.5"}}
NASTY = '<b>"Zoë"&\'%s{{7}}'


def targets(user):
    return re.findall(r'id="go-(\d+)-(\w+)"[^>]*data-to="(\w+)"', user.client.get("/").text)


def test_the_first_screen_says_to_copy_the_card(user):
    assert "Photograph or copy the card before anyone draws on it." in user.reads()
    assert "Fotografiert oder kopiert die Karte" in user.reads(**GERMAN)


def test_set_up_shows_who_rings_next_and_where(user):
    user.start(rings=False)
    user.tap("ring", space=3)
    user.tap("ring", space=1)
    page = user.client.get("/").text
    assert "Red: ring a space on the lower tier" in text_of(page)
    assert {int(n) for n in re.findall(r'data-place="(\d+)"[^>]* data-spot', page)} == set(range(1, 28)) - {
        1,
        3,
        5,
        12,
        14,
        18,
        22,
        27,
    }


def test_targets_narrow_to_the_card(user):
    user.start()
    assert targets(user) == [("0", "circle", "1"), ("0", "flower", "2"), ("0", "heart", "3"), ("0", "butterfly", "4")]
    user.tap("card", kind="butterfly")
    assert targets(user) == [("0", "butterfly", "4")]
    user.move(0, 4)
    assert "Rot: Geschenk von Blau, zurück" in user.reads(**GERMAN)
    assert targets(user) == [("4", "circle", "1"), ("4", "flower", "2"), ("4", "heart", "3"), ("4", "butterfly", "0")]


def test_a_fall_names_every_card_that_causes_it(user):
    user.start()
    user.move(0, 3)
    user.move(3, 8)
    user.move(0, 3)
    user.move(3, 0)
    assert "Card: heart / butterfly. None is free behind" in user.reads()


def test_an_illegal_move_is_explained_and_can_be_allowed(user):
    user.start()
    user.move(0, 22)
    page = user.reads()
    assert "Not allowed Red: supply → 22 Free and skipped: space 3, 5, 12, 14, 18." in page
    assert "With the heart card, the pawn goes to space 3." in page
    assert "Only occupied spaces are skipped." in page
    user.say("allow")
    assert (user.game.position.pawns, user.game.position.turn) == ({22: "red"}, "blue")


def test_correcting_the_card_has_the_move_judged_again(user):
    user.start()
    user.tap("card", kind="circle")
    user.move(0, 2)
    assert user.game.dispute.reason == "wrong_kind"
    user.tap("card", kind="flower")
    assert (user.game.dispute, user.game.position.pawns, user.game.deck.left) == (None, {2: "red"}, 11)


def test_saying_whose_turn_it_is_has_a_disputed_move_judged_again(user):
    user.start()
    user.tap("set_pawn", space=20, player="blue")
    user.tap("card", kind="circle")
    user.move(20, 22)
    assert user.game.dispute.reason == "out_of_turn"
    user.tap("set_turn", player="blue")
    assert (user.game.dispute, user.game.position.pawns, user.game.position.turn) == (None, {22: "blue"}, "red")


def test_a_pawn_correction_does_not_end_the_set_up(user):
    user.start(rings=False)
    assert user.send({"do": "set_pawn", "space": 3}).status_code == 400


def test_a_wrong_ring_is_struck(user):
    user.start(rings=False)
    user.tap("ring", space=30)
    assert "This ring belongs on the other tier." in user.reads()
    user.tap("set_ring", space=30)
    assert (user.game.position.rings, user.game.struck, user.game.ring_turn.player) == ({}, {30}, "red")


def test_the_deck_on_screen_cannot_be_switched_and_says_when_to_shuffle(user):
    user.start()
    for _ in range(12):
        assert not user.game.deck.shuffle_due
        user.tap("draw", corner=2)
        assert user.game.card.kind == user.game.card.face[2]
        assert (
            user.send({"do": "draw", "corner": 1}).status_code
            == user.send({"do": "card", "kind": "heart"}).status_code
            == 400
        )
        origin, _kind, to = targets(user)[-1]
        user.move(int(origin), int(to) if to != "top" else to)
    assert "shuffle" in user.reads().lower().replace("we shuffled", "")


def test_a_moment_answers_where_a_heart_would_have_gone(user):
    user.start()
    user.move(0, 2)
    assert "Red: supply → 3" in user.reads("/games/1/13?kind=heart")


def test_games_pause_resume_rematch_and_delete(user):
    user.start()
    user.say("pause")
    assert user.send({"do": "move", "from": 0, "to": 1}).status_code == 400
    user.client.post("/games/1/rematch", json={})
    assert (user.table.match.setup.ghosts, user.game.position.rings) == (tuple(sorted(RINGS)), {})
    user.client.post("/games/1/open")
    user.say("resume")
    user.move(0, 1)
    user.client.post("/games/1/delete")
    assert [info.id for info in user.table.store.games()] == [2]
    assert user.client.get("/games/1").status_code == 404


def test_names_stay_text_everywhere(user, board):
    user.start(names=(NASTY, "", "", ""))
    user.move(0, 2)
    for path in ("/", "/live/1", "/new", "/games", "/games/1", "/games/1/13", "/games/1/report.html"):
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
    assert (user.send(action).status_code, user.table.match.version) == (400, 12)


def test_two_players_cannot_share_a_colour(user):
    assert "two players have red pawns" in user.start(("red", "red"), rings=False).json["error"]


def test_the_page_opens_no_file_as_a_camera(user):
    assert user.client.post("/camera", json={"source": str(SAMPLES / "game.mp4")}).status_code == 400


def test_boards_are_imported_exported_and_printed(user, board):
    assert user.client.post("/boards/import", data={"file": (io.BytesIO(pack(board)), "a.cakecam")}).status_code == 200
    key = next(iter(user.table.library.boards()))
    export = user.client.get(f"/boards/{key}/export")
    assert export.headers["Content-Disposition"] == "attachment; filename=Stand-in-Ersatzplan.cakecam"
    assert user.client.get(f"/boards/{key}/kit.pdf?size=A6").data.startswith(b"%PDF")
    assert (
        "not a board file" in user.client.post("/boards/import", data={"file": (io.BytesIO(b"x"), "a")}).json["error"]
    )
    user.client.post(f"/boards/{key}/delete")
    assert list(user.table.library.boards()) == ["standin"]


def test_a_board_that_breaks_the_rules_is_not_saved(user):
    editor = user.client.post(
        "/teach", data={"file": (io.BytesIO((STANDIN / "board.jpg").read_bytes()), "scan.jpg")}
    ).json["go"]
    draft = json.loads(re.search(r"data-draft='([^']*)'", user.client.get(editor).text)[1])
    draft["spaces"].pop()
    assert "must be goals" in user.client.post(f"{editor}/save", json={"draft": draft, "name": "a"}).json["error"]
    assert list(user.table.library.boards()) == ["standin"]
