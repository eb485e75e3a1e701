"""What the referee is told of a party: noisy, late, covered, and sometimes wrong.

The noise is drawn from `noise.json`, which `python -m tools.measure noise` fills with what the product's vision gave
on rendered games, at 10 and at 5 frames a second. Each table gets one game's. An error lasts as long as its space
looks the same.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path

import msgspec
import numpy as np

from tools.simulator.party import Laid, Moment, Party
from tools.studio.glyphs import KINDS
from tools.studio.paint import Array, Rng
from vision.cards import cues
from vision.observations import UNSEEN, BoardObservation, CardObservation, Observation, PileObservation

NOISE_FILE = Path(__file__).with_name("noise.json")
LEGIBLE, HARDLY_LEGIBLE = "cards legible", "cards hardly legible"
_SETTLING, _GONE_AFTER, _STILL_HAND = 0.2, 1.0, 2.0
"""Seconds until a card is read, a pile counts as gone, and the board is read around a hand that lies still."""
_SMUDGE = 0.35
_FINGER_AS_PAWN = 0.1
"""The chance that a finger beside a covered space reads as a pawn."""
_LOST_FOR = 3.0
"""The median of the seconds for which the reader loses the board."""


@dataclass(frozen=True)
class Lost:
    """A frame in which the board is not found."""

    pile: PileObservation


class Pool(msgspec.Struct):
    """Holds the measured probabilities that were worse than `best`, out of `total` measurements."""

    total: int
    best: float
    others: list[float]

    def draw(self, rng: Rng) -> float:
        index = rng.integers(self.total)
        return self.others[index] if index < len(self.others) else self.best


class CardReading(msgspec.Struct, array_like=True):
    """One report of a card. Its corners are counted from the one that was held."""

    kind: float
    """The chance that was given to that corner's true kind."""
    pinch: list[float]
    is_clear: bool
    delay: float
    """Seconds from the hand's leaving to the report."""
    same: float
    fingertip: list[float]


class Noise(msgspec.Struct):
    """The reader's output on one rendered game. Each pool holds the chance that was given to the truth."""

    step: float
    """Seconds between two frames."""
    empty: Pool
    pawn: Pool
    colour: Pool
    on_top: Pool
    no_ring: Pool
    ring: Pool
    pen: Pool
    cards: list[CardReading | None]
    """One for each card that was laid, or None if it was missed."""
    invented: list[CardReading]
    """The reports that came although no card was laid."""
    looks_changed: float
    """The share of spaces that looked otherwise at the next rest, though they held the same."""
    views_lost: float
    """How often the board was lost, for each time that a hand came."""


@cache
def measured() -> list[Noise]:
    return msgspec.json.decode(NOISE_FILE.read_bytes(), type=list[Noise])


def _spread(rng: Rng, right: int, chance: float, size: int) -> Array:
    """What is not given to the truth goes mostly to one rival."""
    chances = np.insert(rng.dirichlet(np.full(size - 1, 0.3)) * (1 - chance), right, chance)
    return np.asarray(chances)


@dataclass(frozen=True)
class _Look:
    number: int
    pawns: Array
    ring: float
    pens: Array


_Read = tuple[Laid, Array]
"""A card, and the chances of its corners' kinds as they were read."""


class Camera:
    def __init__(self, rng: Rng, party: Party) -> None:
        self._rng, self._party, self._players = rng, party, party.table.players
        self._noise, self._numbers = measured()[rng.integers(len(measured()))], count()
        self._readings: dict[object, _Look] = {}
        self._cards = [card for card in self._noise.cards if card]
        self._tops: dict[tuple[str, ...], tuple[int, Array]] = {}
        self._lighting = np.zeros(len(party.layout.kinds), int)
        gaps = np.linalg.norm(party.layout.xy[:, None] - party.layout.xy, axis=2) / party.layout.pitch
        self._beside = [np.flatnonzero(row < 1.2) + 1 for row in gaps]

    @property
    def quality(self) -> str:
        """Whether the reader made out most cards of the game whose noise this is."""
        is_good = sum(card.is_clear for card in self._cards) > len(self._noise.cards) / 2
        return LEGIBLE if is_good else HARDLY_LEGIBLE

    def _pawn(self, player: str | None, present: float) -> Array:
        size, rng = len(self._players), self._rng
        seat = self._players.index(player) if player else int(rng.integers(size))
        return np.array([1 - present, *present * _spread(rng, seat, self._noise.colour.draw(rng), size)])

    def _raw(self, moment: Moment, space: int) -> _Look:
        pawn, ring, noise, rng = moment.pawns.get(space), moment.rings.get(space), self._noise, self._rng
        key = space, pawn, ring, space == moment.smudge, self._lighting[space - 1]
        if key not in self._readings:
            present = noise.pawn.draw(rng) if pawn else 1 - noise.empty.draw(rng)
            inked = noise.ring.draw(rng) if ring else _SMUDGE if space == moment.smudge else 1 - noise.no_ring.draw(rng)
            seat = self._players.index(ring) if ring else int(rng.integers(len(self._players)))
            pens = _spread(rng, seat, noise.pen.draw(rng), len(self._players))
            self._readings[key] = _Look(next(self._numbers), self._pawn(pawn, present), inked, pens)
        return self._readings[key]

    def _top(self, top: tuple[str, ...]) -> tuple[int, Array]:
        if top not in self._tops:
            pawns = [self._pawn(player, self._noise.on_top.draw(self._rng)) for player in top]
            self._tops[top] = next(self._numbers), np.reshape(pawns, (-1, 1 + len(self._players)))
        return self._tops[top]

    def _board(self, moment: Moment) -> BoardObservation:
        rng, spaces = self._rng, np.arange(1, len(self._lighting) + 1)
        self._lighting += rng.random(len(spaces)) < self._noise.looks_changed
        looks = [self._raw(moment, space) for space in spaces.tolist()]
        pawns, numbers = np.array([raw.pawns for raw in looks]), np.array([raw.number for raw in looks])
        covered, untidy = np.isin(spaces, list(moment.covered)), np.zeros(len(spaces), bool)
        if moment.covered and rng.random() < _FINGER_AS_PAWN:
            edge = [s for space in moment.covered for s in self._beside[space - 1] if s not in moment.covered]
            for space in rng.choice(edge, 1) if edge else ():
                pawns[space - 1], numbers[space - 1] = self._pawn(None, rng.uniform(0.3, 0.95)), next(self._numbers)
        if moment.toppled:
            near = self._beside[moment.toppled - 1]
            # A pawn that lies there may be seen on a neighbour, and need not be known for toppled.
            untidy[near - 1], lies_on = rng.random() < 0.85, rng.choice(near)
            for space in {moment.toppled, lies_on} - (moment.pawns.keys() - {moment.toppled}):
                present = rng.uniform(0.3, 0.95) if space == lies_on else rng.uniform(0.02, 0.7)
                pawns[space - 1] = self._pawn(moment.pawns[moment.toppled], present)
                numbers[space - 1] = next(self._numbers)
        top_number, on_top = self._top(moment.top)
        return BoardObservation(
            pawns=pawns,
            on_top=on_top,
            rings=np.array([raw.ring for raw in looks]),
            pens=np.array([raw.pens for raw in looks]),
            known_pens=frozenset(self._players.index(player) for player in list(moment.rings.values())[:-1]),
            ink=3.0 * np.isin(spaces, [*moment.rings, moment.smudge or 0]),
            appearance=np.where(covered, UNSEEN, numbers),
            top_appearance=top_number,
            top_clutter=len(moment.top),
            covered=covered,
            outside=np.zeros(len(spaces), bool),
            occluded=0.7 * np.isin(spaces, list(moment.pawns)),
            untidy=untidy,
            toppled=untidy,
        )

    def _any_card(self) -> CardReading:
        return self._cards[self._rng.integers(len(self._cards))]

    def _card(self, laid: Laid, reading: CardReading, before: _Read | None, since: float, t: float) -> CardObservation:
        """Return the report of a card. Its other corners are read as well as those of any card of this game."""
        rng, angles = self._rng, 90 * np.arange(4) - laid.turn
        rights = [reading.kind, *(self._any_card().kind for _ in range(3))]
        rights = np.roll(rights, laid.held_by or 0).tolist()
        kinds = np.array([_spread(rng, KINDS.index(k), right, 4) for k, right in zip(laid.face, rights, strict=True)])
        pinch, tip = (
            np.ones(4) if laid.held_by is None else np.roll(cue, laid.held_by)
            for cue in (reading.pinch, reading.fingertip)
        )
        same = 0.0
        if before:
            # A new card lands near the old one, and a straightened one stays nearer still.
            shift = abs(rng.normal(0, 0.08 if laid.moved_only else 0.25))
            same = cues.sameness(kinds, angles, before[1], 90 * np.arange(4) - before[0].turn, shift)
        return CardObservation(
            kinds, pinch, cues.pointing(angles), same, since, t, is_clear=reading.is_clear, fingertip=tip
        )

    def _invented(self, laid: Laid, since: float, t: float) -> CardObservation | None:
        """Return a report that no card has caused, as often as the reader gave one."""
        invented = self._noise.invented
        if self._rng.random() >= len(invented) / len(self._noise.cards):
            return None
        reading = invented[self._rng.integers(len(invented))]
        card = self._card(replace(laid, held_by=int(self._rng.integers(4))), reading, None, since, t)
        return replace(card, same=reading.same)

    def _piles(self) -> Generator[PileObservation, tuple[float, float, Moment], None]:
        """Follow the pile. Each frame sends its time, the time since its moment began, and that moment."""
        pile, seen_at, was_hidden = PileObservation(), 0.0, False
        shown: Laid | None = None
        coming: tuple[Laid, CardReading | None] | None = None
        top: _Read | None = None
        while True:
            t, lasted, moment = yield pile
            laid, card = moment.card, None
            if moment.pile_hidden or moment.view_lost:
                pile, was_hidden = PileObservation(pile.card), not moment.view_lost
            elif laid is shown:
                card = self._invented(laid, seen_at, t) if was_hidden and laid else None
                pile = pile if pile.in_view and not card else PileObservation(card or pile.card, in_view=True)
                seen_at, was_hidden = t, False
            elif laid is None and lasted >= _GONE_AFTER:
                pile, shown, top = PileObservation(pile.card, True, True, True), None, None
            elif laid:
                if coming is None or coming[0] is not laid:
                    coming, due = (laid, self._noise.cards[self._rng.integers(len(self._noise.cards))]), t + _SETTLING
                reading = coming[1]
                if t >= due + (reading.delay if reading else 0):
                    card = self._card(laid, reading, top, seen_at, t) if reading else None
                    top = (laid, card.kinds) if card else top
                    pile, shown, seen_at, was_hidden = PileObservation(card or pile.card, in_view=True), laid, t, False

    def observations(self) -> Iterator[Observation | Lost]:
        noise, piles, ended, lost_until, frame = self._noise, self._piles(), 0.0, 0.0, 0
        pile, watched = next(piles), self._party.table.custom != "no deck"
        for moment in self._party.moments:
            began, ended, board = ended, ended + moment.seconds, None
            if moment.board_hidden and self._rng.random() < noise.views_lost / 2:
                lost_until = began + self._rng.lognormal(np.log(_LOST_FOR), 1 / 2)
            # A board is read once it has lain still from one frame to the next.
            still_for = _STILL_HAND if moment.covered else noise.step
            while (t := frame * noise.step) < ended:
                frame += 1
                pile = piles.send((t, t - began, moment)) if watched and t >= lost_until else pile
                if moment.view_lost or t < lost_until:
                    yield Lost(pile)
                    continue
                readable = not moment.board_hidden and t - began >= still_for
                board = board or (self._board(moment) if readable else None)
                yield Observation(t, board, pile)
