import argparse
import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tools import simulator
from tools.simulator import report, score
from tools.simulator.tables import CUSTOMS


def _scored(args: argparse.Namespace, seed: int) -> tuple[Counter[tuple[str, str]], list[score.Prediction]]:
    party, observations = score.party_of(seed, args.custom, held_out=args.held_out)
    referee, game = score.referee_of(party)
    referee.trace = (lambda line: print(json.dumps(line))) if args.trace else None
    record = score.refereed(referee, game, observations)
    note = partial(print, f"seed {seed}, {party.table.custom},", flush=True) if args.misses else lambda _: None
    return score.counted(party, record, note), score.predictions(party, record)


def main() -> None:
    parser = argparse.ArgumentParser(description=simulator.__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 24), help="first, and one past the last")
    parser.add_argument("--custom", default="", help="only customs whose name begins so; the page's default is: seen")
    parser.add_argument("--held-out", action="store_true", help="add the three habits that the model does not know")
    parser.add_argument("--misses", action="store_true", help="list each one")
    parser.add_argument("--trace", action="store_true", help="print the referee's reasoning")
    parser.add_argument("--plot", type=Path, help="write predicted against observed slips to this SVG file")
    parser.add_argument("--jobs", type=int, help="how many parties are played at a time")
    args = parser.parse_args()
    if not any(name.startswith(args.custom) for name in CUSTOMS):
        parser.error(f"the customs are: {', '.join(CUSTOMS)}")
    with ProcessPoolExecutor(args.jobs) as pool:
        counts, predictions = zip(*pool.map(partial(_scored, args), range(*args.seeds)), strict=True)
    print(report.table_of(sum(counts, Counter())))
    if args.plot:
        report.plot([prediction for party in predictions for prediction in party], args.plot)


if __name__ == "__main__":
    main()
