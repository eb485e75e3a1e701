"""What the game's screen shows, worked out for the template."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from markupsafe import Markup

from calibration.editing.missed import watch_of
from companion.game import events as ev
from companion.game import turns
from companion.game.actions import available_words
from companion.game.game import Game
from companion.game.setup import Drawing, faces_of
from companion.live.session import Session, question_key
from companion.pipeline.pipeline import Pipeline
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.referee.questions import Topic
from companion.rules import hints
from companion.rules.deck import Shares, shares_of
from companion.rules.moves import target
from companion.rules.rings import ring_order
from companion.rules.terms import SUPPLY, TOP, Kind, Player, Tier, Verdict
from companion.web.notes import Notes
from companion.words import _, calls, story
from companion.words.names import Names


class Mode(StrEnum):
    """What the screen is about. The first mode whose condition holds is chosen."""

    PAUSED = "paused"
    CORRECTING = "correcting"
    OVER = "over"
    SETUP_CHECK = "setup_check"
    CARRYING = "carrying"
    QUESTION = "question"
    DISPUTE = "dispute"
    BAD_RING = "bad_ring"
    RINGS = "rings"
    WHOSE_TURN = "whose_turn"
    RACE = "race"


@dataclass(frozen=True)
class Settings:
    """The choices that each screen keeps in its own cookies."""

    hints: bool = False
    numbers: bool = False
    turns: int = 0

    @classmethod
    def of(cls, cookies: Mapping[str, str]) -> "Settings":
        turns = {"1": 1, "2": 2, "3": 3}.get(cookies.get("cakecam_turns", ""), 0)
        return cls(cookies.get("cakecam_hints") == "on", cookies.get("cakecam_numbers") == "on", turns)


class Screen:
    """A snapshot, so that the camera cannot change the game halfway through a page."""

    def __init__(self, session: Session, pipeline: Pipeline, settings: Settings, *, correcting: bool = False) -> None:
        self.match = match = pipeline.match
        with match.lock:
            self.history, self.version, self.question = match.history, match.version, session.question
            self.to_carry, self._left = match.pawns_to_carry, match.left
            self.notes = Notes.of(session, pipeline)
            self.task = pipeline.task if self.notes.filming else None
            self._restoring = self.notes.filming and pipeline.referee.is_restoring
            raw = pipeline.perception.observer.raw if self.notes.sees_board else None
        self.lacks_a_space = not self.history.game.over and watch_of(match.board).has_seen_one(raw, time.monotonic())
        self.game, self.names = self.history.game, Names(match.setup)
        self.settings, self.correcting, self.question_key = settings, correcting, question_key(self.question)
        self.suspected = self.question.move if self.question else None
        """The last move as it would be called, while the table is asked whether it was a slip."""
        if self.question and self.question.topic is Topic.PUT_BACK:
            self.to_carry, self._left = self.question.carries, self.game.after(self.question.takeover).position

    @property
    def state(self) -> object:
        """Everything that the markup depends on."""
        return self.match.id, self.version, self.question_key, self.settings, self.notes, self.mode, self.task

    @cached_property
    def mode(self) -> Mode:
        game = self.game
        holds = (
            self.history.paused,
            self.correcting,
            game.over,
            self.task,
            self._restoring and self.to_carry,
            self.question and not self.suspected,
            game.dispute,
            game.bad_ring,
            game.ring_turn,
            not game.turn_known,
            True,
        )
        return next(mode for mode, held in zip(Mode, holds, strict=True) if held)

    @cached_property
    def words(self) -> set[str]:
        return available_words(self.history)

    @property
    def asks_for_a_gift_card(self) -> bool:
        """Whether the screen leads with that question. It gives way to the next card, and blocks nothing."""
        return "no_gift" in self.words and not self.game.row and not self.notes.filming

    @property
    def suspected_card(self) -> ev.Drawn | None:
        """The card of the move that is asked about, if the camera saw one."""
        return next(reversed(self.game.played[-1].cards), None) if self.suspected else None

    @property
    def player(self) -> Player | None:
        """Who has to do something now."""
        game = self.game
        fault = game.dispute or game.bad_ring
        return {
            Mode.OVER: game.position.winner,
            Mode.SETUP_CHECK: self.task.player if self.task else None,
            Mode.CARRYING: self.to_carry[0].player if self.to_carry else None,
            Mode.DISPUTE: fault.player if fault else None,
            Mode.BAD_RING: fault.player if fault else None,
            Mode.RINGS: game.ring_turn.player if game.ring_turn else None,
            Mode.RACE: game.played[-1].move.player if self.asks_for_a_gift_card else game.position.turn,
        }.get(self.mode)

    @property
    def due(self) -> Player | None:
        """Whose turn it is, whoever has slipped."""
        game = self.game
        if self.mode is Mode.BAD_RING and game.bad_ring:
            turn = self._before_ring(game.bad_ring).ring_turn
            return turn.player if turn else None
        return game.position.turn if self.mode in (Mode.DISPUTE, Mode.RACE) else self.player

    def _before_ring(self, ring: ev.Ring) -> Game:
        """Return the game without that ring, and without those drawn after it."""
        rings = list(self.game.position.rings.items())
        earlier = dict(rings[: [space for space, _ in rings].index(ring.space)])
        return replace(self.game, position=replace(self.game.position, rings=earlier))

    @property
    def sentence(self) -> str:
        game, names = self.game, self.names
        match self.mode:
            case Mode.PAUSED:
                return _("Paused")
            case Mode.CORRECTING:
                return (
                    _("Tap a pawn, then where it really is.") if not game.ring_turn else _("Tap a ring to change it.")
                )
            case Mode.SETUP_CHECK if self.task:
                return calls.task(self.task.prop, names(self.task.player) if self.task.player else "")
            case Mode.CARRYING:
                return calls.carry_call(self.to_carry[0], game.position, names)
            case Mode.QUESTION if self.question:
                return calls.asked(self.question, game.position, names)
            case Mode.RACE if self.asks_for_a_gift_card and game.last_move:
                return calls.doubt(game.last_move, names)
            case Mode.BAD_RING if ring := game.bad_ring:
                if ring.verdict is Verdict.UNSURE:
                    return _("Is the marked ring of %(player)s all right?", player=names(ring.player))
                return calls.ring_fault(ring, self._before_ring(ring), names)
        return calls.sentence(game, names)

    @property
    def detail(self) -> str:
        """The line under the sentence."""
        game, names = self.game, self.names
        match self.mode:
            case Mode.CORRECTING:
                return _("Tap a space to give its ring to somebody else, or to strike it.")
            case Mode.OVER:
                wins = (*self.match.setup.wins, *filter(None, [game.position.winner]))
                return calls.tally(wins, names) if self.match.setup.wins else ""
            case Mode.DISPUTE | Mode.RACE if self.to_carry and not self.notes.filming:
                return _("Put the pawns on the table back as the screen shows them.")
            case Mode.DISPUTE | Mode.BAD_RING if fault := game.dispute or game.bad_ring:
                return calls.rule(fault, game)
            case Mode.RINGS if game.ring_turn and game.ring_turn.waived:
                return _("No other kind was left, so the limit on kinds is waived.")
            case Mode.RINGS if self.match.setup.screen_rings and len(game.position.rings) < len(game.position.players):
                return _("Tap the space here on the screen. The board stays clean.")
            case Mode.WHOSE_TURN:
                return _("Tap a name, or just play on: the next move will tell.")
            case Mode.RACE if self.asks_for_a_gift_card:
                return calls.sentence(game, names)
            case Mode.RACE if self.suspected:
                return ""
            case Mode.RACE if game.doubted and game.last_move:
                return calls.doubt(game.last_move, names)
            case Mode.RACE | Mode.RINGS:
                return self._aside
        return ""

    @property
    def _aside(self) -> str:
        """The line for when nothing is amiss: a hint, a rule that is new, or how the last move was checked."""
        game, last = self.game, self.game.last_move
        return self._hint or calls.first_time(game) or (calls.checked(last, game, self.names) if last else "")

    @property
    def _shares(self) -> Shares:
        return shares_of(faces_of(self.match.board.layout))

    @property
    def _hint(self) -> str | None:
        game, gift = self.game, self.game.position.gift
        if not self.settings.hints or self.mode is not Mode.RACE:
            return None
        if best := next((way for way in self._ways if way.best), None):
            return _("Hint: bring in a new pawn.") if best.origin == SUPPLY else _("Hint: move the pawn with the star.")
        if not gift or game.row:
            return None
        ends = hints.outcomes(game.position, gift.space, shares=self._shares)
        top, off = (round(100 * ends.get(place, 0)) for place in (TOP, SUPPLY))
        lines = [_("This gift ends on top in %(count)d of 100 cases.", count=top)] if top else []
        lines += [_("The pawn falls off in %(count)d of 100 cases.", count=off)] if off else []
        return " ".join(lines)

    @property
    def shuffle_notice(self) -> str:
        """The call to shuffle, which goes to whoever turned the last card."""
        position, played = self.game.position, self.game.played
        if position.gift:
            return _("%(player)s, the deck has run out: shuffle it now.", player=self.names(position.turn))
        last = played[-1].move.player if played else position.turn
        before = next(player for player in position.players if position.after(player) == position.turn)
        passed = any(isinstance(event, ev.Passed) for event in self.history.past[-1].batch)
        return _("%(player)s, shuffle all twelve cards.", player=self.names(before if passed else last))

    @property
    def chime(self) -> str:
        game, batch = self.game, self.history.past[-1].batch
        if self.history.past[-1].entry != self.version or not batch:
            return ""
        if isinstance(last := batch[-1], ev.Win):
            return "win"
        if isinstance(last, ev.Move | ev.Ring) and last.verdict is Verdict.ILLEGAL:
            return "slip"
        return (
            "card" if isinstance(last, ev.Card) else "gift" if isinstance(last, ev.Move) and game.position.gift else ""
        )

    @property
    def must_shuffle(self) -> bool:
        game = self.game
        return game.deck.shuffle_due and not game.row and game.drawing is not Drawing.SCREEN

    @property
    def can_draw(self) -> bool:
        """Whether the screen offers the next card."""
        game = self.game
        by_tap = game.drawing in (Drawing.TAPPED, Drawing.SCREEN)
        return turns.can_draw(game) and (by_tap or (game.drawing.by_camera and not self.notes.sees_board))

    @property
    def ring_kinds(self) -> list[Kind]:
        turn, position = self.game.ring_turn, self.game.position
        return [kind for kind in Kind if turn and any(kind in position.at(space).kinds for space in turn.spaces)]

    def slots(self, player: Player) -> list[Kind | None]:
        """Return the kinds of the player's rings, lower tier first, with None for each that is still to be drawn."""
        position, slots = self.game.position, []
        for tier in Tier:
            own = [position.at(s) for s, owner in position.rings.items() if owner == player]
            drawn: list[Kind | None] = [space.kinds[0] for space in own if space.tier is tier]
            slots += drawn + [None] * (ring_order(position).count((player, tier)) - len(drawn))
        return slots

    @property
    def has_moves(self) -> bool:
        return bool(self.game.played or self.game.dispute)

    def story(self) -> tuple[list[str], Markup]:
        return story.story(self.history, self.names), drawing.race_svg(self.history, self.names)

    @cached_property
    def _ways(self) -> tuple[Way, ...]:
        game, position = self.game, self.game.position
        if chains := turns.targets(game):
            kinds = [step.kind for step in next(iter(chains.values()))]
            wants_hint = self.settings.hints and len(chains) > 1
            best = hints.best_pawn(position, *kinds, shares=self._shares) if wants_hint else None
            return tuple(Way.of(position.turn, origin, chain, best=origin == best) for origin, chain in chains.items())
        if game.drawing is Drawing.SCREEN or (game.row and game.row[0].kind):
            return ()
        steps = [(origin, target(position, origin, kind)) for origin in position.movable() for kind in Kind]
        return tuple(Way.of(position.turn, origin, (step,)) for origin, step in steps if step)

    def _picture(self) -> tuple[Game, Marks]:
        game = self.game
        match self.mode:
            case Mode.CARRYING if self._left:
                carry = self.to_carry[0]
                marks = Marks((Way(carry.player, carry.origin, (carry.to,)),), ruling=True, alerts=(carry.origin,))
                return replace(game, position=replace(self._left, gift=None), dispute=None), marks
            case Mode.QUESTION if self.question:
                return game, Marks(alerts=self.question.spaces)
            case Mode.DISPUTE if game.dispute:
                return game, drawing.marks_of(game.dispute, game)
            case Mode.BAD_RING if game.bad_ring:
                return game, Marks(ruling=True, alerts=(game.bad_ring.space,))
            case Mode.RINGS if game.ring_turn:
                return game, Marks(offers=game.ring_turn.spaces)
            case Mode.RACE if self.question and (move := self.suspected):
                return game, Marks((Way(move.player, move.to, (self.question.expected or SUPPLY,)),))
            case Mode.RACE:
                return game, Marks(self._ways)
            case Mode.CORRECTING:
                return game, Marks(alerts=tuple(game.guessed))
        return game, Marks()

    def sheet(self) -> Markup:
        game, marks = self._picture()
        marks = replace(marks, hidden=() if self.game.over else self.notes.hidden, struck=self.match.struck_ink)
        settings = self.settings
        return drawing.board_svg(
            self.match.board, game, self.names, marks, tappable=True, numbered=settings.numbers, turns=settings.turns
        )
