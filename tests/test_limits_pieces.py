"""The thresholds of reading pawns and rings, from each side. The network's output is what the test says it is."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from common.names import COLOUR_NAMES
from vision.locating.pose import Pose
from vision.networks import network
from vision.networks.planes import ReaderPlane as Plane
from vision.pieces import light, pen_sample, still
from vision.pieces.changes import InkChanges, SpaceAppearances, TopAppearances
from vision.pieces.palette import Palette, Swatches
from vision.pieces.reader import Reader
from vision.pieces.reading import Look, Things

pytestmark = pytest.mark.quick
SPACES = 37


def layer(values):
    return np.array([dict(values).get(index, 0.0) for index in range(SPACES)])


def red(present, plain=1.0):
    names = np.zeros((len(present), len(COLOUR_NAMES)))
    names[:, COLOUR_NAMES.index("red")] = plain
    return Things(present, names, np.tile([0.1, 0.1, 0.8], (len(present), 1)))


def look_of(canvas=None, *, pawns=(), rings=(), occluded=(), **fields):
    """Chances by the index of their space. Everything is red."""
    nowhere = np.zeros(SPACES, bool)
    things = {"pawns": red(layer(pawns)), "rings": red(layer(rings)), "on_top": red(np.zeros(0))}
    flags = dict.fromkeys(("covered", "astray", "toppled", "outside"), nowhere)
    rest = {"on_top_xy": np.zeros((0, 2)), "occluded": layer(occluded), "cover": 0}
    return Look(pose=None, eye=None, canvas=canvas, **things | flags | rest | fields)


def paper(reference, xy=(0, 0), side=0, darker=0):
    """A bare canvas with a square on it."""
    canvas = np.full_like(reference.blank, 200)
    x, y = np.round(xy).astype(int) - side // 2
    canvas[y : y + side, x : x + side] = 200 - darker
    return canvas


@pytest.fixture
def reference(board):
    return board.reference


# Changes between looks


@pytest.mark.parametrize(("side", "darker", "same"), [(30, 25, True), (30, 26, False), (3, 100, True), (6, 100, False)])
def test_a_space_looks_the_same_but_for_a_slight_or_a_small_change(reference, side, darker, same):
    appearances = SpaceAppearances(reference)
    before = appearances.of(look_of(paper(reference)))
    after = appearances.of(look_of(paper(reference, reference.spaces_xy[0], side, darker)))
    assert (before[0] == after[0]) == same


@pytest.mark.parametrize(("side", "darker", "clutter"), [(12, 45, 1), (12, 38, 0), (9, 100, 1), (8, 70, 0)])
def test_something_new_on_top_is_large_and_dark_enough(reference, side, darker, clutter):
    top = TopAppearances(reference)
    top.of(look_of(paper(reference)))
    assert top.of(look_of(paper(reference, reference.top_xy.mean(axis=0), side, darker)))[1] == clutter


@pytest.mark.parametrize(("darker", "inked"), [(21, True), (20, False)])
def test_a_stroke_darkens_and_stays_ink(reference, darker, inked):
    ink, drawn = InkChanges(reference), look_of(paper(reference, reference.spaces_xy[0], 8, darker))
    ink.of(look_of(paper(reference)))
    assert [ink.of(drawn)[0] >= 1 for _ in range(2)] == [inked, inked]


@pytest.mark.parametrize(("pawn", "occluded", "inked"), [(0.49, 0.49, True), (0.51, 0, False), (0, 0.51, False)])
def test_only_a_space_in_plain_view_serves_as_its_own_blank(reference, pawn, occluded, inked):
    ink = InkChanges(reference)
    ink.of(look_of(paper(reference), pawns={0: pawn}, occluded={0: occluded}))
    assert (ink.of(look_of(paper(reference, reference.spaces_xy[0], 8, 100)))[0] >= 1) == inked


# Light


def blocks(*colours, rows=64):
    """Stripes that are eight pixels wide, on a picture of 64 columns."""
    return np.tile(np.resize(np.array(colours, np.uint8), (8, 3)).repeat(8, axis=0), (rows, 1, 1))


def cells(count):
    """A mask of so many whole cells of four pixels, and half of each of the others."""
    whole = (np.arange(256) < count).reshape(16, 16).repeat(4, axis=0).repeat(4, axis=1)
    return 255 * (whole | (np.arange(64) % 4 < 2)).astype(np.uint8)


FOUR_COLOURS = [(60, 60, 200), (60, 200, 60), (200, 60, 60), (200, 200, 200)]


@pytest.mark.parametrize(("count", "level"), [(16, 200), (15, 100)])
def test_light_is_fitted_on_sixteen_whole_cells(count, level):
    relit = light.match_light(blocks((100,) * 3), blocks((200,) * 3), cells(count), pitch=28)
    assert relit.mean() == pytest.approx(level, abs=7)


@pytest.mark.parametrize(("contrast", "lifted"), [(0.83, True), (0.88, False)])
def test_a_slight_loss_of_contrast_is_no_gloss(contrast, lifted):
    blank = blocks((60,) * 3, (200,) * 3)
    seen = (130 + (blank - 130.0) * contrast).round().astype(np.uint8)
    assert (light.lift_gloss(seen, blank, cells(256), pitch=28) != seen).any() == lifted


@pytest.mark.parametrize(("count", "of_a_fourth_colour", "matched"), [(200, 8, True), (199, 8, False), (200, 7, False)])
def test_colours_are_matched_on_enough_cells_of_four_colours(count, of_a_fourth_colour, matched):
    blank = blocks(*FOUR_COLOURS[:3])
    blank[:4, : 4 * of_a_fourth_colour] = FOUR_COLOURS[3]
    assert (light.match_colours(blank + 10, blank, cells(count)) != blank).any() == matched


@pytest.mark.parametrize(("kept", "is_grey"), [(0.1, True), (0.2, False)])
def test_a_grey_copy_keeps_next_to_no_tint(kept, is_grey):
    blank = blocks(*FOUR_COLOURS)
    seen = cv2.addWeighted(blank, kept, light.grey(blank), 1 - kept, 0)
    assert light.is_grey_copy(seen, blank, cells(256)) == is_grey


@pytest.mark.parametrize(
    ("blue", "side", "valid", "is_grey"),
    [(150, 12, 256, True), (180, 12, 256, False), (150, 8, 256, False), (150, 12, 0, False)],
)
def test_only_a_board_with_some_colour_has_a_grey_copy(blue, side, valid, is_grey):
    blank = blocks((200,) * 3)
    blank[24 : 24 + side, 24 : 24 + side, 0] = blue
    assert light.is_grey_copy(light.grey(blank), blank, cells(valid)) == is_grey


# Whose colour


@pytest.mark.parametrize(("present", "learned"), [(0.81, [0]), (0.79, [])])
def test_a_colour_is_learned_from_what_is_surely_there(present, learned):
    swatches = Swatches(["red", "blue"])
    swatches.learn(red(np.array([present])), {0: 0})
    assert list(swatches.learned) == learned


@pytest.mark.parametrize(("lighter", "alike"), [(0.32, [(0, 1)]), (0.34, [])])
def test_two_greys_are_too_alike_up_to_a_third_of_the_scale(lighter, alike):
    swatches = Swatches(["black", "white"])
    swatches.learn(replace(red(np.ones(2)), bgr=np.array([[0.3] * 3, [0.3 + lighter] * 3])), {0: 0, 1: 1})
    assert swatches.alike() == alike


@pytest.mark.parametrize(("chance", "unsure"), [(0.09, []), (0.11, [0])])
def test_a_space_is_unsure_below_nine_in_ten(chance, unsure):
    assert Palette(["red"], ["red"]).read(look_of(pawns={0: chance})).unsure() == unsure


# A spot of ink on a scrap of paper


@pytest.fixture
def bare(reference):
    return SimpleNamespace(blank=paper(reference), play_area=reference.valid)


@pytest.mark.parametrize(("side", "darker", "clear"), [(11, 46, False), (11, 45, True), (10, 46, True)])
def test_the_board_is_clear_of_all_but_specks_and_shades(bare, side, darker, clear):
    assert pen_sample.is_clear(bare, paper(bare, (100, 100), side, darker)) == clear


@pytest.mark.parametrize(
    ("side", "darker", "is_ink"), [(11, 72, True), (11, 68, False), (10, 72, False), (55, 72, True), (57, 72, False)]
)
def test_a_spot_of_ink_is_dark_and_neither_a_speck_nor_a_hand(bare, side, darker, is_ink):
    assert (pen_sample.ink_of(bare, paper(bare, (100, 100), side, darker), bare.blank) is not None) == is_ink


# The network's planes


class Planes:
    """Stands in for the network over a board that fills the frame. It sees nothing until told to."""

    def __init__(self, reference, monkeypatch):
        self.reference, self.reader, self.monkeypatch = reference, Reader(reference), monkeypatch
        self.out = np.full((Plane.COUNT, reference.size[1] // 4, reference.size[0] // 4), -10, np.float32)
        box = [slice(side.start // 4, side.stop // 4) for side in self.reader._box]
        monkeypatch.setattr(network, "run", lambda *_: self.out[:, *box])
        monkeypatch.setattr(light, "matched", lambda seen, blank, *_, **__: (seen, blank))

    def put(self, plane, xy, chance, reach=1):
        x, y = np.round((np.array(xy) - 1.5) / 4).astype(int)
        self.out[plane, y - reach : y + reach + 1, x - reach : x + reach + 1] = np.log(chance / (1 - chance))

    def foot(self, xy, chance=0.9):
        self.monkeypatch.setattr(network, "peaks", lambda *_, **__: (np.array([xy]), np.array([chance])))

    def look(self, frame=None, shift=0):
        pose = Pose(np.array([[1.0, 0, shift], [0, 1, 0], [0, 0, 1]]), self.reference.size)
        return self.reader.look(paper(self.reference) if frame is None else frame, pose)


@pytest.fixture
def planes(reference, monkeypatch):
    return Planes(reference, monkeypatch)


@pytest.mark.parametrize(
    ("ring", "pawn", "occluded", "is_ink"),
    [(0.11, 0.97, 0.04, True), (0.09, 0.97, 0.04, False), (0.11, 0.99, 0.04, False), (0.11, 0.97, 0.06, False)],
)
def test_a_wavering_pawn_that_hides_nothing_is_ink(planes, reference, ring, pawn, occluded, is_ink):
    for plane, chance in ((Plane.RING, ring), (Plane.OCCUPIED, pawn), (Plane.OCCLUDED, occluded)):
        planes.put(plane, reference.spaces_xy[0], chance)
    look = planes.look()
    assert (look.rings.present[0] > 0.5, look.pawns.present[0] > 0.5) == (is_ink, not is_ink)


@pytest.mark.parametrize(("level", "burnt"), [(240, True), (239, False)])
def test_a_space_that_is_white_all_over_is_not_read(planes, reference, level, burnt):
    assert planes.look(paper(reference, reference.spaces_xy[0], 40, 200 - level)).outside[0] == burnt


@pytest.mark.parametrize(("chance", "apart", "count"), [(0.11, 16, 2), (0.09, 16, 1), (0.11, 12, 1)])
def test_two_feet_on_top_are_both_likely_enough_and_apart(planes, chance, apart, count):
    planes.put(Plane.FOOT, (150, 50), 0.9, reach=0)
    planes.put(Plane.FOOT, (150 + apart, 50), chance, reach=0)
    assert len(planes.look().on_top_xy) == count


@pytest.mark.parametrize(("beside", "count"), [(0.24, 1), (0.26, 0)])
def test_a_pawn_just_beside_the_top_is_on_it(planes, reference, beside, count):
    planes.foot((reference.top_xy[:, 0].min() - 28 * beside, 45))
    assert len(planes.look().on_top_xy) == count


@pytest.mark.parametrize(("away", "count"), [(0.56, 1), (0.54, 0)])
def test_a_pawn_by_a_space_is_not_on_top(planes, reference, away, count):
    planes.foot(reference.spaces_xy[32] - (0, 28 * away))
    assert len(planes.look().on_top_xy) == count


@pytest.mark.parametrize(
    ("away", "chance", "astray"),
    [(0.39, 0.61, True), (0.37, 0.61, False), (0.39, 0.59, False), (0.69, 0.61, True), (0.71, 0.61, False)],
)
def test_a_plain_foot_half_on_a_space_is_astray(planes, reference, away, chance, astray):
    planes.foot(reference.spaces_xy[0] + (0, 28 * away), chance)
    assert planes.look().astray[0] == astray


@pytest.mark.parametrize(("away", "claimed", "chance"), [(0.55, 0.1, 0.9), (0.71, 0.1, 0.1), (0.55, 0.6, 0.6)])
def test_a_pawn_half_on_a_space_is_on_it_though_the_space_hardly_shows_it(planes, reference, away, claimed, chance):
    planes.foot(reference.spaces_xy[0] + (0, 28 * away), 0.9)
    planes.put(Plane.OCCUPIED, reference.spaces_xy[0], claimed)
    assert planes.look().pawns.present[0] == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize(("away", "is_its_own"), [(0.44, True), (0.46, False)])
def test_a_pawn_has_the_colour_of_its_foot(planes, reference, away, is_its_own):
    foot = reference.spaces_xy[0] + (0, 28 * away)
    planes.foot(foot)
    planes.put(Plane.OCCUPIED, reference.spaces_xy[0], 0.9)
    planes.put(Plane.PAWN_NAME.start, foot, 0.99)
    assert (planes.look().pawns.names[0, 0] > 0.5) == is_its_own


@pytest.mark.parametrize(("chance", "covered"), [(0.51, True), (0.49, False)])
def test_a_space_is_covered_if_that_is_likelier_than_not(planes, reference, chance, covered):
    planes.put(Plane.COVER, reference.spaces_xy[0], chance)
    assert planes.look().covered[0] == covered


@pytest.mark.parametrize(
    ("reach", "occluded", "pawn", "covered"),
    [(9, 0.51, 0.49, True), (8, 0.51, 0.49, False), (9, 0.49, 0.49, False), (9, 0.51, 0.51, False)],
)
def test_with_something_large_on_the_board_what_is_hidden_is_under_it(
    planes, reference, reach, occluded, pawn, covered
):
    planes.put(Plane.COVER, reference.spaces_xy[12], 0.9, reach)
    planes.put(Plane.OCCLUDED, reference.spaces_xy[0], occluded)
    planes.put(Plane.OCCUPIED, reference.spaces_xy[0], pawn)
    assert planes.look().covered[0] == covered


@pytest.mark.parametrize(("share", "covered"), [(0.45, True), (0.35, False)])
def test_the_top_is_covered_if_two_fifths_are_out_of_the_picture(planes, reference, share, covered):
    left, right = reference.top_xy[:, 0].min(), reference.top_xy[:, 0].max()
    lost = share * (right - left)
    assert planes.look(shift=2 - left - lost).top_covered == covered
    assert planes.look(paper(reference)[:, : round(right - lost) + 2]).top_covered == covered


# A lone picture


@pytest.fixture
def read(monkeypatch):
    """Reads a picture that gives these looks, the quick one first."""

    def reading(*looks, rings_each=6, players=("red",), limits=()):
        monkeypatch.setattr(still, "Locator", lambda _: SimpleNamespace(find=lambda _: "somewhere"))
        monkeypatch.setattr(still, "Reader", lambda _: SimpleNamespace(looks=lambda *_: iter(looks)))
        return still.StillReader(None, players, players, rings_each, limits).read(None)

    return reading


@pytest.mark.parametrize(("chance", "taken"), [(0.09, 0), (0.11, 1)])
def test_an_unsure_picture_gets_a_careful_look(read, chance, taken):
    looks = look_of(pawns={0: chance}), look_of()
    assert read(*looks).look is looks[taken]


@pytest.mark.parametrize(("chance", "weighed"), [(0.004, True), (0.002, False)])
def test_a_fifth_pawn_is_doubted_unless_it_is_negligible(read, chance, weighed):
    reading = read(look_of(pawns=dict.fromkeys(range(4), 1) | {4: chance}))
    assert (reading.pawns[4, 1] < chance / 2) == weighed


@pytest.mark.parametrize(("redness", "ring"), [(0.59, 12), (0.61, 5)])
def test_of_two_dark_arcs_beside_pawns_the_ring_is_the_one_on_the_tier_that_lacks_it(read, redness, ring):
    look = look_of(pawns={5: 1, 12: 1}, rings=dict.fromkeys(range(4), 1) | {5: 0.85, 12: 0.7})
    look.rings.names[[5, 12]] *= redness
    reading = read(look, rings_each=5, limits=[(range(10), 4), (range(10, 20), 1)])
    assert np.flatnonzero(reading.rings.argmax(axis=1)).tolist() == [0, 1, 2, 3, ring]


@pytest.mark.parametrize(("example", "taught"), [(0.87, True), (0.84, False)])
def test_a_clear_pawn_shows_whose_a_nameless_one_of_its_colour_is(read, example, taught):
    look = look_of(pawns={0: example, 1: 1})
    look.pawns.names[1] = 0
    assert (read(look).pawns[1, 1] > 0.5) == taught


@pytest.mark.parametrize(
    ("chance", "others", "listed"),
    [
        (0.011, {}, True),
        (0.009, {}, False),
        (0.011, {"occluded": {0: 0.29}}, True),
        (0.011, {"occluded": {0: 0.31}}, False),
        (0.011, {"rings": {1: 0.001}}, True),
        (0.011, {"rings": {1: 0.002}}, False),
    ],
)
def test_a_trace_that_stands_out_may_be_the_missing_ring(read, chance, others, listed):
    look = look_of(**others | {"rings": {0: chance} | others.get("rings", {})})
    assert (0 in read(look, rings_each=1).unsure()) == listed


@pytest.mark.parametrize(("pawn", "missing", "doubted"), [(0.49, 4, True), (0.51, 4, False), (0.49, 5, False)])
def test_no_trace_counts_under_a_pawn_or_while_many_rings_are_missing(read, pawn, missing, doubted):
    assert (read(look_of(pawns={0: pawn}, rings={0: 0.02}), rings_each=missing).rings[0, 1] > 0.1) == doubted


@pytest.mark.parametrize(("pawn", "plain", "is_ring"), [(0.51, 0.59, True), (0.49, 0.59, False), (0.51, 0.61, False)])
def test_a_token_of_no_plain_colour_may_be_a_filled_ring(read, pawn, plain, is_ring):
    look = replace(look_of(rings={0: 0.4}), pawns=red(layer({0: pawn}), plain))
    assert (read(look).rings[0, 1] > 0.5) == is_ring


@pytest.mark.parametrize(("pawn", "fourth", "is_ring"), [(0.92, 0.94, False), (0.88, 0.94, True), (0.92, 0.97, True)])
def test_beside_a_pawn_fewer_than_four_plain_rings_are_doubted(read, pawn, fourth, is_ring):
    look = look_of(pawns={9: pawn}, rings={0: 0.7, 1: 1, 2: 1, 3: 1, 4: fourth})
    assert (read(look).rings[0, 1] > 0.5) == is_ring
