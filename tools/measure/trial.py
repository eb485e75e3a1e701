"""One seed's card, players and random numbers."""

from functools import cached_property
from pathlib import Path

import numpy as np

from calibration.boards.board import Board
from calibration.boards.layout import parse_layout
from tools.studio import artwork, illustration
from tools.studio.glyphs import IconShelf

_COLOURS = ("red", "blue", "green", "yellow", "purple", "black", "orange")
_NOT_TRAINING = 77


def board_of(card: artwork.Card) -> Board:
    return Board(parse_layout(card.description("invented").encode(), "invented"), card.picture)


class Trial:
    def __init__(
        self,
        seed: int,
        shelf: IconShelf | None = None,
        keep: Path | None = None,
        *,
        illustrated: bool = False,
        twist: str | None = None,
    ) -> None:
        self.twist = twist
        self.seed, self.keep, self.shelf, self.illustrated = seed, keep, shelf, illustrated
        self.rng = np.random.default_rng([seed, _NOT_TRAINING])
        self.players = [str(colour) for colour in self.rng.choice(_COLOURS, 2 + seed % 3, replace=False)]

    @cached_property
    def card(self) -> artwork.Card:
        """Every fifth is a grey photocopy."""
        if self.illustrated:
            card = illustration.illustrate(self.rng, 80, shelf=self.shelf, crowded=self.twist == "crowded")
        else:
            card = artwork.invent(self.rng, 80, shelf=self.shelf)
        if self.seed % 5 == 4:
            card.picture = artwork.photocopy(self.rng, card.picture)
        return card

    def note(self, text: object) -> None:
        print(f"  seed {self.seed}: {text}", flush=True)
