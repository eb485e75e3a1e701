"""The page with a browser as its camera."""

import base64
import re
import time

import numpy as np
import pytest

from companion.live.feed import Feed
from companion.live.startup import open_game
from tests.filming import set_table
from tests.user import RINGS, SAMPLES, cakecam, until
from tools.measure.trial import Trial
from tools.studio.film import write_video
from vision.frames.images import encode_jpeg
from vision.frames.sources import VideoFile


def patch(picture=None, **more):
    jpeg = {} if picture is None else {"jpeg": base64.b64encode(encode_jpeg(picture)).decode()}
    return {"t": time.monotonic()} | jpeg | more


def send(user, *patches, query="sender=a"):
    return user.client.post(f"/camera/frames?{query}", json={"patches": patches})


def film(user, picture, condition):
    """Send the picture until the condition holds."""
    return until(lambda: send(user, patch(picture)).status_code == 200 and condition())


@pytest.fixture
def scene(user):
    scene = set_table(pawns={})
    user.start(rings=False)
    film(user, scene.photograph(), lambda: user.game.position.rings == RINGS and user.session.pipeline.referee.agrees)
    return scene


def test_one_tap_accepts_the_table_as_it_is(user, scene):
    scene.put(28, "red")
    scene.put(33, "blue")
    film(user, scene.photograph(), lambda: "The pawns stand differently" in user.reads())
    page = user.client.get("/").text
    assert re.findall(r'id="answer-\d"[^>]*>([^<]*)', page) == [
        "Go on from the table as it is",
        "They stand as the screen shows",
    ]
    answer = {"do": "answer", "index": 0}
    assert user.send(answer, question="an earlier one").status_code == 409
    assert user.send(answer, question=re.search(r'data-question="([^"]*)"', page)[1]).status_code == 200
    assert user.game.position.pawns == {28: "red", 33: "blue"}
    assert "Whose turn is it?" in user.reads()


def test_a_phone_that_stops_is_not_waited_for(user, scene):
    assert "I can see the board" in user.reads("/camera")
    user.client.post("/camera/stop?sender=a")
    assert (user.session.feed.state, 'id="trouble"' in user.client.get("/").text) == ("none", False)


def test_an_unknown_card_is_offered_for_learning(user):
    film(
        user,
        set_table(Trial(1).card, rings={}, pawns={}).photograph(),
        lambda: "A new cake! Learn it" in user.reads("/new/live"),
    )


def test_a_video_shows_its_card_before_its_game_starts_and_then_plays(user):
    open_game(user.session, None, None, VideoFile(SAMPLES / "game.mp4"), new=False)
    until(lambda: "I can see the board" in user.reads("/new/live"))
    user.start(rings=False)
    until(lambda: user.game.position.rings)
    assert next(iter(user.game.position.rings.items())) == next(iter(RINGS.items()))


def test_aiming_shows_the_spaces_and_the_pawns(user):
    film(
        user,
        set_table(rings={}, pawns={9: "blue"}).photograph(),
        lambda: 'class="found"' in user.client.get("/camera/live").text,
    )
    page = user.client.get("/camera/live").text
    assert (page.count('class="found"'), page.count('class="pawn"'), ">Cards</text>" in page) == (37, 1, True)


def test_a_dark_or_silent_camera_is_reported(user, scene):
    film(user, np.full((720, 1280, 3), 9, np.uint8), lambda: "Too dark" in user.reads())
    until(lambda: "The camera has stopped sending pictures." in user.reads())


def test_the_board_in_view_is_named_and_the_live_picture_can_be_taught(user):
    picture = set_table(rings={}, pawns={}).photograph()
    film(user, picture, lambda: "I can see the board “Stand-in" in user.reads("/new/live"))
    editor = user.client.post("/teach/snapshot").json["go"]
    assert user.client.get(editor).text.count('"kinds":') == 37


def test_one_phone_is_the_camera_and_the_other_is_told(user, scene):
    whole = patch(scene.photograph())
    send(user, whole)
    assert send(user, whole, query="sender=b").json["error"] == "Another camera is already filming the board."
    queries = ("sender=b&take_over", "sender=a", "sender=reloaded&was=b")
    assert [send(user, whole, query=query).status_code for query in queries] == [200, 409, 200]


def test_frames_are_put_together_from_what_changed_and_keep_their_own_times(user):
    frames, dark, light = [], np.zeros((96, 128, 3), np.uint8), np.full((32, 32, 3), 250, np.uint8)
    user.session.feed = Feed(lambda frame: frame and frames.append(frame))
    assert send(user, patch(dark, t=50), patch(light, t=50.05, at=[64, 16]), patch(t=50.3)).status_code == 200
    until(lambda: len(frames) == 3)
    assert [frame.t for frame in frames] == pytest.approx([0, 0.05, 0.3])
    lit = [np.argwhere(frame.picture[..., 0] > 125) for frame in frames]
    assert (len(lit[0]), lit[1][[0, -1]].tolist(), len(lit[2])) == (0, [[16, 64], [47, 95]], 32 * 32)


def test_a_part_of_a_frame_that_the_server_lacks_or_that_does_not_fit_is_refused(user):
    picture = np.zeros((96, 128, 3), np.uint8)
    wishes = patch(), patch(picture, at=[0, 0]), patch(jpeg="bm8="), patch(picture), patch(picture, at=[16, 0]), patch()
    assert [send(user, wish).status_code for wish in wishes] == [400, 400, 400, 200, 400, 200]


@pytest.mark.parametrize(("tilt", "is_fine"), [(54, True), (67, False)])
def test_the_page_and_the_doctor_agree_on_a_low_camera(user, tmp_path, tilt, is_fine):
    picture = set_table(rings={}, pawns={}, tilt=tilt, fills=0.7).photograph()
    write_video(tmp_path / "a.mp4", [picture] * 5, preset="ultrafast")
    doctor = cakecam("doctor", "--source", tmp_path / "a.mp4", "--board", "standin")
    film(user, picture, lambda: 'class="found"' in user.client.get("/camera/live").text)
    page = user.client.get("/camera/live").text
    assert [doctor.returncode == 0, "too low" not in doctor.stdout, "I can see the board" in page] == [is_fine] * 3
