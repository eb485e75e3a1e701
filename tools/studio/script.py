"""Whole games, as lists of what hands do and of what a referee should then say.

Moves come from the oracle, and slips are drawn blindly: nobody asks whether a referee could prove them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from companion.rules.rings import next_ring
from companion.rules.terms import Kind, Position, Space, Tier
from tools.studio.glyphs import KINDS
from tools.studio.layouts import Layout
from tools.studio.oracle import Oracle, Place
from tools.studio.paint import Rng

Truth = dict[str, Any]


@dataclass(frozen=True)
class Deed:
    """A ring on `to` if there is no `origin`, else a pawn carried there. `truths` are the events to expect."""

    player: str
    origin: int | None
    to: Place
    truths: tuple[Truth, ...] = ()
    hurried: bool = False
    """The hand stays over the card for the next deed."""


@dataclass(frozen=True)
class Draw:
    """A card is turned and laid "pointed", "square" or "hidden" from the camera; or the pile is "shuffled"."""

    kind: str
    how: str = "pointed"
    hurried: bool = False

    @property
    def truths(self) -> tuple[Truth, ...]:
        told = {"pointed": {"event": "card", "kind": self.kind}, "square": {"event": "card_unread"}}
        return (told.get(self.how, {"event": "shuffled"}),) if self.how != "hidden" else ()


Script = list[Deed | Draw]
_LONGEST = 5000


def _rings(rng: Rng, layout: Layout, players: tuple[str, ...], chosen: Sequence[int]) -> list[Deed]:
    tiers = [Tier.LOWER if i < layout.lower_count else Tier.UPPER for i in range(len(layout.kinds))]
    track = tuple(Space(tuple(map(Kind, kinds)), tier) for kinds, tier in zip(layout.kinds, tiers, strict=True))
    position, deeds = Position(track, players, players[0]), list[Deed]()
    while turn := next_ring(position):
        space = chosen[len(deeds)] if chosen else int(rng.choice(turn.spaces))
        position = position.ringed(turn.player, space)
        truth = {"event": "ring", "player": turn.player, "space": space, "verdict": "legal"}
        deeds.append(Deed(turn.player, None, space, (truth,)))
    return deeds


def _moved(player: str, origin: int, to: Place, **more: object) -> Truth:
    return {"event": "move", "player": player, "from": origin, "to": to, "verdict": "legal", "pending": None, **more}


def _slip(rng: Rng, table: Oracle, origin: int, kind: str) -> Deed | None:
    """Another kind, a space overlooked, or the wrong way in a gift."""
    slips = [
        table.target(origin, str(rng.choice([other for other in KINDS if other != kind]))),
        table.walk(origin, kind, back=table.goes_back, overlook=1),
        table.walk(origin, kind, back=not table.goes_back),
    ]
    to, right = slips[rng.integers(2 + bool(table.gift))], table.target(origin, kind)
    if to in (None, 0, "top", right):
        return None
    assert to is not None
    truth = _moved(table.player, origin, to, verdict="illegal", reason=table.fault(origin, to, kind), expected=right)
    return Deed(table.player, origin, to, (truth,))


def _jumps_in(rng: Rng, table: Oracle) -> Script:
    """The next player moves too early, and puts the pawn back."""
    player = table.players[(table.turn + 1) % len(table.players)]
    origin = int(rng.choice(table.pawns_of(player)))
    to = table.walk(origin, str(rng.choice(KINDS)), back=False)
    if not isinstance(to, int):
        return []
    truth = _moved(player, origin, to, verdict="illegal", reason="gift_pending" if table.gift else "out_of_turn")
    return [Deed(player, origin, to, (truth,)), Deed(player, to, origin, ({"event": "restored"},))]


def play(
    rng: Rng,
    layout: Layout,
    players: tuple[str, ...],
    *,
    slips: float = 0.0,
    luck: float = 0,
    untidy: float = 0,
    rings: Sequence[int] = (),
) -> Script:
    """From the first ring to the win, or until it is plain that these rings let nobody win.

    `slips` is the share of cards that are misplayed, `luck` how often the front pawn gets its best card, for a short
    game, and `untidy` how often a card is laid badly or somebody jumps in.
    """
    deeds = _rings(rng, layout, players, rings)
    table = Oracle(layout.kinds, list(players), {int(deed.to): deed.player for deed in deeds})
    script, drawn = Script(deeds), 0
    while not table.winner and len(script) < _LONGEST:
        if drawn == 12:
            script, drawn = [*script, Draw("", "shuffled")], 0
        script += _jumps_in(rng, table) if rng.random() < untidy / 2 else []
        origins, lucky = table.movable(), rng.random() < luck
        origin = origins[-1] if lucky or rng.random() < 0.6 else int(rng.choice(origins))
        targets = {kind: table.target(origin, kind) for kind in KINDS}
        reach = {kind: len(layout.kinds) if to == "top" else int(to) for kind, to in targets.items() if to is not None}
        kind = max(reach, key=lambda kind: reach[kind]) if lucky else str(rng.choice(list(reach)))
        how = str(rng.choice(["square", "hidden"])) if rng.random() < untidy else "pointed"
        player, to, drawn = table.player, targets[kind], drawn + 1
        assert to is not None
        slip = _slip(rng, table, origin, kind) if rng.random() < slips else None
        table.move(origin, to)
        pending = table.gift and ("backward" if table.goes_back else "forward")
        right, restored = _moved(player, origin, to, pending=pending), {"event": "restored"}
        script += [Draw(kind, how), *([slip] if slip else [])]
        if slip and rng.random() < 0.5:
            script.append(Deed(player, int(slip.to), to, (restored, right)))
            continue
        script += [Deed(player, int(slip.to), origin, (restored,))] if slip else []
        script.append(Deed(player, origin, to, (right,)))
    return script


def hurry(rng: Rng, script: Script, share: float) -> Script:
    """Hands overlap: some cards are laid while the last move's hand is still over the cake."""
    result = script[:1]
    for deed in script[1:]:
        last = result[-1]
        lawful = isinstance(last, Deed) and last.origin is not None and last.truths[0].get("verdict") == "legal"
        if lawful and isinstance(deed, Draw) and deed.how == "pointed" and rng.random() < share:
            result[-1] = replace(last, hurried=True)
        result.append(deed)
    return result
