"""The record's words. They name spaces by number, as the record's pictures and the JSON do."""

from companion.game import events as ev
from companion.game.carries import carries
from companion.game.game import Game
from companion.rules.terms import SUPPLY, TOP, Kind, Reason, Verdict
from companion.words import _, calls, ngettext
from companion.words.names import (
    Names,
    colour_names,
    drawing_names,
    isolated,
    kind_name,
    numbers,
    place_name,
    verdict_name,
)


def cards_text(kinds: tuple[Kind | None, ...]) -> str:
    return ", ".join(kind_name(kind) if kind else "?" for kind in kinds) or _("no card")


def _hops(move: ev.Move) -> str:
    return ", ".join(f"{kind_name(kind)} → {place_name(to)}" for kind, to in zip(move.kinds, move.path, strict=False))


def _move_ruling(move: ev.Move, before: Game, names: Names) -> str:
    if move.verdict is Verdict.UNSURE:
        return f"{verdict_name(move.verdict)}. {calls.doubt(move, names)}"
    if move.verdict is Verdict.LEGAL:
        hops = _hops(move)
        text = _("Fine if the cards were: %(hops)s.", hops=hops) if move.assumes else _("Fine: %(hops)s.", hops=hops)
        passed = _("Taken and skipped: %(spaces)s.", spaces=numbers(move.skipped)) if move.skipped else ""
        return f"{text} {passed}".strip()
    parts = [verdict_name(move.verdict) + ".", calls.rule(move, before)]
    if move.skipped:
        parts.append(_("Free and skipped: %(spaces)s.", spaces=numbers(move.skipped)))
    if move.expected is not None and move.kinds:
        parts.append(_("Right would be: %(hops)s.", hops=_hops(move)))
    return " ".join(parts)


def _ring_ruling(ring: ev.Ring, before: Game, names: Names) -> str:
    if ring.guessed:
        return _("It was too faint to read, so this is a guess.")
    why = {
        Reason.RING_IN_ORDER: "",
        Reason.LIMIT_WAIVED: _("No other kind was left, so the limit on kinds is waived."),
        Reason.ALREADY_THERE: _("It was already on the board."),
    }.get(ring.reason)
    return f"{verdict_name(ring.verdict)}. {calls.ring_fault(ring, before, names) if why is None else why}".strip()


def _placing(event: ev.Placed, before: Game, names: Names) -> str:
    old, new = before.position, before.after((event,)).position
    changes = [f"{names(c.player)} {place_name(c.origin)} → {place_name(c.to)}" for c in carries(old, new)]
    if event.turn and (event.turn != old.turn or not before.turn_known):
        changes.append(_("the turn %(old)s → %(new)s", old=names(old.turn), new=names(event.turn)))
    return "; ".join(changes) or _("no pawn has moved")


def _correction(event: ev.Event, before: Game, names: Names) -> str | None:
    """Say what a correction changed, from what to what."""
    match event:
        case ev.Placed():
            return _placing(event, before, names)
        case ev.RingCorrected(space, player):
            old, new = (names(p) if p else _("no ring") for p in (before.position.rings.get(space), player))
            return _("the ring on %(space)s: %(old)s → %(new)s", space=space, old=old, new=new)
        case ev.CardsCorrected(kinds):
            return _("the cards: %(old)s → %(new)s", old=cards_text(before.cards.kinds), new=cards_text(kinds))
        case ev.Restored(misread=True) | ev.TakenBack(misread=True):
            move = before.dispute if isinstance(event, ev.Restored) else before.last_move
            return _("the call on %(move)s is withdrawn", move=describe(move, names) if move else "?")
    return None


def _table_change(event: ev.TableChange, names: Names) -> str:
    match event:
        case ev.Joined(player):
            return _("%(player)s joins the race", player=names(player))
        case ev.Left(player):
            return _("%(player)s leaves the race", player=names(player))
        case ev.Renamed(player, name):
            colour = colour_names()[player]
            return _("%(colour)s is now called %(name)s", colour=colour, name=isolated(name) or colour)
    return ngettext("%(count)d pawn on top wins", "%(count)d pawns on top win", event.pawns_to_win)


def describe(event: ev.Event, names: Names) -> str:
    """Say what happened, without the verdict."""
    match event:
        case ev.Ring():
            return _("%(player)s rings space %(space)s", player=names(event.player), space=event.space)
        case ev.Move():
            return f"{names(event.player)}: {place_name(event.origin)} → {place_name(event.to)}"
        case ev.Win():
            return _("%(player)s wins!", player=names(event.player))
        case ev.Card():
            return _("Card: %(kind)s", kind=kind_name(event.kind))
        case ev.Passed():
            return _("%(player)s's turn ends with no pawn moved", player=names(event.player))
        case ev.Joined() | ev.Left() | ev.Renamed() | ev.LengthChosen():
            return _table_change(event, names)
        case ev.DrawingChosen():
            return _("Cards from now on: %(how)s", how=drawing_names()[event.drawing])
    return {
        ev.Unread: _("A card that was not read"),
        ev.Restored: _("The pawn is back"),
        ev.Accepted: _("The table lets it stand"),
        ev.TakenBack: _("The last move is taken back"),
        ev.Overruled: _("The table overrules the last move"),
        ev.Confirmed: _("The table confirms the last move"),
        ev.Shuffled: _("The deck is shuffled"),
        ev.Ended: _("The table ends the game"),
        ev.Undo: _("Undo"),
        ev.Redo: _("Redo"),
        ev.Paused: _("Paused"),
        ev.Resumed: _("Resumed"),
    }[type(event)]


def judged(event: ev.Event, before: Game, names: Names, by: ev.By) -> str:
    """Return one line with the verdict and its reason, or with what was corrected and by whom."""
    if change := _correction(event, before, names):
        if by is ev.By.TABLE:
            return _("Corrected by the table: %(change)s.", change=change)
        return _("Corrected by the camera: %(change)s.", change=change)
    if isinstance(event, ev.Move):
        return f"{describe(event, names)}. {_move_ruling(event, before, names)}"
    if isinstance(event, ev.Ring):
        return f"{describe(event, names)}. {_ring_ruling(event, before, names)}"
    if isinstance(event, ev.Restored) and by is ev.By.TABLE:
        return _("The table decides that the pawn goes back")
    if isinstance(event, ev.Accepted) and by is ev.By.CAMERA:
        return _("The table has played on, so it stands")
    return describe(event, names)


def outcome(winner: str | None, ended: bool, names: Names) -> str:
    return _("%(player)s wins!", player=names(winner)) if winner else _("Ended early") if ended else _("Unfinished")


def hop_words(kind: Kind, to: object, gift: str | None) -> str:
    """Describe one step of a chain, without numbers."""
    if to in (TOP, SUPPLY):
        return (
            _("%(kind)s: on top", kind=kind_name(kind)) if to == TOP else _("%(kind)s: falls off", kind=kind_name(kind))
        )
    if gift:
        return _("%(kind)s: onto the ring of %(player)s", kind=kind_name(kind), player=gift)
    return _("%(kind)s: to the next free one", kind=kind_name(kind))
