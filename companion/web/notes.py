"""What keeps the referee from checking, as far as somebody at the table can mend it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calibration.editing.missed import watch_of
from companion.live.session import Session
from companion.pipeline.pipeline import Pipeline
from companion.referee.cues import Footing
from companion.words import _, calls, error_text
from companion.words.advice import camera_text, trouble_text
from companion.words.names import Names
from vision.chances import SURE
from vision.locating.advice import Trouble
from vision.locating.watcher import Visibility


def _of_camera(pipeline: Pipeline) -> Iterator[str]:
    game, perception, names = pipeline.match.game, pipeline.perception, Names(pipeline.match.setup)
    palette, raw = perception.observer.palette, perception.observer.raw
    players = [names(player) for player in game.position.players]
    # Missing rings are told with or without a camera.
    yield from (trouble_text(trouble) for trouble in perception.health.troubles if trouble is not Trouble.RINGS_MISSING)
    ghosts = [] if game.position.rings else [space - 1 for space in names.setup.ghosts]
    if ghosts and raw and np.median(raw.rings.present[ghosts]) > SURE:
        yield _("First lay down a fresh sheet, or wipe the laminate.")
    if raw and any(raw.toppled[space - 1] for space in game.standing.pawns):
        yield _("A pawn has fallen over. Please stand it up again.")
    if perception.pile.gone and not (perception.pile.bare or game.deck.shuffle_due):
        yield _("I cannot see the cards. Lay them beside the board.")
    for a, b in palette.pawns.alike():
        yield _(
            "The pawns of %(one)s and %(other)s look alike. Swap one set if you can.", one=players[a], other=players[b]
        )
    if game.ring_turn and pipeline.setup_check and not game.position.rings:
        if (card := pipeline.setup_check.card) and not card.is_clear:
            yield calls.unread("unclear")
        for a, b in palette.pens.alike():
            text = _(
                "The pens of %(one)s and %(other)s look alike, so I go by whose turn it is.",
                one=players[a],
                other=players[b],
            )
            yield text
    if pipeline.referee.footing is Footing.UNABLE:
        yield calls.corner_unknown()


@dataclass(frozen=True)
class Notes:
    filming: bool
    sees_board: bool
    hidden: tuple[int, ...]
    """Spaces that are covered, out of the picture or lost in glare."""
    troubles: tuple[str, ...]
    """The most pressing comes first."""
    lacks_a_space: bool
    """A pawn or a ring stays where the board has no space."""

    @classmethod
    def of(cls, session: Session, pipeline: Pipeline) -> "Notes":
        game, state, health = pipeline.match.game, session.feed.state, pipeline.perception.health
        sees_board = state == "live" and pipeline.perception.view.visibility is not Visibility.LOST
        raw = pipeline.perception.observer.raw if sees_board else None
        covered = (np.flatnonzero(raw.covered) + 1).tolist() if raw else []
        troubles = [error_text(session.fault)] if session.fault else []
        if not game.over:
            troubles += _of_camera(pipeline) if state == "live" else [camera_text(state, None)] * (state != "none")
            troubles += calls.weakened(game)
        hidden = tuple(sorted({*covered, *(health.glare if sees_board else ())}))
        lacks_a_space = not game.over and watch_of(pipeline.match.board).has_seen_one(raw, time.monotonic())
        return cls(state == "live", sees_board, hidden, tuple(troubles), lacks_a_space)
