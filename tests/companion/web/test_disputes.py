"""A dispute in a running game gets the right answer, and keeps its evidence."""

import re

import pytest

from companion.game.setup import Drawing
from tests import pretend
from tests.filming import Filming, racing
from tests.user import RINGS


def evidence(user, path="/games/1/right"):
    """Return the addresses of the pictures before and after the move, and of its cards."""
    page = user.client.get(path).text
    return re.findall(r'(?:href|src)="(/games/1/\d+/\w+\.jpg)"', page)


def test_a_move_keeps_its_pictures_whenever_it_is_judged_again(user):
    game = racing(user, deck="pointed", fills=0.72)
    game.draw("circle")
    assert game.do("red", 0, 2, 2.5) == [("red", 0, 2, "wrong_kind")]
    first = evidence(user)
    assert len(first) == 3
    user.tap("set_card", index=0, kind="flower")
    entry = user.session.match.version
    assert (user.game.dispute, evidence(user)) == (None, first)
    user.cards("circle")
    user.move(0, 1)
    user.restart()
    assert evidence(user, f"/games/1/right/{entry}/2") == first
    user.tap("reopen", entry=entry, index=2, kinds=["heart"], all_cards=True)
    assert (user.game.dispute.expected, evidence(user)) == (3, first)


def test_one_card_vouches_for_one_move(board):
    """The first flower is kept out of view. The gift's card, a flower too, at first passes for the late one."""
    table = pretend.Pretend(board, drawing=Drawing.POINTED)
    for kind, *move in (*pretend.OPENING, ("circle", "red", 0, 1)):
        table.turn(kind, *move)
    table.turn("flower", "blue", 7, 9)
    table.turn("flower", "red", 1, 2)
    table.play(("blue", 9, 15), seconds=1.0)
    table.turn("flower", "blue", 15, 20)
    assert [(one.move.to, one.move.known) for one in table.game.played[-2:]] == [(15, ()), (20, ("flower",))]


def test_after_a_move_out_of_turn_the_pawns_old_space_glows(user):
    user.start()
    for move in ((0, 2), (0, 1), (2, 8)):
        user.move(*move)
    assert user.move(8, 9)[:2] == ("unsure", "passed_over")
    user.say("overrule")
    assert re.findall(r'data-target="(\w+)"', user.client.get("/").text) == ["8"]


@pytest.mark.parametrize("cards", [("heart",), ()], ids=["its card is tapped", "no card is tapped"])
def test_a_tap_beside_the_target_asks_for_the_gifts_card(user, cards):
    user.start()
    user.cards(*cards)
    assert user.move(0, 8)[:2] == ("unsure", "no_card")
    assert "Was there a gift on the way" in user.reads()
    user.say("no_gift")
    assert (user.game.dispute.to, user.game.dispute.expected) == (8, 3 if cards else 2)
    user.say("undo")
    user.say("confirm")
    assert ("Was there a gift" in user.reads(), user.move(0, 1)[0]) == (False, "legal")


def test_the_list_of_games_agrees_with_the_game_after_an_undo(user):
    user.start()
    user.cards("flower")
    user.move(0, 1)
    slip = user.session.match.version
    user.say("allow")
    user.move(0, 2)
    for _ in range(3):
        user.tap("set_pawn", player="red", origin=0, to="top")
    user.tap("reopen", entry=slip, index=0)
    assert "Unfinished" in user.reads("/games")
    user.say("undo")
    assert "Red wins!" in user.reads("/games")


def test_rings_that_exist_only_on_the_screen_give_gifts_after_a_restart_too_and_show_in_the_evidence(user):
    game = Filming(user, rings={})
    assert game.rest() == []
    for space in RINGS:
        user.tap("ring", space=space)
    user.restart()
    assert game.rest() + game.do("red", 0, 4) == [("red", 0, 4, "legal")]
    page = user.client.get("/games/1/right").text
    assert (len(evidence(user)), page.count('<circle r="40" fill="none" stroke="#fff"')) == (2, 2 * 12)
    assert game.do("red", 4, 7, 4) == [("red", 4, 7, "wrong_direction")]


def test_a_table_may_tap_some_rings_and_draw_the_others(user):
    game, (first, second, third) = Filming(user, rings={}), list(RINGS)[:3]
    game.rest()
    user.tap("ring", space=first)
    assert game.rest() + game.do("blue", None, second) == [("blue", second, "legal")]
    user.tap("ring", space=third)
    assert (game.rest(3), list(user.game.position.rings)) == ([], [first, second, third])
