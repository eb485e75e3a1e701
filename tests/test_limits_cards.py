"""The thresholds of reading a card and of running the networks, from each side. The test says what a network gives."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.test_pile import AROUND
from vision.cards import cues, pinch
from vision.cards.faces import Face, FaceFinder, _rectangle
from vision.cards.window import Window
from vision.locating.pose import Pose
from vision.networks import detector, matcher, network
from vision.networks.detector import Survey
from vision.networks.planes import DetectorPlane as Plane
from vision.networks.planes import MatcherPlane

pytestmark = pytest.mark.quick
DRAWINGS = np.eye(4, 32)


def logit(chance):
    return np.log(chance / (1 - chance))


def blank_planes(rows=64, columns=64):
    planes = np.full((Plane.COUNT, rows, columns), -20, np.float32)
    planes[Plane.RADIUS] = 0
    return planes


def matched(embeddings):
    out = np.zeros((len(embeddings), MatcherPlane.COUNT))
    out[:, MatcherPlane.EMBEDDING] = matcher.normalised(np.array(embeddings))
    return out


# Faces


def face_of(shift=0.0, kinds=None, is_clear=True):
    xy = AROUND * 20.0 + np.reshape(shift, (-1, 1)) * (1, 0)
    return Face(xy, xy, 10, np.eye(4) if kinds is None else kinds, DRAWINGS, 0, is_clear, None)


@pytest.mark.parametrize(("shift", "same"), [(4.4, True), (4.6, False), ([0, 0, 0, 8], True), ([0, 8, 0, 8], False)])
def test_a_card_is_the_same_while_three_corners_stay(shift, same):
    assert face_of().is_same(face_of(shift)) == same


@pytest.mark.parametrize(("chance", "same"), [(0.11, True), (0.09, False)])
def test_a_card_is_the_same_while_its_kinds_may_be(chance, same):
    assert face_of().is_same(face_of(kinds=np.where(np.eye(4), chance, (1 - chance) / 3))) == same


@pytest.fixture
def find(monkeypatch):
    """Looks at one card, whose corners are `half` cells of the detector from its middle."""

    def find(
        half=6,
        *,
        middle=0.999,
        corner=0.999,
        on_top=0.999,
        first=DRAWINGS[0],
        track=100,
        stretch=1.0,
        taught=(),
        another_middle=False,
    ):
        planes, (columns, rows) = blank_planes(), (32 + AROUND * half).T
        planes[Plane.FACE, 32, 32], planes[Plane.TOPMOST] = logit(middle), 20
        planes[Plane.CENTRE, rows, columns] = logit(np.array([corner, 0.999, 0.999, 0.999]))
        planes[Plane.TOPMOST, rows[0], columns[0]] = logit(on_top)
        if another_middle:
            planes[Plane.FACE, 44, 32], planes[Plane.CENTRE, 50, [26, 38]] = logit(0.9), logit(0.999)
        monkeypatch.setattr(Survey, "of", lambda *_: Survey(planes, 1))
        monkeypatch.setattr(matcher, "describe", lambda *_, turns: matched([first, *DRAWINGS[1:]]))
        finder = FaceFinder(SimpleNamespace(spaces_xy=np.array([(129.5 + track, 129.5)])), [0])
        finder._examples = DRAWINGS
        for face in taught:
            finder.learn(face)
        pose = Pose(np.diag([stretch, stretch, 1]), (256, 256))
        return finder.find(np.zeros((64, 64, 3), np.uint8), pose, np.zeros(2), np.full(2, 256), 11)

    return find


@pytest.mark.parametrize(
    ("name", "enough", "too_little"),
    [("middle", 0.21, 0.19), ("corner", 0.21, 0.19), ("on_top", 0.11, 0.09), ("track", 29, 27), ("half", 11, 12)],
)
def test_a_card_has_a_middle_off_the_track_and_four_topmost_decorations_around_it(find, name, enough, too_little):
    assert (len(find(**{name: enough})), len(find(**{name: too_little}))) == (1, 0)


@pytest.mark.parametrize(("reach", "is_card"), [(1.05, True), (0.95, False)])
def test_a_decoration_in_the_middle_is_no_corner(reach, is_card):
    assert bool(_rectangle(AROUND * reach * 11 / 2**0.5, np.zeros(4), np.zeros(2))) == is_card


@pytest.mark.parametrize(("doubt", "is_card"), [(1.7, True), (1.8, False)])
def test_four_doubtful_decorations_are_no_card(doubt, is_card):
    assert bool(_rectangle(AROUND * 24, np.full(4, doubt), np.zeros(2))) == is_card


@pytest.mark.parametrize(("middle", "is_clear"), [(0.3, True), (0.25, False)])
def test_a_clear_card_fits_well(find, middle, is_clear):
    assert find(middle=middle, corner=0.3)[0].is_clear == is_clear


def between(lead):
    """An embedding that is nearer to the first drawing than to the second by this cosine."""
    return (0.5 + lead) * DRAWINGS[0] + 0.5 * DRAWINGS[1] + np.sqrt(0.75 - (0.5 + lead) ** 2) * np.eye(32)[4]


ANY_DECK = [face_of(kinds=np.eye(4)[[0, 0, 1, 2]])]


@pytest.mark.parametrize(("lead", "is_doubted"), [(0.1, False), (0.08, True)])
def test_a_corner_between_two_drawings_may_be_any(find, lead, is_doubted):
    assert (find(first=between(lead), taught=ANY_DECK)[0].kinds[0, 3] > 0.02) == is_doubted


@pytest.mark.parametrize(("lead", "may_be_held"), [(0.26, False), (0.24, True)])
def test_a_corner_that_is_like_no_one_drawing_may_be_a_fingertip(find, lead, may_be_held):
    assert find(first=between(lead))[0].may_be_held == may_be_held


def test_two_middles_that_share_a_corner_are_one_card(find):
    (face,) = find(another_middle=True)
    assert face.middle.round().tolist() == [130, 130]


@pytest.mark.parametrize(("stretch", "is_doubted"), [(0.42, False), (0.4, True)])
def test_a_tiny_corner_may_be_any(find, stretch, is_doubted):
    assert (find(stretch=stretch)[0].kinds[0, 3] > 0.02) == is_doubted


@pytest.mark.parametrize(("lead", "is_clear"), [(0.35, True), (0.3, False)])
def test_each_kind_of_a_clear_card_is_sure(find, lead, is_clear):
    assert find(first=between(lead), taught=ANY_DECK)[0].is_clear == is_clear


@pytest.mark.parametrize(("lead", "is_clear"), [(0.05, True), (-0.05, False)])
def test_the_deck_makes_a_corner_sure_only_if_it_looks_the_part(find, lead, is_clear):
    (face,) = find(first=between(lead), taught=[face_of()])
    assert (face.kinds[0, 0] > 0.95, face.is_clear) == (True, is_clear)


def test_belief_in_the_deck_does_not_overflow_in_a_long_game(find):
    assert find(taught=[face_of()] * 310 + ANY_DECK)[0].kinds.argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("side", "is_rough"), [(490, False), (510, True)])
def test_a_large_piece_of_the_table_is_straightened_roughly(monkeypatch, side, is_rough):
    warps = []
    monkeypatch.setattr(Window, "picture", lambda *_, rough: warps.append(rough))
    monkeypatch.setattr(Survey, "of", lambda *_: Survey(blank_planes(), 1))
    FaceFinder(None, []).find(None, None, np.zeros(2), np.full(2, side), 11)
    assert warps == [is_rough]


@pytest.mark.parametrize(("pixels", "is_enough"), [(12, True), (11, False)])
def test_the_surroundings_are_judged_from_twelve_pixels(pixels, is_enough):
    detail = np.random.default_rng(0).normal(size=(1, 20, 3))
    assert (cues.surroundings_alike(detail, detail, np.arange(20)[None] < pixels) is not None) == is_enough


# The pinch

CORNERS = AROUND * 20.0 + 40
OPEN, OTHER, BEFORE = (
    cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(80, 80, 3)).astype(np.float32), (0, 0), 0.6)
    for seed in range(3)
)


def landing(*correlations):
    """A frame whose corners have about these correlations with the open card's."""
    share = np.kron(np.array(correlations)[[0, 1, 3, 2]].reshape(2, 2), np.ones((40, 40)))[..., None]
    return (share * OPEN + np.sqrt(1 - share**2) * OTHER).astype(np.float32)


def held(*frames):
    ratios = pinch.pinch([*frames, OPEN], BEFORE, CORNERS, 8)
    return int(ratios.argmax()) if ratios.max() > 3 else None


def test_a_corner_shows_if_it_is_nearly_as_on_the_open_card():
    assert pinch.shows(landing(1, 0.91, 0.84, 0), OPEN, CORNERS, 8) == 2


@pytest.mark.parametrize(("others", "corner"), [(0.79, 2), (0.7, None)])
def test_a_frame_counts_if_some_corner_shows(others, corner):
    assert held(*[landing(others, others, 0, others)] * 3) == corner


@pytest.mark.parametrize(("frames", "corner"), [(3, 2), (2, None)])
def test_a_pinch_lasts_three_frames(frames, corner):
    assert held(*[landing(1, 1, 0, 1)] * frames) == corner


@pytest.mark.parametrize(("last", "corner"), [(0.78, 2), (0.87, None)])
def test_a_hand_on_a_card_that_has_lain_open_is_no_pinch(last, corner):
    assert held(landing(1, 1, last, 1), *[landing(1, 1, 0, 1)] * 3) == corner


@pytest.mark.parametrize(("match", "corner"), [(0.92, None), (0.84, 2)])
def test_earlier_frames_that_match_worse_showed_another_card(match, corner):
    assert held(*[landing(0, match, match, match)] * 3, *[landing(1, 1, 0, 1)] * 3) == corner


def test_an_arm_that_uncovers_the_card_bit_by_bit_is_no_pinch_of_the_last_corner():
    frames = [landing(0, 1, 0, 0), landing(1, 1, 0, 0), *[landing(1, 1, 1, 0)] * 5, OPEN]
    assert pinch.pinch(frames, BEFORE, CORNERS, 8).round(1).tolist() == [1.3, 0, 1.3, 1.3]


# The networks


@pytest.mark.parametrize(
    ("cells", "usual", "best", "pawns"),
    [(10, 0.51, 0.76, 1), (9, 0.51, 0.76, 0), (10, 0.49, 0.76, 0), (10, 0.51, 0.74, 0)],
)
def test_a_pawn_covers_ten_cells_and_one_of_them_surely(cells, usual, best, pawns):
    planes = blank_planes()
    planes[Plane.PAWN, 5, :cells], planes[Plane.PAWN, 5, 0] = logit(usual), logit(best)
    assert len(detector.pawns_in(Survey(planes, 1))) == pawns


@pytest.mark.parametrize(("cells", "count"), [(5, 2), (4, 1)])
def test_two_peaks_close_together_are_one_decoration(cells, count):
    planes = blank_planes()
    planes[Plane.CENTRE, 9, [9, 9 + cells]] = 5
    assert len(Survey(planes, 1).decorations(0.5)) == count


@pytest.mark.parametrize(
    ("count", "chance", "heart", "is_track"),
    [(12, 0.51, 0.51, True), (11, 0.51, 0.51, False), (12, 0.49, 0.51, False), (12, 0.51, 0.49, False)],
)
def test_a_track_has_twelve_likely_decorations_that_are_no_circles(monkeypatch, count, chance, heart, is_track):
    planes = blank_planes()
    planes[Plane.CENTRE, 9, 2 : 2 + 5 * count : 5], planes[Plane.KIND][2] = logit(chance), logit(heart)
    monkeypatch.setattr(Survey, "of", lambda *_: Survey(planes, 1))
    assert detector.shows_a_track(np.zeros((8, 8, 3))) == is_track


@pytest.mark.parametrize(("radius", "is_shrunk"), [(14.5, False), (15.5, True)])
def test_a_large_decoration_is_shrunk_before_it_is_sampled(monkeypatch, radius, is_shrunk):
    shrunk = []
    monkeypatch.setattr(matcher, "resized", lambda picture, zoom: shrunk.append(zoom) or picture)
    monkeypatch.setattr(network, "run_many", lambda _name, batch: np.ones((len(batch), MatcherPlane.COUNT)))
    matcher.describe(np.zeros((60, 60, 3), np.uint8), np.array([(30.0, 30)]), radius)
    assert bool(shrunk) == is_shrunk


@pytest.mark.parametrize(("rows", "runs"), [(448, 1), (456, 2)])
def test_a_large_picture_is_taken_in_bands_that_join_up(monkeypatch, rows, runs):
    inputs = []
    fake = SimpleNamespace(setInput=inputs.append, forward=lambda: inputs[-1][..., ::4, ::4])
    monkeypatch.setattr(network, "_load", lambda _name: fake)
    planes = np.arange(rows * 400, dtype=np.float32).reshape(1, rows, 400)
    assert (network.run("detector", planes) == planes[:, ::4, ::4]).all()
    assert len(inputs) == runs
