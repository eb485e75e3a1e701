"""Why the referee said what it said: each observation, the rival histories and what weighed on them, as JSON."""

import math
from typing import Any

import msgspec

from companion.referee.hypothesis import Hypothesis, Step
from companion.referee.policy import Decision
from vision.observations import BoardObservation, CardObservation, Observation
from vision.types import Array

_MOST_HYPOTHESES, _MOST_STEPS = 6, 3
_WORTH_SHOWING = 0.02
"""The chance from which a pawn or a ring is in the trace."""


def _by_space(chances: Array, shown: Array) -> dict[str, Any]:
    return {str(index + 1): chances[index].astype(float).round(2).tolist() for index in shown.nonzero()[0]}


def _board(board: BoardObservation) -> dict[str, Any]:
    """Spaces that are surely empty are left out."""
    return {
        "pawns": _by_space(board.pawns, board.pawns[:, 0] < 1 - _WORTH_SHOWING),
        "rings": _by_space(board.rings, board.rings > _WORTH_SHOWING),
        "top": board.on_top.round(2).tolist(),
        "covered": (board.covered.nonzero()[0] + 1).tolist(),
        "untidy": (board.untidy.nonzero()[0] + 1).tolist(),
    }


def _card(card: CardObservation) -> dict[str, Any]:
    corners = {name: getattr(card, name).astype(float).round(2).tolist() for name in ("kinds", "pinch", "pointing")}
    return {"t": round(card.t, 2), "since": round(card.since, 2), "same": round(card.same, 3), **corners}


def _step(step: Step) -> str:
    if step.carry is None:
        return "pawns placed"
    cards = ", ".join("unseen" if card is None else card.kind or "unread" for card in step.cards)
    return f"{step.carry.player} {step.carry.origin} -> {step.carry.to} ({cards})"


def _hypothesis(hypothesis: Hypothesis) -> dict[str, Any]:
    state = hypothesis.state
    return {
        "chance": round(math.exp(hypothesis.log_p), 5),
        "steps": [_step(step) for step in hypothesis.steps[-_MOST_STEPS:]],
        "excursion": state.excursion and f"{state.excursion.habit.name}: {_step(state.excursion.step)}",
        "turn": state.turn,
        "row": [card.kind for card in state.row],
        "factors": [[why, round(log_p, 2)] for why, log_p in hypothesis.factors],
    }


def traced(observation: Observation, beam: list[Hypothesis], decision: Decision) -> dict[str, Any]:
    """`factors` are log-probabilities: the histories differ by what only one of them has, or has more of."""
    return {
        "t": round(observation.t, 2),
        "board": observation.board and _board(observation.board),
        "card": observation.pile.card and _card(observation.pile.card),
        "hypotheses": [_hypothesis(hypothesis) for hypothesis in beam[:_MOST_HYPOTHESES]],
        "events": msgspec.to_builtins(decision.telling.events if decision.telling else (), str_keys=True),
        "question": decision.question and decision.question.topic,
    }
