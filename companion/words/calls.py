"""What the screen and the voice say to the table. The card has no numbers, so neither have these."""

from companion.game import events as ev
from companion.game import turns
from companion.game.carries import Carry
from companion.game.game import Game
from companion.game.setup import Drawing
from companion.referee.cues import Footing
from companion.referee.questions import Question, Topic
from companion.rules.moves import is_endless
from companion.rules.rings import RingTurn
from companion.rules.terms import SUPPLY, TOP, Direction, Position, Reason, Tier, Verdict
from companion.words import _
from companion.words.names import Names, kind_name, this_kind


def _backwards(game: Game) -> bool:
    return game.position.gift is not None and game.position.gift.direction is Direction.BACKWARD


def oops(move: ev.Move, before: Game, names: Names) -> str:
    """Say what to do about a slip, in a child's words. The screen's one arrow shows the same."""
    due = names(before.position.turn)
    if move.expected is None:
        return {
            Reason.OUT_OF_TURN: _("Oops, %(due)s is next! Put this pawn back.", due=due),
            Reason.GIFT_PENDING: _("Oops, %(due)s still has a gift! Put this pawn back.", due=due),
            Reason.WRONG_DIRECTION: _("Oops, wrong way! Put this pawn back."),
        }.get(move.reason, _("Oops! Put this pawn back."))
    if move.expected in (TOP, SUPPLY):
        return _("Oops! Your pawn goes on top.") if move.expected == TOP else _("Oops! Your pawn falls off.")
    return _("Oops! Your %(kind)s is here.", kind=kind_name(move.kinds[-1]))


def slip(move: ev.Move, before: Game, names: Names) -> str:
    """Say why a move is wrong."""
    position = before.position
    who = {"player": names(move.player), "due": names(position.turn)}
    # The last step of a chain goes the way of the ring before it.
    gift = position.gift_at(move.player, move.path[-2]) if len(move.path) > 1 else position.gift
    back = gift is not None and gift.direction is Direction.BACKWARD
    if move.reason is Reason.OUT_OF_TURN:
        return _("Not yet, %(player)s: %(due)s is next.", **who)
    if move.reason is Reason.GIFT_PENDING:
        return _("Just a moment: %(due)s still has a gift to take, with this pawn.", **who)
    if move.reason is Reason.NOT_A_SPACE:
        return _("%(player)s, the start circle does not count in this game.", **who)
    if move.reason is Reason.WRONG_DIRECTION:
        if back and gift:
            return _("%(player)s, the gift from %(giver)s sends your pawn back.", giver=names(gift.giver), **who)
        return _("%(player)s, your pawn goes the other way: up the cake.", **who)
    if move.expected is None and move.reason is Reason.WRONG_KIND and move.to not in (TOP, SUPPLY):
        landed = kind_name(position.at(int(move.to)).kinds[0])
        return _("%(player)s, your corner of the card shows no %(kind)s.", kind=landed, **who)
    if move.expected is None:
        return _("%(player)s, that pawn cannot go there.", **who)
    kind = {"kind": kind_name(move.kinds[-1]), "this": this_kind(move.kinds[-1])}
    if move.expected == TOP:
        return _("%(player)s, with a %(kind)s your pawn goes on top!", **who, **kind)
    if move.expected == SUPPLY:
        return _("%(player)s, no %(kind)s is free behind you, so your pawn falls off.", **who, **kind)
    if move.reason is Reason.WRONG_KIND:
        return _("%(player)s, the card shows a %(kind)s, and %(this)s is the next free one.", **who, **kind)
    if back:
        return _("%(player)s, %(this)s is free: the next one behind your pawn.", **who, **kind)
    return _("%(player)s, %(this)s is free: the next one after your pawn.", **who, **kind)


def ring_fault(ring: ev.Ring, before: Game, names: Names) -> str:
    turn, player = before.ring_turn, names(ring.player)
    due = names(turn.player if turn else ring.player)
    return {
        Reason.OUT_OF_TURN: _("Not yet, %(player)s: %(due)s is next.", player=player, due=due),
        Reason.WRONG_TIER: _("%(player)s, this ring belongs on the other tier.", player=player),
        Reason.KIND_TWICE: _("%(player)s, you have already ringed this kind.", player=player),
        Reason.GOAL_RINGED: _("%(player)s, a goal cannot be ringed.", player=player),
        Reason.NOT_A_SPACE: _("%(player)s, the start circle does not count in this game.", player=player),
    }.get(ring.reason, _("All twelve rings are already drawn."))


def rule(event: ev.Move | ev.Ring, before: Game) -> str:
    """State the rule that was broken."""
    if isinstance(event, ev.Ring):
        return {
            Reason.KIND_TWICE: _("Nobody rings a kind twice. With two players, the upper tier may repeat a kind once."),
            Reason.GOAL_RINGED: _("The two goals are never ringed."),
            Reason.OUT_OF_TURN: _("Players draw their rings in a fixed order."),
            Reason.TOO_MANY_RINGS: _("A game has twelve rings."),
            Reason.NOT_A_SPACE: _("By your house rule, the track begins after the start circle."),
        }.get(event.reason, _("The lower tier is ringed first, then the upper one."))
    gift = before.position.gift_at(event.player, event.path[-2]) if len(event.path) > 1 else before.position.gift
    if event.reason is Reason.WRONG_DIRECTION and gift:
        back = gift.direction is Direction.BACKWARD
        return _("Another player's ring sends a pawn back.") if back else _("Your own ring sends your pawn forward.")
    return {
        Reason.WRONG_DIRECTION: _("Pawns move forward. Only another player's ring sends one back."),
        Reason.WRONG_KIND: _("A pawn moves to a space of the kind that its card shows."),
        Reason.OUT_OF_TURN: _("Turns go clockwise, with one pawn in each."),
        Reason.GIFT_PENDING: _("A gift is taken at once, with the pawn that landed on the ring."),
        Reason.NOT_A_SPACE: _("By your house rule, the track begins after the start circle."),
    }.get(event.reason, _("A pawn stops on the nearest free space of its kind. Only taken spaces are skipped."))


def leaders(position: Position, names: Names) -> str:
    ahead = position.leaders
    if len(ahead) > 1:
        return _("The game is over. It is a tie: %(players)s.", players=", ".join(map(names, ahead)))
    return _("The game is over. %(player)s got furthest!", player=names(ahead[0]))


def _with_cards(game: Game, player: str) -> str | None:
    ways = list(turns.targets(game).values())
    if not ways:
        known = game.cards.kinds and None not in game.cards.kinds
        return _("%(player)s, no pawn can use this card.", player=player) if known else None
    ends, kind = {way[-1].to for way in ways}, kind_name(ways[0][-1].kind)
    if len(ways[0]) > 1:
        return _("%(player)s, follow the cards to the glowing place.", player=player)
    if ends == {SUPPLY}:
        return _("%(player)s, no %(kind)s is free behind you, so your pawn falls off.", player=player, kind=kind)
    if ends == {TOP}:
        return _("%(player)s, with a %(kind)s your pawn goes on top!", player=player, kind=kind)
    if _backwards(game):
        return _("%(player)s, go back to the next free %(kind)s.", player=player, kind=kind)
    return _("%(player)s, move to the next free %(kind)s.", player=player, kind=kind)


def _ring_call(turn: RingTurn, position: Position, names: Names) -> str:
    if turn.player in position.away:
        return _("Who has %(player)s's pen? Ring a sparkling space.", player=names(turn.player))
    if turn.tier is Tier.LOWER:
        return _("%(player)s, ring a space on the lower tier.", player=names(turn.player))
    return _("%(player)s, ring a space on the upper tier.", player=names(turn.player))


def sentence(game: Game, names: Names) -> str:
    """Say who does what now."""
    position, gift = game.position, game.position.gift
    if position.winner:
        return _("%(player)s wins!", player=names(position.winner))
    if game.ended:
        return leaders(position, names)
    if game.dispute:
        return oops(game.dispute, game, names)
    if game.ring_turn:
        return _ring_call(game.ring_turn, position, names)
    if not game.turn_known:
        return _("Whose turn is it?")
    player = names(position.turn)
    if text := _with_cards(game, player):
        return text
    if is_endless(position):
        return _("%(player)s, these gifts would never end. You may stop here.", player=player)
    if gift and gift.space in game.guessed:
        return _("%(player)s, if there is a ring under your pawn, take its gift.", player=player)
    if gift and gift.direction is Direction.FORWARD:
        return _("%(player)s, your own gift! Draw again and go forward.", player=player)
    if gift:
        return _("%(player)s, a gift from %(giver)s. Draw again and go back.", player=player, giver=names(gift.giver))
    if game.drawing is Drawing.SCREEN:
        return _("%(player)s, pick a corner of the card.", player=player)
    if game.row:
        return _("%(player)s, move a pawn.", player=player)
    return _("%(player)s, turn a card.", player=player)


def carry_call(carry: Carry, position: Position, names: Names) -> str:
    player = names(carry.player)
    if carry.to == SUPPLY:
        return _("%(player)s, take the marked pawn off the cake.", player=player)
    if carry.to == TOP:
        return _("%(player)s, put the marked pawn on top of the cake.", player=player)
    kind = kind_name(position.at(carry.to).kinds[0])
    if carry.origin == SUPPLY:
        return _("%(player)s, put a pawn on the glowing space: the %(kind)s.", player=player, kind=kind)
    return _("%(player)s, carry the marked pawn to the glowing %(kind)s.", player=player, kind=kind)


def task(prop: str, player: str) -> str:
    """Say what to do in one step of the set-up check."""
    return {
        "pawn": _("%(player)s, put one of your pawns on any space.", player=player),
        "pen": _("%(player)s, colour a spot on a scrap of white paper, and lay it on the cake.", player=player),
        "card": _("Turn one card, and lay it beside the board."),
    }.get(prop, _("Thank you! Take everything off the board again."))


def _suspicion(move: ev.Move, question: Question, names: Names) -> str:
    """Ask about a move that may have been a slip, as somebody at the table would. It blames nobody."""
    if move.expected is None:
        due = names(question.step.before.turn if question.step else move.player)
        if move.reason is Reason.GIFT_PENDING:
            return _("Didn't %(due)s still have a gift to take?", due=due)
        return (
            _("Wasn't %(due)s next?", due=due)
            if move.reason is Reason.OUT_OF_TURN
            else _("Wasn't that the wrong space?")
        )
    kind = kind_name(move.kinds[-1])
    if move.expected == TOP:
        return _("Wasn't that a %(kind)s? Then it goes on top.", kind=kind)
    if move.expected == SUPPLY:
        return _("Wasn't that a %(kind)s? Then it falls off.", kind=kind)
    return _("Wasn't that a %(kind)s? Then it goes here.", kind=kind)


def asked(question: Question, position: Position, names: Names) -> str:
    if question.move:
        return _suspicion(question.move, question, names)
    if question.topic is Topic.PUT_BACK and question.carries:
        return carry_call(question.carries[0], position, names)
    return {
        Topic.WHICH_MOVE: _("I could not see that clearly. What happened?"),
        Topic.PAWN_GONE: _("Where is the pawn from the marked space?"),
        Topic.RING: _("Is there a new ring on the marked space?"),
        Topic.RINGS_MISSING: _("I see a pawn, but not all twelve rings. Has the race begun?"),
        Topic.RESUMED: _("The table is not as this game left it. Which one is right?"),
    }.get(question.topic, _("The pawns stand differently. Put them back, or go on from here?"))


def move_words(move: ev.Move, position: Position, names: Names) -> str:
    player = names(move.player)
    if move.to in (TOP, SUPPLY):
        return _("%(player)s went on top", player=player) if move.to == TOP else _("%(player)s fell off", player=player)
    return _("%(player)s moved to a %(kind)s", player=player, kind=kind_name(position.at(int(move.to)).kinds[0]))


def answer(question: Question, batch: ev.Batch, position: Position, names: Names) -> str:
    if question.topic is Topic.SLIP:
        return _("No, all fine") if isinstance(batch[0], ev.Confirmed) else _("Oops, yes")
    if not batch:
        return _("No ring there") if question.topic is Topic.RING else _("They stand as the screen shows")
    if batch == question.takeover:
        return _("Go on from the table as it is")
    if isinstance(ring := batch[0], ev.Ring):
        return _("The ring of %(player)s", player=names(ring.player))
    moves = [move_words(event, position, names) for event in batch if isinstance(event, ev.Move)]
    return "; ".join(moves) or _("The last move was taken back")


def doubt(move: ev.Move, names: Names) -> str:
    """Say why a move could not be checked."""
    if move.passed:
        who = ", ".join(map(names, move.passed))
        return _("Wasn't %(due)s next?", due=who)
    if move.lacks_a_gift_card:
        return _("Was there a gift on the way, with another card?")
    return {
        Reason.NO_CARD: _("I saw no card drawn for that move, so it is not checked."),
        Reason.SPARE_CARD: _("That move fits only if I have missed a card, or counted one too many."),
        Reason.RING_UNKNOWN: _("That move is fine only with a ring that I do not have."),
    }.get(move.reason, _("I did not see all of that move, so I cannot check it."))


def unread(why: str) -> str:
    return {
        "square": _("It lies square. Point your corner at the cake."),
        "corner": _("I could not tell which corner you chose."),
        Footing.UNABLE: _("I could not tell which corner you chose."),
        Footing.LEARNING: _("I am still learning how you hold the cards."),
    }.get(why, _("I could not read this card. Lay it flat in the light."))


def corner_unknown() -> str:
    return _("I cannot tell which corner you choose. Keep hold of it until the card lies, or point it at the cake.")


def checked(move: ev.Move, game: Game, names: Names) -> str:
    """Describe the last move, and say so if it was not checked."""
    what = move_words(move, game.position, names)
    if move.verdict is Verdict.ILLEGAL:
        return _("%(move)s. You allowed it.", move=what)
    if move.verdict is Verdict.UNSURE:
        return _("%(move)s. Move not checked.", move=what)
    return _("%(move)s. Card not checked.", move=what) if move.assumes else f"{what}. ✓"


def greeting(names: Names) -> str:
    child = names.setup.birthday
    return _("Happy birthday, %(player)s!", player=names(child)) if child else ""


def weakened(game: Game) -> list[str]:
    """Say which rings keep moves from being checked, and how to mend that."""
    lines = []
    if game.started and turns.possible_rings(game):
        lines.append(_("A ring is missing, so I cannot check every move. Add it under “Correct”."))
    if game.guessed:
        lines.append(_("A ring was too faint, so I guessed where it is. Confirm or strike it under “Correct”."))
    return lines
