"""How cameras fail in other people's reports, each with our own input."""

from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import count, islice

import av
import cv2
import numpy as np
import pytest

from calibration.boards.board import Board
from companion.game.setup import Setup, parse_players
from tests.filming import Filming, racing
from tests.user import RINGS, SAMPLES, STANDIN, TRUTH, cakecam, lines
from tools.measure.games import differences
from tools.studio import film
from tools.studio.script import Deed
from vision.frames.sources import VideoFile
from vision.locating import locate

GAME = ("--board", STANDIN, "--players", "red,blue", "--deck", "seen", "--json")


def plays_as_undisturbed(game):
    assert len(game.rest(2)) == 12
    assert game.do("red", 0, 2, 2) == [("red", 0, 2, "legal")]
    assert game.do("blue", 0, 22, 2) == [("blue", 0, 22, "skipped_space")]
    assert game.do("blue", 22, 1, 2) == ["Restored", ("blue", 0, 1, "legal")]


def flicker(ticks):
    rows = np.arange(720)[:, None, None]
    return lambda picture: (picture * (0.9 - 0.1 * np.sin(2 * np.pi * (rows / 240 + next(ticks) * 0.33)))).astype(
        np.uint8
    )


def noisy_webcam(_ticks):
    rng = np.random.default_rng(0)
    return lambda picture: cv2.add(
        cv2.resize(picture, (640, 480), interpolation=cv2.INTER_AREA), rng.normal(0, 5, (480, 640, 3)), dtype=cv2.CV_8U
    )


def swinging_white(ticks):
    return lambda picture: cv2.transform(
        picture, np.diag(np.exp(np.array([0.15, 0, -0.15]) * np.sin(next(ticks) / 5)) * 0.9)
    )


def hard_shadow(_ticks):
    rows, columns = np.indices((720, 1280))
    return lambda picture: (picture * np.where(columns + rows / 2 > 800, 0.55, 1)[..., None]).astype(np.uint8)


def interlaced(_ticks):
    earlier = []

    def weave(picture):
        woven = picture.copy()
        woven[1::2] = (earlier or [picture])[0][1::2]
        earlier[:] = [picture]
        return woven

    return weave


def watermark(_ticks):
    return lambda picture: cv2.putText(picture.copy(), "TRIAL VERSION", (420, 150), 0, 1.6, (255, 255, 255), 3)


@pytest.mark.parametrize("fault", [flicker, noisy_webcam, swinging_white, hard_shadow, interlaced, watermark])
def test_as_undisturbed(user, fault):
    game = Filming(user)
    game.shape = fault(count())
    plays_as_undisturbed(game)


def test_rings_that_are_scribbled_over_are_no_pawns(user):
    plays_as_undisturbed(Filming(user, scribbled=True))


def test_non_square_pixels(user):
    game = Filming(user)
    game.shape = lambda picture: cv2.resize(picture, (960, 720), interpolation=cv2.INTER_AREA)
    plays_as_undisturbed(game)


def test_hunting_focus_and_placeholder_frames_invent_nothing(user):
    game = racing(user, ("red", 0, 2))
    picture, grey = game.scene.photograph(), np.full((720, 1280, 3), 128, np.uint8)
    hunting = [cv2.GaussianBlur(picture, (0, 0), sigma) for sigma in (1, 2, 3, 5, 5, 5, 5, 5, 3, 3, 3, 3, 2, 1)]
    assert game.show(hunting * 2 + [cv2.putText(grey, "No signal", (500, 360), 0, 2, (0, 0, 0), 3)] * 45) == []
    assert "no_card" in game.pipeline.perception.health.troubles
    assert game.rest() + game.do("blue", 0, 1) == [("blue", 0, 1, "legal")]
    assert game.pipeline.perception.health.troubles == ()


def with_spare(board):
    spare = cv2.resize(board.picture, (420, 298), interpolation=cv2.INTER_AREA)

    def lay(picture):
        wide = cv2.copyMakeBorder(picture, 0, 0, 200, 0, cv2.BORDER_REPLICATE)
        wide[200:498, 10:430] = spare * 0.85
        return wide

    return lay


def test_a_spare_board_in_view_is_not_followed(user, board):
    game = Filming(user, fills=0.7)
    game.shape = with_spare(board)
    plays_as_undisturbed(game)
    assert "two_cards" not in game.pipeline.perception.health.troubles


def test_two_blank_boards_are_reported_until_one_gets_a_ring(user, board):
    game = Filming(user, fills=0.7, rings={})
    game.shape = with_spare(board)
    assert (game.rest(3), game.pipeline.perception.health.troubles) == ([], ("two_cards",))
    assert game.do("red", None, 3, 5) == [("red", 3, "legal")]
    assert game.pipeline.perception.health.troubles == ()


def test_a_board_partly_out_of_frame_is_judged_where_it_shows(user):
    game = racing(user, ("red", 0, 2), ("blue", 0, 1), ("red", 2, 8), ("blue", 1, 7), ("red", 8, 11), ("blue", 7, 9))
    left = int(game.scene.spaces_in_picture()[[0, 17, 18], 0].max()) + 20
    game.shape = lambda picture: picture[:, left:]
    assert game.rest(4) == []
    assert "cut_off" in game.pipeline.perception.health.troubles
    assert "so I cannot check moves there" in user.reads()
    assert game.do("red", 11, 17, 4) == [("red", 11, 17, "skipped_space")]
    assert game.do("red", 17, 12) == ["Restored", ("red", 11, 12, "legal")]


def test_a_turn_played_out_of_frame_gets_nobody_accused(user):
    game = racing(user, ("red", 0, 2), ("blue", 0, 1), ("red", 2, 8), ("blue", 1, 7))
    left = int(game.scene.spaces_in_picture()[0, 0]) + 20
    game.shape = lambda picture: picture[:, left:]
    assert game.rest(3) + game.do("red", 0, 1) + game.do("blue", 0, 2, 4) == [("blue", 0, 2, "unsure")]
    game.shape = np.copy
    game.rest(5)
    assert (user.session.pipeline.match.game.position.pawns, user.session.pipeline.match.game.dispute) == (
        {1: "red", 2: "blue", 7: "blue", 8: "red"},
        None,
    )


def test_a_ring_out_of_frame_upsets_neither_the_order_nor_the_start(user):
    game = Filming(user, rings={})
    left = int(game.scene.spaces_in_picture()[[0, 17, 18], 0].max()) + 15
    game.shape = lambda picture: picture[:, left:]
    assert game.rest(3) + game.do("red", None, 18) + game.do("blue", None, 5) == [("blue", 5, "legal")]
    assert game.do("red", 0, 2) == [("red", 0, 2, "legal")]


def test_a_slow_camera_is_named_and_followed(user):
    game = Filming(user)
    game.step = 1.0
    assert len(game.rest(5)) == 12
    assert game.do("red", 0, 2, 2) + game.do("blue", 0, 1, 2) == [("red", 0, 2, "legal"), ("blue", 0, 1, "legal")]
    assert "The camera sends few pictures" in user.reads()


def soft(picture):
    return cv2.GaussianBlur(picture, (0, 0), 6)


def monochrome(picture):
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize(("fault", "trouble"), [(soft, "blurred"), (monochrome, "no_colour")])
def test_a_picture_that_goes_soft_or_grey_is_named_and_gets_nobody_accused(user, fault, trouble):
    game = racing(user, ("red", 0, 2), ("blue", 0, 1))
    game.shape = fault
    said = game.rest(8) + game.do("red", 2, 8, 4) + game.do("blue", 1, 7, 4)
    assert game.pipeline.perception.health.troubles == (trouble,)
    game.shape = np.copy
    assert said + game.rest(7) == [("red", 2, 8, "legal"), ("blue", 1, 7, "legal")]
    assert game.pipeline.perception.health.troubles == ()
    assert game.do("red", 0, 2, 3) == [("red", 0, 2, "legal")]
    assert game.do("blue", 0, 22, 3) == [("blue", 0, 22, "skipped_space")]


def test_a_time_lapse_is_named(user):
    game = Filming(user, rings={})
    game.rest()
    for space, player in list(RINGS.items())[:7]:
        hand, after = film.act(game.scene, Deed(player, None, space), game.scene.photograph())
        game.show([hand[5], *[after] * 5])
    assert (len(user.game.position.rings), game.pipeline.perception.health.troubles) == (7, ("slow_camera",))


def test_a_pen_that_is_left_on_the_board_is_no_ring(user):
    game = Filming(user, rings={}, tilt=52, fills=0.7)
    assert game.rest() + game.do("red", None, 3) == [("red", 3, "legal")]
    game.scene.drop_pen(12)
    assert game.rest(4) == []
    game.scene.pen = None
    assert game.rest() + game.do("blue", None, 5) == [("blue", 5, "legal")]


def test_a_game_on_the_colour_card_with_a_board_taught_from_its_grey_copy(user, board):
    user.session.start(Board(board.layout, monochrome(board.picture)), Setup(parse_players("red,blue")))
    plays_as_undisturbed(Filming(user, start=False))


def test_a_hand_that_stays_is_named(user):
    game = racing(user)
    covered = game.scene.photograph()
    covered[250:, 400:800] = (120, 150, 200)
    assert game.show([covered] * 100) == []
    assert game.pipeline.perception.health.troubles == ("covered",)


def test_while_the_board_is_lost_features_are_found_once_a_frame(user, monkeypatch):
    game, frames, find = racing(user), [], locate.Features.of
    wood = game.scene.photograph()[:, :200].repeat(6, axis=1)
    game.show([wood] * 60)
    monkeypatch.setattr(
        locate.Features, "of", lambda shade, *more: frames.append((game.t, hash(shade.tobytes()))) or find(shade, *more)
    )
    game.show([wood] * 60)
    assert 2 < len(frames) == len(set(frames))


def recode(path, seconds, codec, **options):
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream(codec, 10, width=1280, height=720, **options)
        with closing(VideoFile(SAMPLES / "game.mp4").frames()) as frames:
            for frame in islice(frames, 10 * seconds):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.picture, format="bgr24")))
        container.mux(stream.encode())
    return [event for event in TRUTH if event["t"] < seconds - 1]


def test_ten_bit_hlg_hevc(tmp_path):
    params = "log-level=none:transfer=arib-std-b67:colorprim=bt2020"
    true = recode(
        tmp_path / "a.mp4",
        12,
        "libx265",
        pix_fmt="yuv420p10le",
        time_base=Fraction(1, 10),
        options={"preset": "ultrafast", "x265-params": params},
    )
    assert differences(true, lines(cakecam("watch", tmp_path / "a.mp4", *GAME))[: len(true)]) == ([], [])


def test_damaged_frames_are_skipped_and_named(tmp_path):
    true = recode(path := tmp_path / "a.mp4", 40, "libx264", options={"preset": "ultrafast", "g": "20", "crf": "27"})
    data = bytearray(path.read_bytes())
    at = int(0.3 * len(data))
    data[at : at + 60000] = bytes(60000)
    path.write_bytes(data)
    done = cakecam("watch", path, *GAME, "--trace", tmp_path / "trace.jsonl")
    seen = lines(done)
    assert "damaged frames were skipped" in done.stderr
    assert [e["advice"] for e in seen if e["event"] == "advice"] == [["damaged_frames"], []]
    assert differences(true, [e for e in seen if e["event"] != "advice"][: len(true)]) == ([], [])
    assert '"hypotheses"' in (tmp_path / "trace.jsonl").read_text()


def test_marks_beside_pawns_on_a_board_with_no_ink_are_no_rings(user):
    game = Filming(user, rings={12: "red", 20: "blue"}, pawns={2: "red", 9: "blue", 14: "red"})
    game.scene.camera = replace(game.scene.camera, tilt=20)
    assert (game.rest(4), user.game.position.rings, len(user.game.position.pawns)) == (["Placed"], {}, 3)
    assert "rings_missing" in game.pipeline.perception.health.troubles
