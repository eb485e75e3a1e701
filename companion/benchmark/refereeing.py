"""Measure the speed and memory of refereeing, beside a plain SIFT baseline in the same run."""

import gc
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from calibration.boards.board import Board
from calibration.boards.boardfile import load_board
from calibration.boards.library import standin_folder
from common.errors import InputError
from companion.game import events as ev
from companion.game.setup import Drawing, Setup, parse_players
from companion.pipeline.pipeline import Pipeline
from companion.problem_report.recorder import Recorder
from companion.record.match import Match
from companion.record.store import Store
from vision.frames.images import load_photo, resized
from vision.frames.sources import Frame, VideoFile
from vision.locating.watcher import Watcher
from vision.pieces.still import StillReader
from vision.types import Image

SAMPLE_GAME = standin_folder().parent / "game.mp4"
GOALS = {"new": 0.15, "tracked": 1 / 10, "still": 1 / 40}
RECORDING_GOAL, TRACKER_GOAL, STILL_TABLE_GOAL = 2.0, 0.1, 0.065
_COLOURS = ("red", "blue", "green", "yellow")
_PROCESS = psutil.Process()


def _ms(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def _timed(work: Callable[..., object], times: list[float]) -> Callable[..., object]:
    """Wrap `work` so that each call adds its milliseconds to `times`."""

    def timed(*args: object) -> object:
        began = time.perf_counter()
        result = work(*args)
        times.append(1000 * (time.perf_counter() - began))
        return result

    return timed


def _megabytes() -> int:
    return int(_PROCESS.memory_info().rss / 1e6)


@contextmanager
def sampling_memory() -> Iterator[list[int]]:
    samples, done = [_megabytes()], threading.Event()

    def sample() -> None:
        while not done.wait(0.01):
            samples[0] = max(samples[0], _megabytes())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def _baseline(board: Board) -> Callable[[Image], object]:
    sift = cv2.SIFT.create()
    known, described = sift.detectAndCompute(cv2.cvtColor(board.picture, cv2.COLOR_BGR2GRAY), None)

    def find(frame: Image) -> object:
        points, descriptors = sift.detectAndCompute(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), None)
        good = [a for a, b in cv2.BFMatcher().knnMatch(descriptors, described, k=2) if a.distance < 0.75 * b.distance]
        if len(good) < 4:
            return None
        pairs = np.array([(points[m.queryIdx].pt, known[m.trainIdx].pt) for m in good], np.float32)
        homography, _ = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 4)
        return None if homography is None else cv2.warpPerspective(frame, homography, board.size)

    return find


def _follow(board: Board, picture: Image) -> tuple[float, float]:
    """Return the milliseconds for a frame in which the board has moved a little, and for one in which nothing has."""
    watcher, rng = Watcher(board.reference), np.random.default_rng(0)
    noisy = [cv2.add(picture, rng.integers(0, 5, picture.shape, np.uint8)) for _ in range(2)]
    for i in range(10):
        watcher.see(noisy[i % 2], i / 10)
    still = statistics.mean(_ms(partial(watcher.see, noisy[i % 2], i / 10, settled=True)) for i in range(10, 110))
    shifted = [np.roll(picture, 1 + i % 2, axis=1) for i in range(2)]
    return statistics.median(_ms(partial(watcher.see, shifted[i % 2], 20 + 3 * i)) for i in range(10)), still


def _sample_game(store: Store) -> Pipeline:
    setup = Setup(parse_players("red,blue"), drawing=Drawing.SEEN)
    return Pipeline(Match.create(store, load_board(standin_folder()), setup))


def _recording() -> dict[str, float]:
    """Time the sample game as it is refereed and stored, and as OpenCV only decodes it."""
    path, tracking = SAMPLE_GAME, list[float]()

    def decode() -> None:
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        while capture.read()[0]:
            pass

    def referee() -> None:
        with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder) / "bench.sqlite")) as store:
            pipeline = _sample_game(store)
            for name in ("see", "propose", "recorded"):
                setattr(pipeline.referee, name, _timed(getattr(pipeline.referee, name), tracking))
            for frame in VideoFile(path).frames():
                pipeline.feed(frame)

    before, ours, after = _ms(decode), _ms(referee), _ms(decode)
    theirs = (before + after) / 2
    return {
        "recording_ms": round(ours),
        "decoding_ms": round(theirs),
        "recording_share": round(ours / theirs, 2),
        "tracker_ms": round(sum(tracking)),
        "tracker_share": round(sum(tracking) / ours, 3),
    }


def _still_table() -> dict[str, float]:
    """Return the share of a core that a server needs for a still 1080p table at 30 frames a second, with its deck read.

    The table is the sample game's just after its first card. The camera's own decoding is not counted.
    """
    with closing(Store(Path(":memory:"))) as store, closing(VideoFile(SAMPLE_GAME).frames()) as frames:
        recorder = Recorder(pipeline := _sample_game(store))
        for frame in filter(None, frames):
            recorder.feed(frame := Frame(resized(frame.picture, 1920 / frame.picture.shape[1]), frame.t))
            if pipeline.match.game.played and pipeline.referee.agrees:
                break
        frames.close()
        rng, seconds = np.random.default_rng(0), 30
        noisy = [cv2.add(frame.picture, rng.integers(0, 5, frame.picture.shape, np.uint8)) for _ in range(2)]
        began = time.process_time()
        for step in range(1, 30 * seconds):
            recorder.feed(Frame(noisy[step // 3 % 2], frame.t + step / 30))
        return {"still_table_share": round((time.process_time() - began) / seconds, 3)}


def _long_video() -> dict[str, Any]:
    """Referee the sample video ten times in one game, and note the memory. Each pass is undone before the next."""
    passes, offset, began = [], 0.0, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder) / "bench.sqlite")) as store:
        pipeline = _sample_game(store)
        for _ in range(10):
            video = VideoFile(SAMPLE_GAME)
            for frame in video.frames():
                pipeline.feed(frame and Frame(frame.picture, frame.t + offset))
            offset += video.seconds
            passes.append(_megabytes())
            while pipeline.match.history.can_undo:
                pipeline.match.record((ev.Undo(),))
        wins = sum(isinstance(entry.events[-1], ev.Win) for entry in pipeline.match.entries)
    return {"passes_mb": passes, "wins": wins, "times_real_time": offset / (time.perf_counter() - began)}


def run(board: Board, files: list[Path], *, long: bool) -> dict[str, Any]:
    """Return the mean times over the pictures, each scaled to 1080p.

    Memory is sampled before the baseline, which needs more.
    """

    def load(file: Path) -> Image:
        picture = load_photo(file).picture
        return resized(picture, 1920 / max(picture.shape[:2]))

    times: dict[str, list[float]] = {"new": [], "tracked": [], "still": [], "baseline": []}
    with sampling_memory() as peak:
        results = _recording()
        # The timers tie that game into a reference cycle, so it would still be in memory during the next one.
        gc.collect()
        results |= _still_table() | (_long_video() if long else {})
        reader = StillReader(board.reference, _COLOURS, _COLOURS, 3)
        for file in files:
            picture = load(file)
            if reader.read(picture) is None:
                raise InputError("%(file)s: this board is not in the picture", file=file)
            for key, value in zip(("tracked", "still"), _follow(board, picture), strict=True):
                times[key].append(value)
        results["peak_mb"] = peak[0]
    baseline = _baseline(board)
    for picture in map(load, files):
        # In turns, since a machine's pace drifts.
        pairs = [(_ms(partial(reader.read, picture)), _ms(partial(baseline, picture))) for _ in range(5)]
        for key, values in zip(("new", "baseline"), zip(*pairs, strict=True), strict=True):
            times[key].append(statistics.median(values))
    results |= {f"{key}_ms": round(statistics.mean(values), 2) for key, values in times.items()}
    return results | {f"{key}_share": round(results[f"{key}_ms"] / results["baseline_ms"], 4) for key in GOALS}
