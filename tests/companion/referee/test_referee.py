"""Reasoning over time. The stand-in begins: circle flower heart butterfly heart circle butterfly flower flower."""

from dataclasses import replace

import pytest

from companion.game import events as ev
from companion.game.actions import Say, batches_for
from companion.game.history import History, State
from companion.game.setup import Drawing
from companion.game.turns import ruled_move
from companion.record.report import event_json
from companion.referee.referee import Referee
from tests.pretend import Pretend
from tests.user import RINGS
from tools.measure.games import differences
from tools.measure.trial import Trial, board_of
from tools.studio import script


@pytest.fixture
def race(board):
    """Red is on 8, blue on 7, and red is to move."""
    table = Pretend(board)
    assert table.play(("red", 0, 2)) + table.play(("blue", 0, 1)) == [("red", 0, 2, "legal"), ("blue", 0, 1, "legal")]
    assert table.play(("red", 2, 8)) + table.play(("blue", 1, 7)) == [("red", 2, 8, "legal"), ("blue", 1, 7, "legal")]
    return table


def test_rings_that_are_there_are_reported_at_once(board):
    assert sorted(Pretend(board).first) == sorted((player, space, "legal") for space, player in RINGS.items())


def test_a_kind_ringed_twice_counts_until_it_is_struck(board):
    table = Pretend(board, rings={})
    assert table.ring("red", 3) + table.ring("blue", 2) == [("red", 3, "legal"), ("blue", 2, "legal")]
    assert table.ring("red", 12) == [("red", 12, "kind_twice")]
    assert table.game.ring_turn.player == "blue"
    table.tell(ev.RingCorrected(12, None))
    assert table.wait() == []
    assert table.ring("red", 11) == [("red", 11, "legal")]


def test_an_undone_ring_is_not_called_again(board):
    table = Pretend(board, rings={})
    blank = table.game
    table.ring("red", 3)
    table.referee.told(blank, undone=True)
    table.game = blank
    assert table.wait() == []


def test_a_question_does_not_outlive_a_tap(race):
    race.play(("red", 8, 33), ("blue", 7, 28))
    race.tell(ev.Passed("red"))
    assert race.referee.question is None


def test_a_ring_that_goes_away_was_none_and_the_next_is_in_turn(board):
    table = Pretend(board, rings={})
    table.wait()
    table.rings[3] = "red"
    assert table.wait() == [("red", 3, "legal")]
    del table.rings[3]
    assert (table.wait(), table.game.position.rings) == (["RingCorrected"], {})
    table.rings[10] = "red"
    assert table.wait() == [("red", 10, "legal")]


def test_a_faint_ring_is_asked_about(board):
    table = Pretend(board, rings={})
    table.faint_rings[3] = 0.1
    assert table.ring("red", 3) == []
    assert (table.referee.question.topic, table.referee.question.spaces) == ("ring", (3,))
    table.answer(0)
    assert table.game.position.rings == {3: "red"}


def test_a_pen_unlike_its_name_is_learned(board):
    table = Pretend(board, rings={})
    said = table.ring("green", 3) + table.ring("blue", 2) + table.ring("green", 11)
    assert said == [("red", 3, "legal"), ("blue", 2, "legal"), ("red", 11, "legal")]


def test_a_ring_under_a_pawn_is_remembered(race):
    del race.rings[10]
    race.play(("red", 8, 10))
    assert race.game.position.gift.direction == "forward"


def test_a_chain_in_one_go_is_one_move(race):
    assert race.play(("red", 8, 13)) == [("red", 8, 13, "legal")]
    assert race.log[-1].path == (10, 13)


def test_two_moves_under_one_hand_come_in_turn_order(race):
    assert race.play(("blue", 0, 1), ("red", 8, 11)) == [("red", 8, 11, "legal"), ("blue", 0, 1, "legal")]


def test_an_illegal_move_and_its_putting_back(race):
    assert race.play(("red", 8, 23)) == [("red", 8, 23, "skipped_space")]
    assert (race.log[-1].expected, race.log[-1].skipped, race.game.position.pawns) == (
        11,
        (11, 16, 17),
        {8: "red", 7: "blue"},
    )
    assert race.play(("red", 23, 8)) == ["Restored"]


def test_an_illegal_move_mended_in_one_go(race):
    race.play(("red", 8, 23))
    assert race.play(("red", 23, 11)) == ["Restored", ("red", 8, 11, "legal")]


def test_a_table_that_plays_on_is_followed(race):
    race.play(("red", 8, 23))
    assert race.play(("blue", 7, 9)) == ["Accepted", ("blue", 7, 9, "legal")]
    assert race.game.position.pawns == {23: "red", 9: "blue"}


def test_a_trial_move_is_taken_back(race):
    race.play(("red", 8, 11))
    assert race.play(("red", 11, 8)) == ["TakenBack"]
    assert race.game.position.turn == "red"


def test_a_trial_move_and_another_pawn_instead(race):
    race.play(("red", 8, 11))
    assert race.play(("red", 11, 8), ("red", 0, 1)) == ["TakenBack", ("red", 0, 1, "legal")]


def test_a_slip_mended_without_the_deck_in_view_is_no_offence(race):
    race.play(("red", 8, 12))
    assert race.play(("red", 12, 11)) == ["TakenBack", ("red", 8, 11, "legal")]
    assert race.play(("blue", 7, 9)) == [("blue", 7, 9, "legal")]


@pytest.fixture
def on_a_ring(board):
    """Blue has gone from 24 onto red's ring on 26."""
    table = Pretend(board, pawns={24: "blue"})
    assert table.play(("blue", 24, 26)) == [("blue", 24, 26, "legal")]
    return table


def test_a_mend_against_a_gift_is_called_until_the_player_says_so(on_a_ring):
    assert on_a_ring.play(("blue", 26, 29)) == [("blue", 26, 29, "wrong_direction")]
    (changing,) = batches_for(Say("changing"), History((State(on_a_ring.game),)), None)
    on_a_ring.tell(*changing)
    assert (on_a_ring.wait(), on_a_ring.game.dispute, on_a_ring.game.position.pawns) == ([], None, {29: "blue"})
    assert on_a_ring.play(("red", 0, 2))[-1] == ("red", 0, 2, "legal")


def test_a_slip_after_an_unseen_turn_without_trace_is_judged_by_its_own_card(board):
    table = Pretend(board, drawing=Drawing.POINTED)
    for kind in ("butterfly", "butterfly", "flower"):
        table.lay(kind)
    assert table.play(("blue", 0, 1)) == [("blue", 0, 1, "wrong_kind")]


def test_a_slip_whose_putting_back_looked_like_its_gift_is_mended_too(on_a_ring):
    assert on_a_ring.play(("blue", 26, 24)) == [("blue", 26, 24, "legal")]
    assert on_a_ring.play(("blue", 24, 27)) == ["TakenBack", "TakenBack", ("blue", 24, 27, "legal")]
    assert on_a_ring.play(("red", 0, 2)) == [("red", 0, 2, "legal")]


def test_a_turn_that_leaves_no_trace(race):
    assert race.play(("blue", 0, 2)) == [("blue", 0, 2, "unsure")]
    assert race.play(("red", 8, 11)) == [("red", 8, 11, "legal")]


def test_a_forgotten_gift_and_a_gift_the_wrong_way(race):
    race.play(("red", 8, 10))
    assert race.play(("blue", 7, 9)) == [("blue", 7, 9, "gift_pending")]
    race.play(("blue", 9, 7))
    assert race.play(("red", 10, 2)) == [("red", 10, 2, "wrong_direction")]


def test_a_known_card_makes_the_check_exact(race):
    race.game = race.game.after((ev.Card("heart"),))
    assert race.play(("red", 8, 11)) == [("red", 8, 11, "wrong_kind")]


def test_turns_that_were_never_seen_are_caught_up_with(race):
    race.referee.lose_sight(race.pile)
    said = race.play(("red", 8, 11), ("blue", 7, 9), ("red", 0, 1))
    assert [move[0] for move in said] == ["red", "blue", "red"]
    assert race.game.position.pawns == {11: "red", 9: "blue", 1: "red"}


def test_after_a_gap_nobody_is_accused(race):
    race.referee.lose_sight(race.pile)
    race.play(("red", 8, 23))
    assert race.game.dispute is None
    assert race.referee.question or race.game.position.pawns == race.pawns


def test_a_new_pawn_on_the_space_just_left_is_no_second_thought(race):
    race.play(("red", 8, 10))
    assert (race.play(("red", 0, 8))[0][:3], race.doubts("red", 8)) == (("red", 0, 8), True)


def test_a_ring_too_faint_to_read_gets_the_next_player_no_blame(board):
    table = Pretend(board, rings={})
    table.faint_rings[3] = 0.01
    assert table.ring("red", 3) + table.ring("blue", 2) == [("blue", 2, "unsure")]


def test_a_ring_that_was_only_guessed_accuses_nobody_until_the_table_confirms_it(board):
    table = Pretend(board, rings={space: player for space, player in RINGS.items() if space != 3})
    table.rings[3], table.faint_rings[3] = "red", 0.1
    for move in (("red", 0, 1), ("blue", 0, 2), ("red", 1, 3)):
        table.play(move)
    confirmed = table.game.after((ev.RingCorrected(3, "red"),))
    assert [ruled_move(game, "blue", 2, 7).verdict == "illegal" for game in (table.game, confirmed)] == [False, True]
    table.play(("blue", 2, 7))
    assert (table.game.dispute, table.game.position.pawns) == (None, {3: "red", 7: "blue"})


def test_a_scribble_that_reads_as_a_pawn_is_a_ring_and_never_moves(board):
    table, (first, second, *others) = Pretend(board, rings={}), RINGS.items()
    table.ring(first[1], first[0])
    table.pawns[second[0]], table.faint_rings[second[0]], table.flat = second[1], 0.25, {second[0]}
    said = [gist for space, player in (second, *others) for gist in table.ring(player, space)]
    assert said == [(player, space, "legal") for space, player in (second, *others)]
    assert table.play(("red", 0, 2)) == [("red", 0, 2, "legal")]


def test_a_mend_against_a_gift_is_no_offence_if_no_card_was_turned_for_the_gift(board):
    table = Pretend(board, pawns={24: "blue"}, drawing=Drawing.POINTED)
    assert table.turn("heart", "blue", 24, 26, held=None, pointed=None) == ["Unread", ("blue", 24, 26, "legal")]
    assert table.play(("blue", 26, 27)) == ["TakenBack", ("blue", 24, 27, "legal")]


def test_a_likely_pawn_on_a_space_that_has_changed_has_arrived(race):
    race.faint[9] = 0.9
    assert race.play(("red", 8, 9)) == [("red", 8, 9, "legal")]


def test_a_trace_under_a_pawn_is_no_ring(board):
    table = Pretend(board, rings={s: p for s, p in RINGS.items() if s != 3})
    table.rings[3], table.faint_rings[3] = "red", 0.1
    table.play(("red", 0, 3))
    assert 3 not in table.game.position.rings


def test_a_pawn_on_top_that_is_not_made_out_still_counts(board):
    table = Pretend(board, pawns={33: "red"})
    table.pawns, table.blots = {}, 1
    assert table.wait() == [("red", 33, "top", "legal")]


def test_without_a_gap_a_second_turn_does_not_explain_a_cheat_away(race):
    race.play(("red", 8, 11))
    assert race.play(("blue", 7, 29)) == [("blue", 7, 29, "skipped_space")]


def test_a_doubtful_picture_is_unsure_instead_of_accusing(race):
    race.faint[23] = 0.7
    assert race.play(("red", 8, 23)) == [("red", 8, 23, "unsure")]


def test_a_scrambled_table_can_be_accepted(race):
    assert race.play(("red", 8, 33), ("blue", 7, 28)) == []
    assert race.referee.question.topic == "table_differs"
    race.answer(-2)
    assert race.play(("blue", 28, 29)) == [("blue", 28, 29, "legal")]


def test_a_scrambled_table_is_followed_when_nobody_answers(race):
    race.play(("red", 8, 33), ("blue", 7, 28))
    assert race.play(("blue", 28, 29)) == ["Placed", ("blue", 28, 29, "legal")]


def test_a_pawn_in_the_hand_is_no_offence(race):
    race.play(("red", 8, 11))
    race.play(("blue", 7, 9))
    assert race.play(("red", 11, 0)) == []
    assert race.referee.question.topic == "pawn_gone"
    assert race.play(("red", 0, 12)) == [("red", 11, 12, "legal")]
    assert race.referee.question is None


def test_a_toppled_pawn_is_no_move(race):
    race.toppled = {8, 9}
    assert race.play(("red", 8, 9)) == []
    race.toppled = set()
    assert race.play(("red", 9, 8)) == []


def test_a_correction_sticks_though_the_camera_disagrees(race):
    race.play(("red", 8, 23))
    race.tell(ev.Restored())
    assert race.wait() == []
    assert race.play(("red", 0, 1)) == [("red", 0, 1, "legal")]


def test_a_game_joined_in_the_middle(board):
    table = Pretend(board, pawns={20: "red", 12: "blue"}, top=["blue"])
    assert (table.game.position.pawns, table.game.position.top, table.game.turn_known) == (
        {12: "blue", 20: "red"},
        {"blue": 1},
        False,
    )
    assert table.play(("blue", 12, 13)) == [("blue", 12, 13, "legal")]
    assert table.game.position.turn == "red"


def test_a_game_joined_during_a_gift(board):
    table = Pretend(board, pawns={15: "red"})
    assert table.play(("red", 15, 13)) == [("red", 15, 13, "legal")]


def test_ghosts_of_wiped_ink_are_no_rings_until_drawn_again(board):
    table = Pretend(board, rings={}, ghosts=(3,), faint_rings={3: 0.95})
    assert table.wait() == []
    assert table.ring("red", 3) == [("red", 3, "legal")]


@pytest.mark.parametrize("ghosts", [tuple(RINGS), ()], ids=["rematch", "new game"])
def test_the_sheet_of_a_finished_game_is_not_taken_for_the_next(board, ghosts):
    table = Pretend(board, top=["blue"] * 3, ghosts=ghosts)
    table.top = []
    assert table.first + table.wait() == []
    table.rings = {}
    assert table.wait() + table.ring("red", 3) == [("red", 3, "legal")]


def test_a_new_sheet_that_is_already_ringed_is_taken_whole(board):
    assert len(Pretend(board, ghosts=(3, 4, 5, 9)).first) == 12


def test_a_pawn_lifted_during_a_gift_has_not_fallen(board):
    table = Pretend(board, pawns={1: "red", 3: "red"})
    table.play(("red", 1, 6))
    assert table.play(("red", 6, 0)) == [("red", 6, 0, "legal")]
    assert table.play(("red", 0, 2)) == ["TakenBack", ("red", 6, 2, "legal")]


def test_lifting_a_pawn_for_a_while_excuses_no_cheat(board):
    table = Pretend(board, pawns={22: "red"})
    table.tell(ev.Placed({22: "red"}, {}, "red"))
    table.play(("red", 22, 0))
    # It may have been mislaid, and another brought on, so nobody is accused.
    assert table.play(("red", 0, 2), seconds=8) == ["Placed", ("red", 0, 2, "unsure")]


def test_a_pawn_that_is_only_taken_on_trust_gets_nobody_accused(race):
    race.play(("red", 8, 23))
    race.tell(ev.Restored())
    race.play(("red", 23, 25))
    assert race.game.dispute is None


def test_a_space_said_to_have_no_ring_can_still_get_one(board):
    table = Pretend(board, rings={})
    table.faint_rings[3] = 0.45
    table.wait()
    table.answer(-1)
    assert (table.wait(), table.referee.question) == ([], None)
    del table.faint_rings[3]
    assert table.ring("red", 3) == [("red", 3, "legal")]


def test_among_several_new_rings_none_is_blamed(board):
    table = Pretend(board, rings={})
    table.rings = {3: "red", 2: "blue", 12: "red"}
    assert [ring[-1] for ring in table.wait()] == ["legal", "legal", "unsure"]


def test_both_cards_of_a_chain_may_be_tapped_first(board):
    table = Pretend(board)
    table.tell(ev.Card("heart", by=ev.By.TABLE), ev.Card("flower", by=ev.By.TABLE))
    assert table.play(("red", 0, 8)) == [("red", 0, 8, "legal")]


def test_a_gift_may_be_owed_after_saying_whose_turn_it_is(board):
    table = Pretend(board, pawns={15: "red"})
    table.tell(ev.Placed({15: "red"}, {}, "red"))
    assert table.play(("red", 15, 14)) == [("red", 15, 14, "legal")]


@pytest.mark.parametrize("seed", range(4))
def test_family_games_on_random_boards(seed):
    """Every other game is refereed without its cards."""
    trial, with_deck = Trial(seed), seed % 2 == 1
    deeds = script.play(trial.rng, trial.card.layout, tuple(trial.players), slips=0.15, luck=0.4)
    drawing = Drawing.POINTED if with_deck else Drawing.UNCHECKED
    table = Pretend(board_of(trial.card), ",".join(trial.players), rings={}, drawing=drawing)
    for deed in deeds:
        if isinstance(deed, script.Draw):
            if with_deck and deed.kind:
                table.lay(deed.kind)
            continue
        if deed.origin is None:
            table.rings[deed.to] = deed.player
        else:
            table.carry(deed.player, deed.origin, deed.to)
        table.wait(6 if any(truth.get("verdict") == "illegal" for truth in deed.truths) else 1)
    true = [truth for deed in deeds if isinstance(deed, script.Deed) for truth in deed.truths]
    seen = [event_json(event, 0) for event in table.log if not isinstance(event, ev.Card)]
    assert seen[-1] == {"t": 0, "event": "win", "player": deeds[-1].player}
    if with_deck:
        missed, extra = differences(true, seen[:-1])
        assert {event.get("verdict") for event in missed} <= {"illegal", None}
        assert {event.get("verdict") for event in extra} <= {"unsure", None}
        assert len(missed) <= 2
    # With no cards to go by, mending a slip that landed on a ring looks just like a gift taken the wrong way.
    slips = {(e["from"], e["to"]) for e in true if e.get("verdict") == "illegal"}
    calls = [e for e in seen if e.get("verdict") == "illegal" and (e["from"], e["to"]) not in slips]
    assert [e for e in calls if e["reason"] != "wrong_direction" or e["from"] not in {to for _, to in slips}] == []


def test_a_pawn_that_jumped_the_queue_and_is_put_back_has_not_fallen_off(race):
    assert race.play(("blue", 0, 3)) == [("blue", 0, 3, "unsure")]
    assert race.play(("blue", 3, 0)) == ["TakenBack"]
    assert race.play(("red", 8, 11)) == [("red", 8, 11, "legal")]


def with_the_ring_on_3_as_blues(board):
    """Red's ring was taken for that of blue, who was due."""
    table = Pretend(board)
    table.game = replace(table.game, position=table.game.position.ringed("blue", 3))
    table.referee = Referee(table.setup, table.game, table.xy)
    return table


def test_a_ring_that_its_owner_has_too_many_goes_to_the_player_whose_ink_it_is(board):
    table = with_the_ring_on_3_as_blues(board)
    table.wait()
    assert table.game.position.rings == RINGS
    table.play(("red", 0, 3))
    assert table.game.position.gift.direction == "forward"
    assert table.play(("red", 3, 8)) == [("red", 3, 8, "legal")]


def test_a_rings_owner_stays_as_the_table_says_after_an_undo_and_a_restart(board):
    table = with_the_ring_on_3_as_blues(board)
    before = table.game
    table.wait()
    table.referee.told(before, undone=True)
    table.game = before
    assert table.wait() == []

    table = Pretend(board)
    table.tell(ev.RingCorrected(3, "blue"))
    table.referee = Referee(table.setup, table.game, table.xy)
    table.wait()
    assert table.game.position.rings[3] == "blue"


def test_nobody_is_accused_over_the_gift_of_a_ring_that_is_in_another_pen(board):
    table = Pretend(board)
    swapped = table.game.position.ringed("blue", 3).ringed("red", 4)
    table.game = replace(table.game, position=swapped)
    table.referee = Referee(table.setup, table.game, table.xy)
    table.play(("red", 0, 3))
    table.play(("red", 3, 8), seconds=8)
    assert (table.game.dispute, table.game.position.pawns) == (None, {8: "red"})
