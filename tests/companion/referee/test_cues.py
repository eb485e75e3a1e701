"""The pinch and the pointing earn their trust at each table."""

from itertools import count, groupby

import cv2
import numpy as np
import pytest

from companion.game.setup import Drawing, Sample
from companion.referee.cues import Trust, samples_of
from companion.referee.referee import Referee, Start
from tests.pretend import Pretend
from tests.user import RINGS
from tools.studio.oracle import Oracle
from tools.studio.standin import standin
from vision.cards import cues, pinch
from vision.observations import CardObservation

KINDS = ("circle", "flower", "heart", "butterfly")


def plays(table, turns, cue):
    """Lawful moves by the oracle. `cue` gives the corners that are held and pointed; the chosen one is 0."""
    rng, game = np.random.default_rng(4), Oracle(standin().layout.kinds, ["red", "blue"])
    game.rings = dict(RINGS)
    for _ in range(turns):
        while True:
            kind, origin = str(rng.choice(KINDS)), int(rng.choice(game.movable()))
            if isinstance(to := game.target(origin, kind), int) and to not in (0, origin, *RINGS):
                break
        table.turn(kind, game.player, origin, to, **cue(rng))
        game.move(origin, to)
    assert (table.game.position.pawns, table.game.dispute) == (game.pawns, None)
    return game


def slips(table, game, **cue):
    """A pawn goes where another kind than its card's would send it. Returns whether that is called."""
    origin = game.movable()[0]
    to = max(game.target(origin, kind) for kind in KINDS)
    kind = next(kind for kind in KINDS if kind not in table.game.position.at(to).kinds)
    return (game.player, origin, to, "wrong_kind") in table.turn(kind, game.player, origin, to, **cue)


def pinching(rng):
    return {"held": 0, "pointed": int(rng.integers(4))}


def pointing(_rng):
    return {"held": None, "pointed": 0}


@pytest.fixture
def table(board):
    return Pretend(board, drawing=Drawing.SEEN)


def test_no_cue_is_trusted_at_first(table):
    assert (table.lay("flower"), table.referee.footing) == (["Unread"], "learning")
    assert table.play(("red", 0, 1)) == [("red", 0, 1, "legal")]


@pytest.mark.parametrize("cue", [pinching, pointing])
def test_a_cue_that_has_held_checks_the_move(table, cue):
    game = plays(table, 12, cue)
    assert table.referee.footing == "checking"
    assert slips(table, game, **cue(np.random.default_rng(0)))


@pytest.mark.parametrize(
    "cue",
    [
        lambda rng: {"held": int(rng.integers(4)), "pointed": int(rng.integers(4))},
        lambda rng: {"held": 2, "pointed": 2},
    ],
    ids=["anyhow", "always another corner"],
)
@pytest.mark.parametrize("drawing", [Drawing.SEEN, Drawing.POINTED])
def test_a_table_whose_cues_say_nothing_ends_with_no_trust(board, cue, drawing):
    table = Pretend(board, drawing=drawing)
    game = plays(table, 14, cue)
    assert table.referee.footing == "unable"
    assert not slips(table, game)


def test_trust_survives_a_restart(table):
    game = plays(table, 10, pinching)
    table.referee = Referee(table.setup, table.game, table.xy, Start.RESUMED)
    table.wait()
    assert slips(table, game, pointed=None)


def test_a_rematch_starts_from_the_trust_that_was_earned(board, table):
    plays(table, 10, pinching)
    rematch = Pretend(board, drawing=Drawing.SEEN, samples=samples_of(table.game, table.setup))
    assert rematch.turn("circle", "red", 0, 4, pointed=None)[0] == ("card", "circle")
    assert rematch.doubts("red", 4)


def test_a_card_with_no_known_corner_rules_out_the_kinds_that_it_lacks(table):
    table.lay_face(["flower", "heart", "butterfly", "butterfly"])
    table.play(("red", 0, 1), seconds=6)
    assert table.doubts("red", 1)


def footings(table, turns, cue):
    """The footings that the page shows during a game, each time that it changes."""
    seen, show = [], table.show

    def watch(*args):
        said = show(*args)
        seen.append(table.referee.footing)
        return said

    table.show = watch
    plays(table, turns, cue)
    return [footing for footing, _ in groupby(seen)]


def test_a_table_that_often_changes_its_grip_is_told_once_that_the_corner_is_not_known(table):
    cards = count(1)
    assert footings(table, 26, lambda _: {"held": 2 * (next(cards) % 7 == 3), "pointed": None})[-1] == "unable"


def test_the_footing_is_steady_while_the_pinch_is_only_just_trusted(table):
    seen = footings(table, 24, lambda rng: {"held": 0 if rng.random() < 0.4 else None, "pointed": None})
    assert (seen[0], seen[-1], len(seen) <= 3) == ("learning", "checking", True)


@pytest.mark.parametrize(("tips", "kind"), [([3.9] * 12, "circle"), ([3.9, 3.9, 0.05] * 4, None)])
def test_the_fingertip_tells_two_covered_corners_apart_only_where_it_has_held(tips, kind):
    trust = Trust(Drawing.SEEN, ["red", "blue"], [Sample(p, 2, 1, False, tip) for tip in tips for p in ("red", "blue")])
    pinched, tip = np.array([2.0, 2, 0, 0]), np.array([3.95, 0.05, 0, 0])
    assert trust.card(CardObservation(np.eye(4), pinched, np.ones(4), 0, 0, 1, fingertip=tip), ["red"]).kind == kind


CORNERS = np.array([(25.0, 25), (55, 25), (55, 55), (25, 55)])


def card(seed):
    return cv2.GaussianBlur(np.random.default_rng(seed).integers(0, 255, (80, 80, 3), np.uint8), (0, 0), 1.2)


def timed(pictures, rate=10):
    return [(number / rate, picture) for number, picture in enumerate(pictures)]


def covered(corner, colour):
    return cv2.circle(card(0), CORNERS[corner].astype(int).tolist(), 11, colour, -1)


@pytest.mark.parametrize("colour", [(60, 80, 120), (250, 250, 250), (200, 30, 30)], ids=["skin", "white", "a glove"])
@pytest.mark.parametrize("rate", [5, 10, 20])
def test_the_pinch_is_whatever_covers_a_corner(colour, rate):
    ratios = pinch.pinch(timed([card(1), *[covered(2, colour)] * (rate * 4 // 10), card(0)], rate), card(1), CORNERS, 5)
    assert ratios[2] > 3.9


def test_a_shadow_and_a_hand_that_only_sweeps_by_are_no_pinch():
    shaded = card(0)
    shaded[:40, :40] //= 2
    for frames in ([shaded] * 4, [covered(1, (60, 80, 120))]):
        assert pinch.pinch(timed([*frames, card(0)]), card(1), CORNERS, 5).tolist() == [1] * 4


def test_a_card_is_taken_for_the_old_one_only_if_it_shows_the_same_and_has_hardly_moved():
    kinds, angles = np.eye(4), 90.0 * np.arange(4)
    nudged, turned, other = (
        cues.sameness(now, angles + turn, kinds, angles, 0.05)
        for now, turn in ((kinds, 8), (kinds, 150), (kinds[::-1], 8))
    )
    assert (nudged > 20, turned < 2, other) == (True, True, 0)
