"""Turn readings of one game's board into observations: matched to the players, and compared with earlier ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from vision.locating.reference import Reference
from vision.observations import BoardObservation
from vision.pieces.changes import InkChanges, SpaceAppearances, TopAppearances
from vision.pieces.palette import Palette
from vision.pieces.reading import RawReading


class Observer:
    def __init__(self, reference: Reference, pawn_colours: Sequence[str], pen_colours: Sequence[str]) -> None:
        self.palette = Palette(pawn_colours, pen_colours)
        self.raw: RawReading | None = None
        """The latest reading."""
        self.observation: BoardObservation | None = None
        self._spaces = SpaceAppearances(reference)
        self._top = TopAppearances(reference)
        self._ink = InkChanges(reference)

    def observe(self, raw: RawReading, *, inking: bool, inked: Collection[int] | None = None) -> BoardObservation:
        """Return the observation for a reading. New ink is measured only while the players are `inking`.

        Once the `inked` spaces are known, something flat on any other is a token and no scribble.
        """
        if raw is self.raw and self.observation:
            return self.observation
        palette = self.palette
        top_appearance, top_clutter = self._top.of(raw)
        tokens = 0 if inked is None else raw.flat_pawns * ~np.isin(np.arange(len(raw.covered)), list(inked))
        appearance = self._spaces.of(raw)
        pawns = palette.pawns.chances(replace(raw.pawns, present=np.minimum(raw.pawns.present + tokens, 1)))
        if earlier := self.observation:
            # Noise differs from one look to the next, and averages out.
            same = (appearance == earlier.appearance) & ~raw.covered
            pawns[same] = (pawns[same] + earlier.pawns[same]) / 2
        self.raw = raw
        self.observation = BoardObservation(
            pawns=pawns,
            on_top=palette.pawns.chances(raw.on_top),
            rings=raw.rings.present,
            pens=palette.pens.fit(raw.rings),
            known_pens=frozenset(palette.pens.learned),
            ink=self._ink.of(raw) if inking else np.zeros(len(raw.covered)),
            appearance=appearance,
            top_appearance=top_appearance,
            top_clutter=top_clutter,
            covered=raw.covered,
            outside=raw.outside,
            occluded=raw.occluded,
            untidy=raw.astray | raw.toppled,
            toppled=raw.toppled,
        )
        return self.observation
