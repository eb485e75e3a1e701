"""Looks at one game's board become observations: matched to the players, and compared with earlier looks."""

from collections.abc import Mapping, Sequence

import numpy as np

from vision.locating.reference import Reference
from vision.observations import BoardObservation
from vision.pieces.changes import InkChanges, SpaceAppearances, TopAppearances
from vision.pieces.palette import Palette
from vision.pieces.reading import Look


class Observer:
    def __init__(self, reference: Reference, pawn_colours: Sequence[str], pen_colours: Sequence[str]) -> None:
        self.palette = Palette(pawn_colours, pen_colours)
        self.look: Look | None = None
        """The latest."""
        self.observation: BoardObservation | None = None
        self._learned_from: Look | None = None
        self._spaces = SpaceAppearances(reference)
        self._top = TopAppearances(reference)
        self._ink = InkChanges(reference)

    def observe(self, look: Look, *, inking: bool) -> BoardObservation:
        """New ink is measured only while the players are `inking`."""
        if look is self.look and self.observation:
            return self.observation
        palette = self.palette
        top_appearance, top_clutter = self._top.of(look)
        appearance, pawns = self._spaces.of(look), palette.pawns.chances(look.pawns)
        if earlier := self.observation:
            # Noise differs from one look to the next, and averages out.
            same = (appearance == earlier.appearance) & ~look.covered
            pawns[same] = (pawns[same] + earlier.pawns[same]) / 2
        self.look = look
        self.observation = BoardObservation(
            pawns=pawns,
            on_top=palette.pawns.chances(look.on_top),
            rings=look.rings.present,
            pens=palette.pens.fit(look.rings),
            known_pens=frozenset(palette.pens.learned),
            ink=self._ink.of(look) if inking else np.zeros(len(look.covered)),
            appearance=appearance,
            top_appearance=top_appearance,
            top_clutter=top_clutter,
            covered=look.covered,
            outside=look.outside,
            occluded=look.occluded,
            untidy=look.astray | look.toppled,
            toppled=look.toppled,
        )
        return self.observation

    def learn(self, pawns: Mapping[int, int], rings: Mapping[int, int]) -> None:
        """The latest look shows these players' pawns and rings on these spaces, and so this table's colours."""
        if self.look and self.look is not self._learned_from:
            self._learned_from = self.look
            self.palette.pawns.learn(self.look.pawns, pawns)
            self.palette.pens.learn(self.look.rings, rings)
