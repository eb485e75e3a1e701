"""Questions are settled from photos. The stand-in begins: circle flower heart butterfly heart circle butterfly."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest

from companion.game.setup import track_of
from companion.live.photos import move_between
from companion.rules.sightings import Sighting
from companion.rules.terms import Kind, Position
from tests.filming import set_table
from tests.user import RINGS, STANDIN, cakecam, lines, refusal, text_of

BEFORE, AFTER = {2: "red", 7: "blue", 8: "blue"}, {13: "red", 7: "blue", 8: "blue"}
OPTIONS = ("--board", STANDIN, "--players", "red,blue")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """The second is taken from the other side."""
    folder = tmp_path_factory.mktemp("photos")
    cv2.imwrite(str(folder / "before.jpg"), set_table(pawns=BEFORE).photograph())
    cv2.imwrite(str(folder / "after.jpg"), set_table(pawns=AFTER, roll=3.0).photograph())
    cv2.imwrite(str(folder / "wall.jpg"), np.full((600, 800, 3), 180, np.uint8))
    return [folder / f"{name}.jpg" for name in ("before", "after", "wall")]


def test_one_photo_gives_every_target(photos):
    (answer,) = lines(cakecam("check", photos[0], *OPTIONS, "--json"))
    assert (answer["pawns"], len(answer["rings"])) == ({"2": "red", "7": "blue", "8": "blue"}, 12)
    targets = {(t["player"], t["from"], t["kind"]): (t["to"], t["pending"], t["skipped"]) for t in answer["targets"]}
    assert len(targets) == 5 * 4
    assert targets["red", 2, "flower"] == (9, None, [8])
    assert targets["red", 2, "heart"] == (3, "forward", [])
    assert targets["red", 0, "butterfly"] == (4, "backward", [])


def test_two_photos_judge_the_move_between_them(photos):
    (answer,) = lines(cakecam("check", *photos[:2], *OPTIONS, "--cards", " Flower", "--json"))
    assert answer["move"] == {
        "player": "red",
        "from": 2,
        "to": 13,
        "verdict": "illegal",
        "reason": "wrong_kind",
        "expected": 9,
        "pending": None,
    }
    assert "Not exactly one pawn" in cakecam("check", photos[0], photos[0], *OPTIONS).stdout


def test_a_photo_without_the_board_and_an_unknown_kind(photos):
    (answer,) = lines(cakecam("check", photos[0], photos[2], *OPTIONS, "--json"))
    assert (answer["found"], answer["move"]) == (False, None)
    assert "unknown kind 'star'" in refusal(cakecam("check", photos[0], *OPTIONS, "--cards", "star"))


@pytest.fixture
def judge(board):
    empty = Position(track_of(board.layout), ("red", "blue"), "blue", RINGS)

    def ruling(before, after, cards="", unsure=(), rings=RINGS, top=()):
        shown = {space: owner for space, owner in rings.items() if space not in before}
        first = Sighting(replace(empty, pawns=before, rings=shown), frozenset(unsure))
        shown = {space: owner for space, owner in rings.items() if space not in after}
        second = Sighting(replace(empty, pawns=after, rings=shown, top=dict(top)))
        move = move_between(first, second, tuple(map(Kind, cards.split())))
        return move and (move.verdict, move.reason, move.expected)

    return ruling


@pytest.mark.parametrize(
    ("origin", "to", "cards", "ruling"),
    [
        (2, 8, "flower", ("legal", "next_free", None)),
        (2, 9, "flower", ("illegal", "skipped_space", 8)),
        (2, 8, "heart flower", ("legal", "chain", None)),
        (2, 8, "heart", ("illegal", "wrong_kind", 3)),
        (4, 2, "flower", ("legal", "next_free", None)),
        (4, 8, "flower", ("legal", "next_free", None)),
        (7, 2, "flower", ("illegal", "wrong_direction", 8)),
        (7, 23, "", ("illegal", "skipped_space", 11)),
    ],
)
def test_a_ring_under_the_pawn_counts_and_its_gift_may_or_may_not_be_owed(judge, origin, to, cards, ruling):
    assert judge({origin: "red"}, {to: "red"}, cards) == ruling


def test_a_verdict_is_unsure_only_where_it_rests_on_an_unsure_space(judge):
    verdicts = [judge({2: "red"}, {9: "red"}, "flower", unsure=[space])[0] for space in (2, 8, 9, 7, 20)]
    assert verdicts == ["unsure"] * 3 + ["illegal"] * 2


def test_a_ring_that_was_not_read_accuses_nobody(judge):
    rings = {space: owner for space, owner in RINGS.items() if space != 3}
    assert judge({2: "red"}, {8: "red"}, "heart flower", rings=rings)[:2] == ("unsure", "ring_unknown")


def test_there_is_no_move_unless_exactly_one_pawn_has_moved(judge):
    assert judge({2: "red", 7: "blue"}, {8: "red", 9: "blue"}) is None
    assert judge({33: "red"}, {}, top={"red": 1})[0] == "legal"


def upload(user, path, photo):
    return user.client.post(path, data={"file": (io.BytesIO(photo.read_bytes()), photo.name)})


def test_the_page_suggests_the_players_and_plays_on(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    assert "The pawn on the flower goes to the next free flower. It skips 1 taken space." in user.reads(
        f"{here}?player=red&cards=flower"
    )
    assert user.client.post(f"{here}/play", json={"request": "a"}).json["go"] == "/"
    assert (set(user.game.position.players), user.game.position.pawns) == ({"red", "blue"}, BEFORE)
    user.tap("set_turn", player="red")
    user.cards("flower")
    assert user.move(2, 13) == ("illegal", "wrong_kind", 9)


def test_bad_input_on_the_page_is_named_and_loses_nothing(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    assert "The board is not in that photo" in upload(user, f"{here}/after", photos[2]).json["error"]
    answers = [
        user.client.post(f"{here}/correct", json={"photo": 0, "what": "pawn", "space": space, "player": "blue"})
        for space in (11, 12, 13, 99)
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 400, 400]
    assert "only 4 pawns" in answers[2].json["error"]
    assert user.client.get(here).text.count('data-pawn="blue"') == 4
    assert "no longer kept" in text_of(user.client.get("/check/gone").text)
    assert "I do not see a board that I know" in user.reads(upload(user, "/check", photos[2]).json["go"])
