"""What the referee has to say about itself: what it cannot see, and what it therefore cannot check."""

from dataclasses import dataclass

import numpy as np

from companion.game import events as ev
from companion.game.setup import Drawing
from companion.live.pipeline import Pipeline
from companion.live.table import Table
from companion.words import _, calls, error_text
from companion.words.advice import trouble_text
from companion.words.names import Names
from vision.locating.watcher import Visibility


def _of_camera(pipeline: Pipeline, names: Names) -> list[str]:
    game, palette, reading = pipeline.match.game, pipeline.referee.palette, pipeline.referee.reading
    players = [names(player) for player in game.position.players]
    lines = [trouble_text(trouble) for trouble in pipeline.outlook.troubles]
    if game.drawing is Drawing.POINTED and (why := pipeline.cards.ignored or (pipeline.pile.gone and "hidden")):
        lines += [calls.unread(why)] if why != "hidden" or not game.deck.shuffle_due else []
    for a, b in palette.pawns.alike():
        text = _(
            "The pawns of %(one)s and %(other)s look alike. Swap one set if you can.", one=players[a], other=players[b]
        )
        lines.append(text)
    for a, b in palette.pens.alike() if game.ring_turn else ():
        text = _(
            "The pens of %(one)s and %(other)s look alike, so I go by whose turn it is.",
            one=players[a],
            other=players[b],
        )
        lines.append(text)
    if reading and any(reading.look.toppled[space - 1] for space in game.standing.pawns):
        lines.append(_("A pawn has fallen over. Please stand it up again."))
    return lines


@dataclass(frozen=True)
class Notes:
    filming: bool
    sees_card: bool
    fresh_sheet: bool
    hidden: tuple[int, ...]
    """Spaces that are covered, out of the picture or lost in glare."""
    lines: tuple[str, ...]
    """The most pressing first."""

    @classmethod
    def of(cls, table: Table, pipeline: Pipeline) -> "Notes":
        match, filming = pipeline.match, table.feed.state == "live"
        game, look, lines = match.game, pipeline.last_look if filming else None, []
        sees_card = filming and pipeline.view.visibility is not Visibility.LOST
        covered = (np.flatnonzero(look.covered) + 1).tolist() if look and sees_card else []
        if table.fault:
            lines.append(error_text(table.fault))
        if game.row and isinstance(card := game.row[-1], ev.Unread):
            lines.append(calls.unread(card.why))
        if not game.over:
            lines += _of_camera(pipeline, Names(match.setup)) if filming else []
            lines += calls.weakened(game, len(covered))
        fresh = look is not None and pipeline.referee.ink.is_fresh_sheet(match.inked, look)
        if match.setup.ghosts and not game.position.rings and not fresh:
            lines.append(_("First lay down a fresh sheet, or wipe the laminate."))
        hidden = tuple(sorted({*covered, *(pipeline.outlook.glare if sees_card else ())}))
        return cls(filming, sees_card, fresh, hidden, tuple(lines))
