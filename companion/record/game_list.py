"""The list of saved games. Each is replayed by the same fold as a running one, but no picture is decoded."""

from dataclasses import dataclass, replace
from functools import cache, reduce

from msgspec import structs

from companion.game.history import History
from companion.game.setup import track_of
from companion.record.store import Damaged, GameInfo, Store
from companion.rules.terms import Player, Space


@dataclass(frozen=True)
class Listed:
    id: int
    info: GameInfo | None = None
    """It has the players as they were at the end. None says that the game is damaged."""
    winner: Player | None = None
    ended: bool = False


def list_games(store: Store) -> list[Listed]:
    """Return every saved game, the newest first."""

    @cache
    def track(digest: str) -> tuple[Space, ...] | None:
        layout = store.layout(digest)
        return track_of(layout) if layout else None

    def listed(game: int) -> Listed:
        try:
            info, batches = store.info(game), [entry.events for entry in store.entries(game)]
            if (spaces := track(info.board_digest)) is None:
                return Listed(game)
            final = reduce(History.after, batches, History.new(spaces, info.setup)).game
        except (Damaged, ValueError, LookupError):
            return Listed(game)
        info = replace(info, setup=structs.replace(info.setup, seats=final.seats))
        return Listed(game, info, final.position.winner, final.ended)

    return [listed(game) for game in store.ids()]
