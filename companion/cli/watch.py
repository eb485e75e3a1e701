"""`cakecam watch`: referee with no page."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from companion.cli.common import board_option, complain, emit, json_option, open_board, open_store, players_option
from companion.referee.events import Event
from companion.referee.game import Game
from companion.referee.questions import Question
from companion.referee.setup import Setup, parse_players
from companion.words import _, rulings
from companion.words.advice import camera_text
from companion.words.names import Names
from vision.errors import InputError

if TYPE_CHECKING:
    from companion.live.pipeline import Pipeline
    from vision.sources import Source


def _news(pipeline: "Pipeline", camera: "Source", seconds: int) -> Iterator[tuple[float, Event | Question, Game]]:
    """Each event and each new question, with its time and the game before it."""
    from tqdm import tqdm

    asked, silent, seen = None, False, False
    with closing(camera.frames()) as frames, tqdm(total=seconds, unit="s", disable=None if seconds else True) as bar:
        for frame in frames:
            if frame is None and not silent:
                complain(camera_text("silent", None))
            game, entry, silent = pipeline.match.game, pipeline.feed(frame), frame is None
            if frame is None:
                continue
            for event in entry.events if entry else ():
                bar.clear()
                yield frame.t, event, game
                game = game.after((event,))
            if (question := pipeline.referee.question) and question != asked:
                bar.clear()
                yield frame.t, question, game
            asked, seen = question, seen or pipeline.view is not None
            bar.update(min(round(frame.t), seconds) - bar.n)
    if not seen:
        complain(_("%(file)s: this board is not in the picture", file=camera.name))


@click.command(help=_("Referee a camera, a stream or a video file, and keep the game's record."))
@click.argument("source")
@board_option
@players_option
@click.option("--no-record", is_flag=True, help=_("Do not save the game."))
@json_option
def watch(source: str, board: str, players: str, no_record: bool, as_json: bool) -> None:
    from companion.live.pipeline import Pipeline
    from companion.record.match import Match
    from companion.record.report import event_json
    from companion.record.store import Store
    from vision.sources import VideoFile, open_source

    setup, chosen = Setup(parse_players(players)), open_board(board)
    store = Store(Path(":memory:")) if no_record else open_store()
    with closing(open_source(source)) as camera, suppress(KeyboardInterrupt):
        video = camera if isinstance(camera, VideoFile) else None
        match = Match.create(store, chosen, setup, video.path if video else None)
        try:
            for t, news, game in _news(Pipeline(match), camera, round(video.seconds) if video else 0):
                if not as_json:
                    text = (
                        rulings.asked(news) if isinstance(news, Question) else rulings.judged(news, game, Names(setup))
                    )
                    click.echo(f"{t // 60:3.0f}:{t % 60:04.1f}  {text}")
                elif isinstance(news, Question):
                    emit({"t": round(t, 2), "event": "question", "topic": news.topic, "spaces": news.spaces})
                else:
                    emit(event_json(news, t))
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
        if match.entries and not no_record:
            click.echo(_("Saved as game %(game)d. See it with: cakecam report %(game)d", game=match.id), err=True)
