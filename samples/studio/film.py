"""Film a scripted game. Writing video needs PyAV, which comes with the extra "dev"."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from samples.studio import hands
from samples.studio.camera import Sensor
from samples.studio.paint import Array, heading, soft, turned
from samples.studio.scene import Scene
from samples.studio.script import Deed

RATE = 10
"""Frames a second."""
_REACH = 4


def _with_hand(picture: Array, mask: Array, shift: Array, skin: Array) -> Array:
    """`mask` is at a quarter of the picture's size, which is plenty for a hand in motion."""
    hand = cv2.warpAffine(mask, np.column_stack([np.eye(2), shift / 4]), (picture.shape[1] // 4, picture.shape[0] // 4))
    alpha = hand / np.float32(255)
    shade: Array = (1 - 0.35 * soft(np.roll(alpha, (4, 6), (0, 1)), 4)) * (1 - alpha)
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


def _mishap(scene: Scene) -> None:
    """The camera is bumped, or another lamp is switched on."""
    rng, camera = scene.rng, scene.camera
    if rng.random() < 0.5:
        scene.camera = replace(
            camera, target=camera.target + rng.normal(0, 12, 2), roll=camera.roll + rng.normal(0, 0.06)
        )
    else:
        scene.sensor = replace(scene.sensor, gain=Sensor.pick(rng, hard=False).gain)
        scene.lamp = replace(scene.lamp, throw=turned(scene.lamp.throw, rng.uniform(0, 7)))


def frames(
    scene: Scene, deeds: list[Deed], truths: list[dict[str, Any]], hold: float, mishaps: float = 0
) -> Iterator[Array]:
    """The film. `truths` is filled with each deed's event and the time at which the hand has left."""
    picture, count = scene.photograph(), 2 * RATE
    unseen: list[dict[str, Any]] = []
    yield from [picture] * count
    for deed in deeds:
        if not unseen and mishaps and scene.rng.random() < mishaps:
            _mishap(scene)
            picture, count = scene.photograph(), count + RATE
            yield from [picture] * RATE
        way, before = enact(scene, deed), picture
        unseen.append(deed.truth)
        if deed.hurried:
            continue
        picture = scene.photograph()
        moving = list(reach(scene, before, picture, *way))
        patience = 2.5 if deed.truth.get("verdict") == "illegal" else 0.7 if deed.origin is None else 1
        truths += [{"t": (count + len(moving)) / RATE, **truth} for truth in unseen]
        shots, unseen = moving + [picture] * round(RATE * hold * patience), []
        count += len(shots)
        yield from shots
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
    path: Path, scene: Scene, deeds: list[Deed], players: str, *, mishaps: float = 0, preset: str = "veryfast"
) -> None:
    """Write the video, and its truth beside it as JSON. `mishaps` is the chance of one before each deed."""
    truths: list[dict[str, Any]] = []
    seconds = write_video(path, frames(scene, deeds, truths, 1.6, mishaps), preset=preset)
    events = ",\n".join(map(json.dumps, truths))
    path.with_suffix(".json").write_text(
        f'{{"players": "{players}", "seconds": {seconds}, "events": [\n{events}\n]}}\n'
    )
