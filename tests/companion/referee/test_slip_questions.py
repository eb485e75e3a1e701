"""A slip that is likely but not sure is asked about.

The stand-in begins: circle flower heart butterfly heart circle.
"""

import pytest

from companion.game.setup import Drawing, Sample
from companion.referee.cues import samples_of
from companion.referee.referee import Referee, Start
from tests.pretend import Pretend

UPPER_RINGS = dict(zip(range(22, 34), ("red", "blue") * 6, strict=True))
PINCHED = {"held": 0, "pointed": None}


def half_trusted(board):
    """The pinch has named the right kind a few times, which is not yet enough for a call."""
    return Pretend(board, drawing=Drawing.SEEN, samples=(Sample("red", 3.99, 0.3), Sample("blue", 3.99, 0.3)) * 2)


@pytest.fixture
def asked(board):
    """Red has pinched a heart, which leads to 3, and has gone to the flower on 2."""
    table = half_trusted(board)
    table.turn("heart", "red", 0, 2, **PINCHED)
    assert (table.asked, table.game.dispute, table.game.position.pawns) == (("red", 2, "heart", 3), None, {2: "red"})
    return table


def test_play_goes_on_from_the_move_and_the_question_fades(asked):
    asked.lay("circle", **PINCHED)
    assert asked.asked == ("red", 2, "heart", 3)
    assert asked.play(("blue", 0, 1)) == [("blue", 0, 1, "legal")]
    assert asked.referee.question is None


def test_yes_calls_the_slip_and_its_mending_is_followed(asked):
    asked.answer(0)
    assert (asked.game.dispute.reason, asked.game.dispute.expected, asked.wait()) == ("wrong_kind", 3, [])
    assert asked.play(("red", 2, 3)) == ["Restored", ("red", 0, 3, "legal")]
    assert samples_of(asked.game, asked.setup)[-1].pinch > 3
    assert asked.turn("flower", "red", 3, 8, **PINCHED)[-1] == ("red", 3, 8, "legal")


def test_yes_after_the_next_card_leaves_that_card_to_the_next_move(asked):
    asked.lay("flower", **PINCHED)
    asked.answer(0)
    assert asked.play(("red", 2, 3)) + asked.play(("red", 3, 8)) == [
        "Restored",
        ("red", 0, 3, "legal"),
        ("red", 3, 8, "legal"),
    ]
    assert asked.game.row == ()


def test_no_is_final_and_counts_against_the_cue(asked):
    asked.answer(1)
    assert (asked.wait(), asked.referee.question, asked.game.position.pawns) == ([], None, {2: "red"})
    assert samples_of(asked.game, asked.setup)[-1] == Sample("red", 0.0, pytest.approx(0.08, abs=0.02), True, 0.0)
    asked.turn("heart", "blue", 0, 1, **PINCHED)
    assert (asked.referee.question, asked.game.dispute, asked.game.position.pawns) == (
        None,
        None,
        {2: "red", 1: "blue"},
    )


def test_a_pawn_that_is_mended_unasked_ends_the_question_and_bears_the_cue_out(asked):
    assert asked.play(("red", 2, 3)) == ["TakenBack", ("red", 0, 3, "legal")]
    assert (asked.referee.question, samples_of(asked.game, asked.setup)[-1].pinch > 3) == (None, True)


def test_an_undo_ends_the_question_and_the_next_move_is_judged(board):
    table = half_trusted(board)
    table.lay("heart", **PINCHED)
    before = table.game
    table.play(("red", 0, 2))
    table.game = before
    table.referee.told(before, undone=True)
    assert (table.wait(), table.referee.question.topic) == ([], "put_back")
    assert table.play(("red", 2, 0)) + table.play(("red", 0, 3)) == [("red", 0, 3, "legal")]


def test_after_a_restart_the_move_stands(asked):
    asked.referee = Referee(asked.setup, asked.game, asked.xy, Start.RESUMED)
    assert (asked.wait(), asked.referee.question) == ([], None)
    assert asked.turn("circle", "blue", 0, 1, **PINCHED)[-1] == ("blue", 0, 1, "legal")


@pytest.mark.parametrize("answers", [True, False])
def test_a_table_that_keeps_saying_no_is_asked_less(board, answers):
    """Each pawn goes to a space of a kind that its card lacks, as far as the reader can tell."""
    table, questions = Pretend(board, drawing=Drawing.SEEN, rings=UPPER_RINGS), 0
    kinds = [space.kinds[0] for space in table.game.position.track]
    for to in range(1, 13):
        others = [kind for kind in ("circle", "flower", "heart", "butterfly") if kind != kinds[to - 1]]
        table.lay_face([*others, others[0]], sure=0.93)
        table.play((("blue", "red")[to % 2], max(0, to - 2), to))
        if table.asked and to > 6:
            questions += 1
        if table.asked and answers:
            table.answer(1)
    assert table.game.dispute is None
    assert (questions == 0) == answers
