"""Training examples for the detector and the matcher: photos of blank or ringed boards and of their decks."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from tools.studio import stage
from tools.studio.camera import Sensor
from tools.studio.glyphs import KINDS, IconShelf
from tools.studio.paint import Array, Rng, heading, stroke
from tools.training import sheets
from vision.networks.planes import DETECTOR_RADIUS, PATCH, PATCH_RADIUS, STRIDE

CROP, MOST, CROPS, PATCHES = 128, 48, 9, 36
_LOOSE = 14
"""Of the patches, those of playing cards."""
CELLS = CROP // STRIDE
VIEW = np.dtype(
    [
        ("picture", "u1", (CROP, CROP, 3)),
        ("masks", "u1", (5, CELLS, CELLS)),  # route, the board's edge, the ledge, the middle of a card, pawns
        ("linked", "u1"),
        # used (-1: partly hidden, 2: under a pawn), x, y, radius, goal, circled, filled, four kinds, up, on the deck,
        # named, topmost, beside the cake
        ("spaces", "f4", (MOST, 17)),
    ]
)
EXAMPLE = np.dtype(
    [
        ("views", VIEW, CROPS),
        ("patches", "u1", (PATCHES, PATCH, PATCH, 3)),
        ("truths", "u1", (PATCHES, 7)),  # four kinds, named, circled, filled
    ]
)
_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


def _placing(rng: Rng, middle: Array, angle: float, scale: float, side: int) -> Array:
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] @ (np.eye(2) + rng.normal(0, 0.05, (2, 2)))
    return np.column_stack([linear, (side - 1) / 2 - linear @ middle])


def _twice_as_fine(picture: Array, place: Array, side: int) -> Array:
    return cv2.warpAffine(picture, place * 2 + [[0, 0, 0.5]] * 2, (2 * side,) * 2, borderMode=cv2.BORDER_REPLICATE)


def _photograph(rng: Rng, fine: Array, pitch: float, overs: list[float]) -> Array:
    """Through a camera whose pixels are one of `overs` times as fine as the result, which is half of `fine`."""
    over = rng.choice(overs)
    # A low camera sees the table foreshortened.
    squashed = over * rng.choice([1, 1, 1, rng.uniform(0.55, 0.9)])
    radiance = cv2.LUT(cv2.resize(fine, None, fx=over / 2, fy=squashed / 2, interpolation=cv2.INTER_AREA), _LINEAR)
    stage.uneven(rng, radiance, pitch * over)
    if rng.random() < 0.1:
        xy = rng.uniform(0, radiance.shape[1::-1])
        radiance += stage.glare(rng, radiance.shape, xy, pitch * over, rng.uniform(0.1, 0.5))[..., None]
    sensor = Sensor.pick(rng, hard=rng.random() < 0.25)
    sensor.blur = min(sensor.blur, max(over * 0.9, 0.7))
    size = fine.shape[1] // 2, fine.shape[0] // 2
    return cv2.resize(
        sensor.expose(rng, radiance), size, interpolation=cv2.INTER_AREA if over > 1 else cv2.INTER_LINEAR
    )


def _middle(rng: Rng, sheet: sheets.Sheet, draw: float) -> tuple[Array, bool]:
    """What a view is of: props and pawns, any decoration, the goals, a pile, or anywhere. Also whether of a pile."""
    layout = sheet.card.layout
    spots = [p.xy for p in sheet.printed] if draw < 0.36 else list(layout.xy[-2:] + sheet.corner)
    if draw < (0.3 if sheet.pawns else 0.14):
        spots = sheet.pawns or [p.xy for p in sheet.printed if p.beside] or spots
    on_pile = 0.5 < draw < 0.78
    spots = sheet.piles if on_pile else spots
    middle = spots[rng.integers(len(spots))] + rng.normal(0, 0.6 * layout.pitch, 2)
    if draw > 0.78:
        middle = sheet.corner + rng.uniform(-0.12, 1.12, 2) * layout.size
    return middle, on_pile


def _view(rng: Rng, sheet: sheets.Sheet, out: np.void) -> None:
    card, layout, draw = sheet.card, sheet.card.layout, rng.random()
    scale = DETECTOR_RADIUS / card.radii[0] * np.exp(np.clip(rng.normal(-0.04, 0.2), -0.5, 0.4))
    middle, on_pile = _middle(rng, sheet, draw)
    place = _placing(rng, middle, rng.uniform(0, 360) if rng.random() < 0.6 else rng.normal(0, 5), scale, CROP)
    # A pile is seen by the game's camera, which is further away than the photo that teaches a board.
    overs = [0.45, 0.55, 0.7, 1, 1.5] if on_pile else [0.7, 1, 1.5, 2]
    out["picture"] = _photograph(rng, _twice_as_fine(sheet.picture, place, CROP), layout.pitch * scale, overs)
    left, _, right, bottom = layout.tiers[1]
    ledge = np.array([[left, bottom], [right, bottom]]) if card.ledge is None else card.ledge
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * np.array(layout.size, float) - 0.5
    lines = [[line + sheet.corner] for line in (layout.xy, corners, ledge)] + [[np.array([f, f]) for f in sheet.faces]]
    for plane, width in enumerate((7, 5, 7, 11)):
        mask = np.zeros((CROP, CROP), np.uint8)
        for line in lines[plane]:
            stroke(mask, cv2.transform(line[None], place)[0], 255, width)
        out["masks"][plane] = cv2.resize(mask, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    if sheet.under_pawns is not None:
        out["masks"][4] = cv2.resize(cv2.warpAffine(sheet.under_pawns, place, (CROP, CROP)), (CELLS, CELLS))
    out["linked"] = card.linked
    seen = cv2.transform(np.array([[p.xy for p in sheet.printed]]), place)[0]
    for row, i in enumerate(np.flatnonzero((np.abs(seen - CROP / 2) < CROP / 2 + 8).all(axis=1))[:MOST]):
        p = sheet.printed[i]
        up = np.nan_to_num(place[:, :2] @ heading(p.tilt - np.pi / 2) / scale)
        marks = len(p.kinds) - 1, p.circled, p.filled, *(kind in p.kinds for kind in KINDS)
        out["spaces"][row] = [
            2 if p.under_a_pawn else 2 * p.whole - 1,
            *seen[i],
            p.radius * scale,
            *marks,
            *up,
            p.on_deck,
            sheet.odd not in p.kinds,
            p.topmost,
            p.beside,
        ]


def _patches(rng: Rng, sheet: sheets.Sheet, out: np.void) -> None:
    """The board's decorations as one photo shows them, and the deck's as another does."""
    *spaces, one_goal, other_goal = (p for p in sheet.printed if not (p.on_deck or p.beside))
    board = [p for p in spaces if p.whole] or spaces
    loose = [p for p in sheet.printed if p.on_deck and p.whole]
    chosen = [one_goal, other_goal] * 3 + [
        board[i] for i in np.resize(rng.permutation(len(board)), PATCHES - 6 - _LOOSE)
    ]
    chosen += [loose[i] for i in np.resize(rng.permutation(len(loose)), _LOOSE)]
    fine, bias = [], rng.normal(0, 0.08)
    for p in chosen:
        scale = PATCH_RADIUS / p.radius * np.exp(bias + rng.normal(0, 0.1 if p.on_deck else 0.04))
        place = _placing(rng, p.xy + rng.normal(0, 0.08 * p.radius, 2), rng.uniform(0, 360), scale, PATCH)
        fine.append(_twice_as_fine(sheet.picture, place, PATCH))
    photos = [_photograph(rng, np.vstack(fine[:-_LOOSE]), 45, [0.7, 1, 1.5, 1.5])]
    photos.append(_photograph(rng, np.vstack(fine[-_LOOSE:]), 45, [0.4, 0.5, 0.6, 0.8, 1.2]))
    out["patches"] = np.vstack(photos).reshape(PATCHES, PATCH, PATCH, 3)
    out["truths"] = [[*(k in p.kinds for k in KINDS), sheet.odd not in p.kinds, p.circled, p.filled] for p in chosen]


def examples(rng: Rng, shelf: IconShelf | None, fonts: Path | None) -> Iterator[np.void]:
    while True:
        sheet, out = sheets.lay_out(rng, shelf, fonts), np.zeros(1, EXAMPLE)[0]
        for view in out["views"]:
            _view(rng, sheet, view)
        _patches(rng, sheet, out)
        yield out
