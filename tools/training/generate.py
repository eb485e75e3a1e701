"""Write shards of training examples: python -m tools.training.generate reader OUT --seeds 0 60."""

import argparse
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from tools.studio.glyphs import IconShelf
from tools.training import detector_data, pinch_data, reader_data

_SHARD = {"reader": 1000, "detector": 100, "pinch": 1000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=_SHARD)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True, help="first, and one past the last; a shard each")
    parser.add_argument("--icons", type=Path, help="a folder that tools.training.icons wrote")
    parser.add_argument("--fonts", type=Path, help="a folder of TrueType fonts for the lettering")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    source = {"reader": reader_data, "detector": detector_data, "pinch": pinch_data}[args.network]
    shelf = IconShelf.load(args.icons) if args.icons else None
    args.out.mkdir(parents=True, exist_ok=True)
    for seed in range(*args.seeds):
        examples = source.examples(np.random.default_rng([seed, args.network == "detector"]), shelf, args.fonts)
        np.save(args.out / f".{seed}.npy", np.array(list(islice(examples, _SHARD[args.network])), source.EXAMPLE))
        (args.out / f".{seed}.npy").rename(args.out / f"shard-{seed}.npy")


if __name__ == "__main__":
    main()
