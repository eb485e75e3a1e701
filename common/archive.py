"""Read zip files that other people made."""

import bz2
import io
import lzma
import struct
import zipfile
import zlib
from pathlib import PurePosixPath

from common.errors import InputError

_LIMIT = 64 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, ValueError, RuntimeError, EOFError, OSError)


class Archive:
    """Names ignore letter case. Whatever is wrong with the file called `name` raises `damaged`."""

    def __init__(self, data: bytes, name: str, damaged: InputError) -> None:
        self._data, self._name, self._damaged = data, name, damaged
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise damaged from None
        self.members = {PurePosixPath(info.filename.lower()): info for info in self._zip.infolist()}

    def enter(self, name: str) -> None:
        """Go into the folder that holds this member. People unpack a file, and zip the folder again."""
        folder = min((path for path in self.members if path.name == name), key=lambda p: len(p.parts), default=None)
        if folder:
            inside = {path: info for path, info in self.members.items() if path.is_relative_to(folder.parent)}
            self.members = {path.relative_to(folder.parent): info for path, info in inside.items()}

    def read(self, name: str, limit: int = _LIMIT) -> bytes:
        member = self.members.get(PurePosixPath(name.lower()))
        if member is None:
            raise self._damaged
        if member.file_size > limit:
            inside = f"{self._name} ({name})"
            raise InputError("%(file)s: larger than the limit of %(limit)d MB", file=inside, limit=limit // 2**20)
        try:
            if member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                return self._bounded(member)
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)
        except _DAMAGE:
            raise self._damaged from None

    def _bounded(self, member: zipfile.ZipInfo) -> bytes:
        """For these two methods zipfile unpacks whatever a member holds, whatever size it states."""
        start = member.header_offset + 30 + sum(struct.unpack_from("<HH", self._data, member.header_offset + 26))
        packed = self._data[start : start + member.compress_size]
        if member.compress_type == zipfile.ZIP_BZIP2:
            data = bz2.BZ2Decompressor().decompress(packed, member.file_size + 1)
        else:
            # Zip's five bytes of settings, and an unknown length, make the header of an .lzma file.
            unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=2 * _LIMIT)
            data = unpacker.decompress(packed[4:9] + b"\xff" * 8 + packed[9:], member.file_size + 1)
        if zlib.crc32(data := data[: member.file_size]) != member.CRC:
            raise self._damaged
        return data
