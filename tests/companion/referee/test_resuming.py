"""The next ruling after a tap, a pause or a restart. Red is on 8, blue on 7, and red has a ring on 10."""

import pytest

from companion.game import events as ev
from companion.referee.referee import Referee, Start
from tests.pretend import OPENING, Pretend, gist, racing
from vision.observations import PileObservation


@pytest.fixture
def race(board):
    return racing(board)


def restart(table):
    table.referee, table.pile = Referee(table.setup, table.game, table.xy, Start.RESUMED), PileObservation(in_view=True)


def pause(table):
    table.referee.lose_sight(table.pile)


def tap(table, kind):
    table.tell(ev.Card(kind, by=ev.By.TABLE))


@pytest.mark.parametrize("look_away", [restart, pause])
def test_a_gifts_card_may_have_been_turned_while_the_camera_did_not_watch(race, look_away):
    race.lay("butterfly")
    look_away(race)
    assert race.wait() + race.play(("red", 8, 12), seconds=6) == [("red", 8, 12, "unsure")]
    assert race.turn("circle", "blue", 7, 8, seconds=2)[-1] == ("blue", 7, 8, "wrong_kind")


def test_a_turn_without_trace_may_have_been_played_before_a_restart(race):
    race.turn("flower", "red", 8, 9)
    restart(race)
    assert race.wait() + race.lay("heart") + race.play(("red", 9, 12), seconds=6) == [
        ("card", "heart"),
        ("red", 9, 12, "unsure"),
    ]


def test_only_the_first_move_after_a_restart_is_excused(race):
    restart(race)
    race.wait()
    race.turn("flower", "red", 8, 9)
    assert race.lay("heart") + race.play(("red", 9, 12), seconds=6) == [
        ("card", "heart"),
        ("red", 9, 12, "out_of_turn"),
    ]


def test_a_move_from_before_a_restart_is_offered_as_not_checked(race):
    restart(race)
    race.play(("red", 8, 11))
    assert [(gist(move), move.reason) for move in race.referee.question.answers[0]] == [
        (("red", 8, 11, "unsure"), "no_card")
    ]


def test_no_card_is_invented_ahead_of_a_tapped_one(board):
    table = Pretend(board)
    for _, *move in OPENING:
        table.play(move)
    tap(table, "flower")
    assert table.play(("red", 0, 9), seconds=6) == [("red", 0, 9, "skipped_space")]


def test_a_tapped_card_that_is_then_seen_is_one_card(race):
    tap(race, "flower")
    assert race.wait() + race.turn("flower", "red", 8, 9) == [("red", 8, 9, "legal")]
    assert race.turn("circle", "blue", 7, 8, seconds=2)[-1] == ("blue", 7, 8, "wrong_kind")


@pytest.fixture
def put_back(race):
    """Red has slipped with a circle, and stands on 8 again."""
    assert race.turn("circle", "red", 8, 12)[-1] == ("red", 8, 12, "wrong_kind")
    assert race.play(("red", 12, 8)) == ["Restored"]
    return race


def test_a_card_drawn_anew_after_a_slip_is_not_the_next_players(put_back):
    assert put_back.turn("flower", "red", 8, 9) == [("card", "flower"), ("red", 8, 9, "legal")]
    assert put_back.turn("circle", "blue", 7, 8, seconds=2)[-1] == ("blue", 7, 8, "wrong_kind")


def test_the_old_card_may_still_be_played_if_the_next_is_drawn_before_the_mend(put_back):
    assert put_back.turn("flower", "red", 8, 11) == [("card", "flower"), ("red", 8, 11, "legal")]
    assert put_back.play(("blue", 7, 8))[-1] == ("blue", 7, 8, "legal")
    assert [(played.move.to, played.move.known) for played in put_back.game.played[-2:]] == [
        (11, ("circle",)),
        (8, ("flower",)),
    ]


@pytest.fixture
def missed_three(race):
    """Three moves were made while the server was down, and the referee asks which is right."""
    restart(race)
    assert race.play(("red", 8, 11), ("blue", 7, 9), ("red", 0, 1)) == []
    assert race.referee.question.topic == "resumed"
    return race


def test_play_that_goes_on_from_the_table_as_seen_is_followed_though_nobody_answers(missed_three):
    assert missed_three.turn("heart", "blue", 9, 12)[-1] == ("blue", 9, 12, "legal")
    assert (missed_three.game.position.pawns, missed_three.referee.question) == (missed_three.pawns, None)
    assert missed_three.turn("heart", "red", 11, 16)[-1] == ("red", 11, 16, "wrong_kind")


def test_pawns_that_are_put_back_one_by_one_after_a_restart_are_no_moves(missed_three):
    said = [missed_three.play(move) for move in (("red", 1, 0), ("blue", 9, 7), ("red", 11, 8))]
    assert (said, missed_three.referee.question) == ([[], [], []], None)
    assert missed_three.turn("flower", "red", 8, 9) == [("card", "flower"), ("red", 8, 9, "legal")]


def test_a_scrambled_table_is_followed_once_play_goes_on_from_it(race):
    restart(race)
    assert race.play(("red", 8, 33), ("blue", 7, 27), ("blue", 0, 20)) == []
    race.turn(race.game.position.at(28).kinds[0], "blue", 27, 28)
    assert (race.game.position.pawns, race.game.dispute, race.referee.question) == (race.pawns, None, None)
