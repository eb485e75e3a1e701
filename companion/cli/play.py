"""`cakecam serve`, `demo` and `watch`."""

import json
import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from companion.cli import common
from companion.cli.common import BOARD_HELP, PLAYERS_HELP, complain, emit, open_board, open_library, open_store
from companion.referee.setup import Setup, parse_players
from companion.words import _
from vision.errors import InputError

if TYPE_CHECKING:
    from companion.live.table import Table
    from companion.web.server import Server

_port = click.option(
    "--port", type=click.IntRange(0, 65535), help=_("The port; by default the first free one from 8642.")
)
_no_browser = click.option("--no-browser", is_flag=True, help=_("Do not open the page."))
_speed = click.option("--speed", type=click.FloatRange(0.1, 100), default=1.0, help=_("How fast a video file plays."))


def _open_table(port: int | None) -> "tuple[Table, Server]":
    from companion.live.table import Table
    from companion.web.server import Server

    table = Table(open_store(), open_library())
    return table, Server(table, common.home(), port)


def _run(server: "Server", no_browser: bool) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_args: stop.set())
    click.echo(_("cakecam is at %(address)s (Ctrl+C stops it)", address=server.address))
    if address := server.phones.address:
        import segno

        click.echo(_("Phones join at %(address)s", address=address))
        if sys.stdout.isatty():
            segno.make(address).terminal(compact=True)
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        while not stop.is_set():
            server.table.errands.attend(0.3)


@click.command(help=_("Run the companion's page. It comes back to an unfinished game."))
@click.option("--source", help=_("A camera's number or name, a stream URL or a video file."))
@click.option("--board", metavar="DIR", help=BOARD_HELP)
@click.option("--players", help=PLAYERS_HELP)
@click.option("--new", is_flag=True, help=_("Begin a new game even if one is unfinished."))
@click.option("--phones", is_flag=True, help=_("Open to phones in the home network, over HTTPS, with a QR code."))
@click.option("--phones-address", metavar="IP", help=_("This computer's address for phones, if the guess is wrong."))
@_port
@_no_browser
@_speed
def serve(
    source: str | None,
    board: str | None,
    players: str | None,
    new: bool,
    phones: bool,
    phones_address: str | None,
    port: int | None,
    no_browser: bool,
    speed: float,
) -> None:
    from companion.live.opening import lay_table
    from vision.sources import open_source

    setup = Setup(parse_players(players)) if players is not None else None
    chosen = open_board(board) if board is not None else None
    table, server = _open_table(port)
    with closing(server):
        if phones or phones_address:
            server.phones.open(phones_address)
        lay_table(table, chosen, setup, open_source(source, speed=speed) if source is not None else None, new=new)
        _run(server, no_browser)


@click.command(help=_("Watch a recorded game on our stand-in board go through the real pipeline."))
@_port
@_no_browser
@_speed
def demo(port: int | None, no_browser: bool, speed: float) -> None:
    from calibration.library import STANDIN, standin_folder
    from vision.sources import VideoFile

    video = standin_folder().parent / "game.mp4"
    players = json.loads(video.with_suffix(".json").read_text(encoding="utf-8"))["players"]
    table, server = _open_table(port)
    with closing(server):
        table.waiting_video = VideoFile(video, speed=speed)
        table.start(table.library.get(STANDIN), Setup(parse_players(players)), keep=False)
        _run(server, no_browser)


@click.command(help=_("Referee a camera, a stream or a video file, and keep the game's record."))
@click.argument("source")
@common.board_option
@common.players_option
@click.option("--no-record", is_flag=True, help=_("Do not save the game."))
@common.json_option
def watch(source: str, board: str, players: str, no_record: bool, as_json: bool) -> None:
    from tqdm import tqdm

    from companion.live.pipeline import Pipeline
    from companion.record.match import Match
    from companion.record.report import event_json
    from companion.record.store import Store
    from companion.words import rulings
    from companion.words.names import Names
    from vision.sources import VideoFile, open_source

    setup, chosen = Setup(parse_players(players)), open_board(board)
    store, names = Store(Path(":memory:")) if no_record else open_store(), Names(setup)
    camera = open_source(source)
    video = camera if isinstance(camera, VideoFile) else None
    pipeline = Pipeline(Match.create(store, chosen, setup, video.path if video else None))
    seconds = round(video.seconds) if video else 0
    asked, silent, seen = None, False, False
    with (
        closing(camera),
        closing(camera.frames()) as frames,
        tqdm(total=seconds, unit="s", disable=None if seconds else True) as bar,
        suppress(KeyboardInterrupt),
    ):
        for frame in frames:
            if frame is None and not silent:
                complain(_("The camera has stopped sending pictures. Reconnecting; the game is safe."))
            game, entry, silent = pipeline.match.game, pipeline.feed(frame), frame is None
            seen = seen or pipeline.view is not None
            for event in entry.events if entry and frame else ():
                with tqdm.external_write_mode():
                    t = frame.t if frame else 0
                    if as_json:
                        emit(event_json(event, t))
                    else:
                        click.echo(f"{t // 60:3.0f}:{t % 60:04.1f}  {rulings.judged(event, game, names)}")
                game = game.after((event,))
            question = pipeline.referee.question
            if question and frame and question != asked:
                if as_json:
                    emit(
                        {
                            "t": round(frame.t, 2),
                            "event": "question",
                            "topic": question.topic,
                            "spaces": question.spaces,
                        }
                    )
                else:
                    tqdm.write(f"{'?':>8}  {rulings.asked(question)}")
            asked = question
            bar.update(min(round(frame.t), seconds) - bar.n if frame else 0)
        if video and video.is_cut_off:
            raise InputError(
                "%(file)s: the video breaks off after %(reached)d of %(seconds)d seconds; the game up to there is kept",
                file=source,
                reached=video.reached,
                seconds=video.seconds,
            )
    if not seen:
        complain(_("%(file)s: this board is not in the picture", file=camera.name))
    if not pipeline.match.entries:
        store.delete(pipeline.match.id)
    elif not no_record:
        click.echo(_("Saved as game %(game)d. See it with: cakecam report %(game)d", game=pipeline.match.id), err=True)
