"""What the user sees while the library works: notes, warnings and a progress bar."""

import logging
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from . import _core
from ._errors import InputError, warn
from ._settings import check_names, fill

_log = logging.getLogger("probpath")
_SECONDS_BEFORE_BAR = 1.0


def _someone_watches() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class _Listener:
    def __init__(self, activity: str, progress: object) -> None:
        if progress is not None and not isinstance(progress, bool):
            raise TypeError(f"progress must be True, False or None, not {progress!r}")
        self._activity = activity
        self._shows_bar = _someone_watches() if progress is None else progress
        self._bar_due = time.monotonic() + (0 if progress else _SECONDS_BEFORE_BAR)
        self._bar: Any = None

    def note(self, message: str) -> None:
        if warning := re.fullmatch(r"(fold \d+: )?warning: (.*)", message, re.DOTALL):
            warn((warning[1] or "") + warning[2])
        elif message.startswith("plan:\n"):
            print(message.removeprefix("plan:\n").rstrip(), file=sys.stderr)
        else:
            _log.info("%s", message)

    def progress(self, share: float) -> None:
        if not self._shows_bar or time.monotonic() < self._bar_due:
            return
        if self._bar is None:
            # The text bar also works in notebooks, and needs no widgets there.
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._activity, total=1000, leave=False, bar_format="{l_bar}{bar}| {elapsed}", miniters=0
            )
        self._bar.update(round(1000 * min(max(share, 0), 1)) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def running(activity: str, settings: Mapping[str, object], kind: type) -> Iterator[Any]:
    """Checks the settings' names against `kind`. Yields the control that each long native call takes last."""
    check_names(settings, kind)
    listener = _Listener(activity, settings.get("progress"))
    try:
        yield _core.Control(fill(_core.Execution(), settings), listener)
    except InputError as error:
        if "table option" in str(error):
            error.add_note('Give table options as "file.csv,OPTIONS", as (frame, "OPTIONS"), or by options="OPTIONS".')
        raise
    finally:
        listener.close()
