"""Who sits at a table, and what they tend to do."""

from dataclasses import dataclass, field

from tools.studio.paint import Rng

HABITS = {
    "card laid after the move": 0.1,
    "card kept out of view": 0.015,
    "pile straightened": 0.15,
    "hand over the board while the card is turned": 0.4,
    "thinks with a hand over the board": 0.06,
    "thinks after drawing, hands off": 0.06,
    "finger on a pawn tried elsewhere": 0.12,
    "hops along, counting": 0.15,
    "another pawn tried first": 0.08,
    "rest on the goal": 0.6,
    "pawn brushed by a sleeve": 0.07,
    "pawn parked": 0.06,
    "pawn held in the hand": 0.06,
    "pawn toppled": 0.04,
    "third pawn shown on top": 0.1,
    "next player does not wait": 0.3,
    "next card is ready at once": 0.3,
    "late card takes a while": 0.4,
    "chain without letting go": 0.7,
    "rings drawn in one go": 0.4,
    "smudge": 0.5,
    "gift's card drawn before the pawn is moved": 0.4,
    "next card drawn before the pawn is moved": 0.04,
    "somebody fiddles with a pawn": 0.02,
    "pawn lifted on its way back": 0.4,
    "card drawn anew after a slip": 0.4,
    "slip mended after the next card": 0.25,
    "a break for cake": 0.02,
    "somebody stands in front of the camera": 0.01,
}
"""The most that each happens, for each time that it could. A table has a habit or not, and then at any lesser rate."""
HELD_OUT = {
    "held out: the top card is picked up and laid back anyhow": 0.06,
    "held out: a sleeve sweeps two pawns aside": 0.04,
    "held out: a spare pawn marks the target": 0.06,
}
"""Habits that the referee's model has no row for, and that are left out when it is fitted."""
SLIPS = {
    "wrong kind": 0.07,
    "skipped space": 0.05,
    "wrong direction": 0.12,
    "forgotten gift": 0.1,
    "gift with the wrong pawn": 0.03,
    "out of turn": 0.02,
    "wrong fall": 0.05,
    "wrong step onto the top": 0.1,
    "any other space": 0.015,
}
_HAS_HABIT = 0.65
_ALWAYS_LATE = 0.15
"""The share of players who mostly lay their card after the move."""


@dataclass(frozen=True)
class Custom:
    """How a table lays its cards, and which `deck` it chose."""

    deck: str | None
    pinches: float = 0.0
    points: float = 0.0
    contrary: bool = False
    """The card is always laid down, and pointed, by another corner."""
    odd_one_out: bool = False
    """One player passes the card to the other hand."""
    regrips: float = 0.0
    """The share of cards that are laid down by another corner than the chosen one."""


CUSTOMS = {
    "seen: pinches": Custom("seen", pinches=1),
    "seen: points": Custom("seen", points=1),
    "seen: both": Custom("seen", pinches=1, points=1),
    "seen: neither": Custom("seen"),
    "seen: always another corner": Custom("seen", pinches=1, points=1, contrary=True),
    "seen: all but one pinch": Custom("seen", pinches=1, odd_one_out=True),
    "seen: one in seven by another corner": Custom("seen", pinches=1, regrips=1 / 7),
    "pointed: both": Custom("pointed", pinches=1, points=1),
    "pointed: points": Custom("pointed", points=1),
    "pointed: forgets one in seven": Custom("pointed", pinches=1, points=6 / 7),
    "pointed: never points": Custom("pointed", pinches=1),
    "no deck": Custom(None),
}


@dataclass
class Family:
    custom: str
    players: tuple[str, ...]
    rates: dict[str, float]
    late: dict[str, float] = field(default_factory=dict)
    pace: float = 1.0
    """How long this table takes over everything."""
    lets_stand: float = 0.15
    """The share of slips that nobody mends."""

    @classmethod
    def drawn(cls, rng: Rng, custom: str, *, held_out: bool = False) -> "Family":
        players = ("red", "blue", "green", "yellow")[: rng.integers(2, 5)]
        rates = {name: rng.uniform(0, most) * (rng.random() < _HAS_HABIT) for name, most in HABITS.items()}
        rates |= {name: rng.uniform(0.1, 1) * most for name, most in SLIPS.items()}
        rates |= {name: rng.uniform(0.25, 1) * most * held_out for name, most in HELD_OUT.items()}
        usual = rates["card laid after the move"]
        late = {player: rng.uniform(0.5, 0.95) if rng.random() < _ALWAYS_LATE else usual for player in players}
        return cls(custom, players, rates, late, rng.uniform(0.8, 1.5), rng.uniform(0, 0.25))
