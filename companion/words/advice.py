"""Words for troubles with the camera and flaws in a board."""

from companion.rules.survey import Flaw
from companion.words import _


def trouble_text(trouble: str) -> str:
    return {
        "too_far": _("Too far: bring the camera closer, until the card fills half the picture."),
        "too_steep": _("Too steep: look at the card more from above."),
        "too_dark": _("Too dark: switch on a lamp."),
        "glare": _("Glare on the marked spaces: move the lamp to the side."),
        "cut_off": _("Part of the card is outside the picture."),
    }[trouble]


def flaw_text(flaw: Flaw) -> str:
    return {
        Flaw.GOALS: _("The last two spaces, and no others, must be goals with two kinds each."),
        Flaw.TIER_ORDER: _("The whole lower tier must come before the upper tier."),
        Flaw.TOO_FEW: _("The rings need at least nine spaces on the lower tier and four on the upper one."),
        Flaw.START: _("The track should start with a circle."),
        Flaw.GOAL_KINDS: _("The two goals should show all four kinds between them."),
        Flaw.KIND_MISSING: _("The lower tier should have all four kinds."),
    }[flaw]
