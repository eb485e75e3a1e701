"""The thresholds of following the board, from each side. A frame is the blank canvas itself, more or less spoilt."""

import cv2
import numpy as np
import pytest

from tests.test_limits_locating import pose_of, shifted
from tests.test_limits_pieces import SPACES, look_of
from vision.locating import align
from vision.locating.align import Matches
from vision.locating.focus import Focus
from vision.locating.locate import Scene
from vision.locating.spares import Spares
from vision.locating.watcher import View, Visibility, Watcher

pytestmark = pytest.mark.quick


class Watching:
    """A watcher that has read the board once, at 0 s. Its reader and its locator say what the test tells them to."""

    def __init__(self, reference, **of_looks):
        self.blank, self.readings, self.searches, self.is_there = reference.blank, 0, 0, True
        self.of_looks, self.watcher = of_looks, Watcher(reference)
        self.watcher.reader = self.watcher.locator = self
        self.found = self.pose = pose_of(reference.size)
        assert self.see(-0.1) == "moving"
        self.found, self.searches = None, 0
        self.see(0)
        assert self.readings == 1

    def look(self, _frame, _pose):
        self.readings += 1
        return look_of(**self.of_looks)

    def find(self, _scene, thorough):
        self.searches += 1
        return self.found

    def lies_at(self, _frame, _pose):
        return self.is_there

    def see(self, t, frame=None, **options):
        self.view = self.watcher.see(self.blank if frame is None else frame, t, **options)
        return self.view.visibility


@pytest.fixture
def reference(board):
    return board.reference


@pytest.fixture
def watching(reference):
    return Watching(reference)


def spotted(reference, side, gain=0.0, points=None):
    """The blank board with squares of less light, by default one on the top."""
    frame = reference.blank.copy()
    for x, y in np.round([(180, 52)] if points is None else points).astype(int) - side // 2:
        frame[y : y + side, x : x + side] = reference.blank[y : y + side, x : x + side] * gain
    return frame


def stirred(reference, share):
    """The blank board, a little darker at this share of its anchors."""
    return spotted(reference, 10, 0.88, reference.anchors_xy[-round(share * len(reference.anchors_xy)) :])


@pytest.mark.parametrize(
    ("side", "gain", "expected"), [(16, 0.7, "moving"), (16, 0.88, "clear"), (8, 0.5, "moving"), (4, 0.5, "clear")]
)
def test_a_change_is_strong_and_large_enough(watching, reference, side, gain, expected):
    assert watching.see(0.1, spotted(reference, side, gain)) == expected


def test_a_still_board_is_read_ever_less_often(watching):
    counts = []
    for t in (0.14, 0.16, 0.4, 0.42, 1.41, 1.43):
        watching.see(t)
        counts.append(watching.readings)
    assert counts == [1, 2, 2, 3, 3, 4]


@pytest.mark.parametrize(("t", "readings"), [(7.9, 1), (8.1, 2)])
def test_a_settled_board_is_read_after_eight_seconds(watching, t, readings):
    watching.see(t, settled=True)
    assert watching.readings == readings


@pytest.mark.parametrize(("t", "readings"), [(0.9, 1), (1.1, 2)])
def test_a_covered_board_is_read_once_a_second(reference, t, readings):
    watching = Watching(reference, cover=1)
    watching.see(t)
    assert watching.readings == readings


@pytest.mark.parametrize(
    ("cover", "spaces", "t", "expected"),
    [(0.49, 1, 0.1, "clear"), (0.51, 1, 1.9, "covered"), (0.51, 11, 2.1, "clear"), (0.51, 12, 2.1, "covered")],
)
def test_something_small_that_stays_is_read_around(reference, cover, spaces, t, expected):
    assert Watching(reference, cover=cover, covered=np.arange(SPACES) < spaces).see(t) == expected


@pytest.mark.parametrize(("step", "expected"), [(0.39, "moving"), (0.41, "clear"), (2.9, "clear"), (3.1, "moving")])
def test_a_slow_camera_is_read_at_once_but_not_one_that_was_gone(watching, reference, step, expected):
    assert watching.see(step, spotted(reference, 16)) == expected


@pytest.mark.parametrize(
    ("t", "expected", "searches"), [(1.4, "covered", 0), (1.6, "covered", 1), (2.9, "covered", 1), (3.1, "lost", 1)]
)
def test_a_hidden_board_is_searched_for_and_then_lost(watching, t, expected, searches):
    assert (watching.see(t, 0 * watching.blank), watching.searches) == (expected, searches)


@pytest.fixture
def tracked(monkeypatch):
    """Grows by one for each time that the anchors are looked for."""
    calls, match = [], align.match
    monkeypatch.setattr(align, "match", lambda *what, **how: calls.append(1) or match(*what, **how))
    return calls


@pytest.mark.parametrize(
    ("count", "gain", "step", "is_a_hand"),
    [
        (3, 0.4, 0.39, True),
        (2, 0.4, 0.39, False),
        (3, 0.75, 0.39, False),
        (3, 0.4, 0.41, False),
        (90, 0.4, 0.39, False),
    ],
)
def test_a_hand_over_a_still_board_needs_no_tracking(watching, reference, tracked, count, gain, step, is_a_hand):
    hand = spotted(reference, 10, gain, reference.anchors_xy[:count])
    watching.see(step, np.minimum(hand, stirred(reference, 0.3)))
    assert (not tracked) == is_a_hand


@pytest.mark.parametrize(("share", "is_still"), [(0.1, True), (0.3, False)])
def test_nor_does_a_hand_beside_the_anchors_if_few_of_them_stir(watching, reference, tracked, share, is_still):
    assert watching.see(0.1, np.minimum(spotted(reference, 16, 0.7), stirred(reference, share))) == "moving"
    assert (not tracked) == is_still


@pytest.mark.parametrize(
    ("share", "cover", "seconds", "readings"),
    [(0.15, 0, 0.4, 1), (0.15, 0, 0.5, 2), (0.05, 0, 0.1, 2), (0.15, 1, 0.1, 2)],
)
def test_a_hand_that_has_come_and_only_pauses_is_not_read(reference, share, cover, seconds, readings):
    watching = Watching(reference, cover=cover)
    hand = spotted(reference, 10, 0.4, reference.anchors_xy[: round(share * len(reference.anchors_xy))])
    for t in (0, seconds / 2, seconds):
        watching.see(0.1 + t, hand)
    assert watching.readings == readings


def test_under_a_hand_that_keeps_moving_the_board_is_tracked_after_all(watching, reference, tracked):
    hands = [spotted(reference, 10, 0.4, reference.anchors_xy[start : start + 4]) for start in (0, 4)]
    for i in range(1, 5):
        watching.see(0.35 * i, hands[i % 2])
    assert not tracked
    watching.see(1.6, hands[1])
    assert tracked


@pytest.mark.parametrize(
    ("share", "drift", "is_there", "outcome"),
    [
        (0.24, 0.3, True, "hidden"),
        (0.26, 0.3, True, "kept"),
        (0.26, 0.4, True, "moved"),
        (0.44, 0.4, False, "hidden"),
        (0.46, 0.4, False, "moved"),
        (0.46, 2.4, False, "moved"),
        (0.46, 2.6, False, "hidden"),
        (0.46, 2.6, True, "refined"),
    ],
)
def test_a_pose_is_kept_moved_or_fitted_anew(watching, reference, monkeypatch, share, drift, is_there, outcome):
    matches = Matches(reference.anchors_xy, reference.anchors_xy + (drift, 0), share)
    refined, watching.is_there = pose_of(reference.size, shift=drift), is_there
    monkeypatch.setattr(align, "match", lambda *_: matches)
    monkeypatch.setattr(align, "refine", lambda *_: refined)
    hidden = watching.see(1, shifted(reference.blank, drift)) == "covered"
    pose = watching.view.pose
    assert outcome == (
        "hidden" if hidden else "kept" if pose is watching.pose else "refined" if pose is refined else "moved"
    )


@pytest.mark.parametrize(
    ("blur", "seconds", "hunts"), [(1.0, 0, False), (1.6, 0, True), (1.6, 1.9, True), (1.6, 2.1, False)]
)
def test_a_much_softer_picture_is_a_hunting_focus_for_two_seconds(reference, blur, seconds, hunts):
    focus, soft = Focus(), cv2.GaussianBlur(reference.blank, (0, 0), blur)
    focus.hunts(reference.blank, 0)
    focus.hunts(soft, 1)
    assert focus.hunts(soft, 1 + seconds) == hunts


class TwoCopies:
    """The board that is followed is blank unless the test says otherwise. The other shows `theirs`, or is not there."""

    def __init__(self, reference, theirs=None):
        self.reference, self.theirs, self.searches = reference, theirs, 0
        self.locator = self.reader = self
        self.spares = Spares(self)

    def find(self, *_, **__):
        self.searches += 1
        return self.theirs and pose_of(self.reference.size, shift=400)

    def lies_at(self, *_):
        return True

    def look(self, *_):
        return self.theirs

    def follow(self, _pose):
        pass

    def check(self, t=0, *, shift=0, rings=0, ours=None):
        pose = pose_of(self.reference.size, shift=shift)
        return self.spares.check(View(Visibility.CLEAR, Scene(self.reference.blank), pose, ours or look_of()), t, rings)


@pytest.mark.parametrize("things", ["rings", "pawns"])
@pytest.mark.parametrize(("chance", "switches"), [(0.91, True), (0.89, False)])
def test_the_other_copy_is_in_play_if_something_is_surely_on_it(reference, things, chance, switches):
    assert TwoCopies(reference, look_of(**{things: {0: chance}})).check() == switches


@pytest.mark.parametrize(("shown", "searches"), [(6, 0), (5, 1)])
def test_a_copy_with_half_the_games_rings_has_no_rival(reference, shown, searches):
    copies = TwoCopies(reference)
    copies.check(rings=12, ours=look_of(rings=dict.fromkeys(range(shown), 1)))
    assert copies.searches == searches


@pytest.mark.parametrize(
    ("t", "spacings", "searches"), [(107, 3.9, 1), (107, 4.1, 2), (109, 0, 2), (49, 0, 1), (47, 0, 2)]
)
def test_another_copy_is_looked_for_after_a_wait_a_jump_or_a_new_clock(reference, t, spacings, searches):
    copies = TwoCopies(reference)
    copies.check(100)
    copies.check(t, shift=28 * spacings)
    assert copies.searches == searches
