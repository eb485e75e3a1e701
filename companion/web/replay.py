"""A game as a row of scenes for the replay's slider: the rings, each move, and the end."""

from dataclasses import dataclass, field

from markupsafe import Markup

from companion.game import events as ev
from companion.game.corrections import Case
from companion.game.game import Game
from companion.record import drawing
from companion.record.match import Match
from companion.rules.terms import Verdict
from companion.words import _, calls, rulings
from companion.words.names import Names, verdict_name


@dataclass
class Scene:
    title: str
    game: Game
    case: Case | None = None
    """The move that led to it."""
    sequel: list[str] = field(default_factory=list)
    """What the table did before the next move."""
    is_mended: bool = False
    """The move passed, and the table changed it all the same."""
    was_asked: bool = False

    @property
    def mark(self) -> str | None:
        if self.case is None:
            return None
        if self.is_mended or self.case.move.verdict is Verdict.ILLEGAL:
            return "slip"
        if self.was_asked or self.case.move.verdict is Verdict.UNSURE:
            return "question"
        return "gift" if any(played.gifts for played in self.game.played[-1:]) else None

    def words(self, names: Names) -> str:
        if self.case is None:
            return ""
        move, before = self.case.move, self.case.before
        if move.verdict is Verdict.ILLEGAL:
            what = calls.move_words(move, before.position, names)
            return f"{what}. {verdict_name(move.verdict)}. {calls.rule(move, before)}"
        return calls.checked(move, before, names)

    def sheet(self, match: Match, turns: int) -> Markup:
        marks = drawing.marks_of(self.case.move, self.case.before) if self.case else drawing.Marks()
        return drawing.board_svg(match.board, self.game, Names(match.setup), marks, turns=turns)

    def photos(self, match: Match) -> list[int]:
        """Return the entries that hold the picture of the table after the move, and those of its cards."""
        if self.case is None:
            return []
        cards = self.case.before.row[: len(self.case.before.row) - self.case.move.left]
        entries = [match.pictures.of_move(self.case.move).after, *map(match.pictures.of_card, cards)]
        return [entry for entry in entries if entry]


def _sequel(event: ev.Event, names: Names, batch: ev.Batch) -> str | None:
    match event:
        case ev.Restored(misread=False):
            return _("It was put right.")
        case ev.Accepted():
            return _("The table let it stand.")
        case ev.Placed() if not isinstance(batch[-1], ev.Left):
            return _("The pawns were put as they stood on the table.")
        case ev.RingCorrected():
            return _("A ring was corrected.")
        case ev.Confirmed() | ev.Overruled() | ev.Joined() | ev.Left() | ev.Renamed() | ev.LengthChosen():
            return rulings.describe(event, names) + "."
    return None


def scenes_of(match: Match) -> list[Scene]:
    """Return the scenes of what stands. A slip has the number of the move that took its place."""
    names, scenes = Names(match.setup), [Scene(_("The rings"), match.history.past[0].game)]
    for moment in (moment for moment in match.timeline() if not moment.undone):
        game = moment.before
        for index, event in enumerate(moment.entry.events):
            before, game, last = game, game.after((event,)), scenes[-1]
            if isinstance(event, ev.Move) and index not in moment.withdrawn:
                # A move is told again once its card has come.
                if last.is_mended and last.case and last.case.move.carry == event.carry:
                    scenes.pop()
                title = _("Move %(number)d", number=len(before.played) + 1)
                scenes.append(Scene(title, game, Case(moment.entry.number, index, event, before)))
            elif last.case is None:
                last.game = game if not (game.played or game.dispute) else last.game
            elif isinstance(event, ev.TakenBack) and not event.misread and last.case.move is before.last_move:
                last.is_mended = True
                last.sequel.append(_("The table changed this move by itself."))
            elif line := _sequel(event, names, moment.entry.events):
                last.was_asked |= isinstance(event, ev.Confirmed)
                last.sequel.append(line)
    return [*scenes, Scene(_("The end") if match.game.over else _("Now"), match.game)]
