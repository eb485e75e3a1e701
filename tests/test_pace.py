"""A card that lies unplayed for longer than this table ever waits was laid after its move."""

import pytest

from companion.game.setup import Drawing
from companion.referee.pace import Pace
from tests.pretend import Pretend

pytestmark = pytest.mark.quick


def first_lull(*waits, to_be_played=True, hidden=()):
    """After these waits: how long the next must last to be a lull, and its chance. `hidden` is in tenths of seconds."""
    pace, lulls = Pace(), []
    for turn, seconds in enumerate((*waits, 20)):
        pace.see_card(100 * turn, to_be_played=to_be_played)
        is_last = turn == len(waits)
        steps = [step for step in range(1, round(10 * seconds) + 1) if not (is_last and step in hidden)]
        lulls = [(step / 10, chance) for step in steps if (chance := pace.lull(100 * turn + step / 10))]
    assert len(lulls) <= 1
    return lulls[0] if lulls else None


@pytest.mark.parametrize(
    ("waits", "lull"),
    [
        ([1] * 4, None),
        ([1] * 5, (1.5, 1 / 6)),
        ([1] * 19, (1.5, 1 / 20)),
        ([3] * 9, (3.5, 1 / 10)),
        ([1] * 18 + [9], (10.4, 1 / 20)),
        ([1] * 19 + [9], (1.5, 2 / 21)),
        ([9] * 2 + [1] * 30, (1.5, 2 / 31)),
    ],
)
def test_a_lull_is_longer_than_nearly_all_of_the_tables_latest_waits(waits, lull):
    assert first_lull(*waits) == (lull and pytest.approx(lull))


def test_the_wait_after_a_late_card_says_nothing_of_the_tables_pace():
    assert first_lull(*[1] * 9, to_be_played=False) is None


@pytest.mark.parametrize(("hidden", "is_lull"), [(range(5, 8), True), (range(5, 11), False)])
def test_a_hand_ends_the_wait_and_a_blink_does_not(hidden, is_lull):
    assert bool(first_lull(*[1] * 9, hidden=hidden)) == is_lull


def where_red_is_late(board, thinks):
    """Red lays each card after the move. Blue lays it first, and moves after so many seconds."""
    table = Pretend(board, drawing=Drawing.POINTED, rings={})
    table.rings = dict(zip(range(22, 34), ("red", "blue") * 6, strict=True))
    table.wait()
    kinds = [space.kinds[0] for space in table.game.position.track]
    places = {"red": 0, "blue": 0}
    for to in range(1, 17, 2):
        table.play(("red", places["red"], to), seconds=0.6)
        table.lay(kinds[to - 1])
        table.lay(kinds[to], seconds=thinks)
        table.play(("blue", places["blue"], to + 1), seconds=1.5)
        places = {"red": to, "blue": to + 1}
    assert (table.game.dispute, table.game.position.pawns) == (None, {15: "red", 16: "blue"})
    return table, kinds


@pytest.mark.parametrize(("thinks", "verdict"), [(1, "wrong_kind"), (5, "unsure")])
def test_a_late_card_convicts_once_the_next_player_would_long_have_played_it(board, thinks, verdict):
    table, kinds = where_red_is_late(board, thinks)
    other = next(kind for kind in kinds if kind != kinds[17])
    said = table.play(("red", 15, 18), seconds=0.6) + table.lay(other, seconds=4)
    assert said[-1] == ("red", 15, 18, verdict)


def test_a_card_that_the_next_player_plays_in_time_convicts_nobody(board):
    table, kinds = where_red_is_late(board, 1)
    assert kinds[16] != kinds[17]
    said = table.play(("red", 15, 18), seconds=0.6) + table.lay(kinds[16], seconds=1) + table.play(("blue", 16, 17))
    assert (said[-1], table.game.dispute) == (("blue", 16, 17, "legal"), None)
    assert ("red", 15, 18, "wrong_kind") not in said
