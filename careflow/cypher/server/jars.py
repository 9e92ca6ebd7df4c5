"""Neo4j's jars: fetched once into the user's cache, and checked against jars.sha256 before use."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from pathlib import Path

from careflow.errors import DatabaseError
from careflow.progress import Progress

VERSION = "5.26.30"
LIST = Path(__file__).with_name("jars.sha256")


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    root = os.environ.get("CAREFLOW_CACHE") or user_cache_path("careflow", appauthor=False)
    return Path(root).expanduser().absolute() / f"neo4j-{VERSION}"


def jar_folder() -> Path:
    return cache_folder() / "jars"


def listed() -> dict[str, str]:
    """Each jar's path in a Maven repository, which spells its coordinates, and its SHA-256 sum."""
    return {path: digest for digest, path in map(str.split, LIST.read_text().splitlines())}


def install(progress: Progress) -> None:
    """Make the jar folder hold the listed jars, intact, and no others."""
    from filelock import FileLock

    jars = listed()
    jar_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "jars.lock"):
        for stray in set(jar_folder().iterdir()) - set(map(_cached, jars)):
            stray.unlink()
        with ThreadPoolExecutor(8) as pool:
            intact = pool.map(_is_intact, map(_cached, jars), jars.values())
            missing = [path for path, good in zip(jars, intact, strict=True) if not good]
            fetches = [pool.submit(_fetch, path, jars[path]) for path in missing]
            try:
                for done, fetch in enumerate(as_completed(fetches), 1):
                    fetch.result()
                    progress("Downloading Neo4j (once)", done, len(missing))
            finally:
                pool.shutdown(cancel_futures=True)


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _cached(path: str) -> Path:
    return jar_folder() / Path(path).name


def _is_intact(file: Path, digest: str) -> bool:
    return file.is_file() and _sha256_as_of(file, file.stat().st_mtime_ns) == digest


@cache
def _sha256_as_of(file: Path, modified: int) -> str:
    return sha256(file)


def _fetch(path: str, digest: str) -> None:
    jar = _cached(path)
    partial = jar.with_suffix(".partial")
    if offline := os.environ.get("CAREFLOW_JARS"):
        source = Path(offline).expanduser() / jar.name
        if not source.is_file():
            raise DatabaseError(f"CAREFLOW_JARS names {offline}, which does not hold {jar.name}.")
        shutil.copyfile(source, partial)
    else:
        partial.write_bytes(_download(path))
    if sha256(partial) != digest:
        partial.unlink()
        raise DatabaseError(
            f"{jar.name} does not have the expected checksum, so it was not used. "
            "Its source is damaged, or something on the network changed it."
        )
    partial.replace(jar)


def _download(path: str) -> bytes:
    import requests
    from jgo.constants import MAVEN_CENTRAL_URL
    from urllib3.util import Retry

    repository = os.environ.get("CAREFLOW_MAVEN_MIRROR") or MAVEN_CENTRAL_URL
    retry = Retry(total=3, backoff_factor=0.3, status_forcelist=[429, 500, 502, 503, 504])
    try:
        with requests.Session() as session:
            session.mount(repository, requests.adapters.HTTPAdapter(max_retries=retry))
            response = session.get(f"{repository.rstrip('/')}/{path}", timeout=(10, 60))
            response.raise_for_status()
            return response.content
    except requests.RequestException as error:
        raise DatabaseError(
            f"Neo4j could not be downloaded: {error}\n"
            "Try again, or set CAREFLOW_MAVEN_MIRROR to a Maven mirror, or CAREFLOW_JARS to a folder of the jars."
        ) from error
