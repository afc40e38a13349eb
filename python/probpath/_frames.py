"""Which column of a table is which. A frame's names mean what they would in a file's header."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _core
from ._columns import Column, Table, as_array, as_column
from ._errors import InputError

_ENDS = ("source", "target")
_LIBRARY_ROLES = {"node": "source", "class": "label", "weight": "probability"}


def is_frame(table: Table) -> bool:
    return isinstance(table, Mapping) or (hasattr(table, "columns") and hasattr(table, "iloc"))


def _plain(name: object) -> str:
    return str(name).strip().lower()


def _library_role(role: str) -> Any:
    return _core.Role[_LIBRARY_ROLES.get(role, role)]


class Header:
    """A frame's names as one kind of table reads them. `earlier` is the record of the columns that a model met."""

    def __init__(self, frame: Table, kind: str, argument: str, earlier: str = "") -> None:
        self._argument = argument
        self._synonyms = _core.ColumnNames(_core.TableKind[kind], earlier)
        self._names = list(frame)
        self._roles = {name: self._synonyms.role(str(name)).name for name in self._names}
        ends = {name: role for name, role in self._roles.items() if role in _ENDS}
        # In "movie, actor" a synonym for one end says nothing of the direction.
        if len(set(ends.values())) == 1 and not {*map(_plain, ends)} & {*_ENDS, "from", "to"}:
            self._roles |= dict.fromkeys(ends, "unknown")

    def named(self, name: str) -> Any:
        """The frame's own spelling of a name in lower case, or None."""
        return self._only([own for own in self._names if _plain(own) == name], name)

    def find(self, role: str) -> Any:
        """The column of that name or else of a synonym, or None."""
        if (own := self.named(role)) is not None:
            return own
        return self._only([name for name in self._names if self._roles[name] == _library_role(role).name], role)

    def choose(self, roles: tuple[str, ...]) -> list[Any]:
        """A column for each role. Roles that no name stands for take the columns left over, if just enough are."""
        found = [self.find(role) for role in roles]
        others = [name for name in self._names if name not in found]
        if len(others) != found.count(None):
            others = [name for name in others if self._roles[name] == "unknown"]
        if None in found and len(others) != found.count(None):
            raise InputError(f"{self._argument} needs the columns {', '.join(roles)}; it has {self._names}")
        return [others.pop(0) if name is None else name for name in found]

    def unused(self, used: list[Any]) -> list[Any]:
        return [name for name in self._names if name not in used and self._roles[name] != "skipped"]

    def record(self, roles: tuple[str, ...]) -> str:
        """For a model to keep, so that it reads later tables alike."""
        chosen = dict(zip(self.choose(roles), map(_library_role, roles), strict=True))
        in_order = [chosen.get(name, _core.Role.skipped) for name in self._names]
        return str(self._synonyms.record(in_order, list(map(str, self._names))))

    def _only(self, names: list[Any], role: str) -> Any:
        if len(names) > 1:
            raise InputError(f"{self._argument} has several columns that could be its {role}: {names}")
        return names[0] if names else None


def split(table: Table, roles: tuple[str, ...], argument: str, earlier: str = "") -> list[Column]:
    """A column for each role, from a frame or from rows."""
    if is_frame(table):
        return [table[name] for name in Header(table, "links", argument, earlier).choose(roles)]
    array = as_array(table, argument)
    if array.shape == (0,) or (array.ndim == 1 and len(roles) == 1):
        return [array] * len(roles)
    if array.ndim != 2 or array.shape[1] != len(roles):
        raise InputError(f"{argument} must have rows of ({', '.join(roles)}), but its shape is {array.shape}")
    return list(array.T)


def groups(keys: Mapping[str, Column], columns: list[tuple[str, Any]]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each combination of the keys' values, with its rows of the named columns. A constant stays as it is."""
    arrays = {name: as_column(values, name) for name, values in keys.items()}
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
