"""What the referee has to say about itself: what it cannot see, and what it therefore cannot check."""

from dataclasses import dataclass

import numpy as np

from companion.game import events as ev
from companion.live.session import Session
from companion.pipeline.pipeline import Pipeline
from companion.referee.cues import Footing
from companion.referee.rings import is_fresh_sheet
from companion.words import _, calls, error_text
from companion.words.advice import trouble_text
from companion.words.names import Names
from vision.locating.advice import Trouble
from vision.locating.watcher import Visibility


def _of_camera(pipeline: Pipeline, names: Names) -> list[str]:
    game, palette, raw = pipeline.match.game, pipeline.perception.observer.palette, pipeline.perception.observer.raw
    players = [names(player) for player in game.position.players]
    # Missing rings are told with or without a camera.
    lines = [
        trouble_text(trouble) for trouble in pipeline.perception.health.troubles if trouble is not Trouble.RINGS_MISSING
    ]
    if pipeline.perception.pile.gone and not (pipeline.perception.pile.bare or game.deck.shuffle_due):
        lines.append(calls.unread("hidden"))
    for a, b in palette.pawns.alike():
        text = _(
            "The pawns of %(one)s and %(other)s look alike. Swap one set if you can.", one=players[a], other=players[b]
        )
        lines.append(text)
    if game.ring_turn and pipeline.setup_check and (card := pipeline.setup_check.card) and not game.position.rings:
        lines.append(_("I can read your cards.") if card.is_clear else calls.unread("unclear"))
    for a, b in palette.pens.alike() if game.ring_turn and not pipeline.match.setup.screen_rings else ():
        text = _(
            "The pens of %(one)s and %(other)s look alike, so I go by whose turn it is.",
            one=players[a],
            other=players[b],
        )
        lines.append(text)
    if raw and any(raw.toppled[space - 1] for space in game.standing.pawns):
        lines.append(_("A pawn has fallen over. Please stand it up again."))
    return lines


def _of_game(pipeline: Pipeline, covered: int, *, filming: bool, fresh_sheet: bool) -> list[str]:
    game, setup, lines = pipeline.match.game, pipeline.match.setup, []
    if game.row and isinstance(card := game.row[-1], ev.Unread) and card.why not in (Footing.LEARNING, Footing.UNABLE):
        lines.append(calls.unread(card.why))
    if not game.over:
        lines += _of_camera(pipeline, Names(setup)) if filming else []
        lines += calls.weakened(game, covered)
    if setup.ghosts and not (game.position.rings or fresh_sheet or setup.screen_rings):
        lines.append(_("First lay down a fresh sheet, or wipe the laminate."))
    return lines


@dataclass(frozen=True)
class Notes:
    filming: bool
    sees_board: bool
    fresh_sheet: bool
    hidden: tuple[int, ...]
    """Spaces that are covered, out of the picture or lost in glare."""
    lines: tuple[str, ...]
    """The notes for the screen, the most pressing first."""
    footing: Footing | None

    @classmethod
    def of(cls, session: Session, pipeline: Pipeline) -> "Notes":
        match, filming = pipeline.match, session.feed.state == "live"
        game, raw = match.game, pipeline.perception.observer.raw if filming else None
        sees_board = filming and pipeline.perception.view.visibility is not Visibility.LOST
        covered = (np.flatnonzero(raw.covered) + 1).tolist() if raw and sees_board else []
        fresh = filming and (board := pipeline.referee.board) is not None and is_fresh_sheet(match.inked, board)
        lines = [error_text(session.fault)] if session.fault else []
        lines += _of_game(pipeline, len(covered), filming=filming, fresh_sheet=fresh)
        hidden = tuple(sorted({*covered, *(pipeline.perception.health.glare if sees_board else ())}))
        footing = pipeline.referee.footing if filming and not (game.ring_turn or game.over) else None
        return cls(filming, sees_board, fresh, hidden, tuple(lines), footing)
