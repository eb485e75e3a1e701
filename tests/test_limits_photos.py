"""The thresholds of finding the board and the deck in a photo, and of wiping rings, from each side.

The test says what the detector finds. A decoration's radius is 10 pixels, and neighbours are 40 apart.
"""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from calibration import cake, crowd, deck, erase, missed, outline
from calibration.board import Board
from calibration.layout import Layout, Space, parse_layout
from calibration.paper import on_the_paper
from common.errors import InputError
from tests.test_limits_cards import DRAWINGS, blank_planes, logit, matched
from tests.test_limits_drafts import BLANK, draft_of
from tests.test_limits_pieces import look_of
from vision.networks import matcher
from vision.networks.detector import Decorations, Survey
from vision.networks.planes import DetectorPlane as Plane

pytestmark = pytest.mark.quick


def grid(count, columns=6, origin=(80, 80), step=40.0):
    return np.column_stack(np.divmod(np.arange(count), columns)[::-1]) * step + origin


def found_at(*groups, kinds=None, chance=1.0, on_deck=False):
    """Hearts, unless `kinds` says otherwise."""
    xy = np.vstack(groups).astype(float)
    values = np.tile(blank_planes(1, 1).ravel(), (len(xy), 1))
    values[:, Plane.KIND] = np.where(np.eye(4)[np.full(len(xy), 2) if kinds is None else kinds], 30, -30)
    values[:, Plane.ON_DECK], values[:, Plane.UP] = np.where(on_deck, 5, -5), 0
    return Decorations(xy, chance + np.zeros(len(xy)), np.full(len(xy), 10.0), values)


def detecting(monkeypatch, found):
    survey = SimpleNamespace(decorations=lambda _least: found, plane=lambda *_: None)
    monkeypatch.setattr(Survey, "of", lambda *_, **__: survey)


# The track among other things


def deck_count(cards, track=12, chance=1.0):
    found = found_at(grid(track), cards, on_deck=np.arange(track + len(cards)) >= track, chance=chance)
    return crowd.on_the_deck(found).sum()


def beside(count, gap):
    """A row of decorations that goes on from the track's first, so many spaces away."""
    return grid(count, 99, (280 + 40 * gap, 80))


@pytest.mark.parametrize(("count", "gap", "are_cards"), [(9, 1.55, False), (9, 1.65, True), (10, 1.55, True)])
def test_a_few_decorations_that_touch_the_track_are_no_deck(count, gap, are_cards):
    assert deck_count(beside(count, gap)) == count * are_cards


@pytest.mark.parametrize(("track", "chance", "cards"), [(12, 0.81, 0), (12, 0.79, 9), (11, 0.81, 9)])
def test_only_a_sure_track_claims_what_touches_it(track, chance, cards):
    assert deck_count(beside(9, 1.55), track, chance) == cards


@pytest.mark.parametrize(("gap", "cards"), [(2.45, 10), (2.55, 5)])
def test_the_decorations_of_a_deck_lie_together(gap, cards):
    assert deck_count(np.vstack([beside(5, 1.55), beside(5, 5.55 + gap)])) == cards


@pytest.mark.parametrize(("count", "motifs", "is_pattern"), [(40, 2, True), (39, 2, False), (40, 3, False)])
def test_a_pattern_has_forty_decorations_of_one_or_two_kinds(count, motifs, is_pattern):
    found = found_at(grid(count, 7), kinds=np.arange(count) % motifs)
    assert crowd.in_a_pattern(found, BLANK).tolist() == [is_pattern] * count


@pytest.mark.parametrize(("lighter", "count", "is_motif"), [(3, 2, True), (30, 2, False), (30, 1, True)])
def test_what_looks_otherwise_is_none_of_the_pattern_unless_it_is_alone_in_it(lighter, count, is_motif):
    picture = BLANK.copy()
    picture[60:100, 60 : 60 + 40 * count] += lighter
    assert crowd.in_a_pattern(found_at(grid(42)), picture)[0] == is_motif


@pytest.mark.parametrize(
    ("ground", "icing", "is_beside"), [(136, 180, True), (150, 200, False), (128, 150, False), (128, 165, True)]
)
def test_a_decoration_is_on_the_paper_if_its_ground_is_the_margins_colour_and_not_the_icings(ground, icing, is_beside):
    picture, track = np.full((400, 500, 3), 128, np.uint8), grid(18)
    picture[55:185, 55:305], picture[260:340, 360:440] = icing, ground
    found = on_the_paper(picture, np.vstack([track, (400, 300)]), track, 10)
    assert found.tolist() == [False] * 18 + [is_beside]


def kept_of_two(count=24, gap=2.0, other_kinds=0, moved=0.0):
    """How many decorations are one board's, on a sheet with a copy that is so many spaces away."""
    kinds, copy = np.arange(count) % 4, grid(count, origin=(80, 200 + 40 * gap))
    copy[[0, 2, 5, 7, 10, 13, 16, 18, 21, -1], 0] += 40 * moved * np.array([1, -1] * 5)
    others = (kinds + (np.arange(count) < other_kinds)) % 4
    found = found_at(grid(count), copy, kinds=np.append(kinds, others))
    first = crowd._first_copy(found, np.array([0, 1]))
    return (2 * count if first is None else first.sum()), found


@pytest.mark.parametrize(
    ("name", "two", "one"), [("count", 24, 23), ("gap", 0.95, 0.85), ("other_kinds", 7, 8), ("moved", 0.3, 0.55)]
)
def test_a_copy_is_large_and_lies_apart_and_repeats_the_track(name, two, one):
    assert (kept_of_two(**{name: two})[0], kept_of_two(**{name: one})[0] > 40) == (24, True)


def test_one_board_is_taken_from_a_sheet_of_two_and_none_from_nothing():
    found = kept_of_two()[1]
    assert (crowd.one_copy(found).sum(), len(crowd.one_copy(found[:0]))) == (24, 0)


@pytest.mark.parametrize(
    ("count", "gap", "chance", "is_tier"),
    [(5, 3.5, 1, True), (5, 3.65, 1, False), (4, 3.5, 1, False), (5, 3.5, 0.41, True), (5, 3.5, 0.39, False)],
)
def test_a_group_near_the_track_may_be_its_other_tier(count, gap, chance, is_tier):
    found = found_at(grid(12), grid(count, 2, (280 + 40 * gap, 80)), chance=np.repeat([1, chance], [12, count]))
    assert len(crowd.on_one_cake(found)) == 12 + count * is_tier


@pytest.mark.parametrize(("chance", "count"), [(0.61, 17), (0.59, 12)])
def test_a_tier_is_more_than_a_few_faint_hearts_among_circles(chance, count):
    other = [(400, 80), (440, 80), (420, 110), (420, 60), (450, 110)]
    found = found_at(grid(12), other, kinds=[2] * 15 + [0] * 2, chance=np.repeat([1, chance], [12, 5]))
    assert len(crowd.on_one_cake(found)) == count


@pytest.mark.parametrize(("x", "count"), [(340, 13), (343, 12)])
def test_a_circle_is_on_the_track_if_two_other_kinds_are_near(x, count):
    assert len(crowd.on_one_cake(found_at(grid(12), [(x, 100)], kinds=[2] * 12 + [0]))) == count


def test_a_circle_beside_just_one_other_kind_is_off_the_track():
    assert len(crowd.on_one_cake(found_at(grid(12), [(335, 60)], kinds=[2] * 12 + [0]))) == 12


@pytest.mark.parametrize(("count", "kept"), [(6, 6), (5, 1)])
def test_six_decorations_show_how_sparse_a_track_is(count, kept):
    assert len(crowd.on_one_cake(found_at(grid(count, 2, step=100)))) == kept


# The board


@pytest.mark.parametrize(("count", "kept"), [(5, 5), (6, 0)])
def test_a_handful_of_decorations_is_not_sorted(count, kept):
    survey = SimpleNamespace(decorations=lambda _least: found_at(grid(count), on_deck=True))
    assert len(cake._on_cakes(survey, BLANK)) == kept


@pytest.mark.parametrize(("count", "looks"), [(12, 3), (11, 4)])
def test_the_finest_look_is_taken_only_if_the_others_show_little(monkeypatch, count, looks):
    zooms = []
    monkeypatch.setattr(Survey, "of", lambda _photo, zoom: zooms.append(zoom))
    monkeypatch.setattr(cake, "_on_cakes", lambda *_: found_at(grid(count), chance=1.01))
    cake._first_look(BLANK)
    assert len(zooms) == looks


@pytest.mark.parametrize(("count", "chance", "is_board"), [(12, 0.51, True), (12, 0.49, False), (11, 0.9, False)])
def test_a_board_has_twelve_decorations_and_half_as_many_sure_ones(monkeypatch, count, chance, is_board):
    detecting(monkeypatch, found_at(grid(count), chance=chance))
    monkeypatch.setattr(outline, "find_corners", lambda *_: outline.whole((400, 300)))
    assert (cake.find_board(BLANK[:300, :400]) is not None) == is_board


def lower_edges(evidence, copies=()):
    """Candidates below two rows of small spaces. The lower row is at 45, and each is 10 from the next."""
    spaces = grid(12, origin=(75, 35), step=10.0)
    return outline._side_candidates(evidence, spaces, np.reshape(copies, (-1, 2)), np.array([1, 0]), np.array([0, 1]))


def stroke(y, left=0, right=200):
    evidence = np.zeros((200, 200), np.float32)
    evidence[y, left:right] = 1
    return evidence


@pytest.mark.parametrize(
    ("evidence", "is_found"),
    [
        (stroke(60, 0, 72), True),
        (stroke(60, 0, 64), False),
        (stroke(60, 130), True),
        (stroke(60, 137), False),
    ],
)
def test_an_edge_runs_alongside_the_track(evidence, is_found):
    assert (len(lower_edges(evidence)) > 1) == is_found


@pytest.mark.parametrize(("y", "is_found"), [(51, True), (48, False)])
def test_an_edge_is_clear_of_the_track(y, is_found):
    assert any(edge.support(-20, 20) > 1 / 3 for edge in lower_edges(stroke(y))) == is_found


@pytest.mark.parametrize(("copy", "is_found"), [(67, True), (58, False)])
def test_an_edge_lies_before_the_next_copy(copy, is_found):
    edges = lower_edges(stroke(60, 90, 110), (100, copy))
    assert (len(edges) > 1) == is_found


@pytest.mark.parametrize(("height", "support"), [(90, 0.36), (91, 0.1)])
def test_the_border_of_the_photo_is_a_fair_edge_only_near_the_track(height, support):
    assert lower_edges(np.zeros((height, 200), np.float32))[-1].support(-20, 20) == pytest.approx(support)


@pytest.mark.parametrize(("width", "aspect"), [(146, 148 / 105), (147.5, 1.475)])
def test_what_is_nearly_a_postcard_is_one(width, aspect):
    assert outline.aspect(outline.whole((width, 100)), (width, 100)) == pytest.approx(aspect)


def board_of(picture, xy, radius=10):
    spaces = tuple(Space(x, y, radius, "lower", ("heart",)) for x, y in np.asarray(xy).tolist())
    return Board(Layout(spaces=spaces, top=()), picture)


@pytest.mark.parametrize(("level", "shown"), [(241, 241), (239, 250)])
def test_paper_is_whitened_unless_it_is_white(level, shown):
    assert board_of(np.full((40, 40, 3), level, np.uint8), []).bright.max() == shown


@pytest.mark.parametrize(
    ("step", "radius", "fits"), [(16, 10, True), (15, 10, False), (99, 30, True), (101, 30, False)]
)
def test_spaces_are_neither_too_close_nor_too_far_apart_for_the_picture(step, radius, fits):
    board = board_of(BLANK[:100], grid(3, step=step), radius)
    if fits:
        board.check("board")
    else:
        with pytest.raises(InputError, match="too close together"):
            board.check("board")


@pytest.mark.parametrize(("number", "words"), [(1, "is missing"), (2, "newer cakecam")])
def test_only_a_later_format_needs_a_newer_program(number, words):
    with pytest.raises(InputError, match=words):
        parse_layout(b'{"format": %d}' % number, "board.json")


# The uncut deck


@pytest.fixture
def read_deck(monkeypatch):
    def read_deck(count=48, chance=0.99, first=DRAWINGS[0], step=40.0):
        detecting(monkeypatch, found_at(grid(48, 8, (800, 80), step)[np.arange(48) * 11 % 48][:count], chance=chance))
        monkeypatch.setattr(deck, "_around", lambda *_: (BLANK, np.eye(3)))
        monkeypatch.setattr(matcher, "describe", lambda *_: matched([first, *np.tile(DRAWINGS, (12, 1))[1:]]))
        return deck.find_deck(BLANK, draft_of([]), 10, DRAWINGS)

    return read_deck


@pytest.mark.parametrize(
    ("name", "enough", "too_little"), [("count", 40, 39), ("chance", 0.76, 0.74), ("step", 99, 101)]
)
def test_a_deck_is_forty_plain_decorations_together_beside_the_board(read_deck, name, enough, too_little):
    assert (len(read_deck(**{name: enough})), len(read_deck(**{name: too_little}))) == (48, 0)


@pytest.mark.parametrize(("second", "unsure"), [(0.5, False), (0.65, True)])
def test_a_corner_between_two_kinds_is_in_doubt(read_deck, second, unsure):
    assert read_deck(first=DRAWINGS[0] + second * DRAWINGS[1])[0].unsure == unsure


@pytest.mark.parametrize(("gap", "lines"), [(7.9, [0, 0, 0, 0]), (8.1, [0, 0, 1, 1])])
def test_decorations_are_in_one_row_if_within_a_radius_or_so(gap, lines):
    assert deck._lines(np.array([0, 0, gap, gap]), 10).tolist() == lines


@pytest.mark.parametrize(("off", "left"), [(10, 0), (12, 12)])
def test_a_slight_lean_is_taken_out(off, left):
    assert deck._unskewed(np.array([(0, 0), (100.0, off)]))[1, 1] == pytest.approx(left)


# Spaces that were missed


@pytest.fixture
def unexplained(monkeypatch):
    """On the canvas, where spaces are 28 pixels apart. The track is one row from 100 to 212, with a gap at 156."""

    def unexplained(ring=None, ink=0.99, pawn=None, present=0.0):
        xy = np.array([(100.0, 100), (128, 100), (184, 100), (212, 100)])
        board = SimpleNamespace(reference=SimpleNamespace(spaces_xy=xy, radius=8), layout=board_of(BLANK, xy).layout)
        found = found_at([ring] if ring else np.zeros((0, 2)))
        found.values[:, Plane.CIRCLED] = logit(ink)
        detecting(monkeypatch, found)
        monkeypatch.setattr(missed, "pawns_in", lambda _survey: [np.array(pawn)] if pawn else [])
        look = replace(look_of(), pawns=SimpleNamespace(present=np.array([0, present, 0, 0])), eye=np.zeros(3))
        return len(missed.unexplained(board, look))

    return unexplained


@pytest.mark.parametrize(
    ("ring", "ink", "count"),
    [((148, 100), 0.81, 1), ((147, 100), 0.81, 0), ((148, 100), 0.79, 0), ((156, 116), 0.9, 1), ((156, 118), 0.9, 0)],
)
def test_a_ring_shows_a_missed_space_if_it_is_on_the_track_and_clear_of_the_others(unexplained, ring, ink, count):
    assert unexplained(ring, ink) == count


@pytest.mark.parametrize(("head", "present", "count"), [(140, 0.51, 0), (141, 0.51, 1), (140, 0.49, 1)])
def test_a_pawn_that_touches_a_known_one_is_that_one(unexplained, head, present, count):
    assert unexplained(pawn=[(156.0, 100), (head, 100)], present=present) == count


@pytest.mark.parametrize(("t", "looks"), [(2.9, 1), (3.1, 2)])
def test_missed_spaces_are_looked_for_every_three_seconds(monkeypatch, t, looks):
    seen, watch = [], missed.MissedSpaces(None)
    monkeypatch.setattr(missed, "unexplained", lambda _board, look: seen.append(look) or np.zeros((0, 2)))
    for now in (0, t):
        watch.has_seen_one(look_of(), now)
    assert len(seen) == looks


@pytest.mark.parametrize(("moved", "t", "stays"), [(12, 6.1, True), (12, 5.9, False), (13, 6.1, False)])
def test_a_space_is_missed_if_something_stays_on_it_for_six_seconds(monkeypatch, moved, t, stays):
    places, watch = [np.array([(moved, 0)]), np.zeros((1, 2))], missed.MissedSpaces(None)
    monkeypatch.setattr(missed, "unexplained", lambda *_: places.pop())
    assert [watch.has_seen_one(look_of(), now) for now in (0, t)] == [False, stays]


# Wiping rings

MIDDLE = 22
"""Of the square around a space."""


def squares(picture=BLANK):
    spaces = erase._Spaces(board := board_of(picture, grid(12, step=30.0)))
    assert spaces.half == MIDDLE
    return spaces, board.layout.spaces[0]


@pytest.mark.parametrize(("absorbance", "off", "is_print"), [(0.05, 12, True), (0.04, 12, False), (0.05, 13, False)])
def test_a_clean_space_lends_its_print_and_not_its_icing(absorbance, off, is_print):
    spaces, space = squares()
    printed = spaces.printed(space, np.zeros((45, 45, 3)), np.full((45, 45, 3), absorbance))
    assert printed[MIDDLE, MIDDLE + off].any() == is_print


@pytest.mark.parametrize(("off", "is_kept"), [(12, False), (13, True)])
def test_the_icing_is_inpainted_under_the_decoration_only(off, is_kept):
    picture = BLANK.copy()
    picture[80, 80 - off] = 194
    spaces, space = squares(picture)
    icing = spaces.icing(space, np.zeros((45, 45), bool), np.zeros((45, 45, 3)))
    assert (icing[MIDDLE, MIDDLE - off, 0] == 194) == is_kept


def pen_share(*runs):
    """Of a hundred pixels, in runs of one absorbance."""
    change = np.zeros((1, 100, 3))
    pixels = [absorbance for count, absorbance in runs for _ in range(count)]
    change[0, : len(pixels)] = pixels
    return erase._pen_share(change, np.ones((1, 100), bool))[0]


@pytest.mark.parametrize(("absorbance", "is_ink"), [(0.16, True), (0.14, False)])
def test_ink_takes_some_light(absorbance, is_ink):
    assert pen_share((10, (absorbance, 0, 0))).any() == is_ink


@pytest.mark.parametrize(("dark", "pen_is_dark"), [(6, True), (5, False)])
def test_a_pen_is_light_only_if_next_to_nothing_is_dark(dark, pen_is_dark):
    assert (pen_share((dark, (1, 1, 1)), (20, (-1, -1, -1)))[0] > 0) == pen_is_dark


@pytest.mark.parametrize(("green", "is_ink"), [(0.5, True), (0.56, False)])
def test_print_of_another_colour_is_no_ink(green, is_ink):
    assert (pen_share((1, (1, green, 0)), (20, (1, 0, 0)))[0] > 0) == is_ink


@pytest.mark.parametrize(("edge", "is_wide"), [(0.23, True), (0.21, False)])
def test_a_stroke_is_as_wide_as_its_faint_edges(edge, is_wide):
    off = np.abs(np.hypot(*np.mgrid[-44:45, -44:45]) - 30)
    assert (erase._traced(np.where(off < 1, 1, edge * (off < 6)), 20)[1] > 8) == is_wide


@pytest.mark.parametrize(
    ("share", "off", "is_ink"), [(0.23, 17, True), (0.21, 17, False), (0, 12, True), (0, 15, False)]
)
def test_a_filling_covers_the_decoration_and_the_faint_ink_around_it(monkeypatch, share, off, is_ink):
    monkeypatch.setattr(erase, "_pen_share", lambda _change, free: np.full(free.shape, share))
    assert erase._ink(*squares(), np.zeros((45, 45, 3)), is_ring=False)[MIDDLE, MIDDLE - off] == is_ink


def without_ring(twin, ink=False):
    """A white square on black icing, whose own absorbance is none."""
    white, twins = np.full((45, 45, 3), 255, np.uint8), np.float32(twin + np.zeros((1, 45, 45, 3)))
    return erase._without_ring(*squares(), white, ink | np.zeros((45, 45), bool), 0 * white, twins)[MIDDLE, :, 0]


@pytest.mark.parametrize(("absorbance", "is_copied"), [(0.15, True), (0.17, False)])
def test_a_twin_that_is_printed_alike_is_copied_over_the_decoration_only(absorbance, is_copied):
    row = without_ring(absorbance)
    assert (row[MIDDLE + 10] < 250, row[MIDDLE + 17] > 250) == (is_copied, True)


def test_with_no_twin_the_middle_is_inpainted_and_the_rest_is_icing():
    row = without_ring(1, np.abs(np.arange(45) - MIDDLE) > 1)
    assert (row[MIDDLE + 5] > 200, row[MIDDLE + 11] < 50) == (True, True)


@pytest.mark.parametrize(("level", "is_usual"), [(120, True), (135, False)])
def test_what_nearly_all_clean_spaces_have_alike_is_print(monkeypatch, level, is_usual):
    picture, usuals, xy = BLANK.copy(), [], grid(12, step=30.0)
    for index, centre in enumerate(xy.astype(int).tolist()):
        cv2.circle(picture, centre, 6, [level if index % 3 == 1 else 100] * 3, -1)
    monkeypatch.setattr(erase, "_ink", lambda *args, is_ring: usuals.append(args[2]) or np.zeros((45, 45), bool))
    erase.erase_rings(board_of(picture, xy), [0], [])
    assert usuals[0][MIDDLE, MIDDLE].any() == is_usual
