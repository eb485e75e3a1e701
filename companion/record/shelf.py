"""The list of saved games. It reads their events and replays none."""

from dataclasses import dataclass
from functools import cache

from companion.game import events as ev
from companion.record.store import Damaged, GameInfo, Store
from companion.rules.terms import PAWNS_TO_WIN, Player


@dataclass(frozen=True)
class Listed:
    id: int
    info: GameInfo | None = None
    """None if the game is damaged."""
    winner: Player | None = None
    ended: bool = False


def _outcome(batches: list[ev.Batch]) -> tuple[Player | None, bool]:
    """The winner, and whether the table stopped early. A win is an event, and only a few events take one away."""
    past: list[tuple[Player | None, bool]] = [(None, False)]
    future: list[tuple[Player | None, bool]] = []
    for batch in batches:
        match batch:
            case (ev.Undo(steps),):
                future += [past.pop() for _ in range(min(steps, len(past) - 1))]
            case (ev.Redo(),):
                past += [future.pop()] if future else []
            case (ev.Paused() | ev.Resumed(),):
                pass
            case _:
                winner, ended = past[-1]
                for event in batch:
                    if isinstance(event, ev.Win):
                        winner = event.player
                    elif isinstance(event, ev.TakenBack | ev.Overruled) or (
                        isinstance(event, ev.Placed) and winner and event.top.get(winner, 0) < PAWNS_TO_WIN
                    ):
                        winner = None
                    ended = ended or isinstance(event, ev.Ended)
                past.append((winner, ended))
                future = []
    return past[-1]


def shelf(store: Store) -> list[Listed]:
    """The newest first."""
    is_whole = cache(store.board_is_whole)

    def listed(game: int) -> Listed:
        try:
            info, batches = store.info(game), [entry.events for entry in store.entries(game)]
        except Damaged:
            return Listed(game)
        return Listed(game, info, *_outcome(batches)) if is_whole(info.board_digest) else Listed(game)

    return [listed(game) for game in store.ids()]
