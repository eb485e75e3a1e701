"""Cameras, streams and files. Cameras are stand-ins for cv2.VideoCapture; the stream is served on loopback."""

import os
import ssl
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

import av
import cv2
import numpy as np
import pytest

from common.errors import InputError
from companion.web.certificate import certificate_for
from tests.cameras import Capture, flat
from tests.user import SAMPLES
from vision.frames import cameras
from vision.frames.cameras import LiveCamera, open_source
from vision.frames.images import encode_jpeg
from vision.frames.sources import Mailbox, VideoFile


@pytest.fixture(params=["OpenCV", "PyAV"])
def decoder(request, monkeypatch):
    """The second stands for a wheel of OpenCV that has no FFmpeg."""
    if request.param == "PyAV":
        monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
        monkeypatch.delattr(cv2, "VideoCapture")


def test_a_slow_reader_gets_the_newest_frame():
    box = Mailbox("")
    for level in range(50):
        box.post(flat(level), level)
    assert next(box.frames()).picture[0, 0, 0] == 49


@pytest.mark.parametrize("first", [[7] * 10**5, [7, 8]], ids=["repeats its last frame", "gives no more"])
def test_an_unplugged_camera_is_reported_and_reconnected(first):
    captures = iter([Capture(first), Capture(100 + i % 50 for i in count())])
    with closing(LiveCamera("0", lambda: next(captures), silence=0.2)) as camera:
        frames = islice(camera.frames(), 200)
        assert any(frame is None for frame in frames)
        assert any(frame and frame.picture[0, 0, 0] >= 100 for frame in frames)


def test_a_busy_camera_is_named():
    with pytest.raises(InputError, match="camera 3 gives no picture"):
        LiveCamera("3", lambda: Capture([]))


def test_a_stream_url(decoder):
    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=cut")
            self.end_headers()
            with suppress(OSError):
                for level in range(600):
                    jpeg = encode_jpeg(flat(level))
                    self.wfile.write(
                        b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                    )
                    time.sleep(0.01)

    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with closing(open_source(f"http://oma:geheim@127.0.0.1:{server.server_port}/")) as camera:
            assert next(filter(None, camera.frames())).picture.shape == (48, 64, 3)
            assert "geheim" not in camera.name
        server.shutdown()


def test_a_phone_video_is_turned_upright_and_keeps_its_own_times(tmp_path, decoder):
    picture = flat(0)
    picture[:, 32:] = 255
    with av.open(str(tmp_path / "Übung.mp4"), "w") as container:
        stream = container.add_stream("libx264", 10, width=64, height=48, options={"bf": "0"})
        stream.set_display_rotation(90)
        for tenths in (0, 1, 2, 9, 30):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts = tenths
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    video = VideoFile(tmp_path / "Übung.mp4")
    frames = list(video.frames())
    assert [frame.t for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.9, 3])
    assert np.abs(frames[0].picture.astype(int) - np.rot90(picture)).mean() < 5
    assert not video.is_cut_off


def test_the_sample_game_is_read_alike_without_opencvs_ffmpeg(monkeypatch):
    def beginning():
        video = VideoFile(SAMPLES / "game.mp4")
        with closing(video.frames()) as frames:
            return video.seconds, list(islice(frames, 8))

    seconds, frames = beginning()
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    other_seconds, others = beginning()
    assert [other_seconds, *(frame.t for frame in others)] == pytest.approx([seconds, *(frame.t for frame in frames)])
    assert cv2.absdiff(frames[-1].picture, others[-1].picture).mean() < 2


def test_a_file_that_is_no_video_or_is_cut_off_is_named(tmp_path, decoder):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(InputError, match="not a video"):
        VideoFile(tmp_path / "a.mp4")
    rng = np.random.default_rng(0)
    with av.open(str(path := tmp_path / "b.mp4"), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", 10, width=64, height=48)
        for picture in rng.integers(0, 256, (100, 48, 64, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = VideoFile(path)
    assert (30 < len(list(video.frames())) < 60, video.is_cut_off) == (True, True)


@pytest.fixture
def own_certificate(tmp_path):
    """The address of a camera that has signed its own certificate."""
    levels = count()

    class Snapshot(BaseHTTPRequestHandler):
        def do_GET(self):
            jpeg = encode_jpeg(flat(5 * next(levels)))
            self.send_response(200)
            self.send_header("Content-Length", str(len(jpeg)))
            self.end_headers()
            self.wfile.write(jpeg)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_for("127.0.0.1", tmp_path / "camera.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Snapshot) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/shot.jpg"
        server.shutdown()


def test_a_camera_at_home_may_sign_its_own_certificate(own_certificate, decoder):
    with closing(open_source(own_certificate)) as camera:
        assert next(filter(None, camera.frames())).picture.shape == (48, 64, 3)
    assert "OPENCV_FFMPEG_CAPTURE_OPTIONS" not in os.environ


def test_a_camera_elsewhere_may_not(own_certificate, decoder, monkeypatch):
    monkeypatch.setattr(cameras, "is_at_home", lambda _: False)
    with pytest.raises(InputError, match="use its address in the home network"):
        open_source(own_certificate)


def test_which_addresses_are_at_home():
    """They are only looked at, never opened."""
    at_home = ["192.168.1.20:8080", "me:secret@10.0.0.7", "[fd00::7]", "camera", "Camera.local", "cam.fritz.box"]
    elsewhere = ["example.org", "192.168.1.20.example.org", "camera.local@example.org", "[broken"]
    assert [host for host in at_home + elsewhere if cameras.is_at_home(f"https://{host}/video")] == at_home


def test_a_video_whose_title_is_not_utf8_is_read(tmp_path, decoder):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        container.metadata["title"] = "TXrtchen"
        stream = container.add_stream("libx264", 10, width=64, height=48)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(flat(0), format="bgr24")), *stream.encode()])
    path.write_bytes(path.read_bytes().replace(b"TXrtchen", "Törtchen".encode("latin-1")))
    assert len(list(VideoFile(path).frames())) == 1


def test_pyav_19_is_given_no_option_that_it_has_dropped(monkeypatch):
    """That version needs Python 3.12, where the tests above run against the real one."""
    real = av.open
    monkeypatch.setattr(av, "__version__", "19.1.0")
    monkeypatch.setattr(av, "open", lambda file, mode: real(file, mode))
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    assert VideoFile(SAMPLES / "game.mp4").seconds == pytest.approx(262, abs=1)
