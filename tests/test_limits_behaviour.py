"""The thresholds of the referee's models, from each side: what a table does, what a picture shows, and the cues."""

import numpy as np
import pytest

from companion.game import events as ev
from companion.game.carries import Carry
from companion.game.game import Played
from companion.game.setup import Drawing, Sample
from companion.referee import anchor
from companion.referee.behaviour import Behaviour
from companion.referee.cues import Trust, cues_of
from companion.referee.evidence import Evidence, Memory
from companion.referee.habits import DISORDER
from companion.referee.setting import Interval
from companion.rules.terms import Reason, Verdict
from tests.rivals import (
    PAWNS,
    PLAYERS,
    away,
    board_of,
    card_of,
    evidence_of,
    game_of,
    seen_card,
    standing_of,
    state_of,
    stays,
    table_of,
)
from tests.user import RINGS

pytestmark = pytest.mark.quick


# What a table does


@pytest.mark.parametrize(("rings", "racing"), [(11, 1), (10, 0.02)])
def test_the_race_is_expected_from_the_eleventh_ring(rings, racing):
    game = game_of({}, list(RINGS.items())[:rings], started=False)
    assert anchor.learned(table_of(), game, {}).racing == racing


@pytest.mark.parametrize(("ending", "factor"), [(ev.Restored(), 4 / 3), (ev.Restored(misread=True), 1)])
def test_a_slip_that_is_upheld_makes_the_next_likelier(ending, factor):
    slip = ev.Move("red", 8, 11, Verdict.ILLEGAL, None, Reason.WRONG_KIND)
    table = anchor.learned(table_of(), game_of().after((slip, ending)), {})
    usual, now = (
        Behaviour(one, Interval(0, 2)).excursions(stays(1, row=(card_of("flower"),)), Carry("red", 8, 11), 0.01)
        for one in (table_of(), table)
    )
    assert np.exp(next(now).log_p - next(usual).log_p) == pytest.approx(factor)


def after_moves(*cards):
    move = ev.Move("red", 0, 2, Verdict.LEGAL, None, Reason.NEXT_FREE)
    return game_of(played=tuple(Played(move, (), (card,) if card else ()) for card in cards))


@pytest.mark.parametrize(("card", "factor"), [(ev.Card("flower"), 3 / 5.4), (ev.Unread("corner"), 3 / 4.08)])
def test_a_table_is_not_taken_for_careful_because_its_cards_could_not_be_read(card, factor):
    assert anchor.learned(table_of(), after_moves(*[card] * 40), {}).carelessness == pytest.approx(factor)


@pytest.mark.parametrize(("missed", "chance"), [(0, 0.052), (2, 0.229), (5, 0.3)])
def test_a_hand_on_the_pile_has_hardly_laid_a_card_if_the_camera_has_seen_them_all(missed, chance):
    game = after_moves(*[None] * missed, *[ev.Card("flower")] * (40 - missed))
    assert anchor.learned(table_of(), game, {}).missed_card == pytest.approx(chance, abs=0.001)


@pytest.mark.parametrize(("t", "chance"), [(2.9, 0.15), (3.1, 1)])
def test_a_hand_seldom_stays_for_a_whole_move_after_a_card_and_leaves_it_unplayed(t, chance):
    card = card_of("heart", t=t)
    assert Behaviour(table_of(), Interval(0, 5, cards=(card,))).idling(state_of(row=(card,))) == chance


def test_a_chain_may_well_have_begun_out_of_sight_after_a_long_pause():
    card = card_of("heart", t=2)
    short, long = (
        Behaviour(table_of(), Interval(0, 4, pause=pause))._use_of(state_of(row=(card,)), (None, card), "red")
        for pause in (2.5, 2.7)
    )
    assert long / short == pytest.approx(4)


@pytest.mark.parametrize(
    ("pawns", "top", "strays"),
    [({7: "blue"}, ("blue", "red"), 0), ({7: "blue"}, ("blue", "blue"), 1), (PAWNS, (), 1), (PAWNS, ("red",), 2)],
)
def test_a_pawn_on_top_is_sooner_misread_than_taken_off_or_come_from_nowhere(pawns, top, strays):
    before = stays(1, standing=standing_of()._replace(top=("blue",)))
    later = Behaviour(table_of(), Interval(0, 2)).disorder(before, standing_of(pawns)._replace(top=top))
    assert np.exp(later.log_p) / DISORDER.prior == pytest.approx(0.01**strays)


@pytest.mark.parametrize(("t", "chance"), [(0.9, 0.01), (1.1, 0.1), (3.9, 0.1), (4.1, 0.6)])
def test_a_card_is_the_next_moves_only_after_time_for_a_move_and_most_of_all_as_the_hand_leaves(t, chance):
    assert Behaviour(table_of(), Interval(0, 5))._early(card_of("heart", t=t)) == chance


@pytest.mark.parametrize(("hidden", "unseen", "late"), [(0.9, 0.01, 0), (1.1, 0.01, 0.5), (4.1, 0.025, 0.5)])
def test_a_covered_pile_may_hide_one_card_and_in_time_two(hidden, unseen, late):
    behaviour = Behaviour(table_of(), Interval(0, 5, pile_hidden_for=hidden))
    assert (behaviour._unseen(state_of()), behaviour._late("red", hidden)) == pytest.approx((unseen, late))


@pytest.mark.parametrize(("unseen", "chance"), [(0.29, 0.29 * 0.03), (0.31, 0.31)])
def test_a_quick_move_speaks_against_an_unseen_card_unless_many_go_unseen(unseen, chance):
    card, behaviour = card_of("heart", t=-3), Behaviour(table_of(unseen_card=unseen), Interval(0, 2))
    assert behaviour._use_of(state_of(row=(card,)), (card, None), "red") == pytest.approx(chance)


@pytest.mark.parametrize(("since", "is_late"), [(3.9, False), (4.1, True)])
def test_a_card_is_late_if_no_move_could_have_followed_it(since, is_late):
    assert Behaviour(table_of(), Interval(0, 5))._is_late((card_of("heart", t=5, since=since),)) == is_late


@pytest.mark.parametrize(
    ("first", "t", "why", "chance"),
    [
        (0.96, 0.9, "card drawn", 0.2),
        (0.98, 0.9, "card drawn ahead", 0.01),
        (0.98, 1.1, "card drawn ahead", 0.1),
    ],
)
def test_a_second_card_is_a_gifts_if_the_first_may_lead_to_a_ring_and_else_the_next_players(first, t, why, chance):
    hypothesis = stays(1, pawns={}, row=(card_of("circle", first),))
    later = next(Behaviour(table_of(), Interval(0, t)).card_laid(hypothesis, card_of("heart", t=t)))
    assert later.factors == ((why, pytest.approx(np.log(chance))),)


@pytest.mark.parametrize(("before", "is_named"), [(0.37, True), (0.43, False)])
def test_an_unread_card_that_is_turned_is_named_unless_it_was_held_elsewhere(before, is_named):
    hypothesis = stays(1, row=(card_of("circle", before),))
    nudged = next(Behaviour(table_of(), Interval(0, 2)).card_laid(hypothesis, card_of("heart", same=5.0)))
    assert (nudged.state.row[0].kind == "heart") == is_named


def test_an_unread_card_that_pointed_already_is_not_named_by_being_straightened():
    hypothesis = stays(1, row=(card_of("heart", 0.7, pointing=np.array([0, 0, 6.4, 0])),))
    nudged = next(Behaviour(table_of(), Interval(0, 2)).card_laid(hypothesis, card_of("heart", same=5.0)))
    assert nudged.state.row[0].kind is None


@pytest.mark.parametrize(("called", "chance"), [(Carry("red", 8, 10), 1), (None, 0.003)])
def test_with_no_deck_a_pawn_that_leaves_its_ring_against_the_gift_is_put_back_only_if_it_was_called(called, chance):
    slip = away(1, "wrong kind", 10).state.excursion
    assert Behaviour(table_of(watched=False, called=called), Interval(0, 2)).instead(slip, state_of()) == chance


def test_a_chain_of_gifts_is_not_followed_once_it_is_too_unlikely():
    def reaches_4_by_3(chance):
        row = card_of("circle", 1 - 3 * chance), card_of("butterfly")
        return any(way.cards == row for way in table_of().ways.of(state_of({}, row=row), 0).get(4, ()))

    assert (reaches_4_by_3(2.1e-4), reaches_4_by_3(1.9e-4)) == (True, False)


# What a picture shows


def carries(**board):
    return evidence_of(board_of(**board)).carries(standing_of(), -99)


@pytest.mark.parametrize(("chance", "is_tried"), [(0.11, True), (0.09, False)])
def test_a_pawn_is_looked_for_where_one_shows_faintly(chance, is_tried):
    assert (Carry("red", 0, 11) in carries(faint={11: chance})) == is_tried


@pytest.mark.parametrize(("chance", "is_tried"), [(0.89, True), (0.91, False)])
def test_a_pawn_that_plainly_stands_there_has_not_moved(chance, is_tried):
    assert (Carry("red", 8, 0) in carries(faint={8: chance})) == is_tried


@pytest.mark.parametrize(
    ("chance", "occluded", "lacks"), [(0.09, 0.59, True), (0.11, 0.59, False), (0.09, 0.61, False)]
)
def test_a_pawn_is_lacking_if_its_space_is_plainly_empty_and_in_view(chance, occluded, lacks):
    board = board_of(faint={8: chance}, occluded=np.full(37, occluded))
    assert Evidence(board, PLAYERS, board.pawns, np.ones((2, 5))).lacks_a_pawn(standing_of(), "red") == lacks


@pytest.mark.parametrize(("occluded", "chance"), [(0.61, 0.3), (0.59, 0)])
def test_a_pawn_may_stand_behind_another(occluded, chance):
    evidence = evidence_of(board_of({7: "blue"}, occluded=np.full(37, occluded)))
    assert evidence.chance(8, "red") == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize(("chance", "later"), [(0.71, 0.97), (0.69, 0.1)])
def test_a_space_is_remembered_if_it_showed_what_the_game_has_there(chance, later):
    memory = Memory(game_of().position)
    memory.keep(board_of(faint={8: chance}), standing_of(), vouched=False)
    assert memory.weigh(board_of(faint={8: 0.1}), standing_of()).chance(8, "red") == pytest.approx(later, abs=0.01)


@pytest.mark.parametrize(("was_seen", "chance"), [(True, 0.01), (False, 0.0001)])
def test_a_space_that_has_changed_since_it_was_seen_may_hold_a_pawn(was_seen, chance):
    memory = Memory(game_of().position)
    memory.keep(board_of(covered=() if was_seen else (11,)), standing_of(), vouched=False)
    evidence = memory.weigh(board_of(PAWNS | {11: "red"}, faint={11: 0.0001}), standing_of())
    assert evidence.chance(11, "red") == pytest.approx(chance, rel=0.05)


# The cues


@pytest.mark.parametrize(("chance", "kind"), [(0.96, "circle"), (0.94, None)])
def test_a_kind_is_said_if_it_is_likely_enough(chance, kind):
    seen = seen_card(kinds=np.tile([chance, 1 - chance, 0, 0], (4, 1)))
    card = Trust(Drawing.SEEN, ()).card(seen, "red")
    assert (card.kind, card.corner is None) == (kind, kind is None)


@pytest.mark.parametrize(("other_corner", "kind"), [(4.0, "circle"), (4.5, None)])
def test_a_table_that_agreed_to_point_is_believed_unless_the_pinch_speaks_against_it(other_corner, kind):
    pinch = np.array([1, other_corner, 1, 1]) * 4 / (3 + other_corner)
    seen = seen_card(pointing=np.array([6.4, 0, 0, 0]), pinch=pinch)
    assert Trust(Drawing.POINTED, ()).card(seen, "red").kind == kind


@pytest.mark.parametrize(("aimed", "kind"), [(3.2, "circle"), (2.4, None)])
def test_a_corner_that_hardly_points_is_not_taken_on_the_tables_word(aimed, kind):
    seen = seen_card(pointing=np.array([aimed, 0, 0, 0]), pinch=np.ones(4))
    assert Trust(Drawing.POINTED, ()).card(seen, "red").kind == kind


@pytest.mark.parametrize(("pinch", "ratio"), [([4.0, 0, 0, 0], 0.01), ([1.0, 1, 1, 1], 0.06), ([0, 4.0, 0, 0], 0.06)])
def test_a_card_that_points_amiss_counts_for_more_if_the_pinch_bears_out_the_move(pinch, ratio):
    seen = seen_card(pointing=np.array([0, 6.4, 0, 0]), pinch=np.array(pinch))
    assert cues_of(seen).pointing[0] == ratio


@pytest.mark.parametrize(("pointing", "at_its_word"), [(0.06, True), (0.01, False)])
def test_a_tables_word_counts_until_it_has_been_seen_to_forget(pointing, at_its_word):
    samples = [Sample("red", 3.9, pointing), *[Sample("red", 3.9, 6.2)] * 30]
    seen = seen_card(pointing=np.array([6.4, 0, 0, 0]), pinch=np.ones(4))
    card = Trust(Drawing.POINTED, samples).card(seen, "red")
    assert (card.kind, max(card.chances) > 0.999) == ("circle", at_its_word)


@pytest.mark.parametrize(
    ("ratio", "count", "footing"),
    [(0.0, 5, "learning"), (0.0, 6, "unable"), (1.0, 11, "learning"), (1.0, 12, "unable"), (4.0, 8, "checking")],
)
def test_learning_ends_with_trust_or_soon_with_wrong_cues_or_later_with_none(ratio, count, footing):
    samples = [Sample(PLAYERS[turn % 2], ratio, min(ratio, 1.0)) for turn in range(count)]
    assert Trust(Drawing.SEEN, samples).footing(PLAYERS) == footing
