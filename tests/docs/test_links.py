"""Every relative link in a Markdown file, and every page that the source names, exists."""

import re
import subprocess
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from support.paths import ROOT

MARKDOWN = MarkdownIt("commonmark").enable("table")
PAGE = re.compile(r"(?<![\w/.-])docs/[\w/-]+\.\w+(?:#[\w-]+)?")
FOLDER = "docs"  # kept apart below, or this file would name the control's pages


def anchors(page):
    """Those that GitHub gives the headings."""
    tokens, seen = MARKDOWN.parse(page.read_text(encoding="utf-8")), Counter()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children).lower()
            anchor = re.sub(r"[^\w -]", "", text).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    for token in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for child in token.children or ():
            if target := child.attrs.get("href") or child.attrs.get("src"):
                yield target


def broken(root, files):
    """The pointers in these files that lead nowhere, each as "FILE: TARGET"."""
    found, known = [], {}
    for file in files:
        text = file.read_text(encoding="utf-8", errors="replace")
        pointers = [(root, target) for target in PAGE.findall(text)]
        if file.suffix == ".md":
            pointers += [(file.parent, target) for target in links(file)]
        for start, target in pointers:
            url = urlsplit(target)
            if url.scheme:
                continue
            path = (start / unquote(url.path)).resolve() if url.path else file
            if url.fragment and path.is_file() and path not in known:
                known[path] = set(anchors(path))
            if not path.exists() or (url.fragment and url.fragment not in known.get(path, ())):
                found.append(f"{file.relative_to(root)}: {target}")
    return sorted(set(found))


def test_every_pointer_resolves():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a Git checkout, to tell the project's files from others")
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    files = [ROOT / name for name in names if (ROOT / name).is_file()]
    assert ROOT / "README.md" in files
    assert not (found := broken(ROOT, files)), "\n".join(found)


def test_pointers_that_lead_nowhere_are_found(tmp_path):
    (tmp_path / FOLDER).mkdir()
    page, source = tmp_path / FOLDER / "page.md", tmp_path / "code.c"
    source.write_text(f"/* See {FOLDER}/page.md#the-api, and not {FOLDER}/moved.md. */")
    page.write_text(
        "# The `API`\n## The API\n[a](#the-api) [b](page.md#the-api-1) [c](../code.c)\n"
        "[d](https://example.org/x.md) `[e](code.md)` [f](#gone) ![g](gone.png)\n\n"
        "| In a table |\n|---|\n| [h](page.md#the-api-2) |\n\n```\n# Gone\n```\n"
    )
    assert broken(tmp_path, [page, source]) == [
        f"code.c: {FOLDER}/moved.md",
        f"{FOLDER}/page.md: #gone",
        f"{FOLDER}/page.md: gone.png",
        f"{FOLDER}/page.md: page.md#the-api-2",
    ]
