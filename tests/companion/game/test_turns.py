"""One model of a turn, by taps. The stand-in begins: circle flower heart butterfly heart circle butterfly flower."""

import pytest

from companion.game.setup import Drawing, Setup, parse_players
from companion.rules.deck import Deck
from tests.user import RINGS


def on_screen(user, board, first):
    """A game whose deck on screen has that kind in the top left corner of its first card."""
    seed = next(seed for seed in range(99) if Deck().top_face(seed)[0] == first)
    setup = Setup(parse_players("red,blue"), seed=seed, drawing=Drawing.SCREEN)
    user.session.open(user.session.store.create(board, setup))
    for space in RINGS:
        user.tap("ring", space=space)


def test_a_card_that_nobody_turned_explains_no_move(user, board):
    on_screen(user, board, "butterfly")
    assert "Turn a card first" in user.refusal("move", to=2, origin=0)
    user.tap("draw", corner=0)
    assert user.targets() == {4: [0]}
    assert user.move(0, 2) == ("illegal", "wrong_kind", 4)


def test_a_gift_back_cannot_be_passed_over(user, board):
    on_screen(user, board, "butterfly")
    user.tap("draw", corner=0)
    assert user.refusal("say", word="pass")
    user.move(0, 4)
    assert user.refusal("say", word="pass")


@pytest.mark.parametrize("to", [1, 2, 4, 5, 6, 7, 8])
def test_both_cards_of_a_chain_leave_one_target(user, to):
    user.start()
    user.cards("heart", "flower")
    assert user.targets() == {8: [0]}
    assert user.move(0, to)[0] == ("legal" if to == 8 else "illegal")


def test_a_corrected_card_replaces_the_old_one(user):
    user.start()
    user.cards("heart")
    user.tap("set_card", index=0, kind="circle")
    assert user.move(0, 8) == ("illegal", "wrong_kind", 1)
    assert user.game.deck.left == 11


def test_a_second_card_with_no_gift_is_refused(user):
    user.start()
    user.cards("circle")
    assert "To change a card, tap that card" in user.refusal("card", kind="flower")


def test_a_fall_in_one_go_hands_the_turn_on(user):
    user.start()
    user.move(0, 1)
    user.cards("heart", "circle", "flower")
    assert (user.game.position.turn, user.move(0, 2)[0], user.game.position.pawns) == (
        "red",
        "legal",
        {1: "red", 2: "red"},
    )
    assert user.game.deck.left == 8


def test_a_slip_against_known_cards_is_no_change_of_mind(user):
    user.start()
    user.cards("butterfly")
    user.move(0, 4)
    user.cards("circle")
    assert user.move(4, 6)[:2] == ("illegal", "wrong_direction")
    assert user.refusal("say", word="changing")


def test_an_optional_gift_can_be_declined_and_then_owes_nothing(user):
    user.start(must_take_gift=None)
    user.move(0, 3)
    assert "Decline the gift" in user.reads()
    user.say("decline")
    assert (user.game.position.gift, user.move(0, 1)[0]) == (None, "legal")


def test_an_optional_gift_and_then_a_turn_without_trace_is_no_offence(user):
    user.start(must_take_gift=None)
    for move in ((0, 1), (0, 2), (0, 8), (0, 6)):
        user.move(*move)
    user.say("decline")
    user.move(8, 10)
    assert user.game.position.gift.space == 10
    # Red may have declined, and blue may have gone to the ring on 3 and fallen off.
    assert user.move(1, 4)[:2] == ("unsure", "passed_over")


def test_a_card_that_was_seen_stays_the_card_after_undo(user, board):
    on_screen(user, board, "circle")
    for corner in range(4):
        user.tap("draw", corner=corner)
        assert user.game.cards.kinds == ("circle",)
        user.say("undo")


@pytest.mark.parametrize(("drawing", "told"), [("screen", False), ("tapped", True)])
def test_only_a_paper_deck_is_shuffled(user, drawing, told):
    user.start(drawing=drawing)
    for _ in range(12):
        assert "shuffle" not in user.reads().lower()
        user.tap("draw", corner=2) if drawing == "screen" else user.cards("flower")
        to, (origin, *_) = next(iter(user.targets().items()))
        user.move(origin, to)
    assert ("shuffle" in user.reads().lower()) == told


@pytest.mark.parametrize(
    ("drawing", "shown"), [("screen", {"corner-0"}), ("tapped", {"card-heart"}), ("seen", {"card-heart"})]
)
def test_only_the_chosen_way_of_drawing_is_offered(user, drawing, shown):
    user.start(drawing=drawing)
    assert {name for name in ("corner-0", "card-heart") if f'id="{name}"' in user.client.get("/").text} == shown


def test_the_rule_quoted_is_the_one_that_was_broken(user):
    user.start()
    user.move(0, 4)
    user.move(4, 7)
    assert "Oops! Your pawn falls off." in user.reads()
    why = user.reads("/games/1/right")
    assert "the gift from Blue sends your pawn back. The rule: Another player's ring sends a pawn back." in why


def test_an_illegal_ring_holds_the_turn(user):
    user.start(rings=False)
    user.tap("ring", space=30)
    assert "Red, this ring belongs on the other tier." in user.reads()
    assert "Settle the last ring first" in user.refusal("ring", space=2)
    user.tap("set_ring", space=30)
    assert (user.game.position.rings, user.game.ring_turn.player) == ({}, "red")
