"""Questions are settled from photos. The stand-in begins: circle flower heart butterfly heart circle butterfly."""

import io
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from companion.game.setup import track_of
from companion.photo_check import dispute
from companion.rules.sightings import Sighting
from companion.rules.terms import Cards, Kind, Position
from tests.filming import set_table
from tests.user import RINGS, SAMPLES, STANDIN, User, cakecam, lines, refusal, text_of
from tools.studio.pawns import Make

BEFORE, AFTER = {2: "red", 7: "blue", 8: "blue"}, {13: "red", 7: "blue", 8: "blue"}
OPTIONS = ("--board", STANDIN, "--players", "red,blue")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """The second is taken from the other side."""
    folder = tmp_path_factory.mktemp("photos")
    cv2.imwrite(str(folder / "before.jpg"), before := set_table(pawns=BEFORE).photograph())
    cv2.imwrite(str(folder / "after.jpg"), set_table(pawns=AFTER, roll=3.0).photograph())
    cv2.imwrite(str(folder / "wall.jpg"), np.full((600, 800, 3), 180, np.uint8))
    cv2.imwrite(str(folder / "half.jpg"), before[:, : before.shape[1] * 6 // 10])
    return [folder / f"{name}.jpg" for name in ("before", "after", "wall", "half")]


@pytest.fixture(scope="module")
def frame_at(tmp_path_factory):
    """Saves the sample game's frame at so many seconds."""
    folder, video = tmp_path_factory.mktemp("frames"), cv2.VideoCapture(str(SAMPLES / "game.mp4"))

    def saved(seconds):
        video.set(cv2.CAP_PROP_POS_MSEC, 1000 * seconds)
        cv2.imwrite(str(path := folder / f"{seconds}.jpg"), video.read()[1])
        return path

    return saved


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


def test_two_photos_with_no_move_say_why(photos):
    assert "show the same position" in cakecam("check", photos[0], photos[0], *OPTIONS).stdout
    assert "outside the picture" in cakecam("check", photos[0], photos[3], *OPTIONS).stdout


def test_a_pawn_on_a_ring_owes_its_gift(frame_at):
    (answer,) = lines(cakecam("check", frame_at(54.6), *OPTIONS, "--json"))
    targets = {(t["from"], t["kind"]): (t["to"], t.get("gift")) for t in answer["targets"] if t["player"] == "red"}
    assert (targets[15, "heart"], targets[0, "heart"]) == ((14, "backward"), (3, None))


def test_a_ring_that_a_pawn_hides_is_found_by_elimination(user, tmp_path):
    """Blue's flower is nowhere to be seen, and red's pawn stands on the only flower that could be hiding it."""
    rings = {space: owner for space, owner in RINGS.items() if space != 15}
    scene = set_table(rings=rings, pawns={})
    scene.make = Make.pick(scene.rng, 64, "sweet", 0.55)
    scene.put(15, "red")
    scene.put(7, "blue")
    cv2.imwrite(str(photo := tmp_path / "a.jpg"), scene.photograph())
    (answer,) = lines(cakecam("check", photo, *OPTIONS, "--json"))
    assert (answer["rings"].get("15"), 15 in answer["unsure"]) == ("blue", True)
    assert {t.get("gift") for t in answer["targets"] if t["from"] == 15} == {"backward"}
    here = upload(user, "/check", photo).json["go"]
    assert "Red, I think that your pawn hides a ring of Blue" in user.reads(here)
    play_on(user, here)
    assert "if there is a ring under your pawn" in user.reads()
    user.cards("heart")
    assert user.move(15, 18)[0] == "unsure"


def test_a_pawn_that_must_go_back_does_not_win(frame_at):
    (answer,) = lines(cakecam("check", frame_at(246), *OPTIONS, "--json"))
    owed = [target for target in answer["targets"] if "gift" in target]
    assert [(t["gift"], t["to"] != "top" and t["to"] < t["from"]) for t in owed] == [("backward", True)] * 4


def test_a_gift_taken_the_wrong_way_is_called(frame_at):
    (answer,) = lines(cakecam("check", frame_at(31.6), frame_at(40.8), *OPTIONS, "--cards", "flower", "--json"))
    move = answer["move"]
    assert (move["from"], move["to"], move["reason"], move["expected"]) == (4, 8, "wrong_direction", 2)


@pytest.mark.parametrize(
    ("moved", "cards", "ruling"),
    [
        ("2:13", "flower", ("illegal", 9)),
        (" 11 : 13 ", "butterfly", ("legal", None)),
        ("red:33:0", "", ("illegal", "top")),
    ],
)
def test_one_photo_and_the_tables_word_judge_a_move(photos, moved, cards, ruling):
    (answer,) = lines(cakecam("check", photos[1], *OPTIONS, "--moved", moved, "--cards", cards, "--json"))
    assert (answer["move"]["player"], answer["move"]["verdict"], answer["move"].get("expected")) == ("red", *ruling)


@pytest.mark.parametrize(
    ("moved", "cause"),
    [
        ("2-13", "FROM:TO"),
        ("2:12", "no pawn there"),
        ("7:13", "Another pawn stands"),
        ("2:99", "only 37 spaces"),
        ("4:0", "whose pawn"),
        ("2:top", "no pawn there"),
    ],
)
def test_a_move_that_the_photo_contradicts_is_refused(photos, moved, cause):
    said = refusal(cakecam("check", photos[1], *OPTIONS, "--moved", moved))
    assert (cause in said, "after.jpg" in said) == (True, True)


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
        found = dispute.between(first, second, Cards(tuple(map(Kind, cards.split())), complete=bool(cards)))
        return found and (found.move.verdict, found.move.reason, found.move.expected)

    return ruling


@pytest.mark.parametrize(
    ("origin", "to", "cards", "ruling"),
    [
        (2, 8, "flower", ("legal", "next_free", None)),
        (2, 9, "flower", ("illegal", "skipped_space", 8)),
        (2, 8, "heart flower", ("legal", "chain", None)),
        (2, 8, "heart", ("illegal", "wrong_kind", 3)),
        (4, 2, "flower", ("legal", "next_free", None)),
        (4, 8, "flower", ("illegal", "wrong_direction", 2)),
        (3, 8, "flower", ("legal", "next_free", None)),
        (3, 2, "flower", ("illegal", "wrong_direction", 8)),
        (2, 8, "flower flower", ("legal", "next_free", None)),
        (2, 8, "heart flower circle", ("legal", "chain", None)),
        (2, 8, "butterfly butterfly circle circle", ("unsure", "spare_card", None)),
        (7, 2, "flower", ("illegal", "wrong_direction", 8)),
        (7, 23, "", ("illegal", "skipped_space", 11)),
    ],
)
def test_a_ring_under_the_pawn_sets_the_direction_and_a_card_too_many_accuses_nobody(judge, origin, to, cards, ruling):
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
    assert "I found no cake in this photo" in user.reads(upload(user, "/check", photos[2]).json["go"])


def verdict_at(user, path):
    return re.search(r'data-verdict="(\w+)"', user.client.get(path).text)[1]


def play_on(user, here, query=""):
    assert user.client.post(f"{here}/play?{query}", json={"request": query + "a"}).json["go"] == "/"


def test_the_page_names_the_ring_and_play_goes_on_with_its_gift(user, frame_at):
    here = upload(user, "/check", frame_at(54.6)).json["go"]
    text = user.reads(f"{here}?player=red&cards=heart")
    assert "Red, your pawn stands on the ring of Blue" in text
    assert ("goes back to the next free heart" in text, "A new pawn" in text) == (True, False)
    play_on(user, here)
    assert "Red, a gift from Blue. Draw again and go back." in user.reads()
    assert "not possible" in user.refusal("say", word="undo")
    user.cards("heart")
    assert user.move(15, 18) == ("illegal", "wrong_direction", 14)


@pytest.mark.parametrize(("must_take_gift", "prompt"), [("on", "Blue, your own gift!"), ("", "Whose turn is it?")])
def test_a_gift_that_may_be_declined_is_not_owed(user, frame_at, must_take_gift, prompt):
    user.start(rings=False, must_take_gift=must_take_gift)
    here = upload(user, "/check", frame_at(45.4)).json["go"]
    assert ("you may draw again" in user.reads(here)) == (not must_take_gift)
    play_on(user, here)
    assert prompt in user.reads()


def test_after_a_slip_the_game_offers_the_right_space_and_the_turn_follows(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    upload(user, f"{here}/after", photos[1])
    play_on(user, here, "cards=flower")
    user.restart()
    assert (user.targets(), user.game.dispute.to) == ({9: [2]}, 13)
    assert "not possible" in user.refusal("say", word="undo")
    assert (user.move(2, 9)[0], user.game.position.turn) == ("legal", "blue")
    user.say("undo")
    assert (user.game.dispute.to, len(user.game.position.rings)) == (13, 12)


def test_after_a_lawful_move_from_one_photo_the_next_player_is_due(user, photos):
    here, query = upload(user, "/check", photos[1]).json["go"], "moved&to=13&from=11&cards=butterfly"
    assert verdict_at(user, f"{here}?{query}") == "legal"
    play_on(user, here, query)
    assert (user.game.position.pawns, "Blue, turn a card" in user.reads()) == (AFTER, True)
    user.cards("heart")
    assert (user.move(8, 12)[0], user.game.position.turn) == ("legal", "red")


def test_the_page_waits_for_a_gifts_card_and_ignores_a_card_too_many(user, photos):
    here = upload(user, "/check", photos[1]).json["go"] + "?moved&to=13&from="
    verdicts = [
        verdict_at(user, f"{here}9&cards={cards}") for cards in ("butterfly", "butterfly&all", "butterfly,butterfly")
    ]
    assert verdicts == ["open", "illegal", "legal"]
    twice = f"{here}11&cards=butterfly,butterfly"
    assert (verdict_at(user, twice), "That turn had ended" in user.reads(twice)) == ("legal", True)
    assert "Another pawn stands" in user.reads(f"{here}7")


def correct(user, here, what, space, player, photo=0):
    body = {"photo": photo, "what": what, "space": space, "player": player}
    assert user.client.post(f"{here}/correct", json=body).status_code == 200


def pawns_at(user, path):
    found = re.findall(r'data-place="(\d+)" data-from=\S+ data-pawn="(\w+)"', user.client.get(path).text)
    return {int(space): player for space, player in found if space != "0"}


def test_corrections_outlive_other_players_and_a_further_photo(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    correct(user, here, "pawn", 8, None)
    correct(user, here, "pawn", 20, "blue")
    correct(user, here, "ring", 3, "blue")
    form = {"colour": ["blue", "green", "red"], "pen": [""] * 3, "name": ["Oma", "", ""], "start_is_space": "on"}
    assert user.client.post(f"{here}/players", data=form).status_code == 200
    assert pawns_at(user, here) == {2: "red", 7: "blue", 20: "blue"}
    upload(user, f"{here}/after", photos[1])
    assert pawns_at(user, here) == {13: "red", 7: "blue", 20: "blue"}
    assert re.search(r'aria-label="3: heart\s*, ring of Oma', user.client.get(here).text)


def test_a_corrected_pawn_that_may_have_moved_is_asked_about(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    correct(user, here, "pawn", 20, "red")
    upload(user, f"{here}/after", photos[0])
    assert verdict_at(user, here) == "unsure"


def test_a_third_photo_is_compared_with_the_second(user, frame_at):
    here = upload(user, "/check", frame_at(50)).json["go"]
    for seconds in (54.6, 59.2):
        upload(user, f"{here}/after", frame_at(seconds))
    assert verdict_at(user, f"{here}?cards=heart") == "legal"


def test_the_page_says_why_photos_show_no_move(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    upload(user, f"{here}/after", photos[0])
    assert "show the same position" in user.reads(here)
    assert "outside the picture" in user.reads(upload(user, "/check", photos[3]).json["go"])


def test_each_screen_keeps_its_own_check(user, photos):
    here = upload(user, "/check", photos[0]).json["go"]
    other = User(user.client.application.test_client(), user.session)
    theirs = [upload(other, "/check", photos[2]).json["go"] for _ in range(5)]
    assert [user.client.get(path).status_code for path in (here, theirs[0], theirs[-1])] == [200, 404, 200]
