"""The table says what really happened. Each case goes on to the next lawful and the next illegal move."""

import pytest

from companion.game import events as ev
from tests.filming import Filming, racing
from tests.user import RINGS
from tools.studio import film
from tools.studio.script import Deed


def next_rulings(filming, player, origin, lawful, wrong):
    """The illegal move is called and put back, and the lawful one passes."""
    assert filming.do(player, origin, wrong) == [(player, origin, wrong, "skipped_space")]
    assert filming.do(player, wrong, origin) == ["Restored"]
    assert filming.do(player, origin, lawful) == [(player, origin, lawful, "legal")]


@pytest.fixture
def race(user):
    """Red is on 8, blue on 7, and red is to move."""
    return racing(user, ("red", 0, 2), ("blue", 0, 1), ("red", 2, 8), ("blue", 1, 7))


def test_a_disputed_pawn_that_was_misread(user, race):
    assert race.do("red", 8, 23) == [("red", 8, 23, "skipped_space")]
    user.tap("set_pawn", player="red", origin=23, to=11)
    assert (user.game.dispute, user.game.position.turn, user.game.position.pawns) == (
        None,
        "blue",
        {11: "red", 7: "blue"},
    )
    assert [e.get("withdrawn") for e in user.events() if e["event"] == "move"][-2:] == [True, None]
    assert "Corrected by the table: the call on Red: 8 → 23 is withdrawn" in user.reads("/games/1/report.html")
    assert race.rest() == []
    next_rulings(race, "blue", 7, 9, 29)


def test_a_move_corrected_onto_a_ring_owes_its_gift(user, race):
    race.do("red", 8, 9)
    user.tap("set_pawn", player="red", origin=9, to=10)
    assert user.game.position.gift.direction == "forward"
    assert race.do("red", 9, 10) == []
    next_rulings(race, "red", 10, 12, 28)


def test_by_taps_that_gift_may_be_taken(user):
    user.start()
    user.move(0, 2)
    user.tap("set_pawn", player="red", origin=2, to=3)
    assert [user.move(3, 22)[0], user.move(3, 8)[0]] == ["illegal", "legal"]


def test_an_unrelated_correction_leaves_the_dispute_open(user, race):
    race.do("red", 8, 23)
    user.tap("set_pawn", player="blue", origin=7, to=2)
    assert (user.game.dispute.to, user.game.position.pawns) == (23, {8: "red", 2: "blue"})
    assert race.do("blue", 7, 2) + race.do("red", 23, 8) == ["Restored"]
    next_rulings(race, "red", 8, 11, 23)


@pytest.mark.parametrize("owner", [None, "blue"])
def test_a_ring_that_is_struck_or_given_away_blinds_nothing_else(user, race, owner):
    user.tap("set_ring", space=35, player=owner)
    assert ("A ring is missing" in user.reads()) == (owner is None)
    next_rulings(race, "red", 8, 11, 23)


def test_a_move_that_only_the_struck_ring_explains_is_not_called(user, race):
    user.tap("set_ring", space=10)
    assert race.do("red", 8, 13, 4) == [("red", 8, 13, "unsure")]
    assert "Move not checked." in user.reads()
    assert "only with a ring that I do not have" in user.reads("/games/1/right")


@pytest.mark.parametrize(("to", "word"), [(11, "undo"), (23, "put_back")])
def test_the_page_says_which_pawn_to_carry_until_the_table_agrees(user, race, to, word):
    race.do("red", 8, to)
    user.say(word)
    for _ in range(2):
        assert race.rest(3) == []
        assert "Red, carry the marked pawn to the glowing flower." in user.reads()
        assert user.glowing() == [8]
        user.restart()
    assert race.do("red", to, 8) == []
    assert "Red, turn a card." in user.reads()
    next_rulings(race, "red", 8, 11, 23)


def test_after_undo_the_pawn_may_go_straight_to_another_target(user, race):
    race.do("red", 8, 11)
    user.say("undo")
    assert race.rest() + race.do("red", 11, 12) == [("red", 8, 12, "legal")]


def test_a_table_that_ignores_undo_is_followed(user, race):
    race.do("red", 8, 11)
    user.say("undo")
    assert race.rest() + race.do("blue", 7, 9) == [("red", 8, 11, "legal"), ("blue", 7, 9, "legal")]


def test_striking_the_second_wrong_ring_leaves_the_first_challenged(user):
    filming = Filming(user, rings={})
    assert filming.rest() + filming.do("red", None, 30) == [("red", 30, "wrong_tier")]
    assert filming.do("blue", None, 31) == [("blue", 31, "wrong_tier")]
    user.tap("set_ring", space=31)
    assert (user.game.bad_ring.space, "Red, this ring belongs on the other tier" in user.reads()) == (30, True)
    user.tap("set_ring", space=30)
    assert filming.do("red", None, 3) + filming.do("blue", None, 33) == [
        ("red", 3, "legal"),
        ("blue", 33, "wrong_tier"),
    ]


@pytest.mark.parametrize(("other", "pawns"), [("swap", {1: "red", 2: "blue"}), ("supply", {1: "red"})])
def test_a_pawn_set_on_another_says_what_becomes_of_that(user, other, pawns):
    user.start()
    user.move(0, 2)
    user.move(0, 1)
    assert "swap places" in user.refusal("set_pawn", player="red", origin=2, to=1)
    user.tap("set_pawn", player="red", origin=2, to=1, other=other)
    assert user.game.position.pawns == pawns
    told = "Red 2 → 1; Blue 1 → 2" if other == "swap" else "Blue 1 → supply; Red 2 → 1"
    assert f"Corrected by the table: {told}." in user.reads("/games/1/report.html")
    assert user.move(1, 22)[0] == "illegal"
    user.cards("flower")
    assert user.move(1, 8 if other == "swap" else 2)[0] == "legal"


def test_undo_while_paused_changes_nothing(user):
    user.start()
    user.move(0, 2)
    user.say("pause")
    assert user.refusal("say", word="undo") == "The game is paused."
    user.say("resume")
    assert [user.move(0, 22)[0], user.move(0, 1)[0], user.game.position.pawns] == [
        "illegal",
        "legal",
        {2: "red", 1: "blue"},
    ]


def test_was_that_right_asks_for_the_card_and_then_rules(user):
    user.start()
    user.move(0, 8)
    user.move(0, 1)
    page = user.reads("/games/1/right/13/0")
    assert "with another card? heart: onto the ring of Red (not seen) flower: to the next free" in page
    assert ("Which card was drawn?" in page, "✓" in page) == (True, False)
    assert "Which card was drawn next?" in user.reads("/games/1/right/13/0?cards=heart")
    assert "✓ Fine" in user.reads("/games/1/right/13/0?cards=heart,flower")
    assert "Red, the card shows a circle" in user.reads("/games/1/right/13/0?cards=circle")
    assert user.session.match.version == 14
    user.tap("reopen", entry=13, index=0, kinds=["circle"])
    assert (user.game.dispute.expected, user.game.position.pawns) == (1, {})
    assert user.move(0, 1)[0] == "legal"


def test_where_a_heart_would_have_gone_for_the_second_move_of_a_step(user, race):
    film.enact(race.scene, Deed("red", 8, 11))
    assert len(race.do("blue", 7, 9)) == 2
    page = user.client.get(f"/games/1/right/{user.session.match.version}/1?if=heart").text
    assert {'data-target="12"', 'data-target="3"'} <= set(page.split('id="what-if"')[1].split())


def test_the_winners_figures_count_every_gift_and_allowed_moves(user):
    user.start()
    user.move(0, 8)  # Over red's own ring, in one go.
    user.move(0, 26)
    user.say("allow")
    user.move(26, 25)
    page = user.reads("/games/1")
    assert "Red: gifts forward 1, gifts back 0" in page
    assert "Blue: gifts forward 0, gifts back 1" in page
    assert "The race took 3 moves." in page


def test_names_keep_their_direction_and_their_emoji(user):
    user.start(names=("ليلى", "👩‍🍳 Oma", "", ""))
    user.move(0, 2)
    assert "\u2068ليلى\u2069: supply → 2" in user.reads("/games/1/report.html")
    assert ">👩‍🍳</text>" in user.client.get("/").text


def test_looking_at_an_old_game_changes_nothing(user, race):
    user.start(rings=False, request="second")
    for path in (
        "/games",
        "/games/1",
        "/games/1/scene?at=2",
        "/games/1/right",
        "/games/1/report.html",
        "/games/1/cake.jpg",
    ):
        assert user.client.get(path).status_code == 200
    assert (user.session.match.id, user.session.store.last_open(), user.session.feed.state) == (2, 2, "live")
    assert user.reads("/games").count("On the table now") == 1
    assert "Another game is on the table now" in user.client.get("/live/1").json["say"]


def test_a_resumed_game_asks_before_it_takes_the_table_over(user, race):
    user.start(rings=False, request="second")
    race.rest()
    film.enact(race.scene, Deed("red", 8, 11))
    user.client.post("/games/1/open")
    assert race.rest(4) == []
    assert "The table is not as this game left it" in user.reads()
    user.answer(0)
    race.do("blue", 7, 9)
    assert user.game.position.pawns == {11: "red", 9: "blue"}
    next_rulings(race, "red", 11, 12, 28)


def test_the_report_says_who_corrected_what(user):
    user.start()
    user.tap("set_ring", space=3, player="blue")
    user.session.match.record((ev.Placed({9: "red"}, {}, None),), t=5.0)
    ring, placed = user.events()[len(RINGS) :]
    assert (ring["by"], ring["was"], placed["by"]) == ("table", "red", "camera")
    assert placed["changes"] == [{"player": "red", "from": 0, "to": 9}]
    page = user.reads("/games/1/report.html")
    assert "Corrected by the table: the ring on 3: Red → Blue." in page
    assert "Corrected by the camera: Red supply → 9." in page


@pytest.mark.parametrize(("to", "turn"), [(1, "blue"), (3, "red")])
def test_a_corrected_move_is_not_judged_by_the_next_players_card(user, to, turn):
    user.start()
    user.move(0, 2)
    user.cards("circle")
    user.tap("set_pawn", player="red", origin=2, to=to)
    game = user.game
    assert (game.dispute, game.position.turn, game.cards.kinds, game.deck.left) == (None, turn, ("circle",), 10)


def test_was_that_right_knows_what_was_corrected_since_and_keeps_it(user):
    user.start()
    user.move(0, 8)
    user.tap("set_pawn", player="blue", origin=0, to=2)
    user.cards("circle")
    assert "✓ Fine" in user.reads("/games/1/right?cards=flower")
    user.tap("reopen", entry=13, index=0, kinds=["flower"])
    assert (user.game.position.pawns, user.game.cards.kinds) == ({8: "red", 2: "blue"}, ("circle",))
    assert [user.move(0, 7)[0], user.move(0, 1)[0]] == ["illegal", "legal"]


def test_an_older_move_is_reviewed_with_the_rings_as_corrected_and_any_of_its_cards(user):
    user.start()
    user.tap("set_ring", space=3, player="blue")
    user.move(0, 8)
    user.move(0, 1)
    user.tap("set_ring", space=3, player="red")
    page = user.client.get("/games/1/right/14/0?cards=heart,flower").text
    assert ('data-verdict="legal"' in page, '?cards=circle"' in page, '?cards=heart,circle"' in page) == (True,) * 3


def test_a_move_whose_gift_was_declined_is_still_judged_again(user):
    user.start(must_take_gift=None)
    user.cards("circle")
    user.tap("set_ring", space=1, player="red")
    user.move(0, 1)
    user.say("decline")
    user.tap("set_pawn", player="red", origin=1, to=22)
    assert user.game.dispute.reason == "wrong_kind"


def test_naming_the_turn_in_a_dispute_keeps_the_card(user):
    user.start()
    user.cards("flower")
    user.move(0, 9)
    for player in ("blue", "red"):
        user.tap("set_turn", player=player)
    assert (user.game.cards.kinds, user.move(0, 1)[0], user.move(0, 2)[0]) == (("flower",), "illegal", "legal")


def test_a_correction_after_a_shuffle_or_the_end_disturbs_neither(user):
    user.start()
    user.move(0, 2)
    user.say("shuffle")
    user.tap("set_pawn", player="red", origin=2, to=1)
    assert (user.game.deck.left, user.game.deck.shuffle_due) == (12, False)
    user.say("end")
    assert user.refusal("set_pawn", player="red", origin=1, to=2)
