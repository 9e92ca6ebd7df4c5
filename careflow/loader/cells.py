"""A table as its file gives it: text cells and line numbers, whatever the format.

A column holds each distinct text once, so that everything is parsed once for each text, not once for each row.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from careflow.errors import InputError

_PADDING = " \t\r\n\x00\x0b\x0c\u00a0\u2007\u202f\u200b\u3000\ufeff"
_FULL_WIDTH_NUMBER = re.compile(r"[-.,\d\uff0c-\uff0e]+")


def may_hold(texts: pa.Array, characters: bytes) -> bool:
    """Whether any of the characters occurs at all. One look at the raw bytes spares a search in each text."""
    raw = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    return any((raw == character).any() for character in characters)


def tidy(texts: pa.Array) -> pa.Array:
    """Remove what the eye cannot see: padding, no-break spaces, and accents as separate characters."""
    texts = pc.utf8_trim(texts, _PADDING)
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pa.array([text and _composed(text) for text in texts.to_pylist()], texts.type)
    return pc.replace_substring(texts, "\r\n", "\n") if may_hold(texts, b"\r") else texts


def _composed(text: str) -> str:
    form: Any = "NFKC" if _FULL_WIDTH_NUMBER.fullmatch(text) else "NFC"
    return unicodedata.normalize(form, text).replace("\u00a0", " ")


def plain(name: str) -> str:
    """A column's name without case, accents or punctuation, by which it is recognised."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold()) or name


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts the pattern matches in full."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Column:
    """Row i holds texts[codes[i]], or is blank where its code is -1."""

    name: str
    codes: np.ndarray
    texts: pa.Array
    type: str | None = None  # one of ATTRIBUTE_TYPES, where the format itself says so
    number_cells: tuple[str, ...] = ()  # in a sheet's mixed column, the texts that were numbers: their point is decimal

    @classmethod
    def of(cls, name: str, cells: pa.Array | pa.ChunkedArray, type: str | None = None) -> Self:
        """A column from Arrow text, which may be dictionary-encoded."""
        encoded = pc.dictionary_encode(cells)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        texts = encoded.dictionary.cast(pa.string())
        return cls(name, codes, texts, type).rewrite(tidy(texts))

    @property
    def filled(self) -> np.ndarray:
        return self.codes >= 0

    def spread(self, per_text: np.ndarray, blank: Any) -> np.ndarray:
        """One value a row, from one value a text."""
        return np.append(per_text, np.array([blank], per_text.dtype))[self.codes]

    def rewrite(self, texts: pa.Array) -> Self:
        """Replace each text by the one in its place. A null or empty one makes its cells blank."""
        empty = pc.equal(texts, "").fill_null(True)
        if texts.equals(self.texts) and not empty.true_count:
            return self
        encoded = pc.if_else(empty, None, texts).dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(texts) - 1))
        return replace(self, codes=self.spread(codes, -1), texts=encoded.dictionary)

    def without(self, unwanted: np.ndarray) -> Self:
        """Make blank the cells of the texts that are marked."""
        return self.rewrite(pc.if_else(pa.array(unwanted, pa.bool_()), None, self.texts))

    def take(self, rows: np.ndarray | slice = slice(None)) -> Self:
        """Some rows, and only the texts that they use."""
        taken = replace(self, codes=self.codes[rows])
        used = np.zeros(len(self.texts) + 1, bool)
        used[taken.codes] = True
        return taken.without(~used[:-1])

    def arrow(self) -> pa.Array:
        """One text a row."""
        return self.texts.take(pa.array(self.codes, mask=self.codes < 0))

    def categorical(self) -> pd.Categorical:
        categories = pd.Index(self.texts.to_numpy(zero_copy_only=False), dtype=object)
        return pd.Categorical.from_codes(self.codes, categories, validate=False)


def joined(columns: Sequence[Column], separator: str) -> Column:
    """The columns' texts side by side, blank where any of them is."""
    cells = pc.binary_join_element_wise(*[column.arrow() for column in columns], separator)
    return Column.of(columns[0].name, cells)


def first_filled(columns: Sequence[Column]) -> Column:
    """In each row, the first of the columns that is not blank."""
    if len(columns) == 1:
        return columns[0]
    return Column.of(columns[0].name, pc.coalesce(*[column.arrow() for column in columns]))


def torn(owner: Column, codes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each of the owner's texts, whether the rows that are counted give it two different codes."""
    owners, given = owner.codes[counted & owner.filled], codes[counted & owner.filled]
    one = np.zeros(len(owner.texts), codes.dtype)
    one[owners] = given
    return np.bincount(owners[one[owners] != given], minlength=len(one)) > 0


def key(columns: Sequence[Column]) -> Column:
    """One id from several columns. Escaping keeps ("a|b", "c") apart from ("a", "b|c")."""
    if len(columns) == 1:
        return columns[0]
    return joined([c.rewrite(pc.replace_substring_regex(c.texts, r"[\\|]", r"\\\0")) for c in columns], "|")


@dataclass(frozen=True)
class Table:
    """Named columns, and the line of the file on which each row starts."""

    file: str
    columns: dict[str, Column]
    lines: np.ndarray
    sheet: str | None = None
    unnamed: frozenset[str] = frozenset()  # columns with no header, called "column 3" by position
    broken: list[tuple[int, str, str]] = field(default_factory=list)  # line, text, why it is no row
    decimal: str | None = "."  # the mark that the format suggests, should the cells leave it open

    @classmethod
    def of(cls, file: str, columns: Iterable[Column], lines: np.ndarray, **details: Any) -> Self:
        """A table with a distinct name for each column, and no rows that are empty or repeat the header."""
        named: dict[str, Column] = {}
        unnamed, filled = set(), np.zeros(len(lines), bool)
        for position, column in enumerate(columns, 1):
            name = tidy(pa.array([column.name]))[0].as_py()
            if not name or re.fullmatch(r"Unnamed: \d+", name):
                if not len(column.texts):
                    continue
                unnamed.add(name := f"column {position}")
            if name in named and not named[name].arrow().equals(column.arrow()):
                raise InputError(f'{file} has two different columns called "{name}". Rename one of them.')
            named[name] = replace(column, name=name)
            filled |= column.filled
        if len(headed := [column for column in named.values() if column.name not in unnamed]) > 1:
            filled &= ~_headers(headed)
        return cls(file, named, lines, unnamed=frozenset(unnamed), **details).take(filled)

    def take(self, wanted: np.ndarray) -> Self:
        """The rows that are marked."""
        if wanted.all():
            return self
        return replace(self, columns={n: c.take(wanted) for n, c in self.columns.items()}, lines=self.lines[wanted])

    def find(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs from it in case, accents or punctuation."""
        if name in self.columns:
            return name
        alike = [own for own in self.columns if plain(own) == plain(name)]
        return alike[0] if len(alike) == 1 else None

    def listing(self) -> str:
        """The columns, for a message."""
        names = [f'"{name[:40]}"' for name in self.columns]
        return ", ".join(names[:25]) + (f" and {len(names) - 25} more" if len(names) > 25 else "")


def _headers(columns: list[Column]) -> np.ndarray:
    """The rows that hold the columns' names, as they do where exports were joined."""
    found = columns[0].filled
    for column in columns:
        if found.any():
            found &= column.codes == pc.index(column.texts, column.name).as_py()
            found &= column.filled
    return found
