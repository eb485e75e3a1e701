"""Training examples for the reader: straightened crops of a played card beside the blank one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from common.names import COLOUR_NAMES
from tools.studio import artwork, hands, pens, stage, tables
from tools.studio.camera import Sensor
from tools.studio.glyphs import IconShelf
from tools.studio.layouts import Layout
from tools.studio.paint import Array, Rng, clouds, disc, heading, ink, material, pale, soft, vivid
from tools.studio.pawns import Lamp, Make, Pawn
from tools.training import sheets
from vision.networks.planes import READER_PITCH, STRIDE, space_marks
from vision.pieces import light

CROP, _OVER, MOST = 128, 2, 40
CELLS = CROP // STRIDE
EXAMPLE = np.dtype(
    [
        ("seen", "u1", (CROP, CROP, 3)),
        ("blank", "u1", (CROP, CROP, 3)),
        ("marks", "u1", (CROP, CROP)),
        ("eye", "f4", 3),
        ("masks", "u1", (2, CELLS, CELLS)),  # cover, toppled
        ("spaces", "f4", (MOST, 10)),  # used, x, y, occupied (-1: unknowable), ring (-1 too), occluded, pen, its BGR
        ("feet", "f4", (MOST, 7)),  # used (-1: hardly visible), x, y, name, BGR
    ]
)
_NAME_SHARES = np.array([4, 2, 4, 4, 4, 2, 1.2, 1.8, 2.5, 3.5]) / 29
_SIDE, _PITCH = CROP * _OVER, READER_PITCH * _OVER


def _photograph(rng: Rng, radiance: Array, camera_pitch: float, tilt: float, sensor: Sensor, slip: float) -> Array:
    """Through a camera that sees `camera_pitch` pixels between spaces and back, misaligned by about `slip`."""
    shrink = camera_pitch / _PITCH
    size = [round(_SIDE * shrink), round(_SIDE * shrink * np.cos(tilt))]
    small = cv2.resize(soft(radiance, 0.25 / shrink), size[:: rng.choice([-1, 1])])
    picture = sensor.expose(rng, small)
    picture = cv2.resize(picture, (CROP, CROP), interpolation=cv2.INTER_AREA if min(size) > CROP else cv2.INTER_LINEAR)
    grid = np.arange(CROP, dtype=np.float32)
    dx, dy = (float(slip) * clouds(rng, picture.shape, 45) for _ in range(2))
    return cv2.remap(picture, grid + dx, grid[:, None] + dy, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _place_pawns(rng: Rng, spaces: Array, names: list[str], on_card: Array) -> tuple[list[Pawn], list[str]]:
    # Large pawns on a small card hide each other most, so they get more than their share.
    make = Make.pick(rng, _PITCH)
    if rng.random() < 0.4:
        shape = rng.choice(["halma", "halma", "halma", "sweet", "tent"])
        make = Make.pick(rng, _PITCH, shape, rng.uniform(0.3, 0.5) if shape == "tent" else rng.uniform(0.36, 0.7))
    width = 0.6 * _PITCH if make.profile is None else 2 * make.profile.max()
    # Printed paper is darker than paint.
    colours = [material(rng, name) * (rng.uniform(0.7, 1) if make.shape == "tent" else 1) for name in names]
    spread = _PITCH * rng.choice([0.04, 0.07, 0.11, 0.16 if make.profile is None else 0.07])
    spots = [
        xy + rng.normal(0, spread, 2) for xy in spaces[rng.random(len(spaces)) < rng.choice([0.12, 0.3, 0.3, 0.5])]
    ]
    # Pawns that are wider than the spacing push each other aside, and cannot all stand.
    spots = [xy for i, xy in enumerate(spots) if all(np.linalg.norm(xy - other) > 0.8 * width for other in spots[:i])]
    for xy in rng.uniform(0, _SIDE - 1, (rng.integers(0, 24), 2)):
        loose = np.linalg.norm(spaces - xy, axis=1).min(initial=999) > 0.8 * _PITCH or rng.random() < 0.02
        room = all(np.linalg.norm(xy - other) > max(1.03 * width, 0.6 * _PITCH) for other in spots)
        if loose and room and (on_card[int(xy[1]), int(xy[0])] or rng.random() < 0.3):
            spots.append(xy)
    owners = rng.integers(len(names), size=len(spots))[:MOST]
    falls = 0.03 * (make.shape in ("halma", "meeple", "chessman"))
    pawns = [
        Pawn(make, colours[o], xy, rng.uniform(0, 7), rng.random() < falls)
        for o, xy in zip(owners, spots, strict=False)
    ]
    return pawns, [names[o] for o in owners]


def _camouflage(rng: Rng, pawns: list[Pawn], spaces: Array, sheet: Array, blank: Array) -> None:
    """Print discs in the pawns' own colours: under most pawns, and as many on empty spaces."""
    radius, rim = _PITCH * rng.uniform(0.25, 0.44), ink(vivid(rng) if rng.random() < 0.5 else pale(rng))
    exposure, rimmed = np.array(cv2.mean(blank)[:3]) / np.add(cv2.mean(sheet)[:3], 1), rng.random() < 0.5
    brighter, paler = rng.uniform(0.8, 1.15), rng.uniform(0, 25, 3)
    for xy in spaces[rng.random(len(spaces)) < 0.7] if pawns else ():
        nearest = min(pawns, key=lambda pawn: float(np.linalg.norm(pawn.xy - xy)))
        colour = np.array(ink(nearest.colour)) * brighter + paler
        for picture, gain in ((sheet, np.ones(3)), (blank, exposure)):
            if rimmed:
                disc(picture, xy, 1.2 * radius, (gain * rim).tolist())
            disc(picture, xy, radius, (gain * colour).tolist())


def _printed_rings(rng: Rng, kit: list[pens.Pen], spaces: Array, sheet: Array, blank: Array) -> None:
    """Rings that the blank card has too. They are print, however the two pictures differ in sharpness and colour."""
    marks = np.full_like(sheet, 255)
    for xy in spaces[rng.random(len(spaces)) < 0.6]:
        pens.mark(rng, marks, replace(kit[rng.integers(4)], fills=False), xy, _PITCH, 0.28 * _PITCH)
    sheet[:] = cv2.multiply(sheet, marks, scale=1 / 255)
    faded = cv2.addWeighted(soft(marks, rng.uniform(0.5, 2)), share := rng.uniform(0.7, 1), marks, 0, 255 * (1 - share))
    blank[:] = cv2.multiply(blank, faded, scale=1 / 255)


def _cut(rng: Rng, sheet: Array, spaces: Array) -> None:
    """The board was taught uncut. Beside its spaces, the table now shows where the rest of the postcard was."""
    outwards = heading(rng.integers(4) * np.pi / 2 + rng.normal(0, 0.05))
    edge = (spaces @ outwards).max(initial=0) + _PITCH * rng.uniform(0.5, 1)
    beyond = np.moveaxis(np.indices(sheet.shape[:2])[::-1], 0, -1) @ outwards > edge
    sheet[beyond] = tables.table(rng, (_SIDE, _SIDE), _PITCH)[beyond]


def _other_camera(rng: Rng, picture: Array) -> Array:
    """Cameras differ in the hue and strength that they give each colour, and greys stay grey."""
    hue, strength, level = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV_FULL))
    turn = np.arange(256) * 2 * np.pi / 256
    waves = [
        np.sin(turn + rng.uniform(0, 7)) * rng.normal() + np.sin(2 * turn + rng.uniform(0, 7)) * rng.normal()
        for _ in range(3)
    ]
    vivid_share = strength / np.float32(255)
    strength = (strength * np.exp(0.15 * waves[1] + rng.normal(0, 0.15))[hue]).clip(0, 255).astype(np.uint8)
    level = (level * (1 + 0.1 * waves[2][hue] * vivid_share)).clip(0, 255).astype(np.uint8)
    hue = ((hue + 4.5 * waves[0][hue]).round() % 256).astype(np.uint8)
    return cv2.cvtColor(cv2.merge([hue, strength, level]), cv2.COLOR_HSV2BGR_FULL)


def _share(mask: Array, points: Array) -> float:
    """Return how much of `points` lies under `mask`."""
    x, y = np.clip(points, 0, _SIDE - 1).astype(int).T
    return float((mask[y, x] > 0).mean()) if len(points) else 1.0


def _placing(rng: Rng, layout: Layout) -> tuple[Array, float]:
    """The affine map from the board into the crop, and its scale."""
    scale = _PITCH / layout.pitch * rng.uniform(0.88, 1.12)
    middle = layout.xy[rng.integers(len(layout.xy))] + rng.normal(0, 0.4 * layout.pitch, 2)
    if rng.random() < 0.2:
        middle = rng.uniform(layout.top[:2], layout.top[2:])
    elif rng.random() < 0.7:
        middle = np.clip(middle, layout.xy.min(axis=0) + 1.6 * layout.pitch, layout.xy.max(axis=0) - 1.6 * layout.pitch)
    place = cv2.getRotationMatrix2D(tuple(middle), rng.normal(0, 3), scale)
    place[:, 2] += _SIDE / 2 - middle
    return place, scale


def _draw_rings(
    rng: Rng, sheet: Array, kit: list[pens.Pen], spaces: Array, radii: Array
) -> dict[int, tuple[pens.Pen, Array]]:
    """Each ringed space's pen and the points of its stroke. Some sheets show what was wiped off, too."""
    rings, share, wiped = {}, rng.choice([0, 0.3, 0.3, 0.3, 0.45]), rng.random() < 0.1
    for i, xy in enumerate(spaces):
        pen = kit[rng.integers(4)]
        if wiped and rng.random() < 0.3:
            pens.mark(rng, sheet, replace(pen, strength=rng.uniform(0.03, 0.13)), xy, _PITCH, radii[i])
        elif rng.random() < share:
            rings[i] = pen, pens.mark(rng, sheet, pen, xy, _PITCH, radii[i])
    return rings


def _staged(rng: Rng, sheet: Array, pawns: list[Pawn], eye: Array, on_card: Array) -> tuple[Array, Array, Array, Array]:
    """The radiance under a lamp; and for each pixel, which pawn it shows, its glare and its cover."""
    size = (_SIDE, _SIDE)
    lamp = replace(Lamp.pick(rng), contact=rng.uniform(0.4, 2))
    if rng.random() < 0.3:
        lamp = replace(lamp, throw=lamp.throw * rng.uniform(0.3, 1), ambient=rng.uniform(0.04, 0.3))
    sky = np.exp(np.array([1, 0.3, -1]) * rng.choice([0, 0.05, rng.uniform(-0.1, 0.5), rng.uniform(0, 0.7)]))
    radiance, owner = stage.stand(sheet, pawns, eye, lamp, _PITCH, sky)
    shine, covered = np.zeros(size, np.float32), np.zeros(size, np.uint8)
    if rng.random() < 0.18:
        shine = stage.glare(rng, size, rng.uniform(0, _SIDE, 2), _PITCH, float(np.exp(rng.uniform(-2.3, 0.9))))
        shine += rng.uniform(0, 0.1)
        radiance += cv2.merge([shine * (owner == 0) * (on_card > 0)] * 3)
    if rng.random() < 0.1:
        tip, is_hand = rng.uniform(0, _SIDE, 2), rng.random() < 0.7
        angle = np.arctan2(*(tip - _SIDE / 2)[::-1]) + rng.normal(0, 0.9)
        covered = (
            hands.hand_mask(rng, size, tip, angle, _PITCH) if is_hand else hands.thing_mask(rng, size, tip, _PITCH)
        )
        hands.cover(
            rng, radiance, covered, hands.skin(rng) if is_hand and rng.random() < 0.85 else None, lamp.throw, _PITCH
        )
        owner[covered > 128] = 0
    elif rng.random() < 0.09:
        covered = hands.pen_mask(rng, size, rng.uniform(0.15, 0.85, 2) * _SIDE, _PITCH)
        hands.cover(rng, radiance, covered, material(rng, str(rng.choice(COLOUR_NAMES))), lamp.throw / 3, _PITCH)
        owner[covered > 128] = 0
    if rng.random() < 0.25:
        radiance += (
            rng.uniform(0, rng.choice([0.1, 0.25]))
            * (1 + 0.6 * clouds(rng, size, _PITCH * rng.uniform(1, 4))).clip(0)[..., None]
        )
    stage.uneven(rng, radiance, _PITCH)
    return radiance, owner, shine, covered


def _filmed(rng: Rng, radiance: Array, tilt: float) -> tuple[Array, float]:
    """The picture, and the camera's pixels between spaces."""
    camera_pitch = float(np.exp(rng.uniform(*np.log((16, 30) if rng.random() < 0.16 else (28, 64)))))
    sensor = Sensor.pick(rng, hard=rng.random() < 0.5)
    sensor.blur = min(sensor.blur, camera_pitch / 38) * rng.choice([1, 1, 1, 1, 1.8])
    if rng.random() < 0.35:
        sensor.saturation, sensor.contrast = np.exp(rng.normal(0, (0.25, 0.15)))
        sensor.sharpen = rng.uniform(0, 1.5)
    return _photograph(rng, radiance, camera_pitch, tilt, sensor, rng.choice([0.1, 0.15, 0.25, 0.5, 0.7])), camera_pitch


def _pens(rng: Rng, names: list[str]) -> list[pens.Pen]:
    kit = [pens.Pen.pick(rng, "black" if n == "white" or rng.random() < 0.08 else n) for n in names]
    return [replace(pen, grain=rng.uniform(0.15, 0.5)) for pen in kit] if rng.random() < 0.3 else kit


def _matched(rng: Rng, seen: Array, blank: Array, white: Array, on_card: Array) -> tuple[Array, Array]:
    """Both pictures as the reader gets them, if the blank one was taken by another camera."""
    blank = cv2.resize(blank, (CROP, CROP), interpolation=cv2.INTER_AREA)
    blank = cv2.transform(blank, np.diag(white * np.exp(rng.normal(0, 0.025, 3) + rng.normal(0, 0.05))))
    valid = cv2.resize(on_card, (CROP, CROP))
    if rng.random() < 0.4:
        blank = _other_camera(rng, blank)
    if rng.random() < 0.15:
        blank = soft(blank, rng.uniform(0.5, 1))
    blank = light.as_printed(blank, seen, valid)
    seen, fitted = light.matched(seen, blank, valid)
    # A crop fits colours more closely than a whole card can, so the fit is mostly taken only in part.
    blank = cv2.addWeighted(fitted, share := min(1, rng.uniform(0, 1.3)), blank, 1 - share, 0)
    blank[valid < 128] = 0
    return seen, blank


def _example(rng: Rng, card: artwork.Card, printed: Array, taught: Array, white: Array, out: np.void) -> None:
    layout = card.layout
    place, scale = _placing(rng, layout)
    size = (_SIDE, _SIDE)
    on_card = cv2.warpAffine(np.full(printed.shape[:2], 255, np.uint8), place, size)
    sheet = cv2.warpAffine(printed, place, size, tables.table(rng, size, _PITCH), borderMode=cv2.BORDER_TRANSPARENT)
    spaces = cv2.transform(layout.xy[None], place)[0]
    near = (np.abs(spaces - _SIDE / 2) < _SIDE / 2 + 0.4 * _PITCH).all(axis=1)
    spaces, radii = spaces[near][:MOST], card.radii[near] * scale

    names = [str(n) for n in rng.choice(COLOUR_NAMES, 4, replace=False, p=_NAME_SHARES)]
    kit = _pens(rng, names)
    blank = cv2.warpAffine(taught, place, size, borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.08:
        _cut(rng, sheet, spaces)
    clean = sheet.copy()
    rings = _draw_rings(rng, sheet, kit, spaces, radii)

    tilt, height = (
        np.radians(rng.uniform(0, 35) if rng.random() < 0.5 else rng.uniform(25, 62)),
        _PITCH * rng.uniform(12, 40),
    )
    eye = np.array([*(_SIDE / 2 + heading(rng.uniform(0, 7)) * height * np.tan(tilt)), height])
    pawns, pawn_names = _place_pawns(rng, spaces, names, on_card)
    if rng.random() < 0.12:
        _printed_rings(rng, kit, np.delete(spaces, list(rings), axis=0), sheet, blank)
    if rng.random() < 0.27:
        _camouflage(rng, pawns, np.delete(spaces, list(rings), axis=0), sheet, blank)
    radiance, owner, shine, covered = _staged(rng, sheet, pawns, eye, on_card)

    seen, camera_pitch = _filmed(rng, radiance, tilt)
    out["seen"], blank = _matched(rng, seen, blank, white, on_card)
    out["blank"], out["marks"] = blank, space_marks((CROP, CROP), (spaces - 0.5) / _OVER)
    out["eye"] = (eye + np.array([*rng.normal(0, 0.07 * height, 2), rng.normal(0, 0.15 * height)])) / _OVER
    toppled = np.isin(owner, [i + 1 for i, p in enumerate(pawns) if p.toppled]).astype(np.uint8) * 255
    out["masks"] = [cv2.resize(m, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for m in (covered, toppled)]

    shown = np.bincount(owner.ravel(), minlength=len(pawns) + 1)[1:] > 0.06 * _PITCH**2
    for i, (pawn, name) in enumerate(zip(pawns, pawn_names, strict=True)):
        out["feet"][i] = [1 if shown[i] else -1, *(pawn.xy - 0.5) / _OVER, COLOUR_NAMES.index(name), *pawn.colour]
    hidden = (owner > 0) | (covered > 128) | (shine > 1.1)
    around = heading(np.linspace(0, 6.2, 24))
    for i, xy in enumerate(spaces):
        gaps = [float(np.linalg.norm(p.xy - xy)) / _PITCH for p in pawns] + [9.0]
        occupied = 0 if min(gaps) > 0.55 else 1 if min(gaps) < 0.42 and shown[np.argmin(gaps)] else -1
        occluded = _share(hidden, xy + around * radii[i]) > 0.75
        out["spaces"][i, :6] = [1, *(xy - 0.5) / _OVER, occupied, 0, occluded]
        if i in rings:
            pen, inked = rings[i]
            x, y = inked.T
            contrast = np.abs(sheet[y, x].astype(np.int16) - clean[y, x]).max(axis=1, initial=0) / (1 + 4 * shine[y, x])
            plain = contrast[~hidden[y, x] & (contrast > 14)].sum() > 1.5 * _PITCH**2 * max(1, 36 / camera_pitch)
            out["spaces"][i, 4] = 1 if plain and _share(hidden, inked) < 0.88 else -1
            out["spaces"][i, 6:] = [COLOUR_NAMES.index(pen.name), *pen.colour]


def _teach(rng: Rng, picture: Array, pitch: float) -> Array:
    """The card as its owner's photo shows it."""
    radiance: Array = (picture / np.float32(255)) ** 2.2
    if rng.random() < 0.13:
        smudge = np.zeros_like(radiance)
        for _ in range(20):
            stain = rng.uniform(0.05, 0.4) * rng.uniform(0.5, 1.2, 3)
            disc(smudge, rng.uniform(0, picture.shape[1::-1]), pitch * rng.uniform(0.2, 0.5), stain.tolist())
        radiance *= 1 - soft(smudge, pitch * 0.1)
    radiance *= np.exp(0.08 * clouds(rng, picture.shape, pitch * 6))[..., None]
    if rng.random() < 0.3:
        flare = rng.uniform(0, 0.07) * rng.uniform(0.6, 1.2, 3)
        radiance = cv2.transform(radiance, np.column_stack([np.eye(3) + rng.normal(0, 0.03, (3, 3)), flare]))
    sensor = Sensor.pick(rng, hard=False)
    return replace(sensor, blur=sensor.blur * rng.choice([0.5, 0.5, 1, 1.7]), gain=sensor.gain * 0.85).expose(
        rng, radiance
    )


def examples(rng: Rng, shelf: IconShelf | None, fonts: Path | None) -> Iterator[np.void]:
    while True:
        card = artwork.other_game(rng) if rng.random() < 0.22 else sheets.any_card(rng, 64, shelf, fonts)[0]
        # The board may be played on a copy, or taught from one, or both.
        copy, draw = artwork.other_print(rng, card.picture), rng.random()
        printed = copy if draw < 0.18 else card.picture
        taught = _teach(rng, copy if draw < 0.07 or draw > 0.84 else card.picture, card.layout.pitch)
        if 0.07 <= draw < 0.18 and np.array_equal(copy, light.grey(copy)):
            taught = light.grey(taught)
        white = np.array(cv2.mean(light.neutral(taught))[:3]) / cv2.mean(taught)[:3]
        for _ in range(20):
            out = np.zeros(1, EXAMPLE)[0]
            _example(rng, card, printed, taught, white, out)
            yield out
