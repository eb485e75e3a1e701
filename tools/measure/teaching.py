"""Teach each board from one photo. Every fourth has twelve rings, and in mid-game all have rings and pawns."""

from collections import Counter

import numpy as np

from calibration.editing.doubts import doubts, to_check
from calibration.editing.draft import Draft
from calibration.propose import propose
from common.errors import InputError
from companion.game.setup import track_of
from companion.rules.flaws import find_flaws
from tools.measure.trial import Trial
from tools.studio import trimmings
from tools.studio.scene import Scene
from vision.locating.reference import spacing

_SAME_SPACE = 0.3
"""Spaces within which a taught one is the true one."""


def photo_scene(trial: Trial) -> Scene:
    rng = trial.rng
    return Scene.set_up(
        rng,
        trial.card,
        trial.players,
        size=(1600, 1200),
        tilt=rng.uniform(0, 18),
        fills=rng.uniform(0.7, 0.88) * (0.75 if trial.twist == "wrapped" else 1),
    )


def compare(draft: Draft, scene: Scene) -> Counter[str]:
    """A space is right if it follows the true space before it, and its tier and kinds are right or asked for."""
    layout, true_xy = scene.card.layout, scene.spaces_in_picture()
    gaps = np.linalg.norm(draft.to_photo(draft.spaces_xy())[:, None] - true_xy, axis=2)
    total, last = Counter({"photos": 1, "spaces": len(true_xy)}), -1
    marked = to_check(draft) if len(draft.spaces) > 1 else []
    for number, (space, row) in enumerate(zip(draft.spaces, gaps, strict=True), 1):
        if row.min() > _SAME_SPACE * spacing(true_xy):
            total["false spaces"] += 1
            total["false spaces, unmarked"] += number not in marked
            continue
        index, is_asked = int(row.argmin()), space.hidden and space.unsure
        total.update({"spaces found": 1, "kinds asked for": is_asked})
        faults = {
            "wrong order": not 0 < index - last <= 2,
            "wrong kind": set(space.kinds) != set(layout.kinds[index]) and not is_asked,
            "wrong tier": (space.tier == "lower") != (index < layout.lower_count),
        }
        total.update(name for name, present in faults.items() if present)
        total["spaces right"] += not any(faults.values())
        total["wrong kinds, unmarked"] += faults["wrong kind"] and number not in marked
        total["skips, unmarked"] += index - last == 2 and not {number - 1, number} & set(marked)
        last = index
    total["photos wholly right"] += total["spaces right"] == len(true_xy) == len(draft.spaces)
    return total


def count(trial: Trial) -> Counter[str]:
    scene = photo_scene(trial)
    plain, in_play = len(trial.card.radii) - 2, trial.twist == "mid-game"
    for index in trial.rng.permutation(plain)[: 12 * (in_play or trial.seed % 4 == 0)]:
        scene.ring(int(index) + 1, trial.players[index % 2])
    for number, index in enumerate(trial.rng.permutation(plain)[: 2 * len(trial.players)] if in_play else ()):
        scene.put(int(index) + 1 if number else "top", trial.players[number % len(trial.players)])
    if trial.twist == "wrapped":
        scene.lay_on(trimmings.wrapping_paper(trial.rng, scene.sheet.shape[1::-1], 64, trial.shelf))
    try:
        total = compare(draft := propose(scene.photograph()), scene)
    except InputError:
        return Counter({"photos": 1, "spaces": plain + 2, "photos refused": 1})
    total["photos with no doubt"] += not doubts(draft)
    total["wrong photos with no doubt"] += not (
        total["photos wholly right"] or doubts(draft) or find_flaws(track_of(draft.layout("")))
    )
    if not total["photos wholly right"]:
        trial.note(dict(total))
    return total
