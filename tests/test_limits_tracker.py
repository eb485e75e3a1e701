"""The thresholds of the search and of the referee around it, from each side."""

import math
from dataclasses import replace

import numpy as np
import pytest

from companion.game import events as ev
from companion.game.carries import Carry
from companion.game.setup import Drawing
from companion.referee import tracker
from companion.referee.behaviour import Behaviour
from companion.referee.cues import Card
from companion.referee.policy import Decision
from companion.referee.referee import Referee, Start, _neighbours
from companion.referee.rings import RingWatch
from companion.referee.setting import Interval
from companion.referee.telling import Telling
from companion.referee.trace import traced
from companion.referee.tracker import Tracker, _Expansion, _Node, normalised
from tests.rivals import (
    PAWNS,
    SETUP,
    away,
    board_of,
    card_of,
    evidence_of,
    game_of,
    moved,
    seen_card,
    standin,
    standing_of,
    stays,
    table_of,
)
from tests.user import RINGS
from vision.observations import Observation, PileObservation

pytestmark = pytest.mark.quick
FLOWER, ON_9 = card_of("flower", t=-3), {9: "red", 7: "blue"}


def chance_of(nats):
    """The reader's chance of a pawn that the tracker finds likelier than an empty space by so much."""
    return 1 / (1 + math.exp(-nats / 1.6))


def expansion(best=-math.inf, **board):
    search = _Expansion(Behaviour(table_of(), Interval(0, 2)), evidence_of(board_of(**board)))
    search._best = best
    return search


# The search


@pytest.mark.parametrize(("behind", "kept"), [(9.4, 1), (9.6, 0)])
def test_a_history_that_is_far_behind_is_dropped_wherever_it_turns_up(behind, kept):
    far, offered, pushed = stays(math.exp(-behind)), expansion(0), expansion(0, pawns=ON_9)
    offered._offer(_Node(far))
    pushed._push(_Node(far))
    assert (len(normalised([stays(1), far])) - 1, len(offered._found), len(pushed._open)) == (kept,) * 3


@pytest.mark.parametrize(("behind", "count"), [(8.2, 1), (8.3, 0)])
def test_the_search_ends_when_no_move_could_catch_up(monkeypatch, behind, count):
    expanded = []
    monkeypatch.setattr(_Expansion, "_expand", lambda _, node: expanded.append(node))
    expansion(0, pawns=ON_9).of([stays(math.exp(-behind))])
    assert len(expanded) == count


@pytest.mark.parametrize(("misfit", "count"), [(0.4, 0), (0.6, 1)])
def test_a_picture_that_is_explained_needs_no_further_move(misfit, count):
    begun, pushed = (expansion(faint={11: chance_of(misfit)}) for _ in range(2))
    begun._begin(stays(1))
    pushed._push(_Node(stays(1)))
    assert (len(begun._open), len(pushed._open)) == (count, count)


@pytest.mark.parametrize(("gain", "is_tried"), [(-1.9, True), (-2.1, False)])
def test_a_lawful_move_is_tried_unless_the_picture_speaks_against_it(gain, is_tried):
    carries = expansion(faint={1: chance_of(gain)})._lawful_carries(stays(1).state)
    assert (Carry("red", 0, 1) in dict(carries)) == is_tried


@pytest.mark.parametrize(("behind", "count"), [(7.1, 1), (7.3, 0)])
def test_a_history_that_could_afford_no_excursion_tries_none(monkeypatch, behind, count):
    tried = []
    monkeypatch.setattr(_Expansion, "_excursions", lambda _, _node, carry, *_rest: tried.append(carry))
    expansion(0, pawns={20: "red", 7: "blue"})._expand(_Node(stays(math.exp(-behind))))
    assert tried.count(Carry("red", 8, 20)) == count


@pytest.mark.parametrize(("gain", "is_evident"), [(0.4, True), (0.2, False)])
def test_a_second_turn_under_one_hand_must_show(gain, is_evident):
    search = expansion(pawns=ON_9, faint={1: chance_of(gain)})
    assert search._is_evident(moved(1, 9, FLOWER), Carry("red", 0, 1)) == is_evident


@pytest.mark.parametrize(("fit", "goes_on"), [(-0.6, True), (-0.4, False)])
def test_a_slip_is_played_on_from_if_it_leaves_something_unexplained(fit, goes_on):
    search = expansion(pawns={11: "red", 8: "blue"})
    search._excursions(_Node(stays(1, row=(FLOWER,)), moves=1), Carry("red", 8, 11), fit, 1e-3)
    assert bool(search._open) == goes_on


def test_a_history_that_was_excused_much_is_not_searched_first(monkeypatch):
    board, expanded = board_of(ON_9), []
    astray = stays(0.1, standing=standing_of({8: "red", 20: "blue"}))
    monkeypatch.setattr(_Expansion, "_expand", lambda _, node: expanded.append(node.hypothesis.state))
    _Expansion(Behaviour(table_of(), Interval(0, 2)), evidence_of(board), board_of()).of([stays(0.9), astray])
    assert expanded == [stays(1).state, astray.state]


@pytest.mark.parametrize(("seconds", "count"), [(8.9, 150), (9.1, 200)])
def test_the_search_goes_further_after_the_board_was_hidden_for_long(monkeypatch, seconds, count):
    expanded = []
    monkeypatch.setattr(_Expansion, "_expand", lambda _, node: expanded.append(node))
    _Expansion(Behaviour(table_of(), Interval(0, seconds)), evidence_of(board_of(ON_9))).of([stays(1)] * 200)
    assert len(expanded) == count


def test_a_misreading_that_repeats_is_excused_only_for_a_history_that_keeps_to_it():
    board = board_of(ON_9)
    found = _Expansion(Behaviour(table_of(), Interval(0, 2)), evidence_of(board), board).of([stays(1, row=(FLOWER,))])
    best = {shown: max(h.log_p for h in found if h.state.shown == shown) for shown in map(standing_of, (PAWNS, ON_9))}
    assert list(best.values()) == pytest.approx([0.15 * -26, math.log(1 / 2)], abs=0.05)


@pytest.mark.parametrize(("nats", "is_fading"), [(-5.9, True), (-6.1, False)])
def test_a_parked_pawn_is_no_longer_timed_once_it_has_faded(nats, is_fading):
    assert tracker._is_fading([stays(1), away(math.exp(nats), "parked", 11)]) == is_fading


@pytest.mark.parametrize(("visit", "visited"), [(3.9, True), (4.1, False)])
def test_a_hand_on_the_pile_may_have_laid_a_card_if_a_move_could_follow(visit, visited):
    search = Tracker(table_of(), [stays(1)])
    search.see_visit(visit)
    search.see_board(evidence_of(board_of()), 5, 0, gap=False)
    assert search.rest.interval.visited == visited


@pytest.mark.parametrize(("seconds", "began"), [(0.14, 1), (0.16, 3.16)])
def test_a_glimpse_of_the_board_is_forgotten(seconds, began):
    search = Tracker(table_of(), [stays(1, row=(FLOWER,))])
    for pawns, times in ((PAWNS, (0, 1)), ({7: "blue"}, (3, 3 + seconds)), (ON_9, (5,))):
        evidence = evidence_of(board_of(pawns))
        for t in times:
            search.see_board(evidence, t, 0, gap=False)
    assert search.rest.interval.start == began


def test_a_glimpse_that_the_next_rest_bears_out_shows_that_the_move_came_before_the_card():
    search = Tracker(table_of(late_card={"red": 0.02, "blue": 0.02}), [stays(1)])
    for board, t in ((board_of(), 0), (board_of(), 1), (board_of({10: "red", 7: "blue"}), 3)):
        search.see_board(evidence_of(board), t, 0, gap=False)
    search.see_card(card_of("heart", t=3.7, since=2.2), 3.7)
    search.see_board(evidence_of(board_of({10: "red", 7: "blue"}, top_appearance=1)), 3.8, 0, gap=False)
    assert (search.rest.interval.start, search.beam[0].state.gift) == (3, 10)


def test_a_card_that_comes_long_after_a_move_is_not_that_moves():
    def late_card_after(seconds):
        search = Tracker(table_of(late_card={"red": 0.5}), [stays(1)])
        for pawns, times in ((PAWNS, (0, 1)), (ON_9, (3, 3 + seconds))):
            evidence = evidence_of(board_of(pawns))
            for t in times:
                search.see_board(evidence, t, 0, gap=False)
        search.see_card(card_of("flower", t=3 + seconds), 3 + seconds)
        return search.beam[0].history[-1].late

    assert (late_card_after(1), late_card_after(5)) == (True, False)


# The referee


class Seen:
    """A referee and the game that it has told."""

    def __init__(self, game=None, start=Start.FOLLOWING):
        self.game = game or game_of()
        self.referee, self.t = Referee(SETUP, self.game, standin().reference.spaces_xy, start), 0.0

    def show(self, board, *seconds, pile=None):
        """The board, at these times after the last call. Returns what was said."""
        said, began = [], self.t
        for t in seconds:
            self.t = began + t
            self.referee.see(self.game, observation := Observation(self.t, board, pile or PileObservation()))
            while telling := self.referee.propose(observation):
                self.game, said = self.game.after(telling.events), [*said, *telling.events]
                self.referee.recorded(telling, self.game)
        return said


def new_game(rings=()):
    return game_of({}, rings, started=False)


@pytest.mark.parametrize(("apart", "is_near"), [(1.55, True), (1.65, False)])
def test_a_sleeve_pushes_a_pawn_only_to_a_space_nearby(apart, is_near):
    xy = np.column_stack([np.arange(37) % 20, np.arange(37) // 20 * apart])
    assert (21 in _neighbours(game_of().position, xy)[1]) == is_near


@pytest.mark.parametrize(("chance", "rivals"), [(0.06, 1), (0.04, 0)])
def test_a_game_joined_in_the_middle_may_have_had_a_faint_pawn(chance, rivals):
    referee = Seen(game_of(turn_known=False)).referee
    referee.board = board_of(faint={20: chance})
    assert len(referee._with_faint_pawns([stays(1)])) == rivals


@pytest.mark.parametrize(("hidden", "visits"), [(0.7, 1), (0.5, 0)])
def test_a_hand_that_only_passes_over_the_pile_lays_no_card(hidden, visits):
    table, pile = Seen(), PileObservation(seen_card(), in_view=True)
    table.show(None, 0, hidden, pile=pile)
    assert len(table.referee._tracker._visits) == visits


@pytest.mark.parametrize(("chance", "surplus"), [(0.95, [20]), (0.92, [])])
def test_a_fifth_pawn_is_named_only_if_it_is_clear(chance, surplus):
    pawns = dict.fromkeys((1, 2, 7, 8), "red")
    table = Seen(game_of(pawns))
    table.show(board_of(pawns | {20: "red"}, faint={20: chance}), 0)
    assert table.referee.surplus == surplus


@pytest.mark.parametrize(("chance", "started"), [(0.93, True), (0.89, False)])
def test_a_game_is_joined_in_the_middle_only_for_a_clear_pawn(chance, started):
    table = Seen(new_game(), Start.NEW)
    said = table.show(board_of({8: "red"}, faint={8: chance}), 0, 0.4)
    assert any(isinstance(event, ev.Placed) for event in said) == started


@pytest.mark.parametrize(("rings", "started"), [(6, True), (5, False)])
def test_something_on_top_is_a_pawn_only_if_half_the_rings_are_drawn(rings, started):
    board = board_of({}, dict(list(RINGS.items())[:rings]), on_top=np.array([[0.01, 0.99, 0]]))
    assert any(isinstance(event, ev.Placed) for event in Seen(new_game(), Start.NEW).show(board, 0, 0.4)) == started


@pytest.mark.parametrize(("rings", "started"), [(12, True), (11, False)])
def test_a_board_that_is_cleared_before_the_first_move_goes_back_to_its_rings(rings, started):
    drawn = dict(list(RINGS.items())[:rings])
    table = Seen(game_of({8: "red"}, drawn))
    said = table.show(board_of({}, drawn), 0, 0.4)
    assert (table.game.started, any(isinstance(event, ev.Placed) for event in said)) == (started, not started)


@pytest.mark.parametrize(("seconds", "asks"), [(0.37, False), (0.39, True)])
def test_a_resumed_game_asks_once_the_board_has_shown_otherwise_for_a_moment(seconds, asks):
    table = Seen(start=Start.RESUMED)
    table.show(board_of(ON_9), 0, seconds)
    assert bool(table.referee.question) == asks


@pytest.mark.parametrize(
    ("rings", "too_soon", "enough"),
    [({17: "red"}, 0.13, 0.15), ({36: "red"}, 0.37, 0.39)],
    ids=["lawful", "on a goal"],
)
def test_new_ink_must_stay_and_for_longer_if_it_is_odd(rings, too_soon, enough):
    table = Seen(new_game())
    table.show(board_of({}, {}), 0)
    board = board_of({}, rings)
    assert (table.show(board, 1, 1 + too_soon), len(table.show(board, enough - too_soon))) == ([], len(rings))


@pytest.mark.parametrize(("seconds", "asks"), [(1.9, False), (2.1, True)])
def test_faint_ink_is_asked_about_if_it_stays(seconds, asks):
    table = Seen(new_game())
    table.show(board_of({}, {}), 0)
    table.show(board_of({}, {17: "red"}, faint_rings={17: 0.45}, ink=np.zeros(37)), 1, 1 + seconds)
    assert bool(table.referee.question) == asks


@pytest.mark.parametrize(("chance", "why"), [(0.93, "corner"), (0.91, "unclear")])
def test_an_unread_card_is_unclear_if_a_corner_is(chance, why):
    seen = seen_card(kinds=np.where(np.eye(4), chance, (1 - chance) / 3))
    assert Seen().referee._why_unread(Card((0.25,) * 4, seen)) == why


def test_a_card_is_as_sure_only_for_a_player_who_has_earned_that_trust():
    card = replace(card_of("circle"), seen=seen_card(pointing=np.array([6.4, 0, 0, 0])))
    tables = Seen(), Seen(replace(game_of(), drawing=Drawing.SEEN))
    assert [table.referee._is_as_sure(card, "red") for table in tables] == [True, False]


@pytest.mark.parametrize(("chance", "count"), [(0.62, 1), (0.59, 0)])
def test_a_ring_that_is_there_at_first_must_be_likely(chance, count):
    board = board_of({}, {17: "red"}, faint_rings={17: chance})
    assert len(RingWatch._found(new_game(), board, board.rings)) == count


def test_the_trace_leaves_out_spaces_that_are_surely_empty():
    faint = {1: 0.021, 2: 0.019}
    line = traced(Observation(0, board_of({}, {}, faint, faint)), [stays(1)], Decision())
    assert (list(line["board"]["pawns"]), list(line["board"]["rings"])) == (["1"], ["1"])


def test_rival_histories_outlive_a_telling_that_has_no_events():
    table = Seen()
    before = table.referee._tracker
    table.referee.recorded(Telling(), table.game)
    assert table.referee._tracker is before
