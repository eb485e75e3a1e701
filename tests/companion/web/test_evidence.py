"""What the camera sees is shown, can be tried first, and can be replayed; corrections lose nothing."""

import io
import json
import re
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image

from companion.game.setup import Seat, Setup
from companion.record import keepsake
from companion.words.names import Names
from tests.filming import Filming, racing
from tests.user import RINGS, cakecam, lines, refusal
from tools.measure.trial import Trial, board_of


def shown(user, look):
    user.client.get("/camera/live")
    user.session.see(user.session.feed.latest)
    return re.findall(rf'class="{look}"(?: data-colour="(\w+)")?', user.client.get("/camera/live").text)


def test_in_a_game_the_overlay_shows_what_is_read(user):
    game = racing(user, deck="pointed", fills=0.72)
    game.draw("flower")
    game.do("red", 0, 2)
    assert (shown(user, "pawn"), sorted(shown(user, "ring"))) == (["red"], sorted(RINGS.values()))
    assert [len(shown(user, look)) for look in ("outline", "pile", "chosen")] == [1, 1, 1]
    doubts = len(shown(user, "doubtful"))
    game.scene.pawns[2].toppled = True
    game.rest()
    assert len(shown(user, "doubtful")) > doubts


def test_a_board_that_is_not_saved_is_no_new_cake_in_its_own_game(user):
    card = Trial(1).card
    board = board_of(card)
    user.session.start(board, Setup((Seat("red", "red"), Seat("blue", "blue"))))
    game = Filming(user, start=False, card=card, rings={})
    for _ in range(4):
        user.client.get("/camera/live")
        game.rest(1.2)
        assert "A new cake" not in user.reads() + user.reads("/camera")


def with_scrap(game, space, colour):
    """A scrap of white paper with a spot of ink."""
    x, y = game.scene.spaces_in_picture()[space - 1].round().astype(int).tolist()
    earlier = game.shape

    def lay(picture):
        picture = cv2.rectangle(earlier(picture), (x - 42, y - 42), (x + 42, y + 42), (205, 208, 208), -1)
        return cv2.circle(picture, (x, y), 22, colour, -1)

    game.shape = lay


def test_the_try_out_learns_the_colours_warns_and_records_nothing(user):
    game = Filming(user, deck="seen", rings={}, fills=0.72)
    game.rest()
    assert "Try the pawns" in user.reads()
    user.client.post("/setup-check/begin")
    assert "Red, put one of your pawns" in user.reads()
    game.do("red", 0, 2)
    assert "Blue, put one of your pawns" in user.reads()
    game.do("blue", 0, 9)
    for space, ink in ((20, (150, 60, 40)), (27, (155, 62, 44))):
        assert "colour a spot" in user.reads()
        with_scrap(game, space, ink)
        game.rest(3)
    assert "The pens of Red and Blue look alike" in user.reads()
    assert "Turn one card" in user.reads()
    game.draw("heart")
    assert "Thank you!" in user.reads()
    game.shape, game.scene.pawns = np.copy, {}
    game.rest(3)
    palette = game.pipeline.perception.observer.palette
    assert (user.session.match.version, set(palette.pawns.learned), palette.pawns.alike()) == (0, {0, 1}, [])
    assert game.do("red", None, 3) == [("red", 3, "legal")]


@pytest.fixture
def played(user):
    """Red's slip on the first move was allowed, and three moves followed."""
    user.start()
    user.cards("flower")
    user.move(0, 1)
    entry = user.session.match.version
    user.say("allow")
    for kind, move in (("flower", (0, 2)), ("flower", (1, 8)), ("flower", (2, 9))):
        user.cards(kind)
        assert user.move(*move)[0] == "legal"
    return entry


def test_playing_a_move_again_says_how_much_goes_and_one_undo_brings_it_back(user, played):
    game, page = user.game, user.client.get(f"/games/1/right/{played}/0").text
    assert "This undoes the 3 moves after it" in page
    assert "The table let it stand." in page
    user.tap("reopen", entry=played, index=0)
    assert (user.targets(), "Put the pawns as you see them here" in user.reads()) == ({2: [0]}, True)
    user.say("undo")
    user.restart()
    assert (user.game, user.events()[13]["undone"]) == (game, False)
    user.say("redo")
    assert (user.game.dispute.to, user.game.position.pawns) == (1, {})
    user.say("undo")
    assert user.move(8, 11)[0] == "legal"


def test_a_move_can_be_told_that_no_further_card_was_drawn(user):
    user.start()
    user.move(0, 8)
    here = f"/games/1/right/{user.session.match.version}/0"
    assert "No further card" in user.reads(f"{here}?cards=heart")
    assert "Not allowed" in user.reads(f"{here}?cards=heart&all")
    user.tap("reopen", entry=user.session.match.version, index=0, kinds=["heart"], all_cards=True)
    assert (user.game.dispute.reason, user.game.dispute.expected) == ("wrong_kind", 3)


def test_a_corrected_card_keeps_its_picture_and_the_tap_its_meaning(user):
    game = racing(user, deck="pointed", fills=0.72)
    game.draw("heart")
    seen = user.session.match.version
    game.draw("circle")
    assert user.send({"do": "set_card", "index": 0, "kind": "butterfly"}, version=seen).status_code == 200
    user.restart()
    assert [card.kind for card in user.game.row] == ["butterfly", "circle"]
    assert [user.session.match.pictures.of_card(card) for card in user.game.row] == [seen, seen + 1]


def test_a_dispute_shows_what_was_played_and_what_was_right_on_the_photos(user):
    game = racing(user, deck="pointed", fills=0.72)
    game.draw("circle")
    game.do("red", 0, 8)
    entry = user.session.match.version
    assert "Oops! Your circle is here." in user.reads()
    game.do("red", 8, 1)
    page = user.client.get(f"/games/1/right/{entry}/0").text
    assert re.findall(r'<image href="/games/1/\d+/(\w+)\.jpg', page) == ["before", "after"]
    assert (re.findall(r'class="arrow (\w+)-arrow', page), "It was put right." in page) == (["right", "wrong"], True)
    card = cv2.imdecode(np.frombuffer(user.client.get(f"/games/1/{entry - 1}/after.jpg").data, np.uint8), 1)
    assert (np.abs(card.astype(int) - (77, 225, 255)).max(axis=2) < 30).sum() > 300
    assert "Disputes R Move 1: Red moved to a flower" in user.reads("/games/1")


def test_the_frame_stays_with_the_player_who_is_due(user):
    user.start()
    user.move(0, 2)
    user.move(0, 1)
    user.cards("flower")
    user.move(1, 8)
    assert (
        user.game.dispute.player,
        re.search(r'aria-current="true">.*?class="name">(\w+)', user.client.get("/").text, re.S)[1],
    ) == ("blue", "Red")


def test_a_mistapped_ring_leaves_no_trace(user):
    user.start(rings=False)
    user.tap("ring", space=30)
    user.tap("set_ring", space=30)
    assert "M-32 32L32-32" not in user.client.get("/").text
    assert Image.open(io.BytesIO(keepsake.time_lapse(user.session.match))).n_frames == 1


def test_badges_are_letters():
    names = Names(
        Setup(
            (
                Seat("red", "red", "Oma"),
                Seat("blue", "blue", "Oma Ida"),
                Seat("green", "green", "Marie"),
                Seat("black", "black", "Maria"),
            )
        )
    )
    assert [names.initials(player) for player in names.setup.players] == ["Om", "OI", "Me", "Ma"]


def test_a_problem_report_without_a_camera_has_nothing_to_replay(user, played, tmp_path):
    (file := tmp_path / "a.zip").write_bytes(user.client.get("/problem.zip").data)
    assert "nothing to replay" in refusal(cakecam("replay", file))


def repacked(data, path, folder="", **changes):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "game.json":
                text = json.dumps(json.loads(content))
                for before, after in changes.values():
                    text = text.replace(before, after)
                content = text.encode()
            new.writestr(folder + name, content)
    return path


def test_a_problem_report_as_people_pass_it_on(user, tmp_path):
    game = racing(user, ("red", 0, 2))
    user.say("undo")
    game.rest(3)
    game.do("red", 2, 0)
    game.do("red", 0, 23)
    data, file = user.client.get("/problem.zip").data, tmp_path / "a.zip"
    replayed = lines(cakecam("replay", repacked(data, file, "cakecam-problem/"), "--json"))
    assert [e["verdict"] for e in replayed if e["event"] == "move"] == ["legal", "illegal"]
    for change, cause in (
        (('"space": 3,', '"space": 999,'), "damaged"),
        (('"player": "red"', '"player": "pink"'), "damaged"),
        (('"format": 2', '"format": 9'), "format 9"),
    ):
        assert cause in refusal(cakecam("replay", repacked(data, file, change=change)))
