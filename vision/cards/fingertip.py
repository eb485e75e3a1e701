"""On which corner was the fingertip as the card landed? From a low camera, a thumb covers two or three.

A small network sees each frame of the landing beside the card as it lies open. It says where the fingertip is, and how
much that frame tells. It also goes by the side from which the hand comes, so it errs where cards are turned to point.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from vision.cards.pinch import shows
from vision.chances import softmax
from vision.networks import network
from vision.networks.planes import PINCH_RADIUS, PINCH_SIDE, STRIDE, PinchPlane, pinch_input
from vision.types import Array, Image

_SHARPNESS = 2.5
"""The network learned on far harder landings than a game's, so its logits are too timid by this factor. Measured."""
_BATCH = 8
"""The network takes this many frames at a time, since it keeps the buffers of its largest input."""


def fingertip(pictures: Sequence[Image], xy: Array, radius: float) -> Array:
    """Return each corner's likelihood ratio of having been held. The last picture shows the card lying open."""
    # While all four corners show, no finger is on any, whatever shadow may fall there.
    pictures = [*(one for one in pictures[:-1] if shows(one, pictures[-1], xy, radius) < len(xy)), pictures[-1]]
    if len(pictures) < 2:
        return np.ones(len(xy))
    zoom, side = PINCH_RADIUS / radius, PINCH_SIDE // STRIDE
    place = np.column_stack([zoom * np.eye(2), (PINCH_SIDE - 1) / 2 - zoom * xy.mean(axis=0)])
    cuts = [cv2.warpAffine(one, place, (PINCH_SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE) for one in pictures]
    planes = pinch_input(np.array(cuts), corners_xy := cv2.transform(xy[None], place)[0])
    outs = np.vstack([network.run_many("pinch", planes[i : i + _BATCH]) for i in range(0, len(planes), _BATCH)])
    corners = np.array([network.at(out.reshape(PinchPlane.COUNT, side, side), corners_xy) for out in outs])
    # The frames are pooled by attention. An extra one that tells nothing takes over if none of them does.
    attention = softmax(np.append(corners[..., PinchPlane.TELLING].mean(axis=1), 0)[None])[:, :-1]
    return np.asarray(len(xy) * softmax(_SHARPNESS * attention @ corners[..., PinchPlane.HELD])[0])
