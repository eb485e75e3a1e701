"""A board that is learned from the photo of a dispute, with its rings and pawns on it."""

from dataclasses import dataclass, field

from msgspec import structs

from calibration.boards.layout import KindName
from calibration.editing.doubts import doubts
from calibration.editing.draft import Draft
from companion.game.setup import track_of
from companion.rules.flaws import find_flaws


@dataclass
class NewBoard:
    proposed: Draft
    answers: dict[int, KindName | None] = field(default_factory=dict)
    """The kind under each pawn, by the index of its space in the proposal. None says that there is no space."""

    @property
    def open(self) -> list[int]:
        """The spaces whose kind a pawn hides, and which the table has yet to name."""
        spaces = enumerate(self.proposed.spaces[:-2])
        return [index for index, space in spaces if space.hidden and space.unsure and index not in self.answers]

    @property
    def draft(self) -> Draft:
        spaces = (
            structs.replace(space, kinds=(kind,), unsure=False) if (kind := self.answers.get(index)) else space
            for index, space in enumerate(self.proposed.spaces)
            if self.answers.get(index, True)
        )
        return structs.replace(self.proposed, spaces=tuple(spaces))

    @property
    def is_playable(self) -> bool:
        draft = self.draft
        breaks_the_rules = any(flaw.is_fatal for flaw in find_flaws(track_of(draft.layout(""))))
        return not (breaks_the_rules or any(doubt.is_fatal for doubt in doubts(draft)))
