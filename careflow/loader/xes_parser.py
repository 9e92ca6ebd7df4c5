"""An XES file, streamed into columns of text."""

import gzip
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from careflow.errors import InputError
from careflow.progress import Progress, silent

MAX_EXPANSION = 500  # times the size of the gzipped file; real logs reach about 40
MAX_TAG_BYTES = 16 << 20
MAX_DEPTH = 32
MAX_KEYS = 2_000
MAX_CELLS = 500_000_000  # events times their keys, plus traces times theirs
MAX_JOINED = 100_000  # characters in the values of a repeated key

_CHUNK = 1 << 20
_BATCH = 20_000
_NAN = {"nan", "NaN"}  # how pm4py writes a blank, whatever the key's type
_TYPES = {"string": "text", "id": "text", "date": "text", "int": "number", "float": "number", "boolean": "boolean"}


@dataclass(frozen=True)
class Elements:
    """All the traces or all the events: a column a key, each key's declared type, and each element's line."""

    columns: dict[str, pa.DictionaryArray]
    types: dict[str, str]
    lines: np.ndarray


@dataclass(frozen=True)
class Log:
    """trace: each event's row in `traces`, or -1 for one outside any. prefixes: the declared extensions."""

    traces: Elements
    events: Elements
    trace: np.ndarray
    prefixes: set[str]


class _Rows:
    """Collects rows and packs them in batches, so that memory follows the distinct values and not the XML."""

    def __init__(self) -> None:
        self.open: list[dict[str, str]] = []
        self.lines: list[int] = []
        self.tags: defaultdict[str, set[str]] = defaultdict(set)  # the keys seen with each tag
        self.batches: list[tuple[int, dict[str, pa.Array]]] = []

    def pack(self) -> None:
        rows = pa.array(self.open)
        columns = {field.name: rows.field(field.name).dictionary_encode() for field in rows.type} if self.open else {}
        self.batches.append((len(rows), columns))
        self.open.clear()

    def keys(self) -> set[str]:
        return set().union(*self.tags.values())

    def elements(self) -> Elements:
        self.pack()
        kind = pa.dictionary(pa.int32(), pa.string())
        columns, types = {}, {}
        for key in sorted(self.keys()):
            parts = [batch.pop(key) if key in batch else pa.nulls(size, kind) for size, batch in self.batches]
            columns[key] = pa.chunked_array(parts, kind).combine_chunks()
            declared = {_TYPES.get(_local(tag), "text") for tag, keys in self.tags.items() if key in keys}
            types[key] = declared.pop() if len(declared) == 1 else "text"
        return Elements(columns, types, np.array(self.lines, dtype="int64"))


class _Reader:
    """Expat's handlers. `start` runs once a tag, so its common case comes first and calls nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.traces, self.events = _Rows(), _Rows()
        self.trace_of_event: list[int] = []
        self.prefixes: set[str] = set()
        # One entry an open tag: the row that its children fill (None to skip them), the row's
        # collector, and the path of keys down to it.
        self.stack: list[tuple[dict[str, str] | None, _Rows, str]] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.root
        self.parser.EndElementHandler = lambda tag, pop=self.stack.pop: pop()
        self.parser.StartDoctypeDeclHandler = self.doctype

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.name}, line {self.parser.CurrentLineNumber}: {reason}.")

    def doctype(self, *declaration: object) -> None:
        self.refuse("XES has no DOCTYPE, and careflow expands no entities. Remove the DOCTYPE")

    def root(self, tag: str, attributes: dict[str, str]) -> None:
        if _local(tag) != "log":
            self.refuse(f"this is not XES, which starts with <log> and not <{tag}>")
        self.stack.append((None, self.traces, ""))
        self.parser.StartElementHandler = self.start

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        stack = self.stack
        row, rows, path = stack[-1]
        if len(stack) > MAX_DEPTH:
            self.refuse(f"tags are nested past the limit of {MAX_DEPTH} levels")
        key = attributes.get("key")
        if key is None or row is None:
            self.structure(_local(tag), attributes)
            return
        key = path + key
        value = attributes.get("value")
        if value is not None and not (value in _NAN and tag.endswith("float")):
            if key in row:
                value = self.joined(key, row[key], value, rows)
            row[key] = value
            rows.tags[tag].add(key)
        stack.append((row, rows, key + "/"))

    def joined(self, key: str, earlier: str, value: str, rows: _Rows) -> str:
        if len(earlier) > MAX_JOINED:
            self.refuse(f'the values of "{key}" pass the limit of {MAX_JOINED:,} characters')
        rows.tags["string"].add(key)
        return f"{earlier}; {value}"

    def structure(self, tag: str, attributes: dict[str, str]) -> None:
        """Any tag but an attribute of a trace or an event."""
        parent, rows, path = self.stack[-1]
        in_log, in_trace = len(self.stack) == 1, len(self.stack) == 2 and parent is not None and rows is self.traces
        if tag == "event" and (in_log or in_trace):
            self.trace_of_event.append(len(self.traces.lines) - 1 if in_trace else -1)
            self.open_row(self.events)
        elif tag == "trace" and in_log:
            self.open_row(self.traces)
        elif tag in ("event", "trace"):
            self.refuse(f"<{tag}> is not in its place: a log holds traces, and a trace holds events")
        else:  # the <values> of a list, or something about the log as a whole
            if tag == "extension":
                self.prefixes.add(attributes.get("prefix", ""))
            self.stack.append((parent, rows, path))

    def open_row(self, rows: _Rows) -> None:
        if len(rows.open) == _BATCH:
            self.check_size()
            rows.pack()
        row: dict[str, str] = {}
        rows.open.append(row)
        rows.lines.append(self.parser.CurrentLineNumber)
        self.stack.append((row, rows, ""))

    def check_size(self) -> None:
        shapes = [(len(rows.lines), len(rows.keys())) for rows in (self.traces, self.events)]
        if sum(keys for _, keys in shapes) > MAX_KEYS:
            self.refuse(f"the log has more attribute keys than the limit of {MAX_KEYS:,}")
        if sum(rows * keys for rows, keys in shapes) > MAX_CELLS:
            self.refuse(f"the log makes a table past the limit of {MAX_CELLS:,} cells. Split it by trace")

    def feed(self, path: Path, progress: Progress) -> None:
        size, fed = path.stat().st_size, 0
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
            while chunk := stream.read(_CHUNK):
                self.parser.Parse(chunk)
                fed += len(chunk)
                if fed > max(MAX_EXPANSION * file.tell(), MAX_TAG_BYTES):
                    self.refuse(f"the file unpacks to more than the limit of {MAX_EXPANSION} times its size")
                if fed - self.parser.CurrentByteIndex > MAX_TAG_BYTES:
                    self.refuse(f"a tag is longer than the limit of {MAX_TAG_BYTES >> 20} MB")
                self.check_size()
                progress(f"Reading {self.name}", file.tell(), size)
        self.parser.Parse(b"", True)


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def parse_log(path: Path, progress: Progress = silent) -> Log:
    """Nested keys become "parent/child", and the values of a repeated key, as in a list, are joined by "; "."""
    reader = _Reader(path.name)
    try:
        reader.feed(path, progress)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise InputError(f"{path.name}, line {error.lineno}: the XML is damaged or cut short ({reason}).") from None
    except (OSError, EOFError, zlib.error, LookupError, ValueError) as error:  # the last two: an unknown encoding
        raise InputError(f"{path.name} cannot be read: {error}.") from None
    trace = np.array(reader.trace_of_event, dtype="int64")
    return Log(reader.traces.elements(), reader.events.elements(), trace, reader.prefixes)
