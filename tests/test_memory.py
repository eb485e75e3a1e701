"""What made a server grow that was left running."""

import gc
import io
import json
import platform
import subprocess
import sys
import tracemalloc
import weakref
import zipfile

import numpy as np

from companion.cli import memory
from companion.live import problem
from tests.user import ROOT, SAMPLES
from vision.frames.images import load_photo
from vision.frames.sources import Frame

FRAMES_COME_AND_GO = """
import numpy, psutil
from companion.cli import play
play._open_table(0)
numpy.ones(30_000_000, "u1")
before = psutil.Process().memory_info().rss
frames = [(numpy.ones(6_000_000, "u1"), numpy.ones(200_000, "u1")) for _ in range(20)]
frames = [small for _, small in frames]
print(psutil.Process().memory_info().rss - before, flush=True)
__import__("os")._exit(0)
"""


def test_freed_frames_go_back_to_the_system():
    """Small blocks that outlive the frames between them would pin 120 MB of glibc's heap. Others are left alone."""
    grown = int(subprocess.check_output([sys.executable, "-c", FRAMES_COME_AND_GO], cwd=ROOT))
    assert grown < 30e6 or platform.libc_ver()[0] != "glibc"


def held_after(work):
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_preview_keeps_neither_its_warp_nor_its_frame(user):
    user.start(rings=False)
    table, picture = user.table, load_photo(SAMPLES / "still-1.jpg").picture
    table.feed.latest = Frame(picture, 0)
    table.pipeline.feed(table.feed.latest)
    assert table.pipeline.view.pose is not None
    assert held_after(lambda: table.picture(straight=True)) < 1e6
    assert table.picture(straight=False) is table.picture(straight=False)
    frame, table.feed.latest = weakref.ref(table.feed.latest), None
    assert frame() is None


def test_the_last_half_minute_is_not_held_in_memory():
    reel, rng = problem._Reel(), np.random.default_rng(0)
    held = held_after(lambda: [reel.add(problem._Shot(t, 0, True), rng.bytes(200_000)) for t in range(100)])
    assert (held < 1e5, [shot.t for shot, _ in reel.shots()]) == (True, list(range(69, 100)))
    assert reel._db.execute("PRAGMA page_count").fetchone() < (
        8e6 / reel._db.execute("PRAGMA page_size").fetchone()[0],
    )


def test_frames_that_do_not_fit_on_the_disk_are_left_out():
    reel = problem._Reel()
    reel._db.execute("PRAGMA max_page_count = 100")
    for t in range(10):
        reel.add(problem._Shot(t, 0, True), bytes([t]) * 150_000)
    assert [(shot.t, jpeg[0]) for shot, jpeg in reel.shots()] == [(0, 0), (1, 1)]


def test_the_trace_is_kept_packed(user):
    user.start(rings=False)
    write = user.table.pipeline.referee.trace

    def line(t):
        return {"t": t, "histories": [{"score": n / 4, "factors": ["seen"]} for n in range(50)]}

    assert held_after(lambda: [write(line(t)) for t in range(500)]) < 5e5
    trace = zipfile.ZipFile(io.BytesIO(user.table.recorder.report())).read("trace.jsonl")
    assert json.loads(trace.splitlines()[-1]) == line(499)


def test_a_finished_game_is_let_go(user, monkeypatch):
    user.start(rings=False)
    gc.disable()
    try:
        user.reads("/live/1")
        match = weakref.ref(user.table.match)
        user.start(rings=False)
        monkeypatch.setattr(memory, "count", lambda first: range(first, first + memory._COLLECT_EVERY))
        monkeypatch.setattr(memory, "_TRIM_EVERY", 0)
        memory._tidy(None)
        assert match() is None
    finally:
        gc.enable()
