"""Average a network with the one that it was trained from: python -m tools.training.blend OLD NEW OUT --share 0.5.

A short run on new pictures forgets some of the old ones. The average of the weights keeps most of both (WiSE-FT).
"""

import argparse
from pathlib import Path

import onnx
from onnx import numpy_helper


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("old", "new", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--share", type=float, default=0.5, help="the new network's")
    args = parser.parse_args()
    old, new = onnx.load(args.old), onnx.load(args.new)
    for ours, theirs in zip(new.graph.initializer, old.graph.initializer, strict=True):
        weights = args.share * numpy_helper.to_array(ours) + (1 - args.share) * numpy_helper.to_array(theirs)
        ours.CopyFrom(numpy_helper.from_array(weights, ours.name))
    onnx.save(new, args.out)


if __name__ == "__main__":
    main()
