"""The thresholds of finding the route and the tiers, from each side. The test says what the detector sees.

The spaces of a row are 40 pixels apart.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from calibration import route, tiers
from calibration.route import Stops, find_route
from calibration.tour import Tour
from tests.test_limits_drafts import BLANK, snake, xy_of
from vision.locating.reference import spacing
from vision.networks.planes import DetectorPlane

pytestmark = pytest.mark.quick


def seeing(link=0.0, ledge=lambda x, y: 0 * x):
    """Artwork with one chance of a path everywhere, and with a chance of the ledge at each place."""

    def along(plane, start, stop, shares):
        x, y = np.moveaxis(start + np.multiply.outer(shares, stop - start), -1, 0)
        return link + 0 * x if plane == DetectorPlane.LINK else ledge(x, y).astype(float)

    return SimpleNamespace(along=along, picture=BLANK)


def line(*steps):
    return np.column_stack([40 * np.cumsum([0, *steps]), np.zeros(len(steps) + 1)])


def stops_of(xy, worth=5.0):
    """From the first to the last two."""
    return Stops(xy, worth + np.zeros(len(xy)), np.ones(len(xy)), {(len(xy) - 2, len(xy) - 1): 0.0}, 0)


def prices_of(xy, worth=5.0, **seen):
    return route._Costs(seeing(**seen), stops_of(xy, worth))


# The route


@pytest.mark.parametrize(("worth", "unit"), [(2.1, 20), (1.9, 40)])
def test_lengths_are_in_steps_between_the_sure_finds(worth, unit):
    prices = prices_of(line(*[0.5] * 8), np.where(np.arange(9) % 2, worth, 5))
    assert prices.lengths[0, 2] == pytest.approx(40 / unit)


@pytest.mark.parametrize(
    ("ledge", "worth", "step", "is_climb"),
    [(0.31, 2.1, 6.9, 1), (0.29, 2.1, 6.9, 0), (0.31, 1.9, 6.9, 0), (0.31, 2.1, 7.1, 0)],
)
def test_a_long_step_between_sure_spaces_is_cheaper_over_the_ledge(ledge, worth, step, is_climb):
    prices = prices_of(line(1, 1, step, 1, 1), np.array([5, 5, 5, worth, 5, 5]), ledge=lambda x, y: ledge + 0 * x)
    assert (prices.steps[2, 3] < 10) == is_climb


@pytest.mark.parametrize(
    ("columns", "rise", "link", "worth", "is_grid"),
    [
        (6, 59, 0.67, 2.1, 1),
        (6, 61, 0.67, 2.1, 0),
        (6, 59, 0.69, 2.1, 0),
        (6, 59, 0.67, 1.9, 0),
        (18, 59, 0.67, 2.1, 0),
    ],
)
def test_a_bare_grid_has_sure_neighbours_all_round_and_no_clear_path(columns, rise, link, worth, is_grid):
    assert prices_of(xy_of(snake(18, columns, rise)), worth, link=link).is_bare_grid == is_grid


@pytest.mark.parametrize(("step", "is_open"), [(0.45, True), (0.55, False)])
def test_a_worthless_find_is_reached_only_by_short_steps(step, is_open):
    assert ((0, 2) in prices_of(line(step, *[1] * 7), np.array([-1, *[5] * 8])).tour(0).steps) == is_open


@pytest.mark.parametrize(("step", "worth", "visited"), [(0.65, 19, 7), (0.67, 19, 8), (0.65, 21, 8)])
def test_of_two_finds_that_overlap_one_is_left_out_unless_the_owner_wants_both(step, worth, visited):
    stops = stops_of(line(1, 1, step, 1, 1, 1, 1), worth)
    assert len(find_route(seeing(0.9), stops, 600).order) == visited


@pytest.mark.parametrize(("link", "is_sure"), [(0.31, True), (0.29, False)])
def test_a_sure_route_follows_a_printed_path(link, is_sure):
    found = find_route(seeing(link), stops_of(line(*[1] * 7)), 600)
    assert (found.order, found.is_sure) == (list(range(8)), is_sure)


@pytest.mark.parametrize(("lead", "rival"), [(1.9, [0, 2, 1, 3, 4]), (2.1, [])])
def test_a_route_that_costs_nearly_as_little_is_a_rival(monkeypatch, lead, rival):
    paths = [[0, 1, 2, 3, 4], [0, 2, 1, 3, 4], [0, 1, 2, 3, 4]]
    monkeypatch.setattr(Tour, "solve", lambda *_: (paths.pop(), True))
    monkeypatch.setattr(route, "_straightened", lambda path, _prices: tuple(path))
    monkeypatch.setattr(route._Costs, "of", lambda _self, routes: lead * (routes[:, 1] == 2))
    found = find_route(seeing(0.9), stops_of(line(1, 1, 1, 1)), 600)
    assert (found.order, found.rival, found.is_sure) == ([0, 1, 2, 3, 4], rival, not rival)


@pytest.mark.parametrize(("third", "is_over"), [((1, 0.38), 1), ((1, 0.41), 0), ((0.68, 0.05), 1), ((0.64, 0.05), 0)])
def test_a_step_runs_over_a_space_that_lies_in_line_and_clear_of_its_ends(third, is_over):
    assert route._runs_over_itself(np.array([(0, 0), (2, 0), (2, 3), third])) == is_over


@pytest.mark.parametrize(("last", "is_mended"), [(50, True), (51, False)])
def test_on_a_long_route_only_short_stretches_are_reversed(monkeypatch, last, is_mended):
    monkeypatch.setattr(route, "_MOST_ROUNDS", 100)
    path = [*range(last, -1, -1), *range(last + 1, 100)]
    straight = route._straightened(path, lambda routes: (routes != np.arange(100)).any(axis=1).astype(float))
    assert (straight == tuple(range(100))) == is_mended


# The tiers

TRACK = xy_of(snake(36))
"""Six rows, from 720 up to 460, between 80 and 280."""


def ledge_at(height, length=200):
    return lambda x, y: (np.abs(y - height) < 4) & (x < 80 + length)


def count_below(ledge, xy=TRACK):
    below = tiers.below_the_ledge(seeing(ledge=ledge), xy, xy)
    return None if below is None else below.sum()


@pytest.mark.parametrize(("length", "count"), [(80, 24), (75, None)])
def test_a_ledge_is_two_spaces_long(length, count):
    assert count_below(ledge_at(538, length)) == count


@pytest.mark.parametrize(("rise", "count"), [(40, 6), (34, None)])
def test_a_ledge_is_looked_for_in_a_track_that_is_a_space_high(rise, count):
    xy = xy_of(snake(12, rise=rise)) + np.repeat([(0, 0), (20, 0)], 6, axis=0)
    assert count_below(ledge_at(700), xy) == count


@pytest.mark.parametrize(("lower", "count"), [(41, 41), (39, None), (91, 91), (93, None)])
def test_the_lower_tier_has_a_fair_share_of_the_spaces(lower, count):
    xy = np.column_stack([80 + 40 * np.arange(100), np.where(np.arange(100) < lower, 600, 500)])
    assert count_below(ledge_at(550, 4000), xy) == count


@pytest.mark.parametrize(("off", "is_followed"), [(25, True), (45, False)])
def test_a_weaker_band_belongs_to_the_ledge_only_if_it_is_near(off, is_followed):
    art = seeing(ledge=lambda x, y: np.abs(y - np.where(x < 230, 530, 530 + off)) < 8)
    assert tiers.below_the_ledge(art, np.array([(280, 538)]), TRACK)[0] != is_followed


def signs(*upper):
    """Of a border between a row of eight spaces and these, which are so many spaces to the right and higher."""
    xy = np.vstack([line(*[1] * 7), np.multiply(upper, (40, -40))])
    return tiers._signs(seeing(), xy, spacing(xy), np.zeros((len(xy), 3)), 8)


@pytest.mark.parametrize(("upper", "is_above"), [((7.7, 1), 1), ((7.8, 1), 0), ((7, 0.32), 1), ((7, 0.28), 0)])
def test_the_upper_tier_is_over_the_lower(upper, is_above):
    assert bool(signs(upper)) == is_above


@pytest.mark.parametrize(("higher", "apart"), [(1.55, 0.275), (1.65, 0)])
def test_the_rise_is_that_to_the_next_row_only(higher, apart):
    assert signs((0, 1), (3, higher))["rows further apart"] == pytest.approx(apart)


@pytest.mark.parametrize(("beside", "cuts"), [((8.55, 0.3), 1), ((8.65, 0.3), 0), ((8.55, 0.4), 0)])
def test_a_border_cuts_a_row_if_both_tiers_have_neighbours_in_it(beside, cuts):
    assert signs(beside, (0, 1))["cuts a row"] == cuts
