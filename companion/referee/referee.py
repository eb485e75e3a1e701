"""One game's referee: it hands each observation to the tracker, and proposes what the policy decides.

It keeps no game of its own, so a proposal that could not be stored is simply made again.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import Any

from companion.game import events as ev
from companion.game.carries import Carry, carries
from companion.game.game import Game
from companion.game.setup import Drawing, Setup
from companion.referee import anchor, questions, rings
from companion.referee.aims import Track
from companion.referee.behaviour import Table
from companion.referee.cues import Card, Footing, Trust, samples_of
from companion.referee.evidence import Evidence, Memory
from companion.referee.habits import Habits
from companion.referee.policy import SETTLED, Decision, Policy, by_outcome
from companion.referee.questions import Question, Topic
from companion.referee.search import mass
from companion.referee.segment import AT_REST, GLIMPSE, PATIENCE
from companion.referee.state import Standing, State
from companion.referee.telling import Telling, after, taking
from companion.referee.trace import traced
from companion.referee.tracker import Tracker
from companion.rules.terms import RING_COUNT, TOP, Position
from vision.chances import SURE
from vision.observations import BoardObservation, CardObservation, Observation, PileObservation
from vision.types import Array

GAP = 9.0
"""After this many seconds without a view of the board or the pile, whole turns may have been missed."""
_BEFORE_THE_RINGS = 0.02
"""The probability that a pawn is moved before all rings are drawn."""
_STEPS_KEPT = 6
"""Rival histories may still differ in this many steps of the record."""


class Start(StrEnum):
    NEW = "new"
    """Whatever is on the board at first is taken as it is."""
    RESUMED = "resumed"
    """An old game: a table that differs is taken over only once somebody says so, or plays on from it."""
    AFTER_GAP = "after_gap"
    FOLLOWING = "following"


class Referee:
    def __init__(
        self, setup: Setup, game: Game, spaces_xy: Array, start: Start = Start.NEW, habits: Habits | None = None
    ) -> None:
        self.agrees = False
        """Whether the board in view shows the game as it stands."""
        self.is_settled = False
        """Whether reading the same rest again would bring nothing."""
        self.suspicion = 0.0
        """The probability that the latest move is a slip."""
        self.board: BoardObservation | None = None
        """The latest reading."""
        self.top_card: Card | None = None
        self.surplus: list[int] = []
        """Spaces with a fifth pawn of one colour, which no game can have."""
        self.is_slow = False
        """The camera sends few frames, so a turn can pass unseen sooner."""
        self.habits = habits or Habits(setup.players)
        self.trace: Callable[[dict[str, Any]], None] | None = None
        self._setup, self._start, self._policy = setup, start, Policy(self._why_unread)
        self._lost_sight = start in (Start.RESUMED, Start.AFTER_GAP)
        self._track = Track(game.position, spaces_xy)
        self._memory = Memory(game.position, self._track.is_near)
        self._rings = rings.RingWatch(game.position, setup.ghosts)
        self._ink, self._ink_since = rings.InkNews(), 0.0
        self._first_seen: Standing | None = None
        self._card: CardObservation | None = None
        self._t = self._seen_at = 0.0
        self._remembered: Evidence | None = None
        self._traced: object = None
        self._trusted: tuple[object, Trust] | None = None
        self._footing = Footing.LEARNING
        self._anchor(game)

    @property
    def question(self) -> Question | None:
        """What the table is asked. A question about a slip blocks nothing, and goes when play goes on."""
        return self._question or self._slip_question

    @property
    def is_restoring(self) -> bool:
        return self._policy.left is not None

    @property
    def footing(self) -> Footing | None:
        return self._footing if self._game.drawing.by_camera else None

    def _trust(self) -> Trust:
        game = self._game
        if self._trusted is None or self._trusted[0] is not game.played:
            self._trusted = game.played, Trust(game.drawing, game.position.players, samples_of(game, self._setup))
        return self._trusted[1]

    def _anchor(self, game: Game, left: Standing | None = None) -> None:
        """Begin the search anew from the record. `left` is where the pawns still stand, if not as it has them."""
        self._game, self._trusted = game, None
        self._evidence: Evidence | None = None
        self._question: Question | None = None
        self._slip_question: Question | None = None
        self._doubts = self._rings.doubts(game)
        racing = 1.0 if game.started or len(game.position.rings) >= RING_COUNT - 1 else _BEFORE_THE_RINGS
        table = Table(self._track, self.habits, game.shows_cards, self._doubts, racing, _called(game))
        states = anchor.states_of(game, self._policy.teller, self._doubts, self.habits.rates["aim"]["wrong kind"])
        self._policy.teller.told = states[0][1].story[: -1 if game.dispute else None]
        if left:
            states = [(chance, anchor.left_as(game, state, left)) for chance, state in states]
        elif self.board and not (game.played or game.turn_known):
            # A game that was joined in the middle may have had a pawn that hardly showed.
            standing = Standing.of(game.standing)
            states = anchor.with_rivals(
                states, self._memory.weigh(self.board, standing, patched=False).rivals(standing)
            )
        self._tracker = Tracker(table, states, self._t)
        self._policy.left = left
        if game.drawing.by_camera:
            self._footing = self._trust().footing(self._footing)

    def change_sheet(self) -> None:
        """The camera follows another copy of the board from now on."""
        position, self.board = self._game.position, None
        self._memory, self._rings = Memory(position, self._track.is_near), rings.RingWatch(position, ())
        self._anchor(self._game)

    def lose_sight(self, pile: PileObservation) -> None:
        """Whatever lies on the pile by the time that the view is back is no card of a known move."""
        self._lost_sight, self._card, self.agrees = True, pile.card, False

    def restore(self, game: Game, left: Position) -> None:
        """The pawns are `left` like this, and are to be put where the game has them."""
        self._start = Start.FOLLOWING
        self._anchor(game, Standing.of(left))

    def told(self, game: Game, *, answered: bool = False, undone: bool = False) -> None:
        """A tap has made the game this.

        What the table says of the pawns outweighs what the camera makes of them. But if it has only `undone`
        something, the pawns are still where they were.
        """
        before, asked, shown = self._game, self._question, self._tracker.beam()[0].state.now.standing
        moved = Standing.of(before.standing) != Standing.of(game.standing)
        self._rings.ignore(before.position.rings.keys() - game.position.rings.keys(), self.board)
        owners = before.position.rings
        self._rings.vouched.update(s for s, owner in game.position.rings.items() if owners.get(s) != owner)
        if answered and asked and asked.topic in (Topic.RING, Topic.RESUMED):
            self._rings.ignore(set(asked.spaces) - game.position.rings.keys(), self.board)
        if (undone and moved) or (self.is_restoring and not (answered or moved)):
            self.restore(game, shown.on(game.position))
        elif (answered and asked) or moved:
            if self.board:
                self._memory.keep(self.board, Standing.of(game.standing), vouched=True)
            self._start, self._lost_sight = Start.FOLLOWING, False
            self._anchor(game)
        elif _bearing(before) != _bearing(game):
            self._anchor(game)
        self._question = None
        self._follow(game)

    def _follow(self, game: Game) -> None:
        """The record has changed. A question about a slip stays for as long as its move is the last."""
        self._game, asked = game, self._slip_question
        self._slip_question = questions.about_slip(game, asked.step) if asked and asked.step else None

    def see(self, game: Game, observation: Observation) -> None:
        if game is not self._game:
            self.told(game)
        t, pile = observation.t, observation.pile
        if t < self._t:
            self._t = self._seen_at = t
            self._lost_sight = True
            self._anchor(game)
        self._t, is_new = t, pile.card is not self._card and not game.over
        card = self._weighed(pile.card) if pile.card and is_new else None
        self._card, self.top_card = pile.card, card or self.top_card
        if observation.board:
            self._see_board(observation.board, patched=observation.patched)
        if card:
            self._tracker.table = replace(self._tracker.table, watched=True)
            self._tracker.see_card(card, is_board_in_view=observation.board is not None)
        if pile.in_view and not self.is_slow:
            self._seen_at = t

    def _weighed(self, seen: CardObservation) -> Card:
        """The card may be that of the player who is due, the late one of the last mover, or the next player's."""
        trust, state = self._trust(), self._tracker.latest[0].state.state
        self._footing, drawers = trust.footing(self._footing), [state.now.turn]
        if self._tracker.is_owed_a_card() and state.last:
            drawers.append(state.last.before.turn)
        return trust.card(seen, drawers + [self._game.position.after(state.now.turn)] * bool(state.row))

    def _see_board(self, board: BoardObservation, *, patched: bool) -> None:
        game, t, evidence = self._game, self._t, self._evidence
        if evidence is None or board is not evidence.board:
            self.board = board
            evidence = self._memory.weigh(board, Standing.of(game.standing), patched=patched)
            self._see_ink(evidence)
            new_doubts = self._rings.doubts(game).keys() - self._doubts.keys()
            if (new_doubts & game.position.rings.keys() or (new_doubts and not game.played)) and not self._ink.events:
                self._begin_again(game)
        gap = self._lost_sight or t - self._seen_at > (PATIENCE if self.is_slow else GAP)
        self._tracker.see_board(evidence, t, gap=gap)
        self._evidence, self._seen_at, self._lost_sight = evidence, t, False

    def _begin_again(self, game: Game) -> None:
        """The rings are a part of every state, so the search begins anew. Cards that were not told yet are kept."""
        untold = self._policy.teller.untold(self._tracker.cards())
        self._anchor(game, self._tracker.beam()[0].state.now.standing if self.is_restoring else None)
        for card in untold:
            self._tracker.see_card(card, is_board_in_view=False)

    def _see_ink(self, evidence: Evidence) -> None:
        game, board = self._game, evidence.board
        seen, scribbled = evidence.as_seen(Standing.of(game.standing)), rings.scribbles(game, board)
        self.surplus = [s for s, player in set(evidence.sighted) - seen.pawns if evidence.chance(s, player) > SURE]
        racing = any(evidence.chance(s, None) < 1 - SURE and s not in scribbled for s, _ in seen.pawns)
        first_view = self._is_first_view(game)
        ink = rings.InkNews() if game.over else self._rings.news(game, board, first_view=first_view, racing=racing)
        if first_view:
            ink = self._at_first_view(game, board, seen, ink, racing=racing)
        elif _has_only_seemed_to_start(game, seen):
            ink = rings.InkNews((taking(game, seen),), plain=False)
        if game.ring_turn and (racing or game.row) and not (ink.events or first_view):
            ink = rings.InkNews(self._rings.last_guesses(game, board))
        if ink != self._ink:
            self._ink, self._ink_since = ink, self._t

    def _is_first_view(self, game: Game) -> bool:
        return self._start is Start.NEW and not game.position.rings and not game.started

    def _at_first_view(
        self, game: Game, board: BoardObservation, seen: Standing, ink: rings.InkNews, *, racing: bool
    ) -> rings.InkNews:
        """The sheet is that of a finished game, of one that is under way, or of one that is to begin."""
        if seen.is_won(game.position):
            self._rings.ignore((ring.space for ring in ink.rings), board)
            return rings.InkNews()
        if racing or (seen.top and len(ink.rings) >= RING_COUNT / 2):
            return rings.InkNews((*ink.events, taking(game, seen)), plain=False)
        if not ink.events:
            self._start = Start.FOLLOWING
        return ink

    def propose(self, observation: Observation) -> Telling | None:
        """Return what has become certain. Ask again after each one is `recorded`, until there is none."""
        game, in_view = self._game, observation.board is not None
        if self._evidence is None and observation.board:
            self._see_board(observation.board, patched=observation.patched)
        decision = self._decide(game, observation)
        self.agrees, self.is_settled, self.suspicion = decision.agrees and in_view, decision.settled, decision.suspicion
        self._question = decision.question if in_view or decision.telling else self._question
        if decision.doubted and not self._slip_question:
            self._slip_question = questions.about_slip(game, decision.doubted)
        if self.agrees and decision.settled and self._evidence and self._remembered is not self._evidence:
            self._remembered = self._evidence
            self._memory.keep(self._evidence.board, Standing.of(game.standing), vouched=False)
        if self.trace and (decision.telling or self._traced != (self._evidence, self._card, self.question)):
            self._traced = self._evidence, self._card, self.question
            self.trace(traced(observation, self._tracker.beam(), decision))
        return decision.telling

    def _decide(self, game: Game, observation: Observation) -> Decision:
        told, ink, in_view = self._policy.teller.told, self._ink, observation.board is not None
        shown_for = self._t - self._ink_since if in_view else -math.inf
        if game.ended or (self._is_first_view(game) and not ink.events):
            return Decision(agrees=True, settled=True)
        if self._start is Start.RESUMED and (decision := self._resuming(game, in_view=in_view)):
            return decision
        if ink.events:
            return Decision(Telling(ink.events, told) if shown_for >= (GLIMPSE if ink.plain else AT_REST) else None)
        if _is_shuffled(game, observation.pile):
            return Decision(Telling((ev.Shuffled(),), told))
        decision = self._policy.decide(game, self._tracker, in_view=in_view, is_slow=self.is_slow)
        if in_view and (ring := anchor.settled_ring(game, self._tracker.latest, self._doubts, SETTLED)):
            return Decision(Telling(ring, told))
        if ink.doubtful and game.ring_turn and decision.agrees:
            return Decision(question=questions.about_ring(game, ink.doubtful) if shown_for >= PATIENCE else None)
        return decision

    def _resuming(self, game: Game, *, in_view: bool) -> Decision | None:
        """Ask which is right, until the table is as the old game left it, or has played on from where it is."""
        rest = self._tracker.rest
        if not (in_view and rest and rest.evidence):
            return Decision()
        beam, new_rings = self._tracker.beam(), self._ink.rings
        outcomes = by_outcome(beam)
        shown, recorded = outcomes[0][1].now.standing, Standing.of(game.standing)

        def has_played_on(state: State) -> bool:
            """A pawn that goes back with no card, or to where the game has one, may only be on its way to its place."""
            step = state.last
            if rest.gap or not (step and step.is_move and step.carry) or step.after.standing == self._first_seen:
                return False
            if len(carries(step.after.standing.on(game.position), game.standing)) < len(
                carries(step.before.standing.on(game.position), game.standing)
            ):
                return False
            return any(step.cards) or (step.carry.to == TOP or step.carry.to > int(step.carry.origin))

        self._first_seen = self._first_seen or shown
        if not new_rings and (shown == recorded or mass(beam, has_played_on) > SURE):
            self._start = Start.FOLLOWING
            if shown != recorded or self._first_seen == recorded:
                return None
            self._anchor(game)
            return Decision()
        offers = () if new_rings else self._policy.offers(game, outcomes[:1])
        question = questions.about_resuming(game, rest.evidence, offers, new_rings)
        return Decision(question=question if self._question or self._t - rest.end >= AT_REST else None)

    def _why_unread(self, card: Card) -> str:
        assert card.seen
        if self.footing is not Footing.CHECKING:
            return self._footing.value
        if card.seen.kinds.max(axis=1).min() < SURE:
            return "unclear"
        return "square" if self._game.drawing is Drawing.POINTED and card.seen.pointing.max() < 1 else "corner"

    def recorded(self, telling: Telling, game: Game) -> None:
        """The proposal is in the record, and has made the game this."""
        teller, tracker = self._policy.teller, self._tracker
        teller.recorded(telling)
        self._follow(game)
        is_ink = bool(telling.events) and telling.events is self._ink.events
        if is_ink or any(isinstance(event, ev.Ring | ev.RingCorrected) for event in telling.events):
            if self.board:
                drawn = [e.space for e in telling.events if isinstance(e, ev.Ring) and e.guessed and not game.started]
                self._memory.keep_empty(self.board, drawn)
            self._start, self._ink = Start.FOLLOWING, rings.InkNews()
            self._begin_again(game)
        elif telling.card is None:
            tracker.table = replace(tracker.table, called=_called(game), watched=game.shows_cards)
            # This is N-scan pruning: the record has settled its older steps, and all rivals to them are dropped.
            if (old := teller.told[:-_STEPS_KEPT]) and tracker.forget(lambda state: after(state, old)):
                teller.told = teller.told[len(old) :]


def _called(game: Game) -> Carry | None:
    return game.dispute.carry if game.dispute else None


def _has_only_seemed_to_start(game: Game, seen: Standing) -> bool:
    """Return whether what was taken for a pawn has gone, while the rings are still being drawn."""
    return game.started and not (game.played or seen.pawns or seen.top) and len(game.position.rings) < RING_COUNT


def _is_shuffled(game: Game, pile: PileObservation) -> bool:
    is_gathered = pile.bare or (pile.gone and game.deck.shuffle_due)
    return bool(is_gathered and game.deck.lying and not game.over)


def _bearing(game: Game) -> object:
    """Return what of a game the search depends on."""
    confirmed = [played.confirmed for played in game.played[-1:]]
    return game.position, game.row, game.dispute, game.drawing, game.guessed, game.turn_known, game.ended, confirmed
