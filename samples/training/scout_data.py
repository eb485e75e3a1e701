"""Training examples for the scout: crops of photos of blank or ringed cards, at any rotation."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from samples.studio import artwork, hands, pens, stage, tables
from samples.studio.camera import Sensor
from samples.studio.glyphs import KINDS, IconShelf
from samples.studio.paint import NAMED_HSV, Array, Rng, heading, soft, stroke
from vision.planes import SCOUT_RADIUS, STRIDE

CROP, MOST = 128, 48
CELLS = CROP // STRIDE
EXAMPLE = np.dtype(
    [
        ("picture", "u1", (CROP, CROP, 3)),
        ("masks", "u1", (2, CELLS, CELLS)),  # route, the card's edge
        ("linked", "u1"),
        ("spaces", "f4", (MOST, 13)),  # used, x, y, radius, goal, circled, filled, four kinds, up
    ]
)


def _table(rng: Rng, card: artwork.Card) -> tuple[Array, Array, int]:
    """The card on a table, which spaces are circled or filled, and the table's margin around the card."""
    layout, picture = card.layout, card.picture.copy()
    if rng.random() < 0.2:
        picture = artwork.photocopy(rng, picture)
    marked = np.zeros((len(layout.xy), 2))
    for i in rng.choice(len(marked) - 2, rng.choice([0, 0, 0, 12]), replace=False):
        pen = pens.Pen.pick(rng, str(rng.choice(list(NAMED_HSV)[:-1])))
        pens.mark(rng, picture, pen, layout.xy[i], layout.pitch, card.radii[i])
        marked[i, int(pen.fills)] = 1
    margin, (width, height) = int(3 * layout.pitch), layout.size
    sheet = tables.table(rng, (width + 2 * margin, height + 2 * margin), layout.pitch)
    shadow = np.zeros(sheet.shape[:2], np.uint8)
    x, y = (margin + rng.normal(0, 1.5, 2)).astype(int)
    shadow[y : y + height, x : x + width] = rng.uniform(0, 110)
    sheet = cv2.multiply(sheet, cv2.merge([255 - soft(shadow, 2)] * 3), scale=1 / 255)
    for _ in range(2):
        thing = hands.thing_mask(rng, sheet.shape, rng.uniform(0, sheet.shape[1::-1]), layout.pitch)
        sheet[thing > 128] = rng.uniform(20, 230, 3)
    sheet[margin : margin + height, margin : margin + width] = picture
    return sheet, marked, margin


def _example(rng: Rng, card: artwork.Card, sheet: Array, marked: Array, margin: int, out: np.void) -> None:
    layout, xy = card.layout, card.layout.xy + margin
    scale = SCOUT_RADIUS / card.radii[0] * np.exp(np.clip(rng.normal(0, 0.2), -0.45, 0.4))
    draw = rng.random()
    middle = xy[rng.integers(len(xy)) if draw < 0.35 else -1 - rng.integers(2)] + rng.normal(0, 0.6 * layout.pitch, 2)
    if draw > 0.68:
        middle = rng.uniform(margin * 0.5, np.array(sheet.shape[1::-1]) - margin * 0.5)
    angle = rng.uniform(0, 360) if rng.random() < 0.55 else rng.normal(0, 5)
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] @ (np.eye(2) + rng.normal(0, 0.05, (2, 2)))
    place = np.column_stack([linear, CROP / 2 - linear @ middle])
    over = rng.choice([1.0, 1.5, 2.0])
    fine = cv2.warpAffine(sheet, place * 2 + [[0, 0, 0.5]] * 2, (2 * CROP, 2 * CROP), borderMode=cv2.BORDER_REPLICATE)
    radiance = (cv2.resize(fine, (int(CROP * over),) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)) ** 2.2
    pitch = layout.pitch * scale * over
    stage.uneven(rng, radiance, pitch)
    if rng.random() < 0.15:
        radiance += stage.glare(rng, radiance.shape, rng.uniform(0, CROP * over, 2), pitch, rng.uniform(0.1, 0.6))[
            ..., None
        ]
    sensor = Sensor.pick(rng, hard=rng.random() < 0.25)
    sensor.blur = min(sensor.blur, over * 0.9)
    out["picture"] = cv2.resize(sensor.expose(rng, radiance), (CROP, CROP), interpolation=cv2.INTER_AREA)

    seen = cv2.transform(xy[None], place)[0]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.array(layout.size, float) + margin - 0.5
    for plane, (points, width) in enumerate(((seen, 7), (cv2.transform(corners[None], place)[0], 5))):
        mask = np.zeros((CROP, CROP), np.uint8)
        stroke(mask, points, 255, width, closed=plane == 1)
        out["masks"][plane] = cv2.resize(mask, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    out["linked"] = card.linked
    for row, i in enumerate(np.flatnonzero((np.abs(seen - CROP / 2) < CROP / 2 + 8).all(axis=1))[:MOST]):
        up = linear @ heading(card.tilts[i] - np.pi / 2)
        kinds = [kind in layout.kinds[i] for kind in KINDS]
        out["spaces"][row] = [
            1,
            *seen[i],
            card.radii[0] * scale,
            sum(kinds) - 1,
            *marked[i],
            *kinds,
            *up / np.hypot(*up),
        ]


def examples(rng: Rng, shelf: IconShelf | None, fonts: Path | None) -> Iterator[np.void]:
    while True:
        card = artwork.invent(rng, 56, shelf=shelf, fonts=fonts, spiral=rng.random() < 0.2)
        sheet, marked, margin = _table(rng, card)
        for _ in range(7):
            out = np.zeros(1, EXAMPLE)[0]
            _example(rng, card, sheet, marked, margin, out)
            yield out
