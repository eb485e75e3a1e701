"""`cakecam watch` and `cakecam replay`: referee with no page."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from common.errors import InputError
from companion.cli import common
from companion.cli.common import PATH, complain, emit, json_option, open_board, open_store
from companion.cli.memory import keep_tidying
from companion.game.setup import Drawing, Setup, parse_players
from companion.words import _

if TYPE_CHECKING:
    from companion.pipeline.pipeline import Pipeline
    from companion.record.store import Entry
    from companion.referee.questions import Question

_trace_option = click.option("--trace", type=PATH, help=_("Write the referee's readings and reasoning to this file."))


@contextmanager
def _tracing(pipeline: "Pipeline", path: Path | None) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            if path:
                file = stack.enter_context(path.open("w", encoding="utf-8", buffering=1))
                pipeline.referee.trace = lambda line: print(json.dumps(line), file=file)
        except OSError as error:
            raise InputError("%(file)s: cannot be written (%(why)s)", file=path, why=error.strerror) from None
        yield


def _suspected(question: "Question") -> dict[str, object]:
    """Return the JSON keys that name the move of a question about a slip."""
    if (move := question.move) is None:
        return {}
    kind = next(reversed(move.kinds or move.known))
    return {"player": move.player, "from": move.origin, "to": move.to, "kind": kind, "expected": question.expected}


def _referee(
    pipeline: "Pipeline", steps: "Iterable[tuple[float | None, list[Entry]]]", seconds: int, as_json: bool
) -> bool:
    """Print each event, each new question and each change of advice. Return whether the board was ever seen."""
    from tqdm import tqdm

    from companion.record.report import event_json
    from companion.referee.cues import Footing
    from companion.words import calls, rulings
    from companion.words.advice import trouble_text
    from companion.words.names import Names
    from vision.frames import main_thread

    names, asked, seen, t = Names(pipeline.match.setup), None, False, 0.0
    footing = pipeline.referee.footing
    troubles, game = pipeline.perception.health.troubles, pipeline.match.game

    def say(line: dict[str, object], text: str) -> None:
        bar.clear()
        if as_json:
            emit({"t": round(t, 2), **line})
        else:
            click.echo(f"{t // 60:3.0f}:{t % 60:04.1f}  {text}")

    with tqdm(total=seconds, unit="s", disable=None if seconds else True) as bar:
        for now, entries in steps:
            main_thread.attend(0)
            t = t if now is None else now
            for entry in entries:
                for event in entry.events:
                    say(event_json(event, t), "" if as_json else rulings.judged(event, game, names, entry.by))
                    game = game.after((event,))
            if troubles != (troubles := pipeline.perception.health.troubles):
                text = " ".join(map(trouble_text, troubles)) or _("The view is fine again.")
                say({"event": "advice", "advice": troubles}, text)
            if (question := pipeline.referee.question) and question != asked:
                text = f"{calls.asked(question, game.position, names)} {list(question.spaces)}"
                say(
                    {"event": "question", "topic": question.topic, **_suspected(question), "spaces": question.spaces},
                    text,
                )
            if footing is not (footing := pipeline.referee.footing) and footing is Footing.UNABLE:
                say({"event": "corner_unknown"}, calls.corner_unknown())
            asked, seen, game = question, seen or pipeline.perception.view.pose is not None, pipeline.match.game
            bar.update(min(round(t), seconds) - bar.n)
    return seen


@click.command(help=_("Referee a camera, a stream or a video file, and keep the game's record."))
@click.argument("source")
@common.board_option
@common.players_option
@common.deck_option
@click.option("--no-record", is_flag=True, help=_("Do not save the game."))
@_trace_option
@json_option
def watch(
    source: str, board: str, players: str, deck: str | None, no_record: bool, trace: Path | None, as_json: bool
) -> None:
    from companion.pipeline.pipeline import Pipeline
    from companion.record.match import Match
    from companion.record.store import Store
    from vision.frames.cameras import open_source
    from vision.frames.sources import VideoFile

    setup, chosen = Setup(parse_players(players), drawing=Drawing(deck or Drawing.TAPPED)), open_board(board)
    if trace and trace.resolve() == Path(source).resolve():
        raise InputError("%(file)s: that would overwrite the picture itself", file=trace)
    keep_tidying()
    store = Store(Path(":memory:")) if no_record else open_store()
    with closing(open_source(source)) as camera, suppress(KeyboardInterrupt):
        video = camera if isinstance(camera, VideoFile) else None
        match = Match.create(store, chosen, setup, video.path if video else None)
        try:
            with _tracing(pipeline := Pipeline(match), trace), closing(camera.frames()) as frames:
                steps = ((frame.t if frame else None, pipeline.feed(frame)) for frame in frames)
                if not _referee(pipeline, steps, round(video.seconds) if video else 0, as_json):
                    complain(_("%(file)s: this board is not in the picture", file=camera.name))
        finally:
            if not match.entries:
                store.delete(match.id)
        if video and video.is_cut_off:
            raise InputError(
                "%(file)s: the video breaks off after %(reached)d of %(seconds)d seconds; it was refereed up to there",
                file=source,
                reached=video.reached,
                seconds=video.seconds,
            )
        if video and video.damaged_at is not None:
            complain(
                _("%(file)s: damaged frames were skipped, first at %(t)d seconds", file=source, t=video.damaged_at)
            )
        if match.entries and not no_record:
            click.echo(_("Saved as game %(game)d. See it with: cakecam report %(game)d", game=match.id), err=True)


@click.command(help=_("Referee a problem report again. Exits with 1 if the rulings differ."))
@click.argument("file", type=PATH)
@click.option("--pictures", is_flag=True, help=_("Read its last half minute of pictures anew."))
@_trace_option
@json_option
def replay(file: Path, pictures: bool, trace: Path | None, as_json: bool) -> None:
    from companion.problem_report.replay import Replay

    report = Replay.open(file, pictures=pictures)
    with _tracing(report.pipeline, trace):
        _referee(report.pipeline, report.steps(), 0, as_json)
    same = report.is_faithful
    click.echo(_("These are the rulings that were recorded.") if same else _("The recorded rulings differ."), err=True)
    raise click.exceptions.Exit(int(not same))
