"""Film a scripted game. Writing video needs PyAV, which comes with the extra "dev"."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from samples.studio import hands
from samples.studio.paint import Array, heading, soft
from samples.studio.scene import Scene
from samples.studio.script import Deed

RATE = 10
"""Frames a second."""
_REACH = 4


def _with_hand(picture: Array, mask: Array, shift: Array, skin: Array) -> Array:
    """`mask` is at a quarter of the picture's size, which is plenty for a hand in motion."""
    hand = cv2.warpAffine(mask, np.column_stack([np.eye(2), shift / 4]), (picture.shape[1] // 4, picture.shape[0] // 4))
    alpha = hand / np.float32(255)
    shade = (1 - 0.35 * soft(np.roll(alpha, (4, 6), (0, 1)), 4)) * (1 - alpha)
    body = (alpha * (0.55 + 0.45 * soft(alpha, 3)))[..., None] * skin * 235
    shade, body = (cv2.resize(layer.astype(np.float32), picture.shape[1::-1]) for layer in (shade, body))
    return cv2.convertScaleAbs(picture * shade[..., None] + body)


def reach(scene: Scene, before: Array, after: Array, start: Array, stop: Array) -> Iterator[Array]:
    """A hand comes in to `start`, goes on to `stop` and leaves. Both are on the sheet."""
    start, stop = scene.camera.project(np.array([start, stop]))
    pitch = float(np.median(np.linalg.norm(np.diff(scene.spaces_in_picture(), axis=0), axis=1)))
    angle, skin, side = scene.rng.uniform(0, 2 * np.pi), hands.skin(scene.rng), max(before.shape)
    middle = np.full(2, side / 2)
    mask = hands.hand_mask(scene.rng, (side, side), middle, angle, pitch / 4)
    away = heading(angle) * 0.6 * side
    path = [start + away * (1 - i / _REACH) ** 1.5 for i in range(1, _REACH + 1)]
    path += [start + (stop - start) * i / 3 for i in (1, 2, 3)]
    path += [stop + away * (i / _REACH) ** 1.5 for i in range(1, _REACH)]
    for i, tip in enumerate(path):
        yield _with_hand(
            before if i < _REACH + 1 else after, mask, tip - 4 * middle - 0.3 * pitch * heading(angle), skin
        )


def enact(scene: Scene, deed: Deed) -> tuple[Array, Array]:
    """Change the scene; returns where the hand begins and ends."""
    supply = scene.corner - 60.0
    if deed.origin is None:
        scene.ring(int(deed.to), deed.player)
        return scene.space(int(deed.to)), scene.space(int(deed.to)) + 12
    start = scene.pawns.pop(deed.origin).xy if deed.origin else supply
    return start, scene.put(deed.to, deed.player) if deed.to else supply


def frames(scene: Scene, deeds: list[Deed], truths: list[dict[str, Any]], hold: float) -> Iterator[Array]:
    """The film. `truths` is filled with each deed's event and the time at which the hand has left."""
    picture, count = scene.photograph(), 2 * RATE
    yield from [picture] * count
    for deed in deeds:
        way, before = enact(scene, deed), picture
        picture = scene.photograph()
        moving = list(reach(scene, before, picture, *way))
        rest = round(
            RATE * hold * (2.5 if deed.truth.get("verdict") == "illegal" else 0.7 if deed.origin is None else 1)
        )
        truths.append({"t": (count + len(moving)) / RATE, **deed.truth})
        count += len(moving) + rest
        yield from moving + [picture] * rest
    truths.append({"t": truths[-1]["t"], "event": "win", "player": deeds[-1].player})
    yield from [picture] * 2 * RATE


def write_video(path: Path, pictures: Iterable[Array], *, crf: int = 27, preset: str = "veryfast") -> float:
    """Write H.264; returns its length in seconds."""
    import av

    count = 0
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", RATE, options={"crf": str(crf), "preset": preset, "g": "600"})
        for count, picture in enumerate(pictures, 1):
            if count == 1:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())
    return count / RATE


def shoot(
    path: Path, scene: Scene, deeds: list[Deed], players: str, *, hold: float = 1.6, preset: str = "veryfast"
) -> None:
    """Write the video, and its truth beside it as JSON."""
    truths: list[dict[str, Any]] = []
    seconds = write_video(path, frames(scene, deeds, truths, hold), preset=preset)
    events = ",\n".join(map(json.dumps, truths))
    path.with_suffix(".json").write_text(
        f'{{"players": "{players}", "seconds": {seconds}, "events": [\n{events}\n]}}\n'
    )
