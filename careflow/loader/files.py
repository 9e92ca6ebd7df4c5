"""A file's bytes: decompressed, within the size limit, and decoded."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

from careflow.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_EXPANSION = 500  # real tables shrink 5 to 50 times
_ANY_EXPANSION_BELOW = 100_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), "zstd"),
}
COMPRESSED = (*_OPENERS, ".zip")


def check_size(file: str, size: int, packed: int) -> None:
    """Refuse content of `size` bytes, from `packed` bytes on disk, if it is past a limit."""
    if size > MAX_BYTES:
        raise InputError(
            f"{file} holds more than {MAX_BYTES / 1e9:g} GB, the limit for one file. Split it, and load the parts."
        )
    if size > max(_ANY_EXPANSION_BELOW, MAX_EXPANSION * packed):
        raise InputError(f"{file} expands to more than {MAX_EXPANSION} times its size, which is the limit.")


def content(path: Path) -> tuple[bytes, str]:
    """What a file holds, and the suffix that says in which format."""
    suffix = path.suffix.lower()
    try:
        packed = path.stat().st_size
        check_size(path.name, packed, packed)
        if suffix == ".zip":
            return _only_member(path, packed)
        if suffix not in _OPENERS:
            return path.read_bytes(), suffix
        with _OPENERS[suffix](path) as stream:
            return _drain(stream, path.name, packed), Path(path.stem).suffix.lower()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _only_member(path: Path, packed: int) -> tuple[bytes, str]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files, not one. Unzip it, and load what you need.")
        with archive.open(names[0]) as stream:
            return _drain(stream, path.name, packed), PurePosixPath(names[0]).suffix.lower()


def _drain(stream: Any, file: str, packed: int) -> bytes:
    held = io.BytesIO()
    while chunk := stream.read(1 << 24):
        held.write(chunk)
        check_size(file, held.tell(), packed)
    return held.getvalue()


def encoding(data: bytes, file: str) -> str:
    """The first of UTF-8, UTF-16 and Windows-1252 that decodes the data, however odd the text looks."""
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not found:
        raise InputError(f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return min((match.encoding for match in found), key=_ENCODINGS.index)
