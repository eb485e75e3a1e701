"""Table tops."""

import cv2
import numpy as np

from tools.studio.paint import Array, Rng, clouds, disc, hsv, ink, pale, vivid

LOOKS = ("wood", "plain", "white", "gingham", "dots", "stripes")


def table(rng: Rng, size: tuple[int, int], pitch: float, look: str | None = None) -> Array:
    """A table of `size` (width, height) with patterns scaled to a card of this `pitch`."""
    look = look or str(rng.choice(LOOKS))
    tile: Array = np.zeros((256, 256, 3), np.uint8)
    colour = vivid(rng) * rng.uniform(0.5, 1)
    tile[:] = ink(pale(rng) if look == "white" else colour)
    period = pitch * rng.uniform(1, 4)
    if look == "wood":
        grain = cv2.resize(clouds(rng, (256, 8), 3), (256, 256), interpolation=cv2.INTER_CUBIC)
        timber = hsv(rng.uniform(15, 38), rng.uniform(0.35, 0.7), rng.uniform(0.3, 0.85))
        tile, period = np.clip(255 * timber * (1 + 0.09 * grain[..., None]), 0, 255).astype(np.uint8), pitch * 12
    elif look == "dots":
        disc(tile, (128, 128), rng.uniform(25, 60), (240, 240, 240))
    elif look in ("gingham", "stripes"):
        tile[:128] = tile[:128] // 2 + 122
        if look == "gingham":
            tile[:, :128] = tile[:, :128] // 2 + 122
    tile = cv2.resize(tile, (int(period), int(period)), interpolation=cv2.INTER_AREA)
    turn: Array = cv2.getRotationMatrix2D((rng.uniform(0, 99), rng.uniform(0, 99)), rng.uniform(0, 360), 1)
    # Repeating the tile first is many times faster than wrapping it while turning.
    reach = int(np.hypot(*size)) + 250
    border = cv2.BORDER_REFLECT if look == "wood" else cv2.BORDER_WRAP
    turn[:, 2] -= turn[:, :2] @ (reach, reach)
    return cv2.warpAffine(cv2.copyMakeBorder(tile, reach, reach, reach, reach, border), turn, size)
