"""The referee's model is a probability model, and its search knows no game."""

import math
from collections import defaultdict

import numpy as np
import pytest

from companion.game.carries import Carry
from companion.game.game import Game
from companion.game.setup import Setup, parse_players, track_of
from companion.referee import search
from companion.referee.aims import Track
from companion.referee.behaviour import Behaviour, Odds, Table
from companion.referee.cues import Card
from companion.referee.habits import Habits, fitted
from companion.referee.state import Draw, Situation, Standing, State
from companion.rules.terms import SUPPLY, TOP
from tests.user import RINGS
from vision.observations import CardObservation

pytestmark = pytest.mark.quick
PLAYERS = ("red", "blue")


def test_the_rows_of_each_fitted_choice_sum_to_one_and_none_is_impossible():
    for name, choice in fitted().choices.items():
        assert (name, sum(choice.rows.values()), min(choice.rows.values()) > 0) == (
            name,
            pytest.approx(1, abs=2e-3),
            True,
        )


def card_that_looks(look):
    """A card that says nothing of its kind, nor of being the old one."""
    pinch = np.array([2.0, 0, 0, 2]) if look == "pinched" else np.ones(4)
    seen = CardObservation(np.eye(4), pinch, np.ones(4), 1.0, 0, 1, is_clear=look != "unclear")
    return Card(dict.fromkeys(PLAYERS, (0.25,) * 4), None, seen)


def all_acts(table, state, card):
    goals = sum(space.is_goal for space in table.track.empty.track)
    places = [SUPPLY, TOP, *range(1, len(table.track.empty.track) + 1 - goals)]

    def carries(standing):
        free = [place for place in places if place not in dict(standing.pawns)]
        origins = [(player, origin) for player in PLAYERS for origin in standing.origins(player)]
        return [Carry(player, origin, to) for player, origin in origins for to in free if to != origin]

    return list(Behaviour(table, card, carries, lambda _: 1.0).acts(state, Odds(1, 0)))


def test_the_acts_from_each_state_sum_to_one(board):
    """The states are those of a seeded random walk through the model. A card has one of three looks."""
    position = Game.new(track_of(board.layout), Setup(parse_players("red,blue"))).position
    table = Table(Track(position, board.reference.spaces_xy), Habits(PLAYERS), watched=True, doubts={})
    standing = Standing(frozenset({(8, "red"), (20, "red"), (13, "blue")}), ())
    state = State(Situation(standing, "red"), frozenset(RINGS.items()), (Draw(card_that_looks("pinched")),), (), 0)
    rng, totals = np.random.default_rng(1), defaultdict(list)
    for _ in range(40):
        with_a_card = [all_acts(table, state, card_that_looks(look)) for look in ("pinched", "not pinched", "unclear")]
        without = sum(odds.chance for odds, _, _ in all_acts(table, state, None))
        totals[state.stay].append(sum(odds.chance for acts in with_a_card for odds, _, _ in acts) - 2 * without)
        chances = np.sqrt([odds.chance for odds, _, _ in with_a_card[0]]) ** 1.5
        state = with_a_card[0][rng.choice(len(chances), p=chances / chances.sum())][1]
    assert len(totals) >= 4
    # A little is lost where an act cannot be made, such as brushing a pawn onto a space that is taken.
    assert all(0.97 < total < 1 + 1e-9 for some in totals.values() for total in some), totals


class Coins:
    """Two tosses of a coin that shows heads nine times in ten. A state is the number of tosses and of heads."""

    def steps(self, state, least):
        tosses, heads = state
        return [
            (chance, (tosses + 1, heads + is_heads), (("coin", "", chance),))
            for is_heads, chance in enumerate((0.1, 0.9))
        ]

    def stage(self, state):
        return state[0]

    def is_end(self, state):
        return state[0] == self.tosses

    def outlook(self, state):
        return 0

    def is_protected(self, state):
        return self.protects and state[1] == 0

    def key(self, state):
        return state

    def __init__(self, tosses, protects=False):
        self.tosses, self.protects = tosses, protects


def chances_of(coins):
    beam = search.advance([search.Path(0, (0, 0), np.zeros(1))], coins, lambda path: path.counts)
    return {path.state[1]: math.exp(path.log_p) for path in beam}


def test_histories_that_end_alike_add_their_mass():
    assert chances_of(Coins(2)) == pytest.approx({2: 0.81, 1: 0.18, 0: 0.01})


def test_a_protected_history_outlasts_the_pruning():
    assert (0 in chances_of(Coins(4)), chances_of(Coins(4, protects=True)).get(0)) == (False, pytest.approx(1e-4))


def test_a_table_updates_its_rates_and_its_pace():
    habits = Habits(PLAYERS)
    usual = habits.durations["drawn"].median
    habits.learn(habits.tally(habits.counts, [("card order: red", "after the move", 1), ("drawn", 10.0, 1)] * 30))
    late = [habits.rates[f"card order: {player}"]["after the move"] for player in PLAYERS]
    assert (late[0] > 0.8, late[1] < 0.3, 2 * usual < habits.durations["drawn"].median < 10) == (True, True, True)
