"""Show a playing card to the camera, pinched at one corner; and the table without one, with and without a hand."""

from collections import Counter

import cv2
import numpy as np

from samples.measure.trial import Trial
from samples.studio import artwork, film, hands
from samples.studio.glyphs import KINDS
from samples.studio.paint import Array, heading, stroke
from samples.studio.scene import Scene
from vision.reference import spacing
from vision.shown import shown_kind


def held_up(trial: Trial, table: Array) -> tuple[Array, str]:
    """The picture with a hand holding a card in front of it, and the kind in the pinched corner."""
    rng, side = trial.rng, 300
    kinds = [KINDS[i] for i in rng.permutation(4)]
    face, size, turn = artwork.deck_card(rng, trial.card, side, kinds), rng.uniform(170, 380), rng.uniform(0, 7)
    middle = np.array(table.shape[1::-1]) * rng.uniform(0.36, 0.64, 2)
    corners = middle + heading(turn + np.arange(4) * np.pi / 2) * size * 0.707 + rng.normal(0, 0.02 * size, (4, 2))
    place = cv2.getPerspectiveTransform(
        np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * side, corners.astype(np.float32)
    )
    hand = hands.hand_mask(
        rng, table.shape, middle + heading(turn) * size * 0.4, turn + rng.normal(0, 0.3), size * 0.25
    )
    radiance, skin = (table / np.float32(255)) ** 2.2, hands.skin(rng)
    hands.cover(rng, radiance, hand, skin, np.zeros(2), size * 0.2)
    cv2.warpPerspective(
        (face / np.float32(280)) ** 2.2, place, table.shape[1::-1], radiance, borderMode=cv2.BORDER_TRANSPARENT
    )
    thumb = np.zeros_like(hand)
    tip = middle + heading(turn + rng.normal(0, 0.08)) * size * rng.uniform(0.42, 0.66)
    stroke(thumb, [tip, tip + heading(turn + rng.normal(0, 0.35)) * size], 255, size * rng.uniform(0.28, 0.42))
    hands.cover(rng, radiance, thumb, skin, rng.normal(0, 0.3, 2), size * 0.08)
    return radiance, kinds[0]


def count(trial: Trial) -> Counter[str]:
    scene = Scene.set_up(trial.rng, trial.card, trial.players)
    for space in trial.rng.choice(len(trial.card.radii) - 2, 6, replace=False):
        scene.put(int(space) + 1, trial.players[space % 2])
    table, spot = scene.photograph(), scene.space(9)
    reaching = list(film.reach(scene, table, table, spot, spot))[5]
    radiance, kind = held_up(trial, table)
    pitch = spacing(scene.spaces_in_picture())
    read = shown_kind(scene.sensor.expose(trial.rng, radiance), pitch)
    outcome = "right" if read == kind else "no offer" if read is None else "wrong"
    return Counter(
        {
            "cards": 1,
            f"cards: {outcome}": 1,
            "offers with no card": sum(shown_kind(p, pitch) is not None for p in (table, reaching)),
        }
    )
