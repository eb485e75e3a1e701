"""Present what was counted in simulated parties."""

from collections import Counter
from pathlib import Path

import numpy as np
from reportlab.graphics import renderSVG
from reportlab.graphics.shapes import Circle, Drawing, Group, Line, Rect, String
from reportlab.lib import colors
from scipy import stats

from tools.simulator.camera import HARDLY_LEGIBLE, LEGIBLE
from tools.simulator.score import Prediction
from tools.simulator.tables import CUSTOMS, HABITS, HELD_OUT, SLIPS

_BANDS = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.01)
"""The edges of the bands of probability in which moves are pooled for the plot."""
_MARGIN, _SIDE = 50, 300


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else ""


def table_of(total: Counter[tuple[str, str]]) -> str:
    """Return the figures as a Markdown table. A habit's row counts what happened soon after it."""
    heads = "Moves", "False calls", "Slips", "Called", "Called or asked", "The same, card read", "Turns followed"
    lines = [f"| | {' | '.join(heads)} | Needless questions in 50 turns | Cards read |", "|---" * 10 + "|"]
    groups, first = (
        {group for group, _ in total},
        ("all", "cards in view", LEGIBLE, HARDLY_LEGIBLE, *CUSTOMS, *HABITS, *HELD_OUT),
    )
    for group in [*(group for group in first if group in groups), *sorted(groups - set(first))]:
        count = Counter({figure: n for (of, figure), n in total.items() if of == group})
        cells = [
            "" if group in SLIPS else count["moves"],
            "" if group in SLIPS else count["false accusations"],
            count["slips"],
            _share(count["slips: caught"], count["slips"]),
            _share(count["slips: raised"], count["slips"]),
            f"{_share(count['slips, card read: raised'], count['slips, card read'])} of {count['slips, card read']}",
            _share(count["turns followed"], count["turns"]),
            f"{50 * count['questions'] / count['turns']:.1f}" if count["turns"] else "",
            _share(count["cards read"], count["cards"]),
        ]
        lines.append(f"| {group} | {' | '.join(map(str, cells))} |")
    false, moves = total["all", "false accusations"], total["all", "moves"]
    bound = 10_000 * stats.beta.ppf(0.95, false + 1, moves - false)
    lines.append(f"\nFalse calls: {false} in {moves} moves, which is below {bound:.1f} in 10,000 (95% upper bound).")
    return "\n".join(lines)


def plot(predictions: list[Prediction], path: Path) -> None:
    """Draw the share of slips against the referee's probability, with its 95% interval and the number of moves."""
    chances, slips = np.array([prediction[:2] for prediction in predictions]).T
    figure, axes = Drawing(_SIDE + 2 * _MARGIN, _SIDE + 1.5 * _MARGIN), Group(transform=(1, 0, 0, 1, _MARGIN, _MARGIN))
    font = {"fontName": "Helvetica", "fontSize": 11}
    figure.add(Rect(0, 0, figure.width, figure.height, fillColor=colors.white, strokeColor=None))
    axes.add(Rect(0, 0, _SIDE, _SIDE, fillColor=None, strokeColor=colors.grey))
    axes.add(Line(0, 0, _SIDE, _SIDE, strokeColor=colors.lightgrey))
    for tick in (0, 0.25, 0.5, 0.75, 1):
        axes.add(String(tick * _SIDE, -15, f"{tick:.0%}", textAnchor="middle", **font))
        axes.add(String(-6, tick * _SIDE - 4, f"{tick:.0%}", textAnchor="end", **font))
    axes.add(String(_SIDE / 2, -35, "Predicted probability of a slip", textAnchor="middle", **font))
    axes.add(String(0, _SIDE + 8, "Share that were slips (with the number of moves)", **font))
    bands = np.digitize(chances, _BANDS)
    for band in np.unique(bands):
        count, found = int((bands == band).sum()), int(slips[bands == band].sum())
        x, y = _SIDE * chances[bands == band].mean(), _SIDE * found / count
        low, high = stats.binomtest(found, count).proportion_ci()
        print(f"predicted {x / _SIDE:.3f}: {found} slips in {count} moves ({y / _SIDE:.3f})")
        axes.add(Line(x, _SIDE * low, x, _SIDE * high, strokeColor=colors.darkred))
        axes.add(Circle(x, y, 3, fillColor=colors.darkred, strokeColor=None))
        axes.add(String(x + 6, y - 10 if y > 20 else y + 3, str(count), **font | {"fontSize": 9}))
    figure.add(axes)
    renderSVG.drawToFile(figure, str(path))
