"""Referee a filmed, untidy game on each card."""

import json
import tempfile
from collections import Counter
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from calibration.board import Board
from companion.game.setup import Setup, parse_players
from companion.live.pipeline import Pipeline
from companion.record.match import Match
from companion.record.report import as_json
from companion.record.store import Store
from samples.measure.trial import Trial, board_of
from samples.studio import film, script
from samples.studio.scene import Scene
from vision.sources import VideoFile

Events = list[dict[str, Any]]
_SHAPES = ("halma", "tent", "sweet", "halma")


def referee(video: Path, board: Board, players: str) -> Events:
    with closing(Store(Path(":memory:"))) as store:
        pipeline = Pipeline(Match.create(store, board, Setup(parse_players(players))))
        for frame in VideoFile(video).frames():
            pipeline.feed(frame)
        return list(as_json(pipeline.match)["events"])


def _gist(event: dict[str, Any]) -> tuple[object, ...]:
    fault = event.get("verdict") == "illegal" and event["reason"]
    return *(event.get(key) for key in ("event", "player", "space", "from", "to", "pending")), fault


def differences(true: Events, seen: Events) -> tuple[Events, Events]:
    """The true events that were missed, and the reported ones that did not happen."""
    spans = SequenceMatcher(None, [*map(_gist, true)], [*map(_gist, seen)], autojunk=False).get_opcodes()
    spans = [span for span in spans if span[0] != "equal"]
    return [e for _, a, b, _c, _d in spans for e in true[a:b]], [e for _, _a, _b, c, d in spans for e in seen[c:d]]


def _shoot(trial: Trial, video: Path) -> None:
    rng, shape = trial.rng, _SHAPES[trial.seed % 4]
    scene = Scene.set_up(
        rng, trial.card, trial.players, tilt=rng.uniform(5, 28), fills=rng.uniform(0.65, 0.85), shape=shape
    )
    deeds = script.play(rng, trial.card.layout, tuple(trial.players), cheats=0.03, luck=0.6, untidy=0.15)
    film.shoot(video, scene, script.hurry(rng, deeds, 0.15), ",".join(trial.players), mishaps=0.03, preset="ultrafast")


def count(trial: Trial) -> Counter[str]:
    board = board_of(trial.card)
    with tempfile.TemporaryDirectory() as scratch:
        video = (trial.keep or Path(scratch)) / f"game-{trial.seed}.mp4"
        if not video.with_suffix(".json").exists():
            _shoot(trial, video)
        true = json.loads(video.with_suffix(".json").read_text())["events"]
        seen = referee(video, board, ",".join(trial.players))
    missed, extra = differences(true, seen)
    for t, line in sorted(
        (e["t"], f"{word} {_gist(e)}") for word, some in (("missed", missed), ("extra", extra)) for e in some
    )[:8]:
        trial.note(f"{t} s: {line}")
    total = Counter({"games": 1, "unsure verdicts": sum(e.get("verdict") == "unsure" for e in seen)})
    for suffix, some in (("", true), (" missed", missed), (" extra", extra)):
        total.update(("illegal " * (e.get("verdict") == "illegal")) + e["event"] + suffix for e in some)
    return total
