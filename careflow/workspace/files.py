"""Names that come from a form, and files that are written for one."""

import re
from pathlib import Path
from uuid import uuid4

from careflow.errors import InputError

_NAME = re.compile(r"\w([\w .,()+-]{0,98}[\w)])?")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)  # no file on Windows


def checked(name: str) -> str:
    """A name that is one file's on every system, and so cannot lead out of a folder."""
    if not _NAME.fullmatch(name) or _DEVICE.fullmatch(name):
        raise InputError(f'"{name[:100]}" cannot name a file. Use up to 100 letters, digits, spaces and - _ . , ( ) +')
    return name


def tamed(name: str) -> str:
    """An uploaded file's own name, without its folders and without what a file system would act on."""
    last = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(" .")
    last = last.encode()[-200:].decode(errors="ignore")
    return f"file {last}".strip() if not last or _DEVICE.fullmatch(last) else last


def write(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, and a failure leaves the old."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        path.parent.mkdir(exist_ok=True)
        partial.write_bytes(data)
        partial.replace(path.resolve())
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"Cannot write {path.name}: {error.strerror}.") from None
