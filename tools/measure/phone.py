"""Referee a video through Chromium's fake camera, as a slow phone on a slow link would film it, and then as a file.

python -m tools.measure.phone samples/game.mp4 --board samples/standin --players red,blue --seconds 120
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from calibration.boards.board import Board
from calibration.boards.boardfile import load_board
from calibration.boards.library import Library
from companion.game.setup import Drawing, Setup, parse_players
from companion.live.session import Session
from companion.pipeline.pipeline import Pipeline
from companion.record.match import Match
from companion.record.report import as_json
from companion.record.store import Store
from companion.web.server import Server
from tools.measure.games import Events, differences
from vision.frames.browser import Patch
from vision.frames.images import encode_jpeg
from vision.frames.sources import Frame, VideoFile

_RATE = 30
"""The fake camera plays so many frames a second."""
_SLOWER, _BITS_A_SECOND, _LATENCY_MS = 4, 20e6, 10
_LEAD_IN = 3
"""Seconds for which the first and the last frame are held, since the camera starts at once and plays in a loop."""
_QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server", "--disable-gpu"]


def _frames(video: Path, seconds: float) -> Iterator[Frame]:
    with closing(VideoFile(video).frames()) as frames:
        yield from takewhile(lambda frame: frame.t <= seconds, filter(None, frames))


def _write_for_chromium(video: Path, seconds: float, out: Path) -> None:
    """Frames in between are blended from their neighbours, so that each shows some motion, as a camera's would."""
    with out.open("wb") as file:
        for one, other in pairwise(_frames(video, seconds)):
            first, stop = (round(_RATE * frame.t) for frame in (one, other))
            for share in np.linspace(0, 1, stop - first, endpoint=False):
                jpeg = encode_jpeg(cv2.addWeighted(one.picture, 1 - share, other.picture, share, 0), 92)
                file.write(jpeg * (1 if file.tell() else _LEAD_IN * _RATE))
        file.write(jpeg * 3 * _LEAD_IN * _RATE)


def _through_the_browser(film: Path, seconds: float, board: Board, setup: Setup) -> tuple[Events, list[Patch]]:
    home, patches = film.parent, list[Patch]()
    session = Session(Store(home / "games.sqlite"), Library(home / "boards"))
    session.start(board, setup)
    post = session.feed.post

    def noting(sender: str, some: list[Patch], **options: Any) -> None:
        patches.extend(some)
        post(sender, some, **options)

    session.feed.post = noting  # type: ignore[method-assign, assignment]
    fake = [f"--use-file-for-fake-video-capture={film}", "--use-fake-device-for-media-stream"]
    with closing(Server(session, home, 0)) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET + fake)
        page = browser.new_context(viewport={"width": 390, "height": 720}, permissions=["camera"]).new_page()
        page.goto(server.address + "join")
        tools, link = page.context.new_cdp_session(page), _BITS_A_SECOND / 8
        tools.send("Emulation.setCPUThrottlingRate", {"rate": _SLOWER})
        tools.send("Network.enable", {"maxTotalBufferSize": 0})
        limits = {"offline": False, "latency": _LATENCY_MS, "downloadThroughput": link, "uploadThroughput": link}
        tools.send("Network.emulateNetworkConditions", limits)
        page.click("main [data-film]")
        while not patches or patches[-1].t - patches[0].t < seconds + 2 * _LEAD_IN:
            time.sleep(0.5)
        assert session.match
        return list(as_json(session.match)["events"]), list(patches)


def _from_the_file(video: Path, seconds: float, board: Board, setup: Setup) -> Events:
    pipeline = Pipeline(Match.create(Store(Path(":memory:")), board, setup))
    for frame in _frames(video, seconds):
        pipeline.feed(Frame(frame.picture, frame.t + _LEAD_IN))
    return list(as_json(pipeline.match)["events"])


def _traffic(patches: list[Patch]) -> Iterator[str]:
    """A frame is in motion if it brings a change, and so does the one before. Base64 adds a third to each JPEG."""
    steps, sizes = np.diff([patch.t for patch in patches]), np.array([len(patch.jpeg) for patch in patches[1:]])
    has_changed = np.array([patch.at is not None for patch in patches])
    moving, bits = has_changed[1:] & has_changed[:-1], 8 * 4 / 3 * sizes
    # The whole frame that follows a motion belongs to it.
    still = ~has_changed[1:] & ~has_changed[:-1]
    for name, which in (("in motion", moving), ("at rest", still), ("in all", steps > 0)):
        seconds = steps[which].sum()
        rates = f"{which.sum() / seconds:.1f} frames a second, {bits[which].sum() / seconds / 1e6:.2f} Mbit/s"
        yield f"{name}: {seconds:.0f} s, {rates}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--board", type=Path, required=True)
    parser.add_argument("--players", required=True)
    parser.add_argument("--deck", type=Drawing, default=Drawing.SEEN)
    parser.add_argument("--seconds", type=float, required=True, help="how much of the video is played")
    args = parser.parse_args()
    game = args.seconds, load_board(args.board), Setup(parse_players(args.players), drawing=args.deck)
    with tempfile.TemporaryDirectory() as folder:
        _write_for_chromium(args.video, args.seconds, film := Path(folder) / "camera.mjpeg")
        seen, patches = _through_the_browser(film, *game)
    filed = _from_the_file(args.video, *game)
    print(*_traffic(patches), sep="\n")
    for name, events in (("file", filed), ("browser", seen)):
        calls = [(e["player"], e.get("to"), e["reason"]) for e in events if e.get("verdict") == "illegal"]
        moves, cards = (sum(e["event"] == kind for e in events) for kind in ("move", "card"))
        print(f"{name}: {moves} moves, {cards} cards read, calls {calls}")
    for name, events in zip(("only from the file", "only from the browser"), differences(filed, seen), strict=True):
        print(name, [(round(e["t"], 1), e["event"], e.get("to", e.get("kind")), e.get("verdict")) for e in events])


if __name__ == "__main__":
    main()
