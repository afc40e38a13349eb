"""Turns arrays, lists and frames into the library's columns, with no loop over their rows."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

# A file's name, a DataFrame or mapping of columns, an array, or a list of rows.
Table: TypeAlias = Any
# An array, a list or a Series.
Column: TypeAlias = Any
Id: TypeAlias = str | int
Floats: TypeAlias = NDArray[np.float64]


def is_file(table: Table) -> bool:
    return isinstance(table, str | os.PathLike)


def is_frame(table: Table) -> bool:
    return isinstance(table, Mapping) or (hasattr(table, "columns") and hasattr(table, "iloc"))


def as_array(values: object, argument: str) -> NDArray[Any]:
    if isinstance(values, list | tuple | range):
        # NumPy would make text of every number in a list that also holds text, and "nan" of a missing one.
        try:
            return np.array(values, dtype=object)
        except ValueError as error:
            raise InputError(f"{argument} has rows of different shapes") from error
    if not hasattr(values, "__array__"):
        raise TypeError(f"{argument} must be an array or a list, not {type(values).__name__}")
    if np.ma.is_masked(values):
        raise InputError(f"{argument} has masked values")
    return np.asarray(values)


def _as_column(values: object, argument: str) -> NDArray[Any]:
    array = as_array(values, argument)
    if array.ndim != 1:
        raise InputError(f"{argument} must be one column, not of the shape {array.shape}")
    return array


def names(values: Column, argument: str, *, are_classes: bool = False) -> Any:
    array = _as_column(values, argument)
    if array.dtype.kind in "iu" and np.can_cast(array.dtype, np.int64):
        return _core.Names(np.ascontiguousarray(array, np.int64), argument)
    if array.dtype.kind in "mM":
        raise TypeError(f"{argument} holds times, not strings or numbers")
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        if are_classes:
            array = array.astype(str).astype(np.float64)
        elif (np.abs(array) >= 2 ** (np.finfo(array.dtype).nmant + 1)).any():
            raise InputError(f"{argument} holds ids too large to be exact as {array.dtype}")
    return _core.Names(array.tolist(), argument, are_classes)


def labels(values: str | Column, argument: str, rows: int) -> Any:
    """One for all rows, or one for each."""
    if isinstance(values, str):
        return names([values], argument)
    column = names(values, argument)
    if len(column) != rows:
        raise InputError(f"{argument} has {len(column)} rows, not {rows}")
    return column


def numbers(values: Column, argument: str, rows: int) -> Floats:
    """Finite ones."""
    array = _as_column(values, argument)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{argument} must hold numbers, not {array.dtype}")
    try:
        floats = np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{argument} must hold numbers: {error}") from None
    if len(floats) != rows:
        raise InputError(f"{argument} has {len(floats)} rows, not {rows}")
    _refuse(~np.isfinite(floats), floats, argument, "is missing or infinite")
    return floats


def probabilities(values: float | Column, argument: str, rows: int) -> Floats:
    """One for all rows, or one for each."""
    is_one = isinstance(values, int | float | np.number)
    floats = numbers([values] if is_one else values, argument, 1 if is_one else rows)
    _refuse((floats < 0) | (floats > 1), floats, argument, "is outside [0, 1]")
    return np.full(rows, floats[0]) if is_one else floats


def _refuse(wrong: NDArray[np.bool_], values: Floats, argument: str, fault: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{argument}: {values[row]} in row {row} {fault}")


def find_column(frame: Table, name: str) -> Any:
    """The frame's own spelling of a name in lower case, or None."""
    matches = [own for own in frame if str(own).strip().lower() == name]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {name!r}")
    return matches[0] if matches else None


def split(table: Table, roles: tuple[str, ...], argument: str) -> list[Column]:
    """A column for each role. A frame's are found by name; those left over are taken in order if just enough are."""
    if not is_frame(table):
        array = as_array(table, argument)
        if array.shape == (0,) or (array.ndim == 1 and len(roles) == 1):
            return [array] * len(roles)
        if array.ndim != 2 or array.shape[1] != len(roles):
            raise InputError(f"{argument} must have rows of ({', '.join(roles)}), but its shape is {array.shape}")
        return list(array.T)
    named = [find_column(table, role) for role in roles]
    others = [own for own in table if own not in named]
    if None in named and len(others) != named.count(None):
        raise InputError(f"{argument} needs the columns {', '.join(roles)}, or just so many; it has {list(table)}")
    return [table[others.pop(0) if own is None else own] for own in named]


def groups(keys: Mapping[str, Column], columns: list[tuple[str, Any]]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each combination of the keys' values, with its rows of the named columns. A constant stays as it is."""
    arrays = {name: _as_column(values, name) for name, values in keys.items()}
    combinations = dict.fromkeys(zip(*(array.tolist() for array in arrays.values()), strict=True))
    if not combinations:
        yield {}, columns
    for combination in combinations:
        alike = dict(zip(arrays, combination, strict=True))
        if missing := [name for name, value in alike.items() if not isinstance(value, str | bool)]:
            raise InputError(f"the column {missing[0]} cannot hold {alike[missing[0]]!r}")
        rows = np.logical_and.reduce([arrays[name] == value for name, value in alike.items()])
        yield (
            alike,
            [(name, values if np.isscalar(values) else as_array(values, name)[rows]) for name, values in columns],
        )
