"""From the posterior to what is said. A move is recorded in silence, asked about, or called."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from common.names import DECK_SIZE
from companion.game import events as ev
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.referee import questions
from companion.referee.cues import Card
from companion.referee.evidence import Evidence
from companion.referee.questions import Question
from companion.referee.rings import is_set_up_plainly
from companion.referee.search import Path, mass
from companion.referee.segment import AT_REST, GLIMPSE, PATIENCE
from companion.referee.state import Standing, State, Stay, Step
from companion.referee.telling import Teller, Telling, history_of
from companion.referee.tracker import Tracker
from companion.rules.terms import SUPPLY, Kind, Verdict
from vision.chances import LIKELY, SURE

ASK = 0.25
"""The calibrated probability of a slip from which the referee asks about it."""
CALL = 0.82
"""The probability from which a slip is called."""
SETTLED = 0.97
"""From this probability a position is recorded at once, and waiting would bring nothing."""

Beam = list[Path[State]]


@dataclass(frozen=True)
class Decision:
    telling: Telling | None = None
    question: Question | None = None
    agrees: bool = False
    """The board shows the game as it is recorded."""
    settled: bool = False
    suspicion: float = 0.0
    """The probability that the latest move is a slip."""
    doubted: Step | None = None
    """That move as a slip, if the table is to be asked about it."""


class _View(NamedTuple):
    """What the referee knows at one moment."""

    beam: Beam
    evidence: Evidence
    t: float
    held: float
    """For how many seconds the pawns have stood as they do."""
    suspicion: float
    suspect: State | None
    """The likeliest state in which the latest move is a slip, if that is likely enough to speak of."""


@dataclass
class Policy:
    why_unread: Callable[[Card], str]
    teller: Teller = field(default_factory=Teller)
    left: Standing | None = None
    """Where the pawns stood when a tap took the game back, for as long as they have yet to follow."""
    _shown: tuple[Standing, float] | None = None
    """Where the pawns are seen, and since when."""
    _at_ease: tuple[object, Game, Decision] | None = None
    """A beam and a game that agree, and so need no further thought."""

    def decide(self, game: Game, tracker: Tracker, *, in_view: bool, is_slow: bool) -> Decision:
        if not (in_view and tracker.rest and tracker.rest.evidence):
            return Decision(self._card_under_a_hand(game, tracker))
        if self._at_ease and self._at_ease[0] is tracker.latest and self._at_ease[1] is game:
            return self._at_ease[2]
        beam, t = tracker.beam(), tracker.seen_until
        if self._shown is None or self._shown[0] != beam[0].state.now.standing:
            self._shown = beam[0].state.now.standing, t
        held = 0 if t - tracker.rest.end < GLIMPSE else t - self._shown[1]
        # A slow camera has shown the same picture for some time by its first reading.
        held += AT_REST * is_slow
        chance, suspect = _likeliest_slip(beam)
        kinds = suspect.story[-1].kinds if suspect else ()
        suspicion = tracker.table.habits.calibrated(chance, basis_of(game, kinds))
        suspect = suspect if suspicion >= _threshold_to_ask(game) and _can_be_shown(suspect, beam) else None
        decision = self._decide(game, _View(beam, tracker.rest.evidence, t, held, suspicion, suspect))
        if decision.agrees and (suspicion < ASK / 2 or held > 2 * PATIENCE):
            self._at_ease = tracker.latest, game, decision
        return decision

    def _card_under_a_hand(self, game: Game, tracker: Tracker) -> Telling | None:
        """A card is told at once if it is plainly new, and no card before it is still in doubt."""
        untold = self.teller.untold(tracker.cards())
        if not (untold and untold[0] in tracker.plain_new_cards()):
            return None
        state = tracker.latest[0].state.state
        return self.teller.card(game, untold[0], state, self.why_unread(untold[0]), late=tracker.is_owed_a_card())

    def _card(self, game: Game, card: Card, state: State) -> Telling:
        late = any(draw.late and draw.card is card for step in state.story for draw in step.draws)
        return self.teller.card(game, card, state, self.why_unread(card), late=late)

    def _decide(self, game: Game, view: _View) -> Decision:
        beam, suspect, outcomes = view.beam, view.suspect, by_outcome(view.beam)
        chance, best = next(one for one in outcomes if suspect is None or one[1].recorded == suspect.recorded)
        untold = self.teller.untold(best.cards)
        if any(mass(beam, lambda state, card=card: card in state.cards) >= SURE for card in untold):  # type: ignore[misc]
            return Decision(self._card(game, untold[0], best))
        is_in_disorder = best.last is not None and best.last.stay is Stay.DISORDER
        is_left = is_in_disorder or best.now.standing == self.left != Standing.of(game.standing)
        if self.left and is_left:
            return Decision(question=questions.about_table(questions.Topic.PUT_BACK, game, view.evidence, ()))
        is_ripe = _is_ripe(game, view, best, chance)
        if is_ripe and (telling := self._moves(game, view, best)):
            return Decision(telling, suspicion=view.suspicion)
        doubted = history_of(suspect.story)[-1] if is_ripe and suspect and not game.dispute else None
        settled = mass(beam, lambda state: state.now.standing == best.now.standing) >= SETTLED
        agrees = best.now.standing == best.recorded == Standing.of(game.standing) and (chance > LIKELY or bool(doubted))
        self.left = None if agrees else self.left
        question = None if agrees or doubted else self._question(game, view, outcomes)
        return Decision(None, question, agrees, settled, view.suspicion, doubted)

    def _moves(self, game: Game, view: _View, best: State) -> Telling | None:
        """Return what brings the record up to the best history, if anything does."""
        call = not self.left and _is_proven(game, view)
        best = view.suspect if view.suspect and (call or game.dispute) else best
        telling = self.teller.moves(game, best, call=call, no_card=_expects_cards(game))
        only_undoes = all(isinstance(event, ev.TakenBack | ev.Move) for event in telling.events)
        if (not telling.events and telling.told == self.teller.told) or (game.over and not only_undoes):
            return None
        untold = self.teller.untold([card for step in history_of(best.story) for card in step.cards if card])
        return self._card(game, untold[0], best) if untold else telling

    def _question(self, game: Game, view: _View, outcomes: list[tuple[float, State]]) -> Question | None:
        """Ask what has happened, if no history has become likely."""
        is_card_awaited = mass(view.beam, _hangs_on_a_late_card) > ASK
        if game.over or view.held < PATIENCE * (4 if view.evidence.is_partly_covered else 1 + is_card_awaited):
            return None
        return questions.about_change(game, view.evidence, self.offers(game, outcomes))

    def offers(self, game: Game, outcomes: list[tuple[float, State]]) -> tuple[ev.Batch, ...]:
        """Return what may have happened, for the table to choose from."""
        likely = [state for chance, state in outcomes if chance > 1 - SETTLED]
        moved = [state for state in likely if state.now.standing == state.recorded != Standing.of(game.standing)]
        no_card = _expects_cards(game)
        return tuple(self.teller.moves(game, s, call=s.slip is not None, no_card=no_card).events for s in moved)


def by_outcome(beam: Beam) -> list[tuple[float, State]]:
    """Return each way that a record may have the pawns, as its probability and its likeliest state, the best first."""
    groups = defaultdict[Standing, Beam](list)
    for path in beam:
        groups[path.state.recorded].append(path)
    outcomes = [(sum(math.exp(path.log_p) for path in group), group[0].state) for group in groups.values()]
    return sorted(outcomes, key=lambda outcome: -outcome[0])


def _likeliest_slip(beam: Beam) -> tuple[float, State | None]:
    """Return the model's probability that the latest move is a slip, and the likeliest state in which it is.

    Histories that blame another pawn do not add up.
    """
    blamed = [((slip.player, slip.to, p.state.now.standing), p) for p in beam if (slip := p.state.slip)]
    alike = [path for whom, path in blamed if whom == blamed[0][0]]
    return sum(math.exp(path.log_p) for path in alike), alike[0].state if alike else None


def _can_be_shown(suspect: State | None, beam: Beam) -> bool:
    """Return whether there is more against a move than its timing: a card was seen, or no card would make it lawful."""
    if suspect is None or any(suspect.story[-1].cards):
        return True
    slip = Stay.MOVED, suspect.slip, suspect.story[-1].before
    lawful = (path.state.last for path in beam if not path.state.slip and path.state.rings == suspect.rings)
    return not any(step and (step.stay, step.carry, step.before) == slip for step in lawful)


def basis_of(game: Game, kinds: Sequence[Kind | None]) -> str:
    """Return what a move with these cards is judged by. Each basis has its own calibration."""
    return "cards named" if kinds and all(kinds) else "cards not named" if game.shows_cards else "no cards"


def _threshold_to_call(game: Game) -> float:
    """Where the camera reads no cards the rules alone judge, as the contract has it, so a likely slip is called."""
    return CALL if game.shows_cards else LIKELY


def _threshold_to_ask(game: Game) -> float:
    """Return ASK, raised by each time that the table has said no: after one, the odds must be twice as high."""
    odds = ASK / (1 - ASK) * (1 + sum(played.confirmed for played in game.played))
    return min(odds / (1 + odds), _threshold_to_call(game))


def _expects_cards(game: Game) -> bool:
    """Return whether a move with no card is worth a remark, since the camera has lately seen all of them."""
    has_seen_one = bool(game.played or game.row) or game.drawing is Drawing.POINTED
    return game.shows_cards and has_seen_one and all(played.cards for played in game.played[-2 * DECK_SIZE :])


def _is_proven(game: Game, view: _View) -> bool:
    """Return whether to call. A slip that is likely but not proven is asked about.

    A call needs more than the model's word. The record before it must not be in doubt, it must come in time, and the
    picture must show the pawns.
    """
    if view.suspect is None or (carry := view.suspect.slip) is None or view.suspicion < _threshold_to_call(game):
        return False
    step, last_round = view.suspect.story[-1], game.played[-len(game.position.present) :]
    is_in_doubt = any(played.move.verdict is Verdict.UNSURE for played in last_round)
    if (step.before.gift and not is_set_up_plainly(game)) or (is_in_doubt and not all(step.kinds)):
        return False
    known_for = min([view.held, *(view.t - card.seen.t for card in step.cards if card and card.seen)])
    return known_for <= PATIENCE * 3 / 2 and view.evidence.shows(view.suspect.recorded, carry)


def _passing(beam: Beam, state: State) -> float:
    """Return the probability that the pawns stand like this only for a moment, since one was pushed or parked."""
    return mass(beam, lambda other: other.is_passing and other.recorded != state.now.standing)


def _hangs_on_a_late_card(state: State) -> bool:
    """Return whether a card is still to be laid, for a move that it could make lawful."""
    step = state.story[-1] if state.stay is Stay.OWING else None
    return bool(step and step.carry and step.before.is_due(step.carry) and not (step.is_slip and step.cards[-1]))


def _may_be_in_the_hand(game: Game, state: State) -> bool:
    """Return whether the latest move is a fall that may only be a lifted pawn, since no card shows that it is due."""
    step = state.last
    if step is None or step.carry is None or step.carry.to != SUPPLY or step.is_pass:
        return False
    return step.is_slip or game.dispute is not None or not all(step.kinds)


def _is_ripe(game: Game, view: _View, best: State, chance: float) -> bool:
    """Return whether to speak now. Waiting costs little for as long as time may still tell."""
    held, is_covered = view.held, view.evidence.is_partly_covered
    if held < (PATIENCE / 3 if is_covered else GLIMPSE):
        return False
    if held < PATIENCE * 3 / 2 and mass(view.beam, _hangs_on_a_late_card) > ASK:
        return False
    if held < PATIENCE and _may_be_in_the_hand(game, view.suspect or best):
        return False
    passing = _passing(view.beam, best)
    if view.suspect is None:
        is_likely = chance >= SURE and not (_expects_cards(game) and best.last and not all(best.last.cards))
        wait = 0 if passing < 1 - SETTLED and chance > CALL else PATIENCE / 3 if is_likely else PATIENCE
        return chance > LIKELY and held >= wait
    # A slip may yet be put back, so the referee waits for a time unless it is plain.
    # With no cards to go by, only time tells a slip from a pawn that was pushed.
    least, needed = (AT_REST, SETTLED) if game.shows_cards else (2 * AT_REST, CALL)
    open_cards = mass(view.beam, lambda state: state.stay in (Stay.OWING, Stay.DRAWN) and not state.slip)
    is_steady = held >= least and max(passing, open_cards) < 1 - needed and view.suspicion >= _threshold_to_call(game)
    return is_steady or (held >= PATIENCE * 2 / 3 and not is_covered)
