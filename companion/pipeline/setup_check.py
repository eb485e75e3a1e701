"""Before the first ring, try one pawn of each colour, each pen and one card. The colours are kept for the game."""

from dataclasses import dataclass
from enum import StrEnum

from companion.game.setup import Setup
from companion.rules.terms import Player
from vision.chances import SURE
from vision.locating.reference import Reference
from vision.observations import CardObservation, PileObservation
from vision.pieces import pen_sample
from vision.pieces.palette import Palette
from vision.pieces.reading import RawReading


class Prop(StrEnum):
    PAWN = "pawn"
    PEN = "pen"
    CARD = "card"
    NOTHING = "nothing"
    """The board is cleared again."""


@dataclass(frozen=True)
class Task:
    prop: Prop
    player: Player | None = None


class SetupCheck:
    def __init__(self, setup: Setup, reference: Reference, palette: Palette, *, with_card: bool) -> None:
        self._tasks = [Task(prop, player) for prop in (Prop.PAWN, Prop.PEN) for player in setup.players]
        self._tasks += [Task(Prop.CARD)] * with_card + [Task(Prop.NOTHING)]
        self._players, self._reference, self._palette = setup.players, reference, palette
        self._canvas = reference.blank
        """The straightened board as it was when the last task was done."""
        self._taken: set[int] = set()
        self.card: CardObservation | None = None

    @property
    def task(self) -> Task | None:
        return self._tasks[0] if self._tasks else None

    def skip(self) -> None:
        del self._tasks[:1]

    def see(self, raw: RawReading | None, pile: PileObservation) -> None:
        task = self.task
        if task and task.prop is Prop.CARD and pile.card:
            self.card = pile.card
            self.skip()
        elif task and raw and self._is_done(task, raw):
            self._canvas = raw.canvas
            self.skip()

    def _is_done(self, task: Task, raw: RawReading) -> bool:
        pawns = {index for index, chance in enumerate(raw.pawns.present) if chance > SURE}
        if task.player is None:
            return task.prop is Prop.NOTHING and not pawns and pen_sample.is_clear(self._reference, raw.canvas)
        seat = self._players.index(task.player)
        if task.prop is Prop.PEN:
            ink = pen_sample.ink_of(self._reference, raw.canvas, self._canvas)
            if ink:
                self._palette.pens.learn(ink, {0: seat})
            return ink is not None
        new, self._taken = pawns - self._taken, pawns & self._taken
        if len(new) != 1 or raw.covered.any():
            return False
        self._palette.pawns.learn(raw.pawns, dict.fromkeys(new, seat))
        self._taken = pawns
        return True
