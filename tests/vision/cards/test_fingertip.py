"""Which corner was held. These hands are those of the studio's films, on which the network was not trained."""

import numpy as np
import pytest

from tests.filming import set_table
from tools.studio import film
from tools.studio.paint import turned
from tools.studio.script import Draw
from tools.studio.standin import standin_deck
from vision.cards.fingertip import fingertip
from vision.cards.window import Window
from vision.locating.pose import Pose


def landing(scene, draw):
    """The pile's pictures while a card is laid, its corners in them, and which of those was held."""
    before = scene.photograph()
    held, _ = film.enact(scene, draw)
    after, (_, middle, angle) = scene.photograph(), scene.pile[-1]
    corners, radius = middle + turned(scene.cards.offsets, angle), scene.cards.radius
    window, table = (
        Window.between(middle - 8 * radius, middle + 8 * radius, 5 / radius),
        Pose(scene.camera.homography, ()),
    )
    pictures = [window.picture(frame, table) for frame in (*film.lay(scene, before, after, held, draw), after)]
    return pictures, window.within(corners), np.linalg.norm(corners - held, axis=1).argmin()


@pytest.mark.parametrize(("tilt", "every"), [(12, 1), (12, 2), (54, 1)], ids=["above", "five a second", "low"])
def test_the_corner_under_the_thumb_is_the_pinched_one(tilt, every):
    scene = set_table(tilt=tilt, fills=0.7)
    scene.deal(standin_deck(scene.scale))
    ratios = []
    for seat, kind in enumerate(("heart", "circle", "flower", "butterfly", "heart", "circle")):
        pictures, xy, held = landing(scene, Draw(kind, "pinched", seat=seat, left_handed=seat % 3 == 0))
        ratios.append(fingertip(pictures[::-every][::-1], xy, 5)[held])
    assert (min(ratios) > 2, np.median(ratios) > 3.8) == (True, True)


def test_a_card_that_only_lies_there_or_in_a_passing_shadow_names_no_corner():
    scene = set_table(fills=0.7)
    scene.deal(standin_deck(scene.scale))
    pictures, xy, _ = landing(scene, Draw("heart", "pinched"))
    shaded = (pictures[-1] * np.linspace(0.6, 1, len(pictures[-1]))[:, None, None]).astype(np.uint8)
    for frames in ([], [pictures[-1]] * 4, [shaded] * 4):
        assert fingertip([*frames, pictures[-1]], xy, 5) == pytest.approx(np.ones(4), abs=0.5)
