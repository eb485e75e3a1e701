"""Open pictures as people save them."""

import io
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from vision.errors import InputError
from vision.files import read_bytes
from vision.types import Array, Image

MAX_MEGAPIXELS = 50
_PIXEL_LIMIT = 50_400_000  # Sensors sold as 50 megapixels give 8192 x 6144.
_WORKING_SIDE = 2600
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"]
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_PDFIUM = threading.Lock()


@dataclass(frozen=True)
class Photo:
    """A picture as a viewer shows it, shrunk if it is huge. `scale` is file pixels for each pixel here."""

    picture: Image
    scale: float = 1.0

    def to_file_xy(self, xy: Array) -> Array:
        return (xy + 0.5) * self.scale - 0.5


def load_photo(path: Path) -> Photo:
    return decode_photo(read_bytes(path), str(path))


def decode_photo(data: bytes, name: str) -> Photo:
    """Decode by content, whatever `name` says; `name` is only for messages."""
    if not data:
        raise InputError("%(file)s: the file is empty", file=name)
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-"):
        return Photo(_first_page(data, name))
    formats = [_heic_format(name)] if data[4:8] == b"ftyp" and data[8:12] in _HEIC_BRANDS else _FORMATS
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Pillow.open(io.BytesIO(data), formats=formats)
            if image.width * image.height > _PIXEL_LIMIT:
                raise Pillow.DecompressionBombError
            side = max(image.size)
            shrink = -(-side // _WORKING_SIDE)
            image.draft(None, (max(1, image.width // shrink), max(1, image.height // shrink)))
            ImageOps.exif_transpose(image, in_place=True)
            picture = _to_bgr(image)
    except Pillow.DecompressionBombError:
        raise InputError("%(file)s: more than %(limit)d megapixels", file=name, limit=MAX_MEGAPIXELS) from None
    except Pillow.UnidentifiedImageError:
        raise InputError("%(file)s: not a JPEG, PNG, WebP, HEIC or PDF picture", file=name) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise InputError("%(file)s: the picture is damaged or cut off", file=name) from None
    return Photo(picture, side / max(picture.shape[:2]))


def _to_bgr(image: Pillow.Image) -> Image:
    """Convert and shrink in strips, so that a huge picture is never held twice."""
    shrink = -(-max(image.size) // _WORKING_SIDE)
    strips = []
    for top in range(0, image.height, 128 * shrink):
        strip = image.crop((0, top, image.width, min(top + 128 * shrink, image.height)))
        if strip.mode.startswith("I"):
            strip = Pillow.fromarray((np.asarray(strip) >> 8).clip(0, 255).astype(np.uint8))
        elif strip.has_transparency_data:
            strip = Pillow.alpha_composite(Pillow.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        strips.append(np.asarray(strip.convert("RGB").reduce(shrink)))
    return cv2.cvtColor(np.vstack(strips), cv2.COLOR_RGB2BGR)


def _heic_format(name: str) -> str:
    try:
        import pillow_heif
    except ImportError:
        raise InputError('%(file)s: HEIC needs the extra "heic": pip install ".[heic]"', file=name) from None
    pillow_heif.register_heif_opener()
    return "HEIF"


def _first_page(data: bytes, name: str) -> Image:
    import pypdfium2

    try:
        with _PDFIUM, pypdfium2.PdfDocument(data) as document:
            page = document[0]
            return np.array(page.render(scale=_WORKING_SIDE / max(page.get_size())).to_numpy()[..., :3])
    except (pypdfium2.PdfiumError, ValueError):
        raise InputError("%(file)s: the PDF is damaged, empty or locked", file=name) from None


def encode_jpeg(picture: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def resized(picture: Image, factor: float) -> Image:
    """Scale without aliasing. Halving first keeps large reductions fast."""
    size = max(1, round(picture.shape[1] * factor)), max(1, round(picture.shape[0] * factor))
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def fitted(picture: Image, side: int) -> Image:
    """The picture, no larger than `side` either way."""
    return picture if max(picture.shape[:2]) <= side else resized(picture, side / max(picture.shape[:2]))
