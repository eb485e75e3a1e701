"""The camera reads the pile of turned cards."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest

from common.names import KIND_NAMES
from tests.filming import Filming, doubting, racing, set_table
from tests.user import cakecam, lines, refusal
from tools.studio import deck, film
from tools.studio.script import Deed, Draw
from tools.studio.standin import standin_deck
from vision.cards.faces import Face, FaceFinder
from vision.locating.locate import Locator, Scene
from vision.locating.pose import Pose


@pytest.fixture
def game(user):
    return racing(user, deck="pointed", fills=0.72)


def test_a_card_is_shown_with_its_target_and_a_wrong_kind_is_caught(user, game):
    assert game.draw("circle") == [("card", "circle")]
    assert (user.targets(), "Red, move to the next free circle." in user.reads()) == ({1: [0]}, True)
    assert user.client.get(f"/games/1/{user.session.match.version}/after.jpg").data.startswith(b"\xff\xd8")
    assert game.do("red", 0, 2, 2.5) == [("red", 0, 2, "wrong_kind")]
    assert game.do("red", 2, 1) == ["Restored", ("red", 0, 1, "legal")]
    assert game.draw("flower") + game.do("blue", 0, 2) == [("card", "flower"), ("blue", 0, 2, "legal")]
    assert user.game.deck.left == 10


def test_one_tap_corrects_a_card_and_the_camera_does_not_read_it_again(user, game):
    game.draw("circle")
    user.tap("set_card", index=0, kind="flower")
    assert game.rest() + game.do("red", 0, 2) == [("red", 0, 2, "legal")]


def test_two_cards_in_a_row_may_show_the_same_face(user, game):
    game.scene.cards = replace(game.scene.cards, faces=game.scene.cards.faces[:1])
    for player, to in (("red", 2), ("blue", 8)):
        game.scene.pile_xy = game.scene.pile_xy + 12
        assert game.draw("flower") + game.do(player, 0, to) == [("card", "flower"), (player, 0, to, "legal")]


def test_a_square_card_accuses_nobody_and_the_page_says_why(user, game):
    assert game.draw("circle", "square") == ["Unread"]
    assert "It lies square" in user.reads()
    assert game.do("red", 0, 2) == [("red", 0, 2, "legal")]
    assert ("Card not checked." in user.reads(), user.game.deck.left) == (True, 11)


def test_a_square_card_that_is_turned_to_point_counts_once(user, game):
    game.draw("circle", "square")
    picture, xy, angle = game.scene.pile[-1]
    game.scene.pile[-1] = picture, xy, angle + np.pi / 4
    assert [said[0] for said in game.rest()] == ["card"]
    assert (len(user.game.row), user.game.deck.left) == (1, 11)


def test_an_old_card_is_never_used_again(user, game):
    game.draw("circle")
    game.do("red", 0, 1)
    game.scene.camera = replace(game.scene.camera, roll=0.16, target=game.scene.camera.target + 9)
    assert game.rest() + game.draw("flower", "hidden") + game.do("blue", 0, 2, 5) == [("blue", 0, 2, "unsure")]


@pytest.mark.parametrize(
    ("linger", "kind", "verdict"),
    [(0, "flower", "legal"), (0, "butterfly", "wrong_kind"), (26, "flower", "legal"), (26, "butterfly", "unsure")],
)
def test_a_card_that_comes_as_the_hand_leaves_the_pawn_belongs_to_that_move(game, linger, kind, verdict):
    game.draw("circle")
    game.do("red", 0, 1)
    said = game.move_and_draw(Deed("blue", 0, 2), kind, linger)
    assert said == [("card", kind), ("blue", 0, 2, verdict)]
    assert (game.question is not None and game.question.topic == "slip") == (verdict == "unsure")
    assert (game.draw("butterfly") + game.do("red", 1, 4))[-1] == ("red", 1, 4, "legal")


def test_a_question_about_a_slip_is_printed_with_its_move(user, tmp_path):
    doubting(user)
    (file := tmp_path / "problem.zip").write_bytes(user.client.get("/problem.zip").data)
    (asked,) = (line for line in lines(cakecam("replay", file, "--json")) if line["event"] == "question")
    move = {"player": "blue", "from": 0, "to": 2, "kind": "butterfly", "expected": 4}
    assert asked == {"t": asked["t"], "event": "question", "topic": "slip", "spaces": [2, 4], **move}


def test_after_a_no_the_move_stands_and_the_next_slip_is_only_asked_about(user):
    game = doubting(user)
    user.answer(1)
    assert (game.rest(), game.question, user.game.position.pawns) == ([], None, {1: "red", 2: "blue"})
    assert (game.draw("heart") + game.do("red", 1, 7, 3))[-1] == ("red", 1, 7, "unsure")
    assert (game.question.move.to, game.question.move.player) == (7, "red")


def test_the_card_under_one_that_is_taken_away_is_not_used_again(game):
    game.draw("circle")
    game.do("red", 0, 1)
    game.draw("flower")
    game.do("blue", 0, 2)
    game.scene.pile.pop()
    assert game.rest(3) == []


def test_after_a_shuffle_the_last_card_may_come_again_in_the_same_spot(game):
    game.draw("circle")
    game.do("red", 0, 1)
    game.draw("flower")
    game.do("blue", 0, 2)
    last = game.scene.pile[-1]
    game.scene.pile.clear()
    assert game.rest(3) == ["Shuffled"]
    game.scene.pile.append(last)
    assert game.rest() == [("card", "flower")]


def test_a_chain_in_one_go_is_checked_by_both_its_cards(game):
    assert game.draw("heart") + game.draw("flower") == [("card", "heart"), ("card", "flower")]
    assert game.do("red", 0, 7) == [("red", 0, 7, "wrong_kind")]
    assert game.do("red", 7, 8) == ["Restored", ("red", 0, 8, "legal")]


def kinds_of(board):
    return [KIND_NAMES.index(space.kinds[0]) if len(space.kinds) == 1 else None for space in board.layout.spaces]


def a_card_in_view(board):
    """A frame with a butterfly pointing at the cake, and the board's pose in it."""
    scene = set_table(pawns={}, fills=0.72)
    scene.deal(standin_deck(scene.scale))
    film.enact(scene, Draw("butterfly", "pointed"))
    frame = scene.photograph()
    return frame, Locator(board.reference).find(Scene(frame))


def face_in(finder, board, frame, pose):
    reach = np.array(board.reference.size)
    (face,) = finder.find(frame, pose, -0.4 * reach, 1.4 * reach, board.reference.radius)
    return face


@pytest.mark.parametrize(("scale", "is_clear"), [(0.35, True), (0.2, False)])
def test_cards_too_small_to_trust_are_not_read(board, scale, is_clear):
    frame, pose = a_card_in_view(board)
    small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    pose = Pose(np.diag([scale, scale, 1]) @ pose.homography, pose.size)
    assert face_in(FaceFinder(board.reference, kinds_of(board)), board, small, pose).is_clear == is_clear


def test_a_kind_that_looks_like_another_is_not_read_however_often_it_came(board):
    """Half of the butterflies stand in for the flowers, so the board has two kinds that look alike."""
    kinds, (frame, pose), read = kinds_of(board), a_card_in_view(board), []
    twins = [None if kind == 1 else 1 if kind == 3 and index % 2 else kind for index, kind in enumerate(kinds)]
    for finder in (FaceFinder(board.reference, kinds), FaceFinder(board.reference, twins)):
        for _ in range(4):
            finder.learn(face := face_in(finder, board, frame, pose))
        read.append(face.is_clear)
    assert read == [True, False]


def test_a_finger_on_one_corner_does_not_make_another_card():
    def face(*kinds):
        xy = np.array([(0.0, 0), (40, 0), (40, 60), (0, 60)])
        return Face(xy, xy, 10, np.eye(4)[list(kinds)], np.zeros((4, 1)), 0, True, np.zeros((1, 1, 3)))

    others = (face(2, 3, 3, 0), face(2, 3, 0, 1), face(1, 3, 0, 0))
    assert [other.is_same(face(2, 3, 1, 0)) for other in others] == [True, False, False]


def test_a_stray_card_and_a_spotted_cloth_are_ignored(user):
    game = Filming(user, deck="pointed", fills=0.72, table="dots")
    scene = game.scene
    deck.lay(scene.sheet, scene.cards.pictures[3], 2 * scene.camera.target - scene.pile_xy, np.pi / 4)
    assert len(game.rest()) == 12
    assert game.rest(3) + game.draw("circle") == [("card", "circle")]


def test_gathering_the_pile_is_a_shuffle(user, game):
    game.draw("circle")
    game.do("red", 0, 1)
    assert game.draw("", "shuffled", 3) == ["Shuffled"]
    assert (user.game.deck.left, game.draw("flower")) == (12, [("card", "flower")])


@pytest.mark.parametrize("left_handed", [False, True], ids=["right hand", "left hand"])
def test_the_pinched_corner_is_seen_from_every_seat(user, left_handed):
    game, held = racing(user, deck="seen", fills=0.72), []
    game.draw("heart", "anyhow")
    for seat, kind in enumerate(KIND_NAMES):
        game.draw(kind, "pinched", seat=seat * np.pi / 2, left_handed=left_handed)
        card = game.pipeline.perception.pile.card
        held.append(KIND_NAMES[card.kinds[card.pinch.argmax()].argmax()] if card.pinch.max() > 3 else None)
    assert all(seen in (kind, None) for seen, kind in zip(held, KIND_NAMES, strict=True))
    assert held.count(None) <= 1
    assert "I am still learning how you hold the cards" in user.reads()


def test_a_camera_that_sways_and_zooms_counts_each_card_once(game):
    ticks = count()

    def handheld(picture):
        tick = next(ticks)
        matrix = cv2.getRotationMatrix2D((640, 360), np.sin(tick / 9), 1 + 0.04 * np.sin(tick / 14))
        matrix[:, 2] += 9 * np.sin(tick / 5), 7 * np.cos(tick / 7)
        return cv2.warpAffine(picture, matrix, (1280, 720), borderMode=cv2.BORDER_REPLICATE)

    game.shape = handheld
    assert game.rest() + game.draw("circle") + game.do("red", 0, 1) == [("card", "circle"), ("red", 0, 1, "legal")]
    assert game.draw("flower") + game.rest(3) + game.do("blue", 0, 4, 4) == [
        ("card", "flower"),
        ("blue", 0, 4, "wrong_kind"),
    ]


def test_where_cards_are_not_checked_none_is_read(user, game):
    user.tap("set_drawing", drawing="unchecked")
    assert game.draw("circle") + game.do("red", 0, 2) == [("red", 0, 2, "legal")]


def test_a_problem_report_replays_to_the_same_rulings(user, game, tmp_path):
    game.rest(31)
    game.draw("circle")
    game.do("red", 0, 2, 2.5)
    user.say("allow")
    game.draw("circle")
    game.do("blue", 0, 1)
    assert "pictures from the camera. Nothing is sent" in user.reads()
    (file := tmp_path / "problem.zip").write_bytes(user.client.get("/problem.zip").data)
    replayed = lines(cakecam("replay", file, "--trace", tmp_path / "trace.jsonl", "--json"))
    from_pictures = lines(cakecam("replay", file, "--pictures", "--json"))
    assert [e["event"] for e in replayed] == ["ring"] * 12 + [e["event"] for e in from_pictures]
    assert [(e["event"], e.get("verdict")) for e in from_pictures] == [
        ("card", None),
        ("move", "illegal"),
        ("card", None),
        ("move", "legal"),
    ]
    assert '"factors"' in (tmp_path / "trace.jsonl").read_text()
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((9, 9), np.uint8))
    assert "not a problem report" in refusal(cakecam("replay", tmp_path / "a.png"))
