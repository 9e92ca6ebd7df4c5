"""Turning what Java and the system say into an error that names the cause."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from careflow.errors import DatabaseError

_DISK_FULL = re.compile("No space left on device|not enough space on the disk|Disk quota exceeded")
_NEARLY_FULL = 4 << 20
_FREE_SPACE = "the disk is full. Free some space and try again."
_PLAIN_WORDS = {
    "ZstdIOException|Not in ZSTD format|IncorrectFormat": "the file is damaged, cut short or not a backup.",
    r"java\.lang\.OutOfMemoryError": "Java ran out of memory. Set CAREFLOW_HEAP higher, such as 4g.",
    "Could not reserve enough space|exceeds physical memory": "this computer has too little memory. "
    "Set CAREFLOW_HEAP and CAREFLOW_PAGE_CACHE lower, such as 512m.",
    "Error reading transaction logs": "its files are damaged. Use `careflow db restore --replace` with a backup.",
    "FileLockException": "another Neo4j has this store open, perhaps on a computer that shares the folder.",
}


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _NEARLY_FULL


def explain(what: str, output: str, log: Path) -> DatabaseError:
    # A full disk may have had no room for the message either.
    if _DISK_FULL.search(output) or is_full(log.parent):
        return DatabaseError(f"{what}: {_FREE_SPACE}")
    for sign, words in _PLAIN_WORDS.items():
        if re.search(sign, output):
            return DatabaseError(f"{what}: {words}")
    causes = re.findall(r"^(?:Caused by: )?(?:\w+\.)+\w+(?:Exception|Error): (.+)", output, re.MULTILINE)
    cause = causes[-1] if causes else " ".join(output.strip().splitlines()[-2:]) or "Java ended without a message"
    return DatabaseError(f"{what}: {cause.strip()[:500]}\nNeo4j's own account is in {log}.")


def of_write(folder: Path) -> DatabaseError:
    cause = _FREE_SPACE if is_full(folder) else "the disk may have been full. Check its free space and try again."
    return DatabaseError(f"The database could not write, and has stopped. What it had stored is safe, but {cause}")


@contextmanager
def of_files(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DatabaseError(f"{what}: {_FREE_SPACE if _DISK_FULL.search(str(error)) else error}") from error
