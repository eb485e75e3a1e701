"""One player lays each card after the move, so a card may belong to the move before it or to the next."""

import pytest

from companion.game.setup import Drawing
from tests.pretend import Pretend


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


@pytest.mark.parametrize("thinks", [1, 5])
def test_a_late_card_that_does_not_fit_its_move_raises_a_doubt(board, thinks):
    table, kinds = where_red_is_late(board, thinks)
    table.play(("red", 15, 18), seconds=0.6)
    table.lay(next(kind for kind in kinds if kind != kinds[17]), seconds=4)
    assert table.doubts("red", 18)


def test_a_card_that_the_next_player_plays_in_time_convicts_nobody(board):
    table, kinds = where_red_is_late(board, 1)
    assert kinds[16] != kinds[17]
    said = table.play(("red", 15, 18), seconds=0.6) + table.lay(kinds[16], seconds=1) + table.play(("blue", 16, 17))
    assert (said[-1], table.game.dispute) == (("blue", 16, 17, "legal"), None)
    assert ("red", 15, 18, "wrong_kind") not in said
