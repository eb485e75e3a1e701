"""Referee a filmed family game on each card, with the deck read."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from difflib import SequenceMatcher
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from companion.game.setup import Drawing, Setup, parse_players
from companion.pipeline.pipeline import Pipeline
from companion.record.match import Match
from companion.record.report import as_json
from companion.record.store import Store
from tools.measure.trial import Trial, board_of
from tools.studio import film, script
from tools.studio.deck import Deck
from tools.studio.scene import Scene
from vision.frames.sources import VideoFile

Events = list[dict[str, Any]]
_SHAPES = ("halma", "tent", "sweet", "halma")
_DEEDS = 80
_KEYS = ("event", "player", "space", "kind", "from", "to", "pending", "verdict")


def referee(
    video: Path, trial: Trial, watch: Callable[[float, Pipeline], None] = lambda *_: None, every: int = 1
) -> Events:
    """Return the events of a video, of which one frame in `every` is used. `watch` is called after each."""
    setup = Setup(parse_players(",".join(trial.players)), drawing=Drawing.SEEN)
    with closing(Store(Path(":memory:"))) as store:
        pipeline = Pipeline(Match.create(store, board_of(trial.card), setup))
        for frame in islice(filter(None, VideoFile(video).frames()), 0, None, every):
            pipeline.feed(frame)
            watch(frame.t, pipeline)
        return list(as_json(pipeline.match)["events"])


def _gist(event: dict[str, Any]) -> tuple[object, ...]:
    """An unsure verdict is no match for a legal one."""
    return *(event.get(key) for key in _KEYS), event.get("verdict") == "illegal" and event["reason"]


def _of_the_pile(event: dict[str, Any]) -> bool:
    return bool(event["event"].startswith(("card", "shuf")))


def differences(true: Events, seen: Events) -> tuple[Events, Events]:
    """The true events that were missed, and the reported ones that did not happen. The cake's are compared in
    order. The pile's are paired by time, since four kinds in a row line up in many wrong ways. A card need not be named
    while the referee is learning how the table draws.
    """
    missed: Events = []
    extra = list(filter(_of_the_pile, seen))
    for event in filter(_of_the_pile, true):
        near = [e for e in extra if -2 < e["t"] - event.get("t", 0) < 4]
        alike = [
            e for e in near if _gist(e) == _gist(event) or (event["event"] == "card" and e.get("why") == "learning")
        ]
        if alike:
            extra.remove(alike[0])
        else:
            missed.append(event)
    ours, theirs = (list(filterfalse(_of_the_pile, events)) for events in (true, seen))
    for tag, a, b, c, d in SequenceMatcher(None, [*map(_gist, ours)], [*map(_gist, theirs)], False).get_opcodes():
        if tag != "equal":
            missed, extra = missed + ours[a:b], extra + theirs[c:d]
    return missed, extra


def _shoot(trial: Trial, video: Path) -> None:
    """Film a game. Every third one is seen from low down and further away, in bad light."""
    rng, shape, hard = trial.rng, _SHAPES[trial.seed % 4], trial.seed % 3 == 2
    tilt, fills = rng.uniform(5, 25) + 20 * hard, rng.uniform(0.65, 0.8) - 0.1 * hard
    scene = Scene.set_up(rng, trial.card, trial.players, tilt=tilt, fills=fills, hard=hard, shape=shape)
    scene.deal(Deck.of(rng, trial.card, scene.scale))
    scene.let_wait(trial.players[0])
    deeds = script.play(rng, trial.card.layout, tuple(trial.players), slips=0.15, luck=0.5, untidy=0.06, custom="both")
    deeds = script.hurry(rng, deeds[:_DEEDS], 0.2)
    film.shoot(video, scene, deeds, ",".join(trial.players), habits=0.08, preset="ultrafast")


@contextmanager
def filmed(trial: Trial) -> Iterator[tuple[Path, Events]]:
    """A video of a game whose cards are both pinched and pointed, and what happens in it."""
    with tempfile.TemporaryDirectory() as scratch:
        video = (trial.keep or Path(scratch)) / f"game-{trial.seed}.mp4"
        if not video.with_suffix(".json").exists():
            _shoot(trial, video)
        yield video, json.loads(video.with_suffix(".json").read_text())["events"]


def count(trial: Trial) -> Counter[str]:
    with filmed(trial) as (video, true):
        seen = referee(video, trial)
    missed, extra = differences(true, seen)
    lines = sorted(
        (e["t"], f"{word} {_gist(e)}") for word, some in (("missed", missed), ("extra", extra)) for e in some
    )
    for t, line in lines[:40]:
        trial.note(f"{t} s: {line}")
    total = Counter({"games": 1})
    for suffix, some in (("", true), (" missed", missed), (" extra", extra)):
        total.update(f"{e.get('verdict', '')} {e['event']}{suffix}".strip() for e in some)
    return total
