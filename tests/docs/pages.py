"""Reading the Markdown pages."""

from functools import cache

from markdown_it import MarkdownIt

from tests.support.common import ROOT

PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "spec/**/*.md", "examples/**/*.md")
    for path in ROOT.glob(pattern)
)


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def tokens(page):
    """Return a page's blocks and the spans inside them, in order."""
    return [token for block in blocks(page) for token in (block, *(block.children or ()))]


def spans(token):
    return [child.content for child in token.children if child.type == "code_inline"]


def table(page, heading):
    """Return the code spans of each cell, by row, of the table whose first column has this heading."""
    tables = [[]]
    for block in blocks(page):
        if block.type == "tr_open":
            tables[-1].append([])
        elif block.type == "table_close":
            tables.append([])
        elif block.type == "inline" and tables[-1]:
            tables[-1][-1].append(block)
    (rows,) = (rows[1:] for rows in tables if rows and rows[0][0].content == heading)
    return [[spans(cell) for cell in row] for row in rows]
