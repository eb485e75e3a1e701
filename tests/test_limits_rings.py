"""The referee's thresholds for rings and questions, from each side. Red draws first; 1 to 27 are the lower tier."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Setup, parse_players, track_of
from companion.referee.questions import Topic, about_ring, about_table
from companion.referee.rings import RingWatch, is_fresh_sheet, scribbles
from vision.observations import BoardObservation

pytestmark = pytest.mark.quick
SPACES = 37
ORDER = list(zip((3, 4, 10, 5, 17, 6, 26, 15, 34, 30, 35, 32), ("red", "blue") * 6, strict=True))
RED, BLUE = (1, 0.001), (0.001, 1)


def seen(rings=(), pawns=(), occluded=(), ink=(), pen=RED):
    def layer(values):
        return np.array([dict(values).get(space, 0.0) for space in range(1, SPACES + 1)])

    nowhere = np.zeros(SPACES, bool)
    return BoardObservation(
        pawns=np.column_stack([1 - layer(pawns), layer(pawns), layer({})]),
        on_top=np.zeros((0, 3)),
        rings=layer(rings),
        pens=np.tile(np.array(pen, float), (SPACES, 1)),
        known_pens=frozenset({0, 1}),
        ink=layer(ink),
        appearance=layer({}),
        top_appearance=0,
        top_clutter=0,
        covered=nowhere,
        outside=nowhere,
        occluded=layer(occluded),
        untidy=nowhere,
        toppled=nowhere,
    )


@pytest.fixture
def game(board):
    def with_rings(count, **fields):
        new = Game.new(track_of(board.layout), Setup(parse_players("red,blue")))
        return replace(new, position=replace(new.position, rings=dict(ORDER[:count])), **fields)

    return with_rings


def news(game, observation, ghosts=(), *, watch=None, first_view=False, racing=False):
    return (watch or RingWatch(SPACES, ghosts)).news(game, observation, first_view=first_view, racing=racing)


def spaces(ink):
    return [ring.space for ring in ink.rings]


@pytest.mark.parametrize(
    ("count", "ring", "pawn", "fresh"),
    [(6, 0.29, 0.59, True), (5, 0.29, 0.59, False), (6, 0.31, 0.59, False), (6, 0.29, 0.61, False)],
)
def test_a_fresh_sheet_lacks_six_rings_and_has_no_pawn(count, ring, pawn, fresh):
    assert is_fresh_sheet(range(1, count + 1), seen({1: ring}, {20: pawn})) == fresh


@pytest.mark.parametrize(
    ("pawn", "occluded", "ring", "expected"),
    [(0.31, 0.29, 0.09, [3]), (0.29, 0.29, 0.09, []), (0.31, 0.31, 0.09, []), (0.31, 0.29, 0.07, [])],
)
def test_a_scribble_reads_as_a_pawn_with_ink_that_hides_nothing(game, pawn, occluded, ring, expected):
    assert scribbles(game(0), seen({3: ring}, {3: pawn}, {3: occluded})) == expected


@pytest.mark.parametrize(
    ("chance", "ink", "drawn", "asked"),
    [
        (0.61, 0, [3], None),
        (0.59, 0, [], 3),
        (0.31, 0, [], 3),
        (0.29, 0, [], None),
        (0.05, 1, [], 3),
        (0.03, 1, [], None),
    ],
)
def test_a_new_ring_is_called_asked_about_or_passed_over(game, chance, ink, drawn, asked):
    said = news(game(0), seen({3: chance}, ink={3: ink}))
    assert (spaces(said), said.doubtful, said.plain) == (drawn, asked, True)


def test_a_scribble_is_only_a_guess(game):
    assert [ring.guessed for ring in news(game(0), seen({3: 0.59}, {3: 0.4})).rings] == [True]


@pytest.mark.parametrize(("pen", "expected"), [((0.13, 1), [3]), ((0.12, 1), [])])
def test_a_ring_in_order_needs_a_pen_that_may_be_the_players(game, pen, expected):
    assert spaces(news(game(0), seen({3: 0.99}, pen=pen))) == expected


@pytest.mark.parametrize(("chance", "expected"), [(0.95, ["illegal"]), (0.92, [])])
def test_only_a_certain_ring_is_called_out_of_turn(game, chance, expected):
    assert [ring.verdict for ring in news(game(0), seen({3: chance}, pen=BLUE)).rings] == expected


@pytest.mark.parametrize(("ink", "pawn", "expected"), [(1, 0.49, [3]), (0.9, 0.49, []), (1, 0.51, [])])
def test_a_ghost_is_a_ring_again_after_one_stroke_that_is_no_pawn(game, ink, pawn, expected):
    assert spaces(news(game(0), seen({3: 0.99}, {3: pawn}, ink={3: ink}), ghosts=(3,))) == expected


@pytest.mark.parametrize(("ring", "occluded", "expected"), [(0.03, 0.49, [3]), (0.05, 0.49, []), (0.03, 0.51, [])])
def test_a_ghost_is_forgotten_once_its_space_shows_clean(game, ring, occluded, expected):
    watch = RingWatch(SPACES, (3,))
    news(game(0), seen({3: ring}, occluded={3: occluded}), watch=watch)
    assert spaces(news(game(0), seen({3: 0.99}), watch=watch)) == expected


@pytest.mark.parametrize(("second", "is_new"), [(0.93, True), (0.91, False)])
def test_two_certain_rings_beside_the_ghosts_mean_another_sheet(game, second, is_new):
    said = news(game(0), seen({3: 0.99, 10: 0.99, 17: second}), ghosts=(3,), first_view=True)
    assert (3 in spaces(said)) == is_new


@pytest.mark.parametrize(
    ("started", "chance", "expected"), [(False, 0.61, [3]), (False, 0.59, []), (True, 0.93, [3]), (True, 0.91, [])]
)
def test_a_ring_that_is_found_during_play_must_be_certain(game, started, chance, expected):
    assert spaces(news(game(0, started=started), seen({3: chance}, pen=(1, 0)), first_view=not started)) == expected


@pytest.mark.parametrize(("chance", "extra"), [(0.995, ["too_many_rings"]), (0.985, [])])
def test_a_thirteenth_ring_must_be_beyond_doubt(game, chance, extra):
    said = news(game(11, started=True), seen({32: 1, 33: chance}, pen=(0, 1)))
    assert [ring.reason for ring in said.rings] == ["already_there", *extra]


@pytest.mark.parametrize(("count", "expected"), [(11, [32]), (12, [])])
def test_ink_is_no_news_in_a_race_with_all_its_rings(game, count, expected):
    space = 32 if count == 11 else 33
    assert spaces(news(game(count, started=True), seen({space: 1}, pen=(0, 1)))) == expected


@pytest.mark.parametrize(("sixth", "count"), [(0.93, 6), (0.91, 0)])
def test_beside_pawns_fewer_than_six_marks_are_no_rings(game, sixth, count):
    marks = dict.fromkeys(range(1, 6), 0.98) | {6: sixth}
    assert len(news(game(0), seen(marks), first_view=True, racing=True).rings) == count


@pytest.mark.parametrize(("chance", "occluded", "expected"), [(0.995, 0.29, [3]), (0.985, 0.29, []), (0.995, 0.31, [])])
def test_a_lone_ring_beside_pawns_is_new_plain_and_beyond_doubt(game, chance, occluded, expected):
    observation = seen({3: chance}, occluded={3: occluded}, ink={3: 2})
    assert spaces(news(game(0, started=True), observation, racing=True)) == expected


@pytest.mark.parametrize(
    ("ring", "pawn", "occluded", "ink", "owners"),
    [
        (0.93, 0.39, 0.29, 0, ["red"]),
        (0.91, 0.39, 0.29, 0, []),
        (0.93, 0.41, 0.29, 0, []),
        (0.93, 0.39, 0.31, 0, []),
        (0.003, 0, 0, 0.9, [None]),
        (0.005, 0, 0, 0.9, []),
        (0.003, 0, 0, 1, []),
    ],
)
def test_a_guess_is_confirmed_or_withdrawn_in_plain_view(game, ring, pawn, occluded, ink, owners):
    said = news(game(1, guessed=frozenset({3})), seen({3: ring}, {3: pawn}, {3: occluded}, {3: ink}))
    assert list(said.events) == [ev.RingCorrected(3, owner) for owner in owners]


@pytest.mark.parametrize(
    ("count", "rings", "pawn", "expected"),
    [
        (11, {32: 0.05}, 0.29, {32: "blue"}),
        (11, {32: 0.03}, 0.29, {}),
        (11, {32: 0.05}, 0.31, {}),
        (11, {32: 0.16, 33: 0.05}, 0, {32: "blue"}),
        (11, {32: 0.14, 33: 0.05}, 0, {}),
        (10, {32: 0.2}, 0, {32: "red"}),
        (9, {32: 0.2}, 0, {}),
    ],
)
def test_the_last_two_rings_may_be_a_trace_that_is_clearly_the_best(game, count, rings, pawn, expected):
    assert RingWatch(SPACES, ()).traces(game(count), seen(rings, {32: pawn})) == expected


@pytest.mark.parametrize("count", [3, 4])
def test_a_question_has_three_offers_at_most(game, count):
    offers = tuple(about_ring(game(0), space).offers[0] for space in range(1, count + 1))
    as_recorded = SimpleNamespace(as_seen=lambda standing: standing)
    assert about_table(Topic.WHICH_MOVE, game(0), as_recorded, offers).offers == offers[:3]
