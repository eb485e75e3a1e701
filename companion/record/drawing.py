"""Positions as SVG, for the page and the report. Pure: the same game gives the same markup."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from calibration import symbols
from calibration.board import Board
from companion import words
from companion.referee import events as ev
from companion.referee.game import Game, History
from companion.rules.moves import target
from companion.rules.terms import SUPPLY, TOP, Kind, Place, Verdict
from companion.words import rulings, story
from companion.words.names import Names, kind_name, place_name

PAINT = {
    "red": ("#cf2237", "#fff"),
    "orange": ("#f58220", "#1c1018"),
    "yellow": ("#f6cf1b", "#1c1018"),
    "green": ("#147d3d", "#fff"),
    "blue": ("#1f5fd0", "#fff"),
    "purple": ("#7b3fb8", "#fff"),
    "pink": ("#f78fc0", "#1c1018"),
    "brown": ("#7a4a24", "#fff"),
    "black": ("#1d1d22", "#fff"),
    "white": ("#fff", "#1c1018"),
}
"""Each colour, and one that is legible on it."""
TEMPLATE_NAMES: dict[str, object] = {
    "_": words._,
    "ngettext": words.ngettext,
    "language": words.language.get,
    "rulings": rulings,
    "kind_name": kind_name,
    "place_name": place_name,
    "KINDS": list(Kind),
    "PAINT": PAINT,
}
templates = Environment(
    loader=PackageLoader("companion.record"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(TEMPLATE_NAMES)
_UNIT = 100
"""Drawing units between spaces."""


@dataclass(frozen=True)
class Arrow:
    origin: int
    to: Place
    style: str
    """One of "move", "wrong" and "target"."""


def arrows_of(move: ev.Move) -> list[Arrow]:
    if move.verdict is not Verdict.ILLEGAL:
        return [Arrow(move.origin, move.to, "move")]
    right = [] if move.expected is None else [Arrow(move.origin, move.expected, "target")]
    return [Arrow(move.origin, move.to, "wrong"), *right]


def targets(game: Game, kinds: Iterable[Kind]) -> list[Arrow]:
    position = game.position
    steps = [(origin, target(position, origin, kind)) for origin in position.movable() for kind in kinds]
    return [Arrow(origin, step.to, "target") for origin, step in steps if step]


def _render(name: str, **values: object) -> Markup:
    return Markup(templates.get_template(name).render(**values))


def symbols_svg() -> Markup:
    """Definitions that every other drawing refers to; once in each page."""
    drawings = {
        kind: [(" ".join(f"{x:.2f},{y:.2f}" for x, y in outline), fill) for outline, fill in symbols.shapes(kind)]
        for kind in Kind
    }
    return _render("symbols.svg", drawings=drawings, ink=symbols.INK)


def board_svg(
    board: Board,
    game: Game,
    names: Names,
    *,
    arrows: Iterable[Arrow] = (),
    spots: Iterable[Place] = (),
    alerts: Iterable[int] = (),
    tappable: bool = False,
) -> Markup:
    """A transparent sheet to lay over the card. `spots` are places to go to, `alerts` spaces to look at."""
    scale = _UNIT / board.pitch
    xy, top = board.spaces_xy * scale, np.array(board.layout.top) * scale
    outwards = (xy[0] - xy[1]) / max(np.linalg.norm(xy[0] - xy[1]), 1)
    size = np.array(board.size) * scale
    where: dict[Place, np.ndarray] = {TOP: top.mean(axis=0), SUPPLY: np.clip(xy[0] + 95 * outwards, 18, size - 18)}
    where.update(enumerate(xy, 1))

    def path(arrow: Arrow) -> str:
        start, end = where[arrow.origin], where[arrow.to]
        length = max(float(np.linalg.norm(end - start)), 1)
        along = (end - start) / length
        bend = (start + end) / 2 + np.array([along[1], -along[0]]) * min(0.3 * length + 20, 90) * (
            -1 if arrow.style == "wrong" else 1
        )
        start, end = (p + 36 * (bend - p) / max(np.linalg.norm(bend - p), 1) for p in (start, end))
        return "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *bend, *end)

    table = game.table
    finished = [player for player in table.players for _ in range(table.top.get(player, 0))]
    step = min(80, np.ptp(top[:, 0]) / max(len(finished), 1))
    return _render(
        "board.svg",
        size=size.round(),
        where={place: point.round().astype(int).tolist() for place, point in where.items()},
        top=" ".join(f"{x:.0f},{y:.0f}" for x, y in top),
        finished=[(player, round((i - (len(finished) - 1) / 2) * step)) for i, player in enumerate(finished)],
        game=game,
        table=table,
        names=names,
        pens={seat.colour: seat.pen for seat in names.setup.seats},
        arrows=[(arrow.style, path(arrow)) for arrow in arrows],
        spots=set(spots),
        alerts=set(alerts),
        tappable=tappable,
    )


def race_svg(history: History, names: Names) -> Markup:
    curves = story.race(history)
    lines = {
        player: " ".join(
            f"{10 + 520 * i / max(len(curve) - 1, 1):.0f},{190 - 170 * v:.0f}" for i, v in enumerate(curve)
        )
        for player, curve in curves.items()
    }
    return _render("race.svg", lines=lines, ends={p: round(190 - 170 * c[-1]) for p, c in curves.items()}, names=names)
