import argparse
from collections import Counter
from pathlib import Path

from tools import measure
from tools.measure import games, hints, noise, stills, teaching
from tools.measure.trial import Trial
from tools.studio.glyphs import IconShelf

_PARTS = {"stills": stills, "teaching": teaching, "games": games, "hints": hints}


def main() -> None:
    parser = argparse.ArgumentParser(description=measure.__doc__)
    parser.add_argument("part", choices=[*_PARTS, "noise"])
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 40), help="first, and one past the last")
    parser.add_argument("--icons", type=Path, help="the held-out folder that tools.training.icons wrote")
    parser.add_argument("--keep", type=Path, help="a folder for the videos, which are then made only once")
    parser.add_argument("--illustrated", action="store_true", help="round cakes in perspective, not flat diagrams")
    parser.add_argument("--twist", choices=["crowded", "wrapped", "mid-game"], help="what makes teaching hard")
    args = parser.parse_args()
    shelf, total = args.icons and IconShelf.load(args.icons), Counter[str]()
    style = {"illustrated": args.illustrated, "twist": args.twist}
    trials = (Trial(seed, shelf, args.keep, **style) for seed in range(*args.seeds))
    if args.part == "noise":
        noise.write(noise.measured(trial, every) for trial in trials for every in (1, 2))
        return
    for trial in trials:
        total.update(_PARTS[args.part].count(trial))
    for name, value in sorted(total.items()):
        print(f"{name:40}{value:8}")


main()
