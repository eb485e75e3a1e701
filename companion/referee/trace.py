"""Why the referee said what it said: each reading, the rival stories and their prices, as JSON."""

from typing import Any

import msgspec

from companion.referee.explain import Story
from companion.referee.referee import Finding, State
from companion.referee.tuning import Chance
from vision.pieces.reading import Reading
from vision.types import Array

_MOST_STORIES = 5


def _likely(chances: Array) -> dict[str, list[float]]:
    """By space: the chance of nothing, then of each player's. Spaces that are surely empty are left out."""
    return {str(n): row.round(2).tolist() for n, row in enumerate(chances, 1) if 1 - row[0] > Chance.TRACE}


def traced(t: float, state: State, reading: Reading, stories: list[Story], finding: Finding) -> dict[str, Any]:
    return {
        "t": round(t, 2),
        "state": state,
        "reading": {
            "pawns": _likely(reading.pawns),
            "rings": _likely(reading.rings),
            "top": reading.on_top.round(2).tolist(),
            "hidden": [n for n, hidden in enumerate(reading.look.covered, 1) if hidden],
        },
        "stories": [
            {"price": round(story.cost, 2), "events": msgspec.to_builtins(story.events, str_keys=True)}
            for story in stories[:_MOST_STORIES]
        ],
        "finding": msgspec.to_builtins(finding.events, str_keys=True),
        "question": finding.question and finding.question.topic,
        "wait": finding.wait,
    }
