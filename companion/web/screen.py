"""What the game's screen shows, worked out for the template."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from markupsafe import Markup

from companion.game import events as ev
from companion.game import turns
from companion.game.actions import available_words
from companion.game.game import Game
from companion.game.setup import Drawing, faces_of
from companion.live.session import A_BREAK, Session, question_key
from companion.pipeline.pipeline import Pipeline
from companion.record import drawing
from companion.record.drawing import Marks, Way
from companion.referee.questions import Topic
from companion.rules import hints
from companion.rules.deck import Shares, shares_of
from companion.rules.moves import target
from companion.rules.terms import SUPPLY, TOP, Kind, Place, Player, Reason, Verdict
from companion.web.notes import Notes
from companion.words import _, calls, rulings
from companion.words.names import Names


class Mode(StrEnum):
    """What the screen is about. The first mode whose condition holds is chosen."""

    PAUSED = "paused"
    CORRECTING = "correcting"
    OVER = "over"
    SETUP_CHECK = "setup_check"
    RESUMING = "resuming"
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
    turns: int = 0

    @classmethod
    def of(cls, cookies: Mapping[str, str]) -> "Settings":
        turns = {"1": 1, "2": 2, "3": 3}.get(cookies.get("cakecam_turns", ""), 0)
        return cls(cookies.get("cakecam_hints") == "on", turns)


class Screen:
    """A snapshot, so that the camera cannot change the game halfway through a page."""

    def __init__(self, session: Session, pipeline: Pipeline, settings: Settings, *, correcting: bool = False) -> None:
        self.match = match = pipeline.match
        with match.lock:
            self.history, self.version, self.question = match.history, match.version, session.question
            self.to_carry, self._left, self.names = match.pawns_to_carry, match.left, Names(match.setup)
            self.notes = Notes.of(session, pipeline)
            self.task = pipeline.task if self.notes.filming else None
            self._restoring = self.notes.filming and pipeline.referee.is_restoring
            self._had_a_break = bool(match.entries) and time.time() - match.entries[-1].time > A_BREAK
        self.game, self.settings, self.correcting = self.history.game, settings, correcting
        self.question_key = question_key(self.question)
        self.suspected = self.question.move if self.question else None
        """The last move as it would be called, while the table is asked whether it was a slip."""
        if self.question and self.question.topic in (Topic.PUT_BACK, Topic.RESUMED):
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
            self.question and self.question.topic is Topic.RESUMED and self.to_carry,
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

    @property
    def leader(self) -> Player | None:
        leaders = self.game.position.leaders
        return leaders[0] if len(leaders) == 1 else None

    def _before_ring(self, ring: ev.Ring) -> Game:
        """Return the game without that ring, and without those drawn after it."""
        rings = list(self.game.position.rings.items())
        earlier = dict(rings[: [space for space, _ in rings].index(ring.space)])
        return replace(self.game, position=replace(self.game.position, rings=earlier))

    @property
    def is_setting_up(self) -> bool:
        """Whether the table is putting an old game back, and has not just played on while nobody watched."""
        lacks_a_pawn = any(carry.origin == SUPPLY for carry in self.to_carry)
        return self.mode is Mode.RESUMING and (self._had_a_break or lacks_a_pawn)

    @property
    def _wanted(self) -> tuple[Place, ...]:
        """The places of the game's pawns on which the camera does not see them yet."""
        return tuple(carry.to for carry in self.to_carry if carry.to != SUPPLY)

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
            case Mode.RESUMING if all(carry.player in game.position.away for carry in self.to_carry):
                return _("Take %(player)s's pawns off the cake.", player=names(self.to_carry[0].player))
            case Mode.RESUMING if self.is_setting_up:
                return _("Put each pawn on its place.")
            case Mode.CARRYING:
                return calls.carry_call(self.to_carry[0], game.position, names)
            case Mode.QUESTION | Mode.RESUMING if self.question:
                return calls.asked(self.question, game.position, names)
            case Mode.RACE if self.asks_for_a_gift_card and game.last_move:
                return calls.doubt(game.last_move, names)
            case Mode.BAD_RING if ring := game.bad_ring:
                if ring.verdict is Verdict.UNSURE:
                    return _("Is %(player)s's marked ring all right?", player=names(ring.player))
                return calls.ring_fault(ring, self._before_ring(ring), names)
        return calls.sentence(game, names)

    @property
    def detail(self) -> str:
        """The line under the sentence."""
        game, names, standing = self.game, self.names, self.game.standing
        match self.mode:
            case Mode.CORRECTING:
                return _("Tap a space to change its ring.")
            case Mode.OVER:
                return calls.greeting(names)
            case Mode.RESUMING if self._wanted:
                count = len(standing.pawns) + sum(standing.top.values())
                return _("In place: %(count)d of %(all)d", count=count - len(self._wanted), all=count)
            case Mode.DISPUTE | Mode.RACE if not self.notes.filming and (
                self.to_carry or (self._had_a_break and standing.pawns)
            ):
                return _("Put the pawns as you see them here.")
            case Mode.RINGS if game.ring_turn and game.ring_turn.waived:
                return _("No other kind was left, so the limit on kinds is waived.")
            case Mode.RINGS if not game.position.rings:
                return _("Draw on a copy, or tap here. Then the postcard stays clean.")
            case Mode.WHOSE_TURN:
                return _("Tap a name, or just play on.")
            case Mode.RACE if self.asks_for_a_gift_card:
                return calls.sentence(game, names)
            case Mode.RACE if not self.suspected:
                return self._news or self._hint or self._last_move
        return ""

    @property
    def _news(self) -> str:
        """Say what a tap has just changed, if that does not show by itself."""
        batch, entry = self.history.past[-1].batch, self.history.past[-1].entry
        match batch[-1] if batch else None:
            case ev.Left(player) if not self.notes.filming:
                return _("Take %(player)s's pawns off the cake.", player=self.names(player))
            case ev.Joined() | ev.Left() | ev.Renamed() | ev.LengthChosen() as change:
                return rulings.describe(change, self.names) + "."
            case ev.Ring(reason=Reason.RING_IN_ORDER) if batch[1:] and self.match.entries[entry - 1].by is ev.By.TABLE:
                return _("The rings on the screen count. You need not draw them.")
        return ""

    @property
    def _last_move(self) -> str:
        game, last = self.game, self.game.last_move
        if last is None:
            is_first = self.notes.sees_board and game.drawing.by_camera and not (game.played or game.row)
            return _("Lay each card beside the board.") if is_first else ""
        return calls.doubt(last, self.names) if "overrule" in self.words else calls.checked(last, game, self.names)

    @property
    def _shares(self) -> Shares:
        return shares_of(faces_of(self.match.board.layout))

    @property
    def _hint(self) -> str | None:
        game, gift = self.game, self.game.position.gift
        if not self.settings.hints:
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
        last = played[-1].move.player if played and not position.gift else position.turn
        before = next(player for player in position.present if position.after(player) == position.turn)
        passed = any(isinstance(event, ev.Passed) for event in self.history.past[-1].batch)
        return _("%(player)s, shuffle the cards.", player=self.names(before if passed else last))

    @property
    def moment(self) -> str:
        """Name what has just happened, for the chime and the little show that go with it."""
        game, batch = self.game, self.history.past[-1].batch
        if self.history.past[-1].entry != self.version or not batch or self.suspected:
            return ""
        match batch[-1]:
            case ev.Win():
                return "win"
            case ev.Card():
                return "card"
            case ev.Move(verdict=Verdict.ILLEGAL) | ev.Ring(verdict=Verdict.ILLEGAL):
                return "slip"
            case ev.Move(to=to):
                return "gift" if game.position.gift else "top" if to == TOP else "fall" if to == SUPPLY else ""
        return ""

    @property
    def must_shuffle(self) -> bool:
        game = self.game
        return game.deck.shuffle_due and not game.row and game.drawing is not Drawing.SCREEN

    @property
    def can_draw(self) -> bool:
        """Whether the screen offers the next card."""
        return self.mode is Mode.RACE and turns.can_draw(self.game)

    @property
    def camera_reads_cards(self) -> bool:
        return self.game.shows_cards and self.notes.sees_board

    @property
    def is_stuck(self) -> bool:
        """Whether the cards move no pawn anywhere, so that no tap on the board can end the turn."""
        return "pass" in self.words and not self._ways and all(self.game.cards.kinds)

    @cached_property
    def _ways(self) -> tuple[Way, ...]:
        """The ways of the cards that are known."""
        position, chains = self.game.position, turns.targets(self.game)
        kinds = [step.kind for step in next(iter(chains.values()), ())]
        wants_hint = self.settings.hints and len(chains) > 1
        best = hints.best_pawn(position, *kinds, shares=self._shares) if wants_hint else None
        return tuple(Way.of(position.turn, origin, chain, best=origin == best) for origin, chain in chains.items())

    def _race_marks(self) -> Marks:
        """Once the card is known, its targets glow. Until then the last move is shown."""
        game, position = self.game, self.game.position
        if self.question and (move := self.suspected):
            return Marks(right=Way(move.player, move.to, (self.question.expected or SUPPLY,)))
        if self._ways:
            return Marks(self._ways)
        steps = [(origin, target(position, origin, kind)) for origin in position.movable() for kind in Kind]
        reach = tuple(Way.of(position.turn, origin, (step,)) for origin, step in steps if step)
        last = game.last_move
        return Marks(reach=reach, made=Way(last.player, last.origin, (last.to,)) if last else None)

    def _picture(self) -> tuple[Game, Marks]:
        game = self.game
        match self.mode:
            case Mode.RESUMING:
                ticked = tuple(space for space in game.standing.pawns if space not in self._wanted)
                astray = tuple(carry.origin for carry in self.to_carry if carry.origin != SUPPLY)
                return game, Marks(wanted=self._wanted, ticked=ticked, alerts=astray)
            case Mode.CARRYING if self._left:
                carry = self.to_carry[0]
                marks = Marks(right=Way(carry.player, carry.origin, (carry.to,)), alerts=(carry.origin,), dimmed=True)
                return replace(game, position=replace(self._left, gift=None), dispute=None), marks
            case Mode.QUESTION if self.question:
                return game, Marks(alerts=self.question.spaces)
            case Mode.DISPUTE if move := game.dispute:
                belongs = (move.origin if move.expected is None else move.expected,)
                reach = (Way(move.player, move.origin, belongs),)
                return game, Marks(reach=reach, right=Way(move.player, move.to, belongs), dimmed=True)
            case Mode.BAD_RING if game.bad_ring:
                return game, Marks(alerts=(game.bad_ring.space,), dimmed=True)
            case Mode.RINGS if game.ring_turn:
                return game, Marks(offers=game.ring_turn.spaces)
            case Mode.RACE:
                return game, self._race_marks()
            case Mode.CORRECTING:
                return game, Marks(alerts=tuple(game.guessed))
        return game, Marks()

    def sheet(self) -> Markup:
        game, marks = self._picture()
        marks = replace(marks, hidden=() if self.game.over else self.notes.hidden, struck=self.match.struck_ink)
        return drawing.board_svg(
            self.match.board, game, self.names, marks, tappable=True, owners=self.correcting, turns=self.settings.turns
        )
