"""What the camera tells the referee: chances and times, with no pixels to interpret and no decisions.

Spaces are indexed from 0, players by their seat, and kinds as in `common.names.KIND_NAMES`.
"""

from dataclasses import dataclass

from vision.types import Array, Image

UNSEEN = -1
"""The appearance of something that is covered."""
ONE_STROKE = 1
"""The unit of `BoardObservation.ink`. With less, nothing has been drawn."""


@dataclass(frozen=True, eq=False)
class BoardObservation:
    """One reading of a board that lies still."""

    pawns: Array
    """(spaces, 1 + players): the chance of no pawn, then of each player's."""
    on_top: Array
    """The same probabilities for each pawn on top, as (pawns on top, 1 + players)."""
    rings: Array
    """For each space, the chance of a ring."""
    pens: Array
    """(spaces, players): how well the ink there suits each player's pen, from 0 to about 1."""
    known_pens: frozenset[int]
    """The players whose pens have been seen at this table."""
    ink: Array
    """For each space, how much darker it is than at its cleanest. One stroke is about 1."""
    appearance: Array
    """For each space, a number that is the same whenever the space looks the same."""
    top_appearance: int
    top_clutter: int
    """Rises when something new stands on top, and falls back when it has gone."""
    covered: Array
    """For each space, whether a hand or a thing lies on it or beside it, or it is outside."""
    outside: Array
    """For each space, whether it is out of the picture or burnt out by glare."""
    occluded: Array
    """For each space, the chance that a pawn, a hand or glare hides most of it."""
    untidy: Array
    """For each space, whether a pawn lies toppled near it or stands half on it."""
    toppled: Array
    """For each space, whether a pawn lies toppled near it."""


@dataclass(frozen=True, eq=False)
class CardObservation:
    """A card that lies on the pile differently from the one before. It may be that same card, moved."""

    kinds: Array
    """(corners, kinds): the chance that each corner shows each kind."""
    pinch: Array
    """For each corner, the likelihood ratio that the card was held there, against its being held anywhere."""
    pointing: Array
    """For each corner, the likelihood ratio that it was turned to the cake."""
    same: float
    """The likelihood ratio of what was seen if the card before it has only moved, against a new card."""
    since: float
    """When the pile was last seen without it."""
    t: float
    picture: Image | None = None
    xy: Array | None = None
    """The corners on the canvas, which goes on over the table."""
    is_clear: bool = True
    """If not, it may be no card at all, but fingers and corners of other cards."""
    fingertip: Array | None = None
    """The same as `pinch`, sharpened by where the fingertip seems to be. That holds only at some tables."""


@dataclass(frozen=True)
class PileObservation:
    card: CardObservation | None = None
    """The latest card. It stays the same object until there is another."""
    in_view: bool = False
    """Whether it is known that nothing has been laid since."""
    gone: bool = False
    """No card has been seen there for a while, though the place lies still."""
    bare: bool = False
    """The pile is gone, and its place looks as it did before the first card."""


@dataclass(frozen=True)
class Observation:
    t: float
    board: BoardObservation | None
    """None while the board moves or a hand is over it; the same object while nothing is read anew."""
    pile: PileObservation = PileObservation()
    patched: bool = False
    """The frame is pieced together after damage, and may show a pawn twice."""
