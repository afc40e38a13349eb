"""Pickles hold the library's own file formats, so that they open in every later release."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self


class Stored:
    """Holds one of the library's immutable objects, which copies may share."""

    _native: Any

    @staticmethod
    def _open(path: str) -> Any:
        raise NotImplementedError

    @classmethod
    def _wrap(cls, native: Any) -> Self:
        self = object.__new__(cls)
        self._native = native
        return self

    def __copy__(self) -> Self:
        twin = self._wrap(self._native)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, _memo: object) -> Self:
        return self.__copy__()

    def __getstate__(self) -> Any:
        with TemporaryDirectory() as folder:
            file = Path(folder, "pickle")
            self._native.save(str(file))
            return file.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with TemporaryDirectory() as folder:
            file = Path(folder, "pickle")
            file.write_bytes(state)
            self._native = self._open(str(file))
