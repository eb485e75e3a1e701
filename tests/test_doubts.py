"""Innocent tables that look like slips: a card kept in the hand, a card missed, a move that the table mended."""

import numpy as np
import pytest

from companion.game.carries import Carry
from companion.game.setup import Drawing, Sample
from companion.referee import anchor
from companion.referee.behaviour import Behaviour
from companion.referee.cues import Trust
from companion.referee.recent import Recent, _Unsure
from companion.referee.setting import Interval
from tests.rivals import away, card_of, seen_card, state_of, table_of

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(("card", "is_held"), [(None, True), (card_of("flower"), False)])
def test_the_card_of_a_move_taken_back_may_still_be_in_the_hand_if_it_was_never_seen(card, is_held):
    back = Behaviour(table_of(), Interval(0, 2)).put_back(away(1, "wrong kind", 11, card))
    assert back.state.holds_a_card == is_held


def test_a_card_still_in_the_hand_is_likely_to_be_played_unseen():
    assert Behaviour(table_of(), Interval(0, 2))._use_of(state_of(holds_a_card=True), (None,), "red") == 0.5


def test_a_pile_that_is_hidden_later_does_not_make_an_earlier_card_likely_to_be_late():
    behaviour = Behaviour(table_of(late_card={"red": 0.02}), Interval(0, 5, pile_hidden_for=3))
    assert behaviour._late("red", hidden_for=0) == 0.02


def test_a_few_cards_missed_under_a_hand_say_nothing_of_moves_with_no_hand_on_the_pile():
    unseen = [True] * 4 + [False] * 30
    assert anchor._unseen_card(unseen, visited=unseen) == anchor._UNSEEN
    assert anchor._unseen_card(unseen, visited=[False] * 34) > 0.1


@pytest.mark.parametrize(("pinch", "for_a_nudge"), [([1, 1, 1, 1], 10), ([3.7, 0.1, 0.1, 0.1], 1)])
def test_a_card_with_no_pinch_was_likelier_nudged_where_every_card_is_pinched(pinch, for_a_nudge):
    trust = Trust(Drawing.SEEN, [Sample("red", 3.9, 1.0)] * 20)
    assert trust.card(seen_card(pinch=np.array(pinch, float)), "red").for_a_nudge == for_a_nudge


def after_a_withdrawn_move():
    recent = Recent()
    recent._withdrawn, recent.came_in = _Unsure(Carry("red", 8, 12), moves_before=3, until=10), Interval(20, 22)
    return recent


@pytest.mark.parametrize(("laid", "is_doubted"), [(9, True), (15, False), (21, True)])
def test_after_a_mending_only_a_card_that_is_plainly_the_moves_own_convicts(laid, is_doubted):
    slip = away(1, "wrong kind", 11, card_of("flower", t=laid))
    assert after_a_withdrawn_move().casts_doubt(slip, 3, is_recorded=False) == is_doubted


def test_a_tap_ends_the_doubt_after_a_mending():
    recent = after_a_withdrawn_move()
    recent.see_tap()
    assert not recent.casts_doubt(away(1, "wrong kind", 11, card_of("flower", t=9)), 3, is_recorded=False)
