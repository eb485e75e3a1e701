"""The second half of the pipeline: from an observation, or a tap, to stored events.

Callers hold the game's lock.
"""

from companion.game import events as ev
from companion.pipeline import evidence_pictures, journal
from companion.pipeline.perception import Percept
from companion.record.match import Match, undoes
from companion.record.store import Entry
from companion.referee.referee import Referee, Start
from companion.referee.telling import Telling
from companion.rules.terms import Position
from vision.locating.watcher import View, Visibility
from vision.observations import Observation, PileObservation

_MOST_PROPOSALS = 12
"""How many are recorded for one frame, so that the game's lock is always let go. Any more come with the next."""


class Adjudicator:
    def __init__(self, match: Match, start: Start | None) -> None:
        self._match, reference = match, match.board.reference
        self._first = match.game
        self._start = start or (Start.RESUMED if match.entries else Start.NEW)
        self.referee = Referee(match.setup, match.game, reference.spaces_xy, self._start)
        self._pictures = evidence_pictures.BoardPictures(reference)
        self._journal: journal.Journal | None = None
        self._view = View()
        self._clear_view: View | None = None
        if match.pawns_to_carry and match.left:
            self.referee.restore(match.game, match.left)

    @property
    def is_outdated(self) -> bool:
        """Whether the players or the rules have changed, so that the game needs a new pipeline."""
        return not self._match.game.is_at_the_table_of(self._first)

    def keep_journal(self) -> journal.Journal:
        """Note everything that the referee is told from now on. Call this before the first frame or tap."""
        self._journal = journal.Journal(self._start, self._match.version)
        return self._journal

    def _note(self, step: journal.Step) -> None:
        if self._journal:
            self._journal.add(step)

    def take(self, percept: Percept, *, is_refereed: bool) -> list[Entry]:
        """Take what a frame gave, and return the entries that it led to."""
        self._view = view = percept.view
        self._clear_view = view if view.raw else self._clear_view
        self.referee.is_slow = percept.is_slow
        if percept.is_another_sheet:
            self.change_sheet()
        if view.visibility is Visibility.LOST or self._match.history.paused:
            self.lose_sight(percept.observation.pile)
            return []
        return self.consider(percept.observation) if is_refereed else []

    def lose_camera(self, pile: PileObservation) -> None:
        self._view = View()
        self.lose_sight(pile)

    def lose_sight(self, pile: PileObservation) -> None:
        self._note(journal.LostSight(self._journal.index(pile.card) if self._journal else None))
        self.referee.lose_sight(pile)

    def change_sheet(self) -> None:
        self._note(journal.ChangedSheet())
        self.referee.change_sheet()

    def restore(self, left: Position) -> None:
        """The pawns are `left` like this, and are to be put where the game has them."""
        self._note(journal.Left(dict(left.pawns), dict(left.top)))
        self.referee.restore(self._match.game, left)

    def consider(self, observation: Observation) -> list[Entry]:
        """Show the referee an observation, and record whatever it then proposes."""
        referee, match, entries = self.referee, self._match, []
        if self._journal:
            self._journal.saw(observation, is_slow=referee.is_slow)
        referee.see(match.game, observation)
        for _ in range(_MOST_PROPOSALS):
            if (telling := referee.propose(observation)) is None:
                break
            if telling.events:
                entries.append(self._record_proposal(telling, observation.t))
            referee.recorded(telling, match.game)
        if referee.agrees:
            self._pictures.agreed = self._view
        return entries

    def tell(self, batches: list[ev.Batch], *, request: str | None = None, answered: bool = False) -> None:
        """Record what the table has said by a tap."""
        said, match = [batch for batch in batches if batch], self._match
        entries = [self._record(batch, self._view, request=request if batch is said[-1] else None) for batch in said]
        self._note(journal.Tapped(match.version - len(entries), match.version, answered))
        if not self.is_outdated:
            self.referee.told(match.game, answered=answered, undone=any(map(undoes, entries)))

    def _record_proposal(self, telling: Telling, t: float) -> Entry:
        if telling.card and (picture := evidence_pictures.of_card(telling.card)):
            return self._match.record(telling.events, t=t, after=picture)
        # A move may be recorded only once its card has come, when a hand is over the board again.
        return self._record(telling.events, self._clear_view or self._view, t=t)

    def _record(self, events: ev.Batch, view: View, *, t: float | None = None, request: str | None = None) -> Entry:
        before, after = self._pictures.around(events, view)
        entry = self._match.record(events, t=t, request=request, before=before, after=after)
        if after:
            self._pictures.agreed = view
        return entry
