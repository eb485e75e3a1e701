"""What people do unasked. The stand-in begins: circle flower heart butterfly heart circle butterfly flower flower."""

from collections import Counter
from dataclasses import replace

import pytest

from companion.game import events as ev
from companion.game.setup import Drawing
from companion.referee.referee import Referee, Start
from tests.pretend import Pretend, racing
from tests.user import RINGS
from tools.simulator import score

THREE_PLAYERS = dict(zip((*range(10, 19), 30, 31, 32), ("red", "blue", "green") * 4, strict=True))


@pytest.fixture
def race(board):
    return racing(board)


def test_a_card_that_is_laid_after_its_move_belongs_to_it(race):
    assert race.play(("red", 8, 9), seconds=0.6) + race.lay("flower") == [("card", "flower"), ("red", 8, 9, "legal")]
    assert race.turn("circle", "blue", 7, 11) == [("card", "circle"), ("blue", 7, 11, "legal")]


@pytest.mark.parametrize("reading", [0.3, 2.5])
def test_a_late_card_is_no_less_its_moves_own_for_being_slow_to_read(board, reading):
    table = racing(board)
    table.play(("red", 8, 9), seconds=0.6)
    hand_came = table.t
    table.show(table.observer.raw, reading)
    table.lay("flower", seconds=0)
    table.pile = replace(table.pile, card=replace(table.pile.card, since=hand_came))
    table.show(table.observer.raw, 2)
    assert (table.game.row, table.game.last_move.known) == ((), ("flower",))


def test_a_move_that_its_late_card_does_not_allow_is_not_said_to_be_legal(board):
    table = Pretend(board, drawing=Drawing.POINTED)
    moves = ("flower", "red", 0, 2), ("circle", "blue", 0, 1), ("flower", "red", 2, 8), ("flower", "blue", 1, 2)
    for kind, *move in (*moves, ("flower", "red", 8, 9), ("flower", "blue", 2, 8)):
        table.play(move, seconds=0.6)
        table.lay(kind)
    said = table.play(("red", 9, 12), seconds=0.6) + table.lay("circle", seconds=6)
    assert (("red", 9, 12, "legal") in said, table.doubts("red", 12)) == (False, True)


def test_a_pawn_tried_on_its_own_ring_is_taken_back(race):
    kind = race.game.position.at(10).kinds[0]
    assert race.turn(kind, "red", 8, 10)[-1] == ("red", 8, 10, "legal")
    assert race.play(("red", 10, 8)) == ["TakenBack"]
    assert (race.game.position.turn, [card.kind for card in race.game.row]) == ("red", [kind])


def test_a_nudged_card_is_the_same_card(race):
    race.lay("flower")
    assert race.lay("flower", held=None, same=5) + race.play(("red", 8, 9)) == [("red", 8, 9, "legal")]
    assert race.turn("circle", "blue", 7, 11) == [("card", "circle"), ("blue", 7, 11, "legal")]


def test_a_smudge_demands_no_gift(board):
    table = Pretend(board, rings={space: player for space, player in RINGS.items() if space != 3})
    table.rings[2], table.faint_rings[2] = "red", 0.35
    table.wait()
    assert table.play(("red", 0, 2)) == [("red", 0, 2, "legal")]
    assert table.play(("blue", 0, 1)) == [("blue", 0, 1, "legal")]
    assert 2 not in table.game.position.rings


def test_a_faint_ring_is_settled_by_its_gift(board):
    table = Pretend(board, rings={space: player for space, player in RINGS.items() if space != 3})
    table.rings[3], table.faint_rings[3] = "red", 0.35
    table.wait()
    for move in (("red", 0, 3), ("red", 3, 8), ("blue", 0, 1)):
        table.play(move)
    assert (table.game.dispute, table.game.position.rings[3], table.game.guessed) == (None, "red", frozenset())


@pytest.mark.parametrize(
    ("kind", "player", "origin", "to", "seconds"),
    [(None, "blue", 7, 9, 0.5), (None, "red", 8, 9, 2.4), ("circle", "red", 8, 9, 1.5), ("circle", "red", 8, 23, 0.5)],
    ids=["parked out of turn", "brushed", "brushed after the card", "parked after the card"],
)
def test_a_pawn_that_is_soon_put_back_is_no_move(race, kind, player, origin, to, seconds):
    if kind:
        race.lay(kind)
    assert race.play((player, origin, to), seconds=seconds) + race.play((player, to, origin)) == []
    if not kind:
        race.lay("circle")
    assert race.play(("red", 8, 11)) == [("red", 8, 11, "legal")]


def test_a_hand_that_thinks_over_the_board_invents_nothing(race):
    race.lay("circle")
    race.covered = {7, 8, 9, 10, 11, 12}
    del race.pawns[8], race.pawns[7]
    assert race.wait(10) == []
    race.covered, race.pawns = set(), {8: "red", 7: "blue"}
    assert race.wait() == []


def test_a_card_that_is_turned_while_a_hand_hides_the_board_checks_its_move(race):
    said = race.show(None, 1) + race.lay("flower", hand=True) + race.play(("red", 8, 11))
    assert said == [("card", "flower"), ("red", 8, 11, "wrong_kind")]


def test_a_move_with_no_card_is_not_said_to_be_legal(race):
    assert race.play(("red", 8, 11), seconds=6) == [("red", 8, 11, "unsure")]
    assert race.log[-1].reason == "no_card"
    assert race.lay("flower") == [("card", "flower")] and not race.log[-1].late
    assert race.play(("blue", 7, 8)) == [("blue", 7, 8, "legal")]


def test_a_third_pawn_that_is_only_shown_on_top_does_not_end_the_game(board):
    table = Pretend(board, pawns={33: "red", 12: "blue"}, top=["red", "red"])
    table.play(("red", 33, "top"), seconds=1)
    table.play(("red", "top", 33))
    assert (table.game.over, table.game.position.pawns) == (False, {12: "blue", 33: "red"})
    assert table.play(("red", 33, "top"))[-1] == "Win"


def test_a_wrong_step_onto_the_top_is_doubted_and_a_wrong_fall_is_called(race):
    assert race.turn("flower", "red", 8, "top")[-1][:3] == ("red", 8, "top")
    assert race.doubts("red", "top")
    race.play(("red", "top", 9))
    race.turn(race.game.position.at(10).kinds[0], "blue", 7, 10)
    race.lay("flower")
    assert race.play(("blue", 10, 0), seconds=6)[-1][:3] == ("blue", 10, 0)
    assert race.game.dispute.expected == 8


def test_a_player_whose_gift_was_passed_over_may_go_on_with_another_pawn(race):
    race.turn("butterfly", "red", 8, 10)
    assert race.turn("flower", "blue", 7, 8)[-1] == ("blue", 7, 8, "gift_pending")
    assert race.turn("circle", "red", 0, 1) == [("card", "circle"), "Accepted", ("red", 0, 1, "legal")]


def test_a_slip_is_called_though_the_move_before_had_no_card(race):
    assert race.play(("red", 8, 9), seconds=6) == [("red", 8, 9, "unsure")]
    assert race.turn("heart", "blue", 7, 11) == [("card", "heart"), ("blue", 7, 11, "wrong_kind")]


def test_the_ruling_after_a_restart_is_right(race):
    race.lay("flower")
    race.referee = Referee(race.setup, race.game, race.xy, Start.RESUMED)
    assert race.wait() + race.play(("red", 8, 11)) == [("red", 8, 11, "wrong_kind")]


def test_a_fifth_pawn_of_one_colour_is_named(board):
    table = Pretend(board, pawns=dict.fromkeys((1, 2, 7, 8, 9), "red"))
    assert (len(table.game.position.pawns), len(table.referee.surplus)) == (4, 1)


def test_the_trace_shows_the_rivals_and_what_decided(race):
    race.lay("flower")
    lines = []
    race.referee.trace = lines.append
    race.play(("red", 8, 11))
    best, *rivals = lines[-1]["hypotheses"]
    assert (["aim", "wrong kind"] in [factor[:2] for factor in best["factors"]], len(rivals) > 0) == (True, True)


def test_an_undone_move_is_not_recorded_again_and_the_next_is_judged(race):
    race.lay("flower")
    before = race.game
    race.play(("red", 8, 9))
    race.game = before
    race.referee.told(before, undone=True)
    assert (race.wait(), race.referee.question.topic) == ([], "put_back")
    assert race.play(("red", 9, 8)) == []
    race.play(("red", 8, 11))
    assert race.doubts("red", 11)


def test_a_card_corrected_by_a_tap_is_the_one_that_counts(race):
    race.lay("flower")
    race.tell(ev.Card("circle", by=ev.By.TABLE, again=True))
    assert race.play(("red", 8, 11)) == [("red", 8, 11, "legal")]


@pytest.fixture(scope="module")
def parties():
    """What was counted in two short simulated parties of each custom, by their seeds."""
    played = {seed: score.party_of(seed, most_moves=60) for seed in range(900, 924)}
    return {
        seed: score.counted(party, score.refereed(*score.referee_of(party), seen))
        for seed, (party, seen) in played.items()
    }


def test_simulated_parties_of_each_custom(parties):
    """The bounds are loose, since the run is small. The figures are in the docs."""
    count = sum(parties.values(), Counter())
    assert count["all", "moves"] > 1300
    assert count["all", "false accusations"] <= 0.005 * count["all", "moves"]
    assert count["all", "turns followed"] >= 0.9 * count["all", "turns"]
    assert count["all", "slips, card read: raised"] >= 0.85 * count["all", "slips, card read"] > 10


def test_a_move_that_a_missing_ring_explains_is_not_called_on_second_thoughts(board):
    table = Pretend(
        board, drawing=Drawing.POINTED, rings={space: owner for space, owner in RINGS.items() if space != 3}
    )
    table.turn("heart", "red", 0, 3)
    assert table.lay("flower") + table.play(("red", 3, 8), seconds=6) == [("card", "flower"), ("red", 3, 8, "unsure")]


def test_a_pawn_that_goes_one_space_on_to_another_kind_is_not_passed_in_silence(race):
    race.turn("heart", "red", 8, 9)
    assert race.doubts("red", 9)


def test_a_player_who_draws_and_moves_out_of_turn_is_called_or_asked_about(board):
    table = Pretend(board, "red,blue,green", rings=THREE_PLAYERS, drawing=Drawing.POINTED)
    table.turn("flower", "red", 0, 2)
    table.lay("circle")
    table.play(("green", 0, 1), seconds=2.5)
    assert table.doubts("green", 1)


@pytest.mark.parametrize("drawing", [Drawing.TAPPED, Drawing.POINTED])
def test_a_pawn_that_is_lifted_to_be_put_back_on_a_rivals_ring_has_not_fallen(board, drawing):
    table = Pretend(board, drawing=drawing)
    lay = table.lay if drawing.by_camera else lambda _kind: []
    lay("butterfly")
    table.play(("red", 0, 4))
    lay("butterfly")
    assert table.play(("red", 4, 7)) == [("red", 4, 7, "wrong_direction")]
    assert table.play(("red", 7, 0), seconds=2) == []
    assert table.play(("red", 0, 4)) == ["Restored"]


def test_with_no_cards_a_pawn_that_goes_past_a_rivals_ring_has_skipped_a_space(board):
    """Red's ring is on the flower on 26. No stop there was seen, so the ruling invents none."""
    table = Pretend(board, pawns={24: "blue"})
    assert table.play(("blue", 24, 30), seconds=2) == [("blue", 24, 30, "skipped_space")]
    assert table.log[-1].expected == 26


def test_a_child_who_counts_the_spaces_over_a_ring_owes_no_gift(board):
    table = Pretend(board, pawns={2: "red"})
    for space in range(2, 7):
        table.play(("red", space, space + 1), seconds=0.3)
    for move in (("red", 7, 8), ("blue", 0, 1), ("red", 8, 9)):
        table.play(move)
    assert (table.game.position.pawns, table.game.position.turn) == ({9: "red", 1: "blue"}, "blue")
    assert [event for event in table.log if getattr(event, "verdict", None) == "illegal"] == []


@pytest.mark.parametrize("hand", [True, False])
def test_a_gift_that_seems_to_go_the_wrong_way_is_not_called_while_no_card_was_read(board, hand):
    """Red goes to its own ring on 3. It may have changed that to Blue's on 4, and have gone back from there."""
    table = Pretend(board, drawing=Drawing.SEEN)
    assert table.turn("heart", "red", 0, 3, held=None, pointed=None)[-1] == ("red", 0, 3, "legal")
    table.show(None if hand else table.observer.raw, 1.2)
    table.lay("circle", held=None, pointed=None, hand=hand)
    table.play(("red", 3, 1), seconds=6)
    assert (table.game.dispute, table.game.position.pawns) == (None, {1: "red"})


def test_a_lawful_move_that_is_changed_to_a_wrong_one_is_not_passed_in_silence(race):
    race.turn("flower", "red", 8, 9)
    race.play(("red", 9, 13), seconds=6)
    assert race.game.dispute or 13 in race.referee.question.spaces


def test_a_table_that_keeps_its_cards_out_of_view_is_judged_by_the_rules_until_it_shows_them(board):
    table = Pretend(board, drawing=Drawing.SEEN)
    for move in (("red", 0, 2), ("blue", 0, 1), ("red", 2, 8), ("blue", 1, 7)):
        assert table.play(move, seconds=6) == [(*move, "legal")]
    assert table.play(("red", 8, 23), seconds=2) == [("red", 8, 23, "skipped_space")]
    table.play(("red", 23, 11))
    assert table.turn("flower", "blue", 7, 8, held=None, pointed=None) == ["Unread", ("blue", 7, 8, "legal")]
    assert len(table.game.played[-1].cards) == 1
