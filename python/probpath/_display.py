"""Short views of tables, as text for a terminal and as HTML for a notebook."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ROWS = 10
_MOST_COLUMNS = 12
_LONGEST_CELL = 48

Arrays = Mapping[str, NDArray[Any]]


def _cell(value: object) -> str:
    shown = f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)
    shown = shown if shown.isprintable() else repr(shown)
    return shown if len(shown) <= _LONGEST_CELL else shown[: _LONGEST_CELL - 3] + "..."


def _corner(columns: Arrays) -> list[list[str]]:
    """The header and the first rows, of the first columns."""
    shown = [[name, *values[:_MOST_ROWS]] for name, values in list(columns.items())[:_MOST_COLUMNS]]
    return [list(map(_cell, row)) for row in zip(*shown, strict=True)]


def _size(columns: Arrays) -> str:
    return f"[{len(next(iter(columns.values()), ())):,} rows x {len(columns):,} columns]"


def table_text(columns: Arrays) -> str:
    rows = _corner(columns)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([*("  ".join(map(str.rjust, row, widths)) for row in rows), _size(columns)])


def table_html(columns: Arrays) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    header, *rows = _corner(columns) or [[]]
    body = "".join(line("td", row) for row in rows)
    return _block(f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table><p>{_size(columns)}</p>")


def text_html(text: str) -> str:
    return _block(f"<pre>{escape(text)}</pre>")


def brief(values: list[Any]) -> str:
    """A list as Python prints it, cut short if it is long."""
    more = f", and {len(values) - _MOST_COLUMNS:,} more" if len(values) > _MOST_COLUMNS else ""
    return f"{values[:_MOST_COLUMNS]}{more}"


def _block(html: str) -> str:
    # A notebook would otherwise typeset what stands between two $class as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
