"""The thresholds of proposing and mending a draft, from each side. The test says what the networks make of a board.

A decoration's radius is 10 pixels, and the spaces of a row are 40 apart.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest

from calibration import amend, doubts, goals, kinds, propose
from calibration.amend import Amendment
from calibration.doubts import Doubt
from calibration.draft import Draft, DraftSpace
from calibration.finds import Artwork, Finds
from calibration.layout import kind_names
from calibration.route import Route
from common.errors import InputError
from tests.test_limits_cards import DRAWINGS, blank_planes, logit
from vision.networks import matcher
from vision.networks.detector import Survey
from vision.networks.planes import DetectorPlane as Plane
from vision.networks.planes import MatcherPlane

pytestmark = pytest.mark.quick
SIDE, STRANGER = 760, np.eye(32)[9]
CORNERS = ((0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE))
BLANK = np.full((SIDE, SIDE, 3), 200, np.uint8)


@dataclass(frozen=True)
class Spot:
    """A decoration. `fit` is the cosine between it and the drawing of its kinds."""

    xy: tuple[float, float]
    kinds: tuple[int, ...] = (0,)
    chance: float = 0.99
    fit: float = 1.0
    beside: float = 0.001
    circled: float = 0.001
    filled: float = 0.001
    goal: float | None = None
    looks_like: tuple[float, ...] | None = None
    """The chance of each name, if the networks do not know the drawing."""

    def outputs(self):
        detected, matched = blank_planes(1, 1).ravel(), np.zeros(MatcherPlane.COUNT, np.float32)
        goal = (5 if len(self.kinds) == 2 else -5) if self.goal is None else self.goal
        detected[[Plane.CENTRE, Plane.BESIDE]] = logit(self.chance), logit(self.beside)
        for out, plane in ((detected, Plane), (matched, MatcherPlane)):
            out[[plane.GOAL, plane.CIRCLED, plane.FILLED]] = goal, logit(self.circled), logit(self.filled)
            known = np.where(np.isin(range(4), self.kinds), 5, -5)
            out[plane.KIND] = np.log(self.looks_like) if self.looks_like else known
        drawing = matcher.normalised(DRAWINGS[list(self.kinds)].sum(axis=0))
        matched[MatcherPlane.EMBEDDING] = self.fit * drawing + np.sqrt(1 - self.fit**2) * STRANGER
        return detected, matched


def snake(count=18, columns=6, rise=52):
    """A track in rows from the bottom left, which ends in two goals."""
    rows, steps = np.divmod(np.arange(count), columns)
    xy = np.column_stack([80 + 40 * np.where(rows % 2, columns - 1 - steps, steps), 720 - rise * rows]).tolist()
    names = [*((index % 4,) for index in range(count - 2)), (0, 1), (2, 3)]
    return [Spot(tuple(place), name) for place, name in zip(xy, names[-count:], strict=False)]


def altered(spots, which, **fields):
    return [replace(spot, **fields) if index in which else spot for index, spot in enumerate(spots)]


def xy_of(spots):
    return np.reshape([spot.xy for spot in spots], (-1, 2)).astype(float)


def finds_of(spots):
    detected, matched = (
        np.reshape([spot.outputs()[n] for spot in spots], (-1, plane.COUNT))
        for n, plane in enumerate((Plane, MatcherPlane))
    )
    return Finds(xy_of(spots), np.array([spot.chance for spot in spots]), np.ones(len(spots)), detected, matched)


def art_of(spots, path=(), link=0.99, picture=BLANK):
    """A line is printed through the spots of the `path`."""
    planes, finds = blank_planes(SIDE // 4, SIDE // 4), finds_of(spots)
    for (x, y), detected in zip((finds.xy // 4).astype(int), finds.detected, strict=True):
        planes[:, y - 2 : y + 2, x - 2 : x + 2] = detected[:, None, None]
    cv2.polylines(planes[Plane.LINK], [(xy_of(path) // 4).astype(np.int32)], False, logit(link), 4)
    return Artwork(picture, Survey(planes, 1), 10, finds)


def draft_of(spots, lower=12, **fields):
    spaces = tuple(
        DraftSpace(*spot.xy, 10, "lower" if index < lower else "upper", kind_names(spot.kinds))
        for index, spot in enumerate(spots)
    )
    return Draft(CORNERS, (SIDE, SIDE), spaces, **{"top": ((500, 0), (700, 0), (700, 60), (500, 60))} | fields)


def places(draft):
    return [(space.x, space.y) for space in draft.spaces]


def strangers(_picture, xy, _radius, turns=4):
    return np.tile(Spot((0, 0), fit=0).outputs()[1], (len(xy), 1))


@pytest.fixture(autouse=True)
def no_networks(monkeypatch):
    monkeypatch.setattr(matcher, "describe", strangers)


# Finds and kinds


@pytest.mark.parametrize(("off", "is_known"), [(1.4, True), (1.6, False)])
def test_the_matcher_looks_again_only_at_another_place(off, is_known):
    assert art_of([Spot((80, 80))]).at(np.array([(80 + off, 80)])).embeddings[0, 0] == is_known


@pytest.mark.parametrize(("chance", "radius"), [(0.51, 11), (0.49, 20)])
def test_the_radius_is_that_of_the_likely_decorations(monkeypatch, chance, radius):
    planes = blank_planes()
    planes[Plane.CENTRE, 9, 5:45:10] = logit(chance)
    monkeypatch.setattr(Survey, "of", lambda *_, careful: Survey(planes, 1))
    assert Artwork.of(BLANK, 20).radius == radius


@pytest.mark.parametrize(("chance", "counts"), [(0.61, True), (0.59, False)])
def test_only_plain_finds_are_examples(chance, counts):
    examples = kinds.find_examples(finds_of(altered(snake(), [5], chance=chance, fit=0.8)))
    assert (examples @ STRANGER).any() == counts


@pytest.mark.parametrize(("cosine", "count"), [(0.94, 3), (0.92, 4)])
def test_two_groups_that_are_nearly_alike_are_one_drawing(cosine, count):
    fourth = Spot((0, 0), fit=cosine).outputs()[1][MatcherPlane.EMBEDDING]
    assert kinds.count_drawings(np.vstack([DRAWINGS[:3], fourth])) == count


@pytest.mark.parametrize(("chance", "ends"), [(0.51, (21, 22)), (0.49, (16, 17))])
def test_the_goals_are_high_among_the_likely_finds(chance, ends):
    above = [Spot((80 + 40 * n, 200), (0,) if n < 3 else (n - 3, 3), chance) for n in range(5)]
    pairs = goals.candidates(finds_of(snake() + above), DRAWINGS)
    assert max(pairs, key=pairs.get) == ends


# Proposing


@pytest.fixture
def proposed(monkeypatch):
    """The draft, if the route is the first `count` spots in their order."""

    def proposed(spots, count=None):
        monkeypatch.setattr(propose, "find_route", lambda *_: Route(list(range(count or len(spots))), True))
        return propose.with_track(draft_of([]), art_of(spots))[0]

    return proposed


@pytest.mark.parametrize(("chance", "count", "spaces"), [(0.51, 12, 12), (0.49, 12, 0), (0.99, 11, 0)])
def test_a_track_has_twelve_likely_finds_and_a_route_through_twelve(proposed, chance, count, spaces):
    assert len(proposed(altered(snake(12), [5], chance=chance), count).spaces) == spaces


@pytest.mark.parametrize(("drawings", "spaces"), [(3, 18), (2, 0)])
def test_a_track_shows_three_drawings_or_more(proposed, drawings, spaces):
    spots = [replace(spot, kinds=(index % drawings,)) for index, spot in enumerate(snake())]
    assert len(proposed(spots).spaces) == spaces


def test_a_track_has_two_hundred_spaces_at_most(proposed, monkeypatch):
    monkeypatch.setattr(propose.tiers, "lower_count", lambda *_: 150)
    assert len(proposed(snake(200, 16)).spaces) == 200
    assert not proposed(altered(snake(201, 16), [5], chance=0.4)).spaces
    with pytest.raises(InputError, match="limit of 200"):
        proposed(snake(201, 16))


def inked(draft):
    return [index for index, space in enumerate(draft.spaces) if space.circled or space.filled]


@pytest.mark.parametrize(
    ("count", "chance", "marked"),
    [(2, 0.98, 2), (2, 0.96, 0), (3, 0.51, 3), (3, 0.49, 0), (12, 0.99, 12), (13, 0.99, 0)],
)
def test_ink_is_plain_if_alone_and_is_print_if_everywhere(proposed, count, chance, marked):
    assert len(inked(proposed(altered(snake(), range(count), circled=chance)))) == marked


@pytest.mark.parametrize(("chance", "marked"), [(0.011, 4), (0.009, 3)])
def test_among_rings_faint_ink_is_one_too(proposed, chance, marked):
    assert len(inked(proposed(altered(altered(snake(), range(3), circled=0.99), [7], circled=chance)))) == marked


@pytest.mark.parametrize(
    ("name", "sure", "unsure"), [("chance", 0.41, 0.39), ("beside", 0.19, 0.21), ("fit", 0.6, 0.5)]
)
def test_a_space_is_in_doubt_if_faint_or_beside_the_cake_or_unlike_the_others(proposed, name, sure, unsure):
    drafts = [proposed(altered(snake(), [5], **{"chance": 0.55, name: value})) for value in (sure, unsure)]
    assert [draft.spaces[5].unsure for draft in drafts] == [False, True]


@pytest.mark.parametrize(
    ("flower", "heart", "sure"),
    [
        ((0.16, 0.52, 0.16, 0.16), None, [True, True, True, True]),
        ((0.17, 0.48, 0.17, 0.18), None, [True, False, True, True]),
        ((0.001, 0.58, 0.42, 0.001), (0.001, 0.42, 0.58, 0.001), [True, True, True, True]),
        ((0.001, 0.54, 0.46, 0.001), (0.001, 0.46, 0.54, 0.001), [False, False, False, False]),
    ],
)
def test_a_group_is_in_doubt_if_it_does_not_look_like_its_name_and_all_if_two_could_trade(
    proposed, flower, heart, sure
):
    spots = altered(altered(snake(), range(1, 16, 4), looks_like=flower), range(2, 16, 4), looks_like=heart)
    assert [not space.unsure for space in proposed(spots).spaces[:16]] == sure * 4


def test_the_spaces_around_a_goal_that_looks_like_none_are_in_doubt(proposed):
    draft = proposed(altered(snake(), [17], kinds=(2,)))
    assert [index for index, space in enumerate(draft.spaces[:16]) if space.unsure] == [6]


@pytest.mark.parametrize(("filled", "unsure"), [(0.09, False), (0.11, True)])
def test_a_circled_space_is_in_doubt_if_it_may_be_filled(proposed, filled, unsure):
    assert proposed(altered(snake(), [5], circled=0.99, filled=filled)).spaces[5].unsure == unsure


@pytest.mark.parametrize(("chance", "unsure"), [(0.96, False), (0.94, True)])
def test_goals_are_in_doubt_unless_their_kinds_are_sure(proposed, monkeypatch, chance, unsure):
    monkeypatch.setattr(goals, "kinds_of", lambda *_: ([(0, 1), (2, 3)], chance))
    assert proposed(snake()).spaces[-1].unsure == unsure
    spots = altered(snake(), [16, 17], kinds=(0,), goal=5)
    assert (
        Amendment(art_of(spots), draft_of(spots, route_by_hand=True))
        .with_ends(None, xy_of(spots[-2:]))
        .spaces[-1]
        .unsure
        == unsure
    )


@pytest.mark.parametrize(("rings", "pawns"), [(6, 1), (7, 0)])
def test_among_many_rings_a_filled_space_is_no_pawn(proposed, monkeypatch, rings, pawns):
    monkeypatch.setattr(propose, "pawns_in", lambda _survey: [xy_of(snake(18)[:1])])
    assert len(proposed(altered(snake(), range(rings), filled=0.99)).pawns) == pawns


def worth_of(spot, others=None):
    return propose.worth(finds_of([*(others or snake()), spot]), DRAWINGS)[-1]


@pytest.mark.parametrize(("chance", "is_worth_much"), [(0.61, True), (0.59, False)])
def test_a_plain_decoration_on_the_cake_is_worth_a_detour_whatever_it_shows(chance, is_worth_much):
    assert (worth_of(Spot((100, 694), chance=chance, fit=0)) > 3) == is_worth_much


@pytest.mark.parametrize(
    ("gap", "next_gap", "is_in_step"),
    [(0.75, 0.75, 1), (0.65, 0.65, 0), (1.45, 1.45, 1), (1.55, 1.55, 0), (1, 1.4, 1), (1, 1.5, 0)],
)
def test_a_find_is_in_step_if_it_goes_on_evenly_from_two_spaces(gap, next_gap, is_in_step):
    sure_xy = np.vstack([xy_of(snake()), (40 * gap, 0), (40 * (gap + next_gap), 0)])
    assert propose._in_step(np.zeros((1, 2)), sure_xy).tolist() == [is_in_step]


@pytest.mark.parametrize(("chance", "is_worth_much"), [(0.51, True), (0.49, False)])
def test_only_likely_neighbours_keep_a_find_from_being_lonely(chance, is_worth_much):
    neighbours = [Spot((x, 200), chance=chance) for x in (160, 240)]
    assert (worth_of(Spot((200, 200)), snake() + neighbours) > 5) == is_worth_much


@pytest.mark.parametrize(("off", "is_offered"), [(29, True), (27, False)])
def test_an_unused_find_is_offered_if_it_is_clear_of_the_spaces(proposed, off, is_offered):
    assert bool(proposed([*snake(), Spot((80 - off, 720))], 18).spare) == is_offered


@pytest.mark.parametrize(("chance", "is_offered"), [(0.45, True), (0.35, False)])
def test_an_unused_find_is_offered_if_it_is_worth_a_step(proposed, chance, is_offered):
    assert bool(proposed([*snake(), Spot((500, 300), chance=chance)], 18).spare) == is_offered


@pytest.mark.parametrize(("off", "offers"), [(27, 1), (29, 2)])
def test_a_gap_is_offered_unless_a_find_lies_in_it(proposed, off, offers):
    track = snake()
    assert len(proposed([*track[:2], *track[3:], Spot((160, 720 + off))], 17).spare) == offers


# Doubts


def row(*steps, turn=0.0):
    """Along one line, but for the third step, which is turned by so many degrees."""
    ways = np.multiply(steps, np.exp(1j * np.radians(turn) * (np.arange(len(steps)) == 2)))
    points = 40 * np.cumsum([2 + 2j, *ways])
    return np.column_stack([points.real, points.imag])


@pytest.mark.parametrize(
    ("xy", "count"),
    [
        (row(1, 1, 1.55, 1, 1), 1),
        (row(1, 1, 1.45, 1, 1), 0),
        (row(1, 1, 2, 1, 1, turn=44), 1),
        (row(1, 1, 2, 1, 1, turn=47), 0),
        (row(*[1] * 9, 1.3, 1.6, 1.6, 1.6, 1.6), 0),
    ],
)
def test_a_gap_is_half_as_long_again_as_the_steps_in_line_around_it(xy, count):
    assert len(doubts.gaps(xy, np.zeros(len(xy), bool))) == count


def row_draft(*steps, **fields):
    return draft_of([Spot(tuple(xy)) for xy in row(*steps).tolist()], **fields)


@pytest.mark.parametrize(("off", "doubt"), [(15, Doubt.GAP), (17, Doubt.SPARE)])
def test_a_spare_near_the_middle_of_a_gap_is_that_gap(off, doubt):
    assert doubts.doubts(row_draft(1, 1, 2, 1, 1, spare=((200, 80 + off),))) == [doubt]


@pytest.mark.parametrize(("step", "lower", "leaps"), [(2.5, 9, False), (2.7, 9, True), (6.9, 3, False), (7.1, 3, True)])
def test_a_leap_is_longer_between_the_tiers(step, lower, leaps):
    assert (Doubt.LEAP in doubts.doubts(row_draft(1, 1, step, 1, 1, lower=lower))) == leaps


@pytest.mark.parametrize(
    ("width", "depth", "front", "is_top"),
    [(200, 29, 50, 1), (200, 27, 50, 0), (82, 40, 50, 1), (78, 40, 50, 0), (200, 60, 95, 1), (200, 60, 97, 0)],
)
def test_the_top_has_room_for_pawns_and_none_of_the_track(width, depth, front, is_top):
    top = ((0, front - depth), (width, front - depth), (width, front), (0, front))
    assert (Doubt.TOP not in doubts.doubts(row_draft(1, 1, 1, top=top))) == is_top


@pytest.mark.parametrize(("off", "marked"), [(67, [1]), (69, [])])
def test_the_spaces_next_to_a_spare_are_to_be_checked(off, marked):
    assert doubts.to_check(row_draft(1, 1, 1, spare=((80 - off, 80),))) == marked


@pytest.mark.parametrize(("off", "marked"), [(17, [2]), (15, [])])
def test_the_space_where_the_other_way_parts_is_to_be_checked(off, marked):
    assert doubts.to_check(row_draft(1, 1, other_way=((80, 80), (120, 80 + off), (160, 80)))) == marked


# Mending


def tapped(spots, draft, xy, kind=None):
    return Amendment(art_of(spots), draft).with_alike(np.array(xy, float), kind)


@pytest.fixture
def no_templates(monkeypatch):
    monkeypatch.setattr(amend, "_correlated", lambda *_: np.zeros((0, 2)))


def test_a_drawing_is_found_again_by_its_edges_and_another_is_not():
    picture = BLANK[:100, :200].copy()
    for x, marker in ((40, cv2.MARKER_CROSS), (100, cv2.MARKER_TILTED_CROSS)):
        cv2.drawMarker(picture, (x, 50), (0, 0, 0), marker, 14 if x == 100 else 18, 2)
    cv2.circle(picture, (160, 50), 8, (0, 0, 0), -1)
    found = amend._correlated(art_of([], picture=picture), np.array([40, 50]))
    assert sorted(found.round(-1).tolist()) == [[40, 50], [100, 50]]


@pytest.mark.parametrize(("off", "x"), [(12, 80), (14, 94)])
def test_a_tap_near_a_decoration_means_it(no_templates, off, x):
    assert places(tapped([Spot((80, 80))], draft_of([]), (80 + off, 80), "circle"))[0] == (x, 80)


@pytest.mark.parametrize(("name", "alike", "unlike"), [("fit", 0.87, 0.85), ("goal", 0.9, 1.1), ("beside", 0.49, 0.51)])
def test_the_first_tap_on_a_kind_adds_its_plain_copies_on_the_cake(no_templates, name, alike, unlike):
    spots = [Spot((80, 80)), Spot((120, 80), **{name: alike}), Spot((160, 80), **{name: unlike})]
    assert places(tapped(spots, draft_of([]), (80, 80), "circle")) == [(80, 80), (120, 80)]


def test_a_faint_copy_is_added_with_a_doubt(no_templates):
    spots = [Spot((80, 80)), Spot((120, 80), chance=0.51), Spot((160, 80), chance=0.49)]
    assert [space.unsure for space in tapped(spots, draft_of([]), (80, 80), "circle").spaces] == [False, False, True]


@pytest.mark.parametrize(("fit", "is_named"), [(0.81, True), (0.79, False)])
def test_a_tap_on_what_is_like_no_kind_asks_for_one(no_templates, fit, is_named):
    spots = [Spot((80, 80)), Spot((120, 80), fit=fit)]
    assert (tapped(spots, draft_of(spots[:1]), (120, 80)) is not None) == is_named


@pytest.mark.parametrize(("count", "index"), [(13, 2), (12, 11)])
def test_a_space_goes_between_the_others_once_they_are_a_track(no_templates, count, index):
    spots = [replace(spot, kinds=(0,)) for spot in snake(count)]
    assert places(tapped(spots, draft_of(spots[:2] + spots[3:]), spots[2].xy)).index(spots[2].xy) == index


def test_no_tap_adds_a_space_beyond_two_hundred(no_templates):
    spots = snake(200, 16)
    full = tapped(spots, draft_of(spots[1:], route_by_hand=True), spots[0].xy)
    amendment = Amendment(art_of(spots), full)
    assert len(amendment.with_ends(np.array(spots[0].xy), np.zeros((0, 2))).spaces) == 200
    with pytest.raises(InputError, match="200 spaces at most"):
        amendment.with_alike(np.array([40, 720]), "heart")
    with pytest.raises(InputError, match="200 spaces at most"):
        amendment.with_ends(np.array([40, 720]), np.zeros((0, 2)))


@pytest.mark.parametrize(("name", "sure", "unsure"), [("chance", 0.51, 0.49), ("fit", 0.5, 0.2)])
def test_a_spare_becomes_a_space_in_doubt_if_faint_or_of_no_clear_kind(name, sure, unsure):
    spots = [*snake()[:4], Spot((80, 80), **{name: sure}), Spot((120, 80), **{name: unsure})]
    draft = Amendment(art_of(spots), draft_of(spots[:4], spare=((80, 80), (120, 80)))).with_spares()
    assert [space.unsure for space in draft.spaces[4:]] == [False, True]


def with_start(spots, draft):
    return Amendment(art_of(spots, spots), draft).with_ends(np.array(spots[0].xy), np.zeros((0, 2)))


@pytest.mark.parametrize(("count", "is_ordered"), [(12, True), (11, False)])
def test_twelve_spaces_are_put_in_order(count, is_ordered):
    spots = snake(count)
    assert (places(with_start(spots, draft_of(spots[::-1]))) == [spot.xy for spot in spots]) == is_ordered


@pytest.mark.parametrize(("count", "stays"), [(13, True), (12, False)])
def test_an_order_by_hand_stays_if_it_was_that_of_a_whole_track(count, stays):
    spots = snake(count)
    draft = draft_of([spots[2], spots[1], *spots[3:]], route_by_hand=True)
    assert (places(with_start(spots, draft))[1:] == places(draft)) == stays


@pytest.mark.parametrize(
    ("count", "goal", "joins"), [(18, 2.1, True), (18, 1.9, False), (199, 5, True), (200, 5, False)]
)
def test_a_find_that_may_be_a_goal_joins_the_track_if_there_is_room(monkeypatch, count, goal, joins):
    monkeypatch.setattr(goals, "candidates", lambda finds, *_: {(len(finds) - 2, len(finds) - 1): 0})
    spots = altered(snake(count, 16), [count - 1], kinds=(0,), goal=goal)
    assert len(with_start(spots, draft_of(spots[:-1], route_by_hand=True)).spaces) == count - 1 + joins
