"""Words for troubles with the camera and flaws in a board."""

from calibration.boards.layout import Layout
from common.errors import InputError
from companion.game.setup import track_of
from companion.rules.flaws import Flaw, find_flaws
from companion.words import _


def trouble_text(trouble: str) -> str:
    return {
        "too_far": _("Too far: bring the camera closer, until the board fills half the picture."),
        "too_steep": _("The camera is too low. Stand it on something, such as a pot."),
        "too_dark": _("Too dark: switch on a lamp."),
        "glare": _("Glare on the marked spaces: move the lamp to the side."),
        "blurred": _("The picture is blurred, so I may miss moves. Wipe the lens, or move the camera back a little."),
        "no_colour": _("The picture has no colour, so I cannot tell whose pawn is whose. Switch on a lamp."),
        "cut_off": _("Part of the board is outside the picture, so I cannot check moves there. Push it back in."),
        "two_cards": _("I see two copies of the board. Take the spare one out of the picture."),
        "slow_camera": _("The camera sends few pictures. Leave the board clear for a moment after each move."),
        "damaged_frames": _("Some pictures were damaged and are skipped."),
        "no_picture": _("The camera has stopped sending pictures. Reconnecting; the game is safe."),
        "no_card": _("I cannot see the board."),
        "covered": _("Something covers the board. Take hands and things off it."),
        "unsteady": _("The picture does not hold still. Steady the camera, or try another lamp."),
        "rings_missing": _("The race has begun, and I do not see all twelve rings. Add them under “Correct”."),
        "fifth_pawn": _("I see five pawns of one colour, and leave one out. Take it off the board."),
    }[trouble]


def camera_text(state: str, visibility: str | None) -> str:
    if state != "live":
        return {
            "none": _("No camera: play by tapping the board."),
            "silent": _("The camera has stopped sending pictures. Reconnecting; the game is safe."),
            "ended": _("The video has ended."),
            "cut_off": _("The video breaks off early. The game up to there is kept."),
            "failed": _("I cannot read the camera's pictures. You can go on by tapping."),
        }[state]
    if visibility is None:
        return _("The camera is on.")
    return _("I cannot see the board.") if visibility == "lost" else _("I can see the board.")


def flaw_text(flaw: Flaw) -> str:
    return {
        Flaw.GOALS: _("The last two spaces, and no others, must be goals with two kinds each."),
        Flaw.TIER_ORDER: _("The whole lower tier must come before the upper tier."),
        Flaw.TOO_FEW: _("The rings need at least nine spaces on the lower tier and four on the upper one."),
        Flaw.START: _("The track should start with a circle."),
        Flaw.GOAL_KINDS: _("The two goals should show all four kinds between them."),
        Flaw.KIND_MISSING: _("The lower tier should have all four kinds."),
    }[flaw]


def doubt_text(doubt: str) -> str:
    return {
        "outside": _("Some spaces lie outside the board's corners."),
        "kinds": _("I am not sure about the decorations with a question mark."),
        "spare": _("Some decorations look like spaces, and are not on the track."),
        "gap": _("There is a gap in the way. A space may be missing there."),
        "pawns": _("Pawns hide some decorations. Lift each, and check those with a question mark."),
        "top": _("The top needs room for three pawns, above the track."),
        "deck": _("I am not sure about the cards' corners with a question mark."),
        "goals": _("I am not sure about the goals."),
        "route": _("I am not sure about the way up."),
        "leap": _("The way makes a long leap. It may leave the cake, or miss some spaces."),
    }[doubt]


def require_playable(layout: Layout) -> None:
    for flaw in find_flaws(track_of(layout)):
        if flaw.is_fatal:
            raise InputError("This board cannot be played. %(why)s", why=flaw_text(flaw))
