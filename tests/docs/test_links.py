"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from manual import PAGES, ROOT
from markdown_it import MarkdownIt
from markdown_it.token import Token


def parse(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page: Path) -> Iterator[str]:
    """As GitHub makes them. A repeated heading has only its first."""
    for opening, heading in pairwise(parse(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children or [])
            yield re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for token in parse(page):
        for part in token.children or []:
            address = part.attrs.get("href") or part.attrs.get("src")
            if address and not (url := urlsplit(str(address))).scheme:
                yield (page.parent / unquote(url.path) if url.path else page).resolve(), unquote(url.fragment)


def broken_links(page: Path) -> list[str]:
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page: Path) -> None:
    assert broken_links(page) == []


def test_the_readme_links_every_page() -> None:
    readme, *others = PAGES
    assert set(others) <= {file for file, _ in links(readme)}


def test_a_broken_link_is_found(tmp_path: Path) -> None:
    page = tmp_path / "page.md"
    page.write_text("# `a --b`: C\n[good](#a---b-c) [outside](https://example.org/#x) [bad](#d) ![bad](absent.svg)")
    assert broken_links(page) == ["page.md#d", "absent.svg#"]
