"""Rasterise hearts, flowers and butterflies from the Iconify collections, as more drawing styles to train on.

    npm pack @iconify/json
    python -m tools.training.icons iconify-json-*.tgz OUT

Writes OUT/train and OUT/held-out; a whole family of sets goes to one or the other. Only sets under a permissive
licence are used, and OUT/credits.txt names their authors. No icon is shipped.
"""

import json
import re
import sys
import tarfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import resvg_py

from tools.studio.glyphs import SIDE

_VARIANT = (
    r"(-(fill(ed)?|outlined?|bold|solid|line(ar)?|light|regular|duotone|twotone|rounded|sharp|alt|f|o|[0-9]|24))*"
)
_NAMES = {
    "heart": r"(heart|heart-suit|cards-heart|favorite"
    r"|(red|blue|green|purple|yellow|orange|pink|sparkling|growing)-heart)",
    "flower": r"(flower|blossom|cherry-blossom|sunflower|daisy|flower-daisy|local-florist|filter-vintage|hibiscus"
    r"|white-flower|rosette-flower|flower-poppy|sakura|tulip|flower-tulip)",
    "butterfly": r"(butterfly|butterfly-flower|moth)",
    "circle": r"((red|blue|green|purple|yellow|orange|hollow-red)-circle|radio-button-checked)",
    "other": r"(star|gift|wrapped-gift|balloon|candle|musical-notes?|crown|party-popper|sparkles|candy|cupcake|flag)",
}
_ANY_FROM_A_SET = {True: 70, False: 8}
"""How many drawings of anything at all to take from a set in colour, and from one in black."""
_PERMISSIVE = ("MIT", "Apache-2.0", "ISC", "CC0-1.0", "OFL-1.1", "CC-BY-4.0", "CC-BY-3.0", "Unlicense", "BSD-3-Clause")


def _sprite(body: str, width: float, height: float) -> np.ndarray | None:
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" color="#000">{body}</svg>'
    try:
        png = bytes(resvg_py.svg_to_bytes(svg_string=svg, width=192))
    except ValueError:
        return None
    picture = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))
    left, top, wide, high = cv2.boundingRect(picture[..., 3].copy())
    if min(wide, high) < 40:
        return None
    picture[..., :3] = picture[..., :3] * (picture[..., 3:] / 255)
    side = max(wide, high) + 4
    square = np.zeros((side, side, 4), np.uint8)
    square[(side - high) // 2 :, (side - wide) // 2 :][:high, :wide] = picture[top : top + high, left : left + wide]
    return cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _chosen(names: list[str], in_colour: bool) -> dict[str, list[str]]:
    chosen = {
        kind: [name for name in names if re.fullmatch(pattern + _VARIANT, name)][: 2 if kind == "other" else 6]
        for kind, pattern in _NAMES.items()
    }
    unrelated = [name for name in names if not re.search("heart|flo[wr]|bloss|butterf|circle|skin|face|flag", name)]
    return chosen | {"any": sorted(unrelated, key=lambda name: zlib.crc32(name.encode()))[: _ANY_FROM_A_SET[in_colour]]}


def main(archive: Path, out: Path) -> None:
    credits = []
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            stream = tar.extractfile(member) if member.name.startswith("package/json/") else None
            icons = json.load(stream) if stream else {}
            info = icons.get("info", {})
            if info.get("license", {}).get("spdx") not in _PERMISSIVE or re.search(
                "Logo|Flag", info.get("category", "Logo")
            ):
                continue
            part = "held-out" if zlib.crc32(icons["prefix"].split("-")[0].encode()) % 7 == 0 else "train"
            credits.append(f"{info['name']}, {info['author']['name']}, {info['license']['spdx']}")
            for kind, names in _chosen(list(icons["icons"]), bool(info.get("palette"))).items():
                for name in names:
                    icon = {"width": 16, "height": 16} | icons | icons["icons"][name]
                    if (sprite := _sprite(icon["body"], icon["width"], icon["height"])) is not None:
                        (out / part / kind).mkdir(parents=True, exist_ok=True)
                        np.save(out / part / kind / f"{icons['prefix']}.{name}.npy", sprite)
    (out / "credits.txt").write_text("\n".join(sorted(credits)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
