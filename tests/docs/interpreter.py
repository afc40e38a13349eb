"""The process that runs one page's `python` and `pycon` blocks, in one namespace.

It receives (language, code, page, line) on the connection whose descriptor is its argument, and answers with what went
wrong, or with an empty text.
"""

import doctest
import sys
import traceback
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any


def run(names: dict[str, Any], language: str, code: str, page: str, line: int) -> str:
    if language == "python":
        # The padding gives tracebacks the page's line numbers.
        exec(compile("\n" * line + code, page, "exec"), names)  # noqa: S102
        return ""
    test = doctest.DocTestParser().get_doctest(code, {}, page, page, line)
    if not test.examples:
        return "A pycon block needs a >>> line"
    test.globs = names  # doctest would work on a copy, which later blocks could not see.
    report: list[str] = []
    doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test, out=report.append, clear_globs=False)
    return "".join(report)


def serve(connection: Connection) -> None:
    # As at Python's prompt, __main__ has no file. Spawned workers, such as Dask's, then have nothing to run again.
    main = sys.modules["__main__"] = ModuleType("__main__")
    while block := connection.recv():
        try:
            fault = run(vars(main), *block)
        except BaseException:  # noqa: BLE001 (even an example's sys.exit is its own failure)
            fault = traceback.format_exc()
        connection.send(fault)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
