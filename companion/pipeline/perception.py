"""The first half of the pipeline: from a frame to an observation. It never touches the game or the referee."""

from collections.abc import Mapping
from dataclasses import dataclass

from calibration.boards.board import Board
from common.names import KIND_NAMES
from companion.game.setup import Setup
from companion.pipeline.view_health import ViewHealth
from companion.rules.terms import Player, Position
from vision.cards.faces import FaceFinder
from vision.cards.pile import PileWatcher
from vision.frames.sources import Frame
from vision.locating.advice import Trouble
from vision.locating.spare_boards import SpareBoards
from vision.locating.watcher import View, Visibility, Watcher
from vision.observations import Observation, PileObservation
from vision.pieces.observer import Observer
from vision.pieces.reading import RawReading

_NEARLY_ALL_RINGS = 10
"""The pile is watched from this ring on. Before that, the board is turned about and hands are everywhere."""


@dataclass(frozen=True)
class Attention:
    """What the game wants the camera to attend to in the next frame."""

    rings: int
    """How many the game has."""
    is_ringing: bool
    """The players are still drawing their rings."""
    inked: tuple[int, ...]
    """The spaces that a pen has touched."""
    measures_ink: bool
    reads_cards: bool
    expects_a_card: bool
    """A card may be laid now, though the rings are not drawn yet."""
    is_settled: bool
    """The referee has no use for another reading of the same position."""
    is_refereed: bool
    """False while the game is paused or the set-up is checked. The board is then only followed."""
    troubles: Mapping[Trouble, bool]
    """Those that only the game can tell."""


@dataclass(frozen=True)
class Percept:
    """All that one frame gave."""

    view: View
    observation: Observation
    is_slow: bool = False
    """The camera sends few frames, so a turn can pass unseen sooner."""
    is_another_sheet: bool = False
    """From this frame on, another copy of the board is the one in play."""


class Perception:
    def __init__(self, board: Board, setup: Setup) -> None:
        self._board, self._setup = board, setup
        self.observer, self.health = self._new_observer(), ViewHealth(board.reference)
        self.view, self.pile = View(), PileObservation()
        self._watcher = Watcher(board.reference)
        self._spare_boards = SpareBoards(self._watcher)
        self._pile_watcher: PileWatcher | None = None
        self._learned_from: RawReading | None = None

    def _new_observer(self) -> Observer:
        return Observer(self._board.reference, self._setup.players, [seat.pen for seat in self._setup.seats])

    @property
    def may_miss_a_card(self) -> bool:
        """Whether the pile is watched, and hidden just now."""
        return self._pile_watcher is not None and not self.pile.in_view

    def lose_camera(self) -> None:
        self.health.silenced()
        self.view = View()

    def see(self, frame: Frame, attention: Attention) -> Percept:
        view = self._watcher.see(frame.picture, frame.t, settled=attention.is_settled, inking=attention.is_ringing)
        is_another_sheet = self._spare_boards.check(view, frame.t, attention.rings)
        if is_another_sheet:
            view, self.observer = View(Visibility.MOVING, view.scene, view.pose), self._new_observer()
        has_small_cards = self._pile_watcher is not None and self._pile_watcher.is_too_far
        troubles = {Trouble.TWO_CARDS: self._spare_boards.unclear, Trouble.TOO_FAR: has_small_cards}
        self.health.seen(frame, view, {**troubles, **attention.troubles})
        self.view, self.pile = view, self._see_pile(frame, view, attention)
        raw = view.legible if attention.is_refereed else None
        inked = None if attention.is_ringing else [space - 1 for space in attention.inked]
        board = self.observer.observe(raw, inking=attention.measures_ink, inked=inked) if raw else None
        observation = Observation(frame.t, board, self.pile, frame.after_damage)
        return Percept(view, observation, Trouble.SLOW_CAMERA in self.health.troubles, is_another_sheet)

    def _see_pile(self, frame: Frame, view: View, attention: Attention) -> PileObservation:
        if not attention.reads_cards:
            self._pile_watcher = None
            return PileObservation()
        # With a trouble in the view, rings may go unseen, and the race begin without them.
        is_early = attention.is_ringing and attention.rings < _NEARLY_ALL_RINGS and not self.health.troubles
        if view.pose is None or (is_early and not attention.expects_a_card):
            return PileObservation(self.pile.card)
        if self._pile_watcher is None:
            spaces = self._board.layout.spaces
            kinds = [KIND_NAMES.index(space.kinds[0]) if len(space.kinds) == 1 else None for space in spaces]
            self._pile_watcher = PileWatcher(self._board.reference, FaceFinder(self._board.reference, kinds))
        return self._pile_watcher.see(frame.picture, view.pose, frame.t, hands_off=view.raw is not None)

    def learn(self, position: Position) -> None:
        """The latest reading shows this position, and so what this table's pawns, pens and blank board look like."""

        def by_index(owners: Mapping[int, Player]) -> dict[int, int]:
            return {space - 1: position.players.index(player) for space, player in owners.items()}

        raw, pawns, rings = self.view.legible, by_index(position.pawns), by_index(position.rings)
        if raw and raw is not self._learned_from:
            self._learned_from = raw
            self.observer.palette.pawns.learn(raw.pawns, pawns)
            self.observer.palette.pens.learn(raw.rings, rings)
            self._watcher.reader.blank.learn(raw, pawns, rings)
