"""Turns arrays, lists and frames into the library's columns, with no loop over their rows."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

# A file's name, a frame or mapping of columns, an array, a list of rows, or a tuple of one and its table options.
Table: TypeAlias = Any
# An array, a list or a Series.
Column: TypeAlias = Any
Id: TypeAlias = str | int
Floats: TypeAlias = NDArray[np.float64]


def is_file(table: Table) -> bool:
    return isinstance(table, str | os.PathLike)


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
    try:
        return np.asarray(values)
    except (RuntimeError, TypeError) as error:
        raise TypeError(f"{argument} cannot be made an array: {error}") from error


def as_column(values: object, argument: str) -> NDArray[Any]:
    array = as_array(values, argument)
    if array.ndim != 1:
        raise InputError(f"{argument} must be one column, not of the shape {array.shape}")
    return array


def cells(values: Column, argument: str) -> Any:
    """A column of a frame. It may hold anything: the reader judges it if it is used."""
    if isinstance(values, _core.Cells):
        return values
    array = as_column(values, argument)
    if is_integer(array):
        return _core.Cells.of_int64(np.ascontiguousarray(array, np.int64))
    if array.dtype.kind != "f":
        return _core.Cells.of_objects(array.tolist(), "", True)
    if array.dtype.itemsize < 8:
        return _core.Cells.of_float32(np.ascontiguousarray(array, np.float32))
    return _core.Cells.of_float64(np.ascontiguousarray(array, np.float64))


def names(values: Column, argument: str, *, are_classes: bool = False) -> Any:
    """A column of ids or of classes. A missing value is refused."""
    array = as_column(values, argument)
    if is_integer(array):
        return cells(array, argument)
    if array.dtype.kind in "mM":
        raise TypeError(f"{argument} holds times, not strings or numbers")
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        if are_classes:
            array = array.astype(str).astype(np.float64)
        elif (np.abs(array) >= 2 ** (np.finfo(array.dtype).nmant + 1)).any():
            raise InputError(f"{argument} holds ids too large to be exact as {array.dtype}")
    return _core.Cells.of_objects(array.tolist(), argument, are_classes)


def is_integer(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "iu" and np.can_cast(array.dtype, np.int64)


def labels(values: str | Column, argument: str, rows: int) -> NDArray[Any]:
    """One label for all rows, or a column of them."""
    column = as_column([values] if isinstance(values, str) else values, argument)
    if len(column) != rows and not isinstance(values, str):
        raise InputError(f"{argument} has {len(column)} rows, not {rows}")
    return column


def numbers(values: Column, argument: str, rows: int) -> Floats:
    """A column of so many finite numbers."""
    array = as_column(values, argument)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{argument} must hold numbers, not {array.dtype}")
    try:
        floats = np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        if "NAType" in str(error):
            raise InputError(f"{argument} has missing values") from None
        raise TypeError(f"{argument} must hold numbers: {error}") from None
    if len(floats) != rows:
        raise InputError(f"{argument} has {len(floats)} rows, not {rows}")
    _refuse(~np.isfinite(floats), floats, argument, "is missing or infinite")
    return floats


def probabilities(values: float | Column, argument: str, rows: int) -> Floats:
    """A column of so many probabilities. A single number stands for all."""
    is_one = isinstance(values, int | float | np.number)
    floats = numbers([values] if is_one else values, argument, 1 if is_one else rows)
    _refuse((floats < 0) | (floats > 1), floats, argument, "is outside [0, 1]")
    return np.full(rows, floats[0]) if is_one else floats


def _refuse(wrong: NDArray[np.bool_], values: Floats, argument: str, fault: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{argument}: {values[row]} in row {row} {fault}")
