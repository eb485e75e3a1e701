"""`cakecam bench`: measure speed and memory."""

from pathlib import Path

import click

from companion.cli.common import BOARD_HELP, PATH, emit, json_option, open_board
from companion.cli.memory import keep_tidying
from companion.words import _


def _bench_teaching(images: tuple[Path, ...], *, as_json: bool) -> None:
    from companion.benchmark import teaching as benchmark

    for result in benchmark.run(images):
        if as_json:
            emit(result)
        else:
            click.echo(_("%(case)s: %(spaces)d spaces in %(seconds).1f s, %(peak_mb)d MB", **result))


@click.command(help=_("Measure speed and memory beside a plain SIFT baseline."))
@click.argument("images", nargs=-1, type=PATH)
@click.option("--board", metavar="DIR", help=BOARD_HELP)
@click.option("--long", is_flag=True, help=_("Also referee the sample video ten times over, and watch the memory."))
@click.option("--teaching", is_flag=True, help=_("Measure teaching instead, on ordinary and on crowded photos."))
@json_option
def bench(images: tuple[Path, ...], board: str | None, long: bool, teaching: bool, as_json: bool) -> None:
    from calibration.boards.library import STANDIN, standin_folder
    from companion.benchmark import refereeing

    if teaching:
        _bench_teaching(images, as_json=as_json)
        return
    keep_tidying()
    pictures = list(images) or sorted(standin_folder().parent.glob("still-*.jpg"))
    results = refereeing.run(open_board(board or STANDIN), pictures, long=long)
    if as_json:
        emit(results)
        return
    click.echo(_("Baseline (SIFT, ratio test, RANSAC, warp): %(ms).1f ms", ms=results["baseline_ms"]))
    for key, label in (
        ("new", _("New picture")),
        ("tracked", _("Tracked frame, read anew")),
        ("still", _("Still frame")),
    ):
        values = {
            "label": label,
            "ms": results[f"{key}_ms"],
            "share": results[f"{key}_share"],
            "goal": refereeing.GOALS[key],
        }
        click.echo(_("%(label)s: %(ms).1f ms, %(share).3f of the baseline (goal %(goal).3f)", **values))
    values = {"share": results["recording_share"], "goal": refereeing.RECORDING_GOAL}
    click.echo(
        _("The sample game with its deck: %(share).2f times the time of only decoding it (goal %(goal).1f)", **values)
    )
    values = {"share": results["tracker_share"], "goal": refereeing.TRACKER_GOAL}
    click.echo(_("Of that, the tracker takes %(share).3f (goal %(goal).1f)", **values))
    values = {"share": results["still_table_share"], "goal": refereeing.STILL_TABLE_GOAL}
    click.echo(_("A still table with its deck takes %(share).3f of a core (goal %(goal).3f)", **values))
    click.echo(_("Peak memory: %(mb)d MB", mb=results["peak_mb"]))
    if long:
        click.echo(
            _("Memory after each pass of the video, MB: %(list)s", list=" ".join(map(str, results["passes_mb"])))
        )
        click.echo(_("The video was refereed at %(times).1f times its own speed.", times=results["times_real_time"]))
