"""Events, rulings and questions in plain words."""

from companion.referee import events as ev
from companion.referee.game import Game
from companion.referee.questions import Question, Topic
from companion.rules.moves import target
from companion.rules.terms import SUPPLY, TOP, Direction, Kind, Reason, Tier, Verdict
from companion.words import _
from companion.words.names import Names, kind_name, numbers, place_name


def verdict_name(verdict: Verdict) -> str:
    return {Verdict.LEGAL: _("Fine"), Verdict.ILLEGAL: _("Not allowed"), Verdict.UNSURE: _("Not sure")}[verdict]


def _should_have(move: ev.Move) -> str:
    if move.expected is None or not move.kinds:
        return ""
    kind = kind_name(move.kinds[0])
    if move.expected == SUPPLY:
        return _("With the %(kind)s card, the pawn falls off.", kind=kind)
    if move.expected == TOP:
        return _("With the %(kind)s card, the pawn goes on top.", kind=kind)
    return _("With the %(kind)s card, the pawn goes to space %(space)s.", kind=kind, space=move.expected)


def _cards(move: ev.Move, before: Game) -> str:
    """Several kinds may lead onto the top or off the track, and the camera cannot tell which was drawn."""
    position = before.position
    if len(move.kinds) != 1 or before.card or move.player != position.turn:
        return ", ".join(map(kind_name, move.kinds))
    steps = [target(position, move.origin, kind) for kind in Kind]
    return " / ".join(kind_name(step.kind) for step in steps if step and step.to == move.to) or kind_name(move.kinds[0])


def _move_reason(move: ev.Move, before: Game, names: Names) -> str:
    kinds, due = _cards(move, before), names(before.position.turn)
    match move.reason:
        case Reason.PASSED_OVER:
            who = ", ".join(map(names, move.passed))
            return _("Was it not the turn of %(who)s? It may have ended with every pawn where it was.", who=who)
        case Reason.UNSEEN:
            return _("This was not seen. It is the simplest way to the table as it stands.")
        case Reason.OUT_OF_TURN:
            return _("It is the turn of %(player)s.", player=due)
        case Reason.GIFT_PENDING if before.position.gift:
            return _(
                "%(player)s must first take the gift with the pawn on %(space)s.",
                player=due,
                space=before.position.gift.space,
            )
        case Reason.SKIPPED_SPACE if move.skipped:
            return _("Free and skipped: space %(spaces)s.", spaces=numbers(move.skipped)) + " " + _should_have(move)
        case Reason.SKIPPED_SPACE:
            return _("That is too far.") + " " + _should_have(move)
        case Reason.WRONG_DIRECTION:
            return _("That is the wrong direction.") + " " + _should_have(move)
        case Reason.WRONG_KIND:
            return _("The card showed another kind.") + " " + _should_have(move)
        case Reason.NOT_A_SPACE:
            return _("At this table, the start circle is not a space.")
    found = {
        Reason.GOAL: _("Card: %(kinds)s, which reaches a goal.", kinds=kinds),
        Reason.FELL_OFF: _("Card: %(kinds)s. None is free behind, so the pawn falls off.", kinds=kinds),
        Reason.CHAIN: _("A chain of gifts explains it: %(kinds)s.", kinds=kinds),
    }.get(move.reason, _("Card: %(kinds)s, to the next free one.", kinds=kinds))
    if move.skipped:
        found += " " + _("Occupied and passed: space %(spaces)s.", spaces=numbers(move.skipped))
    return found


def _ring_reason(ring: ev.Ring, before: Game, names: Names) -> str:
    turn = before.ring_turn
    return {
        Reason.OUT_OF_TURN: _("It is the turn of %(player)s.", player=names(turn.player if turn else ring.player)),
        Reason.WRONG_TIER: _("This ring belongs on the other tier."),
        Reason.KIND_TWICE: _("%(player)s has already ringed this kind.", player=names(ring.player)),
        Reason.GOAL_RINGED: _("A goal cannot be ringed."),
        Reason.NOT_A_SPACE: _("At this table, the start circle is not a space."),
        Reason.TOO_MANY_RINGS: _("All twelve rings are already drawn."),
        Reason.LIMIT_WAIVED: _("No other kind was left, so the limit on kinds is waived."),
        Reason.ALREADY_THERE: _("It was already on the card."),
    }.get(ring.reason, _("In turn, on the right tier, and of an allowed kind."))


def reason(event: ev.Move | ev.Ring, before: Game, names: Names) -> str:
    text = _move_reason(event, before, names) if isinstance(event, ev.Move) else _ring_reason(event, before, names)
    return text.strip()


def rule(event: ev.Move | ev.Ring) -> str:
    """The rule behind a ruling."""
    if isinstance(event, ev.Ring):
        if event.reason is Reason.KIND_TWICE:
            return _("Nobody rings a kind twice. With two players, the upper tier may repeat a kind once.")
        return _("Players ring in a fixed order: first the lower tier, then the upper one.")
    return {
        Reason.WRONG_DIRECTION: _("Pawns move forward. Only another player's ring sends one back."),
        Reason.OUT_OF_TURN: _("Turns go clockwise, with one pawn in each."),
        Reason.GIFT_PENDING: _("A gift is taken at once, with the pawn that landed on the ring."),
    }.get(
        event.reason, _("A pawn moves to the nearest free space of the drawn kind. Only occupied spaces are skipped.")
    )


def describe(event: ev.Event, names: Names) -> str:
    """What happened, without the verdict."""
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
            return _("The turn of %(player)s ends with no pawn moved", player=names(event.player))
        case ev.RingCorrected(space, player) if player:
            return _("Corrected: the ring on %(space)s belongs to %(player)s", space=space, player=names(player))
        case ev.RingCorrected():
            return _("Struck: space %(space)s has no ring", space=event.space)
    return {
        ev.Restored: _("The pawn is back"),
        ev.Accepted: _("The table lets it stand"),
        ev.TakenBack: _("The last move is taken back"),
        ev.Overruled: _("The table overrules the last move"),
        ev.Confirmed: _("The table confirms the last move"),
        ev.Shuffled: _("The deck is shuffled"),
        ev.Placed: _("The position is set to match the table"),
        ev.Undo: _("Undo"),
        ev.Redo: _("Redo"),
        ev.Paused: _("Paused"),
        ev.Resumed: _("Resumed"),
    }[type(event)]


def judged(event: ev.Event, before: Game, names: Names) -> str:
    """One line with the verdict and its reason."""
    if isinstance(event, ev.Move | ev.Ring):
        return f"{describe(event, names)}. {verdict_name(event.verdict)}. {reason(event, before, names)}"
    return describe(event, names)


def prompt(game: Game, names: Names) -> str:
    """What the table should do now, short enough to be spoken."""
    position = game.position
    if position.winner:
        return _("%(player)s wins!", player=names(position.winner))
    if game.dispute:
        return _("%(player)s: put it back, please", player=names(game.dispute.player))
    if turn := game.ring_turn:
        if turn.tier is Tier.LOWER:
            return _("%(player)s: ring a space on the lower tier", player=names(turn.player))
        return _("%(player)s: ring a space on the upper tier", player=names(turn.player))
    if not game.turn_known:
        return _("Whose turn is it?")
    player = names(position.turn)
    if position.gift and position.gift.direction is Direction.FORWARD:
        return _("%(player)s: your own gift, forward", player=player)
    if position.gift:
        return _("%(player)s: gift from %(giver)s, back", player=player, giver=names(position.gift.giver))
    return _("%(player)s to move", player=player)


def call(game: Game, names: Names) -> str:
    """What is said aloud."""
    if fault := game.dispute or game.bad_ring:
        if fault is game.dispute:
            return f"{names(fault.player)}: {verdict_name(fault.verdict)}. {reason(fault, game, names)}"
        return f"{describe(fault, names)}. {verdict_name(fault.verdict)}. {prompt(game, names)}"
    if game.card:
        return kind_name(game.card.kind)
    if game.deck.shuffle_due and not game.position.winner:
        return _("Shuffle all twelve cards.") + " " + prompt(game, names)
    return prompt(game, names)


def asked(question: Question) -> str:
    spaces = numbers(question.spaces)
    return {
        Topic.WHICH_MOVE: _("I could not see that clearly. What happened?"),
        Topic.PAWN_GONE: _("Where is the pawn from space %(spaces)s?", spaces=spaces),
        Topic.TABLE_DIFFERS: _(
            "The pawns stand differently, and no move explains it. Put them back, or go on from here?"
        ),
        Topic.RING: _("Is there a new ring on space %(spaces)s?", spaces=spaces),
        Topic.RINGS_MISSING: _("I see a pawn, but not all twelve rings. Has the race begun?"),
    }[question.topic]


def answer(question: Question, batch: ev.Batch, names: Names) -> str:
    match batch:
        case ():
            return _("No ring there") if question.topic is Topic.RING else _("Nothing has changed")
        case (ev.Placed(),):
            return _("Accept the table as it is")
    return "; ".join(describe(event, names) for event in batch)
