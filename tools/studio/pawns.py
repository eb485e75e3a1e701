"""Solid pawns, drawn in the plane of the card as a camera above it sees them.

A point at height z appears shifted by z times `lean`, and casts its shadow at z times the lamp's `throw`.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, fixed, heading, turned

SHAPES = ("halma", "sweet", "tent", "screen", "block", "meeple", "peg", "token", "chessman")
_SHARES = (0.36, 0.09, 0.2, 0.03, 0.03, 0.08, 0.02, 0.1, 0.09)
_SLICES = 56
_EMBLEM = 48


@dataclass
class Lamp:
    throw: Array
    ambient: float
    softness: float
    bounce: float = 0.0
    contact: float = 0.6
    """How much of the ambient light a pawn keeps from the paper around it."""

    @classmethod
    def pick(cls, rng: Rng) -> "Lamp":
        throw = heading(rng.uniform(0, 7)) * np.tan(
            np.radians(rng.uniform(5, 55) if rng.random() < 0.8 else rng.uniform(50, 76))
        )
        return cls(
            throw,
            rng.uniform(0.15, 0.8),
            float(np.exp(rng.uniform(-4, -1.6))),
            rng.choice([0, 0.5, 1.4]) * rng.random(),
        )


@dataclass
class Make:
    """One set of pawns. A turned one has a `profile` of radii from foot to tip; any other has flat `faces`."""

    shape: str
    height: float
    gloss: float
    profile: Array | None
    faces: list[Array]
    one_sided: bool = False
    """Paper that is white inside."""
    emblem: Array | None = None
    """What is printed on a token's face, as the share of white on a square."""

    @classmethod
    def pick(cls, rng: Rng, pitch: float, shape: str | None = None, size: float | None = None) -> "Make":
        shape, u = shape or str(rng.choice(SHAPES, p=_SHARES)), rng.uniform
        z, gloss = np.linspace(0, 1, _SLICES), u(0, 0.5)
        if shape == "halma":
            foot = pitch * (size or u(0.24, 0.54))
            height, head = foot * u(3.3, 4.6), foot * u(0.5, 0.72)
            ball = np.sqrt(np.maximum(head**2 - (z * height - height + head) ** 2, 0))
            neck = 1 - 1.6 * head / height
            body = foot * (1 - u(0.58, 0.75) * np.clip((z - u(0.02, 0.15)) / (neck - 0.1), 0, 1) ** u(0.65, 1.3))
            return cls(shape, height, gloss, np.maximum(ball, body * (z < neck)), [])
        if shape == "sweet":
            foot = pitch * (size or u(0.27, 0.55))
            belly = np.clip(1 - (1 - z) / u(0.7, 1), 0, 1)
            return cls(shape, foot * u(0.8, 2), u(0.1, 1), foot * np.sqrt(1 - (2 * belly - 1) ** 2), [])
        if shape == "peg":
            foot = pitch * (size or u(0.22, 0.42))
            return cls(shape, foot * u(1, 3.5), gloss, foot * (1 - rng.choice([0, 0.9]) * z), [])
        if shape == "token":
            foot = pitch * (size or u(0.3, 0.56))
            return cls(shape, foot * u(0.1, 0.45), gloss, np.full(_SLICES, foot), [], emblem=_emblem(rng))
        if shape == "chessman":
            foot = pitch * (size or u(0.22, 0.46))
            beads = np.interp(
                z, np.linspace(0, 1, 9), [1, 1, 0.6, u(0.3, 0.5), 0.35, u(0.4, 0.7), 0.35, u(0.4, 0.7), 0.2]
            )
            return cls(shape, foot * u(2.5, 4.5), gloss, foot * beads, [])
        half = pitch * (size or u(0.18, 0.38))
        height, faces = half * u(1.6, 3.2), _faces(rng, shape)
        return cls(
            shape,
            height,
            0.0,
            None,
            [face * (half, half, height) for face in faces],
            shape == "tent" and rng.random() < 0.4,
        )


def _emblem(rng: Rng) -> Array:
    """A rim, a digit, both or neither."""
    face = np.zeros((_EMBLEM, _EMBLEM), np.uint8)
    if rng.random() < 0.6:
        cv2.circle(face, (_EMBLEM // 2,) * 2, int(_EMBLEM * rng.uniform(0.3, 0.46)), 255, int(rng.integers(1, 5)))
    if rng.random() < 0.7:
        cv2.putText(face, str(rng.integers(10)), (15, 34), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, int(rng.integers(1, 4)))
    return face / 255 * rng.uniform(0.2, 0.9)


def _faces(rng: Rng, shape: str) -> list[Array]:
    if shape == "screen":
        return [np.array([[0, -0.8, 0], [s, 0.8, 0], [s, 0.8, 1.2], [0, -0.8, 1.2]]) for s in (-1, 1)]
    outline, depth = [(-1.0, 0.0), (0, 1), (1, 0)], rng.uniform(0.8, 1.2)
    if shape == "block":
        outline = [(-1, 0), (-1, 0.8), (1, 0.8), (1, 0)]
    elif shape == "meeple":
        side = [(1.2, 0), (0.8, 0.5), (1.2, 0.62), (1.1, 0.8), (0.45, 0.88), (0.55, 1.1), (0.25, 1.3)]
        if rng.random() < 0.6:
            heights = np.sort(rng.uniform(0.1, 0.95, 5))
            side = [
                (rng.uniform(0.9, 1.3), 0),
                *((rng.uniform(0.6, 1.35), z) for z in heights),
                (0.6, 1.1),
                (0.25, 1.2),
            ]
        outline, depth = [(-x, z) for x, z in side] + side[::-1], rng.uniform(0.55, 1.1)
    pairs = pairwise(outline)
    faces = [np.array([[x, -depth, z], [x, depth, z], [u, depth, w], [u, -depth, w]]) for (x, z), (u, w) in pairs]
    ends = [np.array([[x, y, z] for x, z in outline]) for y in (-depth, depth)]
    return faces if shape == "tent" else faces + ends


@dataclass
class Pawn:
    make: Make
    colour: Array
    xy: Array
    angle: float = 0.0
    toppled: bool = False

    def _discs(self) -> tuple[Array, Array, Array]:
        """Centres, heights and radii of the discs that a turned pawn is stacked from."""
        assert self.make.profile is not None
        along = np.linspace(0, self.make.height, _SLICES)
        if self.toppled:
            centres = self.xy + heading(self.angle) * (along - 0.35 * self.make.height)[:, None]
            return centres, self.make.profile, self.make.profile
        return np.tile(self.xy, (_SLICES, 1)), along, self.make.profile

    def _solid(self) -> list[Array]:
        faces = self.make.faces
        if self.toppled:
            faces = [np.stack([f[:, 0], f[:, 2] - self.make.height / 2, np.abs(f[:, 1])], axis=1) for f in faces]
        return [np.column_stack([turned(f[:, :2], self.angle) + self.xy, f[:, 2]]) for f in faces]

    def silhouette(self, mask: Array, shift: Array) -> None:
        """Mark what the pawn covers when each point moves by its height times `shift`."""
        if self.make.profile is None:
            for face in self._solid():
                cv2.fillPoly(mask, [fixed(face[:, :2] + face[:, 2:] * shift)], 255, cv2.LINE_8, 4)
            return
        centres, heights, radii = self._discs()
        for centre, radius in zip(fixed(centres + heights[:, None] * shift).tolist(), radii * 16, strict=True):
            cv2.circle(mask, centre, int(radius), 255, -1, cv2.LINE_8, 4)

    def _turned_surface(self, shape: tuple[int, ...], lean: Array) -> tuple[Array, Array, Array, Array]:
        centres, heights, radii = self._discs()
        seen = centres + heights[:, None] * lean
        reach = radii.max() + 2
        low = np.maximum(seen.min(axis=0) - reach, 0).astype(int)
        size = np.maximum(np.minimum(seen.max(axis=0) + reach, shape[1::-1]).astype(int) - low, 1)
        index = np.zeros(size[::-1], np.uint8)
        for i, centre in enumerate(fixed(seen - low).tolist()):
            cv2.circle(index, centre, int(radii[i] * 16), i + 1, -1, cv2.LINE_8, 4)
        rows, columns = np.nonzero(index)
        level = index[rows, columns] - 1
        out = np.stack([columns, rows], axis=1) + low - seen[level]
        out /= np.maximum(radii[level], 1)[:, None]
        slope = -np.gradient(radii, self.make.height / _SLICES)
        slope[-1] = 30
        upward = np.full(len(level), 0.8) if self.toppled else slope[level]
        return rows + low[1], columns + low[0], np.column_stack([out, upward]), heights[level]

    def _flat_surface(self, shape: tuple[int, ...], lean: Array) -> tuple[Array, Array, Array, Array]:
        view = np.array([*-lean, 1])
        faces = sorted(self._solid(), key=lambda face: float(face.mean(axis=0) @ view))
        index, normals = np.zeros(shape[:2], np.uint8), []
        for i, face in enumerate(faces):
            cv2.fillPoly(index, [fixed(face[:, :2] + face[:, 2:] * lean)], i + 1, cv2.LINE_8, 4)
            normal = np.cross(face[1] - face[0], face[2] - face[0])
            normals.append(normal if normal @ view > 0 else -normal)
        left, top, wide, high = cv2.boundingRect(index)
        rows, columns = np.nonzero(index[top : top + high, left : left + wide])
        level = index[rows + top, columns + left] - 1
        heights = np.array([f[:, 2].mean() for f in faces])
        return rows + top, columns + left, np.array(normals)[level], heights[level]

    def _printed(self, rows: Array, columns: Array, lean: Array) -> Array:
        """The share of white that the emblem gives each of these pixels."""
        emblem, profile = self.make.emblem, self.make.profile
        if emblem is None or profile is None:
            return np.zeros(len(rows))
        offsets = np.stack([columns, rows], axis=1) - self.xy - lean * self.make.height
        x, y = ((turned(offsets, self.angle) / profile[-1] + 1) * _EMBLEM / 2).clip(0, _EMBLEM - 1).astype(int).T
        return emblem[y, x]

    def draw(self, radiance: Array, lean: Array, lamp: Lamp) -> tuple[Array, Array]:
        """Shade the pawn into a picture of linear light; returns the rows and columns that it covers."""
        surface = self._flat_surface if self.make.profile is None else self._turned_surface
        rows, columns, normals, heights = surface(radiance.shape, lean)
        inside = (rows < radiance.shape[0]) & (columns < radiance.shape[1])
        rows, columns, normals, heights = rows[inside], columns[inside], normals[inside], heights[inside]
        normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
        light, view = (np.array([*-v, 1]) / np.hypot(np.hypot(*v), 1) for v in (lamp.throw, lean))
        halfway = (light + view) / np.linalg.norm(light + view)
        sky = (0.72 + 0.28 * normals[:, 2]) * (0.7 + 0.3 * np.minimum(2 * heights / self.make.height, 1))
        diffuse = lamp.ambient * sky + (1 - lamp.ambient) * np.maximum(normals @ light, 0) / max(light[2], 0.55)
        facing = np.maximum(normals @ halfway, 0)
        shine = self.make.gloss * (facing ** (15 + 120 * self.make.gloss) * 0.6 + 0.03)
        inside = self.make.one_sided & (normals[:, 2:] < 0)
        albedo = np.where(inside, 0.6, self.colour**2.2)
        albedo += (0.8 - albedo) * self._printed(rows, columns, lean)[:, None]
        radiance[rows, columns] = diffuse[:, None] * albedo + shine[:, None]
        return rows, columns
