"""Note everything that a referee is told, in order. A referee that is told the same again rules the same."""

import io
import zlib
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from companion.referee.referee import Start
from companion.rules.terms import Player
from vision.observations import BoardObservation, CardObservation, Observation, PileObservation

_MOST_BYTES, _BYTES_OF_A_STEP = 16 * 2**20, 200
"""The journal's limit, which is enough for hours, and the size of one step. A journal that outgrows it is dropped."""
_LARGEST_READING = 2**20


class _Step(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Saw(_Step, frozen=True):
    """One observation. `board` and `card` are indices into the journal's readings."""

    t: float
    board: int | None
    card: int | None
    pile: tuple[bool, bool, bool]
    patched: bool
    is_slow: bool


class LostSight(_Step, frozen=True):
    card: int | None


class ChangedSheet(_Step, frozen=True):
    pass


class Tapped(_Step, frozen=True):
    """A tap, as a range of entries in the game's log."""

    first: int
    stop: int
    answered: bool


class Left(_Step, frozen=True):
    """The pawns stand like this, and are to be put where the game has them."""

    pawns: dict[int, Player]
    top: dict[Player, int]


Step = Saw | LostSight | ChangedSheet | Tapped | Left


def _array_bytes(array: Any) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def _array(_type: type, data: bytes) -> Any:
    return np.load(io.BytesIO(data))


class StoredJournal(msgspec.Struct):
    """A journal as it is stored."""

    start: Start
    version: int
    """How many entries the game had when the referee began."""
    steps: list[Step] = []
    readings: list[bytes] = []


class Journal:
    def __init__(self, start: Start, version: int) -> None:
        self.pages: StoredJournal | None = StoredJournal(start, version)
        self._size = 0
        self._latest: dict[type, tuple[object, int]] = {}

    def add(self, step: Step) -> None:
        if self.pages is None or (isinstance(step, LostSight) and self.pages.steps[-1:] == [step]):
            return
        self.pages.steps.append(step)
        self._size += _BYTES_OF_A_STEP
        if self._size > _MOST_BYTES:
            self.pages = None

    def index(self, reading: BoardObservation | CardObservation | None) -> int | None:
        if reading is None or self.pages is None:
            return None
        latest, index = self._latest.get(type(reading), (None, 0))
        if latest is not reading:
            bare = replace(reading, picture=None) if isinstance(reading, CardObservation) else reading
            self.pages.readings.append(zlib.compress(msgspec.msgpack.encode(bare, enc_hook=_array_bytes), 1))
            self._size, index = self._size + len(self.pages.readings[-1]), len(self.pages.readings) - 1
            self._latest[type(reading)] = reading, index
        return index

    def saw(self, observation: Observation, *, is_slow: bool) -> None:
        pile = observation.pile
        indices = self.index(observation.board), self.index(pile.card)
        self.add(
            Saw(float(observation.t), *indices, (pile.in_view, pile.gone, pile.bare), observation.patched, is_slow)
        )


class ReadingDecoder:
    """Decodes a journal's readings.

    Like the camera, it returns the same object for as long as a reading is unchanged.
    """

    def __init__(self, pages: StoredJournal) -> None:
        self._readings = pages.readings
        self._latest: dict[type, tuple[int, Any]] = {}

    def _reading(self, shape: type, index: int | None) -> Any:
        if index is None:
            return None
        if self._latest.get(shape, (None,))[0] != index:
            data = zlib.decompressobj().decompress(self._readings[index], _LARGEST_READING)
            self._latest[shape] = index, msgspec.msgpack.decode(data, type=shape, dec_hook=_array)
        return self._latest[shape][1]

    def pile(self, card: int | None, *flags: bool) -> PileObservation:
        return PileObservation(self._reading(CardObservation, card), *flags)

    def observation(self, step: Saw) -> Observation:
        board = self._reading(BoardObservation, step.board)
        return Observation(step.t, board, self.pile(step.card, *step.pile), step.patched)
