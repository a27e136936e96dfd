"""Characters and short strings as numbers, by a code table."""

from collections.abc import Mapping
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from netwright.arrays import Doubles
from netwright.errors import InputError, counted, listed
from netwright.estimators.options import is_auto, one_of, whole
from netwright.files.limits import MAX_COLUMNS
from netwright.tables.categories import read_text
from netwright.tables.frames import as_array, as_table
from netwright.tables.table import Table


class SymbolCodes(TransformerMixin, BaseEstimator):
    """Each character's code, place by place, for a list of strings or each column of a table.

    A short string is filled up with zeros, and a gap gives gaps.

    Parameters
    ----------
    table : an encoding such as "ascii", "latin-1", "gb2312" or "utf-8", for the bits of each character's bytes;
        "one_hot", for a column for each character seen in `fit`; or a dict of each character's number or numbers.
    length : the number of places, beyond which a string is cut. By default, that of the longest string in `fit`,
        and a longer one is refused.
    unknown : "error" or "zeros", for a character that has no code.
    """

    def __init__(self, table: str | Mapping[str, Any] = "ascii", length: int | str = "auto", unknown: str = "error"):
        self.table = table
        self.length = length
        self.unknown = unknown

    def fit(self, X: Any, y: Any = None) -> Self:
        one_of("unknown", self.unknown, ("error", "zeros"))
        table = _as_table(X)
        columns = [[text for text in _strings(table, name) if text] for name in table.names]
        if not (seen := sorted({character for texts in columns for text in texts for character in text})):
            raise InputError("There are no characters to learn from. Give at least one string.")
        self.codes_: dict[str, Doubles] | None = None
        if self.table == "one_hot":
            self.width_ = len(seen)
        elif isinstance(self.table, Mapping):
            self.codes_ = _own_codes(self.table)
            self.width_ = next(iter(self.codes_.values())).size
        else:
            self.width_ = 8 * max(1, *(len(self._bytes(character)) for character in seen))
        longest = (max(map(len, texts), default=0) for texts in columns)
        self.lengths_ = [own if is_auto(self.length) else whole("length", self.length) for own in longest]
        if (count := sum(self.lengths_) * self.width_) > MAX_COLUMNS:
            raise InputError(f"These strings need {count:,} columns, and the limit is {MAX_COLUMNS:,}. Lower length.")
        if self.table == "one_hot":
            self.codes_ = dict(zip(seen, np.eye(len(seen)), strict=True))
        self.columns_, self.n_features_in_ = table.names, len(table.names)
        return self

    def transform(self, X: Any) -> Doubles:
        check_is_fitted(self, "columns_")
        table = _as_table(X)
        if table.named and set(self.columns_) <= set(table.names):
            table = table.only(self.columns_)
        elif len(table.names) != len(self.columns_) or (table.named and len(self.columns_) > 1):
            raise InputError(f"The columns are {listed(table.names)}. Give those of fit: {listed(self.columns_)}.")
        return np.hstack([self._coded(table, *column) for column in zip(table.names, self.lengths_, strict=True)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "columns_")
        parts = list(self.codes_ or ()) if self.table == "one_hot" else [f"code{n + 1}" for n in range(self.width_)]
        columns = zip(self.columns_ if input_features is None else input_features, self.lengths_, strict=True)
        names = [f"{name}_{place + 1}_{part}" for name, length in columns for place in range(length) for part in parts]
        return np.array(names, dtype=object)

    def _coded(self, table: Table, name: str, length: int) -> Doubles:
        texts, result = _strings(table, name), np.zeros((len(table), length, self.width_))
        codes = {one: self._code(one) for one in sorted({one for text in texts if text for one in text[:length]})}
        if (lacking := [one for one, code in codes.items() if code is None]) and self.unknown == "error":
            raise InputError(
                f"Column {name!r} has {listed(lacking)}, with no code among the {self.width_} numbers a character that "
                "were settled in fit. Fit with a table and strings that have them, or pass unknown='zeros'."
            )
        for row, text in zip(result, texts, strict=True):
            if text is None:
                row[:] = np.nan
            elif len(text) > length and is_auto(self.length):
                raise InputError(
                    f"{listed([text])} is longer than the {counted(length, 'place')} seen in fit. "
                    "Set length, which also cuts longer strings."
                )
            for place, character in enumerate((text or "")[:length]):
                row[place] = 0 if codes[character] is None else codes[character]
        return result.reshape(len(table), length * self.width_)

    def _code(self, character: str) -> np.ndarray | None:
        if self.codes_ is not None:
            return self.codes_.get(character)
        own, size = self._bytes(character), self.width_ // 8
        return np.unpackbits(np.frombuffer(own.rjust(size, b"\0"), np.uint8)) if 0 < len(own) <= size else None

    def _bytes(self, character: str) -> bytes:
        encoding: Any = self.table
        try:
            return character.encode(encoding, "ignore").removeprefix("".encode(encoding))  # less any byte-order mark
        except (LookupError, TypeError) as error:
            raise InputError(
                f"table must be an encoding such as 'ascii', or 'one_hot', or a dict of codes, not {self.table!r}."
            ) from error


def _as_table(strings: Any) -> Table:
    if not hasattr(strings, "columns") and (array := as_array(strings)).ndim == 1:
        return as_table(array.astype(object)[:, None])
    return as_table(strings)


def _strings(table: Table, name: str) -> list[str | None]:
    """Spaces are characters here, so text keeps its padding."""
    cells = table[name]
    texts = cells if isinstance(cells, pl.Series) else read_text(cells)
    return [text and normalize("NFC", text) for text in texts]


def _own_codes(table: Mapping[str, Any]) -> dict[str, Doubles]:
    try:
        codes = np.array(list(table.values()), np.float64).reshape(len(table), -1)
        characters = [normalize("NFC", character) for character in table]
        if codes.size and np.isfinite(codes).all() and all(len(character) == 1 for character in characters):
            return dict(zip(characters, codes, strict=True))
    except TypeError, ValueError:
        pass
    raise InputError("A code table must give single characters equally many numbers, as {'A': [0, 1], 'C': [1, 0]}.")
