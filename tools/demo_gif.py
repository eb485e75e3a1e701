"""Make the README's animated picture from the demo: a turn, a gift and a slip, as the camera and the page show them.

Run `python -m tools.demo_gif docs/demo.gif`. It needs Chromium. The game is stepped frame by frame, so no clock counts.
"""

import argparse
import io
import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from threading import Thread

from PIL import Image, ImageOps
from playwright.sync_api import Page, expect, sync_playwright
from werkzeug.serving import make_server

from calibration.boards.library import STANDIN, Library, standin_folder
from companion.game.setup import Drawing, Seat, Setup
from companion.live.session import Session
from companion.record.store import Store
from companion.web.app import create_app
from companion.web.phones import Phones
from vision.frames.sources import Frame, VideoFile

_FIRST, _LAST = 110.0, 123.0
"""The seconds of the sample game in which red ends a turn, blue gets a gift, and blue slips."""
_EVERY, _MILLISECONDS, _LAST_MILLISECONDS = 2, 160, 2500
_SCREEN, _TABLE_WIDTH = (1100, 620), 380
_SCALE = 0.6
_SET_THE_CLOCK = """(now) => document.getAnimations().forEach((animation) => {
    animation.began ??= now;
    animation.pause();
    animation.currentTime = now - animation.began;
})"""


def _side_by_side(frame: Frame, page: Page) -> Image.Image:
    page.evaluate(_SET_THE_CLOCK, 1000 * frame.t)
    screen = ImageOps.scale(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), _SCALE)
    table = ImageOps.contain(Image.fromarray(frame.picture[..., ::-1]), (_TABLE_WIDTH, screen.height))
    both = Image.new("RGB", (_TABLE_WIDTH + screen.width, screen.height), "#46283c")
    both.paste(table, (0, (screen.height - table.height) // 2))
    both.paste(screen, (_TABLE_WIDTH, 0))
    return both


def _pictures(session: Session, page: Page) -> Iterator[Image.Image]:
    assert session.match
    frames = filter(None, VideoFile(standin_folder().parent / "game.mp4").frames())
    for index, frame in enumerate(frames):
        session.see(frame)
        if frame.t > _LAST:
            return
        if frame.t >= _FIRST and index % _EVERY == 0:
            expect(page.locator("#sheet")).to_have_attribute("data-version", str(session.match.version))
            yield _side_by_side(frame, page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    logging.getLogger("werkzeug").disabled = True
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        session = Session(Store(Path(":memory:")), Library(Path(folder) / "boards"))
        seats = (Seat("red", "red"), Seat("blue", "blue"))
        session.start(session.library.get(STANDIN), Setup(seats, drawing=Drawing.SEEN, birthday="red"))
        session.feed.state = "live"
        server = make_server("127.0.0.1", 0, create_app(session, Phones(Path(folder))), threaded=True)
        Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": _SCREEN[0], "height": _SCREEN[1]}, locale="en-GB")
        page.goto(f"http://127.0.0.1:{server.port}/")
        pictures = list(_pictures(session, page))
    # One palette for all frames lets the file store only what changes.
    sample = Image.new("RGB", (pictures[0].width, 8 * pictures[0].height))
    for row in range(8):
        sample.paste(pictures[row * (len(pictures) - 1) // 7], (0, row * pictures[0].height))
    palette = sample.quantize(200, Image.Quantize.FASTOCTREE)
    first, *others = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    times = [_MILLISECONDS] * len(others) + [_LAST_MILLISECONDS]
    first.save(out, save_all=True, append_images=others, duration=times, loop=0)


if __name__ == "__main__":
    main()
