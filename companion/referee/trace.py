"""Say why the referee said what it said: each observation, the rival histories and their factors, as JSON."""

import math
from typing import Any

import msgspec

from companion.referee.policy import SETTLED, Beam, Decision
from companion.referee.search import Path
from companion.referee.state import State, Step
from vision.observations import BoardObservation, CardObservation, Observation
from vision.types import Array


def _by_space(chances: Array, shown: Array) -> dict[str, Any]:
    return {str(index + 1): chances[index].astype(float).round(2).tolist() for index in shown.nonzero()[0]}


def _board(board: BoardObservation) -> dict[str, Any]:
    """Spaces that are surely empty are left out."""
    return {
        "pawns": _by_space(board.pawns, board.pawns[:, 0] < SETTLED),
        "rings": _by_space(board.rings, board.rings > 1 - SETTLED),
        "top": board.on_top.round(2).tolist(),
        "covered": (board.covered.nonzero()[0] + 1).tolist(),
        "untidy": (board.untidy.nonzero()[0] + 1).tolist(),
    }


def _card(card: CardObservation) -> dict[str, Any]:
    cues = {name: getattr(card, name) for name in ("kinds", "pinch", "fingertip", "pointing")}
    corners = {name: cue.astype(float).round(2).tolist() for name, cue in cues.items() if cue is not None}
    return {"t": round(card.t, 2), "since": round(card.since, 2), "same": round(card.same, 3), **corners}


def _step(step: Step) -> str:
    if step.carry is None:
        return "pawns in disorder"
    cards = ", ".join("unseen" if card is None else card.kind or "unread" for card in step.cards)
    how = f"{'slip, ' * step.is_slip}{cards}" if step.is_move else step.stay
    return f"{step.carry.player} {step.carry.origin} -> {step.carry.to} ({how})"


def _hypothesis(path: Path[State]) -> dict[str, Any]:
    state = path.state
    return {
        "chance": round(math.exp(path.log_p), 5),
        "steps": [_step(step) for step in state.story[-3:]],
        "stay": state.stay,
        "turn": state.now.turn,
        "row": [draw.card and (draw.card.kind or "unread") for draw in state.row],
        "factors": [
            [name, outcome if isinstance(outcome, str) else round(outcome, 1), round(math.log(chance), 2)]
            for name, outcome, chance in path.factors
        ],
    }


def traced(observation: Observation, beam: Beam, decision: Decision) -> dict[str, Any]:
    """Return one line of the trace. Each factor of the latest segment has its outcome and its log-probability."""
    return {
        "t": round(observation.t, 2),
        "board": observation.board and _board(observation.board),
        "card": observation.pile.card and _card(observation.pile.card),
        "hypotheses": [_hypothesis(path) for path in beam[:6]],
        "slip": round(decision.suspicion, 4),
        "events": msgspec.to_builtins(decision.telling.events if decision.telling else (), str_keys=True),
        "question": decision.question and decision.question.topic,
    }
