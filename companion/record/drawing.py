"""Draw positions as SVG, for the page and the report. The same game always gives the same markup."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from calibration.boards.board import Board
from companion import words
from companion.game import events as ev
from companion.game.game import Game
from companion.game.history import History
from companion.rules.moves import Chain
from companion.rules.terms import SUPPLY, TOP, Kind, Place, Player, Verdict
from companion.words import calls, checks, rulings, story
from companion.words.names import Names, kind_name, place_name
from vision.types import Array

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
"""Each player's colour, and a text colour that is legible on it."""
TEMPLATE_NAMES: dict[str, object] = {
    "_": words._,
    "ngettext": words.ngettext,
    "language": words.language.get,
    "rulings": rulings,
    "calls": calls,
    "checks": checks,
    "kind_name": kind_name,
    "place_name": place_name,
    "KINDS": list(Kind),
    "PAINT": PAINT,
    "ARROWS": {"right": "#2fdc70", "wrong": "#ff4d63", "way": "#ffe14d", "made": "#fff"},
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
_MARGIN, _LEAST_VIEW = 95, 400
_ARROW_GAP, _ARROW_BOW = 46, 90


@dataclass(frozen=True)
class Way:
    """A pawn's way along the track, stopping at each of `stops`."""

    player: Player
    origin: Place
    stops: tuple[Place, ...]
    best: bool = False

    @classmethod
    def of(cls, player: Player, origin: int, chain: Chain, *, best: bool = False) -> "Way":
        return cls(player, origin, tuple(step.to for step in chain), best)

    @property
    def to(self) -> Place:
        return self.stops[-1]


@dataclass(frozen=True)
class Marks:
    """What is drawn over a position."""

    ways: tuple[Way, ...] = ()
    """The ways that pawns may go. Each ends on a glowing target."""
    reach: tuple[Way, ...] = ()
    """The ways that one tap on their end plays, if not `ways`. They are not drawn."""
    right: Way | None = None
    """Where a pawn belongs, as a green arrow."""
    played: Way | None = None
    """A wrong move, as a red arrow."""
    made: Way | None = None
    """A move that was made, as a white arrow."""
    dimmed: bool = False
    """The view zooms in on the arrows, and the rest is dimmed."""
    offers: tuple[int, ...] = ()
    """Spaces that may be ringed."""
    alerts: tuple[Place, ...] = ()
    hidden: tuple[int, ...] = ()
    skipped: tuple[int, ...] = ()
    """Taken spaces that a way passes over."""
    unsure: tuple[int, ...] = ()
    picked: Place | None = None
    struck: tuple[int, ...] = ()
    """Rings that are on the paper and do not count."""
    wanted: tuple[Place, ...] = ()
    """Places on which a pawn is still to be put."""
    ticked: tuple[int, ...] = ()
    """Spaces on which the camera has seen the right pawn."""


def marks_of(move: ev.Move, game: Game) -> Marks:
    """Return the marks for a move. For an illegal one, they show what should have happened in the `game` before it."""
    if move.verdict is not Verdict.ILLEGAL:
        return Marks(made=Way(move.player, move.origin, move.path if move.path[-1:] == (move.to,) else (move.to,)))
    played, gift = Way(move.player, move.origin, (move.to,)), game.position.gift
    if move.expected is None:
        return Marks(played=played, alerts=(gift.space,) if gift else ())
    return Marks(right=Way(move.player, move.origin, move.path or (move.expected,)), played=played)


def _render(name: str, **values: object) -> Markup:
    return Markup(templates.get_template(name).render(**values))


def symbols_svg() -> Markup:
    """Return the SVG symbols that a page needs once: the four kinds, a pawn, and so on."""
    return _render("symbols.svg")


def card_svg(board: Board, picture: str) -> Markup:
    """Return what `board_svg` needs once on a page: the board's picture, at this address."""
    return _render("card.svg", picture=picture, size=np.round(np.array(board.size) * _UNIT / board.pitch, 1))


def _track_between(origin: Place, to: Place, goal: int) -> list[Place]:
    start, stop = (goal + 1 if place == TOP else place for place in (origin, to))
    step = 1 if stop > start else -1
    return [*(space for space in range(start + step, stop, step) if space <= goal), to]


def _path(points: Iterable[Array]) -> str:
    return "M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in points)


def _ends(way: Way, where: dict[Place, Array]) -> list[Array]:
    return [where[place] for place in dict.fromkeys((way.origin, way.to))]


def _arrow(start: Array, stop: Array, bow: float) -> str:
    """Return an SVG path that curves from beside one place to beside the other."""
    across = (stop - start)[::-1] * (1, -1) / np.linalg.norm(stop - start)
    bend = (start + stop) / 2 + bow * across
    start, stop = (end + _ARROW_GAP * (bend - end) / np.linalg.norm(bend - end) for end in (start, stop))
    return "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *bend, *stop)


def _arrows(marks: Marks, where: dict[Place, Array], *, on_a_photo: bool) -> list[tuple[str, str]]:
    """Return each arrow's path and style."""
    ways = [(way, "way") for way in marks.ways if on_a_photo]
    ways += [
        (way, look) for way, look in ((marks.made, "made"), (marks.right, "right"), (marks.played, "wrong")) if way
    ]
    return [
        (_arrow(ends[0], ends[1], -_ARROW_BOW if look == "wrong" else _ARROW_BOW), look)
        for way, look in ways
        if len(ends := _ends(way, where)) == 2
    ]


def _supply(xy: Array, down: Array) -> Array:
    """Return a place for the supply: beside the start, and as far from every other space as it can be."""
    angles = np.linspace(0, 6.3, 17)
    around = xy[0] + _UNIT * 1.1 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return max(around, key=lambda p: float(np.sort(np.linalg.norm(xy - p, axis=1))[1] - 0.3 * abs((p - xy[0]) @ down)))


def _points(way: Way, where: dict[Place, Array]) -> list[Array]:
    places, count = [way.origin], len(where.keys() - {TOP, SUPPLY})
    for stop in way.stops:
        places += _track_between(places[-1], stop, count - 1 if stop == TOP else count)
    return [where[place] for place in places]


def _whole_view(where: dict[Place, Array], card: Array) -> Array:
    """Return the corners of the view of the track and the supply. It goes to each edge of the `card` that is near."""
    track = np.array([point for place, point in where.items() if place != SUPPLY])
    view = np.array([track.min(axis=0) - _MARGIN, track.max(axis=0) + _MARGIN])
    edges = np.sort(card, axis=0)
    low, high = np.where((view - edges) * [[1], [-1]] < _MARGIN, edges, view)
    return np.array([np.minimum(low, where[SUPPLY] - _UNIT / 2), np.maximum(high, where[SUPPLY] + _UNIT / 2)])


def _view_box(shown: list[Array], whole: Array) -> list[int]:
    """Return an SVG view box around these points. It lies within the `whole` view, and has its proportions."""
    low, high = (np.min(shown, axis=0) - _MARGIN, np.max(shown, axis=0) + _MARGIN) if shown else whole
    full = whole[1] - whole[0]
    size = full * min(1, max(*(high - low) / full, _LEAST_VIEW / full.min()))
    return [round(value) for value in (*np.clip((low + high - size) / 2, whole[0], whole[1] - size), *size)]


def board_svg(
    board: Board,
    game: Game,
    names: Names,
    marks: Marks,
    *,
    tappable: bool = False,
    numbered: bool = False,
    owners: bool = True,
    focus: Marks | None = None,
    turns: int = 0,
    photo: str | None = None,
    pawns: bool = True,
) -> Markup:
    """Draw the cake with the game on it, turned clockwise by so many quarter `turns`.

    With `owners`, each ring bears its owner's initial. The view holds the whole way of each arrow of `focus`.
    `photo` is the address of a straightened picture to draw on. It may show the `pawns` well enough by itself.
    """
    scale, standing = _UNIT / board.pitch, game.standing
    spin = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), turns % 4)
    xy, top = board.spaces_xy * scale @ spin, np.array(board.layout.top) * scale @ spin
    where: dict[Place, Array] = {TOP: top.mean(axis=0), SUPPLY: _supply(xy, spin[1]), **dict(enumerate(xy, 1))}
    points, focus = partial(_points, where=where), marks if marks.dimmed else focus or Marks()
    shown = [point for way in (focus.right, focus.played, focus.made) if way for point in points(way)]
    whole = _whole_view(where, np.array([(0, 0), board.size]) * scale @ spin)
    finished = [player for player in standing.players for _ in range(standing.top.get(player, 0))]
    step = min(72, np.ptp(top @ spin[0]) / max(len(finished), 1))
    dotted = [*marks.ways, *([marks.right] if marks.right and marks.played else [])]
    return _render(
        "board.svg",
        view=_view_box(shown + [where[place] for place in focus.alerts], whole),
        angle=90 * (turns % 4),
        where={place: point.round().astype(int).tolist() for place, point in where.items()},
        top=_path(top) + "Z",
        finished=[
            (p, (where[TOP] + spin[0] * step * (i - (len(finished) - 1) / 2)).round()) for i, p in enumerate(finished)
        ],
        game=game,
        standing=standing,
        names=names,
        pens={seat.colour: seat.pen for seat in names.setup.seats},
        marks=marks,
        dotted=[_path(points(way)) for way in dotted],
        photo=photo,
        photo_size=np.round(np.array(board.size) * scale, 1),
        pawns=pawns,
        owners=owners,
        arrows=_arrows(marks, where, on_a_photo=bool(photo)),
        tappable=tappable,
        numbered=numbered,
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
