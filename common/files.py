"""Read and write files, with errors that name the cause."""

import os
import secrets
from pathlib import Path

from common.errors import InputError

MAX_BYTES = 320 * 2**20


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read((size or limit) + 1) if (size := path.stat().st_size) <= limit else None
    except FileNotFoundError:
        raise InputError("%(file)s: no such file", file=path) from None
    except IsADirectoryError:
        raise InputError("%(file)s: this is a folder, not a file", file=path) from None
    except OSError as error:
        raise InputError("%(file)s: cannot be read (%(why)s)", file=path, why=error.strerror) from None
    if data is None or len(data) > limit:
        raise InputError("%(file)s: larger than the limit of %(limit)d MB", file=path, limit=limit // 2**20)
    return data


def write_whole(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write all of `data` or leave `path` as it was. Only its owner can read a `private` file."""
    partial = path.parent / f".{secrets.token_hex(4)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch(0o600 if private else 0o666)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError("%(file)s: cannot be written (%(why)s)", file=path, why=error.strerror) from None


def ignoring_case(path: Path) -> Path:
    try:
        others = [] if path.exists() else path.parent.iterdir()
        return next((other for other in others if other.name.lower() == path.name.lower()), path)
    except OSError:
        return path
