"""Single pictures, drawn by the studio and read by the product."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from calibration.boards.board import Board
from common.names import COLOUR_NAMES
from tests.filming import PAWNS, PLAYERS, set_table
from tests.user import RINGS
from tools.measure.trial import Trial, board_of
from tools.studio import artwork
from tools.studio.camera import Sensor
from tools.studio.standin import standin, standin_deck
from vision.locating import advice
from vision.pieces.palette import Palette
from vision.pieces.reading import Detections
from vision.pieces.still import StillReader


def owners(chances):
    return {space: PLAYERS[row.argmax() - 1] for space, row in enumerate(chances, 1) if row.argmax()}


@pytest.fixture(scope="module")
def reader(board):
    return StillReader(board.reference, PLAYERS, PLAYERS, 6)


def bowed(picture):
    y, x = np.indices(picture.shape[:2], np.float32)
    return cv2.remap(picture, x, y + 40 * (x / x.max() - 0.5) ** 2 * 4, cv2.INTER_LINEAR)


@pytest.mark.parametrize(
    "change",
    [np.copy, np.rot90, lambda p: p[::-1, ::-1], np.fliplr, bowed, lambda p: (p * (0.55, 0.8, 1.05)).clip(0, 255)],
    ids=["upright", "quarter turn", "half turn", "mirrored", "bowed", "warm lamp"],
)
def test_the_reading_is_the_same(reader, change):
    reading = reader.read(np.ascontiguousarray(change(set_table(pawns=PAWNS | {"top": "red"}).photograph()), np.uint8))
    assert (owners(reading.rings), owners(reading.pawns)) == (RINGS, PAWNS)
    assert reading.top_counts().argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("shape", ["halma", "tent", "sweet"])
def test_pawns_are_read_by_their_foot_at_a_slant(reader, board, shape):
    scene = set_table(shape=shape, tilt=38, pawns=PAWNS | {17: "blue"})
    reading = reader.read(scene.photograph())
    assert owners(reading.pawns) == PAWNS | {17: "blue"}
    assert np.abs(reading.raw.pose.to_frame(board.reference.spaces_xy) - scene.spaces_in_picture()).max() < 3


def test_a_blank_card_in_dim_light_or_glare_has_no_marks(reader):
    dim, glaring = set_table(rings={}, pawns={}), set_table(rings={}, pawns={})
    dim.sensor = Sensor(np.array([0.06, 0.1, 0.14]), 1.2, 5, 70)
    glaring.add_glare(14, 1.2)
    for scene in (dim, glaring):
        reading = reader.read(scene.photograph())
        assert owners(reading.rings) == owners(reading.pawns) == {}
    assert 13 in reading.unsure()


def test_faint_rings_are_read_or_listed_as_unsure(reader):
    scene = set_table(rings={}, pawns={})
    for space, player in RINGS.items():
        scene.ring(space, player, strength=0.4)
    reading = reader.read(scene.photograph())
    assert set(RINGS) <= {*owners(reading.rings), *(index + 1 for index in reading.unsure())}


def test_a_board_taught_in_colour_reads_its_grey_photocopy(reader):
    card = standin()
    reading = reader.read(
        set_table(replace(card, picture=artwork.photocopy(np.random.default_rng(0), card.picture))).photograph()
    )
    assert (owners(reading.rings), owners(reading.pawns)) == (RINGS, PAWNS)


@pytest.mark.parametrize("seed", [1001, 1002, 1003])
def test_a_board_taught_from_a_grey_copy_reads_the_colour_card(seed):
    card, rings, pawns = Trial(seed, illustrated=True).card, {3: "red", 9: "blue", 16: "red"}, {5: "blue", 12: "red"}
    grey = board_of(replace(card, picture=artwork.photocopy(np.random.default_rng(0), card.picture)))
    reading = StillReader(grey.reference, PLAYERS, PLAYERS, 6).read(
        set_table(card, rings=rings, pawns=pawns).photograph()
    )
    assert (owners(reading.rings), owners(reading.pawns)) == (rings, pawns)


def test_decorations_that_each_have_a_hue_of_their_own_are_nothing_to_a_grey_board(board):
    card, rng = standin(), np.random.default_rng(0)
    colours = cv2.cvtColor(card.picture, cv2.COLOR_BGR2YCrCb)
    colours[..., 0] //= 3
    for space, turn in zip(board.layout.spaces, rng.uniform(0, 2 * np.pi, len(board.layout.spaces)), strict=True):
        disc = cv2.circle(np.zeros(colours.shape[:2]), (round(space.x), round(space.y)), round(0.8 * space.r), 1, -1)
        colours[disc > 0, 1:] = 128 + 90 * np.array([np.cos(turn), np.sin(turn)])
    card = replace(card, picture=cv2.cvtColor(colours, cv2.COLOR_YCrCb2BGR))
    grey = board_of(replace(card, picture=artwork.photocopy(rng, card.picture)))
    reading = StillReader(grey.reference, PLAYERS, PLAYERS, 6).read(set_table(card, rings={}, pawns={}).photograph())
    assert (owners(reading.rings), owners(reading.pawns), list(reading.unsure())) == ({}, {}, [])


def test_a_board_taught_with_its_sheet_of_cards_reads_the_cut_board(board):
    card = standin()
    cards = np.hstack(standin_deck(1).pictures[:4])
    sheet = cv2.resize(np.tile(cards, (3, 1, 1)), card.picture.shape[1::-1])
    uncut = Board(board.layout, np.vstack([board.picture, sheet]))
    scene = set_table(table="wood", fills=0.45)
    reading = StillReader(uncut.reference, PLAYERS, PLAYERS, 6).read(scene.photograph())
    assert (owners(reading.rings), owners(reading.pawns)) == (RINGS, PAWNS)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_artwork_is_read_and_not_mistaken_for_ours(reader, seed):
    card, rings, pawns = Trial(seed).card, {3: "red", 9: "blue", 20: "red"}, {5: "blue", 12: "red"}
    picture = set_table(card, rings=rings, pawns=pawns, roll=seed).photograph()
    reading = StillReader(board_of(card).reference, PLAYERS, PLAYERS, 6).read(picture)
    assert (owners(reading.rings), owners(reading.pawns)) == (rings, pawns)
    assert reader.read(picture) is None


def test_a_blurred_card_is_found_but_not_one_with_its_kinds_in_another_order(reader):
    other = standin()
    squares = [np.s_[y - 45 : y + 45, x - 45 : x + 45] for x, y in other.layout.xy[:27].round().astype(int)]
    drawings = [other.picture[square].copy() for square in squares]
    for square, drawing in zip(squares, drawings[5:] + drawings[:5], strict=True):
        other.picture[square] = drawing
    for card, found in ((standin(), True), (other, False)):
        scene = set_table(card)
        scene.sensor.blur = 3
        assert (reader.read(scene.photograph()) is not None) == found


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (720, 1280, 3)])
def test_a_blank_picture_holds_no_board(reader, shape):
    assert reader.read(np.zeros(shape, np.uint8)) is None


@pytest.mark.parametrize(
    ("options", "gain", "glare", "expected"),
    [
        ({}, 0.85, 0, []),
        ({"fills": 0.27}, 0.85, 0, []),
        ({"fills": 0.18}, 0.85, 0, ["too_far"]),
        ({"tilt": 53}, 0.85, 0, []),
        ({"tilt": 66}, 0.85, 0, ["too_steep"]),
        ({}, 0.05, 0, ["too_dark"]),
        ({}, 0.5, 1.5, ["glare"]),
    ],
)
def test_advice_on_aiming(board, reader, options, gain, glare, expected):
    scene = set_table(pawns={}, **options)
    scene.sensor.gain[:] = gain
    scene.add_glare(14, glare)
    picture = scene.photograph()
    troubles, spaces = advice.troubles(board.reference, picture, reader.read(picture).raw)
    assert troubles == expected
    assert (13 in spaces) == bool(glare)


def test_colours_that_are_too_alike_are_noticed(reader):
    scene = set_table()
    for colour, alike in ((scene.colours["blue"], []), (scene.colours["red"] * 0.95, [(0, 1)])):
        scene.colours["blue"], palette = colour, Palette(PLAYERS, PLAYERS)
        scene.put(13, "blue")
        palette.pawns.learn(reader.read(scene.photograph()).raw.pawns, {1: 0, 12: 1})
        assert palette.pawns.alike() == alike


@pytest.mark.parametrize(("colour", "owner"), [("red", 1), ("orange", 1), ("blue", 2), ("white", 0)])
def test_a_thing_of_an_unrelated_colour_is_nobodys_pawn(colour, owner):
    thing = Detections(np.ones(1), np.equal([COLOUR_NAMES], colour).astype(float), np.zeros((1, 3)))
    assert Palette(PLAYERS, PLAYERS).pawns.chances(thing).argmax() == owner


@pytest.mark.parametrize("change", ["stronger colours", "gloss"])
def test_another_camera_or_a_sheen_draws_no_rings(reader, change):
    scene = set_table(rings={}, pawns={})
    scene.sensor.saturation = 1.9 if change == "stronger colours" else 1
    scene.shine = np.full(scene.sheet.shape[:2], 0.5 * (change == "gloss"), np.float32)
    scene.sensor.gain[:] = 0.6
    reading = reader.read(scene.photograph())
    assert (owners(reading.rings), owners(reading.pawns), reading.unsure()) == ({}, {}, [])
