"""Players come, go and get other names in mid-game, and a game is cut short. Each test plays on afterwards."""

import time
from collections import Counter

import pytest

from tests.filming import Filming, racing
from tests.pretend import paint
from tests.user import RINGS, cakecam, lines


def pawns(user):
    return dict(user.game.position.pawns)


@pytest.fixture
def three(user):
    """Green has joined after red, and all three have moved once."""
    user.start()
    user.tap("join", colour="green", name="Tom", after="red")
    assert [user.move(0, to)[0] for to in (2, 1, 7)] == ["legal", "legal", "unsure"]
    user.say("confirm")
    assert pawns(user) == {2: "red", 1: "green", 7: "blue"}


def test_a_late_player_has_a_turn_and_no_rings_and_none_is_missed(user, three):
    user.restart()
    assert (user.game.position.rings, "A ring is missing" in user.reads()) == (RINGS, False)
    user.move(2, 8)
    assert "Tom, turn a card." in user.reads()
    user.move(1, 3)
    assert "Tom, a gift from Red. Draw again and go back." in user.reads()


def test_a_player_who_leaves_is_skipped_and_their_rings_still_give_gifts(user, three):
    user.cards("heart")
    user.tap("leave", player="red")
    user.restart()
    assert (pawns(user), user.game.row, "Tom, turn a card." in user.reads()) == ({1: "green", 7: "blue"}, (), True)
    user.move(1, 3)
    assert "a gift from Red" in user.reads()
    assert [user.move(*move)[0] for move in ((3, 2), (7, 8), (0, 1))] == ["legal"] * 3
    user.tap("join", colour="red")
    user.move(8, 9)
    assert "Red, turn a card." in user.reads()


def test_undo_brings_a_player_back_with_their_pawns(user, three):
    user.tap("leave", player="blue")
    user.say("undo")
    assert (pawns(user)[7], user.move(2, 8)[0], user.move(0, 2)[0], user.game.position.turn) == (
        "blue",
        "legal",
        "legal",
        "blue",
    )


def test_an_undone_join_leaves_a_record_that_can_be_read(user, three):
    for _ in range(5):
        user.say("undo")
    assert user.game.position.players == ("red", "blue")
    assert "Green joins the race (undone)" in user.reads("/games/1/report.html")


def test_a_new_name_is_used_everywhere_and_outlives_a_move_taken_back(user):
    user.start()
    user.move(0, 2)
    user.tap("rename", names={"red": " Ida ", "blue": ""})
    user.tap("set_pawn", player="red", origin=2, to=1)
    user.restart()
    assert all("Ida" in user.reads(path) for path in ("/", "/games", "/games/1"))
    user.client.post("/games/1/rematch", json={})
    assert [seat.name for seat in user.game.seats] == ["", "Ida"]


def test_what_cannot_be_is_refused_with_its_cause(user, three):
    assert "each needs a name of their own" in user.refusal("rename", names={"red": "tom"})
    assert "each needs a colour of their own" in user.refusal("join", colour="green")
    assert "unknown colour" in user.refusal("join", colour="mauve")
    user.tap("join", colour="pink")
    assert "2 to 4 players" in user.refusal("join", colour="black")
    user.tap("leave", player="pink")
    assert user.refusal("set_turn", player="pink") == "That is not possible right now."
    user.tap("leave", player="green")
    assert "needs two players" in user.refusal("leave", player="red")


def test_the_seat_of_one_who_left_is_free_for_another_colour(user, three):
    user.tap("join", colour="pink")
    user.tap("leave", player="green")
    user.tap("join", colour="black", name="Tom", after="red")
    user.restart()
    assert "each needs a name" in user.refusal("rename", names={"red": "Tom"})
    assert "2 to 4 players" in user.refusal("join", colour="green")
    user.move(2, 8)
    assert ("Tom, turn a card." in user.reads(), user.move(0, 1)[0]) == (True, "legal")
    assert "as they stood on the table" not in user.reads("/games/1?at=3")


def test_before_the_first_ring_those_who_are_there_share_the_rings(user):
    user.start(rings=False)
    user.tap("join", colour="green")
    user.tap("join", colour="pink")
    user.tap("leave", player="red")
    user.tap("deal_rings")
    assert Counter(user.game.position.rings.values()) == {"blue": 4, "green": 4, "pink": 4}
    assert "Blue, turn a card. The rings on the screen count." in user.reads()


def test_a_rematch_is_for_those_who_stayed(user, three):
    user.tap("leave", player="blue")
    user.say("end")
    assert "Same rings" not in user.reads()
    user.client.post("/games/1/rematch", json={})
    user.tap("deal_rings")
    assert sorted(user.game.position.rings.values()) == ["green"] * 6 + ["red"] * 6


@pytest.mark.parametrize("players", [("red", "blue"), ("red", "blue", "green"), ("red", "blue", "green", "white")])
def test_the_screen_places_the_missing_rings_by_the_rules_in_one_step(user, players):
    user.start(players, rings=False)
    user.tap("ring", space=3)
    user.tap("deal_rings")
    assert [(e["event"], e["verdict"]) for e in user.events()] == [("ring", "legal")] * 12
    assert "Red, turn a card." in user.reads()
    user.say("undo")
    assert user.game.position.rings == {3: "red"}


def test_a_short_game_is_won_with_the_first_pawn_and_greets_the_birthday_child(user):
    user.start(names=("Ida", "Oma", "", ""), pawns_to_win="1", birthday="blue")
    user.tap("set_pawn", player="red", origin=0, to=33)
    user.move(33, "top")
    user.restart()
    assert "Ida wins! Happy birthday, Oma!" in user.reads()


def test_a_game_is_cut_short_but_not_so_that_somebody_has_won_already(user):
    user.start()
    user.tap("set_pawn", player="red", origin=0, to="top")
    user.refusal("set_length", pawns=1)
    user.tap("set_length", pawns=2)
    user.tap("set_pawn", player="red", origin=0, to=33)
    user.move(33, "top")
    assert [e["event"] for e in user.events()[-2:]] == ["move", "win"]


def test_the_camera_follows_a_late_player_and_goes_on_without_one_who_left(user, tmp_path):
    game = racing(user, ("red", 0, 2))
    user.tap("join", colour="green")
    game.scene.colours["green"] = paint("green")
    assert game.rest() + game.do("blue", 0, 1) == [("blue", 0, 1, "legal")]
    assert game.do("green", 0, 22, 4) == [("green", 0, 22, "skipped_space")]
    game.do("green", 22, 0)
    user.tap("leave", player="red")
    assert (game.rest(), "Take Red's pawns off the cake." in user.reads()) == ([], True)
    assert game.do("red", 2, 0) + game.do("green", 0, 2) == [("green", 0, 2, "legal")]
    assert game.do("blue", 1, 23, 4) == [("blue", 1, 23, "skipped_space")]
    (file := tmp_path / "a.zip").write_bytes(user.client.get("/problem.zip").data)
    assert [e["verdict"] for e in lines(cakecam("replay", file, "--json")) if "verdict" in e] == ["legal", "illegal"]


@pytest.mark.parametrize("server", ["is restarted", "runs all night"])
def test_the_next_day_each_pawn_is_ticked_off_and_none_is_taken_for_a_move(user, monkeypatch, server):
    game = racing(user, ("red", 0, 2), ("blue", 0, 1), ("red", 0, 8))
    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    if server == "is restarted":
        user.restart()
    game.scene = Filming(user, start=False).scene
    assert game.rest(3) == []
    for count, (player, space) in enumerate((("red", 2), ("blue", 1), ("red", 8))):
        assert f"Put each pawn on its place. In place: {count} of 3" in user.reads()
        assert (space in user.glowing(), user.client.get("/").text.count('class="ticked"')) == (True, count)
        assert game.do(player, 0, space, 3) == []
    assert "Blue, turn a card." in user.reads()
    assert game.do("blue", 1, 23, 4) == [("blue", 1, 23, "skipped_space")]
