"""Cameras, streams and files. Cameras are stand-ins for cv2.VideoCapture; the stream is served on loopback."""

import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

import av
import numpy as np
import pytest

from common.errors import InputError
from vision.frames import cameras
from vision.frames.cameras import LiveCamera, open_source
from vision.frames.images import encode_jpeg
from vision.frames.sources import Mailbox, VideoFile


def flat(level):
    return np.full((48, 64, 3), level % 256, np.uint8)


class Capture:
    def __init__(self, levels):
        self.levels = iter(levels)

    def isOpened(self):
        return True

    def read(self):
        time.sleep(0.005)
        level = next(self.levels, None)
        return level is not None, None if level is None else flat(level)

    def release(self):
        pass


def test_a_slow_reader_gets_the_newest_frame():
    box = Mailbox("")
    for level in range(50):
        box.post(flat(level))
    assert next(box.frames()).picture[0, 0, 0] == 49


@pytest.mark.parametrize("first", [[7] * 10**5, [7, 8]], ids=["repeats its last frame", "gives no more"])
def test_an_unplugged_camera_is_reported_and_reconnected(monkeypatch, first):
    monkeypatch.setattr(cameras, "SILENCE", 0.2)
    monkeypatch.setattr("vision.frames.sources.SILENCE", 0.2)
    monkeypatch.setattr(cameras, "_REPEATS", 0.1)
    captures = iter([Capture(first), Capture(100 + i % 50 for i in count())])
    with closing(LiveCamera("0", lambda: next(captures))) as camera:
        frames = islice(camera.frames(), 200)
        assert any(frame is None for frame in frames)
        assert any(frame and frame.picture[0, 0, 0] >= 100 for frame in frames)


def test_a_busy_camera_is_named():
    with pytest.raises(InputError, match="camera 3 gives no picture"):
        LiveCamera("3", lambda: Capture([]))


def test_a_stream_url():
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


def test_a_phone_video_is_turned_upright_and_keeps_its_own_times(tmp_path):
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
