"""The thresholds of finding the board, from each side. A frame is the blank canvas itself, more or less spoilt."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from vision.locating import advice, align, locate
from vision.locating.align import Likeness, Matches
from vision.locating.locate import Features, Scene
from vision.locating.pose import Pose, near_edge

pytestmark = pytest.mark.quick


@pytest.fixture
def reference(board):
    return board.reference


def pose_of(size, stretch=1.0, shift=0.0):
    return Pose(np.array([[stretch, 0, shift], [0, stretch, 0], [0, 0, 1]]), size)


def shifted(picture, pixels):
    move = np.array([[1.0, 0, pixels], [0, 1, 0]])
    return cv2.warpAffine(picture, move, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


# Poses


@pytest.mark.parametrize(
    ("across", "down", "plausible"),
    [(0.26, 0.26, True), (0.24, 0.24, False), (29, 29, True), (31, 31, False), (2, 0.62, True), (2, 0.58, False)],
)
def test_a_board_is_neither_tiny_nor_huge_nor_seen_edge_on(across, down, plausible):
    assert Pose(np.diag([across, down, 1.0]), (100, 100)).is_plausible() == plausible


@pytest.mark.parametrize(("nearest", "plausible"), [(0.21, True), (0.19, False)])
def test_no_corner_is_five_times_as_far_as_another(nearest, plausible):
    homography = np.array([[1, 0, -50], [0, 1, -50], [(nearest - 1) / 100, 0, 1]])
    assert Pose(homography, (100, 100)).is_plausible() == plausible


def test_a_space_needs_room_at_each_edge():
    xy = np.array([[8, 50], [9, 50], [50, 91], [50, 92]])
    assert near_edge(xy, (100, 100), pose_of((100, 100))).tolist() == [True, False, False, True]


@pytest.mark.parametrize(("stretch", "is_rough"), [(1.2, True), (1.3, False)])
def test_a_slight_reduction_needs_no_supersampling(stretch, is_rough):
    pose, frame = pose_of((32, 32), stretch), noise(64, 64)
    assert np.array_equal(pose.straighten(frame), pose.warp(frame.shape, rough=True)(frame)) == is_rough


@pytest.mark.parametrize(("rough", "below", "above"), [(False, 2.9, 3.1), (True, 4.4, 4.6)])
def test_a_large_reduction_averages_more_noise_away(rough, below, above):
    frame = noise(320, 320)
    less, more = (pose_of((64, 64), stretch).warp(frame.shape, rough=rough)(frame).std() for stretch in (below, above))
    assert more < 0.88 * less


def test_a_huge_board_outside_the_frame_can_still_be_straightened():
    assert pose_of((32, 32), 29, shift=5000).straighten(noise(64, 64)).shape == (32, 32)


# Advice


def troubles(reference, frame, pose=None):
    return advice.troubles(reference, frame, pose or pose_of(reference.size))[0]


@pytest.mark.parametrize(("level", "expected"), [(69, ["too_dark"]), (70, [])])
def test_a_frame_without_the_board_may_be_too_dark(level, expected):
    assert advice.troubles(None, np.full((8, 8, 3), level, np.uint8), None)[0] == expected


@pytest.mark.parametrize(("level", "expected"), [(64, ["too_dark"]), (65, [])])
def test_a_board_may_be_too_dark(reference, level, expected):
    assert troubles(reference, np.full_like(reference.blank, level)) == expected


@pytest.mark.parametrize(("pitch", "expected"), [(25.9, ["too_far"]), (26.1, [])])
def test_a_board_may_be_too_far(reference, pitch, expected):
    assert troubles(reference, np.full_like(reference.blank, 100), pose_of(reference.size, pitch / 28)) == expected


@pytest.mark.parametrize(("degrees", "expected"), [(46, ["too_steep"]), (44, [])])
def test_a_view_may_be_too_steep(reference, degrees, expected):
    (x, y), cos, sin = reference.spaces_xy.mean(axis=0), np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    camera = np.array([[720, 0, 400], [0, 720, 300], [0, 0, 1]])
    placed = np.array([[1, 0, 0], [0, cos, 0], [0, sin, 500]]) @ np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]])
    assert troubles(reference, np.full((600, 800, 3), 100, np.uint8), Pose(camera @ placed, reference.size)) == expected


def striped(reference, ink, paper):
    canvas = np.full_like(reference.blank, paper)
    canvas[np.arange(len(canvas)) % 8 < 2] = ink
    return canvas


@pytest.mark.parametrize(
    ("blank", "glaring", "count", "expected"),
    [
        ((40, 150), (92, 200), 2, [0, 1]),
        ((40, 150), (88, 200), 2, []),
        ((40, 150), (92, 200), 1, []),
        ((40, 150), (100, 175), 2, [0, 1]),
        ((40, 150), (100, 155), 2, []),
        ((155, 200), (212, 255), 37, list(range(37))),
        ((155, 200), (208, 255), 37, []),
        ((165, 200), (212, 255), 37, []),
    ],
)
def test_glare_lifts_the_print_of_two_spaces_or_whitens_it_everywhere(reference, blank, glaring, count, expected):
    printed = SimpleNamespace(blank=striped(reference, *blank), spaces_xy=reference.spaces_xy, top_xy=reference.top_xy)
    frame, glare = printed.blank.copy(), striped(reference, *glaring)
    for x, y in reference.spaces_xy[:count].round().astype(int):
        square = np.s_[y - 12 : y + 13, x - 12 : x + 13]
        frame[square] = glare[square]
    assert advice.troubles(printed, frame, pose_of(reference.size))[1] == expected


# Aligning


@pytest.mark.parametrize(("count", "share"), [(10, 1), (9, 0)])
def test_a_print_needs_ten_anchors(reference, count, share):
    sparse = SimpleNamespace(anchors_xy=reference.anchors_xy[:count], texture=reference.texture)
    assert align.match(sparse, reference.blank).share == share


def test_an_anchor_is_found_under_some_noise_but_not_under_much(reference):
    grain = np.random.default_rng(0).normal(size=(*reference.valid.shape, 1))
    some, much = (align.match(reference, (reference.blank + n * grain).clip(0, 255).astype(np.uint8)) for n in (8, 90))
    assert some.share > 0.9 > 0.5 > much.share


@pytest.mark.parametrize(("right", "wrong", "fitted"), [(10, 0, True), (9, 0, False), (3, 0, False), (9, 3, False)])
def test_a_pose_needs_ten_anchors_that_agree(reference, right, wrong, fitted):
    blank_xy = reference.anchors_xy[: right + wrong]
    seen_xy = blank_xy + 20 * (np.arange(right + wrong) >= right)[:, None]
    assert (align.corrected(pose_of(reference.size), Matches(blank_xy, seen_xy, 1), bend=False) is not None) == fitted


@pytest.mark.parametrize(
    ("bend", "miss", "fitted"), [(False, 0.8, True), (False, 3, False), (True, 2, True), (True, 7, False)]
)
def test_an_anchor_may_miss_by_more_while_the_bend_is_unknown(reference, bend, miss, fitted):
    blank_xy = reference.anchors_xy[[*range(9), 0]]
    seen_xy = blank_xy + np.outer(np.arange(10) == 9, (miss, 0))
    assert (align.corrected(pose_of(reference.size), Matches(blank_xy, seen_xy, 1), bend=bend) is not None) == fitted


@pytest.mark.parametrize(("share", "drift", "rounds"), [(0.16, 0.6, 1), (0.16, 0.8, 5), (0.14, 0.6, None)])
def test_refining_goes_on_while_enough_is_found_and_the_pose_moves(reference, monkeypatch, share, drift, rounds):
    matches = Matches(reference.anchors_xy, reference.anchors_xy + (drift, 0), share)
    monkeypatch.setattr(align, "match", lambda *_, **__: matches)
    pose = align.refine(reference, reference.blank, pose_of(reference.size))
    assert (pose and round(pose.to_frame(np.zeros(2))[0] / drift)) == rounds


@pytest.mark.parametrize(
    ("anchors", "spaces", "expected"),
    [(0.43, 0.88, True), (0.43, 0.86, False), (0.41, 0.96, False), (0.26, 0.98, True), (0.24, 0.98, False)],
)
def test_it_is_this_board_by_many_anchors_or_by_all_spaces(anchors, spaces, expected):
    assert Likeness(anchors, spaces, None).is_this_board == expected


@pytest.mark.parametrize(
    ("anchors", "spaces", "colour", "expected"),
    [
        (0.61, 0.98, None, True),
        (0.59, 0.98, None, False),
        (0.61, 0.96, None, False),
        (0.46, 0.98, 0.31, True),
        (0.44, 0.98, 0.31, False),
        (0.46, 0.98, 0.29, False),
    ],
)
def test_a_pose_is_beyond_doubt_sooner_in_colour(anchors, spaces, colour, expected):
    assert Likeness(anchors, spaces, colour).is_beyond_doubt == expected


@pytest.mark.parametrize(("pixels", "in_place"), [(1.3, True), (1.7, False)])
def test_an_anchor_lies_within_a_pixel_and_a_half(reference, pixels, in_place):
    assert (align.likeness(reference, shifted(reference.blank, pixels)).anchors > 0.5) == in_place


def test_hidden_spaces_do_not_count_against_the_board_but_other_kinds_do(reference):
    half_hidden = reference.blank.copy()
    half_hidden[:, :180] = noise(*half_hidden[:, :180].shape)
    assert align.likeness(reference, half_hidden).spaces == 1
    assert align.likeness(reference, shifted(reference.blank, 28)).spaces < 0.5


def test_spaces_that_do_not_show_do_not_count_for_the_board(reference):
    assert align.likeness(reference, np.full_like(reference.blank, 200)).spaces == 0


@pytest.mark.parametrize(("saturation", "has_colour"), [(0.4, True), (0.1, False)])
def test_a_nearly_grey_picture_says_nothing_by_its_hues(reference, saturation, has_colour):
    grey = cv2.cvtColor(cv2.cvtColor(reference.blank, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    faded = cv2.addWeighted(reference.blank, saturation, grey, 1 - saturation, 0)
    assert (align.likeness(reference, faded).colour is not None) == has_colour


# Voting


def is_proposed(count, *, turned=(), moved=0):
    """For features that are all unlike each other. The last are `turned` by these factors, and the first `moved`."""
    rng = np.random.default_rng(1)
    xy = 1000 * (rng.random(count) + 1j * rng.random(count))
    arrow, descriptors = 4.0 ** np.arange(count) + 0j, np.eye(count, 128, dtype=np.float32)
    strayed = xy + 1e5 * np.maximum(moved - np.arange(count), 0)
    turns = np.array([1] * (count - len(turned)) + list(turned))
    board, frame = Features(xy, arrow, descriptors), Features(strayed, arrow * turns, descriptors)
    return next(locate._proposals(board, frame), None) is not None


def test_a_search_needs_eight_features():
    assert (is_proposed(8), is_proposed(7)) == (True, False)


def test_a_proposal_needs_six_voters_that_are_turned_alike():
    assert is_proposed(8, turned=[1 + 0.4j, 1 + 0.7j, 1 - 0.7j])
    assert not is_proposed(8, turned=[1 + 0.5j, 1 + 0.7j, 1 - 0.7j])


@pytest.mark.parametrize(("miss", "votes"), [(32, 1), (34, 0)])
def test_a_voter_lies_about_where_the_seed_expects_it(miss, votes):
    source = np.array([0, 100 + 0j])
    assert locate._votes(source, source + (0, miss * 1j), np.ones(2, complex))[0, 1] == votes


def test_a_homography_needs_seven_points_that_are_turned_roughly_alike():
    assert (is_proposed(8, moved=1), is_proposed(8, moved=2)) == (True, False)
    assert (is_proposed(8, moved=1, turned=[1.7]), is_proposed(8, moved=1, turned=[1.9])) == (True, False)


@pytest.mark.parametrize(("width", "in_strips"), [(640, False), (641, True)])
def test_a_large_frame_is_described_in_strips(monkeypatch, width, in_strips):
    widths, describe = [], Features.of
    monkeypatch.setattr(Features, "of", lambda grey, *more: widths.append(grey.shape[1]) or describe(grey, *more))
    Scene(np.zeros((16, width, 3), np.uint8)).features(1120)
    assert (max(widths) < width / 2) == in_strips
