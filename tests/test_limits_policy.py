"""The thresholds of what the referee says, from each side. The test says which histories the beam holds."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from companion.game import events as ev
from companion.game.carries import Carry
from companion.referee.excuses import may_have_missed_a_turn
from companion.referee.habits import CARD_TO_COME
from companion.referee.hypothesis import Step
from companion.referee.policy import Circumstances, Policy, _Case, _is_proven, _is_ripe, settled_ring
from companion.referee.rings import RingWatch, may_be_in_another_pen
from companion.referee.setting import Interval
from companion.referee.telling import Teller
from companion.referee.tracker import Rest
from companion.rules.terms import Reason, Verdict
from tests.pretend import gist
from tests.rivals import away, board_of, card_of, evidence_of, game_of, moved, stays, table_of
from tests.user import RINGS

pytestmark = pytest.mark.quick
FLOWER = card_of("flower")
"""It sends red from 8 to 9."""
USUAL = Interval(-2, 0)
CALLED, UNSURE, LEGAL = [("red", 8, 11, "wrong_kind")], [("red", 8, 11, "unsure")], [("red", 8, 9, "legal")]


def decided(
    *beam,
    after=5.8,
    interval=USUAL,
    game=None,
    table=None,
    told=(FLOWER,),
    is_as_sure=True,
    hidden=None,
    hidden_since=0.0,
    **board,
):
    """What is decided once the board has shown the first hypothesis for so many seconds."""
    policy, game = Policy(), game or game_of(row=(ev.Card("flower", by=ev.By.CAMERA),))
    for event, card in zip(game.row, told, strict=False):
        policy.teller.note(event, card)
    evidence = evidence_of(board_of(dict(beam[0].state.shown.pawns), **board))
    for rest in (Rest(interval, evidence, 0.0), Rest(hidden or interval, evidence, after)):
        tracker = SimpleNamespace(beam=list(beam), rest=rest, table=table or table_of(), cards=[], spent=None)
        now = Circumstances(rest.seen_until + hidden_since, True, False, lambda _: "", lambda *_: is_as_sure)
        decision = policy.decide(game, tracker, now)
    return decision


def said(*beam, **how):
    telling = decided(*beam, **how).telling
    return [gist(event) for event in telling.events] if telling else []


def slip(chance, to=11):
    return away(chance, "wrong kind", to, FLOWER)


@pytest.mark.parametrize(("chance", "events"), [(0.81, LEGAL), (0.79, [])])
def test_a_move_is_recorded_once_it_is_clearly_ahead(chance, events):
    assert said(moved(chance, 9, FLOWER), stays(1 - chance, row=(FLOWER,))) == events


@pytest.mark.parametrize(
    ("chance", "agrees", "settled"),
    [(0.98, True, True), (0.96, True, False), (0.81, True, False), (0.79, False, False)],
)
def test_the_board_agrees_with_the_game_before_that_is_settled(chance, agrees, settled):
    decision = decided(stays(chance, row=(FLOWER,)), moved(1 - chance, 9, FLOWER))
    assert (decision.agrees, decision.settled) == (agrees, settled)


@pytest.mark.parametrize(("chance", "events"), [(0.91, [("card", "flower")]), (0.89, [])])
def test_a_card_is_told_once_it_is_surely_a_new_one(chance, events):
    assert said(stays(chance, row=(FLOWER,)), stays(1 - chance), game=game_of()) == events


@pytest.mark.parametrize(("covered", "too_soon", "enough"), [((), 0.08, 0.1), ((30,), 0.9, 1.1)])
def test_a_move_must_be_seen_twice_and_for_longer_beside_a_hand(covered, too_soon, enough):
    assert [said(moved(1, 9, FLOWER), after=t, covered=covered) for t in (too_soon, enough)] == [[], LEGAL]


@pytest.mark.parametrize(("chance", "events"), [(0.86, CALLED), (0.84, UNSURE)])
def test_a_slip_is_called_only_if_it_is_nearly_sure(chance, events):
    assert said(slip(chance), moved(1 - chance, 11, FLOWER)) == events


@pytest.mark.parametrize(("chance", "events"), [(0.91, CALLED), (0.89, UNSURE)])
def test_it_must_be_surer_still_that_the_pawn_stands_there(chance, events):
    assert said(slip(chance), moved(1 - chance, 9, FLOWER)) == events


@pytest.mark.parametrize(("after", "events"), [(5.9, CALLED), (6.1, UNSURE)])
def test_a_slip_that_has_stood_for_long_is_no_longer_called(after, events):
    assert said(slip(1), after=after) == events


def test_no_call_is_made_while_a_hand_hides_the_board():
    assert (said(slip(1), after=1), said(slip(1), after=1, hidden_since=0.5)) == (CALLED, [])


def test_histories_that_blame_different_pawns_accuse_neither():
    other = slip(0.5)
    excursion = other.state.excursion
    blamed = excursion._replace(step=excursion.step._replace(carry=Carry("blue", 0, 7)))
    assert said(slip(0.5), other._replace(state=other.state._replace(excursion=blamed))) == UNSURE


@pytest.mark.parametrize(("before", "chance", "is_called"), [(1, 0.9, True), (2, 0.96, False), (2, 0.98, True)])
def test_the_last_of_three_moves_under_one_hand_must_be_surer(before, chance, is_called):
    steps = (Step(Carry("red", 8, 8), (card_of("heart"),)), Step(Carry("blue", 7, 7), (card_of("heart"),)))[-before:]
    beam = [h._replace(steps=steps + h.steps) for h in (slip(chance), moved(1 - chance, 11, FLOWER))]
    cards = (*(step.cards[0] for step in steps), FLOWER)
    game = game_of(row=tuple(ev.Card(card.kind, by=ev.By.CAMERA) for card in cards))
    verdict = decided(*beam, game=game, told=cards).telling.events[-1].verdict
    assert (verdict is Verdict.ILLEGAL) == is_called


@pytest.mark.parametrize(
    ("chance", "watched", "reason"),
    [(0.985, True, "skipped_space"), (0.975, True, "unsure"), (0.91, False, "skipped_space")],
)
def test_a_slip_must_be_surer_if_the_camera_could_not_read_its_card(chance, watched, reason):
    unread, game = card_of("flower", 0.25), game_of(row=(ev.Unread("corner"),))
    beam = away(chance, "skipped space", 27, unread), moved(1 - chance, 27, unread)
    assert said(*beam, game=game, told=(unread,), table=table_of(watched=watched)) == [("red", 8, 27, reason)]


@pytest.mark.parametrize(("covered", "events"), [((12,), []), ((30,), CALLED)])
def test_a_fingertip_at_the_edge_of_a_lying_hand_is_no_slip(covered, events):
    table = replace(table_of(), neighbours={11: frozenset({10, 12})})
    assert said(slip(1), table=table, covered=covered) == events


@pytest.mark.parametrize(("on_top", "after", "is_called"), [(2, 1.5, False), (2, 1.7, True), (1, 0.5, True)])
def test_a_third_pawn_that_is_only_shown_on_top_is_given_time_to_come_down(on_top, after, is_called):
    hypothesis, top = slip(1, to="top"), ("red",) * on_top
    state, excursion = hypothesis.state, hypothesis.state.excursion
    excursion = excursion._replace(standing=excursion.standing._replace(top=(*top, "red")))
    state = state._replace(standing=state.standing._replace(top=top), excursion=excursion)
    game = game_of(row=(ev.Card("flower", by=ev.By.CAMERA),))
    game = replace(game, position=replace(game.position, top={"red": on_top}))
    events = said(hypothesis._replace(state=state), game=game, after=after)
    assert [event[:3] for event in events] == [("red", 8, "top")] * is_called


@pytest.mark.parametrize(("chance", "events"), [(0.07, CALLED), (0.08, UNSURE)])
def test_nobody_is_accused_if_another_card_may_have_allowed_the_move(chance, events):
    assert said(slip(1 - chance), moved(chance, 11, None)) == events


@pytest.mark.parametrize(("chance", "events"), [(0.014, CALLED), (0.016, []), (0.06, [])])
def test_a_call_waits_for_a_card_that_may_yet_come(chance, events):
    assert said(slip(1 - chance), away(chance, CARD_TO_COME, 11, FLOWER, None), after=1) == events


@pytest.mark.parametrize(("after", "is_called"), [(1.5, False), (1.7, True)])
def test_a_slip_by_one_space_may_be_a_knock_and_is_called_later(after, is_called):
    heart = card_of("heart")
    events = said(away(1, "wrong kind", 9, heart), told=(heart,), after=after)
    assert events == [("red", 8, 9, "wrong_kind")] * is_called


@pytest.mark.parametrize(("after", "is_called"), [(3.1, False), (3.3, True)])
def test_the_time_under_a_hand_counts_against_a_pawn_on_the_next_space_only_if_it_is_long(after, is_called):
    heart = card_of("heart")
    events = said(away(1, "wrong kind", 9, heart), told=(heart,), after=after, hidden=Interval(0.4, 2.8))
    assert events == [("red", 8, 9, "wrong_kind")] * is_called


def test_nobody_is_accused_while_two_cards_lie_unplayed():
    heart, hypothesis = card_of("heart"), slip(1)
    hypothesis = hypothesis._replace(state=hypothesis.state._replace(row=(FLOWER, heart)))
    game = game_of(row=(ev.Card("flower", by=ev.By.CAMERA), ev.Card("heart", by=ev.By.CAMERA)))
    assert said(hypothesis, game=game, told=(FLOWER, heart)) == UNSURE


@pytest.mark.parametrize(
    ("seconds", "visited", "events"), [(8.9, True, CALLED), (9.1, True, UNSURE), (9.1, False, CALLED)]
)
def test_a_turn_may_have_been_missed_if_the_board_was_long_hidden_and_a_hand_was_on_the_pile(seconds, visited, events):
    assert said(slip(1), interval=Interval(-seconds, 0, visited=visited)) == events


@pytest.mark.parametrize("was_nudged", [True, False])
def test_a_card_that_was_taken_for_a_nudge_while_the_board_was_long_hidden_may_have_had_its_turn(was_nudged):
    before = Step(Carry("blue", 0, 7), (card_of("butterfly"),))
    cards = (*before.cards, FLOWER, *[card_of("heart")] * was_nudged)
    best = slip(1)._replace(steps=(before,))
    assert may_have_missed_a_turn(best, 0, Interval(-10, 0, cards=cards), table_of()) == was_nudged


@pytest.mark.parametrize(("moves", "seconds", "is_called"), [(1, 9.1, False), (2, 13.1, True), (2, 13.3, False)])
def test_nobody_is_accused_if_the_board_was_hidden_for_longer_than_the_moves_explain(moves, seconds, is_called):
    before = (Step(Carry("blue", 0, 7), (card_of("butterfly"),)),) * (moves - 1)
    best = slip(1)._replace(steps=before)
    assert may_have_missed_a_turn(best, 0, Interval(-seconds, 0, visited=True), table_of()) != is_called


def test_a_move_with_no_card_is_not_called_where_cards_are_seen():
    assert said(away(1, "any other slip", 2, None), game=game_of()) == [("red", 8, 2, "unsure")]


def test_nobody_is_accused_by_a_card_that_was_read_with_another_players_trust():
    assert said(slip(1), is_as_sure=False) == UNSURE


@pytest.mark.parametrize(
    ("parked", "after", "events"),
    [(0.009, 0.47, []), (0.009, 0.49, CALLED), (0.011, 3.1, []), (0.011, 3.3, CALLED)],
)
def test_a_call_waits_longer_while_the_pawn_may_soon_be_put_back(parked, after, events):
    assert said(slip(1 - parked), away(parked, "parked", 11, FLOWER), after=after) == events


@pytest.mark.parametrize(
    ("parked", "after", "events"), [(0.009, 3.1, []), (0.009, 3.3, UNSURE), (0.011, 5.4, []), (0.011, 5.6, UNSURE)]
)
def test_a_suspect_move_is_held_back_and_then_recorded_as_unsure(parked, after, events):
    beam = slip(0.6), moved(0.4 - parked, 11, FLOWER), away(parked, "parked", 11, FLOWER)
    assert said(*beam, after=after) == events


@pytest.mark.parametrize(("chance", "events"), [(0.29, UNSURE), (0.31, [])])
def test_a_move_that_is_hardly_suspect_is_not_held_back(chance, events):
    assert said(moved(1 - chance, 11, FLOWER), slip(chance), after=1) == events


@pytest.mark.parametrize(
    ("still_there", "after", "is_called"), [(0.16, 1.9, True), (0.14, 1.9, False), (0.16, 2.1, False)]
)
def test_a_slip_that_may_have_been_played_on_from_is_called_only_at_once(still_there, after, is_called):
    stood = moved(1 - still_there, 11, FLOWER)
    stood = stood._replace(steps=(stood.steps[0]._replace(slip=True),))
    assert (said(slip(still_there), stood, after=after) == CALLED) == is_called


@pytest.mark.parametrize(
    ("how", "is_called"),
    [({"interval": Interval(1, 2.5)}, True), ({"interval": Interval(1, 2.7)}, False), ({"covered": (30,)}, False)],
)
def test_a_fall_is_called_only_if_the_pawn_stays_away_from_a_clear_board(how, is_called):
    assert (said(slip(1, 0), **how) != [("red", 8, 0, "unsure")]) == is_called


@pytest.mark.parametrize(
    ("awaited", "unseen", "after", "is_told"),
    [(0.31, 0.29, 3.4, False), (0.29, 0.29, 3.4, True), (0.31, 0.31, 3.4, True), (0.31, 0.29, 3.6, True)],
)
def test_a_move_waits_for_its_card_where_cards_are_usually_seen(awaited, unseen, after, is_told):
    beam = moved(1 - awaited, 9, None), away(awaited, CARD_TO_COME, 9, None, uncarded=0.1)
    assert bool(said(*beam, game=game_of(), table=table_of(unseen_card=unseen), after=after)) == is_told


@pytest.mark.parametrize(("chance", "events"), [(0.31, []), (0.29, ["Restored", *UNSURE])])
def test_a_call_is_withdrawn_only_once_the_slip_is_unlikely(chance, events):
    call = ev.Move("red", 8, 11, Verdict.ILLEGAL, None, Reason.WRONG_KIND)
    game = game_of(row=(ev.Card("flower", by=ev.By.CAMERA),), dispute=call)
    assert said(moved(1 - chance, 11, FLOWER), slip(chance), game=game) == events


@pytest.mark.parametrize(("rings", "events"), [(10, CALLED), (9, UNSURE)])
def test_with_three_rings_missing_nobody_is_accused(rings, events):
    game = game_of(rings=list(RINGS.items())[:rings], row=(ev.Card("flower", by=ev.By.CAMERA),))
    assert said(slip(1), game=game) == events


@pytest.mark.parametrize(
    ("faint", "verdict"), [({9: 0.019}, "skipped_space"), ({9: 0.021}, "unsure"), ({15: 0.89}, "unsure")]
)
def test_a_call_needs_a_plain_pawn_and_no_trace_of_one_on_the_skipped_space(faint, verdict):
    assert said(away(1, "skipped space", 15, FLOWER), faint=faint) == [("red", 8, 15, verdict)]


@pytest.mark.parametrize(("covered", "too_soon", "enough"), [((), 1.9, 2.1), ((30,), 11.9, 12.1)])
def test_a_question_waits_and_much_longer_beside_a_hand(covered, too_soon, enough):
    beam = moved(0.5, 9, FLOWER), stays(0.5, row=(FLOWER,))
    assert [bool(decided(*beam, after=t, covered=covered).question) for t in (too_soon, enough)] == [False, True]


@pytest.mark.parametrize(("after", "asks"), [(3.1, False), (3.3, True)])
def test_a_brushed_pawn_has_time_to_be_put_back_before_it_is_asked_about(after, asks):
    assert bool(decided(away(1, "brushed by a sleeve", 9), game=game_of(), after=after).question) == asks


@pytest.mark.parametrize(("chance", "offers"), [(0.041, 2), (0.039, 1)])
def test_an_unlikely_move_is_not_offered(chance, offers):
    beam = moved(0.5, 9, FLOWER), stays(0.5 - chance, row=(FLOWER,)), moved(chance, 11, FLOWER)
    assert len(decided(*beam).question.offers) == offers


@pytest.mark.parametrize(
    ("there", "events"),
    [(0.98, (ev.RingCorrected(3, "red"),)), (0.96, ()), (0.04, ()), (0.02, (ev.RingCorrected(3, None),))],
)
def test_play_settles_a_guessed_ring_either_way(there, events):
    beam = [stays(there), stays(1 - there, rings=frozenset(RINGS.items()) - {(3, "red")})]
    tracker = SimpleNamespace(beam=beam, table=replace(table_of(), doubtful_rings={3: 0.8}))
    assert settled_ring(game_of(guessed=frozenset({3})), tracker) == events


@pytest.mark.parametrize(("redness", "events"), [(0.61, (ev.RingCorrected(3, "red"),)), (0.59, ())])
def test_a_ring_that_is_one_too_many_goes_to_the_player_whose_ink_it_likely_is(redness, events):
    game, board = game_of(), board_of()
    game = replace(game, position=game.position.ringed("blue", 3))
    board.pens[2] = redness, 1 - redness
    assert RingWatch(len(board.rings), ()).news(game, board, first_view=False, racing=True).events == events


def test_a_ring_that_is_one_too_many_goes_to_its_ink_even_if_that_player_lacks_none():
    game, board = game_of(), board_of()
    game = replace(game, position=replace(game.position, rings=RINGS | {1: "blue"}))
    board.rings[0], board.pens[0] = 0.999, (0.9, 0.1)
    news = RingWatch(len(board.rings), ()).news(game, board, first_view=False, racing=True)
    assert news.events == (ev.RingCorrected(1, "red"),)


@pytest.mark.parametrize(
    ("too_many", "blueness", "is_doubted"), [(True, 0.91, True), (True, 0.93, False), (False, 0.09, False)]
)
def test_the_ink_must_plainly_be_its_owners_if_they_have_a_ring_too_many(too_many, blueness, is_doubted):
    position, board = game_of().position, board_of()
    board.pens[3] = 1 - blueness, blueness
    assert may_be_in_another_pen(position.ringed("blue", 3) if too_many else position, board, 4) == is_doubted


def test_a_card_is_not_told_again_however_many_a_history_holds():
    teller, cards = Teller(), [card_of("heart") for _ in range(100)]
    for card in cards[:-1]:
        teller.note(ev.Card("heart"), card)
    assert teller.untold(cards) == cards[-1:]


def test_weighing_a_telling_frame_after_frame_makes_the_teller_forget_no_card():
    teller, drawn = Teller(), ev.Card("flower", by=ev.By.CAMERA)
    teller.note(drawn, FLOWER)
    for _ in range(100):
        teller.moves(game_of(row=(drawn, ev.Unread("unnamed"))), moved(1, 9, FLOWER), accuse=False)
    assert teller.card_of(drawn) is FLOWER


@pytest.mark.parametrize(("after", "is_ripe"), [(2.4, False), (2.6, True)])
def test_after_a_move_with_no_card_a_call_waits_for_the_moves_own_card(after, is_ripe):
    hypothesis = slip(1)._replace(steps=(Step(Carry("blue", 4, 7), (None,)),))
    rest = Rest(USUAL, evidence_of(board_of({11: "red", 7: "blue"})), after)
    tracker = SimpleNamespace(beam=[hypothesis], rest=rest, table=table_of())
    assert _is_ripe(hypothesis, tracker, after, 0) == is_ripe


@pytest.mark.parametrize(("is_new", "is_proven"), [(False, True), (True, False)])
def test_an_open_dispute_does_not_lower_the_bar_for_another_move_whose_card_is_unread(is_new, is_proven):
    hypothesis = away(0.95, "wrong kind", 11, card_of("flower", 0.5))
    game = game_of(dispute=ev.Move("red", 8, 11, Verdict.ILLEGAL, 9, Reason.WRONG_KIND))
    case = _Case([hypothesis], [hypothesis], 0.95, is_new)
    assert _is_proven(game, case, SimpleNamespace(table=table_of()), 1) == is_proven
