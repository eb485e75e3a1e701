"""Collect, for the simulator, the chances that the product's vision gives to the truth on filmed games."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from common.names import KIND_NAMES
from companion.pipeline.pipeline import Pipeline
from tools.measure import games
from tools.measure.trial import Trial
from tools.simulator.camera import NOISE_FILE, CardReading, Noise, Pool
from tools.studio import film
from vision.locating.watcher import Visibility
from vision.observations import BoardObservation, CardObservation

_SETTLED = 0.7
"""Seconds after a hand has left at which the board is taken."""
_CARD_EARLY, _CARD_LATE = 1.5, 2.5
"""A card is reported at most so many seconds before and after the hand that laid it has left."""
_FLAWLESS = 0.995

Owners = dict[int, int]
"""Seats by the index of their space."""


def _pool(chances: list[float]) -> Pool:
    """A game with no case of something gets a flawless pool."""
    flawless = [chance for chance in chances if chance >= _FLAWLESS]
    others = sorted(round(chance, 4) for chance in chances if chance < _FLAWLESS)
    return Pool(max(1, len(chances)), round(min(float(np.median(flawless or [_FLAWLESS])), 0.99999), 5), others)


def _tables(true: games.Events, players: list[str]) -> Iterator[tuple[float, Owners, Owners, list[int]]]:
    """After each ring and each lawful move: the time, the pawns, the rings and the seats on top."""
    pawns, rings, top = Owners(), Owners(), list[int]()
    for event in (event for event in true if event.get("verdict") == "legal"):
        seat = players.index(event["player"])
        if event["event"] == "ring":
            rings[event["space"] - 1] = seat
        else:
            pawns.pop(event["from"] - 1, None)
            top += [seat] * (event["to"] == "top")
            pawns |= {event["to"] - 1: seat} if event["to"] not in (0, "top") else {}
        yield event["t"], dict(pawns), dict(rings), list(top)


def _of_a_board(board: BoardObservation, pawns: Owners, rings: Owners, top: list[int]) -> Iterator[tuple[str, Any]]:
    for index in np.flatnonzero(~board.covered).tolist():
        chances = board.pawns[index]
        if index in pawns:
            yield "pawn", 1 - chances[0]
            yield "colour", chances[1 + pawns[index]] / chances[1:].sum()
            continue
        yield "empty", chances[0]
        if index in rings:
            yield "ring", board.rings[index]
            yield "pen", board.pens[index, rings[index]] / board.pens[index].sum()
        else:
            yield "no_ring", 1 - board.rings[index]
    found = [*sorted(1 - board.on_top[:, 0], reverse=True), *[0.0] * len(top)]
    yield from (("on_top", chance) for chance in found[: len(top)])


def _reading(card: CardObservation, event: dict[str, Any] | None = None) -> CardReading:
    """Describe a report of the card that this event laid, or of one that was never laid."""
    chosen = int(card.pointing.argmax())
    kinds = card.kinds[chosen, KIND_NAMES.index(event["kind"])] if event else card.kinds.max(axis=1).min()
    cues = card.pinch, card.pinch if card.fingertip is None else card.fingertip
    pinch, tip = (np.roll(cue, -chosen).astype(float).round(3).tolist() for cue in cues)
    delay = max(0, card.t - event["t"]) if event else 0
    return CardReading(round(float(kinds), 5), pinch, bool(card.is_clear), round(delay, 1), round(card.same, 3), tip)


def _of_the_pile(
    true: games.Events, cards: list[CardObservation]
) -> tuple[list[CardReading | None], list[CardReading]]:
    """Return the reading of each card that was laid, or None if it was missed, and the reports of no new card."""
    laid: list[CardReading | None] = []
    for event in (event for event in true if event["event"] in ("card", "card_unread")):
        card = next((card for card in cards if -_CARD_EARLY < card.t - event["t"] < _CARD_LATE), None)
        cards = [other for other in cards if other is not card]
        if event["event"] == "card":
            laid.append(_reading(card, event) if card else None)
    return laid, [_reading(card) for card in cards]


def measured(trial: Trial, every: int) -> Noise:
    """Return the noise of one game, of which one frame in `every` is used."""
    boards: dict[float, BoardObservation] = {}
    cards: dict[float, CardObservation] = {}
    lost: list[bool] = []

    def watch(t: float, pipeline: Pipeline) -> None:
        if pipeline.perception.view.raw and pipeline.referee.board:
            boards[t] = pipeline.referee.board
        if card := pipeline.perception.pile.card:
            cards[card.t] = card
        lost.append(pipeline.perception.view.visibility is Visibility.LOST)

    with games.filmed(trial) as (video, true):
        games.referee(video, trial, watch, every)
    chances, rests = defaultdict[str, list[float]](list), []
    for t, pawns, rings, top in _tables(true, trial.players):
        if board := next((board for when, board in boards.items() if 0 <= t + _SETTLED - when < _SETTLED / 2), None):
            rests.append((board, pawns, rings))
            for name, chance in _of_a_board(board, pawns, rings, top):
                chances[name].append(float(chance))
    changed = [
        one.appearance[index] != other.appearance[index]
        for (one, *before), (other, *after) in pairwise(rests)
        for index in np.flatnonzero(~one.covered & ~other.covered).tolist()
        if [layer.get(index) for layer in before] == [layer.get(index) for layer in after]
    ]
    pools = {field.name: _pool(chances[field.name]) for field in msgspec.structs.fields(Noise) if field.type is Pool}
    laid, invented = _of_the_pile(true, list(cards.values()))
    return Noise(
        **pools,
        step=every / film.RATE,
        cards=laid,
        invented=invented,
        looks_changed=round(float(np.mean(changed or [0])), 4),
        views_lost=round(sum(now and not before for before, now in pairwise(lost)) / len(true), 4),
    )


def write(games_noise: Iterable[Noise]) -> None:
    NOISE_FILE.write_bytes(b"[\n" + b",\n".join(map(msgspec.json.encode, games_noise)) + b"\n]\n")
